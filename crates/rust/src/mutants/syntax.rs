//! Small questions about source text and its syntax tree, which all of the rewriter asks.

use proc_macro2::TokenStream;
use quote::ToTokens;
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Expr, Meta, Path, Type, UnOp};

pub const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Returns the bare name of a type: `Vec` for `&std::vec::Vec<u8>`.
pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(named) => last_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        other => tokens(other).replace(' ', ""),
    }
}

/// Parses a file so that spans are offsets into `text`, even after a byte-order mark or a shebang.
pub fn parse(text: &str) -> syn::Result<syn::File> {
    let code = text.trim_start_matches('\u{feff}');
    let has_shebang = code
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['));
    let code = if has_shebang {
        &code[code.find('\n').unwrap_or(code.len())..]
    } else {
        code
    };
    syn::parse_str(&(" ".repeat(text.len() - code.len()) + code))
}

/// Returns the bytes of the file that a node covers.
pub fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

/// Returns the same tokens on one line, so that a copy moves no line of the file. Comments are
/// dropped, as they could be taken for marks.
pub fn one_line(code: &str) -> String {
    if (code.contains('\n') || code.contains("/*"))
        && let Ok(tokens) = code.parse::<TokenStream>()
    {
        return tokens.to_string();
    }
    code.to_owned()
}

/// Returns a node's tokens with spaces between them, as in `Vec < u8 >`.
pub fn tokens(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string()
}

pub fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

/// Constants, variants and types are capitalised; variables and functions are not.
pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn names_an_error(name: &str) -> bool {
    name.contains("Error") || name.contains("Exception") || name.ends_with("Err")
}

/// Splits code into its identifiers, keywords and numbers.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn cfg_predicates(attributes: &[Attribute]) -> impl Iterator<Item = String> {
    attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("cfg") => Some(list.tokens.to_string()),
            _ => None,
        })
}

pub fn is_test(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| last_name(attribute.path()) == "test")
        || cfg_predicates(attributes).any(|predicate| predicate == "test")
}

/// Returns an expression that is true if the `cfg` attributes at the start of `node` keep it, or
/// `None` if it has none.
pub fn cfg_condition(node: &impl ToTokens) -> Option<String> {
    let leading = |input: ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = leading.parse2(node.to_token_stream()).ok()?;
    let tests: Vec<_> = cfg_predicates(&attributes)
        .map(|predicate| format!("cfg!({predicate})"))
        .collect();
    (!tests.is_empty()).then(|| tests.join(" && "))
}

/// Whether a condition is made of `cfg!` alone.
pub fn is_cfg_test(condition: &Expr) -> bool {
    match condition {
        Expr::Macro(call) => call.mac.path.is_ident("cfg"),
        Expr::Paren(inner) => is_cfg_test(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)) && is_cfg_test(&unary.expr),
        Expr::Binary(binary) => is_cfg_test(&binary.left) && is_cfg_test(&binary.right),
        _ => false,
    }
}

/// Whether a condition is a `let`, or a chain with one.
pub fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) => {
            matches!(chain.op, BinOp::And(_)) && (has_let(&chain.right) || has_let(&chain.left))
        }
        _ => false,
    }
}

/// Whether the code says of itself that it never runs.
pub fn is_unreachable(code: &Expr) -> bool {
    match code {
        Expr::Macro(call) => last_name(&call.mac.path) == "unreachable",
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(to) if last_name(&to.path) == "unreachable_unchecked")
        }
        Expr::Block(inner) => is_unreachable_run(&inner.block.stmts),
        Expr::Unsafe(inner) => is_unreachable_run(&inner.block.stmts),
        _ => false,
    }
}

pub fn is_unreachable_run(statements: &[syn::Stmt]) -> bool {
    match statements {
        [syn::Stmt::Expr(only, _)] => is_unreachable(only),
        [syn::Stmt::Macro(only)] => last_name(&only.mac.path) == "unreachable",
        _ => false,
    }
}

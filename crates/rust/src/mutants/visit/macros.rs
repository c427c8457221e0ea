//! Walks the arguments of macros that are known to take expressions, such as `assert!` and
//! `format!`.

use crate::mutants::known_macros::is_known;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::syntax::{last_name, range};
use crate::mutants::walker::Walker;
use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::{Expr, Lit, Macro, MacroDelimiter, Pat, Token};

/// Parses expressions that commas or semicolons separate.
fn expressions(input: ParseStream<'_>) -> syn::Result<Vec<Expr>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(all)
}

/// Parses the arguments of `matches!`.
fn subject_and_arm(input: ParseStream<'_>) -> syn::Result<(Expr, Pat, Option<Expr>)> {
    let subject = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse())
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((subject, pattern, guard))
}

impl Walker<'_> {
    pub fn macro_call(&mut self, call: &Macro, is_statement: bool) {
        let name = last_name(&call.path);
        if name == "matches" {
            if let Ok((subject, pattern, guard)) = call.parse_body_with(subject_and_arm) {
                self.visit_expr(&subject);
                let probe = guard.as_ref().and_then(|guard| self.operand_probe(guard));
                self.guarded(&pattern, guard.as_ref(), &[], probe);
            }
            return;
        }
        // How many arguments are logic; the rest are a message.
        let logic = match &*name {
            "assert" | "ensure" => 1,
            "assert_eq" | "assert_ne" => 2,
            "format" | "format_args" if !self.position().in_message => {
                return self.formatting(call, 0);
            }
            "write" | "writeln" => return self.formatting(call, 1),
            "vec" => usize::MAX,
            name if self.facts().plain_macros.contains(name) => usize::MAX,
            name if is_known(name) || self.lazy_statics(call) => return,
            _ => return self.unknown_macro(call, is_statement),
        };
        match call.parse_body_with(expressions) {
            Ok(arguments) => {
                for argument in arguments.iter().take(logic) {
                    self.visit_expr(argument);
                }
            }
            Err(_) => self.unread_arguments(call),
        }
    }

    /// Walks a macro like `format!`, whose template is the argument at `template_at`. The
    /// template's mutant has an `X` before it.
    fn formatting(&mut self, call: &Macro, template_at: usize) {
        let arguments = call.parse_body_with(expressions).unwrap_or_default();
        // The value of `format_args!` cannot leave a block, and a call in braces may be a
        // statement.
        let can_be_copied = last_name(&call.path) != "format_args"
            && !matches!(call.delimiter, MacroDelimiter::Brace(_));
        let mutation = match arguments.get(template_at) {
            Some(Expr::Lit(syn::ExprLit {
                lit: Lit::Str(template),
                ..
            })) if can_be_copied && !self.position().in_message => {
                let changed = proc_macro2::Literal::string(&format!("X{}", template.value()));
                Some(Mutation::new(
                    Operator::Text,
                    range(template),
                    changed.to_string(),
                ))
            }
            _ => None,
        };
        self.copies(range(call), mutation, |walker| {
            for argument in arguments.iter().skip(template_at + 1) {
                match argument {
                    Expr::Assign(named) => walker.visit_expr(&named.right),
                    positional => walker.visit_expr(positional),
                }
            }
        });
    }
}

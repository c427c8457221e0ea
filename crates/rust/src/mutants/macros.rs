//! The arguments of macros that are known to take expressions.

use super::flow::Effect;
use super::syntax::{last_name, range};
use super::walker::{Change, Walker};
use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::{Expr, Lit, Macro, MacroDelimiter, Pat, Token};

const DIVERGING: [&str; 4] = ["panic", "todo", "unimplemented", "bail"];
/// What they do is dropped, or is off in a release build.
const UNOBSERVABLE: [&str; 15] = [
    "print",
    "println",
    "eprint",
    "eprintln",
    "dbg",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "unreachable",
    "compile_error",
];

/// The walk either rewrites their arguments, or knows that they hold no logic.
const UNDERSTOOD: [&str; 22] = [
    "matches",
    "assert",
    "assert_eq",
    "assert_ne",
    "ensure",
    "format",
    "format_args",
    "write",
    "writeln",
    "vec",
    "anyhow",
    "eyre",
    "format_err",
    "cfg",
    "env",
    "option_env",
    "stringify",
    "include",
    "intern",
    "span",
    "event",
    "is_x86_feature_detected",
];

pub fn is_known(name: &str) -> bool {
    [&DIVERGING[..], &UNOBSERVABLE, &UNDERSTOOD]
        .iter()
        .any(|names| names.contains(&name))
}

pub fn effect(call: &Macro) -> Effect {
    match &*last_name(&call.path) {
        name if DIVERGING.contains(&name) => Effect::Diverges,
        name if UNOBSERVABLE.contains(&name) => Effect::Spared,
        "assert" | "assert_eq" | "assert_ne" | "ensure" => Effect::Unit,
        "write" | "writeln" => Effect::Value,
        // It may declare what later statements use.
        _ => Effect::Spared,
    }
}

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
            "format" | "format_args" if !self.place.in_message => return self.formatting(call, 0),
            "write" | "writeln" => return self.formatting(call, 1),
            "vec" => usize::MAX,
            name if self.facts.plain_macros.contains(name) => usize::MAX,
            name if is_known(name) || self.lazy_statics(call) => return,
            _ => return self.unknown_macro(call, is_statement),
        };
        match call.parse_body_with(expressions) {
            Ok(arguments) => arguments
                .iter()
                .take(logic)
                .for_each(|argument| self.visit_expr(argument)),
            Err(_) => self.unread_arguments(call),
        }
    }

    fn formatting(&mut self, call: &Macro, template_at: usize) {
        let arguments = call.parse_body_with(expressions).unwrap_or_default();
        // The value of `format_args!` cannot leave a block, and a call in braces may be a statement.
        let can_be_copied = last_name(&call.path) != "format_args"
            && !matches!(call.delimiter, MacroDelimiter::Brace(_));
        let change = match arguments.get(template_at) {
            Some(Expr::Lit(syn::ExprLit {
                lit: Lit::Str(template),
                ..
            })) if can_be_copied => {
                let changed = proc_macro2::Literal::string(&format!("X{}", template.value()));
                Some(Change::new("text", range(template), changed.to_string()))
            }
            _ => None,
        };
        let change = change.filter(|_| !self.place.in_message);
        self.copies(range(call), change.into_iter().collect(), |walker| {
            for argument in arguments.iter().skip(template_at + 1) {
                walker.visit_expr(if let Expr::Assign(named) = argument {
                    &named.right
                } else {
                    argument
                });
            }
        });
    }
}

//! Walks expressions, hands each kind to its module, and swaps calls such as `min` and `max`.
//!
//! It stays out of types, attributes and whatever else is evaluated at compile time.

use super::effects::CAPACITY_CALLS;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::syntax::{self, last_name, names_an_error, range};
use crate::mutants::walker::Walker;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Lit};

/// Functions and methods that are swapped for each other.
const PAIRED: [(&str, &str); 5] = [
    ("min", "max"),
    ("min_by", "max_by"),
    ("min_by_key", "max_by_key"),
    ("any", "all"),
    ("starts_with", "ends_with"),
];
/// Methods whose argument is, or makes, an error.
const ERROR_METHODS: [&str; 5] = ["ok_or", "ok_or_else", "map_err", "context", "with_context"];
/// A longer list is no context for its elements: an edit to one would rename the mutants of all.
const MAX_CONTEXT_ELEMENTS: usize = 8;

fn counterpart(name: &Ident) -> Option<&'static str> {
    PAIRED.iter().find_map(|&(a, b)| {
        if name == a {
            Some(b)
        } else {
            (name == b).then_some(a)
        }
    })
}

fn makes_an_error(path: &syn::Path) -> bool {
    path.segments
        .iter()
        .any(|segment| names_an_error(&segment.ident.to_string()) || segment.ident == "new_err")
}

/// Whether an `expect` looks like that of `Option` or `Result`, whose argument is a message. A
/// parser's own, as in `self.expect("(")`, is logic.
fn takes_message(call: &syn::ExprMethodCall) -> bool {
    let is_on_self = matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"));
    match call.args.first() {
        Some(Expr::Lit(literal)) => {
            !is_on_self && matches!(&literal.lit, Lit::Str(text) if text.value().len() > 1)
        }
        Some(Expr::Reference(_)) => true,
        _ => false,
    }
}

impl Walker<'_> {
    /// Walks an expression. `unit` says that it is known to have the type `()`.
    pub fn expression(&mut self, code: &Expr, unit: bool) {
        if let Expr::Reference(reference) = code
            && self.position().in_recipe
            && reference.mutability.is_none()
            && !matches!(&*reference.expr, Expr::Path(_))
        {
            return self.borrow_in_recipe(reference);
        }
        if self.constant(code) {
            return;
        }
        let context = match code {
            Expr::Array(list) if list.elems.len() > MAX_CONTEXT_ELEMENTS => None,
            Expr::Paren(_) | Expr::Reference(_) | Expr::Array(_) | Expr::Tuple(_) => {
                self.position().context.clone()
            }
            Expr::Match(_) | Expr::If(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Closure(_) => {
                None
            }
            Expr::MethodCall(call) => {
                Some(range(&call.method).start..call.paren_token.span.close().byte_range().end)
            }
            _ => Some(range(code)),
        };
        self.within(
            |position| position.context = context,
            |walker| walker.dispatch(code, unit),
        );
    }

    fn dispatch(&mut self, code: &Expr, unit: bool) {
        match code {
            Expr::Binary(binary) => self.binary(binary, false),
            Expr::Unary(unary) => self.unary(unary),
            Expr::If(choice) => self.conditional(choice, unit),
            Expr::Match(choice) => self.match_expression(choice, unit),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::Loop(repeat) => self.block(&repeat.body, true),
            Expr::ForLoop(repeat) => {
                self.visit_expr(&repeat.expr);
                self.block(&repeat.body, true);
            }
            Expr::Block(inner) => self.block(&inner.block, unit),
            Expr::Unsafe(inner) => self.block(&inner.block, unit),
            Expr::Closure(closure) => {
                self.within(
                    |position| position.in_recipe = false,
                    |walker| walker.body(&closure.body, false),
                );
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Struct(record) if makes_an_error(&record.path) => {
                self.within(
                    |position| position.in_message = true,
                    |walker| visit::visit_expr(walker, code),
                );
            }
            Expr::Path(name) if name.qself.is_none() => {
                self.redirect_call(&name.path, false);
                self.read_constant(&name.path);
            }
            Expr::Cast(cast) => self.cast(cast),
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Const(_) | Expr::RawAddr(_) => {}
            _ => visit::visit_expr(self, code),
        }
    }

    /// Walks the arguments of a call. Capacities and the message of an `expect` get no mutants, as
    /// no outcome shows them.
    fn arguments<'e>(
        &mut self,
        callee: &str,
        makes_error: bool,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) {
        let unobservable =
            CAPACITY_CALLS.contains(&callee) && callee != "drop" || callee.starts_with("expect");
        self.within(
            |position| {
                position.in_message |= makes_error;
                position.mutating &= !unobservable;
            },
            |walker| {
                for argument in arguments {
                    walker.visit_expr(argument);
                }
            },
        );
    }

    fn call(&mut self, call: &syn::ExprCall) {
        let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else {
            return visit::visit_expr_call(self, call);
        };
        let swap = if call.args.len() == 2 {
            self.swapped_function(path)
        } else {
            None
        };
        self.copies(range(call), swap, |walker| {
            walker.redirect_call(path, true);
            walker.arguments(&last_name(path), makes_an_error(path), &call.args);
        });
    }

    /// Returns the mutation of a function such as `min` to its counterpart, if that exists.
    fn swapped_function(&self, path: &syn::Path) -> Option<Mutation> {
        let name = &path.segments.last()?.ident;
        let other = counterpart(name)?;
        let mutation = Mutation::new(Operator::SwapMethod, range(name), other);
        let defined = &self.facts().free_functions;
        if defined.contains(&name.to_string()) {
            defined.contains(other).then_some(mutation)
        } else if path.segments.len() == 1 {
            // `std::cmp::min` was imported, and `max` may not have been.
            Some(mutation.built_as(format!("Ord::{other}")))
        } else {
            Some(mutation)
        }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) {
        let swap = counterpart(&call.method)
            .map(|other| Mutation::new(Operator::SwapMethod, range(&call.method), other));
        self.copies(range(call), swap, |walker| {
            walker.visit_expr(&call.receiver);
            walker.redirect_method_call(&call.method);
            let name = call.method.to_string();
            if name.starts_with("expect") && !takes_message(call) {
                for argument in &call.args {
                    walker.visit_expr(argument);
                }
            } else {
                walker.arguments(&name, ERROR_METHODS.contains(&name.as_str()), &call.args);
            }
        });
    }
}

impl<'t> Visit<'t> for Walker<'_> {
    fn visit_expr(&mut self, code: &'t Expr) {
        self.expression(code, false);
    }

    fn visit_block(&mut self, block: &'t syn::Block) {
        self.block(block, false);
    }

    fn visit_item(&mut self, item: &'t syn::Item) {
        self.item(item);
    }

    fn visit_macro(&mut self, call: &'t syn::Macro) {
        self.macro_call(call, false);
    }

    fn visit_field_value(&mut self, field: &'t syn::FieldValue) {
        if field.colon_token.is_some() {
            let cfg = if field.attrs.is_empty() {
                None
            } else {
                syntax::cfg_condition(field)
            };
            self.under_cfg(cfg, |walker| {
                walker.within(
                    |position| position.context = Some(range(field)),
                    |walker| walker.visit_expr(&field.expr),
                );
            });
        }
    }

    fn visit_attribute(&mut self, _: &'t syn::Attribute) {}

    fn visit_pat(&mut self, _: &'t syn::Pat) {}

    fn visit_path(&mut self, _: &'t syn::Path) {}

    fn visit_type(&mut self, _: &'t syn::Type) {}

    fn visit_generic_argument(&mut self, _: &'t syn::GenericArgument) {}
}

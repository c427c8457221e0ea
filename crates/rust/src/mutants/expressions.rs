//! The walk over expressions. It stays out of types, attributes and whatever else is evaluated at compile time.

use super::flow::CAPACITY_CALLS;
use super::syntax;
use super::syntax::{last_name, names_an_error, range};
use super::walker::{Change, Walker};
use syn::visit::{self, Visit};
use syn::{Expr, Ident};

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
const LONGEST_CONTEXT: usize = 8;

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

impl Walker<'_> {
    pub fn expression(&mut self, code: &Expr, unit: bool) {
        if let Expr::Reference(reference) = code
            && self.place.in_recipe
            && reference.mutability.is_none()
            && !matches!(&*reference.expr, Expr::Path(_))
        {
            return self.kept(reference);
        }
        if self.constant(code) {
            return;
        }
        let context = match code {
            Expr::Array(list) if list.elems.len() > LONGEST_CONTEXT => None,
            Expr::Paren(_) | Expr::Reference(_) | Expr::Array(_) | Expr::Tuple(_) => {
                self.place.context.clone()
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
            |place| place.context = context,
            |walker| walker.dispatch(code, unit),
        );
    }

    fn dispatch(&mut self, code: &Expr, unit: bool) {
        match code {
            Expr::Binary(binary) => self.binary(binary, false),
            Expr::Unary(unary) => self.unary(unary),
            Expr::If(choice) => self.conditional(choice, unit),
            Expr::Match(choice) => self.arms(choice, unit),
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
                    |place| place.in_recipe = false,
                    |walker| walker.body(&closure.body, false),
                );
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Struct(record) if makes_an_error(&record.path) => {
                self.within(
                    |place| place.in_message = true,
                    |walker| visit::visit_expr(walker, code),
                );
            }
            Expr::Path(name) if name.qself.is_none() => {
                self.call_twin(&name.path, false);
                self.read(&name.path);
            }
            Expr::Cast(cast) => self.cast(cast),
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            Expr::Const(_) | Expr::RawAddr(_) => {}
            _ => visit::visit_expr(self, code),
        }
    }

    fn arguments<'e>(
        &mut self,
        callee: &str,
        makes_error: bool,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) {
        let unobservable =
            CAPACITY_CALLS.contains(&callee) && callee != "drop" || callee.starts_with("expect");
        self.within(
            |place| {
                place.in_message |= makes_error;
                place.mutating &= !unobservable;
            },
            |walker| {
                arguments
                    .into_iter()
                    .for_each(|argument| walker.visit_expr(argument))
            },
        );
    }

    fn call(&mut self, call: &syn::ExprCall) {
        let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else {
            return visit::visit_expr_call(self, call);
        };
        let name = last_name(path);
        let swap = path
            .segments
            .last()
            .filter(|_| call.args.len() == 2)
            .and_then(|last| {
                let other = counterpart(&last.ident)?;
                let change = Change::new("swap-method", range(&last.ident), other);
                let defined = |name: &str| self.facts.free_functions.contains(name);
                match (path.segments.len(), defined(&name)) {
                    (_, true) => defined(other).then_some(change),
                    (1, false) => Some(change.built_as(format!("Ord::{other}"))),
                    _ => Some(change),
                }
            });
        self.copies(range(call), swap.into_iter().collect(), |walker| {
            walker.call_twin(path, true);
            walker.arguments(&name, makes_an_error(path), &call.args);
        });
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) {
        let name = call.method.to_string();
        let swap = counterpart(&call.method)
            .map(|other| Change::new("swap-method", range(&call.method), other));
        // Only `Option` and `Result` have an `expect` whose argument is a message; a parser's own is logic.
        let is_message = matches!(call.args.first(), Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }))
            if text.value().len() > 1 && !matches!(&*call.receiver, Expr::Path(own) if own.path.is_ident("self")))
            || matches!(call.args.first(), Some(Expr::Reference(_)));
        let callee = if name.starts_with("expect") && !is_message {
            ""
        } else {
            &name
        };
        self.copies(range(call), swap.into_iter().collect(), |walker| {
            walker.visit_expr(&call.receiver);
            walker.call_twin_method(&call.method);
            walker.arguments(callee, ERROR_METHODS.contains(&callee), &call.args);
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
            let cfg = (!field.attrs.is_empty())
                .then(|| syntax::cfg_condition(field))
                .flatten();
            self.under_cfg(cfg, |walker| {
                walker.within(
                    |place| place.context = Some(range(field)),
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

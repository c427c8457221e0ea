//! The walk over blocks: conditions forced and statements disabled.
//!
//! `unit` says that code is known to have the type `()`, so that it still compiles if it does nothing.

use super::macros;
use super::marks::Mark;
use super::operators::is_compound_assignment;
use super::syntax;
use super::syntax::{has_let, one_line, range};
use super::walker::{Change, Walker};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Pat, Stmt};

/// Calls that change only how much memory is held.
pub const CAPACITY_CALLS: [&str; 7] = [
    "with_capacity",
    "reserve",
    "reserve_exact",
    "try_reserve",
    "shrink_to",
    "shrink_to_fit",
    "drop",
];

/// What disabling a statement would come to.
pub enum Effect {
    /// Nothing that an outcome could show, or nothing that compiles.
    Spared,
    /// It has the type `()`.
    Unit,
    Value,
    Diverges,
}

/// What the code that is disabled is, by how it ends.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Semicolon,
    /// A statement without a semicolon.
    Open,
    /// It is no statement, but the body of an arm or a closure.
    Expression,
}

impl Ending {
    fn of(semicolon: Option<syn::Token![;]>) -> Self {
        if semicolon.is_some() {
            Self::Semicolon
        } else {
            Self::Open
        }
    }
}

impl Walker<'_> {
    pub fn block(&mut self, block: &Block, unit: bool) {
        self.statements(block, unit, false);
    }

    /// `skippable`: another mutant already skips the whole block.
    fn statements(&mut self, block: &Block, unit: bool, skippable: bool) {
        let text = self.text;
        // A probe after a `cfg` could take the place of the block's value.
        let ends_run = |statement: &Stmt| {
            let code = &text[range(statement)];
            let leaves = code.contains(['?', '!'])
                || syntax::words(code)
                    .any(|word| matches!(word, "return" | "break" | "continue" | "loop"));
            !matches!(statement, Stmt::Item(_)) && !code.starts_with('#') && leaves
        };
        for run in block.stmts.split_inclusive(ends_run) {
            if syntax::is_unreachable_run(run) {
                continue;
            }
            let mut code = run
                .iter()
                .filter(|statement| !matches!(statement, Stmt::Item(_)));
            if let Some(first) = code.next()
                && let Some(hit) =
                    self.block_probe(first.span(), code.next_back().unwrap_or(first).span(), None)
            {
                self.insert(range(first).start, hit);
            }
            for statement in run {
                let has_attributes = text[range(statement)].starts_with('#');
                let is_last = block
                    .stmts
                    .last()
                    .is_some_and(|last| std::ptr::eq(last, statement));
                let unit = unit || !is_last && !has_attributes;
                let spared = skippable && block.stmts.len() == 1;
                let cfg = has_attributes
                    .then(|| syntax::cfg_condition(statement))
                    .flatten();
                self.under_cfg(cfg, |walker| {
                    walker.within(
                        |place| place.context = None,
                        |walker| walker.statement(statement, unit, spared),
                    );
                });
            }
        }
    }

    /// The body of an arm or a closure, which need not be a block.
    pub fn body(&mut self, body: &Expr, unit: bool) {
        match body {
            _ if syntax::is_unreachable(body) => {}
            Expr::Block(inner) => self.block(&inner.block, unit),
            _ => {
                let span = body.span();
                let (hit, span) = (self.block_probe(span, span, None), span.byte_range());
                if let Some(hit) = &hit {
                    self.insert(span.start, format!("{{ {hit}("));
                }
                let effect = self.effect(body);
                self.disable(span.clone(), effect, unit, Ending::Expression, |walker| {
                    walker.expression(body, unit)
                });
                if hit.is_some() {
                    self.insert(span.end, ") }");
                }
            }
        }
    }

    fn statement(&mut self, statement: &Stmt, unit: bool, spared: bool) {
        let span = range(statement);
        match statement {
            Stmt::Item(item) => self.item(item),
            Stmt::Local(local) => self.local(local),
            Stmt::Macro(call) => {
                let effect = if spared {
                    Effect::Spared
                } else {
                    macros::effect(&call.mac)
                };
                self.disable(span, effect, unit, Ending::of(call.semi_token), |walker| {
                    walker.macro_call(&call.mac, true)
                });
            }
            Stmt::Expr(code, semicolon) => {
                let effect = if spared {
                    Effect::Spared
                } else {
                    self.effect(code)
                };
                let walk = |walker: &mut Self| walker.expression(code, unit && semicolon.is_none());
                self.disable(span, effect, unit, Ending::of(*semicolon), walk);
            }
        }
    }

    fn local(&mut self, local: &syn::Local) {
        let pattern = if let Pat::Type(typed) = &local.pat {
            &*typed.pat
        } else {
            &local.pat
        };
        let name = &self.text[range(pattern)];
        let Some(init) = &local.init else {
            return self.deferred.extend(syntax::words(name).map(str::to_owned));
        };
        let rest = &self.text[range(local).end..self.place.body.end];
        let is_message = [')', '.']
            .iter()
            .any(|next| rest.contains(&format!("Err({name}{next}")));
        let context = range(pattern).start..range(&init.expr).end;
        self.let_else(local, |walker, is_else| match is_else {
            false => walker.within(
                |place| {
                    (place.context, place.in_message) =
                        (Some(context.clone()), place.in_message || is_message)
                },
                |walker| walker.visit_expr(&init.expr),
            ),
            true => init
                .diverge
                .iter()
                .for_each(|(_, otherwise)| walker.visit_expr(otherwise)),
        });
    }

    fn effect(&self, code: &Expr) -> Effect {
        let call = |name: &str| {
            if CAPACITY_CALLS.contains(&name) {
                Effect::Spared
            } else {
                Effect::Value
            }
        };
        match code {
            Expr::Assign(assignment) => {
                let mut targets = syntax::words(&self.text[range(&assignment.left)]);
                if targets.any(|name| self.deferred.contains(name)) {
                    Effect::Spared
                } else {
                    Effect::Unit
                }
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => Effect::Unit,
            Expr::ForLoop(_) => Effect::Unit,
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => Effect::Diverges,
            Expr::MethodCall(method) => call(&method.method.to_string()),
            Expr::Call(function) => match &*function.func {
                Expr::Path(callee)
                    if matches!(&*syntax::last_name(&callee.path), "exit" | "abort") =>
                {
                    Effect::Diverges
                }
                Expr::Path(callee) => call(&syntax::last_name(&callee.path)),
                _ => Effect::Value,
            },
            Expr::Try(_) | Expr::Await(_) => Effect::Value,
            Expr::Macro(call) => macros::effect(&call.mac),
            _ => Effect::Spared,
        }
    }

    fn disable(
        &mut self,
        span: Range<usize>,
        effect: Effect,
        unit: bool,
        ending: Ending,
        walk: impl FnOnce(&mut Self),
    ) {
        let ended = ending == Ending::Semicolon;
        let compiles = match effect {
            Effect::Spared => false,
            Effect::Unit => true,
            Effect::Value => unit || ended,
            Effect::Diverges => unit,
        };
        let code = &self.text[span.clone()];
        // A loop's id must outlive edits to its body.
        let head = code
            .find('{')
            .filter(|_| code.starts_with("for "))
            .map(|end| span.start..span.start + end);
        let change =
            compiles.then(|| Change::new("disable", span.clone(), if ended { "" } else { "{}" }));
        let site = self.site(head, change.into_iter().collect());
        let (open, close) = if ending == Ending::Expression {
            ("(", ") }")
        } else {
            ("", " }")
        };
        let around = site.map(|site| {
            (
                site.mark.of_flow(),
                format!("if !{} {{ {open}", site.hot()),
                close.to_owned(),
            )
        });
        self.wrap(span, around, walk);
    }

    pub fn conditional(&mut self, choice: &syn::ExprIf, unit: bool) {
        let otherwise = choice
            .else_branch
            .as_ref()
            .map(|(_, otherwise)| &**otherwise);
        let cfg = syntax::is_cfg_test(&choice.cond).then(|| syntax::tokens(&choice.cond));
        if let Some(site) = self.unmatched(&choice.cond) {
            let copy = otherwise
                .map(|otherwise| one_line(&self.text[range(otherwise)]))
                .unwrap_or_default();
            let skip = format!("if {} {} else ", site.hot(), site.choose(|_| copy.clone()));
            self.insert(
                range(&choice.if_token).start,
                site.mark.of_flow().around(&skip),
            );
        }
        let arm = self.arm_of_condition(&choice.cond);
        if let (Some(arm), Expr::Let(test)) = (&arm, &*choice.cond) {
            let head = range(&choice.if_token).start..range(&test.eq_token).end;
            self.replace(head, format!("{{ {}match ", arm.mark.opening()));
        }
        self.condition(&choice.cond);
        arm.iter()
            .for_each(|arm| self.insert(range(&choice.cond).end, format!(" {{ {} =>", arm.code)));
        let alone = otherwise.is_none();
        self.under_cfg(cfg.clone(), |walker| {
            if !alone {
                walker.probe_if_empty(&choice.then_branch);
            }
            walker.statements(&choice.then_branch, unit || alone, alone);
        });
        if let Some((keyword, otherwise)) = &choice.else_branch {
            arm.iter()
                .for_each(|_| self.replace(range(keyword), "_ =>"));
            self.under_cfg(cfg.map(|cfg| format!("!({cfg})")), |walker| {
                walker.expression(otherwise, unit)
            });
        }
        if arm.is_some() {
            self.insert(
                range(choice).end,
                format!(
                    "{} }}{} }}",
                    if alone { " _ => {}" } else { "" },
                    Mark::CLOSING
                ),
            );
        }
    }

    pub fn while_loop(&mut self, repeat: &syn::ExprWhile) {
        let site = self.unmatched(&repeat.cond);
        let tests = match &*repeat.cond {
            Expr::Let(test) if !super::patterns::is_literal_test(&repeat.cond) => {
                self.holes_in_place(test)
            }
            _ => None,
        };
        self.condition(&repeat.cond);
        tests.iter().for_each(|tests| {
            self.insert(
                range(&repeat.body).start + 1,
                format!("if !({tests}) {{ break; }} "),
            )
        });
        if let Some(site) = site {
            let leave = format!("if {} {{ break; }} ", site.hot());
            self.insert(
                range(&repeat.body).start + 1,
                site.mark.of_flow().around(&leave),
            );
        }
        self.block(&repeat.body, true);
    }

    /// A `let` that binds something cannot be forced true, but it can be made to fail.
    fn unmatched(&mut self, condition: &Expr) -> Option<super::walker::Site> {
        let binds = has_let(condition) && !super::patterns::is_literal_test(condition);
        self.site(
            None,
            binds
                .then(|| Change::new("force-false", range(condition), "false"))
                .into_iter()
                .collect(),
        )
    }

    pub fn condition(&mut self, condition: &Expr) {
        self.within(
            |place| (place.in_message, place.context) = (false, None),
            |walker| match condition {
                _ if syntax::is_cfg_test(condition) => {}
                Expr::Let(test) if super::patterns::is_literal_test(condition) => {
                    walker.forced(condition, |walker, planted| {
                        walker.literal_test(test, planted)
                    });
                }
                Expr::Binary(chain) if has_let(condition) => {
                    walker.link(&chain.left);
                    if let Some(probe) = walker.operand_probe(&chain.right) {
                        walker.insert(range(&chain.right).start, format!(" {probe} && "));
                    }
                    walker.link(&chain.right);
                }
                Expr::Let(_) | Expr::Lit(_) => walker.visit_expr(condition),
                _ => walker.forced(condition, |walker, _| walker.visit_expr(condition)),
            },
        );
    }

    fn forced(&mut self, condition: &Expr, walk: impl FnOnce(&mut Self, bool)) {
        let span = range(condition);
        let changes = [("force-true", "true"), ("force-false", "false")];
        let site = self.site(
            None,
            changes
                .map(|(operator, to)| Change::new(operator, span.clone(), to))
                .into(),
        );
        let around = site.map(|site| {
            (
                site.mark,
                format!("{}::force({}, ", self.runtime, site.probe),
                ")".to_owned(),
            )
        });
        let planted = around.is_some();
        self.wrap(span, around, |walker| walk(walker, planted));
    }
}

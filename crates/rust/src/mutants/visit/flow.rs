//! Walks blocks and control flow: it probes runs of statements, deletes statements and forces
//! conditions.
//!
//! Throughout, `unit` says that the code is known to have the type `()`, so that it still compiles
//! if it does nothing.

use super::effects::Effect;
use super::pattern_literals::is_literal_test;
use crate::mutants::marks::Mark;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::{RUNTIME, Site, Wrapping};
use crate::mutants::syntax::{self, has_let, one_line, range};
use crate::mutants::walker::{Position, Walker};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Expr, Pat, Stmt};

/// How the code that may be deleted ends.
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

/// Whether the statement may leave its block, so that the next one needs a probe of its own.
fn ends_run(statement: &Stmt, text: &str) -> bool {
    let code = &text[range(statement)];
    // A probe after a statement under a `cfg` could take the place of the block's value.
    if matches!(statement, Stmt::Item(_)) || code.starts_with('#') {
        return false;
    }
    code.contains(['?', '!'])
        || syntax::words(code).any(|word| matches!(word, "return" | "break" | "continue" | "loop"))
}

impl Walker<'_> {
    pub fn block(&mut self, block: &Block, unit: bool) {
        self.statements(block, unit, false);
    }

    /// Walks a block. If it is `skippable`, another mutant already skips it as a whole, so deleting
    /// its only statement would be the same mutant again.
    fn statements(&mut self, block: &Block, unit: bool, skippable: bool) {
        let text = self.text();
        let spared = skippable && block.stmts.len() == 1;
        // Statements that run all or not at all share one probe.
        for run in block.stmts.split_inclusive(|it| ends_run(it, text)) {
            if syntax::is_unreachable_run(run) {
                continue;
            }
            self.probe_run(run);
            for statement in run {
                let has_attributes = text[range(statement)].starts_with('#');
                let is_last = block
                    .stmts
                    .last()
                    .is_some_and(|last| std::ptr::eq(last, statement));
                // A statement under a `cfg` may turn out to be the last.
                let unit = unit || !is_last && !has_attributes;
                let cfg = if has_attributes {
                    syntax::cfg_condition(statement)
                } else {
                    None
                };
                self.under_cfg(cfg, |walker| {
                    walker.within(
                        |position| position.context = None,
                        |walker| walker.statement(statement, unit, spared),
                    );
                });
            }
        }
    }

    fn probe_run(&mut self, run: &[Stmt]) {
        let mut code = run.iter().filter(|it| !matches!(it, Stmt::Item(_)));
        let Some(first) = code.next() else { return };
        let last = code.next_back().unwrap_or(first);
        if let Some(hit) = self.block_probe(first.span(), last.span(), None) {
            self.insert(range(first).start, hit);
        }
    }

    /// Walks the body of an arm or a closure, which need not be a block.
    pub fn body(&mut self, body: &Expr, unit: bool) {
        match body {
            _ if syntax::is_unreachable(body) => {}
            Expr::Block(inner) => self.block(&inner.block, unit),
            _ => {
                let span = body.span();
                let hit = self.block_probe(span, span, None);
                let span = span.byte_range();
                if let Some(hit) = &hit {
                    self.insert(span.start, format!("{{ {hit}("));
                }
                let effect = Effect::of_expression(body, self);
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
                    Effect::of_macro(&call.mac)
                };
                self.disable(span, effect, unit, Ending::of(call.semi_token), |walker| {
                    walker.macro_call(&call.mac, true)
                });
            }
            Stmt::Expr(code, semicolon) => {
                let effect = if spared {
                    Effect::Spared
                } else {
                    Effect::of_expression(code, self)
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
        let name = &self.text()[range(pattern)];
        let Some(init) = &local.init else {
            for variable in syntax::words(name) {
                self.declare_deferred(variable);
            }
            return;
        };
        // In `let text = format!(…); return Err(text);` the value is a message.
        let rest = &self.text()[range(local).end..self.position().body.end];
        let is_message =
            rest.contains(&format!("Err({name})")) || rest.contains(&format!("Err({name}."));
        let enter = |position: &mut Position| {
            position.context = Some(range(pattern).start..range(&init.expr).end);
            position.in_message |= is_message;
        };
        self.let_else(local, init, |walker| {
            walker.within(enter, |walker| walker.visit_expr(&init.expr))
        });
    }

    /// Plants the deletion of the code at `span`, as `if !on { code }`, where that would compile.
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
        if !compiles {
            return walk(self);
        }
        // A loop's id is made from its head alone, so that it outlives edits to its body.
        let code = &self.text()[span.clone()];
        let context = match code.find('{') {
            Some(end) if code.starts_with("for ") => Some(span.start..span.start + end),
            _ => None,
        };
        let mutation = Mutation::new(
            Operator::Disable,
            span.clone(),
            if ended { "" } else { "{}" },
        );
        let wrapping = self.site(context, [mutation]).map(|site| {
            let (open, close) = if ending == Ending::Expression {
                ("(", ") }")
            } else {
                ("", " }")
            };
            Wrapping::new(
                site.flow_mark(),
                format!("if !{} {{ {open}", site.infects()),
                close,
            )
        });
        self.wrap(span, wrapping, walk);
    }

    /// Walks an `if`. One with literals in its `let` becomes a `match`, as `lets` explains.
    pub fn conditional(&mut self, choice: &syn::ExprIf, unit: bool) {
        self.skip_to_else(choice);
        let arm = self.arm_of_condition(&choice.cond);
        if let (Some(arm), Expr::Let(test)) = (&arm, &*choice.cond) {
            let head = range(&choice.if_token).start..range(&test.eq_token).end;
            self.replace(head, format!("{{ {}match ", arm.mark.opening()));
        }
        self.condition(&choice.cond);
        self.list_skipped(
            Operator::ForceFalse,
            range(&choice.cond),
            range(&choice.then_branch),
        );
        if let Some((_, otherwise)) = &choice.else_branch {
            self.list_skipped(Operator::ForceTrue, range(&choice.cond), range(otherwise));
        }
        if let Some(arm) = &arm {
            self.insert(range(&choice.cond).end, format!(" {{ {} =>", arm.code));
        }

        let cfg = syntax::is_cfg_test(&choice.cond).then(|| syntax::tokens(&choice.cond));
        let has_else = choice.else_branch.is_some();
        self.under_cfg(cfg.clone(), |walker| {
            if has_else {
                walker.probe_if_empty(&choice.then_branch);
            }
            walker.statements(&choice.then_branch, unit || !has_else, !has_else);
        });
        if let Some((keyword, otherwise)) = &choice.else_branch {
            if arm.is_some() {
                self.replace(range(keyword), "_ =>");
            }
            let negated = cfg.map(|cfg| format!("!({cfg})"));
            self.under_cfg(negated, |walker| walker.expression(otherwise, unit));
        }
        if arm.is_some() {
            let last_arm = if has_else { "" } else { " _ => {}" };
            self.insert(
                range(choice).end,
                format!("{last_arm} }}{} }}", Mark::CLOSING),
            );
        }
    }

    /// Forces an `if let` false, by putting `if on { copy of the else branch } else` before it.
    fn skip_to_else(&mut self, choice: &syn::ExprIf) {
        let Some(site) = self.unmatched(&choice.cond) else {
            return;
        };
        let copy = match &choice.else_branch {
            Some((_, otherwise)) => one_line(&self.text()[range(otherwise)]),
            None => String::new(),
        };
        let skip = format!(
            "if {} {} else ",
            site.infects(),
            site.choose(|_| copy.clone())
        );
        self.insert(
            range(&choice.if_token).start,
            site.flow_mark().around(&skip),
        );
    }

    /// Walks a `while`. The mutants of a `while let` are tests at the start of its body.
    pub fn while_loop(&mut self, repeat: &syn::ExprWhile) {
        let site = self.unmatched(&repeat.cond);
        let tests = self.holes_in_place(&repeat.cond);
        self.condition(&repeat.cond);
        self.list_skipped(
            Operator::ForceFalse,
            range(&repeat.cond),
            range(&repeat.body),
        );
        let start = range(&repeat.body).start + 1;
        if let Some(tests) = tests {
            self.insert(start, format!("if !({tests}) {{ break; }} "));
        }
        if let Some(site) = site {
            let leave = format!("if {} {{ break; }} ", site.infects());
            self.insert(start, site.flow_mark().around(&leave));
        }
        self.block(&repeat.body, true);
    }

    /// Lists the one mutant of a `let` that binds a name: it can be made to fail, but not to match.
    fn unmatched(&mut self, condition: &Expr) -> Option<Site> {
        if !has_let(condition) || is_literal_test(condition) {
            return None;
        }
        self.site(
            None,
            [Mutation::new(
                Operator::ForceFalse,
                range(condition),
                "false",
            )],
        )
    }

    /// Walks the condition of an `if`, a `while` or a guard.
    pub fn condition(&mut self, condition: &Expr) {
        self.within(
            |position| {
                position.in_message = false;
                position.context = None;
            },
            |walker| match condition {
                _ if syntax::is_cfg_test(condition) => {}
                Expr::Let(test) if is_literal_test(condition) => {
                    walker.forced(condition, |walker, planted| {
                        walker.literal_test(test, planted)
                    });
                }
                Expr::Binary(chain) if has_let(condition) => {
                    walker.chained_condition(&chain.left);
                    if let Some(probe) = walker.operand_probe(&chain.right) {
                        walker.insert(range(&chain.right).start, format!(" {probe} && "));
                    }
                    walker.chained_condition(&chain.right);
                }
                Expr::Let(_) | Expr::Lit(_) => walker.visit_expr(condition),
                _ => walker.forced(condition, |walker, _| walker.visit_expr(condition)),
            },
        );
    }

    /// Forces a condition true and false. `walk` is told whether that was planted.
    fn forced(&mut self, condition: &Expr, walk: impl FnOnce(&mut Self, bool)) {
        let span = range(condition);
        // The guest's `force` relies on this order.
        let mutations = [
            Mutation::new(Operator::ForceTrue, span.clone(), "true"),
            Mutation::new(Operator::ForceFalse, span.clone(), "false"),
        ];
        let wrapping = self.site(None, mutations).map(|site| {
            Wrapping::new(
                site.mark(),
                format!("{RUNTIME}::force({}, ", site.probe),
                ")",
            )
        });
        let planted = wrapping.is_some();
        self.wrap(span, wrapping, |walker| walk(walker, planted));
    }
}

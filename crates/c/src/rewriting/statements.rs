//! Gives blocks their probes, and makes the mutants of statements and conditions.
//!
//! Where only one statement may stand, code goes before it as `if (…) {} else `. That needs no
//! closing text, and takes no `else` from an outer `if`.

use super::Walker;
use super::expressions::is_unseen;
use super::placing::Code;
use crate::ast::{Flag, Node};
use std::ops::Range;
use twinfuzz_side::Unmutated;

const LABELS: [&str; 3] = ["CaseStmt", "DefaultStmt", "LabelStmt"];
const JUMPS: [&str; 4] = ["ReturnStmt", "BreakStmt", "ContinueStmt", "GotoStmt"];
const NEVER_RETURN: [&str; 5] = ["abort", "exit", "_Exit", "longjmp", "__builtin_unreachable"];

fn always_leaves(node: &Node) -> bool {
    match node.inner.last() {
        Some(last) if node.kind == "CompoundStmt" => always_leaves(last),
        _ if node.kind == "IfStmt" && node.has(Flag::HasElse) => {
            node.inner.iter().rev().take(2).all(always_leaves)
        }
        _ => {
            JUMPS.contains(&&*node.kind)
                || node.callee().is_some_and(|it| NEVER_RETURN.contains(&it))
        }
    }
}

/// Whether it says that it cannot be reached, as `assert(0)` does.
fn denies_being_reached(code: &Code<'_>) -> bool {
    let is_false = |node: &Node| {
        let node = node.bare();
        let negates_text = node.detail == "!" && node.inner[0].bare().kind == "StringLiteral";
        negates_text || matches!(&*node.value, "0" | "false")
    };
    let fails = |node: &Node| match node.bare() {
        both if both.detail == "&&" => both.inner.iter().any(is_false),
        condition => is_false(condition),
    };
    let mut tests = code
        .node
        .descendants()
        .filter(|it| matches!(&*it.kind, "IfStmt" | "ConditionalOperator"));
    let condition = tests.next().and_then(|it| it.inner.first());
    let condition = condition.map(|it| {
        if it.kind == "CXXStaticCastExpr" {
            &it.inner[0]
        } else {
            it
        }
    });
    code.macro_name == Some("assert") && condition.is_none_or(fails)
        || code.node.bare().callee() == Some("__builtin_unreachable")
}

/// The statement that the labels at `code` lead to.
fn labelled<'c, 'a>(code: &'c Code<'a>) -> Option<&'c Code<'a>> {
    if LABELS.contains(&&*code.node.kind) && code.macro_name.is_none() {
        labelled(code.inner.last()?.as_ref()?)
    } else {
        Some(code)
    }
}

fn labels(node: &Node) -> impl Iterator<Item = &Node> {
    let chain = std::iter::successors(Some(node), |it| it.inner.last());
    chain.take_while(|it| LABELS.contains(&&*it.kind))
}

impl Walker<'_, '_> {
    pub(super) fn body(&mut self, body: &Code<'_>) {
        let probe = self.rewriter.inventory.functions[self.function].probe;
        if self.probes {
            self.edits()
                .insert(body.span.start + 1, format!("twinfuzz_hit({probe});"));
        }
        let mutants = self.rewriter.inventory.mutants.len();
        self.statements(body, Some(probe), false);
        // Only a function that has no other mutant gets this one, which any other would imply.
        let result = body
            .parts()
            .find(|it| it.node.kind == "ReturnStmt")
            .and_then(|it| it.node.inner.first());
        let is_scalar = result.is_some_and(|it| it.is_number() || it.is_pointer());
        if self.mutates && is_scalar && self.rewriter.inventory.mutants.len() == mutants {
            let switch = self.mutant("body", &body.span, "{ return 0; }", &(0..0));
            self.edits().insert(
                body.span.start + 1,
                format!("if (twinfuzz_on({switch})) return 0;"),
            );
        }
    }

    /// Rewrites the statements between braces. `entry` is the probe that was hit just before, if
    /// they need none of their own. With `keeps_last`, the last one is not to be left out.
    pub(super) fn statements(
        &mut self,
        compound: &Code<'_>,
        mut entry: Option<u32>,
        keeps_last: bool,
    ) {
        let mut open: Option<usize> = None;
        let mut is_dead = false;
        for (at, (node, code)) in compound.node.inner.iter().zip(&compound.inner).enumerate() {
            if LABELS.contains(&&*node.kind) {
                (open, entry) = (None, None);
                // `default: break;` says no more than leaving it out does.
                let target = code.as_ref().and_then(labelled);
                is_dead = labels(node).any(|it| it.kind == "DefaultStmt")
                    && target.is_some_and(|it| it.node.kind == "BreakStmt");
            }
            let Some(code) = code.as_ref().and_then(labelled) else {
                continue;
            };
            is_dead |= denies_being_reached(code);
            if is_dead || code.node.kind == "NullStmt" {
                continue;
            }
            match open {
                Some(block) => {
                    self.rewriter.inventory.blocks[block].last_line =
                        self.source.line(code.span.end - 1)
                }
                None if self.probes => {
                    let probe = entry.take().unwrap_or_else(|| {
                        let probe = self.rewriter.probe();
                        self.edits()
                            .insert(code.span.start, format!("twinfuzz_hit({probe}); "));
                        probe
                    });
                    open = Some(self.block(&code.span, probe, false));
                }
                None => {}
            }
            let is_last = at + 1 == compound.inner.len();
            self.statement(code, !(is_last && keeps_last));
            let interrupts = |it: &Node| {
                JUMPS.contains(&&*it.kind) || it.kind == "LabelStmt" || always_leaves(it)
            };
            if code.node.descendants().any(interrupts) {
                open = None;
            }
            is_dead = always_leaves(code.node);
        }
    }

    /// Rewrites the body of an `if`, an `else` or a loop.
    fn branch(&mut self, code: Option<&Code<'_>>) {
        let Some(code) = code else { return };
        if code.node.kind == "CompoundStmt" && code.macro_name.is_none() {
            return self.statements(code, None, false);
        }
        if denies_being_reached(code) || code.node.kind == "NullStmt" {
            return;
        }
        if self.probes {
            let probe = self.rewriter.probe();
            self.block(&code.span, probe, false);
            self.edits().insert(
                code.span.start,
                format!("if (twinfuzz_hit({probe}), 0) {{}} else "),
            );
        }
        self.statement(code, true);
    }

    fn statement(&mut self, code: &Code<'_>, may_disable: bool) {
        if may_disable && self.mutates && has_effect(code) {
            let switch = self.mutant("disable", &code.span, "", &code.span);
            self.edits().insert(
                code.span.start,
                format!("if (twinfuzz_on({switch})) {{}} else "),
            );
        }
        let last = code.inner.len().saturating_sub(1);
        match &*code.node.kind {
            _ if code.macro_name.is_some() => self.expression(code, &code.span),
            "CompoundStmt" => self.statements(code, None, false),
            "IfStmt" => {
                let first_arm = last - usize::from(code.node.has(Flag::HasElse));
                let mut arms = [code.part(first_arm), code.part(first_arm + 1)];
                if let Some(truth) = self.guards.truth(&code.node.inner[0]) {
                    arms[usize::from(truth)] = None;
                }
                match code.part(0) {
                    Some(condition) if !code.node.has(Flag::Declares) => {
                        self.condition(condition, arms.map(|it| Some(it?.span.clone())), true)
                    }
                    _ => code.inner[..first_arm]
                        .iter()
                        .flatten()
                        .for_each(|it| self.statement(it, false)),
                }
                arms.into_iter().for_each(|it| self.branch(it));
            }
            "WhileStmt" => self.repeat(code.part(last - 1), code.part(last)),
            "DoStmt" => self.repeat(code.part(1), code.part(0)),
            "ForStmt" => {
                [0, 3]
                    .into_iter()
                    .filter_map(|at| code.part(at))
                    .for_each(|it| self.statement(it, false));
                self.repeat(code.part(2), code.part(last));
            }
            "CXXForRangeStmt" | "CXXCatchStmt" => self.branch(code.part(last)),
            "SwitchStmt" => self.switch(code.part(last - 1), code.part(last)),
            "CaseStmt" | "DefaultStmt" | "LabelStmt" => self.branch(labelled(code)),
            "GCCAsmStmt" => self.blind_spot(Unmutated::Unprobed, "asm", code.span.start),
            "CXXTryStmt" => code.parts().for_each(|it| self.statement(it, false)),
            "ReturnStmt" if self.mutate_status(code) => {}
            _ => self.expression(code, &code.span),
        }
    }

    fn repeat(&mut self, condition: Option<&Code<'_>>, body: Option<&Code<'_>>) {
        if let Some(condition) = condition {
            // A loop that never ends is caught by any input, so that mutant would say nothing.
            self.condition(condition, [body.map(|it| it.span.clone()), None], false);
        }
        self.branch(body);
    }

    /// Forces a condition, which is still evaluated. `arms` run if it is true, and if it is false.
    pub(super) fn condition(
        &mut self,
        code: &Code<'_>,
        arms: [Option<Range<usize>>; 2],
        may_force_true: bool,
    ) {
        if code.node.is_constant() || self.guards.truth(code.node).is_some() {
            return;
        }
        if self.mutates {
            let [if_true, if_false] = arms;
            let mut force = |operator, replacement, skips| {
                let switch = self.mutant(operator, &code.span, replacement, &code.span);
                self.rewriter
                    .inventory
                    .mutants
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.skips = Option::clone(skips));
                switch
            };
            let to_true = if may_force_true {
                force("force-true", "1", &if_false)
            } else {
                0
            };
            let to_false = force("force-false", "0", &if_true);
            self.edits().wrap(
                &code.span,
                "twinfuzz_force(!!(".into(),
                &format!("), {to_true}, {to_false})"),
            );
        }
        self.expression(code, &code.span);
    }

    fn switch(&mut self, subject: Option<&Code<'_>>, body: Option<&Code<'_>>) {
        if let (Some(subject), Some(body), true) = (subject, body, self.mutates) {
            self.disable_cases(subject, body);
        }
        subject
            .into_iter()
            .for_each(|it| self.expression(it, &it.span));
        match body {
            Some(body) if body.node.kind == "CompoundStmt" && body.macro_name.is_none() => {
                let last = body.inner.last().and_then(|it| labelled(it.as_ref()?));
                self.statements(
                    body,
                    None,
                    last.is_some_and(|it| it.node.kind == "BreakStmt"),
                );
            }
            other => self.branch(other),
        }
    }

    /// Makes a mutant for each `case`, in which its value goes to `default`.
    fn disable_cases(&mut self, subject: &Code<'_>, body: &Code<'_>) {
        let mut after = String::from(")");
        let mut before = String::new();
        for first in body
            .parts()
            .filter(|it| !labels(it.node).any(|it| it.kind == "DefaultStmt"))
        {
            let chain = std::iter::successors(Some(first), |it| it.inner.last()?.as_ref());
            for case in chain.take_while(|it| it.node.kind == "CaseStmt") {
                if let [Some(label), _] = &case.inner[..] {
                    let span = case.span.start..label.span.end;
                    let switch = self.mutant("disable-arm", &span, "", &span);
                    before += "twinfuzz_case(";
                    after += &format!(", {switch}, (long long)({}))", self.text(&label.span));
                }
            }
        }
        if !before.is_empty() {
            let before = format!("({}){before}(long long)(", subject.node.written_type);
            self.edits().wrap(&subject.span, before, &after);
        }
    }

    /// One failing status stands for another, so the only mutant of `return -1` is success.
    fn mutate_status(&mut self, code: &Code<'_>) -> bool {
        let value = code
            .part(0)
            .filter(|it| it.node.is_constant() && it.node.bare().detail == "-");
        let (Some(value), true) = (value, self.guards.returns_status && self.mutates) else {
            return false;
        };
        let switch = self.mutant("flip", &value.span, "0", &code.span);
        self.alternative(&value.span, switch, "0");
        true
    }
}

/// Whether an outcome could show that a statement was left out.
fn has_effect(code: &Code<'_>) -> bool {
    let changes =
        |it: &Node| it.kind == "CompoundAssignOperator" || matches!(&*it.detail, "=" | "++" | "--");
    let node = code.node.bare();
    match &*node.kind {
        _ if code.macro_name.is_some() => {
            node.kind != "DeclStmt" && node.descendants().any(changes)
        }
        "BreakStmt" | "ContinueStmt" | "GotoStmt" => true,
        "ReturnStmt" => node.inner.is_empty(),
        "CallExpr" => !is_unseen(node),
        "CXXMemberCallExpr" | "CXXOperatorCallExpr" => true,
        _ => changes(node),
    }
}

//! Mutates match arms, guards, and the literals in patterns.
//!
//! A pattern cannot be switched at run time. So a part that holds literals and binds nothing
//! becomes a *hole*: a binding, which the arm's guard tests against the real part or a mutated one.
//!
//! ```text
//! (1..=5, n) => …
//!
//! (__part7, n) if matches!(__part7, 1..=5) => …     // or 0..=5, 2..=5, 1..=4, 1..=6
//! ```

use super::pattern_literals::{PatternContents, Values, scalar_parts, values};
use crate::mutants::marks::Mark;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::RUNTIME;
use crate::mutants::syntax::{self, has_let, one_line, range};
use crate::mutants::walker::Walker;
use std::ops::Range;
use syn::visit::Visit;
use syn::{Expr, Lit, Pat};

/// A part of a pattern, the binding that takes its place, and the test that the guard makes
/// instead.
pub struct Hole {
    pub span: Range<usize>,
    pub mark: Mark,
    pub binding: String,
    pub test: String,
}

fn pattern_and_guard(arm: &syn::Arm) -> (&Pat, Option<&Expr>) {
    match &arm.pat {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        pattern => (pattern, None),
    }
}

impl Walker<'_> {
    /// Lists the mutants of a pattern's literals, and returns a hole for each site. `taken` are the
    /// values that earlier arms match. Mutants `in_let` are named apart from those of an arm with
    /// the same pattern.
    pub fn holes(&mut self, written: &Pat, taken: &[Values], in_let: bool) -> Vec<Hole> {
        let pattern = &self.spelt_out(written);
        let code = one_line(&self.text()[range(written)]);
        let is_whole = !PatternContents::of(pattern).binds;
        let mut parts = Vec::new();
        if is_whole {
            parts.push(pattern)
        } else {
            scalar_parts(pattern, &mut parts)
        }
        let mut holes = Vec::new();
        for part in parts {
            let span = range(part);
            let contents = PatternContents::of(part);
            let mut mutations = contents.mutations(if is_whole { taken } else { &[] });
            for mutation in &mut mutations {
                let is_named_constant =
                    syn::parse_str::<Lit>(&self.text()[mutation.span.clone()]).is_err();
                if in_let {
                    mutation.label = Some(format!("let {code}"));
                } else if is_named_constant {
                    mutation.label = Some(format!("{code}=>"));
                }
            }
            let Some(site) = self.site(Some(range(written)), mutations) else {
                continue;
            };
            let name = format!("__part{}", site.probe);
            let (binding, subject) = match contents.literals.first() {
                _ if is_whole => (format!("ref {name}"), format!("*{name}")),
                Some(Lit::Str(_) | Lit::ByteStr(_)) => (name.clone(), format!("&{name}[..]")),
                _ => (name.clone(), name),
            };
            let matches =
                |part: String| format!("(match {subject} {{ {part} => true, _ => false }})");
            let real = matches(one_line(&self.text()[span.clone()]));
            let mutated = site.choose(|mutation| matches(mutation.applied(self.text(), &span)));
            let test = format!(
                "(if !{} {{ {real} }} else {{ {RUNTIME}::instead({real}, {mutated}) }})",
                site.is_on()
            );
            holes.push(Hole {
                span,
                mark: site.mark(),
                binding: site.mark().around(&binding),
                test: site.mark().around(&test),
            });
        }
        holes
    }

    /// Rewrites a pattern and its guard, which also gets `more_tests`. Returns whether any test was
    /// added.
    pub fn guarded(
        &mut self,
        pattern: &Pat,
        guard: Option<&Expr>,
        taken: &[Values],
        more_tests: impl IntoIterator<Item = String>,
    ) -> bool {
        let mut tests = Vec::new();
        for hole in self.holes(pattern, taken, false) {
            self.replace(hole.span, hole.binding);
            tests.push(hole.test);
        }
        tests.extend(more_tests);
        let added = !tests.is_empty();
        match guard {
            None if added => self.insert(range(pattern).end, format!(" if {}", tests.join(" && "))),
            None => {}
            Some(guard) if !added => self.condition(guard),
            Some(guard) => {
                let (open, close) = if has_let(guard) { ("", "") } else { ("(", ")") };
                self.insert(
                    range(guard).start,
                    format!(" {} && {open}", tests.join(" && ")),
                );
                self.condition(guard);
                self.insert(range(guard).end, close);
            }
        }
        added
    }

    /// Mutates the literals of alternatives that bind names, as in `(0, a) | (a, 0)`. Those can
    /// have no holes, so each mutant is a copy of the arm, put before it. Returns the test that
    /// leaves the real arm out.
    fn copied_arms(
        &mut self,
        arm: &syn::Arm,
        written: &Pat,
        guard: Option<&Expr>,
    ) -> Option<String> {
        if !arm.attrs.is_empty() {
            return None;
        }
        let pattern = self.spelt_out(written);
        let whole = range(written);
        let label = format!("{}=>", one_line(&self.text()[whole.clone()]));
        let mut mutations = Vec::new();
        // Alternatives inside those that are done come next in the list, and are skipped.
        let mut done_until = 0;
        for choice in PatternContents::of(&pattern).choices {
            let contents = PatternContents::of(choice);
            if contents.binds && range(choice).start >= done_until {
                done_until = range(choice).end;
                mutations.extend(contents.mutations(&[]));
            }
        }
        let mutations = mutations.into_iter().map(|it| it.labelled(label.clone()));
        let site = self.site(None, mutations)?;
        let guard = guard
            .map(|guard| format!("&& ({})", one_line(&self.text()[range(guard)])))
            .unwrap_or_default();
        let body = one_line(&self.text()[range(&arm.body)]);
        let copies = site.each(|mutation, is_on| {
            format!(
                "{} if {is_on} {guard} => ({body}),",
                mutation.applied(self.text(), &whole)
            )
        });
        // This arm is never taken. It hits the probe whenever matching gets this far.
        let probing = format!("_ if {} && false => {RUNTIME}::stop(),", site.is_on());
        self.insert(range(arm).start, site.mark().around(&(probing + &copies)));
        Some(site.mark().around(&format!("!{}", site.is_on())))
    }

    pub fn match_expression(&mut self, choice: &syn::ExprMatch, unit: bool) {
        self.visit_expr(&choice.expr);
        // The values that earlier arms have matched.
        let mut taken = Vec::new();
        let mut added_guards = false;
        for (at, arm) in choice.arms.iter().enumerate() {
            if syntax::is_unreachable(&arm.body) {
                continue;
            }
            let cfg = if arm.attrs.is_empty() {
                None
            } else {
                syntax::cfg_condition(arm)
            };
            let later = &choice.arms[at + 1..];
            self.under_cfg(cfg, |walker| {
                added_guards |= walker.arm(arm, later, &taken, unit)
            });
            if let (pattern, None) = pattern_and_guard(arm) {
                taken.extend(values(&self.spelt_out(pattern)));
            }
        }
        // Guards hide from the compiler that the arms cover every value, and under a mutant they
        // may not.
        if added_guards && let Some(last) = choice.arms.last() {
            let comma = if last.comma.is_none() { "," } else { "" };
            self.insert(range(last).end, format!("{comma} _ => {RUNTIME}::stop(),"));
        }
    }

    /// Walks an arm that comes before `later`, and returns whether a guard was added to it.
    fn arm(&mut self, arm: &syn::Arm, later: &[syn::Arm], taken: &[Values], unit: bool) -> bool {
        let (pattern, guard) = pattern_and_guard(arm);
        // Deleting an arm is the same as forcing its guard false, and changes nothing if all later
        // arms do the same.
        let is_deletable = guard.is_none() && later.iter().any(|it| it.body != arm.body);
        let deletion = is_deletable.then(|| Mutation::new(Operator::DisableArm, range(arm), ""));
        let deletion = self.site(Some(range(pattern)), deletion);
        let mut tests = Vec::from_iter(self.copied_arms(arm, pattern, guard));
        if let Some(site) = deletion {
            tests.push(site.flow_mark().around(&format!("!{}", site.infects())));
        }
        let added_guard = self.guarded(pattern, guard, taken, tests);
        if let Some(guard) = guard {
            self.list_skipped(Operator::ForceFalse, range(guard), range(arm));
        }
        // A last `_ => {}` is only there for the compiler.
        if let Expr::Block(body) = &*arm.body
            && !matches!(arm.pat, Pat::Wild(_))
        {
            self.probe_if_empty(&body.block);
        }
        let context = range(pattern).start..range(&arm.body).end;
        self.within(
            |position| position.context = Some(context),
            |walker| walker.body(&arm.body, unit),
        );
        added_guard
    }

    /// Walks a condition such as `let 0 | 1 = n`. If a site that forces it was `planted`, it has to
    /// become a boolean, and so a `match`.
    pub fn literal_test(&mut self, test: &syn::ExprLet, planted: bool) {
        // The mutants are listed even if they cannot be built, to keep the numbering.
        let hole = self.within(
            |position| position.frozen |= !planted,
            |walker| walker.holes(&test.pat, &[], false).pop(),
        );
        if !planted {
            return self.visit_expr(&test.expr);
        }
        let real = one_line(&self.text()[range(&test.pat)]);
        let arm = hole.map_or(real, |hole| format!("{} if {}", hole.binding, hole.test));
        self.replace(
            range(&test.let_token).start..range(&test.eq_token).end,
            "match",
        );
        self.visit_expr(&test.expr);
        self.insert(
            range(&test.expr).end,
            format!(" {{ {arm} => true, _ => false }}"),
        );
    }
}

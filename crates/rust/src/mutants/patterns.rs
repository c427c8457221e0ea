//! Match arms, guards, and the literals in patterns.
//!
//! A pattern cannot be switched at run time. So a part that holds literals and binds nothing becomes a binding, and
//! the arm's guard tests that against the real part or a changed one.

use super::literals;
use super::marks::Mark;
use super::syntax;
use super::syntax::{has_let, is_capitalised, one_line, range, tokens};
use super::walker::{Change, Walker};
use std::ops::{Range, RangeInclusive};
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, RangeLimits};

type Values = RangeInclusive<i128>;

/// What a pattern holds.
#[derive(Default)]
pub struct Survey<'t> {
    binds: bool,
    names: Vec<&'t syn::PatIdent>,
    choices: Vec<&'t Pat>,
    literals: Vec<&'t Lit>,
    ranges: Vec<&'t syn::ExprRange>,
}

impl<'t> Survey<'t> {
    pub fn of(pattern: &'t Pat) -> Self {
        let mut survey = Self::default();
        survey.visit_pat(pattern);
        survey
    }

    /// Each once, though alternatives repeat them.
    pub fn bindings(mut self) -> Vec<&'t syn::PatIdent> {
        self.names.sort_by_key(|name| name.ident.to_string());
        self.names.dedup_by_key(|name| name.ident.to_string());
        self.names
    }
}

impl<'t> Visit<'t> for Survey<'t> {
    fn visit_pat(&mut self, pattern: &'t Pat) {
        match pattern {
            Pat::Ident(name)
                if name.subpat.is_some() || !is_capitalised(&name.ident.to_string()) =>
            {
                self.binds = true;
                self.names.push(name);
            }
            Pat::Macro(_) | Pat::Verbatim(_) => self.binds = true,
            Pat::Or(_) => self.choices.push(pattern),
            Pat::Range(ends) => self.ranges.push(ends),
            _ => {}
        }
        visit::visit_pat(self, pattern);
    }

    fn visit_lit(&mut self, literal: &'t Lit) {
        self.literals.push(literal);
    }

    fn visit_path(&mut self, _: &'t syn::Path) {}
}

/// Whether `condition` is a `let` that only compares with literals.
pub fn is_literal_test(condition: &Expr) -> bool {
    matches!(condition, Expr::Let(test) if { let survey = Survey::of(&test.pat); !survey.binds && !survey.literals.is_empty() })
}

fn is_scalar(pattern: &Pat) -> bool {
    match pattern {
        Pat::Lit(_) | Pat::Range(_) => true,
        Pat::Paren(inner) => is_scalar(&inner.pat),
        Pat::Or(choices) => choices.cases.iter().all(is_scalar),
        _ => false,
    }
}

/// The parts of a pattern with bindings that can be bound by copy. A choice between parts that bind is left whole.
fn scalar_parts<'t>(pattern: &'t Pat, found: &mut Vec<&'t Pat>) {
    let inner: Vec<&Pat> = match pattern {
        _ if is_scalar(pattern) => return found.push(pattern),
        Pat::Ident(name) => name.subpat.iter().map(|(_, inner)| &**inner).collect(),
        Pat::Paren(syn::PatParen { pat, .. }) | Pat::Reference(syn::PatReference { pat, .. }) => {
            vec![pat]
        }
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
        | Pat::Slice(syn::PatSlice { elems, .. }) => elems.iter().collect(),
        Pat::Struct(record) => record.fields.iter().map(|field| &*field.pat).collect(),
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .for_each(|inner| scalar_parts(inner, found));
}

/// The integers or characters that a pattern matches, as far as its literals tell.
fn values(pattern: &Pat) -> Vec<Values> {
    match pattern {
        Pat::Lit(only) => literals::ordinal(&only.lit)
            .map(|value| value..=value)
            .into_iter()
            .collect(),
        Pat::Range(ends) => range_values(ends).into_iter().collect(),
        Pat::Paren(inner) => values(&inner.pat),
        Pat::Or(choices) => choices.cases.iter().flat_map(values).collect(),
        _ => Vec::new(),
    }
}

fn range_values(ends: &syn::ExprRange) -> Option<Values> {
    let end = |end: &Option<Box<Expr>>, open: i128| match end.as_deref() {
        Some(Expr::Lit(end)) => literals::ordinal(&end.lit),
        other => other.is_none().then_some(open),
    };
    let excluded = i128::from(matches!(ends.limits, RangeLimits::HalfOpen(_)));
    Some(end(&ends.start, i128::MIN)?..=end(&ends.end, i128::MAX)? - excluded)
}

/// The changes of one literal in `part` that compile and could matter. `taken` are values that never get here.
fn literal_changes(
    literal: &Lit,
    part: &Pat,
    survey: &Survey<'_>,
    taken: &[Values],
) -> Vec<Change> {
    let span = range(literal);
    let mut changes = literals::changes(literal, false);
    let Some(value) = literals::ordinal(literal) else {
        return changes
            .into_iter()
            .map(|change| Change::new(change.operator, change.span, change.replacement))
            .collect();
    };
    if let Lit::Int(number) = literal {
        let shown = |operator, to: i128| {
            Change::new(operator, span.clone(), format!("{to}{}", number.suffix()))
        };
        let is_signed = survey
            .literals
            .iter()
            .any(|other| tokens(other).starts_with('-'))
            || taken
                .iter()
                .any(|values| (i128::MIN + 1..0).contains(values.start()));
        if value < 0 || value == 0 && is_signed {
            changes = vec![
                shown("minus-one", value.saturating_sub(1)),
                shown("plus-one", value + 1),
            ];
        } else if value == 0 {
            changes.retain(|change| change.operator == "plus-one");
        }
    }
    let Some(ends) = survey
        .ranges
        .iter()
        .find(|ends| range(ends).contains(&span.start))
    else {
        return changes;
    };
    let Some(matched) = range_values(ends) else {
        return changes;
    };
    let is_start = range(ends).start == span.start;
    let covered: Vec<_> = taken.iter().cloned().chain(values(part)).collect();
    changes.retain(|change| match (is_start, change.operator == "minus-one") {
        (true, true) => !covered
            .iter()
            .any(|values| values.contains(&matched.start().saturating_sub(1))),
        (false, false) => !covered
            .iter()
            .any(|values| values.contains(&matched.end().saturating_add(1))),
        _ => matched.start() < matched.end(),
    });
    changes
}

/// A part of a pattern, the binding that takes its place, and the test that the guard makes instead.
pub struct Hole {
    pub span: Range<usize>,
    pub mark: Mark,
    pub binding: String,
    pub test: String,
}

impl Walker<'_> {
    /// `in_let`: its mutants are named apart from those of an arm with the same pattern.
    pub fn holes(&mut self, written: &Pat, taken: &[Values], in_let: bool) -> Vec<Hole> {
        let pattern = &self.spelt_out(written);
        let code = one_line(&self.text[range(written)]);
        let is_whole = !Survey::of(pattern).binds;
        let mut parts = Vec::new();
        if is_whole {
            parts.push(pattern)
        } else {
            scalar_parts(pattern, &mut parts)
        }
        let mut holes = Vec::new();
        for part in parts {
            let (span, survey) = (range(part), Survey::of(part));
            let taken = if is_whole { taken } else { &[] };
            let changes = survey
                .literals
                .iter()
                .flat_map(|literal| literal_changes(literal, part, &survey, taken));
            let labelled = |change: Change| {
                let is_named = syn::parse_str::<Lit>(&self.text[change.span.clone()]).is_err();
                let label = if in_let {
                    Some(format!("let {code}"))
                } else {
                    is_named.then(|| format!("{code}=>"))
                };
                Change { label, ..change }
            };
            let Some(site) = self.site(Some(range(written)), changes.map(labelled).collect())
            else {
                continue;
            };
            let name = format!("__part{}", site.probe);
            let (binding, subject) = match survey.literals.first() {
                _ if is_whole => (format!("ref {name}"), format!("*{name}")),
                Some(Lit::Str(_) | Lit::ByteStr(_)) => (name.clone(), format!("&{name}[..]")),
                _ => (name.clone(), name),
            };
            let matches =
                |part: String| format!("(match {subject} {{ {part} => true, _ => false }})");
            let real = matches(one_line(&self.text[span.clone()]));
            let mutated = site.choose(|change| matches(change.applied(self.text, &span)));
            let test = format!(
                "(if !{} {{ {real} }} else {{ {}::instead({real}, {mutated}) }})",
                site.on(),
                self.runtime
            );
            holes.push(Hole {
                span,
                mark: site.mark,
                binding: site.mark.around(&binding),
                test: site.mark.around(&test),
            });
        }
        holes
    }

    /// Rewrites a pattern and its guard, and tells whether a guard was added to it.
    pub fn guarded(
        &mut self,
        pattern: &Pat,
        guard: Option<&Expr>,
        taken: &[Values],
        last: Option<String>,
    ) -> bool {
        let mut tests = Vec::new();
        for hole in self.holes(pattern, taken, false) {
            self.replace(hole.span, hole.binding);
            tests.push(hole.test);
        }
        tests.extend(last);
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

    /// Alternatives that bind names can have no holes. So each mutant of their literals is a copy of the arm, before it.
    /// Gives the test that leaves the real arm out.
    fn copied_arms(
        &mut self,
        arm: &syn::Arm,
        written: &Pat,
        guard: Option<&Expr>,
    ) -> Option<String> {
        let (pattern, whole) = (self.spelt_out(written), range(written));
        let label = Some(format!("{}=>", one_line(&self.text[whole.clone()])));
        let (mut changes, mut end) = (Vec::new(), 0);
        for choice in Survey::of(&pattern)
            .choices
            .into_iter()
            .filter(|_| arm.attrs.is_empty())
        {
            let survey = Survey::of(choice);
            if survey.binds && range(choice).start >= end {
                end = range(choice).end;
                let all = survey
                    .literals
                    .iter()
                    .flat_map(|literal| literal_changes(literal, choice, &survey, &[]));
                changes.extend(all.map(|change| Change {
                    label: label.clone(),
                    ..change
                }));
            }
        }
        let site = self.site(None, changes)?;
        let guard = guard
            .map(|guard| format!("&& ({})", one_line(&self.text[range(guard)])))
            .unwrap_or_default();
        let body = one_line(&self.text[range(&arm.body)]);
        let copies = site.each(|change, is_on| {
            format!(
                "{} if {is_on} {guard} => ({body}),",
                change.applied(self.text, &whole)
            )
        });
        let probing = format!("_ if {} && false => {}::stop(),", site.on(), self.runtime);
        self.insert(range(arm).start, site.mark.around(&(probing + &copies)));
        Some(site.mark.around(&format!("!{}", site.on())))
    }

    pub fn arms(&mut self, choice: &syn::ExprMatch, unit: bool) {
        self.visit_expr(&choice.expr);
        let (mut taken, mut has_guards) = (Vec::new(), false);
        for (at, arm) in choice.arms.iter().enumerate() {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            let cfg = (!arm.attrs.is_empty())
                .then(|| syntax::cfg_condition(arm))
                .flatten();
            if syntax::is_unreachable(&arm.body) {
                continue;
            }
            self.under_cfg(cfg, |walker| {
                let repeats_rest = choice.arms[at + 1..]
                    .iter()
                    .all(|later| later.body == arm.body);
                let is_spared = guard.is_some() || repeats_rest;
                let change = (!is_spared).then(|| Change::new("disable-arm", range(arm), ""));
                let site = walker.site(Some(range(pattern)), change.into_iter().collect());
                let enabled =
                    site.map(|site| site.mark.of_flow().around(&format!("!{}", site.hot())));
                let tests = Vec::from_iter(
                    walker
                        .copied_arms(arm, pattern, guard)
                        .into_iter()
                        .chain(enabled),
                );
                has_guards |= walker.guarded(
                    pattern,
                    guard,
                    &taken,
                    (!tests.is_empty()).then(|| tests.join(" && ")),
                );
                // A last `_ => {}` is only there for the compiler.
                if let Expr::Block(body) = &*arm.body
                    && !matches!(arm.pat, Pat::Wild(_))
                {
                    walker.probe_if_empty(&body.block);
                }
                let context = range(pattern).start..range(&arm.body).end;
                walker.within(
                    |place| place.context = Some(context),
                    |walker| walker.body(&arm.body, unit),
                );
            });
            taken.extend(if guard.is_none() {
                values(&self.spelt_out(pattern))
            } else {
                Vec::new()
            });
        }
        if let Some(last) = choice.arms.last().filter(|_| has_guards) {
            let comma = if last.comma.is_none() { "," } else { "" };
            self.insert(
                range(last).end,
                format!("{comma} _ => {}::stop(),", self.runtime),
            );
        }
    }

    /// `let 0 | 1 = n` as a boolean, if `planted` says that something needs it as one.
    pub fn literal_test(&mut self, test: &syn::ExprLet, planted: bool) {
        let mut hole = None;
        self.within(
            |place| place.frozen |= !planted,
            |walker| hole = walker.holes(&test.pat, &[], false).pop(),
        );
        if !planted {
            return self.visit_expr(&test.expr);
        }
        let real = one_line(&self.text[range(&test.pat)]);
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

//! Looks into patterns: which names they bind, which values they match, and which mutations of
//! their literals are worth building.

use crate::mutants::literals;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::syntax::{is_capitalised, range, tokens};
use std::ops::RangeInclusive;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, RangeLimits};

/// Integers or characters that a pattern matches.
pub type Values = RangeInclusive<i128>;

pub struct PatternContents<'t> {
    pattern: &'t Pat,
    /// Whether it may bind a name.
    pub binds: bool,
    names: Vec<&'t syn::PatIdent>,
    /// Its parts of the form `a | b`, outer ones first.
    pub choices: Vec<&'t Pat>,
    pub literals: Vec<&'t Lit>,
    ranges: Vec<&'t syn::ExprRange>,
}

impl<'t> PatternContents<'t> {
    pub fn of(pattern: &'t Pat) -> Self {
        let mut contents = Self {
            pattern,
            binds: false,
            names: Vec::new(),
            choices: Vec::new(),
            literals: Vec::new(),
            ranges: Vec::new(),
        };
        contents.visit_pat(pattern);
        contents
    }

    /// Returns each name that it binds once, though alternatives repeat them.
    pub fn bindings(mut self) -> Vec<&'t syn::PatIdent> {
        self.names.sort_by_key(|name| name.ident.to_string());
        self.names.dedup_by_key(|name| name.ident.to_string());
        self.names
    }

    /// Returns the mutations of its literals that compile and could matter. `taken` are values that
    /// never get as far as this pattern.
    pub fn mutations(&self, taken: &[Values]) -> Vec<Mutation> {
        let mut all = Vec::new();
        for literal in &self.literals {
            let mut mutations = self.neighbours(literal, taken);
            if literals::ordinal(literal).is_some() {
                self.prune_range_end(literal, taken, &mut mutations);
            }
            all.append(&mut mutations);
        }
        all
    }

    /// A pattern needs a bare literal, so 0 becomes -1 only where the type is seen to be signed.
    fn neighbours(&self, literal: &Lit, taken: &[Values]) -> Vec<Mutation> {
        let mut mutations = literals::mutations(literal, false);
        let (Lit::Int(number), Some(value)) = (literal, literals::ordinal(literal)) else {
            return mutations
                .into_iter()
                .map(Mutation::built_as_shown)
                .collect();
        };
        let is_signed = self.literals.iter().any(|it| tokens(it).starts_with('-'))
            || taken
                .iter()
                .any(|values| (i128::MIN + 1..0).contains(values.start()));
        if value < 0 || value == 0 && is_signed {
            let to = |operator, to: i128| {
                Mutation::new(operator, range(literal), format!("{to}{}", number.suffix()))
            };
            return vec![
                to(Operator::MinusOne, value.saturating_sub(1)),
                to(Operator::PlusOne, value + 1),
            ];
        }
        if value == 0 {
            mutations.retain(|mutation| mutation.operator == Operator::PlusOne);
        }
        mutations
    }

    /// If `literal` ends a range, drops the mutations that would empty the range, and those that
    /// would widen it by a value that is matched anyway: after `0..=4 =>`, the arm `5..=9` is no
    /// different as `4..=9`.
    fn prune_range_end(&self, literal: &Lit, taken: &[Values], mutations: &mut Vec<Mutation>) {
        let at = range(literal).start;
        let Some(ends) = self.ranges.iter().find(|ends| range(ends).contains(&at)) else {
            return;
        };
        let Some(matched) = range_values(ends) else {
            return;
        };
        let is_start = range(ends).start == at;
        let own = values(self.pattern);
        let is_covered = |value| taken.iter().chain(&own).any(|it| it.contains(&value));
        mutations.retain(|mutation| {
            let is_lowered = mutation.operator == Operator::MinusOne;
            if is_start && is_lowered {
                !is_covered(matched.start().saturating_sub(1))
            } else if !is_start && !is_lowered {
                !is_covered(matched.end().saturating_add(1))
            } else {
                matched.start() < matched.end()
            }
        });
    }
}

impl<'t> Visit<'t> for PatternContents<'t> {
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
    let Expr::Let(test) = condition else {
        return false;
    };
    let contents = PatternContents::of(&test.pat);
    !contents.binds && !contents.literals.is_empty()
}

fn is_scalar(pattern: &Pat) -> bool {
    match pattern {
        Pat::Lit(_) | Pat::Range(_) => true,
        Pat::Paren(inner) => is_scalar(&inner.pat),
        Pat::Or(choices) => choices.cases.iter().all(is_scalar),
        _ => false,
    }
}

/// Finds the parts of a pattern with bindings that can be bound by copy, and so can become holes.
/// It does not look inside alternatives that bind.
pub fn scalar_parts<'t>(pattern: &'t Pat, found: &mut Vec<&'t Pat>) {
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
    for part in inner {
        scalar_parts(part, found);
    }
}

/// The integers or characters that a pattern matches, as far as its literals tell.
pub fn values(pattern: &Pat) -> Vec<Values> {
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

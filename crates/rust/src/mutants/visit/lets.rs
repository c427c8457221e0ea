//! Mutates the literals in a `let` that binds a name and may fail.
//!
//! The literals become holes, as `patterns` explains, and their tests need a place. Only a `match`
//! can have a guard, so a lone `if let` and a `let … else` become one:
//!
//! ```text
//! let Some((1, a)) = b else { return };
//!
//! let (a,) = match (b) { Some((__part7, a)) if test(__part7) => (a,), _ => { return } };
//! ```
//!
//! In a chain of conditions or a `while let`, the tests simply follow the `let`.

use super::pattern_literals::{PatternContents, is_literal_test};
use super::patterns::Hole;
use crate::mutants::marks::Mark;
use crate::mutants::syntax::{one_line, range};
use crate::mutants::walker::Walker;
use syn::visit::Visit;
use syn::{Expr, Pat};

/// A pattern with holes and its guard, on one line.
pub struct Arm {
    pub mark: Mark,
    pub code: String,
}

/// Returns the pattern of a condition that is a `let`, unless it only compares with literals.
fn binding_pattern(condition: &Expr) -> Option<&Pat> {
    match condition {
        Expr::Let(test) if !is_literal_test(condition) => Some(&test.pat),
        _ => None,
    }
}

fn joined_tests(holes: &[Hole]) -> String {
    Vec::from_iter(holes.iter().map(|hole| hole.test.as_str())).join(" && ")
}

impl Walker<'_> {
    /// Returns the arm that stands for a pattern, or `None` if the pattern gets no holes.
    fn arm_for(&mut self, pattern: &Pat) -> Option<Arm> {
        let holes = self.holes(pattern, &[], true);
        let mark = holes.first()?.mark;
        let whole = range(pattern);
        let mut code = String::new();
        let mut copied = whole.start;
        for Hole { span, binding, .. } in &holes {
            code += &self.text()[copied..span.start];
            code += &format!(" {binding} ");
            copied = span.end;
        }
        code += &self.text()[copied..whole.end];
        let code = format!("{} if {}", one_line(&code), joined_tests(&holes));
        Some(Arm { mark, code })
    }

    /// Returns the arm that the condition of an `if` becomes, or `None` if the `if` stays as it is.
    pub fn arm_of_condition(&mut self, condition: &Expr) -> Option<Arm> {
        self.arm_for(binding_pattern(condition)?)
    }

    /// If the condition is a `let`, makes holes in its pattern and returns their test.
    pub fn holes_in_place(&mut self, condition: &Expr) -> Option<String> {
        let holes = self.holes(binding_pattern(condition)?, &[], true);
        if holes.is_empty() {
            return None;
        }
        let tests = joined_tests(&holes);
        for hole in holes {
            self.replace(hole.span, hole.binding);
        }
        Some(tests)
    }

    /// Walks one part of a chain of conditions that has a `let`.
    pub fn chained_condition(&mut self, condition: &Expr) {
        let tests = self.holes_in_place(condition);
        self.condition(condition);
        if let Some(tests) = tests {
            self.insert(range(condition).end, format!(" && {tests}"));
        }
    }

    /// Walks a `let` with a value, and its `else` if it has one. `walk_value` rewrites the value.
    pub fn let_else(
        &mut self,
        local: &syn::Local,
        init: &syn::LocalInit,
        walk_value: impl FnOnce(&mut Self),
    ) {
        let Some((keyword, otherwise)) = &init.diverge else {
            return walk_value(self);
        };
        let arm = match &local.pat {
            // An arm's pattern cannot have a type.
            Pat::Type(_) => None,
            pattern => self.arm_for(pattern),
        };
        let Some(Arm { mark, code }) = arm else {
            walk_value(self);
            return self.visit_expr(otherwise);
        };
        let mut declared = String::new();
        let mut given = String::new();
        for binding in PatternContents::of(&local.pat).bindings() {
            if binding.mutability.is_some() && binding.by_ref.is_none() {
                declared += "mut ";
            }
            declared += &format!("{},", binding.ident);
            given += &format!("{},", binding.ident);
        }
        let head = range(&local.let_token).start..range(&init.eq_token).end;
        self.replace(
            head,
            format!("let ({declared}) = {}match (", mark.opening()),
        );
        walk_value(self);
        self.replace(range(keyword), format!(") {{ {code} => ({given}), _ =>"));
        self.visit_expr(otherwise);
        self.insert(range(otherwise).end, format!(" }}{}", Mark::CLOSING));
    }
}

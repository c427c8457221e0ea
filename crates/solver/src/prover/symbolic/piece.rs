//! The pieces of code in which a mutant is compared with the original.

use super::flow::State;
use super::value::Value;
use std::collections::BTreeSet;
use twinfuzz_ir::{Expr, Function, LocalId, Program};

/// The expressions of the original that together hold all of a mutant's changes.
pub struct Pieces<'a> {
    /// Its functions have the variables of their namesakes in the original.
    pub mutant: &'a Program,
    pub all: Vec<Piece<'a>>,
    /// The smallest expressions of the original that the mutant changes.
    pub changes: &'a [&'a Expr],
    /// Whether the entry runs on every argument of its types, and so stands for its recursive calls.
    pub is_for_any_caller: bool,
}

#[derive(Clone)]
pub struct Piece<'a> {
    pub function: &'a Function,
    pub original: &'a Expr,
    pub mutated: &'a Expr,
}

impl<'a> Pieces<'a> {
    pub(super) fn at(&self, expr: &Expr) -> Option<&Piece<'a>> {
        self.all.iter().find(|it| std::ptr::eq(it.original, expr))
    }

    /// Whether a recursive call of the function may be skipped without missing a run of a piece.
    pub(super) fn are_covered_in(&self, function: &Function, program: &Program) -> bool {
        let inside = program.called_by(&function.body);
        let is_inside = |piece: &Piece<'_>| inside.iter().any(|it| it.name == piece.function.name);
        (self.is_for_any_caller && function.name == program.entry)
            || !self.all.iter().any(is_inside)
    }
}

impl Piece<'_> {
    /// The variables whose values can matter after it: those that other code reads, and those that
    /// it may read itself when a loop runs it again.
    pub(super) fn live_variables(&self, before: &State) -> BTreeSet<LocalId> {
        fn read_outside(expr: &Expr, piece: &Expr, found: &mut BTreeSet<LocalId>) {
            if !std::ptr::eq(expr, piece) {
                found.extend(expr.read_by_node());
                expr.children()
                    .into_iter()
                    .for_each(|it| read_outside(it, piece, found));
            }
        }
        let mut live = BTreeSet::new();
        read_outside(&self.function.body, self.original, &mut live);
        let in_out = self.function.parameters.iter().filter(|it| it.is_in_out);
        live.extend(in_out.map(|it| it.local));
        if !std::ptr::eq(&self.function.body, self.original) {
            let inside = &self.original.read() | &self.mutated.read();
            live.extend(
                inside
                    .into_iter()
                    .filter(|&it| before.locals[it] != Value::Absent),
            );
        }
        live
    }
}

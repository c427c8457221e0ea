//! Runs a piece of a mutant beside the same piece of the original, from the same state.
//!
//! If the two always end alike, the mutant is equivalent: by induction, its whole run passes
//! through the same states as the original's. So the run goes on with the original's state, and
//! nothing after the piece reaches the solver.

use super::executor::Executor;
use super::flow::{Doubt, Evaluated, Flow, State, Target};
use super::piece::Piece;
use super::value::Value;
use crate::prover::term::Term;
use std::collections::BTreeSet;
use twinfuzz_ir::{Expr, LocalId};

impl<'a> Executor<'a> {
    /// Marks the present paths as running a change, if code that is skipped or summarised has one.
    pub(super) fn mark_changes_in(&mut self, code: &'a Expr) -> Evaluated<()> {
        let mut has_change = false;
        if !self.changes.is_empty() {
            self.program
                .visit_through_calls(code, &mut |expr| has_change |= self.is_change(expr));
        }
        self.leave_if(has_change.into(), Target::Mark(Doubt::Changed))
    }

    pub(super) fn is_change(&self, expr: &Expr) -> bool {
        self.changes.iter().any(|&it| std::ptr::eq(it, expr))
    }

    pub(super) fn compare_piece(&mut self, expr: &'a Expr, piece: &Piece<'a>) -> Evaluated {
        let pieces = self.pieces.take().expect("a piece is one of the pieces");
        // The other pieces of the mutant may read what this one leaves.
        let mut live = piece.live_variables(&self.flow.state);
        let siblings = pieces
            .all
            .iter()
            .filter(|it| std::ptr::eq(it.function, piece.function));
        for sibling in siblings.filter(|it| !std::ptr::eq(it.original, expr)) {
            live.extend(sibling.mutated.read());
        }
        self.changes = pieces.changes;
        let ours = self.scoped(self.flow.state.clone(), |it| it.evaluate(expr));
        self.changes = &[];
        let original = std::mem::replace(&mut self.program, pieces.mutant);
        let theirs = self.scoped(self.flow.state.clone(), |it| it.evaluate(piece.mutated));
        self.program = original;
        self.pieces = Some(pieces);
        let (mut ours, theirs) = (ours?, theirs?);
        // Until a change runs, both run the same code. Saying so spares the solver from finding out.
        let changed = Target::Mark(Doubt::Changed);
        let runs_change = ours.0.guard_of(&changed);
        ours.0.jumps.retain(|it| it.target != changed);
        let differs = self.ends_differently(&ours, &theirs, &live, runs_change);
        self.local_differences.push(differs);
        self.leave_if(differs, Target::Mark(Doubt::Differs))?;
        self.resume(ours.0, ours.1)
    }

    fn ends_differently(
        &mut self,
        ours: &(Flow, Value),
        theirs: &(Flow, Value),
        live: &BTreeSet<LocalId>,
        runs_change: Term,
    ) -> Term {
        let (a, b) = (&ours.0, &theirs.0);
        let at_end = self.differ_in([&ours.1, &theirs.1], [&a.state, &b.state], live);
        let mut ways = vec![(a.guard, b.guard, at_end)];
        let mut doubts = Vec::new();
        for jump in a.jumps.iter().chain(&b.jumps) {
            if matches!(jump.target, Target::Abandon(_) | Target::Mark(_)) {
                doubts.push(jump.guard);
            }
        }
        for jump in a.jumps.iter().filter(|it| it.target != Target::Infeasible) {
            let twin = b.jumps.iter().find(|it| it.target == jump.target);
            ways.push(match twin {
                Some(twin) => {
                    let differs = self.differ_in(
                        [&jump.value, &twin.value],
                        [&jump.state, &twin.state],
                        live,
                    );
                    (jump.guard, twin.guard, differs)
                }
                None => (jump.guard, Term::FALSE, Term::FALSE),
            });
        }
        // The original ends in exactly one way, so it is enough that the mutant ends in that one.
        let terms = &mut self.values.terms;
        for (original_does, mutant_does, differs) in ways {
            let original_does = terms.and(runs_change, original_does);
            let does_alike = terms.and_not(mutant_does, differs);
            doubts.push(terms.and_not(original_does, does_alike));
        }
        let differs = terms.any(doubts);
        let is_infeasible = terms.any([a, b].map(|it| it.guard_of(&Target::Infeasible)));
        terms.and_not(differs, is_infeasible)
    }

    fn differ_in(
        &mut self,
        [a, b]: [&Value; 2],
        states: [&State; 2],
        live: &BTreeSet<LocalId>,
    ) -> Term {
        let worlds = states.map(|it| Value::Scalar(it.world));
        let mut each = vec![
            self.values.can_differ(a, b, 0),
            self.values.can_differ(&worlds[0], &worlds[1], 0),
        ];
        for &local in live {
            each.push(
                match states.map(|it| it.locals.get(local).unwrap_or(&Value::Absent)) {
                    [Value::Absent, Value::Absent] => Term::FALSE,
                    [Value::Absent, _] | [_, Value::Absent] => Term::TRUE,
                    [a, b] => self.values.can_differ(a, b, 0),
                },
            );
        }
        self.values.terms.any(each)
    }
}

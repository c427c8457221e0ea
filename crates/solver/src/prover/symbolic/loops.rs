//! Runs loops, either unrolled or summarised.
//!
//! A summary runs just one round, from a state that is an uninterpreted function of the loop and
//! of all that it starts from. Read that state as the one before the last round, and the summary
//! gives the loop's result. Read it as the one before any other round, and whatever is shown of
//! the body holds in that round too.

use super::abstraction::Summary;
use super::executor::{Executor, Loops};
use super::flow::{Doubt, Evaluated, Target};
use super::value::{ListId, Value, Values};
use crate::prover::term::{Sort, Term};
use twinfuzz_ir::{Expr, LocalId};

/// A list that is surely no longer than this many times the limit of rounds is gone through in full.
const FULL_UNROLLING_FACTOR: usize = 4;
/// Even where loops are summarised, a list that is surely no longer than this is gone through.
const LONGEST_UNSUMMARISED: usize = 16;

impl<'a> Executor<'a> {
    pub(super) fn for_each(
        &mut self,
        whole: &'a Expr,
        local: LocalId,
        list: &'a Expr,
        body: &'a Expr,
    ) -> Evaluated {
        let Value::List(list) = self.evaluate(list)? else {
            unreachable!("a checked program goes through lists only")
        };
        let most = self.values.most(list);
        let is_constant = self
            .values
            .terms
            .constant(self.values.length(list))
            .is_some();
        let rounds = match self.loops {
            Loops::Unrolled(limit) if is_constant || most <= FULL_UNROLLING_FACTOR * limit => most,
            Loops::Unrolled(limit) => limit,
            Loops::Summarised if most <= LONGEST_UNSUMMARISED => most,
            Loops::Summarised => return self.summarise_for(whole, local, list, body),
        };
        self.catching(&Target::LoopEnd, |it| {
            for round in 0..=rounds {
                let at = it.values.terms.int(round);
                let goes_on = it.values.terms.less(at, it.values.length(list));
                let ends = it.values.terms.not(goes_on);
                it.leave_if(ends, Target::LoopEnd)?;
                if round < rounds {
                    it.flow.state.locals[local] = it.values.item(list, at);
                    it.evaluate(body)?;
                }
            }
            it.jump(Target::Abandon(Doubt::Iterations), Value::unit())
        })
    }

    pub(super) fn repeat(
        &mut self,
        whole: &'a Expr,
        condition: &'a Expr,
        body: &'a Expr,
    ) -> Evaluated {
        let Loops::Unrolled(limit) = self.loops else {
            return self.summarise_while(whole, condition, body);
        };
        self.catching(&Target::LoopEnd, |it| {
            // A round that all inputs run alike does not count toward the limit.
            let mut rounds = 0;
            loop {
                let guard = it.flow.guard;
                let goes_on = it.scalar(condition)?;
                let ends = it.values.terms.not(goes_on);
                it.leave_if(ends, Target::LoopEnd)?;
                if rounds == limit {
                    return it.jump(Target::Abandon(Doubt::Iterations), Value::unit());
                }
                it.evaluate(body)?;
                rounds += usize::from(it.flow.guard != guard);
            }
        })
    }

    fn summarise_for(
        &mut self,
        whole: &'a Expr,
        local: LocalId,
        list: ListId,
        body: &'a Expr,
    ) -> Evaluated {
        let length = self.values.length(list);
        let is_empty = self.values.terms.is(length, 0);
        let run_round = |it: &mut Self, summary: &Summary| {
            let terms = &mut it.values.terms;
            let round = terms.integer_symbol("round", &[summary.start], Values::any_length());
            let (is_first, next) = (terms.is(round, 0), terms.offset(round, 1));
            let (is_beyond, goes_on) = (terms.less(length, next), terms.less(next, length));
            it.leave_if(is_beyond, Target::Infeasible)?;
            it.forget(summary, is_first);
            it.flow.state.locals[local] = it.values.item(list, round);
            it.evaluate(body).map(|_| Value::Scalar(goes_on))
        };
        let run = |it: &mut Self| {
            let summary = it.summary_of(whole, &[Value::List(list)]);
            it.summarise(whole, summary, run_round)
        };
        self.branch(is_empty, |_| Ok(Value::unit()), run)
    }

    fn summarise_while(
        &mut self,
        whole: &'a Expr,
        condition: &'a Expr,
        body: &'a Expr,
    ) -> Evaluated {
        let before = self.flow.state.clone();
        let is_entered = self.scalar(condition)?;
        let run_round = |it: &mut Self, summary: &Summary| {
            let [is_first, never_ends] = ["is first round", "never ends"]
                .map(|name| it.values.terms.symbol(name, &[summary.start], Sort::Bool));
            it.leave_if(never_ends, Target::Divergence)?;
            it.forget(summary, is_first);
            let runs = it.scalar(condition)?;
            let has_ended = it.values.terms.not(runs);
            it.leave_if(has_ended, Target::Infeasible)?;
            it.evaluate(body).map(|_| Value::unit())
        };
        let run = |it: &mut Self| {
            it.flow.state = before;
            let summary = it.summary_of(whole, &[]);
            it.summarise(whole, summary, run_round)?;
            let goes_on = it.scalar(condition)?;
            it.leave_if(goes_on, Target::Infeasible)
                .map(|()| Value::unit())
        };
        self.branch(is_entered, run, |_| Ok(Value::unit()))
    }

    /// Runs the last round. `run_round` may give a condition under which it was not the last.
    fn summarise(
        &mut self,
        whole: &'a Expr,
        mut summary: Summary,
        run_round: impl Fn(&mut Self, &Summary) -> Evaluated,
    ) -> Evaluated {
        self.mark_changes_in(whole)?;
        // A floor is an invariant if a round that starts above all floors ends above it.
        loop {
            let differences = self.local_differences.len();
            let (flow, goes_on) =
                self.scoped(self.flow.state.clone(), |it| run_round(it, &summary))?;
            let floors = summary.floors.len();
            if flow.guard != Term::FALSE {
                summary
                    .floors
                    .retain(|&local, floor| self.least(&flow.state.locals[local]) >= Some(floor));
            }
            if summary.floors.len() == floors {
                self.resume(flow, Value::unit())?;
                if let Value::Scalar(goes_on) = goes_on {
                    self.leave_if(goes_on, Target::Infeasible)?;
                }
                return Ok(Value::unit());
            }
            self.local_differences.truncate(differences);
        }
    }
}

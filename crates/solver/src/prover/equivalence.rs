//! Proves that a mutant changes nothing, for every argument and with no bound.
//!
//! The smallest piece of code around the change is tried first, and then larger ones. Code outside
//! the subset does not stand in the way, as long as both versions run it alike.

use super::pieces::{Aligned, Changes};
use super::process::{Answer, Limit, Solver, Work};
use super::symbolic::{Executor, Input, Loops, Pieces, Unknowns, Values};
use super::term::Term;
use crate::limits::on_deep_stack;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Node, Program};
use twinfuzz_value::Shape;

/// A loop that is proved to end within so many rounds needs no summary.
const UNROLLED_ROUNDS: usize = 8;

/// With which arguments the programs' entry is called.
#[derive(Clone, Copy)]
pub enum Callers<'a> {
    /// With any of its parameters' types.
    Any,
    /// With those that also have these shapes.
    Within(&'a [Option<Shape>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Quick,
    /// For a mutant that a quick attempt has left open.
    Thorough,
}

impl Effort {
    /// The work for one mutant. Each query may take a quarter of it.
    pub fn units(self) -> u64 {
        match self {
            Self::Quick => 8_000_000,
            Self::Thorough => 64_000_000,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Equivalence {
    Proved,
    /// The two programs are the same, so the change is not in them.
    Unchanged,
    /// Each piece differs from some state, so more effort is of no use.
    NotProved,
    /// The work ran out.
    Undecided,
}

/// The questions about one mutant.
struct Inquiry<'a> {
    solver: &'a Solver,
    values: Values,
    limit: Limit<'a>,
    control: &'a Control,
    /// The result, unless some piece is proved.
    failure: Equivalence,
}

impl Solver {
    /// Compares two programs: their results, failures, changed arguments and unknown effects.
    pub fn equivalence(
        &self,
        original: &Program,
        mutant: &Program,
        callers: Callers<'_>,
        effort: Effort,
        work: &Work,
        control: &Control,
    ) -> Result<Equivalence> {
        let compare = |work: &Work| {
            let mut values = Values::new(false);
            values.terms.rounds_dividends = true;
            let inquiry = Inquiry {
                solver: self,
                values,
                limit: Limit::Work(work, effort.units() / 4),
                control,
                failure: Equivalence::NotProved,
            };
            inquiry.compare(&Aligned::new(original.clone(), mutant.clone()), callers)
        };
        on_deep_stack(|| work.share(effort.units(), compare))?
    }
}

impl Inquiry<'_> {
    fn compare(mut self, programs: &Aligned, callers: Callers<'_>) -> Result<Equivalence> {
        let Some(Changes {
            smallest,
            pieces: sizes,
        }) = programs.changes()
        else {
            return Ok(Equivalence::NotProved);
        };
        let Some(largest) = sizes.last().cloned() else {
            return Ok(Equivalence::Unchanged);
        };
        let mut attempts = Vec::from_iter(sizes.into_iter().map(|it| (it, Loops::Summarised)));
        if has_loops(&programs.original) {
            attempts.push((largest, Loops::Unrolled(UNROLLED_ROUNDS)));
        }
        for (all, loops) in attempts {
            let pieces = Pieces {
                mutant: &programs.mutant,
                all,
                changes: &smallest,
                is_for_any_caller: matches!(callers, Callers::Any),
            };
            if self.limit.is_reached() {
                return Ok(Equivalence::Undecided);
            } else if self.are_alike(&programs.original, &pieces, loops, callers)? {
                return Ok(Equivalence::Proved);
            }
        }
        Ok(self.failure)
    }

    fn are_alike(
        &mut self,
        program: &Program,
        pieces: &Pieces<'_>,
        loops: Loops,
        callers: Callers<'_>,
    ) -> Result<bool> {
        let entry = program.entry_function();
        let parameters = entry.parameter_locals().enumerate();
        let inputs = Vec::from_iter(parameters.map(|(at, local)| Input {
            ty: &local.ty,
            shape: match callers {
                Callers::Any => None,
                Callers::Within(shapes) => shapes.get(at).and_then(Option::as_ref),
            },
            longest: None,
        }));
        let size = self.values.size();
        let mut executor = Executor::new(&mut self.values, program, loops, Unknowns::Uninterpreted)
            .with_pieces(pieces);
        let called = executor.run(entry, &inputs);
        let (local_differences, steps) = (executor.local_differences, executor.steps);
        self.limit.charge(steps + self.values.size() - size);
        let Ok(called) = called else {
            return Ok(false);
        };
        let terms = &mut self.values.terms;
        let in_context = terms.any(called.doubts.iter().map(|&(_, guard)| guard));
        let anywhere = terms.any(local_differences);
        // The way to a piece can be far harder than the piece. It may be left out only where no path
        // is abandoned, as a piece could run on such a one.
        let has_hard_context =
            terms.reachable(&[in_context]).len() > 2 * terms.reachable(&[anywhere]).len();
        if loops == Loops::Summarised && has_hard_context && self.is_impossible(anywhere)? {
            return Ok(true);
        }
        self.is_impossible(in_context)
    }

    fn is_impossible(&mut self, goal: Term) -> Result<bool> {
        if goal == Term::TRUE {
            return Ok(false);
        }
        let answer = self
            .solver
            .ask(&self.values.terms, goal, &[], self.limit, self.control)?;
        if matches!(answer, Answer::Unknown(_)) {
            self.failure = Equivalence::Undecided;
        }
        Ok(matches!(answer, Answer::Unsatisfiable))
    }
}

fn has_loops(program: &Program) -> bool {
    let mut found = false;
    program.visit_through_calls(&program.entry_function().body, &mut |expr| {
        found |= match &expr.node {
            Node::Call(name, _) => program.is_recursive(name),
            node => matches!(node, Node::For(..) | Node::While(..)),
        };
    });
    found
}

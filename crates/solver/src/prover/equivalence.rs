//! Proves that a mutant changes nothing, for every argument and with no bound.
//!
//! The smallest piece of code around the change is tried first, and then larger ones. Code outside
//! the subset does not stand in the way, as long as both versions run it alike.

use super::pieces::Aligned;
use super::process::{Answer, Limit, Solver, Work};
use super::symbolic::{Executor, Input, Loops, Pieces, Unknowns, Values};
use super::term::Term;
use super::witnesses::Witnesses;
use crate::limits::on_deep_stack;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Node, Program};
use twinfuzz_value::Shape;

/// A loop that is proved to end within so many rounds needs no summary.
const UNROLLED: Loops = Loops::Unrolled(8);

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

/// Compares mutants with their originals. What it learns from one spares it queries about the next.
pub struct Comparer<'a> {
    solver: &'a Solver,
    witnesses: Witnesses,
    endings: Vec<Ending>,
}

/// Whether all loops of a program end within the rounds of [`UNROLLED`], as far as an effort shows.
struct Ending {
    program: Program,
    /// The shapes of its arguments, written out.
    shapes: String,
    effort: Effort,
    finding: Finding,
}

/// Whether a goal can be true.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Impossible,
    /// It can, or it is too large to be written down.
    Possible,
    Unknown,
}

/// The questions that share one allowance of work.
struct Inquiry<'a> {
    solver: &'a Solver,
    witnesses: &'a mut Witnesses,
    values: Values,
    shapes: &'a [Option<Shape>],
    limit: Limit<'a>,
    control: &'a Control,
}

impl<'a> Callers<'a> {
    fn shapes(self) -> &'a [Option<Shape>] {
        match self {
            Self::Any => &[],
            Self::Within(shapes) => shapes,
        }
    }
}

impl<'s> Comparer<'s> {
    pub fn new(solver: &'s Solver) -> Self {
        Self {
            solver,
            witnesses: Witnesses::default(),
            endings: Vec::new(),
        }
    }

    /// Compares two programs: their results, failures, changed arguments and unknown effects.
    pub fn compare(
        &mut self,
        [original, mutant]: [&Program; 2],
        callers: Callers<'_>,
        effort: Effort,
        work: &Work,
        control: &Control,
    ) -> Result<Equivalence> {
        on_deep_stack(|| {
            let programs = Aligned::new(original.clone(), mutant.clone());
            let Some(changes) = programs.changes() else {
                return Ok(Equivalence::NotProved);
            };
            let Some(largest) = changes.pieces.last() else {
                return Ok(Equivalence::Unchanged);
            };
            let summarised = changes.pieces.iter().map(|it| (it, Loops::Summarised));
            let unrolled = has_loops(original).then_some((largest, UNROLLED));
            let share = Work::new(effort.units().min(work.left()));
            let mut failure = Equivalence::NotProved;
            for (all, loops) in summarised.chain(unrolled) {
                let pieces = Pieces {
                    mutant: &programs.mutant,
                    all: all.clone(),
                    changes: &changes.smallest,
                    is_for_any_caller: matches!(callers, Callers::Any),
                };
                let mut finding = Finding::Impossible;
                if loops == UNROLLED {
                    finding = self.can_pass_rounds(original, callers, effort, work, control)?;
                }
                if finding == Finding::Impossible {
                    let left = share.left();
                    let mut inquiry = self.inquiry(callers, effort, &share, control);
                    finding = inquiry.can_differ(&programs.original, &pieces, loops)?;
                    work.spend(left - share.left());
                }
                match finding {
                    Finding::Impossible => return Ok(Equivalence::Proved),
                    Finding::Possible => {}
                    Finding::Unknown => failure = Equivalence::Undecided,
                }
            }
            Ok(failure)
        })?
    }

    fn inquiry<'a>(
        &'a mut self,
        callers: Callers<'a>,
        effort: Effort,
        work: &'a Work,
        control: &'a Control,
    ) -> Inquiry<'a> {
        let mut values = Values::new(false);
        values.terms.rounds_dividends = true;
        Inquiry {
            solver: self.solver,
            witnesses: &mut self.witnesses,
            values,
            shapes: callers.shapes(),
            limit: Limit::Work(work, effort.units() / 4),
            control,
        }
    }

    /// Whether unrolling leaves out some run of the original. It then proves none of its mutants, so
    /// this is asked once for all of them.
    fn can_pass_rounds(
        &mut self,
        program: &Program,
        callers: Callers<'_>,
        effort: Effort,
        work: &Work,
        control: &Control,
    ) -> Result<Finding> {
        let shapes = callers.shapes().iter().enumerate();
        let shapes = format!("{:?}", Vec::from_iter(shapes.filter(|it| it.1.is_some())));
        let known = self.endings.iter().find(|it| {
            let is_final = it.finding != Finding::Unknown || it.effort == effort;
            is_final && it.shapes == shapes && it.program == *program
        });
        if let Some(known) = known {
            return Ok(known.finding);
        }
        let has_all_work = work.left() >= effort.units();
        let finding = work.share(effort.units(), |share| {
            let mut inquiry = self.inquiry(callers, effort, share, control);
            match inquiry.run(program, None, UNROLLED) {
                Some((doubts, _)) => inquiry.ask(doubts),
                None => Ok(Finding::Possible),
            }
        })?;
        if has_all_work {
            self.endings.push(Ending {
                program: program.clone(),
                shapes,
                effort,
                finding,
            });
        }
        Ok(finding)
    }
}

impl Inquiry<'_> {
    /// Gives the inputs for which a piece differs or a path is abandoned, and those for which a piece
    /// differs whether or not they come to it. It is `None` if the program is too hard to run.
    fn run(
        &mut self,
        program: &Program,
        pieces: Option<&Pieces<'_>>,
        loops: Loops,
    ) -> Option<(Term, Term)> {
        let entry = program.entry_function();
        let parameters = entry.parameter_locals().enumerate();
        let inputs = Vec::from_iter(parameters.map(|(at, local)| Input {
            ty: &local.ty,
            shape: self.shapes.get(at).and_then(Option::as_ref),
            longest: None,
        }));
        let mut executor = Executor::new(&mut self.values, program, loops, Unknowns::Uninterpreted);
        executor.pieces = pieces;
        let called = executor.run(entry, &inputs);
        let (local_differences, steps) = (executor.local_differences, executor.steps);
        self.limit.charge(steps + self.values.size());
        let terms = &mut self.values.terms;
        let in_context = terms.any(called.ok()?.doubts.iter().map(|&(_, guard)| guard));
        Some((in_context, terms.any(local_differences)))
    }

    fn can_differ(
        &mut self,
        program: &Program,
        pieces: &Pieces<'_>,
        loops: Loops,
    ) -> Result<Finding> {
        if self.limit.is_reached() {
            return Ok(Finding::Unknown);
        }
        let Some((in_context, anywhere)) = self.run(program, Some(pieces), loops) else {
            return Ok(Finding::Possible);
        };
        if self.has_witness(in_context) {
            return Ok(Finding::Possible);
        }
        // The way to a piece can be far harder than the piece. It may be left out only where no path
        // is abandoned, as a piece could run on such a one.
        let terms = &self.values.terms;
        let has_hard_context =
            terms.reachable(&[in_context]).len() > 2 * terms.reachable(&[anywhere]).len();
        if loops == Loops::Summarised
            && has_hard_context
            && self.ask(anywhere)? == Finding::Impossible
        {
            return Ok(Finding::Impossible);
        }
        self.solve(in_context)
    }

    fn ask(&mut self, goal: Term) -> Result<Finding> {
        if self.has_witness(goal) {
            return Ok(Finding::Possible);
        }
        self.solve(goal)
    }

    fn has_witness(&mut self, goal: Term) -> bool {
        let steps = self.witnesses.steps;
        let is_found = self.witnesses.satisfy(&self.values.terms, goal);
        self.limit.charge(self.witnesses.steps - steps);
        is_found
    }

    fn solve(&mut self, goal: Term) -> Result<Finding> {
        let terms = &self.values.terms;
        let answer = self.solver.ask(terms, goal, &[], self.limit, self.control);
        Ok(match answer? {
            Answer::Unsatisfiable => Finding::Impossible,
            Answer::Unknown(_) => Finding::Unknown,
            Answer::Satisfiable(model) => {
                self.witnesses.learn(terms, goal, &model);
                Finding::Possible
            }
        })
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

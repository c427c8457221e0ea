//! Decides whether a predicate holds on a whole domain, by bounded model checking.
//!
//! Lists get a limit on their length and loops one on their rounds, and the limits double until the
//! time is up. At each level the solver is also asked whether any input can pass the limits. If none
//! can, the result holds for all inputs.

use super::process::{Answer, Limit, Solver, Work};
use super::smtlib::Model;
use super::symbolic::{
    Called, Doubt, Executor, Input, Loops, MOST_BITS, Site, TooHard, Unknowns, Values,
};
use super::term::Term;
use crate::limits::on_deep_stack;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Datum, Ending, Interpreter, Program};
use twinfuzz_value::Shape;

/// The limits on lengths, in turn. A loop gets twice as many rounds.
const LENGTHS: [usize; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
/// The share of the time left that goes to a question whose answer is not needed to go on.
const SIDE_QUESTION_PARTS: u32 = 6;
/// The work of one query, when a counterexample is all that is wanted.
const UNITS_PER_QUERY: u64 = 8_000_000;
/// A run that makes more terms gives a query that is too large for that work.
const MOST_TERMS_FOR_WORK: usize = 250_000;
const INTERPRETER_FUEL: u64 = 10_000_000;

/// A statement about all inputs of a domain.
pub struct Claim<'a> {
    /// Its entry takes the input's parts, and returns a boolean: the claim is that it is true. An
    /// input on which it raises is a counterexample.
    pub program: &'a Program,
    /// The function that takes the same, and says whether the input is in the domain. It must not
    /// raise.
    pub domain: &'a str,
    /// For each parameter, a shape whose ranges and lengths hold all of the domain. Shapes that are
    /// not of the form of the parameter's type say nothing.
    pub shapes: &'a [Shape],
    /// Whether floats are real numbers.
    pub over_reals: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// It holds on the whole domain, which is not empty.
    Proved,
    /// The arguments for which the model says that it does not hold. Reals are rounded to floats.
    Refuted(Vec<Datum>),
    /// It holds within these bounds, which some input of the domain keeps and another may pass.
    Bounded(Bounds),
    /// The solver gave up, for the reason in this clause.
    Unknown(String),
    /// An input may reach code that is not modelled.
    Unsupported {
        reason: String,
        file: Option<String>,
        line: Option<usize>,
    },
    EmptyDomain,
}

/// The limits that a bounded proof needed. One that no input can pass is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The most items in each list, text or map of the input.
    pub length: Option<usize>,
    /// The most rounds of each loop, and levels of each recursion.
    pub iterations: Option<usize>,
    /// The most bits of a number that is shifted, masked, or converted to or from a float.
    pub bits: Option<usize>,
}

/// The claim as terms, under one set of limits.
struct Unrolling<'a> {
    values: Values,
    inputs: Vec<Input<'a>>,
    holds: Term,
    fails: Term,
    doubts: Vec<(Doubt, Term)>,
}

/// The work on one claim.
struct Prover<'a> {
    solver: &'a Solver,
    claim: &'a Claim<'a>,
    limit: Limit<'a>,
    control: &'a Control,
    /// Whether the claim is known to hold on some input of the domain.
    has_example: bool,
}

/// What one level of limits has shown.
enum Progress {
    Final(Decision),
    /// The claim holds within these bounds. `None` means that no input is within them.
    Holds(Option<Bounds>),
    GaveUp(&'static str),
}

impl Solver {
    /// Decides the claim within about `time`.
    pub fn decide(&self, claim: &Claim<'_>, time: Duration, control: &Control) -> Result<Decision> {
        let end = Instant::now() + time;
        on_deep_stack(|| Prover::new(self, claim, Limit::Until(end), control).decide())?
    }

    /// Looks for an input of the domain on which the claim fails.
    pub fn refute(
        &self,
        claim: &Claim<'_>,
        work: &Work,
        control: &Control,
    ) -> Result<Option<Vec<Datum>>> {
        on_deep_stack(|| {
            Prover::new(self, claim, Limit::Work(work, UNITS_PER_QUERY), control).refute()
        })?
    }
}

impl Unrolling<'_> {
    fn doubts(&mut self, is_wanted: impl Fn(&Doubt) -> bool) -> Term {
        let wanted = self.doubts.iter().filter(|(doubt, _)| is_wanted(doubt));
        self.values.terms.any(wanted.map(|&(_, guard)| guard))
    }

    fn is_cut_short(&self) -> bool {
        self.inputs.iter().any(|it| it.is_cut_short())
    }

    fn arguments(&self, model: &Model) -> Option<Vec<Datum>> {
        let inputs = self.inputs.iter().enumerate();
        inputs
            .map(|(at, it)| it.read(&at.to_string(), model))
            .collect()
    }
}

impl<'a> Prover<'a> {
    fn new(
        solver: &'a Solver,
        claim: &'a Claim<'a>,
        limit: Limit<'a>,
        control: &'a Control,
    ) -> Self {
        Self {
            solver,
            claim,
            limit,
            control,
            has_example: false,
        }
    }

    /// With `longest` at `None`, lists have any length. The domain's loops over them are then
    /// summarised, so the terms take in more inputs than the domain has.
    fn unroll(&self, longest: Option<usize>, rounds: usize) -> Result<Unrolling<'a>, TooHard> {
        let Claim {
            program, shapes, ..
        } = *self.claim;
        let entry = program.entry_function();
        let parameters = entry.parameter_locals().enumerate();
        let inputs = Vec::from_iter(parameters.map(|(at, local)| Input {
            ty: &local.ty,
            shape: shapes.get(at),
            longest,
        }));
        let domain = program
            .function(self.claim.domain)
            .expect("a claim has its domain");
        let mut values = Values::new(self.claim.over_reals);
        let mut run = |function, loops, unknowns| -> Result<Called, TooHard> {
            let mut executor = Executor::new(&mut values, program, loops, unknowns);
            if matches!(self.limit, Limit::Work(..)) {
                executor.most_terms = MOST_TERMS_FOR_WORK;
            }
            let called = executor.run(function, &inputs);
            self.limit.charge(values.size());
            called
        };
        let unrolled = Loops::Unrolled(rounds);
        let has_lists = inputs
            .iter()
            .any(|it| it.ty.contains(&|it| it.item().is_some()));
        let in_domain = match longest {
            None if has_lists => run(domain, Loops::Summarised, Unknowns::Uninterpreted)?,
            _ => run(domain, unrolled, Unknowns::Abandoned)?,
        };
        let claim = run(entry, unrolled, Unknowns::Abandoned)?;
        let mut within = |guard| values.terms.and(in_domain.is_true, guard);
        let mut doubts = in_domain.doubts.clone();
        doubts.extend(
            claim
                .doubts
                .into_iter()
                .map(|(doubt, it)| (doubt, within(it))),
        );
        Ok(Unrolling {
            holds: within(claim.is_true),
            fails: within(claim.is_not_true),
            doubts,
            inputs,
            values,
        })
    }

    fn ask(&self, unrolling: &Unrolling<'_>, goal: Term, limit: Limit<'_>) -> Result<Answer> {
        self.solver
            .ask(&unrolling.values.terms, goal, &[], limit, self.control)
    }

    fn decide(mut self) -> Result<Decision> {
        let mut best = None;
        let mut reason = "no input of the domain is within the largest bounds";
        for length in LENGTHS {
            match self.at_level(length)? {
                Progress::Final(decision) => return Ok(decision),
                Progress::Holds(bounds) => best = bounds.or(best),
                Progress::GaveUp(why) => {
                    reason = why;
                    break;
                }
            }
            tracing::debug!(length, ?best, "the claim holds within a level of bounds");
            if best
                .as_ref()
                .is_some_and(|it| it.length.or(it.iterations).is_none())
            {
                break;
            }
        }
        Ok(best.map_or(Decision::Unknown(reason.into()), Decision::Bounded))
    }

    fn at_level(&mut self, length: usize) -> Result<Progress> {
        if self.limit.is_reached() {
            return Ok(Progress::GaveUp("the solver ran out of time"));
        }
        let rounds = 2 * length;
        let mut unrolling = match self.unroll(Some(length), rounds) {
            Ok(unrolling) => unrolling,
            Err(TooHard(reason)) => return Ok(Progress::GaveUp(reason)),
        };
        let aside = self.limit.part(SIDE_QUESTION_PARTS);
        let mut unmodelled = self.unmodelled_site(&mut unrolling, aside)?;
        let limit = match unmodelled {
            Ok(Some(_)) => self.limit.part(SIDE_QUESTION_PARTS),
            _ => self.limit,
        };
        let gave_up = match self.ask(&unrolling, unrolling.fails, limit)? {
            Answer::Satisfiable(model)
                if !matches!(unmodelled, Ok(Some(_))) || self.is_refuted(&unrolling, &model) =>
            {
                return Ok(match unrolling.arguments(&model) {
                    Some(arguments) => Progress::Final(Decision::Refuted(arguments)),
                    None => Progress::GaveUp("the solver's input is too large to run"),
                });
            }
            Answer::Unknown(reason) => Some(reason),
            _ => None,
        };
        if unmodelled.is_err() && gave_up.is_none() {
            unmodelled = self.unmodelled_site(&mut unrolling, self.limit)?;
        }
        match (unmodelled, gave_up) {
            (Ok(Some(Site { reason, file, line })), _) => {
                Ok(Progress::Final(Decision::Unsupported {
                    reason,
                    file,
                    line,
                }))
            }
            (_, Some(reason)) | (Err(reason), _) => Ok(Progress::GaveUp(reason)),
            (Ok(None), None) => self.conclude(unrolling, length, rounds),
        }
    }

    /// The first code that is not modelled and that some input reaches. The error says why the
    /// solver gave up.
    fn unmodelled_site(
        &self,
        unrolling: &mut Unrolling<'_>,
        limit: Limit<'_>,
    ) -> Result<Result<Option<Site>, &'static str>> {
        let goal = unrolling.doubts(|it| matches!(it, Doubt::Unmodelled(_)));
        let sites = unrolling
            .doubts
            .iter()
            .filter_map(|(doubt, guard)| match doubt {
                Doubt::Unmodelled(site) => Some((site, *guard)),
                _ => None,
            });
        let (sites, guards): (Vec<_>, Vec<_>) = sites.unzip();
        let terms = &unrolling.values.terms;
        Ok(
            match self.solver.ask(terms, goal, &guards, limit, self.control)? {
                Answer::Satisfiable(model) => {
                    let reached = guards.iter().position(|&it| model.holds(it));
                    Ok(Some(sites[reached.unwrap_or(0)].clone()))
                }
                Answer::Unsatisfiable => Ok(None),
                Answer::Unknown(reason) => Err(reason),
            },
        )
    }

    /// Says what it means that no input within the limits refutes the claim.
    fn conclude(
        &mut self,
        mut unrolling: Unrolling<'_>,
        length: usize,
        rounds: usize,
    ) -> Result<Progress> {
        if !self.has_example {
            match self.ask(&unrolling, unrolling.holds, self.limit)? {
                Answer::Satisfiable(_) => self.has_example = true,
                Answer::Unsatisfiable => {}
                Answer::Unknown(reason) => return Ok(Progress::GaveUp(reason)),
            }
        }
        let mut can_pass = |limit: Doubt| -> Result<bool> {
            let goal = unrolling.doubts(|it| *it == limit);
            let answer = self.ask(&unrolling, goal, self.limit.part(SIDE_QUESTION_PARTS))?;
            Ok(!matches!(answer, Answer::Unsatisfiable))
        };
        let iterations =
            (can_pass(Doubt::Iterations)? || can_pass(Doubt::Length)?).then_some(rounds);
        let bits = can_pass(Doubt::Bits)?.then_some(MOST_BITS);
        let is_exhaustive = iterations.or(bits).is_none();
        let mut bounds = Bounds {
            length: unrolling.is_cut_short().then_some(length),
            iterations,
            bits,
        };
        if is_exhaustive && bounds.length.is_some() {
            match self.for_any_length(rounds)? {
                Some(Decision::Proved) => bounds.length = None,
                Some(refuted) => return Ok(Progress::Final(refuted)),
                None => {}
            }
        }
        Ok(match (bounds == Bounds::default(), self.has_example) {
            (true, true) => Progress::Final(Decision::Proved),
            (false, true) => Progress::Holds(Some(bounds)),
            // The claim holds for longer lists, and the domain may have only such.
            (true, false) if unrolling.is_cut_short() => Progress::Holds(None),
            (true, false) => Progress::Final(Decision::EmptyDomain),
            (false, false) => Progress::Holds(None),
        })
    }

    /// Decides the claim for lists of any length. That works where no loop goes through all of a long
    /// one, as when text is only compared with literals.
    fn for_any_length(&self, rounds: usize) -> Result<Option<Decision>> {
        let Ok(mut unrolling) = self.unroll(None, rounds) else {
            return Ok(None);
        };
        let doubts = unrolling.doubts(|_| true);
        let has_doubts = self.ask(&unrolling, doubts, self.limit.part(2 * SIDE_QUESTION_PARTS))?;
        if !matches!(has_doubts, Answer::Unsatisfiable) {
            return Ok(None);
        }
        Ok(
            match self.ask(&unrolling, unrolling.fails, self.limit.part(2))? {
                Answer::Unsatisfiable => Some(Decision::Proved),
                Answer::Satisfiable(model) if self.is_refuted(&unrolling, &model) => {
                    unrolling.arguments(&model).map(Decision::Refuted)
                }
                _ => None,
            },
        )
    }

    /// Whether the interpreter confirms a model, where the terms allow more than the program does.
    fn is_refuted(&self, unrolling: &Unrolling<'_>, model: &Model) -> bool {
        let Some(arguments) = unrolling.arguments(model) else {
            return false;
        };
        let interpreter = Interpreter::new(self.claim.program, INTERPRETER_FUEL);
        let gives = |function: &str, truth| {
            let run = interpreter.run(function, arguments.clone());
            run.is_ok_and(|it| it.ending == Ending::Returned(Datum::Bool(truth)))
        };
        gives(self.claim.domain, true) && gives(&self.claim.program.entry, false)
    }

    fn refute(self) -> Result<Option<Vec<Datum>>> {
        let mut has_given_up = false;
        for length in LENGTHS {
            let Some(Ok(mut unrolling)) =
                (!self.limit.is_reached()).then(|| self.unroll(Some(length), 2 * length))
            else {
                break;
            };
            match self.ask(&unrolling, unrolling.fails, self.limit)? {
                Answer::Satisfiable(model) => return Ok(unrolling.arguments(&model)),
                Answer::Unsatisfiable => {}
                // A solver finds an input sooner than it rules all out, so one more level is tried.
                Answer::Unknown(_) if !has_given_up => has_given_up = true,
                Answer::Unknown(_) => break,
            }
            let unrolled_further =
                unrolling.doubts(|it| matches!(it, Doubt::Iterations | Doubt::Length));
            if unrolled_further == Term::FALSE && !unrolling.is_cut_short() {
                break;
            }
        }
        Ok(None)
    }
}

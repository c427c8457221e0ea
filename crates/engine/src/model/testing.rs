//! Tests the compiled models and the theorem's own text against the real code.
//!
//! The interpreter is asked only which inputs are quick enough, and what the claim says of each.

use super::ModelJob;
use crate::oracle::RunOptions;
use crate::proof::{CLAIM, Fidelity, ModelTest, ModelTests, Models, RUNS, brief, describe};
use crate::search::{Generator, Lead, Search};
use std::time::Instant;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_ir::{Datum, Ending, Interpreter};
use twinfuzz_side::assistant::{Development, Evaluation};
use twinfuzz_value::{FailureKind, Outcome, Value};

/// How many inputs run in one batch, and how many batches are made however long they take.
const CHUNK: usize = 100;
const LEAST_CHUNKS: usize = 3;
const MOST_LEADS: usize = 4;
/// An input on which a model takes more steps is left out.
const FUEL: u64 = 50_000;
/// Over the reals, a result this near to the code's counts as the same.
const TOLERANCE: f64 = 1e-5;
/// Over the reals, rounding may take the code another way on one input in this many.
const INPUTS_PER_ROUNDED_MISMATCH: usize = 50;
/// Beyond this magnitude, or below its inverse, floats overflow where reals do not.
const EXTREME: f64 = 1e15;
const ROLES: [&str; 2] = ["upstream", "the port"];

pub struct Tested {
    pub models: ModelTests,
    /// How many inputs the real code ran on.
    pub executions: u64,
    /// What twinfuzz got wrong.
    pub fault: Option<String>,
    /// Why no proof would count, or none can be found.
    pub obstacle: Option<String>,
}

/// An input on which the real sides agree.
struct Case {
    input: Value,
    arguments: Vec<Datum>,
    outcomes: [Outcome; 2],
    /// What the interpreter gives for each side's run, and for the claim.
    runs: Vec<Option<Datum>>,
    claim: Option<Datum>,
}

pub fn test(
    job: &ModelJob<'_>,
    development: &Development,
    search: &mut Search<'_>,
) -> Result<Tested> {
    let models = job.tests.models;
    let (cases, executions) = gather(job, search)?;
    let inputs = Vec::from_iter(cases.iter().map(|it| it.arguments.clone()));
    let evaluations = development
        .workbench
        .run(&development.files, &inputs, job.context)?;
    let evaluated = Vec::from_iter(cases.iter().zip(&evaluations));
    let mut fault = None;
    let mut tests = Vec::new();
    for side in 0..models.sides.len() {
        let (executions, mismatch) = test_side(models, side, &evaluated);
        tests.push(ModelTest {
            executions,
            agrees: mismatch.is_none(),
        });
        fault = fault.or(mismatch);
    }
    let mut obstacle = None;
    for (case, evaluations) in &evaluated {
        let shown = || brief(&case.input);
        let is_claimed = case.claim.as_ref().map(|it| *it == Datum::Bool(true));
        if !evaluations.iter().any(|it| it.is_assumed) && !models.pair.compare.over_reals {
            fault.get_or_insert_with(|| {
                format!("Its hypotheses leave {} out of the domain.", shown())
            });
        } else if !models.pair.compare.over_reals
            && is_claimed.is_some_and(|it| it != evaluations[0].is_concluded)
        {
            fault.get_or_insert_with(|| {
                format!(
                    "On {}, its theorem does not say what the claim does.",
                    shown()
                )
            });
        } else if evaluations[0].is_assumed && !evaluations[0].is_concluded {
            let reason = match models.pair.compare.over_reals {
                true => {
                    "over the reals, where nothing is rounded and nothing may be divided by zero"
                }
                false => "where the sides agree only by a rule of comparison that has no model",
            };
            obstacle
                .get_or_insert_with(|| format!("The theorem is false on {}, {reason}.", shown()));
        }
    }
    let is_inhabited = evaluations.iter().any(|it| it[0].is_assumed);
    if !is_inhabited || tests.iter().any(|it| it.executions == 0) {
        obstacle = Some(
            "The models could not be tested on any input of the domain, which may be empty. If it \
             is not, store an input in corpora/."
                .into(),
        );
    }
    let models = ModelTests {
        upstream: tests[0],
        port: tests.get(1).copied(),
    };
    Ok(Tested {
        models,
        executions,
        fault,
        obstacle,
    })
}

/// Runs the real code on the known inputs and on new ones. It also gives how many ran.
fn gather(job: &ModelJob<'_>, search: &mut Search<'_>) -> Result<(Vec<Case>, u64)> {
    let (tests, models) = (&job.tests, job.tests.models);
    let mut generator = Generator::new(models.pair)?;
    let mut fresh = (0..tests.fresh).map(|number| generator.input(!tests.seed ^ (number << 32)));
    let mut known = tests.known.chunks(CHUNK);
    let interpreter = Interpreter::new(&models.program, FUEL);
    let options = RunOptions {
        report_all: true,
        stop_at_hang: true,
        ..RunOptions::default()
    };
    let (started, mut cases, mut executions, mut leads) =
        (Instant::now(), Vec::new(), 0, Vec::new());
    while leads.is_empty() {
        let is_late = cases.len() >= CHUNK * LEAST_CHUNKS && started.elapsed() > tests.fresh_time;
        let (inputs, are_new) = match known.next() {
            Some(chunk) => (chunk.to_vec(), false),
            None if is_late => break,
            None => (fresh.by_ref().take(CHUNK).collect(), true),
        };
        let results = search.executor().run(&inputs, &options)?;
        for trial in &results.trials {
            tests.control.check()?;
            let input = &inputs[trial.index];
            leads.extend(Lead::of(input, trial));
            let Some(outcomes) = trial.outcomes.clone() else {
                continue;
            };
            executions += 1;
            let arguments = models.arguments_of(input);
            let arguments = arguments.ok_or_else(|| Error::Bug("an input has no model".into()))?;
            let evaluate =
                |function: &str| match interpreter.run(function, arguments.clone()).ok()?.ending {
                    Ending::Returned(result) => Some(result),
                    Ending::Raised(..) => None,
                };
            let runs = Vec::from_iter(RUNS[..models.sides.len()].iter().map(|it| evaluate(it)));
            let is_exhausted =
                |it: &Outcome| it.failure_kind().is_some_and(FailureKind::is_exhaustion);
            let claim = evaluate(CLAIM).filter(|_| !outcomes.iter().any(is_exhausted));
            if claim.is_some() && runs.iter().all(Option::is_some) {
                cases.push(Case {
                    input: input.clone(),
                    arguments,
                    outcomes,
                    runs,
                    claim,
                });
            }
        }
        // A side has hung if some did not run, and would likely hang again.
        if are_new && (inputs.is_empty() || results.judgements.len() < inputs.len()) {
            break;
        }
    }
    leads.truncate(MOST_LEADS);
    search.triage(&leads)?;
    Ok((cases, executions))
}

/// Gives how many inputs a side's model ended on as its code did, and how it is wrong if it is.
fn test_side(
    models: &Models<'_>,
    side: usize,
    evaluated: &[(&Case, &Vec<Evaluation>)],
) -> (u64, Option<String>) {
    let (fidelity, over_reals) = (Fidelity::of(models, side), models.pair.compare.over_reals);
    let mut allowed = if over_reals {
        evaluated.len() / INPUTS_PER_ROUNDED_MISMATCH
    } else {
        0
    };
    let mut executions = 0;
    for (case, evaluations) in evaluated {
        let real = &case.outcomes[side];
        let outcome_of = |evaluation: &Evaluation| {
            let result = evaluation.runs[side].as_ref()?;
            let rounded = case.runs[side]
                .as_ref()
                .map(|floats| as_rounded(result, floats));
            models.outcome_of(side, rounded.as_ref().unwrap_or(result))
        };
        let outcomes = Vec::from_iter(evaluations.iter().filter_map(outcome_of));
        if outcomes
            .iter()
            .any(|it| fidelity.holds(&case.input, it, real))
        {
            executions += 1;
        } else if over_reals
            && (evaluations.iter().any(|it| it.runs[side].is_none())
                || case.arguments.iter().any(is_extreme))
        {
            continue;
        } else if let Some(fewer) = allowed.checked_sub(1) {
            allowed = fewer;
        } else {
            let model = outcomes.first().map_or("gives no outcome".into(), describe);
            let (role, shown) = (ROLES[side], brief(&case.input));
            let message = format!(
                "Its compiled model of {role} is wrong: on {shown} the code {}, and the model {model}.",
                describe(real)
            );
            return (executions, Some(message));
        }
    }
    (executions, None)
}

fn is_extreme(datum: &Datum) -> bool {
    match datum {
        Datum::Float(number) => {
            *number != 0.0 && !(1.0 / EXTREME..=EXTREME).contains(&number.abs())
        }
        _ => datum.children().iter().any(is_extreme),
    }
}

/// An exact result, with each number that is near its place's in `floats` replaced by that.
fn as_rounded(exact: &Datum, floats: &Datum) -> Datum {
    let children = || {
        let each = |(at, it)| {
            floats
                .children()
                .get(at)
                .map_or_else(|| Datum::clone(it), |near| as_rounded(it, near))
        };
        Vec::from_iter(exact.children().iter().enumerate().map(each))
    };
    match (exact, floats) {
        (Datum::Float(a), Datum::Float(b)) if (a - b).abs() <= TOLERANCE * a.abs() => {
            floats.clone()
        }
        (Datum::Parts(_), _) => Datum::Parts(children()),
        (Datum::Variant(index, _), _) => Datum::Variant(*index, children()),
        (Datum::List(_), _) => Datum::list(children()),
        _ => exact.clone(),
    }
}

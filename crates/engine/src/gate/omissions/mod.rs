//! The survey: looks for what upstream does and the comparison cannot see, by running a sample of
//! inputs once more.
//!
//! The search only asks whether two outcomes agree. It cannot tell that the port gives one error
//! for two of upstream's, that only one side changed an argument, or that upstream tests for a
//! number which the port's type keeps out of the domain. Each module here asks one such question.

mod errors;
mod inspection;
mod limits;
mod messages;
mod nulls;
mod objects;
mod promises;
mod refusals;
mod state;
mod thresholds;

use crate::gap::Gap;
use crate::oracle::{Agreement, Oracle, PairExecutor};
use crate::pair::Pair;
use crate::search::{Generator, Lead};
use std::time::Instant;
use tracing::debug;
use twinfuzz_base::error::Result;
use twinfuzz_side::worker::Observed;
use twinfuzz_value::{FailureKind, Outcome, Value};
use twinfuzz_wire::call::Call;

/// How many inputs run in one batch.
const CHUNK: usize = 256;
/// How many of the inputs that seem to differ are handed to the search.
const MOST_LEADS: usize = 8;
const TIMED_SAMPLES: usize = 16;

#[derive(Default)]
pub(super) struct Omissions {
    pub gaps: Vec<Gap>,
    /// The inputs that show them. Once stored, they raise the same gaps in a run that does not
    /// search.
    pub witnesses: Vec<Value>,
    /// The first few inputs on which the sides seemed to differ.
    pub leads: Vec<Lead>,
}

impl Omissions {
    /// Only the first gap of each id is kept.
    fn add(&mut self, gap: Gap, witnesses: &[&Value]) {
        if self.gaps.iter().all(|known| known.id(None) != gap.id(None)) {
            self.gaps.push(gap);
            self.witnesses.extend(witnesses.iter().copied().cloned());
        }
    }
}

/// An input that both sides answered.
struct Sample {
    input: Value,
    outcomes: [Outcome; 2],
}

impl Sample {
    /// Each side was asked to watch different arguments here, so only the results are compared.
    fn differs(&self, oracle: &Oracle) -> bool {
        let [upstream, port] = self.outcomes.clone().map(|mut outcome| {
            outcome.arguments.clear();
            outcome
                .earlier
                .iter_mut()
                .for_each(|it| it.arguments.clear());
            outcome
        });
        oracle.judge(&self.input, &upstream, &port) == Agreement::Differ
    }
}

/// Surveys the `known` inputs, and `fresh` more that it generates.
pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    upstream_source: &str,
    known: &[Value],
    fresh: u64,
) -> Result<Omissions> {
    let mut found = Omissions::default();
    if pair.port.is_none() {
        return Ok(found);
    }
    let (samples, refused) = take_samples(pair, executor, known, fresh)?;
    let oracle = Oracle::of(pair);
    let (differing, samples): (Vec<_>, Vec<_>) = samples
        .into_iter()
        .partition(|sample| sample.differs(&oracle));
    debug!(
        agreeing = samples.len(),
        differing = differing.len(),
        refused = refused.len(),
        "took samples"
    );
    log_time_of_each_side(executor, &samples)?;
    // Only the search can tell whether the manifest excuses a difference.
    let may_be_excused = !pair.deviations.is_empty() || pair.compare.over_reals;
    for Sample { input, .. } in differing.into_iter().take(MOST_LEADS) {
        found.leads.push(if may_be_excused {
            Lead::Doubtful(input)
        } else {
            Lead::Differed(input)
        });
    }
    if let Some(object) = &pair.object {
        objects::find(
            pair,
            object,
            executor,
            &samples,
            upstream_source,
            &mut found,
        )?;
    } else {
        errors::find(pair, &samples, upstream_source, &mut found);
        messages::find(&samples, upstream_source, &mut found);
        let inspections = inspection::of(pair, executor, &samples)?;
        state::find(pair, &samples, &inspections, &mut found);
        promises::find(&samples, &inspections, &mut found);
    }
    nulls::find(pair, executor, &samples, &mut found)?;
    thresholds::find(pair, executor, &samples, &mut found)?;
    limits::find(pair, executor, &samples, upstream_source, &mut found)?;
    refusals::find(pair, executor, refused, fresh, &mut found)?;
    Ok(found)
}

/// Runs each side alone on a few samples, so that the log says which of them makes a run slow.
fn log_time_of_each_side(executor: &mut PairExecutor, samples: &[Sample]) -> Result<()> {
    let step = samples.len().div_ceil(TIMED_SAMPLES).max(1);
    let inputs: Vec<_> = samples
        .iter()
        .step_by(step)
        .map(|it| it.input.clone())
        .collect();
    for (index, side) in ["upstream", "port"].into_iter().enumerate() {
        let started = Instant::now();
        let calls = observe(
            executor,
            &inputs,
            only(index, Call::default()),
            AtHang::Stop,
        )?
        .len();
        debug!(side, calls, elapsed = ?started.elapsed(), "timed one side alone");
    }
    Ok(())
}

/// Returns the samples, and the inputs that a constructor or validator refused. The samples come
/// smallest first, as the first that shows an omission is the one that is printed.
fn take_samples(
    pair: &Pair,
    executor: &mut PairExecutor,
    known: &[Value],
    fresh: u64,
) -> Result<(Vec<Sample>, Vec<Value>)> {
    let mut calls = [None; 2];
    for (index, side) in pair.sides().enumerate() {
        let mut call = Call::default();
        // A side that can inspect its calls reports its changes more exactly that way.
        if !side.language.quirks.can_inspect {
            call.watch = pair.changeable[index];
        }
        calls[index] = Some(call);
    }
    let mut generator = Generator::new(pair)?;
    let generated: Vec<Value> = (0..fresh).map(|seed| generator.input(seed)).collect();
    let mut observed = observe(executor, known, calls, AtHang::GoOn)?;
    observed.extend(observe(executor, &generated, calls, AtHang::Stop)?);

    let mut samples = Vec::new();
    let mut refused = Vec::new();
    for (input, observed) in observed {
        if let [Some(upstream), Some(port)] = observed.outcomes
            && is_answer(&upstream)
            && is_answer(&port)
        {
            samples.push(Sample {
                input: input.clone(),
                outcomes: [upstream, port],
            });
        } else if observed.unbuildable.is_some_and(|it| it.is_refusal) {
            refused.push(input.clone());
        }
    }
    samples.sort_by_cached_key(|sample| sample.input.size());
    Ok((samples, refused))
}

fn is_answer(outcome: &Outcome) -> bool {
    !outcome
        .failure_kind()
        .is_some_and(FailureKind::is_exhaustion)
}

#[derive(Clone, Copy, PartialEq)]
enum AtHang {
    GoOn,
    /// Where one generated input hangs, many will, and each costs the whole time limit.
    Stop,
}

/// Runs `inputs` without judging them, and returns each that ran with what was seen of it.
fn observe<'a>(
    executor: &mut PairExecutor,
    mut inputs: &'a [Value],
    calls: [Option<Call>; 2],
    at_hang: AtHang,
) -> Result<Vec<(&'a Value, Observed)>> {
    let mut all = Vec::new();
    while !inputs.is_empty() {
        let observed = executor.observe(&inputs[..inputs.len().min(CHUNK)], calls)?;
        let hung = observed
            .iter()
            .flat_map(|it| it.outcomes.iter().flatten())
            .any(Outcome::hung);
        let ran = observed.len().max(1);
        all.extend(
            observed
                .into_iter()
                .map(|observed| (&inputs[observed.index], observed)),
        );
        inputs = &inputs[ran..];
        if hung && at_hang == AtHang::Stop {
            break;
        }
    }
    Ok(all)
}

/// The calls that run one side alone.
fn only(side: usize, call: Call) -> [Option<Call>; 2] {
    let mut calls = [None; 2];
    calls[side] = Some(call);
    calls
}

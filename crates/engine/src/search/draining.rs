//! Fills an object past a number in the code, and then drains it as often.
//!
//! A bound such as `deque(maxlen=500)` has no branch to guide the search, and what it dropped shows
//! only at the end of as many calls of another method. So each likely pair of methods is tried.

use super::calls::{SequenceShape, arguments, method_of, with_calls};
use super::parts;
use super::state::FuzzerState;
use crate::oracle::PairExecutor;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::time::{Duration, Instant};
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// Of the numbers between two of these, the largest is passed. The search passes smaller ones.
const BANDS: [i128; 4] = [24, 1_200, 10_000, 50_000];
/// How far past the number an object is filled.
const OVERSHOOT: usize = 2;
const MOST_FILLERS: usize = 6;
const MOST_DRAINERS: usize = 10;
/// A sequence of more calls than this gives no example.
const SHORT_SEED: usize = 40;
/// A pair goes on to the next band if it took less than the time limit over this.
const QUICK: u32 = 40;

/// A call of one method, in a sequence on which the sides agree.
#[derive(Clone)]
struct Example {
    seed: Value,
    earlier: Vec<Value>,
    call: Value,
}

impl Example {
    fn has_arguments(&self) -> bool {
        arguments(&self.call).is_some_and(|it| !it.values.is_empty())
    }
}

/// Returns whether it found a difference. After `budget`, only quick pairs of the first band go on.
pub fn try_draining(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    time_limit: Duration,
    budget: Duration,
) -> Result<bool> {
    let domain = state.domain();
    let Some(shape) = SequenceShape::of(&domain) else {
        return Ok(false);
    };
    let counts = counts(state.generator().dictionary.written());
    let mut fillers = examples(state);
    let mut drainers = fillers.clone();
    // Methods that take arguments are the likeliest to add something, and the others to remove it.
    fillers.sort_by_key(|it| !it.has_arguments());
    drainers.sort_by_key(Example::has_arguments);
    let mut pairs = Vec::new();
    for filler in fillers.iter().take(MOST_FILLERS) {
        let is_other = |it: &&Example| method_of(&it.call) != method_of(&filler.call);
        let others = drainers.iter().filter(is_other).take(MOST_DRAINERS);
        for drainer in others {
            // Equal calls make the shorter report, but a set or a map needs new keys.
            pairs.push((filler, drainer, 0));
            if filler.has_arguments() {
                pairs.push((filler, drainer, !0));
            }
        }
    }
    let started = Instant::now();
    for (band, count) in counts.into_iter().enumerate() {
        let mut quick = Vec::new();
        for (filler, drainer, counted) in pairs {
            if state.runs_left() == 0 || (band > 0 && started.elapsed() > budget) {
                return Ok(false);
            }
            let mut calls = filler.earlier.clone();
            for example in [filler, drainer] {
                calls.extend(
                    (0..count).map(|steps| shape.counted_on(&example.call, counted, steps)),
                );
            }
            // A drainer may return nothing, so the other methods show what is left.
            calls.extend(drainers.iter().map(|it| it.call.clone()));
            let input = with_calls(&filler.seed, calls);
            if !parts::fit_in_an_input(&input, 1.0) || !domain.contains(&input) {
                continue;
            }
            let began = Instant::now();
            let trial = state.run_long(executor, &input, time_limit / 2)?;
            if trial.judgement.is_difference() {
                return Ok(true);
            }
            let is_quick = began.elapsed() < time_limit / QUICK;
            if trial.hung() || (!is_quick && started.elapsed() > budget) {
                return Ok(false);
            }
            if trial.judgement.is_agreement() && is_quick {
                quick.push((filler, drainer, counted));
            }
        }
        pairs = quick;
    }
    Ok(false)
}

/// How often to call each of the two methods, in ascending order.
fn counts(written: &[i128]) -> Vec<usize> {
    let largest = |band: &[i128]| {
        let within = written.iter().filter(|&&it| band[0] < it && it <= band[1]);
        within.max().map(|&number| number as usize + OVERSHOOT)
    };
    BANDS.windows(2).filter_map(largest).collect()
}

/// One for each method. A sequence that calls many methods is likely to have made a usable object.
fn examples(state: &FuzzerState) -> Vec<Example> {
    let witnesses = &state.tally().witnesses;
    let seeds = state.corpus().valid_inputs().chain(witnesses);
    let mut seeds = Vec::from_iter(seeds.filter_map(|it| Some((it, it.as_sequence()?.1))));
    seeds.retain(|(_, calls)| calls.len() <= SHORT_SEED);
    seeds.sort_by_cached_key(|(seed, calls)| {
        let methods = FxHashSet::from_iter(calls.iter().map(method_of));
        (Reverse(methods.len()), seed.size())
    });
    let mut seen = FxHashSet::default();
    let mut examples = Vec::new();
    for (seed, calls) in seeds {
        for (at, call) in calls.iter().enumerate() {
            if seen.insert(method_of(call)) {
                examples.push(Example {
                    seed: seed.clone(),
                    earlier: calls[..at].to_vec(),
                    call: call.clone(),
                });
            }
        }
    }
    examples
}

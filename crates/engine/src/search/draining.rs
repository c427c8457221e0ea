//! Fills an object with very many calls of one method, and may then drain it with another.
//!
//! A bound such as `deque(maxlen=500)` has no branch to guide the search, and what it dropped shows
//! only at the end of as many calls of another method. So each likely pair of methods is tried,
//! past the numbers in the code. A narrow counter is no such number, so each filler is also tried
//! alone, at the lengths of all long inputs.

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

/// The methods that are repeated, one after the other, and the calls that then show the object.
struct Plan<'a> {
    repeated: Vec<&'a Example>,
    /// A bit for each argument that counts up.
    counted: u64,
    ending: Vec<Value>,
}

/// Returns whether it found a difference. After `budget`, only quick plans at their first count go
/// on.
pub fn try_draining(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    lengths: &[usize],
    time_limit: Duration,
    budget: Duration,
) -> Result<bool> {
    let mut fillers = examples(state);
    let mut drainers = fillers.clone();
    // Methods that take arguments are the likeliest to add something, and the others to remove it.
    fillers.sort_by_key(|it| !it.has_arguments());
    drainers.sort_by_key(Example::has_arguments);
    let all = || drainers.iter().map(|it| it.call.clone());
    let plan = |repeated, counted, ending| Plan {
        repeated,
        counted,
        ending,
    };
    let (mut pairs, mut alone) = (Vec::new(), Vec::new());
    for filler in fillers.iter().take(MOST_FILLERS) {
        let is_other = |it: &&Example| method_of(&it.call) != method_of(&filler.call);
        for drainer in drainers.iter().filter(is_other).take(MOST_DRAINERS) {
            // Equal calls make the shorter report, but a set or a map needs new keys.
            pairs.push(plan(vec![filler, drainer], 0, all().collect()));
            if filler.has_arguments() {
                pairs.push(plan(vec![filler, drainer], !0, all().collect()));
            }
        }
        // One of the last calls may empty the object, so they come in either order.
        alone.push(plan(vec![filler], !0, all().collect()));
        alone.push(plan(vec![filler], !0, all().rev().collect()));
    }
    let named = counts(state.generator().dictionary.written());
    Ok(run(state, executor, pairs, &named, time_limit, budget)?
        || run(state, executor, alone, lengths, time_limit, budget)?)
}

fn run(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    mut plans: Vec<Plan<'_>>,
    counts: &[usize],
    time_limit: Duration,
    budget: Duration,
) -> Result<bool> {
    let domain = state.domain();
    let Some(shape) = SequenceShape::of(&domain) else {
        return Ok(false);
    };
    let started = Instant::now();
    for (band, &count) in counts.iter().enumerate() {
        for plan in std::mem::take(&mut plans) {
            if state.runs_left() == 0 || (band > 0 && started.elapsed() > budget) {
                return Ok(false);
            }
            let mut calls = plan.repeated[0].earlier.clone();
            for Example { call, .. } in &plan.repeated {
                calls.extend((0..count).map(|steps| shape.counted_on(call, plan.counted, steps)));
            }
            calls.extend_from_slice(&plan.ending);
            let input = with_calls(&plan.repeated[0].seed, calls);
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
                plans.push(plan);
            }
        }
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

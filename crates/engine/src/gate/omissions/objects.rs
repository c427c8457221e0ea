//! Asks the survey's questions about single calls of each method of two classes, and finds the
//! methods that no input called.
//!
//! A method that never ran has no mutants and no `unreached` lines, so only this gap tells of it.

use super::inspection::{self, Inspection};
use super::{AtHang, Omissions, Sample, errors, messages, observe, only, promises, state};
use crate::gap::{Gap, GapKind};
use crate::gate::{PORT, UPSTREAM};
use crate::oracle::{Oracle, PairExecutor};
use crate::pair::Pair;
use crate::pair::object::{CONSTRUCTOR, Method, Object, Step};
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;
use twinfuzz_wire::call::Call;

/// Of each method, this many calls that failed are looked at. Those of the smallest samples come
/// first.
const MOST_FAILURES: usize = 1000;

/// What the samples show of one method.
#[derive(Default)]
struct Calls<'a> {
    /// The first input on which both sides ran it.
    witness: Option<&'a Value>,
    failed: Vec<Sample>,
    found: Omissions,
}

impl Sample {
    /// One step as a sample of its own, whose input ends at that step's call.
    fn of_step(&self, index: usize, step: &Step<'_>) -> Self {
        Self {
            input: self.input.with_first_calls(step.calls),
            outcomes: self.outcomes.each_ref().map(|it| it.of_step(index)),
        }
    }
}

pub(super) fn find(
    pair: &Pair,
    object: &Object,
    executor: &mut PairExecutor,
    samples: &[Sample],
    upstream_source: &str,
    found: &mut Omissions,
) -> Result<()> {
    let mut calls: Vec<Calls<'_>> = object.methods.iter().map(|_| Calls::default()).collect();
    let oracles: Vec<_> = object
        .methods
        .iter()
        .map(|it| Oracle::of(&it.pair))
        .collect();
    let mut inspect = |side| inspections(pair, executor, samples, side);
    let inspected = [inspect(UPSTREAM)?, inspect(PORT)?];
    for (number, sample) in samples.iter().enumerate() {
        let outcomes = sample.outcomes[0].steps().zip(sample.outcomes[1].steps());
        let steps = object.steps(&sample.input);
        for (index, (step, (upstream, port))) in steps.iter().zip(outcomes).enumerate() {
            if upstream.is_skipped() || port.is_skipped() {
                continue;
            }
            let method = &object.methods[step.method].pair;
            let calls = &mut calls[step.method];
            calls.witness.get_or_insert(&sample.input);
            if upstream.result.is_err() && calls.failed.len() < MOST_FAILURES {
                calls.failed.push(sample.of_step(index, step));
            }
            let inspection = |side: usize| inspected[side].as_ref()?.get(number)?.get(index);
            if let Some((ours, theirs)) = inspection(UPSTREAM).zip(inspection(PORT)) {
                if ours.promises != theirs.promises {
                    let input = sample.input.with_first_calls(step.calls);
                    let both = [&ours.promises, &theirs.promises];
                    promises::compare(&input, both, &mut calls.found);
                }
                let lasting = [&ours.lasting_promises, &theirs.lasting_promises];
                promises::compare(&sample.input, lasting, &mut calls.found);
            }
            for (side, outcome) in [upstream, port].into_iter().enumerate() {
                let shown;
                let effects = match &inspected[side] {
                    Some(_) => inspection(side).map(|it| &it.effects),
                    None => {
                        let oracle = &oracles[step.method];
                        shown = state::changes(method, oracle, side, step.arguments, outcome);
                        Some(&shown)
                    }
                };
                for effect in effects.into_iter().flatten() {
                    let call = sample.of_step(index, step);
                    if let Some(gap) = state::gap_of(method, side, effect, &call) {
                        calls.found.add(gap, &[&call.input]);
                    }
                }
            }
        }
    }
    for (index, (method, mut calls)) in object.methods.iter().zip(calls).enumerate() {
        errors::find(
            &method.pair,
            &calls.failed,
            upstream_source,
            &mut calls.found,
        );
        messages::find(&calls.failed, upstream_source, &mut calls.found);
        let scoped = |gap: Gap| match index {
            CONSTRUCTOR => gap,
            _ => gap.within(&method.name),
        };
        found.gaps.extend(calls.found.gaps.into_iter().map(scoped));
        found.witnesses.append(&mut calls.found.witnesses);
        match calls.witness {
            Some(input) => found.witnesses.push(input.clone()),
            // Without any sample, the gap `vacuous` says it all.
            None if samples.is_empty() => {}
            None => found.add(never_called(pair, method), &[]),
        }
    }
    Ok(())
}

/// The inspection of each step of each sample, if the side can inspect its calls.
fn inspections(
    pair: &Pair,
    executor: &mut PairExecutor,
    samples: &[Sample],
    side: usize,
) -> Result<Option<Vec<Vec<Inspection>>>> {
    if !pair
        .sides()
        .nth(side)
        .is_some_and(|it| it.language.quirks.can_inspect)
    {
        return Ok(None);
    }
    let inputs: Vec<Value> = samples.iter().map(|sample| sample.input.clone()).collect();
    let call = Call {
        inspect: true,
        ..Call::default()
    };
    let mut all = Vec::new();
    for (_, observed) in observe(executor, &inputs, only(side, call), AtHang::Stop)? {
        let steps = observed.outcomes[side].iter().flat_map(|it| it.steps());
        all.push(steps.map(inspection::read).collect());
    }
    Ok(Some(all))
}

fn never_called(pair: &Pair, Method { name, .. }: &Method) -> Gap {
    let message = format!(
        "No input on which the sides agree came to a call of `{name}`, so it was not compared. \
         Allow more --time or --runs, or add an input that calls it to corpora/{}/.",
        pair.name
    );
    Gap::omission(GapKind::Unreached, &**name, message)
}

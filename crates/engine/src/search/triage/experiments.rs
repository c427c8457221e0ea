//! Experiments on a difference that the known buckets seem to explain.
//!
//! A predicate is learned from one input, so it may be wider than its cause and hide another.
//! These experiments run changed inputs to find out.

use super::buckets::Buckets;
use super::candidates::Candidate;
use super::predicate::ISOLATED_COPIES;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::search::parts;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// Runs `inputs` up to the first that hangs. The trials are those that did not plainly agree.
pub fn run_until_hang(
    executor: &mut PairExecutor,
    inputs: &[Value],
    options: &RunOptions,
) -> Result<Vec<Trial>> {
    let options = RunOptions {
        stop_at_hang: true,
        ..*options
    };
    Ok(executor.run(inputs, &options)?.trials)
}

/// Whether a difference meets some predicates and yet has none of their causes: for each, the sides
/// agree once the parts that are free for it have other values.
pub fn is_distinct(
    buckets: &Buckets,
    input: &Value,
    trial: &Trial,
    executor: &mut PairExecutor,
    options: &RunOptions,
) -> Result<bool> {
    let copies = buckets.isolate(input, trial).unwrap_or_default();
    if copies.is_empty() {
        return Ok(false);
    }
    let judgements = executor.run(&copies, options)?.judgements;
    let agrees =
        |judgement: &&Judgement| matches!(judgement, Judgement::Agreed | Judgement::Tolerated);
    // One copy may happen to get values that set the unknown cause off again.
    let mostly_agree =
        |copies: &[Judgement]| copies.iter().filter(agrees).count() >= ISOLATED_COPIES - 1;
    Ok(judgements.chunks(ISOLATED_COPIES).all(mostly_agree))
}

/// Looks for a second cause behind a known one: a copy of `input` that lacks a part which some
/// bucket needs, still differs, and is explained by no bucket.
pub fn unmask(
    buckets: &Buckets,
    input: &Value,
    executor: &mut PairExecutor,
    options: &RunOptions,
) -> Result<Option<Candidate>> {
    let needed = buckets
        .list
        .iter()
        .flat_map(|bucket| &bucket.predicate().needed);
    let copies: Vec<Value> = needed
        .map(|part| parts::replaced(input, &part.path, part.simplest.clone()))
        .collect();
    for trial in run_until_hang(executor, &copies, options)? {
        let copy = &copies[trial.index];
        if trial.judgement.is_difference() && buckets.explaining(copy, &trial).is_none() {
            return Ok(Some(Candidate::new(copy, &trial)));
        }
    }
    Ok(None)
}

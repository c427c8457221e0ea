//! The stages that use compared operands to get past checks that chance would not.

mod dial;
mod equalize;
mod root;
mod substitute;

use super::lane::Lane;
use super::make::Dice;
use super::parts::{self, Part};
use crate::error::Result;
use crate::oracle::{Bench, Trial};
use crate::runtime::coverage::{Counter, Feature, Origin};
use crate::runtime::operands::{self, Operands};
use crate::value::Value;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use substitute::Substituter;

/// What the stages remember between turns.
#[derive(Default)]
pub struct Solver {
    /// How often each comparison has been worked on.
    attempts: FxHashMap<u64, u32>,
    /// Inputs at or next to an equality, from which another part may be steered.
    near: Vec<Value>,
}

/// Each with a number for its site that is unique in the pair.
fn comparisons(trial: &Trial) -> impl Iterator<Item = (u64, Operands<'_>)> {
    (0..).zip(&trial.operands).flat_map(|(who, log): (u64, _)| {
        operands::entries(log).map(move |(site, operands)| (who << 32 | u64::from(site), operands))
    })
}

fn is_tie(operands: Operands<'_>) -> bool {
    match operands {
        Operands::Integers { left, right, .. } => left == right,
        Operands::Floats { left, right } => left == right,
        Operands::Strings { left, right, .. } => left == right,
    }
}

fn fingerprint(operands: Operands<'_>) -> u64 {
    match operands {
        Operands::Integers { left, right, .. } => FxBuildHasher.hash_one((left, right)),
        Operands::Floats { left, right } => FxBuildHasher.hash_one([left, right].map(f64::to_bits)),
        Operands::Strings { left, right, relation } => FxBuildHasher.hash_one((left, right, relation)),
    }
}

fn tie_feature(site: u64) -> Feature {
    Feature::new(Origin::Expression, Counter::Probe, (site.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32, 1)
}

/// Equal operands count as coverage: a boundary is worth keeping even where no branch tells it apart.
pub fn ties(trial: &Trial) -> impl Iterator<Item = Feature> {
    let mut last = u64::MAX;
    comparisons(trial)
        .filter(move |&(site, operands)| is_tie(operands) && std::mem::replace(&mut last, site) != site)
        .map(|(site, _)| tie_feature(site))
}

fn learn(lane: &mut Lane, parts: &[Part<'_>], trial: &Trial) {
    let from_input = |operand: &Value| match parts::string_bytes(operand) {
        Some(sought) => parts.iter().filter_map(|part| parts::string_bytes(part.value)).any(|string| {
            sought.is_empty() || string.windows(sought.len()).any(|window| window.eq_ignore_ascii_case(sought))
        }),
        None => parts.iter().any(|part| part.value == operand),
    };
    comparisons(trial).for_each(|(site, operands)| lane.generator.dictionary.learn(site, operands, from_input));
}

/// Traces a new entry, tries each substitution that its comparisons suggest, and steers its numbers.
pub fn study(lane: &mut Lane, bench: &mut Bench) -> Result<()> {
    // The newest of the few cheapest: depth first, without getting lost in long inputs.
    let recent = lane.unstudied.len().saturating_sub(64);
    let rank = |&at: &usize| {
        let entry = &lane.pool.entries[lane.unstudied[at]];
        (lane.pool.rarity(entry).min(4), entry.cost.ilog2(), usize::MAX - at)
    };
    let Some(at) = (recent..lane.unstudied.len()).min_by_key(rank) else { return Ok(()) };
    let entry = lane.pool.entries[lane.unstudied.remove(at)].clone();
    let domain = lane.domain.clone();
    let Some(trial) = lane.execute(bench, std::slice::from_ref(&entry.input), true)?.trials.pop() else {
        return Ok(());
    };
    let parts = parts::parts(&domain, &entry.input);
    learn(lane, &parts, &trial);

    let mut distinct = FxHashSet::default();
    let mut open: Vec<_> = comparisons(&trial).filter(|&(_, it)| distinct.insert(fingerprint(it))).collect();
    lane.generator.rng.shuffle(&mut open);
    open.sort_by_key(|(site, _)| lane.solver.attempts.get(site).map_or(0, |count| count.ilog2() + 1));
    let most = (40_000 / entry.cost).clamp(24, 600) as usize;
    let mut substituter = Substituter::new(&domain, &entry.input, &parts, &mut lane.generator);
    let mut candidates = Vec::new();
    for (site, operands) in open {
        if candidates.len() >= most {
            break;
        }
        candidates.extend(substituter.candidates(operands, 12, true));
        *lane.solver.attempts.entry(site).or_default() += 1;
    }
    lane.execute(bench, &candidates, false)?;
    equalize::equalize(lane, bench, &entry.input, (1200 / entry.cost).clamp(1, 6) as usize)
}

/// Changes known inputs, then mends the checks that each change broke (a length, a checksum), or bends others.
pub fn repair(lane: &mut Lane, bench: &mut Bench) -> Result<()> {
    let domain = lane.domain.clone();
    let Some(at) = lane.pool.pick(&mut lane.generator.rng) else { return Ok(()) };
    let parent = lane.pool.entries[at].clone();
    let width = (3000 / parent.cost).clamp(2, 24) as usize;
    let mut inputs: Vec<Value> = (0..width).map(|_| lane.variation(&parent.input)).collect();
    inputs.push(parent.input.clone());
    let mut held = FxHashSet::default();
    for round in 0..4 {
        let trials = lane.execute(bench, &inputs, round < 3)?.trials;
        if round == 0 {
            held.extend(
                trials.last().into_iter().flat_map(comparisons).filter(|&(_, it)| is_tie(it)).map(|(site, _)| site),
            );
        }
        let mut next = Vec::new();
        for trial in trials.iter().filter(|_| round < 3) {
            let input = &inputs[trial.index];
            let all: Vec<_> = comparisons(trial).collect();
            let still: FxHashSet<u64> = all.iter().filter(|&&(_, it)| is_tie(it)).map(|&(site, _)| site).collect();
            let broken = all.iter().find(|(site, _)| held.contains(site) && !still.contains(site));
            let parts = parts::parts(&domain, input);
            let rng = &mut lane.generator.rng;
            // The last comparison of a side is the one that it gave up at.
            let last = operands::entries(&trial.operands[rng.below(2)]).last().map(|(_, operands)| operands);
            let any = rng.pick(&all).map(|&(_, operands)| operands);
            let mut substituter = Substituter::new(&domain, input, &parts, &mut lane.generator);
            next.extend(broken.into_iter().flat_map(|&(_, operands)| substituter.candidates(operands, 2, false)));
            if round == 0 || broken.is_none() {
                let chosen = if (round + trial.index) % 2 == 0 { last } else { any };
                next.extend(chosen.into_iter().flat_map(|operands| substituter.candidates(operands, 1, true)));
            }
        }
        lane.generator.rng.shuffle(&mut next);
        next.truncate(2 * width);
        inputs = next;
    }
    Ok(())
}

/// Steers a variation of a known input, as an equality that was met once may matter in other surroundings.
pub fn equalize_any(lane: &mut Lane, bench: &mut Bench) -> Result<()> {
    let rng = &mut lane.generator.rng;
    let base = match lane.solver.near.len() {
        count @ 1.. if rng.one_in(3) => lane.solver.near.swap_remove(rng.below(count)),
        _ => {
            let Some(at) = lane.pool.pick(rng) else { return Ok(()) };
            let parent = lane.pool.entries[at].clone();
            // Prefer a variation that gets as far as its parent did.
            let children: Vec<Value> = (0..6).map(|_| lane.variation(&parent.input)).collect();
            let trials = lane.execute(bench, &children, true)?.trials;
            let far = trials.iter().filter(|trial| lane.standing(trial) as u8 <= parent.standing as u8);
            far.map(|trial| &children[trial.index]).next().unwrap_or(&parent.input).clone()
        }
    };
    equalize::equalize(lane, bench, &base, 3)
}

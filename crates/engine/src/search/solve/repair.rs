//! Mends the checks that a change broke, such as a length and then a checksum.

use super::substitute::Substituter;
use super::{comparisons, is_met};
use crate::oracle::{PairExecutor, Trial};
use crate::search::lane::{Lane, cost};
use crate::search::make::Dice;
use crate::search::parts;
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;
use twinfuzz_wire::operands;

const ROUNDS: usize = 4;

fn met_sites(trial: &Trial) -> FxHashSet<u64> {
    comparisons(trial)
        .filter(|&(_, operands)| is_met(operands))
        .map(|(site, _)| site)
        .collect()
}

/// Changes a known input at random and toward an open comparison, then mends it.
pub fn repair(lane: &mut Lane, executor: &mut PairExecutor) -> Result<()> {
    let Some((parent, target)) = lane
        .solver
        .frontier
        .pick(&mut lane.pool, &mut lane.generator.rng)
    else {
        return Ok(());
    };
    change_toward(lane, executor, &parent.input, target)
}

/// Changes `input` at random and by substitutions for the comparison at `target`, then mends the results.
pub fn change_toward(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    input: &Value,
    target: Option<u64>,
) -> Result<()> {
    let Some(trial) = lane
        .execute(executor, std::slice::from_ref(input), true)?
        .trials
        .pop()
    else {
        return Ok(());
    };
    let width = (2400 / cost(input, &trial)).clamp(2, 16) as usize;
    let mut inputs: Vec<Value> = (0..width).map(|_| lane.variation(input)).collect();
    let domain = lane.domain.clone();
    let parts = parts::parts(&domain, input);
    let aimed = lane.generator.rng.choose_multiple(
        comparisons(&trial).filter(|(site, _)| Some(*site) == target),
        2,
    );
    let beside = lane.generator.rng.bool();
    let mut substituter = Substituter::new(&domain, input, &parts, &mut lane.generator);
    inputs.extend(
        aimed
            .into_iter()
            .flat_map(|(_, operands)| substituter.candidates(operands, width / 2, beside)),
    );
    mend(lane, executor, &trial, inputs, Some(target))
}

/// Runs changed copies of the input of `parent`, and follows each that no longer meets a comparison which it met.
/// With an `aim`, those that broke nothing are also bent: toward that site, else wherever they gave up.
pub fn mend(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    parent: &Trial,
    mut inputs: Vec<Value>,
    aim: Option<Option<u64>>,
) -> Result<()> {
    let (domain, held) = (lane.domain.clone(), met_sites(parent));
    let width = inputs.len().min(32);
    for round in 0..=ROUNDS {
        let mut trials = lane.execute(executor, &inputs, round < ROUNDS)?.trials;
        lane.generator.rng.shuffle(&mut trials);
        let mut next = Vec::new();
        for trial in trials.iter().filter(|_| round < ROUNDS) {
            let (all, still): (Vec<_>, _) = (comparisons(trial).collect(), met_sites(trial));
            let is_broken = |site: &u64| held.contains(site) && !still.contains(site);
            let rng = &mut lane.generator.rng;
            // The last comparison of a side is the one that it gave up at.
            let last = |who: u64| all.iter().rfind(|(site, _)| site >> 32 == who);
            let first_side = rng.below(2) as u64;
            let fatal = [last(first_side), last(1 - first_side)]
                .into_iter()
                .flatten()
                .find(|(site, _)| is_broken(site));
            let lost_ground = operands::entries(&trial.operands[0]).count()
                < operands::entries(&parent.operands[0]).count();
            let broken = fatal.or_else(|| {
                all.iter()
                    .rfind(|(site, _)| is_broken(site) && lost_ground && aim.is_some())
            });
            let (chosen, most) = match (broken, aim) {
                (Some(broken), _) => (Some(broken), 3),
                (None, Some(_)) if round >= 2 => (None, 0),
                (None, Some(Some(target))) => (
                    rng.choice(all.iter().filter(|it| it.0 == target).collect::<Vec<_>>()),
                    1,
                ),
                (None, Some(None)) => (
                    if rng.bool() {
                        last(first_side)
                    } else {
                        rng.pick(&all)
                    },
                    1,
                ),
                (None, None) => (None, 0),
            };
            let Some(&(_, operands)) = chosen.filter(|_| next.len() < width) else {
                continue;
            };
            let input = &inputs[trial.index];
            let parts = parts::parts(&domain, input);
            next.extend(
                Substituter::new(&domain, input, &parts, &mut lane.generator).candidates(
                    operands,
                    most,
                    broken.is_none(),
                ),
            );
        }
        inputs = next;
    }
    Ok(())
}

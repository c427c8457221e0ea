//! Steers computed operands to equality: turns one dial, watches how each gap moves, and follows it to zero.

use super::dial::Dial;
use super::root::RootFinder;
use super::{comparisons, gap};
use crate::oracle::{PairExecutor, Trial};
use twinfuzz_base::error::Result;

use crate::search::lane::Lane;
use crate::search::make::Dice;
use crate::search::parts;
use rustc_hash::FxHashMap;
use twinfuzz_value::Value;

const GAPS_PER_DIAL: usize = 4;
const MOST_NEAR: usize = 48;

/// A site, and how many times the call had passed it before.
pub type Key = (u64, u8);

pub fn gaps(trial: &Trial) -> impl Iterator<Item = (Key, f64)> {
    let mut passes = FxHashMap::<u64, u8>::default();
    comparisons(trial).filter_map(move |(site, operands)| {
        let gap = gap(operands)?;
        let pass = passes
            .entry(site)
            .and_modify(|count| *count = count.saturating_add(1))
            .or_default();
        Some(((site, *pass), gap))
    })
}

struct Task<'a> {
    dial: &'a Dial<'a>,
    key: Key,
    finder: RootFinder,
}

/// Works on the gaps at `target`, or else on any, with up to `dial_count` dials at once: a step of each in one batch.
pub fn equalize(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    base: &Value,
    target: Option<u64>,
    dial_count: usize,
) -> Result<()> {
    let domain = lane.domain.clone();
    let parts = parts::parts(&domain, base);
    let rng = &mut lane.generator.rng;
    let dials = Dial::sample(&parts, dial_count, rng);

    let (mut inputs, mut rungs) = (vec![base.clone()], Vec::new());
    for (at, dial) in dials.iter().enumerate() {
        let mut ladder = dial.ladder(rng);
        ladder.retain(|position| {
            lane.generator.caution == 0 || position.abs_diff(dial.origin) < 4096
        });
        for position in ladder {
            let Some(input) = dial.turned(&domain, base, position) else {
                continue;
            };
            rungs.push((at, position, inputs.len()));
            inputs.push(input);
        }
    }
    let trials = lane.execute(executor, &inputs, true)?.trials;
    if trials.len() < inputs.len() {
        return Ok(());
    }
    let measured: Vec<FxHashMap<Key, f64>> =
        trials.iter().map(|trial| gaps(trial).collect()).collect();
    let mut keys: Vec<(Key, f64)> = gaps(&trials[0])
        .filter(|((site, _), _)| target.is_none_or(|it| it == *site))
        .collect();
    let mut tasks = Vec::new();
    for (at, dial) in dials.iter().enumerate() {
        let rng = &mut lane.generator.rng;
        // Comparisons that have had the fewest turns go first, with some luck in it.
        keys.sort_by_cached_key(|((site, pass), _)| {
            (lane
                .solver
                .attempts
                .get(&!site)
                .map_or(0, |&count| count as usize)
                + 1)
                * (1 + rng.below(4 + usize::from(*pass)))
        });
        let started = keys.iter().take(64).filter_map(|&(key, gap)| {
            let mut finder = RootFinder::new(rng.bool());
            finder.record(dial.origin, Some(gap));
            let own = rungs.iter().filter(|rung| rung.0 == at);
            own.for_each(|&(_, position, index)| {
                finder.record(position, measured[index].get(&key).copied())
            });
            finder.is_promising().then_some(Task { dial, key, finder })
        });
        for task in started.take(GAPS_PER_DIAL) {
            *lane.solver.attempts.entry(!task.key.0).or_default() += 1;
            tasks.push(task);
        }
    }
    follow(lane, executor, base, tasks)
}

fn follow(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    base: &Value,
    mut tasks: Vec<Task<'_>>,
) -> Result<()> {
    let domain = lane.domain.clone();
    while !tasks.is_empty() {
        let (mut inputs, mut positions) = (Vec::new(), Vec::new());
        tasks.retain_mut(|Task { dial, finder, .. }| {
            let turned = |position| Some((position, dial.turned(&domain, base, position)?));
            let Some((position, input)) = finder.next(dial).and_then(turned) else {
                remember(
                    lane,
                    finder
                        .closest()
                        .and_then(|(position, _)| turned(position))
                        .map(|(_, input)| input),
                );
                return false;
            };
            inputs.push(input);
            positions.push(position);
            true
        });
        let trials = lane.execute(executor, &inputs, true)?.trials;
        tasks.truncate(trials.len());
        for ((task, position), trial) in tasks.iter_mut().zip(positions).zip(&trials) {
            task.finder.record(
                position,
                gaps(trial)
                    .find(|(key, _)| *key == task.key)
                    .map(|(_, gap)| gap),
            );
        }
    }
    Ok(())
}

fn remember(lane: &mut Lane, input: Option<Value>) {
    let near = &mut lane.solver.near;
    if near.len() >= MOST_NEAR {
        near.swap_remove(lane.generator.rng.below(MOST_NEAR));
    }
    near.extend(input);
}

//! The stages that use compared operands to get past checks that chance would not.

mod approach;
mod dial;
mod equalize;
mod frontier;
mod repair;
mod root;
mod slopes;
mod substitute;

pub use approach::approach;
pub use repair::repair;

use super::lane::Lane;
use super::make::Dice;
use super::parts;
use super::parts::Part;
use crate::oracle::{PairExecutor, Trial};
use approach::Closest;
use frontier::{Frontier, was_met};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use substitute::Substituter;
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_value::Value;
use twinfuzz_wire::operands;
use twinfuzz_wire::operands::{Operands, Relation};

/// What the stages remember between turns.
#[derive(Default)]
pub struct Solver {
    /// How often each comparison has been worked on.
    attempts: FxHashMap<u64, u32>,
    /// Inputs at or next to an equality, from which another part may be steered.
    near: Vec<Value>,
    frontier: Frontier,
    /// While a comparison is being approached.
    closest: Option<Closest>,
}

impl Solver {
    /// Sees each traced run.
    pub fn watch(&mut self, inputs: &[Value], trials: &[Trial]) {
        if let Some(closest) = &mut self.closest {
            trials
                .iter()
                .for_each(|trial| closest.consider(&inputs[trial.index], trial));
        }
    }

    /// Whether some comparison that was never met has had few turns.
    pub fn has_new_goals(&self) -> bool {
        self.frontier.has_new()
    }
}

/// The low `width` bytes of `number`, read as signed. A width of 0 is all of it.
fn signed(number: i128, width: u8) -> i128 {
    let unused = (128 - 8 * u32::from(width)) % 128;
    number << unused >> unused
}

/// How far apart two numbers are. Whatever the sign of machine integers, it passes through zero where they are equal.
fn gap(operands: Operands<'_>) -> Option<f64> {
    let gap = match operands {
        Operands::Integers {
            left,
            right,
            width: 0,
        } => left.saturating_sub(right) as f64,
        Operands::Integers { left, right, width } => signed(left.wrapping_sub(right), width) as f64,
        Operands::Floats { left, right } => left - right,
        Operands::Strings { .. } => return None,
    };
    gap.is_finite().then_some(gap)
}

/// Each with a number for its site that is unique in the pair.
fn comparisons(trial: &Trial) -> impl Iterator<Item = (u64, Operands<'_>)> {
    (0..).zip(&trial.operands).flat_map(|(who, log): (u64, _)| {
        operands::entries(log).map(move |(site, operands)| (who << 32 | u64::from(site), operands))
    })
}

/// Whether the operands are equal, or what was sought is there.
fn is_met(operands: Operands<'_>) -> bool {
    match operands {
        Operands::Integers { left, right, .. } => left == right,
        Operands::Floats { left, right } => left == right,
        Operands::Strings {
            left,
            right,
            relation,
        } => match relation {
            Relation::Equal => left == right,
            Relation::Prefix => left.starts_with(right),
            Relation::Suffix => left.ends_with(right),
            Relation::Contains => {
                right.is_empty() || left.windows(right.len()).any(|window| window == right)
            }
            Relation::Pattern => false,
        },
    }
}

fn fingerprint(operands: Operands<'_>) -> u64 {
    match operands {
        Operands::Integers { left, right, .. } => FxBuildHasher.hash_one((left, right)),
        Operands::Floats { left, right } => FxBuildHasher.hash_one([left, right].map(f64::to_bits)),
        Operands::Strings {
            left,
            right,
            relation,
        } => FxBuildHasher.hash_one((left, right, relation)),
    }
}

fn tie_feature(site: u64) -> Feature {
    Feature::new(
        CoverageSource::Expression,
        Counter::Probe,
        (site.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32,
        1,
    )
}

/// Equal operands count as coverage: a boundary is worth keeping even where no branch tells it apart.
pub fn ties(trial: &Trial) -> impl Iterator<Item = Feature> {
    let mut last = u64::MAX;
    comparisons(trial)
        .filter(move |&(site, operands)| {
            is_met(operands) && std::mem::replace(&mut last, site) != site
        })
        .map(|(site, _)| tie_feature(site))
}

/// A hash of the comparisons at which a traced run had equal numbers.
pub fn boundaries(trial: &Trial) -> u64 {
    let sites: FxHashSet<u64> = comparisons(trial)
        .filter(|&(_, it)| gap(it) == Some(0.0))
        .map(|it| it.0)
        .collect();
    sites
        .iter()
        .fold(0, |hash, site| hash ^ FxBuildHasher.hash_one(site))
}

fn learn(lane: &mut Lane, parts: &[Part<'_>], trial: &Trial) {
    let from_input = |operand: &Value| match parts::string_bytes(operand) {
        Some(sought) => parts
            .iter()
            .filter_map(|part| parts::string_bytes(part.value))
            .any(|string| {
                sought.is_empty()
                    || string
                        .windows(sought.len())
                        .any(|window| window.eq_ignore_ascii_case(sought))
            }),
        None => parts.iter().any(|part| part.value == operand),
    };
    comparisons(trial)
        .for_each(|(site, operands)| lane.generator.dictionary.learn(site, operands, from_input));
}

/// Traces a new entry, tries each substitution that its comparisons suggest, and steers its numbers.
pub fn study(lane: &mut Lane, executor: &mut PairExecutor) -> Result<()> {
    // The newest of the few cheapest: depth first, without getting lost in long inputs.
    let recent = lane.unstudied.len().saturating_sub(64);
    let rank = |&at: &usize| {
        let entry = &lane.pool.entries[lane.unstudied[at]];
        (
            lane.pool.rarity(entry).min(4),
            entry.cost.ilog2(),
            usize::MAX - at,
        )
    };
    let Some(at) = (recent..lane.unstudied.len()).min_by_key(rank) else {
        return Ok(());
    };
    let entry = lane.pool.entries[lane.unstudied.remove(at)].clone();
    let domain = lane.domain.clone();
    let Some(trial) = lane
        .execute(executor, std::slice::from_ref(&entry.input), true)?
        .trials
        .pop()
    else {
        return Ok(());
    };
    let parts = parts::parts(&domain, &entry.input);
    learn(lane, &parts, &trial);

    let mut distinct = FxHashSet::default();
    let mut open: Vec<_> = comparisons(&trial)
        .filter(|&(_, it)| distinct.insert(fingerprint(it)))
        .collect();
    lane.generator.rng.shuffle(&mut open);
    open.sort_by_key(|(site, _)| {
        lane.solver
            .attempts
            .get(site)
            .map_or(0, |count| count.ilog2() + 1)
    });
    let most = (40_000 / entry.cost).clamp(24, 600) as usize;
    let unmet: FxHashSet<u64> = open
        .iter()
        .map(|&(site, _)| site)
        .filter(|&site| !was_met(&lane.pool, site))
        .collect();
    for &(site, operands) in open.iter().filter(|(site, _)| unmet.contains(site)) {
        lane.solver
            .frontier
            .offer(site, &entry, operands, &mut lane.generator.rng);
    }
    let mut substituter = Substituter::new(&domain, &entry.input, &parts, &mut lane.generator);
    // Meeting a comparison for the first time may take no new branch, so those tries are traced.
    let (mut traced, mut plain) = (Vec::new(), Vec::new());
    for (site, operands) in open {
        if 3 * traced.len() + plain.len() >= most {
            break;
        }
        let attempts = lane.solver.attempts.entry(site).or_default();
        let list = if unmet.contains(&site) && *attempts < 12 {
            &mut traced
        } else {
            &mut plain
        };
        list.extend(substituter.candidates(operands, 12, true));
        *attempts += 1;
    }
    lane.execute(executor, &plain, false)?;
    repair::mend(lane, executor, &trial, traced, None)?;
    if lane.pool.rarity(&entry) > 3 {
        return Ok(());
    }
    slopes::jump(lane, executor, &entry.input, None)?;
    equalize::equalize(
        lane,
        executor,
        &entry.input,
        None,
        (1200 / entry.cost).clamp(1, 6) as usize,
    )
}

/// Steers a variation of a known input, as an equality that was met once may matter in other surroundings.
pub fn equalize_any(lane: &mut Lane, executor: &mut PairExecutor) -> Result<()> {
    let rng = &mut lane.generator.rng;
    let (base, target) = match lane.solver.near.len() {
        count @ 1.. if rng.one_in(6) => (lane.solver.near.swap_remove(rng.below(count)), None),
        _ => {
            let Some((parent, target)) = lane.solver.frontier.pick(&mut lane.pool, rng) else {
                return Ok(());
            };
            // Prefer a variation that gets as far as its parent did.
            let children: Vec<Value> = (0..4).map(|_| lane.variation(&parent.input)).collect();
            let trials = lane.execute(executor, &children, true)?.trials;
            let far = trials.iter().find(|trial| match target {
                Some(target) => comparisons(trial).any(|(site, _)| site == target),
                None => lane.standing(trial) as u8 <= parent.standing as u8,
            });
            (
                far.map_or(&parent.input, |trial| &children[trial.index])
                    .clone(),
                target,
            )
        }
    };
    // Following a curve costs several times as much as a jump.
    match lane.generator.rng.one_in(4) {
        true => equalize::equalize(lane, executor, &base, target, 3),
        false => slopes::jump(lane, executor, &base, target),
    }
}

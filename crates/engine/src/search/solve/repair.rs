//! Repairs the checks that a change broke, by replacing operands again.
//!
//! Say a frame holds a length, a payload and a checksum, and a mutation makes the payload longer.
//! The parent met both checks, and the child now fails at the length. The first round puts the
//! expected length in, after which the child fails at the checksum, and the second round puts that
//! in. A check of order is repaired likewise: if a longer payload exceeds the `capacity` that its
//! parent kept to, the capacity is raised.

use super::replace::Replacer;
use crate::oracle::{PairExecutor, Trial};
use crate::search::comparisons::{Site, comparisons, distance, is_met, log_of};
use crate::search::parts;
use crate::search::random::RngExt;
use crate::search::state::{FuzzerState, Proposals, cost};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;
use twinfuzz_wire::operands::{self, Operands};

const ROUNDS: usize = 4;
/// An input that broke nothing is steered toward the aim only in this many first rounds.
const AIMED_ROUNDS: usize = 2;
/// No round runs many more inputs than this, or than the first did.
const MAX_WIDTH: usize = 32;
/// How many replacements are tried for a check that broke, and for one that is aimed at.
const REPAIRS: usize = 3;
const AIMED_REPLACEMENTS: usize = 1;
/// The mutated copies of one input may take this effort, within these bounds on their number.
const MUTATION_EFFORT: u64 = 2400;
const FEWEST_MUTATIONS: u64 = 2;
const MOST_MUTATIONS: u64 = 16;
/// How many of the visits to the target get replacements at the start.
const AIMED_VISITS: usize = 2;

/// What to do with an input that broke no check.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// Leave it.
    Nowhere,
    /// Replace the operands of some comparison, often the one at which it gave up.
    Anywhere,
    At(Site),
}

/// Changes `input` at random and by replacements at `target`, and then repairs the results.
pub fn mutate_and_repair(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    input: &Value,
    target: Option<Site>,
) -> Result<()> {
    let Some(trial) = state.log_operands(executor, input)? else {
        return Ok(());
    };
    let count =
        (MUTATION_EFFORT / cost(input, &trial)).clamp(FEWEST_MUTATIONS, MOST_MUTATIONS) as usize;
    let mut proposals = state.mutated(input, count);
    let domain = state.domain();
    let parts = parts::parts(&domain, input);
    let visits = comparisons(&trial).filter(|(site, _)| Some(*site) == target);
    let visits = state.rng().choose_multiple(visits, AIMED_VISITS);
    let also_beside = state.rng().bool();
    let mut replacer = Replacer::new(&domain, input, &parts, state.generator());
    for (_, operands) in visits {
        proposals.append(replacer.propose(operands, count / AIMED_VISITS, also_beside));
    }
    let aim = target.map_or(Aim::Anywhere, Aim::At);
    run_and_repair(state, executor, &trial, proposals, aim)
}

/// Runs changed copies of the input of `parent`, and repairs each that fails a check which it met.
pub fn run_and_repair(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    parent: &Trial,
    mut proposals: Proposals,
    aim: Aim,
) -> Result<()> {
    let domain = state.domain();
    let parent = Checks::of(parent);
    let width = proposals.inputs().len().min(MAX_WIDTH);
    for round in 0..=ROUNDS {
        let is_last = round == ROUNDS;
        let mut trials = state.run_proposals(executor, &proposals, !is_last)?;
        state.rng().shuffle(&mut trials);
        if is_last {
            break;
        }
        let mut next = Proposals::default();
        for trial in &trials {
            let Some(step) = next_step(&parent, trial, aim, round, state.rng()) else {
                continue;
            };
            if next.inputs().len() < width {
                let input = &proposals.inputs()[trial.index];
                let parts = parts::parts(&domain, input);
                let mut replacer = Replacer::new(&domain, input, &parts, state.generator());
                next.append(match step {
                    Step::Repair(operands) => replacer.propose(operands, REPAIRS, false),
                    Step::Reorder(operands) => replacer.propose(operands, REPAIRS, true),
                    Step::Advance(operands) => replacer.propose(operands, AIMED_REPLACEMENTS, true),
                });
            }
        }
        proposals = next;
    }
    Ok(())
}

/// How far a trial got.
struct Checks {
    met: FxHashSet<Site>,
    /// The comparisons of unequal numbers, each with whether the left one was the greater.
    orders: FxHashSet<(Site, bool)>,
    /// How many comparisons upstream made.
    upstream_count: usize,
}

impl Checks {
    fn of(trial: &Trial) -> Self {
        let met = comparisons(trial).filter(|&(_, operands)| is_met(operands));
        Self {
            met: met.map(|(site, _)| site).collect(),
            orders: comparisons(trial).filter_map(order).collect(),
            upstream_count: operands::entries(&trial.operands[0]).count(),
        }
    }
}

fn order((site, operands): (Site, Operands<'_>)) -> Option<(Site, bool)> {
    let distance = distance(operands).filter(|&distance| distance != 0.0)?;
    Some((site, distance > 0.0))
}

/// The comparison of a child to work on next.
enum Step<'a> {
    /// The parent met it.
    Repair(Operands<'a>),
    /// The parent had its operands in the other order.
    Reorder(Operands<'a>),
    Advance(Operands<'a>),
}

fn next_step<'a>(
    parent: &Checks,
    trial: &'a Trial,
    aim: Aim,
    round: usize,
    rng: &mut Rng,
) -> Option<Step<'a>> {
    let all: Vec<_> = comparisons(trial).collect();
    let is_broken = |(site, _): &&(Site, Operands<'_>)| {
        let meets = |&(other, operands): &(Site, Operands<'_>)| other == *site && is_met(operands);
        parent.met.contains(site) && !all.iter().any(meets)
    };
    // The last comparison of a side is the one at which it gave up.
    let last_of = |side: usize| all.iter().rfind(|(site, _)| log_of(*site) == side);
    let side = rng.below(2);
    let mut broken = [last_of(side), last_of(1 - side)]
        .into_iter()
        .flatten()
        .find(is_broken);
    let has_lost_ground = operands::entries(&trial.operands[0]).count() < parent.upstream_count;
    if broken.is_none() && has_lost_ground && aim != Aim::Nowhere {
        broken = all.iter().rfind(is_broken);
    }
    if let Some(&(_, operands)) = broken {
        return Some(Step::Repair(operands));
    }
    if has_lost_ground
        && let Some(&last) = last_of(0)
        && let Some((site, is_greater)) = order(last)
        && parent.orders.contains(&(site, !is_greater))
    {
        return Some(Step::Reorder(last.1));
    }
    let chosen = match aim {
        Aim::Nowhere => None,
        _ if round >= AIMED_ROUNDS => None,
        Aim::At(target) => rng.choice(Vec::from_iter(
            all.iter().filter(|(site, _)| *site == target),
        )),
        Aim::Anywhere if rng.bool() => last_of(side),
        Aim::Anywhere => rng.pick(&all),
    };
    chosen.map(|&(_, operands)| Step::Advance(operands))
}

//! The stages that use compared operands to get past checks that chance would not.
//!
//! - Input-to-state (cmplog), as in Redqueen: `replace` finds one operand in the input and puts the
//!   other in its place, and `repair` does so again for the checks that a change broke.
//! - Branch-distance search, for operands that are computed from the input: `linear` and `curves`
//!   move one `variable` until the distance is zero, and `hill_climb` chains such moves.
//!
//! The `frontier` holds the unsolved comparisons, and says which to work on next.

mod curves;
mod frontier;
mod hill_climb;
mod linear;
mod repair;
mod replace;
mod root;
mod variable;

use super::comparisons::{Site, comparisons, hash_operands, is_solved};
use super::corpus::{Corpus, Entry};
use super::generate::Dictionary;
use super::parts::{self, Part};
use super::random::Weighted;
use super::state::{FuzzerState, Proposals};
use super::strategies::DistanceSolver;
use crate::oracle::{PairExecutor, Trial};
use curves::CurveFollower;
use frontier::Frontier;
use repair::Aim;
use replace::Replacer;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// Cmplog chooses among this many of the newest entries.
const CMPLOG_WINDOW: usize = 64;
/// An entry is rare if at most this many entries share its rarest edge.
const RARE: u32 = 3;
/// The replacements for one entry may take this effort, within these bounds on their number.
const REPLACEMENT_EFFORT: u64 = 40_000;
const FEWEST_REPLACEMENTS: u64 = 24;
const MOST_REPLACEMENTS: u64 = 600;
const REPLACEMENTS_PER_COMPARISON: usize = 12;
/// A logged replacement counts as this many plain ones.
const LOGGED_REPLACEMENT_COST: usize = 3;
/// After this many turns, the replacements for an unsolved comparison are no longer logged.
const LOGGED_TURNS: u32 = 12;
/// Cmplog follows the curves of this effort over the entry's cost many variables, up to a limit.
const CURVE_EFFORT: u64 = 1200;
const MOST_CMPLOG_VARIABLES: u64 = 6;

/// A turn of branch-distance search starts from one of this many mutated copies of an entry.
const STARTING_POINTS: usize = 4;
const BRANCH_DISTANCE_VARIABLES: usize = 3;

/// What the solving stages remember between their turns.
#[derive(Default)]
pub struct Solver {
    /// How often cmplog has worked on each comparison.
    turns: FxHashMap<Site, u32>,
    frontier: Frontier,
    curves: CurveFollower,
}

impl Solver {
    pub fn frontier(&self) -> &Frontier {
        &self.frontier
    }

    /// Logs the operands of a new entry, and tries the replacements that they suggest. A rare entry
    /// also gets a branch-distance search.
    pub fn cmplog(&mut self, state: &mut FuzzerState, executor: &mut PairExecutor) -> Result<()> {
        // Taking the newest of the rare and cheap goes depth first, and not into long inputs.
        let rank = |corpus: &Corpus, entry: &Entry| {
            (corpus.rarity(entry).min(RARE + 1), entry.cost.ilog2())
        };
        let Some(entry) = state.take_unlogged(CMPLOG_WINDOW, rank) else {
            return Ok(());
        };
        let Some(trial) = state.log_operands(executor, &entry.input)? else {
            return Ok(());
        };
        let Replacements { logged, plain } = self.replacements(state, &entry, &trial);
        state.run_proposals(executor, &plain, false)?;
        repair::run_and_repair(state, executor, &trial, logged, Aim::Nowhere)?;
        if state.corpus().rarity(&entry) > RARE {
            return Ok(());
        }
        linear::jump(state, executor, &entry.input, None)?;
        let variables = (CURVE_EFFORT / entry.cost).clamp(1, MOST_CMPLOG_VARIABLES) as usize;
        self.curves
            .find_roots(state, executor, &entry.input, None, variables)
    }

    /// Teaches the dictionary and the frontier what `entry` compared, and proposes replacements,
    /// first for the comparisons that have had the fewest turns.
    fn replacements(
        &mut self,
        state: &mut FuzzerState,
        entry: &Arc<Entry>,
        trial: &Trial,
    ) -> Replacements {
        let domain = state.domain();
        let parts = parts::parts(&domain, &entry.input);
        learn_operands(&mut state.generator().dictionary, &parts, trial);

        let mut seen = FxHashSet::default();
        let mut distinct: Vec<_> = comparisons(trial)
            .filter(|&(_, operands)| seen.insert(hash_operands(operands)))
            .collect();
        state.rng().shuffle(&mut distinct);
        distinct.sort_by_key(|(site, _)| self.turns.get(site).map(|turns| turns.ilog2()));
        let mut unsolved = FxHashSet::default();
        for &(site, operands) in &distinct {
            if !is_solved(state.corpus(), site) {
                unsolved.insert(site);
                self.frontier.offer(site, entry, operands, state.rng());
            }
        }

        let most = (REPLACEMENT_EFFORT / entry.cost).clamp(FEWEST_REPLACEMENTS, MOST_REPLACEMENTS);
        let mut replacer = Replacer::new(&domain, &entry.input, &parts, state.generator());
        let mut replacements = Replacements::default();
        for (site, operands) in distinct {
            if replacements.cost() >= most as usize {
                break;
            }
            let proposals = replacer.propose(operands, REPLACEMENTS_PER_COMPARISON, true);
            let turns = self.turns.entry(site).or_default();
            if unsolved.contains(&site) && *turns < LOGGED_TURNS {
                replacements.logged.append(proposals);
            } else {
                replacements.plain.append(proposals);
            }
            *turns += 1;
        }
        replacements
    }

    /// Changes a known input at random and toward an unsolved comparison, and then repairs it.
    pub fn repair(&mut self, state: &mut FuzzerState, executor: &mut PairExecutor) -> Result<()> {
        let (corpus, rng) = state.corpus_and_rng();
        let Some((entry, target)) = self.frontier.pick(corpus, rng) else {
            return Ok(());
        };
        repair::mutate_and_repair(state, executor, &entry.input, target)
    }

    /// Steers a variation of a known input, since an equality that was met once may matter in other
    /// surroundings too.
    pub fn branch_distance(
        &mut self,
        state: &mut FuzzerState,
        executor: &mut PairExecutor,
    ) -> Result<()> {
        let Some((start, target)) = self.starting_point(state, executor)? else {
            return Ok(());
        };
        match state.generator().draw(DistanceSolver::SLOTS) {
            Some(DistanceSolver::RootFinding) => {
                self.curves
                    .find_roots(state, executor, &start, target, BRANCH_DISTANCE_VARIABLES)
            }
            Some(DistanceSolver::Linear) => linear::jump(state, executor, &start, target),
            None => Ok(()),
        }
    }

    /// An input for `branch_distance` and, most of the time, the comparison to work on in it.
    fn starting_point(
        &mut self,
        state: &mut FuzzerState,
        executor: &mut PairExecutor,
    ) -> Result<Option<(Value, Option<Site>)>> {
        let (corpus, rng) = state.corpus_and_rng();
        let Some((parent, target)) = self.frontier.pick(corpus, rng) else {
            return Ok(None);
        };
        let children = state.mutated(&parent.input, STARTING_POINTS);
        let trials = state.run_proposals(executor, &children, true)?;
        let gets_as_far = |trial: &&Trial| match target {
            Some(target) => comparisons(trial).any(|(site, _)| site == target),
            None => state.classify(trial) <= parent.class,
        };
        let start = match trials.iter().find(gets_as_far) {
            Some(trial) => &children.inputs()[trial.index],
            None => &parent.input,
        };
        Ok(Some((start.clone(), target)))
    }

    pub fn hill_climb(
        &mut self,
        state: &mut FuzzerState,
        executor: &mut PairExecutor,
    ) -> Result<()> {
        let (corpus, rng) = state.corpus_and_rng();
        if let Some(start) = self.frontier.pick_for_climb(corpus, rng) {
            let reached = hill_climb::climb(state, executor, &mut self.curves, start)?;
            self.frontier.record_climb(reached);
        }
        Ok(())
    }
}

/// The inputs that cmplog proposes for one entry.
#[derive(Default)]
struct Replacements {
    /// For unsolved comparisons. Meeting one may take no new branch, which only its log shows.
    logged: Proposals,
    plain: Proposals,
}

impl Replacements {
    fn cost(&self) -> usize {
        LOGGED_REPLACEMENT_COST * self.logged.inputs().len() + self.plain.inputs().len()
    }
}

/// Adds to the dictionary the operands that did not come from the input, which has these `parts`.
fn learn_operands(dictionary: &mut Dictionary, parts: &[Part<'_>], trial: &Trial) {
    let is_from_input = |operand: &Value| {
        let Some(sought) = parts::string_bytes(operand) else {
            return parts.iter().any(|part| part.value == operand);
        };
        let mut strings = parts
            .iter()
            .filter_map(|part| parts::string_bytes(part.value));
        strings.any(|string| {
            sought.is_empty()
                || string
                    .windows(sought.len())
                    .any(|window| window.eq_ignore_ascii_case(sought))
        })
    };
    for (site, operands) in comparisons(trial) {
        dictionary.learn(site, operands, is_from_input);
    }
}

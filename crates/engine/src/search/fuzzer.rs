//! The loop of one job: it takes turns among the stages, each by its share of the effort.
//!
//! The scheduling is stride scheduling. Each stage has a virtual clock, which a turn advances by
//! its effort over the stage's share, and the stage whose clock is furthest behind goes next. The
//! runs of other stages cost several of havoc's, so their shares shrink while they find nothing.

use super::batch::BatchPlan;
use super::near_misses::NearMisses;
use super::random::Weighted;
use super::solve::Solver;
use super::state::{FuzzerState, ROUND_TRIP_COST};
use super::strategies::{Stage, ValueMutator};
use crate::oracle::PairExecutor;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// The share of `Stage::HillClimb` while some unsolved comparison has had few turns.
const URGENT_HILL_CLIMB_SHARE: usize = 8;
/// The share of `Stage::Repair` while the source has an unsolved comparison of numbers.
const URGENT_REPAIR_SHARE: usize = 6;

/// After this much effort without a new edge, a stage has half of its share, then a third, and
/// so on down to the least.
const PATIENCE: u64 = 600_000;
const LEAST_SHARE_DIVISOR: u64 = 5;

const BATCH_COST: u64 = 90_000;
/// The first batches are small, so that what they teach is used soon. They grow by one input for
/// every `RUNS_PER_BATCH_GROWTH` runs.
const SMALLEST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 1024;
const RUNS_PER_BATCH_GROWTH: usize = 4;
/// The odds of generating from scratch, during the first `EARLY_RUNS` and after them.
const EARLY_FRESH_ODDS: usize = 3;
const FRESH_ODDS: usize = 24;
const EARLY_RUNS: u64 = 2000;
/// The odds of that in `Stage::LongSequences`. Coverage does not tell one state from another, so
/// walks that it does not guide find much.
const WALK_ODDS: usize = 2;

/// A small domain is run in small batches for this many runs, so that an early difference is soon
/// looked into, and then in large ones.
const EARLY_ENUMERATED_RUNS: u64 = 64;
const SMALL_ENUMERATED_BATCH: usize = 16;
const LARGE_ENUMERATED_BATCH: usize = 512;

pub struct Fuzzer {
    pub state: FuzzerState,
    solver: Solver,
    near_misses: NearMisses,
    /// The virtual clock of each stage.
    clocks: [u64; Stage::ROWS.len()],
    /// The effort of each stage since it last reached a new edge.
    droughts: [u64; Stage::ROWS.len()],
    /// What is left of a domain that is tried in full, with the next input last.
    enumerated: Option<Vec<Value>>,
}

impl Fuzzer {
    pub fn new(state: FuzzerState) -> Self {
        Self {
            state,
            solver: Solver::default(),
            near_misses: NearMisses::default(),
            clocks: [0; Stage::ROWS.len()],
            droughts: [0; Stage::ROWS.len()],
            enumerated: None,
        }
    }

    /// Has it run `inputs`, the last one first, in place of its stages. `None` goes back to those.
    pub fn enumerate(&mut self, inputs: Option<Vec<Value>>) {
        self.enumerated = inputs;
    }

    pub fn is_enumerating(&self) -> bool {
        self.enumerated.is_some()
    }

    /// Whether it has run all the inputs that `enumerate` gave it.
    pub fn has_enumerated_all(&self) -> bool {
        self.enumerated.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn is_finished(&self) -> bool {
        self.has_enumerated_all() || self.state.is_out_of_budget()
    }

    /// Takes one turn.
    pub fn step(&mut self, executor: &mut PairExecutor) -> Result<()> {
        if let Some(inputs) = &mut self.enumerated {
            return run_enumerated(&mut self.state, executor, inputs);
        }
        let (stage, share) = self.next_stage();
        let before = self.state.effort();
        let edges = self.state.corpus().edge_count();
        self.state.in_stage(stage, |state| match stage {
            Stage::Havoc | Stage::LongHavoc | Stage::LongSequences => havoc(state, executor, stage),
            Stage::Cmplog => self.solver.cmplog(state, executor),
            Stage::NearMisses => self.near_misses.turn(state, executor),
            Stage::Repair => self.solver.repair(state, executor),
            Stage::BranchDistance => self.solver.branch_distance(state, executor),
            Stage::HillClimb => self.solver.hill_climb(state, executor),
            // It has no share. The session runs it once.
            Stage::LongInputs => Ok(()),
        })?;
        let effort = self.state.effort() - before;
        let drought = &mut self.droughts[stage as usize];
        let keeps_its_share = match stage {
            Stage::Havoc | Stage::LongSequences | Stage::NearMisses => true,
            Stage::Repair | Stage::HillClimb => self.solver.frontier().has_written_targets(),
            _ => false,
        };
        // A mutant that has survived so far mostly needs an equality, which is no new edge.
        let is_directed = self.state.options().mutant != 0;
        if keeps_its_share || is_directed || self.state.corpus().edge_count() > edges {
            *drought = 0;
        } else {
            *drought += effort;
        }
        let divisor = (1 + *drought / PATIENCE).min(LEAST_SHARE_DIVISOR);
        self.clocks[stage as usize] += (effort + ROUND_TRIP_COST) * divisor / share as u64;
        if effort == 0 {
            // A stage saves up no turns while it has nothing to do.
            let after_havoc = self.clocks[Stage::Havoc as usize] + 1;
            self.clocks[stage as usize] = self.clocks[stage as usize].max(after_havoc);
        }
        Ok(())
    }

    /// The stage whose turn it is, and its share.
    fn next_stage(&mut self) -> (Stage, usize) {
        let generator = self.state.generator();
        let has_sequences = generator.domain.as_sequence().is_some();
        // Havoc keeps its turns even when it is switched off, as the others need inputs to start
        // from.
        let takes_turns = |&(stage, share): &(Stage, usize)| {
            let applies = has_sequences || stage != Stage::LongSequences;
            share > 0 && applies && (stage == Stage::Havoc || generator.is_enabled(stage))
        };
        let stages = Stage::ROWS.iter().copied().filter(takes_turns);
        match stages.min_by_key(|&(stage, _)| self.clocks[stage as usize]) {
            Some((Stage::HillClimb, _)) if self.solver.frontier().has_new_targets() => {
                (Stage::HillClimb, URGENT_HILL_CLIMB_SHARE)
            }
            Some((Stage::Repair, _)) if self.solver.frontier().has_written_targets() => {
                (Stage::Repair, URGENT_REPAIR_SHARE)
            }
            Some(next) => next,
            None => Stage::ROWS[Stage::Havoc as usize],
        }
    }

    pub fn log_unsolved(&self) {
        self.solver.frontier().log(self.state.corpus());
    }
}

fn run_enumerated(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    inputs: &mut Vec<Value>,
) -> Result<()> {
    let count = if state.tally().executions < EARLY_ENUMERATED_RUNS {
        SMALL_ENUMERATED_BATCH
    } else {
        LARGE_ENUMERATED_BATCH
    };
    let mut batch = inputs.split_off(inputs.len().saturating_sub(count));
    batch.reverse();
    let ran = state.run(executor, &batch)?;
    inputs.extend(batch.drain(ran..).rev());
    Ok(())
}

fn havoc(state: &mut FuzzerState, executor: &mut PairExecutor, stage: Stage) -> Result<()> {
    if state.effort() == 0 {
        let simplest = state.generator().simplest.clone();
        state.run(executor, &[simplest])?;
    }
    let runs = state.tally().executions;
    let count = if stage != Stage::Havoc {
        SMALLEST_BATCH
    } else {
        LARGEST_BATCH.min(SMALLEST_BATCH + runs as usize / RUNS_PER_BATCH_GROWTH)
    };
    let fresh_odds = if !state.generator().is_enabled(stage) {
        1
    } else if !state.generator().is_enabled(ValueMutator::Generate) {
        usize::MAX
    } else if stage == Stage::LongSequences {
        WALK_ODDS
    } else if runs < EARLY_RUNS {
        EARLY_FRESH_ODDS
    } else {
        FRESH_ODDS
    };
    state.run_havoc(
        executor,
        BatchPlan {
            count,
            cost: BATCH_COST,
            fresh_odds,
        },
    )
}

//! Directed search for the mutants that no known input catches.
//!
//! Each mutant gets a fuzzer of its own, which runs with that mutant switched on. Its corpus
//! favours inputs that reach the mutant, and above them those that it infects. The fuzzers wait in
//! one queue, from which the jobs give them ever longer turns.

use super::corpus::EntryClass;
use super::enumerate::every_input;
use super::findings::{Lead, Settings};
use super::fuzzer::Fuzzer;
use super::generate::Generator;
use super::state::{FuzzerState, TargetProbe};
use super::strategies::StrategyCounts;
use super::triage::Candidate;
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::parallel::each;
use twinfuzz_executor::coverage::CoverageSource;
use twinfuzz_value::Value;

/// The effort of a mutant's first turn. It doubles with each turn, up to a point.
const FIRST_TURN: u64 = 200_000;
const MOST_DOUBLINGS: u32 = 3;
/// The mutants share `--runs`, but each may have this many runs.
const LEAST_RUNS: u64 = 1500;
/// From this turn on, a small domain is tried in full.
const EXHAUSTIVE_TURN: u32 = 2;
const FUEL_FACTOR: u64 = 100;
const LEAST_FUEL: u64 = 10_000;

/// How many probes a mutant may pass on an input for which the real code passes `spent`.
pub fn fuel_for(spent: u64) -> u64 {
    spent.saturating_mul(FUEL_FACTOR).saturating_add(LEAST_FUEL)
}

/// A mutant to search for.
pub struct HuntTarget {
    /// The mutant's switch. It is 0 if the pair's port is itself a broken one, which has no probes.
    pub switch: u32,
    /// The probe that the mutant stands behind.
    pub probe: u32,
    /// The inputs to start from.
    pub seeds: Vec<Value>,
    pub fuel: u64,
}

/// What the search for one mutant came to.
#[derive(Default)]
pub struct Hunted {
    /// An input on which the mutant differs from upstream. The real port may differ on it too.
    pub caught_by: Option<Value>,
    pub reached: bool,
    /// An input on which a tolerance or deviation hid a change that the mutant made.
    pub excused_on: Option<Value>,
    /// Inputs on which upstream gave no answer.
    pub leads: Vec<Lead>,
}

/// Searches for all of `targets` until each is caught, or the time or the runs are used up. An
/// interruption ends it early, and is no error.
pub fn hunt(
    pair: &Pair,
    targets: &[HuntTarget],
    settings: &Settings,
    control: &Control,
) -> Result<Vec<Hunted>> {
    let generator = Generator::new(pair)?;
    let small_domain = every_input(&pair.domain);
    let jobs = settings.jobs.clamp(1, targets.len().max(1));
    let executors = each(0..jobs, |_| PairExecutor::start(pair, control))?;
    let start = Instant::now();
    let deadline = start.checked_add(settings.time);
    let source = if pair.port.is_some() {
        CoverageSource::Port
    } else {
        CoverageSource::Upstream
    };
    let searches = targets.iter().enumerate().map(|(index, target)| {
        let seed = settings.seed.wrapping_add(target.switch.into());
        DirectedSearch::new(index, target, &generator, seed, source, deadline)
    });
    let queue = Queue {
        waiting: Mutex::new(searches.collect()),
        small_domain,
        deadline,
    };
    let runs_per_job = settings.runs.map_or(u64::MAX, |runs| {
        let least = runs.min(LEAST_RUNS) * targets.len() as u64;
        runs.max(least).div_ceil(jobs as u64)
    });
    let ended = each(executors.into_iter(), |mut executor| {
        queue.serve(&mut executor, runs_per_job)
    })?;
    let mut searches: Vec<_> = ended.into_iter().flatten().collect();
    searches.extend(queue.lock().drain(..).map(DirectedSearch::end));
    searches.sort_by_key(|ended| ended.index);

    let caught = searches
        .iter()
        .filter(|ended| ended.outcome.caught_by.is_some())
        .count();
    let elapsed = start.elapsed();
    tracing::debug!(
        mutants = targets.len(),
        caught,
        ?elapsed,
        "directed search ended"
    );
    StrategyCounts::log_sums(searches.iter().map(|ended| &ended.counts));
    Ok(searches.into_iter().map(|ended| ended.outcome).collect())
}

/// The searches that wait for a turn.
struct Queue<'a> {
    waiting: Mutex<VecDeque<DirectedSearch<'a>>>,
    small_domain: Option<Vec<Value>>,
    deadline: Option<Instant>,
}

impl<'a> Queue<'a> {
    fn lock(&self) -> std::sync::MutexGuard<'_, VecDeque<DirectedSearch<'a>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One job's loop. Returns the searches that ended in it.
    fn serve(&self, executor: &mut PairExecutor, mut runs_left: u64) -> Result<Vec<Ended>> {
        let mut ended = Vec::new();
        while runs_left > 0
            && self
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline)
        {
            let Some(mut search) = self.lock().pop_front() else {
                break;
            };
            let share = runs_left.div_ceil(1 + self.lock().len() as u64);
            search.fuzzer.state.set_runs_left(share);
            if search.turns >= EXHAUSTIVE_TURN {
                search.fuzzer.enumerate(self.small_domain.clone());
            }
            match search.take_turn(executor) {
                // What the other searches have found is still worth having.
                Err(Error::Interrupted) => {
                    ended.push(search.end());
                    break;
                }
                turn => turn?,
            }
            runs_left -= (share - search.fuzzer.state.runs_left()).max(1);
            if search.outcome.caught_by.is_some() || search.fuzzer.has_enumerated_all() {
                ended.push(search.end());
            } else {
                search.fuzzer.enumerate(None);
                self.lock().push_back(search);
            }
        }
        Ok(ended)
    }
}

/// The search for one mutant.
struct DirectedSearch<'a> {
    /// Its index among the targets.
    index: usize,
    target: &'a HuntTarget,
    fuzzer: Fuzzer,
    turns: u32,
    outcome: Hunted,
}

/// What is kept of a search once its corpus has been freed.
struct Ended {
    index: usize,
    outcome: Hunted,
    counts: StrategyCounts,
}

impl<'a> DirectedSearch<'a> {
    fn new(
        index: usize,
        target: &'a HuntTarget,
        generator: &Generator,
        seed: u64,
        source: CoverageSource,
        deadline: Option<Instant>,
    ) -> Self {
        let has_switch = target.switch != 0;
        let probe = has_switch.then_some(TargetProbe {
            source,
            probe: target.probe,
        });
        let mut state = FuzzerState::new(generator, seed, probe);
        let options = state.options();
        options.mutant = target.switch;
        options.fuel = target.fuel;
        options.patched = !has_switch;
        options.deadline = deadline;
        options.stop_at_difference = true;
        Self {
            index,
            target,
            fuzzer: Fuzzer::new(state),
            turns: 0,
            outcome: Hunted::default(),
        }
    }

    fn take_turn(&mut self, executor: &mut PairExecutor) -> Result<()> {
        executor.reset()?;
        if self.turns == 0 {
            self.fuzzer.state.run(executor, &self.target.seeds)?;
        }
        let until = self.fuzzer.state.effort() + (FIRST_TURN << self.turns.min(MOST_DOUBLINGS));
        self.turns += 1;
        loop {
            self.review(executor)?;
            // A turn that tries a small domain in full is not cut short.
            let is_over = self.fuzzer.state.effort() >= until && !self.fuzzer.is_enumerating();
            if self.outcome.caught_by.is_some() || is_over || self.fuzzer.is_finished() {
                break;
            }
            self.fuzzer.step(executor)?;
        }
        self.outcome.reached |=
            self.has_entry(EntryClass::Infected) || self.has_entry(EntryClass::Valid);
        let excused = std::mem::take(&mut self.fuzzer.state.pending().excused);
        if self.outcome.excused_on.is_none() && !excused.is_empty() && self.target.switch != 0 {
            self.outcome.excused_on = self.first_changed(executor, &excused)?;
        }
        Ok(())
    }

    fn has_entry(&self, class: EntryClass) -> bool {
        self.fuzzer
            .state
            .corpus()
            .entries()
            .iter()
            .any(|entry| entry.class == class)
    }

    /// The first of `inputs` on which the mutant's outcome differs from the real code's.
    fn first_changed(
        &mut self,
        executor: &mut PairExecutor,
        inputs: &[Value],
    ) -> Result<Option<Value>> {
        let mutated = RunOptions {
            report_all: true,
            stop_at_difference: false,
            ..*self.fuzzer.state.options()
        };
        let unmutated = RunOptions {
            mutant: 0,
            fuel: 0,
            ..mutated
        };
        let broken = executor.run(inputs, &mutated)?.trials;
        executor.reset()?;
        let real = executor.run(inputs, &unmutated)?.trials;
        let mut trials = real.iter().zip(&broken);
        let changed = trials.find(|(real, broken)| real.outcomes != broken.outcomes);
        Ok(changed.map(|(real, _)| inputs[real.index].clone()))
    }

    /// Looks into what the fuzzer has pending.
    fn review(&mut self, executor: &mut PairExecutor) -> Result<()> {
        for Candidate { input, trial } in
            std::mem::take(&mut self.fuzzer.state.pending().unanswered)
        {
            // The hang is confirmed only after this search, as a lead. If it was an accident,
            // caution falls again by itself.
            if trial.hung() {
                self.fuzzer.state.raise_caution();
            }
            self.outcome.leads.extend(Lead::of(&input, &trial));
        }
        for candidate in self.fuzzer.state.pending().differences.take() {
            if self.target.switch == 0 || self.catches(executor, &candidate)? {
                self.outcome.caught_by = Some(candidate.input);
                break;
            }
        }
        Ok(())
    }

    /// Whether a difference counts against the mutant. It does not if the real code gives nothing
    /// to compare on its input, or if the mutant only lacked fuel that the real code needs too.
    fn catches(&mut self, executor: &mut PairExecutor, candidate: &Candidate) -> Result<bool> {
        executor.reset()?;
        let with_probes = RunOptions {
            probe: true,
            ..RunOptions::default()
        };
        let real = executor.try_one(&candidate.input, &with_probes)?;
        let options = self.fuzzer.state.options();
        let fuel = fuel_for(real.fuel_spent);
        let was_starved = candidate.trial.hung() && fuel > options.fuel;
        options.fuel = options.fuel.max(fuel);
        if !real.judgement.is_agreement() && !real.judgement.is_difference() {
            return Ok(false);
        }
        if was_starved {
            let refuelled = executor.try_one(&candidate.input, options)?;
            return Ok(refuelled.judgement.is_difference());
        }
        Ok(true)
    }

    fn end(self) -> Ended {
        let tally = self.fuzzer.state.tally();
        tracing::debug!(
            mutant = self.target.switch,
            caught = self.outcome.caught_by.is_some(),
            reached = self.outcome.reached,
            infected = self.has_entry(EntryClass::Infected),
            turns = self.turns,
            runs = tally.executions,
            rejected = tally.out_of_domain,
            corpus = self.fuzzer.state.corpus().entries().len(),
            "searched for a mutant"
        );
        Ended {
            index: self.index,
            counts: tally.strategies.clone(),
            outcome: self.outcome,
        }
    }
}

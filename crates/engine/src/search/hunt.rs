//! Hunts the mutants that no known input catches, with the ordinary search run against each in turn.

use super::enumerate::every_input;
use super::lane::Lane;
use super::pool::Standing;
use super::{Generator, Lead, Settings};
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_base::parallel::each;
use twinfuzz_executor::coverage::CoverageSource;
use twinfuzz_value::Value;

/// The effort of a mutant's first turn, in the units of `Coverage::work`. It doubles with each turn, up to a point.
const FIRST_TURN: u64 = 200_000;
const MOST_DOUBLINGS: u32 = 3;
/// The quarries share `--runs`, but each may have this many of them.
const LEAST_RUNS: u64 = 1500;
/// From this turn on, a small domain is tried in full.
const EXHAUSTIVE_TURN: u32 = 2;

/// How many probes a mutant may pass on an input for which the real code passes `spent`.
pub fn fuel_for(spent: u64) -> u64 {
    spent.saturating_mul(100).saturating_add(10_000)
}

pub struct HuntTarget {
    /// 0: the pair's port is itself a broken one, and has no probes.
    pub switch: u32,
    pub probe: u32,
    pub seeds: Vec<Value>,
    pub fuel: u64,
}

#[derive(Default)]
pub struct Hunted {
    /// An input on which the mutant differs from upstream. The real port may differ on it too.
    pub caught_by: Option<Value>,
    pub reached: bool,
    /// A tolerance or deviation hid a change that the mutant made.
    pub excused: bool,
    /// Inputs on which upstream gave no answer.
    pub leads: Vec<Lead>,
}

struct Chase<'a> {
    index: usize,
    target: &'a HuntTarget,
    lane: Lane,
    turns: u32,
    hunted: Hunted,
}

/// Takes turns among the quarries until all are caught, or the time or the runs are used up.
pub fn hunt(
    pair: &Pair,
    targets: &[HuntTarget],
    settings: &Settings,
    control: &Control,
) -> Result<Vec<Hunted>> {
    let (generator, small_domain) = (Generator::new(pair)?, every_input(&pair.domain));
    let jobs = settings.jobs.clamp(1, targets.len().max(1));
    let executors = each(0..jobs, |_| PairExecutor::start(pair, control))?;
    let deadline = Instant::now().checked_add(settings.time);
    let origin = if pair.port.is_some() {
        CoverageSource::Port
    } else {
        CoverageSource::Upstream
    };
    let chases = targets.iter().enumerate().map(|(index, target)| {
        let mut lane = Lane::new(&generator, settings.seed.wrapping_add(target.switch.into()));
        let (mutant, fuel, patched) = (target.switch, target.fuel, target.switch == 0);
        lane.options = RunOptions {
            mutant,
            fuel,
            patched,
            deadline,
            stop_at_difference: true,
            ..lane.options
        };
        lane.goal = (!patched).then_some((origin, target.probe));
        Chase {
            index,
            target,
            lane,
            turns: 0,
            hunted: Hunted::default(),
        }
    });
    let runs = settings
        .runs
        .map(|runs| runs.max(runs.min(LEAST_RUNS) * targets.len() as u64));
    let waiting = Mutex::new(chases.collect::<VecDeque<_>>());
    let queue = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    let done = each(executors.into_iter(), |mut executor| {
        let (mut done, mut allowance) = (
            Vec::new(),
            runs.map_or(u64::MAX, |runs| runs.div_ceil(jobs as u64)),
        );
        while allowance > 0 && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let Some(mut chase) = queue().pop_front() else {
                break;
            };
            let share = allowance.div_ceil(1 + queue().len() as u64);
            chase.lane.allowance = share;
            chase.lane.planned = small_domain
                .as_ref()
                .filter(|_| chase.turns >= EXHAUSTIVE_TURN)
                .cloned();
            chase.take_turn(&mut executor)?;
            allowance -= (share - chase.lane.allowance).max(1);
            if chase.hunted.caught_by.is_some() || chase.lane.is_planned_out() {
                done.push((chase.index, chase.hunted));
            } else {
                chase.lane.planned = None;
                queue().push_back(chase);
            }
        }
        Ok(done)
    })?;
    let mut all: Vec<_> = done
        .into_iter()
        .flatten()
        .chain(queue().drain(..).map(|chase| (chase.index, chase.hunted)))
        .collect();
    all.sort_by_key(|(index, _)| *index);
    Ok(all.into_iter().map(|(_, hunted)| hunted).collect())
}

impl Chase<'_> {
    fn take_turn(&mut self, executor: &mut PairExecutor) -> Result<()> {
        executor.reset()?;
        if self.turns == 0 {
            self.lane.execute(executor, &self.target.seeds, false)?;
        }
        let until = self.lane.effort + (FIRST_TURN << self.turns.min(MOST_DOUBLINGS));
        self.turns += 1;
        loop {
            self.review(executor)?;
            let spent = self.lane.effort >= until && self.lane.planned.is_none();
            if self.hunted.caught_by.is_some() || spent || self.lane.is_finished() {
                break;
            }
            self.lane.step(executor)?;
        }
        self.hunted.reached |= self
            .lane
            .pool
            .entries
            .iter()
            .any(|entry| matches!(entry.standing, Standing::Infected | Standing::Sound));
        let excused = std::mem::take(&mut self.lane.excused);
        if !self.hunted.excused && !excused.is_empty() && self.target.switch != 0 {
            let options = RunOptions {
                report_all: true,
                stop_at_difference: false,
                ..self.lane.options
            };
            let broken = executor.run(&excused, &options)?.trials;
            executor.reset()?;
            let real = executor
                .run(
                    &excused,
                    &RunOptions {
                        mutant: 0,
                        fuel: 0,
                        ..options
                    },
                )?
                .trials;
            self.hunted.excused = real
                .iter()
                .zip(&broken)
                .any(|(real, broken)| real.outcomes != broken.outcomes);
        }
        Ok(())
    }

    fn review(&mut self, executor: &mut PairExecutor) -> Result<()> {
        for suspect in std::mem::take(&mut self.lane.exhausting) {
            self.lane.generator.caution += usize::from(suspect.trial.hung());
            self.hunted
                .leads
                .extend(Lead::of(&suspect.input, &suspect.trial));
        }
        for suspect in self.lane.suspects.take() {
            if self.target.switch != 0 {
                executor.reset()?;
                let real = executor.try_one(
                    &suspect.input,
                    &RunOptions {
                        probe: true,
                        ..RunOptions::default()
                    },
                )?;
                // On a longer input than any before, the real code may need more fuel too.
                let fuel = fuel_for(real.fuel_spent);
                let starved = suspect.trial.hung() && fuel > self.lane.options.fuel;
                self.lane.options.fuel = self.lane.options.fuel.max(fuel);
                if !real.judgement.is_agreement() && !real.judgement.is_difference()
                    || starved
                        && !executor
                            .try_one(&suspect.input, &self.lane.options)?
                            .judgement
                            .is_difference()
                {
                    continue;
                }
            }
            self.hunted.caught_by = Some(suspect.input);
            break;
        }
        Ok(())
    }
}

//! One job's share of a search: what to run next, and what to keep of it.

use super::brood::Brood;
use super::causes::{Causes, Suspect, Suspects};
use super::make::{Donors, Generator};
use super::pool::{Entry, Pool, Standing};
use super::solve;
use super::solve::Solver;
use super::tally::Tally;
use crate::oracle::{Judgement, PairExecutor, Results, RunOptions, Trial};
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::{CoverageSource, Feature};
use twinfuzz_value::{FailureKind, Shape, Value};
use twinfuzz_wire::call::INFECTED_PROBE;

// Effort is reckoned in the units of `Coverage::work`, never by the clock, so that a seed fixes the whole search.
const CALL_COST: u64 = 25;
const ROUND_TRIP_COST: u64 = 1200;
const TRACE_FACTOR: u64 = 6;
const BATCH_COST: u64 = 90_000;
const LARGEST_BATCH: usize = 1024;

#[derive(Clone, Copy)]
enum Stage {
    /// Random changes to known inputs.
    Vary,
    /// The same, with long texts and lists among them. They cost a hundred short ones each.
    Grow,
    /// Everything that the comparisons of a new entry suggest.
    Study,
    /// Random changes, then repairs of the checks that they broke.
    Repair,
    /// Steering computed values to equality.
    Equalize,
    /// Closing in, over several rounds, on numbers that were never equal.
    Approach,
}

const STAGES: [Stage; 6] = [
    Stage::Vary,
    Stage::Grow,
    Stage::Study,
    Stage::Repair,
    Stage::Equalize,
    Stage::Approach,
];

pub struct Lane {
    pub domain: Arc<Shape>,
    pub generator: Generator,
    pub pool: Pool,
    pub options: RunOptions,
    /// In a hunt, the probe that the mutant stands behind.
    pub goal: Option<(CoverageSource, u32)>,
    pub causes: Arc<Causes>,
    /// What is left of a domain that is tried in full, the next input last.
    pub planned: Option<Vec<Value>>,
    /// How many more executions it may make.
    pub allowance: u64,
    pub tally: Tally,
    pub suspects: Suspects,
    /// Inputs on which upstream gave no answer: each timeout, which may only be slow, and the first of each other kind.
    pub exhausting: Vec<Suspect>,
    /// Inputs whose disagreement something excused.
    pub excused: Vec<Value>,
    pub effort: u64,
    pub(super) solver: Solver,
    pub(super) unstudied: Vec<usize>,
    /// Each stage's effort, over its share.
    spent: [u64; STAGES.len()],
    brood: Brood,
}

impl Lane {
    pub fn new(generator: &Generator, seed: u64) -> Self {
        let mut generator = generator.clone();
        generator.rng.seed(seed);
        Self {
            domain: generator.domain.clone(),
            generator,
            pool: Pool::default(),
            options: RunOptions {
                stop_at_hang: true,
                ..RunOptions::default()
            },
            goal: None,
            causes: Arc::default(),
            planned: None,
            allowance: u64::MAX,
            tally: Tally::default(),
            suspects: Suspects::default(),
            exhausting: Vec::new(),
            excused: Vec::new(),
            effort: 0,
            solver: Solver::default(),
            unstudied: Vec::new(),
            spent: [0; STAGES.len()],
            brood: Brood::default(),
        }
    }

    /// Whether it has tried all its share of a small domain.
    pub fn is_planned_out(&self) -> bool {
        self.planned.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn is_finished(&self) -> bool {
        self.allowance == 0
            || self.is_planned_out()
            || self
                .options
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether something came up that must be looked into before more inputs run.
    pub fn has_news(&self) -> bool {
        !self.exhausting.is_empty()
            || (self.options.stop_at_difference && !self.suspects.is_empty())
            || self.suspects.has_hang()
    }

    pub fn step(&mut self, executor: &mut PairExecutor) -> Result<()> {
        if let Some(planned) = &mut self.planned {
            let count = if self.tally.executions < 64 { 16 } else { 512 };
            let mut batch = planned.split_off(planned.len().saturating_sub(count));
            batch.reverse();
            let ran = self.execute(executor, &batch, false)?.judgements.len();
            self.planned
                .get_or_insert_default()
                .extend(batch.drain(ran..).rev());
            return Ok(());
        }
        let stage = STAGES
            .into_iter()
            .min_by_key(|&stage| self.spent[stage as usize])
            .unwrap_or(Stage::Vary);
        let share = self.share(stage);
        let before = self.effort;
        self.generator.goes_long = matches!(stage, Stage::Grow);
        match stage {
            Stage::Vary | Stage::Grow => self.vary(executor)?,
            Stage::Study => solve::study(self, executor)?,
            Stage::Repair => solve::repair(self, executor)?,
            Stage::Equalize => solve::equalize_any(self, executor)?,
            Stage::Approach => solve::approach(self, executor)?,
        }
        self.spent[stage as usize] += (self.effort - before + ROUND_TRIP_COST) / share;
        if self.effort == before {
            // A stage saves no credit while it has nothing to do.
            self.spent[stage as usize] =
                self.spent[stage as usize].max(self.spent[Stage::Vary as usize] + 1);
        }
        Ok(())
    }

    /// Its part of the effort.
    fn share(&self, stage: Stage) -> u64 {
        match stage {
            Stage::Vary => 30,
            Stage::Study => 15,
            Stage::Approach if self.solver.has_new_goals() => 8,
            Stage::Grow => 4,
            Stage::Repair | Stage::Equalize | Stage::Approach => 2,
        }
    }

    fn vary(&mut self, executor: &mut PairExecutor) -> Result<()> {
        if self.effort == 0 {
            let simplest = self.generator.simplest.clone();
            self.execute(executor, &[simplest], false)?;
        }
        if self.must_pause() {
            return Ok(());
        }
        // The first batches are small, so that what they teach is used soon.
        let most = if self.generator.goes_long {
            32
        } else {
            LARGEST_BATCH.min(32 + self.tally.executions as usize / 4)
        };
        let fresh_odds = if self.tally.executions < 2000 { 3 } else { 24 };
        let (mut brood, domain) = (std::mem::take(&mut self.brood), self.domain.clone());
        brood.plan(
            &mut self.pool,
            &mut self.generator.rng,
            most,
            BATCH_COST,
            fresh_odds,
        );
        brood.truncate(self.allowance.try_into().unwrap_or(usize::MAX));
        let results = executor.run_each(
            &mut brood.made_by(&domain, &mut self.generator),
            &self.options,
        )?;
        self.pay(&results, 1);
        self.take_in(&results, |lane, index| {
            Cow::Owned(brood.input(index, &domain, &mut lane.generator).clone())
        });
        self.brood = brood;
        Ok(())
    }

    fn must_pause(&self) -> bool {
        self.has_news() || (self.is_finished() && self.planned.is_none())
    }

    fn pay(&mut self, results: &Results, factor: u64) {
        let count = results.judgements.len() as u64;
        self.allowance -= count;
        self.effort += ROUND_TRIP_COST + (results.work + CALL_COST * count) * factor;
    }

    /// A changed copy of `own`.
    pub(super) fn variation(&mut self, own: &Value) -> Value {
        let size = own.size();
        let other = self
            .pool
            .any(&mut self.generator.rng)
            .map(|entry| &entry.input);
        let other = other
            .filter(|other| other.size() <= 8 + 3 * size)
            .unwrap_or(own);
        let mut child = Value::Null;
        self.generator
            .vary(&self.domain, &mut child, Donors { own, other });
        child
    }

    /// Runs as many of `inputs` as it may, and keeps what is new or different. A traced run gives every trial.
    pub(super) fn execute(
        &mut self,
        executor: &mut PairExecutor,
        inputs: &[Value],
        trace: bool,
    ) -> Result<Results> {
        if inputs.is_empty() || self.must_pause() {
            return Ok(Results::default());
        }
        let inputs = &inputs[..inputs
            .len()
            .min(self.allowance.try_into().unwrap_or(usize::MAX))];
        let results = executor.run(
            inputs,
            &RunOptions {
                trace,
                report_all: trace,
                ..self.options
            },
        )?;
        self.pay(&results, if trace { TRACE_FACTOR } else { 1 });
        self.take_in(&results, |_, index| Cow::Borrowed(&inputs[index]));
        if trace {
            self.solver.watch(inputs, &results.trials);
        }
        Ok(results)
    }

    /// `input_at` is asked only for the few inputs that matter.
    pub fn take_in<'a>(
        &mut self,
        results: &Results,
        mut input_at: impl FnMut(&mut Self, usize) -> Cow<'a, Value>,
    ) {
        self.tally.executions += results.judgements.len() as u64;
        for (index, &judgement) in results.judgements.iter().enumerate() {
            if self.tally.count(judgement) {
                let input = input_at(self, index);
                self.tally.keep(judgement, input.into_owned());
            }
        }
        for trial in &results.trials {
            let (standing, ties) = (
                self.standing(trial),
                solve::ties(trial).collect::<Vec<Feature>>(),
            );
            let novel = |features| self.pool.novel(features, standing).next().is_some();
            // The children of one that killed the worker would mostly do so too.
            let is_new = (novel(&trial.features) || novel(&ties)) && !trial.was_cut_off();
            if !is_new
                && matches!(
                    trial.judgement,
                    Judgement::Agreed | Judgement::BothFailed | Judgement::OutOfDomain
                )
            {
                continue;
            }
            let input = input_at(self, trial.index);
            self.note(&input, trial);
            if is_new && trial.judgement != Judgement::Exhausted {
                let (features, cost) = ([&trial.features[..], &ties].concat(), cost(&input, trial));
                self.unstudied.extend(self.pool.add(Arc::new(Entry {
                    input: input.into_owned(),
                    standing,
                    features,
                    cost,
                })));
            }
        }
    }

    fn note(&mut self, input: &Value, trial: &Trial) {
        match trial.judgement {
            Judgement::Exhausted => {
                let Some(failure) = trial.upstream_failure() else {
                    return;
                };
                *self.tally.exhausted.entry(failure.kind).or_default() += 1;
                let is_alike = |other: &Suspect| {
                    other
                        .trial
                        .upstream_failure()
                        .is_some_and(|it| it.kind == failure.kind)
                };
                if failure.kind == FailureKind::Timeout || !self.exhausting.iter().any(is_alike) {
                    self.exhausting.push(Suspect::new(input, trial));
                }
            }
            Judgement::Differ | Judgement::Falsified
                if self.causes.wants(&self.domain, input, trial) =>
            {
                self.suspects.add(input, trial);
            }
            Judgement::Tolerated | Judgement::Rounding | Judgement::Deviation(_)
                if self.goal.is_some() && self.excused.len() < 32 =>
            {
                self.excused.push(input.clone());
            }
            _ => {}
        }
    }

    pub(super) fn standing(&self, trial: &Trial) -> Standing {
        let reached = |origin, probe| {
            trial
                .features
                .iter()
                .any(|feature| feature.probe(origin) == Some(probe))
        };
        match (trial.judgement, self.goal) {
            (Judgement::Differ | Judgement::Falsified | Judgement::Exhausted, _) => {
                Standing::Differing
            }
            (Judgement::Deviation(_) | Judgement::Rounding, _) => Standing::Excused,
            (_, Some((origin, _))) if reached(origin, INFECTED_PROBE) => Standing::Infected,
            (_, Some((origin, probe))) if reached(origin, probe) => Standing::Sound,
            (Judgement::Agreed | Judgement::Tolerated, None) => Standing::Sound,
            _ => Standing::Refused,
        }
    }
}

pub(super) fn cost(input: &Value, trial: &Trial) -> u64 {
    fn weight(value: &Value) -> u64 {
        match value {
            Value::Text(text) => 4 + text.len() as u64 / 3,
            Value::Bytes(bytes) => 4 + bytes.len() as u64 / 3,
            _ => 4 + value.children().map(weight).sum::<u64>(),
        }
    }
    CALL_COST + trial.work + weight(input)
}

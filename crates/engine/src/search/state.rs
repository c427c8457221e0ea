//! The state of one fuzzer: it runs the inputs that the stages propose, and keeps what they teach.
//!
//! Every run goes through here, so that it is paid for in effort and in runs, credited to the
//! strategies that made its input, and sorted: into the corpus if its coverage is new, and into
//! `Pending` if the owner of the fuzzer must look into it.

use super::batch::{Batch, BatchPlan};
use super::comparisons::{Closest, met_features};
use super::corpus::{Corpus, Entry, EntryClass};
use super::generate::Generator;
use super::mutators::{SpliceSources, havoc, reusable_results};
use super::strategies::{Event, Stage, StrategySet};
use super::tally::Tally;
use super::triage::{Buckets, Candidate, CandidateQueue};
use crate::oracle::{Judgement, PairExecutor, Results, RunOptions, Trial};
use fastrand::Rng;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::CoverageSource;
use twinfuzz_value::{FailureKind, Shape, Value};
use twinfuzz_wire::call::INFECTED_PROBE;

/// The effort of a call beside its branches, and of one exchange with the worker.
const CALL_COST: u64 = 25;
pub const ROUND_TRIP_COST: u64 = 1200;
/// How many times as costly a run is when it logs its operands.
const LOGGING_FACTOR: u64 = 6;
/// The effort of passing one part of an input to the worker, and how many bytes cost one more.
const PART_COST: u64 = 4;
const BYTES_PER_COST: u64 = 3;
/// A splice source for `mutated` may be this many times as large as the parent, and a little more.
const SPLICE_SIZE_FACTOR: usize = 3;
const SPLICE_SIZE_SLACK: usize = 8;
const MAX_EXCUSED: usize = 32;
/// The effort without a hang after which caution first falls, which takes about a second.
const FIRST_CALM: u64 = 30_000_000;

/// Inputs to run, each with the strategies that made it.
#[derive(Default)]
pub struct Proposals {
    inputs: Vec<Value>,
    origins: Vec<StrategySet>,
}

impl Proposals {
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    pub fn push(&mut self, input: Value, origin: StrategySet) {
        self.inputs.push(input);
        self.origins.push(origin);
    }

    pub fn append(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.origins.extend(other.origins);
    }
}

/// Inputs that the owner of the fuzzer must look into.
#[derive(Default)]
pub struct Pending {
    pub differences: CandidateQueue,
    /// Inputs on which upstream gave no answer: every timeout, which may only be slowness, and the
    /// first failure of each other kind.
    pub unanswered: Vec<Candidate>,
    /// In a directed search, inputs whose disagreement a tolerance or a deviation excused.
    pub excused: Vec<Value>,
}

/// The probe that the mutant of a directed search stands behind.
#[derive(Clone, Copy)]
pub struct TargetProbe {
    pub source: CoverageSource,
    pub probe: u32,
}

/// How strongly large numbers are avoided. It rises with each hang of upstream, and falls again
/// after a calm. Each calm must be twice as long as the last, so few hangs are paid for twice.
#[derive(Default)]
struct Caution {
    level: usize,
    falls: u32,
    /// The fuzzer's effort when the level last changed.
    since: u64,
}

impl Caution {
    fn raise(&mut self, effort: u64) {
        self.level += 1;
        self.since = effort;
    }

    fn level_at(&mut self, effort: u64) -> usize {
        if self.level > 0 && (effort - self.since) >> self.falls >= FIRST_CALM {
            self.level -= 1;
            self.falls += 1;
            self.since = effort;
        }
        self.level
    }
}

pub struct FuzzerState {
    domain: Arc<Shape>,
    generator: Generator,
    corpus: Corpus,
    /// The indices of the entries whose comparisons the cmplog stage has yet to look at.
    unlogged: Vec<usize>,
    options: RunOptions,
    target: Option<TargetProbe>,
    /// The known causes. Differences that they explain are passed over.
    buckets: Arc<Buckets>,
    pending: Pending,
    tally: Tally,
    runs_left: u64,
    effort: u64,
    caution: Caution,
    /// The stage that runs are credited to, if one is under way.
    stage: StrategySet,
    /// During `track_closest`, the best input so far.
    closest: Option<Closest>,
    /// The buffers of `run_havoc`, kept for their allocations.
    batch: Batch,
    origins: Vec<StrategySet>,
}

impl FuzzerState {
    pub fn new(generator: &Generator, seed: u64, target: Option<TargetProbe>) -> Self {
        let mut generator = generator.clone();
        generator.rng.seed(seed);
        Self {
            domain: generator.domain.clone(),
            generator,
            corpus: Corpus::default(),
            unlogged: Vec::new(),
            options: RunOptions {
                stop_at_hang: true,
                ..RunOptions::default()
            },
            target,
            buckets: Arc::default(),
            pending: Pending::default(),
            tally: Tally::default(),
            runs_left: u64::MAX,
            effort: 0,
            caution: Caution::default(),
            stage: StrategySet::EMPTY,
            closest: None,
            batch: Batch::default(),
            origins: Vec::new(),
        }
    }

    pub fn domain(&self) -> Arc<Shape> {
        self.domain.clone()
    }

    pub fn generator(&mut self) -> &mut Generator {
        &mut self.generator
    }

    pub fn rng(&mut self) -> &mut Rng {
        &mut self.generator.rng
    }

    pub fn corpus(&self) -> &Corpus {
        &self.corpus
    }

    /// For the scheduler's random choices, and to add what other jobs have found.
    pub fn corpus_and_rng(&mut self) -> (&mut Corpus, &mut Rng) {
        (&mut self.corpus, &mut self.generator.rng)
    }

    /// The options of every run that it makes.
    pub fn options(&mut self) -> &mut RunOptions {
        &mut self.options
    }

    pub fn pending(&mut self) -> &mut Pending {
        &mut self.pending
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn effort(&self) -> u64 {
        self.effort
    }

    pub fn runs_left(&self) -> u64 {
        self.runs_left
    }

    pub fn set_runs_left(&mut self, runs: u64) {
        self.runs_left = runs;
    }

    pub fn set_buckets(&mut self, buckets: Arc<Buckets>) {
        self.buckets = buckets;
    }

    /// Makes large numbers rarer for a while, because upstream has hung.
    pub fn raise_caution(&mut self) {
        self.caution.raise(self.effort);
        self.generator.caution = self.caution.level;
        tracing::debug!(
            level = self.caution.level,
            "avoiding large numbers after a hang"
        );
    }

    /// Whether its runs or its time are used up.
    pub fn is_out_of_budget(&self) -> bool {
        self.runs_left == 0
            || self
                .options
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether something is pending that must be looked into before more inputs run.
    pub fn needs_review(&self) -> bool {
        !self.pending.unanswered.is_empty()
            || (self.options.stop_at_difference && !self.pending.differences.is_empty())
            || self.pending.differences.has_hang()
    }

    fn must_pause(&self) -> bool {
        self.needs_review() || self.is_out_of_budget()
    }

    /// Runs `turn` as a turn of `stage`, which gets the credit for its inputs.
    pub fn in_stage(
        &mut self,
        stage: Stage,
        turn: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.generator.allows_long = matches!(stage, Stage::LongHavoc | Stage::LongSequences);
        self.generator.caution = self.caution.level_at(self.effort);
        self.stage = StrategySet::of(stage);
        let result = turn(self);
        self.stage = StrategySet::EMPTY;
        result
    }

    /// Runs `moves`, and returns the closest of `start` and all the inputs that they ran logged.
    pub fn track_closest(
        &mut self,
        start: &Closest,
        moves: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Closest> {
        self.closest = Some(start.clone());
        let result = moves(self);
        let reached = self.closest.take();
        result.map(|()| reached.unwrap_or_else(|| start.clone()))
    }

    /// Of the `window` newest entries that have not been taken yet, takes the one of the lowest
    /// `rank`. Among equals that is the newest.
    pub fn take_unlogged<K: Ord>(
        &mut self,
        window: usize,
        rank: impl Fn(&Corpus, &Entry) -> K,
    ) -> Option<Arc<Entry>> {
        let entries = self.corpus.entries();
        let newest_first = (0..self.unlogged.len()).rev().take(window);
        let at = newest_first.min_by_key(|&at| rank(&self.corpus, &entries[self.unlogged[at]]))?;
        Some(entries[self.unlogged.remove(at)].clone())
    }

    /// `count` copies of `parent`, each mutated by havoc.
    pub fn mutated(&mut self, parent: &Value, count: usize) -> Proposals {
        let largest = SPLICE_SIZE_SLACK + SPLICE_SIZE_FACTOR * parent.size();
        let mut children = Proposals::default();
        for _ in 0..count {
            let other = match self.corpus.any(&mut self.generator.rng) {
                Some(entry) if entry.input.size() <= largest => &entry.input,
                _ => parent,
            };
            let sources = SpliceSources::new(parent, other);
            let mut child = Value::Null;
            let origin = havoc(&mut self.generator, &self.domain, sources, &mut child);
            children.push(child, origin);
        }
        children
    }

    /// Makes and runs one batch of havoc. This is the hot path of the search.
    pub fn run_havoc(&mut self, executor: &mut PairExecutor, plan: BatchPlan) -> Result<()> {
        if self.must_pause() {
            return Ok(());
        }
        let domain = self.domain();
        let mut batch = std::mem::take(&mut self.batch);
        let mut origins = std::mem::take(&mut self.origins);
        batch.refill(plan, &mut self.corpus, &mut self.generator.rng);
        batch.truncate(self.most_inputs());
        let results = executor.run_each(
            &mut batch.inputs(&domain, &mut self.generator, &mut origins),
            &self.options,
        )?;
        self.pay(&results, 1);
        let remake = |generator: &mut Generator, index| {
            Cow::Owned(batch.make(index, &domain, generator).0.clone())
        };
        self.record(&results, remake, |index| origins[index]);
        self.batch = batch;
        self.origins = origins;
        Ok(())
    }

    /// Runs as many of `inputs` as it may, and returns how many that was.
    pub fn run(&mut self, executor: &mut PairExecutor, inputs: &[Value]) -> Result<usize> {
        let results = self.execute(executor, inputs, |_| StrategySet::EMPTY, false)?;
        Ok(results.judgements.len())
    }

    /// Runs as many of `inputs` as it may with operands logged, and returns a trial for each.
    pub fn run_logged(
        &mut self,
        executor: &mut PairExecutor,
        inputs: &[Value],
        origin: StrategySet,
    ) -> Result<Vec<Trial>> {
        Ok(self.execute(executor, inputs, |_| origin, true)?.trials)
    }

    /// Runs a known input again to see what it compares. `None` if no input may run now.
    pub fn log_operands(
        &mut self,
        executor: &mut PairExecutor,
        input: &Value,
    ) -> Result<Option<Trial>> {
        let inputs = std::slice::from_ref(input);
        Ok(self.run_logged(executor, inputs, StrategySet::EMPTY)?.pop())
    }

    /// Runs as many of `proposals` as it may. Only a `logged` run returns a trial for each.
    pub fn run_proposals(
        &mut self,
        executor: &mut PairExecutor,
        proposals: &Proposals,
        logged: bool,
    ) -> Result<Vec<Trial>> {
        let origin = |index| proposals.origins[index];
        Ok(self
            .execute(executor, &proposals.inputs, origin, logged)?
            .trials)
    }

    /// Runs an input that is too long for the corpus. Only a difference is kept, and not a hang: a
    /// side that is merely slow on such an input is not wrong.
    pub fn run_long(
        &mut self,
        executor: &mut PairExecutor,
        input: &Value,
        time_limit: Duration,
    ) -> Result<Trial> {
        let options = RunOptions {
            time_limit: Some(time_limit),
            ..RunOptions::default()
        };
        let trial = executor.try_one(input, &options)?;
        let origin = StrategySet::of(Stage::LongInputs);
        self.runs_left -= 1;
        self.tally.executions += 1;
        self.tally.strategies.credit(origin, Event::Ran);
        if trial.judgement.is_difference() && !trial.hung() {
            self.pending.differences.add(input, &trial);
            self.tally.strategies.credit(origin, Event::Differed);
        }
        Ok(trial)
    }

    /// Learns from stored inputs that its owner has run. They cost it no effort and no runs.
    pub fn absorb(&mut self, inputs: &[Value], results: &Results) {
        self.record(
            results,
            |_, index| Cow::Borrowed(&inputs[index]),
            |_| StrategySet::EMPTY,
        );
    }

    fn most_inputs(&self) -> usize {
        self.runs_left.try_into().unwrap_or(usize::MAX)
    }

    fn execute(
        &mut self,
        executor: &mut PairExecutor,
        inputs: &[Value],
        origin_at: impl Fn(usize) -> StrategySet,
        logged: bool,
    ) -> Result<Results> {
        if inputs.is_empty() || self.must_pause() {
            return Ok(Results::default());
        }
        let inputs = &inputs[..inputs.len().min(self.most_inputs())];
        let options = RunOptions {
            trace: logged,
            report_all: logged,
            ..self.options
        };
        let results = executor.run(inputs, &options)?;
        self.pay(&results, if logged { LOGGING_FACTOR } else { 1 });
        self.record(
            &results,
            |_, index| Cow::Borrowed(&inputs[index]),
            origin_at,
        );
        if logged && let Some(closest) = &mut self.closest {
            for trial in &results.trials {
                closest.consider(&inputs[trial.index], trial);
            }
        }
        Ok(results)
    }

    fn pay(&mut self, results: &Results, factor: u64) {
        let count = results.judgements.len() as u64;
        self.runs_left -= count;
        self.effort += ROUND_TRIP_COST + (results.work + CALL_COST * count) * factor;
    }

    /// Counts and sorts the results of a run. `input_at` is asked only for the few that matter.
    fn record<'a>(
        &mut self,
        results: &Results,
        mut input_at: impl FnMut(&mut Generator, usize) -> Cow<'a, Value>,
        origin_at: impl Fn(usize) -> StrategySet,
    ) {
        let tries = results.judgements.len() as u64;
        self.tally.executions += tries;
        for (index, &judgement) in results.judgements.iter().enumerate() {
            self.tally
                .strategies
                .credit(self.stage | origin_at(index), Event::Ran);
            if self.tally.count(judgement) {
                let input = input_at(&mut self.generator, index);
                self.tally.keep(judgement, input.into_owned());
            }
        }
        for trial in &results.trials {
            let class = self.classify(trial);
            let met = met_features(trial);
            let is_novel =
                self.corpus.is_novel(&trial.features, class) || self.corpus.is_novel(&met, class);
            // The children of an input that killed the worker would mostly do so too.
            let is_kept =
                is_novel && !trial.was_cut_off() && trial.judgement != Judgement::Exhausted;
            let is_ordinary = matches!(
                trial.judgement,
                Judgement::Agreed | Judgement::BothFailed | Judgement::OutOfDomain
            );
            if is_ordinary && !is_kept {
                continue;
            }
            let input = input_at(&mut self.generator, trial.index);
            let origin = self.stage | origin_at(trial.index);
            self.add_to_pending(&input, trial, origin);
            if is_kept && !self.buckets.is_dead_end(&input, trial, &self.corpus) {
                let upstream = trial.outcomes.as_ref().map(|[upstream, _]| upstream);
                let entry = Entry {
                    class,
                    features: [&trial.features[..], &met].concat(),
                    cost: cost(&input, trial),
                    results: upstream.map(reusable_results).unwrap_or_default(),
                    input: input.into_owned(),
                };
                if let Some(index) = self.corpus.add(Arc::new(entry)) {
                    self.unlogged.push(index);
                    self.tally.strategies.credit(origin, Event::Kept);
                }
            }
        }
    }

    fn add_to_pending(&mut self, input: &Value, trial: &Trial, origin: StrategySet) {
        let pending = &mut self.pending;
        match trial.judgement {
            Judgement::Exhausted => {
                let cut_off_of = |it: &Trial| it.upstream_failure().map(|it| it.cut_off());
                let Some(cut_off) = cut_off_of(trial) else {
                    return;
                };
                *self.tally.exhausted.entry(cut_off.clone()).or_default() += 1;
                let is_alike = |it: &Candidate| cut_off_of(&it.trial).as_ref() == Some(&cut_off);
                if cut_off.kind == FailureKind::Timeout || !pending.unanswered.iter().any(is_alike)
                {
                    pending.unanswered.push(Candidate::new(input, trial));
                }
            }
            Judgement::Differ | Judgement::Falsified
                if self.buckets.wants(&self.domain, input, trial) =>
            {
                pending.differences.add(input, trial);
                self.tally.strategies.credit(origin, Event::Differed);
            }
            Judgement::Tolerated | Judgement::Rounding | Judgement::Deviation(_)
                if self.target.is_some() && pending.excused.len() < MAX_EXCUSED =>
            {
                pending.excused.push(input.clone());
            }
            _ => {}
        }
    }

    pub fn classify(&self, trial: &Trial) -> EntryClass {
        let reached = |source, probe| {
            trial
                .features
                .iter()
                .any(|feature| feature.probe(source) == Some(probe))
        };
        match (trial.judgement, self.target) {
            (Judgement::Differ | Judgement::Falsified | Judgement::Exhausted, _) => {
                EntryClass::Differing
            }
            (Judgement::Deviation(_) | Judgement::Rounding, _) => EntryClass::Excused,
            (_, Some(target)) if reached(target.source, INFECTED_PROBE) => EntryClass::Infected,
            (_, Some(target)) if reached(target.source, target.probe) => EntryClass::Valid,
            (Judgement::Agreed | Judgement::Tolerated, None) => EntryClass::Valid,
            _ => EntryClass::Invalid,
        }
    }
}

/// The effort of one run of `input`: the call, its branches, and passing the input to the worker.
pub fn cost(input: &Value, trial: &Trial) -> u64 {
    fn passing(value: &Value) -> u64 {
        PART_COST
            + match value {
                Value::Text(text) => text.len() as u64 / BYTES_PER_COST,
                Value::Bytes(bytes) => bytes.len() as u64 / BYTES_PER_COST,
                _ => value.children().map(passing).sum(),
            }
    }
    CALL_COST + trial.work + passing(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caution_falls_after_a_calm_and_each_calm_must_be_longer() {
        let mut caution = Caution::default();
        caution.raise(0);
        caution.raise(5);
        let calms = [
            FIRST_CALM - 1,
            FIRST_CALM,
            3 * FIRST_CALM - 1,
            3 * FIRST_CALM,
            99 * FIRST_CALM,
        ];
        assert_eq!(
            calms.map(|calm| caution.level_at(5 + calm)),
            [2, 1, 1, 0, 0]
        );
    }
}

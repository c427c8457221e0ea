//! One search of a pair, over one or more jobs.
//!
//! The jobs fuzz in parallel for a round of about a tenth of a second. Between rounds, the search
//! shares their new corpus entries and triages what they have pending.

use super::comparisons::GOLDEN_RATIO;
use super::corpus::{Corpus, EntryClass};
use super::enumerate::every_input;
use super::findings::{Difference, Findings, Incident, Lead, Settings, Standing};
use super::fuzzer::Fuzzer;
use super::generate::Generator;
use super::long_inputs::try_long_inputs;
use super::state::FuzzerState;
use super::strategies::{StrategyCounts, StrategySet};
use super::tally::{Tally, WITNESSES};
use super::triage::{Candidate, Triage};
use super::undefined;
use crate::oracle::{Judgement, PairExecutor, Results, RunOptions, Trial};
use crate::pair::Pair;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::Result;
use twinfuzz_base::parallel::each;
use twinfuzz_value::{CutOff, FailureKind, Value};

/// The effort of one job in a round, which takes about a tenth of a second.
const ROUND_EFFORT: u64 = 3_000_000;
/// With fewer runs than this, more workers are not worth starting.
const FEWEST_RUNS_FOR_JOBS: u64 = 1000;
/// After this many, a stored input that differs is repeated from a fresh state of the worker,
/// rather than confirmed in new processes.
const MOST_CONFIRMED: usize = 40;
/// A timeout that is not confirmed may be an accident of load. From this many on, they are taken to
/// come from the inputs, and raise caution as a hang does.
const SLOW_CALLS_FOR_CAUTION: u64 = 3;

/// Long inputs are tried once this many others have run, or a quarter of the runs or time is used.
const RUNS_BEFORE_LONG_INPUTS: u64 = 100_000;
/// Until then, each round holds back one part in this many of the runs that are left.
const LONG_INPUTS_RUN_SHARE: u64 = 8;
/// They get one part in this many of the time, within these bounds.
const LONG_INPUTS_TIME_SHARE: u32 = 20;
const LEAST_LONG_INPUTS_TIME: Duration = Duration::from_millis(250);
const MOST_LONG_INPUTS_TIME: Duration = Duration::from_secs(3);

type OnDifference<'a> = Box<dyn FnMut(&Difference) -> Result<()> + 'a>;

struct Job {
    fuzzer: Fuzzer,
    executor: PairExecutor,
    /// How many of its corpus entries the other jobs have been offered.
    shared: usize,
}

impl Job {
    fn new(generator: &Generator, seed: u64, executor: PairExecutor) -> Self {
        Self {
            fuzzer: Fuzzer::new(FuzzerState::new(generator, seed, None)),
            executor,
            shared: 0,
        }
    }

    /// Fuzzes until this job or another ends the round. Returns the edges reached after each turn,
    /// with the time that `seconds` gave then.
    fn run_round(
        &mut self,
        is_over: &AtomicBool,
        seconds: impl Fn() -> f64,
    ) -> Result<Vec<(f64, usize)>> {
        let until = self.fuzzer.state.effort() + ROUND_EFFORT;
        let mut timeline = Vec::new();
        while !self.fuzzer.is_finished() && !is_over.load(Relaxed) {
            self.fuzzer
                .step(&mut self.executor)
                .inspect_err(|_| is_over.store(true, Relaxed))?;
            let state = &mut self.fuzzer.state;
            timeline.push((seconds(), state.corpus().edge_count()));
            if state.effort() >= until
                || state.needs_review()
                || state.pending().differences.is_full()
            {
                is_over.store(true, Relaxed);
            }
        }
        Ok(timeline)
    }
}

/// A domain that is small enough to be tried in full.
struct SmallDomain {
    all: Vec<Value>,
    /// Those that no stored input has been.
    untried: FxHashSet<Value>,
}

/// What came of repeating an input on which upstream gave no answer.
enum Repetition {
    Unanswered,
    /// Upstream answered this time, and the sides differ.
    Differed(Box<Candidate>),
    Answered,
    /// Upstream answered this time, but calls have been too slow too often for an accident.
    OftenSlow,
}

pub struct Search<'a> {
    pair: &'a Pair,
    settings: Settings,
    control: Control,
    generator: Generator,
    /// The first is there from the start, runs the stored inputs, and stands for all in reports.
    jobs: Vec<Job>,
    triage: Triage<'a>,
    on_difference: OnDifference<'a>,
    small_domain: Option<SmallDomain>,
    follows_probes: bool,
    rounds: u64,
    runs_left: u64,
    /// The time spent on fuzzing, without that of triage, and the time at which it ends.
    elapsed: Duration,
    time_limit: Duration,
    /// Whether long inputs are yet to be tried.
    awaits_long_inputs: bool,
    exhausted: Vec<Incident>,
    /// How many calls ran out of time, and answered when they were given more.
    slow_calls: u64,
    /// How many stored inputs have been confirmed.
    confirmed: usize,
    timeline: Vec<(f64, usize)>,
}

impl<'a> Search<'a> {
    /// `on_difference` hears of each difference as soon as it is shrunk and confirmed.
    pub fn new(
        pair: &'a Pair,
        settings: Settings,
        control: &Control,
        on_difference: impl FnMut(&Difference) -> Result<()> + 'a,
    ) -> Result<Self> {
        let generator = Generator::new(pair)?;
        let job = Job::new(
            &generator,
            settings.seed,
            PairExecutor::start(pair, control)?,
        );
        let small_domain = every_input(&pair.domain).map(|all| SmallDomain {
            untried: all.iter().cloned().collect(),
            all,
        });
        Ok(Self {
            pair,
            settings,
            control: control.clone(),
            triage: Triage::new(pair, generator.clone(), &settings, control),
            generator,
            jobs: vec![job],
            on_difference: Box::new(on_difference),
            awaits_long_inputs: small_domain.is_none(),
            small_domain,
            follows_probes: false,
            rounds: 0,
            runs_left: settings.runs.unwrap_or(u64::MAX),
            elapsed: Duration::ZERO,
            time_limit: settings.time,
            exhausted: Vec::new(),
            slow_calls: 0,
            confirmed: 0,
            timeline: Vec::new(),
        })
    }

    /// Whether `--fail-fast` has ended it.
    pub fn has_failed_fast(&self) -> bool {
        self.settings.fail_fast && self.has_differences()
    }

    pub fn has_differences(&self) -> bool {
        !self.triage.buckets().is_empty()
    }

    /// How many inputs of its own it has run.
    pub fn runs_made(&self) -> u64 {
        self.settings.runs.unwrap_or(u64::MAX) - self.runs_left
    }

    /// Where its stored inputs run, for a stage of the gate that has a few inputs of its own to
    /// run.
    pub fn executor(&mut self) -> &mut PairExecutor {
        &mut self.jobs[0].executor
    }

    fn main_corpus(&self) -> &Corpus {
        self.jobs[0].fuzzer.state.corpus()
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> + Clone {
        self.jobs.iter().map(|job| job.fuzzer.state.tally())
    }

    /// Runs each lead from a fresh state, and files it as what it then turns out to be.
    pub fn triage(&mut self, leads: &[Lead]) -> Result<()> {
        for lead in leads {
            if matches!(lead, Lead::UpstreamCutOff(_, cut_off) if self.knows_exhaustion(cut_off)) {
                continue;
            }
            self.executor().reset()?;
            self.absorb(std::slice::from_ref(lead.input()))?;
        }
        if !self.has_differences()
            && let Some(lead) = leads.iter().find(|lead| matches!(lead, Lead::Differed(_)))
        {
            self.triage.note_flaky(lead.input());
        }
        self.explain_flaky(&[])
    }

    fn explain_flaky(&mut self, earlier: &[Value]) -> Result<()> {
        let corpus = self.jobs[0].fuzzer.state.corpus();
        self.triage.explain_flaky(corpus, earlier)
    }

    fn knows_exhaustion(&self, cut_off: &CutOff) -> bool {
        self.exhausted
            .iter()
            .any(|incident| incident.failure.cut_off() == *cut_off)
    }

    /// Lets probes guide every job too. They tell apart lines that the compiler merged into one
    /// edge.
    pub fn follow_probes(&mut self) {
        self.follows_probes = true;
    }

    /// Runs stored inputs, which must be in the domain. Neither `--time` nor `--runs` counts them.
    pub fn absorb(&mut self, mut inputs: &[Value]) -> Result<()> {
        while !inputs.is_empty() && !self.has_failed_fast() {
            let ran = self.run_stored(inputs, false)?.judgements.len();
            inputs = &inputs[ran..];
        }
        Ok(())
    }

    /// As `absorb`, with a trial for each input, in order. Each difference among them is confirmed.
    pub fn replay(&mut self, inputs: &[Value]) -> Result<Vec<Trial>> {
        let mut all = Vec::new();
        while all.len() < inputs.len() {
            for trial in self.run_stored(&inputs[all.len()..], true)?.trials {
                let index = all.len();
                all.push(Trial {
                    index,
                    ..self.confirm_stored(&inputs[index], trial)?
                });
            }
        }
        self.explain_flaky(inputs)?;
        Ok(all)
    }

    /// Repeats a trial that differed or hung, and returns the repetition in its place.
    fn confirm_stored(&mut self, input: &Value, trial: Trial) -> Result<Trial> {
        if !trial.judgement.is_difference() && !trial.hung() {
            return Ok(trial);
        }
        self.confirmed += 1;
        let again = if self.confirmed <= MOST_CONFIRMED {
            PairExecutor::confirm(self.pair, input, &self.control)?
        } else {
            self.executor().reset()?;
            self.executor().try_one(input, &RunOptions::default())?
        };
        if !again.judgement.is_difference() && !trial.hung() {
            self.triage.note_flaky(input);
        }
        Ok(again)
    }

    /// Runs `inputs` up to the first that hangs.
    fn run_stored(&mut self, inputs: &[Value], report_all: bool) -> Result<Results> {
        let options = RunOptions {
            report_all,
            stop_at_hang: true,
            ..RunOptions::default()
        };
        let results = self.executor().run(inputs, &options)?;
        self.jobs[0].fuzzer.state.absorb(inputs, &results);
        if let Some(small_domain) = &mut self.small_domain {
            for input in &inputs[..results.judgements.len()] {
                small_domain.untried.remove(input);
            }
        }
        self.review()?;
        self.explain_flaky(inputs)?;
        Ok(results)
    }

    /// Searches until the time or the runs are used up.
    pub fn explore(&mut self) -> Result<()> {
        while !self.is_over() {
            self.round()?;
        }
        Ok(())
    }

    /// Searches for `time` more, whatever `--time` is, or until the runs are used up.
    pub fn explore_for(&mut self, time: Duration) -> Result<()> {
        self.time_limit = self.elapsed + time;
        self.explore()
    }

    /// How far it has come. `None` if no more time would be of any use to it.
    pub fn standing(&self) -> Option<Standing> {
        if self.runs_left == 0 || self.has_failed_fast() || self.is_exhaustive() {
            return None;
        }
        let (last_growth, _) = self.timeline.last().copied().unwrap_or_default();
        Some(Standing {
            is_growing: last_growth > self.elapsed.as_secs_f64() / 2.0,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Ends its workers until they are needed again.
    pub fn suspend(&mut self) {
        for job in &mut self.jobs {
            job.executor.suspend();
        }
        self.triage.suspend();
    }

    /// Searches for one round, and returns the inputs that reached something new without differing.
    /// Returns `None` once the search is over.
    pub fn step(&mut self) -> Result<Option<Vec<Value>>> {
        if self.is_over() {
            return Ok(None);
        }
        let known = self.main_corpus().entries().len();
        self.round()?;
        Ok(Some(self.agreeing_entries(known).cloned().collect()))
    }

    /// The inputs of the corpus that did not differ, from the entry at `first` on.
    fn agreeing_entries(&self, first: usize) -> impl Iterator<Item = &Value> {
        let entries = self.main_corpus().entries()[first..].iter();
        entries
            .filter(|entry| entry.class != EntryClass::Differing)
            .map(|entry| &entry.input)
    }

    fn is_over(&self) -> bool {
        self.runs_left == 0
            || self.elapsed >= self.time_limit
            || self.has_failed_fast()
            || self.is_exhaustive()
    }

    fn is_exhaustive(&self) -> bool {
        self.small_domain
            .as_ref()
            .is_some_and(|domain| domain.untried.is_empty())
            || self.jobs.iter().all(|job| job.fuzzer.has_enumerated_all())
    }

    /// Starts the other jobs, and deals out a small domain among all of them.
    fn start(&mut self) -> Result<()> {
        let count = if self.runs_left < FEWEST_RUNS_FOR_JOBS {
            1
        } else {
            self.settings.jobs
        };
        let executors = each(1..count, |_| PairExecutor::start(self.pair, &self.control))?;
        for (number, executor) in (1_u64..).zip(executors) {
            let seed = self.settings.seed ^ number.wrapping_mul(GOLDEN_RATIO);
            self.jobs.push(Job::new(&self.generator, seed, executor));
        }
        // The new jobs have yet to be offered the stored inputs.
        self.jobs[0].shared = 0;
        let (corpus, rng) = self.jobs[0].fuzzer.state.corpus_and_rng();
        corpus.mark_explored();
        if let Some(SmallDomain { all, untried }) = &self.small_domain {
            let mut inputs: Vec<Value> = all
                .iter()
                .filter(|input| untried.contains(input))
                .cloned()
                .collect();
            // With a random order, a run that is cut short has seen a fair sample.
            rng.shuffle(&mut inputs);
            let share = inputs.len().div_ceil(self.jobs.len());
            for job in &mut self.jobs {
                let own = inputs.split_off(inputs.len().saturating_sub(share));
                job.fuzzer.enumerate(Some(own));
            }
        }
        tracing::debug!(
            seed = self.settings.seed,
            jobs = self.jobs.len(),
            corpus = self.main_corpus().entries().len(),
            small_domain = self.small_domain.as_ref().map(|domain| domain.all.len()),
            "search started"
        );
        if self.generator.disabled != StrategySet::EMPTY {
            tracing::debug!(strategies = ?self.generator.disabled.names(), "switched off");
        }
        self.review()
    }

    fn round(&mut self) -> Result<()> {
        self.rounds += 1;
        if self.rounds == 1 {
            self.start()?;
        }
        let start = Instant::now();
        let undealt = self.prepare_jobs(start);
        let is_over = AtomicBool::new(false);
        let earlier = self.elapsed;
        let seconds = || (earlier + start.elapsed()).as_secs_f64();
        let timelines = each(self.jobs.iter_mut(), |job| job.run_round(&is_over, seconds));
        self.elapsed += start.elapsed();
        let unused: u64 = self
            .jobs
            .iter()
            .map(|job| job.fuzzer.state.runs_left())
            .sum();
        self.runs_left = undealt + unused;
        self.timeline.extend(timelines?.swap_remove(0));
        if self.awaits_long_inputs && self.are_long_inputs_due() {
            self.try_long_inputs()?;
        }
        self.review()?;
        self.explain_flaky(&[])?;
        self.report_progress();
        Ok(())
    }

    /// Gives each job its options and its share of the runs for a round that begins at `start`.
    /// Returns the runs that no job got.
    fn prepare_jobs(&mut self, start: Instant) -> u64 {
        let held_back = if self.awaits_long_inputs {
            self.runs_left / LONG_INPUTS_RUN_SHARE
        } else {
            0
        };
        let mut runs = self.runs_left - held_back;
        let count = self.jobs.len();
        for (at, Job { fuzzer, .. }) in self.jobs.iter_mut().enumerate() {
            let share = if fuzzer.has_enumerated_all() {
                0
            } else {
                runs.div_ceil((count - at) as u64)
            };
            runs -= share;
            fuzzer.state.set_runs_left(share);
            let options = fuzzer.state.options();
            options.deadline = start.checked_add(self.time_limit - self.elapsed);
            options.probe = self.follows_probes;
            options.stop_at_difference = self.settings.fail_fast;
            options.time_limit = self.triage.time_limit();
        }
        held_back + runs
    }

    fn report_progress(&mut self) {
        let seconds = self.elapsed.as_secs_f64();
        let edges = self.main_corpus().edge_count();
        self.timeline.push((seconds, edges));
        self.timeline.dedup_by_key(|&mut (_, edges)| edges);
        let executions = self.tallies().map(|tally| tally.executions).sum();
        let corpus = self.main_corpus().entries().len();
        let differences = self.triage.buckets().len();
        // The log gets ever rarer lines, so that it stays short however long the search is.
        if self.rounds.is_power_of_two() {
            tracing::debug!(
                seconds,
                executions,
                corpus,
                edges,
                differences,
                "search progress"
            );
        }
        self.control.report(Progress::Search {
            executions,
            seconds,
            corpus,
            differences,
        });
    }

    fn are_long_inputs_due(&self) -> bool {
        let has_used_a_quarter =
            self.runs_made() >= self.runs_left / 3 || self.elapsed >= self.settings.time / 4;
        has_used_a_quarter || self.runs_made() >= RUNS_BEFORE_LONG_INPUTS
    }

    fn try_long_inputs(&mut self) -> Result<()> {
        self.awaits_long_inputs = false;
        // They are slow to shrink, and a port that is known to differ cannot pass anyway.
        let is_pending = |job: &mut Job| !job.fuzzer.state.pending().differences.is_empty();
        if self.has_differences() || self.jobs.iter_mut().any(is_pending) {
            return Ok(());
        }
        let start = Instant::now();
        let budget = (self.settings.time / LONG_INPUTS_TIME_SHARE)
            .clamp(LEAST_LONG_INPUTS_TIME, MOST_LONG_INPUTS_TIME);
        let Job {
            fuzzer, executor, ..
        } = &mut self.jobs[0];
        fuzzer.state.set_runs_left(self.runs_left);
        try_long_inputs(&mut fuzzer.state, executor, self.pair.limits.time, budget)?;
        self.runs_left = fuzzer.state.runs_left();
        self.elapsed += start.elapsed();
        tracing::debug!(elapsed = ?start.elapsed(), "tried long inputs");
        Ok(())
    }

    /// Shares the jobs' new entries, and triages all that they have pending.
    fn review(&mut self) -> Result<()> {
        self.share_entries();
        let mut candidates = Vec::new();
        for job in &mut self.jobs {
            candidates.extend(job.fuzzer.state.pending().differences.take());
        }
        for job in 0..self.jobs.len() {
            for unanswered in std::mem::take(&mut self.jobs[job].fuzzer.state.pending().unanswered)
            {
                let hung = unanswered.trial.hung();
                match self.repeat_unanswered(unanswered)? {
                    Repetition::Differed(candidate) => candidates.push(*candidate),
                    Repetition::Unanswered | Repetition::OftenSlow if hung => {
                        self.jobs[job].fuzzer.state.raise_caution()
                    }
                    _ => {}
                }
            }
        }
        let corpus = self.jobs[0].fuzzer.state.corpus();
        self.triage.catch_up(corpus, self.runs_made());
        candidates.sort_by(|a, b| self.pair.domain.by_simplicity(&a.input, &b.input));
        for candidate in &candidates {
            if self.has_failed_fast() {
                break;
            }
            for difference in self.triage.examine(candidate, corpus)? {
                (self.on_difference)(&difference)?;
            }
        }
        for job in &mut self.jobs {
            job.fuzzer.state.set_buckets(self.triage.buckets().clone());
        }
        Ok(())
    }

    /// Repeats in new processes an input on which upstream gave no answer, unless that kind of
    /// failure has been confirmed before.
    fn repeat_unanswered(&mut self, Candidate { input, trial }: Candidate) -> Result<Repetition> {
        if trial
            .upstream_failure()
            .is_some_and(|failure| self.knows_exhaustion(&failure.cut_off()))
        {
            return Ok(Repetition::Unanswered);
        }
        let again = PairExecutor::confirm(self.pair, &input, &self.control)?;
        tracing::debug!(hung = trial.hung(), now = ?again.judgement, "repeated unanswered input");
        if again.judgement.is_difference() {
            return Ok(Repetition::Differed(Box::new(Candidate {
                input,
                trial: again,
            })));
        }
        if again.judgement == Judgement::Exhausted && again.hung() {
            self.triage.note_confirmed_hang();
        }
        if again.judgement == Judgement::Exhausted
            && let Some(failure) = again.upstream_failure()
        {
            if !self.knows_exhaustion(&failure.cut_off()) {
                let incident = Incident {
                    input,
                    failure: failure.clone(),
                    count: 0,
                };
                let incident = undefined::minimize(incident, self.pair, &self.control)?;
                self.exhausted.push(incident);
            }
            return Ok(Repetition::Unanswered);
        }
        if !trial.hung() {
            self.triage.note_flaky(&input);
            return Ok(Repetition::Answered);
        }
        self.slow_calls += 1;
        if self.slow_calls >= SLOW_CALLS_FOR_CAUTION {
            return Ok(Repetition::OftenSlow);
        }
        Ok(Repetition::Answered)
    }

    fn share_entries(&mut self) {
        let mut new = Vec::new();
        for job in &self.jobs {
            new.extend_from_slice(&job.fuzzer.state.corpus().entries()[job.shared..]);
        }
        for job in &mut self.jobs {
            let (corpus, _) = job.fuzzer.state.corpus_and_rng();
            for entry in &new {
                if corpus.is_novel(&entry.features, entry.class) {
                    corpus.add(entry.clone());
                }
            }
            job.shared = corpus.entries().len();
        }
    }

    /// On how many different inputs the sides agreed on a value, up to `WITNESSES`.
    fn agreeing_values(&self) -> usize {
        let witnesses = self.tallies().flat_map(|tally| &tally.witnesses);
        witnesses.collect::<FxHashSet<_>>().len().min(WITNESSES)
    }

    /// The inputs that reached something new and did not differ, and enough others to show again
    /// that the search was not vacuous and that each deviation is used.
    pub fn corpus(&mut self) -> Vec<Value> {
        self.share_entries();
        let mut inputs: Vec<&Value> = self.agreeing_entries(0).collect();
        match &self.small_domain {
            // Only the whole domain shows that so few agreements are all there are.
            Some(domain) if self.is_exhaustive() && self.agreeing_values() < WITNESSES => {
                inputs.extend(&domain.all)
            }
            _ => inputs.extend(self.tallies().flat_map(|tally| &tally.witnesses)),
        }
        inputs.extend(self.tallies().flat_map(|tally| &tally.deviating));
        let mut seen = FxHashSet::default();
        inputs.retain(|input| seen.insert(*input));
        inputs.into_iter().cloned().collect()
    }

    /// What has been found so far. It can be asked for after an error or an interruption too.
    pub fn finish(mut self) -> Findings {
        let mut findings = Findings {
            corpus: self.corpus(),
            seconds: self.elapsed.as_secs_f64(),
            exhaustive: self.is_exhaustive(),
            agreeing_values: self.agreeing_values(),
            differences: self.triage.buckets().differences(&self.pair.domain),
            flaky: self.triage.take_flaky(),
            history: self.triage.take_history(),
            exhausted: std::mem::take(&mut self.exhausted),
            deviation_hits: vec![0; self.pair.deviations.len()],
            timeline: std::mem::take(&mut self.timeline),
            ..Findings::default()
        };
        for job in &mut self.jobs {
            job.fuzzer.state.tally().add_to(&mut findings);
            for (class, count) in job.executor.take_classes() {
                *findings.outcomes.entry(class).or_default() += count;
            }
        }
        for incident in &mut findings.exhausted {
            if incident.failure.kind == FailureKind::Timeout {
                incident.count = incident.count.saturating_sub(self.slow_calls);
            }
        }
        let enough = if findings.exhaustive { 1 } else { WITNESSES };
        findings.vacuous = findings.agreeing_values < enough;
        findings
            .timeline
            .push((findings.seconds, self.main_corpus().edge_count()));
        self.log_summary(&findings);
        findings
    }

    fn log_summary(&self, findings: &Findings) {
        // The timeline has a point for each growth of coverage, and one for the end.
        let last_growth = findings.timeline.iter().rev().nth(1);
        tracing::debug!(
            seconds = findings.seconds,
            executions = findings.executions,
            rejected = findings.out_of_domain,
            corpus = self.main_corpus().entries().len(),
            edges = self.main_corpus().edge_count(),
            last_new_edge_at = last_growth.map(|&(seconds, _)| seconds),
            differences = findings.differences.len(),
            "search ended"
        );
        self.triage.log_summary();
        self.jobs[0].fuzzer.log_unsolved();
        StrategyCounts::log_sums(self.tallies().map(|tally| &tally.strategies));
    }
}

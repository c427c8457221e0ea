//! One search: its lanes run in rounds, and between rounds it shares their entries and looks into their suspects.

use super::causes::{Inquiry, Suspect};
use super::enumerate::every_input;
use super::lane::Lane;
use super::long::try_long_inputs;
use super::pool::Standing;
use super::tally::WITNESSES;
use super::{Difference, Findings, Generator, Incident, Lead, Settings};
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::Result;
use twinfuzz_base::parallel::each;
use twinfuzz_value::{FailureKind, Value};

/// About a tenth of a second, in the units of `Coverage::work`.
const ROUND_EFFORT: u64 = 3_000_000;
/// Given inputs past this many differences are repeated from a fresh state, rather than in three new processes.
const MOST_CONFIRMED: usize = 40;

/// Long inputs are tried once this many others have run, or a quarter of the runs or of the time is used.
const RUNS_BEFORE_LONG_INPUTS: u64 = 100_000;
/// They get a twentieth of the time, within these bounds.
const LONG_INPUTS_TIME: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(3)];

type OnDifference<'a> = Box<dyn FnMut(&Difference) -> Result<()> + 'a>;

struct Job {
    lane: Lane,
    executor: PairExecutor,
    /// How many of its entries the other jobs have been offered.
    shared: usize,
}

pub struct Search<'a> {
    pair: &'a Pair,
    settings: Settings,
    control: Control,
    generator: Generator,
    /// The first is there from the start, and runs the stored inputs.
    jobs: Vec<Job>,
    inquiry: Inquiry<'a>,
    on_difference: OnDifference<'a>,
    /// All of a small domain, and those of them that no stored input has been.
    small_domain: Option<(Vec<Value>, FxHashSet<Value>)>,
    started: bool,
    runs_left: u64,
    elapsed: Duration,
    tried_long_inputs: bool,
    exhausted: Vec<Incident>,
    /// Calls that ran out of time, and answered when given more.
    only_slow: u64,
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
        let job = Job {
            lane: Lane::new(&generator, settings.seed),
            executor: PairExecutor::start(pair, control)?,
            shared: 0,
        };
        Ok(Self {
            pair,
            settings,
            control: control.clone(),
            inquiry: Inquiry::new(pair, generator.clone(), !settings.fail_fast, control),
            generator,
            jobs: vec![job],
            on_difference: Box::new(on_difference),
            small_domain: every_input(&pair.domain)
                .map(|all| (all.clone(), all.into_iter().collect())),
            started: false,
            runs_left: settings.runs.unwrap_or(u64::MAX),
            elapsed: Duration::ZERO,
            tried_long_inputs: false,
            exhausted: Vec::new(),
            only_slow: 0,
            confirmed: 0,
            timeline: Vec::new(),
        })
    }

    /// Whether `--fail-fast` has ended it.
    pub fn has_failed_fast(&self) -> bool {
        self.settings.fail_fast && self.has_differences()
    }

    pub fn has_differences(&self) -> bool {
        !self.inquiry.causes.is_empty()
    }

    /// How many inputs of its own it has run.
    pub fn runs_made(&self) -> u64 {
        self.settings.runs.unwrap_or(u64::MAX) - self.runs_left
    }

    /// Where its stored inputs run, for a stage that has a few inputs of its own to run.
    pub fn executor(&mut self) -> &mut PairExecutor {
        &mut self.jobs[0].executor
    }

    /// Runs what a later stage met, each from a fresh state, and files it as what it then turns out to be.
    pub fn triage(&mut self, leads: &[Lead]) -> Result<()> {
        for lead in leads {
            if matches!(lead, Lead::UpstreamCutOff(_, kind) if self.knows_exhaustion(*kind)) {
                continue;
            }
            self.executor().reset()?;
            self.absorb(std::slice::from_ref(lead.input()))?;
        }
        let differed = leads.iter().find(|lead| matches!(lead, Lead::Differed(_)));
        if let (Some(lead), false) = (differed, self.has_differences()) {
            self.inquiry.note_flaky(lead.input());
        }
        Ok(())
    }

    fn knows_exhaustion(&self, kind: FailureKind) -> bool {
        self.exhausted
            .iter()
            .any(|incident| incident.failure.kind == kind)
    }

    /// Lets probes guide it too. They tell apart lines that the compiler merged into one branch.
    pub fn follow_probes(&mut self) {
        self.jobs
            .iter_mut()
            .for_each(|job| job.lane.options.probe = true);
    }

    /// Runs stored inputs, which must be in the domain. Neither `--time` nor `--runs` counts them.
    pub fn absorb(&mut self, mut inputs: &[Value]) -> Result<()> {
        while !inputs.is_empty() && !self.has_failed_fast() {
            let ran = self.run_given(inputs, false)?.0;
            inputs = &inputs[ran..];
        }
        Ok(())
    }

    /// As `absorb`, with a trial for each input, in order. Each difference among them is a confirmed one.
    pub fn replay(&mut self, inputs: &[Value]) -> Result<Vec<Trial>> {
        let mut all = Vec::new();
        while all.len() < inputs.len() {
            for trial in self.run_given(&inputs[all.len()..], true)?.1 {
                let trial = self.confirmed(&inputs[all.len()], trial)?;
                all.push(Trial {
                    index: all.len(),
                    ..trial
                });
            }
        }
        Ok(all)
    }

    fn confirmed(&mut self, input: &Value, trial: Trial) -> Result<Trial> {
        if !trial.judgement.is_difference() && !trial.hung() {
            return Ok(trial);
        }
        self.confirmed += 1;
        let again = if self.confirmed <= MOST_CONFIRMED {
            PairExecutor::confirm(self.pair, input, &self.control)?
        } else {
            self.jobs[0].executor.reset()?;
            self.jobs[0]
                .executor
                .try_one(input, &RunOptions::default())?
        };
        if !again.judgement.is_difference() && !trial.hung() {
            self.inquiry.note_flaky(input);
        }
        Ok(again)
    }

    fn run_given(&mut self, inputs: &[Value], report_all: bool) -> Result<(usize, Vec<Trial>)> {
        let Job { lane, executor, .. } = &mut self.jobs[0];
        let results = executor.run(
            inputs,
            &RunOptions {
                report_all,
                stop_at_hang: true,
                ..RunOptions::default()
            },
        )?;
        lane.take_in(&results, |_, index| Cow::Borrowed(&inputs[index]));
        let ran = results.judgements.len();
        if let Some((_, untried)) = &mut self.small_domain {
            for input in &inputs[..ran] {
                untried.remove(input);
            }
        }
        self.review()?;
        Ok((ran, results.trials))
    }

    /// Searches until the time or the runs are used up.
    pub fn explore(&mut self) -> Result<()> {
        while self.round()? {}
        Ok(())
    }

    /// Searches for a moment. Gives the inputs that reached something new, or `None` once the search is over.
    pub fn step(&mut self) -> Result<Option<Vec<Value>>> {
        let known = self.jobs[0].lane.pool.entries.len();
        let went_on = self.round()?;
        let new = self.jobs[0].lane.pool.entries[known..]
            .iter()
            .filter(|entry| entry.standing != Standing::Differing);
        Ok(went_on.then(|| new.map(|entry| entry.input.clone()).collect()))
    }

    fn start(&mut self) -> Result<()> {
        let count = if self.runs_left < 1000 {
            1
        } else {
            self.settings.jobs
        };
        let (pair, control) = (self.pair, &self.control);
        let executors = each((1..count).collect::<Vec<_>>().iter_mut(), |_| {
            PairExecutor::start(pair, control)
        })?;
        for (number, executor) in (1_u64..).zip(executors) {
            let lane = Lane::new(
                &self.generator,
                self.settings.seed ^ number.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            );
            self.jobs.push(Job {
                lane,
                executor,
                shared: 0,
            });
        }
        self.jobs[0].shared = 0;
        self.jobs[0].lane.pool.is_explored = true;
        if let Some((all, untried)) = &self.small_domain {
            // In no order, so that a run that is cut short has seen a fair sample.
            let mut planned: Vec<Value> = all
                .iter()
                .filter(|input| untried.contains(input))
                .cloned()
                .collect();
            self.jobs[0].lane.generator.rng.shuffle(&mut planned);
            let share = planned.len().div_ceil(self.jobs.len());
            self.jobs.iter_mut().for_each(|job| {
                job.lane.planned = Some(planned.split_off(planned.len().saturating_sub(share)))
            });
        }
        self.review()
    }

    /// False if there was nothing left to do.
    fn round(&mut self) -> Result<bool> {
        if self.runs_left == 0
            || self.elapsed >= self.settings.time
            || self.has_failed_fast()
            || self.is_exhaustive()
        {
            return Ok(false);
        }
        if !std::mem::replace(&mut self.started, true) {
            self.start()?;
        }
        let (start, count) = (Instant::now(), self.jobs.len() as u64);
        // Some runs are held back for the long inputs.
        let held_back = if self.tried_long_inputs || self.small_domain.is_some() {
            0
        } else {
            self.runs_left / 8
        };
        let mut runs = self.runs_left - held_back;
        for (at, Job { lane, .. }) in (0..count).zip(&mut self.jobs) {
            lane.allowance = if lane.is_planned_out() {
                0
            } else {
                runs.div_ceil(count - at)
            };
            runs -= lane.allowance;
            lane.options.deadline = start.checked_add(self.settings.time - self.elapsed);
        }
        let (over, earlier) = (AtomicBool::new(false), self.elapsed);
        let ran = each(self.jobs.iter_mut(), |Job { lane, executor, .. }| {
            let (until, mut growth) = (lane.effort + ROUND_EFFORT, Vec::new());
            while !(lane.is_finished() || over.load(Relaxed)) {
                lane.step(executor)
                    .inspect_err(|_| over.store(true, Relaxed))?;
                growth.push((
                    (earlier + start.elapsed()).as_secs_f64(),
                    lane.pool.places.len(),
                ));
                over.fetch_or(
                    lane.effort >= until || lane.has_news() || lane.suspects.is_full(),
                    Relaxed,
                );
            }
            Ok(growth)
        });
        self.elapsed += start.elapsed();
        self.runs_left =
            held_back + runs + self.jobs.iter().map(|job| job.lane.allowance).sum::<u64>();
        self.timeline.extend(ran?.swap_remove(0));
        self.try_long_inputs_once()?;
        self.review()?;
        let (seconds, pool) = (self.elapsed.as_secs_f64(), &self.jobs[0].lane.pool);
        self.timeline.push((seconds, pool.places.len()));
        self.timeline.dedup_by_key(|&mut (_, places)| places);
        let executions = self.jobs.iter().map(|job| job.lane.tally.executions).sum();
        let (corpus, differences) = (pool.entries.len(), self.inquiry.causes.len());
        self.control.report(Progress::Search {
            executions,
            seconds,
            corpus,
            differences,
        });
        Ok(true)
    }

    fn try_long_inputs_once(&mut self) -> Result<()> {
        let is_due = self.runs_made() >= RUNS_BEFORE_LONG_INPUTS.min(self.runs_left / 3)
            || self.elapsed >= self.settings.time / 4;
        if self.tried_long_inputs || self.small_domain.is_some() || !is_due {
            return Ok(());
        }
        self.tried_long_inputs = true;
        // They are slow to shrink, and a port that is known to differ cannot pass anyway.
        if self.has_differences() || self.jobs.iter().any(|job| !job.lane.suspects.is_empty()) {
            return Ok(());
        }
        let (start, Job { lane, executor, .. }) = (Instant::now(), &mut self.jobs[0]);
        let budget = (self.settings.time / 20).clamp(LONG_INPUTS_TIME[0], LONG_INPUTS_TIME[1]);
        lane.allowance = self.runs_left;
        try_long_inputs(lane, executor, self.pair.limits.time, budget)?;
        self.runs_left = lane.allowance;
        self.elapsed += start.elapsed();
        Ok(())
    }

    fn is_exhaustive(&self) -> bool {
        self.small_domain
            .as_ref()
            .is_some_and(|(_, untried)| untried.is_empty())
            || self.jobs.iter().all(|job| job.lane.is_planned_out())
    }

    fn review(&mut self) -> Result<()> {
        self.share();
        let mut suspects: Vec<Suspect> = self
            .jobs
            .iter_mut()
            .flat_map(|job| job.lane.suspects.take())
            .collect();
        for at in 0..self.jobs.len() {
            for suspect in std::mem::take(&mut self.jobs[at].lane.exhausting) {
                self.jobs[at].lane.generator.caution += usize::from(suspect.trial.hung());
                suspects.extend(self.confirm_exhaustion(suspect)?);
            }
        }
        self.inquiry.remark(&self.jobs[0].lane.pool);
        suspects.sort_by(|a, b| self.pair.domain.by_simplicity(&a.input, &b.input));
        for suspect in &suspects {
            if !self.has_failed_fast() {
                self.inquiry
                    .look_into(suspect, &self.jobs[0].lane.pool)?
                    .iter()
                    .try_for_each(&mut self.on_difference)?;
            }
        }
        for Job { lane, .. } in &mut self.jobs {
            lane.causes = self.inquiry.causes.clone();
            lane.options.stop_at_difference = self.settings.fail_fast;
            lane.options.time_limit = self
                .inquiry
                .hang_confirmed
                .then(|| self.inquiry.short_limit());
        }
        Ok(())
    }

    /// Gives the input back if upstream does answer it when it is alone, and the sides then differ.
    fn confirm_exhaustion(&mut self, suspect: Suspect) -> Result<Option<Suspect>> {
        if suspect
            .trial
            .upstream_failure()
            .is_some_and(|failure| self.knows_exhaustion(failure.kind))
        {
            return Ok(None);
        }
        let trial = PairExecutor::confirm(self.pair, &suspect.input, &self.control)?;
        self.inquiry.hang_confirmed |= trial.hung() && trial.judgement == Judgement::Exhausted;
        match (trial.judgement, trial.upstream_failure()) {
            (Judgement::Exhausted, Some(failure)) if self.knows_exhaustion(failure.kind) => {}
            (Judgement::Exhausted, Some(failure)) => {
                self.exhausted.push(Incident {
                    input: suspect.input,
                    failure: failure.clone(),
                    count: 0,
                });
            }
            (Judgement::Differ | Judgement::Falsified, _) => {
                return Ok(Some(Suspect {
                    input: suspect.input,
                    trial,
                }));
            }
            _ if suspect.trial.hung() => self.only_slow += 1,
            _ => self.inquiry.note_flaky(&suspect.input),
        }
        Ok(None)
    }

    fn share(&mut self) {
        let new: Vec<_> = self
            .jobs
            .iter()
            .flat_map(|job| &job.lane.pool.entries[job.shared..])
            .cloned()
            .collect();
        for Job { lane, shared, .. } in &mut self.jobs {
            for entry in &new {
                if lane
                    .pool
                    .novel(&entry.features, entry.standing)
                    .next()
                    .is_some()
                {
                    lane.pool.add(entry.clone());
                }
            }
            *shared = lane.pool.entries.len();
        }
    }

    /// On how many different inputs the sides agreed on a value, up to `WITNESSES`.
    fn agreeing_values(&self) -> usize {
        let witnesses = self.jobs.iter().flat_map(|job| &job.lane.tally.witnesses);
        witnesses.collect::<FxHashSet<_>>().len().min(WITNESSES)
    }

    /// The inputs that reached something new and did not differ, and enough others to repeat what it found.
    pub fn corpus(&mut self) -> Vec<Value> {
        self.share();
        let entries = self.jobs[0]
            .lane
            .pool
            .entries
            .iter()
            .filter(|entry| entry.standing != Standing::Differing);
        let mut inputs: Vec<&Value> = entries.map(|entry| &entry.input).collect();
        let tallies = self.jobs.iter().map(|job| &job.lane.tally);
        match &self.small_domain {
            // Only the whole domain shows that so few agreements are all there are.
            Some((all, _)) if self.is_exhaustive() && self.agreeing_values() < WITNESSES => {
                inputs.extend(all)
            }
            _ => inputs.extend(tallies.clone().flat_map(|tally| &tally.witnesses)),
        }
        inputs.extend(tallies.flat_map(|tally| &tally.deviating));
        let mut seen = FxHashSet::default();
        inputs
            .into_iter()
            .filter(|input| seen.insert(*input))
            .cloned()
            .collect()
    }

    /// What has been found so far. It can be asked for after an error or an interruption too.
    pub fn finish(mut self) -> Findings {
        let mut findings = Findings {
            corpus: self.corpus(),
            seconds: self.elapsed.as_secs_f64(),
            exhaustive: self.is_exhaustive(),
            agreeing_values: self.agreeing_values(),
            differences: self.inquiry.causes.differences(&self.pair.domain),
            flaky: self.inquiry.flaky.take(),
            exhausted: self.exhausted,
            deviation_hits: vec![0; self.pair.deviations.len()],
            timeline: self.timeline,
            ..Findings::default()
        };
        for Job {
            lane: Lane { tally, .. },
            executor,
            ..
        } in &mut self.jobs
        {
            findings.executions += tally.executions;
            findings.rounding += tally.rounding;
            findings.out_of_domain += tally.out_of_domain;
            findings
                .deviation_hits
                .iter_mut()
                .zip(&tally.deviation_hits)
                .for_each(|(sum, hits)| *sum += hits);
            for (class, count) in executor.take_classes() {
                *findings.outcomes.entry(class).or_default() += count;
            }
            for incident in &mut findings.exhausted {
                incident.count += tally.exhausted.get(&incident.failure.kind).unwrap_or(&0);
            }
        }
        for incident in findings
            .exhausted
            .iter_mut()
            .filter(|it| it.failure.kind == FailureKind::Timeout)
        {
            incident.count = incident.count.saturating_sub(self.only_slow);
        }
        findings.vacuous =
            findings.agreeing_values < if findings.exhaustive { 1 } else { WITNESSES };
        findings
            .timeline
            .push((findings.seconds, self.jobs[0].lane.pool.places.len()));
        findings
    }
}

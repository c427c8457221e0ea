//! The differential executor, [`PairExecutor`]: it runs inputs on both sides of a pair and judges
//! each.
//!
//! The search, the mutation stage and the gate run all their inputs through it. An input is judged
//! in up to three steps:
//!
//! 1. The worker compares the two encoded outcomes. Equal bytes agree, which settles nearly every
//!    input without decoding anything.
//! 2. [`Oracle`] compares the outcomes whose bytes are unequal.
//! 3. The worker is asked whether rounding or one of the manifest's deviations excuses a
//!    difference, and whether `ensure` holds.

use super::agreement::Agreement;
use super::rules::{Oracle, SequenceOracle};
use super::sequences;
use super::trial::{DifferingCall, Judgement, Results, Trial};
use crate::pair::{Claim, Inputs, Pair, Runner};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::protocol::{Batch, Shortcuts, Status, Summary};
use twinfuzz_side::worker::{Limits, Observations, Observed, Stop};
use twinfuzz_value::{FailureKind, Outcome, Value};
use twinfuzz_wire::call::Call;

/// An `ensure` that reads `input` gets a copy of the sequence for each call, which takes quadratic
/// time. So it is evaluated for this many calls, and for the last.
const MOST_CLAIMED_CALLS: usize = 100;
/// How many runs in new processes must show a difference before it is confirmed.
const CONFIRMING_RUNS: usize = 3;
/// A confirming run has this many times the pair's time limit, so that a busy machine makes no
/// difference.
const CONFIRMING_TIME_FACTOR: u32 = 5;
/// Step 3 has this many times the pair's time limit, as following every rounding takes longer than
/// the call did.
const QUESTION_TIME_FACTOR: u32 = 10;
/// How often in one run a worker is asked to stop at unequal bytes. Those need not be a difference,
/// and each stop costs a round trip.
const EARLY_STOPS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// The port's mutant to switch on (upstream's, if there is no port); 0 is none.
    pub mutant: u32,
    /// The port is a user's broken one. As on a mutant, an expression that raises does not apply.
    pub patched: bool,
    /// The fuel of the side that has the mutants; 0 is no limit.
    pub fuel: u64,
    /// Log the operands of comparisons (cmplog).
    pub trace: bool,
    /// Record the probes of functions, blocks and mutants.
    pub probe: bool,
    /// Give a trial for every input, rather than for those with new coverage or unequal outcomes.
    pub report_all: bool,
    /// The limit for one call, in place of the pair's.
    pub time_limit: Option<Duration>,
    /// No input begins after it.
    pub deadline: Option<Instant>,
    /// Inputs after the first difference need not run.
    pub stop_at_difference: bool,
    /// Inputs after the first that runs out of time or memory need not run.
    pub stop_at_hang: bool,
}

/// The differential executor. It owns the processes in which the sides run.
pub struct PairExecutor {
    runner: Runner,
    oracle: Oracle,
    limits: Limits,
    /// A bit for each argument that is compared after the call.
    watch: u64,
    /// Whether results carry their facets.
    facets: bool,
    /// The side that mutants are in.
    mutated_side: usize,
    shortcuts: Shortcuts,
    has_ensure: bool,
    ensure_reads_input: bool,
    has_deviations: bool,
    classes: ClassCounts,
}

/// How often upstream ended in each class of outcome.
///
/// For most inputs a worker sends only a hash of the class. Its name is learnt from the first trial
/// that has it.
#[derive(Default)]
struct ClassCounts {
    by_hash: FxHashMap<u32, (String, u64)>,
    by_name: BTreeMap<String, u64>,
}

impl ClassCounts {
    fn count_outcome(&mut self, upstream: &Outcome) {
        *self.by_name.entry(upstream.class().to_owned()).or_default() += 1;
    }

    fn learn_name(&mut self, hash: u32, upstream: &Outcome) {
        self.by_hash
            .entry(hash)
            .or_insert_with(|| (upstream.class().to_owned(), 0));
    }

    /// Counts the inputs that the worker settled. The unequal ones go to [`Self::count_outcome`].
    fn count_settled(&mut self, summaries: &[Summary]) {
        for summary in summaries {
            if !matches!(summary.status(), Status::Unequal | Status::Rejected)
                && let Some((_, count)) = self.by_hash.get_mut(&summary.class())
            {
                *count += 1;
            }
        }
    }

    /// Gives the counts and starts again from zero. The names stay known.
    fn take(&mut self) -> BTreeMap<String, u64> {
        let mut classes = std::mem::take(&mut self.by_name);
        for (name, count) in self.by_hash.values_mut() {
            if *count > 0 {
                *classes.entry(name.clone()).or_default() += std::mem::take(count);
            }
        }
        classes
    }
}

impl PairExecutor {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        let oracle = Oracle::of(pair);
        Ok(Self {
            runner: Runner::start(pair, control)?,
            shortcuts: oracle.shortcuts(),
            facets: pair.is_all_dynamic(),
            oracle,
            limits: pair.limits,
            watch: pair.watch,
            mutated_side: usize::from(pair.port.is_some()),
            has_ensure: pair.ensure.is_some(),
            ensure_reads_input: pair.ensure.as_ref().is_some_and(|it| it.contains("input")),
            has_deviations: !pair.deviations.is_empty(),
            classes: ClassCounts::default(),
        })
    }

    /// Runs `input` alone in new processes, with a longer time limit. The trial is a difference
    /// only if each of [`CONFIRMING_RUNS`] saw one. A timeout is too slow to repeat, and is run
    /// once.
    pub fn confirm(pair: &Pair, input: &Value, control: &Control) -> Result<Trial> {
        let started = Instant::now();
        let options = RunOptions {
            time_limit: Some(CONFIRMING_TIME_FACTOR * pair.limits.time),
            ..RunOptions::default()
        };
        let run_alone = || {
            let mut executor = Self::start(pair, control)?;
            executor.runner.keep_sides_apart();
            executor.try_one(input, &options)
        };
        let trial = run_alone()?;
        let timed_out = |outcome: &Outcome| outcome.failure_kind() == Some(FailureKind::Timeout);
        if trial.judgement.is_difference() && !trial.outcomes.iter().flatten().any(timed_out) {
            for run in 2..=CONFIRMING_RUNS {
                let again = run_alone()?;
                if !again.judgement.is_difference() {
                    let judgement = again.judgement;
                    tracing::debug!(run, ?judgement, "a difference did not repeat");
                    return Ok(again);
                }
            }
        }
        tracing::debug!(
            judgement = ?trial.judgement,
            elapsed = ?started.elapsed(),
            "ran an input in new processes"
        );
        Ok(trial)
    }

    /// Forgets whatever state the user's code has built up, and the coverage met so far.
    pub fn reset(&mut self) -> Result<()> {
        self.runner.reset()
    }

    /// As [`Self::reset`], and it frees the memory of its processes until the next run.
    pub fn suspend(&mut self) {
        self.runner.suspend();
    }

    /// How often upstream ended in each class of outcome since the last call of this.
    pub fn take_classes(&mut self) -> BTreeMap<String, u64> {
        self.classes.take()
    }

    /// Runs inputs for what the sides do on them, and judges nothing. A side whose call is `None`
    /// does not run. It stops after an input on which a side hangs.
    pub fn observe(
        &mut self,
        mut inputs: &[Value],
        calls: [Option<Call>; 2],
    ) -> Result<Vec<Observed>> {
        let batch = Batch {
            calls: calls.map(|call| Call {
                facets: self.facets,
                ..call.unwrap_or_default()
            }),
            skip: calls.map(|call| call.is_none()),
            report_all: true,
            // A result that cannot be read is no error here, where inputs may be outside the
            // domain.
            is_broken: true,
            ..Batch::default()
        };
        let stop = Stop {
            deadline: None,
            at_hang: true,
        };
        Ok(self
            .run_named(&mut inputs, 0, &batch, self.limits, stop)?
            .details)
    }

    /// Has the runner run inputs, and names the arguments in the outcomes of sequences.
    fn run_named(
        &mut self,
        inputs: &mut dyn Inputs,
        first: usize,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let mut seen = self.runner.run(inputs, first, batch, limits, stop)?;
        let Some(SequenceOracle { object, .. }) = &self.oracle.sequences else {
            return Ok(seen);
        };
        for observed in &mut seen.details {
            for (side, outcome) in observed.outcomes.iter_mut().enumerate() {
                if let Some(outcome) = outcome
                    && outcome.steps().any(|step| !step.arguments.is_empty())
                {
                    let steps = object.steps(inputs.at(first + observed.index));
                    object.name_arguments(&steps, side, &batch.calls[side], outcome);
                }
            }
        }
        Ok(seen)
    }

    /// Runs one input, and gives its trial whatever it shows.
    pub fn try_one(&mut self, input: &Value, options: &RunOptions) -> Result<Trial> {
        let options = RunOptions {
            report_all: true,
            deadline: None,
            ..*options
        };
        let mut results = self.run(std::slice::from_ref(input), &options)?;
        results
            .trials
            .pop()
            .ok_or_else(|| Error::Bug("an input went unanswered".into()))
    }

    pub fn run(&mut self, mut inputs: &[Value], options: &RunOptions) -> Result<Results> {
        self.run_each(&mut inputs, options)
    }

    /// Does what [`Self::run`] does, for inputs that need not all be in memory.
    pub fn run_each(&mut self, inputs: &mut dyn Inputs, options: &RunOptions) -> Result<Results> {
        let mut results = Results::default();
        for round in 0.. {
            let first = results.judgements.len();
            let stop_at_unequal = options.stop_at_difference && round < EARLY_STOPS;
            self.run_batch(inputs, options, stop_at_unequal, &mut results)?;
            if !stop_at_unequal || results.judgements.len() == inputs.count() {
                break;
            }
            // The worker stopped early. Go on if the oracle found that the outcomes agree after
            // all.
            let differed = results.judgements[first..]
                .iter()
                .any(|judgement| judgement.is_difference());
            let hung = options.stop_at_hang && results.trials.last().is_some_and(Trial::hung);
            let is_late = options
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline);
            if differed || hung || is_late {
                break;
            }
        }
        Ok(results)
    }

    fn batch_for(&self, options: &RunOptions, stop_at_unequal: bool) -> Batch {
        let is_broken = options.mutant != 0 || options.patched;
        let call = Call {
            watch: self.watch,
            facets: self.facets,
            trace: options.trace,
            probe: options.probe || options.mutant != 0,
            ..Call::default()
        };
        let mut calls = [call; 2];
        calls[self.mutated_side].mutant = options.mutant;
        calls[self.mutated_side].fuel = options.fuel;
        // The worker does not evaluate `ensure` on a broken port or on a sequence, so every input
        // must come back for it.
        let asks_later = is_broken || self.oracle.sequences.is_some();
        Batch {
            calls,
            skip: [false; 2],
            report_all: options.report_all || (self.has_ensure && asks_later),
            shortcuts: self.shortcuts,
            is_broken,
            ensure: self.has_ensure && !asks_later,
            stop_at_unequal,
        }
    }

    /// Runs the inputs that `results` does not have yet, as far as the worker goes, and adds them.
    fn run_batch(
        &mut self,
        inputs: &mut dyn Inputs,
        options: &RunOptions,
        stop_at_unequal: bool,
        results: &mut Results,
    ) -> Result<()> {
        let batch = self.batch_for(options, stop_at_unequal);
        let limits = Limits {
            time: options.time_limit.unwrap_or(self.limits.time),
            ..self.limits
        };
        let stop = Stop {
            deadline: options.deadline,
            at_hang: options.stop_at_hang,
        };
        let first = results.judgements.len();
        let seen = self.run_named(inputs, first, &batch, limits, stop)?;
        results.work += seen.work;
        let statuses = seen.summaries.iter().map(|summary| summary.status());
        results
            .judgements
            .extend(statuses.map(Judgement::of_status));

        let mut trials = Vec::new();
        // The indices in `trials` of those that need step 3.
        let mut unsettled = Vec::new();
        for observed in seen.details {
            let summary = seen.summaries[observed.index];
            let index = first + observed.index;
            let mut trial = Trial::of(observed, index, results.judgements[index]);
            if let Some(outcomes) = &mut trial.outcomes {
                let is_unequal = summary.status() == Status::Unequal;
                if let Some(step) = self.falsified_step(inputs, index, outcomes, &batch)? {
                    outcomes.iter_mut().for_each(|outcome| outcome.end_at(step));
                    trial.judgement = Judgement::Falsified;
                    if is_unequal {
                        self.classes.count_outcome(&outcomes[0]);
                    }
                } else if is_unequal {
                    trial.judgement = self.judge(inputs.at(index), outcomes, batch.is_broken)?;
                    self.classes.count_outcome(&outcomes[0]);
                } else {
                    sequences::end_within(outcomes, usize::MAX);
                    self.classes.learn_name(summary.class(), &outcomes[0]);
                }
                let is_final =
                    matches!(trial.judgement, Judgement::Exhausted | Judgement::Falsified);
                if (is_unequal || !batch.ensure) && !is_final {
                    unsettled.push(trials.len());
                }
            }
            trials.push(trial);
        }
        self.classes.count_settled(&seen.summaries);

        self.excuse_rounding(inputs, &mut trials, &unsettled, &batch)?;
        self.excuse_deviations(inputs, &mut trials, &unsettled, &batch)?;
        self.check_ensure(inputs, &mut trials, &unsettled, &batch)?;
        for trial in &mut trials {
            results.judgements[trial.index] = trial.judgement;
            if let (Some(it), Some(outcomes)) = (&self.oracle.sequences, &trial.outcomes)
                && trial.judgement.is_difference()
            {
                let input = inputs.at(trial.index);
                let last = it.object.last_step(input, outcomes.each_ref());
                trial.differing_call = last.map(|step| DifferingCall {
                    count: step.calls,
                    method: it.object.methods[step.method].name.clone(),
                });
            }
        }
        results.trials.append(&mut trials);
        Ok(())
    }

    fn judge(
        &mut self,
        input: &Value,
        outcomes: &mut [Outcome; 2],
        is_broken: bool,
    ) -> Result<Judgement> {
        let sequences = self.oracle.sequences.as_ref();
        if let Some(agreements) = sequences.and_then(|it| it.agreements(input, outcomes.each_ref()))
        {
            return self.judge_steps(input, outcomes, &agreements, is_broken);
        }
        let [upstream, port] = &*outcomes;
        Ok(match self.oracle.judge(input, upstream, port) {
            // A function without a port has the mutants itself, so its mutant's hang is a catch.
            Agreement::Exhausted if is_broken && self.mutated_side == 0 => Judgement::Differ,
            Agreement::Exhausted => Judgement::Exhausted,
            Agreement::Differ => Judgement::Differ,
            Agreement::Same | Agreement::WithinTolerance if upstream.result.is_err() => {
                self.learn_shortcut(upstream, port);
                Judgement::BothFailed
            }
            Agreement::Same => Judgement::Agreed,
            Agreement::WithinTolerance => Judgement::Tolerated,
        })
    }

    /// Judges a sequence, and cuts its outcomes off at the step that decides. A deviation excuses
    /// one call at a time, so it hides no difference in a later one.
    fn judge_steps(
        &mut self,
        input: &Value,
        outcomes: &mut [Outcome; 2],
        agreements: &[Agreement],
        is_broken: bool,
    ) -> Result<Judgement> {
        let mut differing = Vec::new();
        let steps = outcomes[0].steps().zip(outcomes[1].steps());
        for (index, (agreement, (upstream, port))) in agreements.iter().zip(steps).enumerate() {
            match agreement {
                Agreement::Differ => differing.push(index),
                Agreement::Exhausted => {}
                _ => self.learn_shortcut(upstream, port),
            }
        }
        let deviations = self.deviations_at(input, outcomes, &differing, is_broken)?;
        let unexcused = differing.get(deviations.len());
        let is_exhausted = agreements.last() == Some(&Agreement::Exhausted);
        let (last, judgement) = match (unexcused, differing.last().zip(deviations.last())) {
            (Some(&step), _) => (step, Judgement::Differ),
            _ if is_exhausted => (agreements.len() - 1, Judgement::Exhausted),
            (None, Some((&step, &deviation))) => (step, Judgement::Deviation(deviation)),
            (None, None) => {
                sequences::end_within(outcomes, agreements.len());
                return Ok(match sequences::overall(agreements) {
                    _ if sequences::only_failed(&outcomes[0]) => Judgement::BothFailed,
                    Agreement::WithinTolerance => Judgement::Tolerated,
                    _ => Judgement::Agreed,
                });
            }
        };
        outcomes.iter_mut().for_each(|outcome| outcome.end_at(last));
        Ok(judgement)
    }

    /// The first step of a sequence at which `ensure` is false. Each call counts as the end of a
    /// shorter sequence.
    fn falsified_step(
        &mut self,
        inputs: &mut dyn Inputs,
        index: usize,
        outcomes: &[Outcome; 2],
        batch: &Batch,
    ) -> Result<Option<usize>> {
        let Some(oracle) = self.oracle.sequences.as_ref().filter(|_| self.has_ensure) else {
            return Ok(None);
        };
        let input = inputs.at(index);
        let steps = oracle.object.steps(input);
        let agreements = oracle.agreements(input, outcomes.each_ref());
        let (mut asked, mut cases) = (Vec::new(), Vec::new());
        for (at, agreement) in agreements.into_iter().flatten().enumerate() {
            let calls = steps[at].calls;
            let may_be_rounding = agreement == Agreement::Differ && self.oracle.reals().is_some();
            let is_too_long = self.ensure_reads_input && calls > MOST_CLAIMED_CALLS;
            if agreement == Agreement::Exhausted || may_be_rounding || is_too_long {
                break;
            }
            let ends_call = steps.get(at + 1).is_none_or(|next| next.calls != calls);
            let of_step = outcomes.each_ref().map(|outcome| outcome.of_step(at));
            if ends_call && !of_step[0].is_skipped() {
                let shown = if self.ensure_reads_input { calls } else { 0 };
                asked.push((at, agreement));
                cases.push((input.with_first_calls(shown), of_step));
            }
        }
        let cases = cases.iter().map(|(input, outcomes)| (input, outcomes));
        let limits = self.question_limits();
        let answers = self.runner.evaluate(Claim::Ensure, cases, limits)?;
        for ((at, agreement), answer) in asked.into_iter().zip(answers) {
            match answer {
                Ok(0) => return Ok(Some(at)),
                Err(message) if !batch.is_broken && agreement != Agreement::Differ => {
                    return Err(Error::Load(message));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The deviation that holds at each of the `differing` steps, up to one at which none does.
    fn deviations_at(
        &mut self,
        input: &Value,
        outcomes: &[Outcome; 2],
        differing: &[usize],
        is_broken: bool,
    ) -> Result<Vec<usize>> {
        let Some(SequenceOracle { object, .. }) = &self.oracle.sequences else {
            return Ok(Vec::new());
        };
        if !self.has_deviations || differing.is_empty() {
            return Ok(Vec::new());
        }
        let steps = object.steps(input);
        let case = |&index: &usize| {
            let of_step = outcomes.each_ref().map(|outcome| outcome.of_step(index));
            (input.with_first_calls(steps[index].calls), of_step)
        };
        let cases: Vec<_> = differing.iter().map(case).collect();
        let cases = cases.iter().map(|(input, outcomes)| (input, outcomes));
        let limits = self.question_limits();
        let mut deviations = Vec::new();
        for answer in self.runner.evaluate(Claim::Deviation, cases, limits)? {
            match deviation_in(answer, is_broken)? {
                Some(deviation) => deviations.push(deviation),
                None => break,
            }
        }
        Ok(deviations)
    }

    /// Lets the worker settle later errors like these two, which agree, without sending them here.
    fn learn_shortcut(&mut self, upstream: &Outcome, port: &Outcome) {
        if let Some(key) = self.oracle.key_of_agreeing_errors([upstream, port]) {
            self.shortcuts.add_error_pair(key);
        }
    }

    /// With `over = "reals"`, runs each difference again to see whether rounding decided a
    /// comparison.
    fn excuse_rounding(
        &mut self,
        inputs: &mut dyn Inputs,
        trials: &mut [Trial],
        unsettled: &[usize],
        batch: &Batch,
    ) -> Result<()> {
        let Some(tolerance) = self.oracle.reals() else {
            return Ok(());
        };
        let mut asked = unsettled.to_vec();
        asked.retain(|&at| trials[at].judgement == Judgement::Differ && !trials[at].was_cut_off());
        let given = self.inputs_of(inputs, trials, &asked);
        let limits = self.question_limits();
        let ties = self.runner.rounded_ties(&given, batch, tolerance, limits)?;
        for (at, is_tie) in asked.into_iter().zip(ties) {
            if is_tie {
                trials[at].judgement = Judgement::Rounding;
            }
        }
        Ok(())
    }

    fn excuse_deviations(
        &mut self,
        inputs: &mut dyn Inputs,
        trials: &mut [Trial],
        unsettled: &[usize],
        batch: &Batch,
    ) -> Result<()> {
        if !self.has_deviations {
            return Ok(());
        }
        let mut asked = unsettled.to_vec();
        asked.retain(|&at| trials[at].judgement == Judgement::Differ);
        let answers = self.evaluate(Claim::Deviation, inputs, trials, &asked)?;
        for (at, answer) in asked.into_iter().zip(answers) {
            if let Some(deviation) = deviation_in(answer, batch.is_broken)? {
                trials[at].judgement = Judgement::Deviation(deviation);
            }
        }
        Ok(())
    }

    fn check_ensure(
        &mut self,
        inputs: &mut dyn Inputs,
        trials: &mut [Trial],
        unsettled: &[usize],
        batch: &Batch,
    ) -> Result<()> {
        if !self.has_ensure {
            return Ok(());
        }
        let mut asked = unsettled.to_vec();
        asked.retain(|&at| trials[at].judgement != Judgement::Rounding);
        let answers = self.evaluate(Claim::Ensure, inputs, trials, &asked)?;
        for (at, answer) in asked.into_iter().zip(answers) {
            match answer {
                Ok(0) => trials[at].judgement = Judgement::Falsified,
                // Where the sides differ, a claim about their values may well not apply.
                Err(message) if !batch.is_broken && trials[at].judgement.is_agreement() => {
                    return Err(Error::Load(message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Evaluates the manifest's expression on the trials at `asked`. An inner `Err` says what it
    /// raised.
    fn evaluate(
        &mut self,
        claim: Claim,
        inputs: &mut dyn Inputs,
        trials: &[Trial],
        asked: &[usize],
    ) -> Result<Vec<Result<u32, String>>> {
        let given = self.inputs_of(inputs, trials, asked);
        let cases = asked
            .iter()
            .zip(&given)
            .filter_map(|(&at, input)| Some((input, trials[at].outcomes.as_ref()?)));
        self.runner.evaluate(claim, cases, self.question_limits())
    }

    fn question_limits(&self) -> Limits {
        Limits {
            time: QUESTION_TIME_FACTOR * self.limits.time,
            ..self.limits
        }
    }

    /// The inputs of the trials at `asked`. A sequence ends at the call that its outcomes are of.
    fn inputs_of(&self, inputs: &mut dyn Inputs, trials: &[Trial], asked: &[usize]) -> Vec<Value> {
        let input_of = |&at: &usize| {
            let input = inputs.at(trials[at].index);
            match (&self.oracle.sequences, &trials[at].outcomes) {
                (Some(it), Some(outcomes)) => it.object.input_up_to(input, outcomes.each_ref()),
                _ => input.clone(),
            }
        };
        asked.iter().map(input_of).collect()
    }
}

/// Reads the answer to [`Claim::Deviation`]. On a broken port, an expression that raises does not
/// apply.
fn deviation_in(answer: Result<u32, String>, is_broken: bool) -> Result<Option<usize>> {
    match answer {
        // The answer counts deviations from 1, and is 0 if none holds.
        Ok(number) => Ok((number as usize).checked_sub(1)),
        Err(_) if is_broken => Ok(None),
        Err(message) => Err(Error::Load(message)),
    }
}

//! Triage: turns the many differences that fuzzers meet into one minimal input for each cause.
//!
//! `Triage::examine` takes a candidate through these steps:
//!
//! 1. It is dropped if a bucket explains it, unless `experiments` show that it only seems to.
//! 2. It is repeated from a fresh state, and shrunk. No step of that may enter another bucket, or
//!    every difference would slide to the simplest bug. `paring` then removes needless padding.
//! 3. `same_cause` says whether the minimal input belongs to a known bucket after all.
//! 4. If it is new, or simpler than its bucket's input, it is confirmed in new processes, and
//!    `generalize` learns the predicate by which later differences are recognized.
//!
//! A sequence of calls is first shrunk freely, as a long one holds every cause, and `sequences`
//! stands in for the experiments. `history` explains a difference that does not repeat.

mod buckets;
mod budget;
mod candidates;
mod classes;
mod effect;
mod experiments;
mod generalize;
mod history;
mod likeness;
mod paring;
mod predicate;
mod same_cause;
mod sequences;
mod trace;

pub use buckets::Buckets;
pub use candidates::{Candidate, CandidateQueue};

use super::corpus::Corpus;
use super::findings::{Difference, History, Settings};
use super::generate::Generator;
use super::shrink::shrink;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use budget::Budget;
use effect::Effect;
use generalize::Generalizer;
use history::Historian;
use predicate::Predicate;
use same_cause::Bucket;
use sequences::CallPattern;
use std::sync::Arc;
use std::time::{Duration, Instant};
use trace::{DifferenceKind, Trace};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Name, Value};

/// Triage ends at this many buckets, or once there is one and its time is used up.
const MAX_BUCKETS: usize = 28;
/// This many inputs may be shrunk, and one more for each `RUNS_PER_SHRINK` of the search, before
/// triage becomes choosy. So it takes about as long as the search, and lasts as long.
const FREE_SHRINKS: u64 = 40;
const RUNS_PER_SHRINK: u64 = 4000;
/// Shrinking may slide to a simpler cause that is not known yet. Once that has a bucket it cannot,
/// so one candidate is shrunk up to this many times.
const SHRINKS_PER_CANDIDATE: usize = 4;
/// Once a hang is confirmed, a call gets the time limit over this. That is enough to tell a hang
/// from an answer while the same hang is met again and again.
const SHORT_LIMIT_DIVISOR: u32 = 10;

/// An executor apart from the fuzzers', so that the state of their user code stays out of triage.
struct OwnExecutor<'a> {
    pair: &'a Pair,
    control: Control,
    started: Option<PairExecutor>,
}

impl OwnExecutor<'_> {
    /// The executor in a fresh state. It is started on first use.
    fn fresh(&mut self) -> Result<&mut PairExecutor> {
        let executor = match self.started.take() {
            Some(executor) => executor,
            None => PairExecutor::start(self.pair, &self.control)?,
        };
        let executor = self.started.insert(executor);
        executor.reset()?;
        Ok(executor)
    }
}

pub struct Triage<'a> {
    pair: &'a Pair,
    control: Control,
    generator: Generator,
    executor: OwnExecutor<'a>,
    /// Whether to learn predicates, which only a search that goes on after a difference needs.
    is_thorough: bool,
    budget: Budget,
    /// The fuzzers hold copies, so it is copied on write.
    buckets: Arc<Buckets>,
    /// Filing one input asks for its predicate more than once.
    last_learned: Option<(Value, Predicate)>,
    flaky: Option<Value>,
    /// Once it has been sought, what explains `flaky`.
    history: Option<Option<History>>,
    /// Whether a side has been seen to hang at the full time limit.
    has_confirmed_hang: bool,
    shrinks: u64,
    allowed_shrinks: u64,
    /// The time spent on shrinking alone, and on that with all the steps after it.
    shrink_time: Duration,
    total_time: Duration,
}

impl<'a> Triage<'a> {
    pub fn new(
        pair: &'a Pair,
        generator: Generator,
        settings: &Settings,
        control: &Control,
    ) -> Self {
        Self {
            pair,
            control: control.clone(),
            generator,
            executor: OwnExecutor {
                pair,
                control: control.clone(),
                started: None,
            },
            is_thorough: !settings.fail_fast,
            budget: Budget::of(settings.time),
            buckets: Arc::default(),
            last_learned: None,
            flaky: None,
            history: None,
            has_confirmed_hang: false,
            shrinks: 0,
            allowed_shrinks: FREE_SHRINKS,
            shrink_time: Duration::ZERO,
            total_time: Duration::ZERO,
        }
    }

    /// Ends its worker until it is needed again.
    pub fn suspend(&mut self) {
        if let Some(executor) = &mut self.executor.started {
            executor.suspend();
        }
    }

    pub fn buckets(&self) -> &Arc<Buckets> {
        &self.buckets
    }

    /// Takes in how far the search has come, which has made this many `runs`.
    pub fn catch_up(&mut self, corpus: &Corpus, runs: u64) {
        self.allowed_shrinks = FREE_SHRINKS + runs / RUNS_PER_SHRINK;
        if !self.buckets.is_empty() {
            let buckets = Arc::make_mut(&mut self.buckets);
            buckets.update_marks(corpus);
            buckets.is_choosy = self.shrinks >= self.allowed_shrinks;
        }
    }

    /// Notes an input that differed once and then did not. Only the first is kept.
    pub fn note_flaky(&mut self, input: &Value) {
        self.flaky.get_or_insert_with(|| input.clone());
    }

    pub fn take_flaky(&mut self) -> Option<Value> {
        self.flaky.take()
    }

    /// Once there is a flaky input, seeks the earlier calls that make it differ. `earlier` are
    /// inputs that are known to have run with it.
    pub fn explain_flaky(&mut self, corpus: &Corpus, earlier: &[Value]) -> Result<()> {
        let (Some(suspect), None) = (&self.flaky, &self.history) else {
            return Ok(());
        };
        self.control
            .report(Progress::Step("seeking hidden state".into()));
        let historian = Historian {
            pair: self.pair,
            control: &self.control,
            executor: self.executor.fresh()?,
            generator: self.generator.clone(),
            corpus,
        };
        let history = historian.find(suspect, earlier)?;
        let calls = history.as_ref().map(|it| it.inputs.len());
        tracing::debug!(calls, "sought the history of a flaky input");
        self.history = Some(history);
        Ok(())
    }

    pub fn take_history(&mut self) -> Option<History> {
        self.history.take().flatten()
    }

    pub fn note_confirmed_hang(&mut self) {
        self.has_confirmed_hang = true;
    }

    /// The time limit for calls, in place of the pair's, once a hang is confirmed.
    pub fn time_limit(&self) -> Option<Duration> {
        self.has_confirmed_hang.then(|| self.short_limit())
    }

    fn short_limit(&self) -> Duration {
        self.pair.limits.time / SHORT_LIMIT_DIVISOR
    }

    fn options(&self) -> RunOptions {
        RunOptions {
            time_limit: self.time_limit(),
            ..RunOptions::default()
        }
    }

    pub fn log_summary(&self) {
        tracing::debug!(
            buckets = self.buckets.len(),
            shrinks = self.shrinks,
            shrink_time = ?self.shrink_time,
            total_time = ?self.total_time,
            reached_its_limit = self.buckets.is_closed,
            "triage ended"
        );
    }

    /// Returns each confirmed difference that came of `candidate` and is new, or simpler than the
    /// one known for its cause.
    pub fn examine(&mut self, candidate: &Candidate, corpus: &Corpus) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        let is_sequence = self.pair.object.is_some();
        let rounds = if self.is_thorough && !is_sequence {
            SHRINKS_PER_CANDIDATE
        } else {
            1
        };
        for _ in 0..rounds {
            let Some(candidate) = self.unexplained(candidate)? else {
                break;
            };
            let start = Instant::now();
            let Some(shrunk) = self.shrink(&candidate, is_sequence)? else {
                break;
            };
            self.shrink_time += start.elapsed();
            let filing = self.file(&candidate, &shrunk, corpus)?;
            self.shrinks += 1;
            self.total_time += start.elapsed();
            if !self.buckets.is_empty() {
                let buckets = Arc::make_mut(&mut self.buckets);
                buckets.is_closed =
                    buckets.len() >= MAX_BUCKETS || self.total_time > self.budget.total;
                buckets.is_choosy = self.shrinks >= self.allowed_shrinks;
                // A candidate that slid to a new cause may still hold its own.
                if !matches!(filing, Filing::New(_)) {
                    buckets.note_examined(&candidate.input, &candidate.trial);
                }
            }
            match filing {
                Filing::New(difference) => found.push(*difference),
                Filing::Known => {}
                Filing::Unconfirmed => break,
            }
        }
        Ok(found)
    }

    /// What is worth shrinking: `candidate` itself, a copy of it that shows a second cause, or
    /// nothing.
    fn unexplained(&mut self, candidate: &Candidate) -> Result<Option<Candidate>> {
        let Candidate { input, trial } = candidate;
        if !self.buckets.wants(&self.pair.domain, input, trial) {
            return Ok(None);
        }
        Arc::make_mut(&mut self.buckets).note_spot_check(input, trial);
        if self.pair.object.is_some()
            || self.buckets.is_news(&self.pair.domain, input, trial)
            || self.is_distinct(candidate)?
        {
            return Ok(Some(candidate.clone()));
        }
        let options = self.options();
        match &mut self.executor.started {
            Some(executor) => experiments::unmask(&self.buckets, input, executor, &options),
            None => Ok(None),
        }
    }

    fn is_distinct(&mut self, Candidate { input, trial }: &Candidate) -> Result<bool> {
        let options = self.options();
        match &mut self.executor.started {
            Some(executor) => {
                experiments::is_distinct(&self.buckets, input, trial, executor, &options)
            }
            None => Ok(false),
        }
    }

    /// Returns `None` if the candidate does not differ from a fresh state. With `keeps_last_method`,
    /// a sequence may enter any bucket, but must go on differing in a call of the same method.
    fn shrink(
        &mut self,
        candidate: &Candidate,
        keeps_last_method: bool,
    ) -> Result<Option<Candidate>> {
        let mut options = RunOptions {
            stop_at_difference: true,
            ..self.options()
        };
        if candidate.trial.hung() {
            options.time_limit = Some(self.short_limit());
        }
        let executor = self.executor.fresh()?;
        let mut start = candidate.clone();
        if !start.trial.hung() {
            start.trial = executor.try_one(&start.input, &RunOptions::default())?;
        }
        let Some(kind) = DifferenceKind::of(&start.trial) else {
            self.note_flaky(&start.input);
            return Ok(None);
        };
        self.control
            .report(Progress::Step("shrinking a difference".into()));
        let is_distinct = experiments::is_distinct(
            &self.buckets,
            &start.input,
            &start.trial,
            executor,
            &options,
        )?;
        let own_bucket = if is_distinct {
            None
        } else {
            self.buckets.explaining(&start.input, &start.trial)
        };
        let pattern = CallPattern::of(&start.input, start.trial.differing_call.as_ref());
        if let Some(call) = &start.trial.differing_call {
            let cut = start.input.with_first_calls(call.count);
            // The manifest may ask for more calls.
            if self.pair.domain.contains(&cut) {
                let trial = executor.try_one(&cut, &RunOptions::default())?;
                if kind.is_kind_of(&trial) {
                    start = Candidate { input: cut, trial };
                }
            }
        }
        let first = start.input.clone();
        let began = Instant::now();
        let deadline = began + self.budget.shrinking;
        let mut shrinking = Shrinking {
            buckets: &self.buckets,
            executor,
            options,
            deadline,
            kind,
            is_distinct,
            own_bucket,
            last_method: pattern.filter(|_| keeps_last_method).map(|it| it.last),
            best: start,
        };
        let mut test = |inputs: &[Value]| shrinking.first_that_shows(inputs);
        shrink(&self.pair.domain, first, Some(deadline), &mut test)?;
        tracing::debug!(
            from_size = candidate.input.size(),
            to_size = shrinking.best.input.size(),
            elapsed = ?began.elapsed(),
            "shrank a difference"
        );
        Ok(Some(shrinking.best))
    }

    /// Puts what `original` was shrunk to in its bucket, which may be a new one.
    fn file(
        &mut self,
        original: &Candidate,
        shrunk: &Candidate,
        corpus: &Corpus,
    ) -> Result<Filing> {
        let placement = if self.pair.object.is_some() {
            self.place_sequence(shrunk)?
        } else {
            self.place(shrunk, corpus)?
        };
        let (minimal, known) = (&placement.minimal, placement.known);
        let mut filing = Filing::Known;
        let at = match known {
            Some(at) if !self.is_simpler(minimal, at) => at,
            _ => {
                let Some(confirmed) = self.confirm_either(minimal, original, known)? else {
                    return Ok(Filing::Unconfirmed);
                };
                let predicate = self.generalize(&confirmed, corpus)?;
                filing = self.add_bucket(&confirmed, predicate, &placement)?;
                self.buckets.len() - 1
            }
        };
        // The bucket learns to recognize differences like this one without shrinking them.
        if !self.is_explained(shrunk) {
            let predicate = self.generalize(shrunk, corpus)?;
            Arc::make_mut(&mut self.buckets).list[at]
                .predicates
                .push(predicate);
        }
        Ok(filing)
    }

    fn is_simpler(&self, candidate: &Candidate, bucket: usize) -> bool {
        self.buckets
            .is_simpler(&self.pair.domain, &candidate.input, bucket)
    }

    fn is_explained(&self, Candidate { input, trial }: &Candidate) -> bool {
        self.buckets.explaining(input, trial).is_some()
    }

    fn place(&mut self, shrunk: &Candidate, corpus: &Corpus) -> Result<Placement> {
        let minimal = self.pare(shrunk)?;
        let is_distinct = self.is_distinct(&minimal)?;
        let mut known = self.buckets.explaining(&minimal.input, &minimal.trial);
        if known.is_none() || is_distinct {
            let predicate = self.generalize(&minimal, corpus)?;
            let domain = &self.pair.domain;
            known = self.buckets.find(domain, &minimal, &predicate, is_distinct);
        }
        tracing::trace!(
            input = minimal.input.to_json(),
            known,
            is_distinct,
            "placed"
        );
        Ok(Placement {
            minimal,
            known,
            is_distinct,
        })
    }

    /// As `place`, for a sequence that was shrunk with its last method kept.
    fn place_sequence(&mut self, shrunk: &Candidate) -> Result<Placement> {
        let domain = &self.pair.domain;
        let find = |buckets: &Buckets, it: &Candidate| {
            Result::Ok(buckets.find(domain, it, &widest_predicate(it)?, false))
        };
        let mut known = find(&self.buckets, shrunk)?;
        let mut minimal = shrunk.clone();
        if known.is_none_or(|at| self.is_simpler(shrunk, at)) {
            // Another method may show it sooner.
            minimal = self.shrink(shrunk, false)?.unwrap_or(minimal);
            known = known.or(find(&self.buckets, &minimal)?);
        }
        Ok(Placement {
            minimal,
            known,
            is_distinct: false,
        })
    }

    /// Confirms `minimal`, or else, if its cause is not `known`, the input that it was shrunk from.
    fn confirm_either(
        &mut self,
        minimal: &Candidate,
        original: &Candidate,
        known: Option<usize>,
    ) -> Result<Option<Candidate>> {
        let mut confirmed = self.confirm(minimal)?;
        // A short time limit, or state that built up, may have misled the shrinking.
        if confirmed.is_none() && known.is_none() && minimal.input != original.input {
            confirmed = self.confirm(original)?;
        }
        self.has_confirmed_hang |= confirmed.as_ref().is_some_and(|it| it.trial.hung());
        Ok(confirmed)
    }

    /// Gives a difference the last bucket, which takes the place of the known one of its cause.
    fn add_bucket(
        &mut self,
        confirmed: &Candidate,
        predicate: Predicate,
        placement: &Placement,
    ) -> Result<Filing> {
        let difference = difference_of(confirmed)?;
        let mut bucket = Bucket {
            difference: difference.clone(),
            effect: Effect::of(&confirmed.trial),
            predicates: vec![predicate],
            is_distinct: placement.is_distinct,
        };
        let list = &mut Arc::make_mut(&mut self.buckets).list;
        if let Some(known) = placement.known {
            let replaced = list.remove(known);
            bucket.is_distinct |= replaced.is_distinct;
            bucket.predicates.extend(replaced.predicates);
        }
        list.push(bucket);
        let is_new_cause = placement.known.is_none();
        tracing::debug!(is_new_cause, "confirmed a difference");
        Ok(Filing::New(Box::new(difference)))
    }

    /// Pares `shrunk`, unless that would hand it to a bucket that is plainly something else.
    fn pare(&mut self, shrunk: &Candidate) -> Result<Candidate> {
        if self.buckets.is_empty() {
            return Ok(shrunk.clone());
        }
        let options = self.options();
        let pared = paring::pare(
            &self.pair.domain,
            shrunk.clone(),
            self.executor.fresh()?,
            &options,
        )?;
        if let Some(bucket) = self.buckets.explaining(&pared.input, &pared.trial)
            && self.buckets.list[bucket].is_unlike(&pared.input, Effect::of(&pared.trial))
        {
            return Ok(shrunk.clone());
        }
        Ok(pared)
    }

    /// Repeats the candidate in new processes. Returns `None` if it does not differ there.
    fn confirm(&mut self, candidate: &Candidate) -> Result<Option<Candidate>> {
        let trial = PairExecutor::confirm(self.pair, &candidate.input, &self.control)?;
        if trial.judgement.is_difference() {
            return Ok(Some(Candidate {
                input: candidate.input.clone(),
                trial,
            }));
        }
        // A call that was only slow is no sign of randomness.
        if !candidate.trial.hung() {
            self.note_flaky(&candidate.input);
        }
        Ok(None)
    }

    fn generalize(&mut self, minimal: &Candidate, corpus: &Corpus) -> Result<Predicate> {
        let mut predicate = widest_predicate(minimal)?;
        if self.pair.object.is_some() {
            return Ok(predicate);
        }
        if let Some((input, learned)) = &self.last_learned
            && *input == minimal.input
            && learned.trace.kind == predicate.trace.kind
        {
            return Ok(learned.clone());
        }
        // Each repetition of a crash or a hang costs a worker, so each kind counts as one cause.
        if self.is_thorough && !minimal.trial.was_cut_off() {
            let options = RunOptions {
                deadline: Some(Instant::now() + self.budget.generalizing),
                ..self.options()
            };
            let generalizer = Generalizer {
                executor: self.executor.fresh()?,
                options,
                generator: &mut self.generator,
                corpus,
                buckets: &self.buckets,
                minimal,
                predicate,
            };
            predicate = generalizer.learn()?;
        }
        predicate.update_marks(corpus);
        self.last_learned = Some((minimal.input.clone(), predicate.clone()));
        Ok(predicate)
    }
}

/// Where a shrunk candidate belongs.
struct Placement {
    minimal: Candidate,
    /// The bucket of its cause, unless that is new.
    known: Option<usize>,
    is_distinct: bool,
}

/// What came of a shrunk candidate.
enum Filing {
    /// It has a new cause, or shows a known one more simply.
    New(Box<Difference>),
    Known,
    Unconfirmed,
}

/// The predicate that needs no experiment. For a sequence of calls, it is the only one.
fn widest_predicate(Candidate { input, trial }: &Candidate) -> Result<Predicate> {
    let trace = Trace::of(trial).ok_or_else(|| Error::Bug("a cause is no difference".into()))?;
    Ok(Predicate {
        calls: CallPattern::of(input, trial.differing_call.as_ref()),
        ..Predicate::new(trace)
    })
}

fn difference_of(Candidate { input, trial }: &Candidate) -> Result<Difference> {
    let outcomes = trial
        .outcomes
        .clone()
        .ok_or_else(|| Error::Bug("a difference has no outcomes".into()))?;
    Ok(Difference {
        input: input.clone(),
        outcomes,
        falsified: trial.judgement == Judgement::Falsified,
    })
}

/// The shrinker's test for one difference: a simpler input must differ in the same way, and must
/// not belong to another bucket.
struct Shrinking<'a> {
    buckets: &'a Buckets,
    executor: &'a mut PairExecutor,
    options: RunOptions,
    deadline: Instant,
    kind: DifferenceKind,
    /// Whether the difference has been shown to have none of the causes whose predicates it meets.
    is_distinct: bool,
    own_bucket: Option<usize>,
    /// If it is set, buckets do not matter, and a sequence's `CallPattern::last` must be this.
    last_method: Option<Option<Name>>,
    best: Candidate,
}

impl Shrinking<'_> {
    fn keeps_the_cause(&mut self, input: &Value, trial: &Trial) -> Result<bool> {
        if let Some(wanted) = &self.last_method {
            let pattern = CallPattern::of(input, trial.differing_call.as_ref());
            return Ok(pattern.is_some_and(|it| it.last == *wanted));
        }
        let bucket = self.buckets.explaining(input, trial);
        if bucket.is_none() || bucket == self.own_bucket {
            return Ok(true);
        }
        Ok(self.is_distinct
            && experiments::is_distinct(self.buckets, input, trial, self.executor, &self.options)?)
    }

    fn first_that_shows(&mut self, inputs: &[Value]) -> Result<Option<usize>> {
        let mut first = 0;
        while first < inputs.len() && Instant::now() < self.deadline {
            let results = self.executor.run(&inputs[first..], &self.options)?;
            for trial in results.trials {
                if !self.kind.is_kind_of(&trial) {
                    continue;
                }
                let at = first + trial.index;
                let input = &inputs[at];
                if self.keeps_the_cause(input, &trial)? {
                    self.best = Candidate {
                        input: input.clone(),
                        trial,
                    };
                    return Ok(Some(at));
                }
            }
            first += results.judgements.len();
        }
        Ok(None)
    }
}

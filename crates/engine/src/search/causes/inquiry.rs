//! Looks into a suspect: repeats it, shrinks it away from known causes, confirms it, and learns its trigger.

use super::course::{Course, Manner};
use super::effect::Effect;
use super::generalize::Experiment;
use super::paring::pare;
use super::trigger::Trigger;
use super::{Cause, Causes, Suspect, likeness};
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::Difference;
use crate::search::make::Generator;
use crate::search::parts;
use crate::search::pool::Pool;
use crate::search::shrink::shrink;
use std::sync::Arc;
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::Value;

const MOST_CAUSES: usize = 24;
const MOST_INQUIRIES: usize = 400;
/// For shrinking one input, and for all inquiries after the first difference. Only slow code meets them.
const SHRINK_TIME: Duration = Duration::from_secs(15);
const TOTAL_TIME: Duration = Duration::from_secs(45);

pub struct Inquiry<'a> {
    pair: &'a Pair,
    control: Control,
    generator: Generator,
    /// Apart from the lanes', so that the state of their user code stays out of it. Started on first use.
    executor: Option<PairExecutor>,
    /// Whether to learn triggers, which only a search that goes on needs.
    thorough: bool,
    count: usize,
    spent: Duration,
    pub causes: Arc<Causes>,
    pub flaky: Option<Value>,
    /// Whether a side has been seen to hang at the full limit.
    pub hang_confirmed: bool,
}

impl<'a> Inquiry<'a> {
    pub fn new(pair: &'a Pair, generator: Generator, thorough: bool, control: &Control) -> Self {
        let (executor, count, spent, causes, flaky, hang_confirmed) = Default::default();
        Self {
            pair,
            control: control.clone(),
            generator,
            executor,
            thorough,
            count,
            spent,
            causes,
            flaky,
            hang_confirmed,
        }
    }

    /// Enough to tell a hang from an answer while the same hang is met again and again.
    pub fn short_limit(&self) -> Duration {
        self.pair.limits.time / 10
    }

    pub fn remark(&mut self, pool: &Pool) {
        if !self.causes.is_empty() {
            Arc::make_mut(&mut self.causes).remark(pool);
        }
    }

    pub fn note_flaky(&mut self, input: &Value) {
        self.flaky.get_or_insert_with(|| input.clone());
    }

    /// Gives each difference that is new, or simpler than the one known for its cause.
    pub fn look_into(&mut self, suspect: &Suspect, pool: &Pool) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        // Shrinking may slide to a simpler cause; with that one known, the next round cannot.
        for _ in 0..if self.thorough { 4 } else { 1 } {
            let Suspect { input, trial } = suspect;
            if !self.causes.wants(&self.pair.domain, input, trial) {
                break;
            }
            let setting = self.causes.setting(input, trial);
            Arc::make_mut(&mut self.causes).tested.insert(setting);
            let doubted = !self.causes.lacks(&self.pair.domain, input, trial);
            let is_explained = doubted && !self.is_apart(suspect)?;
            let unmasked = if is_explained {
                self.unmasked(input)?
            } else {
                None
            };
            let Some(suspect) = unmasked.as_ref().or((!is_explained).then_some(suspect)) else {
                break;
            };
            let start = Instant::now();
            let Some(shrunk) = self.shrink(suspect)? else {
                break;
            };
            let settled = self.settle(suspect, shrunk, pool, &mut found)?;
            self.count += 1;
            self.spent += start.elapsed();
            let enough = self.causes.len() >= MOST_CAUSES
                || self.count >= MOST_INQUIRIES
                || self.spent > TOTAL_TIME;
            if enough && !self.causes.is_empty() {
                Arc::make_mut(&mut self.causes).closed = true;
            }
            if !settled {
                break;
            }
        }
        Ok(found)
    }

    fn is_apart(&mut self, Suspect { input, trial }: &Suspect) -> Result<bool> {
        let options = self.options(false);
        self.executor.as_mut().map_or(Ok(false), |executor| {
            self.causes.is_apart(input, trial, executor, &options)
        })
    }

    fn unmasked(&mut self, input: &Value) -> Result<Option<Suspect>> {
        let options = self.options(false);
        self.executor.as_mut().map_or(Ok(None), |executor| {
            self.causes.unmasked(input, executor, &options)
        })
    }

    fn options(&self, hung: bool) -> RunOptions {
        let time_limit = (hung || self.hang_confirmed).then(|| self.short_limit());
        RunOptions {
            time_limit,
            ..RunOptions::default()
        }
    }

    fn fresh_bench(&mut self) -> Result<PairExecutor> {
        let mut executor = self
            .executor
            .take()
            .map_or_else(|| PairExecutor::start(self.pair, &self.control), Ok)?;
        executor.reset()?;
        Ok(executor)
    }

    /// `None` if it does not differ from a fresh state.
    fn shrink(&mut self, suspect: &Suspect) -> Result<Option<Suspect>> {
        let mut executor = self.fresh_bench()?;
        let options = RunOptions {
            stop_at_difference: true,
            ..self.options(suspect.trial.hung())
        };
        let trial = if suspect.trial.hung() {
            suspect.trial.clone()
        } else {
            executor.try_one(&suspect.input, &RunOptions::default())?
        };
        let Some(manner) = Manner::of(&trial) else {
            self.note_flaky(&suspect.input);
            self.executor = Some(executor);
            return Ok(None);
        };
        self.control
            .report(Progress::Step("shrinking a difference".into()));
        let is_apart = self
            .causes
            .is_apart(&suspect.input, &trial, &mut executor, &options)?;
        let own_cause = self
            .causes
            .covering(&suspect.input, &trial)
            .filter(|_| !is_apart);
        let mut best = Suspect {
            input: suspect.input.clone(),
            trial,
        };
        let deadline = Instant::now() + SHRINK_TIME;
        let mut test = |candidates: &[Value]| {
            let mut first = 0;
            while first < candidates.len() && Instant::now() < deadline {
                let results = executor.run(&candidates[first..], &options)?;
                for trial in results
                    .trials
                    .into_iter()
                    .filter(|trial| Manner::of(trial).as_ref() == Some(&manner))
                {
                    let (at, candidate) = (first + trial.index, &candidates[first + trial.index]);
                    if self
                        .causes
                        .covering(candidate, &trial)
                        .is_none_or(|cause| Some(cause) == own_cause)
                        || (is_apart
                            && self
                                .causes
                                .is_apart(candidate, &trial, &mut executor, &options)?)
                    {
                        best = Suspect {
                            input: candidate.clone(),
                            trial,
                        };
                        return Ok(Some(at));
                    }
                }
                first += results.judgements.len();
            }
            Ok(None)
        };
        shrink(
            &self.pair.domain,
            suspect.input.clone(),
            Some(deadline),
            &mut test,
        )?;
        self.executor = Some(executor);
        Ok(Some(best))
    }

    /// Files a shrunk input under its cause. False if it could not be confirmed.
    fn settle(
        &mut self,
        original: &Suspect,
        shrunk: Suspect,
        pool: &Pool,
        found: &mut Vec<Difference>,
    ) -> Result<bool> {
        let pared = self.pared(&shrunk)?;
        let is_apart = self.is_apart(&pared)?;
        let covering = self
            .causes
            .covering(&pared.input, &pared.trial)
            .filter(|_| !is_apart);
        let known = if covering.is_some() {
            covering
        } else {
            self.twin(&pared, is_apart, pool)?
        };
        let simpler = |at: usize| {
            self.pair
                .domain
                .by_simplicity(&pared.input, &self.causes.list[at].difference.input)
                .is_lt()
        };
        if let Some(at) = known.filter(|&at| !simpler(at)) {
            if self.causes.covering(&shrunk.input, &shrunk.trial).is_none() {
                let trigger = self.trigger(&shrunk, pool)?;
                Arc::make_mut(&mut self.causes).list[at]
                    .triggers
                    .push(trigger);
            }
            return Ok(true);
        }
        // A short limit, or state that the shrinking built up, may have misled it: then the original must do.
        let confirmed = match self.confirm(&pared)? {
            None if pared.input != original.input && known.is_none() => self.confirm(original)?,
            confirmed => confirmed,
        };
        let Some(confirmed) = confirmed else {
            return Ok(false);
        };
        let outcomes = confirmed
            .trial
            .outcomes
            .clone()
            .ok_or_else(|| Error::Bug("a difference has no outcomes".into()))?;
        let falsified = confirmed.trial.judgement == Judgement::Falsified;
        let difference = Difference {
            input: confirmed.input.clone(),
            outcomes,
            falsified,
        };
        found.push(difference.clone());
        self.hang_confirmed |= confirmed.trial.hung();
        let mut triggers = vec![self.trigger(&confirmed, pool)?];
        let list = &mut Arc::make_mut(&mut self.causes).list;
        let replaced = known.map(|at| list.remove(at));
        let is_apart = is_apart || replaced.as_ref().is_some_and(|cause| cause.is_apart);
        triggers.extend(replaced.into_iter().flat_map(|cause| cause.triggers));
        list.push(Cause {
            difference,
            effect: Effect::of(&confirmed.trial),
            triggers,
            is_apart,
        });
        Ok(true)
    }

    /// Unless that would hand it to a known cause which has another effect and needs other chars.
    fn pared(&mut self, shrunk: &Suspect) -> Result<Suspect> {
        if self.causes.is_empty() {
            return Ok(shrunk.clone());
        }
        let mut executor = self.fresh_bench()?;
        let pared = pare(
            &self.pair.domain,
            shrunk.clone(),
            &mut executor,
            &self.options(false),
        )?;
        self.executor = Some(executor);
        let known = self
            .causes
            .covering(&pared.input, &pared.trial)
            .map(|at| &self.causes.list[at]);
        let is_another = |cause: &Cause| {
            cause.effect != Effect::of(&pared.trial)
                && likeness::needs_other_chars(&pared.input, &cause.difference.input)
        };
        Ok(if known.is_some_and(is_another) {
            shrunk.clone()
        } else {
            pared
        })
    }

    /// The known cause that a minimal input shows again, although no trigger of that cause covers it.
    fn twin(&mut self, minimal: &Suspect, is_apart: bool, pool: &Pool) -> Result<Option<usize>> {
        if self.causes.is_empty() {
            return Ok(None);
        }
        let own = self.trigger(minimal, pool)?;
        let goes_alike = |known: &Trigger| {
            let (a, b) = (&known.course, &own.course);
            !is_apart
                && a.manner == b.manner
                && a.places == b.places
                && known.fields & b.unequal_fields != 0
                && known.needed == own.needed
        };
        let alike = |cause: &Cause| {
            // Inside a regular expression or a string method, every mistake goes the same way.
            let is_kindred = !own.is_special
                || !likeness::needs_other_kinds(&minimal.input, &cause.difference.input);
            cause.resembles(&minimal.input, &own)
                || (is_kindred && cause.triggers.iter().any(goes_alike))
        };
        if let Some(at) = self.causes.list.iter().position(alike) {
            return Ok(Some(at));
        }
        // It may be apart only by parts that it can do without, and that the other does without.
        let blend = |cause: &Cause| {
            let (mut blend, known) = (minimal.input.clone(), &cause.triggers[0]);
            let is_free = |trigger: &Trigger, path: &parts::Path| {
                trigger.free.iter().any(|(free, _)| free == path)
            };
            if known.course.manner == own.course.manner
                && known.free.iter().all(|(path, _)| is_free(&own, path))
            {
                for (path, _) in &own.free {
                    let theirs = parts::part(&self.pair.domain, &cause.difference.input, path);
                    let simplest =
                        theirs.and_then(|(shape, value)| shape.simplest().filter(|it| it == value));
                    simplest
                        .into_iter()
                        .for_each(|simplest| parts::replace(&mut blend, path, simplest));
                }
            }
            blend
        };
        let blends: Vec<Value> = self.causes.list.iter().map(blend).collect();
        let mut executor = self.fresh_bench()?;
        let trials = executor
            .run(
                &blends,
                &RunOptions {
                    stop_at_hang: true,
                    ..self.options(false)
                },
            )?
            .trials;
        self.executor = Some(executor);
        let is_explained = |trial: &&Trial| {
            let blend = &blends[trial.index];
            *blend != minimal.input && self.causes.covering(blend, trial) == Some(trial.index)
        };
        Ok(trials
            .iter()
            .find(is_explained)
            .filter(|_| !is_apart)
            .map(|trial| trial.index))
    }

    fn confirm(&mut self, suspect: &Suspect) -> Result<Option<Suspect>> {
        let trial = PairExecutor::confirm(self.pair, &suspect.input, &self.control)?;
        if trial.judgement.is_difference() {
            return Ok(Some(Suspect {
                input: suspect.input.clone(),
                trial,
            }));
        }
        // A call that was only slow is no sign of randomness.
        if !suspect.trial.hung() {
            self.note_flaky(&suspect.input);
        }
        Ok(None)
    }

    fn trigger(&mut self, minimal: &Suspect, pool: &Pool) -> Result<Trigger> {
        let course = Course::of(&minimal.trial)
            .ok_or_else(|| Error::Bug("a cause is no difference".into()))?;
        let mut executor = self.fresh_bench()?;
        let options = RunOptions {
            deadline: Some(Instant::now() + SHRINK_TIME / 3),
            ..self.options(false)
        };
        let (generator, known) = (&mut self.generator, &*self.causes);
        let trigger = Experiment {
            executor: &mut executor,
            options,
            generator,
            pool,
            known,
            minimal,
            course,
        }
        .trigger(self.thorough);
        self.executor = Some(executor);
        trigger
    }
}

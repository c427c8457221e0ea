//! Groups differences by cause, and keeps one minimal input for each.

mod course;
mod effect;
mod generalize;
mod inquiry;
mod likeness;
mod paring;
mod suspects;
mod trigger;

pub use inquiry::Inquiry;
pub use suspects::{Suspect, Suspects};

use super::Difference;
use super::parts;
use super::pool::Pool;
use super::solve::boundaries;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

use course::Course;
use effect::Effect;
use suspects::way;
use trigger::{ISOLATIONS, Trigger};

const MOST_TESTED: usize = 2000;

#[derive(Clone)]
struct Cause {
    difference: Difference,
    effect: Option<Effect>,
    triggers: Vec<Trigger>,
    /// An experiment showed it to be none of the causes whose triggers cover it.
    is_apart: bool,
}

impl Cause {
    /// Whether a minimal input with this trigger is made of the same things as this cause's.
    fn resembles(&self, input: &Value, trigger: &Trigger) -> bool {
        let (own, first) = (&self.difference.input, &self.triggers[0]);
        // A place where nothing has ever agreed speaks for a cause of its own.
        let goes_elsewhere = || {
            trigger
                .marks
                .iter()
                .any(|place| first.course.places.binary_search(place).is_err())
        };
        self.triggers
            .iter()
            .any(|known| known.course.manner == trigger.course.manner)
            && (likeness::is_respelling(input, own)
                || (first.course.places == trigger.course.places
                    && likeness::are_tied_alike(input, own))
                || likeness::share_a_rarity(input, own)
                || (likeness::is_padding_of(input, own) && !goes_elsewhere()))
    }
}

#[derive(Clone, Default)]
pub struct Causes {
    list: Vec<Cause>,
    /// No more will be looked into.
    closed: bool,
    /// The settings in which a known cause was put to the test.
    tested: FxHashSet<(u64, u64)>,
}

impl Causes {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The known cause that explains this difference.
    fn covering(&self, input: &Value, trial: &Trial) -> Option<usize> {
        let course = Course::of(trial)?;
        self.list.iter().position(|cause| {
            cause
                .triggers
                .iter()
                .any(|trigger| trigger.covers(input, &course))
        })
    }

    /// For each trigger that covers this difference, inputs that differ only if that trigger is really in it.
    /// `None` if some trigger leaves no such doubt.
    fn isolations(&self, input: &Value, trial: &Trial) -> Option<Vec<Value>> {
        let course = Course::of(trial)?;
        let mut isolated = Vec::new();
        for (at, trigger) in self
            .triggers()
            .filter(|(_, trigger)| trigger.covers(input, &course))
        {
            // Other values there could set off another cause, which would pass for this one.
            let others = self.triggers().filter(|(other, _)| *other != at);
            let needed = Vec::from_iter(others.flat_map(|(_, other)| &other.needed));
            isolated.extend(trigger.isolate(input, &course.places, &needed)?);
        }
        Some(isolated)
    }

    /// Each with the index of its cause.
    fn triggers(&self) -> impl Iterator<Item = (usize, &Trigger)> {
        self.list
            .iter()
            .enumerate()
            .flat_map(|(at, cause)| cause.triggers.iter().map(move |trigger| (at, trigger)))
    }

    /// Its way through the code, the boundaries that it is on, and the causes whose needs it meets. Known causes are
    /// tested once on each.
    fn setting(&self, input: &Value, trial: &Trial) -> (u64, u64) {
        let admitting = self
            .list
            .iter()
            .map(|cause| cause.triggers[0].admits(input));
        (
            way(input, trial) ^ boundaries(trial),
            admitting.fold(0, |bits, admits| bits << 1 | u64::from(admits)),
        )
    }

    /// A copy that still differs without a part that a known cause needs, and that no cause explains.
    fn unmasked(
        &self,
        input: &Value,
        executor: &mut PairExecutor,
        options: &RunOptions,
    ) -> Result<Option<Suspect>> {
        let needed = self.list.iter().flat_map(|cause| &cause.triggers[0].needed);
        let copies = Vec::from_iter(
            needed.map(|(path, simplest)| parts::replaced(input, path, simplest.clone())),
        );
        let trials = executor
            .run(
                &copies,
                &RunOptions {
                    stop_at_hang: true,
                    ..*options
                },
            )?
            .trials;
        let is_new = |it: &&Trial| {
            it.judgement.is_difference() && self.covering(&copies[it.index], it).is_none()
        };
        Ok(trials
            .iter()
            .find(is_new)
            .map(|trial| Suspect::new(&copies[trial.index], trial)))
    }

    /// Whether triggers cover it, and yet the sides agree on just the parts of it that matter to each of them.
    fn is_apart(
        &self,
        input: &Value,
        trial: &Trial,
        executor: &mut PairExecutor,
        options: &RunOptions,
    ) -> Result<bool> {
        let Some(isolated) = self.isolations(input, trial).filter(|all| !all.is_empty()) else {
            return Ok(false);
        };
        let judgements = executor.run(&isolated, options)?.judgements;
        let agreeing = |some: &[Judgement]| {
            some.iter()
                .filter(|it| matches!(it, Judgement::Agreed | Judgement::Tolerated))
                .count()
        };
        Ok(judgements
            .chunks(ISOLATIONS)
            .all(|some| agreeing(some) >= ISOLATIONS - 1))
    }

    /// Whether a known cause seems to explain this difference, but has not been tested on its way through the code.
    fn doubts(&self, input: &Value, trial: &Trial) -> bool {
        self.tested.len() < MOST_TESTED
            && !self.tested.contains(&self.setting(input, trial))
            && self.isolations(input, trial).is_some()
    }

    /// Whether this difference may have a new cause, or shows a known one more simply.
    pub fn wants(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        !self.closed && (self.lacks(domain, input, trial) || self.doubts(input, trial))
    }
    fn lacks(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        self.covering(input, trial).is_none_or(|at| {
            domain
                .by_simplicity(input, &self.list[at].difference.input)
                .is_lt()
        })
    }

    fn remark(&mut self, pool: &Pool) {
        self.list
            .iter_mut()
            .flat_map(|cause| &mut cause.triggers)
            .for_each(|trigger| trigger.remark(pool));
    }

    /// Simplest first, without those that a simpler cause has come to explain.
    pub fn differences(&self, domain: &Shape) -> Vec<Difference> {
        let mut causes: Vec<&Cause> = self.list.iter().collect();
        causes.sort_by(|a, b| domain.by_simplicity(&a.difference.input, &b.difference.input));
        let mut kept: Vec<&Cause> = Vec::new();
        for cause in causes {
            let (input, own) = (&cause.difference.input, &cause.triggers[0]);
            let covers = |known: &Cause| {
                !cause.is_apart
                    && !known.is_apart
                    && known
                        .triggers
                        .iter()
                        .any(|it| it.covers(input, &own.course))
            };
            if !kept
                .iter()
                .any(|known| covers(known) || known.resembles(input, own))
            {
                kept.push(cause);
            }
        }
        kept.into_iter()
            .map(|cause| cause.difference.clone())
            .collect()
    }
}

//! Groups differences by cause, and keeps one minimal input for each.

mod generalize;
mod inquiry;
mod trigger;

pub use inquiry::Inquiry;

use super::Difference;
use super::pool::Pool;
use crate::error::Result;
use crate::oracle::{Bench, Judgement, RunOptions, Trial};
use crate::value::{Shape, Value};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use trigger::{Manner, Trigger, places};

const MOST_TESTED: usize = 2000;

/// The way that a trial took through the code, the part of the result that differs, and one of a few lots, so that
/// each way gets several tests.
fn way(input: &Value, trial: &Trial) -> u64 {
    let results = trial
        .outcomes
        .as_ref()
        .and_then(|[upstream, port]| upstream.result.as_ref().ok().zip(port.result.as_ref().ok()));
    let unequal_part = results.and_then(|(a, b)| a.children().zip(b.children()).take(8).position(|(a, b)| a != b));
    FxBuildHasher.hash_one((places(trial), unequal_part, FxBuildHasher.hash_one(input) % 4))
}

/// An input that has not been shrunk or confirmed.
#[derive(Clone)]
pub struct Suspect {
    pub input: Value,
    pub trial: Trial,
}

impl Suspect {
    pub fn new(input: &Value, trial: &Trial) -> Self {
        Self { input: input.clone(), trial: trial.clone() }
    }
}

/// Those that wait for an inquiry: the smallest for each way through the code, and the smallest few of all.
#[derive(Default)]
pub struct Suspects(Vec<((usize, u64), Suspect)>);

impl Suspects {
    const MOST: usize = 64;

    pub fn add(&mut self, input: &Value, trial: &Trial) {
        let (size, way) = (input.size(), way(input, trial));
        self.0.retain(|(other, _)| other.1 != way || other.0 <= size);
        let at = self.0.partition_point(|(other, _)| other.0 <= size);
        if at < Self::MOST && self.0[..at].iter().all(|(other, _)| other.1 != way) {
            self.0.insert(at, ((size, way), Suspect::new(input, trial)));
            self.0.truncate(Self::MOST);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= Self::MOST
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_hang(&self) -> bool {
        self.0.iter().any(|(_, suspect)| suspect.trial.hung())
    }

    /// The smallest first.
    pub fn take(&mut self) -> impl Iterator<Item = Suspect> + use<> {
        std::mem::take(&mut self.0).into_iter().map(|(_, suspect)| suspect)
    }
}

#[derive(Clone)]
struct Cause {
    difference: Difference,
    triggers: Vec<Trigger>,
    /// An experiment showed it to be none of the causes whose triggers cover it.
    is_apart: bool,
}

#[derive(Clone, Default)]
pub struct Causes {
    list: Vec<Cause>,
    /// No more will be looked into.
    closed: bool,
    /// Ways through the code on which a known cause was put to the test.
    tested: FxHashSet<u64>,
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
        let (manner, reached) = (Manner::of(trial)?, places(trial));
        self.list.iter().position(|cause| cause.triggers.iter().any(|trigger| trigger.covers(input, &manner, &reached)))
    }

    /// For each trigger that covers this difference, the input that differs only if that trigger is really in it.
    /// `None` if some trigger leaves no such doubt.
    fn isolations(&self, input: &Value, trial: &Trial) -> Option<Vec<Value>> {
        let (manner, reached) = (Manner::of(trial)?, places(trial));
        let triggers =
            self.list.iter().flat_map(|cause| &cause.triggers).filter(|it| it.covers(input, &manner, &reached));
        triggers.map(|trigger| trigger.isolate(input, &reached)).collect()
    }

    /// Whether triggers cover it, and yet the sides agree on just the parts of it that matter to each of them.
    fn is_apart(&self, input: &Value, trial: &Trial, bench: &mut Bench, options: &RunOptions) -> Result<bool> {
        let Some(isolated) = self.isolations(input, trial).filter(|all| !all.is_empty()) else { return Ok(false) };
        let judgements = bench.run(&isolated, options)?.judgements;
        Ok(judgements.iter().all(|it| matches!(it, Judgement::Agreed | Judgement::Tolerated)))
    }

    /// Whether a known cause seems to explain this difference, but has not been tested on its way through the code.
    fn doubts(&self, input: &Value, trial: &Trial) -> bool {
        self.tested.len() < MOST_TESTED
            && !self.tested.contains(&way(input, trial))
            && self.isolations(input, trial).is_some()
    }

    /// Whether this difference may have a new cause, or shows a known one more simply.
    pub fn wants(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        !self.closed && (self.lacks(domain, input, trial) || self.doubts(input, trial))
    }
    fn lacks(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        self.covering(input, trial)
            .is_none_or(|at| domain.by_simplicity(input, &self.list[at].difference.input).is_lt())
    }

    fn remark(&mut self, pool: &Pool) {
        self.list.iter_mut().flat_map(|cause| &mut cause.triggers).for_each(|trigger| trigger.remark(pool));
    }

    /// Simplest first, without those that a simpler cause has come to explain.
    pub fn differences(&self, domain: &Shape) -> Vec<Difference> {
        let mut causes: Vec<&Cause> = self.list.iter().collect();
        causes.sort_by(|a, b| domain.by_simplicity(&a.difference.input, &b.difference.input));
        let mut kept: Vec<&Cause> = Vec::new();
        for cause in causes {
            let (input, own) = (&cause.difference.input, &cause.triggers[0]);
            if cause.is_apart
                || !kept
                    .iter()
                    .filter(|it| !it.is_apart)
                    .flat_map(|it| &it.triggers)
                    .any(|trigger| trigger.covers(input, &own.manner, &own.places))
            {
                kept.push(cause);
            }
        }
        kept.into_iter().map(|cause| cause.difference.clone()).collect()
    }
}

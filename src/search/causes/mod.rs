//! Groups differences by cause, and keeps one minimal input for each.

mod generalize;
mod inquiry;
mod trigger;

pub use inquiry::Inquiry;

use super::Difference;
use super::pool::Pool;
use crate::oracle::Trial;
use crate::value::{Shape, Value};
use trigger::{Manner, Trigger, places};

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

/// The smallest few of those that wait for an inquiry.
#[derive(Default)]
pub struct Suspects(Vec<(usize, Suspect)>);

impl Suspects {
    const MOST: usize = 48;

    pub fn add(&mut self, input: &Value, trial: &Trial) {
        let size = input.size();
        let at = self.0.partition_point(|(other, _)| *other <= size);
        if at < Self::MOST {
            self.0.insert(at, (size, Suspect::new(input, trial)));
            self.0.truncate(Self::MOST);
        }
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
}

#[derive(Clone, Default)]
pub struct Causes {
    list: Vec<Cause>,
    /// No more will be looked into.
    closed: bool,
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

    /// Whether this difference has a new cause, or shows a known one more simply.
    pub fn wants(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        !self.closed
            && self
                .covering(input, trial)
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
            if !kept.iter().flat_map(|it| &it.triggers).any(|trigger| trigger.covers(input, &own.manner, &own.places)) {
                kept.push(cause);
            }
        }
        kept.into_iter().map(|cause| cause.difference.clone()).collect()
    }
}

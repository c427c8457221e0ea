//! Differences that wait to be looked into.

use super::course::{places, unequal_fields};
use crate::oracle::Trial;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use twinfuzz_value::Value;

/// The way that a trial took through the code, the part of the result that differs, and one of a few lots, so that
/// each way gets several tests.
pub fn way(input: &Value, trial: &Trial) -> u64 {
    FxBuildHasher.hash_one((
        places(trial),
        unequal_fields(trial) & 0xff,
        FxBuildHasher.hash_one(input) % 4,
    ))
}

/// An input that has not been shrunk or confirmed.
#[derive(Clone)]
pub struct Suspect {
    pub input: Value,
    pub trial: Trial,
}

impl Suspect {
    pub fn new(input: &Value, trial: &Trial) -> Self {
        Self {
            input: input.clone(),
            trial: trial.clone(),
        }
    }
}

/// Those that wait for an inquiry: the smallest for each way through the code, and the smallest few of all.
#[derive(Default)]
pub struct Suspects(Vec<((usize, u64), Suspect)>);

impl Suspects {
    const MOST: usize = 64;

    pub fn add(&mut self, input: &Value, trial: &Trial) {
        let (size, way) = (input.size(), way(input, trial));
        self.0
            .retain(|(other, _)| other.1 != way || other.0 <= size);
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
        std::mem::take(&mut self.0)
            .into_iter()
            .map(|(_, suspect)| suspect)
    }
}

//! The queue of differences that wait for triage.

use super::trace::{edges, unequal_fields};
use crate::oracle::Trial;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use twinfuzz_value::Value;

const MAX_QUEUED: usize = 64;
/// Each path through the code is sampled this many times.
const SAMPLES_PER_PATH: u64 = 4;
/// Only the first eight fields of a result tell samples apart.
const SAMPLED_FIELDS: u64 = 0xff;

/// Spreads the effort of triage over differences that look unlike: one is examined for each key.
/// It hashes the edges, the unequal fields, and a few bits of the input. Equal keys say nothing of
/// causes, which only `same_cause` decides on.
pub fn sampling_key(input: &Value, trial: &Trial) -> u64 {
    let sample = FxBuildHasher.hash_one(input) % SAMPLES_PER_PATH;
    FxBuildHasher.hash_one((edges(trial), unequal_fields(trial) & SAMPLED_FIELDS, sample))
}

/// An input with the trial that made it suspect. It has not been confirmed.
#[derive(Clone)]
pub struct Candidate {
    pub input: Value,
    pub trial: Trial,
}

impl Candidate {
    pub fn new(input: &Value, trial: &Trial) -> Self {
        Self {
            input: input.clone(),
            trial: trial.clone(),
        }
    }
}

struct Queued {
    size: usize,
    key: u64,
    candidate: Candidate,
}

/// Holds the smallest candidate for each sampling key, and of those the smallest few, in order.
#[derive(Default)]
pub struct CandidateQueue(Vec<Queued>);

impl CandidateQueue {
    pub fn add(&mut self, input: &Value, trial: &Trial) {
        let size = input.size();
        let key = sampling_key(input, trial);
        self.0
            .retain(|other| other.key != key || other.size <= size);
        let at = self.0.partition_point(|other| other.size <= size);
        if at < MAX_QUEUED && self.0[..at].iter().all(|other| other.key != key) {
            let candidate = Candidate::new(input, trial);
            self.0.insert(
                at,
                Queued {
                    size,
                    key,
                    candidate,
                },
            );
            self.0.truncate(MAX_QUEUED);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_QUEUED
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_hang(&self) -> bool {
        self.0.iter().any(|queued| queued.candidate.trial.hung())
    }

    /// Empties the queue, the smallest first.
    pub fn take(&mut self) -> Vec<Candidate> {
        self.0.drain(..).map(|queued| queued.candidate).collect()
    }
}

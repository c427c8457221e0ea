//! The buckets found so far, and the questions that fuzzers and triage ask of all of them at once.

use super::candidates::{Candidate, sampling_key};
use super::effect::Effect;
use super::likeness::alphabet;
use super::predicate::{NeededPart, Predicate};
use super::same_cause::{Bucket, same_cause};
use super::sequences::CallPattern;
use super::trace::{DifferenceKind, Trace, edges};
use crate::oracle::Trial;
use crate::search::comparisons::hash_boundaries;
use crate::search::corpus::Corpus;
use crate::search::findings::Difference;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use twinfuzz_value::{Shape, Value};

/// At most this many explained differences are put to the test.
const MAX_SPOT_CHECKS: usize = 2000;
/// The test of a sequence is to shrink it, so fewer get it, and only short ones.
const MAX_SEQUENCE_CHECKS: usize = 48;
const LONGEST_CHECKED_SEQUENCE: usize = 8;
/// The `Bucket::kinship` that leaves no room for another variant.
const ROOM_FOR_VARIANTS: usize = 6;
/// One way for a side to fail gets this many buckets, so that wrong values keep their room.
const MOST_BUCKETS_PER_FAILURE: usize = 12;

#[derive(Clone, Default)]
pub struct Buckets {
    pub(super) list: Vec<Bucket>,
    /// Triage has used up its budget, and wants no more differences.
    pub(super) is_closed: bool,
    /// Triage has mostly met known causes of late, and for now wants only a difference with a trait
    /// that is not among those `examined`.
    pub(super) is_choosy: bool,
    examined: FxHashSet<u64>,
    spot_checked: FxHashSet<SpotCheckKey>,
}

/// One explained difference is put to the test for each such key.
#[derive(Clone, PartialEq, Eq, Hash)]
struct SpotCheckKey {
    /// A hash of its path through the code, and of the boundaries that it is on.
    path: u64,
    /// A bit for each bucket whose needs its input meets.
    admitted_by: u64,
}

impl Buckets {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether this difference is worth examining.
    pub fn wants(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        let is_new = |it| !self.examined.contains(&it);
        !self.is_closed
            && (!self.is_choosy || traits(input, trial).into_iter().any(is_new))
            && !self.has_enough_of(trial)
            && (self.is_news(domain, input, trial) || self.needs_spot_check(input, trial))
    }

    fn has_enough_of(&self, trial: &Trial) -> bool {
        let Some(kind) = DifferenceKind::of(trial).filter(DifferenceKind::has_failure) else {
            return false;
        };
        let alike = |bucket: &&Bucket| bucket.predicate().trace.kind == kind;
        self.list.iter().filter(alike).count() >= MOST_BUCKETS_PER_FAILURE
    }

    /// Whether a run shows a known cause and reaches no new edge. Its children would mostly show
    /// that cause again, and hide any other behind it.
    pub fn is_dead_end(&self, input: &Value, trial: &Trial, corpus: &Corpus) -> bool {
        self.explaining(input, trial).is_some()
            && trial.features.iter().all(|it| corpus.reaches(it.edge()))
    }

    pub(super) fn note_examined(&mut self, input: &Value, trial: &Trial) {
        self.examined.extend(traits(input, trial));
    }

    /// The index of the bucket for a minimal input that none explains: the first with the same
    /// cause, or else, if it has too many relatives to be listed, the least simple of the closest.
    pub(super) fn find(
        &self,
        domain: &Shape,
        Candidate { input, trial }: &Candidate,
        predicate: &Predicate,
        is_distinct: bool,
    ) -> Option<usize> {
        for (at, bucket) in self.list.iter().enumerate() {
            if let Some(reason) = same_cause(bucket, input, predicate, is_distinct) {
                tracing::debug!(bucket = at, ?reason, "a minimal input has a known cause");
                return Some(at);
            }
        }
        let effect = Effect::of(trial);
        let kinship = |at: usize| self.list[at].kinship(input, predicate, &effect);
        if (0..self.len()).map(kinship).sum::<usize>() < ROOM_FOR_VARIANTS {
            return None;
        }
        (0..self.len()).max_by(|&a, &b| {
            let [first, second] = [a, b].map(|at| &self.list[at].difference.input);
            (kinship(a).cmp(&kinship(b))).then_with(|| domain.by_simplicity(first, second))
        })
    }

    /// The index of the first bucket that explains a run. `None` too if the run is no difference.
    pub(super) fn explaining(&self, input: &Value, trial: &Trial) -> Option<usize> {
        let trace = &Trace::of(trial)?;
        self.list.iter().position(|it| it.explains(input, trace))
    }

    /// Whether no bucket explains this difference, or it is simpler than that of the one that does.
    pub(super) fn is_news(&self, domain: &Shape, input: &Value, trial: &Trial) -> bool {
        self.explaining(input, trial)
            .is_none_or(|at| self.is_simpler(domain, input, at))
    }

    pub(super) fn is_simpler(&self, domain: &Shape, input: &Value, bucket: usize) -> bool {
        domain
            .by_simplicity(input, &self.list[bucket].difference.input)
            .is_lt()
    }

    /// Whether an experiment could show that the buckets only seem to explain this difference, and
    /// none has been made on one like it.
    fn needs_spot_check(&self, input: &Value, trial: &Trial) -> bool {
        if let Some((_, calls)) = input.as_sequence() {
            return self.spot_checked.len() < MAX_SEQUENCE_CHECKS
                && calls.len() <= LONGEST_CHECKED_SEQUENCE
                && !trial.was_cut_off()
                && !self
                    .spot_checked
                    .contains(&self.spot_check_key(input, trial));
        }
        self.spot_checked.len() < MAX_SPOT_CHECKS
            && !self
                .spot_checked
                .contains(&self.spot_check_key(input, trial))
            && self.isolate(input, trial).is_some()
    }

    pub(super) fn note_spot_check(&mut self, input: &Value, trial: &Trial) {
        self.spot_checked.insert(self.spot_check_key(input, trial));
    }

    fn spot_check_key(&self, input: &Value, trial: &Trial) -> SpotCheckKey {
        if let Some(pattern) = CallPattern::of(input, trial.differing_call.as_ref()) {
            return SpotCheckKey {
                path: FxBuildHasher.hash_one((pattern, edges(trial))),
                admitted_by: 0,
            };
        }
        let admitting = self
            .list
            .iter()
            .map(|bucket| bucket.predicate().admits(input));
        SpotCheckKey {
            path: sampling_key(input, trial) ^ hash_boundaries(trial),
            admitted_by: admitting.fold(0, |bits, admits| bits << 1 | u64::from(admits)),
        }
    }

    /// The copies of `Predicate::isolate` for each predicate that this difference meets, in a row.
    /// `None` if one of those predicates leaves no doubt.
    pub(super) fn isolate(&self, input: &Value, trial: &Trial) -> Option<Vec<Value>> {
        let trace = Trace::of(trial)?;
        let mut copies = Vec::new();
        for (at, predicate) in self.predicates() {
            if predicate.holds(input, &trace) {
                let others = self.predicates().filter(|(other, _)| *other != at);
                let needed: Vec<&NeededPart> =
                    others.flat_map(|(_, other)| &other.needed).collect();
                copies.extend(predicate.isolate(input, &trace, &needed)?);
            }
        }
        Some(copies)
    }

    /// Every predicate, with the index of its bucket.
    fn predicates(&self) -> impl Iterator<Item = (usize, &Predicate)> {
        let buckets = self.list.iter().enumerate();
        buckets.flat_map(|(at, bucket)| {
            bucket
                .predicates
                .iter()
                .map(move |predicate| (at, predicate))
        })
    }

    pub(super) fn update_marks(&mut self, corpus: &Corpus) {
        for predicate in self
            .list
            .iter_mut()
            .flat_map(|bucket| &mut bucket.predicates)
        {
            predicate.update_marks(corpus);
        }
    }

    /// One difference for each cause: wrong values, then failures, and of each the simplest first.
    /// A bucket is left out if a simpler one has come to explain it.
    pub fn differences(&self, domain: &Shape) -> Vec<Difference> {
        let mut buckets: Vec<&Bucket> = self.list.iter().collect();
        buckets.sort_by(|a, b| domain.by_simplicity(&a.difference.input, &b.difference.input));
        let mut kept: Vec<&Bucket> = Vec::new();
        for bucket in buckets {
            let (input, own) = (&bucket.difference.input, bucket.predicate());
            let covers = |simpler: &&Bucket| {
                let is_apart = bucket.is_distinct || simpler.is_distinct || own.calls.is_some();
                same_cause(simpler, input, own, true).is_some()
                    || (!is_apart && simpler.explains(input, &own.trace))
            };
            if !kept.iter().any(covers) {
                kept.push(bucket);
            }
        }
        kept.sort_by_key(|bucket| bucket.predicate().trace.kind.has_failure());
        kept.into_iter()
            .map(|bucket| bucket.difference.clone())
            .collect()
    }
}

/// A hash for each edge that a difference takes and each char that it has, with its kind.
fn traits(input: &Value, trial: &Trial) -> Vec<u64> {
    let kind = FxBuildHasher.hash_one(DifferenceKind::of(trial));
    let chars = alphabet(input).into_iter().map(|c| (true, u32::from(c)));
    let edges = trial.features.iter().map(|it| (false, it.edge()));
    let with_kind = |it| FxBuildHasher.hash_one((kind, it));
    chars.chain(edges).map(with_kind).collect()
}

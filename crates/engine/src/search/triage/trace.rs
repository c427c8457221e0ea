//! The trace of a difference: how the two sides ended, which edges they took, and which fields of
//! their results are unequal.

use crate::oracle::{DifferingCall, Judgement, Trial};
use twinfuzz_executor::coverage::{CoverageSource, Feature};
use twinfuzz_value::{FailureKind, Outcome, Value};

/// The set of fields for results that cannot be matched field by field.
pub const ALL_FIELDS: u64 = u64::MAX;

#[derive(Clone)]
pub struct Trace {
    pub kind: DifferenceKind,
    /// Sorted.
    pub edges: Vec<u32>,
    /// A bit for each field of the results that is unequal.
    pub unequal_fields: u64,
    pub differing_call: Option<DifferingCall>,
}

impl Trace {
    /// `None` if the trial is no difference.
    pub fn of(trial: &Trial) -> Option<Self> {
        Some(Self {
            kind: DifferenceKind::of(trial)?,
            edges: edges(trial),
            unequal_fields: unequal_fields(trial),
            differing_call: trial.differing_call.clone(),
        })
    }

    pub fn reaches(&self, edge: u32) -> bool {
        self.edges.binary_search(&edge).is_ok()
    }
}

/// How the two sides ended, apart from their values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DifferenceKind {
    /// The class of each side's failure, if it failed.
    failures: [Option<String>; 2],
    falsified: bool,
    /// Each side gave a value or an ordinary error, and `ensure` held.
    pub is_orderly: bool,
}

impl DifferenceKind {
    /// `None` if the trial is no difference.
    pub fn of(trial: &Trial) -> Option<Self> {
        if !trial.judgement.is_difference() {
            return None;
        }
        let outcomes = trial.outcomes.as_ref()?;
        let failure = |outcome: &Outcome| match &outcome.result {
            Ok(_) => None,
            Err(_) if outcome.hung() => Some("hang".to_owned()),
            Err(_) => Some(outcome.class().to_owned()),
        };
        let is_orderly = |outcome: &Outcome| {
            outcome
                .failure_kind()
                .is_none_or(|kind| kind == FailureKind::Error)
        };
        let falsified = trial.judgement == Judgement::Falsified;
        Some(Self {
            failures: outcomes.each_ref().map(failure),
            falsified,
            is_orderly: !falsified && outcomes.iter().all(is_orderly),
        })
    }

    pub fn is_kind_of(&self, trial: &Trial) -> bool {
        Self::of(trial).as_ref() == Some(self)
    }

    pub fn has_failure(&self) -> bool {
        self.failures.iter().any(Option::is_some)
    }
}

/// The values of upstream and the port, if both returned one.
pub fn returned_values(trial: &Trial) -> Option<[&Value; 2]> {
    let [upstream, port] = trial.outcomes.as_ref()?;
    Some([upstream.result.as_ref().ok()?, port.result.as_ref().ok()?])
}

pub fn unequal_fields(trial: &Trial) -> u64 {
    let Some([upstream, port]) = returned_values(trial) else {
        return ALL_FIELDS;
    };
    if matches!(upstream, Value::Map(_) | Value::Set(_))
        || upstream.children().count() != port.children().count()
    {
        return ALL_FIELDS;
    }
    let fields = (0..u64::BITS).zip(upstream.children().zip(port.children()));
    match fields.map(|(at, (a, b))| u64::from(a != b) << at).sum() {
        0 => ALL_FIELDS,
        bits => bits,
    }
}

/// The edges of the code that a trial reached, sorted. Features of its outcome are no edges.
pub fn edges(trial: &Trial) -> Vec<u32> {
    // Above its lowest bit, an edge has two that give its source.
    let is_in_code = |edge: &u32| edge >> 1 & 0b11 != CoverageSource::Outcome as u32;
    let mut edges: Vec<u32> = trial
        .features
        .iter()
        .copied()
        .map(Feature::edge)
        .filter(is_in_code)
        .collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

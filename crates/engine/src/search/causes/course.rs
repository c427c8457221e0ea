//! How a run that differed went: where through the code, and how it ended.

use crate::oracle::{Judgement, Trial};
use twinfuzz_executor::coverage::{CoverageSource, Feature};
use twinfuzz_value::{FailureKind, Outcome, Value};

#[derive(Clone)]
pub struct Course {
    pub manner: Manner,
    pub places: Vec<u32>,
    /// A bit for each part of the results that is unequal; all of them if the results cannot be matched by part.
    pub unequal_fields: u64,
}

impl Course {
    pub fn of(trial: &Trial) -> Option<Self> {
        Some(Self {
            manner: Manner::of(trial)?,
            places: places(trial),
            unequal_fields: unequal_fields(trial),
        })
    }
}

pub fn unequal_fields(trial: &Trial) -> u64 {
    let Some(
        [
            Outcome {
                result: Ok(upstream),
                ..
            },
            Outcome {
                result: Ok(port), ..
            },
        ],
    ) = &trial.outcomes
    else {
        return u64::MAX;
    };
    if matches!(upstream, Value::Map(_) | Value::Set(_))
        || upstream.children().count() != port.children().count()
    {
        return u64::MAX;
    }
    let fields = (0..u64::BITS).zip(upstream.children().zip(port.children()));
    Some(fields.map(|(at, (a, b))| u64::from(a != b) << at).sum())
        .filter(|&bits| bits != 0)
        .unwrap_or(u64::MAX)
}

/// How the two sides ended, values aside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manner {
    pub endings: [Option<String>; 2],
    falsified: bool,
    /// Each side gave a value or an error.
    pub orderly: bool,
}

impl Manner {
    pub fn of(trial: &Trial) -> Option<Self> {
        let ending = |outcome: &Outcome| match &outcome.result {
            Ok(_) => None,
            Err(_) if outcome.hung() => Some("hang".to_owned()),
            Err(_) => Some(outcome.class().to_owned()),
        };
        let endings = trial
            .outcomes
            .as_ref()
            .filter(|_| trial.judgement.is_difference())?
            .each_ref()
            .map(ending);
        let falsified = trial.judgement == Judgement::Falsified;
        let orderly = |outcome: &Outcome| {
            outcome
                .failure_kind()
                .is_none_or(|kind| kind == FailureKind::Error)
        };
        Some(Self {
            endings,
            falsified,
            orderly: !falsified && trial.outcomes.iter().flatten().all(orderly),
        })
    }
}

/// The places in the code that a trial reached, in order.
pub fn places(trial: &Trial) -> Vec<u32> {
    let in_code = |feature: &&Feature| feature.place() >> 1 & 3 != CoverageSource::Outcome as u32;
    let mut places: Vec<u32> = trial
        .features
        .iter()
        .filter(in_code)
        .map(|feature| feature.place())
        .collect();
    places.sort_unstable();
    places.dedup();
    places
}

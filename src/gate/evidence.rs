//! Inputs with their outcomes, as the report shows them.

use crate::oracle::Place;
use crate::value::{FailureKind, Value};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub input: Value,
    pub upstream: Shown,
    /// `None` for a pair that has only an `ensure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Shown>,
    /// `Some(false)` if the input falsifies `ensure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ensure: Option<bool>,
    /// Set if the outcomes first differ somewhere inside their values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_difference: Option<Place>,
}

/// An outcome.
#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub ending: Ending,
    /// A `Record` of the arguments that the call changed, as it left them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Value>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Returned(Value),
    Failed {
        kind: FailureKind,
        #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<Value>,
        message: String,
    },
}

/// One thing that an `--input` file or `counterexamples/` held.
#[derive(Clone, Debug, Serialize)]
pub struct Replayed {
    pub source: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Reals that no float holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounded: Vec<String>,
    /// What the model left free.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defaulted: Vec<String>,
    /// A solver's model rather than JSON: if the code agrees on it, the model is wrong.
    #[serde(skip)]
    pub from_solver: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Confirmed,
    Agreed,
    Deviation,
    Rounding,
    OutOfDomain,
    NoModel,
    Unusable,
    /// It differed, but not again in new processes.
    Flaky,
    /// Upstream gave no answer.
    Exhausted,
}

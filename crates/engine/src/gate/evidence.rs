//! Inputs with their outcomes, as the report shows them.

use crate::oracle::{DiffPath, Rules};
use crate::pair::Pair;
use crate::search;
use serde::Serialize;
use std::sync::Arc;
use twinfuzz_value::{Failure, FailureKind, Outcome, Record, RecordType, Value};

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
    pub first_difference: Option<DiffPath>,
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
    /// Where it starts in its file.
    pub line: usize,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_difference: Option<DiffPath>,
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

/// Puts one pair's outcomes into the report's form.
pub(super) struct Witness {
    rules: Rules,
    has_port: bool,
}

impl Witness {
    pub fn of(pair: &Pair) -> Self {
        Self {
            rules: Rules::of(pair),
            has_port: pair.port.is_some(),
        }
    }

    pub fn difference(
        &self,
        search::Difference {
            input,
            outcomes,
            falsified,
        }: &search::Difference,
    ) -> Difference {
        let (upstream, port) = self.outcomes(input, outcomes);
        let first_difference = self.place(input, outcomes);
        let ensure = falsified.then_some(false);
        Difference {
            input: input.clone(),
            upstream,
            port,
            ensure,
            first_difference,
        }
    }

    pub fn place(&self, input: &Value, [upstream, port]: &[Outcome; 2]) -> Option<DiffPath> {
        self.rules.first_difference(input, upstream, port)
    }

    pub fn outcomes(
        &self,
        input: &Value,
        [upstream, port]: &[Outcome; 2],
    ) -> (Shown, Option<Shown>) {
        (
            self.shown(0, input, upstream),
            self.has_port.then(|| self.shown(1, input, port)),
        )
    }

    fn shown(&self, side: usize, input: &Value, outcome: &Outcome) -> Shown {
        let ending = match outcome.result.clone() {
            Ok(value) => Ending::Returned(value),
            Err(Failure {
                kind,
                name,
                value,
                message,
                ..
            }) => Ending::Failed {
                kind,
                name,
                value,
                message,
            },
        };
        let arguments = outcome.arguments.iter();
        let changed =
            arguments.filter(|(name, argument)| self.rules.is_changed(side, input, name, argument));
        let (fields, values): (Vec<_>, Vec<_>) = changed.cloned().unzip();
        let of = Arc::new(RecordType {
            name: String::new(),
            fields,
        });
        Shown {
            ending,
            changed: (!values.is_empty()).then_some(Value::Record(Record { of, values })),
        }
    }
}

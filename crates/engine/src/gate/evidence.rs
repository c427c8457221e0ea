//! Inputs with their outcomes, in the form that the report shows and serializes.

use super::{PORT, UPSTREAM};
use crate::oracle::{DiffPath, Oracle};
use crate::pair::Pair;
use crate::pair::object::Object;
use crate::search;
use serde::Serialize;
use std::sync::Arc;
use twinfuzz_value::{FailureKind, Outcome, Record, RecordType, Value};

/// An input with what each side did on it.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub input: Value,
    pub upstream: ShownOutcome,
    /// `None` for a pair that has only an `ensure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<ShownOutcome>,
    /// `Some(false)` if the input falsifies `ensure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ensure: Option<bool>,
    /// Set if the outcomes first differ somewhere inside their values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_difference: Option<DiffPath>,
    /// For two classes, the input as lines of upstream's language. The outcomes are those of the
    /// last line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<String>,
}

/// How a call ended, and what it did to its arguments.
#[derive(Clone, Debug, Serialize)]
pub struct ShownOutcome {
    #[serde(flatten)]
    pub ending: Ending,
    /// A `Record` of the arguments that the call changed, as it left them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Value>,
    /// In upstream's outcome of a sequence, the lines of code that end in the call that it is of.
    #[serde(skip)]
    pub code: Vec<String>,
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
    pub status: InputStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<ShownOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<ShownOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_difference: Option<DiffPath>,
    /// The model's reals that no float holds exactly.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounded: Vec<String>,
    /// The variables that the model left free, which got their simplest values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defaulted: Vec<String>,
    /// It is a solver's model rather than JSON. So if the code agrees on it, the model is wrong.
    #[serde(skip)]
    pub from_solver: bool,
}

/// What became of one input that the user gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum InputStatus {
    /// The sides differ on it.
    Confirmed,
    Agreed,
    Deviation,
    Rounding,
    OutOfDomain,
    /// The solver answered `unsat`.
    NoModel,
    /// It could not be turned into an input.
    Unusable,
    /// It differed, but not again in new processes.
    Flaky,
    /// Upstream gave no answer.
    Exhausted,
}

/// Puts one pair's outcomes into the report's form.
pub(super) struct Presenter {
    oracle: Oracle,
    has_port: bool,
    object: Option<Arc<Object>>,
}

impl Presenter {
    pub fn of(pair: &Pair) -> Self {
        Self {
            oracle: Oracle::of(pair),
            has_port: pair.port.is_some(),
            object: pair.object.clone(),
        }
    }

    pub fn difference(&self, found: &search::Difference) -> Difference {
        let (upstream, port) = self.outcomes(&found.input, &found.outcomes);
        let input = match &self.object {
            Some(object) => object.input_up_to(&found.input, found.outcomes.each_ref()),
            None => found.input.clone(),
        };
        Difference {
            input,
            code: upstream.code.clone(),
            upstream,
            port,
            ensure: found.falsified.then_some(false),
            first_difference: self.first_difference(&found.input, &found.outcomes),
        }
    }

    pub fn first_difference(
        &self,
        input: &Value,
        [upstream, port]: &[Outcome; 2],
    ) -> Option<DiffPath> {
        let (oracle, arguments) = self.oracle.of_call(input, [upstream, port]);
        oracle.first_difference(arguments, upstream, port)
    }

    /// Upstream's outcome, and the port's if there is a port.
    pub fn outcomes(
        &self,
        input: &Value,
        outcomes: &[Outcome; 2],
    ) -> (ShownOutcome, Option<ShownOutcome>) {
        let (oracle, arguments) = self.oracle.of_call(input, outcomes.each_ref());
        let shown = |side: usize| Self::outcome(oracle, side, arguments, &outcomes[side]);
        let mut upstream = shown(UPSTREAM);
        if let Some(object) = &self.object {
            upstream.code = object.script(input, outcomes.each_ref());
        }
        (upstream, self.has_port.then(|| shown(PORT)))
    }

    fn outcome(oracle: &Oracle, side: usize, input: &Value, outcome: &Outcome) -> ShownOutcome {
        let ending = match outcome.result.clone() {
            Ok(value) => Ending::Returned(value),
            Err(failure) => Ending::Failed {
                kind: failure.kind,
                name: failure.name,
                value: failure.value,
                message: failure.message,
            },
        };
        let (fields, values): (Vec<_>, Vec<_>) = outcome
            .arguments
            .iter()
            .filter(|(name, argument)| oracle.is_changed(side, input, name, argument))
            .cloned()
            .unzip();
        let mut changed = None;
        if !values.is_empty() {
            let of = Arc::new(RecordType {
                name: String::new(),
                fields,
            });
            changed = Some(Value::Record(Record { of, values }));
        }
        ShownOutcome {
            ending,
            changed,
            code: Vec::new(),
        }
    }
}

/// A failure's name, message and fields on one line, with nothing said twice. `show` writes the
/// fields.
///
/// An error without a message of its own often gets one that is made of its name and fields, as
/// `Unbalanced { pos: 2 }`. That says all, and may show fields that no value holds. Or it gets the
/// text of its only field, as `2`, which adds nothing to the fields.
pub fn describe_failure(
    name: Option<&str>,
    message: &str,
    fields: Option<&Value>,
    show: fn(&Value) -> String,
) -> String {
    let message = message.trim_end();
    let name = name.unwrap_or_default();
    let after_name = message.strip_prefix(name).unwrap_or_default();
    if !name.is_empty() && (after_name.starts_with('(') || after_name.starts_with(" {")) {
        return message.to_owned();
    }
    let shown_fields = fields.map(show).unwrap_or_default();
    let mut parts = vec![name, message, &shown_fields];
    if message == name || fields.is_some_and(|fields| is_only_field(message, fields)) {
        parts.remove(1);
    }
    parts.retain(|part| !part.is_empty());
    parts.join(": ")
}

fn is_only_field(message: &str, fields: &Value) -> bool {
    match fields {
        Value::Record(record) if record.values.len() == 1 => {
            is_only_field(message, &record.values[0])
        }
        Value::Map(entries) if entries.len() == 1 => is_only_field(message, &entries[0].1),
        Value::List(items) if items.len() == 1 => is_only_field(message, &items[0]),
        Value::Text(text) => text == message,
        other => other.to_json() == message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_says_its_name_and_fields_once_and_keeps_a_message_that_adds_to_them() {
        let of = Arc::new(RecordType {
            name: String::new(),
            fields: vec!["pos".into()],
        });
        let fields = Value::Record(Record {
            of,
            values: vec![Value::Int(2)],
        });
        for (name, message, fields, expected) in [
            (
                Some("Open"),
                "Open { pos: 2 }",
                Some(&fields),
                "Open { pos: 2 }",
            ),
            (Some("Open"), "2", Some(&fields), r#"Open: {"pos":2}"#),
            (
                Some("Open"),
                "no `)`",
                Some(&fields),
                r#"Open: no `)`: {"pos":2}"#,
            ),
            (Some("Open"), "Open(Handle)", None, "Open(Handle)"),
            (Some("Open"), "Open", None, "Open"),
            (Some("Open"), "Opening failed", None, "Open: Opening failed"),
            (None, "(none)\n", None, "(none)"),
        ] {
            assert_eq!(
                describe_failure(name, message, fields, Value::to_json),
                expected
            );
        }
    }
}

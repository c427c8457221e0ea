//! Reads one line of a server's output as an outcome, with the feedback that may come with it.

use super::feedback::Feedback;
use super::tokens::Tokens;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Failure, FailureCause, FailureKind, Json, Outcome, Value, position_of};
use twinfuzz_wire::call::Call;

/// Errors that tell of code that did not load, rather than of an input that it refused. They agree
/// with no error of the other side.
const LOADING_FAULTS: [&str; 8] = [
    "NameError",
    "ImportError",
    "ModuleNotFoundError",
    "FileLoadException",
    "FileNotFoundException",
    "MissingMethodException",
    "TypeInitializationException",
    "TypeLoadException",
];

/// How many bytes of a line a message quotes.
const MAX_QUOTED_BYTES: usize = 200;

/// What a server said about one input.
#[derive(Debug)]
pub struct Answer {
    /// `None` if the side could not build an argument, so that the input is outside the domain.
    pub outcome: Option<Outcome>,
    pub feedback: Feedback,
}

impl Answer {
    /// Stands in for the answer of a process that crashed or hung.
    pub(super) fn of_failure(failure: Failure) -> Self {
        Self {
            outcome: Some(Outcome::of(Err(failure))),
            feedback: Feedback::default(),
        }
    }
}

/// Reads a command's line, which has the report's form of an outcome. `name` is what messages call
/// the command.
pub fn from_command(
    line: &[u8],
    name: &str,
    input: &Value,
    call: &Call,
    parameters: &[String],
) -> Result<Answer> {
    read_json(line, input, call, parameters).map_err(|problem| {
        Error::Protocol(format!(
            "{name} printed a line that is no outcome ({problem}): {}\nThe input was {}. Each \
             answer must be {{\"returned\": …}} or {{\"failed\": {{\"kind\": \"error\", \
             \"type\": \"…\", \"message\": \"…\"}}}} on one line; print anything else to stderr.",
            excerpt(line),
            excerpt(input.to_json().as_bytes())
        ))
    })
}

fn read_json(
    line: &[u8],
    input: &Value,
    call: &Call,
    parameters: &[String],
) -> Result<Answer, String> {
    let text = str::from_utf8(line).map_err(|_| "it is not UTF-8")?;
    let json = Json::parse(text).map_err(|error| error.to_string())?;
    let mut arguments = Vec::new();
    // A command that gives no "changed" has not said, which is not the same as no change.
    if let Some(changed) = non_null(&json, "changed") {
        let mut values = apply_changes(changed, input)?;
        for (position, name) in Call::watched(call.watch, parameters) {
            arguments.push((name.clone(), std::mem::take(&mut values[position])));
        }
    }
    let result = match (json.get("returned"), non_null(&json, "failed")) {
        (Some(value), None) => Ok(value.to_value()),
        (None | Some(Json::Null), Some(failed @ Json::Object(_))) => Err(read_failure(failed)?),
        (None, Some(_)) => return Err("\"failed\" must be an object".into()),
        _ => return Err("it must have either \"returned\" or \"failed\"".into()),
    };
    let feedback = match non_null(&json, "feedback") {
        Some(feedback) => Feedback::read(feedback, call)?,
        None => Feedback::default(),
    };
    let outcome = Some(Outcome {
        arguments,
        ..Outcome::of(result)
    });
    Ok(Answer { outcome, feedback })
}

fn non_null<'a>(object: &'a Json, key: &str) -> Option<&'a Json> {
    object.get(key).filter(|value| **value != Json::Null)
}

/// All the arguments of `input`, as the command says that it left them.
fn apply_changes(changed: &Json, input: &Value) -> Result<Vec<Value>, String> {
    let (Json::Object(changed), Value::Record(input)) = (changed, input) else {
        return Err(
            "\"changed\" must be an object with a key for each parameter that was changed".into(),
        );
    };
    let mut values = input.values.clone();
    for (key, json) in changed {
        let position = position_of(key, input.of.fields.iter().map(String::as_str))
            .ok_or_else(|| format!("\"changed\" has {key:?}, which is no parameter"))?;
        values[position] = json.to_value();
    }
    Ok(values)
}

fn read_failure(failed: &Json) -> Result<Failure, String> {
    let text = |key| match non_null(failed, key) {
        Some(Json::Text(text)) => Ok(Some(text.clone())),
        Some(_) => Err(format!("\"{key}\" must be text")),
        None => Ok(None),
    };
    let kind = text("kind")?.unwrap_or_else(|| "error".into());
    let kind = serde_json::from_value(kind.into()).map_err(|error| format!("\"kind\": {error}"))?;
    // Only an error has a name.
    let name = text("type")?.filter(|name| !name.is_empty() && kind == FailureKind::Error);
    Ok(Failure {
        place: None,
        kind,
        cause: name.as_deref().map(cause_of).unwrap_or_default(),
        name,
        value: non_null(failed, "value").map(Json::to_value),
        message: text("message")?.unwrap_or_default(),
    })
}

fn cause_of(error: &str) -> FailureCause {
    if LOADING_FAULTS.contains(&error) {
        FailureCause::Defect
    } else {
        FailureCause::Ordinary
    }
}

/// Reads a driver's line, which is a word and then tokens:
///
/// | line | the call |
/// |---|---|
/// | `returned VALUE` | returned |
/// | `error VALUE` | returned an error, as `Error` or `Except.error` |
/// | `raised TYPE MESSAGE VALUE` | threw an exception with these fields, or with null |
/// | `panic MESSAGE` | panicked |
/// | `overflow MESSAGE` | panicked, as only a build with overflow checks does |
/// | `memory MESSAGE` | ran out of memory, or gave too large a result |
/// | `timeout MESSAGE` | ran out of fuel |
/// | `unbuildable` | was not made, because a type cannot hold its argument |
/// | `unsupported TYPE` | gave a result that cannot be compared |
///
/// The first three go on with the position and the value of each argument that a call can change.
/// Any of them may end with a tab and a [`Feedback`] object.
pub fn from_driver(line: &[u8], call: &Call, parameters: &[String]) -> Result<Answer> {
    let garbled = || Error::Bug(format!("a driver answered {}", excerpt(line)));
    let text = str::from_utf8(line).map_err(|_| garbled())?;
    let (text, feedback) = match text.split_once('\t') {
        Some((text, feedback)) => {
            let json = Json::parse(feedback).map_err(|_| garbled())?;
            let feedback = Feedback::read(&json, call);
            (
                text,
                feedback.map_err(|problem| Error::Bug(format!("a driver's {problem}")))?,
            )
        }
        None => (text, Feedback::default()),
    };
    let mut tokens = Tokens::new(text);
    let word = tokens.word().unwrap_or_default();
    let mut next_text = || tokens.text().ok_or_else(garbled);
    let too_deep = || too_large("the result is nested too deeply".into());
    let result = match word {
        "returned" => tokens.value().ok_or_else(too_deep),
        "error" => Err(tokens.value().map_or_else(too_deep, returned_error)),
        "raised" => {
            let name = next_text()?;
            let message = next_text()?;
            Err(Failure {
                cause: cause_of(&name),
                name: Some(name),
                value: tokens.value().filter(|fields| *fields != Value::Null),
                ..Failure::new(FailureKind::Error, message)
            })
        }
        "panic" => Err(Failure::new(FailureKind::Panic, next_text()?)),
        "overflow" => Err(Failure {
            cause: FailureCause::OverflowCheck,
            ..Failure::new(FailureKind::Panic, next_text()?)
        }),
        "memory" => Err(too_large(next_text()?)),
        "timeout" => Err(Failure::new(FailureKind::Timeout, next_text()?)),
        "unbuildable" => {
            return Ok(Answer {
                outcome: None,
                feedback,
            });
        }
        // A mutant is broken on purpose, so this is its failure and no fault of the pair.
        "unsupported" if call.mutant != 0 => Err(Failure::new(FailureKind::Crash, next_text()?)),
        "unsupported" => return Err(unsupported(&next_text()?)),
        _ => return Err(garbled()),
    };
    let arguments = watched_arguments(&mut tokens, call, parameters);
    let outcome = Some(Outcome {
        arguments,
        ..Outcome::of(result)
    });
    Ok(Answer { outcome, feedback })
}

/// The failure that an error value stands for. A variant or a record gives it a name.
fn returned_error(error: Value) -> Failure {
    let message = match &error {
        Value::Text(text) => text.clone(),
        other => other.to_json(),
    };
    let (name, value) = match error {
        Value::Variant(name, fields) => (Some(name.to_string()), fields.map(|fields| *fields)),
        Value::Record(ref record) => (Some(record.of.name.clone()), Some(error)),
        Value::Text(_) | Value::Null => (None, None),
        code => (None, Some(code)),
    };
    Failure {
        name,
        value,
        ..Failure::new(FailureKind::Error, message)
    }
}

fn too_large(message: String) -> Failure {
    Failure {
        cause: FailureCause::SizeLimit,
        ..Failure::new(FailureKind::Memory, message)
    }
}

fn unsupported(type_name: &str) -> Error {
    Error::Signature(format!(
        "the result holds {type_name}, which cannot be compared. Write a function that calls this \
         one and returns plain data (numbers, text, lists, records), and name it as the target."
    ))
}

/// Reads the arguments that end a driver's line, and keeps those that `call` watches.
fn watched_arguments(
    tokens: &mut Tokens<'_>,
    call: &Call,
    parameters: &[String],
) -> Vec<(String, Value)> {
    let mut arguments = Vec::new();
    while let Some(Value::Int(position)) = tokens.value()
        && let Some(value) = tokens.value()
    {
        let mut watched = Call::watched(call.watch, parameters);
        if let Some((_, name)) = watched.find(|&(watched, _)| watched as i128 == position) {
            arguments.push((name.clone(), value));
        }
    }
    arguments
}

/// The beginning of `bytes`, fit for a message.
pub fn excerpt(bytes: &[u8]) -> String {
    let quoted = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_QUOTED_BYTES)]);
    let text = quoted.replace(char::is_control, "\u{fffd}");
    if bytes.len() > MAX_QUOTED_BYTES {
        text + "…"
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn driver(line: &str, call: Call) -> Result<Option<Outcome>> {
        let parameters = ["a".to_owned(), "b".to_owned()];
        from_driver(line.as_bytes(), &call, &parameters).map(|answer| answer.outcome)
    }

    fn failure(line: &str) -> Failure {
        driver(line, Call::default())
            .unwrap()
            .unwrap()
            .result
            .unwrap_err()
    }

    #[test]
    fn a_driver_names_an_error_by_its_variant_or_its_exception() {
        let variant = failure("error v65 i7");
        assert_eq!(
            (variant.name.as_deref(), variant.value),
            (Some("A"), Some(Value::Int(7)))
        );
        let text = failure("error s110,111");
        assert_eq!((text.name, &*text.message), (None, "no"));
        let name_error = failure("raised s78,97,109,101,69,114,114,111,114 s n");
        assert_eq!(name_error.cause, FailureCause::Defect);
    }

    #[test]
    fn only_watched_arguments_are_kept() {
        let call = Call {
            watch: 0b10,
            ..Call::default()
        };
        let outcome = driver("returned n i0 i5 i1 i6", call).unwrap().unwrap();
        assert_eq!(outcome.arguments, [("b".to_owned(), Value::Int(6))]);
    }

    #[test]
    fn an_unsupported_result_is_an_error_unless_a_mutant_gave_it() {
        let line = "unsupported s84";
        assert!(matches!(
            driver(line, Call::default()),
            Err(Error::Signature(_))
        ));
        let outcome = driver(
            line,
            Call {
                mutant: 1,
                ..Call::default()
            },
        )
        .unwrap()
        .unwrap();
        assert_eq!(outcome.failure_kind(), Some(FailureKind::Crash));
    }

    #[test]
    fn a_command_gives_exactly_one_of_a_value_and_a_failure() {
        let read = |line: &str| read_json(line.as_bytes(), &Value::Null, &Call::default(), &[]);
        assert!(read(r#"{"returned": null, "failed": null}"#).is_ok());
        assert!(read(r#"{"returned": null, "failed": {}}"#).is_ok());
        for line in [
            r#"{}"#,
            r#"{"returned": 1, "failed": {}}"#,
            r#"{"failed": "no"}"#,
        ] {
            assert!(read(line).is_err(), "{line}");
        }
    }
}

//! Reads one line of a process's output as an outcome.

use super::tokens::Tokens;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Failure, FailureCause, FailureKind, Json, Outcome, Value, position_of};

/// `None`: the side could not build an argument, so the input is outside the domain.
pub type Answer = Option<Outcome>;

/// An argument whose changes are compared.
pub struct Watched {
    /// Among the parameters.
    pub position: usize,
    pub name: String,
}

/// Errors that tell of code that did not load, rather than of an input that it refused.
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

/// A command's line, in the report's form.
pub fn from_command(
    line: &[u8],
    name: &str,
    input: &Value,
    watched: &[Watched],
) -> Result<Outcome> {
    let text = str::from_utf8(line).map_err(|_| "it is not UTF-8".to_owned());
    let json = text.and_then(|text| Json::parse(text).map_err(|error| error.to_string()));
    let read = |json: Json| {
        Ok(Outcome {
            arguments: arguments(&json, input, watched)?,
            ..Outcome::of(result(&json)?)
        })
    };
    json.and_then(read).map_err(|problem| {
        Error::Protocol(format!(
            "{name} printed a line that is no outcome ({problem}): {}\nThe input was {}. Each answer must be \
             {{\"returned\": …}} or {{\"failed\": {{\"kind\": \"error\", \"type\": \"…\", \"message\": \"…\"}}}} on one \
             line; print anything else to stderr.",
            excerpt(line),
            excerpt(input.to_json().as_bytes())
        ))
    })
}

/// The watched arguments as a command left them. Without `changed` it has not said.
fn arguments(
    outcome: &Json,
    input: &Value,
    watched: &[Watched],
) -> Result<Vec<(String, Value)>, String> {
    let (changed, input) = match (outcome.get("changed"), input) {
        (None | Some(Json::Null), _) => return Ok(Vec::new()),
        (Some(Json::Object(changed)), Value::Record(input)) => (changed, input),
        _ => {
            return Err(
                "\"changed\" must be an object with a key for each parameter that was changed"
                    .into(),
            );
        }
    };
    let mut left = input.values.clone();
    for (key, json) in changed {
        let parameters = &input.of.fields;
        let position = position_of(key, parameters.iter().map(String::as_str));
        let position =
            position.ok_or_else(|| format!("\"changed\" has {key:?}, which is no parameter"))?;
        left[position] = json.to_value();
    }
    Ok(watched
        .iter()
        .map(|Watched { position, name }| (name.clone(), std::mem::take(&mut left[*position])))
        .collect())
}

fn result(json: &Json) -> Result<Result<Value, Failure>, String> {
    let present = |json: &Json, key| json.get(key).filter(|value| **value != Json::Null).cloned();
    let failed = match (json.get("returned"), present(json, "failed")) {
        (Some(value), None) => return Ok(Ok(value.to_value())),
        (None | Some(Json::Null), Some(failed @ Json::Object(_))) => failed,
        (None, Some(_)) => return Err("\"failed\" must be an object".into()),
        _ => return Err("it must have either \"returned\" or \"failed\"".into()),
    };
    let text = |key| match present(&failed, key) {
        Some(Json::Text(text)) => Ok(Some(text)),
        Some(_) => Err(format!("\"{key}\" must be text")),
        None => Ok(None),
    };
    let kind = text("kind")?.unwrap_or_else(|| "error".into());
    let kind = serde_json::from_value(kind.into()).map_err(|error| format!("\"kind\": {error}"))?;
    let name = text("type")?.filter(|name| !name.is_empty() && kind == FailureKind::Error);
    let cause = name.as_deref().map(cause_of).unwrap_or_default();
    let value = present(&failed, "value").map(|value| value.to_value());
    Ok(Err(Failure {
        kind,
        name,
        value,
        message: text("message")?.unwrap_or_default(),
        cause,
    }))
}

fn cause_of(error: &str) -> FailureCause {
    if LOADING_FAULTS.contains(&error) {
        FailureCause::Defect
    } else {
        FailureCause::Ordinary
    }
}

/// A driver's line: `returned VALUE`, `error VALUE`, `raised TYPE MESSAGE VALUE`, `panic MESSAGE`,
/// `memory MESSAGE`, `unbuildable`, or `unsupported TYPE`. The first three go on with the position and the value of
/// each argument that a call can change.
pub fn from_driver(line: &[u8], watched: &[Watched]) -> Result<Answer> {
    let mut tokens = Tokens::new(str::from_utf8(line).unwrap_or_default());
    let garbled = || Error::Bug(format!("a driver answered {}", excerpt(line)));
    let outcome = |result| Some(Outcome::of(result));
    let too_large = |message: String| {
        outcome(Err(Failure {
            cause: FailureCause::SizeLimit,
            ..Failure::new(FailureKind::Memory, message)
        }))
    };
    let too_deep = || too_large("the result is nested too deeply".into());
    let error = |name, value, message: String| Failure {
        name,
        value,
        ..Failure::new(FailureKind::Error, message)
    };
    let answer = match tokens.word().unwrap_or_default() {
        "returned" => tokens
            .value()
            .map_or_else(too_deep, |value| outcome(Ok(value))),
        "error" => tokens.value().map_or_else(too_deep, |value| {
            let message = if let Value::Text(text) = &value {
                text.clone()
            } else {
                value.to_json()
            };
            outcome(Err(match value {
                Value::Variant(name, fields) => error(
                    Some(name.to_string()),
                    fields.map(|fields| *fields),
                    message,
                ),
                Value::Record(ref record) => {
                    error(Some(record.of.name.clone()), Some(value), message)
                }
                Value::Text(_) | Value::Null => error(None, None, message),
                code => error(None, Some(code), message),
            }))
        }),
        "raised" => {
            let (name, message) = tokens.text().zip(tokens.text()).ok_or_else(garbled)?;
            let fields = tokens.value().filter(|fields| *fields != Value::Null);
            outcome(Err(Failure {
                cause: cause_of(&name),
                ..error(Some(name), fields, message)
            }))
        }
        "panic" => Some(Outcome::failed(
            FailureKind::Panic,
            tokens.text().ok_or_else(garbled)?,
        )),
        "memory" => too_large(tokens.text().ok_or_else(garbled)?),
        "unbuildable" => None,
        "unsupported" => {
            return Err(Error::Signature(format!(
                "the result holds {}, which cannot be compared. Write a function that calls this one and returns \
                 plain data (numbers, text, lists, records), and name it as the target.",
                tokens.text().ok_or_else(garbled)?
            )));
        }
        _ => return Err(garbled()),
    };
    let changeable = std::iter::from_fn(|| {
        Some((
            tokens.word()?.strip_prefix('i')?.parse().ok()?,
            tokens.value()?,
        ))
    });
    let arguments = changeable.filter_map(|(position, value): (usize, _)| {
        watched
            .iter()
            .find(|argument| argument.position == position)
            .map(|argument| (argument.name.clone(), value))
    });
    Ok(answer.map(|outcome| Outcome {
        arguments: arguments.collect(),
        ..outcome
    }))
}

/// The beginning of `bytes`, fit for a message.
pub fn excerpt(bytes: &[u8]) -> String {
    const MOST: usize = 200;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MOST)])
        .replace(char::is_control, "\u{fffd}");
    if bytes.len() > MOST {
        text + "…"
    } else {
        text
    }
}

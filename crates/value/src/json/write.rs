//! Writes values as JSON, in the form that `read` turns back into the same value.
//!
//! | value | JSON |
//! |---|---|
//! | a float that is not finite | `"NaN"`, `"Infinity"`, `"-Infinity"` |
//! | a variant | `"Leaf"`, `{"Node": …}` |
//! | a map | an object if its keys are scalars, else a list of pairs |
//! | `Some(None)` | `{"Some": null}` |

use super::Json;
use crate::Value;
use crate::membership::distinct;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

impl Value {
    /// The value as JSON, on one line and with no spaces.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is text")
    }
}

/// Meant for serde_json's text serializers: its own tree would round big integers and sort keys.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null | Value::Absent => serializer.serialize_none(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(number) => match i64::try_from(*number) {
                Ok(small) => serializer.serialize_i64(small),
                Err(_) => verbatim(number.to_string(), serializer),
            },
            Value::Big(number) => verbatim(number.to_string(), serializer),
            Value::Float(number) if number.is_finite() => verbatim(float_text(*number), serializer),
            Value::Float(number) => serializer.serialize_str(&float_text(*number)),
            Value::Text(text) | Value::Decimal(text) => serializer.serialize_str(text),
            Value::Bytes(bytes) => serializer.collect_seq(bytes),
            Value::List(items) | Value::Set(items) => serializer.collect_seq(items),
            Value::Map(pairs) => match keys_as_text(pairs) {
                Some(keys) => {
                    serializer.collect_map(keys.iter().zip(pairs.iter().map(|(_, value)| value)))
                }
                None => serializer.collect_seq(pairs),
            },
            Value::Record(record) => serializer.collect_map(
                record
                    .fields()
                    .filter(|(_, value)| !matches!(value, Value::Absent)),
            ),
            Value::Variant(name, None) => serializer.serialize_str(name),
            Value::Variant(name, Some(payload)) => serializer.collect_map([(name, payload)]),
            Value::Some(content) => serializer.collect_map([("Some", content)]),
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Json::Null => serializer.serialize_none(),
            Json::Bool(flag) => serializer.serialize_bool(*flag),
            Json::Number(digits) if digits.ends_with(|c: char| c.is_ascii_digit()) => {
                verbatim(digits.clone(), serializer)
            }
            Json::Number(text) | Json::Text(text) => serializer.serialize_str(text),
            Json::List(items) => serializer.collect_seq(items),
            Json::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

fn verbatim<S: Serializer>(number: String, serializer: S) -> Result<S::Ok, S::Error> {
    RawValue::from_string(number)
        .map_err(S::Error::custom)?
        .serialize(serializer)
}

/// The shortest text that reads back as `number`, always with a point.
fn float_text(number: f64) -> String {
    match format!("{number:?}") {
        text if text == "inf" => "Infinity".into(),
        text if text == "-inf" => "-Infinity".into(),
        text if text.contains('.') => text,
        text => text.replace('e', ".0e"),
    }
}

/// `None` if a key is no scalar, or if two would be written alike.
fn keys_as_text(pairs: &[(Value, Value)]) -> Option<Vec<Value>> {
    let text = |key: &Value| match key {
        Value::Bool(_) | Value::Int(_) | Value::Big(_) => Some(key.to_json()),
        Value::Float(number) => Some(float_text(*number)),
        Value::Text(text) | Value::Decimal(text) => Some(text.clone()),
        Value::Variant(name, None) => Some(name.to_string()),
        _ => None,
    };
    let keys: Vec<_> = pairs
        .iter()
        .map(|(key, _)| text(key).map(Value::Text))
        .collect::<Option<_>>()?;
    if !distinct(keys.iter()) {
        return None;
    }
    Some(keys)
}

//! The JSON form of values, which reports and stored inputs use.
//!
//! A value is written without its shape (`write`). Reading needs the shape, as `"a"` may be text,
//! bytes or a variant: the text is parsed to an untyped [`Json`] tree (`parse`), which is then read
//! as a member of the shape (`read`).

mod parse;
mod read;
mod write;

pub use read::position_of;

use crate::Value;
use num_bigint::BigInt;

/// A JSON document. Unlike serde_json's tree, it keeps every digit and the order of keys.
#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    /// As it was written. Python's bare `NaN`, `Infinity` and `-Infinity` are numbers too.
    Number(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    /// The value of an object's key.
    pub fn get(&self, key: &str) -> Option<&Json> {
        let Json::Object(entries) = self else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Json::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The value where no shape is known: an object is a map, and a number with a point or an
    /// exponent a float.
    pub fn to_value(&self) -> Value {
        match self {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(digits) => {
                integer(digits).unwrap_or_else(|| Value::Float(digits.parse().unwrap_or(f64::NAN)))
            }
            Json::Text(text) => Value::Text(text.clone()),
            Json::List(items) => Value::List(items.iter().map(Json::to_value).collect()),
            Json::Object(entries) => Value::Map(
                entries
                    .iter()
                    .map(|(key, value)| (Value::Text(key.clone()), value.to_value()))
                    .collect(),
            ),
        }
    }
}

fn integer(digits: &str) -> Option<Value> {
    match digits.parse() {
        Ok(small) => Some(Value::Int(small)),
        Err(_) => digits.parse::<BigInt>().ok().map(Value::from),
    }
}

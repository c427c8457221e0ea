//! The inputs of two classes: a construction and a list of calls.
//!
//! `{"new": {"capacity": 1}, "calls": [{"get": {"key": 0}}]}` is an ordinary record, whose calls
//! are the variants of an enum. Only the name of its type sets it apart.

use crate::{EnumShape, Json, Length, Record, RecordType, Shape, Value, VariantShape};
use std::sync::Arc;

/// The field that holds the constructor's arguments.
pub const NEW: &str = "new";
pub const CALLS: &str = "calls";
/// No type of a user's can have this name.
const TYPE_NAME: &str = "(object)";

/// The sequences that start with a record of `new`, and have `length` of these calls.
pub fn shape(new: Shape, calls: Vec<VariantShape>, length: Length) -> Shape {
    let length = Length {
        max: if calls.is_empty() { 0 } else { length.max },
        ..length
    };
    let call = Shape::Enum(EnumShape {
        name: "call".into(),
        variants: calls,
    });
    let of = RecordType {
        name: TYPE_NAME.into(),
        fields: vec![NEW.into(), CALLS.into()],
    };
    Shape::Record(Arc::new(of), vec![new, Shape::List(Box::new(call), length)])
}

impl RecordType {
    #[inline]
    pub fn is_sequence(&self) -> bool {
        self.name == TYPE_NAME
    }
}

impl Shape {
    /// The shapes of the construction and of one call, if its members are sequences.
    pub fn as_sequence(&self) -> Option<(&Shape, &EnumShape)> {
        if let Shape::Record(of, parts) = self
            && of.is_sequence()
            && let [new, Shape::List(call, _)] = parts.as_slice()
            && let Shape::Enum(call) = &**call
        {
            return Some((new, call));
        }
        None
    }
}

impl Value {
    /// The construction and the calls, if it is a sequence.
    #[inline]
    pub fn as_sequence(&self) -> Option<(&Value, &[Value])> {
        if let Value::Record(Record { of, values }) = self
            && let [new, Value::List(calls)] = values.as_slice()
            && of.is_sequence()
        {
            return Some((new, calls));
        }
        None
    }

    /// The same sequence with only its first `count` calls.
    pub fn with_first_calls(&self, count: usize) -> Value {
        match (self, self.as_sequence()) {
            (Value::Record(Record { of, .. }), Some((new, calls))) => {
                let calls = Value::List(calls[..count.min(calls.len())].to_vec());
                Value::Record(Record {
                    of: of.clone(),
                    values: vec![new.clone(), calls],
                })
            }
            _ => self.clone(),
        }
    }
}

/// Writes out what the JSON of a sequence may leave out. An object without `new` holds the
/// constructor's arguments itself, and one without `calls` has none.
pub(crate) fn in_full(new: &Shape, entries: &[(String, Json)]) -> Vec<(String, Json)> {
    let is_parameter = |name: &str| match new {
        Shape::Record(of, _) => of.fields.iter().any(|field| field == name),
        _ => false,
    };
    let has_new = entries
        .iter()
        .any(|(key, value)| key == NEW && matches!(value, Json::Object(_) | Json::List(_)));
    let mut full = entries.to_vec();
    if !has_new {
        let is_calls = |(key, _): &(String, Json)| key == CALLS && !is_parameter(CALLS);
        let (calls, arguments) = full.into_iter().partition(is_calls);
        full = calls;
        full.push((NEW.into(), Json::Object(arguments)));
    }
    if full.iter().all(|(key, _)| key != CALLS) {
        full.push((CALLS.into(), Json::List(Vec::new())));
    }
    full
}

#[cfg(test)]
mod tests {
    use super::*;

    fn domain() -> Shape {
        let record = |field: &str, shape| {
            let of = RecordType {
                name: String::new(),
                fields: vec![field.into()],
            };
            Shape::Record(Arc::new(of), vec![shape])
        };
        let call = VariantShape {
            name: "feed".into(),
            payload: Some(record("chunk", Shape::Bytes(Length::ANY))),
            stands_for: None,
        };
        let new = record("size", Shape::Int(Default::default()));
        shape(new, vec![call], Length::ANY)
    }

    fn read(json: &str) -> Value {
        domain().read_json(&Json::parse(json).unwrap()).unwrap()
    }

    #[test]
    fn bare_arguments_are_a_construction_without_calls() {
        for json in [r#"{"size":1}"#, r#"{"new":{"size":1}}"#] {
            assert_eq!(read(json).to_json(), r#"{"new":{"size":1},"calls":[]}"#);
        }
    }

    #[test]
    fn fewer_calls_are_simpler_whatever_their_arguments_hold() {
        let one = read(r#"{"size":9,"calls":[{"feed":{"chunk":"abcdef"}}]}"#);
        let two = read(r#"{"size":0,"calls":[{"feed":{"chunk":""}},{"feed":{"chunk":""}}]}"#);
        assert!(domain().by_simplicity(&one, &two).is_lt());
        let first = two.with_first_calls(1);
        assert!(domain().by_simplicity(&first, &one).is_lt());
    }
}

//! Reads and derives the calls of a sequence, for the generator, the mutators and the shrinker.
//!
//! A call is a variant that is named after its method, and holds a record of the arguments.

use super::parts;
use twinfuzz_value::{EnumShape, Length, Record, Shape, Value};

/// The search makes no sequence longer than this, long inputs aside. A method whose time grows with
/// the object's content would otherwise run out of time.
pub const MOST_CALLS: usize = 1100;
/// Another object, which is an argument, is built by at most this many calls.
pub const MOST_OPERAND_CALLS: usize = 24;
/// The index of the list of calls among a sequence's fields.
pub const CALLS_FIELD: usize = 1;

/// The parts of the shape of a sequence.
#[derive(Clone, Copy)]
pub struct SequenceShape<'a> {
    pub new: &'a Shape,
    pub methods: &'a EnumShape,
    pub length: Length,
}

impl<'a> SequenceShape<'a> {
    #[inline]
    pub fn of(shape: &'a Shape) -> Option<Self> {
        let (new, methods) = shape.as_sequence()?;
        let Shape::Record(_, fields) = shape else {
            return None;
        };
        let Shape::List(_, length) = fields[CALLS_FIELD] else {
            return None;
        };
        Some(Self {
            new,
            methods,
            length,
        })
    }

    /// The shape of the arguments of `call`.
    pub fn parameters_of(&self, call: &Value) -> Option<&'a Shape> {
        let Value::Variant(name, _) = call else {
            return None;
        };
        self.methods.variant(name)?.1.payload.as_ref()
    }

    /// `call` with each argument whose bit is set in `counted` moved on by `steps`, as far as its
    /// shape allows.
    pub fn counted_on(&self, call: &Value, counted: u64, steps: usize) -> Value {
        let mut next = call.clone();
        if let Some(Shape::Record(_, shapes)) = self.parameters_of(call)
            && let Some(arguments) = arguments_mut(&mut next)
        {
            for (bit, (shape, value)) in shapes.iter().zip(&mut arguments.values).enumerate() {
                if counted.rotate_right(bit as u32) & 1 == 1 {
                    *value = successor(shape, value, steps);
                }
            }
        }
        next
    }
}

pub fn arguments(call: &Value) -> Option<&Record> {
    match parts::child(call, 0)? {
        Value::Record(record) => Some(record),
        _ => None,
    }
}

pub fn arguments_mut(call: &mut Value) -> Option<&mut Record> {
    match parts::child_mut(call, 0)? {
        Value::Record(record) => Some(record),
        _ => None,
    }
}

/// The other objects among the arguments of `call`.
pub fn operands(call: &Value) -> impl Iterator<Item = &Value> {
    let given = arguments(call).into_iter().flat_map(|it| &it.values);
    given.filter(|value| value.as_sequence().is_some())
}

pub fn method_of(call: &Value) -> &str {
    match call {
        Value::Variant(name, _) => name,
        _ => "",
    }
}

/// `sequence` with other calls.
pub fn with_calls(sequence: &Value, calls: Vec<Value>) -> Value {
    let mut changed = sequence.with_first_calls(0);
    parts::replace(&mut changed, &[CALLS_FIELD], Value::List(calls));
    changed
}

/// The value that is `steps` after `value`, so that each number of steps gives another key. It is
/// `value` itself if `shape` has none.
pub fn successor(shape: &Shape, value: &Value, steps: usize) -> Value {
    fn advance(value: &mut Value, steps: usize, direction: i128) {
        match value {
            Value::Int(number) => *number = number.saturating_add(direction * steps as i128),
            Value::Float(number) => *number += direction as f64 * steps as f64,
            Value::Text(text) => text.push_str(&steps.to_string()),
            Value::Bytes(bytes) => bytes.extend(steps.to_string().bytes()),
            _ if value.as_sequence().is_some() => {}
            _ => {
                for at in 0..parts::child_count(value) {
                    if let Some(child) = parts::child_mut(value, at) {
                        advance(child, steps, direction);
                    }
                }
            }
        }
    }
    // A number at the top of its range counts down.
    let moved = [1, -1].into_iter().map(|direction| {
        let mut next = value.clone();
        advance(&mut next, steps, direction);
        next
    });
    let mut members = moved.filter(|next| shape.contains(next));
    members.next().unwrap_or_else(|| value.clone())
}

/// Visits `value` and all its parts, but none of another object.
pub fn each_part<'a>(value: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    visit(value);
    if value.as_sequence().is_none() {
        value.children().for_each(|child| each_part(child, visit));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::{cache_domain, sequence_of};
    use serde_json::json;

    #[test]
    fn counting_moves_only_the_chosen_arguments_and_stays_in_their_ranges() {
        let domain = cache_domain();
        let shape = SequenceShape::of(&domain).unwrap();
        let counted = |key: u32, chosen| {
            let input = sequence_of(1, json!([{"put": {"key": key, "value": "a"}}]));
            let call = &input.as_sequence().unwrap().1[0];
            shape.counted_on(call, chosen, 12).to_json()
        };
        assert_eq!(counted(5, 0b01), r#"{"put":{"key":17,"value":"a"}}"#);
        assert_eq!(counted(5, 0b10), r#"{"put":{"key":5,"value":"a12"}}"#);
        assert_eq!(counted(9999, 0b01), r#"{"put":{"key":9987,"value":"a"}}"#);
    }
}

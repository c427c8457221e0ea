//! How a language spells a sequence of calls, so that a report can show it as code for a test.

use std::ops::Range;
use twinfuzz_value::{Failure, Member, Parameter, Shape, Value};

/// The variable of a loop that counts.
pub const COUNTER: &str = "n";

pub struct ScriptSyntax {
    /// The lines that must come before this code, such as imports.
    pub preamble: fn(&str) -> Vec<&'static str>,
    /// Spells an argument, which is in the side's own names.
    pub argument: fn(&Parameter, &Value) -> String,
    /// It may give several lines.
    pub statement: fn(&Statement<'_>) -> String,
    /// Spells a loop that runs a statement this many times.
    pub repeat: fn(usize, &str) -> String,
    /// Spells a loop that runs a statement with [`COUNTER`] at each number of a range.
    pub count: fn(Range<i128>, &str) -> String,
}

/// One use of a member.
pub struct Statement<'a> {
    pub class: &'a str,
    pub member: &'a Member,
    /// The variable of the object that it is used on.
    pub receiver: &'a str,
    /// Each argument, or `None` where it is left out. One that is an object is its variable.
    pub arguments: Vec<(&'a Parameter, Option<String>)>,
    /// Whether its result is put in `receiver`.
    pub binds_result: bool,
    /// The error that it gives, if more statements follow.
    pub failure: Option<&'a Failure>,
}

/// The parts of `value`, each with its shape and spelt by `literal`. A map's keys and values come in
/// turn.
pub fn spelt_parts(
    shape: &Shape,
    value: &Value,
    literal: fn(&Shape, &Value) -> String,
) -> Vec<String> {
    let shape_of = |index: usize| match (shape.resolved(), value) {
        (Shape::List(item, _) | Shape::Set(item, _) | Shape::Option(item), _) => Some(&**item),
        (Shape::Map(entry, _), _) => Some([&entry.0, &entry.1][index % 2]),
        (Shape::Tuple(parts) | Shape::Record(_, parts), _) => parts.get(index),
        (Shape::Enum(shape), Value::Variant(name, _)) => shape.variant(name)?.1.payload.as_ref(),
        _ => None,
    };
    let parts = value.children().enumerate();
    parts
        .map(|(index, part)| literal(shape_of(index).unwrap_or(&Shape::Any), part))
        .collect()
}

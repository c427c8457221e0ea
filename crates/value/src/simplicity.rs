//! The order in which one value is simpler than another. Shrinking moves down this order.
//!
//! It is a shortlex order: the value with fewer elements is simpler, and between two of one size
//! the first part that differs decides. So `[9]` comes before `[0, 0]`, and integers go 0, 1, -1,
//! 2.

use crate::{Shape, Value};
use num_bigint::{BigUint, Sign};
use std::cmp::Ordering;

/// Chars from simple to strange: `a` to `z`, `A` to `Z`, digits, other printable ASCII, then the
/// rest.
pub fn char_rank(c: char) -> u32 {
    const FIRST_CAPITAL: u32 = 26;
    const FIRST_DIGIT: u32 = FIRST_CAPITAL + 26;
    const FIRST_SYMBOL: u32 = FIRST_DIGIT + 10;
    const FIRST_OTHER: u32 = 256;
    match c {
        'a'..='z' => c as u32 - 'a' as u32,
        'A'..='Z' => FIRST_CAPITAL + c as u32 - 'A' as u32,
        '0'..='9' => FIRST_DIGIT + c as u32 - '0' as u32,
        ' '..='~' => FIRST_SYMBOL + c as u32,
        _ => FIRST_OTHER + c as u32,
    }
}

/// The classes of floats, from simple to strange.
#[derive(PartialEq, PartialOrd)]
enum FloatClass {
    Whole,
    /// Any other finite float, by the length of its shortest digits.
    Digits(usize),
    Infinite,
    Nan,
}

/// Orders floats by class, then by magnitude, and then the positive one first.
fn float_rank(number: f64) -> (FloatClass, f64, bool) {
    /// About 2^53. Beyond it every float is whole, which does not make it simple.
    const LARGEST_WHOLE: f64 = 9e15;
    if number.is_nan() {
        return (FloatClass::Nan, 0.0, false);
    }
    let class = if number.is_infinite() {
        FloatClass::Infinite
    } else if number.fract() == 0.0 && number.abs() <= LARGEST_WHOLE {
        FloatClass::Whole
    } else {
        FloatClass::Digits(format!("{:e}", number.abs()).find('e').unwrap_or_default())
    };
    (class, number.abs(), number.is_sign_negative())
}

/// Orders integers of any size by magnitude, and then the positive one first.
fn integer_rank(value: &Value) -> Option<(BigUint, bool)> {
    let (sign, magnitude) = value.to_bigint()?.into_parts();
    Some((magnitude, sign == Sign::Minus))
}

/// Compares the children of two values in turn, each by its shape, until a pair differs.
fn first_difference<'a>(shapes: impl Iterator<Item = &'a Shape>, a: &Value, b: &Value) -> Ordering {
    shapes
        .zip(a.children().zip(b.children()))
        .map(|(shape, (a, b))| shape.part_by_part(a, b))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// How many calls a sequence has, with those that build their arguments. Any other value has none.
fn calls_in(value: &Value) -> usize {
    let calls = value.as_sequence().map_or(&[][..], |(_, calls)| calls);
    let arguments = calls
        .iter()
        .flat_map(Value::children)
        .flat_map(Value::children);
    calls.len() + arguments.map(calls_in).sum::<usize>()
}

impl Value {
    /// How many elements it holds at every depth, chars and bytes included.
    pub fn size(&self) -> usize {
        match self {
            Value::Text(text) => text.chars().count(),
            Value::Bytes(bytes) => bytes.len(),
            Value::List(_) | Value::Set(_) | Value::Map(_) | Value::Variant(..) => {
                self.children().map(|child| 1 + child.size()).sum()
            }
            _ => self.children().map(Value::size).sum(),
        }
    }
}

impl Shape {
    /// Orders two members: `Less` means that `a` is simpler. Of two sequences, that is the one with
    /// fewer calls.
    pub fn by_simplicity(&self, a: &Value, b: &Value) -> Ordering {
        (calls_in(a), a.size())
            .cmp(&(calls_in(b), b.size()))
            .then_with(|| self.part_by_part(a, b))
    }

    fn part_by_part(&self, a: &Value, b: &Value) -> Ordering {
        let by_count = || a.children().count().cmp(&b.children().count());
        match (self.resolved(), a, b) {
            (Shape::Omittable(_), Value::Absent, _) | (Shape::Omittable(_), _, Value::Absent) => {
                (*a != Value::Absent).cmp(&(*b != Value::Absent))
            }
            (Shape::Omittable(inner), ..) => inner.part_by_part(a, b),
            (_, Value::Null, _) | (_, _, Value::Null) => {
                (*a != Value::Null).cmp(&(*b != Value::Null))
            }
            (Shape::Option(inner), ..) => inner.part_by_part(a.content(), b.content()),
            (_, Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (_, Value::Int(a), Value::Int(b)) => {
                (a.unsigned_abs(), *a < 0).cmp(&(b.unsigned_abs(), *b < 0))
            }
            (Shape::Int(_), ..) => integer_rank(a).cmp(&integer_rank(b)),
            (_, Value::Float(a), Value::Float(b)) => float_rank(*a)
                .partial_cmp(&float_rank(*b))
                .unwrap_or(Ordering::Equal),
            (_, Value::Text(a), Value::Text(b)) => {
                let by_length = a.chars().count().cmp(&b.chars().count());
                by_length.then_with(|| a.chars().map(char_rank).cmp(b.chars().map(char_rank)))
            }
            (_, Value::Bytes(a), Value::Bytes(b)) => (a.len(), a).cmp(&(b.len(), b)),
            (Shape::List(item, _) | Shape::Set(item, _), ..) => {
                by_count().then_with(|| first_difference(std::iter::repeat(&**item), a, b))
            }
            (Shape::Map(entry, _), ..) => {
                let shapes = [&entry.0, &entry.1].into_iter().cycle();
                by_count().then_with(|| first_difference(shapes, a, b))
            }
            (Shape::Tuple(shapes) | Shape::Record(_, shapes), ..) => {
                first_difference(shapes.iter(), a, b)
            }
            (Shape::Enum(shape), Value::Variant(a, x), Value::Variant(b, y)) => {
                match (shape.variant(a), shape.variant(b), x, y) {
                    (Some((i, variant)), Some((j, _)), Some(x), Some(y)) if i == j => variant
                        .payload
                        .as_ref()
                        .map_or(Ordering::Equal, |payload| payload.part_by_part(x, y)),
                    (a, b, ..) => a.map(|(i, _)| i).cmp(&b.map(|(j, _)| j)),
                }
            }
            _ => Ordering::Equal,
        }
    }
}

//! The order in which one value is simpler than another.

use crate::{Shape, Value};
use num_bigint::{BigInt, Sign};
use std::cmp::Ordering;

/// Chars from simple to strange: `a` to `z`, `A` to `Z`, digits, other printable ASCII, then the rest.
pub fn char_rank(c: char) -> u32 {
    match c {
        'a'..='z' => c as u32 - 'a' as u32,
        'A'..='Z' => 26 + c as u32 - 'A' as u32,
        '0'..='9' => 52 + c as u32 - '0' as u32,
        ' '..='~' => 62 + c as u32,
        _ => 256 + c as u32,
    }
}

/// Whole numbers first, then those with few digits, then the infinities and NaN.
fn float_rank(number: f64) -> (usize, f64, bool) {
    let class = match number {
        _ if number.is_nan() => 101,
        _ if number.is_infinite() => 100,
        _ if number.fract() == 0.0 && number.abs() <= 9e15 => 0,
        _ => format!("{:e}", number.abs()).find('e').unwrap_or_default(),
    };
    (
        class,
        if number.is_nan() { 0.0 } else { number.abs() },
        number < 0.0 || number.to_bits() == 1 << 63,
    )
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
    /// Orders two members: `Less` means that `a` is simpler.
    pub fn by_simplicity(&self, a: &Value, b: &Value) -> Ordering {
        a.size()
            .cmp(&b.size())
            .then_with(|| self.part_by_part(a, b))
    }

    fn part_by_part(&self, a: &Value, b: &Value) -> Ordering {
        fn first(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
            orders
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
        }
        let children = || a.children().zip(b.children());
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
            (Shape::Int(_), ..) => {
                let rank = |value: &Value| {
                    value
                        .to_bigint()
                        .map(BigInt::into_parts)
                        .map(|(s, m)| (m, s == Sign::Minus))
                };
                rank(a).cmp(&rank(b))
            }
            (_, Value::Float(a), Value::Float(b)) => float_rank(*a)
                .partial_cmp(&float_rank(*b))
                .unwrap_or(Ordering::Equal),
            (_, Value::Text(a), Value::Text(b)) => {
                let by_length = a.chars().count().cmp(&b.chars().count());
                by_length.then_with(|| a.chars().map(char_rank).cmp(b.chars().map(char_rank)))
            }
            (_, Value::Bytes(a), Value::Bytes(b)) => (a.len(), a).cmp(&(b.len(), b)),
            (Shape::List(item, _) | Shape::Set(item, _), ..) => {
                by_count().then_with(|| first(children().map(|(a, b)| item.part_by_part(a, b))))
            }
            (Shape::Map(entry, _), ..) => by_count().then_with(|| {
                let shapes = [&entry.0, &entry.1].into_iter().cycle();
                first(
                    shapes
                        .zip(children())
                        .map(|(shape, (a, b))| shape.part_by_part(a, b)),
                )
            }),
            (Shape::Tuple(shapes) | Shape::Record(_, shapes), ..) => first(
                shapes
                    .iter()
                    .zip(children())
                    .map(|(shape, (a, b))| shape.part_by_part(a, b)),
            ),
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

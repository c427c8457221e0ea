//! The order in which one value is simpler than another, and the simplest value of a shape.

use super::{Record, Shape, TextRule, Value};
use num_bigint::{BigInt, Sign};
use regex_syntax::hir::{Class, Hir, HirKind};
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
    (class, if number.is_nan() { 0.0 } else { number.abs() }, number < 0.0 || number.to_bits() == 1 << 63)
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
        a.size().cmp(&b.size()).then_with(|| self.part_by_part(a, b))
    }

    fn part_by_part(&self, a: &Value, b: &Value) -> Ordering {
        fn first(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        }
        let children = || a.children().zip(b.children());
        let by_count = || a.children().count().cmp(&b.children().count());
        match (self.resolved(), a, b) {
            (Shape::Omittable(_), Value::Absent, _) | (Shape::Omittable(_), _, Value::Absent) => {
                (*a != Value::Absent).cmp(&(*b != Value::Absent))
            }
            (Shape::Omittable(inner), ..) => inner.part_by_part(a, b),
            (_, Value::Null, _) | (_, _, Value::Null) => (*a != Value::Null).cmp(&(*b != Value::Null)),
            (Shape::Option(inner), ..) => inner.part_by_part(a.content(), b.content()),
            (_, Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (_, Value::Int(a), Value::Int(b)) => (a.unsigned_abs(), *a < 0).cmp(&(b.unsigned_abs(), *b < 0)),
            (Shape::Int(_), ..) => {
                let rank =
                    |value: &Value| value.to_bigint().map(BigInt::into_parts).map(|(s, m)| (m, s == Sign::Minus));
                rank(a).cmp(&rank(b))
            }
            (_, Value::Float(a), Value::Float(b)) => {
                float_rank(*a).partial_cmp(&float_rank(*b)).unwrap_or(Ordering::Equal)
            }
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
                first(shapes.zip(children()).map(|(shape, (a, b))| shape.part_by_part(a, b)))
            }),
            (Shape::Tuple(shapes) | Shape::Record(_, shapes), ..) => {
                first(shapes.iter().zip(children()).map(|(shape, (a, b))| shape.part_by_part(a, b)))
            }
            (Shape::Enum(shape), Value::Variant(a, x), Value::Variant(b, y)) => {
                match (shape.variant(a), shape.variant(b), x, y) {
                    (Some((i, variant)), Some((j, _)), Some(x), Some(y)) if i == j => {
                        variant.payload.as_ref().map_or(Ordering::Equal, |payload| payload.part_by_part(x, y))
                    }
                    (a, b, ..) => a.map(|(i, _)| i).cmp(&b.map(|(j, _)| j)),
                }
            }
            _ => Ordering::Equal,
        }
    }

    /// `None` if no member could be found, as when bounds contradict each other.
    pub fn simplest(&self) -> Option<Value> {
        (0..4).find_map(|links| self.simplest_within(links)).filter(|value| self.contains(value))
    }

    /// The simplest value that follows at most `links` links on any path.
    fn simplest_within(&self, links: usize) -> Option<Value> {
        let all = |shapes: &[Shape]| shapes.iter().map(|shape| shape.simplest_within(links)).collect::<Option<_>>();
        let first_members = |shape: &Shape, count| (count == 0).then(Vec::new).or_else(|| shape.first_members(count));
        Some(match self {
            Shape::Any | Shape::Unsupported(_) => return None,
            Shape::Link(_) => self.resolved().simplest_within(links.checked_sub(1)?)?,
            Shape::Unit | Shape::Option(_) => Value::Null,
            Shape::Omittable(_) => Value::Absent,
            Shape::Bool => Value::Bool(false),
            Shape::Int(range) => range.clamp(BigInt::ZERO).into(),
            Shape::Float(range) => Value::Float(range.clamp(0.0)),
            Shape::Text(rule) => Value::Text(simplest_text(rule)?),
            Shape::Bytes(length) => Value::Bytes(vec![0; length.min]),
            Shape::List(item, length) => {
                Value::List((0..length.min).map(|_| item.simplest_within(links)).collect::<Option<_>>()?)
            }
            Shape::Set(item, length) => Value::Set(first_members(item, length.min)?),
            Shape::Map(entry, length) => {
                let keys = first_members(&entry.0, length.min)?.into_iter();
                Value::Map(keys.map(|key| Some((key, entry.1.simplest_within(links)?))).collect::<Option<_>>()?)
            }
            Shape::Tuple(shapes) => Value::List(all(shapes)?),
            Shape::Record(of, shapes) => Value::Record(Record { of: of.clone(), values: all(shapes)? }),
            Shape::Enum(shape) => shape.variants.iter().find_map(|variant| {
                let payload = match &variant.payload {
                    Some(payload) => Some(Box::new(payload.simplest_within(links)?)),
                    None => None,
                };
                Some(Value::Variant(variant.name.clone(), payload))
            })?,
        })
    }

    /// `count` different simple members, for a set or map that may not be empty.
    fn first_members(&self, count: usize) -> Option<Vec<Value>> {
        let simplest = self.simplest()?;
        let nth = |step: i128| match (self.resolved(), &simplest) {
            (Shape::Enum(shape), _) => {
                Some(Value::Variant(shape.variants.get(usize::try_from(step).ok()?)?.name.clone(), None))
            }
            (_, Value::Bool(_)) => (step == 1).then_some(Value::Bool(true)),
            (_, Value::Int(first)) => first.checked_add(step).map(Value::Int),
            (_, Value::Float(first)) => Some(Value::Float(first + step as f64)),
            (_, Value::Text(first)) => {
                let mut text = first.clone();
                let last = text.pop().map_or('a' as i128 - 1, |last| last as i128);
                text.push(char::from_u32(u32::try_from(last + step).ok().filter(|_| step > 0)?)?);
                Some(Value::Text(text))
            }
            _ => None,
        };
        let others = (1..=count as i128).flat_map(|step| [nth(step), nth(-step)]).flatten();
        let others = others.filter(|member| *member != simplest && self.contains(member));
        let members: Vec<_> = [simplest.clone()].into_iter().chain(others).take(count).collect();
        (members.len() == count).then_some(members)
    }
}

fn simplest_text(rule: &TextRule) -> Option<String> {
    let Some(grammar) = rule.grammar() else { return Some("a".repeat(rule.length.min)) };
    let tree = regex_syntax::parse(&grammar).ok()?;
    let lacking = rule.length.min.saturating_sub(shortest_match(&tree, &mut 0).chars().count());
    (0..=lacking).rev().map(|mut extra| shortest_match(&tree, &mut extra)).find(|text| rule.contains(text))
}

/// Repetitions take up to `extra` more rounds in all, to reach a least length.
fn shortest_match(tree: &Hir, extra: &mut usize) -> String {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let near_start = class.iter().flat_map(|range| (range.start()..=range.end()).take(128));
            near_start.min_by_key(|&c| char_rank(c)).into_iter().collect()
        }
        HirKind::Repetition(repetition) => {
            let more = (*extra).min(repetition.max.map_or(usize::MAX, |max| (max - repetition.min) as usize));
            *extra -= more;
            shortest_match(&repetition.sub, &mut 0).repeat(repetition.min as usize + more)
        }
        HirKind::Capture(capture) => shortest_match(&capture.sub, extra),
        HirKind::Concat(parts) => parts.iter().map(|part| shortest_match(part, extra)).collect(),
        HirKind::Alternation(parts) => {
            let shortest = parts.iter().min_by_key(|part| shortest_match(part, &mut 0).chars().count());
            shortest.map(|part| shortest_match(part, extra)).unwrap_or_default()
        }
    }
}

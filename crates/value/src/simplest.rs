//! Finds the simplest member of a shape: zero, the empty list, the first variant, or the nearest to
//! those that the bounds allow.
//!
//! A recursive type needs care, as its first variant may lead back to itself. So the search is an
//! iterative deepening on the number of links that it follows. For `enum Tree { Node(Box<Tree>),
//! Leaf }` it finds `Leaf`, with none.

use crate::{Record, Shape, TextRule, Value, char_rank};
use num_bigint::BigInt;
use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::FxHashSet;

/// The most links on one path of a simplest value.
const MOST_LINKS: usize = 32;

/// The simplest chars are ASCII, so only this many at the start of a range need to be ranked.
const RANKED_CHARS: usize = 128;

/// Types, each with a number of links that is known to be too few for a value of it.
type DeadEnds = FxHashSet<(*const Shape, usize)>;

impl Shape {
    /// `None` if no member could be found, as when bounds contradict each other.
    pub fn simplest(&self) -> Option<Value> {
        let mut dead_ends = DeadEnds::default();
        let found = (0..=MOST_LINKS).find_map(|links| self.simplest_within(links, &mut dead_ends));
        found.filter(|value| self.contains(value))
    }

    /// The simplest value that follows at most `links` links on any path.
    fn simplest_within(&self, links: usize, dead_ends: &mut DeadEnds) -> Option<Value> {
        let mut simplest = |part: &Shape| part.simplest_within(links, dead_ends);

        Some(match self {
            Shape::Any | Shape::Unsupported(_) => return None,
            Shape::Link(_) => {
                let (target, links) = (self.resolved(), links.checked_sub(1)?);
                if dead_ends.contains(&(target, links)) {
                    return None;
                }
                let found = target.simplest_within(links, dead_ends);
                if found.is_none() {
                    dead_ends.insert((target, links));
                }
                found?
            }
            Shape::Unit | Shape::Option(_) => Value::Null,
            Shape::Omittable(_) => Value::Absent,
            Shape::Bool => Value::Bool(false),
            Shape::Int(range) => range.clamp(BigInt::ZERO).into(),
            Shape::Float(range) => Value::Float(range.clamp(0.0)),
            Shape::Text(rule) => Value::Text(simplest_text(rule)?),
            Shape::Bytes(length) => Value::Bytes(vec![0; length.min]),
            Shape::List(item, length) => Value::List(
                (0..length.min)
                    .map(|_| simplest(item))
                    .collect::<Option<_>>()?,
            ),
            Shape::Set(item, length) => Value::Set(item.first_members(length.min)?),
            Shape::Map(entry, length) => {
                let keys = entry.0.first_members(length.min)?.into_iter();
                Value::Map(
                    keys.map(|key| Some((key, simplest(&entry.1)?)))
                        .collect::<Option<_>>()?,
                )
            }
            Shape::Tuple(shapes) => {
                Value::List(shapes.iter().map(simplest).collect::<Option<_>>()?)
            }
            Shape::Record(of, shapes) => Value::Record(Record {
                of: of.clone(),
                values: shapes.iter().map(simplest).collect::<Option<_>>()?,
            }),
            Shape::Enum(shape) => shape.variants.iter().find_map(|variant| {
                let payload = match &variant.payload {
                    Some(payload) => Some(Box::new(simplest(payload)?)),
                    None => None,
                };
                Some(Value::Variant(variant.name.clone(), payload))
            })?,
        })
    }

    /// `count` different simple members, for a set or a map with a least length: 0, 1, -1, 2, ….
    fn first_members(&self, count: usize) -> Option<Vec<Value>> {
        if count == 0 {
            return Some(Vec::new());
        }
        let simplest = self.simplest()?;
        let others = (1..=count as i128)
            .flat_map(|step| [step, -step])
            .filter_map(|step| self.stepped(&simplest, step))
            .filter(|member| *member != simplest && self.contains(member));
        let members: Vec<_> = [simplest.clone()]
            .into_iter()
            .chain(others)
            .take(count)
            .collect();
        if members.len() < count {
            return None;
        }
        Some(members)
    }

    /// The value that is `step` away from `simplest`. It need not be a member.
    fn stepped(&self, simplest: &Value, step: i128) -> Option<Value> {
        match (self.resolved(), simplest) {
            (Shape::Enum(shape), _) => {
                let variant = shape.variants.get(usize::try_from(step).ok()?)?;
                Some(Value::Variant(variant.name.clone(), None))
            }
            (_, Value::Bool(_)) if step == 1 => Some(Value::Bool(true)),
            (_, Value::Int(first)) => first.checked_add(step).map(Value::Int),
            (_, Value::Float(first)) => Some(Value::Float(first + step as f64)),
            (_, Value::Text(first)) if step > 0 => {
                let mut text = first.clone();
                // After the empty text comes "a".
                let last = text.pop().map_or('a' as i128 - 1, |last| last as i128);
                text.push(char::from_u32(u32::try_from(last + step).ok()?)?);
                Some(Value::Text(text))
            }
            _ => None,
        }
    }
}

fn simplest_text(rule: &TextRule) -> Option<String> {
    let Some(grammar) = rule.grammar() else {
        return Some("a".repeat(rule.length.min));
    };
    let tree = regex_syntax::parse(&grammar).ok()?;
    let with_rounds = |mut extra| shortest_match(&tree, &mut extra);
    // Bisect for the fewest extra rounds that reach the least length. Each adds a char at least, so
    // no more than that length are needed.
    let rounds: Vec<usize> = (0..rule.length.min).collect();
    let fewest =
        rounds.partition_point(|&extra| with_rounds(extra).chars().count() < rule.length.min);
    Some(with_rounds(fewest)).filter(|text| rule.contains(text))
}

/// The shortest text that a regular expression matches, except that its repetitions take up to
/// `extra` more rounds in all. For `[a-z]+-[0-9]` that is `a-0` with none, and `aaa-0` with 2.
fn shortest_match(tree: &Hir, extra: &mut usize) -> String {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let near_start = class
                .iter()
                .flat_map(|range| (range.start()..=range.end()).take(RANKED_CHARS));
            near_start
                .min_by_key(|&c| char_rank(c))
                .into_iter()
                .collect()
        }
        HirKind::Repetition(repetition) => {
            let more = match repetition.max {
                Some(max) => (*extra).min((max - repetition.min) as usize),
                None => *extra,
            };
            *extra -= more;
            shortest_match(&repetition.sub, &mut 0).repeat(repetition.min as usize + more)
        }
        HirKind::Capture(capture) => shortest_match(&capture.sub, extra),
        HirKind::Concat(parts) => parts
            .iter()
            .map(|part| shortest_match(part, extra))
            .collect(),
        HirKind::Alternation(parts) => {
            let shortest = parts
                .iter()
                .min_by_key(|part| shortest_match(part, &mut 0).chars().count());
            shortest
                .map(|part| shortest_match(part, extra))
                .unwrap_or_default()
        }
    }
}

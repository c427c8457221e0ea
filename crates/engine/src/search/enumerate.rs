//! Lists every input of a small domain, so that the search can be exhaustive.
//!
//! `count` bounds the size of a shape without listing it, and only then does `members` list it. The
//! two must cover the same shapes: a member that is left out would be reported as tried.

use regex_syntax::hir::{Class, Hir, HirKind};
use std::ops::RangeInclusive;
use twinfuzz_value::{EnumShape, Length, Record, Shape, TextRule, Value};

/// A domain of at most this many inputs is tried in full.
const MAX_INPUTS: usize = 65_536;
/// Collections and repetitions that may be longer than this are not listed.
const MAX_LENGTH: usize = 64;

/// `None` if there are too many, or if they cannot be listed.
pub fn every_input(domain: &Shape) -> Option<Vec<Value>> {
    if count(domain)? > MAX_INPUTS {
        return None;
    }
    let mut inputs = members(domain)?;
    inputs.retain(|input| domain.contains(input));
    Some(inputs)
}

/// An upper bound on the number of members.
fn count(shape: &Shape) -> Option<usize> {
    let sequences = |item: usize, length: &Length| total(length.min..=length.max, |_| (item, 1));
    match shape {
        Shape::Unit => Some(1),
        Shape::Bool => Some(2),
        Shape::Int(range) => usize::try_from(range.max.as_ref()? - range.min.as_ref()? + 1).ok(),
        // A range of one float has two members if that is zero, which has two signs.
        Shape::Float(range) => (range.min? == range.max?).then_some(2),
        Shape::Text(rule) => Some(texts_of(rule)?.len()),
        Shape::Bytes(length) => sequences(256, length),
        Shape::List(item, length) => sequences(count(item)?, length),
        Shape::Set(item, length) => {
            let items = count(item)?;
            total(length.min..=length.max.min(items), |taken| {
                (items - taken, taken + 1)
            })
        }
        Shape::Map(entry, length) => {
            let (keys, values) = (count(&entry.0)?, count(&entry.1)?);
            total(length.min..=length.max.min(keys), |taken| {
                ((keys - taken).saturating_mul(values), 1)
            })
        }
        Shape::Tuple(shapes) | Shape::Record(_, shapes) => shapes
            .iter()
            .try_fold(1_usize, |all, it| all.checked_mul(count(it)?)),
        Shape::Option(inner) | Shape::Omittable(inner) => count(inner)?.checked_add(1),
        Shape::Enum(shape) => shape.variants.iter().try_fold(0_usize, |sum, it| {
            sum.checked_add(it.payload.as_ref().map_or(Some(1), count)?)
        }),
        Shape::Any | Shape::Unsupported(_) | Shape::Link(_) => None,
    }
}

/// How many collections have one of `lengths`. For each length, `growth` gives the fraction by
/// which one more element multiplies their number, as a numerator and a denominator.
fn total(
    lengths: RangeInclusive<usize>,
    growth: impl Fn(usize) -> (usize, usize),
) -> Option<usize> {
    if *lengths.end() > MAX_LENGTH {
        return None;
    }
    let mut sum = usize::from(lengths.contains(&0));
    let mut ways: usize = 1;
    for taken in 0..*lengths.end() {
        let (times, over) = growth(taken);
        ways = ways.checked_mul(times)? / over;
        // Even a length that is not allowed must have few, as listing passes through it.
        if ways > MAX_INPUTS {
            return None;
        }
        if lengths.contains(&(taken + 1)) {
            sum += ways;
        }
    }
    Some(sum)
}

/// Every list of at most `most` items in which `may_follow` allows each after those before it.
fn selections<T: Clone>(
    items: &[T],
    most: usize,
    may_follow: impl Fn(&[usize], usize) -> bool,
) -> Vec<Vec<T>> {
    let mut all = vec![Vec::new()];
    let mut next = 0;
    while let Some(row) = all.get(next).filter(|row| row.len() < most).cloned() {
        all.extend(
            (0..items.len())
                .filter(|&at| may_follow(&row, at))
                .map(|at| [&row[..], &[at]].concat()),
        );
        next += 1;
    }
    all.into_iter()
        .map(|row| row.into_iter().map(|at| items[at].clone()).collect())
        .collect()
}

/// Every way to choose one from each list.
fn product<'a, T: Clone + 'a>(lists: impl IntoIterator<Item = &'a Vec<T>>) -> Vec<Vec<T>> {
    lists.into_iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| {
                list.iter()
                    .map(move |item| [row, std::slice::from_ref(item)].concat())
            })
            .collect()
    })
}

fn sequences<T: Clone>(
    items: &Vec<T>,
    lengths: RangeInclusive<usize>,
) -> impl Iterator<Item = Vec<T>> {
    lengths.flat_map(move |length| product(std::iter::repeat_n(items, length)))
}

/// Every member of a shape that `count` could count, and perhaps a few values that are none.
fn members(shape: &Shape) -> Option<Vec<Value>> {
    let rows = |shapes: &[Shape]| {
        Some(product(&shapes.iter().map(members).collect::<Option<Vec<_>>>()?).into_iter())
    };
    Some(match shape {
        Shape::Unit => vec![Value::Null],
        Shape::Bool => vec![Value::Bool(false), Value::Bool(true)],
        Shape::Int(range) => (0..count(shape)?)
            .map(|step| Some((range.min.as_ref()? + step).into()))
            .collect::<Option<_>>()?,
        Shape::Float(range) => vec![Value::Float(range.min?), Value::Float(-range.min?)],
        Shape::Text(rule) => texts_of(rule)?.into_iter().map(Value::Text).collect(),
        Shape::Bytes(length) => sequences(&(0..=255).collect(), length.min..=length.max)
            .map(Value::Bytes)
            .collect(),
        Shape::List(item, length) => sequences(&members(item)?, length.min..=length.max)
            .map(Value::List)
            .collect(),
        Shape::Set(item, length) => {
            let rising = |row: &[usize], at| row.last().is_none_or(|&last| last < at);
            selections(&members(item)?, length.max, rising)
                .into_iter()
                .map(Value::Set)
                .collect()
        }
        Shape::Map(entry, length) => maps(&members(&entry.0)?, &members(&entry.1)?, length.max),
        Shape::Tuple(shapes) => rows(shapes)?.map(Value::List).collect(),
        Shape::Record(of, shapes) => rows(shapes)?
            .map(|values| {
                Value::Record(Record {
                    of: of.clone(),
                    values,
                })
            })
            .collect(),
        Shape::Option(inner) => [Value::Null]
            .into_iter()
            .chain(members(inner)?.into_iter().map(Value::some))
            .collect(),
        Shape::Omittable(inner) => [Value::Absent].into_iter().chain(members(inner)?).collect(),
        Shape::Enum(shape) => variants(shape)?,
        Shape::Any | Shape::Unsupported(_) | Shape::Link(_) => return None,
    })
}

/// Every map of at most `most` entries, in every order, since code can see the order.
fn maps(keys: &[Value], values: &[Value], most: usize) -> Vec<Value> {
    let pairs = keys
        .iter()
        .flat_map(|key| values.iter().map(|value| (key.clone(), value.clone())));
    let key_of = |pair: usize| pair / values.len();
    let has_new_key = |row: &[usize], at| row.iter().all(|&other| key_of(other) != key_of(at));
    selections(&Vec::from_iter(pairs), most, has_new_key)
        .into_iter()
        .map(Value::Map)
        .collect()
}

fn variants(shape: &EnumShape) -> Option<Vec<Value>> {
    let mut all = Vec::new();
    for variant in &shape.variants {
        let with = |payload| Value::Variant(variant.name.clone(), payload);
        match &variant.payload {
            Some(payload) => all.extend(
                members(payload)?
                    .into_iter()
                    .map(|payload| with(Some(Box::new(payload)))),
            ),
            None => all.push(with(None)),
        }
    }
    Some(all)
}

/// Every text that keeps to `rule`, and perhaps some of the wrong length.
fn texts_of(rule: &TextRule) -> Option<Vec<String>> {
    if rule.length.max == 0 {
        return Some(vec![String::new()]);
    }
    texts(
        &regex_syntax::parse(&rule.grammar()?).ok()?,
        rule.length.max,
    )
}

/// Every match of a pattern whose repetitions go at most `longest` rounds, sorted and each once.
fn texts(tree: &Hir, longest: usize) -> Option<Vec<String>> {
    let joined = |parts: Vec<Vec<String>>| {
        parts.iter().try_fold(1_usize, |all, part| {
            all.checked_mul(part.len()).filter(|&all| all <= MAX_INPUTS)
        })?;
        Some(
            product(&parts)
                .into_iter()
                .map(|row| row.concat())
                .collect::<Vec<_>>(),
        )
    };
    let each = |trees: &[Hir]| {
        trees
            .iter()
            .map(|it| texts(it, longest))
            .collect::<Option<Vec<_>>>()
    };
    let mut all: Vec<String> = match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8(literal.0.to_vec()).ok()?],
        HirKind::Class(Class::Unicode(class)) => {
            let size: usize = class.iter().map(|range| range.len()).sum();
            if size > MAX_INPUTS {
                return None;
            }
            let chars = class.iter().flat_map(|range| range.start()..=range.end());
            chars.map(String::from).collect()
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repetition) => {
            let most = repetition
                .max
                .map_or(longest, |max| longest.min(max as usize));
            if most > MAX_LENGTH {
                return None;
            }
            let once = texts(&repetition.sub, longest)?;
            // The most rounds go first, so that too many texts are noticed early.
            let rounds = (repetition.min as usize..=most.max(repetition.min as usize)).rev();
            rounds
                .map(|rounds| joined(vec![once.clone(); rounds]))
                .collect::<Option<Vec<_>>>()?
                .concat()
        }
        HirKind::Capture(capture) => texts(&capture.sub, longest)?,
        HirKind::Concat(parts) => joined(each(parts)?)?,
        HirKind::Alternation(parts) => each(parts)?.concat(),
    };
    all.sort();
    all.dedup();
    (all.len() <= MAX_INPUTS).then_some(all)
}

//! Reads [`Json`] as a member of a shape.
//!
//! It takes the form that `write` gives, and also what Python's `json` module and serde write for
//! the same value, so that users can replay inputs that they recorded themselves.

use super::{Json, integer};
use crate::membership::distinct;
use crate::{
    EnumShape, FloatRange, Length, Misfit, Record, RecordType, Shape, TextFormat, Value,
    VariantShape, same_name, sequence,
};
use std::sync::Arc;

impl Shape {
    /// The member that `json` stands for.
    pub fn read_json(&self, json: &Json) -> Result<Value, Misfit> {
        let shape = self.resolved();
        let value = match (shape, json) {
            (Shape::Any, _) => return Ok(json.to_value()),
            (Shape::Omittable(inner), _) => return inner.read_json(json),
            (Shape::Unit | Shape::Option(_), Json::Null) => Value::Null,
            (Shape::Unit, Json::List(items)) if items.is_empty() => Value::Null,
            (Shape::Option(inner), _) => return option_content(inner, json).map(Value::some),
            (Shape::Bool, Json::Bool(flag)) => Value::Bool(*flag),
            (Shape::Int(_), Json::Number(digits)) => {
                whole(digits).ok_or_else(|| wrong_form(shape, json))?
            }
            (Shape::Float(range), Json::Number(digits)) => float(*range, digits)?,
            (Shape::Float(range), Json::Text(word)) if is_special_float(word) => {
                float(*range, word)?
            }
            (Shape::Text(_), Json::Text(text)) => Value::Text(text.clone()),
            (Shape::Text(rule), Json::Number(digits))
                if matches!(
                    rule.format,
                    Some(TextFormat::Decimal | TextFormat::Fraction)
                ) =>
            {
                Value::Text(digits.clone())
            }
            (Shape::Bytes(_), Json::Text(text)) => Value::Bytes(text.clone().into_bytes()),
            (Shape::Bytes(_), Json::List(items)) => {
                Value::Bytes(each(items, |_, item| byte(item))?)
            }
            (Shape::List(item, length), Json::List(items)) => {
                return counted(*length, each(items, |_, json| item.read_json(json))?)
                    .map(Value::List);
            }
            (Shape::Set(item, length), Json::List(items)) => {
                let members = counted(*length, each(items, |_, json| item.read_json(json))?)?;
                if !distinct(members.iter()) {
                    return Err(twice("a member"));
                }
                return Ok(Value::Set(members));
            }
            (Shape::Map(entry, length), Json::List(_) | Json::Object(_)) => {
                let pairs = counted(*length, pairs(&entry.0, &entry.1, json)?)?;
                if !distinct(pairs.iter().map(|(key, _)| key)) {
                    return Err(twice("a key"));
                }
                return Ok(Value::Map(pairs));
            }
            (Shape::Tuple(shapes), Json::List(items)) if shapes.len() == items.len() => {
                return each(items, |at, item| shapes[at].read_json(item)).map(Value::List);
            }
            // Python's `json` writes a NamedTuple as a list.
            (Shape::Record(of, shapes), Json::List(items)) if shapes.len() == items.len() => {
                let values = each(items, |at, item| shapes[at].read_json(item))?;
                return Ok(Value::Record(Record {
                    of: of.clone(),
                    values,
                }));
            }
            (Shape::Record(of, shapes), Json::Object(entries)) if of.is_sequence() => {
                return record(of, shapes, &sequence::in_full(&shapes[0], entries));
            }
            (Shape::Record(of, shapes), Json::Object(entries)) => {
                return record(of, shapes, entries);
            }
            (Shape::Enum(variants), _) => {
                return variant(variants, json).unwrap_or_else(|| Err(wrong_form(shape, json)));
            }
            _ => return Err(wrong_form(shape, json)),
        };
        // Only scalars come here. The parts of other values have been checked one by one.
        shape.admit(value)
    }
}

/// The name that is spelt as `wanted`, else the first that differs only in case and underscores.
pub fn position_of<'a>(
    wanted: &str,
    mut names: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    names
        .clone()
        .position(|name| name == wanted)
        .or_else(|| names.position(|name| same_name(name, wanted)))
}

fn wrong_form(shape: &Shape, json: &Json) -> Misfit {
    let found = match json {
        Json::List(items) => format!("a list of {}", items.len()),
        Json::Object(entries) if entries.len() != 1 => "an object".into(),
        _ => serde_json::to_string(json).expect("every key is text"),
    };
    Misfit::expected(shape, &found)
}

fn twice(what: &str) -> Misfit {
    Misfit::form(format!("{what} occurs twice"))
}

/// Reads each item, and adds its index to the path of its misfit.
fn each<T>(
    items: &[Json],
    read: impl Fn(usize, &Json) -> Result<T, Misfit>,
) -> Result<Vec<T>, Misfit> {
    items
        .iter()
        .enumerate()
        .map(|(at, item)| read(at, item).map_err(|misfit| misfit.at_index(at)))
        .collect()
}

fn counted<T>(length: Length, items: Vec<T>) -> Result<Vec<T>, Misfit> {
    length.admit(items.len()).map(|()| items)
}

/// An integer, which may be written as `3.0`.
fn whole(digits: &str) -> Option<Value> {
    match digits.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => integer(whole),
        _ => integer(digits),
    }
}

fn byte(json: &Json) -> Result<u8, Misfit> {
    let Json::Number(digits) = json else {
        return Err(Misfit::form("expected a byte, as a number".into()));
    };
    digits
        .parse()
        .map_err(|_| Misfit::domain(format!("{digits} is not from 0 to 255")))
}

fn is_special_float(word: &str) -> bool {
    matches!(word, "NaN" | "Infinity" | "-Infinity")
}

fn float(range: FloatRange, digits: &str) -> Result<Value, Misfit> {
    let number = match digits.parse::<f64>() {
        Ok(number) if number.is_finite() || is_special_float(digits) => number,
        _ => return Err(Misfit::domain("the number is too large for a float".into())),
    };
    // Rust prints an f32 with just the digits that tell it from other f32s, so `0.1` may be one.
    if range.single
        && let Ok(single) = digits.parse::<f32>()
        && single.to_string().parse() == Ok(number)
    {
        return Ok(Value::Float(single.into()));
    }
    Ok(Value::Float(number))
}

/// Reads the content of an option, which stands bare or in `{"Some": …}`.
fn option_content(shape: &Shape, json: &Json) -> Result<Value, Misfit> {
    let Some(unwrapped) = inside_some(json) else {
        return shape.read_json(json);
    };
    let mut innermost = shape.resolved();
    let is_nested = matches!(innermost, Shape::Option(_));
    while let Shape::Option(inner) = innermost {
        innermost = inner.resolved();
    }
    // If the content may itself have the key `Some`, only the form that we write is a wrapper.
    let may_have_the_key = matches!(
        innermost,
        Shape::Map(..) | Shape::Record(..) | Shape::Enum(_) | Shape::Any
    );
    let core = std::iter::successors(Some(json), |json| inside_some(json)).last();
    let is_wrapper = !may_have_the_key || (is_nested && core == Some(&Json::Null));
    shape.read_json(if is_wrapper { unwrapped } else { json })
}

fn inside_some(json: &Json) -> Option<&Json> {
    match json {
        Json::Object(entries) if entries.len() == 1 => json.get("Some"),
        _ => None,
    }
}

/// Reads a map's entries from an object, whose keys may spell any JSON, or from a list of pairs.
fn pairs(key: &Shape, value: &Shape, json: &Json) -> Result<Vec<(Value, Value)>, Misfit> {
    let from_text = |text: &str| {
        key.read_json(&Json::Text(text.to_owned()))
            .or_else(|misfit| Json::parse(text).map_or(Err(misfit), |json| key.read_json(&json)))
    };
    match json {
        Json::Object(entries) => {
            let entry = |text, json| Ok((from_text(text)?, value.read_json(json)?));
            entries
                .iter()
                .map(|(text, json)| entry(text, json).map_err(|m: Misfit| m.at_field(text)))
                .collect()
        }
        Json::List(items) => each(items, |_, item| match item {
            Json::List(pair) if pair.len() == 2 => {
                Ok((key.read_json(&pair[0])?, value.read_json(&pair[1])?))
            }
            _ => Err(Misfit::form("expected a list of a key and a value".into())),
        }),
        _ => Err(Misfit::form("expected a map".into())),
    }
}

fn record(
    of: &Arc<RecordType>,
    shapes: &[Shape],
    entries: &[(String, Json)],
) -> Result<Value, Misfit> {
    let mut values = vec![Value::Absent; shapes.len()];
    for (key, json) in entries {
        let at = position_of(key, of.fields.iter().map(String::as_str)).ok_or_else(|| {
            Misfit::form(format!(
                "the key {key:?} is not one of: {}",
                of.fields.join(", ")
            ))
        })?;
        if values[at] != Value::Absent {
            return Err(twice(&format!("the key {key:?}")));
        }
        values[at] = shapes[at]
            .read_json(json)
            .map_err(|misfit| misfit.at_field(&of.fields[at]))?;
    }
    let lacking = |&at: &usize| {
        values[at] == Value::Absent && !matches!(shapes[at].resolved(), Shape::Omittable(_))
    };
    match (0..shapes.len()).find(lacking) {
        Some(at) => Err(Misfit::form(format!(
            "the key {:?} is missing",
            of.fields[at]
        ))),
        None => Ok(Value::Record(Record {
            of: of.clone(),
            values,
        })),
    }
}

/// `None` if `json` names no variant and could be the payload of none, or of several.
fn variant(shape: &EnumShape, json: &Json) -> Option<Result<Value, Misfit>> {
    let (variant, payload) = variant_by_name(shape, json)
        .or_else(|| Some((variant_by_value(shape, json)?, &Json::Null)))
        .or_else(|| Some((variant_by_payload(shape, json)?, json)))?;
    let payload = match &variant.payload {
        Some(shape) => shape.read_json(payload).map(|value| Some(Box::new(value))),
        None => Shape::Unit.read_json(payload).map(|_| None),
    };
    Some(match payload {
        Ok(payload) => Ok(Value::Variant(variant.name.clone(), payload)),
        Err(misfit) => Err(misfit.at_field(&variant.name)),
    })
}

/// The variant and the payload of `"Leaf"` or `{"Node": …}`.
fn variant_by_name<'a>(
    shape: &'a EnumShape,
    json: &'a Json,
) -> Option<(&'a VariantShape, &'a Json)> {
    let named = |name: &str| {
        let names = shape.variants.iter().map(|variant| &*variant.name);
        position_of(name, names).map(|at| &shape.variants[at])
    };
    match json {
        Json::Text(name) => {
            let variant = named(name).filter(|variant| variant.payload.is_none())?;
            Some((variant, &Json::Null))
        }
        Json::Object(entries) if entries.len() == 1 => Some((named(&entries[0].0)?, &entries[0].1)),
        _ => None,
    }
}

/// The variant that stands for a scalar, as a member of an `IntEnum` does.
fn variant_by_value<'a>(shape: &'a EnumShape, json: &Json) -> Option<&'a VariantShape> {
    if !matches!(json, Json::Text(_) | Json::Number(_) | Json::Bool(_)) {
        return None;
    }
    let scalar = Some(json.to_value());
    shape
        .variants
        .iter()
        .find(|variant| variant.stands_for == scalar)
}

/// The only variant whose payload `json` looks like.
fn variant_by_payload<'a>(shape: &'a EnumShape, json: &Json) -> Option<&'a VariantShape> {
    // Where some variants are bare names, a text could be a misspelt or removed one.
    let has_bare_names = shape.variants.iter().any(|it| it.payload.is_none());
    if has_bare_names && matches!(json, Json::Text(text) if !is_special_float(text)) {
        return None;
    }
    let suits = |payload| looks_like(payload, json);
    let mut suitable = shape
        .variants
        .iter()
        .filter(|variant| variant.payload.as_ref().is_some_and(suits));
    match (suitable.next(), suitable.next()) {
        (only, None) => only,
        _ => None,
    }
}

/// Whether `json` can only be meant as a member of a union that stands bare, as Python's `json`
/// writes it.
fn looks_like(shape: &Shape, json: &Json) -> bool {
    match (shape.resolved(), json) {
        (Shape::Int(_), Json::Number(digits)) => integer(digits).is_some(),
        (Shape::Float(_), Json::Number(digits)) => integer(digits).is_none(),
        (Shape::Float(_), Json::Text(word)) => is_special_float(word),
        (Shape::Record(of, shapes), Json::Object(entries)) => {
            let fields = of.fields.iter().map(String::as_str);
            let required = shapes
                .iter()
                .filter(|shape| !matches!(shape, Shape::Omittable(_)))
                .count();
            entries.len() >= required
                && entries
                    .iter()
                    .all(|(key, _)| position_of(key, fields.clone()).is_some())
        }
        (Shape::Text(_), Json::Text(text)) => !is_special_float(text),
        (Shape::Bool, Json::Bool(_))
        | (Shape::Map(..), Json::Object(_))
        | (Shape::List(..) | Shape::Set(..) | Shape::Tuple(_), Json::List(_)) => true,
        _ => false,
    }
}

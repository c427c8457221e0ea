//! [`Json`] to a member of a shape.

use super::{Json, integer};
use crate::membership::distinct;
use crate::{
    EnumShape, FloatRange, Length, Misfit, Record, RecordType, Shape, TextFormat, Value, same_name,
};
use std::sync::Arc;

impl Shape {
    pub fn read_json(&self, json: &Json) -> Result<Value, Misfit> {
        let shape = self.resolved();
        let value = match (shape, json) {
            (Shape::Any, _) => return Ok(json.to_value()),
            (Shape::Omittable(inner), _) => return inner.read_json(json),
            (Shape::Unit | Shape::Option(_), Json::Null) => Value::Null,
            (Shape::Unit, Json::List(items)) if items.is_empty() => Value::Null,
            (Shape::Option(inner), _) => return content(inner, json).map(Value::some),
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
                return distinct(members.iter())
                    .then_some(Value::Set(members))
                    .ok_or_else(|| twice("a member"));
            }
            (Shape::Map(entry, length), Json::List(_) | Json::Object(_)) => {
                let pairs = counted(*length, pairs(&entry.0, &entry.1, json)?)?;
                let all_differ = distinct(pairs.iter().map(|(key, _)| key));
                return all_differ
                    .then_some(Value::Map(pairs))
                    .ok_or_else(|| twice("a key"));
            }
            (Shape::Tuple(shapes), Json::List(items)) if shapes.len() == items.len() => {
                return each(items, |at, item| shapes[at].read_json(item)).map(Value::List);
            }
            // As Python's `json` writes a NamedTuple.
            (Shape::Record(of, shapes), Json::List(items)) if shapes.len() == items.len() => {
                let values = each(items, |at, item| shapes[at].read_json(item))?;
                return Ok(Value::Record(Record {
                    of: of.clone(),
                    values,
                }));
            }
            (Shape::Record(of, shapes), Json::Object(entries)) => {
                return record(of, shapes, entries);
            }
            (Shape::Enum(variants), _) => {
                return variant(variants, json).unwrap_or_else(|| Err(wrong_form(shape, json)));
            }
            _ => return Err(wrong_form(shape, json)),
        };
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
    let number = digits
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite() || is_special_float(digits));
    let number =
        number.ok_or_else(|| Misfit::domain("the number is too large for a float".into()))?;
    // Rust prints an f32 with just the digits that tell it from other f32s.
    let single = digits
        .parse::<f32>()
        .ok()
        .filter(|single| range.single && single.to_string().parse() == Ok(number));
    Ok(Value::Float(single.map_or(number, f64::from)))
}

fn content(shape: &Shape, json: &Json) -> Result<Value, Misfit> {
    fn wrapped(json: &Json) -> Option<&Json> {
        json.get("Some")
            .filter(|_| matches!(json, Json::Object(entries) if entries.len() == 1))
    }
    let has_keys = |shape: &Shape| {
        matches!(
            shape,
            Shape::Map(..) | Shape::Record(..) | Shape::Enum(_) | Shape::Any
        )
    };
    let mut innermost = shape.resolved();
    let nested = matches!(innermost, Shape::Option(_));
    while let Shape::Option(inner) = innermost {
        innermost = inner.resolved();
    }
    let ends_in_null =
        std::iter::successors(Some(json), |json| wrapped(json)).last() == Some(&Json::Null);
    // Where the content may itself have the key `Some`, only the form that we write is taken for a wrapper.
    shape.read_json(
        wrapped(json)
            .filter(|_| !has_keys(innermost) || (nested && ends_in_null))
            .unwrap_or(json),
    )
}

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
    let named = |name| position_of(name, shape.variants.iter().map(|variant| &*variant.name));
    let by_name = match json {
        Json::Text(name) => named(name)
            .filter(|&at| shape.variants[at].payload.is_none())
            .map(|at| (at, &Json::Null)),
        Json::Object(entries) if entries.len() == 1 => {
            named(&entries[0].0).map(|at| (at, &entries[0].1))
        }
        _ => None,
    };
    let by_value = || {
        let scalar = matches!(json, Json::Text(_) | Json::Number(_) | Json::Bool(_))
            .then(|| json.to_value())?;
        let at = shape
            .variants
            .iter()
            .position(|variant| variant.stands_for.as_ref() == Some(&scalar))?;
        Some((at, &Json::Null))
    };
    let by_payload = || {
        let suits = |&at: &usize| {
            shape.variants[at]
                .payload
                .as_ref()
                .is_some_and(|payload| looks_like(payload, json))
        };
        let mut suitable = (0..shape.variants.len()).filter(suits);
        suitable
            .next()
            .filter(|_| suitable.next().is_none())
            .map(|at| (at, json))
    };
    let (at, payload) = by_name.or_else(by_value).or_else(by_payload)?;
    let variant = &shape.variants[at];
    let payload = variant
        .payload
        .as_ref()
        .unwrap_or(&Shape::Unit)
        .read_json(payload);
    let payload = payload.map(|payload| variant.payload.as_ref().map(|_| Box::new(payload)));
    Some(
        payload
            .map(|payload| Value::Variant(variant.name.clone(), payload))
            .map_err(|m| m.at_field(&variant.name)),
    )
}

/// Whether `json` can only be meant as a member of a union that stands bare, as Python's `json` writes it.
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
        (Shape::Bool, Json::Bool(_))
        | (Shape::List(..) | Shape::Set(..) | Shape::Tuple(_), Json::List(_)) => true,
        // Text is left out: it could be a misspelt or removed variant.
        _ => false,
    }
}

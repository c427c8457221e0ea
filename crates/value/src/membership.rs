//! Tests whether a value is a member of a shape, and moves numbers into a range. The search does
//! this for every input that it makes, so these tests should be quick.

use crate::{FloatRange, IntRange, Length, Record, Shape, TextFormat, TextRule, Value};
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use rustc_hash::FxHashSet;

impl IntRange {
    /// The bounds, cut to what an `i128` holds.
    #[inline]
    pub fn narrow(&self) -> (i128, i128) {
        let cut = |bound: &BigInt| {
            bound.to_i128().unwrap_or(if bound.sign() == Sign::Minus {
                i128::MIN
            } else {
                i128::MAX
            })
        };
        (
            self.min.as_ref().map_or(i128::MIN, cut),
            self.max.as_ref().map_or(i128::MAX, cut),
        )
    }

    pub fn contains(&self, number: &BigInt) -> bool {
        self.min.as_ref().is_none_or(|min| min <= number)
            && self.max.as_ref().is_none_or(|max| number <= max)
    }

    pub fn clamp(&self, number: BigInt) -> BigInt {
        match (&self.min, &self.max) {
            (Some(min), _) if number < *min => min.clone(),
            (_, Some(max)) if number > *max => max.clone(),
            _ => number,
        }
    }
}

impl FloatRange {
    pub fn contains(&self, number: f64) -> bool {
        (!self.single || number.is_nan() || f64::from(number as f32) == number)
            && self.min.is_none_or(|min| min <= number)
            && self.max.is_none_or(|max| number <= max)
    }

    /// `number` at this range's precision. One that is too large for that stays as it is.
    pub fn round(&self, number: f64) -> f64 {
        let single = f64::from(number as f32);
        if self.single && single.is_finite() {
            single
        } else {
            number
        }
    }

    /// The member nearest to `number`.
    pub fn clamp(&self, number: f64) -> f64 {
        let mut bounded = number;
        if let Some(min) = self.min
            && (bounded < min || bounded.is_nan())
        {
            bounded = min;
        }
        if let Some(max) = self.max
            && (bounded > max || bounded.is_nan())
        {
            bounded = max;
        }
        if !self.single {
            return bounded;
        }
        // A bound need not be an f32, so the nearest f32 may lie just outside it.
        let near = bounded as f32;
        [near, near.next_up(), near.next_down()]
            .map(f64::from)
            .into_iter()
            .find(|&x| self.contains(x))
            .unwrap_or(bounded)
    }
}

impl TextRule {
    pub fn contains(&self, text: &str) -> bool {
        (self.length == Length::ANY || self.length.contains(text.chars().count()))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.matches(text))
            && self.format.is_none_or(|format| format.admits(text))
    }

    /// The regular expression that texts are made from, if they are not free.
    pub fn grammar(&self) -> Option<String> {
        self.pattern
            .as_ref()
            .map(|pattern| pattern.source.clone())
            .or(self.format.map(TextFormat::grammar))
    }
}

/// Whether no two of `keys` are the same.
pub fn distinct<'a>(keys: impl ExactSizeIterator<Item = &'a Value> + Clone) -> bool {
    /// Up to this many keys, comparing all pairs is quicker than hashing.
    const FEW: usize = 8;
    if keys.len() <= FEW {
        return keys
            .clone()
            .enumerate()
            .all(|(at, key)| keys.clone().take(at).all(|earlier| earlier != key));
    }
    let mut seen = FxHashSet::default();
    keys.into_iter().all(|key| seen.insert(key))
}

impl Shape {
    pub fn contains(&self, value: &Value) -> bool {
        let all = |shape: &Shape, items: &[Value]| items.iter().all(|item| shape.contains(item));
        let each = |shapes: &[Shape], items: &[Value]| {
            shapes.len() == items.len()
                && shapes
                    .iter()
                    .zip(items)
                    .all(|(shape, item)| shape.contains(item))
        };
        match (self.resolved(), value) {
            (Shape::Omittable(_), Value::Absent) => true,
            (Shape::Omittable(inner), _) => inner.contains(value),
            (Shape::Any, _)
            | (Shape::Unit | Shape::Option(_), Value::Null)
            | (Shape::Bool, Value::Bool(_)) => true,
            (Shape::Option(inner), _) => inner.contains(value.content()),
            (Shape::Int(range), Value::Int(number)) => {
                let (min, max) = range.narrow();
                (min..=max).contains(number)
            }
            (Shape::Int(range), Value::Big(number)) => range.contains(number),
            (Shape::Float(range), Value::Float(number)) => range.contains(*number),
            (Shape::Text(rule), Value::Text(text)) => rule.contains(text),
            (Shape::Bytes(length), Value::Bytes(bytes)) => length.contains(bytes.len()),
            (Shape::List(item, length), Value::List(items)) => {
                length.contains(items.len()) && all(item, items)
            }
            (Shape::Set(item, length), Value::Set(items)) => {
                length.contains(items.len()) && all(item, items) && distinct(items.iter())
            }
            (Shape::Map(entry, length), Value::Map(pairs)) => {
                length.contains(pairs.len())
                    && pairs
                        .iter()
                        .all(|(key, value)| entry.0.contains(key) && entry.1.contains(value))
                    && distinct(pairs.iter().map(|(key, _)| key))
            }
            (Shape::Tuple(shapes), Value::List(items)) => each(shapes, items),
            (Shape::Record(own, shapes), Value::Record(Record { of, values })) => {
                // A record of another type would be written with that one's names.
                (std::ptr::eq(&**own, &**of) || own.fields == of.fields) && each(shapes, values)
            }
            (Shape::Enum(shape), Value::Variant(name, payload)) => {
                shape
                    .variant(name)
                    .is_some_and(|(_, variant)| match (&variant.payload, payload) {
                        (Some(shape), Some(payload)) => shape.contains(payload),
                        (shape, payload) => shape.is_none() && payload.is_none(),
                    })
            }
            _ => false,
        }
    }
}

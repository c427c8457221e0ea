//! Proposes simpler values in place of a given one, the boldest first.
//!
//! Some may be outside the domain, or no simpler after all. The shrinker leaves those out.

use crate::search::parts::{self, bare};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use std::ops::RangeInclusive;
use twinfuzz_value::{Shape, Value, char_rank};

const MOST_INNER_PARTS: usize = 32;
/// A descent tries every number up to this far from its target.
const SMALL_STEPS: i32 = 16;
/// The numerals of a text that are lowered as numbers: how many, and of which lengths.
const MOST_NUMERALS: usize = 8;
const NUMERAL_LENGTHS: RangeInclusive<usize> = 2..=60;
/// Neighbours are swapped in a sequence of at most this length.
const LONGEST_SORTED: usize = 24;
/// Floats up to this are exact as integers.
const LARGEST_WHOLE_FLOAT: f64 = 9e15;
/// This many significant digits tell every float from the next.
const FLOAT_DIGITS: usize = 17;
/// In a text of at most this many bytes, all of Latin-1 is tried in place of each char. In a longer
/// one, only `COMMON_CHARS` are.
const SHORT_TEXT: usize = 32;
const COMMON_CHARS: &str = "abcA01 ";
const FIRST_NON_ASCII: u32 = 0x80;
/// `pairs` drops each of this many first elements of a sequence, and its last.
const MOST_DROPPED: usize = 12;

/// Parts of a recursive value that could stand for all of it.
pub fn inner_parts(shape: &Shape, value: &Value) -> Vec<Value> {
    let alike = |part: &&Value| {
        std::mem::discriminant(*part) == std::mem::discriminant(value) && shape.contains(part)
    };
    parts::parts(shape, value)
        .into_iter()
        .map(|part| part.value)
        .filter(alike)
        .take(MOST_INNER_PARTS)
        .cloned()
        .collect()
}

/// Numbers to try in place of `number`, the smallest first: those around `target`, round ones, and
/// ones that go half, three quarters, and so on of the way from `target` to `number`.
fn descent(number: &BigInt, target: &BigInt) -> Vec<BigInt> {
    let distance = number - target;
    let small = (0..=SMALL_STEPS).flat_map(|step| [target + step, target - step]);
    // Where only some numbers pass the test, those with the same last digits or bits often do.
    let powers = (1..distance.to_string().len() as u32)
        .flat_map(|n| [BigInt::from(10).pow(n), BigInt::from(8).pow(n)]);
    let round = powers
        .flat_map(|power| {
            [
                &power * distance.signum(),
                &distance % &power,
                &distance / &power,
            ]
        })
        .map(|it| target + it);
    let halves = std::iter::successors(Some(&distance / 2), |half: &BigInt| Some(half / 2))
        .take_while(|half| !half.is_zero());
    let mut all: Vec<_> = small
        .chain(round)
        .chain(halves.map(|half| number - half))
        .chain([-number, number - 2 * distance.signum()])
        .collect();
    all.sort_by(|a, b| (a.magnitude(), a.is_negative()).cmp(&(b.magnitude(), b.is_negative())));
    all.dedup();
    all
}

/// Values to try in place of all of `value`.
pub fn values(shape: &Shape, value: &Value) -> Vec<Value> {
    let own = bare(shape, value);
    let mut values: Vec<Value> = shape.simplest().into_iter().chain(own.simplest()).collect();
    match (own, value) {
        (Shape::Int(range), _) => {
            let target = range.clamp(BigInt::ZERO);
            values.extend(
                value
                    .to_bigint()
                    .iter()
                    .flat_map(|number| descent(number, &target))
                    .map(Value::from),
            );
        }
        (Shape::Float(range), &Value::Float(number)) => values.extend(
            floats(number)
                .into_iter()
                .map(|it| Value::Float(range.clamp(it))),
        ),
        (Shape::Enum(variants), Value::Variant(name, payload)) => {
            for variant in variants
                .variants
                .iter()
                .take_while(|variant| variant.name != *name)
            {
                let simplest = variant
                    .payload
                    .as_ref()
                    .and_then(Shape::simplest)
                    .map(Box::new);
                values.extend(
                    [simplest, payload.clone()]
                        .map(|payload| Value::Variant(variant.name.clone(), payload)),
                );
            }
        }
        (_, Value::Text(text)) => {
            values.push(Value::Text("a".repeat(text.chars().count())));
            values.extend(lower_numerals(value, text));
        }
        _ => {}
    }
    // Elements in order are simpler than the same ones out of it.
    if let Some(length @ 2..=LONGEST_SORTED) = parts::length(shape, value) {
        let swapped = |at: usize| (0..at).chain([at + 1, at]).chain(at + 2..length);
        values.extend((0..length - 1).map(|at| parts::selection(value, swapped(at))));
    }
    values
}

/// `value`, which is `text`, with a lower number in place of one of its numerals.
fn lower_numerals(value: &Value, text: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for run in parts::digit_runs(text.as_bytes()).take(MOST_NUMERALS) {
        if NUMERAL_LENGTHS.contains(&run.len())
            && let Ok(number) = text[run.clone()].parse()
        {
            let lower = descent(&number, &BigInt::ZERO)
                .into_iter()
                .filter(|lower| !lower.is_negative());
            values.extend(lower.filter_map(|lower| {
                parts::spliced(value, run.clone(), lower.to_string().as_bytes())
            }));
        }
    }
    values
}

/// Floats that are smaller than `number`, or have fewer digits.
fn floats(number: f64) -> Vec<f64> {
    let mut simpler = vec![0.0, 1.0, -1.0, 2.0, 0.5, number.abs()];
    if !number.is_finite() {
        simpler.extend(
            [1e308, f64::MAX, f64::INFINITY]
                .into_iter()
                .flat_map(|large| [large, -large]),
        );
        return simpler;
    }
    let whole = BigInt::from(number.clamp(-LARGEST_WHOLE_FLOAT, LARGEST_WHOLE_FLOAT) as i64);
    simpler.extend(
        descent(&whole, &BigInt::ZERO)
            .iter()
            .filter_map(num_traits::ToPrimitive::to_f64),
    );
    simpler.extend([number.trunc(), number.abs().ceil().copysign(number)]);
    for digits in 0..FLOAT_DIGITS {
        let rounded = format!("{number:.digits$e}");
        let Some((mantissa, exponent)) = rounded.split_once('e') else {
            continue;
        };
        let mantissa = mantissa.replace('.', "").parse::<i64>();
        let exponent = exponent.parse::<i32>();
        let (Ok(mantissa), Ok(exponent)) = (mantissa, exponent) else {
            continue;
        };
        let near = [mantissa, mantissa - 1, mantissa + 1]
            .map(|it| format!("{it}e{}", exponent - digits as i32));
        simpler.extend(near.iter().filter_map(|text| text.parse::<f64>().ok()));
    }
    if number.abs() > 1.0 {
        simpler.extend([
            number.abs().sqrt().copysign(number),
            number / 1e10,
            number / 10.0,
            number.fract(),
        ]);
    }
    simpler
}

/// Chars that are simpler than `old`, the simplest first. With `thorough`, that is all of Latin-1.
pub fn chars(old: char, thorough: bool) -> Vec<char> {
    let mut simpler: Vec<char> = if thorough {
        ('\0'..='\u{ff}').collect()
    } else {
        COMMON_CHARS.chars().collect()
    };
    if !old.is_ascii() {
        let lower = descent(&u32::from(old).into(), &FIRST_NON_ASCII.into());
        simpler.extend(
            lower
                .iter()
                .filter_map(|code| char::from_u32(u32::try_from(code).ok()?)),
        );
    }
    simpler.retain(|&c| char_rank(c) < char_rank(old));
    simpler.sort_by_key(|&c| char_rank(c));
    simpler.dedup();
    simpler
}

/// The string with a simpler char or byte at `at`; `None` past its end.
pub fn symbols(value: &Value, at: usize) -> Option<Vec<Value>> {
    match value {
        Value::Text(text) => {
            let (start, old) = text.char_indices().nth(at)?;
            let put = |c: char| {
                parts::spliced(
                    value,
                    start..start + old.len_utf8(),
                    c.to_string().as_bytes(),
                )
            };
            Some(
                chars(old, text.len() <= SHORT_TEXT)
                    .into_iter()
                    .filter_map(put)
                    .collect(),
            )
        }
        Value::Bytes(bytes) => {
            let lower = descent(&(*bytes.get(at)?).into(), &BigInt::ZERO);
            Some(
                lower
                    .iter()
                    .filter_map(|byte| {
                        parts::spliced(value, at..at + 1, &[u8::try_from(byte).ok()?])
                    })
                    .collect(),
            )
        }
        _ => None,
    }
}

/// New values for two parts at once. Two numbers move by the same amount or ratio, two sequences
/// each lose an element, and a sequence loses one while a number falls. Parts of one kind are also
/// swapped.
pub fn pairs(
    (shape, first): (&Shape, &Value),
    (other_shape, second): (&Shape, &Value),
) -> Vec<(Value, Value)> {
    let shorter = |shape: &Shape, value: &Value| {
        let length = parts::length(shape, value).unwrap_or_default();
        (0..length.min(MOST_DROPPED))
            .chain(length.checked_sub(1))
            .map(|at| parts::without(value, length, at..at + 1))
            .collect::<Vec<_>>()
    };
    match (first.to_bigint(), second.to_bigint()) {
        (Some(a), Some(b)) => {
            let moved = descent(&a, &BigInt::ZERO)
                .into_iter()
                .filter(|new| new.magnitude() < a.magnitude())
                .flat_map(|new| {
                    let others = [&b - (&a - &new), &b + (&a - &new), &b * &new / &a];
                    others.map(|other| (new.clone(), other))
                });
            moved
                .chain([(b.clone(), a.clone()), (-&a, -&b)])
                .map(|(a, b)| (a.into(), b.into()))
                .collect()
        }
        (None, Some(b)) => {
            let lower = [&b - b.signum(), &b - 2 * b.signum()].map(Value::from);
            shorter(shape, first)
                .into_iter()
                .flat_map(|value| lower.clone().map(|b| (value.clone(), b)))
                .collect()
        }
        (None, None) => {
            let both = shorter(shape, first)
                .into_iter()
                .zip(shorter(other_shape, second));
            both.chain([(second.clone(), first.clone())]).collect()
        }
        (Some(_), None) => Vec::new(),
    }
}

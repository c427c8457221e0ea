//! A variable of branch-distance search: one number in an input that can be moved up and down.
//!
//! It is an integer, a float, the length of a sequence, or a numeral or symbol in a string. Its
//! positions are always integers. Those of a float count the floats from zero.

use crate::search::parts::{self, Part, bare};
use crate::search::random::RngExt;
use fastrand::Rng;
use std::ops::Range;
use twinfuzz_value::{FloatRange, Shape, Value};

/// Integers stay within this, so that the differences of positions cannot overflow.
const LARGEST_INTEGER: i128 = 1 << 100;
const MAX_LENGTH: i128 = 520;
/// A collection may grow to twice its length and this many elements more.
const COLLECTION_SLACK: i128 = 40;
const NUMERALS_PER_TEXT: usize = 6;
/// Only this many last digits of a numeral are moved.
const MAX_DIGITS: usize = 24;
/// A numeral of at most this many digits is taken for a field of fixed width.
const FIXED_WIDTH: usize = 4;
/// How many parts are sampled for each variable that is wanted.
const PARTS_PER_VARIABLE: usize = 4;
/// The ladder takes small strides up to the first of these distances, and ends at the second.
const LADDER_NEAR: i128 = 1 << 20;
const LADDER_END: i128 = 1 << 70;
/// The second step of a float's ladder. The floats before it differ from the origin by under 1%.
const FLOAT_STEP: i128 = 1 << 44;

enum VariableKind {
    Integer,
    Float(FloatRange),
    /// The sequence grows and shrinks at `pivot`.
    Length {
        pivot: usize,
    },
    /// These bytes of a string hold decimal digits.
    Numeral(Range<usize>),
    /// These bytes of a string hold one char, or are one byte.
    Symbol(Range<usize>),
}

pub struct Variable<'a> {
    part: &'a Part<'a>,
    kind: VariableKind,
    /// Its position in the input that it was found in.
    pub origin: i128,
    pub min: i128,
    pub max: i128,
}

fn float_position(number: f64) -> i128 {
    let magnitude = i128::from(number.abs().to_bits());
    if number.is_sign_negative() {
        -magnitude
    } else {
        magnitude
    }
}

fn float_at(position: i128) -> f64 {
    f64::from_bits(position.unsigned_abs() as u64).copysign(position as f64)
}

impl<'a> Variable<'a> {
    /// Up to `count` random variables of the input that has these `parts`.
    pub fn sample(parts: &'a [Part<'a>], count: usize, rng: &mut Rng) -> Vec<Self> {
        let arguments = parts.iter().filter(|part| part.path.len() == 1);
        let argument = rng.choose_multiple(arguments, 1).pop();
        let mut variables = Vec::new();
        for part in rng.choose_multiple(parts, PARTS_PER_VARIABLE * count) {
            variables.extend(Self::of_part(part, rng));
        }
        rng.shuffle(&mut variables);
        // The length of a long argument would be lost among its elements, so one is put first.
        if parts.len() > count
            && let Some(argument) = argument
        {
            variables.splice(0..0, Self::of_part(argument, rng).pop());
        }
        variables.truncate(count);
        variables
    }

    /// The variables of one part, with its length last. Of a string's symbols it takes a sample.
    fn of_part(part: &'a Part<'a>, rng: &mut Rng) -> Vec<Self> {
        let mut variables = Vec::new();
        let mut add = |kind, origin, min, max| {
            variables.push(Self {
                part,
                kind,
                origin,
                min,
                max,
            })
        };
        match (bare(part.shape, part.value), part.value) {
            (Shape::Int(range), &Value::Int(number)) => {
                let (min, max) = range.narrow();
                let min = min.max(-LARGEST_INTEGER);
                let max = max.min(LARGEST_INTEGER);
                if (min..=max).contains(&number) {
                    add(VariableKind::Integer, number, min, max);
                }
            }
            (Shape::Float(range), &Value::Float(number)) if number.is_finite() => {
                let [min, max] = [f64::MIN, f64::MAX].map(|end| float_position(range.clamp(end)));
                add(
                    VariableKind::Float(*range),
                    float_position(number),
                    min,
                    max,
                );
            }
            (_, Value::Text(text)) => {
                if let Some((at, c)) = text.char_indices().nth(rng.below(text.chars().count())) {
                    let kind = VariableKind::Symbol(at..at + c.len_utf8());
                    add(kind, c as i128, 0, char::MAX as i128);
                }
                for run in parts::digit_runs(text.as_bytes()).take(NUMERALS_PER_TEXT) {
                    let run = run.start.max(run.end.saturating_sub(MAX_DIGITS))..run.end;
                    if let Ok(number) = text[run.clone()].parse() {
                        let max = 10_i128.pow(MAX_DIGITS as u32 + 1);
                        add(VariableKind::Numeral(run), number, 0, max);
                    }
                }
            }
            (_, Value::Bytes(bytes)) if !bytes.is_empty() => {
                // The last byte is often a checksum.
                for at in [rng.below(bytes.len()), bytes.len() - 1] {
                    add(
                        VariableKind::Symbol(at..at + 1),
                        bytes[at].into(),
                        0,
                        u8::MAX.into(),
                    );
                }
            }
            _ => {}
        }
        if let Some(length) = parts::length(part.shape, part.value)
            && length as i128 <= MAX_LENGTH
        {
            let pivot = if rng.bool() {
                length
            } else {
                rng.below(length)
            };
            let max = match parts::string_bytes(part.value) {
                Some(_) => MAX_LENGTH,
                None => MAX_LENGTH.min(2 * length as i128 + COLLECTION_SLACK),
            };
            add(VariableKind::Length { pivot }, length as i128, 0, max);
        }
        variables
    }

    /// Whether its positions are the numbers themselves.
    pub fn is_integral(&self) -> bool {
        !matches!(self.kind, VariableKind::Float(_))
    }

    pub fn admits(&self, position: i128) -> bool {
        (self.min..=self.max).contains(&position)
    }

    /// Whether both can be moved in one input, as neither is in the part of the other.
    pub fn is_independent_of(&self, other: &Self) -> bool {
        !self.part.path.starts_with(&other.part.path)
            && !other.part.path.starts_with(&self.part.path)
    }

    /// `input` with this variable at `position`, if that is in the domain.
    pub fn set(&self, domain: &Shape, input: &Value, position: i128) -> Option<Value> {
        let value = self.part.value;
        let new = match &self.kind {
            VariableKind::Integer => Value::Int(position),
            VariableKind::Float(range) => Value::Float(range.clamp(float_at(position))),
            VariableKind::Length { pivot } => {
                parts::resized(value, self.origin as usize, position as usize, *pivot)
            }
            VariableKind::Numeral(run) => {
                let is_padded =
                    parts::string_bytes(value)?[run.start] == b'0' || run.len() <= FIXED_WIDTH;
                let width = if is_padded { run.len() } else { 0 };
                parts::spliced(value, run.clone(), format!("{position:0width$}").as_bytes())?
            }
            VariableKind::Symbol(at) if matches!(value, Value::Bytes(_)) => {
                parts::spliced(value, at.clone(), &[position as u8])?
            }
            VariableKind::Symbol(at) => {
                let new = char::from_u32(position as u32)?.to_string();
                parts::spliced(value, at.clone(), new.as_bytes())?
            }
        };
        let input = parts::replaced(input, &self.part.path, new);
        domain.contains(&input).then_some(input)
    }

    /// Positions ever further from the origin on both sides, with zero and the bounds, in order.
    pub fn ladder(&self, rng: &mut Rng) -> Vec<i128> {
        let mut positions = Vec::new();
        for sign in [1, -1] {
            let mut step: i128 = 1;
            while step < LADDER_END && self.admits(self.origin + sign * step) {
                positions.push(self.origin + sign * step);
                step = match self.kind {
                    VariableKind::Float(_) if step == 1 => FLOAT_STEP,
                    // Each step is 3 to 8 times the last while it is near, and then 8 to 31 times.
                    _ if step < LADDER_NEAR => step * (3 + rng.below(6) as i128),
                    _ => step * (8 + rng.below(24) as i128),
                };
            }
        }
        let landmarks = [self.min, 0, self.max].into_iter();
        positions.extend(landmarks.filter(|&end| self.admits(end) && end.abs() < LADDER_END));
        positions.sort_unstable();
        positions.dedup();
        positions.retain(|&position| position != self.origin);
        positions
    }

    /// The position at `share` of the way from `from` to `to`. For a float, that is by value.
    pub fn between(&self, from: i128, to: i128, share: f64) -> i128 {
        let position = match self.kind {
            VariableKind::Float(_) => {
                float_position(float_at(from) + (float_at(to) - float_at(from)) * share)
            }
            _ => from.saturating_add(((to - from) as f64 * share).round() as i128),
        };
        position.clamp(self.min, self.max)
    }
}

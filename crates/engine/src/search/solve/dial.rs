//! One number of an input that can be turned up and down: an integer, a float, a length, a numeral or a symbol.

use crate::search::make::Dice;
use crate::search::parts;
use crate::search::parts::{Part, bare};
use fastrand::Rng;
use std::ops::Range;
use twinfuzz_value::{FloatRange, Shape, Value};

const LONGEST: i128 = 520;

enum Kind {
    Integer,
    Float(FloatRange),
    Length {
        pivot: usize,
    },
    /// These bytes of a string hold decimal digits.
    Numeral(Range<usize>),
    /// These bytes of a string hold one char, or are one byte.
    Symbol(Range<usize>),
}

/// Its positions are integers. Those of a float count the floats from zero.
pub struct Dial<'a> {
    part: &'a Part<'a>,
    kind: Kind,
    pub origin: i128,
    pub min: i128,
    pub max: i128,
}

fn float_position(number: f64) -> i128 {
    i128::from(number.abs().to_bits()) * if number.is_sign_negative() { -1 } else { 1 }
}

fn float_at(position: i128) -> f64 {
    f64::from_bits(position.unsigned_abs() as u64).copysign(position as f64)
}

impl<'a> Dial<'a> {
    pub fn sample(parts: &'a [Part<'a>], count: usize, rng: &mut Rng) -> Vec<Self> {
        // The length of a long argument would be lost among its elements.
        let argument = rng
            .choose_multiple(parts.iter().filter(|part| part.path.len() == 1), 1)
            .pop();
        let argument = argument.filter(|_| parts.len() > count);
        let others = rng.choose_multiple(parts, 4 * count);
        let mut dials: Vec<Self> = others
            .into_iter()
            .flat_map(|part| Self::all(part, rng))
            .collect();
        rng.shuffle(&mut dials);
        dials.splice(0..0, argument.and_then(|part| Self::all(part, rng).pop()));
        dials.truncate(count);
        dials
    }

    /// Whether its positions are the numbers themselves.
    pub fn is_whole(&self) -> bool {
        !matches!(self.kind, Kind::Float(_))
    }

    pub fn admits(&self, position: i128) -> bool {
        (self.min..=self.max).contains(&position)
    }

    /// Whether both can be turned in one input.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        !self.part.path.starts_with(&other.part.path)
            && !other.part.path.starts_with(&self.part.path)
    }

    /// The dials of one part; of a string, a sample.
    fn all(part: &'a Part<'a>, rng: &mut Rng) -> Vec<Self> {
        let dial = |kind, origin, min, max| Self {
            part,
            kind,
            origin,
            min,
            max,
        };
        let mut dials = Vec::new();
        match (bare(part.shape, part.value), part.value) {
            (Shape::Int(range), Value::Int(number)) => {
                let (min, max) = range.narrow();
                // Distances between positions must not overflow.
                let (min, max) = (min.max(-1 << 100), max.min(1 << 100));
                dials.extend(
                    (min..=max)
                        .contains(number)
                        .then(|| dial(Kind::Integer, *number, min, max)),
                );
            }
            (Shape::Float(range), Value::Float(number)) if number.is_finite() => {
                let [min, max] = [f64::MIN, f64::MAX].map(|end| float_position(range.clamp(end)));
                dials.push(dial(Kind::Float(*range), float_position(*number), min, max));
            }
            (_, Value::Text(text)) => {
                let symbol = text.char_indices().nth(rng.below(text.chars().count()));
                dials.extend(symbol.map(|(at, c)| {
                    dial(Kind::Symbol(at..at + c.len_utf8()), c as i128, 0, 0x10_ffff)
                }));
                for run in parts::digit_runs(text.as_bytes()).take(6) {
                    let run = run.start.max(run.end.saturating_sub(24))..run.end;
                    dials.extend(
                        text[run.clone()]
                            .parse()
                            .ok()
                            .map(|number| dial(Kind::Numeral(run), number, 0, 10_i128.pow(25))),
                    );
                }
            }
            (_, Value::Bytes(bytes)) if !bytes.is_empty() => {
                let places = [rng.below(bytes.len()), bytes.len() - 1];
                dials.extend(
                    places.map(|at| dial(Kind::Symbol(at..at + 1), bytes[at].into(), 0, 255)),
                );
            }
            _ => {}
        }
        if let Some(length) =
            parts::length(part.shape, part.value).filter(|&length| length as i128 <= LONGEST)
        {
            let pivot = if rng.bool() {
                length
            } else {
                rng.below(length)
            };
            let max = if parts::string_bytes(part.value).is_some() {
                LONGEST
            } else {
                2 * length as i128 + 40
            };
            dials.push(dial(
                Kind::Length { pivot },
                length as i128,
                0,
                max.min(LONGEST),
            ));
        }
        dials
    }

    /// `input` with this dial at `position`, if that is in the domain.
    pub fn turned(&self, domain: &Shape, input: &Value, position: i128) -> Option<Value> {
        let value = self.part.value;
        let new = match &self.kind {
            Kind::Integer => Value::Int(position),
            Kind::Float(range) => Value::Float(range.clamp(float_at(position))),
            Kind::Length { pivot } => {
                parts::resized(value, self.origin as usize, position as usize, *pivot)
            }
            Kind::Numeral(run) => {
                let zeros = parts::string_bytes(value)?[run.start] == b'0' || run.len() <= 4;
                let digits = format!(
                    "{position:0width$}",
                    width = if zeros { run.len() } else { 0 }
                );
                parts::spliced(value, run.clone(), digits.as_bytes())?
            }
            Kind::Symbol(at) if matches!(value, Value::Bytes(_)) => {
                parts::spliced(value, at.clone(), &[position as u8])?
            }
            Kind::Symbol(at) => parts::spliced(
                value,
                at.clone(),
                char::from_u32(position as u32)?.to_string().as_bytes(),
            )?,
        };
        Some(parts::replaced(input, &self.part.path, new)).filter(|input| domain.contains(input))
    }

    /// Positions ever further from the origin, on both sides.
    pub fn ladder(&self, rng: &mut Rng) -> Vec<i128> {
        let mut positions = Vec::new();
        for sign in [1, -1] {
            let mut step: i128 = 1;
            while step < 1 << 70 && self.admits(self.origin + sign * step) {
                positions.push(self.origin + sign * step);
                step = match self.kind {
                    // The first 2^48 floats beside a number differ from it by less than a tenth.
                    Kind::Float(_) if step == 1 => 1 << 44,
                    _ if step < 1 << 20 => step * (3 + rng.below(6) as i128),
                    _ => step * (8 + rng.below(24) as i128),
                };
            }
        }
        positions.extend(
            [self.min, 0, self.max]
                .into_iter()
                .filter(|&end| self.admits(end) && end.abs() < 1 << 70),
        );
        positions.sort_unstable();
        positions.dedup();
        positions.retain(|&position| position != self.origin);
        positions
    }

    /// The position at `share` of the way from `from` to `to`, by value.
    pub fn between(&self, from: i128, to: i128, share: f64) -> i128 {
        let position = match self.kind {
            Kind::Float(_) => {
                float_position(float_at(from) + (float_at(to) - float_at(from)) * share)
            }
            _ => from.saturating_add(((to - from) as f64 * share).round() as i128),
        };
        position.clamp(self.min, self.max)
    }
}

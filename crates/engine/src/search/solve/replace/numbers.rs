//! Replacements for a compared number that the input holds as it is: as a number, as a length, or
//! written in a string.

use super::{Edit, Replacer, occurrences};
use crate::search::comparisons::signed;
use crate::search::parts::{self, string_bytes};
use crate::search::random::RngExt;
use crate::search::strategies::Replacement;
use twinfuzz_value::Value;

/// A comparison may ask for a sequence this long. It may ask for a longer one if the code names the
/// number, or if another sequence of the input is about as long.
const MAX_LENGTH: i128 = 1100;
const MAX_NAMED_LENGTH: i128 = 70_000;
const NUMERALS_PER_STRING: usize = 16;
const OCCURRENCES_PER_ENCODING: usize = 8;
/// The widths, in bytes, of the machine integers that are looked for in a string.
const WIDTHS: [usize; 5] = [1, 2, 3, 4, 8];

impl Replacer<'_> {
    /// For integers of `width` bytes, or of any size if that is 0.
    pub(super) fn integers(&mut self, left: i128, right: i128, width: u8, also_beside: bool) {
        let mut directions = vec![(left, right), (right, left)];
        // The log does not say whether machine integers are signed.
        let as_signed = (signed(left, width), signed(right, width));
        if as_signed != (left, right) {
            directions.extend([as_signed, (as_signed.1, as_signed.0)]);
        }
        let offsets: &[i128] = if also_beside { &[0, 1, -1] } else { &[0] };
        for (from, to) in directions {
            for &offset in offsets {
                let to = to.saturating_add(offset);
                if to != from {
                    self.replace_integer(from, to);
                }
            }
        }
        if self.matches.is_empty() || !also_beside {
            self.shift(left, right);
        }
        if left != right {
            self.guess(left, right);
            // A constant is logged on the right, so the other direction is less likely.
            if self.generator.rng.bool() {
                self.guess(right, left);
            }
        }
    }

    pub(super) fn floats(&mut self, left: f64, right: f64) {
        for (from, to) in [(left, right), (right, left)] {
            for (at, part) in self.parts.iter().enumerate() {
                if *part.value == Value::Float(from) {
                    for to in [to, to.next_up(), to.next_down()] {
                        self.matches
                            .push(Replacement::Float, at, Edit::Set(Value::Float(to)));
                    }
                }
            }
        }
    }

    /// Brings the part at `at` from `length` to `wanted` elements, at its end and at a random
    /// index.
    pub(super) fn resize(&mut self, strategy: Replacement, at: usize, length: usize, wanted: i128) {
        let is_named = || self.generator.dictionary.is_written(wanted);
        let has_peer = || wanted <= 2 * self.input.size() as i128;
        let longest = if wanted > MAX_LENGTH && (is_named() || has_peer()) {
            MAX_NAMED_LENGTH
        } else {
            MAX_LENGTH
        };
        let pivots = [length, self.generator.rng.below(length)];
        if (0..=longest).contains(&wanted) {
            let wanted = wanted as usize;
            for pivot in pivots {
                self.matches.push(
                    strategy,
                    at,
                    Edit::Resize {
                        length,
                        wanted,
                        pivot,
                    },
                );
            }
        }
    }

    fn replace_integer(&mut self, from: i128, to: i128) {
        let mut equal_parts = 0;
        for (at, part) in self.parts.iter().enumerate() {
            let mut add = |edit| self.matches.push(Replacement::Integer, at, edit);
            match *part.value {
                Value::Int(number) if number == from => {
                    add(Edit::Set(Value::Int(to)));
                    equal_parts += 1;
                    if equal_parts == 2 {
                        add(Edit::SetAllEqual(Value::Int(to)));
                    }
                }
                // The code may have taken its magnitude.
                Value::Int(number) if number.checked_neg() == Some(from) => {
                    add(Edit::Set(Value::Int(to.saturating_neg())))
                }
                Value::Float(number) if number == from as f64 => {
                    add(Edit::Set(Value::Float(to as f64)))
                }
                _ => {}
            }
            if let Some(length) = parts::length(part.shape, part.value)
                && length as i128 == from
            {
                self.resize(Replacement::Length, at, length, to);
            }
            if let Some(string) = string_bytes(part.value) {
                self.replace_numerals(at, string, from, to);
                let is_text = matches!(part.value, Value::Text(_));
                for (old, new) in encodings(from, to, is_text) {
                    self.replace_bytes(Replacement::Encoded, at, string, &old, &new);
                }
            }
        }
    }

    fn replace_numerals(&mut self, at: usize, string: &[u8], from: i128, to: i128) {
        for run in parts::digit_runs(string).take(NUMERALS_PER_STRING) {
            let digits = str::from_utf8(&string[run.clone()]).unwrap_or_default();
            if digits.parse() != Ok(from.unsigned_abs()) {
                continue;
            }
            let plain = to.to_string();
            let padded = format!("{to:0width$}", width = run.len());
            if padded != plain {
                self.matches.push(
                    Replacement::Numeral,
                    at,
                    Edit::Splice(run.clone(), padded.into()),
                );
            }
            self.matches
                .push(Replacement::Numeral, at, Edit::Splice(run, plain.into()));
        }
        // It may also be a field of fixed width inside a longer run of digits.
        if from >= 0 && to >= 0 {
            let width = from.max(to).to_string().len();
            let [old, new] = [from, to].map(|number| format!("{number:0width$}").into_bytes());
            self.replace_bytes(Replacement::Numeral, at, string, &old, &new);
        }
    }

    fn replace_bytes(
        &mut self,
        strategy: Replacement,
        at: usize,
        string: &[u8],
        old: &[u8],
        new: &[u8],
    ) {
        let exact = occurrences(string, old).filter(|range| string[range.clone()] == *old);
        for range in exact.take(OCCURRENCES_PER_ENCODING) {
            self.matches
                .push(strategy, at, Edit::Splice(range, new.to_vec()));
        }
    }
}

/// Both numbers in each encoding that holds them: a char, bytes in either order, and a varint.
fn encodings(from: i128, to: i128, is_text: bool) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut encodings = Vec::new();
    if is_text {
        let utf8 = |code| {
            Some(
                char::from_u32(u32::try_from(code).ok()?)?
                    .to_string()
                    .into_bytes(),
            )
        };
        encodings.extend(utf8(from).zip(utf8(to)));
    }
    for width in WIDTHS {
        let signed_or_not = -1 << (8 * width - 1)..1 << (8 * width);
        // In a text, a single byte is a char.
        if (is_text && width == 1) || !signed_or_not.contains(&from) || !signed_or_not.contains(&to)
        {
            continue;
        }
        let [mut old, mut new] = [from, to].map(|number| number.to_le_bytes()[..width].to_vec());
        encodings.push((old.clone(), new.clone()));
        if width > 1 {
            old.reverse();
            new.reverse();
            encodings.push((old, new));
        }
    }
    if !is_text
        && let Some((old, new)) = varint(from).zip(varint(to))
        && (old.len() > 1 || new.len() > 1)
    {
        encodings.push((old, new));
    }
    encodings
}

/// LEB128: seven bits a byte, the lowest first, with the top bit set in all bytes but the last.
fn varint(number: i128) -> Option<Vec<u8>> {
    let mut rest = u64::try_from(number).ok()?;
    let mut bytes = Vec::new();
    while rest > 0x7f {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    Some(bytes)
}

//! Substitutions for a compared number that the input holds as it is: as a number, a length or a numeral.

use super::{Change, Substituter, occurrences};
use crate::search::make::Dice;
use crate::search::parts;
use crate::search::parts::string_bytes;
use twinfuzz_value::Value;

/// A comparison may ask for a sequence this long; for a longer one, only if the code names the number.
const LONGEST: i128 = 1100;
const LONGEST_NAMED: i128 = 70_000;

impl Substituter<'_> {
    /// From `length` elements to `wanted`, at the end and at a random place.
    pub(super) fn resizes(&mut self, length: usize, wanted: i128) -> Vec<Change> {
        let longest = if wanted > LONGEST && self.generator.dictionary.is_written(wanted) {
            LONGEST_NAMED
        } else {
            LONGEST
        };
        let pivots = [length, self.generator.rng.below(length)]
            .into_iter()
            .filter(|_| (0..=longest).contains(&wanted));
        pivots
            .map(|pivot| Change::Resize(length, wanted as usize, pivot))
            .collect()
    }

    pub(super) fn integers(&mut self, from: i128, to: i128) {
        let mut equal = 0;
        for (at, part) in self.parts.iter().enumerate() {
            match part.value {
                Value::Int(number) if *number == from => {
                    self.changes.push((at, Change::Whole(Value::Int(to))));
                    equal += 1;
                    self.changes
                        .extend((equal == 2).then_some((at, Change::AllEqual(Value::Int(to)))));
                }
                // The code may have taken its magnitude.
                Value::Int(number) if number.checked_neg() == Some(from) => {
                    self.changes
                        .push((at, Change::Whole(Value::Int(to.saturating_neg()))));
                }
                Value::Float(number) if *number == from as f64 => self
                    .changes
                    .push((at, Change::Whole(Value::Float(to as f64)))),
                _ => {}
            }
            if let Some(length) =
                parts::length(part.shape, part.value).filter(|&length| length as i128 == from)
            {
                let resizes = self.resizes(length, to);
                self.changes
                    .extend(resizes.into_iter().map(|change| (at, change)));
            }
            if let Some(string) = string_bytes(part.value) {
                self.written_numbers(at, string, matches!(part.value, Value::Text(_)), from, to);
            }
        }
    }

    /// A number inside a string: in decimal, as a char, as bytes in either order, or as a varint.
    fn written_numbers(&mut self, at: usize, string: &[u8], is_text: bool, from: i128, to: i128) {
        for run in parts::digit_runs(string).take(16) {
            if str::from_utf8(&string[run.clone()])
                .ok()
                .and_then(|digits| digits.parse().ok())
                == Some(from.unsigned_abs())
            {
                let (plain, padded) = (to.to_string(), format!("{to:0width$}", width = run.len()));
                self.changes.extend(
                    (plain != padded).then(|| (at, Change::Splice(run.clone(), padded.into()))),
                );
                self.changes.push((at, Change::Splice(run, plain.into())));
            }
        }
        let mut forms: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        // A field of fixed width inside a longer run of digits.
        let width = from.to_string().len().max(to.to_string().len());
        let [old, new] = [from, to].map(|number| format!("{number:0width$}").into_bytes());
        forms.extend((from >= 0 && to >= 0).then_some((old, new)));
        let char_of =
            |code| char::from_u32(u32::try_from(code).ok()?).map(|c| c.to_string().into_bytes());
        forms.extend(char_of(from).zip(char_of(to)).filter(|_| is_text));
        for width in [1, 2, 3, 4, 8].into_iter().skip(usize::from(is_text)) {
            let fits = |number: i128| (-1 << (8 * width - 1)..1 << (8 * width)).contains(&number);
            if fits(from) && fits(to) {
                let [mut from, mut to] =
                    [from, to].map(|number| number.to_le_bytes()[..width].to_vec());
                forms.push((from.clone(), to.clone()));
                from.reverse();
                to.reverse();
                forms.extend((width > 1).then_some((from, to)));
            }
        }
        forms.extend(
            varint(from)
                .zip(varint(to))
                .filter(|(from, to)| !is_text && from.len() + to.len() > 2),
        );
        for (from, to) in forms {
            let exact = occurrences(string, &from).filter(|range| string[range.clone()] == from);
            self.changes.extend(
                exact
                    .take(8)
                    .map(|range| (at, Change::Splice(range, to.clone()))),
            );
        }
    }
}

/// Seven bits a byte, the lowest first, with the top bit set in all bytes but the last.
fn varint(number: i128) -> Option<Vec<u8>> {
    let rests = std::iter::successors(Some(u64::try_from(number).ok()?), |rest| {
        Some(rest >> 7).filter(|&it| it > 0)
    });
    Some(
        rests
            .map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
            .collect(),
    )
}

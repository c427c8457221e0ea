//! Guesses at how the code came by a compared number that the input does not hold as it is.
//!
//! Throughout, `from` is the operand as it was, and `to` is what it should become.

use super::{Edit, Replacer};
use crate::search::parts::{self, string_bytes};
use crate::search::random::RngExt;
use crate::search::strategies::Replacement;
use std::ops::Range;
use twinfuzz_value::Value;

/// How many parts, or numerals in one part, each kind of guess looks at.
const SAMPLED: usize = 4;
/// How many pieces that hold the operand are edited in one string.
const MOST_FIELDS: usize = 8;
const LONGEST_PIECE: i128 = 300;
/// The delimiter is one of the first few in the string, or of the first few in the dictionary.
const DELIMITERS_FROM_STRING: usize = 16;
const DELIMITERS_FROM_DICTIONARY: usize = 2;
/// Added pieces must take fewer bytes than this.
const MOST_ADDED_BYTES: usize = 2000;
const LAST_DIGITS: usize = 6;
/// How many parts are looked at for the factors of a product.
const FACTOR_PARTS: usize = 16;
const LARGEST_TRIAL_DIVISOR: u64 = 2000;

/// One shift in this many is by the ratio of the operands, rather than by their distance.
const SCALE_ODDS: usize = 3;
/// One shift of a string in this many moves its length, although it could move a symbol.
const LENGTH_ODDS: usize = 3;
/// A length is shifted by at most this, unless the code names the operand that it should reach.
const LONGEST_SHIFT: u128 = 64;
const LARGEST_LOOP_LIMIT: i128 = 5000;
const LOOP_LIMIT_ODDS: usize = 8;

impl Replacer<'_> {
    pub(super) fn guess(&mut self, from: i128, to: i128) {
        for at in self
            .generator
            .rng
            .choose_multiple(0..self.parts.len(), SAMPLED)
        {
            if let Some(string @ [_, ..]) = string_bytes(self.parts[at].value) {
                self.pieces(at, string, from, to);
                self.last_digits(at, string, to.saturating_sub(from));
            }
        }
        self.factors(from, to);
    }

    /// Takes the operand for the length of a piece between delimiters, or for the number of pieces.
    fn pieces(&mut self, at: usize, string: &[u8], from: i128, to: i128) {
        if !(0..=LONGEST_PIECE).contains(&to) {
            return;
        }
        let wanted = to as usize;
        let Some(delimiter) = self.pick_delimiter(string) else {
            return;
        };
        let mut pieces: Vec<Range<usize>> = Vec::new();
        for piece in string.split(|&byte| byte == delimiter) {
            let start = pieces.last().map_or(0, |previous| previous.end + 1);
            pieces.push(start..start + piece.len());
        }
        for piece in pieces
            .iter()
            .filter(|piece| piece.len() as i128 == from)
            .take(MOST_FIELDS)
        {
            let mut resized = string[piece.clone()].to_vec();
            let filler = self.generator.rng.of(*b"a1");
            resized.resize(wanted, resized.last().copied().unwrap_or(filler));
            self.guesses.push(
                Replacement::Pieces,
                at,
                Edit::Splice(piece.clone(), resized),
            );
        }
        // The code may count the pieces, or one less: the delimiters, or all pieces but one.
        if let Ok(counted) = usize::try_from(from)
            && let Some(uncounted @ 0..=1) = pieces.len().checked_sub(counted)
        {
            let count = wanted + uncounted;
            let last = &string[pieces[pieces.len() - 1].clone()];
            let added = [&[delimiter], last]
                .concat()
                .repeat(count.saturating_sub(pieces.len()));
            let last_kept = count.checked_sub(1).and_then(|index| pieces.get(index));
            let end = last_kept.map_or(string.len(), |piece| piece.end);
            if added.len() < MOST_ADDED_BYTES {
                self.guesses.push(
                    Replacement::Pieces,
                    at,
                    Edit::Splice(end..string.len(), added),
                );
            }
        }
    }

    fn pick_delimiter(&mut self, string: &[u8]) -> Option<u8> {
        let present = string
            .iter()
            .copied()
            .filter(|byte| byte.is_ascii_punctuation() || byte.is_ascii_whitespace());
        let known = self
            .generator
            .dictionary
            .chars
            .iter()
            .filter(|&&c| c.is_ascii_punctuation() || c == ' ');
        let mut delimiters: Vec<u8> = present.take(DELIMITERS_FROM_STRING).collect();
        delimiters.extend(known.take(DELIMITERS_FROM_DICTIONARY).map(|&c| c as u8));
        self.generator.rng.pick(&delimiters).copied()
    }

    /// Adds `amount` to the end of a numeral, which moves a remainder of the whole by as much.
    fn last_digits(&mut self, at: usize, string: &[u8], amount: i128) {
        for run in parts::digit_runs(string).take(SAMPLED) {
            let end = run.start.max(run.end.saturating_sub(LAST_DIGITS))..run.end;
            let old = string[end.clone()]
                .iter()
                .fold(0, |number, digit| 10 * number + i128::from(digit - b'0'));
            let new = amount.saturating_add(old);
            let width = end.len();
            if (0..10_i128.pow(width as u32)).contains(&new) {
                let digits = format!("{new:0width$}");
                self.guesses.push(
                    Replacement::LastDigits,
                    at,
                    Edit::Splice(end, digits.into()),
                );
            }
        }
    }

    /// Takes the operand for a product. The input's numbers that divide `from` share out the prime
    /// factors of `to`: for `w * h == 77`, an input of 6 and 10 becomes 7 and 11.
    fn factors(&mut self, from: i128, to: i128) {
        struct Factor {
            part: usize,
            old: f64,
            new: u64,
        }
        let products = 2..=i128::from(i64::MAX);
        if !products.contains(&from) || !products.contains(&to) {
            return;
        }
        let rng = &mut self.generator.rng;
        let mut constant = from as u64;
        let mut factors = Vec::new();
        for part in rng.choose_multiple(0..self.parts.len(), FACTOR_PARTS) {
            if let Value::Int(old @ 2..) = *self.parts[part].value
                && i128::from(constant) % old == 0
            {
                constant /= old as u64;
                factors.push(Factor {
                    part,
                    old: old as f64,
                    new: 1,
                });
            }
        }
        if factors.is_empty() || !(to as u64).is_multiple_of(constant) {
            return;
        }
        for prime in prime_factors(to as u64 / constant).into_iter().rev() {
            // Each stays about as large as it was, since it has passed the checks before this one.
            let sizes = factors
                .iter_mut()
                .map(|factor| (factor.new as f64 / factor.old * (1.0 + rng.f64()), factor));
            if let Some((_, lagging)) = sizes.min_by(|a, b| a.0.total_cmp(&b.0)) {
                lagging.new *= prime;
            }
        }
        let values = factors
            .iter()
            .map(|factor| (factor.part, Value::Int(factor.new.into())));
        self.guesses
            .push(Replacement::Factors, 0, Edit::SetSeveral(values.collect()));
    }

    /// Moves a few random parts by the distance or the ratio, in case the operand moves with them.
    pub(super) fn shift(&mut self, left: i128, right: i128) {
        for _ in 0..SAMPLED {
            let rng = &mut self.generator.rng;
            let at = rng.below(self.parts.len());
            let (from, to) = if rng.bool() {
                (left, right)
            } else {
                (right, left)
            };
            let scales = from != 0 && rng.one_in(SCALE_ODDS);
            if self.parts.is_empty() {
                return;
            }
            self.shift_part(at, from, to, scales);
        }
    }

    /// Moves a number, one symbol of a string, or the length of a sequence.
    fn shift_part(&mut self, at: usize, from: i128, to: i128, scales: bool) {
        let amount = to.saturating_sub(from);
        let moved = |old: i128| {
            if scales {
                old.saturating_mul(to).saturating_div(from)
            } else {
                old.saturating_add(amount)
            }
        };
        let part = &self.parts[at];
        let rng = &mut self.generator.rng;
        if let Value::Int(number) = *part.value {
            self.matches
                .push(Replacement::Shift, at, Edit::Set(Value::Int(moved(number))));
        } else if let Some(string @ [_, ..]) = string_bytes(part.value)
            && (scales || amount.unsigned_abs() <= u8::MAX.into())
            && !rng.one_in(LENGTH_ODDS)
        {
            let index = rng.below(string.len());
            let symbol = match (part.value, string[index]) {
                (Value::Text(_), digit @ b'0'..=b'9') => {
                    b'0' + moved((digit - b'0').into()).rem_euclid(10) as u8
                }
                (_, byte) => moved(byte.into()) as u8,
            };
            self.matches.push(
                Replacement::Shift,
                at,
                Edit::Splice(index..index + 1, vec![symbol]),
            );
        } else if let Some(length) = parts::length(part.shape, part.value) {
            // A loop's counter may be on its way to a limit that the code names.
            let mut is_loop_limit = || {
                to <= LARGEST_LOOP_LIMIT
                    && rng.one_in(LOOP_LIMIT_ODDS)
                    && self.generator.dictionary.is_written(to)
            };
            if amount.unsigned_abs() <= LONGEST_SHIFT || is_loop_limit() {
                let past = rng.of([0, 0, 1]);
                let wanted = amount.saturating_add(length as i128 + past);
                self.resize(Replacement::Shift, at, length, wanted);
            }
        }
    }
}

/// The prime factors of `number`, the smallest first. The last may be a product of large primes.
fn prime_factors(mut number: u64) -> Vec<u64> {
    let mut primes = Vec::new();
    let mut divisor = 2;
    while divisor <= LARGEST_TRIAL_DIVISOR && divisor * divisor <= number {
        if number.is_multiple_of(divisor) {
            primes.push(divisor);
            number /= divisor;
        } else {
            divisor += 1;
        }
    }
    primes.push(number);
    primes
}

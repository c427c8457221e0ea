//! Guesses at how the code came by a compared number that the input does not hold as it is.

use super::{Change, Substituter};
use crate::search::make::Dice;
use crate::search::parts;
use crate::search::parts::string_bytes;
use std::ops::Range;
use twinfuzz_value::Value;

/// How many parts each kind of guess looks at.
const SAMPLED: usize = 4;
const LONGEST_FIELD: i128 = 300;
const LARGEST_TRIAL_DIVISOR: u64 = 2000;

impl Substituter<'_> {
    pub(super) fn guess(&mut self, from: i128, to: i128) {
        for at in self
            .generator
            .rng
            .choose_multiple(0..self.parts.len(), SAMPLED)
        {
            let value = self.parts[at].value;
            if let Value::Int(number) = *value {
                let numbers = with_digits_replaced(number, from, to, &[2, 10]);
                self.guesses
                    .extend(numbers.map(|number| (at, Change::Whole(Value::Int(number)))));
            }
            let Some(string) = string_bytes(value).filter(|string| !string.is_empty()) else {
                continue;
            };
            self.fields(at, string, from, to);
            self.hexadecimal(at, string, from, to);
            self.last_digits(at, string, to.saturating_sub(from));
            if matches!(value, Value::Bytes(_)) {
                let place = self.generator.rng.below(string.len());
                let bytes = with_digits_replaced(string[place].into(), from, to, &[2])
                    .flat_map(u8::try_from);
                self.guesses
                    .extend(bytes.map(|byte| (at, Change::Splice(place..place + 1, vec![byte]))));
            }
        }
        self.factors(from, to);
    }

    /// The length of a piece between delimiters, or the number of such pieces.
    fn fields(&mut self, at: usize, string: &[u8], from: i128, to: i128) {
        if !(0..=LONGEST_FIELD).contains(&to) {
            return;
        }
        let (rng, wanted) = (&mut self.generator.rng, to as usize);
        let present = string
            .iter()
            .copied()
            .filter(|byte| byte.is_ascii_punctuation() || byte.is_ascii_whitespace());
        let named = self
            .generator
            .dictionary
            .chars
            .iter()
            .filter(|c| c.is_ascii_punctuation() || **c == ' ');
        let delimiters: Vec<u8> = present
            .take(16)
            .chain(named.take(2).map(|&c| c as u8))
            .collect();
        let Some(&delimiter) = rng.pick(&delimiters) else {
            return;
        };
        let mut start = 0;
        let pieces = string.split(|&byte| byte == delimiter).map(|piece| {
            start += piece.len() + 1;
            start - piece.len() - 1..start - 1
        });
        let pieces: Vec<Range<usize>> = pieces.collect();
        for piece in pieces
            .iter()
            .filter(|piece| piece.len() as i128 == from)
            .take(8)
        {
            let filler = string[piece.clone()]
                .last()
                .copied()
                .unwrap_or(rng.of(*b"a1"));
            let resized = string[piece.clone()]
                .iter()
                .copied()
                .chain(std::iter::repeat(filler))
                .take(wanted);
            self.guesses
                .push((at, Change::Splice(piece.clone(), resized.collect())));
        }
        // The code may count the pieces or the delimiters, or leave one piece aside.
        if let Some(aside @ 0..=1) = pieces
            .len()
            .checked_sub(from.try_into().unwrap_or(usize::MAX))
        {
            let (count, last) = (wanted + aside, &pieces[pieces.len() - 1]);
            let more = [&[delimiter], &string[last.clone()]]
                .concat()
                .repeat(count.saturating_sub(pieces.len()));
            let end = count
                .checked_sub(1)
                .and_then(|last| pieces.get(last))
                .map_or(string.len(), |piece| piece.end);
            self.guesses.extend(
                (more.len() < 2000).then_some((at, Change::Splice(end..string.len(), more))),
            );
        }
    }

    /// A field of hexadecimal digits that holds the number, or one that moves with it, as a checksum's does.
    fn hexadecimal(&mut self, at: usize, string: &[u8], from: i128, to: i128) {
        let rng = &mut self.generator.rng;
        let (width, is_upper) = (
            rng.of([2, 2, 4]),
            !string.iter().any(|byte| matches!(byte, b'a'..=b'f')),
        );
        let fields = string
            .windows(width)
            .enumerate()
            .filter_map(|(start, digits)| {
                let read = |number, &digit| {
                    Some(16 * number + i128::from(char::from(digit).to_digit(16)?))
                };
                Some((start..start + width, digits.iter().try_fold(0, read)?))
            });
        let fields: Vec<_> = fields.take(64).collect();
        let holding = fields.iter().filter(|(_, number)| *number == from).take(8);
        for (range, number) in holding.chain(fields.last()) {
            let moved = number
                .wrapping_add(to.wrapping_sub(from))
                .rem_euclid(1 << (4 * width));
            let digits = if is_upper {
                format!("{moved:0width$X}")
            } else {
                format!("{moved:0width$x}")
            };
            self.guesses
                .push((at, Change::Splice(range.clone(), digits.into())));
        }
    }

    /// The end of a numeral, which moves a remainder of the whole by as much.
    fn last_digits(&mut self, at: usize, string: &[u8], gap: i128) {
        for run in parts::digit_runs(string).take(SAMPLED) {
            let end = run.start.max(run.end.saturating_sub(6))..run.end;
            let old = string[end.clone()]
                .iter()
                .fold(0, |number, digit| 10 * number + i128::from(digit - b'0'));
            let (new, width) = (gap.saturating_add(old), end.len());
            let is_fitting = (0..10_i128.pow(width as u32)).contains(&new);
            self.guesses.extend(
                is_fitting.then(|| (at, Change::Splice(end, format!("{new:0width$}").into()))),
            );
        }
    }

    /// A product: the input's numbers that divide `from` share out the prime factors of `to` among them.
    fn factors(&mut self, from: i128, to: i128) {
        if !(2..1 << 63).contains(&from) || !(2..1 << 63).contains(&to) {
            return;
        }
        let rng = &mut self.generator.rng;
        let (mut rest, mut factors) = (from as u64, Vec::new());
        for at in rng.choose_multiple(0..self.parts.len(), 16) {
            if let Value::Int(old @ 2..) = *self.parts[at].value
                && i128::from(rest) % old == 0
            {
                rest /= old as u64;
                factors.push((at, old as f64, 1_u64));
            }
        }
        if factors.is_empty() || !(to as u64).is_multiple_of(rest) {
            return;
        }
        for prime in prime_factors(to as u64 / rest).into_iter().rev() {
            // Each stays about as large as it was, as it has passed the checks before this one.
            let lagging = factors
                .iter_mut()
                .map(|(_, old, new)| (*new as f64 / *old * (1.0 + rng.f64()), new));
            lagging
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .into_iter()
                .for_each(|(_, new)| *new *= prime);
        }
        let values = factors
            .iter()
            .map(|&(at, _, new)| (at, Value::Int(new.into())))
            .collect();
        self.guesses.push((0, Change::Several(values)));
    }

    /// Moves some number, symbol or length by the gap or the ratio, in case it moves the operand with it.
    pub(super) fn shift(&mut self, left: i128, right: i128) {
        for _ in 0..SAMPLED {
            let rng = &mut self.generator.rng;
            let at = rng.below(self.parts.len());
            let (from, to) = if rng.bool() {
                (left, right)
            } else {
                (right, left)
            };
            let (gap, scales) = (to.saturating_sub(from), from != 0 && rng.one_in(3));
            let moved = |old: i128| {
                if scales {
                    old.saturating_mul(to).saturating_div(from)
                } else {
                    old.saturating_add(gap)
                }
            };
            let Some(part) = self.parts.get(at) else {
                return;
            };
            match (part.value, parts::length(part.shape, part.value)) {
                (&Value::Int(number), _) => self
                    .changes
                    .push((at, Change::Whole(Value::Int(moved(number))))),
                (Value::Text(_) | Value::Bytes(_), Some(1..))
                    if (scales || gap.unsigned_abs() < 256) && !rng.one_in(3) =>
                {
                    let string = string_bytes(part.value).unwrap_or_default();
                    let place = rng.below(string.len());
                    let symbol = match (part.value, string[place]) {
                        (Value::Text(_), digit @ b'0'..=b'9') => {
                            b'0' + moved((digit - b'0').into()).rem_euclid(10) as u8
                        }
                        (_, byte) => moved(byte.into()) as u8,
                    };
                    self.changes
                        .push((at, Change::Splice(place..place + 1, vec![symbol])));
                }
                // A loop's counter may be on its way to a limit that the code names.
                (_, Some(length))
                    if gap.unsigned_abs() <= 64
                        || (to <= 5000
                            && rng.one_in(8)
                            && self.generator.dictionary.is_written(to)) =>
                {
                    let past = self.generator.rng.of([0, 0, 1]);
                    let resizes = self.resizes(length, gap.saturating_add(length as i128 + past));
                    self.changes
                        .extend(resizes.into_iter().map(|change| (at, change)));
                }
                _ => {}
            }
        }
    }
}

/// `number` with `to` in each run of its digits that holds `from`: what shifts, masks and remainders take out of it.
fn with_digits_replaced(
    number: i128,
    from: i128,
    to: i128,
    bases: &[u64],
) -> impl Iterator<Item = i128> {
    let fitting = u64::try_from(number)
        .ok()
        .zip(u32::try_from(from).ok().zip(u32::try_from(to).ok()));
    fitting.into_iter().flat_map(move |(number, (from, to))| {
        let [from, to] = [from, to].map(u64::from);
        let shifted = bases.iter().flat_map(move |&base| {
            let powers = std::iter::successors(Some(1_u64), move |power| power.checked_mul(base));
            let modulus = powers
                .clone()
                .find(|&power| power > from.max(to))
                .unwrap_or(1);
            let units = powers.take_while(move |&unit| unit <= number.max(u32::MAX.into()));
            let holding = units.filter(move |unit| number / unit % modulus == from);
            holding.map(move |unit| {
                i128::from(number) + (i128::from(to) - i128::from(from)) * i128::from(unit)
            })
        });
        shifted.chain((number & from == from).then(|| (number & !from | to).into()))
    })
}

/// The smallest first. The last may be a product of large primes.
fn prime_factors(mut number: u64) -> Vec<u64> {
    let (mut primes, mut divisor) = (Vec::new(), 2);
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

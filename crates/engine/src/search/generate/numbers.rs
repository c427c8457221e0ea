//! Generates integers, floats and long lengths.
//!
//! In each table, a row that does not apply, such as a constant from an empty dictionary, gives way
//! to the last row.

use super::Generator;
use crate::search::random::{RngExt, weighted};
use num_bigint::BigInt;
use std::ops::RangeInclusive;
use twinfuzz_value::{FloatRange, IntRange, Value};

weighted! {
    /// The kinds of number, whatever the range.
    enum NumberKind {
        Tiny: 4,
        Small: 2,
        /// At or beside a number of the dictionary.
        Constant: 3,
        PowerOfTwo: 1,
        /// At or beside the limit of a machine type.
        TypeLimit: 1,
        /// A few digits followed by zeros.
        Round: 1,
        PowerOfTen: 1,
        RandomBits: 3,
    }
}

weighted! {
    /// The kinds of integer within a range.
    enum IntegerKind {
        /// Too large for an `i128`.
        Huge: 1,
        NearMax: 2,
        NearMin: 1,
        Uniform: 2,
        /// A `NumberKind` as wide as the range.
        Wide: 1,
        /// A `NumberKind` of at most `USUAL_BITS`.
        Usual: 17,
    }
}

weighted! {
    /// In a range with two finite bounds, the first two rows are spread over the range instead.
    enum FloatKind {
        Whole: 3,
        BinaryFraction: 2,
        /// A bound of the range. Without one, it gives way to `Decimal`.
        Bound: 1,
        Decimal: 2,
        /// At or beside a float of the dictionary.
        Constant: 2,
        Edge: 2,
        RandomBits: 1,
        AnyMagnitude: 1,
        Plain: 2,
    }
}

weighted! {
    enum LongLength {
        /// At or beside a number of the dictionary.
        Constant: 3,
        PowerOfTwo: 1,
        Hundreds: 1,
        Dozens: 3,
    }
}

const NEGATIVE_ODDS: usize = 4;
/// One constant in this many has a chance to be negated.
const SIGNED_CONSTANT_ODDS: usize = 8;
const TINY_BOUND: usize = 9;
const SMALL_BOUND: usize = 130;
/// The widths of machine integers, and of the mantissas of floats.
const TYPE_WIDTHS: [usize; 10] = [7, 8, 15, 16, 24, 31, 32, 53, 63, 64];
/// A little more than a machine word, so that overflows of one are reached.
const USUAL_BITS: usize = 66;
/// The bits and the decimal digits that the magnitude of an `i128` holds.
const I128_BITS: usize = 127;
const I128_DIGITS: usize = 38;
const HUGE_WIDTHS: [u32; 6] = [127, 128, 128, 160, 256, 1024];
/// What numbers are kept below while upstream is known to hang.
const CAUTIOUS_BOUND: i128 = 1024;

// The widths of the integers from which floats are made. The first is just past a mantissa's.
const WHOLE_FLOAT_BITS: usize = 54;
const BINARY_FRACTION_BITS: usize = 10;
const DECIMAL_BITS: usize = 17;
const DECIMAL_EXPONENTS: RangeInclusive<i32> = -20..=25;

const FLOAT_EDGES: [f64; 14] = [
    0.0,
    f64::NAN,
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    f64::MIN_POSITIVE,
    // The smallest subnormal.
    5e-324,
    f64::EPSILON,
    // Adding a half to this one gives 1.
    0.499_999_999_999_999_94,
    0.1,
    // Languages switch to exponents near these two.
    1e16,
    1e-7,
    f32::MAX as f64,
    // The first integer that an `f32` lacks.
    16_777_217.0,
];

/// The numbers of the dictionary that are taken for lengths.
const CONSTANT_LENGTHS: RangeInclusive<usize> = 4..=600;

impl Generator {
    fn maybe_negated(&mut self, magnitude: i128) -> i128 {
        if self.rng.one_in(NEGATIVE_ODDS) {
            magnitude.saturating_neg()
        } else {
            magnitude
        }
    }

    /// What to add to a boundary to land on it or just beside it.
    pub(in crate::search) fn off_by_one(&mut self) -> i128 {
        self.rng.of([0, 0, 1, -1])
    }

    /// A number of at most about `bits` bits.
    pub(in crate::search) fn number(&mut self, bits: usize) -> i128 {
        let digits = 1 + bits * 3 / 10;
        let magnitude = match self.rng.weighted() {
            NumberKind::Tiny => self.rng.below(TINY_BOUND) as i128,
            NumberKind::Small => self.rng.below(SMALL_BOUND) as i128,
            NumberKind::Constant if !self.dictionary.integers.is_empty() => {
                let constant = self.rng.pick_early(&self.dictionary.integers);
                let mut constant = constant.copied().unwrap_or_default();
                if self.rng.one_in(SIGNED_CONSTANT_ODDS) {
                    constant = self.maybe_negated(constant);
                }
                return constant.saturating_add(self.off_by_one());
            }
            NumberKind::PowerOfTwo => {
                let exponent = self.rng.below((bits + 1).min(I128_BITS));
                (1 << exponent) + self.off_by_one()
            }
            NumberKind::TypeLimit => (1 << self.rng.of(TYPE_WIDTHS).min(bits)) + self.off_by_one(),
            NumberKind::Round => {
                let zeros = self.rng.below(digits.min(I128_DIGITS - 2));
                let leading = 1 + self.rng.mostly_small(100);
                10_i128.pow(zeros as u32) * leading as i128
            }
            NumberKind::PowerOfTen => {
                let zeros = self.rng.below(digits.min(I128_DIGITS));
                10_i128.pow(zeros as u32) + self.off_by_one()
            }
            NumberKind::Constant | NumberKind::RandomBits => {
                let random = self.rng.u128(..);
                (random >> (I128_BITS - self.rng.below(bits.clamp(1, I128_BITS)))) as i128
            }
        };
        self.maybe_negated(magnitude)
    }

    pub(in crate::search) fn integer(&mut self, range: &IntRange) -> Value {
        let (min, max) = range.narrow();
        let widest = min.unsigned_abs().max(max.unsigned_abs());
        let bits = (u128::BITS - widest.leading_zeros()) as usize;
        let is_unbounded = bits >= I128_BITS;
        let number = match self.rng.weighted() {
            IntegerKind::Huge if is_unbounded && self.caution == 0 && self.rng.one_in(2) => {
                return self.huge(range);
            }
            IntegerKind::NearMax if range.max.is_some() => {
                max.saturating_sub(self.rng.mostly_small(3) as i128)
            }
            IntegerKind::NearMin if range.min.is_some() => {
                min.saturating_add(self.rng.mostly_small(3) as i128)
            }
            IntegerKind::Uniform if !is_unbounded => self.rng.i128(min..=max.max(min)),
            IntegerKind::Wide => self.number(bits),
            _ => self.number(bits.min(USUAL_BITS)),
        };
        self.fit(number, range)
    }

    /// An integer that no `i128` may hold: at the top of the range, or near a large power of two.
    fn huge(&mut self, range: &IntRange) -> Value {
        let power = BigInt::from(self.maybe_negated(1)) << self.rng.of(HUGE_WIDTHS);
        let number = match (&range.max, self.rng.below(3)) {
            (Some(max), 0) => max - self.rng.below(2),
            (_, 1) => power + self.rng.i128(..),
            _ => power + self.off_by_one(),
        };
        range.clamp(number).into()
    }

    /// Brings `number` into `range` by negating it or wrapping it around. Clamping would pile most
    /// numbers on the two bounds.
    pub(in crate::search) fn fit(&mut self, mut number: i128, range: &IntRange) -> Value {
        let (min, max) = range.narrow();
        // Once upstream has hung, large numbers are the likeliest reason.
        if self.caution > 0 && !self.rng.one_in(1 + self.caution) {
            number %= CAUTIOUS_BOUND;
        }
        if min == max || min == i128::MAX || max == i128::MIN {
            return range.clamp(number.into()).into();
        }
        Value::Int(if (min..=max).contains(&number) {
            number
        } else if (min..=max).contains(&number.saturating_neg()) {
            number.saturating_neg()
        } else if range.min.is_none() {
            max.saturating_sub(number.saturating_abs())
        } else {
            let size = max.abs_diff(min).saturating_add(1);
            min.saturating_add_unsigned(number.unsigned_abs() % size)
        })
    }

    pub(in crate::search) fn float(&mut self, range: &FloatRange) -> f64 {
        let span = range
            .min
            .zip(range.max)
            .filter(|(min, max)| (max - min).is_finite());
        let number = match (self.rng.weighted(), span) {
            (FloatKind::Whole | FloatKind::BinaryFraction, Some((min, max))) => {
                let anywhere = min + self.rng.f64() * (max - min);
                // It is rounded to a whole number, a quarter or a hundredth, or not at all.
                match self.rng.of([Some(1.0), Some(4.0), Some(100.0), None]) {
                    Some(scale) => (anywhere * scale).round() / scale,
                    None => anywhere,
                }
            }
            (FloatKind::Whole, None) => self.number(WHOLE_FLOAT_BITS) as f64,
            (FloatKind::BinaryFraction, None) => {
                self.number(BINARY_FRACTION_BITS) as f64 / self.rng.of([2.0, 2.0, 4.0, 8.0])
            }
            (FloatKind::Bound, _) if range.min.or(range.max).is_some() => {
                self.rng.of([range.min, range.max]).unwrap_or_default()
            }
            (FloatKind::Bound | FloatKind::Decimal, _) => {
                self.number(DECIMAL_BITS) as f64 / self.rng.of([10.0, 100.0, 1000.0])
            }
            (FloatKind::Constant, _) if !self.dictionary.floats.is_empty() => {
                let constant = self.rng.pick_early(&self.dictionary.floats);
                let constant = constant.copied().unwrap_or_default();
                self.rng
                    .of([constant, constant, constant.next_up(), constant.next_down()])
            }
            (FloatKind::Edge, _) => self.rng.of(FLOAT_EDGES) * self.rng.of([1.0, 1.0, -1.0]),
            (FloatKind::RandomBits, _) => f64::from_bits(self.rng.u64(..)),
            (FloatKind::AnyMagnitude, _) => {
                let magnitude = self.rng.f64() * 10_f64.powi(self.rng.i32(DECIMAL_EXPONENTS));
                magnitude * self.maybe_negated(1) as f64
            }
            (FloatKind::Constant | FloatKind::Plain, _) => {
                self.rng.f64() * self.rng.of([1.0, 1.0, 10.0, 1000.0, -1.0])
            }
        };
        match span {
            // Clamping would pile most numbers on the two bounds.
            Some((min, max)) if !(min..=max).contains(&number) => {
                range.clamp(min + self.rng.f64() * (max - min))
            }
            _ => range.clamp(number),
        }
    }

    /// A length near one that the code names, or past one that a byte or a word holds.
    pub(in crate::search) fn long_length(&mut self) -> usize {
        let constant = self.rng.pick_early(&self.dictionary.integers);
        let constant = constant.and_then(|&number| usize::try_from(number).ok());
        let boundary = match (self.rng.weighted(), constant) {
            (LongLength::Constant, Some(length)) if CONSTANT_LENGTHS.contains(&length) => length,
            (LongLength::PowerOfTwo, _) => self.rng.of([16, 32, 64, 128, 256]),
            (LongLength::Hundreds, _) => return 64 + self.rng.below(256),
            (LongLength::Constant | LongLength::Dozens, _) => return 8 + self.rng.mostly_small(72),
        };
        boundary - 1 + self.rng.below(3)
    }
}

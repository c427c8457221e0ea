//! Makes and changes integers and floats, with a bias to where mistakes sit.

use super::{Dice, Generator};
use num_bigint::BigInt;
use twinfuzz_value::{FloatRange, IntRange, Value};

const FLOAT_EDGES: [f64; 14] = [
    0.0,
    f64::NAN,
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    f64::MIN_POSITIVE,
    5e-324,
    f64::EPSILON,
    0.499_999_999_999_999_94,
    0.1,
    1e16,
    1e-7,
    f32::MAX as f64,
    16_777_217.0,
];

impl Generator {
    fn signed(&mut self, magnitude: i128) -> i128 {
        if self.rng.one_in(4) {
            magnitude.saturating_neg()
        } else {
            magnitude
        }
    }

    fn nudge(&mut self) -> i128 {
        self.rng.of([0, 0, 1, -1])
    }

    /// A number of at most about `bits` bits.
    pub(super) fn number(&mut self, bits: usize) -> i128 {
        let digits = 1 + bits * 3 / 10;
        let magnitude = match self.rng.below(16) {
            0..=3 => self.rng.below(9) as i128,
            4 | 5 => self.rng.below(130) as i128,
            6..=8 if !self.dictionary.integers.is_empty() => {
                let constant = self
                    .rng
                    .pick_early(&self.dictionary.integers)
                    .copied()
                    .unwrap_or_default();
                let constant = if self.rng.one_in(8) {
                    self.signed(constant)
                } else {
                    constant
                };
                return constant.saturating_add(self.nudge());
            }
            9 => (1 << self.rng.below(bits.min(126) + 1)) + self.nudge(),
            10 => {
                (1 << self
                    .rng
                    .of([7, 8, 15, 16, 24, 31, 32, 53, 63, 64])
                    .min(bits))
                    + self.nudge()
            }
            11 => {
                10_i128.pow(self.rng.below(digits.min(36)) as u32)
                    * (1 + self.rng.mostly_small(100)) as i128
            }
            12 => 10_i128.pow(self.rng.below(digits.min(38)) as u32) + self.nudge(),
            _ => (self.rng.u128(..) >> (127 - self.rng.below(bits.clamp(1, 127)))) as i128,
        };
        self.signed(magnitude)
    }

    pub(super) fn integer(&mut self, range: &IntRange) -> Value {
        let (min, max) = range.narrow();
        let bits = 128 - min.unsigned_abs().max(max.unsigned_abs()).leading_zeros() as usize;
        let number = match self.rng.below(24) {
            0 if bits >= 127 && self.caution == 0 && self.rng.one_in(2) => return self.huge(range),
            1 | 2 if range.max.is_some() => max.saturating_sub(self.rng.mostly_small(3) as i128),
            3 if range.min.is_some() => min.saturating_add(self.rng.mostly_small(3) as i128),
            4 | 5 if bits < 127 => self.rng.i128(min..=max.max(min)),
            6 => self.number(bits),
            _ => self.number(bits.min(66)),
        };
        self.fit(number, range)
    }

    /// One that no `i128` may hold.
    fn huge(&mut self, range: &IntRange) -> Value {
        let power =
            BigInt::from(self.signed(1)) << self.rng.of([127_u32, 128, 128, 160, 256, 1024]);
        let number = match (&range.max, self.rng.below(3)) {
            (Some(max), 0) => max - self.rng.below(2),
            (_, 1) => power + self.rng.i128(..),
            _ => power + self.nudge(),
        };
        range.clamp(number).into()
    }

    fn fit(&mut self, number: i128, range: &IntRange) -> Value {
        let (min, max) = range.narrow();
        // Once upstream has hung, large numbers are the likeliest reason.
        let number = if self.caution > 0 && !self.rng.one_in(1 + self.caution) {
            number % 1024
        } else {
            number
        };
        if min == max || min == i128::MAX || max == i128::MIN {
            return range.clamp(number.into()).into();
        }
        Value::Int(
            match [number, number.saturating_neg()]
                .into_iter()
                .find(|it| (min..=max).contains(it))
            {
                Some(inside) => inside,
                None if range.min.is_none() => max.saturating_sub(number.saturating_abs()),
                None => min.saturating_add_unsigned(
                    number.unsigned_abs() % max.abs_diff(min).saturating_add(1),
                ),
            },
        )
    }

    /// `other` is another number of the same input, or of one like it.
    pub(super) fn changed_integer(&mut self, old: i128, other: i128, range: &IntRange) -> Value {
        let sign = self.rng.of([1, -1]);
        let number = match self.rng.below(20) {
            0..=2 => old.saturating_add(sign),
            3 | 4 => old.saturating_add(sign * (1 + self.rng.mostly_small(40)) as i128),
            5 => old.saturating_add(sign * self.number(32).clamp(-1 << 100, 1 << 100)),
            6 => {
                old ^ 1
                    << self
                        .rng
                        .below(130 - old.unsigned_abs().leading_zeros() as usize)
                        .min(126)
            }
            7 => old.saturating_mul(self.rng.of([2, 2, 3, 10, -1, -1])),
            8 => old / self.rng.of([2, 2, 3, 10]),
            9 => {
                let step = self.rng.of([10, 100, 1000, other.clamp(1, 1 << 100)]);
                (old - old % step).saturating_add(self.rng.of([0, 0, step / 2, -1]))
            }
            10 | 11 => other,
            12 => other.saturating_add(sign * self.rng.mostly_small(8) as i128),
            13 => old.saturating_add(other.saturating_mul(sign)),
            14 => other
                .saturating_mul(self.number(16))
                .saturating_add(self.nudge()),
            _ => return self.integer(range),
        };
        self.fit(number, range)
    }

    pub(super) fn float(&mut self, range: &FloatRange) -> f64 {
        let span = range
            .min
            .zip(range.max)
            .filter(|(min, max)| (max - min).is_finite());
        let number = match (self.rng.below(16), span) {
            (0..=4, Some((min, max))) => {
                let anywhere = min + self.rng.f64() * (max - min);
                let scale = self.rng.of([1.0, 4.0, 100.0, 1e17]);
                if scale < 1e3 {
                    (anywhere * scale).round() / scale
                } else {
                    anywhere
                }
            }
            (5, _) if range.min.or(range.max).is_some() => {
                self.rng.of([range.min, range.max]).unwrap_or_default()
            }
            (0..=2, _) => self.number(54) as f64,
            (3 | 4, _) => self.number(10) as f64 / self.rng.of([2.0, 2.0, 4.0, 8.0]),
            (5..=7, _) => self.number(17) as f64 / self.rng.of([10.0, 100.0, 1000.0]),
            (8 | 9, _) if !self.dictionary.floats.is_empty() => {
                let constant = self
                    .rng
                    .pick_early(&self.dictionary.floats)
                    .copied()
                    .unwrap_or_default();
                self.rng
                    .of([constant, constant, constant.next_up(), constant.next_down()])
            }
            (10 | 11, _) => self.rng.of(FLOAT_EDGES) * self.rng.of([1.0, 1.0, -1.0]),
            (12, _) => f64::from_bits(self.rng.u64(..)),
            (13, _) => self.rng.f64() * 10_f64.powi(self.rng.i32(-20..=25)) * self.signed(1) as f64,
            _ => self.rng.f64() * self.rng.of([1.0, 1.0, 10.0, 1000.0, -1.0]),
        };
        match span {
            // Clamping would pile most numbers on the two bounds.
            Some((min, max)) if !(min..=max).contains(&number) => {
                range.clamp(min + self.rng.f64() * (max - min))
            }
            _ => range.clamp(number),
        }
    }

    pub(super) fn changed_float(&mut self, old: f64, other: f64, range: &FloatRange) -> f64 {
        let neighbours = |it: f64| match range.single {
            true => [(it as f32).next_up(), (it as f32).next_down()].map(f64::from),
            false => [it.next_up(), it.next_down()],
        };
        range.clamp(match self.rng.below(14) {
            0 => self.rng.of(neighbours(old)),
            1 => old + self.rng.of([1.0, -1.0, 0.5, -0.5, 0.1, -0.1, 0.01, -0.01]),
            2 => old * self.rng.of([2.0, 0.5, 10.0, 0.1, -1.0]),
            3 => old * (0.5 + self.rng.f64()),
            4 => old.round(),
            5 => {
                let scale = self.rng.of([1.0, 1.0, 10.0, 100.0]);
                ((old * scale).floor() + 0.5) / scale
            }
            6 => other,
            7 => self.rng.of(neighbours(other)),
            8 => self.rng.of([old + other, old - other, old * other, -other]),
            _ => self.float(range),
        })
    }

    /// A length near one that the code names, or past one that a byte or a word holds.
    pub(super) fn long_length(&mut self) -> usize {
        let named = self
            .rng
            .pick_early(&self.dictionary.integers)
            .and_then(|&it| usize::try_from(it).ok());
        match (self.rng.below(8), named) {
            (0..=2, Some(length @ 4..=600)) => length + self.rng.below(3) - 1,
            (3, _) => self.rng.of([16, 32, 64, 128, 256]) + self.rng.below(3) - 1,
            (4, _) => 64 + self.rng.below(256),
            _ => 8 + self.rng.mostly_small(72),
        }
    }
}

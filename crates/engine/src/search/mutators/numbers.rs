//! The mutators of integers and floats.

use super::Havoc;
use crate::search::random::{RngExt, Weighted};
use crate::search::strategies::{FloatMutator, IntegerMutator};
use twinfuzz_value::{FloatRange, IntRange, Value};

const LARGEST_SMALL_STEP: usize = 40;
const LARGE_STEP_BITS: usize = 32;
/// No step is larger than this, which keeps sums and signs clear of overflow.
const LARGEST_STEP: i128 = 1 << 100;
/// The highest bit of an `i128` below its sign.
const HIGHEST_BIT: usize = 126;
/// `NearOther` lands closer than this to the other number.
const NEAR: usize = 8;
const MULTIPLIER_BITS: usize = 16;

impl Havoc<'_> {
    pub(super) fn mutated_integer(&mut self, old: i128, range: &IntRange) -> Value {
        let other = match self.find_splice(&Value::Int(old)) {
            Some(&Value::Int(other)) => other,
            _ => old,
        };
        let sign = self.rng().of([1, -1]);
        let Some(mutator) = self.choose(IntegerMutator::SLOTS) else {
            return Value::Int(old);
        };
        let generator = &mut *self.generator;
        let rng = &mut generator.rng;
        let number = match mutator {
            IntegerMutator::Step => old.saturating_add(sign),
            IntegerMutator::SmallStep => {
                let step = 1 + rng.mostly_small(LARGEST_SMALL_STEP);
                old.saturating_add(sign * step as i128)
            }
            IntegerMutator::LargeStep => {
                let step = generator.number(LARGE_STEP_BITS);
                old.saturating_add(sign * step.clamp(-LARGEST_STEP, LARGEST_STEP))
            }
            IntegerMutator::FlipBit => {
                // The two bits above its highest one may be set too.
                let width = (u128::BITS - old.unsigned_abs().leading_zeros()) as usize;
                old ^ (1 << rng.below(width + 2).min(HIGHEST_BIT))
            }
            IntegerMutator::Multiply => old.saturating_mul(rng.of([2, 2, 3, 10, -1, -1])),
            IntegerMutator::Divide => old / rng.of([2, 2, 3, 10]),
            IntegerMutator::Round => {
                let unit = rng.of([10, 100, 1000, other.clamp(1, LARGEST_STEP)]);
                (old - old % unit).saturating_add(rng.of([0, 0, unit / 2, -1]))
            }
            IntegerMutator::CopyOther => other,
            IntegerMutator::NearOther => {
                other.saturating_add(sign * rng.mostly_small(NEAR) as i128)
            }
            IntegerMutator::AddOther => old.saturating_add(other.saturating_mul(sign)),
            IntegerMutator::MultipleOfOther => {
                let multiple = other.saturating_mul(generator.number(MULTIPLIER_BITS));
                multiple.saturating_add(generator.off_by_one())
            }
            IntegerMutator::Regenerate => return generator.integer(range),
        };
        generator.fit(number, range)
    }

    pub(super) fn mutated_float(&mut self, old: f64, range: &FloatRange) -> f64 {
        let other = match self.find_splice(&Value::Float(old)) {
            Some(&Value::Float(other)) => other,
            _ => old,
        };
        let neighbours = |number: f64| {
            if range.single {
                [(number as f32).next_up(), (number as f32).next_down()].map(f64::from)
            } else {
                [number.next_up(), number.next_down()]
            }
        };
        let Some(mutator) = self.choose(FloatMutator::SLOTS) else {
            return old;
        };
        let rng = self.rng();
        range.clamp(match mutator {
            FloatMutator::Step => rng.of(neighbours(old)),
            FloatMutator::Add => old + rng.of([1.0, -1.0, 0.5, -0.5, 0.1, -0.1, 0.01, -0.01]),
            FloatMutator::Multiply => old * rng.of([2.0, 0.5, 10.0, 0.1, -1.0]),
            FloatMutator::Jitter => old * (0.5 + rng.f64()),
            FloatMutator::Round => old.round(),
            FloatMutator::Halfway => {
                let scale = rng.of([1.0, 1.0, 10.0, 100.0]);
                ((old * scale).floor() + 0.5) / scale
            }
            FloatMutator::CopyOther => other,
            FloatMutator::NearOther => rng.of(neighbours(other)),
            FloatMutator::CombineWithOther => {
                rng.of([old + other, old - other, old * other, -other])
            }
            FloatMutator::Regenerate => self.generator.float(range),
        })
    }
}

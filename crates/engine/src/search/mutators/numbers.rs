//! The mutators of integers and floats.

use super::Havoc;
use crate::search::parts;
use crate::search::random::{RngExt, Weighted};
use crate::search::strategies::{FloatMutator, IntegerMutator};
use fastrand::Rng;
use twinfuzz_value::{FloatRange, IntRange, Shape, Value};

const LARGEST_SMALL_STEP: usize = 40;
/// No unit of rounding is larger than this, which keeps sums clear of overflow.
const LARGEST_UNIT: i128 = 1 << 100;
/// `NearOther` lands closer than this to the other number.
const NEAR: usize = 8;
const MULTIPLIER_BITS: usize = 16;
const DENOMINATORS: [i128; 8] = [1, 1, 1, 2, 3, 10, 100, 1000];
/// Half of the time, `ScaleAll` brings its integer to one of these widths, at which floats round.
const INEXACT_BITS: std::ops::RangeInclusive<u32> = 50..=64;
const WORD_BITS: usize = 64;
/// The bits of a float that follow its leading one, and the decimal places that it can have.
const FRACTION_BITS: usize = 52;
const MOST_PLACES: usize = 16;

impl Havoc<'_> {
    pub(super) fn mutated_integer(&mut self, old: i128, range: &IntRange) -> Value {
        let sign = self.rng().of([1, -1]);
        let Some(mutator) = self.choose(IntegerMutator::SLOTS) else {
            return Value::Int(old);
        };
        let takes_other = mutator as usize >= IntegerMutator::Round as usize;
        let other = match takes_other.then(|| self.find_splice(&Value::Int(old))) {
            Some(Some(&Value::Int(other))) => other,
            _ => old,
        };
        let generator = &mut *self.generator;
        let rng = &mut generator.rng;
        let number = match mutator {
            IntegerMutator::Step => old.saturating_add(sign),
            IntegerMutator::SmallStep => {
                let step = 1 + rng.mostly_small(LARGEST_SMALL_STEP);
                old.saturating_add(sign * step as i128)
            }
            IntegerMutator::Bytes => {
                // Bytes above its highest one may be set too.
                let width = (u128::BITS - old.unsigned_abs().leading_zeros()) as usize / 8 + 1;
                let width = rng.of([width, width, 8]).min(size_of::<i128>());
                let mut bytes = old.to_le_bytes();
                change_bytes(&mut bytes[..width], rng);
                i128::from_le_bytes(bytes)
            }
            IntegerMutator::Multiply => old.saturating_mul(rng.of([2, 2, 3, 10, -1, -1])),
            IntegerMutator::Round => {
                let unit = rng.of([10, 100, 1000, other.clamp(1, LARGEST_UNIT)]);
                (old - old % unit).saturating_add(rng.of([0, 0, unit / 2, -1]))
            }
            IntegerMutator::CopyOther => other,
            IntegerMutator::NearOther => {
                other.saturating_add(sign * rng.mostly_small(NEAR) as i128)
            }
            IntegerMutator::AddOther => old.saturating_add(other.saturating_mul(sign)),
            IntegerMutator::RatioToOther => {
                let denominator = rng.of(DENOMINATORS);
                let multiple = other.saturating_mul(generator.number(MULTIPLIER_BITS));
                (multiple / denominator).saturating_add(generator.off_by_one())
            }
            IntegerMutator::ScaleAll => {
                let goal = if rng.bool() {
                    let bits = rng.u32(INEXACT_BITS);
                    rng.i128(1 << (bits - 1)..1 << bits)
                } else {
                    generator.number(WORD_BITS).saturating_abs()
                };
                self.scale = Some((goal / old.saturating_abs().max(1)).saturating_add(1));
                old
            }
            IntegerMutator::Regenerate => return generator.integer(range),
        };
        generator.fit(number, range)
    }

    /// Multiplies each integer of `value` that has room for it by `factor`, give or take one. The
    /// members of sets and the keys of maps stay, as they must remain distinct.
    pub(super) fn scale_integers(&mut self, shape: &Shape, value: &mut Value, factor: i128) {
        if let Value::Int(old) = *value {
            let error = self.generator.off_by_one();
            let new = Value::Int(old.saturating_mul(factor).saturating_add(error));
            if shape.contains(&new) {
                *value = new;
            }
        }
        for at in 0..parts::child_count(value) {
            let is_key = matches!((&*value, at % 2), (Value::Set(_), _) | (Value::Map(_), 0));
            if !is_key
                && let Some(shape) = parts::child_shape(shape, value, at)
                && let Some(child) = parts::child_mut(value, at)
            {
                self.scale_integers(shape, child, factor);
            }
        }
    }

    pub(super) fn mutated_float(&mut self, old: f64, range: &FloatRange) -> f64 {
        let other = match self.find_splice(&Value::Float(old)) {
            Some(&Value::Float(other)) => other,
            _ => old,
        };
        let neighbours = if range.single {
            [(old as f32).next_up(), (old as f32).next_down()].map(f64::from)
        } else {
            [old.next_up(), old.next_down()]
        };
        let Some(mutator) = self.choose(FloatMutator::SLOTS) else {
            return old;
        };
        let rng = self.rng();
        let jittered = old * (0.5 + rng.f64());
        // A round number has only one neighbour of each kind, so the start varies.
        let near = rng.of([old, jittered]);
        range.clamp(match mutator {
            FloatMutator::Step => rng.of(neighbours),
            FloatMutator::Add => old + rng.of([1.0, -1.0, 0.5, -0.5, 0.1, -0.1, 0.01, -0.01]),
            FloatMutator::Multiply => old * rng.of([2.0, 0.5, 10.0, 0.1, -1.0]),
            FloatMutator::Jitter => jittered,
            FloatMutator::Round => {
                let scale = 10_f64.powi(rng.mostly_small(MOST_PLACES) as i32);
                ((near * scale).round() + rng.of([0.0, 0.5, -0.5])) / scale
            }
            FloatMutator::FewBits => {
                let last = 1 << rng.below(FRACTION_BITS);
                f64::from_bits(near.to_bits() & !(last - 1) | last)
            }
            FloatMutator::Bytes => {
                let mut bytes = old.to_le_bytes();
                change_bytes(&mut bytes, rng);
                f64::from_le_bytes(bytes)
            }
            FloatMutator::CopyOther => other,
            FloatMutator::CombineWithOther => {
                rng.of([old + other, old - other, old * other, -other])
            }
            FloatMutator::Regenerate => self.generator.float(range),
        })
    }
}

/// Flips one bit, or fills a range with one byte or with random ones.
fn change_bytes(bytes: &mut [u8], rng: &mut Rng) {
    let range = rng.subrange(bytes.len());
    let random = rng.u8(..);
    match rng.below(4) {
        0 => bytes[range].fill(rng.of([0, u8::MAX, random])),
        1 => rng.fill(&mut bytes[range]),
        _ => bytes[range.start] ^= 1 << rng.below(8),
    }
}

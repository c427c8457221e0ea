//! Constructors of terms over IEEE floats, and over the reals that stand in for them.

use super::{Interval, Kind, Sort, Term, Terms};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};
use twinfuzz_ir::{Datum, Op, Precision, Rounding, Type};

impl Terms {
    /// A float is converted only to an integer with fewer bits than this, besides its sign.
    pub const FLOAT_TO_INTEGER_BITS: usize = 128;

    pub fn float(&mut self, number: f64, precision: Precision) -> Term {
        let one_nan = if number.is_nan() { f64::NAN } else { number };
        self.make(Kind::Float(one_nan.to_bits()), [], Sort::Float(precision))
    }

    /// An operator of which an operand or the result is a float. An integer operand must be
    /// bounded.
    pub fn ieee(&mut self, op: Op, operands: &[Term], result: &Type) -> Term {
        let constants = operands.iter().map(|&it| match &self[it].kind {
            Kind::Float(bits) => Some(Datum::Float(f64::from_bits(*bits))),
            Kind::Int(number) => Some(Datum::Int(number.clone())),
            _ => None,
        });
        let constants: Option<Vec<_>> = constants.collect();
        match (constants.map(|it| op.apply(&it, result)), result) {
            (Some(Ok(Datum::Bool(flag))), _) => return flag.into(),
            (Some(Ok(Datum::Int(number))), _) => return self.int(number),
            (Some(Ok(Datum::Float(number))), Type::Float(to)) => return self.float(number, *to),
            _ => {}
        }
        let sort = match result {
            Type::Bool => Sort::Bool,
            Type::Float(precision) => Sort::Float(*precision),
            _ => Sort::Int,
        };
        if let (Op::Divide, &[a, b], &Type::Float(precision)) = (op, operands, result)
            && let Some(power) = self.power_of_two(b)
        {
            let reciprocal = self.float(power.recip(), precision);
            return self.ieee(Op::Multiply, &[a, reciprocal], result);
        }
        match (op, operands) {
            (Op::Greater, &[a, b]) => self.ieee(Op::Less, &[b, a], result),
            (Op::GreaterEqual, &[a, b]) => self.ieee(Op::LessEqual, &[b, a], result),
            (Op::Less, [a, b]) if a == b => Term::FALSE,
            (Op::ToFloat, &[a]) if self[a].sort == sort => a,
            // No solver shows in time that two multipliers with swapped operands agree.
            (Op::Add | Op::Multiply | Op::Equal, &[a, b]) => {
                self.make(Kind::Ieee(op), [a.min(b), a.max(b)], sort)
            }
            (Op::ToInteger, _) => {
                let limit = BigInt::one() << Self::FLOAT_TO_INTEGER_BITS;
                self.integer(Kind::Ieee(op), operands, Interval::between(-&limit, limit))
            }
            _ => self.make(Kind::Ieee(op), operands, sort),
        }
    }

    /// The value of a float constant, if that and its reciprocal are powers of two in both precisions.
    /// To multiply by one is cheap.
    pub(super) fn power_of_two(&self, term: Term) -> Option<f64> {
        const FRACTION_BITS: u32 = 52;
        let Kind::Float(bits) = self[term].kind else {
            return None;
        };
        let number = f64::from_bits(bits);
        let is_normal = (number as f32).is_normal() && (number.recip() as f32).is_normal();
        (is_normal && bits.trailing_zeros() >= FRACTION_BITS).then_some(number)
    }

    pub fn real(&mut self, number: BigRational) -> Term {
        self.make(Kind::Real(number), [], Sort::Real)
    }

    pub fn whole_real(&mut self, number: i32) -> Term {
        self.real(BigRational::from_integer(number.into()))
    }

    /// The decimal number that a programmer writes for a finite float, so that `0.1` is a tenth.
    pub fn real_of_float(&mut self, number: f64, precision: Precision) -> Option<Term> {
        let text = match precision {
            Precision::Single => (number as f32).to_string(),
            Precision::Double => number.to_string(),
        };
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let scale = BigInt::from(10).pow(fraction.len() as u32);
        Some(self.real(BigRational::new(digits, scale)))
    }

    /// `Kind::RealAdd`, `Multiply`, `RealDivide` or `Less`.
    pub fn on_reals(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        if let (Kind::Real(x), Kind::Real(y)) = (&self[a].kind, &self[b].kind) {
            match kind {
                Kind::RealAdd => return self.real(x + y),
                Kind::Multiply => return self.real(x * y),
                Kind::RealDivide if !y.is_zero() => return self.real(x / y),
                Kind::Less => return (x < y).into(),
                _ => {}
            }
        }
        match kind {
            Kind::Less => self.make(kind, [a, b], Sort::Bool),
            Kind::RealDivide => self.make(kind, [a, b], Sort::Real),
            _ => self.make(kind, [a.min(b), a.max(b)], Sort::Real),
        }
    }

    pub fn negate_real(&mut self, a: Term) -> Term {
        let minus_one = self.whole_real(-1);
        self.on_reals(Kind::Multiply, minus_one, a)
    }

    pub fn is_negative_real(&mut self, a: Term) -> Term {
        let zero = self.whole_real(0);
        self.on_reals(Kind::Less, a, zero)
    }

    pub fn integer_as_real(&mut self, a: Term) -> Term {
        match self.constant(a) {
            Some(number) => self.real(BigRational::from_integer(number.clone())),
            None => self.make(Kind::ToReal, [a], Sort::Real),
        }
    }

    /// Rounds a real to an integer.
    pub fn round_real(&mut self, a: Term, rounding: Rounding) -> Term {
        let down = match &self[a].kind {
            Kind::ToReal => return self[a].operands[0],
            Kind::Real(number) => self.int(number.floor().to_integer()),
            _ => self.make(Kind::Floor, [a], Sort::Int),
        };
        let whole = self.integer_as_real(down);
        let half = self.real(BigRational::new(1.into(), 2.into()));
        let middle = self.on_reals(Kind::RealAdd, whole, half);
        let has_fraction = self.on_reals(Kind::Less, whole, a);
        let is_negative = self.is_negative_real(a);
        let goes_up = match rounding {
            Rounding::Down => Term::FALSE,
            Rounding::Up => has_fraction,
            Rounding::TowardZero => self.and(has_fraction, is_negative),
            Rounding::NearestEven | Rounding::NearestAway => {
                let tie_goes_up = if rounding == Rounding::NearestEven {
                    let two = self.int(2);
                    let parity = self.divide(Op::FloorRemainder, down, two);
                    self.is(parity, 1)
                } else {
                    self.not(is_negative)
                };
                let is_tie = self.same(a, middle);
                let is_above = self.on_reals(Kind::Less, middle, a);
                self.choose(is_tie, tie_goes_up, is_above)
            }
        };
        let up = self.offset(down, 1);
        self.choose(goes_up, up, down)
    }
}

//! Binds integers, floats and decimals, from a model's exact numbers.
//!
//! A solver's real is rarely a float. If it found `x = 1/3` at the edge of a condition, the sides
//! may differ only at the float just above that, or only at the one just below. So the nearest
//! float makes the input, and the other makes its neighbours.

use super::Binder;
use crate::limits::Refusable;
use crate::syntax;
use crate::term::{Node, Precision, Term, lossy_string};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use twinfuzz_value::{FloatRange, IntRange, Misfit, TextFormat, Value, excerpt};

/// A decimal that does not end is cut to at most this many significant digits, which Python's
/// default context and most decimal types can hold.
const DECIMAL_DIGITS: usize = 28;
/// Up to this many reals, every combination of their floats is tried.
const MAX_COMBINED_REALS: usize = 6;
/// With more reals, this many are each rounded the other way alone.
const MAX_SINGLED_REALS: usize = 32;
/// A longer JSON string is not read as a number.
const LONGEST_QUOTED_NUMBER: usize = 80;
const STEPS_TO_ROUND: usize = 16;

/// Which of the two floats beside each real is taken.
#[derive(Clone, Copy)]
pub enum Rounding {
    Nearest,
    /// The farther float for each real whose bit is set, and the nearer for the others.
    Farther(u64),
    Down,
    Up,
}

impl Rounding {
    /// The ways to round so many `reals` that are tried besides `Nearest`.
    pub fn others(reals: usize) -> Vec<Self> {
        if reals <= MAX_COMBINED_REALS {
            return (1..1 << reals).map(Self::Farther).collect();
        }
        let singles = (0..reals.min(MAX_SINGLED_REALS)).map(|at| Self::Farther(1 << at));
        [Self::Down, Self::Up].into_iter().chain(singles).collect()
    }

    /// Chooses the float for the real with this `index`.
    fn choose(self, index: usize, near: f64, far: f64) -> f64 {
        match self {
            Self::Farther(reals) if index < u64::BITS as usize && (reals >> index) & 1 == 1 => far,
            Self::Down => near.min(far),
            Self::Up => near.max(far),
            _ => near,
        }
    }
}

/// A float close to `real`, and the floats next above and below that. With `single`, all are f32s.
fn floats_around(real: &BigRational, single: bool) -> (f64, f64, f64) {
    let double = real.to_f64().unwrap_or(f64::NAN);
    if single {
        let close = double as f32;
        (
            close.into(),
            close.next_up().into(),
            close.next_down().into(),
        )
    } else {
        (double, double.next_up(), double.next_down())
    }
}

/// Writes `number` with at most `places` decimals, and no zeros at the end of them.
fn decimal_text(number: &BigRational, places: usize) -> String {
    let scaled = (number.abs() * ten_to(places)).round().to_integer();
    let digits = format!("{scaled:0>width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if number.is_negative() { "-" } else { "" };
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

fn ten_to(power: usize) -> BigInt {
    BigInt::from(10).pow(power as u32)
}

impl Binder<'_> {
    /// The number that `term` is, divided by the scale.
    fn number(&mut self, term: &Term) -> Refusable<Option<(BigRational, Precision)>> {
        let (number, precision) = match &**term {
            Node::Number(number, precision) => (number.clone(), *precision),
            Node::Bits(number, _) => (number.clone().into(), Precision::Exact),
            Node::Float(zero) if *zero == 0.0 => (BigRational::zero(), Precision::Exact),
            // Lean's `toJson` writes a 64-bit integer as a string, and every JSON key is one.
            Node::Text(codes) if codes.len() <= LONGEST_QUOTED_NUMBER && self.reads_json => {
                let Some(number) = syntax::number(&lossy_string(codes)) else {
                    return Ok(None);
                };
                let number = self.evaluator.value(&number)?;
                return self.number(&number);
            }
            _ => return Ok(None),
        };
        self.evaluator.charge(&[&number])?;
        match &self.scale {
            Some(scale) => Ok(Some((number / scale, precision))),
            None => Ok(Some((number, precision))),
        }
    }

    pub(super) fn integer(&mut self, range: &IntRange, term: &Term) -> Refusable<Option<Value>> {
        let signed = if let Node::Bits(bits, width) = &**term {
            self.signed(range, bits, *width)
        } else {
            None
        };
        let Some((number, precision)) = self.number(signed.as_ref().unwrap_or(term))? else {
            return Ok(None);
        };
        if number.is_integer() && precision == Precision::Exact {
            return Ok(Some(number.to_integer().into()));
        }
        let scaled = self.scale.as_ref().map_or(String::new(), |scale| {
            format!(", after division by the scale {scale}")
        });
        Err(Misfit::domain(format!(
            "{} is not an integer{scaled}",
            excerpt(&number.to_string())
        )))
    }

    /// The negative number that a bit-vector is, if the parameter is a signed integer of its width.
    /// `#xff` is -1 for an `i8`, but 255 for an `i16`.
    fn signed(&mut self, range: &IntRange, bits: &BigInt, width: u64) -> Option<Term> {
        let min = range.min.as_ref()?;
        let max = range.max.as_ref()?;
        let half = BigInt::one() << (width - 1);
        let fits_width = min.is_negative() && *min >= -&half && *max < half;
        if *bits < half || !fits_width {
            return None;
        }
        let fills_width = *min == -&half || *max == &half - 1;
        if !fills_width {
            // The bounds are either those of a narrower type, or the user's, which hide the type's
            // width.
            let is_narrower_type = *min == -max - 1
                && min.magnitude().count_ones() == 1
                && min.bits() % u64::from(u8::BITS) == 0;
            if is_narrower_type {
                return None;
            }
            self.note(&format!("was read as a signed integer of {width} bits"));
        }
        Some(Term::integer(bits - half * 2))
    }

    pub(super) fn float(&mut self, range: FloatRange, term: &Term) -> Refusable<Option<Value>> {
        let word = match &**term {
            Node::Float(special) => return Ok(Some(Value::Float(*special))),
            Node::Text(codes) if codes.len() <= "-Infinity".len() => lossy_string(codes),
            _ => term.as_symbol().map(excerpt).unwrap_or_default(),
        };
        Ok(Some(Value::Float(match &*word {
            "NaN" => f64::NAN,
            "oo" | "inf" | "Infinity" => f64::INFINITY,
            "-Infinity" => f64::NEG_INFINITY,
            _ => match self.number(term)? {
                Some((real, precision)) => self.rounded_float(range, &real, precision)?,
                None => return Ok(None),
            },
        })))
    }

    /// The float for `real`: itself if it is one, else one of the two beside it.
    fn rounded_float(
        &mut self,
        range: FloatRange,
        real: &BigRational,
        precision: Precision,
    ) -> Refusable<f64> {
        let (guess, up, down) = floats_around(real, range.single);
        let error_of = |float: f64| BigRational::from_float(float).map(|exact| real - exact);
        let Some(error) = error_of(guess) else {
            return Err(Misfit::domain("the number is too large for a float".into()));
        };
        if error.is_zero() && precision == Precision::Exact {
            return Ok(guess);
        }
        self.mark_rounded(precision)?;
        // A decimal that was cut short lies further from zero than its digits say.
        let lies_below = error.is_negative() || (error.is_zero() && real.is_negative());
        let other = if lies_below { down } else { up };
        // Rounding to an f32 by way of an f64 can miss the nearest.
        let other_is_nearer =
            error_of(other).is_some_and(|its_error| its_error.abs() < error.abs());
        let (near, far) = if other_is_nearer {
            (other, guess)
        } else {
            (guess, other)
        };
        // At a bound, only one of the two can be tried.
        if !range.contains(far) {
            return Ok(near);
        }
        if !range.contains(near) {
            return Ok(far);
        }
        if far.is_infinite() {
            return Ok(near);
        }
        let index = self.two_sided_reals;
        self.two_sided_reals += 1;
        Ok(self.rounding.choose(index, near, far))
    }

    fn mark_rounded(&mut self, precision: Precision) -> Refusable<()> {
        self.evaluator
            .budget
            .spend(STEPS_TO_ROUND + self.path.len())?;
        self.candidate.rounded.push(self.here());
        if precision == Precision::Cut {
            self.note(
                "was cut short by the solver, at the `?`; `model.sexpr()` or `pp.decimal=false` \
                 gives all of it",
            );
        }
        Ok(())
    }

    /// Binds a decimal or a fraction, which an input holds as text.
    pub(super) fn decimal(&mut self, format: TextFormat, term: &Term) -> Refusable<Option<Value>> {
        let Some((number, precision)) = self.number(term)? else {
            return Ok(None);
        };
        // A decimal that ends has no more places than its denominator has bits.
        let enough_places = number.denom().bits() as usize;
        let ends =
            format == TextFormat::Fraction || (ten_to(enough_places) % number.denom()).is_zero();
        if !ends || precision != Precision::Exact {
            self.mark_rounded(precision)?;
        }
        if format == TextFormat::Fraction {
            return Ok(Some(Value::Text(number.to_string())));
        }
        let places = if ends && precision != Precision::Close {
            enough_places
        } else {
            let digits = |whole: &BigInt| whole.magnitude().to_string().len() as isize;
            let whole_digits = digits(number.numer()) - digits(number.denom()) + 1;
            DECIMAL_DIGITS.saturating_add_signed(-whole_digits)
        };
        Ok(Some(Value::Text(decimal_text(&number, places))))
    }
}

//! Integers, floats and decimals, from a model's exact numbers.

use super::Binder;
use crate::limits::Refusable;
use crate::syntax;
use crate::term::{Node, Precision, Term};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use twinfuzz_value::{FloatRange, IntRange, Misfit, TextFormat, Value, excerpt};

/// The precision of Python's default context, and of most decimal types.
const DECIMAL_DIGITS: usize = 28;

/// Which of the two floats beside each real is taken.
#[derive(Clone, Copy)]
pub enum Rounding {
    Nearest,
    /// The farther one, for the reals whose bit is set.
    Farther(u64),
    Down,
    Up,
}

impl Rounding {
    /// Every combination for a few reals; for more, each of the first alone, and all in one direction.
    pub fn others(reals: usize) -> Vec<Self> {
        if reals <= 6 {
            return (1..1 << reals).map(Self::Farther).collect();
        }
        [Self::Down, Self::Up]
            .into_iter()
            .chain((0..reals.min(32)).map(|at| Self::Farther(1 << at)))
            .collect()
    }
}

fn exactly(float: f64) -> Option<BigRational> {
    BigRational::from_float(float)
}

impl Binder<'_> {
    /// In the input's own units. Lean's `toJson` writes a 64-bit integer as a string, and every key is one.
    fn number(&mut self, term: &Term) -> Refusable<Option<(BigRational, Precision)>> {
        let (number, precision) = match &**term {
            Node::Number(number, precision) => (number.clone(), *precision),
            Node::Bits(number, _) => (number.clone().into(), Precision::Exact),
            Node::Float(zero) if *zero == 0.0 => (BigRational::zero(), Precision::Exact),
            Node::Text(codes) if codes.len() <= 80 && self.reads_json => {
                let digits: String = codes
                    .iter()
                    .filter_map(|&code| char::from_u32(code))
                    .collect();
                let Some(number) = syntax::number(&digits) else {
                    return Ok(None);
                };
                return self
                    .evaluator
                    .value(&number)
                    .and_then(|number| self.number(&number));
            }
            _ => return Ok(None),
        };
        self.evaluator.charge(&[&number])?;
        Ok(Some((
            self.scale
                .iter()
                .fold(number, |number, scale| number / scale),
            precision,
        )))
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
    fn signed(&mut self, range: &IntRange, bits: &BigInt, width: u64) -> Option<Term> {
        let (min, max, half) = (
            range.min.as_ref()?,
            range.max.as_ref()?,
            BigInt::one() << (width - 1),
        );
        if *bits < half || !min.is_negative() || *min < -&half || *max >= half {
            return None;
        }
        if *min != -&half && *max != &half - 1 {
            // The bounds are either those of a narrower type, or the user's, which hide the type's width.
            if *min == -max - 1 && min.magnitude().count_ones() == 1 && min.bits() % 8 == 0 {
                return None;
            }
            self.note(&format!("was read as a signed integer of {width} bits"));
        }
        Some(Term::integer(bits - half * 2))
    }

    pub(super) fn float(&mut self, range: FloatRange, term: &Term) -> Refusable<Option<Value>> {
        let word = match &**term {
            Node::Float(special) => return Ok(Some(Value::Float(*special))),
            Node::Text(codes) if codes.len() < 10 => codes
                .iter()
                .filter_map(|&code| char::from_u32(code))
                .collect(),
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

    fn rounded_float(
        &mut self,
        range: FloatRange,
        real: &BigRational,
        precision: Precision,
    ) -> Refusable<f64> {
        let guess = real.to_f64().unwrap_or(f64::NAN);
        let (guess, up, down) = match guess as f32 {
            single if range.single => (
                single.into(),
                single.next_up().into(),
                single.next_down().into(),
            ),
            _ => (guess, guess.next_up(), guess.next_down()),
        };
        let Some(error) = exactly(guess).map(|guess| real - guess) else {
            return Err(Misfit::domain("the number is too large for a float".into()));
        };
        if error.is_zero() && precision == Precision::Exact {
            return Ok(guess);
        }
        self.mark_rounded(precision)?;
        let other = if error.is_negative() || (error.is_zero() && real.is_negative()) {
            down
        } else {
            up
        };
        // Rounding to an f32 by way of an f64 can miss the nearest.
        let misses = exactly(other).is_some_and(|other| (real - other).abs() < error.abs());
        let (near, far) = if misses {
            (other, guess)
        } else {
            (guess, other)
        };
        if !range.contains(near) || !range.contains(far) || far.is_infinite() {
            // At a bound, only one of the two can be tried.
            return Ok(if range.contains(near) || !range.contains(far) {
                near
            } else {
                far
            });
        }
        self.choices += 1;
        Ok(match self.rounding {
            Rounding::Farther(reals)
                if self.choices <= 64 && reals >> (self.choices - 1) & 1 == 1 =>
            {
                far
            }
            Rounding::Down => near.min(far),
            Rounding::Up => near.max(far),
            _ => near,
        })
    }

    fn mark_rounded(&mut self, precision: Precision) -> Refusable<()> {
        self.evaluator.budget.spend(16 + self.path.len())?;
        self.found.rounded.push(self.here());
        if precision == Precision::Cut {
            self.note("was cut short by the solver, at the `?`; `model.sexpr()` or `pp.decimal=false` gives all of it");
        }
        Ok(())
    }

    pub(super) fn decimal(&mut self, format: TextFormat, term: &Term) -> Refusable<Option<Value>> {
        let Some((number, precision)) = self.number(term)? else {
            return Ok(None);
        };
        let ten_to = |power: usize| BigInt::from(10).pow(power as u32);
        let enough = number.denom().bits() as usize;
        let ends = format == TextFormat::Fraction || (ten_to(enough) % number.denom()).is_zero();
        if !ends || precision != Precision::Exact {
            self.mark_rounded(precision)?;
        }
        if format == TextFormat::Fraction {
            return Ok(Some(Value::Text(number.to_string())));
        }
        let magnitude = number.numer().magnitude().to_string().len() as isize
            - number.denom().to_string().len() as isize;
        let places = match ends && precision != Precision::Close {
            true => enough,
            false => DECIMAL_DIGITS.saturating_add_signed(-magnitude - 1),
        };
        let digits = format!(
            "{:0>1$}",
            (number.abs() * ten_to(places)).round().to_integer(),
            places + 1
        );
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let text = format!(
            "{}{whole}.{}",
            if number.is_negative() { "-" } else { "" },
            fraction.trim_end_matches('0')
        );
        Ok(Some(Value::Text(text.trim_end_matches('.').to_owned())))
    }
}

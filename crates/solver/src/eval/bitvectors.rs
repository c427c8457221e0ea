//! The operations on bit-vectors that models hold, and floats that are given by their bits.

use super::Evaluator;
use crate::limits::{Refusable, too_many_digits};
use crate::term::{Node, Precision, Term};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};

fn mask(width: u64) -> BigInt {
    (BigInt::from(1) << width) - 1
}

pub fn wrapped(number: &BigInt, width: u64) -> Term {
    Node::Bits(number & mask(width), width).into()
}

impl Evaluator<'_> {
    /// `None` if `name` is no such operation.
    pub(super) fn bitvector(&mut self, name: &str, arguments: &[Term]) -> Refusable<Option<Term>> {
        let indices: Vec<u16> = arguments.iter().map_while(index).collect();
        let operands = arguments[indices.len()..].iter().map(|term| match &**term {
            Node::Bits(number, width) => Some((number, *width)),
            _ => None,
        });
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let Some((&(first, width), rest)) = operands.split_first() else {
            return Ok(None);
        };
        let signed = |number: &BigInt| {
            if number.bit(width - 1) {
                number - mask(width) - 1
            } else {
                number.clone()
            }
        };
        let fold = |combine: fn(BigInt, &BigInt) -> BigInt| {
            let all_ones = mask(width);
            rest.iter().fold(first.clone(), |result, (operand, _)| {
                combine(result, operand) & &all_ones
            })
        };
        if !(name.starts_with("bv")
            || name.ends_with("_extend")
            || matches!(name, "fp" | "concat" | "extract"))
        {
            return Ok(None);
        }
        let widths: u64 = operands.iter().map(|(_, width)| width).sum();
        self.budget
            .spend_on_bits(widths + indices.iter().map(|&index| u64::from(index)).sum::<u64>())?;
        self.budget
            .spend(operands.len() * (widths / 256) as usize)?;
        let result = match (name, &indices[..], rest) {
            ("fp", [], &[exponent, significand]) => {
                return self
                    .float(!first.is_zero(), exponent, significand)
                    .map(Some);
            }
            (
                "bvule" | "bvult" | "bvuge" | "bvugt" | "bvsle" | "bvslt" | "bvsge" | "bvsgt",
                [],
                &[(second, _)],
            ) => {
                let order = if name.starts_with("bvs") {
                    signed(first).cmp(&signed(second))
                } else {
                    first.cmp(second)
                };
                let holds = if order.is_eq() {
                    name.ends_with('e')
                } else {
                    order.is_lt() == name.contains('l')
                };
                return Ok(Some(Node::Bool(holds).into()));
            }
            ("bv2nat" | "bv2int", [], []) => return Ok(Some(Term::integer(first.clone()))),
            ("concat", [], _) => {
                let joined = rest
                    .iter()
                    .fold(first.clone(), |high, &(low, width)| (high << width) | low);
                return Ok(Some(wrapped(&joined, widths)));
            }
            ("extract", &[high, low], []) if high >= low => {
                return Ok(Some(wrapped(&(first >> low), u64::from(high - low) + 1)));
            }
            ("zero_extend", &[more], []) => {
                return Ok(Some(wrapped(first, width + u64::from(more))));
            }
            ("sign_extend", &[more], []) => {
                return Ok(Some(wrapped(&signed(first), width + u64::from(more))));
            }
            ("bvneg", [], []) => -first,
            ("bvnot", [], []) => !first,
            ("bvadd", [], _) => fold(|a, b| a + b),
            ("bvsub", [], _) => fold(|a, b| a - b),
            ("bvmul", [], _) => fold(|a, b| a * b),
            ("bvand", [], _) => fold(|a, b| a & b),
            ("bvor", [], _) => fold(|a, b| a | b),
            ("bvxor", [], _) => fold(|a, b| a ^ b),
            ("bvshl", [], [(by, _)]) => first << by.to_u64().unwrap_or(width).min(width),
            ("bvlshr", [], [(by, _)]) => first >> by.to_u64().unwrap_or(width).min(width),
            _ => return Ok(None),
        };
        Ok(Some(wrapped(&result, width)))
    }

    /// An IEEE float of any widths, as the fraction that it is.
    fn float(
        &mut self,
        negative: bool,
        exponent: (&BigInt, u64),
        significand: (&BigInt, u64),
    ) -> Refusable<Term> {
        let ((exponent, exponent_width), (significand, fraction_width)) = (exponent, significand);
        let sign = if negative { -1 } else { 1 };
        if *exponent == mask(exponent_width) {
            return Ok(Node::Float(if significand.is_zero() {
                f64::from(sign) * f64::INFINITY
            } else {
                f64::NAN
            })
            .into());
        }
        if exponent.is_zero() && significand.is_zero() {
            return Ok(if negative {
                Node::Float(-0.0).into()
            } else {
                Term::integer(0)
            });
        }
        let whole = significand + (BigInt::from(!exponent.is_zero()) << fraction_width);
        let power = exponent.clone().max(1.into()) - mask(exponent_width - 1) - fraction_width;
        let Some(power) = power.to_i32() else {
            return too_many_digits();
        };
        self.budget
            .spend_on_bits(fraction_width + u64::from(power.unsigned_abs()))?;
        Ok(Node::Number(
            BigRational::from_integer(2.into()).pow(power) * (whole * sign),
            Precision::Exact,
        )
        .into())
    }
}

fn index(term: &Term) -> Option<u16> {
    term.as_integer()
        .filter(|_| matches!(**term, Node::Number(..)))?
        .to_u16()
}

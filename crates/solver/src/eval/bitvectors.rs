//! Evaluates the operations on bit-vectors that models hold, and floats that are given by their
//! bits.

use super::Evaluator;
use crate::limits::{Refusable, per_step, too_many_digits};
use crate::term::{Node, Precision, Term};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use std::cmp::Ordering;

fn mask(width: u64) -> BigInt {
    (BigInt::from(1) << width) - 1
}

/// The bit-vector with the low `width` bits of `number`, in two's complement.
pub fn wrapped(number: &BigInt, width: u64) -> Term {
    Node::Bits(number & mask(width), width).into()
}

/// A bit-vector's unsigned value and its width.
type Operand<'a> = (&'a BigInt, u64);

fn signed(number: &BigInt, width: u64) -> BigInt {
    if number.bit(width - 1) {
        number - mask(width) - 1
    } else {
        number.clone()
    }
}

/// Evaluates the comparisons, and the operations whose result has another width than `first`.
fn convert(name: &str, indices: &[u16], (first, width): Operand, rest: &[Operand]) -> Option<Term> {
    Some(match (name, indices, rest) {
        ("bvule" | "bvult" | "bvuge" | "bvugt", [], &[(second, _)]) => {
            comparison(name, first.cmp(second))
        }
        ("bvsle" | "bvslt" | "bvsge" | "bvsgt", [], &[(second, _)]) => {
            comparison(name, signed(first, width).cmp(&signed(second, width)))
        }
        ("bv2nat" | "bv2int", [], []) => Term::integer(first.clone()),
        ("concat", [], _) => {
            let mut joined = first.clone();
            let mut joined_width = width;
            for &(low, low_width) in rest {
                joined = (joined << low_width) | low;
                joined_width += low_width;
            }
            wrapped(&joined, joined_width)
        }
        ("extract", &[high, low], []) if high >= low => {
            wrapped(&(first >> low), u64::from(high - low) + 1)
        }
        ("zero_extend", &[more], []) => wrapped(first, width + u64::from(more)),
        ("sign_extend", &[more], []) => wrapped(&signed(first, width), width + u64::from(more)),
        _ => return None,
    })
}

/// Whether `order` satisfies a comparison whose name ends in `le`, `lt`, `ge` or `gt`.
fn comparison(name: &str, order: Ordering) -> Term {
    let holds = match order {
        Ordering::Less => name.ends_with("le") || name.ends_with("lt"),
        Ordering::Equal => name.ends_with('e'),
        Ordering::Greater => name.ends_with("ge") || name.ends_with("gt"),
    };
    Node::Bool(holds).into()
}

/// Evaluates the operations whose result is as wide as `first`.
fn compute(name: &str, (first, width): Operand, rest: &[Operand]) -> Option<Term> {
    let fold = |combine: fn(BigInt, &BigInt) -> BigInt| {
        let all_ones = mask(width);
        rest.iter().fold(first.clone(), |result, (operand, _)| {
            combine(result, operand) & &all_ones
        })
    };
    let result = match (name, rest) {
        ("bvneg", []) => -first,
        ("bvnot", []) => !first,
        ("bvadd", _) => fold(|a, b| a + b),
        ("bvsub", _) => fold(|a, b| a - b),
        ("bvmul", _) => fold(|a, b| a * b),
        ("bvand", _) => fold(|a, b| a & b),
        ("bvor", _) => fold(|a, b| a | b),
        ("bvxor", _) => fold(|a, b| a ^ b),
        ("bvshl", [(by, _)]) => first << by.to_u64().unwrap_or(width).min(width),
        ("bvlshr", [(by, _)]) => first >> by.to_u64().unwrap_or(width).min(width),
        _ => return None,
    };
    Some(wrapped(&result, width))
}

impl Evaluator<'_> {
    /// `None` if `name` is no such operation. Indices, as of `(_ extract 3 1)`, are the first
    /// arguments.
    pub(super) fn bitvector(&mut self, name: &str, arguments: &[Term]) -> Refusable<Option<Term>> {
        let is_operation = name.starts_with("bv")
            || name.ends_with("_extend")
            || matches!(name, "fp" | "concat" | "extract");
        if !is_operation {
            return Ok(None);
        }
        let indices: Vec<u16> = arguments.iter().map_while(as_index).collect();
        let operands: Option<Vec<_>> = arguments[indices.len()..].iter().map(as_operand).collect();
        let Some(operands @ [first, rest @ ..]) = operands.as_deref() else {
            return Ok(None);
        };
        let widths: u64 = operands.iter().map(|(_, width)| width).sum();
        let index_sum: u64 = indices.iter().map(|&index| u64::from(index)).sum();
        self.budget.spend_on_bits(widths + index_sum)?;
        self.budget
            .spend(operands.len() * (widths / per_step::MASKED_BITS) as usize)?;
        if let ("fp", [], &[exponent, significand]) = (name, &indices[..], rest) {
            return self
                .float(!first.0.is_zero(), exponent, significand)
                .map(Some);
        }
        if indices.is_empty()
            && let Some(result) = compute(name, *first, rest)
        {
            return Ok(Some(result));
        }
        Ok(convert(name, &indices, *first, rest))
    }

    /// An IEEE float of any widths, as the fraction that it is.
    fn float(
        &mut self,
        negative: bool,
        (exponent, exponent_width): Operand,
        (significand, fraction_width): Operand,
    ) -> Refusable<Term> {
        let sign = if negative { -1 } else { 1 };
        if *exponent == mask(exponent_width) {
            let special = if significand.is_zero() {
                f64::from(sign) * f64::INFINITY
            } else {
                f64::NAN
            };
            return Ok(Node::Float(special).into());
        }
        if exponent.is_zero() && significand.is_zero() {
            return Ok(if negative {
                Node::Float(-0.0).into()
            } else {
                Term::integer(0)
            });
        }
        // A subnormal number lacks the hidden bit, and has the exponent of the least normal one.
        let whole = significand + (BigInt::from(!exponent.is_zero()) << fraction_width);
        let bias = mask(exponent_width - 1);
        let power = exponent.clone().max(1.into()) - bias - fraction_width;
        let Some(power) = power.to_i32() else {
            return too_many_digits();
        };
        self.budget
            .spend_on_bits(fraction_width + u64::from(power.unsigned_abs()))?;
        let number = BigRational::from_integer(2.into()).pow(power) * (whole * sign);
        Ok(Node::Number(number, Precision::Exact).into())
    }
}

fn as_index(term: &Term) -> Option<u16> {
    match **term {
        Node::Number(..) => term.as_integer()?.to_u16(),
        _ => None,
    }
}

fn as_operand(term: &Term) -> Option<Operand<'_>> {
    match &**term {
        Node::Bits(number, width) => Some((number, *width)),
        _ => None,
    }
}

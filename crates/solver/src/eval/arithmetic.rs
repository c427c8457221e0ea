//! Evaluates SMT-LIB's operations on integers and reals exactly, as fractions.

use super::{Evaluator, cannot_evaluate};
use crate::limits::{Refusable, per_step};
use crate::term::{Node, Precision, Term};
use num_bigint::Sign;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

pub fn bits_of(number: &BigRational) -> u64 {
    number.numer().bits() + number.denom().bits()
}

impl Evaluator<'_> {
    /// `None` if `name` is no such operation, or an argument no number.
    pub(super) fn arithmetic(&mut self, name: &str, arguments: &[Term]) -> Refusable<Option<Term>> {
        let mut numbers = Vec::new();
        // `?` is the mark of a decimal that the solver cut short.
        let mut precision = if name == "?" {
            Precision::Cut
        } else {
            Precision::Exact
        };
        for argument in arguments {
            let Node::Number(number, its_precision) = &**argument else {
                return Ok(None);
            };
            numbers.push(number);
            precision = precision.max(*its_precision);
        }
        let Some((&first, rest)) = numbers.split_first() else {
            return Ok(None);
        };
        let result = match (name, rest) {
            ("<" | "<=" | ">" | ">=", _) => {
                self.charge(&numbers)?;
                let holds = numbers
                    .windows(2)
                    .all(|pair| compares(name, pair[0], pair[1]));
                return Ok(Some(Node::Bool(holds).into()));
            }
            ("-" | "abs" | "to_int" | "Int.negSucc" | "?" | "to_real" | "Int.ofNat", []) => {
                self.unary(name, first)?
            }
            ("^", [exponent]) => {
                let exponent = exponent
                    .to_i32()
                    .filter(|&small| exponent.is_integer() && (small > 0 || !first.is_zero()));
                let Some(exponent) = exponent else {
                    return cannot_evaluate(name, arguments);
                };
                self.budget
                    .spend_on_bits((bits_of(first) - 1) * u64::from(exponent.unsigned_abs()))?;
                first.pow(exponent)
            }
            ("+" | "-" | "*" | "/" | "div" | "mod" | "rem", _) => {
                let mut result = first.clone();
                for &operand in rest {
                    self.charge(&[&result, operand])?;
                    let Some(next) = binary(name, result, operand) else {
                        return cannot_evaluate(name, arguments);
                    };
                    result = next;
                }
                result
            }
            _ => return Ok(None),
        };
        Ok(Some(Node::Number(result, precision).into()))
    }

    fn unary(&mut self, name: &str, number: &BigRational) -> Refusable<BigRational> {
        self.budget
            .spend(bits_of(number) as usize / per_step::COPIED_BITS)?;
        if matches!(name, "to_int" | "Int.negSucc") {
            self.charge(&[number])?;
        }
        Ok(match name {
            "-" => -number,
            "abs" => number.abs(),
            "to_int" => number.floor(),
            "Int.negSucc" => -number - BigRational::one(),
            _ => number.clone(),
        })
    }

    /// Pays for one operation on `numbers`.
    pub fn charge(&mut self, numbers: &[&BigRational]) -> Refusable<()> {
        self.budget
            .spend_on_bits(numbers.iter().copied().map(bits_of).sum())
    }
}

fn compares(operator: &str, left: &BigRational, right: &BigRational) -> bool {
    match (left - right).numer().sign() {
        Sign::Minus => operator.starts_with('<'),
        Sign::Plus => operator.starts_with('>'),
        Sign::NoSign => operator.ends_with('='),
    }
}

/// `None` where SMT-LIB leaves the result open, as for a division by zero.
fn binary(name: &str, left: BigRational, right: &BigRational) -> Option<BigRational> {
    Some(match name {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        _ if right.is_zero() => return None,
        "/" => left / right,
        _ if !left.is_integer() || !right.is_integer() => return None,
        _ => {
            // SMT-LIB's division is Euclidean: `mod` is never negative.
            let remainder = &left - (&left / right.abs()).floor() * right.abs();
            match name {
                "div" => (left - remainder) / right,
                "rem" => remainder * right.signum(),
                _ => remainder,
            }
        }
    })
}

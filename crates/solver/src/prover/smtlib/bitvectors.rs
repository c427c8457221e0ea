//! Spells integer terms as bit-vectors, each as wide as its interval needs.
//!
//! Sums, products and masks are computed in the width of their result. That is exact: their low
//! bits depend only on their operands' low bits, and the result is known to fit.

use super::Writer;
use crate::prover::term::{Kind, Layout, Term, logarithm};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed};
use twinfuzz_ir::Op;

pub fn literal(number: &BigInt, bits: u64) -> String {
    format!(
        "(_ bv{} {bits})",
        number.mod_floor(&(BigInt::one() << bits))
    )
}

/// Extends a vector of this layout, or cuts it down, to so many bits.
pub fn resize(vector: &str, from: Layout, bits: u64) -> String {
    match bits.checked_sub(from.bits) {
        Some(0) => vector.to_owned(),
        Some(more) if from.signed => format!("((_ sign_extend {more}) {vector})"),
        Some(more) => format!("((_ zero_extend {more}) {vector})"),
        None => format!("((_ extract {} 0) {vector})", bits - 1),
    }
}

impl Writer<'_> {
    pub(super) fn resized(&self, term: Term, bits: u64) -> String {
        resize(self.name(term), self.layout(term), bits)
    }

    /// The narrowest layout that holds both.
    fn common_layout(&self, a: Term, b: Term) -> Layout {
        let both = self.terms[a].interval.join(&self.terms[b].interval);
        both.layout().expect("both are bounded")
    }

    fn in_width(&self, function: &str, [a, b]: [Term; 2], bits: u64) -> String {
        format!(
            "({function} {} {})",
            self.resized(a, bits),
            self.resized(b, bits)
        )
    }

    pub(super) fn bitvector(&self, term: Term) -> String {
        let node = &self.terms[term];
        if let (Kind::Same | Kind::Less, &[a, b]) = (&node.kind, &node.operands[..]) {
            let Layout { signed, bits } = self.common_layout(a, b);
            let relation = match node.kind {
                Kind::Same => "=",
                _ if signed => "bvslt",
                _ => "bvult",
            };
            return self.in_width(relation, [a, b], bits);
        }
        let bits = self.layout(term).bits;
        match (&node.kind, &node.operands[..]) {
            (Kind::Int(number), _) => literal(number, bits),
            (Kind::Narrowed, &[only]) => self.resized(only, bits),
            (Kind::IfThenElse, &[condition, a, b]) => {
                self.in_width(&format!("ite {}", self.name(condition)), [a, b], bits)
            }
            (Kind::Sum(constant, coefficients), operands) => {
                let summands = operands.iter().zip(coefficients);
                summands.fold(literal(constant, bits), |sum, (&operand, factor)| {
                    let function = if factor.is_negative() {
                        "bvsub"
                    } else {
                        "bvadd"
                    };
                    format!(
                        "({function} {sum} {})",
                        self.scaled(operand, &factor.abs(), bits)
                    )
                })
            }
            (Kind::Multiply, &[a, b]) => self.in_width("bvmul", [a, b], bits),
            (Kind::Bitwise(Op::BitAnd), &[a, b]) => self.in_width("bvand", [a, b], bits),
            (Kind::Bitwise(Op::BitOr), &[a, b]) => self.in_width("bvor", [a, b], bits),
            (Kind::Bitwise(_), &[a, b]) => self.in_width("bvxor", [a, b], bits),
            (Kind::Divide | Kind::Remainder, &[a, b]) => {
                let layout = self.common_layout(a, b);
                let is_quotient = node.kind == Kind::Divide;
                resize(&self.division(is_quotient, a, b, layout), layout, bits)
            }
            (other, _) => unreachable!("{other:?} is no integer"),
        }
    }

    fn scaled(&self, term: Term, factor: &BigInt, bits: u64) -> String {
        let vector = self.resized(term, bits);
        match logarithm(factor) {
            Some(0) => vector,
            Some(shift) => format!(
                "(bvshl {vector} {})",
                literal(&shift.min(bits).into(), bits)
            ),
            None => format!("(bvmul {} {vector})", literal(factor, bits)),
        }
    }

    /// The quotient, rounded down, or the remainder by a positive divisor.
    fn division(&self, is_quotient: bool, a: Term, b: Term, layout: Layout) -> String {
        let Layout { signed, bits } = layout;
        let (dividend, divisor) = (self.resized(a, bits), self.resized(b, bits));
        if let Some(power) = self.terms.constant(b)
            && let Some(shift) = logarithm(power)
        {
            let (function, operand) = match (is_quotient, signed) {
                (true, true) => ("bvashr", shift.into()),
                (true, false) => ("bvlshr", shift.into()),
                (false, _) => ("bvand", power - 1),
            };
            return format!("({function} {dividend} {})", literal(&operand, bits));
        }
        let function = if is_quotient { "bvudiv" } else { "bvurem" };
        if !signed {
            return format!("({function} {dividend} {divisor})");
        }
        // The complement of a negative dividend is not negative, and its quotient is the complement
        // of the one that is wanted. `sign` is all ones for a negative dividend, else all zeros.
        let sign = format!("(bvashr {dividend} {})", literal(&(bits - 1).into(), bits));
        let result = format!("(bvxor {sign} ({function} (bvxor {sign} {dividend}) {divisor}))");
        if is_quotient {
            return result;
        }
        format!("(bvadd {result} (bvand {sign} {divisor}))")
    }
}

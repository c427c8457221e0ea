//! Spells the integer terms for which SMT-LIB's sort `Int` has no operator of its own.

use super::{Writer, numeral};
use crate::prover::term::{Kind, Term};
use num_bigint::BigInt;
use num_traits::{One, Signed};
use twinfuzz_ir::Op;

fn power_of_two(exponent: u64) -> BigInt {
    BigInt::one() << exponent
}

/// The integer that a bit-vector stands for in two's complement.
pub fn from_signed(vector: &str, bits: u64) -> String {
    let (half, whole) = (power_of_two(bits - 1), power_of_two(bits));
    format!("(let ((n (bv2nat {vector}))) (ite (< n {half}) n (- n {whole})))")
}

/// `value & mask`, as a sum over the mask's runs of ones.
fn masked(value: &str, mask: &BigInt) -> String {
    if mask.is_negative() {
        return format!("(- {value} {})", masked(value, &!mask));
    }
    let mut runs = String::new();
    for start in (0..mask.bits()).filter(|&at| mask.bit(at) && (at == 0 || !mask.bit(at - 1))) {
        let length = (start..).take_while(|&at| mask.bit(at)).count() as u64;
        let (unit, modulus) = (power_of_two(start), power_of_two(length));
        runs += &format!(" (* {unit} (mod (div {value} {unit}) {modulus}))");
    }
    format!("(+ 0 0{runs})")
}

impl Writer<'_> {
    pub(super) fn integer(&self, term: Term) -> String {
        let node = &self.terms[term];
        match (&node.kind, &node.operands[..]) {
            (Kind::Int(number), _) => numeral(number, ""),
            (Kind::Narrowed, &[only]) => self.name(only).to_owned(),
            (Kind::Sum(constant, coefficients), operands) => {
                let summands = operands.iter().zip(coefficients).map(|(&operand, factor)| {
                    format!(" (* {} {})", numeral(factor, ""), self.name(operand))
                });
                format!(
                    "(+ {}{})",
                    numeral(constant, ""),
                    String::from_iter(summands)
                )
            }
            (Kind::Bitwise(op), &[a, b]) => {
                let both = self.common_bits(a, b);
                let sum = self.applied("+", &[a, b]);
                match op {
                    Op::BitAnd => both,
                    Op::BitOr => format!("(- {sum} {both})"),
                    _ => format!("(- {sum} (* 2 {both}))"),
                }
            }
            (other, _) => unreachable!("{other:?} is no integer"),
        }
    }

    /// `a & b`.
    fn common_bits(&self, a: Term, b: Term) -> String {
        for (value, mask) in [(a, b), (b, a)] {
            if let Some(mask) = self.terms.constant(mask) {
                return masked(self.name(value), mask);
            }
        }
        let bits = self
            .layout(a)
            .signed_bits()
            .max(self.layout(b).signed_bits());
        let [a, b] = [a, b].map(|it| format!("((_ int2bv {bits}) {})", self.name(it)));
        from_signed(&format!("(bvand {a} {b})"), bits)
    }
}

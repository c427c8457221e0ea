//! Spells the terms over IEEE floats. Integers meet floats as bit-vectors in both encodings, as
//! solvers decide no conversion that goes through the reals.

use super::{Encoding, Writer, bitvectors, integers};
use crate::prover::term::{Kind, Sort, Term};
use twinfuzz_ir::{Op, Precision, Rounding};

/// The bits of the exponent and of the significand.
pub fn size(precision: Precision) -> &'static str {
    match precision {
        Precision::Single => "8 24",
        Precision::Double => "11 53",
    }
}

impl Writer<'_> {
    pub(super) fn float(&self, term: Term) -> String {
        let node = &self.terms[term];
        let function = match (&node.kind, node.sort) {
            (Kind::Float(bits), Sort::Float(precision)) => {
                let vector = match precision {
                    Precision::Single => {
                        bitvectors::literal(&(f64::from_bits(*bits) as f32).to_bits().into(), 32)
                    }
                    Precision::Double => bitvectors::literal(&(*bits).into(), 64),
                };
                return format!("((_ to_fp {}) {vector})", size(precision));
            }
            (Kind::Ieee(Op::ToFloat), Sort::Float(precision)) => {
                let operand = self.convertible(node.operands[0]);
                return format!("((_ to_fp {}) RNE {operand})", size(precision));
            }
            (Kind::Ieee(Op::ToInteger), _) => {
                let bits = self.layout(term).bits;
                let vector = self.applied(&format!("(_ fp.to_sbv {bits}) RTZ"), &node.operands);
                return match self.encoding {
                    Encoding::Integers => integers::from_signed(&vector, bits),
                    Encoding::BitVectors => vector,
                };
            }
            (Kind::Ieee(op), _) => function_of(*op),
            (other, _) => unreachable!("{other:?} is no float"),
        };
        self.applied(function, &node.operands)
    }

    /// A float as it is, and an integer as a signed bit-vector.
    fn convertible(&self, term: Term) -> String {
        if self.terms[term].sort != Sort::Int {
            return self.name(term).to_owned();
        }
        let bits = self.layout(term).signed_bits();
        match self.encoding {
            Encoding::Integers => format!("((_ int2bv {bits}) {})", self.name(term)),
            Encoding::BitVectors => self.resized(term, bits),
        }
    }
}

fn function_of(op: Op) -> &'static str {
    match op {
        Op::Equal => "fp.eq",
        Op::Less => "fp.lt",
        Op::LessEqual => "fp.leq",
        Op::Add => "fp.add RNE",
        Op::Subtract => "fp.sub RNE",
        Op::Multiply => "fp.mul RNE",
        Op::Divide => "fp.div RNE",
        Op::SquareRoot => "fp.sqrt RNE",
        Op::Negate => "fp.neg",
        Op::Abs => "fp.abs",
        Op::IsNan => "fp.isNaN",
        Op::IsInfinite => "fp.isInfinite",
        Op::IsSignNegative => "fp.isNegative",
        Op::Round(Rounding::Down) => "fp.roundToIntegral RTN",
        Op::Round(Rounding::Up) => "fp.roundToIntegral RTP",
        Op::Round(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
        Op::Round(Rounding::NearestEven) => "fp.roundToIntegral RNE",
        Op::Round(Rounding::NearestAway) => "fp.roundToIntegral RNA",
        other => unreachable!("{other:?} is no operator of floats"),
    }
}

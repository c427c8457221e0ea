//! Computes the value of a term, given those of its symbols.

use super::{Kind, Node, Sort, Term, Terms};
use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use twinfuzz_ir::{Datum, Op, Type};

/// An evaluation is given up at an integer with more bits.
const MOST_BITS: u64 = 4096;

/// The value of each symbol, by a hash of its name and its arguments' values. So it outlasts the
/// terms that it was made for.
pub type Assignment = FxHashMap<u64, Datum>;

/// Evaluates only the operands that matter.
pub struct Evaluator<'a, F> {
    terms: &'a Terms,
    /// Gives the value of a symbol that has none yet, from its term and its key in the assignment.
    choose: F,
    values: FxHashMap<Term, Datum>,
    pub assignment: Assignment,
    /// How many more terms may be evaluated.
    pub fuel: usize,
}

impl<'a, F: FnMut(Term, u64) -> Option<Datum>> Evaluator<'a, F> {
    pub fn new(terms: &'a Terms, fuel: usize, choose: F) -> Self {
        Self {
            terms,
            choose,
            values: FxHashMap::default(),
            assignment: Assignment::default(),
            fuel,
        }
    }

    /// It is `None` if the fuel runs out, and for what has no value, such as a quotient by zero.
    pub fn value(&mut self, term: Term) -> Option<Datum> {
        if let Some(value) = self.values.get(&term) {
            return Some(value.clone());
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let value = self.compute(term)?;
        if matches!(&value, Datum::Int(number) if number.bits() > MOST_BITS) {
            return None;
        }
        self.values.insert(term, value.clone());
        Some(value)
    }

    pub fn holds(&mut self, term: Term) -> Option<bool> {
        Some(self.value(term)? == Datum::Bool(true))
    }

    fn operands(&mut self, node: &Node) -> Option<Vec<Datum>> {
        node.operands.iter().map(|&it| self.value(it)).collect()
    }

    fn compute(&mut self, term: Term) -> Option<Datum> {
        let node: &'a Node = &self.terms[term];
        let op = match (&node.kind, &node.operands[..]) {
            (Kind::Bool(flag), _) => return Some(Datum::Bool(*flag)),
            (Kind::Int(number), _) => return Some(Datum::Int(number.clone())),
            (Kind::Float(bits), _) => return Some(Datum::Float(f64::from_bits(*bits))),
            (Kind::Symbol(name), _) => return self.symbol(term, name),
            (Kind::Narrowed, &[only]) => return self.value(only),
            (Kind::And, &[a, b]) => return Some(Datum::Bool(self.holds(a)? && self.holds(b)?)),
            (Kind::IfThenElse, &[condition, a, b]) => {
                let chosen = if self.holds(condition)? { a } else { b };
                return self.value(chosen);
            }
            (Kind::Sum(constant, coefficients), _) => {
                let mut sum = constant.clone();
                for (summand, factor) in self.operands(node)?.iter().zip(coefficients) {
                    let Datum::Int(summand) = summand else {
                        return None;
                    };
                    sum += summand * factor;
                }
                return Some(Datum::Int(sum));
            }
            (Kind::Not, _) => Op::Not,
            (Kind::Same, _) => Op::Same,
            (Kind::Less, _) => Op::Less,
            (Kind::Multiply, _) => Op::Multiply,
            (Kind::Divide, _) => Op::FloorDivide,
            (Kind::Remainder, _) => Op::FloorRemainder,
            (Kind::Bitwise(op) | Kind::Ieee(op), _) => *op,
            // Reals are left to the solver.
            _ => return None,
        };
        let result = match node.sort {
            Sort::Bool => Type::Bool,
            Sort::Float(precision) => Type::Float(precision),
            _ => Type::Int,
        };
        op.apply(&self.operands(node)?, &result).ok()
    }

    fn symbol(&mut self, term: Term, name: &str) -> Option<Datum> {
        let node: &'a Node = &self.terms[term];
        let mut hasher = FxHasher::default();
        (name, node.sort, &node.interval).hash(&mut hasher);
        for argument in self.operands(node)? {
            match argument {
                Datum::Int(number) => number.hash(&mut hasher),
                Datum::Float(number) if number.is_nan() => f64::NAN.to_bits().hash(&mut hasher),
                Datum::Float(number) => number.to_bits().hash(&mut hasher),
                other => (other == Datum::Bool(true)).hash(&mut hasher),
            }
        }
        let key = hasher.finish();
        if node.sort == Sort::Digest {
            return Some(Datum::Int(BigInt::from(key)));
        }
        if !self.assignment.contains_key(&key) {
            self.assignment.insert(key, (self.choose)(term, key)?);
        }
        Some(self.assignment[&key].clone())
    }
}

//! Replaces the operators that solvers are slow at with unknown values.
//!
//! The relaxed goal allows all that the goal does, so if it cannot be true, neither can the goal.
//! That settles the many questions in which both sides compute the same product or float.

use super::{Kind, Node, Sort, Term, Terms};
use rustc_hash::FxHashMap;
use twinfuzz_ir::{Op, Precision, Type};

impl Terms {
    fn is_hard(&self, node: &Node) -> bool {
        match node.kind {
            Kind::Multiply => node.sort == Sort::Int,
            Kind::Divide | Kind::Remainder => self.constant(node.operands[1]).is_none(),
            Kind::Ieee(Op::Multiply) => node
                .operands
                .iter()
                .all(|&it| self.power_of_two(it).is_none()),
            Kind::Ieee(op) => matches!(op, Op::Add | Op::Subtract | Op::Divide),
            _ => false,
        }
    }

    /// The relaxed goal, among terms of its own. It is `None` if the goal has no such operator.
    pub fn relaxed(&self, goal: Term) -> Option<(Self, Term)> {
        let needed = self.reachable(&[goal]);
        if !needed.iter().any(|&it| self.is_hard(&self[it])) {
            return None;
        }
        let mut relaxed = Self::new();
        let mut copies = FxHashMap::default();
        for term in needed {
            let node = &self[term];
            let operands = Vec::from_iter(node.operands.iter().map(|it| copies[it]));
            let copy = match (&node.kind, node.sort) {
                _ if !self.is_hard(node) => relaxed.intern(Node {
                    operands,
                    ..Node::clone(node)
                }),
                (Kind::Ieee(op), Sort::Float(precision)) => {
                    relaxed.any_float(*op, &operands, precision)
                }
                // It is no function of its operands, as its interval holds only on its own paths.
                _ => {
                    let name = format!("relaxed {}", term.index());
                    relaxed.integer_symbol(&name, &[], node.interval.clone())
                }
            };
            copies.insert(term, copy);
        }
        Some((relaxed, copies[&goal]))
    }

    /// Any function of the operands that has this property of `+`, `-` and `*`: the signs of zeros
    /// among the operands decide no more than the sign of a result that is zero.
    fn any_float(&mut self, op: Op, operands: &[Term], precision: Precision) -> Term {
        let (name, sort) = (format!("{op:?} {precision:?}"), Sort::Float(precision));
        if op == Op::Divide {
            return self.symbol(&name, operands, sort);
        }
        let [zero, negative_zero] = [0.0, -0.0].map(|it| self.float(it, precision));
        let unsigned = operands.iter().map(|&operand| {
            let is_negative_zero = self.same(operand, negative_zero);
            self.choose(is_negative_zero, zero, operand)
        });
        let unsigned = Vec::from_iter(unsigned);
        let result = self.symbol(&name, &unsigned, sort);
        let is_negative = self.symbol(&format!("{name} sign"), operands, Sort::Bool);
        let signed_zero = self.choose(is_negative, negative_zero, zero);
        let is_zero = self.ieee(Op::Equal, &[result, zero], &Type::Bool);
        self.choose(is_zero, signed_zero, result)
    }
}

//! Finds the conditions that only check the memory which the harness gives a function for its result.
//!
//! That memory is never null and always ample, and the other side has nothing like it. So the code
//! for a lack of it is no rule that a port could miss, and its mutants would all survive.

use crate::ast::Node;
use crate::binding::{Binding, Output, Returned, member};

/// What the harness means for the code of one target.
#[derive(Default)]
pub struct Guards {
    pub returns_status: bool,
    /// The identities of the parameters that point to results, and of those that are capacities.
    pointers: Vec<u64>,
    capacities: Vec<u64>,
    /// Those that point to a capacity.
    capacity_pointers: Vec<u64>,
}

impl Guards {
    pub fn of(binding: &Binding<'_>) -> Self {
        let id_of = |wanted: &String| {
            let mut parameters = binding.function.node.children("ParmVarDecl").enumerate();
            parameters.find_map(|(at, node)| (member(at) == *wanted).then_some(node.id))
        };
        let mut guards = Self {
            returns_status: matches!(binding.returned, Returned::Status { .. }),
            ..Self::default()
        };
        for output in &binding.outputs {
            let (Output::Value { member, .. } | Output::Room { member, .. }) = output;
            guards.pointers.extend(id_of(member));
            if let Output::Room { capacity, used, .. } = output {
                if let (None, Some(used)) = (capacity, used) {
                    guards.capacity_pointers.extend(id_of(&used.member));
                }
                guards
                    .pointers
                    .extend(used.as_ref().and_then(|it| id_of(&it.member)));
                guards
                    .capacities
                    .extend(capacity.as_ref().and_then(|it| id_of(&it.member)));
            }
        }
        guards
    }

    /// The truth that a condition always has, if it only checks that memory.
    pub fn truth(&self, condition: &Node) -> Option<bool> {
        let node = condition.bare();
        let is_given = |it: &Node| {
            let it = it.bare();
            it.kind == "DeclRefExpr"
                && (self.pointers.contains(&it.id) || self.capacities.contains(&it.id))
        };
        match (&*node.detail, &node.inner[..]) {
            _ if is_given(node) => Some(true),
            ("!", [operand]) => self.truth(operand).map(|it| !it),
            ("||" | "&&", [left, right]) => {
                self.truth(left).filter(|&it| self.truth(right) == Some(it))
            }
            ("==" | "!=", [left, right]) if is_given(left) && right.is_constant() => {
                Some(node.detail == "!=")
            }
            ("<" | "<=" | ">" | ">=", [left, right]) => {
                match [left, right].map(|it| self.is_ample(it)) {
                    [true, false] => Some(node.detail.starts_with('>')),
                    [false, true] => Some(node.detail.starts_with('<')),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether an expression is the capacity, or what is left of it.
    fn is_ample(&self, expression: &Node) -> bool {
        let node = expression.bare();
        match (&*node.kind, &*node.detail, &node.inner[..]) {
            ("DeclRefExpr", ..) => self.capacities.contains(&node.id),
            ("UnaryOperator", "*", [pointer]) => {
                self.capacity_pointers.contains(&pointer.bare().id)
            }
            ("CStyleCastExpr", _, [whole]) | (_, "-" | "/", [whole, _]) => self.is_ample(whole),
            _ => false,
        }
    }
}

//! Makes up for the copies of mutable variables that the typed tree lacks.
//!
//! The compiler copies the subject of a `match`, the record of a `with` and the arguments of a partial
//! application to variables of its own. Where the source is a variable, the tree that it hands out
//! reads that in place of the copy, even if it is assigned in between.

use super::lowerer::{Lowered, Lowerer, Role};
use super::values::{Closure, Scope, Value};
use crate::typed::{Kind, Term};
use twinfuzz_ir::{Expr, Node};

/// How many of the term's first parts are operands, and not statements or branches.
fn count_operands(term: &Term) -> usize {
    match &term.kind {
        Kind::Call { key, .. } if key == "Comprehension.append" => 0,
        Kind::Make | Kind::Case(_) | Kind::New | Kind::Apply(_) | Kind::Call { .. } => {
            term.parts.len()
        }
        Kind::Let(variable) if variable.is_generated => 1,
        Kind::If => 1,
        _ => 0,
    }
}

impl<'a> Lowerer<'a> {
    fn is_mutable(&self, value: &Value<'a>) -> bool {
        matches!(value, Value::Data(Expr { node: Node::Local(local), .. })
            if self.frame.role(*local) == Role::Mutable)
    }

    /// Refuses a term in which one operand assigns a variable that another part uses.
    pub fn check_operands(&self, term: &Term, scope: &Scope<'a>) -> Lowered<()> {
        for (&id, _) in scope.values.iter().filter(|(_, it)| self.is_mutable(it)) {
            let is_assigned = term.parts[..count_operands(term)]
                .iter()
                .any(|it| it.assigns(id));
            if is_assigned && term.parts.iter().filter(|it| it.mentions(id)).count() > 1 {
                return Err("an assignment inside an operand or a condition".into());
            }
        }
        Ok(())
    }

    /// The closure of a lambda, which keeps the present value of each variable that it only reads.
    pub fn closure(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Closure<'a>> {
        let mut closure = scope.closure(term)?;
        for (&id, value) in &mut closure.captured {
            if self.is_mutable(value) && !term.assigns(id) {
                *value = self.frame.settle_value("copy", value.clone());
            }
        }
        Ok(closure)
    }
}

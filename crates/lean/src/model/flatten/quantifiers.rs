//! Finds the tests that a person would write with `∀`.

use super::super::flow::{End, Kind, Term};
use super::super::names::is_in_claim;
use super::Flattener;
use twinfuzz_ir::{Expr, Literal, LocalId, Node, Type};

fn is_truth(expr: &Expr, flag: bool) -> bool {
    expr.node == Node::Literal(Literal::Bool(flag))
}

/// The variable, and the value that it is given as a whole.
fn assignment(expr: &Expr) -> Option<(LocalId, &Expr)> {
    match &expr.node {
        Node::Assign(place, value) if place.steps.is_empty() => Some((place.local, value)),
        _ => None,
    }
}

/// The item, the list and the test of `all = true; for item in list { all = all && test }; all`.
fn over_list(statements: &[Expr]) -> Option<(LocalId, LocalId, &Expr, &Expr)> {
    let [start, each, end] = statements else {
        return None;
    };
    let Node::For(item, list, body) = &each.node else {
        return None;
    };
    let ((all, first), (again, next)) = (assignment(start)?, assignment(body)?);
    let Node::If(so_far, test, otherwise) = &next.node else {
        return None;
    };
    let reads_all = [so_far, end].iter().all(|it| it.node == Node::Local(all));
    let is_fold = again == all && reads_all && is_truth(first, true) && is_truth(otherwise, false);
    is_fold.then_some((all, *item, list, test))
}

fn count_reads(expr: &Expr, local: LocalId) -> usize {
    let mut count = 0;
    expr.visit(&mut |it| count += usize::from(it.node == Node::Local(local)));
    count
}

impl Flattener<'_> {
    /// A test of each item of a list or an option, if it has no effects.
    pub(super) fn quantified(&mut self, expr: &Expr) -> Option<Term> {
        // A side's own loops stay loops, as in its source.
        if !is_in_claim(self.function) {
            return None;
        }
        let body = &self.function.body;
        let (item, items, test) = match &expr.node {
            Node::Block(statements) => {
                let (all, item, list, test) = over_list(statements)?;
                (count_reads(body, all) == 2).then_some((item, list, test))?
            }
            Node::Match(subject, arms, None) if matches!(subject.ty, Type::Option(_)) => {
                let arm = |variant| arms.iter().find(|it| it.variant == variant);
                let (none, some) = (arm(Type::NONE)?, arm(Type::SOME)?);
                is_truth(&none.body, true).then_some((some.bindings[0]?, &**subject, &some.body))?
            }
            _ => return None,
        };
        if count_reads(body, item) != count_reads(test, item) {
            return None;
        }
        let mut operands = None;
        let block = self.block(|this| {
            operands = Some(this.values([items, test])?);
            Ok(End::Unreachable)
        });
        let operands = operands.filter(|_| block.steps.is_empty())?;
        Some(Term::new(Kind::Every(item), operands, Type::Bool))
    }
}

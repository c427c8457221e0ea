//! Finds the loops and matches of the claim that a person would write as one term: with `∀`, with
//! `map`, or not at all, as they only copy a value into a side's own type.

use super::super::flow::{End, Kind, Term};
use super::super::forms::form;
use super::super::names::is_in_claim;
use super::Flattener;
use twinfuzz_ir::{Arm, Expr, Literal, LocalId, Node, Op, Type};

/// `result = first; for item in list { result = next }; result`.
struct Fold<'a> {
    result: LocalId,
    first: &'a Expr,
    item: LocalId,
    list: &'a Expr,
    next: &'a Expr,
}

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

impl<'a> Fold<'a> {
    fn of(statements: &'a [Expr]) -> Option<Self> {
        let [start, each, end] = statements else {
            return None;
        };
        let Node::For(item, list, body) = &each.node else {
            return None;
        };
        let ((result, first), (again, next)) = (assignment(start)?, assignment(body)?);
        let fold = Self {
            result,
            first,
            item: *item,
            list,
            next,
        };
        (again == result && end.node == Node::Local(result)).then_some(fold)
    }

    /// What the fold is, and its operand for one item.
    fn kind(&self) -> Option<(Kind, &'a Expr)> {
        let is_result = |it: &Expr| it.node == Node::Local(self.result);
        match &self.next.node {
            Node::If(so_far, test, otherwise) if is_result(so_far) => {
                let is_all = is_truth(self.first, true) && is_truth(otherwise, false);
                is_all.then_some((Kind::Every(self.item), test))
            }
            Node::Apply(Op::Concat, both) if is_result(&both[0]) => {
                let starts_empty = self.first.node == Node::Make(Vec::new());
                starts_empty.then_some((Kind::FlatMap(self.item), &both[1]))
            }
            _ => None,
        }
    }
}

fn count_reads(expr: &Expr, local: LocalId) -> usize {
    let mut count = 0;
    expr.visit(&mut |it| count += usize::from(it.node == Node::Local(local)));
    count
}

/// The value that a term only copies, part by part, if its type has the same structure.
fn copied(term: &Term) -> Option<&Term> {
    let whole = match (&term.kind, term.operands.first()) {
        (Kind::Apply(Op::Cast), Some(inner)) => return copied(inner),
        (Kind::Make, Some(first)) if term.ty.item().is_none() => copied(first)?.operands.first()?,
        _ => return Some(term),
    };
    let is_part = |(at, it)| {
        copied(it).is_some_and(|it| it.kind == Kind::Part(at) && it.operands[0] == *whole)
    };
    let is_all = whole.ty.parts()?.len() == term.operands.len();
    (is_all && term.operands.iter().enumerate().all(is_part)).then_some(whole)
}

fn is_copy_of(term: &Term, local: Option<LocalId>) -> bool {
    copied(term).is_some_and(|it| Some(&it.kind) == local.map(Kind::Local).as_ref())
}

impl Flattener<'_> {
    /// The terms of expressions that have no effects.
    fn pure_terms<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Vec<Term>> {
        let mut terms = None;
        let block = self.block(|this| {
            terms = Some(this.values(exprs)?);
            Ok(End::Unreachable)
        });
        terms.filter(|_| block.steps.is_empty())
    }

    pub(super) fn quantified(&mut self, expr: &Expr) -> Option<Term> {
        // A side's own loops stay loops, as in its source.
        if !is_in_claim(self.function) {
            return None;
        }
        let body = &self.function.body;
        let (kind, item, operands) = match &expr.node {
            Node::Block(statements) => {
                let fold = Fold::of(statements).filter(|it| count_reads(body, it.result) == 2)?;
                let (kind, each) = fold.kind()?;
                (kind, fold.item, [fold.list, each])
            }
            Node::Match(subject, arms, None) if expr.ty != Type::Bool => {
                return self.same_variant(subject, arms, &expr.ty);
            }
            Node::Match(subject, arms, None) if matches!(subject.ty, Type::Option(_)) => {
                let arm = |variant| arms.iter().find(|it| it.variant == variant);
                let (none, some) = (arm(Type::NONE)?, arm(Type::SOME)?);
                let item = some.bindings[0]
                    .filter(|it| is_truth(&none.body, true) && some.body.read().contains(it))?;
                (Kind::Every(item), item, [&**subject, &some.body])
            }
            Node::Make(_) if matches!(expr.ty, Type::Record(_)) => {
                let made = Term::new(
                    Kind::Make,
                    self.pure_terms(expr.children())?,
                    expr.ty.clone(),
                );
                let whole = copied(&made).filter(|it| form(&it.ty) == form(&made.ty));
                return Some(whole.cloned().unwrap_or(made));
            }
            _ => return None,
        };
        if count_reads(body, item) != count_reads(operands[1], item) {
            return None;
        }
        let mut terms = self.pure_terms(operands)?;
        if let (Kind::FlatMap(_), Kind::Make, [only]) =
            (&kind, &terms[1].kind, &terms[1].operands[..])
            && is_copy_of(only, Some(item))
        {
            return Some(
                Term::apply(Op::Cast, [terms.remove(0)], expr.ty.clone()).without_idle_cast(),
            );
        }
        Some(Term::new(kind, terms, expr.ty.clone()))
    }

    /// A match that gives each variant the same index and fields in another type is a cast.
    fn same_variant(&mut self, subject: &Expr, arms: &[Arm], ty: &Type) -> Option<Term> {
        let is_variant =
            |arm: &Arm| matches!(arm.body.node, Node::Variant(index, _) if index == arm.variant);
        if ty.variants()?.len() != arms.len() || !arms.iter().all(is_variant) {
            return None;
        }
        for arm in arms {
            let fields = self.pure_terms(arm.body.children())?;
            let is_copy = |(field, local): (&Term, &Option<LocalId>)| is_copy_of(field, *local);
            let is_own = |local: &LocalId| {
                count_reads(&self.function.body, *local) == count_reads(&arm.body, *local)
            };
            let is_same =
                fields.len() == arm.bindings.len() && fields.iter().zip(&arm.bindings).all(is_copy);
            if !is_same || !arm.bindings.iter().flatten().all(is_own) {
                return None;
            }
        }
        Some(Term::apply(Op::Cast, self.pure_terms([subject])?, ty.clone()).without_idle_cast())
    }
}

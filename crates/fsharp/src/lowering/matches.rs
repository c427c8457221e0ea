//! Lowers `if`, and `match`, which the compiler has turned into a tree of tests.
//!
//! The tests of one union become one `Match`. The tree reads a case's fields only after testing for
//! it, so each test leaves a fact that those reads use. A list is matched through `Op::Uncons`.

use super::failures::failure;
use super::lowerer::{Fact, Lowered, Lowerer, Role};
use super::values::{Scope, Value};
use crate::typed::{Kind, Term};
use twinfuzz_ir::{Arm, Expr, Literal, Node, Op, Type};

/// What a `Match` looks at for a union or a list. The cases of a list are in an option's order.
fn matched(subject: &Expr) -> Expr {
    match subject.ty.item() {
        Some(item) => {
            let cell = Type::Tuple(vec![item.clone(), subject.ty.clone()]);
            Expr::apply(Op::Uncons, [subject.clone()], Type::option(cell))
        }
        None => subject.clone(),
    }
}

pub fn matching(subject: Expr, arms: Vec<Arm>, otherwise: Option<Expr>, ty: &Type) -> Expr {
    let node = Node::Match(Box::new(subject), arms, otherwise.map(Box::new));
    Expr::new(node, ty.clone())
}

fn count_cases(subject: &Expr) -> Lowered<usize> {
    let count = matched(subject).ty.variants().map(|all| all.len());
    count.ok_or_else(|| format!("a value of the type `{}`", subject.ty))
}

impl<'a> Lowerer<'a> {
    /// Lowers the rule that a `match` has chosen. One that several paths choose is repeated.
    pub fn target(
        &mut self,
        rule: usize,
        given: &'a [Term],
        scope: &Scope<'a>,
    ) -> Lowered<Value<'a>> {
        let Some(Term {
            kind: Kind::Decide(rules),
            parts,
            ..
        }) = scope.decision
        else {
            return Err("a rule outside its `match`".into());
        };
        let mut inner = scope.clone();
        for (variable, term) in rules[rule].iter().zip(given) {
            let value = self.value(term, scope);
            self.bind(variable, value, &mut inner);
        }
        Ok(self.value(&parts[rule + 1], &inner))
    }

    pub fn conditional(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Value<'a>> {
        let [condition, then, otherwise] = &term.parts[..] else {
            return Err("this kind of `if`".into());
        };
        let ty = self.type_of(term, scope);
        let known = if let Kind::IsCase(case) = condition.kind {
            let subject = self.subject(&condition.parts[0], scope)?;
            match self.known_case(&subject) {
                Some((known, _)) => known == case,
                None => {
                    let tested = self.test_case(subject, case, [then, otherwise], scope, &ty);
                    return tested.map(Value::Data);
                }
            }
        } else {
            let condition = self.data(condition, scope)?;
            let Node::Literal(Literal::Bool(known)) = condition.node else {
                let [then, otherwise] = [then, otherwise].map(|it| self.branch(it, scope, &ty));
                let [condition, then, otherwise] = [condition, then?, otherwise?].map(Box::new);
                return Ok(Value::Data(Expr::new(
                    Node::If(condition, then, otherwise),
                    ty,
                )));
            };
            known
        };
        Ok(self.value(if known { then } else { otherwise }, scope))
    }

    fn subject(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Expr> {
        let subject = self.value(term, scope).data()?;
        Ok(self.frame.settle("matched", subject))
    }

    /// The case of the atom and its fields, if they are known here.
    fn known_case(&self, subject: &Expr) -> Option<(usize, Vec<Expr>)> {
        match (&subject.node, &subject.ty) {
            (Node::Variant(case, fields), _) => return Some((*case, fields.clone())),
            (_, Type::Record(_)) => return Some((0, vec![subject.clone().part(0)])),
            _ => {}
        }
        self.frame.facts.iter().find_map(|fact| match fact {
            (other, Fact::Is(case, fields)) if other == subject => Some((*case, fields.clone())),
            _ => None,
        })
    }

    /// Lowers `if subject is case then … else …`.
    fn test_case(
        &mut self,
        subject: Expr,
        case: usize,
        [then, otherwise]: [&'a Term; 2],
        scope: &Scope<'a>,
        ty: &Type,
    ) -> Lowered<Expr> {
        let count = count_cases(&subject)?;
        let is_excluded = |case: usize| {
            let mut facts = self.frame.facts.iter();
            facts.any(|(it, fact)| {
                *it == subject && matches!(fact, Fact::IsNot(not) if *not == case)
            })
        };
        let others = Vec::from_iter((0..count).filter(|it| *it != case && !is_excluded(*it)));
        let mut arms = vec![self.arm(&subject, case, |this, _| this.branch(then, scope, ty))?];
        let mut rest = None;
        if let [last] = others[..] {
            arms.push(self.arm(&subject, last, |this, _| this.branch(otherwise, scope, ty))?);
        } else if !others.is_empty() {
            self.frame.facts.push((subject.clone(), Fact::IsNot(case)));
            let lowered = self.branch(otherwise, scope, ty);
            self.frame.facts.pop();
            let lowered = lowered?;
            match lowered.node {
                Node::Match(same, more, last) if *same == matched(&subject) => {
                    arms.extend(more.into_iter().filter(|arm| arm.variant != case));
                    rest = last.map(|it| *it);
                }
                _ => rest = Some(lowered),
            }
        }
        arms.sort_by_key(|arm| arm.variant);
        // The cases that the tests around this one have ruled out need an arm too.
        let unreachable = || Expr::raise(failure("MatchFailureException"), Vec::new());
        let rest = (arms.len() < count).then(|| rest.unwrap_or_else(unreachable));
        Ok(matching(matched(&subject), arms, rest, ty))
    }

    /// The arm for one case of an atom. `body` is given the case's fields.
    fn arm(
        &mut self,
        subject: &Expr,
        variant: usize,
        body: impl FnOnce(&mut Self, &[Expr]) -> Lowered<Expr>,
    ) -> Lowered<Arm> {
        let is_list = subject.ty.item().is_some();
        let ty = matched(subject).ty;
        let types = ty.variants().and_then(|all| all.into_iter().nth(variant));
        let name = if is_list { "cell" } else { "field" };
        let declare = |ty: &Type| self.frame.declare(name, ty.clone(), Role::Temporary);
        let locals = Vec::from_iter(types.ok_or("this case")?.into_iter().map(declare));
        let fields = match locals[..] {
            [cell] if is_list => [0, 1].map(|at| self.frame.read(cell).part(at)).into(),
            _ => Vec::from_iter(locals.iter().map(|it| self.frame.read(*it))),
        };
        let fact = Fact::Is(variant, fields.clone());
        self.frame.facts.push((subject.clone(), fact));
        let body = body(self, &fields);
        self.frame.facts.pop();
        let body = body?;
        let read = body.read();
        let bindings = locals
            .into_iter()
            .map(|it| read.contains(&it).then_some(it));
        Ok(Arm {
            variant,
            bindings: bindings.collect(),
            body,
        })
    }

    pub fn is_case(&mut self, case: usize, subject: &'a Term, scope: &Scope<'a>) -> Lowered<Expr> {
        let subject = self.subject(subject, scope)?;
        if let Some((known, _)) = self.known_case(&subject) {
            return Ok(Expr::bool(known == case));
        }
        let rest = (count_cases(&subject)? > 1).then(|| Expr::bool(false));
        let arm = self.arm(&subject, case, |_, _| Ok(Expr::bool(true)))?;
        Ok(matching(matched(&subject), vec![arm], rest, &Type::Bool))
    }

    pub fn case_field(
        &mut self,
        case: usize,
        field: usize,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let subject = self.subject(&term.parts[0], scope)?;
        if let Some((_, mut fields)) = self.known_case(&subject).filter(|it| it.0 == case) {
            return Ok(fields.swap_remove(field));
        }
        let ty = self.type_of(term, scope);
        let unknown = self.frame.unknown("a field of another case", ty.clone());
        let rest = (count_cases(&subject)? > 1).then_some(unknown);
        let arm = self.arm(&subject, case, |_, fields| Ok(fields[field].clone()))?;
        Ok(matching(matched(&subject), vec![arm], rest, &ty))
    }
}

//! Lowers blocks, conditions, loops and jumps.
//!
//! An iterator's model is a generator: a function `each` that gives item after item to the body of
//! a `for`. As that is inlined, a chain of adapters becomes one loop over a list, in which all
//! effects and panics happen when they really do.

use super::Translator;
use super::patterns::{Then, fall_back, is_ambiguous, replace_exits};
use super::value::{
    Links, LoopBody, Lowered, Shared, Site, Value, branch, coerced, exit, labeled, sequence,
};
use crate::lowering::resolve::ITERATOR;
use crate::trees::syntax::{Code, Form, Id, Kind, Pattern};
use crate::trees::ty::{Sort, Ty};
use std::rc::Rc;
use twinfuzz_ir::{Arm, Expr, Label, Literal, Node, Type};

fn repeat(condition: Expr, body: Expr) -> Expr {
    Expr::new(Node::While(Box::new(condition), Box::new(body)), Type::UNIT)
}

/// The condition and the body of a `loop` that is a `while`.
fn as_while(id: Id, body: &Code) -> Option<(&Code, &Code)> {
    let [only] = &body.operands[..] else {
        return None;
    };
    let (Kind::If, [condition, then, otherwise]) = (&only.kind, &only.operands[..]) else {
        return None;
    };
    let leaves = matches!(&otherwise.operands[..], [it] if matches!(it.kind, Kind::Break(left) if left == id) && it.operands.is_empty());
    let jumps = condition
        .find(&|it| matches!(it.kind, Kind::Continue(_)))
        .is_some();
    let is_plain = matches!(
        (&body.kind, &otherwise.kind),
        (Kind::Block(None), Kind::Block(None))
    );
    (is_plain && leaves && !jumps && !condition.has_test()).then_some((condition, then))
}

impl Translator<'_, '_> {
    pub(super) fn control(&mut self, code: &Code, ty: &Ty) -> Lowered<Value> {
        let result = self.world.ir(ty);
        Ok(match (&code.kind, &code.operands[..]) {
            (Kind::Block(None), statements) => self.block(statements)?,
            (Kind::Block(Some(id)), statements) => {
                let end = self.label();
                self.frame_mut()
                    .targets
                    .insert(*id, (end, end, result.clone()));
                let value = self.block(statements)?;
                let links = self.join(&value.links, &self.labels[end])?;
                Value {
                    expr: labeled(end, value.expr, result),
                    links,
                }
            }
            (Kind::And | Kind::Or, [left, right]) => {
                let left = self.value(left)?.expr;
                let is_and = matches!(code.kind, Kind::And);
                match self.settled(&left) {
                    Some(flag) if flag == is_and => self.value(right)?,
                    Some(_) => left.into(),
                    None if is_and => left.and(self.value(right)?.expr).into(),
                    None => left.or(self.value(right)?.expr).into(),
                }
            }
            (Kind::If, [condition, then, otherwise @ ..]) => {
                self.conditional(condition, then, otherwise.first(), &result)?
            }
            (Kind::Match, [subject, arms @ ..]) => {
                let mut before = Vec::new();
                let site = self.site(subject, &mut before)?;
                self.arms(&site, arms, &result)?.after(before)
            }
            (Kind::Loop(id), [body]) => self.endless(*id, body, result)?,
            (Kind::For(id, pattern), [iterator, body]) => {
                self.for_loop(*id, pattern, iterator, body)?.into()
            }
            (Kind::Try, [operand]) => self.question_mark(operand, ty)?,
            (Kind::Break(id) | Kind::Continue(id), operands) => {
                let Some((end, next, ty)) = self.frame().targets.get(id).cloned() else {
                    return self.refuse("this jump");
                };
                let value = self.optional(operands.first())?;
                match code.kind {
                    Kind::Break(_) => self.leave(end, value.map(|it| coerced(it, &ty)))?.into(),
                    _ => exit(next, value.expr).into(),
                }
            }
            (Kind::Return, operands) => {
                let value = self.optional(operands.first())?;
                self.give_back(value)?.into()
            }
            _ => return self.refuse("this expression"),
        })
    }

    fn optional(&mut self, code: Option<&Rc<Code>>) -> Lowered<Value> {
        code.map_or(Ok(Expr::unit().into()), |it| self.value(it))
    }

    /// The answer to a model's question about its types. The other branch need not have a model.
    fn settled(&self, condition: &Expr) -> Option<bool> {
        match condition.node {
            Node::Literal(Literal::Bool(flag)) if self.frame().instance.is_model() => Some(flag),
            _ => None,
        }
    }

    fn leave(&mut self, label: Label, value: Value) -> Lowered<Expr> {
        self.labels[label] = self.join(&self.labels[label], &value.links)?;
        Ok(exit(label, value.expr))
    }

    fn give_back(&mut self, value: Value) -> Lowered<Expr> {
        let value = value.map(|it| coerced(it, &self.world.ir(&self.frame().result)));
        if let Some(end) = self.frame().end {
            return self.leave(end, value);
        }
        self.check_returned(&value.links)?;
        Ok(Expr::new(Node::Return(Box::new(value.expr)), Type::Never))
    }

    fn block(&mut self, statements: &[Rc<Code>]) -> Lowered<Value> {
        let mut before = Vec::new();
        let is_message = std::mem::take(&mut self.is_message);
        for (at, statement) in statements.iter().enumerate() {
            let is_last = at + 1 == statements.len();
            self.is_message = is_message && is_last;
            let value = match (&statement.kind, &statement.operands[..]) {
                (Kind::Let(pattern), operands) => {
                    let at = self.location(statement.span);
                    self.declaration(pattern, operands)?.located(at).into()
                }
                _ => self.value(statement)?,
            };
            if is_last || value.expr.ty == Type::Never {
                return Ok(Value {
                    expr: Expr::block([before, vec![value.expr]].concat()),
                    ..value
                });
            }
            before.push(value.expr);
        }
        Ok(Expr::unit().into())
    }

    fn declaration(&mut self, pattern: &Pattern, operands: &[Rc<Code>]) -> Lowered<Expr> {
        let mut before = Vec::new();
        let is_name = matches!(&pattern.form, Form::Binding(it) if !it.borrows_mutably)
            && pattern.parts.is_empty();
        let site = match operands.first() {
            None => return self.declare_unset(pattern).map(|()| Expr::unit()),
            Some(value) if is_name => {
                let value = self.value(value)?;
                self.store("value", value, self.ir(&pattern.ty), &mut before)
            }
            Some(value) => self.site(value, &mut before)?,
        };
        let Some(otherwise) = operands.get(1) else {
            return Ok(sequence(before, self.bind(&site, pattern)?));
        };
        let failure = self.label();
        let bound = self.bind_or(&site, pattern, Some(failure))?;
        let otherwise = self.value(otherwise)?.expr;
        Ok(sequence(
            before,
            fall_back(bound, failure, otherwise, self.label(), &Type::UNIT),
        ))
    }

    fn conditional(
        &mut self,
        condition: &Code,
        then: &Code,
        otherwise: Option<&Rc<Code>>,
        ty: &Type,
    ) -> Lowered<Value> {
        let failure = self.label();
        let first = if condition.has_test() {
            self.provided(condition, failure, ty, &mut |this| this.value(then))?
        } else {
            let is_message = std::mem::take(&mut self.is_message);
            let condition = self.value(condition)?.expr;
            self.is_message = is_message;
            match self.settled(&condition) {
                Some(true) => return self.value(then),
                Some(false) => return self.optional(otherwise),
                None => self
                    .value(then)?
                    .map(|it| branch(condition, it, exit(failure, Expr::unit()), ty.clone())),
            }
        };
        let second = self.optional(otherwise)?;
        let links = self.join(&first.links, &second.links)?;
        Ok(Value {
            expr: fall_back(first.expr, failure, second.expr, self.label(), ty),
            links,
        })
    }

    /// Runs `then` if the condition holds, with the names that it binds, and else leaves to `failure`.
    pub(super) fn provided(
        &mut self,
        condition: &Code,
        failure: Label,
        ty: &Type,
        then: Then<'_>,
    ) -> Lowered<Value> {
        match (&condition.kind, &condition.operands[..]) {
            (Kind::Test(pattern), [subject]) => {
                let mut before = Vec::new();
                let site = self.site(subject, &mut before)?;
                // Unlike a guard, a later condition that fails does not lead to the next choice.
                let unmatched = if is_ambiguous(pattern) {
                    self.label()
                } else {
                    failure
                };
                let mut value = self.matching(&[(site, pattern)], Some(unmatched), ty, then)?;
                if unmatched != failure {
                    replace_exits(&mut value.expr, unmatched, &exit(failure, Expr::unit()), ty);
                }
                Ok(value.after(before))
            }
            (Kind::And, [left, right]) if condition.has_test() => {
                self.provided(left, failure, ty, &mut |this| {
                    this.provided(right, failure, ty, then)
                })
            }
            _ => {
                let condition = self.value(condition)?.expr;
                Ok(then(self)?.map(|it| super::patterns::guarded(condition, it, failure, ty)))
            }
        }
    }

    fn endless(&mut self, id: Id, body: &Code, ty: Type) -> Lowered<Value> {
        let (end, next) = (self.label(), self.label());
        self.frame_mut().targets.insert(id, (end, next, ty.clone()));
        let (condition, body) = match as_while(id, body) {
            Some((condition, body)) => (self.value(condition)?.expr, body),
            None => (Expr::bool(true), body),
        };
        let round = labeled(next, self.value(body)?.expr, Type::UNIT);
        let expr = labeled(end, self.placed(repeat(condition, round)), ty);
        Ok(Value {
            expr,
            links: self.labels[end].clone(),
        })
    }

    fn for_loop(
        &mut self,
        id: Id,
        pattern: &Pattern,
        iterator: &Code,
        code: &Rc<Code>,
    ) -> Lowered<Expr> {
        let (frame, end) = (self.current, self.label());
        let body = Rc::new(LoopBody {
            frame,
            id,
            pattern: pattern.clone(),
            code: code.clone(),
            end,
        });
        // A model's list is its own iterator.
        let iterator = if iterator.ty.is("#Items") {
            &iterator.operands[1]
        } else {
            iterator
        };
        let (source, item) = (self.ty(&iterator.ty), self.ty(&pattern.ty));
        let mut before = Vec::new();
        let value = self.value(iterator)?;
        let state = self.store("items", value, self.world.ir(&source), &mut before);
        let reference = (
            Value::reference(state.clone()),
            Ty::plain("&mut", [source.clone()]),
        );
        let whole = if source.is("#List") {
            let local = self.local("item", self.world.ir(&item), false);
            let links = self.foreign_links(&item, Vec::new());
            let round = self.round(&body, &Site::of(local, links))?;
            let list = self.read(&state).expr;
            self.placed(Expr::new(
                Node::For(local, Box::new(list), Box::new(round)),
                Type::UNIT,
            ))
        } else {
            let emit = Value {
                expr: Expr::unit(),
                links: Links::LoopBody(Shared(body.clone())),
            };
            let arguments = vec![
                reference.clone(),
                (emit, Ty::plain("#Emit", [item.clone()])),
            ];
            match self.call_model("iterator::each", std::slice::from_ref(&source), arguments) {
                Ok(whole) => whole.expr,
                Err(refusal) if self.frame().instance.is_model() => return Err(refusal),
                Err(_) => self.pulling(&body, reference, &item)?,
            }
        };
        Ok(sequence(before, labeled(end, whole, Type::UNIT)))
    }

    /// A loop that calls `next`, for an iterator that has no model.
    fn pulling(&mut self, body: &LoopBody, iterator: (Value, Ty), item: &Ty) -> Lowered<Expr> {
        let next = Ty::new(
            Sort::Function,
            &format!("{ITERATOR}::next"),
            iterator.1.args.clone(),
        );
        let pulled = self.call_function(
            &next,
            vec![iterator],
            &Ty::plain("std::option::Option", [item.clone()]),
        )?;
        let local = self.local("item", self.world.ir(item), false);
        let round = self.round(body, &Site::of(local, pulled.links.part(Type::SOME, 0)))?;
        let arm = Arm {
            variant: Type::SOME,
            bindings: vec![Some(local)],
            body: round,
        };
        let stop = Some(Box::new(exit(body.end, Expr::unit())));
        let choice = Expr::new(
            Node::Match(Box::new(pulled.expr), vec![arm], stop),
            Type::UNIT,
        );
        Ok(self.placed(repeat(Expr::bool(true), choice)))
    }

    /// One round of a `for`, in the frame that it is written in.
    pub(super) fn round(&mut self, body: &LoopBody, item: &Site) -> Lowered<Expr> {
        let next = self.label();
        let inner = std::mem::replace(&mut self.current, body.frame);
        self.frame_mut()
            .targets
            .insert(body.id, (body.end, next, Type::UNIT));
        let lowered = self
            .bind(item, &body.pattern)
            .and_then(|bound| Ok(vec![bound, self.value(&body.code)?.expr]));
        self.current = inner;
        Ok(labeled(next, Expr::block(lowered?), Type::UNIT))
    }

    fn question_mark(&mut self, operand: &Code, ty: &Ty) -> Lowered<Value> {
        let (subject, from) = (self.value(operand)?, self.ty(&operand.ty));
        let result = self.frame().result.clone();
        let (good, bindings, failed) = match (from.view(), result.view()) {
            (("std::option::Option", _), ("std::option::Option", _)) => (
                Type::SOME,
                Vec::new(),
                self.make(&result, Type::NONE, Vec::new())?,
            ),
            (("std::result::Result", [_, error]), ("std::result::Result", [_, wanted])) => {
                let local = self.local("error", self.world.ir(error), false);
                let value = self.read(&Site::of(local, subject.links.part(Type::ERR, 0)));
                let convert = Ty::new(
                    Sort::Function,
                    "core::convert::From::from",
                    [wanted.clone(), error.clone()],
                );
                self.is_message = true;
                let converted =
                    self.call_function(&convert, vec![(value, error.clone())], wanted)?;
                (
                    Type::OK,
                    vec![Some(local)],
                    self.make(&result, Type::ERR, vec![(converted, wanted.clone())])?,
                )
            }
            _ => return self.refuse(format!("`?` on `{from}`")),
        };
        let ty = self.world.ir(ty);
        let local = self.local("value", ty.clone(), false);
        let arms = vec![
            Arm {
                variant: good,
                bindings: vec![Some(local)],
                body: Expr::local(local, &self.locals),
            },
            Arm {
                variant: 1 - good,
                bindings,
                body: self.give_back(failed)?,
            },
        ];
        let links = subject.links.part(good, 0);
        Ok(Value {
            expr: Expr::new(Node::Match(Box::new(subject.expr), arms, None), ty),
            links,
        })
    }
}

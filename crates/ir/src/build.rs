//! Constructors that work out an expression's type, for code that writes programs.

use crate::{Expr, Failure, Literal, Local, LocalId, Location, Node, Op, Place, Type};
use num_bigint::BigInt;
use std::sync::Arc;

impl Expr {
    pub fn new(node: Node, ty: Type) -> Self {
        Self { node, ty, at: None }
    }

    pub fn located(self, at: Option<Location>) -> Self {
        Self { at, ..self }
    }

    pub fn unit() -> Self {
        Self::new(Node::Make(Vec::new()), Type::UNIT)
    }

    pub fn bool(flag: bool) -> Self {
        Self::new(Node::Literal(Literal::Bool(flag)), Type::Bool)
    }

    pub fn int(number: impl Into<BigInt>) -> Self {
        Self::new(Node::Literal(Literal::Int(number.into())), Type::Int)
    }

    pub fn text(text: &str) -> Self {
        Self::new(Node::Literal(Literal::Text(text.to_owned())), Type::text())
    }

    pub fn local(local: LocalId, locals: &[Local]) -> Self {
        Self::new(Node::Local(local), locals[local].ty.clone())
    }

    pub fn apply(op: Op, operands: impl Into<Vec<Self>>, ty: Type) -> Self {
        Self::new(Node::Apply(op, operands.into()), ty)
    }

    /// Applies an operator that gives a boolean.
    pub fn test(op: Op, operands: impl Into<Vec<Self>>) -> Self {
        Self::apply(op, operands, Type::Bool)
    }

    /// `self` must be a tuple or record with such a part.
    pub fn part(self, index: usize) -> Self {
        let parts = self.ty.parts().expect("only tuples and records have parts");
        let ty = parts[index].clone();
        Self::new(Node::Part(Box::new(self), index), ty)
    }

    pub fn assign(local: LocalId, value: Self) -> Self {
        let steps = Vec::new();
        Self::new(
            Node::Assign(Place { local, steps }, Box::new(value)),
            Type::UNIT,
        )
    }

    pub fn block(statements: impl Into<Vec<Self>>) -> Self {
        let statements = statements.into();
        let ty = statements.last().map_or(Type::UNIT, |it| it.ty.clone());
        Self::new(Node::Block(statements), ty)
    }

    /// Its type is that of the branch which accepts the other.
    pub fn branch(condition: Self, then: Self, otherwise: Self) -> Self {
        let wider = if then.ty.accepts(&otherwise.ty) {
            &then
        } else {
            &otherwise
        };
        let ty = wider.ty.clone();
        let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
        Self::new(Node::If(condition, then, otherwise), ty)
    }

    /// `other` runs only if `self` is true.
    pub fn and(self, other: Self) -> Self {
        Self::branch(self, other, Self::bool(false))
    }

    /// `other` runs only if `self` is false.
    pub fn or(self, other: Self) -> Self {
        Self::branch(self, Self::bool(true), other)
    }

    pub fn raise(failure: Arc<Failure>, fields: Vec<Self>) -> Self {
        Self::new(Node::Raise(failure, fields), Type::Never)
    }
}

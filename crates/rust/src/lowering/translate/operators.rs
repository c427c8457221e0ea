//! Lowers the built-in operators and casts, with their checks for overflow.

use super::value::{Lowered, Value, branch, coerced, sequence, when};
use super::{Translator, overflow, panic};
use crate::lowering::simplify::integer;
use crate::trees::syntax::{Code, Kind};
use crate::trees::ty::Ty;
use num_bigint::BigInt;
use twinfuzz_ir::{Argument, Arm, Effect, Expr, Literal, Node, Op, Type, Width};

pub fn comparison(name: &str) -> Option<Op> {
    Some(match name {
        "Eq" => Op::Equal,
        "Ne" => Op::NotEqual,
        "Lt" => Op::Less,
        "Le" => Op::LessEqual,
        "Gt" => Op::Greater,
        "Ge" => Op::GreaterEqual,
        _ => return None,
    })
}

/// Applies an exact operator, and makes its result fit the type by `fit`.
fn exact(op: Op, operands: impl Into<Vec<Expr>>, fit: fn(Width) -> Op, ty: &Type) -> Expr {
    let result = Expr::apply(op, operands, Type::Int);
    match ty {
        Type::Fixed(width) => Expr::apply(fit(*width), [result], ty.clone()),
        _ => result,
    }
}

fn number(value: impl Into<BigInt>, ty: &Type) -> Expr {
    Expr {
        ty: ty.clone(),
        ..Expr::int(value)
    }
}

fn as_number(flag: Expr, ty: &Type) -> Expr {
    branch(flag, number(1, ty), number(0, ty), ty.clone())
}

/// An integer as another integer type, with the bits that fit.
fn wrapped(value: Expr, ty: &Type) -> Expr {
    let bounds = integer(&value)
        .map(|it| (it.clone(), it.clone()))
        .or(value.ty.bounds());
    match (ty, bounds) {
        (Type::Fixed(width), Some((min, max))) if width.holds(&min) && width.holds(&max) => {
            coerced(value, ty)
        }
        (Type::Fixed(width), _) => Expr::apply(Op::Wrap(*width), [value], ty.clone()),
        _ => coerced(value, ty),
    }
}

impl Translator<'_, '_> {
    pub(super) fn operation(&mut self, code: &Code, ty: &Ty) -> Lowered<Expr> {
        let mut before = Vec::new();
        let last = match (&code.kind, &code.operands[..]) {
            (Kind::Unary(name), [operand]) => {
                let operand = self.value(operand)?.expr;
                self.unary(name, operand, ty)?
            }
            (Kind::Binary(name), [left, right]) => {
                let operands = [self.value(left)?.expr, self.value(right)?.expr];
                self.binary(name, operands, &self.ty(&left.ty))?
            }
            (Kind::Cast, [source]) => {
                let value = self.value(source)?.expr;
                self.cast(value, &self.ty(&source.ty), ty)?
            }
            // The right side runs first.
            (Kind::Assign | Kind::Update(_), [place, right]) => {
                let value = self.value(right)?;
                let new = self.store("value", value, self.ir(&right.ty), &mut before);
                let mut value = self.read(&new);
                let site = self.site(place, &mut before)?;
                // A variable that is not `mut` is given its first value.
                if !matches!(&place.kind, Kind::Variable(id) if !self.frame().mutable.contains(id))
                {
                    let ty = self.ty(&place.ty);
                    before.extend(self.dropping("an assignment to", &ty, &[&site, &new]));
                }
                if let Kind::Update(name) = &code.kind {
                    let old = self.read(&site).expr;
                    value = self
                        .binary(name, [old, value.expr], &self.ty(&place.ty))?
                        .into();
                }
                self.assign(&site, value)?
            }
            _ => return self.refuse("this operator"),
        };
        Ok(sequence(before, last))
    }

    pub(super) fn unary(&self, name: &str, operand: Expr, ty: &Ty) -> Lowered<Expr> {
        let ty = self.world.ir(ty);
        Ok(match (name, &ty) {
            ("Not", Type::Bool) => match operand.node {
                Node::Literal(Literal::Bool(flag)) => Expr::bool(!flag),
                _ => Expr::test(Op::Not, [operand]),
            },
            ("Not", Type::Fixed(width)) => {
                let ones = if width.signed {
                    BigInt::from(-1)
                } else {
                    Width::max(*width)
                };
                Expr::apply(Op::Subtract, [number(ones, &ty), operand], ty)
            }
            ("Neg", Type::Float(_)) => Expr::apply(Op::Negate, [operand], ty),
            ("Neg", Type::Fixed(_) | Type::Int) => exact(Op::Negate, [operand], Op::Checked, &ty),
            _ => return self.refuse(format!("the operator `{name}`")),
        })
    }

    /// `ty` is that of the left operand.
    pub(super) fn binary(&mut self, name: &str, operands: [Expr; 2], ty: &Ty) -> Lowered<Expr> {
        if !ty.is_scalar() {
            return self.refuse(format!("an operator on `{ty}`"));
        }
        let ty = self.world.ir(ty);
        if let Some(op) = comparison(name) {
            let is_order = ty == Type::Bool && !matches!(op, Op::Equal | Op::NotEqual);
            let operands = operands.map(|it| {
                if is_order {
                    as_number(it, &Type::Int)
                } else {
                    it
                }
            });
            return Ok(Expr::test(op, operands));
        }
        let op = match name {
            "Add" => Op::Add,
            "Sub" => Op::Subtract,
            "Mul" => Op::Multiply,
            "Div" if matches!(ty, Type::Float(_)) => Op::Divide,
            "Rem" if matches!(ty, Type::Float(_)) => {
                let (reason, arguments) = (
                    "`%` on floats".to_owned(),
                    operands.map(Argument::Value).into(),
                );
                return Ok(self.unknown(reason, format!("{ty} %"), Effect::Pure, arguments, ty));
            }
            "Div" | "Rem" => return Ok(self.division(name == "Div", operands, &ty)),
            "Shl" | "Shr" => return Ok(self.shift(name == "Shl", operands, &ty)),
            "BitAnd" => Op::BitAnd,
            "BitOr" => Op::BitOr,
            "BitXor" => Op::BitXor,
            _ => return self.refuse(format!("the operator `{name}`")),
        };
        Ok(match (op, &ty) {
            (Op::BitXor, Type::Bool) => Expr::test(Op::NotEqual, operands),
            (_, Type::Bool) => {
                let mut before = Vec::new();
                let [left, right] = operands.map(|it| self.fixed("operand", it, &mut before));
                sequence(
                    before,
                    if op == Op::BitAnd {
                        left.and(right)
                    } else {
                        left.or(right)
                    },
                )
            }
            (Op::Add | Op::Subtract | Op::Multiply, Type::Fixed(_)) => {
                exact(op, operands, Op::Checked, &ty)
            }
            _ => Expr::apply(op, operands, ty),
        })
    }

    /// Its panics are the same with and without overflow checks. A model checks its own divisors.
    fn division(&mut self, is_quotient: bool, operands: [Expr; 2], ty: &Type) -> Expr {
        let is_signed = !matches!(ty, Type::Fixed(Width { signed: false, .. }));
        let op = match (is_quotient, is_signed) {
            (true, true) => Op::TruncateDivide,
            (false, true) => Op::TruncateRemainder,
            (true, false) => Op::FloorDivide,
            (false, false) => Op::FloorRemainder,
        };
        let is_safe = integer(&operands[1]).is_some_and(|it| *it > BigInt::ZERO);
        let (Type::Fixed(width), false) = (ty, is_safe) else {
            return Expr::apply(op, operands, ty.clone());
        };
        let mut before = Vec::new();
        let [dividend, divisor] = operands;
        let (dividend, divisor) = (
            self.fixed("dividend", dividend, &mut before),
            self.fixed("divisor", divisor, &mut before),
        );
        let is = |operand: &Expr, value: BigInt| {
            Expr::test(Op::Equal, [operand.clone(), Expr::int(value)])
        };
        let mut fails = is(&divisor, BigInt::ZERO);
        if is_signed {
            fails = fails.or(is(&dividend, Width::min(*width)).and(is(&divisor, BigInt::from(-1))));
        }
        before.push(when(fails, panic()));
        sequence(before, Expr::apply(op, [dividend, divisor], ty.clone()))
    }

    fn shift(&mut self, is_left: bool, mut operands: [Expr; 2], ty: &Type) -> Expr {
        let mut before = Vec::new();
        if let Type::Fixed(width) = ty
            && !integer(&operands[1])
                .is_some_and(|it| (BigInt::ZERO..width.bits.into()).contains(it))
        {
            operands = operands.map(|it| self.fixed("operand", it, &mut before));
            let test = |op, limit| Expr::test(op, [operands[1].clone(), Expr::int(limit)]);
            let is_outside = test(Op::Less, 0).or(test(Op::GreaterEqual, width.bits));
            before.push(when(is_outside, overflow()));
        }
        let shifted = match is_left {
            true => exact(Op::ShiftLeft, operands, Op::Wrap, ty),
            false => Expr::apply(Op::ShiftRight, operands, ty.clone()),
        };
        sequence(before, shifted)
    }

    /// What `as` does.
    pub(super) fn cast(&mut self, value: Expr, from: &Ty, to: &Ty) -> Lowered<Expr> {
        let ty = self.world.ir(to);
        Ok(match self.world.ir(from) {
            Type::Enum(_) if to.is_scalar() => wrapped(self.discriminant(value, from)?, &ty),
            _ if !from.is_scalar() || !to.is_scalar() => {
                return self.refuse(format!("the cast of `{from}` to `{to}`"));
            }
            _ if from == to => value,
            Type::Bool if to.precision().is_some() => {
                Expr::apply(Op::ToFloat, [as_number(value, &Type::Int)], ty)
            }
            Type::Bool => as_number(value, &ty),
            _ if to.precision().is_some() => Expr::apply(Op::ToFloat, [value], ty),
            Type::Float(_) => {
                let arguments = vec![(Value::from(value), from.clone())];
                self.call_model("convert::saturate", &[from.clone(), to.clone()], arguments)?
                    .expr
            }
            _ => wrapped(value, &ty),
        })
    }

    /// The number of an enum's variant.
    pub(super) fn discriminant(&mut self, value: Expr, ty: &Ty) -> Lowered<Expr> {
        let (Some(defined), Type::Enum(_)) = (self.world.definition(ty), &value.ty) else {
            return self.refuse(format!("the variants of `{ty}`"));
        };
        let mut arms = Vec::new();
        let (mut base, mut offset) = (None, if ty.is("std::cmp::Ordering") { -1 } else { 0 });
        for (variant, defined) in defined.variants.iter().enumerate() {
            if let Some(path) = &defined.discriminant {
                let instance = self.world.instance(path, &[]);
                let instance =
                    instance.ok_or_else(|| self.refusal(format!("the numbers of `{ty}`")))?;
                (base, offset) = (Some(self.run(&instance, Vec::new())?.expr), 0);
            }
            let body = match base.clone() {
                Some(base) if offset == 0 => base,
                Some(base) => Expr::apply(Op::Add, [base, Expr::int(offset)], Type::Int),
                None => Expr::int(offset),
            };
            arms.push(Arm {
                variant,
                bindings: vec![None; defined.fields.len()],
                body,
            });
            offset += 1;
        }
        Ok(Expr::new(
            Node::Match(Box::new(value), arms, None),
            Type::Int,
        ))
    }
}

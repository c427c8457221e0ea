//! Arithmetic, as .NET does it: integers wrap unless the operator is one of `Checked`.

use super::exceptions::raise_if;
use super::lowerer::{Lowered, Lowerer};
use super::terms::{constant, float, integer};
use super::types::INT;
use num_bigint::BigInt;
use twinfuzz_ir::{Expr, Literal, Node, Op, Rounding, Type, Width};

const OVERFLOW: &str = "OverflowException";

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int | Type::Fixed(_) | Type::Float(_))
}

pub fn wrapped(exact: Expr, width: Width) -> Expr {
    Expr::apply(Op::Wrap(width), [exact], Type::Fixed(width))
}

impl Lowerer<'_> {
    /// Lowers the function of this name in `Operators` or `Checked`, or gives `None` if it is no
    /// arithmetic on such operands.
    pub fn arithmetic(
        &mut self,
        name: &str,
        operands: Vec<Expr>,
        is_checked: bool,
    ) -> Lowered<Option<Expr>> {
        let Some(ty) = operands.first().map(|it| it.ty.clone()).filter(is_number) else {
            return Ok(None);
        };
        let is_float = matches!(ty, Type::Float(_));
        let is_narrow = matches!(ty, Type::Fixed(width) if width.bits < 32);
        let are_alike = operands.iter().all(|it| it.ty == ty);
        let apply = |op, operands| Expr::apply(op, operands, ty.clone());
        Ok(Some(match (name, operands.len()) {
            ("op_LeftShift", 2) if !is_float => self.shift(Op::ShiftLeft, operands),
            ("op_RightShift", 2) if !is_float => self.shift(Op::ShiftRight, operands),
            ("pown", 2) => self.power(operands),
            _ if !are_alike => return Ok(None),
            ("op_Addition", 2) => self.overflowing(Op::Add, operands, is_checked),
            ("op_Subtraction", 2) => self.overflowing(Op::Subtract, operands, is_checked),
            ("op_Multiply", 2) => self.overflowing(Op::Multiply, operands, is_checked),
            // F#'s library does not check this one at the operand's width.
            ("op_UnaryNegation", 1) if is_checked && is_narrow => return Ok(None),
            ("op_UnaryNegation", 1) => self.overflowing(Op::Negate, operands, is_checked),
            ("abs", 1) => self.overflowing(Op::Abs, operands, true),
            ("op_Division", 2) if is_float => apply(Op::Divide, operands),
            ("sqrt", 1) if is_float => apply(Op::SquareRoot, operands),
            ("floor", 1) if is_float => apply(Op::Round(Rounding::Down), operands),
            ("ceil", 1) if is_float => apply(Op::Round(Rounding::Up), operands),
            ("truncate", 1) if is_float => apply(Op::Round(Rounding::TowardZero), operands),
            ("round", 1) if is_float => apply(Op::Round(Rounding::NearestEven), operands),
            ("op_Exponentiation", 2) if is_float => whole_power(operands)?,
            _ if is_float => return Ok(None),
            ("op_Division", 2) => self.divide(Op::TruncateDivide, operands),
            ("op_Modulus", 2) => self.divide(Op::TruncateRemainder, operands),
            ("op_BitwiseAnd", 2) => apply(Op::BitAnd, operands),
            ("op_BitwiseOr", 2) => apply(Op::BitOr, operands),
            ("op_ExclusiveOr", 2) => apply(Op::BitXor, operands),
            ("op_LogicalNot", 1) => {
                let ones = match ty {
                    Type::Fixed(width) if !width.signed => width.max(),
                    _ => BigInt::from(-1),
                };
                apply(Op::Subtract, [vec![Expr::int(ones)], operands].concat())
            }
            ("max", 2) => apply(Op::Max, operands),
            ("min", 2) => apply(Op::Min, operands),
            _ => return Ok(None),
        }))
    }

    /// Applies an operator whose exact result may not fit the type of its operands.
    fn overflowing(&mut self, op: Op, operands: Vec<Expr>, is_checked: bool) -> Expr {
        let ty = operands[0].ty.clone();
        let Type::Fixed(width) = ty else {
            return Expr::apply(op, operands, ty);
        };
        let exact = Expr::apply(op, operands, Type::Int);
        if is_checked {
            self.checked(exact, width)
        } else {
            wrapped(exact, width)
        }
    }

    /// The integer, which raises an `OverflowException` if it does not fit.
    pub fn checked(&mut self, exact: Expr, width: Width) -> Expr {
        let exact = self.frame.settle("exact", exact);
        let beyond = |op, bound| Expr::test(op, [exact.clone(), Expr::int(bound)]);
        let is_outside = beyond(Op::Less, width.min()).or(beyond(Op::Greater, width.max()));
        self.frame.emit(raise_if(is_outside, OVERFLOW));
        Expr::apply(Op::Cast, [exact], Type::Fixed(width))
    }

    fn divide(&mut self, op: Op, mut operands: Vec<Expr>) -> Expr {
        let ty = operands[0].ty.clone();
        let is_harmless = |divisor: &BigInt| *divisor != 0.into() && *divisor != (-1).into();
        if constant(&operands[1]).is_some_and(is_harmless) {
            return Expr::apply(op, operands, ty);
        }
        let dividend = self.frame.settle("dividend", operands.remove(0));
        let divisor = self.frame.settle("divisor", operands.remove(0));
        let equals =
            |operand: &Expr, number| Expr::test(Op::Equal, [operand.clone(), Expr::int(number)]);
        let is_zero = equals(&divisor, BigInt::ZERO);
        self.frame.emit(raise_if(is_zero, "DivideByZeroException"));
        match ty {
            // These are divided as `int`, and the result is cut.
            Type::Fixed(width) if width.signed && width.bits < 32 => {
                return wrapped(Expr::apply(op, [dividend, divisor], Type::Int), width);
            }
            Type::Fixed(width) if width.signed => {
                let overflows = equals(&dividend, width.min()).and(equals(&divisor, (-1).into()));
                self.frame.emit(raise_if(overflows, OVERFLOW));
            }
            _ => {}
        }
        Expr::apply(op, [dividend, divisor], ty)
    }

    fn shift(&mut self, op: Op, mut operands: Vec<Expr>) -> Expr {
        let (number, amount) = (operands.remove(0), operands.remove(0));
        let Type::Fixed(width) = number.ty else {
            return self.for_natural(op, number, amount, "a shift by a negative amount");
        };
        let amount = match constant(&amount) {
            Some(known) => Expr::int(known & BigInt::from(width.bits - 1)),
            None => Expr::apply(Op::FloorRemainder, [amount, Expr::int(width.bits)], INT),
        };
        match op {
            Op::ShiftLeft => wrapped(Expr::apply(op, [number, amount], Type::Int), width),
            _ => Expr::apply(op, [number, amount], Type::Fixed(width)),
        }
    }

    /// `pown`, which checks for overflow.
    fn power(&mut self, mut operands: Vec<Expr>) -> Expr {
        let (base, exponent) = (operands.remove(0), operands.remove(0));
        let ty = base.ty.clone();
        let power = self.for_natural(Op::Power, base, exponent, "a negative power");
        match ty {
            Type::Fixed(width) => self.checked(power, width),
            _ => power,
        }
    }

    /// Applies an operator that is modelled only where its second operand is not negative. An
    /// integer result is exact.
    fn for_natural(&mut self, op: Op, first: Expr, second: Expr, reason: &str) -> Expr {
        let ty = match &first.ty {
            Type::Fixed(_) => Type::Int,
            other => other.clone(),
        };
        if constant(&second).is_some_and(|it| *it >= BigInt::ZERO) {
            return Expr::apply(op, [first, second], ty);
        }
        let first = self.frame.settle("number", first);
        let second = self.frame.settle("amount", second);
        let is_natural = Expr::test(Op::GreaterEqual, [second.clone(), Expr::int(0)]);
        let value = Expr::apply(op, [first, second], ty);
        self.frame.guard(is_natural, value, reason)
    }
}

/// `**` with an exponent that is written as a whole number.
fn whole_power(mut operands: Vec<Expr>) -> Lowered<Expr> {
    let exponent = match operands[1].node {
        Node::Literal(Literal::Float(bits)) => f64::from_bits(bits),
        _ => f64::NAN,
    };
    if exponent != f64::from(exponent as u8) {
        return Err("`**` with an exponent that is no small whole constant".into());
    }
    let base = operands.swap_remove(0);
    let ty = base.ty.clone();
    Ok(Expr::apply(
        Op::Power,
        [base, Expr::int(exponent as u8)],
        ty,
    ))
}

/// A whole number of any numeric type.
pub fn number(value: u8, ty: &Type) -> Option<Expr> {
    match ty {
        Type::Float(_) => Some(float(value.into(), ty)),
        _ => is_number(ty).then(|| integer(value, ty)),
    }
}

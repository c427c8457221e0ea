//! F#'s structural equality and order.

use super::conversions::number_of;
use super::lowerer::{Lowered, Lowerer};
use crate::typed::types::{SEQUENCE, Ty};
use num_bigint::BigInt;
use twinfuzz_ir::{Expr, Op, Type};

/// The operator of the function of this name.
pub fn comparison(name: &str) -> Option<Op> {
    Some(match name {
        "op_Equality" => Op::Equal,
        "op_Inequality" => Op::NotEqual,
        "op_LessThan" => Op::Less,
        "op_LessThanOrEqual" => Op::LessEqual,
        "op_GreaterThan" => Op::Greater,
        "op_GreaterThanOrEqual" => Op::GreaterEqual,
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// Compares two operands of the type `ty`.
    pub fn compare(&self, op: Op, operands: Vec<Expr>, ty: &Ty) -> Lowered<Expr> {
        let is_special = |ty: &Ty| {
            ty.is(SEQUENCE)
                || self
                    .types
                    .declaration(ty)
                    .is_some_and(|it| !it.is_structural)
        };
        let lowered = self.types.lowered(ty);
        let is_opaque = lowered.contains(&|it| matches!(it, Type::Opaque(_)));
        // F#'s lists and options declare a comparison of their own, which is the structural one.
        let is_custom =
            |ty: &Ty| is_special(ty) && !ty.name().is_some_and(|it| it.starts_with("Microsoft."));
        if is_opaque || is_custom(ty) || self.types.holds(ty, &is_custom) {
            return Err(format!("the comparison of `{ty}`, which is not structural"));
        }
        if matches!(op, Op::Equal | Op::NotEqual) {
            return Ok(Expr::test(op, operands));
        }
        let ranks = operands.into_iter().map(|it| self.rank(it, ty));
        let ranks: Option<Vec<_>> = ranks.collect();
        Ok(Expr::test(
            op,
            ranks.ok_or_else(|| format!("the order of `{ty}`"))?,
        ))
    }

    /// The number by which the value is ordered, if there is such.
    fn rank(&self, value: Expr, ty: &Ty) -> Option<Expr> {
        match &value.ty {
            Type::Int | Type::Fixed(_) | Type::Char | Type::Float(_) => Some(value),
            Type::Bool => Some(Expr::branch(value, Expr::int(1), Expr::int(0))),
            Type::Enum(of) if of.variants.iter().all(|it| it.fields.is_empty()) => {
                let by_position = (0..of.variants.len()).map(BigInt::from).collect();
                Some(number_of(
                    value,
                    self.types.constants(ty).unwrap_or(by_position),
                ))
            }
            _ => None,
        }
    }
}

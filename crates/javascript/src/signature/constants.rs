//! Computes the constants that types depend on: defaults, and the values of an enum's members.

use super::types::Literal;
use oxc_ast::ast::{BinaryOperator, Expression, UnaryOperator};
use serde_json::Value as Json;

/// The value of a literal, or of an enum's member that is computed from `earlier` ones.
pub fn constant(value: &Expression<'_>, earlier: &[Literal]) -> Option<Json> {
    let member = |name: &str| Some(earlier.iter().find(|it| it.name == name)?.value.clone());
    match value.get_inner_expression() {
        Expression::StringLiteral(it) => Some(it.value.as_str().into()),
        Expression::BooleanLiteral(it) => Some(it.value.into()),
        Expression::NumericLiteral(it) => it.value.to_string().parse().ok(),
        Expression::Identifier(it) => member(&it.name),
        Expression::StaticMemberExpression(it) => member(&it.property.name),
        Expression::UnaryExpression(it) if it.operator == UnaryOperator::UnaryNegation => {
            format!("-{}", constant(&it.argument, earlier)?)
                .parse()
                .ok()
        }
        Expression::BinaryExpression(it) => {
            let operand = |it| i32::try_from(constant(it, earlier)?.as_i64()?).ok();
            let (left, right) = (operand(&it.left)?, operand(&it.right)?);
            Some(Json::from(match it.operator {
                BinaryOperator::ShiftLeft => left.wrapping_shl(right as u32),
                BinaryOperator::BitwiseOR => left | right,
                BinaryOperator::Addition => left.checked_add(right)?,
                BinaryOperator::Multiplication => left.checked_mul(right)?,
                _ => return None,
            }))
        }
        _ => None,
    }
}

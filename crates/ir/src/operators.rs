//! The primitive operators, and what each computes. All else is built from them.

use crate::{Datum, Precision, Type, Width};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// The interpreter gives up on a list or an integer that would be larger, in items or in bits.
const LARGEST: usize = 1 << 20;

/// Integer operators are exact, whatever the types of their operands. Float operators are IEEE's,
/// on operands of one precision.
///
/// Where an operator *needs* something, lowering tests for it first and raises the language's own
/// failure. The result's type is the expression's, and the value must fit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Not,
    /// Compares any two values part by part, and lists of every kind in order. Floats compare as in
    /// IEEE.
    Equal,
    NotEqual,
    /// As `Equal`, but all NaNs are the same and the two zeros are not.
    Same,
    /// These four compare two integers or two floats.
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// These five take integers or floats.
    Add,
    Subtract,
    Multiply,
    Negate,
    Abs,
    /// Raises an integer or a float to an integer power. It needs an exponent that is not negative.
    /// For floats it is modelled only over the reals.
    Power,

    /// These two take integers only, as languages differ on NaN.
    Min,
    Max,
    /// These four need a divisor other than zero. The first two round down, and the others toward
    /// zero.
    FloorDivide,
    FloorRemainder,
    TruncateDivide,
    TruncateRemainder,
    /// These take negative numbers in two's complement.
    BitAnd,
    BitOr,
    BitXor,
    /// These two need an amount that is not negative. They multiply and floor-divide by a power of
    /// two.
    ShiftLeft,
    ShiftRight,
    /// The number of this width that has the operand's low bits.
    Wrap(Width),
    /// The operand, if it fits the width. Otherwise it raises a bare `FailureClass::Overflow`.
    Checked(Width),
    /// The same value with another type of the same form: another integer type, or another kind of
    /// list. It needs a value that fits.
    Cast,

    Divide,
    SquareRoot,
    /// Rounds a float to a whole float.
    Round(Rounding),
    IsNan,
    IsInfinite,
    /// It is false for NaN.
    IsSignNegative,
    /// The float of the result's precision that is nearest to an integer or a float.
    ToFloat,
    /// A float as an integer, rounded toward zero. It needs a finite one.
    ToInteger,

    Length,
    /// A list and an index. It needs an index inside the list.
    Index,
    Concat,
    /// A list, a start and an end. It needs `0 <= start <= end <= length`.
    Slice,
    Reverse,
    /// An item and a count. It needs a count that is not negative.
    Repeat,
    /// The list of the integers from the first operand up to, and without, the second.
    Range,
    /// An option of a tuple: a list's first item and the rest.
    Uncons,
    /// An integer's decimal digits, as text. It needs one that is not negative.
    Digits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

/// Why an operator has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoValue {
    Overflow,
    /// What it needs does not hold.
    Misused,
    TooLarge,
}

type Computed = Result<Datum, NoValue>;

impl Rounding {
    pub fn apply(self, number: f64) -> f64 {
        match self {
            Self::Down => number.floor(),
            Self::Up => number.ceil(),
            Self::TowardZero => number.trunc(),
            Self::NearestEven => number.round_ties_even(),
            Self::NearestAway => number.round(),
        }
    }
}

impl Precision {
    /// Rounding twice is harmless for one arithmetic operation, as a double has more than twice the
    /// digits of a single.
    pub fn round(self, number: f64) -> f64 {
        match self {
            Self::Single => f64::from(number as f32),
            Self::Double => number,
        }
    }
}

impl Op {
    /// Computes the value of type `result`.
    pub fn apply(self, operands: &[Datum], result: &Type) -> Computed {
        match (self, operands) {
            (Self::Not, [Datum::Bool(a)]) => Ok(Datum::Bool(!a)),
            (Self::Equal, [a, b]) => Ok(Datum::Bool(a == b)),
            (Self::NotEqual, [a, b]) => Ok(Datum::Bool(a != b)),
            (Self::Same, [a, b]) => Ok(Datum::Bool(a.is_same(b))),
            (Self::Cast, [a]) => Ok(a.clone()),
            (Self::Repeat, [item, Datum::Int(count)]) => {
                Ok(Datum::list(vec![item.clone(); size(count)?]))
            }
            (_, [Datum::Int(a)]) => self.on_integer(a, result),
            (_, [Datum::Int(a), Datum::Int(b)]) => self.on_integers(a, b),
            (_, [Datum::Float(a), rest @ ..]) => match (self.on_floats(*a, rest)?, result) {
                (Datum::Float(exact), Type::Float(to)) => Ok(Datum::Float(to.round(exact))),
                (other, _) => Ok(other),
            },
            (_, [Datum::List(items), rest @ ..]) => self.on_list(items, rest),
            _ => Err(NoValue::Misused),
        }
    }

    fn compare(self, order: Option<Ordering>) -> Computed {
        let test = match self {
            Self::Less => Ordering::is_lt,
            Self::LessEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterEqual => Ordering::is_ge,
            _ => return Err(NoValue::Misused),
        };
        Ok(Datum::Bool(order.is_some_and(test)))
    }

    fn on_integer(self, a: &BigInt, result: &Type) -> Computed {
        Ok(match (self, result) {
            (Self::Negate, _) => Datum::Int(-a),
            (Self::Abs, _) => Datum::Int(a.abs()),
            (Self::Wrap(width), _) => Datum::Int(width.wrap(a)),
            (Self::Checked(width), _) if width.holds(a) => Datum::Int(a.clone()),
            (Self::Checked(_), _) => return Err(NoValue::Overflow),
            (Self::ToFloat, Type::Float(Precision::Single)) => {
                Datum::Float(a.to_f32().ok_or(NoValue::Misused)?.into())
            }
            (Self::ToFloat, _) => Datum::Float(a.to_f64().ok_or(NoValue::Misused)?),
            (Self::Digits, _) if !a.is_negative() => Datum::text(&a.to_string()),
            _ => return Err(NoValue::Misused),
        })
    }

    fn on_integers(self, a: &BigInt, b: &BigInt) -> Computed {
        let fitting = |bits: u64| size(&bits.into());
        Ok(Datum::Int(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => fitting(a.bits() + b.bits()).map(|_| a * b)?,
            Self::Power => {
                let exponent = size(b)?;
                fitting(a.bits() * exponent as u64).map(|_| a.pow(exponent as u32))?
            }
            Self::Min => a.min(b).clone(),
            Self::Max => a.max(b).clone(),
            Self::FloorDivide if !b.is_zero() => a.div_floor(b),
            Self::FloorRemainder if !b.is_zero() => a.mod_floor(b),
            Self::TruncateDivide if !b.is_zero() => a / b,
            Self::TruncateRemainder if !b.is_zero() => a % b,
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::ShiftLeft => a << size(b)?,
            Self::ShiftRight => a >> size(b.min(&a.bits().into()))?,
            Self::Range => {
                let count = size(&(b - a).max(BigInt::ZERO))?;
                return Ok(Datum::list(
                    (0..count).map(|it| Datum::Int(a + it)).collect(),
                ));
            }
            _ => return self.compare(Some(a.cmp(b))),
        }))
    }

    fn on_floats(self, a: f64, rest: &[Datum]) -> Computed {
        Ok(match (self, rest) {
            (Self::Negate, []) => Datum::Float(-a),
            (Self::Abs, []) => Datum::Float(a.abs()),
            (Self::SquareRoot, []) => Datum::Float(a.sqrt()),
            (Self::Round(rounding), []) => Datum::Float(rounding.apply(a)),
            (Self::ToFloat, []) => Datum::Float(a),
            (Self::IsNan, []) => Datum::Bool(a.is_nan()),
            (Self::IsInfinite, []) => Datum::Bool(a.is_infinite()),
            (Self::IsSignNegative, []) => Datum::Bool(!a.is_nan() && a.is_sign_negative()),
            (Self::ToInteger, []) => Datum::Int(BigInt::from_f64(a).ok_or(NoValue::Misused)?),
            (Self::Add, [Datum::Float(b)]) => Datum::Float(a + b),
            (Self::Subtract, [Datum::Float(b)]) => Datum::Float(a - b),
            (Self::Multiply, [Datum::Float(b)]) => Datum::Float(a * b),
            (Self::Divide, [Datum::Float(b)]) => Datum::Float(a / b),
            (Self::Power, [Datum::Int(b)]) => Datum::Float(a.powf(size(b)? as f64)),
            (_, [Datum::Float(b)]) => return self.compare(a.partial_cmp(b)),
            _ => return Err(NoValue::Misused),
        })
    }

    fn on_list(self, items: &[Datum], rest: &[Datum]) -> Computed {
        let position = |at: &BigInt| at.to_usize().ok_or(NoValue::Misused);
        Ok(match (self, rest) {
            (Self::Length, []) => Datum::Int(items.len().into()),
            (Self::Index, [Datum::Int(at)]) => {
                items.get(position(at)?).ok_or(NoValue::Misused)?.clone()
            }
            (Self::Concat, [Datum::List(later)]) => {
                size(&(items.len() + later.len()).into())?;
                Datum::list([items, later].concat())
            }
            (Self::Slice, [Datum::Int(start), Datum::Int(end)]) => {
                let slice = items.get(position(start)?..position(end)?);
                Datum::list(slice.ok_or(NoValue::Misused)?.to_vec())
            }
            (Self::Reverse, []) => Datum::list(items.iter().rev().cloned().collect()),
            (Self::Uncons, []) => match items.split_first() {
                Some((first, later)) => {
                    let both = Datum::Parts(vec![first.clone(), Datum::list(later.to_vec())]);
                    Datum::Variant(Type::SOME, vec![both])
                }
                None => Datum::Variant(Type::NONE, Vec::new()),
            },
            _ => return Err(NoValue::Misused),
        })
    }
}

/// A count of items or bits.
fn size(count: &BigInt) -> Result<usize, NoValue> {
    if count.is_negative() {
        return Err(NoValue::Misused);
    }
    let small = count.to_usize().filter(|&it| it <= LARGEST);
    small.ok_or(NoValue::TooLarge)
}

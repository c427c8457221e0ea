//! Compares integers, floats, decimals and fractions by their exact values.
//!
//! Nothing is rounded, so 2^53 + 1 equals no float, and the decimal 0.1 is not the float 0.1.

use crate::pair::Tolerance;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{FromPrimitive, ToPrimitive, Zero};
use twinfuzz_value::Value;

/// A decimal with a larger exponent is not written out in digits: it equals only decimals.
const LARGEST_EXPONENT: u64 = 20_000;

#[inline]
pub(super) fn is_number(value: &Value) -> bool {
    matches!(
        value,
        Value::Int(_) | Value::Big(_) | Value::Float(_) | Value::Decimal(_)
    )
}

/// Whether two numbers are equal, or within the tolerance, which applies only where one is a float.
/// All NaNs are equal, and the floats `0.0` and `-0.0` are not.
pub(super) fn agree(a: &Value, b: &Value, tolerance: Option<Tolerance>) -> bool {
    let equal = match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
        }
        (Value::Int(int), Value::Float(float)) | (Value::Float(float), Value::Int(int)) => {
            float.fract() == 0.0 && float.to_i128() == Some(*int)
        }
        (Value::Decimal(a), Value::Decimal(b)) if a == b => true,
        _ => Exact::of(a).is_some_and(|a| Some(a) == Exact::of(b)),
    };
    let has_float = matches!(a, Value::Float(_)) || matches!(b, Value::Float(_));
    equal
        || tolerance.is_some_and(|tolerance| {
            has_float && are_close(approximate(a), approximate(b), tolerance)
        })
}

fn are_close(a: f64, b: f64, Tolerance { relative, absolute }: Tolerance) -> bool {
    a.is_finite() && b.is_finite() && (a - b).abs() <= absolute.max(relative * a.abs().max(b.abs()))
}

/// The nearest float.
pub(super) fn approximate(number: &Value) -> f64 {
    match number {
        Value::Float(float) => Some(*float),
        Value::Int(int) => Some(*int as f64),
        Value::Big(big) => big.to_f64(),
        Value::Decimal(text) => text
            .parse()
            .ok()
            .or_else(|| text.parse::<BigRational>().ok()?.to_f64()),
        _ => None,
    }
    .unwrap_or(f64::NAN)
}

/// The same number as an `Int` or a `Big`, if it is whole.
pub(super) fn whole(number: &Value) -> Option<Value> {
    match number {
        Value::Int(_) | Value::Big(_) => Some(number.clone()),
        Value::Float(float) if float.fract() == 0.0 => BigInt::from_f64(*float).map(Value::from),
        Value::Float(_) => None,
        _ => match Exact::of(number)? {
            Exact::Ratio(ratio) if ratio.is_integer() => Some(ratio.to_integer().into()),
            _ => None,
        },
    }
}

/// A number in a form that is the same however it was written.
#[derive(PartialEq)]
enum Exact {
    Ratio(BigRational),
    /// A decimal past [`LARGEST_EXPONENT`]: its digits without trailing zeros, and a power of ten.
    Extreme(BigInt, i64),
    Infinite {
        negative: bool,
    },
    NotANumber,
}

impl Exact {
    fn of(number: &Value) -> Option<Self> {
        match number {
            Value::Float(float) => Some(Self::of_float(*float)),
            Value::Decimal(text) if text.contains('/') => text.parse().ok().map(Self::Ratio),
            Value::Decimal(text) => {
                Self::of_decimal(text).or_else(|| text.parse().ok().map(Self::of_float))
            }
            _ => number.to_bigint().map(|whole| Self::Ratio(whole.into())),
        }
    }

    fn of_float(float: f64) -> Self {
        match BigRational::from_float(float) {
            Some(ratio) => Self::Ratio(ratio),
            None if float.is_nan() => Self::NotANumber,
            None => Self::Infinite {
                negative: float < 0.0,
            },
        }
    }

    /// Reads text such as `-1.50E+3`.
    fn of_decimal(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let padded = format!("{before}{after}");
        if padded.parse::<BigInt>().ok()?.is_zero() {
            return Some(Self::Ratio(BigRational::zero()));
        }
        let digits = padded.trim_end_matches('0');
        let shift = (padded.len() - digits.len()) as i64 - after.len() as i64;
        let digits = digits.parse::<BigInt>().ok()?;
        let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
        if exponent.unsigned_abs() > LARGEST_EXPONENT {
            return Some(Self::Extreme(digits, exponent));
        }
        Some(Self::Ratio(
            BigRational::from(BigInt::from(10)).pow(exponent as i32) * digits,
        ))
    }
}

//! The methods and constants of `f32` and `f64`. The others are unknown, but pure.

use crate::intrinsics::*;
use helpers::{Float, of};
use std::cmp::Ordering;

fn INFINITY<T>() -> T {
    of(1.0 / 0.0)
}

fn NEG_INFINITY<T>() -> T {
    of(-1.0 / 0.0)
}

fn NAN<T>() -> T {
    of(0.0 / 0.0)
}

fn MAX<T>() -> T {
    of(if is_single::<T>() {
        3.4028234663852886e38
    } else {
        1.7976931348623157e308
    })
}

fn MIN<T: Float>() -> T {
    -MAX::<T>()
}

fn MIN_POSITIVE<T>() -> T {
    of(if is_single::<T>() {
        1.1754943508222875e-38
    } else {
        2.2250738585072014e-308
    })
}

fn EPSILON<T>() -> T {
    of(if is_single::<T>() {
        1.1920928955078125e-7
    } else {
        2.220446049250313e-16
    })
}

fn abs<T>(x: T) -> T {
    magnitude(x)
}

fn sqrt<T>(x: T) -> T {
    square_root(x)
}

fn floor<T>(x: T) -> T {
    round_down(x)
}

fn ceil<T>(x: T) -> T {
    round_up(x)
}

fn trunc<T>(x: T) -> T {
    round_toward_zero(x)
}

fn round<T>(x: T) -> T {
    round_away(x)
}

fn round_ties_even<T>(x: T) -> T {
    round_to_even(x)
}

fn fract<T: Float>(x: T) -> T {
    x - round_toward_zero(x)
}

fn recip<T: Float>(x: T) -> T {
    of::<T>(1.0) / x
}

fn is_nan<T>(x: T) -> bool {
    not_a_number(x)
}

fn is_infinite<T>(x: T) -> bool {
    infinite(x)
}

fn is_finite<T: Copy>(x: T) -> bool {
    !not_a_number(x) && !infinite(x)
}

fn is_sign_negative<T: Copy>(x: T) -> bool {
    if not_a_number(x) {
        unspecified("the sign of a NaN", x)
    } else {
        sign_is_negative(x)
    }
}

fn is_sign_positive<T: Copy>(x: T) -> bool {
    !is_sign_negative(x)
}

fn signum<T: Copy>(x: T) -> T {
    if not_a_number(x) {
        x
    } else if sign_is_negative(x) {
        of(-1.0)
    } else {
        of(1.0)
    }
}

fn copysign<T: Float>(x: T, sign: T) -> T {
    if is_sign_negative(sign) {
        -magnitude(x)
    } else {
        magnitude(x)
    }
}

fn total_cmp<T: Float>(a: &T, b: &T) -> Ordering {
    match a.partial_cmp(b) {
        Some(Ordering::Equal) => sign_is_negative(*b).cmp(&sign_is_negative(*a)),
        Some(order) => order,
        None => unspecified("the sign of a NaN", (*a, *b)),
    }
}

/// Of two zeros with different signs, Rust may give either.
fn max<T: Float>(a: T, b: T) -> T {
    if helpers::are_opposite_zeros(a, b) {
        unspecified("`max` of 0.0 and -0.0", (a, b))
    } else if a < b || not_a_number(a) {
        b
    } else {
        a
    }
}

fn min<T: Float>(a: T, b: T) -> T {
    if helpers::are_opposite_zeros(a, b) {
        unspecified("`min` of 0.0 and -0.0", (a, b))
    } else if b < a || not_a_number(a) {
        b
    } else {
        a
    }
}

fn clamp<T: Float>(x: T, low: T, high: T) -> T {
    if !(low <= high) {
        panic()
    }
    if x < low {
        low
    } else if x > high {
        high
    } else {
        x
    }
}

/// Higher powers are rounded in an order that the compiler chooses.
fn powi<T: Float>(x: T, exponent: i32) -> T {
    match exponent {
        0 => of(1.0),
        1 => x,
        2 => x * x,
        _ => unknown("`powi` beyond a square", (x, exponent)),
    }
}

mod helpers {
    use crate::intrinsics::*;
    use std::ops::{Div, Mul, Neg, Sub};

    pub trait Float:
        Copy
        + PartialOrd
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Div<Output = Self>
        + Neg<Output = Self>
    {
    }

    pub fn of<T>(number: f64) -> T {
        convert(number)
    }

    pub fn are_opposite_zeros<T: Float>(a: T, b: T) -> bool {
        a == b && !same(a, b) && a == of(0.0) && b == of(0.0)
    }

    fn pi() -> f64 {
        real!(std::f64::consts::PI);
        3.141592653589793
    }

    fn tau() -> f64 {
        real!(std::f64::consts::TAU);
        6.283185307179586
    }

    fn e() -> f64 {
        real!(std::f64::consts::E);
        2.718281828459045
    }
}

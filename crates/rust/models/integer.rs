//! The methods and constants of all integer types.

use crate::intrinsics::*;
use crate::range::require_that;
use crate::text;
use exact::{clamped, divides, fitted};
use std::num::ParseIntError;

/// Names a member of each of the standard library's `impl` blocks for a number type.
fn number_blocks() {
    macro_rules! blocks {
        ($($type:ty)*; $($float:ty)*) => {
            $(block::<$type, _>(<$type>::count_ones);)*
            $(block::<$type, _>(<$type>::from_str_radix);)*
            $(block::<$float, _>(<$float>::is_nan);)*
            $(block::<$float, _>(<$float>::sqrt);)*
        };
    }
    fn block<T, F>(_: F) {}
    blocks!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize; f32 f64);
}

fn MIN<T>() -> T {
    narrow(least::<T>())
}

fn MAX<T>() -> T {
    narrow(most::<T>())
}

fn BITS<T>() -> u32 {
    narrow(bits::<T>())
}

fn checked_add<T>(a: T, b: T) -> Option<T> {
    fitted(int(a) + int(b))
}

fn checked_sub<T>(a: T, b: T) -> Option<T> {
    fitted(int(a) - int(b))
}

fn checked_mul<T>(a: T, b: T) -> Option<T> {
    fitted(int(a) * int(b))
}

fn checked_neg<T>(a: T) -> Option<T> {
    fitted(-int(a))
}

fn checked_abs<T>(a: T) -> Option<T> {
    fitted(magnitude(int(a)))
}

fn checked_add_signed<T, S>(a: T, b: S) -> Option<T> {
    fitted(int(a) + int(b))
}

fn checked_div<T: Copy>(a: T, b: T) -> Option<T> {
    if divides(a, b) {
        Some(exact::quotient(a, b))
    } else {
        None
    }
}

fn checked_rem<T: Copy>(a: T, b: T) -> Option<T> {
    if divides(a, b) {
        Some(narrow(int(a) % int(b)))
    } else {
        None
    }
}

fn checked_shl<T>(a: T, amount: u32) -> Option<T> {
    if int(amount) < bits::<T>() {
        Some(wrap(int(a) << int(amount)))
    } else {
        None
    }
}

fn checked_shr<T>(a: T, amount: u32) -> Option<T> {
    if int(amount) < bits::<T>() {
        Some(narrow(int(a) >> int(amount)))
    } else {
        None
    }
}

fn checked_pow<T>(base: T, exponent: u32) -> Option<T> {
    fitted(exact::limited_power::<T>(int(base), int(exponent)))
}

fn saturating_add<T>(a: T, b: T) -> T {
    if is_signed::<T>() {
        clamped(int(a) + int(b))
    } else {
        narrow(smaller(int(a) + int(b), most::<T>()))
    }
}

fn saturating_sub<T>(a: T, b: T) -> T {
    if is_signed::<T>() {
        clamped(int(a) - int(b))
    } else {
        narrow(larger(int(a) - int(b), 0))
    }
}

fn saturating_mul<T>(a: T, b: T) -> T {
    clamped(int(a) * int(b))
}

fn saturating_neg<T>(a: T) -> T {
    clamped(-int(a))
}

fn saturating_abs<T>(a: T) -> T {
    clamped(magnitude(int(a)))
}

fn saturating_add_signed<T, S>(a: T, b: S) -> T {
    clamped(int(a) + int(b))
}

fn saturating_pow<T>(base: T, exponent: u32) -> T {
    clamped(exact::limited_power::<T>(int(base), int(exponent)))
}

fn wrapping_add<T>(a: T, b: T) -> T {
    wrap(int(a) + int(b))
}

fn wrapping_sub<T>(a: T, b: T) -> T {
    wrap(int(a) - int(b))
}

fn wrapping_mul<T>(a: T, b: T) -> T {
    wrap(int(a) * int(b))
}

fn wrapping_neg<T>(a: T) -> T {
    wrap(-int(a))
}

fn wrapping_abs<T>(a: T) -> T {
    wrap(magnitude(int(a)))
}

fn wrapping_shl<T>(a: T, amount: u32) -> T {
    wrap(int(a) << floor_remainder(int(amount), bits::<T>()))
}

fn wrapping_shr<T>(a: T, amount: u32) -> T {
    narrow(int(a) >> floor_remainder(int(amount), bits::<T>()))
}

fn overflowing_add<T>(a: T, b: T) -> (T, bool) {
    exact::overflowing(int(a) + int(b))
}

fn overflowing_sub<T>(a: T, b: T) -> (T, bool) {
    exact::overflowing(int(a) - int(b))
}

fn overflowing_mul<T>(a: T, b: T) -> (T, bool) {
    exact::overflowing(int(a) * int(b))
}

fn abs<T>(a: T) -> T {
    checked(magnitude(int(a)))
}

fn unsigned_abs<T, U>(a: T) -> U {
    narrow(magnitude(int(a)))
}

fn abs_diff<T, U>(a: T, b: T) -> U {
    narrow(magnitude(int(a) - int(b)))
}

fn signum<T>(a: T) -> T {
    narrow(larger(-1, smaller(int(a), 1)))
}

fn is_positive<T>(a: T) -> bool {
    int(a) > 0
}

fn is_negative<T>(a: T) -> bool {
    int(a) < 0
}

fn cast_signed<T, S>(a: T) -> S {
    wrap(int(a))
}

fn cast_unsigned<T, U>(a: T) -> U {
    wrap(int(a))
}

fn pow<T>(base: T, exponent: u32) -> T {
    checked(exact::limited_power::<T>(int(base), int(exponent)))
}

fn div_euclid<T: Copy>(a: T, b: T) -> T {
    if !divides(a, b) {
        panic()
    }
    let (a, b) = (int(a), int(b));
    narrow(if b > 0 {
        floor_divide(a, b)
    } else {
        -floor_divide(a, -b)
    })
}

fn rem_euclid<T: Copy>(a: T, b: T) -> T {
    if !divides(a, b) {
        panic()
    }
    narrow(floor_remainder(int(a), magnitude(int(b))))
}

fn div_ceil<T: Copy>(a: T, b: T) -> T {
    require(!is_signed::<T>());
    if int(b) == 0 {
        panic()
    }
    narrow(floor_divide(int(a) + int(b) - 1, int(b)))
}

fn next_multiple_of<T: Copy>(a: T, b: T) -> T {
    checked(int(div_ceil(a, b)) * int(b))
}

fn checked_next_multiple_of<T: Copy>(a: T, b: T) -> Option<T> {
    if int(b) == 0 {
        None
    } else {
        fitted(int(div_ceil(a, b)) * int(b))
    }
}

fn is_multiple_of<T: Copy>(a: T, b: T) -> bool {
    if int(b) == 0 {
        int(a) == 0
    } else {
        floor_remainder(int(a), int(b)) == 0
    }
}

fn is_power_of_two<T: Copy>(a: T) -> bool {
    int(a) > 0 && int(a) & (int(a) - 1) == 0
}

fn rotate_left<T>(a: T, amount: u32) -> T {
    exact::rotated(a, int(amount))
}

fn rotate_right<T>(a: T, amount: u32) -> T {
    exact::rotated(a, -int(amount))
}

fn count_ones<T: Copy>(a: T) -> u32 {
    let mut count = 0;
    for at in range(0, bits::<T>()) {
        count += (int(a) >> at) & 1;
    }
    narrow(count)
}

fn count_zeros<T: Copy>(a: T) -> u32 {
    narrow(bits::<T>() - int(count_ones(a)))
}

fn leading_zeros<T: Copy>(a: T) -> u32 {
    let mut count = 0;
    for at in range(0, bits::<T>()) {
        count += int(u8::from(int(a) >> at == 0));
    }
    narrow(count)
}

fn trailing_zeros<T: Copy>(a: T) -> u32 {
    for at in range(0, bits::<T>()) {
        if (int(a) >> at) & 1 == 1 {
            return narrow(at);
        }
    }
    narrow(bits::<T>())
}

fn ilog2<T: Copy>(a: T) -> u32 {
    if int(a) <= 0 {
        panic()
    }
    narrow(bits::<T>() - 1 - int(leading_zeros(a)))
}

fn ilog10<T: Copy>(a: T) -> u32 {
    if int(a) <= 0 {
        panic()
    }
    narrow(digits(int(a)).len() - 1)
}

fn checked_ilog2<T: Copy>(a: T) -> Option<u32> {
    (int(a) > 0).then(|| ilog2(a))
}

fn checked_ilog10<T: Copy>(a: T) -> Option<u32> {
    (int(a) > 0).then(|| ilog10(a))
}

fn from_be_bytes<T, const N: usize>(bytes: [u8; N]) -> T {
    let mut number = 0;
    for at in range(0, size::<N>()) {
        number = number * 256 + int(state(&bytes).at(at));
    }
    wrap(number)
}

fn from_le_bytes<T, const N: usize>(bytes: [u8; N]) -> T {
    from_be_bytes::<T, N>(make(state(&bytes).reversed()))
}

fn to_le_bytes<T: Copy, const N: usize>(a: T) -> [u8; N] {
    let mut bytes = empty();
    for at in range(0, size::<N>()) {
        bytes = bytes.join(one(wrap(int(a) >> (8 * at))));
    }
    make(bytes)
}

fn to_be_bytes<T: Copy, const N: usize>(a: T) -> [u8; N] {
    make(state(&to_le_bytes::<T, N>(a)).reversed())
}

fn from_str_radix<T>(text: &str, radix: u32) -> Result<T, ParseIntError> {
    if radix < 2 || radix > 36 {
        panic()
    }
    text::parse_integer(state(text), radix)
}

fn checked_div_euclid<T: Copy>(a: T, b: T) -> Option<T> {
    divides(a, b).then(|| div_euclid(a, b))
}

fn checked_rem_euclid<T: Copy>(a: T, b: T) -> Option<T> {
    divides(a, b).then(|| rem_euclid(a, b))
}

fn wrapping_add_signed<T, S>(a: T, b: S) -> T {
    wrap(int(a) + int(b))
}

fn wrapping_div<T: Copy>(a: T, b: T) -> T {
    require_that(int(b) != 0);
    wrap(int(a) / int(b))
}

fn wrapping_rem<T: Copy>(a: T, b: T) -> T {
    require_that(int(b) != 0);
    narrow(int(a) % int(b))
}

fn saturating_div<T: Copy>(a: T, b: T) -> T {
    require_that(int(b) != 0);
    clamped(int(a) / int(b))
}

/// It rounds toward zero.
fn midpoint<T>(a: T, b: T) -> T {
    narrow((int(a) + int(b)) / 2)
}

fn isqrt<T: Copy>(a: T) -> T {
    require_that(int(a) >= 0);
    let mut root = 0;
    for at in range(0, bits::<T>() / 2).reversed() {
        let larger = root + (1 << at);
        if larger * larger <= int(a) {
            root = larger;
        }
    }
    narrow(root)
}

fn next_power_of_two<T: Copy>(a: T) -> T {
    let mut power = 1;
    for _ in range(0, bits::<T>()) {
        if power < int(a) {
            power *= 2;
        }
    }
    checked(power)
}

fn swap_bytes<T: Copy>(a: T) -> T {
    exact::mirrored(a, 8)
}

fn reverse_bits<T: Copy>(a: T) -> T {
    exact::mirrored(a, 1)
}

/// Helpers, which stand for no method.
pub mod exact {
    use crate::intrinsics::*;

    pub fn fits<T>(number: Int) -> bool {
        least::<T>() <= number && number <= most::<T>()
    }

    pub fn fitted<T>(number: Int) -> Option<T> {
        if fits::<T>(number) {
            Some(narrow(number))
        } else {
            None
        }
    }

    pub fn clamped<T>(number: Int) -> T {
        narrow(larger(least::<T>(), smaller(number, most::<T>())))
    }

    pub fn overflowing<T>(number: Int) -> (T, bool) {
        (wrap(number), !fits::<T>(number))
    }

    pub fn divides<T: Copy>(a: T, b: T) -> bool {
        int(b) != 0 && !(is_signed::<T>() && int(b) == -1 && int(a) == least::<T>())
    }

    pub fn quotient<T>(a: T, b: T) -> T {
        narrow(if is_signed::<T>() {
            int(a) / int(b)
        } else {
            floor_divide(int(a), int(b))
        })
    }

    /// The power, or another number that is outside the type on the same side.
    pub fn limited_power<T>(base: Int, exponent: Int) -> Int {
        power(
            base,
            smaller(exponent, bits::<T>() + floor_remainder(exponent, 2)),
        )
    }

    /// The same groups of `step` bits, in the opposite order.
    pub fn mirrored<T: Copy>(a: T, step: Int) -> T {
        let mut all = 0;
        for at in range(0, bits::<T>() / step) {
            all = (all << step) | ((int(a) >> (at * step)) & ((1 << step) - 1));
        }
        wrap(all)
    }

    pub fn rotated<T>(a: T, amount: Int) -> T {
        let amount = floor_remainder(amount, bits::<T>());
        let unsigned = if is_signed::<T>() {
            floor_remainder(int(a), 1 << bits::<T>())
        } else {
            int(a)
        };
        wrap((unsigned << amount) | (unsigned >> (bits::<T>() - amount)))
    }
}

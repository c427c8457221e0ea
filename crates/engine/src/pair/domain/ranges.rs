//! Intersects ranges of numbers, lengths and texts. `None` means that nothing is in both.

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use twinfuzz_value::{FloatRange, IntRange, Length, Pattern, Shape, TextFormat, TextRule};

pub fn ints(a: &IntRange, b: &IntRange) -> Option<IntRange> {
    let min = a.min.iter().chain(&b.min).max().cloned();
    let max = a.max.iter().chain(&b.max).min().cloned();
    if let (Some(min), Some(max)) = (&min, &max)
        && min > max
    {
        return None;
    }
    Some(IntRange { min, max })
}

/// With `finite`, the range also leaves out the infinities and NaN.
pub fn floats(a: FloatRange, b: FloatRange, finite: bool) -> Option<FloatRange> {
    let single = a.single || b.single;
    let largest = finite.then_some(if single { f32::MAX.into() } else { f64::MAX });
    let min = [a.min, b.min, largest.map(|largest| -largest)]
        .into_iter()
        .flatten()
        .reduce(f64::max);
    let max = [a.max, b.max, largest]
        .into_iter()
        .flatten()
        .reduce(f64::min);
    let range = FloatRange { single, min, max };
    let has_a_member = range.contains(range.clamp(0.0));
    has_a_member.then_some(range)
}

/// The integers in `floats`, up to where it stops holding every one: 2^53 for an `f64`.
pub fn whole_floats(floats: FloatRange) -> IntRange {
    let digits = if floats.single {
        f32::MANTISSA_DIGITS
    } else {
        f64::MANTISSA_DIGITS
    };
    let largest = (1u64 << digits) as f64;
    IntRange {
        min: BigInt::from_f64(floats.min.map_or(-largest, |min| min.max(-largest)).ceil()),
        max: BigInt::from_f64(floats.max.map_or(largest, |max| max.min(largest)).floor()),
    }
}

/// The integers that an `f64` tells from their neighbours.
pub fn safe_integers() -> IntRange {
    let largest = (1i64 << f64::MANTISSA_DIGITS) - 1;
    IntRange {
        min: Some((-largest).into()),
        max: Some(largest.into()),
    }
}

pub fn lengths(a: Length, b: Length) -> Option<Length> {
    let min = a.min.max(b.min);
    let max = a.max.min(b.max);
    (min <= max).then_some(Length { min, max })
}

/// Of two patterns it keeps the first: a side refuses what its own does not match.
pub fn texts(a: &TextRule, b: &TextRule) -> Option<TextRule> {
    use TextFormat::{Decimal, Fraction, Ip, Ipv4, Ipv6, Path};
    let format = match (a.format, b.format) {
        (a, b) if a == b => a,
        (None, only) | (only, None) | (Some(Path), only) | (only, Some(Path)) => only,
        (Some(Ip), Some(one @ (Ipv4 | Ipv6))) | (Some(one @ (Ipv4 | Ipv6)), Some(Ip)) => Some(one),
        // A fraction reads a decimal's text too.
        (Some(Decimal), Some(Fraction)) | (Some(Fraction), Some(Decimal)) => Some(Decimal),
        _ => return None,
    };
    Some(TextRule {
        length: lengths(a.length, b.length)?,
        pattern: a.pattern.clone().or_else(|| b.pattern.clone()),
        format,
    })
}

/// The texts whose UTF-8 bytes, or whose chars, are a value of `sequence`.
pub fn text_in(rule: &TextRule, sequence: &Shape) -> Option<TextRule> {
    let (is_bytes, length) = match sequence {
        Shape::Bytes(length) => (true, *length),
        Shape::List(item, length) => match item.resolved() {
            Shape::Text(char) if char.length == (Length { min: 1, max: 1 }) => (false, *length),
            Shape::Int(byte) if byte.narrow() == (0, 255) => (true, *length),
            _ => return None,
        },
        _ => return None,
    };
    // Lengths count chars, and only in ASCII is that the number of bytes.
    let pattern = if is_bytes && length.max != Length::ANY.max {
        Pattern::new(r"[\x00-\x7f]*").ok()
    } else {
        None
    };
    let fitting = TextRule {
        length,
        pattern,
        format: None,
    };
    texts(rule, &fitting)
}

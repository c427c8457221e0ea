//! Intersects ranges of numbers, lengths and texts. `None` means that nothing is in both.

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use twinfuzz_value::{FloatRange, IntRange, Length, Pattern, Shape, TextFormat, TextRule};

pub fn ints(a: &IntRange, b: &IntRange) -> Option<IntRange> {
    let min = a.min.iter().chain(&b.min).max().cloned();
    let max = a.max.iter().chain(&b.max).min().cloned();
    min.as_ref()
        .zip(max.as_ref())
        .is_none_or(|(min, max)| min <= max)
        .then_some(IntRange { min, max })
}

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
    Some(FloatRange { single, min, max }).filter(|range| range.contains(range.clamp(0.0)))
}

/// The integers that are in `floats`, as far as it holds every one.
pub fn whole_floats(floats: FloatRange) -> IntRange {
    let largest = (1u64
        << if floats.single {
            f32::MANTISSA_DIGITS
        } else {
            f64::MANTISSA_DIGITS
        }) as f64;
    IntRange {
        min: BigInt::from_f64(floats.min.map_or(-largest, |min| min.max(-largest)).ceil()),
        max: BigInt::from_f64(floats.max.map_or(largest, |max| max.min(largest)).floor()),
    }
}

pub fn lengths(a: Length, b: Length) -> Option<Length> {
    Some(Length {
        min: a.min.max(b.min),
        max: a.max.min(b.max),
    })
    .filter(|length| length.min <= length.max)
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
    let ascii = (is_bytes && length.max != Length::ANY.max)
        .then(|| Pattern::new(r"[\x00-\x7f]*").ok())
        .flatten();
    texts(
        rule,
        &TextRule {
            length,
            pattern: ascii,
            format: None,
        },
    )
}

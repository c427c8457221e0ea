//! Parses numbers, bit-vectors and the escapes in strings, for all the notations.

use crate::limits::{
    MAX_BITS, MAX_DIGITS, Refusable, refuse, too_many_digits, too_many_digits_reason,
};
use crate::term::{Node, Term};
use num_bigint::BigInt;

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Parses `-12`, `1.5`, `1e-3`, `-7/4`, and `0.333?`, which is how z3 marks a decimal that it cut
/// short. `1.5` becomes `(* 15 (^ 10 -1))`: arithmetic is left to the evaluator, which counts its
/// cost.
pub fn number(text: &str) -> Option<Term> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let cut = unsigned.ends_with('?');
    let unsigned = unsigned.strip_suffix('?').unwrap_or(unsigned);
    let (decimal, divisor) = unsigned.split_once('/').unwrap_or((unsigned, "1"));
    let (mantissa, exponent) = decimal.split_once(['e', 'E']).unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !all_digits(whole) || !all_digits(&digits) || !all_digits(divisor) {
        return None;
    }
    if digits.len().max(divisor.len()) > MAX_DIGITS {
        return Some(Node::Unreadable(too_many_digits_reason()).into());
    }
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    let magnitude: BigInt = digits.parse().ok()?;
    let negative = text.starts_with('-');
    if negative && !cut && !fraction.is_empty() && magnitude == BigInt::ZERO {
        return Some(Node::Float(-0.0).into());
    }
    let mut term = Term::integer(if negative { -magnitude } else { magnitude });
    if exponent != 0 {
        let power = Term::apply("^", [Term::integer(10), Term::integer(exponent)]);
        term = Term::apply("*", [term, power]);
    }
    if divisor != "1" {
        term = Term::apply("/", [term, Term::integer(divisor.parse::<BigInt>().ok()?)]);
    }
    Some(if cut { Term::apply("?", [term]) } else { term })
}

pub fn is_too_wide(digits: &str, width: u64) -> bool {
    width > MAX_BITS || digits.len() as u64 > MAX_BITS
}

/// Parses a bit-vector of `width` bits.
pub fn bits(digits: &str, radix: u32, width: u64) -> Refusable<Term> {
    if is_too_wide(digits, width) {
        return too_many_digits();
    }
    match BigInt::parse_bytes(digits.as_bytes(), radix) {
        Some(value) if width > 0 && value.bits() <= width && value >= BigInt::ZERO => {
            Ok(Node::Bits(value, width).into())
        }
        _ => refuse(format!("a bit-vector of width {width} is malformed")),
    }
}

/// The escapes that a notation has in its strings. Any other backslash stands for itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// Only `\u{…}` and `\u` with four digits, as SMT-LIB 2.6 has it.
    Unicode,
    /// Also `\n`, `\x41`, `\\` and the like: Lean, and z3 up to 4.8.9.
    C,
    /// Only `\u{…}`, as z3py prints it.
    Braced,
}

pub fn unescape(mut text: &str, escapes: Escapes) -> Term {
    let mut codes = Vec::new();
    while let Some(first) = text.chars().next() {
        let escaped = text
            .strip_prefix('\\')
            .and_then(|after| escape(after, escapes));
        let (code, rest) = escaped.unwrap_or((first.into(), &text[first.len_utf8()..]));
        codes.push(code);
        text = rest;
    }
    Node::Text(codes).into()
}

/// The code point that follows a backslash, and the text after it.
fn escape(text: &str, escapes: Escapes) -> Option<(u32, &str)> {
    const MAX_BRACED_DIGITS: usize = 6;
    // No digits read as 0, because some versions of z3py print NUL as `\u{}`.
    let hex = |digits: &str| {
        digits
            .chars()
            .try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))
    };
    let fixed = |count: usize| Some((hex(text.get(1..=count)?)?, &text[count + 1..]));
    if let Some(braced) = text.strip_prefix("u{") {
        let end = braced
            .bytes()
            .take(MAX_BRACED_DIGITS + 1)
            .position(|byte| byte == b'}')?;
        return Some((hex(&braced[..end])?, &braced[end + 1..]));
    }
    match (text.chars().next()?, escapes) {
        ('u', Escapes::Unicode | Escapes::C) => fixed(4),
        ('x', Escapes::C) => fixed(2),
        (letter, Escapes::C) => {
            let at = "ntrvfab\\\"'".find(letter)?;
            Some((b"\n\t\r\x0b\x0c\x07\x08\\\"'"[at].into(), &text[1..]))
        }
        _ => None,
    }
}

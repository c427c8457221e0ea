//! Numbers, bit-vectors and escapes in text, as all three notations write them.

use crate::limits::{MAX_BITS, MAX_DIGITS, Refusable, refuse, too_many_digits};
use crate::term::{Node, Term};
use num_bigint::BigInt;

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads `-12`, `1.5`, `1e-3`, `-7/4` and `0.333?`. Fractions are left to the evaluator, which counts their cost.
pub fn number(text: &str) -> Option<Term> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (unsigned, cut) = unsigned
        .strip_suffix('?')
        .map_or((unsigned, false), |digits| (digits, true));
    let (decimal, divisor) = unsigned.split_once('/').unwrap_or((unsigned, "1"));
    let (mantissa, exponent) = decimal.split_once(['e', 'E']).unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !all_digits(whole) || !all_digits(&digits) || !all_digits(divisor) {
        return None;
    }
    if digits.len().max(divisor.len()) > MAX_DIGITS {
        return too_many_digits::<()>()
            .err()
            .map(|misfit| Node::Unreadable(misfit.reason).into());
    }
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    let (magnitude, negative) = (digits.parse::<BigInt>().ok()?, text.starts_with('-'));
    if negative && !cut && !fraction.is_empty() && magnitude == BigInt::ZERO {
        return Some(Node::Float(-0.0).into());
    }
    let mut term = Term::integer(if negative { -magnitude } else { magnitude });
    if exponent != 0 {
        term = Term::apply(
            "*",
            [
                term,
                Term::apply("^", [Term::integer(10), Term::integer(exponent)]),
            ],
        );
    }
    if divisor != "1" {
        term = Term::apply("/", [term, Term::integer(divisor.parse::<BigInt>().ok()?)]);
    }
    Some(if cut { Term::apply("?", [term]) } else { term })
}

pub fn bits(digits: &str, radix: u32, width: u64) -> Refusable<Term> {
    if width > MAX_BITS || digits.len() as u64 > MAX_BITS {
        return too_many_digits();
    }
    match BigInt::parse_bytes(digits.as_bytes(), radix) {
        Some(value) if width > 0 && value.bits() <= width && value >= BigInt::ZERO => {
            Ok(Node::Bits(value, width).into())
        }
        _ => refuse(format!("a bit-vector of width {width} is malformed")),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// Only `\u{…}` and `\u` with four digits, as SMT-LIB 2.6 has it.
    Unicode,
    /// Also `\n`, `\x41`, `\\` and the like: Lean, and z3 up to 4.8.9.
    C,
    /// Only `\u{…}`.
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
    // Some versions of z3py print NUL with no digit.
    let hex = |digits: &str| {
        digits
            .chars()
            .try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))
    };
    let fixed = |count: usize| Some((hex(text.get(1..=count)?)?, &text[count + 1..]));
    if let Some(braced) = text.strip_prefix("u{") {
        let end = braced.bytes().take(7).position(|byte| byte == b'}')?;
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

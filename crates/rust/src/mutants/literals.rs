//! What each kind of literal is changed to.

use super::syntax::range;
use super::walker::Change;
use proc_macro2::Literal;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use syn::Lit;

const ALPHABET_SIZES: RangeInclusive<usize> = 10..=256;

/// `in_message`: text is left alone.
pub fn changes(literal: &Lit, in_message: bool) -> Vec<Change> {
    let span = range(literal);
    let text = |changed: Literal| vec![Change::new("text", span.clone(), changed.to_string())];
    match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            float(number.base10_digits(), number.suffix(), literal)
        }
        Lit::Int(number) => integer(number),
        Lit::Float(number) => float(number.base10_digits(), number.suffix(), literal),
        Lit::Bool(truth) => vec![Change::new("flip", span, (!truth.value).to_string())],
        _ if in_message => Vec::new(),
        Lit::Char(character) => text(Literal::character(next_char(character.value()))),
        Lit::Byte(byte) => text(Literal::byte_character(
            byte.value().checked_add(1).unwrap_or(254),
        )),
        Lit::Str(string) => {
            let value = string.value();
            let mut rest = value.chars();
            let first = other_letter(rest.next());
            text(Literal::string(&format!("{first}{}", rest.as_str())))
        }
        // The length is part of the type.
        Lit::ByteStr(string) => match &mut string.value()[..] {
            [] => Vec::new(),
            bytes => {
                bytes[0] = other_letter(Some(bytes[0].into())) as u8;
                text(Literal::byte_string(bytes))
            }
        },
        _ => Vec::new(),
    }
}

/// No character repeats, and it is too long or has too few letters to be a word or two.
fn is_alphabet(text: &[char]) -> bool {
    let may_be_words =
        text.len() < 16 && 2 * text.iter().filter(|it| it.is_alphabetic()).count() > text.len();
    ALPHABET_SIZES.contains(&text.len())
        && !may_be_words
        && HashSet::<&char>::from_iter(text).len() == text.len()
}

/// If the literal is an alphabet, which is a table in all but name: each of its letters lost, to its neighbour.
pub fn letters(literal: &Lit) -> Vec<Change> {
    let letters: Vec<char> = match literal {
        Lit::Str(string) => string.value().chars().collect(),
        Lit::ByteStr(string) => string.value().into_iter().map(char::from).collect(),
        _ => return Vec::new(),
    };
    if !is_alphabet(&letters) {
        return Vec::new();
    }
    let without = |at: usize| {
        let mut changed = letters.clone();
        changed[at] = letters[at.checked_sub(1).unwrap_or(1)];
        let code = match literal {
            Lit::Str(_) => Literal::string(&String::from_iter(changed)),
            _ => Literal::byte_string(&Vec::from_iter(
                changed.into_iter().map(|letter| letter as u8),
            )),
        };
        let label = Some(format!("'{}'", letters[at].escape_default()));
        Change {
            label,
            ..Change::new("letter", range(literal), code.to_string())
        }
    };
    (0..letters.len()).map(without).collect()
}

/// One that is not `first` in another case.
fn other_letter(first: Option<char>) -> char {
    if matches!(first, Some('x' | 'X')) {
        'Y'
    } else {
        'X'
    }
}

fn next_char(character: char) -> char {
    (character..=char::MAX).nth(1).unwrap_or('X')
}

fn integer(number: &syn::LitInt) -> Vec<Change> {
    let Ok(value) = number.base10_parse::<u128>() else {
        return Vec::new();
    };
    let (span, suffix, written) = (range(number), number.suffix(), number.to_string());
    let write = |value: u128| match written.get(..2) {
        Some("0x") => format!("{value:#x}{suffix}"),
        Some("0o") => format!("{value:#o}{suffix}"),
        Some("0b") => format!("{value:#b}{suffix}"),
        _ => format!("{value}{suffix}"),
    };
    let below = match value.checked_sub(1) {
        Some(below) => Change::new("minus-one", span.clone(), write(below)),
        // `!0` is -1 in every signed type, and compiles in the unsigned ones too, where it wraps.
        None => Change::new("minus-one", span.clone(), "-1").built_as(format!("(!0{suffix})")),
    };
    let bits = suffix
        .get(1..)
        .and_then(|bits| bits.parse::<u32>().ok())
        .unwrap_or(128);
    let largest = u128::MAX >> (128 - bits.clamp(8, 128) + u32::from(suffix.starts_with('i')));
    let above = (value < largest).then(|| Change::new("plus-one", span, write(value + 1)));
    [Some(below), above].into_iter().flatten().collect()
}

fn float(digits: &str, suffix: &str, literal: &Lit) -> Vec<Change> {
    let Ok(value) = digits.parse::<f64>() else {
        return Vec::new();
    };
    let same = |other: f64| {
        if suffix == "f32" {
            other as f32 == value as f32
        } else {
            other == value
        }
    };
    let neighbours = [("minus-one", value - 1.0), ("plus-one", value + 1.0)];
    let change = |(operator, other): (&'static str, f64)| {
        let change = Change::new(operator, range(literal), format!("{other:?}{suffix}"));
        if other < 0.0 {
            change.built_as(format!("({other:?}{suffix})"))
        } else {
            change
        }
    };
    neighbours
        .into_iter()
        .filter(|(_, other)| !same(*other))
        .map(change)
        .collect()
}

/// The place of an integer, byte or char literal in its type's order.
pub fn ordinal(literal: &Lit) -> Option<i128> {
    match literal {
        Lit::Int(number) => number.base10_parse().ok(),
        Lit::Byte(byte) => Some(byte.value().into()),
        Lit::Char(character) => Some(u32::from(character.value()).into()),
        _ => None,
    }
}

//! Says what each kind of literal is mutated to, wherever it stands: in an expression, a pattern or
//! a macro.

use super::operator::{Mutation, Operator};
use super::syntax::range;
use proc_macro2::Literal;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use syn::Lit;

const ALPHABET_SIZES: RangeInclusive<usize> = 10..=256;
/// A shorter text that is mostly letters may be a word or two in which no letter happens to repeat.
const MIN_ALPHABET_OF_LETTERS: usize = 16;

/// Returns the mutations of a literal. Text is left alone if it is `in_message`.
pub fn mutations(literal: &Lit, in_message: bool) -> Vec<Mutation> {
    let span = range(literal);
    let text = |changed: Literal| {
        vec![Mutation::new(
            Operator::Text,
            span.clone(),
            changed.to_string(),
        )]
    };
    match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            float(number.base10_digits(), number.suffix(), literal)
        }
        Lit::Int(number) => integer(number),
        Lit::Float(number) => float(number.base10_digits(), number.suffix(), literal),
        Lit::Bool(truth) => vec![Mutation::new(
            Operator::Flip,
            span,
            (!truth.value).to_string(),
        )],
        _ if in_message => Vec::new(),
        Lit::Char(character) => text(Literal::character(next_char(character.value()))),
        Lit::Byte(byte) => text(Literal::byte_character(
            byte.value().checked_add(1).unwrap_or(u8::MAX - 1),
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

/// Whether no character repeats, and the text is too long or has too few letters to be words.
fn is_alphabet(text: &[char]) -> bool {
    let letters = text.iter().filter(|it| it.is_alphabetic()).count();
    let may_be_words = text.len() < MIN_ALPHABET_OF_LETTERS && 2 * letters > text.len();
    ALPHABET_SIZES.contains(&text.len())
        && !may_be_words
        && HashSet::<&char>::from_iter(text).len() == text.len()
}

/// If the literal is an alphabet such as `"0123456789abcdef"`, returns a mutation for each letter,
/// which replaces it by its neighbour. An alphabet is a lookup table, so each entry needs an input.
pub fn letters(literal: &Lit) -> Vec<Mutation> {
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
        let label = format!("'{}'", letters[at].escape_default());
        Mutation::new(Operator::Letter, range(literal), code.to_string()).labelled(label)
    };
    (0..letters.len()).map(without).collect()
}

/// Returns a letter that differs from `first` even if case is ignored.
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

fn integer(number: &syn::LitInt) -> Vec<Mutation> {
    let Ok(value) = number.base10_parse::<u128>() else {
        return Vec::new();
    };
    let span = range(number);
    let suffix = number.suffix();
    let written = number.to_string();
    let write = |value: u128| match written.get(..2) {
        Some("0x") => format!("{value:#x}{suffix}"),
        Some("0o") => format!("{value:#o}{suffix}"),
        Some("0b") => format!("{value:#b}{suffix}"),
        _ => format!("{value}{suffix}"),
    };
    let below = match value.checked_sub(1) {
        Some(below) => Mutation::new(Operator::MinusOne, span.clone(), write(below)),
        // `!0` is -1 in every signed type, and compiles in the unsigned ones too, where it wraps.
        None => {
            Mutation::new(Operator::MinusOne, span.clone(), "-1").built_as(format!("(!0{suffix})"))
        }
    };
    let mut mutations = vec![below];
    if value < largest_integer(suffix) {
        mutations.push(Mutation::new(Operator::PlusOne, span, write(value + 1)));
    }
    mutations
}

/// Returns the largest value of the type that a suffix such as `i8` names. Without a width, it
/// takes the widest.
fn largest_integer(suffix: &str) -> u128 {
    let width = suffix.get(1..).and_then(|width| width.parse().ok());
    let bits = width.unwrap_or(u128::BITS).clamp(u8::BITS, u128::BITS);
    let sign_bits = u32::from(suffix.starts_with('i'));
    u128::MAX >> (u128::BITS - bits + sign_bits)
}

fn float(digits: &str, suffix: &str, literal: &Lit) -> Vec<Mutation> {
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
    let neighbours = [
        (Operator::MinusOne, value - 1.0),
        (Operator::PlusOne, value + 1.0),
    ];
    let mutation = |(operator, other): (Operator, f64)| {
        let mutation = Mutation::new(operator, range(literal), format!("{other:?}{suffix}"));
        if other < 0.0 {
            mutation.built_as(format!("({other:?}{suffix})"))
        } else {
            mutation
        }
    };
    neighbours
        .into_iter()
        .filter(|(_, other)| !same(*other))
        .map(mutation)
        .collect()
}

/// Returns the numeric value of an integer, byte or character literal.
pub fn ordinal(literal: &Lit) -> Option<i128> {
    match literal {
        Lit::Int(number) => number.base10_parse().ok(),
        Lit::Byte(byte) => Some(byte.value().into()),
        Lit::Char(character) => Some(u32::from(character.value()).into()),
        _ => None,
    }
}

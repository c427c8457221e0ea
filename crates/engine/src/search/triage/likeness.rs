//! What minimal inputs are made of, for `same_cause`.
//!
//! The shrinker has left in each only what its cause needs, and has turned every char that does not
//! matter into a small letter where it could.

use super::classes::{Category, is_rare};
use crate::search::parts;
use std::collections::BTreeSet;
use twinfuzz_value::Value;

/// The chars of an input other than small letters. One stands for all capitals, one for all digits,
/// and one for the rare chars of each category.
pub fn alphabet(input: &Value) -> BTreeSet<char> {
    let representative = |c: char| match (c, Category::of(c)) {
        ('a'..='z', _) => None,
        ('A'..='Z', _) => Some('A'),
        ('0'..='9', _) => Some('0'),
        (_, category) if is_rare(c) => Some(char::from(category as u8)),
        _ => Some(c),
    };
    let mut all = BTreeSet::new();
    parts::each_text(input, &mut |text| {
        all.extend(text.chars().filter_map(representative));
    });
    all
}

/// Whether `input` has a char, other than a letter or digit, that the `alphabet` of `other` lacks.
pub fn needs_other_chars(input: &Value, other: &Value) -> bool {
    let known = alphabet(other);
    let mut new = alphabet(input).into_iter().filter(|c| !known.contains(c));
    new.any(|c| !c.is_ascii_alphanumeric())
}

/// Whether they differ only in the order of the arguments, the case of letters, or their digits.
pub fn is_respelling(a: &Value, b: &Value) -> bool {
    let blur = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| c.is_ascii_digit(), "0")
    };
    let [a, b] = [a, b].map(|input| parts::with_texts(input, &blur));
    let count = |input: &Value, argument: &Value| {
        input.children().filter(|other| *other == argument).count()
    };
    a.children()
        .all(|argument| count(&a, argument) == count(&b, argument))
}

/// Whether each has a number twice, and they differ only in which number that is.
pub fn are_tied_alike(a: &Value, b: &Value) -> bool {
    fn leaves<'a>(value: &'a Value, all: &mut Vec<&'a Value>) {
        if parts::child_count(value) == 0 {
            all.push(value);
        }
        for child in value.children() {
            leaves(child, all);
        }
    }
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    leaves(a, &mut ours);
    leaves(b, &mut theirs);
    let unequal = Vec::from_iter(ours.iter().zip(&theirs).filter(|(a, b)| a != b));
    ours.len() == theirs.len()
        && unequal.len() > 1
        && matches!(unequal[0].0, Value::Int(_) | Value::Float(_))
        && unequal.iter().all(|pair| *pair == unequal[0])
}

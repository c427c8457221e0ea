//! Tests of whether two minimal inputs are made of the same things, for `same_cause`.
//!
//! They rely on the shrinker: it has left in each input only what its cause needs, and has turned
//! every char that does not matter into one of `FILLERS`.

use crate::search::parts;
use twinfuzz_value::Value;

/// A numeral with this many digits is at the limit of some integer type.
const LONG_NUMERAL: usize = 10;
/// The simplest letters and digits, which the shrinker leaves where any would do.
const FILLERS: &str = "ab01";
/// A width or an index grows with a padded text, by up to this much.
const PADDING_SLACK: u128 = 16;

/// Whether they differ only in the order of the arguments, the case of letters, which digits they
/// have, or which chars outside ASCII.
pub fn is_respelling(a: &Value, b: &Value) -> bool {
    let blur = |c: char| match c {
        '0'..='9' => '0',
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        _ => 'é',
    };
    let [a, b] =
        [a, b].map(|input| parts::with_texts(input, &|text| text.chars().map(blur).collect()));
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

/// Whether two chars are one, or are in a class that code mostly gets wrong as a whole: the white
/// space, or the digits, outside ASCII.
fn are_of_one_class(a: char, b: char) -> bool {
    let classes: [fn(char) -> bool; 2] = [char::is_whitespace, char::is_numeric];
    a == b || (!a.is_ascii() && !b.is_ascii() && classes.iter().any(|has| has(a) && has(b)))
}

/// Whether both need an unusual char of one class, or a numeral as long.
pub fn share_a_rarity(a: &Value, b: &Value) -> bool {
    let is_unusual = |c: char| !c.is_ascii() || (c.is_ascii_control() && !"\t\n\r".contains(c));
    let (a, b) = (texts(a), texts(b));
    let longest = |texts: &str| {
        texts
            .split(|c: char| !c.is_ascii_digit())
            .map(|run| run.trim_start_matches('0').len())
            .max()
    };
    a.chars()
        .any(|c| is_unusual(c) && b.chars().any(|other| are_of_one_class(c, other)))
        || (longest(&a) >= Some(LONG_NUMERAL) && longest(&a) == longest(&b))
}

/// Whether `larger` is `smaller` with more around its texts, and no special char that is new.
pub fn is_padding_of(larger: &Value, smaller: &Value) -> bool {
    let known = texts(smaller);
    !known.chars().all(is_filler)
        && !needs_other_chars(larger, smaller)
        && texts(larger) != known
        && holds(larger, smaller)
}

/// Whether `input` has a special char that `other` lacks.
pub fn needs_other_chars(input: &Value, other: &Value) -> bool {
    let known = texts(other);
    texts(input)
        .chars()
        .any(|c| !is_filler(c) && !known.contains(c))
}

/// As `needs_other_chars`, by kind of char. ASCII letters and digits are of no special kind.
pub fn needs_other_kinds(input: &Value, other: &Value) -> bool {
    let kinds: [fn(char) -> bool; 3] = [
        |c| c.is_whitespace() || c.is_control(),
        |c| c.is_ascii_punctuation(),
        |c| !c.is_ascii() && !c.is_whitespace() && !c.is_control(),
    ];
    let [wanted, had] = [input, other].map(texts);
    kinds
        .into_iter()
        .any(|kind| wanted.contains(kind) && !had.contains(kind))
}

fn is_filler(c: char) -> bool {
    FILLERS.contains(c)
}

/// Whether each text of `larger` has the one of `smaller` in it, and all else is about equal.
fn holds(larger: &Value, smaller: &Value) -> bool {
    match (larger, smaller) {
        (Value::Text(larger), Value::Text(smaller)) => larger.contains(smaller),
        (Value::Int(larger), Value::Int(smaller)) => larger.abs_diff(*smaller) <= PADDING_SLACK,
        (Value::Record(_) | Value::List(_), _) => {
            parts::child_count(larger) == parts::child_count(smaller)
                && larger
                    .children()
                    .zip(smaller.children())
                    .all(|(larger, smaller)| holds(larger, smaller))
        }
        _ => larger == smaller,
    }
}

/// All of an input's texts, with a filler after each so that their numerals do not run together.
fn texts(input: &Value) -> String {
    let mut all = String::new();
    parts::each_text(input, &mut |text| all.extend([text, "a"]));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_and_digits_outside_ascii_are_one_rarity_each() {
        for (a, b, expected) in [
            ("0\u{85}", "\u{1680}0", true),
            ("1.٣", "३", true),
            ("0\u{85}", "٣", false),
            ("0\u{85}", "0 ", false),
            ("é", "ß", false),
        ] {
            let [ours, theirs] = [a, b].map(|text| Value::Text(text.into()));
            assert_eq!(share_a_rarity(&ours, &theirs), expected, "{a:?}, {b:?}");
        }
    }
}

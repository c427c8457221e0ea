//! Whether two minimal inputs are made of the same things. Shrinking has left in each only what its cause needs.

use crate::search::parts;
use twinfuzz_value::Value;

/// A numeral with this many digits is at the limit of some integer type.
const LONG_NUMERAL: usize = 10;

/// Whether they differ only in the order of the arguments, the case of letters, digits, or chars outside ASCII.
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
        all.extend(value.children().next().is_none().then_some(value));
        value.children().for_each(|child| leaves(child, all));
    }
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    leaves(a, &mut ours);
    leaves(b, &mut theirs);
    let unequal = Vec::from_iter(ours.iter().zip(&theirs).filter(|(a, b)| a != b));
    ours.len() == theirs.len()
        && unequal.len() > 1
        && matches!(unequal[0].0, Value::Int(_) | Value::Float(_))
        && unequal.iter().all(|pair| *pair == unequal[0])
}

/// Whether both need the same unusual char, or a numeral as long.
pub fn share_a_rarity(a: &Value, b: &Value) -> bool {
    let is_unusual = |c: char| !c.is_ascii() || (c.is_ascii_control() && !"\t\n\r".contains(c));
    let (a, b) = (texts(a), texts(b));
    let longest = |texts: &str| {
        texts
            .split(|c: char| !c.is_ascii_digit())
            .map(|run| run.trim_start_matches('0').len())
            .max()
    };
    a.chars().any(|c| is_unusual(c) && b.contains(c))
        || (longest(&a) >= Some(LONG_NUMERAL) && longest(&a) == longest(&b))
}

/// Whether `larger` is `smaller` with more around its texts, and no special char that `smaller` lacks.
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
    let kind = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => 0,
        _ if c.is_whitespace() || c.is_control() => 1,
        _ if c.is_ascii() => 2,
        _ => 4,
    };
    let [wanted, had] =
        [input, other].map(|input| texts(input).chars().fold(0, |kinds, c| kinds | kind(c)));
    wanted & !had != 0
}

fn is_filler(c: char) -> bool {
    "ab01".contains(c)
}

fn holds(larger: &Value, smaller: &Value) -> bool {
    match (larger, smaller) {
        (Value::Text(larger), Value::Text(smaller)) => larger.contains(smaller),
        // A width or an index grows with the text.
        (Value::Int(larger), Value::Int(smaller)) => larger.abs_diff(*smaller) <= 16,
        (Value::Record(_), _) | (Value::List(_), _) => {
            parts::child_count(larger) == parts::child_count(smaller)
                && larger
                    .children()
                    .zip(smaller.children())
                    .all(|(larger, smaller)| holds(larger, smaller))
        }
        _ => larger == smaller,
    }
}

/// All of an input's texts, with a plain letter after each.
fn texts(input: &Value) -> String {
    let mut all = String::new();
    parts::any_text(input, &mut |text| {
        all.extend([text, "a"]);
        false
    });
    all
}

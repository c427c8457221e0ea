//! Generates text that a regular expression matches, by a random walk over its syntax tree.

use crate::search::random::{RngExt, Weighted, weighted};
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};

/// Repetitions stop growing once a text is this long.
const LONG: usize = 600;
const USUAL_LENGTH: usize = 32;
/// One sample in this many is daring, where long texts are allowed and where they are not. The
/// others stay short and in ASCII, where the checks after the match can still pass.
const DARING_ODDS_IF_LONG: usize = 2;
const DARING_ODDS: usize = 16;
/// In a daring sample, one char in this many may be outside ASCII.
const UNICODE_ODDS: usize = 4;
const TRIES_FOR_A_WORD: usize = 3;
/// The upper bound of a repetition is aimed at only if it is nearer than this to the lower one.
const NEAR_BOUND: usize = 64;

weighted! {
    /// How many rounds a repetition gets beyond those that it must have.
    enum Rounds {
        /// Only a daring sample goes this far.
        Hundreds: 1,
        Dozens: 1,
        UpperBound: 4,
        Few: 58,
    }
}

/// A daring sample draws among this many first slots of `Rounds`, so `Few` is rare in it.
const DARING_SLOTS: usize = 8;

weighted! {
    /// Where in a range of chars a member is taken from.
    enum Member {
        First: 1,
        Last: 1,
        Second: 1,
        Anywhere: 3,
    }
}

#[derive(Clone)]
pub struct Grammar(Hir);

impl Grammar {
    /// Syntax that the `regex` crate lacks, such as look-around, references and `\Z`, is dropped,
    /// because a near match still helps.
    pub fn parse(source: &str) -> Option<Self> {
        static FOREIGN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(
                r"\(\?(?:<?[=!]|P=|#)(?:\\.|[^()\\]|\([^()]*\))*\)|\\[Z1-9]|\(\?[aL]+\)",
            )
            .expect("valid")
        });
        regex_syntax::parse(source)
            .ok()
            .or_else(|| regex_syntax::parse(&FOREIGN.replace_all(source, "")).ok())
            .map(Self)
    }

    /// A random match. Where the pattern takes any word, that is often one of `words`.
    pub fn sample(&self, rng: &mut Rng, may_be_long: bool, words: &[String]) -> String {
        let mut text = String::with_capacity(USUAL_LENGTH);
        let daring = rng.one_in(if may_be_long {
            DARING_ODDS_IF_LONG
        } else {
            DARING_ODDS
        });
        append(&self.0, rng, daring, words, &mut text);
        text
    }
}

fn append(tree: &Hir, rng: &mut Rng, daring: bool, words: &[String], text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = !(daring && rng.one_in(UNICODE_ODDS));
            text.extend(member(class, rng, ascii));
        }
        HirKind::Class(Class::Bytes(class)) => {
            if let Some(class) = class.to_unicode_class() {
                text.extend(member(&class, rng, true));
            }
        }
        HirKind::Repetition(repetition) => {
            if rng.bool()
                && let Some(word) = fitting_word(repetition, rng, words)
            {
                return text.push_str(word);
            }
            let required = repetition.min as usize;
            for round in 0..required + extra_rounds(repetition, rng, daring) {
                if round >= required && text.len() > LONG {
                    break;
                }
                append(&repetition.sub, rng, daring, words, text);
            }
        }
        HirKind::Capture(capture) => append(&capture.sub, rng, daring, words, text),
        HirKind::Concat(parts) => {
            for part in parts {
                append(part, rng, daring, words, text);
            }
        }
        HirKind::Alternation(parts) => {
            if let Some(part) = rng.pick(parts) {
                append(part, rng, daring, words, text);
            }
        }
    }
}

fn extra_rounds(repetition: &Repetition, rng: &mut Rng, daring: bool) -> usize {
    let room = repetition
        .max
        .map_or(usize::MAX, |max| (max - repetition.min) as usize);
    let slots = if daring {
        DARING_SLOTS
    } else {
        Rounds::SLOTS.len()
    };
    let extra = match Rounds::SLOTS[rng.below(slots)] {
        Rounds::Hundreds if daring => rng.mostly_small(320),
        Rounds::Dozens => 8 + rng.below(32),
        Rounds::UpperBound if room < NEAR_BOUND => room,
        _ => rng.mostly_small(6),
    };
    extra.min(room)
}

/// One of `words` that a repeated class of chars, such as `[a-z]+`, matches whole.
fn fitting_word<'a>(
    repetition: &Repetition,
    rng: &mut Rng,
    words: &'a [String],
) -> Option<&'a String> {
    let HirKind::Class(Class::Unicode(class)) = repetition.sub.kind() else {
        return None;
    };
    let lengths = repetition.min as usize..=repetition.max.map_or(usize::MAX, |max| max as usize);
    let holds = |c: char| {
        class
            .ranges()
            .get(class.ranges().partition_point(|range| range.end() < c))
            .is_some_and(|range| range.start() <= c)
    };
    let fits = |word: &&String| {
        word.len() > 1 && word.chars().all(holds) && lengths.contains(&word.chars().count())
    };
    (0..TRIES_FOR_A_WORD).find_map(|_| rng.pick_early(words).filter(fits))
}

/// A char of `class`. It is often the first or last of a range, because mistakes sit there.
pub fn member(class: &ClassUnicode, rng: &mut Rng, prefer_ascii: bool) -> Option<char> {
    let ranges = class.ranges();
    let ascii = if prefer_ascii {
        ranges.partition_point(|range| range.start().is_ascii())
    } else {
        0
    };
    let range = rng.pick(if ascii > 0 { &ranges[..ascii] } else { ranges })?;
    let (start, end) = (range.start() as usize, range.end() as usize);
    let end = if ascii > 0 { end.min(0x7f) } else { end };
    let code = match rng.weighted() {
        Member::First => start,
        Member::Last => end,
        Member::Second => (start + 1).min(end),
        Member::Anywhere => start + rng.below(end - start + 1),
    };
    char::from_u32(code as u32).or(Some(range.start()))
}

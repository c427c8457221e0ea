//! Makes text that a regular expression matches.

use super::Dice;
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};

/// Repetitions stop growing once a text is this long.
const LONG: usize = 600;

#[derive(Clone)]
pub struct Grammar(Hir);

impl Grammar {
    /// What the `regex` crate lacks is dropped, as a near match still helps: look-around, references, `\Z`.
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

    /// Where the pattern takes any word, that is often one of `words`.
    pub fn sample(&self, rng: &mut Rng, may_be_long: bool, words: &[String]) -> String {
        let mut text = String::new();
        // Most texts stay short and in ASCII, where checks after the match can still pass.
        let daring = rng.one_in(if may_be_long { 2 } else { 16 });
        append(&self.0, rng, daring, words, &mut text);
        text
    }
}

fn append(tree: &Hir, rng: &mut Rng, daring: bool, words: &[String], text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = !(daring && rng.one_in(4));
            text.extend(member(class, rng, ascii));
        }
        HirKind::Class(Class::Bytes(class)) => text.extend(
            class
                .to_unicode_class()
                .and_then(|it| member(&it, rng, true)),
        ),
        HirKind::Repetition(repetition) => {
            if let Some(word) = rng
                .bool()
                .then(|| fitting_word(repetition, rng, words))
                .flatten()
            {
                return text.push_str(word);
            }
            let room = repetition
                .max
                .map_or(usize::MAX, |max| (max - repetition.min) as usize);
            let extra = match rng.below(if daring { 8 } else { 64 }) {
                0 if daring => rng.mostly_small(320),
                1 => 8 + rng.below(32),
                2..=5 if room < 64 => room,
                _ => rng.mostly_small(6),
            };
            for round in 0..repetition.min as usize + extra.min(room) {
                if round >= repetition.min as usize && text.len() > LONG {
                    break;
                }
                append(&repetition.sub, rng, daring, words, text);
            }
        }
        HirKind::Capture(capture) => append(&capture.sub, rng, daring, words, text),
        HirKind::Concat(parts) => parts
            .iter()
            .for_each(|part| append(part, rng, daring, words, text)),
        HirKind::Alternation(parts) => rng
            .pick(parts)
            .into_iter()
            .for_each(|part| append(part, rng, daring, words, text)),
    }
}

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
    (0..3).find_map(|_| rng.pick_early(words).filter(fits))
}

/// Often the first or last char of a range, where mistakes sit.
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
    let code = match rng.below(6) {
        0 => start,
        1 => end,
        2 => (start + 1).min(end),
        _ => start + rng.below(end - start + 1),
    };
    char::from_u32(code as u32).or(Some(range.start()))
}

//! Finds errors that agree one by one, and yet do not correspond.
//!
//! Say upstream gives `Unauthorized` on one input and `Forbidden` on another, and the port gives
//! `Denied` on both. Each input agrees, since a port may name its errors as it likes. But its
//! callers can no longer tell the two apart.

use super::{Omissions, Sample};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use crate::gate::{PORT, UPSTREAM, describe_failure};
use crate::oracle::ErrorParts;
use crate::pair::Pair;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;
use twinfuzz_value::{Failure, FailureKind, Value, excerpt, same_name};

/// Each case is compared with every other, so their number is bounded.
const MOST_CASES: usize = 400;
/// A field with more different values than this holds data rather than an error code.
const MOST_CODES: usize = 8;

static NULL_AS_ERROR: LazyLock<Failure> = LazyLock::new(|| Failure {
    name: Some("None".into()),
    ..Failure::new(FailureKind::Error, "")
});

/// An input on which both sides failed, in ways that agree.
struct Case<'a> {
    input: &'a Value,
    /// The input as JSON in lower case. A word of a message that is in it may be quoted from it.
    quoted: String,
    errors: [&'a Failure; 2],
    parts: [ErrorParts<'a>; 2],
    /// The words of each message, in lower case.
    words: [FxHashSet<String>; 2],
}

impl<'a> Case<'a> {
    /// The field `code`, if it is text. JavaScript's callers tell errors of one class apart by it.
    /// One that the input has is data.
    fn text_code(&self, side: usize) -> Option<&'a Value> {
        let Some(Value::Record(record)) = &self.errors[side].value else {
            return None;
        };
        let (_, code) = record.fields().find(|(name, _)| *name == "code")?;
        let is_code =
            matches!(code, Value::Text(text) if !self.quoted.contains(&text.to_lowercase()));
        is_code.then_some(code)
    }
}

pub(super) fn find(pair: &Pair, samples: &[Sample], upstream_source: &str, found: &mut Omissions) {
    let cases = cases(samples);
    if cases.len() < 2 {
        return;
    }
    let upstream_errors = UpstreamErrors {
        pair,
        cases: &cases,
        vocabulary: words_in(upstream_source).collect(),
    };
    for (at, second) in cases.iter().enumerate() {
        let is_merged = |first: &&Case<'_>| {
            is_same_in_port(first, second) && upstream_errors.differ(first, second)
        };
        if let Some(first) = cases[..at].iter().find(is_merged) {
            found.add(merged(first, second), &[first.input, second.input]);
        }
        let is_swapped =
            |first: &&Case<'_>| names_other(first, second) && names_other(second, first);
        if let Some(first) = cases[..at].iter().find(is_swapped) {
            found.add(swapped(first, second), &[first.input, second.input]);
        }
        if let Some(others) = upstream_errors.crossing(second) {
            found.add(
                crossed(second),
                &[second.input, others[0].input, others[1].input],
            );
        }
    }
}

/// One case for each way in which the two sides' errors were seen to pair up.
fn cases(samples: &[Sample]) -> Vec<Case<'_>> {
    let mut seen = FxHashSet::default();
    let mut cases = Vec::new();
    for Sample { input, outcomes } in samples {
        if outcomes.iter().all(|outcome| outcome.result.is_ok()) {
            continue;
        }
        // A value that agrees with an error is the null that stands for a status.
        let [upstream, port] = outcomes
            .each_ref()
            .map(|it| it.failure().unwrap_or(&NULL_AS_ERROR));
        if upstream.kind != FailureKind::Error {
            continue;
        }
        let errors = [upstream, port];
        let case = Case {
            input,
            quoted: input.to_json().to_lowercase(),
            errors,
            parts: errors.map(ErrorParts::of),
            words: errors.map(|error| words_in(&error.message).collect()),
        };
        let key = [UPSTREAM, PORT].map(|side| {
            let mut own: Vec<_> = case.words[side]
                .iter()
                .filter(|word| !case.quoted.contains(*word))
                .cloned()
                .collect();
            own.sort();
            (
                case.parts[side].names.clone(),
                case.parts[side].fields.clone(),
                own,
                case.text_code(side),
            )
        });
        if seen.insert(key) && cases.len() < MOST_CASES {
            cases.push(case);
        }
    }
    cases
}

pub(super) fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// The words that only one of two messages has, and that neither input could have put there.
fn distinguishing_words<'a>(
    messages: [&'a FxHashSet<String>; 2],
    cases: [&'a Case<'_>; 2],
) -> impl Iterator<Item = &'a String> {
    let is_quoted = move |word: &str| cases.iter().any(|case| case.quoted.contains(word));
    messages[0]
        .symmetric_difference(messages[1])
        .filter(move |word| !is_quoted(word))
}

fn is_same_in_port(a: &Case<'_>, b: &Case<'_>) -> bool {
    a.errors[PORT].kind == b.errors[PORT].kind
        && a.parts[PORT].names == b.parts[PORT].names
        && a.parts[PORT].fields == b.parts[PORT].fields
        && distinguishing_words([&a.words[PORT], &b.words[PORT]], [a, b])
            .next()
            .is_none()
}

/// Whether upstream's message in `case` spells out the name of the port's error in `other`, and not
/// that of its own partner. "too short" spells out `TooShort`.
fn names_other(case: &Case<'_>, other: &Case<'_>) -> bool {
    let spells_out = |name: &&str| {
        let mut words = words_of_name(name);
        words.retain(|word| !matches!(word.as_str(), "error" | "exception"));
        !words.is_empty() && words.iter().all(|word| case.words[UPSTREAM].contains(word))
    };
    let [own, others] = [case, other].map(|it| it.parts[PORT].names.last());
    others.is_some_and(spells_out) && !own.is_some_and(spells_out)
}

/// `too` and `short` for `TooShort`.
fn words_of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    words_in(&spaced).collect()
}

/// Tells upstream's kinds of error apart.
struct UpstreamErrors<'a> {
    pair: &'a Pair,
    cases: &'a [Case<'a>],
    /// The words of upstream's source. Any other word of a message is data, or a library's.
    vocabulary: FxHashSet<String>,
}

impl UpstreamErrors<'_> {
    /// Errors with names differ by those, or by a code. Errors that are only text differ by its
    /// words.
    fn differ(&self, a: &Case<'_>, b: &Case<'_>) -> bool {
        let (ours, theirs) = (&a.parts[UPSTREAM], &b.parts[UPSTREAM]);
        if ours.names != theirs.names {
            // The manifest may say that they are meant to be one.
            return !(self.is_listed(ours) && self.is_listed(theirs));
        }
        let mut fields = ours.fields.iter().zip(&theirs.fields).enumerate();
        fields.any(|(at, (x, y))| x != y && self.is_code(&ours.names, at))
            || self.differ_in_text_code([a, b])
            || (ours.names.is_empty()
                && self.differ_in_prose([&a.words[UPSTREAM], &b.words[UPSTREAM]], [a, b]))
    }

    fn is_listed(&self, error: &ErrorParts<'_>) -> bool {
        let listed = &self.pair.compare.errors;
        error
            .names
            .iter()
            .any(|name| listed.iter().any(|(known, _)| same_name(known, name)))
    }

    /// Whether upstream's source has the two codes, and the port has no two of its own.
    fn differ_in_text_code(&self, [a, b]: [&Case<'_>; 2]) -> bool {
        let upstream = &self.pair.upstream;
        let codes = [a, b].map(|case| case.text_code(UPSTREAM));
        let is_written =
            |code: Option<&Value>| code.is_some_and(|it| upstream.constants.contains(it));
        upstream.language.quirks.has_plain_objects
            && codes[0] != codes[1]
            && codes.into_iter().all(is_written)
            && a.text_code(PORT) == b.text_code(PORT)
    }

    fn differ_in_prose(&self, messages: [&FxHashSet<String>; 2], cases: [&Case<'_>; 2]) -> bool {
        let is_prose =
            |word: &String| word.chars().all(char::is_alphabetic) && self.vocabulary.contains(word);
        distinguishing_words(messages, cases).any(is_prose)
    }

    /// Whether a field takes only a few values, each of them a variant or a number that upstream's
    /// source has.
    fn is_code(&self, names: &[&str], field: usize) -> bool {
        let alike = self
            .cases
            .iter()
            .filter(|case| case.parts[UPSTREAM].names == names);
        let values: FxHashSet<&Value> = alike
            .filter_map(|case| Some(case.parts[UPSTREAM].fields.get(field)?.1))
            .collect();
        let is_written = |value: &&Value| match value {
            Value::Int(_) => self.pair.upstream.constants.contains(value),
            other => matches!(other, Value::Variant(_, None)),
        };
        values.len() <= MOST_CODES && values.iter().all(is_written)
    }

    /// Looks for checks that are made in another order: the two messages of `case` differ, and each
    /// side gives the other's on some other input. Returns those two other cases.
    fn crossing(&self, case: &Case<'_>) -> Option<[&Case<'_>; 2]> {
        if !self.differ_in_prose([&case.words[UPSTREAM], &case.words[PORT]], [case, case]) {
            return None;
        }
        let gives = |side: usize| {
            self.cases
                .iter()
                .find(|it| it.errors[side].message == case.errors[1 - side].message)
        };
        Some([gives(UPSTREAM)?, gives(PORT)?])
    }
}

/// An error's name and the start of its message, for a gap.
pub(super) fn described(error: &Failure) -> String {
    let text = describe_failure(
        error.name.as_deref(),
        &excerpt(&error.message),
        None,
        Value::to_json,
    );
    if text.is_empty() {
        "an error".into()
    } else {
        format!("`{text}`")
    }
}

fn merged(first: &Case<'_>, second: &Case<'_>) -> Gap {
    let port = first.errors[PORT];
    let mut message = format!(
        "Upstream tells two errors apart: {} on {}, and {} on {}. The port gives {} for both, so \
         its callers cannot. Give it an error for each.",
        described(first.errors[UPSTREAM]),
        brief(first.input),
        described(second.errors[UPSTREAM]),
        brief(second.input),
        described(port),
    );
    if let (Some(a), Some(b), Some(partner)) = (
        &first.errors[UPSTREAM].name,
        &second.errors[UPSTREAM].name,
        &port.name,
    ) && a != b
    {
        message += &format!(
            " If one is intended, say so in the pair's manifest:\n  [compare]\n  errors = {{ {a} \
             = {partner:?}, {b} = {partner:?} }}"
        );
    }
    Gap::omission(
        GapKind::Uncompared,
        format!(
            "errors:{}",
            port.name.as_deref().unwrap_or(port.kind.word())
        ),
        message,
    )
}

fn crossed(case: &Case<'_>) -> Gap {
    let message = format!(
        "On {}, upstream gives {} and the port gives {}. Messages are not compared, but each side \
         gives the other's on other inputs, so the port may make its checks in another order. \
         Make them in upstream's.",
        brief(case.input),
        described(case.errors[UPSTREAM]),
        described(case.errors[PORT]),
    );
    Gap::omission(GapKind::Uncompared, "errors:order", message)
}

fn swapped(first: &Case<'_>, second: &Case<'_>) -> Gap {
    let [first, second] = [first, second].map(|case| {
        let [upstream, port] = case.errors.map(described);
        let input = brief(case.input);
        format!("On {input}, upstream gives {upstream} and the port gives {port}.")
    });
    let message = format!(
        "{first} {second} Messages are not compared, but each names the port's other error. Swap \
         the two in the port."
    );
    Gap::omission(GapKind::Uncompared, "errors:swapped", message)
}

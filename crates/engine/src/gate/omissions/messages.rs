//! Finds errors that are worded alike on both sides and yet report different data.
//!
//! A port may word its messages as it likes, so they are not compared. But one that says "bad item
//! on line 0" where upstream says "bad item on line 1" has kept the words and lost a fact.

use super::errors::{described, words_in};
use super::{Omissions, Sample};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use rustc_hash::FxHashSet;
use twinfuzz_value::{Failure, FailureKind, Outcome, Value};

/// The words of a message, in lower case.
#[derive(Default)]
struct Message {
    /// Those that its author wrote, in order.
    prose: Vec<String>,
    /// Numbers, and words that are quoted from the input. They are sorted, as a set may print in
    /// any order.
    data: Vec<String>,
}

pub(super) fn find(samples: &[Sample], upstream_source: &str, found: &mut Omissions) {
    let vocabulary: FxHashSet<String> = words_in(upstream_source).collect();
    for Sample { input, outcomes } in samples {
        let [Some(upstream), Some(port)] = outcomes.each_ref().map(Outcome::failure) else {
            continue;
        };
        if !is_printed_alike(input) || !is_plain(upstream) || !is_plain(port) {
            continue;
        }
        let quoted: FxHashSet<String> = words_in(&input.to_json())
            .filter(|word| !vocabulary.contains(word))
            .collect();
        if tell_other_data(&upstream.message, &port.message, &quoted) {
            let message = format!(
                "On {}, upstream gives {} and the port gives {}. Messages are not compared, but \
                 these have the same words and other data. Let the port report upstream's.",
                brief(input),
                described(upstream),
                described(port),
            );
            let gap = Gap::omission(GapKind::Uncompared, "errors:data", message);
            return found.add(gap, &[input]);
        }
    }
}

fn tell_other_data(upstream: &str, port: &str, quoted: &FxHashSet<String>) -> bool {
    let [ours, theirs] = [upstream, port].map(|text| Message::of(text, quoted));
    !ours.prose.is_empty()
        && ours.prose == theirs.prose
        && ours.data.len() == theirs.data.len()
        && ours.data != theirs.data
}

impl Message {
    fn of(text: &str, quoted: &FxHashSet<String>) -> Self {
        let mut message = Self::default();
        for word in words_in(text) {
            if quoted.contains(&word) || word.bytes().all(|byte| byte.is_ascii_digit()) {
                message.data.push(word);
            } else {
                message.prose.push(word);
            }
        }
        message.data.sort();
        message
    }
}

/// Languages print floats, and escape unusual characters, each in their own way.
fn is_printed_alike(value: &Value) -> bool {
    match value {
        Value::Float(_) | Value::Bytes(_) => false,
        Value::Text(text) => text.chars().all(|c| c == ' ' || c.is_ascii_graphic()),
        other => other.children().all(is_printed_alike),
    }
}

/// Whether it is an error whose message has no fraction, which each language rounds in its own way.
fn is_plain(failure: &Failure) -> bool {
    let is_fraction = |text: &[u8]| matches!(text, [b'0'..=b'9', b'.', b'0'..=b'9']);
    failure.kind == FailureKind::Error && !failure.message.as_bytes().windows(3).any(is_fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_messages_with_the_same_prose_are_held_to_the_same_data() {
        let quoted = ["ann", "bob"].map(String::from).into_iter().collect();
        for (upstream, port, expected) in [
            ("bad item on line 1", "Bad item on line 0", true),
            ("no user 'ann'", "no user \"bob\"", true),
            ("no user 'ann'", "no user \"ann\"", false),
            ("bad item on line 1", "bad item at index 0", false),
            ("unknown ids {1, 2}", "unknown ids {2, 1}", false),
            ("too long: 9", "too long: 9 > 8", false),
            ("3", "4", false),
        ] {
            let found = tell_other_data(upstream, port, &quoted);
            assert_eq!(found, expected, "{upstream} / {port}");
        }
    }
}

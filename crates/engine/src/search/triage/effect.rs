//! What a difference looks like from outside, once all that the two outcomes share is taken away.
//!
//! The results `"x-1"` and `"x_1"` have the same effect as `"yy-"` and `"yy_"`, namely `-` against
//! `_`.

use super::trace::{DifferenceKind, returned_values};
use crate::oracle::Trial;
use crate::search::parts::with_texts;
use twinfuzz_value::{Outcome, Value};

/// How many words of a message name its kind. Later ones tend to quote the input.
const TELLING_WORDS: usize = 3;

#[derive(Clone, PartialEq)]
pub struct Effect {
    kind: DifferenceKind,
    /// Of each side: the start of its message, or the part of its value that the other lacks.
    residues: [String; 2],
}

impl Effect {
    /// `None` if the trial is no difference.
    pub fn of(trial: &Trial) -> Option<Self> {
        let kind = DifferenceKind::of(trial)?;
        let residues = match returned_values(trial) {
            Some([upstream, port]) => residues(upstream, port),
            None => trial.outcomes.as_ref()?.each_ref().map(start_of_message),
        };
        Some(Self { kind, residues })
    }
}

fn start_of_message(outcome: &Outcome) -> String {
    let Err(failure) = &outcome.result else {
        return String::new();
    };
    let words = failure
        .message
        .split(' ')
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    words.take(TELLING_WORDS).collect()
}

/// For integers, their difference. For other values, their JSON without its common start and end,
/// without quotes and the `a`s that shrinking fills texts with, and with one mark for every control
/// char and char outside ASCII.
fn residues(upstream: &Value, port: &Value) -> [String; 2] {
    if let (Value::Int(upstream), Value::Int(port)) = (upstream, port) {
        return [String::new(), port.saturating_sub(*upstream).to_string()];
    }
    // JSON has escapes of several lengths for control chars.
    let unescaped = |text: &str| text.replace(char::is_control, "\u{fffd}");
    let [upstream, port] = [upstream, port]
        .map(|value| Vec::from_iter(with_texts(value, &unescaped).to_json().chars()));
    let start = upstream
        .iter()
        .zip(&port)
        .take_while(|(a, b)| a == b)
        .count();
    let backward = upstream[start..]
        .iter()
        .rev()
        .zip(port[start..].iter().rev());
    let end = backward.take_while(|(a, b)| a == b).count();
    [upstream, port].map(|chars| {
        let middle = &chars[start..chars.len() - end];
        let blur = |&c: &char| if c.is_ascii() { c } else { '?' };
        middle
            .iter()
            .filter(|&&c| c != 'a' && c != '"')
            .map(blur)
            .collect()
    })
}

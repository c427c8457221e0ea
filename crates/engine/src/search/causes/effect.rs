//! What a difference looks like from outside, apart from all that the two outcomes have in common.

use super::course::Manner;
use crate::oracle::Trial;
use twinfuzz_value::{Outcome, Value};

/// How many words of a message name its kind. Later ones tend to quote the input.
const TELLING_WORDS: usize = 3;

#[derive(Clone, PartialEq)]
pub struct Effect {
    manner: Manner,
    /// Of each side: the start of its message, or the part of its value that the other lacks.
    residues: [String; 2],
}

impl Effect {
    pub fn of(trial: &Trial) -> Option<Self> {
        let outcomes = trial.outcomes.as_ref()?;
        let residues = match outcomes {
            [
                Outcome {
                    result: Ok(upstream),
                    ..
                },
                Outcome {
                    result: Ok(port), ..
                },
            ] => residues(upstream, port),
            _ => outcomes.each_ref().map(|outcome| {
                outcome
                    .result
                    .as_ref()
                    .err()
                    .map(|it| gist(&it.message))
                    .unwrap_or_default()
            }),
        };
        Some(Self {
            manner: Manner::of(trial)?,
            residues,
        })
    }
}

fn gist(message: &str) -> String {
    let words = message
        .split(' ')
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    words.take(TELLING_WORDS).collect()
}

fn residues(upstream: &Value, port: &Value) -> [String; 2] {
    if let (Value::Int(upstream), Value::Int(port)) = (upstream, port) {
        return [String::new(), port.saturating_sub(*upstream).to_string()];
    }
    let [upstream, port] =
        [upstream, port].map(|value| value.to_json().chars().collect::<Vec<_>>());
    let start = upstream
        .iter()
        .zip(&port)
        .take_while(|(a, b)| a == b)
        .count();
    let end = upstream[start..]
        .iter()
        .rev()
        .zip(port[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    [upstream, port].map(|chars| {
        chars[start..chars.len() - end]
            .iter()
            .filter(|&&c| c != 'a')
            .collect()
    })
}

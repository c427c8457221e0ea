//! Takes out of a shrunk difference what it kept only to stay clear of a known bucket.
//!
//! A predicate is often narrower than its cause, so shrinking can end on a known cause with some
//! padding. A part whose removal leaves the very same effect had nothing to do with the difference.
//! Each step is small, so that none slides to another cause.

use super::candidates::Candidate;
use super::effect::Effect;
use super::experiments::run_until_hang;
use crate::oracle::{PairExecutor, RunOptions};
use crate::search::parts;
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

const MAX_STEPS: usize = 24;
const MAX_PARTS: usize = 48;
/// A sequence that stayed longer than this through shrinking needs its length.
const MAX_LENGTH: usize = 48;
const WIDEST_REMOVAL: usize = 4;

pub fn pare(
    domain: &Shape,
    mut best: Candidate,
    executor: &mut PairExecutor,
    options: &RunOptions,
) -> Result<Candidate> {
    // Each repetition of a crash or a hang would cost a worker.
    if best.trial.was_cut_off() {
        return Ok(best);
    }
    let effect = Effect::of(&best.trial);
    for _ in 0..MAX_STEPS {
        let mut shorter = removals(domain, &best.input);
        let trials = run_until_hang(executor, &shorter, options)?;
        let Some(trial) = trials.into_iter().find(|trial| Effect::of(trial) == effect) else {
            break;
        };
        best = Candidate {
            input: shorter.swap_remove(trial.index),
            trial,
        };
    }
    Ok(best)
}

/// Each way to take a few neighbours out of some sequence of `input`, or out of all of its texts,
/// and to give a part its simplest value.
fn removals(domain: &Shape, input: &Value) -> Vec<Value> {
    let mut shorter = Vec::new();
    for part in parts::parts(domain, input).iter().take(MAX_PARTS) {
        let simplest = part.shape.simplest().filter(|it| it != part.value);
        shorter.extend(simplest.map(|it| parts::replaced(input, &part.path, it)));
        let Some(length @ ..=MAX_LENGTH) = parts::length(part.shape, part.value) else {
            continue;
        };
        for width in 1..=WIDEST_REMOVAL {
            for end in width..=length {
                let rest = parts::without(part.value, length, end - width..end);
                shorter.push(parts::replaced(input, &part.path, rest));
                if let Value::Text(piece) = parts::selection(part.value, end - width..end) {
                    let without = |text: &str| text.replacen(&piece, "", 1);
                    shorter.push(parts::with_texts(input, &without));
                }
            }
        }
    }
    let mut seen = FxHashSet::default();
    shorter.retain(|input| domain.contains(input) && seen.insert(input.clone()));
    shorter
}

//! Takes out of a shrunk difference what it kept only to stay clear of a known trigger.
//!
//! A trigger is learned from one input, and is often narrower than its cause. A part whose removal leaves the very
//! same effect had nothing to do with the difference. Each step is small, so that none slides to another cause.

use super::Suspect;
use super::effect::Effect;
use crate::oracle::{PairExecutor, RunOptions};
use crate::search::parts;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

const MOST_STEPS: usize = 24;
/// A sequence that stayed longer than this through shrinking needs its length.
const LONGEST: usize = 48;

pub fn pare(
    domain: &Shape,
    mut best: Suspect,
    executor: &mut PairExecutor,
    options: &RunOptions,
) -> Result<Suspect> {
    let effect = Effect::of(&best.trial);
    for _ in 0..if best.trial.was_cut_off() {
        0
    } else {
        MOST_STEPS
    } {
        let candidates = removals(domain, &best.input);
        let trials = executor
            .run(
                &candidates,
                &RunOptions {
                    stop_at_hang: true,
                    ..*options
                },
            )?
            .trials;
        let Some(trial) = trials.into_iter().find(|trial| Effect::of(trial) == effect) else {
            break;
        };
        best = Suspect {
            input: candidates[trial.index].clone(),
            trial,
        };
    }
    Ok(best)
}

/// The input without one element, or two neighbours, of some sequence.
fn removals(domain: &Shape, input: &Value) -> Vec<Value> {
    let mut candidates = Vec::new();
    for part in parts::parts(domain, input).iter().take(LONGEST) {
        let Some(length @ ..=LONGEST) = parts::length(part.shape, part.value) else {
            continue;
        };
        let gaps = [1, 2]
            .into_iter()
            .flat_map(|width| (width..=length).map(move |end| end - width..end));
        candidates.extend(gaps.map(|gap| {
            parts::replaced(input, &part.path, parts::without(part.value, length, gap))
        }));
    }
    candidates.retain(|candidate| domain.contains(candidate));
    candidates
}

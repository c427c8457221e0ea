//! A few very long inputs, for the mistakes that only length shows: deep recursion, narrow counters, fixed buffers.
//!
//! Inputs on which the sides agree are stretched in steps. Each goes on to the next length only while its calls stay
//! quick, so that slow code costs little. Nothing is learnt from them but differences.

use super::lane::Lane;
use super::make::Generator;
use super::parts;
use super::parts::Path;
use super::pool::Standing;
use crate::oracle::{PairExecutor, RunOptions};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// Each length, with how many inputs are stretched to it. They pass Python's recursion limit, 2^12 and 2^16.
const STEPS: [(usize, usize); 4] = [(1_200, 12), (5_000, 6), (20_000, 3), (100_000, 2)];
/// An input goes on if it took less than the time limit over this. Quadratic code then stays within the limit.
const QUICK: u32 = 40;
/// How many inputs of the corpus are stretched.
const SEEDS: usize = 4;
/// Deeper than this, a sequence is only a part of a long one.
const DEEPEST: usize = 2;
/// With more in all, an input could pass the limit of the wire.
const MOST_ELEMENTS: usize = 400_000;

/// An input, and the sequences in it that are made long together.
struct Stretch {
    seed: Value,
    paths: Vec<Path>,
    /// Whether new elements are made, rather than the old ones repeated.
    is_fresh: bool,
}

/// Runs at most `lane.allowance` inputs, and begins none past the first step after `budget`.
pub fn try_long_inputs(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    time_limit: Duration,
    budget: Duration,
) -> Result<()> {
    let started = Instant::now();
    let mut stretches = choose(lane);
    for (length, count) in STEPS {
        let mut quick = Vec::new();
        for stretch in stretches.into_iter().take(count) {
            if lane.allowance == 0 || (length > STEPS[0].0 && started.elapsed() > budget) {
                return Ok(());
            }
            let Some(input) = stretch.to(length, &mut lane.generator) else {
                continue;
            };
            let began = Instant::now();
            let trial = executor.try_one(
                &input,
                &RunOptions {
                    time_limit: Some(time_limit / 2),
                    ..RunOptions::default()
                },
            )?;
            lane.allowance -= 1;
            lane.tally.executions += 1;
            // A side that is merely slow on such an input is not wrong, and upstream owes no answer to it.
            if trial.hung() {
                return Ok(());
            } else if trial.judgement.is_difference() {
                lane.suspects.add(&input, &trial);
                return Ok(());
            } else if trial.judgement.is_agreement() && began.elapsed() < time_limit / QUICK {
                quick.push(stretch);
            }
        }
        stretches = quick;
    }
    Ok(())
}

/// For a few inputs, each sequence alone and all of them together, as some code wants them equally long.
fn choose(lane: &mut Lane) -> Vec<Stretch> {
    let sound = lane
        .pool
        .entries
        .iter()
        .filter(|entry| entry.standing == Standing::Sound)
        .map(|entry| &entry.input);
    // Code without branches leaves one input in the corpus, which may well be empty.
    let mut seeds = Vec::from_iter(sound.chain(&lane.tally.witnesses));
    lane.generator.rng.shuffle(&mut seeds);
    let sequences_in = |input: &Value| -> Vec<Path> {
        let parts = parts::parts(&lane.domain, input).into_iter();
        let is_sequence = |part: &parts::Part<'_>| {
            parts::length(part.shape, part.value).is_some_and(|length| length > 0)
        };
        parts
            .filter(|part| part.path.len() <= DEEPEST && is_sequence(part))
            .map(|part| part.path)
            .collect()
    };
    let seeds = seeds.into_iter().map(|input| (input, sequences_in(input)));
    let mut stretches = Vec::new();
    for (number, (seed, paths)) in seeds
        .filter(|(_, paths)| !paths.is_empty())
        .take(SEEDS)
        .enumerate()
    {
        let is_outermost = |path: &&Path| {
            paths
                .iter()
                .all(|other| other == *path || !path.starts_with(other))
        };
        let outermost: Vec<Path> = paths.iter().filter(is_outermost).cloned().collect();
        let mut choices: Vec<Vec<Path>> = outermost.iter().map(|path| vec![path.clone()]).collect();
        choices.extend((outermost.len() > 1).then_some(outermost));
        stretches.extend(choices.into_iter().map(|paths| Stretch {
            seed: seed.clone(),
            paths,
            is_fresh: number % 2 == 1,
        }));
    }
    stretches
}

impl Stretch {
    /// `None` if the domain has no such input.
    fn to(&self, length: usize, generator: &mut Generator) -> Option<Value> {
        let domain = generator.domain.clone();
        let mut input = self.seed.clone();
        for path in &self.paths {
            let (shape, value) = parts::part(&domain, &self.seed, path)?;
            let mut new = |shape: &Shape| generator.small(shape);
            let long = match (parts::bare(shape, value), value) {
                (Shape::List(item, _), _) if self.is_fresh => {
                    Value::List((0..length).filter_map(|_| new(item)).collect())
                }
                (Shape::Set(item, _), _) => Value::Set(distinct(length, || new(item))),
                (Shape::Map(entry, _), Value::Map(old)) => {
                    let values = old.iter().map(|(_, value)| value.clone()).cycle();
                    Value::Map(
                        distinct(length, || new(&entry.0))
                            .into_iter()
                            .zip(values)
                            .collect(),
                    )
                }
                _ => parts::selection(
                    value,
                    (0..parts::length(shape, value)?).cycle().take(length),
                ),
            };
            parts::replace(&mut input, path, long);
        }
        (input.size() <= MOST_ELEMENTS && domain.contains(&input)).then_some(input)
    }
}

/// `length` different values, or as many as twice that many tries give.
fn distinct(length: usize, mut make: impl FnMut() -> Option<Value>) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    (0..2 * length)
        .filter_map(|_| make())
        .filter(|value| seen.insert(value.clone()))
        .take(length)
        .collect()
}

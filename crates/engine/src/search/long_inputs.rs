//! A few very long inputs, for the mistakes that only length shows, such as deep recursion, narrow
//! counters and fixed buffers.
//!
//! Inputs on which the sides agree are stretched in steps, of which some end just past the sizes
//! that the code names. Each goes on to the next length only while its calls stay quick, so that
//! slow code costs little. Nothing is kept of them but differences.

use super::draining::try_draining;
use super::generate::Generator;
use super::parts::{self, Path};
use super::state::FuzzerState;
use super::strategies::Stage;
use crate::oracle::{Judgement, PairExecutor};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// These lengths pass Python's recursion limit, 2^12 and 2^16.
const LENGTHS: [usize; 4] = [1_200, 5_000, 20_000, 100_000];
/// How many of the code's own numbers between the first and the last of those are taken too.
const NAMED_LENGTHS: usize = 3;
/// One step stretches inputs to about this many elements in all.
const ELEMENTS_PER_STEP: usize = 40_000;
/// So many that one of them keeps its integers.
const FEWEST_PER_STEP: usize = 3;
/// An input goes on if it took less than the time limit over this. Quadratic code then stays within
/// the limit at the next length.
const QUICK: u32 = 40;
/// How many inputs of the corpus are stretched.
const SEEDS: usize = 12;
/// Deeper than this, a sequence is only a part of a long one.
const DEEPEST: usize = 2;
/// With more in all, an input takes too long to make.
const MOST_ELEMENTS: usize = 400_000;

/// An input, and the sequences in it that are made long together.
struct Stretch {
    seed: Value,
    paths: Vec<Path>,
    /// Whether new elements are made. Otherwise the old ones are repeated.
    is_fresh: bool,
    integers: Integers,
}

/// What becomes of the integer arguments, which may have to be large too.
#[derive(Clone, Copy)]
enum Integers {
    Kept,
    /// The last index of the sequences, as an offset may have to be.
    LastIndex,
    /// More than their lengths together, as a limit may have to be.
    Ample,
}

/// Stops at the first difference or hang. After `budget`, only the first step goes on.
pub fn try_long_inputs(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    time_limit: Duration,
    budget: Duration,
) -> Result<()> {
    if !state.generator().is_enabled(Stage::LongInputs) {
        return Ok(());
    }
    if try_draining(state, executor, &LENGTHS, time_limit, budget)? {
        return Ok(());
    }
    let started = Instant::now();
    let mut stretches = choose_stretches(state);
    for (step, length) in lengths(state.generator()).into_iter().enumerate() {
        let (mut returned, mut failed) = (Vec::new(), Vec::new());
        let count = (ELEMENTS_PER_STEP / length).max(FEWEST_PER_STEP);
        for stretch in stretches.into_iter().take(count) {
            if state.runs_left() == 0 || (step > 0 && started.elapsed() > budget) {
                return Ok(());
            }
            let Some(input) = stretch.to(length, state.generator()) else {
                continue;
            };
            let began = Instant::now();
            let trial = state.run_long(executor, &input, time_limit / 2)?;
            if trial.hung() || trial.judgement.is_difference() {
                return Ok(());
            }
            if trial.judgement.is_agreement() && began.elapsed() < time_limit / QUICK {
                match trial.judgement {
                    Judgement::BothFailed => failed.push(stretch),
                    _ => returned.push(stretch),
                }
            }
        }
        // An input that is refused at this length is likely to be refused at the next.
        stretches = returned;
        stretches.append(&mut failed);
    }
    Ok(())
}

/// The length of each step, from the shortest up.
fn lengths(generator: &Generator) -> BTreeSet<usize> {
    let written = generator.dictionary.written().iter();
    let named = written.filter_map(|&number| usize::try_from(number).ok()?.checked_add(1));
    let named = named.filter(|length| (LENGTHS[0]..LENGTHS[3]).contains(length));
    named.take(NAMED_LENGTHS).chain(LENGTHS).collect()
}

/// For a few inputs, each sequence alone and all together, as some code wants them equally long.
fn choose_stretches(state: &mut FuzzerState) -> Vec<Stretch> {
    let domain = state.domain();
    let mut rng = fastrand::Rng::with_seed(state.rng().get_seed());
    // Code without branches leaves one input in the corpus, which may well be empty, so the
    // witnesses are taken too.
    let mut seeds = Vec::from_iter(
        state
            .corpus()
            .valid_inputs()
            .chain(&state.tally().witnesses),
    );
    rng.shuffle(&mut seeds);
    let mut stretches = Vec::new();
    let seeds = seeds
        .into_iter()
        .map(|seed| (seed, outermost_sequences(&domain, seed)));
    let mut seeds = Vec::from_iter(seeds.filter(|(_, paths)| !paths.is_empty()));
    // An empty sequence cannot be stretched, and the code may want them all long.
    seeds.sort_by_key(|(_, paths)| Reverse(paths.len()));
    for (number, (seed, paths)) in seeds.into_iter().take(SEEDS).enumerate() {
        let is_integer = |argument: &Value| matches!(argument.content(), Value::Int(_));
        let mut choices = Vec::new();
        if seed.children().any(is_integer) {
            choices.push((paths.clone(), Integers::Ample));
            choices.push((paths.clone(), Integers::LastIndex));
        }
        if paths.len() > 1 {
            choices.push((paths.clone(), Integers::Kept));
        }
        choices.extend(paths.into_iter().map(|path| (vec![path], Integers::Kept)));
        stretches.extend(choices.into_iter().map(|(paths, integers)| Stretch {
            seed: seed.clone(),
            paths,
            is_fresh: number % 2 == 1,
            integers,
        }));
    }
    *state.rng() = rng;
    stretches
}

/// The paths of the sequences in `input` that are not empty, and not inside another such.
fn outermost_sequences(domain: &Shape, input: &Value) -> Vec<Path> {
    let mut paths: Vec<Path> = Vec::new();
    for part in parts::parts(domain, input) {
        if part.path.len() <= DEEPEST
            && parts::length(part.shape, part.value).is_some_and(|length| length > 0)
            && !paths.iter().any(|outer| part.path.starts_with(outer))
        {
            paths.push(part.path);
        }
    }
    paths
}

impl Stretch {
    /// The input with its sequences `length` long. `None` if the domain has no such input.
    fn to(&self, length: usize, generator: &mut Generator) -> Option<Value> {
        let domain = generator.domain.clone();
        let mut input = self.seed.clone();
        for path in &self.paths {
            let (shape, value) = parts::part(&domain, &self.seed, path)?;
            let mut new = |shape: &Shape| generator.small_member(shape);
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
        let raised = match self.integers {
            Integers::Kept => None,
            Integers::LastIndex => Some(length - 1),
            Integers::Ample => Some(length * (self.paths.len() + 1)),
        };
        for at in 0..parts::child_count(&input) {
            if let Some(raised) = raised.map(|number| Value::Int(number as i128))
                && let Some((shape, Value::Int(_))) = parts::part(&domain, &input, &[at])
                && shape.contains(&raised)
            {
                parts::replace(&mut input, &[at], raised);
            }
        }
        let fits = input.size() <= MOST_ELEMENTS && parts::fit_in_an_input(&input, 1.0);
        (fits && domain.contains(&input)).then_some(input)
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

//! Finds the earlier calls on which a difference depends, where a side keeps state between inputs.
//!
//! A memo with a wrong key differs in the search's worker, and not in a new one. The search does
//! not keep what it ran. So the difference is provoked again from a fresh state, by a stream of
//! inputs that is kept, and that stream is shrunk as any list is.

use crate::oracle::{PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::corpus::Corpus;
use crate::search::findings::History;
use crate::search::generate::Generator;
use crate::search::mutators::{SpliceSources, havoc};
use crate::search::random::RngExt;
use crate::search::shrink::shrink;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Length, Shape, Value};

/// The stream has at most this many inputs, which is past what a 16-bit counter holds, and this
/// many elements in all.
const LONGEST_STREAM: usize = 70_000;
const LARGEST_STREAM: usize = 2_000_000;
const BATCH_SIZE: usize = 256;
/// One input in this many of the stream is the suspect itself.
const SUSPECT_ODDS: usize = 8;
/// The time for provoking the difference, and as much again for shrinking. Only slow code, or a
/// history of thousands of calls, uses it up.
const TIME: Duration = Duration::from_secs(5);
/// A history must repeat this often from a fresh state, which a random side hardly does, and then
/// in new processes.
const REPETITIONS: usize = 12;
const REPETITIONS_IN_NEW_PROCESSES: usize = 2;

pub struct Historian<'a> {
    pub pair: &'a Pair,
    pub control: &'a Control,
    pub executor: &'a mut PairExecutor,
    pub generator: Generator,
    pub corpus: &'a Corpus,
}

impl Historian<'_> {
    /// `suspect` differed and then did not. `earlier` are inputs that are known to have run with it.
    pub fn find(mut self, suspect: &Value, earlier: &[Value]) -> Result<Option<History>> {
        let Some(stream) = self.provoke(suspect, earlier)? else {
            return Ok(None);
        };
        if !self.always_repeats(&stream)? {
            return Ok(None);
        }
        let inputs = self.shrink(stream)?;
        if !self.always_repeats(&inputs)? {
            return Ok(None);
        }
        let mut outcomes = None;
        for _ in 0..REPETITIONS_IN_NEW_PROCESSES {
            let mut executor = PairExecutor::start(self.pair, self.control)?;
            outcomes = difference_after(&mut executor, &inputs)?.and_then(|it| it.outcomes);
            if outcomes.is_none() {
                break;
            }
        }
        Ok(outcomes.map(|outcomes| History { inputs, outcomes }))
    }

    /// Runs inputs from a fresh state until one differs, and returns all up to that one.
    fn provoke(&mut self, suspect: &Value, earlier: &[Value]) -> Result<Option<Vec<Value>>> {
        let deadline = Instant::now() + TIME;
        let options = RunOptions {
            deadline: Some(deadline),
            ..options()
        };
        let known = self.corpus.valid_inputs().chain([suspect]);
        let mut stream: Vec<Value> = earlier.iter().chain(known).cloned().collect();
        let mut size = 0;
        let mut ran = 0;
        self.executor.reset()?;
        while ran < LONGEST_STREAM && size < LARGEST_STREAM && Instant::now() < deadline {
            let results = self.executor.run(&stream[ran..], &options)?;
            let mut judgements = results.judgements.iter();
            if let Some(at) = judgements.position(|judgement| judgement.is_difference()) {
                stream.truncate(ran + at + 1);
                return Ok(Some(stream));
            }
            // After a hang the worker is a new one.
            if ran + results.judgements.len() < stream.len() {
                break;
            }
            ran = stream.len();
            for _ in 0..BATCH_SIZE {
                let input = self.relative_of(suspect);
                size += input.size();
                stream.push(input);
            }
        }
        Ok(None)
    }

    /// The suspect, or a mutated copy of it or of an entry of the corpus.
    fn relative_of(&mut self, suspect: &Value) -> Value {
        let rng = &mut self.generator.rng;
        if rng.one_in(SUSPECT_ODDS) {
            return suspect.clone();
        }
        let other = self.corpus.any(rng).map_or(suspect, |entry| &entry.input);
        let sources = if rng.bool() {
            SpliceSources::new(suspect, other)
        } else {
            SpliceSources::new(other, suspect)
        };
        let mut child = Value::Null;
        self.generator.allows_long = false;
        havoc(&mut self.generator, &self.pair.domain, sources, &mut child);
        child
    }

    /// Whether the last of `inputs` differs after the others, and agrees without them.
    fn repeats(&mut self, inputs: &[Value]) -> Result<bool> {
        let [_, .., last] = inputs else {
            return Ok(false);
        };
        self.executor.reset()?;
        if difference_after(self.executor, inputs)?.is_none() {
            return Ok(false);
        }
        self.executor.reset()?;
        Ok(self
            .executor
            .try_one(last, &options())?
            .judgement
            .is_agreement())
    }

    fn always_repeats(&mut self, inputs: &[Value]) -> Result<bool> {
        for _ in 0..REPETITIONS {
            if !self.repeats(inputs)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn shrink(&mut self, mut inputs: Vec<Value>) -> Result<Vec<Value>> {
        // Where only the number of calls matters, that spares shrinking each alone.
        let uniform = vec![self.generator.simplest.clone(); inputs.len()];
        if self.repeats(&uniform)? {
            inputs = uniform;
        }
        let list = Shape::List(Box::new(self.pair.domain.clone()), Length::ANY);
        let deadline = Instant::now() + TIME;
        let mut test = |proposals: &[Value]| {
            for (at, proposal) in proposals.iter().enumerate() {
                if Instant::now() < deadline && self.repeats(inputs_in(proposal))? {
                    return Ok(Some(at));
                }
            }
            Ok(None)
        };
        let start = Value::List(vec![Value::List(inputs)]);
        let shortest = shrink(&Shape::Tuple(vec![list]), start, Some(deadline), &mut test)?;
        Ok(inputs_in(&shortest).to_vec())
    }
}

fn options() -> RunOptions {
    RunOptions {
        stop_at_difference: true,
        stop_at_hang: true,
        ..RunOptions::default()
    }
}

/// The shrinker works on the parts of a value, so the list is the only field of a tuple.
fn inputs_in(tuple: &Value) -> &[Value] {
    match tuple.children().next() {
        Some(Value::List(inputs)) => inputs,
        _ => &[],
    }
}

/// The trial of the last of `inputs`, if that is the first to differ.
fn difference_after(executor: &mut PairExecutor, inputs: &[Value]) -> Result<Option<Trial>> {
    let trials = executor.run(inputs, &options())?.trials;
    let first = trials.into_iter().find(|it| it.judgement.is_difference());
    Ok(first.filter(|trial| trial.index + 1 == inputs.len()))
}

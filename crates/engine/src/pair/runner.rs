//! Runs inputs on both sides of a pair, wherever each of them lives, and judges nothing.
//!
//! Hosted sides and the manifest's expressions share one [`Worker`]. A side that speaks the line
//! protocol has a [`Process`] of its own. The worker goes first, so that an input which `assume`
//! rejects never reaches a process. What a process answers is merged into the worker's
//! [`Observations`], and the oracle cannot tell where a side ran.

use super::{Inputs, Pair, Projection};
use std::hash::BuildHasher;
use std::ops::Range;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::callee::RawOutcome;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_executor::protocol::{AS_UPSTREAM, Batch, Case, Status, Summary, request};
use twinfuzz_side::Execution;
use twinfuzz_side::process::{Answer, Process, Protocol};
use twinfuzz_side::worker::{Items, Limits, Observations, Observed, Stop, Unbuildable, Worker};
use twinfuzz_value::{FailureCause, Outcome, Value};
use twinfuzz_wire::{MAX_BYTES, Put};

/// What a call through the line protocol costs, in the units of `Coverage::work`.
const PROCESS_WORK: u64 = 1500;
/// What each element of its input adds.
const ELEMENT_WORK: u64 = 100;
/// What a call in frames costs, beside its bytes and its branches.
const FRAME_WORK: u64 = 150;

/// Encoding an input and building its arguments take one unit of work for this many bytes.
const BYTES_PER_WORK: u64 = 6;

/// A manifest's expression about outcomes.
#[derive(Clone, Copy)]
pub enum Claim {
    /// Answered with the first deviation that holds plus one, or 0.
    Deviation,
    /// Answered with 1 if it holds.
    Ensure,
}

/// The index of the expressions' encoding of an input, after those of the two sides.
const EXPRESSIONS: usize = 2;

pub struct Runner {
    /// `None` if the pair has neither a hosted side nor an expression.
    worker: Option<Worker>,
    /// How the worker wants an input for upstream, the port and the expressions, where it has them.
    projections: [Option<Projection>; 3],
    /// Whether the port reads the same bytes as upstream.
    encoded_alike: bool,
    /// The worker's next request.
    items: Items,
    processes: Vec<ProcessSide>,
}

/// A side that runs in a process of its own.
struct ProcessSide {
    process: Process,
    /// 0 for upstream, and 1 for the port.
    side: usize,
    /// Turns an input into the side's own names, if it wants them.
    projection: Option<Projection>,
    /// Whether it reads inputs as a hosted side does.
    takes_bytes: bool,
    /// Whether it is the side that mutants are in: the port, or upstream if that is alone.
    is_mutated: bool,
}

impl Runner {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        let parameters = pair.parameters();
        let mut projections = [None, None, None];
        let mut processes = Vec::new();
        for (side, built) in pair.sides().enumerate() {
            let projection = pair.projections[side].clone();
            match &built.execution {
                Execution::Hosted { .. } => projections[side] = Some(projection),
                Execution::Process { program, own_names } => processes.push(ProcessSide {
                    process: Process::start(program, parameters.to_vec(), control)?,
                    side,
                    projection: own_names.then_some(projection),
                    takes_bytes: program.protocol == Protocol::Frames,
                    is_mutated: side == usize::from(pair.port.is_some()),
                }),
            }
        }
        if pair.has_expressions() {
            projections[EXPRESSIONS] = Some(Projection::self_describing(&pair.domain));
        }
        let mut worker = None;
        if projections.iter().any(Option::is_some) {
            worker = Some(Worker::start(pair.launch(), parameters.to_vec(), control)?);
        }
        let encoded_alike =
            matches!(&projections, [Some(upstream), Some(port), _] if upstream.encodes_as(port));
        Ok(Self {
            worker,
            projections,
            encoded_alike,
            items: Items::default(),
            processes,
        })
    }

    /// Gives the hosted sides a fresh state. A side in a process of its own gets one only before
    /// and after its own mutants.
    pub fn reset(&mut self) -> Result<()> {
        for side in &mut self.processes {
            side.process.reset();
        }
        self.worker.as_mut().map_or(Ok(()), Worker::reset)
    }

    /// See [`Worker::keep_sides_apart`].
    pub fn keep_sides_apart(&mut self) {
        self.worker.iter_mut().for_each(Worker::keep_sides_apart);
    }

    /// Ends all its processes until they are needed again.
    pub fn suspend(&mut self) {
        for side in &mut self.processes {
            side.process.suspend();
        }
        if let Some(worker) = &mut self.worker {
            worker.suspend();
        }
    }

    /// Runs the inputs from `first` on. The observations count them from there.
    pub fn run(
        &mut self,
        inputs: &mut dyn Inputs,
        first: usize,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let mut all = self.run_in_worker(inputs, first, batch, limits, stop)?;
        for side in &mut self.processes {
            if batch.skip[side.side] {
                continue;
            }
            let is_admitted = |index: &usize| all.summaries[*index].status() != Status::Rejected;
            let admitted: Vec<usize> = (0..all.summaries.len()).filter(is_admitted).collect();
            let adapt = |index: &usize| side.adapt(inputs.at(first + index));
            let adapted: Vec<Value> = admitted.iter().map(adapt).collect();
            let answers = side
                .process
                .run(&adapted, &batch.calls[side.side], limits, stop)?;
            // An input that only one side ran has not been compared, so it counts as not run.
            if let Some(&unanswered) = admitted.get(answers.len()) {
                all.summaries.truncate(unanswered);
                all.details.truncate(unanswered);
            }
            for ((index, input), answer) in admitted.into_iter().zip(&adapted).zip(answers) {
                side.record(answer, input, index, &mut all);
            }
        }
        Ok(all)
    }

    /// If a side runs in a process, the result has a detail for every input, for that side to add
    /// to.
    fn run_in_worker(
        &mut self,
        inputs: &mut dyn Inputs,
        first: usize,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let indices = first..inputs.count();
        let count = indices.len();
        self.encode(inputs, indices)?;
        let mut batch = *batch;
        if !self.processes.is_empty() {
            // The worker lacks an outcome, so it can decide nothing.
            batch.report_all = true;
            batch.ensure = false;
            batch.stop_at_unequal = false;
        }
        let blank = |index| Observed {
            index,
            ..Observed::default()
        };
        let mut all = match &mut self.worker {
            Some(worker) => worker.run(&self.items, &batch, limits, stop)?,
            None => Observations {
                summaries: vec![Summary::new(Status::Unequal, 0); count],
                details: (0..count).map(blank).collect(),
                work: 0,
            },
        };
        let encodings = if self.encoded_alike { 1 } else { 2 };
        all.work += self.items.bytes.len() as u64 / BYTES_PER_WORK / encodings;
        Ok(all)
    }

    /// Evaluates a claim on each input with its outcomes. An `Err` says what the expression raised.
    pub fn evaluate<'a>(
        &mut self,
        claim: Claim,
        cases: impl Iterator<Item = (&'a Value, &'a [Outcome; 2])>,
        limits: Limits,
    ) -> Result<Vec<Result<u32, String>>> {
        let (Some(worker), Some(projection)) = (&mut self.worker, &self.projections[EXPRESSIONS])
        else {
            return Err(Error::Bug(
                "a pair without expressions was asked for one".into(),
            ));
        };
        self.items.clear();
        for (input, outcomes) in cases {
            let mut encoded_input = Vec::new();
            projection.encode(input, &mut encoded_input);
            let mut encoded = [Vec::new(), Vec::new()];
            for (outcome, buffer) in outcomes.iter().zip(&mut encoded) {
                outcome.encode(buffer);
            }
            let outcomes = [0, 1].map(|side| RawOutcome {
                outcome: &encoded[side],
                message: outcomes[side]
                    .failure()
                    .map_or("", |failure| &failure.message),
            });
            let case = Case {
                input: &encoded_input,
                outcomes,
            };
            case.write(&mut self.items.bytes);
            self.items.close_item();
        }
        let kind = match claim {
            Claim::Deviation => request::DEVIATION,
            Claim::Ensure => request::ENSURE,
        };
        worker.ask(&[kind], &self.items, limits)
    }

    /// Tells for each input whether a hosted side met a rounded tie: a comparison whose operands
    /// are within the tolerance of each other, and of which one had been rounded.
    pub fn rounded_ties(
        &mut self,
        mut inputs: &[Value],
        batch: &Batch,
        (relative, absolute): (f64, f64),
        limits: Limits,
    ) -> Result<Vec<bool>> {
        let all = 0..inputs.len();
        self.encode(&mut inputs, all)?;
        let Some(worker) = &mut self.worker else {
            return Ok(Vec::new());
        };
        let mut head = vec![request::ROUNDED_TIE];
        batch.write(&mut head);
        head.extend([relative, absolute].map(f64::to_le_bytes).as_flattened());
        let answers = worker.ask(&head, &self.items, limits)?;
        Ok(answers.into_iter().map(|answer| answer == Ok(1)).collect())
    }

    /// Fills `items` with the inputs, each as three blobs: for upstream, the port and the
    /// expressions.
    fn encode(&mut self, inputs: &mut dyn Inputs, indices: Range<usize>) -> Result<()> {
        self.items.clear();
        for index in indices {
            let input = inputs.at(index);
            let out = &mut self.items.bytes;
            for (reader, projection) in self.projections.iter().enumerate() {
                match projection {
                    _ if reader == 1 && self.encoded_alike => out.put_u32(AS_UPSTREAM),
                    Some(projection) => put_input(projection, input, out)?,
                    None => out.put_u32(0),
                }
            }
            self.items.close_item();
        }
        Ok(())
    }
}

/// Appends an input as a blob. Its length is filled in afterwards, so that it is encoded in place.
#[inline]
fn put_input(projection: &Projection, input: &Value, out: &mut Vec<u8>) -> Result<()> {
    let length_at = out.len();
    out.put_u32(0);
    let start = out.len();
    projection.encode(input, out);
    let length = out.len() - start;
    if length > MAX_BYTES {
        return Err(Error::Usage(format!(
            "an input takes {length} bytes, and the limit is {} MiB",
            MAX_BYTES >> 20
        )));
    }
    out[length_at..start].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(())
}

impl ProcessSide {
    fn adapt(&self, input: &Value) -> Value {
        match &self.projection {
            Some(projection) if self.takes_bytes => {
                let mut bytes = Vec::new();
                projection.encode(input, &mut bytes);
                Value::Bytes(bytes)
            }
            Some(projection) => projection.adapt(input),
            None => input.clone(),
        }
    }

    /// Adds this side's answer to what is known of the input at `index`.
    fn record(&self, answer: Answer, input: &Value, index: usize, all: &mut Observations) {
        let Answer {
            mut outcome,
            feedback,
        } = answer;
        let source = CoverageSource::SIDES[self.side];
        let observed = &mut all.details[index];
        // Upstream's constructors define the domain, whereas the port's refusal is an outcome.
        if self.side == 0
            && let Some(failure) = outcome.as_ref().and_then(Outcome::failure)
            && failure.cause == FailureCause::Refusal
        {
            observed.unbuildable = Some(Unbuildable {
                message: failure.message.clone(),
                is_refusal: true,
            });
            outcome = None;
        }
        // No bytes have been compared, so every outcome goes to the oracle.
        let mut status = Status::Rejected;
        if let Some(outcome) = &outcome {
            status = Status::Unequal;
            observed.features.push(outcome_feature(source, outcome));
        }
        all.summaries[index] = Summary::new(status, 0);
        observed.outcomes[self.side] = outcome;
        observed.features.extend(feedback.features(source));
        observed.operands[self.side] = feedback.operands;
        if self.is_mutated {
            observed.fuel_spent = feedback.fuel_spent;
        }
        let work = if self.takes_bytes {
            FRAME_WORK + input.size() as u64 / BYTES_PER_WORK + feedback.fuel_spent
        } else {
            PROCESS_WORK + ELEMENT_WORK * input.size() as u64
        };
        observed.work += work;
        all.work += work;
    }
}

/// A feature for the class of an outcome and roughly its size. For a process that gives no
/// feedback, it is all the coverage that there is.
fn outcome_feature(source: CoverageSource, outcome: &Outcome) -> Feature {
    // The top 24 bits of the hash are the counter's index, and the size stands in for its hits.
    let class = rustc_hash::FxBuildHasher.hash_one(outcome.class()) as u32 >> 8;
    let size = outcome.result.as_ref().map_or(0, Value::size);
    let hits = u8::try_from(size + 1).unwrap_or(u8::MAX);
    Feature::new(source, Counter::Edge, class, hits)
}

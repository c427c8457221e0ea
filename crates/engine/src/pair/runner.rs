//! Runs inputs on both sides of a pair, wherever each of them lives.

use super::{Inputs, Pair, Projection};
use std::hash::BuildHasher;
use std::ops::Range;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::callee::RawOutcome;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_executor::protocol::{AS_UPSTREAM, Batch, Case, Status, Summary, request};
use twinfuzz_side::Execution;
use twinfuzz_side::process::Process;
use twinfuzz_side::worker::{Items, Limits, Observations, Observed, Stop, Worker};
use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::{MAX_BYTES, Put};

/// What a call through the line protocol costs, in the units of `Coverage::work`.
const PROCESS_WORK: u64 = 1500;
/// What each element of its input adds.
const ELEMENT_WORK: u64 = 100;

/// Encoding an input and building its arguments take time too.
const BYTES_PER_WORK: u64 = 6;

/// A manifest's expression about outcomes.
#[derive(Clone, Copy)]
pub enum Claim {
    /// Answered with the first deviation that holds plus one, or 0.
    Deviation,
    /// Answered with 1 if it holds.
    Ensure,
}

pub struct Runner {
    worker: Option<Worker>,
    /// Each with the projection into its own names, if it wants them.
    processes: [Option<(Process, Option<Projection>)>; 2],
    /// For upstream, the port and the expressions, where the worker has them.
    projections: [Option<Projection>; 3],
    parameters: Vec<String>,
    items: Items,
    /// Whether the port reads the same bytes as upstream.
    encoded_alike: bool,
}

impl Runner {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        let launch = pair.launch();
        let hosted = |at: usize| {
            launch.sides[at]
                .as_ref()
                .map(|_| pair.projections[at].clone())
        };
        let projections = [
            hosted(0),
            hosted(1),
            pair.has_expressions()
                .then(|| Projection::self_describing(&pair.domain)),
        ];
        let mut processes = [None, None];
        for (at, side) in pair.sides().enumerate() {
            if let Execution::Process { program, own_names } = &side.execution {
                let process = Process::start(program, pair.limits, control)?;
                processes[at] = Some((process, own_names.then(|| pair.projections[at].clone())));
            }
        }
        let parameters = pair.parameters().to_vec();
        let needed = projections.iter().any(Option::is_some);
        let worker = needed
            .then(|| Worker::start(launch, parameters.clone(), control))
            .transpose()?;
        let encoded_alike =
            matches!(&projections, [Some(upstream), Some(port), _] if upstream.encodes_as(port));
        Ok(Self {
            worker,
            processes,
            projections,
            parameters,
            items: Items::default(),
            encoded_alike,
        })
    }

    /// Gives the hosted sides a fresh state. A side in a process of its own has no mutants to leave one behind.
    pub fn reset(&mut self) -> Result<()> {
        self.worker.as_mut().map_or(Ok(()), Worker::reset)
    }

    /// Runs the inputs from `first` on, and counts them from there.
    pub fn run(
        &mut self,
        inputs: &mut dyn Inputs,
        first: usize,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let count = inputs.count() - first;
        let apart = self.processes.iter().any(Option::is_some);
        let in_worker = if apart {
            Batch {
                report_all: true,
                ensure: false,
                stop_at_unequal: false,
                ..*batch
            }
        } else {
            *batch
        };
        self.encode(inputs, first..first + count)?;
        let mut all = match &mut self.worker {
            Some(worker) => worker.run(&self.items, &in_worker, limits, stop)?,
            None => Observations {
                summaries: vec![Summary::new(Status::Unequal, 0); count],
                details: (0..count)
                    .map(|index| Observed {
                        index,
                        ..Observed::default()
                    })
                    .collect(),
                work: 0,
            },
        };
        all.work +=
            self.items.bytes.len() as u64 / BYTES_PER_WORK / if self.encoded_alike { 1 } else { 2 };
        for (at, origin) in [CoverageSource::Upstream, CoverageSource::Port]
            .into_iter()
            .enumerate()
        {
            if let (Some((process, projection)), false) = (&mut self.processes[at], batch.skip[at])
            {
                process.watch(batch.calls[at].watch, &self.parameters);
                let admitted = |observed: &&Observed| {
                    all.summaries[observed.index].status() != Status::Rejected
                };
                let indices: Vec<usize> = all
                    .details
                    .iter()
                    .filter(admitted)
                    .map(|observed| observed.index)
                    .collect();
                let adapt = |input: &Value| {
                    projection
                        .as_ref()
                        .map_or_else(|| input.clone(), |to| to.adapt(input))
                };
                let adapted: Vec<Value> = indices
                    .iter()
                    .map(|&index| adapt(inputs.at(first + index)))
                    .collect();
                let answers = process.run(&adapted, limits.time, stop)?;
                if let Some(&unanswered) = indices.get(answers.len()) {
                    all.summaries.truncate(unanswered);
                    all.details.truncate(unanswered);
                }
                for ((index, input), answer) in indices.into_iter().zip(&adapted).zip(answers) {
                    let status = if answer.is_some() {
                        Status::Unequal
                    } else {
                        Status::Rejected
                    };
                    all.summaries[index] = Summary::new(status, 0);
                    all.details[index]
                        .features
                        .extend(answer.as_ref().map(|outcome| outline(origin, outcome)));
                    all.details[index].outcomes[at] = answer;
                    let work = PROCESS_WORK + ELEMENT_WORK * input.size() as u64;
                    all.details[index].work += work;
                    all.work += work;
                }
            }
        }
        Ok(all)
    }

    /// An `Err` says what the expression raised.
    pub fn evaluate<'a>(
        &mut self,
        claim: Claim,
        cases: impl Iterator<Item = (&'a Value, &'a [Outcome; 2])>,
        limits: Limits,
    ) -> Result<Vec<Result<u32, String>>> {
        let (Some(worker), Some(projection)) = (&mut self.worker, &self.projections[2]) else {
            return Err(Error::Bug(
                "a pair without expressions was asked for one".into(),
            ));
        };
        self.items.clear();
        let mut buffers: [Vec<u8>; 3] = Default::default();
        for (input, outcomes) in cases {
            buffers.iter_mut().for_each(Vec::clear);
            projection.encode(input, &mut buffers[2]);
            outcomes
                .iter()
                .zip(&mut buffers)
                .for_each(|(outcome, buffer)| outcome.encode(buffer));
            let message = |at: usize| {
                outcomes[at]
                    .result
                    .as_ref()
                    .err()
                    .map_or("", |failure| &failure.message)
            };
            let outcomes = [0, 1].map(|at| RawOutcome {
                outcome: &buffers[at],
                message: message(at),
            });
            Case {
                input: &buffers[2],
                outcomes,
            }
            .write(&mut self.items.bytes);
            self.items.close_item();
        }
        let kind = match claim {
            Claim::Deviation => request::DEVIATION,
            Claim::Ensure => request::ENSURE,
        };
        worker.ask(&[kind], &self.items, limits)
    }

    /// For each input, whether a side compared operands within the tolerance of which one had been rounded.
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
        Ok(worker
            .ask(&head, &self.items, limits)?
            .into_iter()
            .map(|answer| answer == Ok(1))
            .collect())
    }

    fn encode(&mut self, inputs: &mut dyn Inputs, indices: Range<usize>) -> Result<()> {
        self.items.clear();
        for index in indices {
            let (input, out) = (inputs.at(index), &mut self.items.bytes);
            for (at, projection) in self.projections.iter().enumerate() {
                if at == 1 && self.encoded_alike {
                    out.put_u32(AS_UPSTREAM);
                    continue;
                }
                out.put_u32(0);
                let Some(projection) = projection else {
                    continue;
                };
                let start = out.len();
                projection.encode(input, out);
                let length = out.len() - start;
                if length > MAX_BYTES {
                    return Err(Error::Usage(format!(
                        "an input takes {length} bytes, and the limit is 16 MiB"
                    )));
                }
                out[start - 4..start].copy_from_slice(&(length as u32).to_le_bytes());
            }
            self.items.close_item();
        }
        Ok(())
    }
}

/// Stands in for coverage on a side that has none: the class of its outcome, and roughly how large that is.
fn outline(origin: CoverageSource, outcome: &Outcome) -> Feature {
    let class = rustc_hash::FxBuildHasher.hash_one(outcome.class()) as u32 >> 8;
    let size = outcome.result.as_ref().map_or(0, Value::size);
    Feature::new(
        origin,
        Counter::Edge,
        class,
        u8::try_from(size + 1).unwrap_or(u8::MAX),
    )
}

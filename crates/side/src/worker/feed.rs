//! Feeds inputs to a worker, and carries on past those that kill it.

use super::process::{Fatality, Process};
use super::{Launch, Limits};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Instant;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::channel::{EXPRESSIONS, MAX_BATCH, NOBODY};
use twinfuzz_executor::coverage::Feature;
use twinfuzz_executor::protocol::{Batch, Detail, RAISED, Status, Summary, request};
use twinfuzz_value::{FailureKind, Outcome};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, MAX_BYTES, Reader};

/// Inputs or cases, encoded and laid end to end.
#[derive(Default)]
pub struct Items {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Items {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// Ends the item that was appended to `bytes`.
    pub fn close_item(&mut self) {
        self.ends.push(self.bytes.len());
    }

    /// As many items from `first` on as one request holds, and at most `most`.
    fn part(&self, first: usize, most: usize) -> &[u8] {
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before]);
        let ends = &self.ends[first..self.ends.len().min(first + most)];
        let count = ends.partition_point(|end| end - start <= MAX_BYTES).max(1);
        &self.bytes[start..ends[count - 1]]
    }
}

/// All that is known of one input.
#[derive(Default)]
pub struct Observed {
    pub index: usize,
    /// `None` for a side that did not run.
    pub outcomes: [Option<Outcome>; 2],
    pub features: Vec<Feature>,
    /// The operand logs of upstream, the port and the expressions.
    pub operands: [Vec<u8>; 3],
    pub work: u64,
    pub fuel_spent: u64,
    /// Why the input was rejected, if a side could not build an argument.
    pub unbuildable: Option<Unbuildable>,
}

#[derive(Clone, Debug)]
pub struct Unbuildable {
    pub message: String,
    /// A constructor or validator of upstream raised. Otherwise a type could not hold the value.
    pub is_refusal: bool,
}

#[derive(Default)]
pub struct Observations {
    /// One for each input that ran, in order.
    pub summaries: Vec<Summary>,
    pub details: Vec<Observed>,
    pub work: u64,
}

/// When to leave the rest of the inputs unrun.
#[derive(Clone, Copy)]
pub struct Stop {
    pub deadline: Option<Instant>,
    pub at_hang: bool,
}

pub struct Worker {
    launch: Launch,
    process: Process,
    /// The names of the parameters, for the arguments that outcomes carry.
    parameters: Vec<String>,
    control: Control,
    /// Whether user code has run since the last reset.
    used: bool,
}

impl Worker {
    pub fn start(launch: Launch, parameters: Vec<String>, control: &Control) -> Result<Self> {
        Ok(Self {
            process: Process::start(&launch, control)?,
            launch,
            parameters,
            control: control.clone(),
            used: false,
        })
    }

    /// Returns to the state just after loading.
    pub fn reset(&mut self) -> Result<()> {
        if std::mem::take(&mut self.used) {
            self.process.retire_server()
        } else {
            Ok(())
        }
    }

    /// Runs every input, unless it is asked to stop sooner.
    pub fn run(
        &mut self,
        inputs: &Items,
        batch: &Batch,
        limits: Limits,
        Stop { deadline, at_hang }: Stop,
    ) -> Result<Observations> {
        let mut all = Observations::default();
        while all.summaries.len() < inputs.ends.len() {
            let first = all.summaries.len();
            let fatality = self.run_once(
                inputs.part(first, MAX_BATCH),
                batch,
                limits,
                deadline,
                &mut all,
            )?;
            let hung = fatality
                .as_ref()
                .is_some_and(|it| it.culprit != NOBODY && it.outcome.hung());
            if let Some(Fatality { culprit, outcome }) =
                fatality.filter(|fatality| fatality.culprit != NOBODY)
            {
                let index = all.summaries.len();
                let mut observed =
                    self.run_other_side(inputs.part(index, 1), batch, culprit as usize, limits)?;
                observed.outcomes[culprit as usize] = Some(outcome);
                all.summaries.push(Summary::new(Status::Unequal, 0));
                all.details.push(Observed { index, ..observed });
            }
            let unequal = all.summaries[first..]
                .last()
                .is_some_and(|last| last.status() as u8 >= Status::Unequal as u8);
            if (unequal && batch.stop_at_unequal)
                || (hung && at_hang)
                || deadline.is_some_and(|deadline| Instant::now() > deadline)
            {
                break;
            }
        }
        Ok(all)
    }

    fn run_other_side(
        &mut self,
        input: &[u8],
        batch: &Batch,
        culprit: usize,
        limits: Limits,
    ) -> Result<Observed> {
        let mut alone = Observations::default();
        // Without upstream there is nothing to compare, so the port runs only for a report.
        if culprit == 1 || batch.report_all {
            let batch = Batch {
                skip: [culprit == 0 || batch.skip[0], culprit == 1 || batch.skip[1]],
                report_all: true,
                ensure: false,
                ..*batch
            };
            if let Some(fatality) = self.run_once(input, &batch, limits, None, &mut alone)? {
                let mut observed = Observed::default();
                observed.outcomes[1 - culprit] = Some(fatality.outcome);
                return Ok(observed);
            }
        }
        Ok(alone.details.pop().unwrap_or_default())
    }

    fn run_once(
        &mut self,
        inputs: &[u8],
        batch: &Batch,
        limits: Limits,
        deadline: Option<Instant>,
        all: &mut Observations,
    ) -> Result<Option<Fatality>> {
        let mut head = vec![request::RUN];
        batch.write(&mut head);
        let fatality = self.exchange([&head, inputs], limits, deadline)?;
        let (channel, first) = (&self.process.channel, all.summaries.len());
        let done = (channel.header().done.load(Acquire) as usize).min(MAX_BATCH);
        all.summaries.extend(
            channel.summaries()[..done]
                .iter()
                .map(|summary| Summary(summary.load(Relaxed))),
        );
        all.work += channel.header().work.load(Relaxed);
        let mut reader = Reader::new(channel.answer());
        let watched = batch.calls.map(|call| {
            Call::watched(call.watch, &self.parameters)
                .map(|(_, name)| name.clone())
                .collect()
        });
        while let Some(detail) =
            Detail::read(&mut reader).filter(|detail| (detail.index as usize) < done)
        {
            all.details.push(observe(&detail, first, &watched)?);
        }
        Ok(fatality)
    }

    /// Sends a request that is answered with a number, or a message, for each item.
    pub fn ask(
        &mut self,
        head: &[u8],
        items: &Items,
        limits: Limits,
    ) -> Result<Vec<Result<u32, String>>> {
        let mut answers = Vec::new();
        while answers.len() < items.ends.len() {
            let fatality =
                self.exchange([head, items.part(answers.len(), MAX_BATCH)], limits, None)?;
            let mut reader = Reader::new(self.process.channel.answer());
            while let Some(number) = reader.u32() {
                let raised =
                    || String::from_utf8_lossy(reader.blob().unwrap_or_default()).into_owned();
                answers.push(
                    Some(number)
                        .filter(|&number| number != RAISED)
                        .ok_or_else(raised),
                );
            }
            if fatality.is_some_and(|fatality| fatality.culprit != NOBODY)
                && answers.len() < items.ends.len()
            {
                answers.push(Ok(0));
            }
        }
        Ok(answers)
    }

    fn exchange(
        &mut self,
        request: [&[u8]; 2],
        limits: Limits,
        deadline: Option<Instant>,
    ) -> Result<Option<Fatality>> {
        if !self.process.is_ready()? {
            self.process = Process::start(&self.launch, &self.control)?;
            if !self.process.is_ready()? {
                return Err(Error::Load(
                    "the worker ended just after loading the code".into(),
                ));
            }
        }
        let was_used = std::mem::replace(&mut self.used, true);
        let fatality = self.process.exchange(request, limits, deadline)?;
        let Some(Fatality {
            culprit,
            outcome:
                Outcome {
                    result: Err(failure),
                    ..
                },
        }) = &fatality
        else {
            return Ok(None);
        };
        self.used = false;
        let idle = self.process.channel.header().done.load(Acquire) == 0 && *culprit == NOBODY;
        if *culprit == EXPRESSIONS || (idle && !was_used && failure.kind == FailureKind::Crash) {
            let who = if idle {
                "a worker could not begin"
            } else {
                "an expression of the manifest did not finish"
            };
            return Err(Error::Load(format!("{who}: {}", failure.message)));
        }
        if idle {
            // Its successor may have taken the request that it never read.
            self.process = Process::start(&self.launch, &self.control)?;
        }
        Ok(fatality)
    }
}

fn observe(detail: &Detail<'_>, first: usize, watched: &[Vec<String>; 2]) -> Result<Observed> {
    let mut observed = Observed {
        index: first + detail.index as usize,
        features: detail
            .features
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| Feature(u32::from_le_bytes(bytes)))
            .collect(),
        operands: detail.operands.map(<[u8]>::to_vec),
        work: detail.work,
        fuel_spent: detail.fuel_spent,
        ..Observed::default()
    };
    for (at, told) in detail.outcomes.iter().enumerate() {
        match Ending::of(told.outcome) {
            None => {}
            Some(ending)
                if ending == Ending::Unbuildable || (ending == Ending::Refused && at == 0) =>
            {
                observed.unbuildable = Some(Unbuildable {
                    message: told.message.to_owned(),
                    is_refusal: ending == Ending::Refused,
                });
            }
            Some(_) => {
                let malformed = || {
                    Error::Bug(format!(
                        "a side's outcome is malformed: {:?}",
                        &told.outcome[..told.outcome.len().min(64)]
                    ))
                };
                observed.outcomes[at] = Some(
                    Outcome::decode(told.outcome, told.message, &watched[at])
                        .ok_or_else(malformed)?,
                );
            }
        }
    }
    Ok(observed)
}

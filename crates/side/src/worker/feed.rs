//! Feeds inputs to a worker, and carries on past those that kill it.
//!
//! Say the port crashes on input 7 of 100. The channel still holds the results of 0 to 6, and says
//! that the port was running. A new child runs upstream alone on 7, so that the crash has an
//! outcome to be compared with, and the next request starts at 8.

use super::fork_server::{Crash, ForkServer};
use super::launch::{Launch, Limits, Stop};
use super::observations::{Observations, Observed};
use super::sanitizer;
use crate::log::WorkerLog;
use std::time::Instant;
use tracing::debug;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::channel::{MAX_BATCH, Running};
use twinfuzz_executor::protocol::{Batch, Detail, RAISED, Status, Summary, request};
use twinfuzz_value::{FailureKind, Outcome};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{MAX_BYTES, Reader};

/// Inputs or cases, encoded and laid end to end.
#[derive(Default)]
pub struct Items {
    pub bytes: Vec<u8>,
    /// The offset in `bytes` at which each item ends.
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

    fn count(&self) -> usize {
        self.ends.len()
    }

    /// The bytes of as many items from `first` on as one request holds: at least one, and at most
    /// `most`.
    fn part(&self, first: usize, most: usize) -> &[u8] {
        let start = if first == 0 { 0 } else { self.ends[first - 1] };
        let ends = &self.ends[first..self.count().min(first + most)];
        let count = ends.partition_point(|end| end - start <= MAX_BYTES).max(1);
        &self.bytes[start..ends[count - 1]]
    }
}

/// Runs the hosted sides of a pair, and starts their process again whenever that is needed.
pub struct Worker {
    launch: Launch,
    /// `None` while it is suspended.
    server: Option<ForkServer>,
    /// The names of the parameters, for the arguments that outcomes carry.
    parameters: Vec<String>,
    log: WorkerLog,
    control: Control,
    /// Whether the process that now serves has run any of the user's code.
    is_used: bool,
    /// Whether each call gets a process of its own.
    keeps_sides_apart: bool,
}

impl Worker {
    pub fn start(launch: Launch, parameters: Vec<String>, control: &Control) -> Result<Self> {
        let log = WorkerLog::new();
        Ok(Self {
            server: Some(ForkServer::start(&launch, &log, control)?),
            launch,
            parameters,
            log,
            control: control.clone(),
            is_used: false,
            keeps_sides_apart: false,
        })
    }

    /// From now on, the port does not share a process with an upstream that can corrupt memory. A
    /// sanitizer misses a write that lands in another allocation, which may be the port's.
    pub fn keep_sides_apart(&mut self) {
        self.keeps_sides_apart =
            self.launch.sanitizer(0).is_some() && self.launch.sides[1].is_some();
    }

    /// Returns to the state just after loading.
    pub fn reset(&mut self) -> Result<()> {
        if self.is_used {
            self.is_used = false;
            self.server()?.kill_child()?;
        }
        Ok(())
    }

    /// Ends its processes, to free their memory. The next request starts new ones.
    pub fn suspend(&mut self) {
        self.server = None;
        self.is_used = false;
    }

    fn server(&mut self) -> Result<&mut ForkServer> {
        let server = match self.server.take() {
            Some(server) => server,
            None => ForkServer::start(&self.launch, &self.log, &self.control)?,
        };
        Ok(self.server.insert(server))
    }

    /// Runs every input, unless `stop` or the batch says to end sooner. A crash or a hang is an
    /// outcome.
    pub fn run(
        &mut self,
        inputs: &Items,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let mut all = if self.keeps_sides_apart {
            self.run_apart(inputs, batch, limits)?
        } else {
            self.run_together(inputs, batch, limits, stop)?
        };
        for observed in &mut all.details {
            for (side, outcome) in observed.outcomes.iter_mut().enumerate() {
                if let Some(outcome) = outcome {
                    sanitizer::locate(self.launch.sanitizer(side), outcome);
                }
            }
        }
        Ok(all)
    }

    /// Runs each side alone on each input, from a fresh state.
    fn run_apart(&mut self, inputs: &Items, batch: &Batch, limits: Limits) -> Result<Observations> {
        let mut all = Observations::default();
        let batch = Batch {
            report_all: true,
            ..*batch
        };
        for index in 0..inputs.count() {
            let mut without = |skipped| {
                self.reset()?;
                self.run_other_side(inputs.part(index, 1), &batch, skipped, limits)
            };
            let (mut observed, mut port) = (without(1)?, without(0)?);
            observed.index = index;
            observed.outcomes[1] = port.outcomes[1].take();
            observed.unbuildable = observed.unbuildable.or(port.unbuildable);
            observed.features.append(&mut port.features);
            observed.work += port.work;
            let status = match observed.outcomes {
                [Some(_), Some(_)] => Status::Unequal,
                _ => Status::Rejected,
            };
            all.summaries.push(Summary::new(status, 0));
            all.details.push(observed);
        }
        Ok(all)
    }

    fn run_together(
        &mut self,
        inputs: &Items,
        batch: &Batch,
        limits: Limits,
        stop: Stop,
    ) -> Result<Observations> {
        let mut all = Observations::default();
        while all.summaries.len() < inputs.count() {
            let first = all.summaries.len();
            let part = inputs.part(first, MAX_BATCH);
            let mut hung = false;
            // After a crash for which no side is to blame, the loop just sends the rest again.
            if let Some(crash) = self.run_request(part, batch, limits, stop.deadline, &mut all)?
                && let Some(side) = crash.culprit.side()
            {
                let index = all.summaries.len();
                let outcome = Outcome::of(Err(crash.failure));
                hung = outcome.hung();
                let mut observed =
                    self.run_other_side(inputs.part(index, 1), batch, side, limits)?;
                observed.index = index;
                observed.outcomes[side] = Some(outcome);
                all.summaries.push(Summary::new(Status::Unequal, 0));
                all.details.push(observed);
            }
            let last = all.summaries[first..].last();
            let is_suspect = last.is_some_and(|last| last.status().is_suspect());
            if (is_suspect && batch.stop_at_unequal)
                || (hung && stop.at_hang)
                || stop.is_past_deadline()
            {
                break;
            }
        }
        Ok(all)
    }

    /// Runs an input on which the side `crashed` gave no answer, without that side.
    fn run_other_side(
        &mut self,
        input: &[u8],
        batch: &Batch,
        crashed: usize,
        limits: Limits,
    ) -> Result<Observed> {
        // Without upstream there is nothing to compare, so the port runs only for a report.
        if crashed == 0 && !batch.report_all {
            return Ok(Observed::default());
        }
        let mut batch = Batch {
            report_all: true,
            ensure: false,
            ..*batch
        };
        batch.skip[crashed] = true;
        let mut alone = Observations::default();
        if let Some(crash) = self.run_request(input, &batch, limits, None, &mut alone)? {
            let mut observed = Observed::default();
            observed.outcomes[1 - crashed] = Some(Outcome::of(Err(crash.failure)));
            return Ok(observed);
        }
        Ok(alone.details.pop().unwrap_or_default())
    }

    /// Sends one request of inputs, and appends to `all` what is known of those that finished.
    fn run_request(
        &mut self,
        inputs: &[u8],
        batch: &Batch,
        limits: Limits,
        deadline: Option<Instant>,
        all: &mut Observations,
    ) -> Result<Option<Crash>> {
        let mut head = vec![request::RUN];
        batch.write(&mut head);
        let crash = self.exchange(&[&head, inputs], limits, deadline)?;
        let watched = batch.calls.map(|call| {
            let watched = Call::watched(call.watch, &self.parameters);
            watched.map(|(_, name)| name.clone()).collect()
        });
        let channel = &self.server()?.channel;
        let first = all.summaries.len();
        let done = channel.position().done;
        all.summaries.extend(channel.summaries(done).map(Summary));
        all.work += channel.work();
        let answer = channel.answer();
        let mut reader = Reader::new(&answer);
        // A worker that was killed may have written a detail and not yet counted its input as done.
        while let Some(detail) = Detail::read(&mut reader)
            && (detail.index as usize) < done
        {
            all.details
                .push(Observed::decode(&detail, first, &watched)?);
        }
        Ok(crash)
    }

    /// Sends a request that starts with `head`, and that is answered with a number or a message for
    /// each item. An item on which a side crashes gets 0.
    pub fn ask(
        &mut self,
        head: &[u8],
        items: &Items,
        limits: Limits,
    ) -> Result<Vec<Result<u32, String>>> {
        let mut answers = Vec::new();
        while answers.len() < items.count() {
            let part = items.part(answers.len(), MAX_BATCH);
            let crash = self.exchange(&[head, part], limits, None)?;
            let answer = self.server()?.channel.answer();
            let mut reader = Reader::new(&answer);
            while let Some(number) = reader.u32() {
                if number == RAISED {
                    let message = reader.blob().unwrap_or_default();
                    answers.push(Err(String::from_utf8_lossy(message).into_owned()));
                } else {
                    answers.push(Ok(number));
                }
            }
            let is_item_to_blame = crash.is_some_and(|crash| crash.culprit != Running::Nobody);
            if is_item_to_blame && answers.len() < items.count() {
                answers.push(Ok(0));
            }
        }
        Ok(answers)
    }

    /// Sends a request to a live process. A crash that would only happen again is an error: one in
    /// an expression, or one of a fresh process before its first input.
    fn exchange(
        &mut self,
        request: &[&[u8]],
        limits: Limits,
        deadline: Option<Instant>,
    ) -> Result<Option<Crash>> {
        if !self.server()?.wait_until_ready()? {
            self.restart("its host has ended, as one with threads does on each crash or reset")?;
            if !self.server()?.wait_until_ready()? {
                return Err(Error::Load(
                    "the worker ended just after loading the code".into(),
                ));
            }
        }
        let was_fresh = !self.is_used;
        self.is_used = true;
        let Some(crash) = self.server()?.exchange(request, limits, deadline)? else {
            return Ok(None);
        };
        self.is_used = false;
        let Crash { culprit, failure } = &crash;
        if *culprit == Running::Expressions {
            return Err(Error::Load(format!(
                "an expression of the manifest did not finish: {}",
                failure.message
            )));
        }
        let never_began =
            *culprit == Running::Nobody && self.server()?.channel.position().done == 0;
        if never_began {
            if was_fresh && failure.kind == FailureKind::Crash {
                return Err(Error::Load(format!(
                    "a worker could not begin: {}",
                    failure.message
                )));
            }
            // The next child may take the doorbell that this one never read, and so answer out of
            // turn.
            self.restart("it died before it read a request")?;
            // The new channel holds the answer to the set-up, which is none to this request.
            self.server()?.channel.write_request(&[]);
        }
        Ok(Some(crash))
    }

    fn restart(&mut self, reason: &str) -> Result<()> {
        debug!(worker = self.log.id(), reason, "restarting a worker");
        self.server = Some(ForkServer::start(&self.launch, &self.log, &self.control)?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_keeps_to_the_size_of_a_request_but_is_never_empty() {
        let mut items = Items::default();
        for length in [1, 2, MAX_BYTES + 1, 4] {
            items.bytes.resize(items.bytes.len() + length, 0);
            items.close_item();
        }
        assert_eq!(items.part(0, 1).len(), 1);
        assert_eq!(items.part(0, MAX_BATCH).len(), 3);
        assert_eq!(items.part(2, MAX_BATCH).len(), MAX_BYTES + 1);
        assert_eq!(items.part(3, MAX_BATCH).len(), 4);
    }
}

//! The hot loop: runs a batch of inputs on both sides, and reports only those with new coverage or
//! unequal outcomes.
//!
//! For each input it evaluates `assume`, calls upstream and the port, compares the bytes of their
//! outcomes, and evaluates `ensure`. An input that agrees and brings no new coverage, as nearly all
//! do, allocates nothing here and costs the supervisor four bytes.

use crate::callee::{Callee, Expressions, RawOutcome};
use crate::channel::{MAX_BATCH, Running, WorkerEnd};
use crate::coverage::{Counter, Coverage, CoverageSource, SeenFeatures};
use crate::outcomes::{class, class_pair, compare};
use crate::protocol::{
    Batch, Case, Detail, MALFORMED, RAISED, Status, Summary, read_inputs, request,
};
use crate::sequences;
use twinfuzz_wire::sequence::{self, MESSAGE_END};
use twinfuzz_wire::{Ending, Put, Reader};

/// A failure's message is cut to this length.
const MAX_MESSAGE: usize = 2000;

/// The loaded sides, and the buffers that hold what the current input did.
pub(crate) struct Executor {
    sides: [Option<Box<dyn Callee>>; 2],
    expressions: Option<Box<dyn Expressions>>,
    seen: SeenFeatures,
    coverage: Coverage,
    /// The encoded outcomes. That of a side which did not run is empty.
    outcomes: [Vec<u8>; 2],
    expression_operands: Vec<u8>,
    /// The part of the answer that is being written.
    scratch: Vec<u8>,
    /// The buffer of `sequences::add_features`.
    step_counts: Vec<(u32, u8)>,
}

impl Executor {
    pub fn new(
        mut sides: [Option<Box<dyn Callee>>; 2],
        expressions: Option<Box<dyn Expressions>>,
    ) -> Self {
        let mut coverage = Coverage {
            features: Vec::new(),
            origin: CoverageSource::Upstream,
            work: 0,
        };
        // What loading reached belongs to no input.
        for side in sides.iter_mut().flatten() {
            side.drain(&mut coverage);
        }
        Self {
            sides,
            expressions,
            seen: SeenFeatures::new(),
            coverage,
            outcomes: [Vec::new(), Vec::new()],
            expression_operands: Vec::new(),
            scratch: Vec::new(),
            step_counts: Vec::new(),
        }
    }

    /// Writes the answer to one request. An `Err` is a message for the user.
    pub fn answer(&mut self, request: &[u8], channel: &WorkerEnd) -> Result<(), String> {
        let mut reader = Reader::new(request);
        let answered = match reader.byte().ok_or(MALFORMED)? {
            request::RUN => self.run_batch(reader, channel),
            request::ROUNDED_TIE => self.find_rounded_ties(reader, channel),
            kind => self.evaluate_cases(kind, reader, channel),
        };
        channel.set_running(Running::Nobody);
        answered
    }

    fn run_batch(&mut self, mut reader: Reader<'_>, channel: &WorkerEnd) -> Result<(), String> {
        let batch = Batch::read(&mut reader).ok_or(MALFORMED)?;
        let mut total_work = 0;
        for (index, input) in (0..MAX_BATCH as u32).zip(read_inputs(reader)) {
            let status = self.run_input(&batch, input, channel)?;
            let upstream_class = self.add_outcome_features();
            let is_suspect = status.is_suspect();
            let returned = status == Status::SameValue;
            if batch.report_all
                || is_suspect
                || self.seen.insert_all(&self.coverage.features, returned)
            {
                self.report(index, &batch, is_suspect, channel);
            }
            total_work += self.coverage.work;
            channel.set_summary(index, Summary::new(status, upstream_class).0, total_work);
            channel.set_done(index + 1);
            if (is_suspect && batch.stop_at_unequal) || channel.must_stop() {
                break;
            }
        }
        Ok(())
    }

    /// Runs one input, given as its encodings for upstream, the port and the expressions.
    fn run_input(
        &mut self,
        batch: &Batch,
        input: [&[u8]; 3],
        channel: &WorkerEnd,
    ) -> Result<Status, String> {
        self.coverage.features.clear();
        self.coverage.work = 0;
        self.outcomes.iter_mut().for_each(Vec::clear);
        self.expression_operands.clear();
        if !self.assume(input[2], batch, channel)? {
            return Ok(Status::Rejected);
        }
        for side in [0, 1] {
            if !self.call_side(side, input[side], batch, channel)? {
                return Ok(Status::Rejected);
            }
            // Without upstream there is nothing to compare, so the port runs only for a report.
            if Ending::of(&self.outcomes[0]) == Some(Ending::Undefined) && !batch.report_all {
                break;
            }
        }
        let outcomes = self.outcomes.each_ref().map(Vec::as_slice);
        if Ending::of(outcomes[0]) == Some(Ending::Sequence) {
            return Ok(sequences::compare_steps(outcomes, &batch.shortcuts));
        }
        let status = compare(outcomes, &batch.shortcuts);
        // Where the outcomes are unequal, the supervisor asks about `ensure` after the oracle.
        let wants_ensure = batch.ensure
            && status != Status::Unequal
            && Ending::of(&self.outcomes[0]).is_some_and(Ending::is_answer);
        if wants_ensure && !self.ensure(input[2], batch, channel)? {
            return Ok(Status::Falsified);
        }
        Ok(status)
    }

    /// Calls a side, if it is here and is to run. Gives false if it finds the input outside the
    /// domain.
    #[inline]
    fn call_side(
        &mut self,
        side: usize,
        input: &[u8],
        batch: &Batch,
        channel: &WorkerEnd,
    ) -> Result<bool, String> {
        let callee = match &mut self.sides[side] {
            Some(callee) if !batch.skip[side] => callee,
            _ => return Ok(true),
        };
        let outcome = &mut self.outcomes[side];
        channel.set_running(Running::SIDES[side]);
        callee.call(input, &batch.calls[side], outcome);
        self.coverage.origin = CoverageSource::SIDES[side];
        callee.drain(&mut self.coverage);
        sequences::lift_refusal(outcome, side == 0);
        match Ending::of(outcome) {
            Some(Ending::Unbuildable) => return Ok(false),
            // Upstream's validators define the domain, whereas the port's refusal is an outcome.
            Some(Ending::Refused) if side == 0 => return Ok(false),
            Some(Ending::Unsupported) if batch.is_broken => {
                outcome.clear();
                outcome.put_ending(Ending::Crash);
                outcome.put_blob(b"");
            }
            Some(Ending::Unsupported) => return Err(last_part(&callee.message()).to_owned()),
            _ => {}
        }
        Ok(true)
    }

    #[inline]
    fn assume(&mut self, input: &[u8], batch: &Batch, channel: &WorkerEnd) -> Result<bool, String> {
        let Some(expressions) = &mut self.expressions else {
            return Ok(true);
        };
        channel.set_running(Running::Expressions);
        let holds = expressions.assume(input, batch.is_traced());
        self.drain_expressions(batch.is_traced());
        holds
    }

    fn ensure(&mut self, input: &[u8], batch: &Batch, channel: &WorkerEnd) -> Result<bool, String> {
        let messages = self.messages();
        let mut outcomes = with_messages(&self.outcomes, &messages);
        if self.outcomes[1].is_empty() {
            outcomes[1] = outcomes[0];
        }
        channel.set_running(Running::Expressions);
        let expressions = self.expressions.as_mut().ok_or(MALFORMED)?;
        let holds = expressions.ensure(input, outcomes, batch.is_traced());
        self.drain_expressions(batch.is_traced());
        holds
    }

    /// Takes the coverage of the expression that just ran, and its operands if it was traced.
    fn drain_expressions(&mut self, is_traced: bool) {
        let Some(expressions) = &mut self.expressions else {
            return;
        };
        self.coverage.origin = CoverageSource::Expression;
        expressions.drain(&mut self.coverage);
        if is_traced {
            self.expression_operands
                .extend_from_slice(expressions.operands());
        }
    }

    /// Counts the classes of the outcomes as coverage, so that the first input of each class is
    /// reported. Gives upstream's class.
    #[inline]
    fn add_outcome_features(&mut self) -> u32 {
        let outcomes = self.outcomes.each_ref().map(Vec::as_slice);
        self.coverage.origin = CoverageSource::Outcome;
        if Ending::of(outcomes[0]) == Some(Ending::Sequence) {
            return sequences::add_features(outcomes, &mut self.step_counts, &mut self.coverage);
        }
        let classes = outcomes.map(class);
        self.coverage.hit(Counter::Edge, classes[0], 1);
        self.coverage.hit(Counter::Probe, class_pair(classes), 1);
        classes[0]
    }

    /// The message of each side that failed.
    fn messages(&mut self) -> [String; 2] {
        [0, 1].map(|side| {
            let ending = Ending::of(&self.outcomes[side]);
            let has_failed = ending.is_some_and(|ending| ending != Ending::Returned);
            match &mut self.sides[side] {
                Some(callee) if ending == Some(Ending::Sequence) => {
                    let mut message = String::new();
                    for part in callee.message().split_terminator(MESSAGE_END) {
                        sequence::put_message(&shortened(part), &mut message);
                    }
                    message
                }
                Some(callee) if has_failed => shortened(last_part(&callee.message())),
                _ => String::new(),
            }
        })
    }

    /// Appends the current input's [`Detail`] to the answer.
    fn report(&mut self, index: u32, batch: &Batch, is_suspect: bool, channel: &WorkerEnd) {
        // Messages are costly, and the search reads none of a traced input that agrees.
        let messages = if batch.is_traced() && !is_suspect {
            [String::new(), String::new()]
        } else {
            self.messages()
        };
        let features = self.coverage.features.iter();
        let features: Vec<u8> = features
            .flat_map(|feature| feature.0.to_le_bytes())
            .collect();
        let mutated_side = usize::from(self.sides[1].is_some());
        let mut fuel_spent = 0;
        let mut operands: [&[u8]; 3] = [&[], &[], &self.expression_operands];
        for (side, callee) in self.sides.iter_mut().enumerate() {
            let has_run = !self.outcomes[side].is_empty();
            let (Some(callee), true) = (callee, has_run) else {
                continue;
            };
            if side == mutated_side {
                fuel_spent = callee.fuel_spent();
            }
            if batch.is_traced() {
                operands[side] = callee.operands();
            }
        }
        let detail = Detail {
            index,
            outcomes: with_messages(&self.outcomes, &messages),
            features: &features,
            operands,
            work: self.coverage.work,
            fuel_spent,
        };
        self.scratch.clear();
        detail.write(&mut self.scratch);
        channel.extend_answer(&self.scratch);
    }

    /// Answers [`request::ENSURE`] or [`request::DEVIATION`].
    fn evaluate_cases(
        &mut self,
        kind: u8,
        mut reader: Reader<'_>,
        channel: &WorkerEnd,
    ) -> Result<(), String> {
        channel.set_running(Running::Expressions);
        let mut done = 0;
        while let Some(Case { input, outcomes }) = Case::read(&mut reader) {
            let expressions = self.expressions.as_mut().ok_or(MALFORMED)?;
            let answer = if kind == request::ENSURE {
                expressions.ensure(input, outcomes, false).map(u32::from)
            } else {
                let deviation = expressions.deviation(input, outcomes);
                deviation.map(|index| index.map_or(0, |index| index + 1))
            };
            self.drain_expressions(false);
            self.scratch.clear();
            match answer {
                Ok(number) => self.scratch.put_u32(number),
                Err(message) => {
                    self.scratch.put_u32(RAISED);
                    self.scratch
                        .put_blob(&message.as_bytes()[..message.len().min(MAX_MESSAGE)]);
                }
            }
            channel.extend_answer(&self.scratch);
            done += 1;
            channel.set_done(done);
        }
        Ok(())
    }

    /// Answers [`request::ROUNDED_TIE`].
    fn find_rounded_ties(
        &mut self,
        mut reader: Reader<'_>,
        channel: &WorkerEnd,
    ) -> Result<(), String> {
        let batch = Batch::read(&mut reader).ok_or(MALFORMED)?;
        let relative = f64::from_le_bytes(reader.array().ok_or(MALFORMED)?);
        let absolute = f64::from_le_bytes(reader.array().ok_or(MALFORMED)?);
        for (index, input) in (0..).zip(read_inputs(reader)) {
            let mut has_tie = false;
            for (side, callee) in self.sides.iter_mut().enumerate() {
                let Some(callee) = callee else { continue };
                channel.set_running(Running::SIDES[side]);
                has_tie |=
                    callee.has_rounded_tie(input[side], &batch.calls[side], relative, absolute);
                callee.drain(&mut self.coverage);
            }
            self.coverage.features.clear();
            channel.extend_answer(&u32::from(has_tie).to_le_bytes());
            channel.set_done(index + 1);
        }
        Ok(())
    }
}

fn shortened(message: &str) -> String {
    message.chars().take(MAX_MESSAGE).collect()
}

/// The message of a function, or that of the last step of a sequence that failed.
fn last_part(message: &str) -> &str {
    match message.strip_suffix(MESSAGE_END) {
        Some(parts) => parts.rsplit(MESSAGE_END).next().unwrap_or(parts),
        None => message,
    }
}

fn with_messages<'a>(outcomes: &'a [Vec<u8>; 2], messages: &'a [String; 2]) -> [RawOutcome<'a>; 2] {
    [0, 1].map(|side| RawOutcome {
        outcome: &outcomes[side],
        message: &messages[side],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::both_ends;
    use crate::protocol::AS_UPSTREAM;
    use twinfuzz_wire::call::Call;

    /// A function of one byte. It hits the edge of the byte's tens, and spends the byte as fuel.
    struct Fake {
        function: fn(u8) -> i64,
        last_input: u8,
    }

    impl Callee for Fake {
        fn describe(&mut self) -> Result<String, String> {
            Ok(String::new())
        }

        fn call(&mut self, input: &[u8], _: &Call, outcome: &mut Vec<u8>) {
            self.last_input = input[0];
            outcome.put_ending(Ending::Returned);
            outcome.put_i64((self.function)(input[0]));
        }

        fn message(&mut self) -> String {
            String::new()
        }

        fn drain(&mut self, coverage: &mut Coverage) {
            coverage.hit(Counter::Edge, u32::from(self.last_input / 10), 1);
        }

        fn operands(&mut self) -> &[u8] {
            &[]
        }

        fn fuel_spent(&mut self) -> u64 {
            self.last_input.into()
        }
    }

    struct Answered {
        statuses: Vec<Status>,
        /// The index and the fuel of each detail.
        reported: Vec<(u32, u64)>,
    }

    /// Runs the identity as upstream.
    fn run(port: Option<fn(u8) -> i64>, mut batch: Batch, inputs: &[u8]) -> Answered {
        let fake = |function| {
            Box::new(Fake {
                function,
                last_input: 0,
            }) as Box<dyn Callee>
        };
        let mut executor = Executor::new([Some(fake(i64::from)), port.map(fake)], None);
        batch.shortcuts.equal_values = true;
        let mut request = vec![request::RUN];
        batch.write(&mut request);
        for &input in inputs {
            request.put_blob(&[input]);
            request.put_u32(AS_UPSTREAM);
            request.put_blob(&[]);
        }
        let (supervisor, worker) = both_ends();
        executor.answer(&request, &worker).unwrap();
        let summaries = supervisor.summaries(supervisor.position().done);
        let answer = supervisor.answer();
        let mut reader = Reader::new(&answer);
        let details = std::iter::from_fn(|| Detail::read(&mut reader));
        Answered {
            statuses: summaries.map(|bits| Summary(bits).status()).collect(),
            reported: details
                .map(|detail| (detail.index, detail.fuel_spent))
                .collect(),
        }
    }

    fn wrong_on_three(input: u8) -> i64 {
        if input == 3 { -1 } else { input.into() }
    }

    #[test]
    fn only_new_coverage_and_unequal_outcomes_are_reported() {
        let answered = run(
            Some(wrong_on_three),
            Batch::default(),
            &[1, 2, 3, 15, 16, 3],
        );
        assert_eq!(answered.statuses.len(), 6);
        assert_eq!(answered.reported, [(0, 1), (2, 3), (3, 15), (5, 3)]);
    }

    #[test]
    fn a_batch_can_stop_at_the_first_unequal_input() {
        let batch = Batch {
            stop_at_unequal: true,
            ..Batch::default()
        };
        let answered = run(Some(wrong_on_three), batch, &[1, 3, 4]);
        assert_eq!(answered.statuses, [Status::SameValue, Status::Unequal]);
    }

    /// Its mutants get a multiple of this. With too little, they would all be caught as hangs.
    #[test]
    fn a_function_without_a_port_reports_its_own_fuel() {
        assert_eq!(run(None, Batch::default(), &[42]).reported, [(0, 42)]);
    }
}

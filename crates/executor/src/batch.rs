//! The hot loop: runs a batch of inputs, and reports only those with new coverage or unequal outcomes.

use crate::callee::{Callee, Expressions, RawOutcome};
use crate::channel::{Channel, EXPRESSIONS, FULL_ANSWER, NOBODY};
use crate::coverage::{Counter, Coverage, CoverageSource, Feature};
use crate::protocol::MALFORMED;
use crate::protocol::{
    AS_UPSTREAM, Batch, Case, Detail, RAISED, Shortcuts, Status, Summary, request,
};
use std::sync::atomic::Ordering::{Relaxed, Release};
use twinfuzz_wire::{Ending, Put, Reader, Tag};

const MAX_MESSAGE_CHARS: usize = 2000;
const SEEN_BYTES: usize = 1 << 22;

pub struct Executor {
    sides: [Option<Box<dyn Callee>>; 2],
    expressions: Option<Box<dyn Expressions>>,
    coverage: Coverage,
    outcomes: [Vec<u8>; 2],
    expression_operands: Vec<u8>,
    /// A bit for each feature met, apart for inputs on which upstream returned and for the rest.
    seen: Vec<u8>,
    scratch: Vec<u8>,
}

fn inputs<'a>(mut reader: Reader<'a>) -> impl Iterator<Item = [&'a [u8]; 3]> {
    std::iter::from_fn(move || {
        let upstream = reader.blob()?;
        let port = match reader.rest.strip_prefix(&AS_UPSTREAM.to_le_bytes()) {
            Some(rest) => {
                reader.rest = rest;
                upstream
            }
            None => reader.blob()?,
        };
        Some([upstream, port, reader.blob()?])
    })
}

impl Executor {
    pub fn new(
        sides: [Option<Box<dyn Callee>>; 2],
        expressions: Option<Box<dyn Expressions>>,
    ) -> Self {
        let mut coverage = Coverage {
            features: Vec::new(),
            origin: CoverageSource::Upstream,
            work: 0,
        };
        let mut sides = sides;
        // What loading reached belongs to no input.
        sides
            .iter_mut()
            .flatten()
            .for_each(|side| side.drain(&mut coverage));
        let (outcomes, expression_operands, scratch) = Default::default();
        Self {
            sides,
            expressions,
            coverage,
            outcomes,
            expression_operands,
            seen: vec![0; SEEN_BYTES],
            scratch,
        }
    }

    pub fn answer(&mut self, channel: &Channel) -> Result<(), String> {
        let mut reader = Reader::new(channel.request());
        let answered = match reader.byte().ok_or(MALFORMED)? {
            request::RUN => self.run(&Batch::read(&mut reader).ok_or(MALFORMED)?, reader, channel),
            request::ROUNDED_TIE => self
                .find_rounded_ties(reader, channel)
                .ok_or_else(|| MALFORMED.into()),
            kind => self.evaluate(kind, reader, channel),
        };
        channel.header().running.store(NOBODY, Relaxed);
        answered
    }

    fn run(&mut self, batch: &Batch, reader: Reader<'_>, channel: &Channel) -> Result<(), String> {
        let header = channel.header();
        let mut work = 0;
        for ((index, input), summary) in (0..).zip(inputs(reader)).zip(channel.summaries()) {
            let status = self.execute(batch, input, channel)?;
            let classes = [class(&self.outcomes[0]), class(&self.outcomes[1])];
            self.coverage.features.push(Feature::new(
                CoverageSource::Outcome,
                Counter::Edge,
                classes[0],
                1,
            ));
            self.coverage.features.push(Feature::new(
                CoverageSource::Outcome,
                Counter::Probe,
                both_classes(classes),
                1,
            ));
            let unequal = matches!(status, Status::Unequal | Status::Falsified);
            if batch.report_all || unequal || self.remember(status == Status::SameValue) {
                self.report(index, batch, unequal, channel);
            }
            work += self.coverage.work;
            summary.store(Summary::new(status, classes[0]).0, Relaxed);
            header.work.store(work, Relaxed);
            header.done.store(index + 1, Release);
            let full = header.answer_length.load(Relaxed) as usize > FULL_ANSWER;
            if full || (unequal && batch.stop_at_unequal) || header.stop.load(Relaxed) != 0 {
                break;
            }
        }
        Ok(())
    }

    fn execute(
        &mut self,
        batch: &Batch,
        input: [&[u8]; 3],
        channel: &Channel,
    ) -> Result<Status, String> {
        let running = &channel.header().running;
        let trace = batch.calls[0].trace;
        self.coverage.features.clear();
        self.coverage.work = 0;
        self.outcomes.iter_mut().for_each(Vec::clear);
        self.expression_operands.clear();
        if let Some(expressions) = &mut self.expressions {
            running.store(EXPRESSIONS, Relaxed);
            let assumed = expressions.assume(input[2], trace);
            self.collect_from_expressions(trace);
            if !assumed? {
                return Ok(Status::Rejected);
            }
        }
        for (at, origin) in [CoverageSource::Upstream, CoverageSource::Port]
            .into_iter()
            .enumerate()
        {
            let Some(side) = self.sides[at].as_mut().filter(|_| !batch.skip[at]) else {
                continue;
            };
            running.store(at as u32, Relaxed);
            side.call(input[at], &batch.calls[at], &mut self.outcomes[at]);
            self.coverage.origin = origin;
            side.drain(&mut self.coverage);
            match Ending::of(&self.outcomes[at]) {
                Some(Ending::Unbuildable) => return Ok(Status::Rejected),
                Some(Ending::Refused) if at == 0 => return Ok(Status::Rejected),
                Some(Ending::Unsupported) if batch.is_broken => {
                    self.outcomes[at].clear();
                    self.outcomes[at].put_ending(Ending::Crash);
                    self.outcomes[at].put_blob(b"");
                }
                Some(Ending::Unsupported) => return Err(side.message()),
                _ => {}
            }
        }
        let status = compare(&self.outcomes, &batch.shortcuts);
        let answered = Ending::of(&self.outcomes[0]).is_some_and(Ending::is_answer);
        // Where the outcomes are unequal, the supervisor asks once it knows that they agree.
        if batch.ensure && answered && status != Status::Unequal {
            let messages = self.messages();
            let outcomes = told(&self.outcomes, &messages);
            let outcomes = if self.outcomes[1].is_empty() {
                [outcomes[0]; 2]
            } else {
                outcomes
            };
            running.store(EXPRESSIONS, Relaxed);
            let holds = self
                .expressions
                .as_mut()
                .ok_or(MALFORMED)?
                .ensure(input[2], outcomes, trace);
            self.collect_from_expressions(trace);
            if !holds? {
                return Ok(Status::Falsified);
            }
        }
        Ok(status)
    }

    fn collect_from_expressions(&mut self, trace: bool) {
        let Some(expressions) = &mut self.expressions else {
            return;
        };
        self.coverage.origin = CoverageSource::Expression;
        expressions.drain(&mut self.coverage);
        if trace {
            self.expression_operands
                .extend_from_slice(expressions.operands());
        }
    }

    /// Whether any feature is new.
    fn remember(&mut self, returned: bool) -> bool {
        let mut new = 0;
        for feature in &self.coverage.features {
            let place = (feature.place() << 1 | u32::from(returned)) as usize;
            let (seen, bit) = (
                &mut self.seen[(place ^ place >> 22) % SEEN_BYTES],
                1 << (feature.0 & 7),
            );
            new |= !*seen & bit;
            *seen |= bit;
        }
        new != 0
    }

    fn messages(&mut self) -> [String; 2] {
        [0, 1].map(
            |at| match (&mut self.sides[at], Ending::of(&self.outcomes[at])) {
                (Some(side), Some(ending)) if ending != Ending::Returned => {
                    side.message().chars().take(MAX_MESSAGE_CHARS).collect()
                }
                _ => String::new(),
            },
        )
    }

    fn report(&mut self, index: u32, batch: &Batch, unequal: bool, channel: &Channel) {
        // Only the search traces, and it reads no message of an agreement.
        let messages = if unequal || !batch.calls[0].trace {
            self.messages()
        } else {
            Default::default()
        };
        let features: Vec<u8> = self
            .coverage
            .features
            .iter()
            .flat_map(|feature| feature.0.to_le_bytes())
            .collect();
        let ran = self.outcomes.each_ref().map(|outcome| !outcome.is_empty());
        let [upstream, port] = self.sides.each_mut().map(Option::as_mut);
        let (upstream, mut port) = (upstream.filter(|_| ran[0]), port.filter(|_| ran[1]));
        let fuel_spent = port.as_mut().map_or(0, |port| port.fuel_spent());
        let [upstream, port] = [upstream, port].map(|side| {
            side.filter(|_| batch.calls[0].trace)
                .map_or(&[][..], |side| side.operands())
        });
        self.scratch.clear();
        Detail {
            index,
            outcomes: told(&self.outcomes, &messages),
            features: &features,
            operands: [upstream, port, &self.expression_operands],
            work: self.coverage.work,
            fuel_spent,
        }
        .write(&mut self.scratch);
        channel.extend_answer(&self.scratch);
    }

    fn evaluate(
        &mut self,
        kind: u8,
        mut reader: Reader<'_>,
        channel: &Channel,
    ) -> Result<(), String> {
        channel.header().running.store(EXPRESSIONS, Relaxed);
        while let Some(Case { input, outcomes }) = Case::read(&mut reader) {
            let expressions = self.expressions.as_mut().ok_or(MALFORMED)?;
            let number = match kind {
                request::ENSURE => expressions.ensure(input, outcomes, false).map(u32::from),
                _ => expressions
                    .deviation(input, outcomes)
                    .map(|index| index.map_or(0, |index| index + 1)),
            };
            self.collect_from_expressions(false);
            self.scratch.clear();
            self.scratch.put_u32(*number.as_ref().unwrap_or(&RAISED));
            if let Err(message) = number {
                self.scratch
                    .put_blob(&message.as_bytes()[..message.len().min(MAX_MESSAGE_CHARS)]);
            }
            channel.extend_answer(&self.scratch);
            channel.header().done.fetch_add(1, Release);
        }
        Ok(())
    }

    fn find_rounded_ties(&mut self, mut reader: Reader<'_>, channel: &Channel) -> Option<()> {
        let batch = Batch::read(&mut reader)?;
        let (relative, absolute) = (
            f64::from_le_bytes(reader.array()?),
            f64::from_le_bytes(reader.array()?),
        );
        for input in inputs(reader) {
            let mut tie = false;
            for (at, side) in self.sides.iter_mut().enumerate() {
                let Some(side) = side else { continue };
                channel.header().running.store(at as u32, Relaxed);
                tie |= side.has_rounded_tie(input[at], &batch.calls[at], relative, absolute);
                side.drain(&mut self.coverage);
            }
            self.coverage.features.clear();
            channel.extend_answer(&u32::from(tie).to_le_bytes());
            channel.header().done.fetch_add(1, Release);
        }
        Some(())
    }
}

fn told<'a>(outcomes: &'a [Vec<u8>; 2], messages: &'a [String; 2]) -> [RawOutcome<'a>; 2] {
    [0, 1].map(|at| RawOutcome {
        outcome: &outcomes[at],
        message: &messages[at],
    })
}

/// A lone outcome agrees with itself.
#[inline]
fn compare([upstream, port]: &[Vec<u8>; 2], shortcuts: &Shortcuts) -> Status {
    let is_alone = port.is_empty();
    let equal = is_alone || upstream == port;
    match Ending::of(upstream) {
        Some(Ending::Returned) if is_alone || (equal && shortcuts.equal_values) => {
            Status::SameValue
        }
        Some(Ending::Panic | Ending::OverflowPanic) if equal => Status::SameFailure,
        Some(Ending::Error | Ending::Accident) if is_alone || (equal && shortcuts.equal_errors) => {
            Status::SameFailure
        }
        Some(Ending::Error | Ending::Accident)
            if shortcuts
                .error_pairs
                .contains(&Shortcuts::key_of([upstream, port])) =>
        {
            Status::SameFailure
        }
        _ => Status::Unequal,
    }
}

/// A 24-bit hash of both classes, so that the search keeps an input for each way in which errors pair up.
#[inline]
fn both_classes([upstream, port]: [u32; 2]) -> u32 {
    (upstream.wrapping_mul(31) ^ port) & 0xff_ffff
}

/// A 24-bit hash of what `Outcome::class` would say.
#[inline]
fn class(outcome: &[u8]) -> u32 {
    let name = |at: usize| {
        outcome
            .get(at..)
            .and_then(|rest| Reader::new(rest).blob())
            .unwrap_or_default()
    };
    let naming: &[u8] = match (
        Ending::of(outcome),
        outcome.get(1..).and_then(|rest| Reader::new(rest).peek()),
    ) {
        (Some(Ending::Returned), Some(Tag::True | Tag::False | Tag::Null)) => &outcome[1..2],
        (Some(Ending::Returned), Some(Tag::UnitVariant | Tag::Variant)) => name(2),
        (Some(ending), _) if ending.is_error() || ending == Ending::Crash => name(1),
        _ => &[],
    };
    let start = outcome.first().map_or(0, |&ending| u32::from(ending) + 1);
    naming
        .iter()
        .fold(start, |hash, &byte| hash.rotate_left(5) ^ u32::from(byte))
        .wrapping_mul(0x9e37_79b1)
        >> 8
}

//! The binary form of a sequence of calls on objects, and of its outcome.
//!
//! The input is [`Tag::Object`] and then a flat list of [`Step`]s for a [`Stack`] of objects. So
//! `a = Set(); b = Set(); b.add(1); a.merge(b)` is four steps:
//!
//! | step | stack afterwards |
//! |---|---|
//! | construct | `a` |
//! | construct | `a b` |
//! | `add(1)`, on the top | `a b` |
//! | `merge`, with one operand | `a` |
//!
//! The outcome is [`Ending::Sequence`] and then a [`StepOutcome`] for each step, up to one that
//! [ends the sequence](goes_on_after). Its message has a part for each step that failed.

use crate::call::Call;
use crate::{Ending, Put, Reader, Tag};

/// The unit variant that an outcome has in place of an object of the class, whose state is private.
pub const OWN_OBJECT: &str = "Self";
/// The outcome of a step that did not run, because an object that it needs does not exist.
pub const SKIPPED: [u8; 2] = [Ending::Returned as u8, Tag::Absent as u8];
/// It ends each part of a sequence's message. Unicode reserves it for such internal uses.
pub const MESSAGE_END: char = '\u{ffff}';

/// What a step does to the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    /// It has no receiver, and pushes its result.
    Construct,
    /// If its result is an object of the class, that takes the place of the receiver.
    Call,
    /// The receiver stays, whatever the result is.
    KeepReceiver,
    /// As `Call`, but the receiver is gone in any case.
    Consume,
}

/// All of a step but its arguments, which follow it as a blob.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The index among the members of the side's class.
    pub member: u32,
    pub action: Action,
    /// How many objects it pops. The arguments have a [`Tag::Object`] for each.
    pub operands: u8,
    /// As `Call::watch`, for the arguments that both sides can change.
    pub watch: u64,
    /// Likewise, for all that this side can change.
    pub changeable: u64,
}

impl Step {
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.member);
        out.put_raw(&[self.action as u8, self.operands]);
        out.put_raw(&self.watch.to_le_bytes());
        out.put_raw(&self.changeable.to_le_bytes());
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        use Action::*;
        Some(Self {
            member: reader.u32()?,
            action: *[Construct, Call, KeepReceiver, Consume].get(usize::from(reader.byte()?))?,
            operands: reader.byte()?,
            watch: u64::from_le_bytes(reader.array()?),
            changeable: u64::from_le_bytes(reader.array()?),
        })
    }

    /// The arguments that its outcome carries. For a sequence, any bit in `Call::watch` asks for
    /// all that the side can change.
    #[inline]
    pub fn watched(&self, call: &Call) -> u64 {
        if call.watch == 0 {
            self.watch
        } else {
            self.changeable
        }
    }

    /// Appends its [`StepOutcome`].
    #[inline]
    pub fn put_outcome(&self, call: &Call, outcome: &[u8], out: &mut Vec<u8>) {
        out.put_u32(self.member);
        out.put_raw(&[self.watched(call).count_ones() as u8]);
        out.put_blob(outcome);
    }
}

/// Each step with its arguments. It is `None` if the input is that of a function.
#[inline]
pub fn steps(input: &[u8]) -> Option<impl Iterator<Item = (Step, &[u8])>> {
    let mut reader = Reader::new(input.strip_prefix(&[Tag::Object as u8])?);
    Some(std::iter::from_fn(move || {
        Some((Step::read(&mut reader)?, reader.blob()?))
    }))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepOutcome<'a> {
    pub member: u32,
    /// How many arguments `outcome` carries.
    pub watched: u8,
    /// It has the form of a function's outcome.
    pub outcome: &'a [u8],
}

/// The outcome of each step. There are none if the outcome is not that of a sequence.
#[inline]
pub fn outcomes(outcome: &[u8]) -> impl Iterator<Item = StepOutcome<'_>> {
    let steps = outcome.strip_prefix(&[Ending::Sequence as u8]);
    let mut reader = Reader::new(steps.unwrap_or_default());
    std::iter::from_fn(move || {
        Some(StepOutcome {
            member: reader.u32()?,
            watched: reader.byte()?,
            outcome: reader.blob()?,
        })
    })
}

/// Whether the next step runs after one with this outcome. What an error leaves behind counts,
/// whereas nobody may rely on an object after a panic.
#[inline]
pub fn goes_on_after(outcome: &[u8]) -> bool {
    matches!(
        Ending::of(outcome),
        Some(Ending::Returned | Ending::Error | Ending::Accident)
    )
}

/// Appends the message of a step that failed to that of its sequence.
pub fn put_message(message: &str, out: &mut String) {
    out.extend(message.chars().filter(|&it| it != MESSAGE_END));
    out.push(MESSAGE_END);
}

/// The objects that a sequence has made. One whose constructor failed, or that a call consumed,
/// leaves a hole.
pub struct Stack<T>(Vec<Option<T>>);

impl<T: Clone> Stack<T> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Pops the step's operands, and puts its receiver, if it has one, and then those in `objects`.
    /// It gives false if one is a hole, and the step is then [`SKIPPED`].
    #[inline]
    pub fn begin(&mut self, step: &Step, objects: &mut Vec<T>) -> bool {
        let first_operand = self.0.len().saturating_sub(step.operands.into());
        let has_receiver = step.action != Action::Construct;
        let needed = &self.0[first_operand.saturating_sub(has_receiver.into())..];
        objects.clear();
        objects.extend(needed.iter().flatten().cloned());
        self.0.truncate(first_operand);
        objects.len() == usize::from(step.operands) + usize::from(has_receiver)
    }

    /// Ends a step. `result` is what it returned, if that is an object of the class.
    #[inline]
    pub fn finish(&mut self, step: &Step, result: Option<T>) {
        match (step.action, self.0.last_mut()) {
            (Action::Construct, _) => self.0.push(result),
            (Action::Consume, Some(receiver)) => *receiver = result,
            (Action::Call, Some(receiver)) if result.is_some() => *receiver = result,
            _ => {}
        }
    }
}

impl<T: Clone> Default for Stack<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(action: Action, operands: u8) -> Step {
        Step {
            member: 7,
            action,
            operands,
            watch: 0b10,
            changeable: 0b11,
        }
    }

    /// Runs one step, and gives the objects that it got unless it was skipped.
    fn run(stack: &mut Stack<char>, step: Step, result: Option<char>) -> Option<String> {
        let mut objects = Vec::new();
        let runs = stack.begin(&step, &mut objects);
        stack.finish(&step, result.filter(|_| runs));
        runs.then(|| objects.into_iter().collect())
    }

    #[test]
    fn steps_and_their_outcomes_are_read_as_they_were_written() {
        let written = step(Action::Consume, 2);
        let mut input = vec![Tag::Object as u8];
        written.write(&mut input);
        input.put_blob(b"xy");
        let read: Vec<_> = steps(&input).unwrap().collect();
        assert_eq!(read, [(written, &b"xy"[..])]);
        assert!(steps(&[Tag::Null as u8]).is_none());

        let mut outcome = vec![Ending::Sequence as u8];
        written.put_outcome(&Call::default(), &SKIPPED, &mut outcome);
        let expected = StepOutcome {
            member: 7,
            watched: 1,
            outcome: &SKIPPED,
        };
        assert_eq!(Vec::from_iter(outcomes(&outcome)), [expected]);
    }

    #[test]
    fn a_step_is_skipped_only_if_it_needs_an_object_that_does_not_exist() {
        use Action::*;
        let mut stack = Stack::new();
        for (action, operands, result, expected) in [
            (Construct, 0, Some('a'), Some("")),
            (Construct, 0, None, Some("")),
            (Call, 0, None, None),
            (Call, 1, None, None),
            (Construct, 0, Some('b'), Some("")),
            (KeepReceiver, 1, Some('c'), Some("ab")),
            (Call, 0, Some('d'), Some("a")),
            (Consume, 0, None, Some("d")),
            (Call, 0, None, None),
        ] {
            let got = run(&mut stack, step(action, operands), result);
            assert_eq!(got.as_deref(), expected, "{action:?}");
        }
    }
}

//! What a worker can tell from the bytes of the outcomes of two sequences of calls.
//!
//! Each step is compared as `outcomes` compares the calls of two functions.

use crate::coverage::{Counter, Coverage};
use crate::outcomes::{class, class_pair, compare};
use crate::protocol::{Shortcuts, Status};
use twinfuzz_wire::Ending;
use twinfuzz_wire::sequence::{self, SKIPPED};

/// The work of one step beside its branches, in the units of `Coverage::work`.
const STEP_WORK: u64 = 12;

/// Compares the sequences step by step. Two that agree count as a failure if one of their steps
/// failed and no call after the construction gave a value.
pub(crate) fn compare_steps([upstream, port]: [&[u8]; 2], shortcuts: &Shortcuts) -> Status {
    let mut theirs = sequence::outcomes(port);
    let mut has_value = false;
    let mut has_failure = false;
    for (index, ours) in sequence::outcomes(upstream).enumerate() {
        let their_outcome = match theirs.next() {
            Some(step) => step.outcome,
            None if port.is_empty() => &[],
            None => return Status::Unequal,
        };
        match compare([ours.outcome, their_outcome], shortcuts) {
            Status::SameValue => has_value |= index > 0 && ours.outcome != SKIPPED,
            Status::SameFailure => has_failure = true,
            _ => return Status::Unequal,
        }
    }
    if has_failure && !has_value {
        Status::SameFailure
    } else {
        Status::SameValue
    }
}

/// If the last step found the input outside the domain, or its result cannot be compared, makes its
/// outcome that of the whole sequence. Only upstream's validators define the domain.
pub(crate) fn lift_refusal(outcome: &mut Vec<u8>, is_upstream: bool) {
    let Some(last) = sequence::outcomes(outcome).last() else {
        return;
    };
    let is_lifted = match Ending::of(last.outcome) {
        Some(Ending::Unbuildable | Ending::Unsupported) => true,
        Some(Ending::Refused) => is_upstream,
        _ => false,
    };
    if is_lifted {
        *outcome = last.outcome.to_vec();
    }
}

/// Counts how often each member ended in each pair of classes, as coverage. So the search keeps an
/// input for a member that has no branch, and one for each order of magnitude of its calls.
///
/// It gives the class of upstream's last step that ran. `counts` is only a buffer.
pub(crate) fn add_features(
    [upstream, port]: [&[u8]; 2],
    counts: &mut Vec<(u32, u8)>,
    coverage: &mut Coverage,
) -> u32 {
    counts.clear();
    let mut theirs = sequence::outcomes(port);
    let mut last_class = 0;
    for ours in sequence::outcomes(upstream) {
        let their_class = theirs.next().map_or(0, |step| class(step.outcome));
        if ours.outcome == SKIPPED {
            continue;
        }
        coverage.work += STEP_WORK;
        last_class = class(ours.outcome);
        let key = class_pair([class_pair([last_class, their_class]), ours.member]);
        match counts.iter_mut().find(|(known, _)| *known == key) {
            Some((_, count)) => *count = count.saturating_add(1),
            None => counts.push((key, 1)),
        }
    }
    for &(key, count) in counts.iter() {
        coverage.hit(Counter::Probe, key, count);
    }
    coverage.hit(Counter::Edge, last_class, 1);
    last_class
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_wire::call::Call;
    use twinfuzz_wire::sequence::{Action, Step};
    use twinfuzz_wire::{Put, Tag};

    const YES: &[u8] = &[Ending::Returned as u8, Tag::True as u8];
    const NO: &[u8] = &[Ending::Returned as u8, Tag::False as u8];
    const PANIC: &[u8] = &[Ending::Panic as u8];

    fn sequence(steps: &[&[u8]]) -> Vec<u8> {
        let step = Step {
            member: 0,
            action: Action::Call,
            operands: 0,
            watch: 0,
            changeable: 0,
        };
        let mut outcome = Vec::new();
        outcome.put_ending(Ending::Sequence);
        for bytes in steps {
            step.put_outcome(&Call::default(), bytes, &mut outcome);
        }
        outcome
    }

    #[test]
    fn every_step_must_agree_and_a_value_counts_only_after_the_construction() {
        let shortcuts = Shortcuts {
            equal_values: true,
            ..Shortcuts::default()
        };
        let status = |upstream: &[&[u8]], port: &[&[u8]]| {
            compare_steps([&sequence(upstream), &sequence(port)], &shortcuts)
        };
        assert_eq!(status(&[YES, YES, NO], &[YES, NO, NO]), Status::Unequal);
        assert_eq!(status(&[YES, YES], &[YES]), Status::Unequal);
        assert_eq!(status(&[YES, PANIC], &[YES, PANIC]), Status::SameFailure);
        let late = [YES, NO, PANIC];
        assert_eq!(status(&late, &late), Status::SameValue);
    }
}

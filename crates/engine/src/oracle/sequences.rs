//! Compares the outcomes of two sequences of calls, step by step.
//!
//! Each step is judged by the oracle of its method. The outcomes are then cut off at the step that
//! decides, so that triage, expressions and reports see that call's, as they see a function's.

use super::agreement::Agreement;
use crate::pair::object::{Object, Step, is_of_no_step};
use twinfuzz_value::{FailureKind, Outcome, Value};

/// The agreement of each step that both sides ran, as long as their objects can be taken to be
/// alike: up to one on which only one side failed, or upstream gave no answer.
///
/// It is `None` if a side's process ended or hung.
pub(super) fn agreements(
    object: &Object,
    input: &Value,
    [upstream, port]: [&Outcome; 2],
    judge: impl Fn(&Step<'_>, &Outcome, &Outcome) -> Agreement,
) -> Option<Vec<Agreement>> {
    if is_of_no_step(upstream) || is_of_no_step(port) {
        return None;
    }
    let mut agreements = Vec::new();
    let outcomes = upstream.steps().zip(port.steps());
    for (step, (ours, theirs)) in object.steps(input).iter().zip(outcomes) {
        agreements.push(judge(step, ours, theirs));
        let ending = ours.failure_kind();
        if ending != theirs.failure_kind() || ending.is_some_and(|it| it != FailureKind::Error) {
            break;
        }
    }
    Some(agreements)
}

/// The agreement of a whole sequence. A difference counts even if upstream later gave no answer.
pub(super) fn overall(agreements: &[Agreement]) -> Agreement {
    agreements.iter().copied().max().unwrap_or(Agreement::Same)
}

/// Cuts both outcomes off at the last step that ran, of the first `count`.
pub(super) fn end_within(outcomes: &mut [Outcome; 2], count: usize) {
    let steps = outcomes[0].steps().take(count).enumerate();
    if let Some((last, _)) = steps.filter(|(_, it)| !it.is_skipped()).last() {
        outcomes.iter_mut().for_each(|outcome| outcome.end_at(last));
    }
}

/// Whether a step failed and no call after the construction gave a value. Such a sequence compared
/// no values.
pub(super) fn only_failed(outcome: &Outcome) -> bool {
    let gave_value = |step: &Outcome| step.result.is_ok() && !step.is_skipped();
    outcome.steps().any(|step| step.result.is_err()) && !outcome.steps().skip(1).any(gave_value)
}

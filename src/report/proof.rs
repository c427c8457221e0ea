//! What came of a proof, and what to do next, in the words that every form of the report uses.

use super::text::count;
use twinfuzz_engine::gate::{ModelTest, PairReport, Proof, ProofStatus, Verdict};

const MOST_GOAL_LINES: usize = 25;

/// The proof's message, after the place of the code that has no model.
pub fn message(proof: &Proof) -> String {
    match (&proof.file, proof.line) {
        (Some(file), Some(line)) => format!("{file}:{line}: {}", proof.message),
        (Some(file), None) => format!("{file}: {}", proof.message),
        (None, _) => proof.message.clone(),
    }
}

/// The end of a goal, which has what is to be shown. It is indented, so that it is not wrapped.
pub fn shown_goal(goal: &str) -> String {
    let lines = Vec::from_iter(goal.lines());
    let first = lines.len().saturating_sub(MOST_GOAL_LINES);
    let shown = (first > 0)
        .then_some(&"…")
        .into_iter()
        .chain(&lines[first..]);
    shown.map(|line| format!("  {line}\n")).collect()
}

/// `None` if there is nothing to do, or if the pair's other findings say it.
pub fn next_step(pair: &PairReport) -> Option<&'static str> {
    let proof = pair
        .proof
        .as_ref()
        .filter(|_| pair.verdict != Verdict::Error)?;
    Some(match proof.status {
        ProofStatus::Bounded => {
            "If real inputs keep such bounds, state them in [inputs], as with `max_len`. More \
             --time may raise them. For a proof without bounds, `twinfuzz model` writes the claim \
             in Lean."
        }
        ProofStatus::Unknown => {
            "Allow more --time, narrow the domain in [inputs], or prove smaller functions by \
             themselves. `twinfuzz check` still tests the pair."
        }
        ProofStatus::Unsupported => {
            "Move the rest into a function of its own and prove that. For `prove`, it is enough to \
             keep the inputs that reach it out with `assume`. `twinfuzz check` still tests the pair."
        }
        ProofStatus::Open if !proof.goals.is_empty() => {
            "The theorem may be false on an input that the search missed: `twinfuzz prove` looks \
             for one. If it finds none, finish the proof and run this again. A loop needs a lemma \
             that states its invariant."
        }
        _ => return None,
    })
}

/// A line for each side's model.
pub fn model_tests(pair: &PairReport) -> Vec<String> {
    let line = |(side, test): (&str, ModelTest)| match test.agrees {
        true => format!("{side}: as the code on {}", count(test.executions, "input")),
        false => format!("{side}: not as the code"),
    };
    let tests = pair.models.iter().flat_map(|it| {
        let port = it.port.map(|test| ("port", test));
        [("upstream", it.upstream)].into_iter().chain(port)
    });
    tests.map(line).collect()
}

//! Replays what `--input` files and `counterexamples/` hold.

use super::evidence::Witness;
use super::{Given, Replayed, Status};
use crate::oracle::{Judgement, Trial};
use crate::pair::Pair;
use crate::search::Search;
use num_bigint::BigInt;
use twinfuzz_base::error::Result;
use twinfuzz_solver::{Entry, Reader, Reading};
use twinfuzz_value::Value;

/// How many entries run together.
const CHUNK: usize = 4096;

/// The entries of one file. `name` is what the report calls it.
pub(super) fn read(
    pair: &Pair,
    scale: Option<&BigInt>,
    given: &Given,
    name: &str,
) -> Result<Vec<Entry>> {
    let scale = scale.or(pair.solver.scale.as_ref());
    let reader = Reader {
        domain: &pair.domain,
        scale,
        variables: &pair.solver.variables,
    };
    match given {
        Given::File(path) => reader.read_file(name, path),
        Given::Text { bytes, .. } => reader.read(name, bytes.as_slice()),
    }
}

pub(super) fn replay(
    pair: &Pair,
    search: &mut Search<'_>,
    source: &str,
    entries: &[Entry],
    replayed: &mut Vec<Replayed>,
) -> Result<()> {
    let witness = Witness::of(pair);
    for entries in entries.chunks(CHUNK) {
        let inputs: Vec<Value> = entries.iter().flat_map(inputs).cloned().collect();
        let mut trials = search.replay(&inputs)?.into_iter().zip(&inputs);
        for entry in entries {
            let tried = trials.by_ref().take(self::inputs(entry).count());
            let most_urgent = tried.min_by_key(|(trial, _)| urgency(status(trial)));
            let unrun = |status, message: &str| unrun(source, entry, status, message);
            replayed.push(match (&entry.reading, most_urgent) {
                (Reading::OutOfDomain(message), _) => unrun(Status::OutOfDomain, message),
                (Reading::NoModel(message), _) => unrun(Status::NoModel, message),
                (Reading::Unusable(message), _) => unrun(Status::Unusable, message),
                (Reading::Input(candidate), Some((trial, input))) => {
                    let (rounded, defaulted) =
                        (candidate.rounded.clone(), candidate.defaulted.clone());
                    let listed = unrun(status(&trial), &candidate.notes.join(" "));
                    with_outcomes(
                        Replayed {
                            rounded,
                            defaulted,
                            ..listed
                        },
                        &trial,
                        input,
                        &witness,
                    )
                }
                // The search stopped before it.
                (Reading::Input(_), None) => break,
            });
        }
    }
    Ok(())
}

fn unrun(source: &str, entry: &Entry, status: Status, message: &str) -> Replayed {
    Replayed {
        source: source.to_owned(),
        line: entry.line,
        status,
        input: None,
        upstream: None,
        port: None,
        message: Some(message.to_owned()).filter(|message| !message.is_empty()),
        first_difference: None,
        rounded: Vec::new(),
        defaulted: Vec::new(),
        from_solver: entry.from_solver,
    }
}

fn with_outcomes(replayed: Replayed, trial: &Trial, input: &Value, witness: &Witness) -> Replayed {
    let Some(outcomes) = &trial.outcomes else {
        return Replayed {
            status: Status::OutOfDomain,
            message: Some(refusal(trial, input)),
            ..replayed
        };
    };
    let (upstream, port) = witness.outcomes(input, outcomes);
    let first_difference = if replayed.status == Status::Agreed {
        None
    } else {
        witness.place(input, outcomes)
    };
    Replayed {
        input: Some(input.clone()),
        upstream: Some(upstream),
        port,
        first_difference,
        ..replayed
    }
}

pub(super) fn inputs(entry: &Entry) -> impl Iterator<Item = &Value> {
    let candidate = if let Reading::Input(candidate) = &entry.reading {
        Some(candidate)
    } else {
        None
    };
    candidate
        .into_iter()
        .flat_map(|candidate| [&candidate.input].into_iter().chain(&candidate.neighbours))
}

pub(super) fn status(trial: &Trial) -> Status {
    match trial.judgement {
        Judgement::Differ | Judgement::Falsified => Status::Confirmed,
        Judgement::Exhausted => Status::Exhausted,
        Judgement::Deviation(_) => Status::Deviation,
        Judgement::Rounding => Status::Rounding,
        Judgement::Agreed | Judgement::BothFailed | Judgement::Tolerated => Status::Agreed,
        Judgement::OutOfDomain => Status::OutOfDomain,
    }
}

/// Of the floats beside a real, the report shows the one with the least of this.
fn urgency(status: Status) -> Option<usize> {
    use Status::*;
    [
        Confirmed,
        Flaky,
        Exhausted,
        Deviation,
        Rounding,
        Agreed,
        OutOfDomain,
    ]
    .iter()
    .position(|known| *known == status)
}

pub(super) fn refusal(trial: &Trial, input: &Value) -> String {
    let input = super::gaps::brief(input);
    match &trial.unbuildable {
        Some(reason) => format!("a side's own types refuse {input}: {reason}"),
        None => format!("`assume` is false for {input}"),
    }
}

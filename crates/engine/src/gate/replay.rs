//! Reads and replays one file of inputs or solver output, and says what became of each entry.
//!
//! Unlike the stored corpus, which is only counted, each entry of an `--input` file or of
//! `counterexamples/` gets its own [`Replayed`] in the report.

use super::evidence::Presenter;
use super::gaps::brief;
use super::{InputSource, InputStatus, Replayed};
use crate::oracle::{Judgement, Trial};
use crate::pair::Pair;
use crate::search::Search;
use num_bigint::BigInt;
use twinfuzz_base::error::Result;
use twinfuzz_solver::{Entry, Reader, Reading};
use twinfuzz_value::Value;

/// How many entries run together.
const BATCH: usize = 4096;

/// A real that no float holds is tried as each float beside it. The report shows the try whose
/// status comes first here.
const MOST_URGENT_FIRST: [InputStatus; 7] = [
    InputStatus::Confirmed,
    InputStatus::Flaky,
    InputStatus::Exhausted,
    InputStatus::Deviation,
    InputStatus::Rounding,
    InputStatus::Agreed,
    InputStatus::OutOfDomain,
];

/// The entries of one file. `name` is what the report calls it.
pub(super) fn read(
    pair: &Pair,
    scale: Option<&BigInt>,
    source: &InputSource,
    name: &str,
) -> Result<Vec<Entry>> {
    let reader = Reader {
        domain: &pair.domain,
        scale: scale.or(pair.solver.scale.as_ref()),
        variables: &pair.solver.variables,
    };
    match source {
        InputSource::File(path) => reader.read_file(name, path),
        InputSource::Text { bytes, .. } => reader.read(name, bytes.as_slice()),
    }
}

/// Runs the entries of the file `source`, and adds each to `replayed` as soon as it is known.
pub(super) fn run(
    pair: &Pair,
    search: &mut Search<'_>,
    source: &str,
    entries: &[Entry],
    replayed: &mut Vec<Replayed>,
) -> Result<()> {
    let presenter = Presenter::of(pair);
    for entries in entries.chunks(BATCH) {
        let inputs: Vec<Value> = entries.iter().flat_map(inputs_of).cloned().collect();
        let mut trials = search.replay(&inputs)?.into_iter().zip(&inputs);
        for entry in entries {
            let listed = |status, message: &str| without_outcomes(source, entry, status, message);
            replayed.push(match &entry.reading {
                Reading::OutOfDomain(message) => listed(InputStatus::OutOfDomain, message),
                Reading::NoModel(message) => listed(InputStatus::NoModel, message),
                Reading::Unusable(message) => listed(InputStatus::Unusable, message),
                Reading::Input(candidate) => {
                    let tries = trials.by_ref().take(inputs_of(entry).len());
                    let Some((trial, input)) = tries.min_by_key(|(trial, _)| rank(trial)) else {
                        // The search stopped before this entry.
                        break;
                    };
                    let mut result = listed(status(&trial), &candidate.notes.join(" "));
                    result.rounded = candidate.rounded.clone();
                    result.defaulted = candidate.defaulted.clone();
                    add_outcomes(&mut result, &trial, input, &presenter);
                    result
                }
            });
        }
    }
    Ok(())
}

fn without_outcomes(source: &str, entry: &Entry, status: InputStatus, message: &str) -> Replayed {
    Replayed {
        source: source.to_owned(),
        line: entry.line,
        status,
        input: None,
        upstream: None,
        port: None,
        message: (!message.is_empty()).then(|| message.to_owned()),
        first_difference: None,
        rounded: Vec::new(),
        defaulted: Vec::new(),
        from_solver: entry.from_solver,
    }
}

fn add_outcomes(replayed: &mut Replayed, trial: &Trial, input: &Value, presenter: &Presenter) {
    let Some(outcomes) = &trial.outcomes else {
        replayed.status = InputStatus::OutOfDomain;
        replayed.message = Some(why_refused(trial, input));
        return;
    };
    let (upstream, port) = presenter.outcomes(input, outcomes);
    replayed.input = Some(input.clone());
    replayed.upstream = Some(upstream);
    replayed.port = port;
    if replayed.status != InputStatus::Agreed {
        replayed.first_difference = presenter.first_difference(input, outcomes);
    }
}

/// The inputs to try for an entry: its own, and those with the floats beside its reals.
pub(super) fn inputs_of(entry: &Entry) -> Vec<&Value> {
    match &entry.reading {
        Reading::Input(candidate) => [&candidate.input]
            .into_iter()
            .chain(&candidate.neighbours)
            .collect(),
        _ => Vec::new(),
    }
}

pub(super) fn status(trial: &Trial) -> InputStatus {
    match trial.judgement {
        Judgement::Differ | Judgement::Falsified => InputStatus::Confirmed,
        Judgement::Exhausted => InputStatus::Exhausted,
        Judgement::Deviation(_) => InputStatus::Deviation,
        Judgement::Rounding => InputStatus::Rounding,
        Judgement::Agreed | Judgement::BothFailed | Judgement::Tolerated => InputStatus::Agreed,
        Judgement::OutOfDomain => InputStatus::OutOfDomain,
    }
}

fn rank(trial: &Trial) -> Option<usize> {
    MOST_URGENT_FIRST.iter().position(|&it| it == status(trial))
}

/// Why an input that fits the parameters did not run.
pub(super) fn why_refused(trial: &Trial, input: &Value) -> String {
    let input = brief(input);
    match &trial.unbuildable {
        Some(reason) => format!("a side's own types refuse {input}: {reason}"),
        None => format!("`assume` is false for {input}"),
    }
}

//! Explains each input or counterexample that `replay` was given: what became of it, and what that
//! means for the user. The terminal gets [`write()`], and the HTML page is made from [`explained`].

use super::comparison::Comparison;
use super::detail::Detail;
use super::excerpt::json;
use super::findings::left_out;
use super::styled::{CYAN, GREEN, RED, StyledText, YELLOW};
use super::summary::tally;
use super::text::cut;
use serde::Serialize;
use twinfuzz_engine::gate::{Ending, InputStatus, PairReport, Replayed, describe_failure};

/// A file may hold a million inputs, so even the full report explains only this many.
const MOST_SHOWN: usize = 20;

/// Each status in words. Those that call for action come first.
const STATUSES: [(InputStatus, &str); 9] = [
    (InputStatus::Confirmed, "confirmed"),
    (InputStatus::Unusable, "unusable"),
    (InputStatus::Flaky, "flaky"),
    (InputStatus::Exhausted, "exhausted"),
    (InputStatus::OutOfDomain, "outside the domain"),
    (InputStatus::Deviation, "within a deviation"),
    (InputStatus::Rounding, "differed only by rounding"),
    (InputStatus::NoModel, "without a model"),
    (InputStatus::Agreed, "agreed"),
];

#[derive(Serialize)]
pub struct Explained {
    /// Its file and line.
    source: String,
    status: InputStatus,
    meaning: &'static str,
    /// `None` if there is no input, or it is shown among the differences.
    comparison: Option<Comparison>,
    remarks: Vec<String>,
}

fn meaning(replayed: &Replayed, has_port: bool) -> &'static str {
    match (replayed.status, replayed.from_solver, has_port) {
        (InputStatus::Confirmed, _, true) => "a real difference",
        (InputStatus::Confirmed, _, false) => "a real counterexample to `ensure`",
        (InputStatus::Agreed, true, _) if !replayed.rounded.is_empty() => {
            "no counterexample on the nearest floats, so it needs exact reals or the model is wrong"
        }
        (InputStatus::Agreed, true, true) => "the code agrees here, so the model is wrong",
        (InputStatus::Agreed, true, false) => "`ensure` holds here, so the model is wrong",
        (InputStatus::Agreed, false, true) => "the sides agree",
        (InputStatus::Agreed, false, false) => "`ensure` holds",
        (InputStatus::Deviation, ..) => "an intended difference: a deviation covers it",
        (InputStatus::Rounding, ..) => "the sides differ only by rounding",
        (InputStatus::OutOfDomain, true, _) => {
            "outside the domain, so the model lacks a constraint"
        }
        (InputStatus::OutOfDomain, false, _) => "outside the domain, so it was not run",
        (InputStatus::NoModel, ..) => "`unsat`: the solver found no counterexample",
        (InputStatus::Unusable, ..) => "unusable",
        (InputStatus::Flaky, ..) => "it differed once, but not again in new processes",
        (InputStatus::Exhausted, ..) => "upstream gave no answer to compare with",
    }
}

fn explain(replayed: &Replayed, pair: &PairReport, detail: Detail) -> Explained {
    let mut shown_differences = pair.differences.iter().take(detail.items);
    let difference = shown_differences.position(|it| Some(&it.input) == replayed.input.as_ref());
    let remarks = remarks(replayed, difference);
    Explained {
        source: format!("{}:{}", replayed.source, replayed.line),
        status: replayed.status,
        meaning: meaning(replayed, pair.port.is_some()),
        comparison: match difference {
            Some(_) => None,
            None => comparison(replayed, detail),
        },
        remarks: remarks
            .iter()
            .map(|it| cut(it, detail.message_characters()))
            .collect(),
    }
}

fn comparison(replayed: &Replayed, detail: Detail) -> Option<Comparison> {
    let outcomes: Vec<_> = replayed.upstream.iter().chain(&replayed.port).collect();
    let mut comparison =
        Comparison::unmarked(replayed.input.as_ref()?, &outcomes, detail.characters);
    if replayed.status != InputStatus::Agreed {
        comparison.mark(
            &outcomes,
            replayed.first_difference.as_ref(),
            detail.characters,
        );
    }
    Some(comparison)
}

/// `difference` is its index among the pair's differences, if it is shown there.
fn remarks(replayed: &Replayed, difference: Option<usize>) -> Vec<String> {
    let mut remarks = Vec::new();
    if replayed.status != InputStatus::NoModel {
        remarks.extend(replayed.message.clone());
    }
    if let Some(index) = difference {
        remarks.push(format!("It is difference {}.", index + 1));
    }
    if replayed.status == InputStatus::Agreed && has_unequal_errors(replayed) {
        remarks.push("The two errors differ, but only in what is not compared.".into());
    }
    if !replayed.defaulted.is_empty() {
        remarks.push(format!(
            "Left free by the model, so given the simplest value: {}.",
            replayed.defaulted.join(", ")
        ));
    }
    if !replayed.rounded.is_empty() {
        remarks.push(format!(
            "Held by no float, so the floats beside it were tried: {}.",
            replayed.rounded.join(", ")
        ));
    }
    remarks
}

fn has_unequal_errors(replayed: &Replayed) -> bool {
    let errors = [&replayed.upstream, &replayed.port].map(|side| match &side.as_ref()?.ending {
        Ending::Failed {
            name,
            message,
            value,
            ..
        } => Some(describe_failure(
            name.as_deref(),
            message,
            value.as_ref(),
            json,
        )),
        Ending::Returned(_) => None,
    });
    matches!(errors, [Some(upstream), Some(port)] if upstream != port)
}

/// The replayed inputs that matter most, in their own order, each with its number.
pub fn explained(pair: &PairReport, detail: Detail) -> Vec<(usize, Explained)> {
    let with = |status| {
        (1..)
            .zip(&pair.replayed)
            .filter(move |(_, replayed)| replayed.status == status)
    };
    let mut chosen: Vec<_> = STATUSES
        .iter()
        .flat_map(|&(status, _)| with(status))
        .take(detail.items.min(MOST_SHOWN))
        .collect();
    chosen.sort_by_key(|&(number, _)| number);
    chosen
        .into_iter()
        .map(|(number, replayed)| (number, explain(replayed, pair, detail)))
        .collect()
}

/// One line that counts all the replayed inputs by status, also those that are not explained.
pub fn statuses(pair: &PairReport) -> Option<String> {
    tally(STATUSES.map(|(status, word)| {
        let entries = pair.replayed.iter().filter(|it| it.status == status);
        (entries.count() as u64, word)
    }))
}

pub fn write(out: &mut StyledText, pair: &PairReport, detail: Detail) {
    let explained = explained(pair, detail);
    for (number, entry) in &explained {
        let style = match entry.status {
            InputStatus::Confirmed => RED,
            InputStatus::Agreed
            | InputStatus::NoModel
            | InputStatus::Deviation
            | InputStatus::Rounding => GREEN,
            InputStatus::OutOfDomain
            | InputStatus::Unusable
            | InputStatus::Flaky
            | InputStatus::Exhausted => YELLOW,
        };
        out.end().put(
            style.bold(),
            format!(
                "replayed {number} of {}: {}",
                pair.replayed.len(),
                entry.meaning
            ),
        );
        out.line(CYAN, format!("  {}", entry.source));
        if let Some(comparison) = &entry.comparison {
            comparison.write(out);
        }
        for remark in &entry.remarks {
            out.paragraph(remark);
        }
    }
    left_out(
        out,
        pair.replayed.len(),
        explained.len(),
        "more replayed input",
    );
}

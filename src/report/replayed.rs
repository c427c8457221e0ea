//! What each given input or counterexample means.

use super::comparison::Comparison;
use super::findings::left_out;
use super::sheet::{CYAN, GREEN, RED, Sheet, YELLOW};
use super::summary::tally;
use super::terminal::Detail;
use super::text::cut;
use serde::Serialize;
use twinfuzz_engine::gate::{PairReport, Replayed, Status};

/// A file may hold a million inputs.
const MOST: usize = 20;

/// Those that call for action come first.
const STATUSES: [(Status, &str); 9] = [
    (Status::Confirmed, "confirmed"),
    (Status::Unusable, "unusable"),
    (Status::Flaky, "flaky"),
    (Status::Exhausted, "exhausted"),
    (Status::OutOfDomain, "outside the domain"),
    (Status::Deviation, "within a deviation"),
    (Status::Rounding, "differed only by rounding"),
    (Status::NoModel, "without a model"),
    (Status::Agreed, "agreed"),
];

#[derive(Serialize)]
pub struct Explained {
    /// Its file and line.
    source: String,
    status: Status,
    meaning: &'static str,
    /// `None` if there is no input, or it is shown among the differences.
    comparison: Option<Comparison>,
    remarks: Vec<String>,
}

fn meaning(replayed: &Replayed, has_port: bool) -> &'static str {
    match (replayed.status, replayed.from_solver, has_port) {
        (Status::Confirmed, _, true) => "a real difference",
        (Status::Confirmed, _, false) => "a real counterexample to `ensure`",
        (Status::Agreed, true, _) if !replayed.rounded.is_empty() => {
            "no counterexample on the nearest floats, so it needs exact reals or the model is wrong"
        }
        (Status::Agreed, true, true) => "the code agrees here, so the model is wrong",
        (Status::Agreed, true, false) => "`ensure` holds here, so the model is wrong",
        (Status::Agreed, false, true) => "the sides agree",
        (Status::Agreed, false, false) => "`ensure` holds",
        (Status::Deviation, ..) => "an intended difference: a deviation covers it",
        (Status::Rounding, ..) => "the sides differ only by rounding",
        (Status::OutOfDomain, true, _) => "outside the domain, so the model lacks a constraint",
        (Status::OutOfDomain, false, _) => "outside the domain, so it was not run",
        (Status::NoModel, ..) => "`unsat`: the solver found no counterexample",
        (Status::Unusable, ..) => "unusable",
        (Status::Flaky, ..) => "it differed once, but not again in new processes",
        (Status::Exhausted, ..) => "upstream gave no answer to compare with",
    }
}

fn explain(replayed: &Replayed, pair: &PairReport, detail: Detail) -> Explained {
    let mut remarks = Vec::from_iter(
        replayed
            .message
            .clone()
            .filter(|_| replayed.status != Status::NoModel),
    );
    let mut listed = pair.differences.iter().take(detail.items);
    let listed = listed.position(|difference| Some(&difference.input) == replayed.input.as_ref());
    remarks.extend(listed.map(|index| format!("It is difference {}.", index + 1)));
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
    let outcomes: Vec<_> = replayed.upstream.iter().chain(&replayed.port).collect();
    let input = replayed.input.as_ref().filter(|_| listed.is_none());
    let mut comparison =
        input.map(|input| Comparison::unmarked(input, &outcomes, detail.characters));
    if let Some(comparison) = comparison
        .as_mut()
        .filter(|_| replayed.status != Status::Agreed)
    {
        comparison.mark(
            &outcomes,
            replayed.first_difference.as_ref(),
            detail.characters,
        );
    }
    Explained {
        source: format!("{}:{}", replayed.source, replayed.line),
        status: replayed.status,
        meaning: meaning(replayed, pair.port.is_some()),
        comparison,
        remarks: remarks
            .iter()
            .map(|remark| cut(remark, 5 * detail.characters))
            .collect(),
    }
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
        .take(detail.items.min(MOST))
        .collect();
    chosen.sort_by_key(|&(number, _)| number);
    chosen
        .into_iter()
        .map(|(number, replayed)| (number, explain(replayed, pair, detail)))
        .collect()
}

pub fn statuses(pair: &PairReport) -> Option<String> {
    tally(STATUSES.map(|(status, word)| {
        (
            pair.replayed
                .iter()
                .filter(|it| it.status == status)
                .count() as u64,
            word,
        )
    }))
}

pub fn write(sheet: &mut Sheet, pair: &PairReport, detail: Detail) {
    let explained = explained(pair, detail);
    for (number, entry) in &explained {
        let style = match entry.status {
            Status::Confirmed => RED,
            Status::Agreed | Status::NoModel | Status::Deviation | Status::Rounding => GREEN,
            Status::OutOfDomain | Status::Unusable | Status::Flaky | Status::Exhausted => YELLOW,
        };
        sheet.end().put(
            style.bold(),
            format!(
                "replayed {number} of {}: {}",
                pair.replayed.len(),
                entry.meaning
            ),
        );
        sheet.line(CYAN, format!("  {}", entry.source));
        if let Some(comparison) = &entry.comparison {
            comparison.write(sheet);
        }
        for remark in &entry.remarks {
            sheet.paragraph(remark);
        }
    }
    left_out(
        sheet,
        pair.replayed.len(),
        explained.len(),
        "more replayed input",
    );
}

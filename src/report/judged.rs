//! The verdict on one input, as cargo-fuzz and the library show it.

use super::comparison::Comparison;
use super::sheet::{PLAIN, Sheet};
use super::terminal::Detail;
use twinfuzz_engine::gate::{Judged, Status};

pub fn judged(
    pair: &str,
    Judged {
        status, evidence, ..
    }: &Judged,
) -> String {
    let headline = match status {
        Status::Confirmed => "the sides differ",
        Status::Agreed => "the sides agree",
        Status::Deviation => "the sides differ, as a deviation allows",
        Status::Rounding => "the sides differ only by rounding",
        Status::Flaky => {
            "the sides differed, but not again in new processes: look for randomness or hidden state"
        }
        Status::Exhausted => {
            "upstream gave no answer to compare with: narrow the inputs, or raise [limits]"
        }
        Status::OutOfDomain => "the input is outside the domain",
        Status::NoModel | Status::Unusable => "the input does not fit the parameters",
    };
    let mut sheet = Sheet::default();
    match evidence {
        Ok(evidence) if evidence.ensure == Some(false) => {
            sheet.line(PLAIN, format!("{pair}: the claim is false"))
        }
        Ok(_) => sheet.line(PLAIN, format!("{pair}: {headline}")),
        Err(why) => sheet.line(PLAIN, format!("{pair}: {headline}: {why}")),
    };
    evidence
        .iter()
        .for_each(|evidence| Comparison::of(evidence, Detail::FULL.characters).write(&mut sheet));
    sheet.plain().trim_end().to_owned()
}

//! The verdict on one input, as cargo-fuzz and the library show it.

use super::comparison::Comparison;
use super::detail::Detail;
use super::styled::{PLAIN, StyledText};
use twinfuzz_engine::gate::{InputStatus, InputVerdict};

pub fn input_verdict(pair: &str, verdict: &InputVerdict) -> String {
    let headline = match verdict.status {
        InputStatus::Confirmed => "the sides differ",
        InputStatus::Agreed => "the sides agree",
        InputStatus::Deviation => "the sides differ, as a deviation allows",
        InputStatus::Rounding => "the sides differ only by rounding",
        InputStatus::Flaky => {
            "the sides differed, but not again in new processes: look for randomness or hidden \
             state"
        }
        InputStatus::Exhausted => {
            "upstream gave no answer to compare with: narrow the inputs, or raise [limits]"
        }
        InputStatus::OutOfDomain => "the input is outside the domain",
        InputStatus::NoModel | InputStatus::Unusable => "the input does not fit the parameters",
    };
    let mut out = StyledText::default();
    match &verdict.evidence {
        Ok(evidence) if evidence.ensure == Some(false) => {
            out.line(PLAIN, format!("{pair}: the claim is false"))
        }
        Ok(_) => out.line(PLAIN, format!("{pair}: {headline}")),
        Err(why) => out.line(PLAIN, format!("{pair}: {headline}: {why}")),
    };
    if let Ok(evidence) = &verdict.evidence {
        Comparison::of(evidence, Detail::FULL.characters).write(&mut out);
    }
    out.plain().trim_end().to_owned()
}

//! What to try next, where the findings of a pair alone do not say.

use super::excerpt::json;
use twinfuzz_engine::gap::GapKind;
use twinfuzz_engine::gate::{Difference, Ending, PairReport, StaleWaiver};
use twinfuzz_value::Value;

/// Floats that are further apart than this share of their size are unlikely to differ only by
/// rounding.
const ROUNDING_DISTANCE: f64 = 1e-6;
/// No tolerance below ten to this power is suggested.
const LEAST_TOLERANCE_EXPONENT: f64 = -9.0;
/// An input is shown as an example of the format only if it is this short.
const LONGEST_EXAMPLE: usize = 300;

/// Paragraphs, in which an indented line is code.
pub fn advice(pair: &PairReport) -> Vec<String> {
    let mut paragraphs = on_differences(pair);
    paragraphs.extend(on_adding_inputs(pair));
    paragraphs
}

pub fn on_differences(pair: &PairReport) -> Vec<String> {
    pair.advice
        .iter()
        .cloned()
        .chain(on_near_floats(pair))
        .collect()
}

fn on_near_floats(pair: &PairReport) -> Option<String> {
    let is_near = |difference| {
        relative_distance(difference)
            .filter(|&distance| 0.0 < distance && distance < ROUNDING_DISTANCE)
    };
    let (number, distance) = (1..)
        .zip(&pair.differences)
        .find_map(|(number, it)| Some((number, is_near(it)?)))?;
    let tolerance = distance.log10().ceil().max(LEAST_TOLERANCE_EXPONENT);
    Some(format!(
        "In difference {number}, the floats are only {distance:.0e} of their size apart. If that \
         is rounding, allow it in the pair's manifest:\n  [compare]\n  floats = {{ relative = \
         1e{tolerance} }}"
    ))
}

/// How far apart the outcomes are for their size, if they first differ in two floats.
fn relative_distance(difference: &Difference) -> Option<f64> {
    if difference.ensure == Some(false) {
        return None;
    }
    let values = match (
        &difference.first_difference,
        &difference.upstream.ending,
        &difference.port.as_ref()?.ending,
    ) {
        (Some(place), ..) => (place.upstream.as_ref()?, place.port.as_ref()?),
        (None, Ending::Returned(upstream), Ending::Returned(port)) => (upstream, port),
        _ => return None,
    };
    let (Value::Float(upstream), Value::Float(port)) = values else {
        return None;
    };
    Some((upstream - port).abs() / upstream.abs().max(port.abs()))
}

pub fn on_adding_inputs(pair: &PairReport) -> Option<String> {
    let lacks_inputs = pair
        .survivors
        .iter()
        .any(|survivor| survivor.why != "excused")
        || pair.gaps.iter().any(|gap| gap.kind == GapKind::Unreached);
    if !lacks_inputs || pair.exhaustive {
        return None;
    }
    let example = pair
        .worth_storing
        .iter()
        .map(json)
        .min_by_key(String::len)
        .filter(|input| input.len() <= LONGEST_EXAMPLE);
    Some(format!(
        "Before you waive: the search can miss an input that exists. Give it more --time, or add \
         the input as a line of corpora/{}/inputs.jsonl{}",
        pair.name,
        example.map_or(".".into(), |input| format!(", in this form:\n  {input}"))
    ))
}

pub fn on_stale_waiver(waiver: &StaleWaiver) -> String {
    let remedy = waiver.probably.as_ref().map_or("Remove".into(), |id| {
        format!("If it is meant for {id:?}, correct it; else remove")
    });
    format!(
        "The waiver {:?} is stale: it matched nothing. {remedy} it from {}.",
        waiver.id, waiver.file
    )
}

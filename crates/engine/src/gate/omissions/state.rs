//! Finds changes to arguments that were not compared, and state in a result that only its methods
//! show.

use super::inspection::{Effect, Inspections};
use super::{Omissions, Sample};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use crate::gate::{PORT, UPSTREAM};
use crate::oracle::Oracle;
use crate::pair::Pair;
use twinfuzz_side::Side;
use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::call::Call;

pub(super) fn find(
    pair: &Pair,
    samples: &[Sample],
    inspections: &Inspections,
    found: &mut Omissions,
) {
    let oracle = Oracle::of(pair);
    for (side, inspections) in inspections.iter().enumerate() {
        let mut add_gaps = |sample: &Sample, effects: &[Effect]| {
            for effect in effects {
                if let Some(gap) = gap_of(pair, side, effect, sample) {
                    found.add(gap, &[&sample.input]);
                }
            }
        };
        match inspections {
            Some(inspections) => {
                for (sample, inspection) in samples.iter().zip(inspections) {
                    add_gaps(sample, &inspection.effects);
                }
            }
            None => {
                for sample in samples {
                    let outcome = &sample.outcomes[side];
                    add_gaps(
                        sample,
                        &changes(pair, &oracle, side, &sample.input, outcome),
                    );
                }
            }
        }
    }
}

/// The changes that the outcome of a side shows, where the side cannot inspect its calls.
pub(super) fn changes(
    pair: &Pair,
    oracle: &Oracle,
    side: usize,
    input: &Value,
    outcome: &Outcome,
) -> Vec<Effect> {
    let arguments = outcome.arguments.iter();
    let changed =
        arguments.filter(|(name, argument)| oracle.is_changed(side, input, name, argument));
    let positions = changed.filter_map(|(name, _)| {
        pair.parameters()
            .iter()
            .position(|parameter| parameter == name)
    });
    positions
        .map(|parameter| Effect::Changed {
            parameter,
            is_returned: false,
        })
        .collect()
}

/// `None` if the run compared the effect, or if no caller could see it.
pub(super) fn gap_of(pair: &Pair, side: usize, effect: &Effect, sample: &Sample) -> Option<Gap> {
    let (subject, message) = match effect {
        Effect::Changed {
            parameter,
            is_returned,
        } => {
            return change_gap(pair, side, *parameter, *is_returned, sample);
        }
        // The port may keep whatever private state it likes.
        _ if side == PORT => return None,
        Effect::ChangedPrivately {
            parameter,
            attribute,
        } => {
            let input = brief(&sample.input);
            let name = pair.parameters().get(*parameter)?;
            let message = format!(
                "On {input}, upstream changes `{attribute}` in `{name}`. That is private and no \
                 property shows it, so it was not compared. Name glue as each side that makes the \
                 call and then returns what `{name}` shows:\n  return result, \
                 {name}.some_method()"
            );
            (format!("changed.{name}:{attribute}"), message)
        }
        Effect::HiddenInResult { method } => {
            let class = method.split('.').next().unwrap_or(method);
            let name = method.rsplit('.').next().unwrap_or(method);
            let message = format!(
                "Upstream returns an object with private state that only methods such as \
                 `{method}` show, so that was not compared. Name glue as each side that calls \
                 them:\n  return result, result.{name}()"
            );
            (format!("returned:{class}"), message)
        }
    };
    Some(Gap::omission(GapKind::Uncompared, subject, message))
}

/// The gap for an argument that `side` changed, unless that was compared or no caller could see it.
fn change_gap(
    pair: &Pair,
    side: usize,
    parameter: usize,
    is_returned: bool,
    sample: &Sample,
) -> Option<Gap> {
    let name = pair.parameters().get(parameter)?;
    let other_side = 1 - side;
    let other = pair.sides().nth(other_side)?;
    let is_command = other.language.quirks.speaks_json;
    let other_is_silent = is_command && sample.outcomes[other_side].arguments.is_empty();
    let is_watched = Call::watched(pair.watch, pair.parameters()).any(|(at, _)| at == parameter);
    // A caller that gives an argument away sees it again only in the result.
    let is_unseen = consumes(other, parameter) && (side == PORT || is_returned);
    if (is_watched && !other_is_silent) || is_unseen {
        return None;
    }
    let advice = if is_command {
        format!("Have the command add to each outcome:\n  \"changed\": {{\"{name}\": …}}")
    } else if side == PORT {
        format!("Let the port work on a copy:\n  {name} = copy({name})")
    } else if let Some(declare) = other.language.syntax.mutable_parameter {
        format!("Let the port make the change too:\n  {}", declare(name))
    } else {
        format!(
            "Let the port make it too, or name glue as upstream that ends in:\n  return result, \
             {name}"
        )
    };
    let (changer, unchanged) = if side == UPSTREAM {
        ("upstream", "The port")
    } else {
        ("the port", "Upstream")
    };
    let message = format!(
        "On {}, {changer} changes `{name}`. {unchanged} shows no such change, so it was not \
         compared. {advice}",
        brief(&sample.input)
    );
    Some(Gap::omission(
        GapKind::Uncompared,
        format!("changed.{name}"),
        message,
    ))
}

fn consumes(side: &Side, parameter: usize) -> bool {
    side.signature
        .as_ref()
        .is_some_and(|signature| signature.parameters[parameter].consumed)
}

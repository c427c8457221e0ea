//! Asks the sides that can inspect their own calls what each sample's call did.
//!
//! A side whose language has the quirk `can_inspect` answers `Call::inspect` with two lists: its
//! effects, each as `[kind, parameter, name]`, and its promises, each as `[topic, clauses]`. A step
//! of a sequence has a third, of the promises that it takes the later calls to show.

use super::{AtHang, Sample, observe, only};
use crate::oracle::PairExecutor;
use crate::pair::Pair;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::call::Call;

/// Each topic, with what a caller can rely on about it.
pub(super) type Promises = Vec<(String, Vec<String>)>;

/// What one side says of one call.
#[derive(Default)]
pub(super) struct Inspection {
    pub effects: Vec<Effect>,
    pub promises: Promises,
    /// Those that hold of the call together with the later ones of its sequence.
    pub lasting_promises: Promises,
}

/// Something that a call did, and that its outcome may not show.
pub(super) enum Effect {
    /// It changed an argument. If `is_returned`, the result holds that argument, and so shows the
    /// change.
    Changed { parameter: usize, is_returned: bool },
    /// It changed a private attribute of an argument, such as `Stack._items`.
    ChangedPrivately { parameter: usize, attribute: String },
    /// A method of the result, as `Money.total`, reads state that nothing else shows.
    HiddenInResult { method: String },
}

/// For each side that can inspect its calls, one inspection for each sample.
pub(super) type Inspections = [Option<Vec<Inspection>>; 2];

pub(super) fn of(
    pair: &Pair,
    executor: &mut PairExecutor,
    samples: &[Sample],
) -> Result<Inspections> {
    let inputs: Vec<Value> = samples.iter().map(|sample| sample.input.clone()).collect();
    let call = Call {
        inspect: true,
        ..Call::default()
    };
    let mut inspections = [None, None];
    for (at, side) in pair.sides().enumerate() {
        if !side.language.quirks.can_inspect {
            continue;
        }
        let mut of_side = Vec::new();
        for (_, observed) in observe(executor, &inputs, only(at, call), AtHang::Stop)? {
            of_side.push(observed.outcomes[at].as_ref().map(read).unwrap_or_default());
        }
        inspections[at] = Some(of_side);
    }
    Ok(inspections)
}

/// Reads the answer to `Call::inspect`.
pub(super) fn read(answer: &Outcome) -> Inspection {
    match &answer.result {
        Ok(Value::List(parts)) if parts.len() >= 2 => Inspection {
            effects: parts[0].children().filter_map(read_effect).collect(),
            promises: parts[1].children().filter_map(read_topic).collect(),
            lasting_promises: parts[2..]
                .iter()
                .flat_map(Value::children)
                .filter_map(read_topic)
                .collect(),
        },
        _ => Inspection::default(),
    }
}

fn read_effect(finding: &Value) -> Option<Effect> {
    let Value::List(parts) = finding else {
        return None;
    };
    let [Value::Text(kind), Value::Int(position), Value::Text(name)] = parts.as_slice() else {
        return None;
    };
    let parameter = usize::try_from(*position).ok()?;
    Some(match kind.as_str() {
        "changed" | "changed and returned" => Effect::Changed {
            parameter,
            is_returned: kind != "changed",
        },
        "changed privately" => Effect::ChangedPrivately {
            parameter,
            attribute: name.clone(),
        },
        _ => Effect::HiddenInResult {
            method: name.clone(),
        },
    })
}

fn read_topic(topic: &Value) -> Option<(String, Vec<String>)> {
    let Value::List(parts) = topic else {
        return None;
    };
    let [Value::Text(name), clauses] = parts.as_slice() else {
        return None;
    };
    let text = |clause: &Value| match clause {
        Value::Text(text) => Some(text.clone()),
        _ => None,
    };
    Some((name.clone(), clauses.children().filter_map(text).collect()))
}

//! Puts the calls that a `Recorder` wrote down together into a sequence for each object.
//!
//! A line is one call, such as `{"object": "7.0", "step": 2, "member": "merge", "operands":
//! {"other": ["7.1", 4]}, "arguments": [{}, {}]}`. Step 0 is the construction, and an operand is
//! another object after so many of its steps.

use super::{KEEP_RECEIVER, Object};
use crate::pair::recorded_arguments;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_value::sequence::{CALLS, NEW};
use twinfuzz_value::{Json, Shape, Value};

#[derive(Deserialize)]
struct RecordedCall {
    object: String,
    step: usize,
    member: String,
    /// It is `None` for an object whose construction was not seen.
    operands: BTreeMap<String, Option<(String, usize)>>,
    arguments: Box<RawValue>,
    /// Whether the later calls were on the object that this one returned.
    #[serde(default)]
    makes_object: bool,
}

/// The calls on each object, in order.
type Histories = BTreeMap<String, Vec<RecordedCall>>;

impl Object {
    /// The distinct sequences of `domain` that the lines hold, or why one is outside it.
    pub fn recorded(&self, lines: &BTreeSet<String>, domain: &Shape) -> Vec<Result<Value, String>> {
        let mut histories = Histories::new();
        let mut sequences = Vec::new();
        for line in lines {
            match serde_json::from_str::<RecordedCall>(line) {
                Ok(call) => histories.entry(call.object.clone()).or_default().push(call),
                Err(error) => sequences.push(Err(error.to_string())),
            }
        }
        for calls in histories.values_mut() {
            calls.sort_by_key(|call| call.step);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        for calls in histories.values() {
            let json = self.sequence_of(calls, domain, &histories);
            let sequence = json.and_then(|it| domain.read_json(&it).map_err(|it| it.to_string()));
            if sequence.as_ref().map_or(true, |it| seen.insert(it.clone())) {
                sequences.push(sequence);
            }
        }
        sequences
    }

    /// The sequence ends before the first call that is outside the domain, as the later ones would
    /// meet another state. A method that is not compared is passed over, unless it made the object.
    fn sequence_of(
        &self,
        recorded: &[RecordedCall],
        shape: &Shape,
        histories: &Histories,
    ) -> Result<Json, String> {
        let (Some((new, methods)), [construction, rest @ ..]) = (shape.as_sequence(), recorded)
        else {
            return Err("an argument is an object, where the domain has none".into());
        };
        let mut calls = Vec::new();
        for call in rest {
            let method = self.methods.iter().find(|it| it.member.name == call.member);
            let Some((method, (_, variant))) =
                method.and_then(|it| Some((it, methods.variant(&it.name)?)))
            else {
                if call.makes_object {
                    break;
                }
                continue;
            };
            let fitting = variant.payload.as_ref().and_then(|parameters| {
                let mut arguments = self.arguments_of(call, parameters, histories).ok()?;
                if method.may_keep_receiver && !call.makes_object {
                    arguments.push((KEEP_RECEIVER.into(), Json::Bool(true)));
                }
                let arguments = Json::Object(arguments);
                parameters.read_json(&arguments).ok().map(|_| arguments)
            });
            let Some(arguments) = fitting else { break };
            calls.push(Json::Object(vec![(method.name.to_string(), arguments)]));
        }
        let construction = self.arguments_of(construction, new, histories)?;
        Ok(Json::Object(vec![
            (NEW.into(), Json::Object(construction)),
            (CALLS.into(), Json::List(calls)),
        ]))
    }

    fn arguments_of(
        &self,
        call: &RecordedCall,
        parameters: &Shape,
        histories: &Histories,
    ) -> Result<Vec<(String, Json)>, String> {
        let written = Json::parse(call.arguments.get()).map_err(|error| error.to_string())?;
        let mut arguments = recorded_arguments(&written, parameters)?;
        for (name, operand) in &call.operands {
            let shape = match parameters {
                Shape::Record(of, shapes) => of.fields.iter().zip(shapes).find(|it| it.0 == name),
                _ => None,
            };
            let history = operand
                .as_ref()
                .and_then(|(object, steps)| histories.get(object)?.get(..*steps));
            let (Some((_, shape)), Some(history)) = (shape, history) else {
                return Err(format!("`{name}` is an object whose making was not seen"));
            };
            arguments.push((name.clone(), self.sequence_of(history, shape, histories)?));
        }
        Ok(arguments)
    }
}

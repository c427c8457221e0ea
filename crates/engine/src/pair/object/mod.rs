//! Pairs of two classes, whose input is a construction and a list of calls.
//!
//! Each method is matched as a function would be, and so has a small [`Pair`] of its own, with its
//! domain, projections and rules of agreement. The pair of the classes has those domains as the
//! variants of one enum, so the search and the mutation stage see an ordinary pair.
//!
//! - `matching` finds the port's member for each of upstream's.
//! - `settings` gives each method its part of the manifest.
//! - `assembly` makes the pairs.
//! - `recording` puts the calls that a test suite made together.
//! - `script` spells an input as code.
//!
//! The sides run an input as the flat list of [`Step`]s that `twinfuzz_wire::sequence` defines.

mod assembly;
mod matching;
mod recording;
mod script;
mod settings;

pub(super) use assembly::{assemble, classes_of};
pub(super) use settings::{check_names, path_starts};

use super::Pair;
use super::domain::wording;
use twinfuzz_value::{Member, Name, Outcome, Shape, Value};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::sequence::{self, Action};
use twinfuzz_wire::{Put, Tag};

/// The field of a call by which an input says to go on with the receiver, and not with the object
/// that the call returns.
const KEEP_RECEIVER: &str = "keep_receiver";
/// The index of the constructor among [`Object::methods`].
pub const CONSTRUCTOR: usize = 0;

/// What two classes have in common.
pub struct Object {
    /// Upstream's name for the class.
    pub class: String,
    pub methods: Vec<Method>,
    /// The methods that read an attribute which both sides store. They follow the construction, so
    /// an input without calls compares what the constructor gives.
    attributes: Vec<usize>,
}

/// A constructor, method, property or operator that both sides have.
pub struct Method {
    /// What inputs call it.
    pub name: Name,
    /// The two members as if they were functions. It cannot be run.
    pub pair: Pair,
    /// Upstream's member.
    member: Member,
    /// Its index among the members of each side.
    indices: [u32; 2],
    /// The positions of the parameters that take another object.
    operands: Vec<usize>,
    action: Action,
    /// Whether its calls have the field [`KEEP_RECEIVER`], after the arguments.
    may_keep_receiver: bool,
}

/// One use of a member, as the sides run it.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The index among [`Object::methods`].
    pub method: usize,
    /// A record with a field for each parameter of the method's pair.
    pub arguments: &'a Value,
    /// How many of the input's calls it takes to come to this step.
    pub calls: usize,
    action: Action,
}

impl Object {
    pub fn steps<'a>(&self, input: &'a Value) -> Vec<Step<'a>> {
        let mut steps = Vec::new();
        self.each_step(input, None, &mut |step| steps.push(step));
        steps
    }

    /// `within` is the number of the call that `sequence` is an argument of, if it is one.
    #[inline]
    fn each_step<'a>(
        &self,
        sequence: &'a Value,
        within: Option<usize>,
        visit: &mut dyn FnMut(Step<'a>),
    ) {
        let Some((new, calls)) = sequence.as_sequence() else {
            return;
        };
        let step = |method: usize, arguments, calls| Step {
            method,
            arguments,
            calls: within.unwrap_or(calls),
            action: self.methods[method].action,
        };
        visit(step(CONSTRUCTOR, new, 0));
        if within.is_none() {
            for &attribute in &self.attributes {
                visit(step(attribute, &Value::Null, 0));
            }
        }
        for (number, call) in (1..).zip(calls) {
            let Value::Variant(name, Some(arguments)) = call else {
                continue;
            };
            let Value::Record(record) = &**arguments else {
                continue;
            };
            let Some(index) = self.methods.iter().rposition(|it| it.name == *name) else {
                continue;
            };
            let method = &self.methods[index];
            for &position in &method.operands {
                self.each_step(&record.values[position], Some(number), visit);
            }
            let mut step = step(index, arguments, number);
            if method.may_keep_receiver && record.values.last() == Some(&Value::Bool(true)) {
                step.action = Action::KeepReceiver;
            }
            visit(step);
        }
    }

    /// Writes an input as `side` reads it.
    pub(super) fn encode(&self, side: usize, input: &Value, out: &mut Vec<u8>) {
        out.put_tag(Tag::Object);
        self.each_step(input, None, &mut |step| {
            let method = &self.methods[step.method];
            method.on_the_wire(side, step.action).write(out);
            let length_at = out.len();
            out.put_u32(0);
            let start = out.len();
            method.pair.projections[side].encode(step.arguments, out);
            let length = (out.len() - start) as u32;
            out[length_at..start].copy_from_slice(&length.to_le_bytes());
        });
    }

    /// Names the arguments that the steps of an outcome carry, which `side` gave for `call`.
    pub fn name_arguments(&self, steps: &[Step<'_>], side: usize, call: &Call, last: &mut Outcome) {
        let earlier = last.earlier.iter_mut().map(|it| &mut it.arguments);
        for (step, arguments) in steps.iter().zip(earlier.chain([&mut last.arguments])) {
            let method = &self.methods[step.method];
            let watch = method.on_the_wire(side, step.action).watched(call);
            let names = Call::watched(watch, method.pair.parameters());
            for ((name, _), (_, parameter)) in arguments.iter_mut().zip(names) {
                name.clone_from(parameter);
            }
        }
    }

    /// The step that both outcomes are of. It is `None` if a side's process ended or hung, as
    /// nothing then tells at which step.
    pub fn last_step<'a>(&self, input: &'a Value, outcomes: [&Outcome; 2]) -> Option<Step<'a>> {
        if outcomes.into_iter().any(is_of_no_step) {
            return None;
        }
        self.steps(input).get(outcomes[0].earlier.len()).copied()
    }

    /// `input` without the calls after the one that the outcomes are of.
    pub fn input_up_to(&self, input: &Value, outcomes: [&Outcome; 2]) -> Value {
        match self.last_step(input, outcomes) {
            Some(step) => input.with_first_calls(step.calls),
            None => input.clone(),
        }
    }

    /// A line for each method, for the report's domain.
    pub(super) fn in_words(&self) -> Vec<String> {
        let line = |method: &Method| {
            let mut parameters = wording::fields(&method.pair.domain);
            for &position in &method.operands {
                parameters[position] =
                    format!("{}: {}", method.pair.parameters()[position], self.class);
            }
            format!("{}({})", method.name, parameters.join(", "))
        };
        self.methods.iter().map(line).collect()
    }
}

/// Whether the outcome is that of a whole process rather than of one step.
pub fn is_of_no_step(outcome: &Outcome) -> bool {
    let kind = outcome.failure_kind();
    outcome.earlier.is_empty() && kind.is_some_and(|kind| kind.is_exhaustion())
}

impl Method {
    #[inline]
    fn on_the_wire(&self, side: usize, action: Action) -> sequence::Step {
        sequence::Step {
            member: self.indices[side],
            action,
            operands: self.operands.len() as u8,
            watch: self.pair.watch,
            changeable: self.pair.changeable[side],
        }
    }

    /// The shape of a call's arguments. `parameters` is one of its pair's domains, and `object` the
    /// shape of another object.
    fn arguments(&self, parameters: &Shape, object: &Shape) -> Shape {
        let (mut fields, mut shapes) = match parameters {
            Shape::Record(of, shapes) => (of.fields.clone(), shapes.clone()),
            _ => Default::default(),
        };
        for &position in &self.operands {
            shapes[position] = object.clone();
        }
        if self.may_keep_receiver {
            fields.push(KEEP_RECEIVER.into());
            shapes.push(Shape::Omittable(Box::new(Shape::Bool)));
        }
        let name = self.name.to_string();
        Shape::Record(twinfuzz_value::RecordType { name, fields }.into(), shapes)
    }
}

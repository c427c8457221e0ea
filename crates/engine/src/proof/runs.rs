//! [`SideRun`]: the function that runs one side's model on an input, and how its result is read.
//!
//! The result is the model's own, inside a `Result` if the model can raise. If the model changes an
//! argument that the pair compares, it is a tuple of that and each such argument.

use super::arguments::{Converter, Given};
use super::errors::{self, Sampler};
use super::types::parameter_shapes;
use super::views::Test;
use super::writer::{self, Writer, make, parts, sequence};
use crate::pair::Pair;
use std::sync::Arc;
use twinfuzz_ir::{self as ir, Argument, Datum, Expr, Function, Local, Node, Place, Program, Type};
use twinfuzz_side::{Side, Unsupported};
use twinfuzz_value::{Failure, Outcome, Signature, Value};

pub(super) struct SideRun<'a> {
    pub side: &'a Side,
    signature: &'a Signature,
    /// The side's model, with its prefix.
    model: Program,
    pub function: Function,
    /// What the model can raise, in the order of the variants of the result's error.
    failures: Vec<Arc<ir::Failure>>,
    /// The parameters whose last values follow the ending.
    pub changed: Vec<usize>,
}

/// How a run ended, in one arm of a test.
pub(super) enum Ending {
    Returned(Expr),
    /// It has a sample of the failure.
    Failed(Failure),
}

impl<'a> SideRun<'a> {
    pub fn new(
        name: &str,
        pair: &Pair,
        side: &'a Side,
        model: Program,
        parameters: &[Local],
    ) -> Result<Self, Unsupported> {
        let entry = model.entry_function().clone();
        let fits = |it: &&Signature| it.parameters.len() == entry.parameters.len();
        let signature = side.signature.as_ref().filter(fits);
        let signature = signature.ok_or_else(|| Unsupported {
            reason: "a function whose parameters are not those of its signature".into(),
            file: entry.file.clone(),
            line: entry.at.map(|it| it.line),
        })?;
        let mut run = Self {
            side,
            signature,
            model,
            function: entry,
            failures: Vec::new(),
            changed: Vec::new(),
        };
        let writer = Writer::new(parameters);
        let body = run.write_body(&writer, pair);
        run.function = writer.finish(name, body);
        run.locate_unknowns();
        Ok(run)
    }

    fn write_body(&mut self, writer: &Writer, pair: &Pair) -> Expr {
        let entry = self.model.entry_function();
        let (mut statements, mut arguments, mut last_values) = (Vec::new(), Vec::new(), Vec::new());
        for (at, parameter) in entry.parameters.iter().enumerate() {
            let value = self.argument(writer, pair, at);
            if !parameter.is_in_out {
                arguments.push(Argument::Value(value));
                continue;
            }
            let Local { name, ty } = &entry.locals[parameter.local];
            let local = writer.declare(name, ty.clone());
            statements.push(Expr::assign(local, value));
            let steps = Vec::new();
            arguments.push(Argument::InOut(Place { local, steps }));
            if is_watched(pair, at) {
                self.changed.push(at);
                last_values.push(writer.read(local));
            }
        }
        let call = Node::Call(entry.name.clone(), arguments);
        let call = Expr::new(call, entry.result.clone());
        let (mut result, failures) = writer::catching(call, &self.model);
        self.failures = failures;
        if !last_values.is_empty() {
            let all: Vec<_> = [result].into_iter().chain(last_values).collect();
            let ty = Type::Tuple(all.iter().map(|it| it.ty.clone()).collect());
            result = make(all, &ty);
        }
        sequence(statements, result)
    }

    /// An argument that cannot be converted is reported at the side's function.
    fn locate_unknowns(&mut self) {
        let entry = self.model.entry_function();
        let Function { body, file, .. } = &mut self.function;
        body.visit_mut(&mut |expr| {
            if matches!(expr.node, Node::Unknown(_)) {
                expr.at = entry.at;
                file.clone_from(&entry.file);
            }
        });
    }

    pub fn model(&self) -> &Program {
        &self.model
    }

    /// What the side is given for its parameter `at`, in a function of the domain's parameters.
    pub fn argument(&self, writer: &Writer, pair: &Pair, at: usize) -> Expr {
        let entry = self.model.entry_function();
        let converter = Converter {
            writer,
            program: &self.model,
        };
        let inputs = writer.parameters();
        let given = inputs.get(at).zip(parameter_shapes(pair).get(at));
        converter.argument(
            given.map(|(value, shape)| Given::new(value, shape)),
            &self.signature.parameters[at],
            &entry.locals[entry.parameters[at].local].ty,
        )
    }

    /// Whether the model returns a `Result` whose error is the call's failure.
    fn is_fallible(&self) -> bool {
        self.signature.fallible && matches!(self.model.entry_function().result, Type::Result(..))
    }

    pub fn can_fail(&self) -> bool {
        self.is_fallible() || !self.failures.is_empty()
    }

    pub fn returned_type(&self) -> &Type {
        match &self.model.entry_function().result {
            Type::Result(ok, _) if self.is_fallible() => ok,
            result => result,
        }
    }

    /// The last value of the parameter `at`, if the model can change it.
    pub fn last_value(&self, result: &Expr, at: usize) -> Option<Expr> {
        let position = self.changed.iter().position(|&it| it == at)?;
        Some(result.clone().part(position + 1))
    }

    /// Writes a test of the function's result, with an arm for each way to end.
    pub fn split(&self, result: &Expr, sampler: &Sampler<'_>, test: Test<'_, Ending>) -> Expr {
        let (writer, ty) = (sampler.viewer.writer, &sampler.viewer.unreachable.ty);
        let given = |value: &Expr| {
            if !self.is_fallible() {
                return test(Ending::Returned(value.clone()));
            }
            writer.by_variant(value, ty, |variant, held| match variant {
                Type::OK => test(Ending::Returned(held[0].clone())),
                _ => sampler.error(&held[0], &|error| {
                    test(Ending::Failed(errors::returned(
                        error,
                        &held[0].ty,
                        self.side,
                    )))
                }),
            })
        };
        let raised = |index: usize, held: Vec<Expr>| {
            let failure = &self.failures[index];
            let names = failure.fields.iter().map(|it| it.name.as_deref());
            sampler.fields(&Vec::from_iter(names.zip(&held)), Vec::new(), &|fields| {
                test(Ending::Failed(errors::raised(failure, fields)))
            })
        };
        let ending = match self.changed[..] {
            [] => result.clone(),
            _ => parts(result).swap_remove(0),
        };
        if self.failures.is_empty() {
            return given(&ending);
        }
        writer.by_variant(&ending, ty, |variant, held| match variant {
            Type::OK => given(&held[0]),
            _ => writer.by_variant(&held[0], ty, raised),
        })
    }

    /// The outcome that the real side has if the model is right. It has only the arguments that the
    /// model changes.
    pub fn outcome_of(&self, result: &Datum, names: &[String]) -> Option<Outcome> {
        let (ending, last_values) = match self.changed[..] {
            [] => (result, &[][..]),
            _ => result.children().split_first()?,
        };
        let mut outcome = Outcome::of(match ending {
            _ if self.failures.is_empty() => self.result_of(ending)?,
            Datum::Variant(Type::OK, held) => self.result_of(held.first()?)?,
            _ => {
                let Datum::Variant(index, fields) = ending.children().first()? else {
                    return None;
                };
                let failure = self.failures.get(*index)?;
                let typed = fields.iter().zip(&failure.fields);
                let fields = typed.map(|(datum, field)| datum.to_value(&field.ty));
                Err(errors::raised(failure, fields.collect::<Option<_>>()?))
            }
        });
        let types = self.function.result.parts().unwrap_or_default();
        for (position, (&at, last)) in self.changed.iter().zip(last_values).enumerate() {
            let value = last.to_value(types[position + 1])?;
            outcome.arguments.push((names[at].clone(), value));
        }
        if self.side.language.quirks.is_dynamic {
            let result = match &mut outcome.result {
                Ok(value) => Some(value),
                Err(failure) => failure.value.as_mut(),
            };
            let arguments = outcome.arguments.iter_mut().map(|it| &mut it.1);
            result.into_iter().chain(arguments).for_each(bare_members);
        }
        Some(outcome)
    }

    fn result_of(&self, given: &Datum) -> Option<Result<Value, Failure>> {
        Some(match (given, &self.model.entry_function().result) {
            (Datum::Variant(variant, held), Type::Result(ok, error)) if self.is_fallible() => {
                match *variant {
                    Type::OK => Ok(held.first()?.to_value(ok)?),
                    _ => Err(errors::returned(
                        held.first()?.to_value(error)?,
                        error,
                        self.side,
                    )),
                }
            }
            (_, ty) => Ok(given.to_value(ty)?),
        })
    }
}

/// In a dynamic language, a member of a union is known by its type alone. A model names it.
pub(super) fn bare_members(value: &mut Value) {
    match value {
        Value::Variant(_, Some(member)) => {
            bare_members(member);
            if !matches!(**member, Value::Record(_)) {
                *value = std::mem::take(member);
            }
        }
        Value::List(items) | Value::Set(items) => items.iter_mut().for_each(bare_members),
        Value::Record(record) => record.values.iter_mut().for_each(bare_members),
        Value::Map(entries) => {
            for (key, value) in entries {
                bare_members(key);
                bare_members(value);
            }
        }
        _ => {}
    }
}

/// Whether the pair compares the parameter `at` after each call.
pub(super) fn is_watched(pair: &Pair, at: usize) -> bool {
    pair.watch
        .checked_shr(at as u32)
        .is_some_and(|it| it & 1 == 1)
}

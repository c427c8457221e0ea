//! Reads and changes the parts of variables, for assignments and in-out arguments.

use super::executor::Executor;
use super::flow::{Evaluated, State};
use super::value::{Items, Value};
use crate::prover::term::Term;
use std::rc::Rc;
use twinfuzz_ir::{Argument, Expr, LocalId, Place, Step};

/// A step of a place, with its index evaluated.
enum Selector {
    Part(usize),
    Item(Term),
    Payload(usize, usize),
}

/// The arguments of a call, and where the in-out ones go back to.
pub(super) struct Arguments {
    pub values: Vec<Value>,
    places: Vec<(usize, LocalId, Vec<Selector>)>,
}

impl<'a> Executor<'a> {
    pub(super) fn assign(&mut self, place: &'a Place, value: &'a Expr) -> Evaluated {
        let value = self.evaluate(value)?;
        let path = self.path(place)?;
        let whole = self.flow.state.locals[place.local].clone();
        self.flow.state.locals[place.local] = self.replaced(&whole, &path, value);
        Ok(Value::unit())
    }

    fn path(&mut self, place: &'a Place) -> Evaluated<Vec<Selector>> {
        let mut path = Vec::new();
        for step in &place.steps {
            let selector = match step {
                Step::Part(index) => Selector::Part(*index),
                Step::Payload(variant, field) => Selector::Payload(*variant, *field),
                Step::Item(index) => Selector::Item(self.scalar(index)?),
            };
            let whole = self.flow.state.locals[place.local].clone();
            match (self.selected(whole, &path), &selector) {
                (Value::List(list), &Selector::Item(at)) => self.need_index(list, at)?,
                (Value::Variant(tag, _), &Selector::Payload(variant, _)) => {
                    let is_it = self.values.terms.is(tag, variant);
                    self.need(is_it)?;
                }
                _ => {}
            }
            path.push(selector);
        }
        Ok(path)
    }

    fn selected(&mut self, whole: Value, path: &[Selector]) -> Value {
        path.iter()
            .fold(whole, |whole, selector| match (selector, &whole) {
                (Selector::Part(index), _) => whole.part(*index),
                (Selector::Item(at), Value::List(list)) => self.values.item(*list, *at),
                (Selector::Payload(variant, field), Value::Variant(_, payloads)) => payloads
                    .get(variant)
                    .map_or(Value::Absent, |it| it.part(*field)),
                _ => Value::Absent,
            })
    }

    /// `whole`, with `new` at the end of the path.
    fn replaced(&mut self, whole: &Value, path: &[Selector], new: Value) -> Value {
        let Some((first, rest)) = path.split_first() else {
            return new;
        };
        let old = match rest {
            [] => Value::Absent,
            _ => self.selected(whole.clone(), &path[..1]),
        };
        let new = self.replaced(&old, rest, new);
        let with_part = |parts: &Value, index: usize| {
            let mut parts = parts.parts().to_vec();
            parts[index] = new.clone();
            Value::Parts(parts.into())
        };
        match (first, whole) {
            (Selector::Part(index), Value::Parts(_)) => with_part(whole, *index),
            (&Selector::Item(at), &Value::List(list)) => self
                .values
                .list(self.values.length(list), Items::Replaced(list, at, new)),
            (Selector::Payload(variant, field), Value::Variant(tag, payloads)) => {
                let mut payloads = (**payloads).clone();
                payloads
                    .entry(*variant)
                    .and_modify(|it| *it = with_part(it, *field));
                Value::Variant(*tag, Rc::new(payloads))
            }
            _ => Value::Absent,
        }
    }

    pub(super) fn arguments(&mut self, arguments: &'a [Argument]) -> Evaluated<Arguments> {
        let (mut values, mut places) = (Vec::new(), Vec::new());
        for (position, argument) in arguments.iter().enumerate() {
            values.push(match argument {
                Argument::Value(value) => self.evaluate(value)?,
                Argument::InOut(place) => {
                    places.push((position, place.local, self.path(place)?));
                    Value::Absent
                }
            });
        }
        for (position, local, path) in &places {
            values[*position] = self.selected(self.flow.state.locals[*local].clone(), path);
        }
        Ok(Arguments { values, places })
    }

    /// The present state after a call that left each in-out argument as `last_value` says.
    pub(super) fn copy_out(
        &mut self,
        arguments: &Arguments,
        world: Term,
        mut last_value: impl FnMut(&mut Self, usize) -> Value,
    ) -> State {
        let mut locals = self.flow.state.locals.clone();
        for (position, local, path) in &arguments.places {
            let last = last_value(self, *position);
            locals[*local] = self.replaced(&locals[*local], path, last);
        }
        State { locals, world }
    }
}

//! Puts an input together from the variables that hold its parts, which `names` has sorted into
//! slots.

use super::constructors::{part_step, product_value};
use super::names::{NameMatch, Slot};
use super::spelling::{some_content, without_options};
use super::{Binder, Step};
use crate::limits::{Refusable, refuse};
use crate::term::Term;
use num_traits::ToPrimitive;
use twinfuzz_value::{Length, Shape, TextRule, Value, elements_of, excerpt};

/// The greatest length that a model may give a list.
const MAX_LENGTH: usize = 1_000_000;

impl Binder<'_> {
    /// Binds one part of the input. `slot` is `None` if no variable names it or anything inside it.
    pub(super) fn slot(&mut self, shape: &Shape, slot: Option<&Slot>) -> Refusable<Value> {
        let Some(slot) = slot else {
            return self.defaulted(shape);
        };
        let Some(name_match) = &slot.whole else {
            return self.parts(shape, slot);
        };
        let term = self.evaluate(name_match)?;
        // An array takes its length from another variable.
        let array = some_content(shape, &term).unwrap_or(&term);
        if elements_of(without_options(shape)).is_some()
            && slot.length.is_some()
            && self.evaluator.table(array)?.is_some()
        {
            let length = self.length(slot)?;
            if let Some(list) = self.sequence(without_options(shape), array, length)? {
                return Ok(list);
            }
        }
        if name_match.is_length {
            self.unscaled(|binder| binder.term(shape, &term))
        } else {
            self.term(shape, &term)
        }
    }

    fn evaluate(&mut self, name_match: &NameMatch) -> Refusable<Term> {
        name_match.check_unambiguous()?;
        self.evaluator.value(&name_match.variable.value)
    }

    fn length(&mut self, slot: &Slot) -> Refusable<Option<usize>> {
        let Some(name_match) = &slot.length else {
            return Ok(None);
        };
        let term = self.evaluate(name_match)?;
        let number = some_content(&Shape::Any, &term).unwrap_or(&term);
        match number.as_integer().and_then(ToPrimitive::to_usize) {
            Some(length @ ..=MAX_LENGTH) => Ok(Some(length)),
            _ => refuse(format!(
                "its length `{}` is {}; constrain it to be from 0 to {MAX_LENGTH}",
                excerpt(&name_match.variable.name),
                excerpt(&term.to_string())
            )),
        }
    }

    /// Binds a part that no one variable holds, from the variables for what is inside it.
    fn parts(&mut self, shape: &Shape, slot: &Slot) -> Refusable<Value> {
        let shape = without_options(shape);
        if let Shape::Record(_, shapes) | Shape::Tuple(shapes) = shape {
            let mut values = Vec::new();
            for (at, part) in shapes.iter().enumerate() {
                let bind = |binder: &mut Self| binder.slot(part, slot.parts.get(&at));
                values.push(self.within(part_step(shape, at), bind)?);
            }
            return Ok(product_value(shape, values));
        }
        let length = self.length(slot)?;
        if let (Shape::Text(rule), Some(length)) = (shape, length) {
            // The model says only how long the text is.
            rule.length.admit(length)?;
            let length = Length {
                min: length,
                max: length,
            };
            return self.defaulted(&Shape::Text(TextRule {
                length,
                ..rule.clone()
            }));
        }
        let Some((item, allowed)) = elements_of(shape) else {
            return self.defaulted(shape);
        };
        let length = match length {
            Some(length) => length,
            None => {
                self.note(
                    "has no length in the model, so it ends with the last element that the model \
                     gives",
                );
                let last = slot.parts.keys().next_back();
                last.map_or(0, |last| last.saturating_add(1))
                    .max(allowed.min)
            }
        };
        self.elements(shape, length, |binder, at| {
            binder.within(Step::Index(at), |binder| {
                binder.slot(item, slot.parts.get(&at))
            })
        })
    }
}

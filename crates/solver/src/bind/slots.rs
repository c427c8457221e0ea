//! Puts an input together from the variables that hold its parts.

use super::constructors::part_step;
use super::names::{Claim, Slot, content};
use super::{Binder, Step};
use crate::limits::{Refusable, refuse};
use crate::term::Term;
use num_traits::ToPrimitive;
use twinfuzz_value::{Length, Record, Shape, TextRule, Value, elements_of, excerpt};

const MAX_LENGTH: usize = 1_000_000;

impl Binder<'_> {
    pub(super) fn slot(&mut self, shape: &Shape, slot: Option<&Slot>) -> Refusable<Value> {
        let Some(slot) = slot else {
            return self.defaulted(shape);
        };
        let Some(claim) = &slot.whole else {
            return self.parts(shape, slot);
        };
        let term = self.claimed(claim)?;
        let array = super::constructors::present(shape, &term).unwrap_or(&term);
        if elements_of(content(shape)).is_some()
            && slot.length.is_some()
            && self.evaluator.table(array)?.is_some()
        {
            let length = self.length(slot)?;
            if let Some(list) = self.sequence(content(shape), array, length)? {
                return Ok(list);
            }
        }
        if claim.is_length {
            self.unscaled(|binder| binder.term(shape, &term))
        } else {
            self.term(shape, &term)
        }
    }

    fn claimed(&mut self, claim: &Claim) -> Refusable<Term> {
        claim.uncontested()?;
        self.evaluator.value(&claim.variable.value)
    }

    fn length(&mut self, slot: &Slot) -> Refusable<Option<usize>> {
        let Some(claim) = &slot.length else {
            return Ok(None);
        };
        let term = self.claimed(claim)?;
        let number = super::constructors::present(&Shape::Any, &term)
            .unwrap_or(&term)
            .as_integer();
        match number
            .and_then(ToPrimitive::to_usize)
            .filter(|&length| length <= MAX_LENGTH)
        {
            Some(length) => Ok(Some(length)),
            None => refuse(format!(
                "its length `{}` is {}; constrain it to be from 0 to {MAX_LENGTH}",
                excerpt(&claim.variable.name),
                excerpt(&term.to_string())
            )),
        }
    }

    fn parts(&mut self, shape: &Shape, slot: &Slot) -> Refusable<Value> {
        let shape = content(shape);
        if let Shape::Record(_, shapes) | Shape::Tuple(shapes) = shape {
            let bind = |(at, part)| {
                self.within(part_step(shape, at), |binder| {
                    binder.slot(part, slot.parts.get(&at))
                })
            };
            let values = shapes
                .iter()
                .enumerate()
                .map(bind)
                .collect::<Refusable<_>>()?;
            let Shape::Record(of, _) = shape else {
                return Ok(Value::List(values));
            };
            return Ok(Value::Record(Record {
                of: of.clone(),
                values,
            }));
        }
        let length = self.length(slot)?;
        let Some((item, allowed)) = elements_of(shape) else {
            let (Shape::Text(rule), Some(length)) = (shape, length) else {
                return self.defaulted(shape);
            };
            rule.length.admit(length)?;
            return self.defaulted(&Shape::Text(TextRule {
                length: Length {
                    min: length,
                    max: length,
                },
                ..rule.clone()
            }));
        };
        let length = length.unwrap_or_else(|| {
            self.note(
                "has no length in the model, so it ends with the last element that the model gives",
            );
            slot.parts
                .keys()
                .next_back()
                .map_or(0, |last| last.saturating_add(1))
                .max(allowed.min)
        });
        self.elements(shape, length, |binder, at| {
            binder.within(Step::Index(at), |binder| {
                binder.slot(item, slot.parts.get(&at))
            })
        })
    }
}

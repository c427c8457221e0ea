//! Binds records, tuples and enums, which a model gives as constructors with arguments.

use super::spelling::{
    constructs, match_name, named_variant, only, sequence_parts, short_name, without_options,
};
use super::{Binder, Step};
use crate::limits::{Refusable, per_step};
use crate::term::{LIST, Node, TUPLE, Term};
use num_traits::Zero;
use twinfuzz_value::{EnumShape, Record, RecordType, Shape, Value, VariantShape, excerpt};

/// A longer string is not compared with the variants of an enum.
const LONGEST_VARIANT_TEXT: usize = 4096;

/// The step to the part `at` of a record or a tuple.
pub fn part_step(shape: &Shape, at: usize) -> Step {
    if let Shape::Record(of, _) = shape {
        Step::Field(of.fields[at].clone())
    } else {
        Step::Index(at)
    }
}

/// The record or the tuple of `shape` that holds `values`.
pub fn product_value(shape: &Shape, values: Vec<Value>) -> Value {
    match shape {
        Shape::Record(of, _) => Value::Record(Record {
            of: of.clone(),
            values,
        }),
        _ => Value::List(values),
    }
}

fn is_scalar(term: &Term) -> bool {
    matches!(
        **term,
        Node::Bool(_) | Node::Number(..) | Node::Bits(..) | Node::Float(_)
    )
}

/// Regroups a Lean tuple into `count` parts. Such tuples are pairs that nest to the right, so `(1,
/// 2, 3)` and `(1, (2, 3))` are the same value.
fn regrouped(items: &[Term], count: usize) -> Option<Vec<Term>> {
    let mut items = items.to_vec();
    while items.len() < count {
        let last = items.pop()?;
        let (LIST | TUPLE, pair @ [_, _]) = last.as_apply()? else {
            return None;
        };
        items.extend_from_slice(pair);
    }
    if items.len() > count {
        if count < 2 {
            return None;
        }
        let tail = items.split_off(count - 1);
        items.push(Term::apply(TUPLE, tail));
    }
    Some(items)
}

impl Binder<'_> {
    /// Binds a record or a tuple.
    pub(super) fn product(&mut self, shape: &Shape, term: &Term) -> Refusable<Option<Value>> {
        let (Shape::Record(_, shapes) | Shape::Tuple(shapes)) = shape else {
            return Ok(None);
        };
        self.evaluator.budget.spend(term.children().len())?;
        let parts = if let (Shape::Record(of, _), Node::Fields(fields)) = (shape, &**term) {
            self.parts_by_name(of, fields)
        } else {
            let is_tuple = matches!(shape, Shape::Tuple(_));
            let parts = self.parts_by_position(shapes, is_tuple, term)?;
            parts.map(|parts| parts.into_iter().map(Some).collect())
        };
        let Some(parts) = parts else { return Ok(None) };
        let mut values = Vec::new();
        for (at, (part_shape, part)) in shapes.iter().zip(parts).enumerate() {
            values.push(self.within(part_step(shape, at), |binder| match part {
                Some(part) => binder.term(part_shape, &part),
                None => binder.defaulted(part_shape),
            })?);
        }
        Ok(Some(product_value(shape, values)))
    }

    /// The term for each field of the record that the model gives. `None` if it gives none.
    fn parts_by_name(
        &mut self,
        of: &RecordType,
        fields: &[(String, Term)],
    ) -> Option<Vec<Option<Term>>> {
        let mut parts = vec![None; of.fields.len()];
        for (name, value) in fields {
            match match_name(short_name(name), of.fields.iter().map(String::as_str)) {
                Some(at) => parts[at] = Some(value.clone()),
                None => self.note(&format!(
                    "has no field `{}`, so the model's was left out",
                    excerpt(name)
                )),
            }
        }
        if parts.iter().all(Option::is_none) {
            return None;
        }
        Some(parts)
    }

    /// A term for each of `shapes`, or `None` if `term` cannot be taken apart into so many.
    fn parts_by_position(
        &mut self,
        shapes: &[Shape],
        is_tuple: bool,
        term: &Term,
    ) -> Refusable<Option<Vec<Term>>> {
        // A fixed array is a tuple too, and may be modelled as an array or a sequence.
        if is_tuple && let Some(table) = self.evaluator.table(term)? {
            let select = |at| self.evaluator.select(&table, &Term::integer(at));
            return (0..shapes.len())
                .map(select)
                .collect::<Refusable<_>>()
                .map(Some);
        }
        let is_sequence = is_tuple && self.is_sequence_of(shapes, term)?;
        let is_only_part = matches!(shapes, [part] if constructs(part, term));
        if let Some((_, arguments)) = term.as_apply()
            && arguments.len() == shapes.len()
            && !is_sequence
            && !is_only_part
        {
            return Ok(Some(arguments.to_vec()));
        }
        if shapes.len() == 1 {
            return Ok(Some(vec![term.clone()]));
        }
        let ends_in_tuple = matches!(shapes.last().map(without_options), Some(Shape::Tuple(_)));
        if let Some((LIST | TUPLE, items)) = term.as_apply()
            && items.len() > 1
            && (items.len() < shapes.len() || ends_in_tuple)
        {
            return Ok(regrouped(items, shapes.len()));
        }
        // A string is a sequence too, but no tuple of its chars.
        match self.flattened(term)? {
            Some(items) if items.len() == shapes.len() && term.as_apply().is_some() => {
                Ok(Some(items))
            }
            _ => Ok(None),
        }
    }

    /// Whether `term` is a sequence with an element for each of `shapes`. A tuple's own constructor
    /// may be named like one of sequences, as in `insert(1, 2)` or `append("ab", "")`, so the whole
    /// term has to be one.
    fn is_sequence_of(&mut self, shapes: &[Shape], term: &Term) -> Refusable<bool> {
        let Some((_, rest)) = sequence_parts(term) else {
            return Ok(false);
        };
        if term.as_apply().is_some_and(|(name, _)| name == LIST)
            || rest.iter().any(|part| part.as_apply().is_none())
        {
            return Ok(false);
        }
        let Some(items) = self.flattened(term)? else {
            return Ok(false);
        };
        // In `insert(1, cons(2, nil))` for a number and a list, the tail is the list.
        let tail_is_part = match (shapes.last(), rest.last(), items.last()) {
            (Some(shape), Some(tail), Some(item)) => constructs(shape, tail) && is_scalar(item),
            _ => false,
        };
        Ok(items.len() == shapes.len() && !tail_is_part)
    }

    /// Binds an enum or a union.
    pub(super) fn variant(&mut self, shape: &EnumShape, term: &Term) -> Refusable<Option<Value>> {
        self.evaluator
            .budget
            .spend(shape.variants.len() / per_step::VARIANTS)?;
        let named = match &**term {
            Node::Apply(name, arguments) => {
                named_variant(shape, name).map(|variant| (variant, arguments.clone()))
            }
            // Lean's `toJson` writes a variant as an object with one key.
            Node::Fields(fields) if fields.len() == 1 => named_variant(shape, &fields[0].0)
                .map(|variant| (variant, vec![fields[0].1.clone()])),
            _ => None,
        };
        let Some((variant, arguments)) = named.or_else(|| self.unnamed_variant(shape, term)) else {
            return Ok(None);
        };
        let (payload_shape, payload) = match (&variant.payload, &arguments[..]) {
            (None, []) => return Ok(Some(Value::Variant(variant.name.clone(), None))),
            (None, _) => return Ok(None),
            (Some(payload), [only]) => (payload, only.clone()),
            (Some(payload), _) => (payload, Term::apply(TUPLE, arguments)),
        };
        let payload = self.within(Step::Field(variant.name.to_string()), |binder| {
            binder.term(payload_shape, &payload)
        })?;
        Ok(Some(Value::Variant(
            variant.name.clone(),
            Some(Box::new(payload)),
        )))
    }

    /// The variant for a term that names none, with its arguments: the one that a scalar stands
    /// for, or the only member of a union that is of the scalar's type.
    fn unnamed_variant<'s>(
        &self,
        shape: &'s EnumShape,
        term: &Term,
    ) -> Option<(&'s VariantShape, Vec<Term>)> {
        let scalar = self.scalar(term);
        let mut standing_for = shape
            .variants
            .iter()
            .find(|variant| scalar.is_some() && variant.stands_for == scalar);
        if standing_for.is_none()
            && let Some(Value::Text(name)) = &scalar
        {
            standing_for = named_variant(shape, name);
        }
        if let Some(variant) = standing_for
            && variant.payload.is_none()
        {
            return Some((variant, Vec::new()));
        }
        let only_member = |suits: fn(&Shape) -> bool| {
            only(shape.variants.iter().filter(|variant| {
                variant
                    .payload
                    .as_ref()
                    .map(Shape::resolved)
                    .is_some_and(suits)
            }))
        };
        let float = || only_member(|shape| matches!(shape, Shape::Float(_)));
        let member = match (&**term, &scalar) {
            (Node::Bool(_), _) => only_member(|shape| matches!(shape, Shape::Bool)),
            (Node::Text(_), _) => only_member(|shape| matches!(shape, Shape::Text(_))),
            (_, Some(_)) => only_member(|shape| matches!(shape, Shape::Int(_))).or_else(float),
            (Node::Number(..) | Node::Float(_), _) => float(),
            _ => None,
        };
        Some((member?, vec![term.clone()]))
    }

    /// The boolean, the text, or the integer after scaling, that `term` is.
    fn scalar(&self, term: &Term) -> Option<Value> {
        match &**term {
            Node::Bool(flag) => Some(Value::Bool(*flag)),
            Node::Text(codes) if codes.len() <= LONGEST_VARIANT_TEXT => {
                let text: Option<String> = codes.iter().map(|&code| char::from_u32(code)).collect();
                text.map(Value::Text)
            }
            _ => match (term.as_integer()?, &self.scale) {
                (number, None) => Some(number.clone().into()),
                (number, Some(scale)) if (number % scale).is_zero() => {
                    Some((number / scale).into())
                }
                _ => None,
            },
        }
    }
}

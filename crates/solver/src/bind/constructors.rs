//! Options, records, tuples and enums, from a model's constructors.

use super::collections::link;
use super::names::{content, letters, position_of};
use super::{Binder, Step};
use crate::limits::Refusable;
use crate::term::{LIST, Node, TUPLE, Term};
use twinfuzz_value::{EnumShape, Record, Shape, Value, VariantShape, elements_of, excerpt};

/// `Mode.cool` as `cool`. Longer names are no constructor that we know.
pub fn short_name(name: &str) -> &str {
    if name.len() > 256 {
        ""
    } else {
        name.rsplit('.').next().unwrap_or(name)
    }
}

/// The arguments of one of an option's constructors. If `inner` has a variant of that name, `Mode.none` is the variant, and
/// so is any name but the usual `none` and `some`.
fn option_arguments<'a>(inner: &Shape, term: &'a Term, names: &[&str]) -> Option<&'a [Term]> {
    let (name, arguments) = term.as_apply()?;
    if !names
        .iter()
        .any(|known| short_name(name).eq_ignore_ascii_case(known))
    {
        return None;
    }
    let is_usual = ["none", "some"]
        .iter()
        .any(|usual| name.eq_ignore_ascii_case(usual))
        || name.starts_with("Option.");
    if !is_usual && claims(content(inner), term) {
        None
    } else {
        Some(arguments)
    }
}

pub fn is_none(inner: &Shape, term: &Term) -> bool {
    option_arguments(inner, term, &["none", "missing", "nothing", "null"])
        .is_some_and(<[Term]>::is_empty)
}

pub fn present<'a>(inner: &Shape, term: &'a Term) -> Option<&'a Term> {
    if let [content] = option_arguments(inner, term, &["some", "def", "just"])? {
        Some(content)
    } else {
        None
    }
}

/// Whether a bare name is both one of an option's constructors and a variant of its content.
pub fn is_option_or_variant(inner: &Shape, term: &Term) -> bool {
    let is_bare = term.as_apply().is_some_and(|(name, _)| !name.contains('.'));
    let is_option = is_none(&Shape::Any, term) || present(&Shape::Any, term).is_some();
    is_bare && is_option && matches!(inner.resolved(), Shape::Enum(_)) && claims(inner, term)
}

/// Whether the term's constructor is one of the shape's own.
pub fn claims(shape: &Shape, term: &Term) -> bool {
    match shape.resolved() {
        Shape::Enum(shape) => term
            .as_apply()
            .and_then(|(name, _)| named_variant(shape, name))
            .is_some(),
        Shape::Option(inner) => is_none(inner, term) || present(inner, term).is_some(),
        shape => {
            (elements_of(shape).is_some() || matches!(shape, Shape::Map(..)))
                && link(term).is_some()
        }
    }
}

/// The content of a record with one field, which stands for it.
pub fn newtype_content(term: &Term) -> Option<&Term> {
    match (&**term, term.as_apply()) {
        (Node::Fields(fields), _) if fields.len() == 1 => Some(&fields[0].1),
        (_, Some((name, [content]))) if name == TUPLE || short_name(name).starts_with("mk") => {
            Some(content)
        }
        _ => None,
    }
}

pub fn part_step(shape: &Shape, at: usize) -> Step {
    if let Shape::Record(of, _) = shape {
        Step::Field(of.fields[at].clone())
    } else {
        Step::Index(at)
    }
}

/// SMT-LIB has one namespace, so a variant is often prefixed with its type's name or with `mk`.
fn named_variant<'a>(shape: &'a EnumShape, name: &str) -> Option<&'a VariantShape> {
    let find = |name: &str| position_of(name, shape.variants.iter().map(|variant| &*variant.name));
    let word = letters(short_name(name));
    let prefixed = || {
        [&*letters(&shape.name), "mk"]
            .iter()
            .find_map(|prefix| find(word.strip_prefix(prefix)?))
    };
    find(short_name(name))
        .or_else(prefixed)
        .map(|at| &shape.variants[at])
}

fn is_scalar(term: &Term) -> bool {
    matches!(
        **term,
        Node::Bool(_) | Node::Number(..) | Node::Bits(..) | Node::Float(_)
    )
}

/// Lean's tuples are pairs that nest to the right, and are printed flat or nested.
fn regrouped(items: &[Term], count: usize) -> Option<Vec<Term>> {
    let mut items = items.to_vec();
    while items.len() < count {
        let last = items.pop()?;
        items.extend_from_slice(
            last.as_apply()
                .filter(|(name, inner)| [LIST, TUPLE].contains(name) && inner.len() == 2)?
                .1,
        );
    }
    if items.len() > count {
        let tail = items.split_off(count.checked_sub(1).filter(|&kept| kept > 0)?);
        items.push(Term::apply(TUPLE, tail));
    }
    Some(items)
}

impl Binder<'_> {
    /// A record or a tuple.
    pub(super) fn product(&mut self, shape: &Shape, term: &Term) -> Refusable<Option<Value>> {
        let (Shape::Record(_, shapes) | Shape::Tuple(shapes)) = shape else {
            return Ok(None);
        };
        self.evaluator.budget.spend(term.children().len())?;
        let nests = |items: &[Term]| {
            items.len() < shapes.len()
                || shapes
                    .last()
                    .is_some_and(|last| matches!(content(last), Shape::Tuple(_)))
        };
        // A fixed array is a tuple too, and may be modelled as an array or a sequence.
        let is_tuple = matches!(shape, Shape::Tuple(_));
        let table = if is_tuple {
            self.evaluator.table(term)?
        } else {
            None
        };
        let is_sequence = is_tuple && self.is_sequence_of(shapes, term)?;
        let is_only_part = matches!(&shapes[..], [only] if claims(only, term));
        let parts: Vec<Option<Term>> = match (shape, &**term, term.as_apply(), table) {
            (Shape::Record(of, _), Node::Fields(fields), ..) => {
                let mut parts = vec![None; shapes.len()];
                for (name, value) in fields {
                    match position_of(short_name(name), of.fields.iter().map(String::as_str)) {
                        Some(at) => parts[at] = Some(value.clone()),
                        None => self.note(&format!(
                            "has no field `{}`, so the model's was left out",
                            excerpt(name)
                        )),
                    }
                }
                if parts.iter().all(Option::is_none) {
                    return Ok(None);
                }
                parts
            }
            (.., Some(table)) => {
                let select = |at| self.evaluator.select(&table, &Term::integer(at)).map(Some);
                (0..shapes.len()).map(select).collect::<Refusable<_>>()?
            }
            (.., Some((_, items)), _)
                if items.len() == shapes.len() && !is_sequence && !is_only_part =>
            {
                items.iter().cloned().map(Some).collect()
            }
            _ if shapes.len() == 1 => vec![Some(term.clone())],
            (.., Some((LIST | TUPLE, items)), _) if items.len() > 1 && nests(items) => {
                let Some(items) = regrouped(items, shapes.len()) else {
                    return Ok(None);
                };
                items.into_iter().map(Some).collect()
            }
            _ => match self
                .flattened(term)?
                .filter(|items| items.len() == shapes.len() && term.as_apply().is_some())
            {
                Some(items) => items.into_iter().map(Some).collect(),
                None => return Ok(None),
            },
        };
        let values = shapes
            .iter()
            .zip(parts)
            .enumerate()
            .map(|(at, (part_shape, part))| {
                self.within(part_step(shape, at), |binder| match part {
                    Some(part) => binder.term(part_shape, &part),
                    None => binder.defaulted(part_shape),
                })
            });
        let values = values.collect::<Refusable<_>>()?;
        let Shape::Record(of, _) = shape else {
            return Ok(Some(Value::List(values)));
        };
        Ok(Some(Value::Record(Record {
            of: of.clone(),
            values,
        })))
    }

    /// Whether `term` is a sequence with an element for each of `shapes`. A tuple's own constructor may be named like
    /// one of sequences, as in `insert(1, 2)` or `append("ab", "")`, so the whole term has to be one.
    fn is_sequence_of(&mut self, shapes: &[Shape], term: &Term) -> Refusable<bool> {
        let Some((_, rest)) = link(term) else {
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
            (Some(shape), Some(tail), Some(item)) => claims(shape, tail) && is_scalar(item),
            _ => false,
        };
        Ok(items.len() == shapes.len() && !tail_is_part)
    }

    pub(super) fn variant(&mut self, shape: &EnumShape, term: &Term) -> Refusable<Option<Value>> {
        self.evaluator.budget.spend(shape.variants.len() / 4)?;
        let named = match &**term {
            Node::Apply(name, arguments) => {
                named_variant(shape, name).map(|variant| (variant, arguments.clone()))
            }
            // As `toJson` writes it.
            Node::Fields(fields) if fields.len() == 1 => named_variant(shape, &fields[0].0)
                .map(|variant| (variant, vec![fields[0].1.clone()])),
            _ => None,
        };
        let Some((variant, arguments)) = named.or_else(|| self.unnamed_variant(shape, term)) else {
            return Ok(None);
        };
        let payload = match (&variant.payload, &arguments[..]) {
            (None, []) => return Ok(Some(Value::Variant(variant.name.clone(), None))),
            (None, _) => return Ok(None),
            (Some(payload), [only]) => (payload, only.clone()),
            (Some(payload), _) => (payload, Term::apply(TUPLE, arguments)),
        };
        let payload = self.within(Step::Field(variant.name.to_string()), |binder| {
            binder.term(payload.0, &payload.1)
        })?;
        Ok(Some(Value::Variant(
            variant.name.clone(),
            Some(Box::new(payload)),
        )))
    }

    /// The variant that a scalar stands for, or the only member of a union that is of its type.
    fn unnamed_variant<'s>(
        &self,
        shape: &'s EnumShape,
        term: &Term,
    ) -> Option<(&'s VariantShape, Vec<Term>)> {
        let scalar = match &**term {
            Node::Bool(flag) => Some(Value::Bool(*flag)),
            Node::Text(codes) if codes.len() <= 4096 => codes
                .iter()
                .map(|&c| char::from_u32(c))
                .collect::<Option<_>>()
                .map(Value::Text),
            _ => term.as_integer().and_then(|number| match &self.scale {
                Some(scale) => (number % scale == 0.into()).then(|| (number / scale).into()),
                None => Some(number.clone().into()),
            }),
        };
        let by_value = shape
            .variants
            .iter()
            .find(|variant| scalar.is_some() && variant.stands_for == scalar);
        let by_name = || {
            if let Some(Value::Text(name)) = &scalar {
                named_variant(shape, name)
            } else {
                None
            }
        };
        if let Some(variant) = by_value
            .or_else(by_name)
            .filter(|variant| variant.payload.is_none())
        {
            return Some((variant, Vec::new()));
        }
        let only = |suits: &dyn Fn(&Shape) -> bool| {
            let mut all = shape.variants.iter().filter(|variant| {
                variant
                    .payload
                    .as_ref()
                    .is_some_and(|p| suits(p.resolved()))
            });
            all.next().filter(|_| all.next().is_none())
        };
        let float = || only(&|shape| matches!(shape, Shape::Float(_)));
        let member = match (&**term, &scalar) {
            (Node::Bool(_), _) => only(&|shape| matches!(shape, Shape::Bool)),
            (Node::Text(_), _) => only(&|shape| matches!(shape, Shape::Text(_))),
            (_, Some(_)) => only(&|shape| matches!(shape, Shape::Int(_))).or_else(float),
            (Node::Number(..) | Node::Float(_), _) => float(),
            _ => None,
        };
        member.map(|variant| (variant, vec![term.clone()]))
    }
}

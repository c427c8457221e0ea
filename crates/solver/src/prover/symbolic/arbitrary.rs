//! Values of which only the type and the bounds are known, and what a solver's model makes of them.
//!
//! Each leaf is a symbol that is named by its path in the value. So making a value and reading it
//! from a model take the same walk.

use super::value::{Items, Value, Values};
use crate::prover::smtlib::Model;
use crate::prover::term::{Interval, Sort, Term};
use num_bigint::BigInt;
use std::collections::BTreeMap;
use std::rc::Rc;
use twinfuzz_ir::{Datum, Type};
use twinfuzz_value::{Length, Shape};

/// A model with a longer list is not read.
const LONGEST_READ: usize = 100_000;

/// One parameter of a question.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub ty: &'a Type,
    /// Bounds beyond those of the type.
    pub shape: Option<&'a Shape>,
    /// The most items that each of its lists gets, unless it must have more. `None` is no limit.
    pub longest: Option<usize>,
}

impl<'a> Input<'a> {
    fn shape(self) -> Option<&'a Shape> {
        self.shape.map(Shape::resolved)
    }

    fn inner(self, ty: &'a Type, shape: Option<&'a Shape>) -> Self {
        Self { ty, shape, ..self }
    }

    /// Parts of these types, with the shapes that `shape` has for them.
    fn fields(self, types: Vec<&'a Type>, shape: Option<&'a Shape>) -> Vec<Self> {
        let shapes = match shape.map(Shape::resolved) {
            Some(Shape::Tuple(all) | Shape::Record(_, all)) if all.len() == types.len() => &all[..],
            Some(only) if types.len() == 1 => std::slice::from_ref(only),
            _ => &[],
        };
        let numbered = types.into_iter().enumerate();
        numbered
            .map(|(at, ty)| self.inner(ty, shapes.get(at)))
            .collect()
    }

    fn parts(self) -> Vec<Self> {
        self.fields(self.ty.parts().unwrap_or_default(), self.shape)
    }

    fn variants(self) -> Vec<Vec<Self>> {
        let payload = |index: usize| match (self.ty, self.shape()?) {
            (Type::Option(_), Shape::Option(content) | Shape::Omittable(content)) => {
                Some(&**content)
            }
            (Type::Enum(of), Shape::Enum(shape)) => {
                let name = of.variants[index].name.as_str().into();
                shape.variant(&name)?.1.payload.as_ref()
            }
            _ => None,
        };
        let variants = self
            .ty
            .variants()
            .unwrap_or_default()
            .into_iter()
            .enumerate();
        Vec::from_iter(variants.map(|(index, types)| match (self.ty, &types[..]) {
            (Type::Option(_), [content]) => vec![self.inner(content, payload(index))],
            _ => self.fields(types, payload(index)),
        }))
    }

    fn interval(self) -> Interval {
        let of_type = Interval::of_type(self.ty);
        match self.shape() {
            Some(Shape::Int(range)) => {
                let both = of_type.meet(&Interval::new(range.min.clone(), range.max.clone()));
                if both.is_empty() { of_type } else { both }
            }
            _ => of_type,
        }
    }

    fn item(self, ty: &'a Type) -> Self {
        match self.shape() {
            Some(Shape::List(item, _) | Shape::Set(item, _)) => self.inner(ty, Some(item)),
            _ => self.inner(ty, None),
        }
    }

    /// The lengths that its shape allows.
    fn allowed_length(self) -> Length {
        let length = match self.shape() {
            Some(Shape::Text(rule)) => rule.length,
            Some(Shape::Bytes(length) | Shape::Map(_, length)) => *length,
            Some(Shape::List(_, length) | Shape::Set(_, length)) => *length,
            _ => Length::ANY,
        };
        if length.min > length.max {
            Length::ANY
        } else {
            length
        }
    }

    fn length(self) -> Interval {
        let Length { min, max } = self.allowed_length();
        let max = self.longest.map_or(max, |longest| longest.clamp(min, max));
        Interval::between(min, max).meet(&Values::any_length())
    }

    /// How many items get symbols of their own. It is `None` if they are one function of the index.
    fn listed_items(self) -> Option<usize> {
        let most = self.length().most()?;
        (self.longest.is_some() && most <= Values::MOST_LISTED).then_some(most)
    }

    /// Whether `longest` leaves out some of its values.
    pub fn is_cut_short(self) -> bool {
        let variants = self.variants().into_iter().flatten();
        let item = self.ty.item().map(|ty| self.item(ty));
        let is_short = item.is_some()
            && self.length()
                != Self {
                    longest: None,
                    ..self
                }
                .length();
        let mut inner = variants.chain(self.parts()).chain(item);
        is_short || inner.any(Self::is_cut_short)
    }

    /// What the model makes of the value of this name. It is `None` if that is too large.
    pub fn read(self, name: &str, model: &Model) -> Option<Datum> {
        self.read_at(name, &[], model)
    }

    fn read_at(self, name: &str, indices: &[BigInt], model: &Model) -> Option<Datum> {
        let leaf = |name: &str, otherwise| {
            let value = model.symbol(name, indices.to_vec());
            value.cloned().unwrap_or(otherwise)
        };
        let count = |suffix: &str, otherwise| match leaf(&format!("{name}{suffix}"), otherwise) {
            Datum::Int(count) => usize::try_from(count).ok(),
            _ => None,
        };
        let all = |parts: Vec<Self>, name: &str| -> Option<Vec<Datum>> {
            let parts = parts.into_iter().enumerate();
            let read = parts.map(|(at, it)| it.read_at(&format!("{name}.{at}"), indices, model));
            read.collect()
        };
        Some(match self.ty {
            Type::Bool => leaf(name, Datum::Bool(false)),
            Type::Int | Type::Fixed(_) => leaf(name, Datum::Int(self.interval().simplest())),
            Type::Char => leaf(name, Datum::Int(b'a'.into())),
            Type::Float(_) => leaf(name, Datum::Float(0.0)),
            Type::Tuple(_) | Type::Record(_) => Datum::Parts(all(self.parts(), name)?),
            Type::Enum(_) | Type::Option(_) | Type::Result(..) => {
                let index = count(" tag", Datum::Int(BigInt::ZERO))?;
                let fields = self.variants().into_iter().nth(index)?;
                Datum::Variant(index, all(fields, &format!("{name}#{index}"))?)
            }
            Type::List(_, ty) => {
                let length = count(" length", Datum::Int(self.length().simplest()))?;
                let read = |at: usize| match self.listed_items() {
                    Some(_) => self
                        .item(ty)
                        .read_at(&format!("{name}[{at}]"), indices, model),
                    None => {
                        let item = Self {
                            longest: None,
                            ..self.inner(ty, None)
                        };
                        item.read_at(
                            &format!("{name}[]"),
                            &[indices, &[at.into()]].concat(),
                            model,
                        )
                    }
                };
                if length > LONGEST_READ {
                    return None;
                }
                Datum::list((0..length).map(read).collect::<Option<_>>()?)
            }
            Type::Never | Type::Opaque(_) => return None,
        })
    }
}

impl Values {
    /// A value of the type that depends only on its name and the arguments.
    pub(super) fn arbitrary(&mut self, ty: &Type, name: &str, arguments: &[Term]) -> Value {
        let input = Input {
            ty,
            shape: None,
            longest: None,
        };
        self.input(input, name, arguments)
    }

    /// All uses of one name must have the same type and bounds.
    pub(super) fn input(&mut self, input: Input<'_>, name: &str, arguments: &[Term]) -> Value {
        let sort = match input.ty {
            Type::Bool => Sort::Bool,
            Type::Float(_) if self.over_reals => Sort::Real,
            Type::Float(precision) => Sort::Float(*precision),
            Type::Opaque(_) => Sort::Digest,
            Type::Never => return Value::Absent,
            Type::Int | Type::Fixed(_) | Type::Char => {
                return Value::Scalar(self.terms.integer_symbol(name, arguments, input.interval()));
            }
            Type::Tuple(_) | Type::Record(_) => return self.inputs(input.parts(), name, arguments),
            Type::Enum(_) | Type::Option(_) | Type::Result(..) => {
                return self.input_variant(input.variants(), name, arguments);
            }
            Type::List(_, item) => return self.input_list(input, item, name, arguments),
        };
        Value::Scalar(self.terms.symbol(name, arguments, sort))
    }

    fn inputs(&mut self, parts: Vec<Input<'_>>, name: &str, arguments: &[Term]) -> Value {
        let parts = parts.into_iter().enumerate();
        let made = parts.map(|(at, it)| self.input(it, &format!("{name}.{at}"), arguments));
        Value::Parts(made.collect())
    }

    fn input_variant(
        &mut self,
        variants: Vec<Vec<Input<'_>>>,
        name: &str,
        arguments: &[Term],
    ) -> Value {
        let Some(last) = variants.len().checked_sub(1) else {
            return Value::Absent;
        };
        let tag = format!("{name} tag");
        let tag = self
            .terms
            .integer_symbol(&tag, arguments, Interval::between(0, last));
        let mut payloads = BTreeMap::new();
        for (index, fields) in variants.into_iter().enumerate() {
            payloads.insert(
                index,
                self.inputs(fields, &format!("{name}#{index}"), arguments),
            );
        }
        Value::Variant(tag, Rc::new(payloads))
    }

    fn input_list(&mut self, list: Input<'_>, ty: &Type, name: &str, arguments: &[Term]) -> Value {
        let length = format!("{name} length");
        let length = self.terms.integer_symbol(&length, arguments, list.length());
        let items = match list.listed_items() {
            Some(count) => {
                let item = |at| self.input(list.item(ty), &format!("{name}[{at}]"), arguments);
                Items::Listed((0..count).map(item).collect())
            }
            None => Items::Arbitrary(format!("{name}[]").into(), arguments.to_vec(), ty.clone()),
        };
        self.list(length, items)
    }
}

//! Converts an input to one side's own types, as `pair::projection` does for the real code.
//!
//! The two shapes decide which parts stand for each other, and the model's type decides how the
//! result is built.

use super::data::is_spread;
use super::types::type_of;
use super::writer::{self, Writer, call, cast, make, parts, variant};
use crate::pair::correspondence::{
    is_literal_number, member_for, pair_fields, pair_variants, stand_in, wrapped_field,
};
use std::sync::Arc;
use twinfuzz_ir::{Expr, Field, ListKind, Literal, Node, Program, RecordType, Type};
use twinfuzz_value::{EnumShape, Parameter, Shape, Value, VariantShape, same_name};

static ANY: Shape = Shape::Any;

pub(super) struct Converter<'a> {
    pub writer: &'a Writer,
    /// The side's model.
    pub program: &'a Program,
}

/// A part of the input.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub value: &'a Expr,
    pub shape: &'a Shape,
}

/// What the side takes in its place.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    shape: &'a Shape,
    ty: &'a Type,
}

impl<'a> Given<'a> {
    pub fn new(value: &'a Expr, shape: &'a Shape) -> Self {
        let shape = shape.resolved();
        Self { value, shape }
    }
}

impl<'a> Wanted<'a> {
    fn new(shape: &'a Shape, ty: &'a Type) -> Self {
        let shape = match shape.resolved() {
            Shape::Unsupported(_) => &ANY,
            shape => shape,
        };
        Self { shape, ty }
    }
}

impl Converter<'_> {
    /// `given` is `None` for a parameter that is always left out.
    pub fn argument(&self, given: Option<Given<'_>>, parameter: &Parameter, ty: &Type) -> Expr {
        let left_out = || match ty {
            Type::Option(_) if !parameter.has_default => variant(Type::NONE, Vec::new(), ty),
            _ => self.default(None, &parameter.name, ty),
        };
        match given {
            Some(given) => self.or_else(given, Wanted::new(&parameter.shape, ty), left_out),
            None => left_out(),
        }
    }

    fn default(&self, record: Option<&str>, name: &str, ty: &Type) -> Expr {
        let mut defaults = self.program.defaults.iter();
        let default = defaults.find(|it| it.record.as_deref() == record && it.name == name);
        match default.and_then(|it| self.program.function(&it.function)) {
            Some(function) if ty.accepts(&function.result) => call(function, Vec::new()),
            _ => writer::unknown(format!("the default of `{name}`"), ty),
        }
    }

    /// Converts what an input may leave out.
    fn or_else(&self, given: Given<'_>, wanted: Wanted<'_>, left_out: impl Fn() -> Expr) -> Expr {
        let Shape::Omittable(shape) = given.shape else {
            return self.convert(given, wanted);
        };
        let arm = |_, held: Vec<Expr>| match held.first() {
            Some(value) => self.convert(Given::new(value, shape), wanted),
            None => left_out(),
        };
        self.writer.by_variant(given.value, wanted.ty, arm)
    }

    fn convert(&self, given: Given<'_>, wanted: Wanted<'_>) -> Expr {
        self.try_convert(given, wanted).unwrap_or_else(|| {
            let reason = match (&given.value.ty, wanted.ty) {
                (_, Type::Opaque(name)) | (Type::Opaque(name), _) => {
                    format!("an argument of the type `{name}`")
                }
                (from, to) => format!("an argument that is converted from {from} to {to}"),
            };
            writer::unknown(reason, wanted.ty)
        })
    }

    fn try_convert(&self, given: Given<'_>, wanted: Wanted<'_>) -> Option<Expr> {
        let (value, ty) = (given.value, wanted.ty);
        if is_cast(&value.ty, ty) {
            return Some(cast(value.clone(), ty));
        }
        if let Some(field) = wrapped_field(given.shape, wanted.shape) {
            return self.try_convert(Given::new(&parts(value)[0], field), wanted);
        }
        // A record of one field stands for that field, and a tuple struct of one always does.
        if let Type::Record(of) = ty
            && let [only] = &of.fields[..]
            && let Some(shape) = match only.name {
                Some(_) => wrapped_field(wanted.shape, given.shape),
                None => Some(wanted.shape),
            }
        {
            let content = self.convert(given, Wanted::new(shape, &only.ty));
            return Some(make(vec![content], ty));
        }
        Some(match (given.shape, ty) {
            (_, Type::Opaque(_)) => return None,
            (Shape::Omittable(_), _) => return None,
            (_, Type::Option(content)) => self.option(given, wanted, content),
            (Shape::Int(_) | Shape::Float(_), Type::Float(_)) => {
                writer::to_float(value.clone(), ty)
            }
            (Shape::Text(_), Type::Char) => writer::item(value, Expr::int(0)),
            (Shape::Enum(from), _) => self.writer.by_variant(value, ty, |index, fields| {
                let converted = self.variant(from, index, fields, wanted);
                converted.unwrap_or_else(|| {
                    let name = &from.variants[index].name;
                    writer::unknown(format!("an argument that is the variant `{name}`"), ty)
                })
            }),
            (_, Type::Enum(_)) => {
                let Shape::Enum(union) = wanted.shape else {
                    return None;
                };
                let (index, _) = member_for(union, given.shape)?;
                self.choice(&union.variants[index], Some(given), ty)?
            }
            (_, Type::List(kind, item)) => self.list(given, wanted, *kind, item)?,
            (_, Type::Tuple(_) | Type::Record(_)) => make(self.parts(given, wanted)?, ty),
            _ => return None,
        })
    }

    fn option(&self, given: Given<'_>, wanted: Wanted<'_>, content: &Type) -> Expr {
        let content = match wanted.shape {
            Shape::Option(shape) => Wanted::new(shape, content),
            shape => Wanted::new(shape, content),
        };
        let holding = |given: Option<Given<'_>>| match given {
            Some(given) => variant(Type::SOME, vec![self.convert(given, content)], wanted.ty),
            None => variant(Type::NONE, Vec::new(), wanted.ty),
        };
        match given.shape {
            Shape::Option(shape) => self.writer.by_variant(given.value, wanted.ty, |_, held| {
                holding(held.first().map(|value| Given::new(value, shape)))
            }),
            Shape::Unit => holding(None),
            _ => holding(Some(given)),
        }
    }

    fn list(&self, given: Given<'_>, to: Wanted<'_>, kind: ListKind, item: &Type) -> Option<Expr> {
        let entry_shape;
        let wanted = match to.shape {
            Shape::List(shape, _) | Shape::Set(shape, _) => Wanted::new(shape, item),
            Shape::Map(entry, _) => {
                entry_shape = Shape::Tuple(vec![entry.0.clone(), entry.1.clone()]);
                Wanted::new(&entry_shape, item)
            }
            _ => Wanted::new(&ANY, item),
        };
        let each = |shape: &Shape| {
            let convert = |it| self.convert(Given::new(&it, shape), wanted);
            self.writer.map(given.value, to.ty, convert)
        };
        Some(match given.shape {
            Shape::Text(_) if *item == Type::Char => cast(given.value.clone(), to.ty),
            Shape::Text(_) if item.is_integer() => cast(self.writer.utf8(given.value), to.ty),
            Shape::Text(_) if *item == Type::text() => {
                let as_text = |letter| make(vec![letter], item);
                self.writer.map(given.value, to.ty, as_text)
            }
            Shape::Bytes(_) => each(&twinfuzz_value::BYTE),
            Shape::List(shape, _) | Shape::Set(shape, _) => each(shape),
            Shape::Map(entry, _) => each(&Shape::Tuple(vec![entry.0.clone(), entry.1.clone()])),
            Shape::Tuple(shapes) if kind != ListKind::Map => {
                let shaped = parts(given.value).into_iter().zip(shapes);
                let items = shaped.map(|(it, shape)| self.convert(Given::new(&it, shape), wanted));
                make(items.collect(), to.ty)
            }
            Shape::Record(of, shapes) => {
                let (Shape::Map(entry, _), Type::Tuple(types)) = (to.shape, item) else {
                    return None;
                };
                let wanted = Wanted::new(&entry.1, types.get(1)?);
                let mut entries = Vec::new();
                for ((name, shape), part) in of.fields.iter().zip(shapes).zip(parts(given.value)) {
                    let value = self.convert(Given::new(&part, shape), wanted);
                    entries.push(make(vec![Expr::text(name), value], item));
                }
                make(entries, to.ty)
            }
            _ => return None,
        })
    }

    /// The parts of the wanted tuple or record, in the order of its type.
    fn parts(&self, given: Given<'_>, wanted: Wanted<'_>) -> Option<Vec<Expr>> {
        let (Shape::Tuple(from) | Shape::Record(_, from)) = given.shape else {
            return None;
        };
        let values = parts(given.value);
        let mut converted = Vec::new();
        for (at, ty) in wanted.ty.parts()?.into_iter().enumerate() {
            let named = match wanted.ty {
                Type::Record(of) => of.fields[at].name.as_ref().map(|name| (&of.name, name)),
                _ => None,
            };
            let (source, shape) = source_of(at, named.map(|it| it.1), given.shape, wanted.shape)?;
            let left_out = || match named {
                Some((record, name)) => self.default(Some(record), name, ty),
                None => writer::unknown("a part that is left out", ty),
            };
            converted.push(match source {
                Some(source) => {
                    let given = Given::new(values.get(source)?, &from[source]);
                    self.or_else(given, Wanted::new(shape, ty), left_out)
                }
                None => left_out(),
            });
        }
        Some(converted)
    }

    fn variant(
        &self,
        from: &EnumShape,
        index: usize,
        fields: Vec<Expr>,
        wanted: Wanted<'_>,
    ) -> Option<Expr> {
        let ours = &from.variants[index];
        let payload = ours.payload.as_ref().map(|shape| match &fields[..] {
            [only] if !is_spread(shape) => (only.clone(), shape),
            _ => (make(fields.clone(), &type_of(shape)), shape),
        });
        let payload = payload.as_ref().map(|(it, shape)| Given::new(it, shape));
        match (wanted.shape, payload) {
            (Shape::Enum(to), _) => {
                let theirs = &to.variants[pair_variants(from, to)[index]?];
                self.choice(theirs, payload, wanted.ty)
            }
            (_, Some(payload)) => self.try_convert(payload, wanted),
            (Shape::Any, None) if is_literal_number(ours) => {
                literal(ours.stands_for.as_ref()?, wanted.ty)
            }
            (shape, None) => literal(&stand_in(ours, shape)?, wanted.ty),
        }
    }

    /// The side's own variant. Its model may have a plain value for one of a set of literals.
    fn choice(&self, chosen: &VariantShape, payload: Option<Given<'_>>, ty: &Type) -> Option<Expr> {
        let Type::Enum(of) = ty else {
            return literal(chosen.stands_for.as_ref()?, ty);
        };
        let index = of.variants.iter().position(|it| *it.name == *chosen.name)?;
        let fields = match (&of.variants[index].fields[..], &chosen.payload) {
            ([], _) => Vec::new(),
            ([Field { name: None, ty }], Some(shape)) => {
                vec![self.convert(payload?, Wanted::new(shape, ty))]
            }
            (fields, shape) => {
                let whole = Type::Record(Arc::new(RecordType {
                    name: chosen.name.to_string(),
                    fields: fields.to_vec(),
                }));
                let converted = self.try_convert(payload?, Wanted::new(shape.as_ref()?, &whole))?;
                parts(&converted)
            }
        };
        Some(variant(index, fields, ty))
    }
}

/// For the part of the side's type at `at`, the index of the input's part and the side's shape. A
/// field that the side's shape lacks has no source, and keeps its default.
fn source_of<'a>(
    at: usize,
    name: Option<&String>,
    from: &Shape,
    to: &'a Shape,
) -> Option<(Option<usize>, &'a Shape)> {
    match (from, to, name) {
        (_, Shape::Record(theirs, shapes), Some(name)) => {
            let Some(own) = theirs.fields.iter().position(|it| it == name) else {
                let is_renamed = theirs.fields.iter().any(|it| same_name(it, name));
                return (!is_renamed).then_some((None, &ANY));
            };
            let source = match from {
                Shape::Record(ours, _) => pair_fields(&theirs.fields, &ours.fields)[own]?,
                _ => own,
            };
            Some((Some(source), &shapes[own]))
        }
        (_, Shape::Tuple(shapes), None) => Some((Some(at), shapes.get(at)?)),
        (Shape::Record(ours, _), Shape::Any, Some(name)) => {
            Some((Some(ours.fields.iter().position(|it| it == name)?), &ANY))
        }
        (Shape::Tuple(_), Shape::Any, None) => Some((Some(at), &ANY)),
        _ => None,
    }
}

fn literal(value: &Value, ty: &Type) -> Option<Expr> {
    let number = |number| Expr::new(Node::Literal(Literal::Int(number)), ty.clone());
    match (value, ty) {
        (Value::Text(text), Type::Char) => Some(number(u32::from(text.chars().next()?).into())),
        (Value::Text(text), _) if *ty == Type::text() => Some(Expr::text(text)),
        (Value::Bool(flag), Type::Bool) => Some(Expr::bool(*flag)),
        (Value::Bytes(bytes), Type::List(_, item)) => {
            let each = bytes
                .iter()
                .map(|&it| literal(&Value::Int(it.into()), item));
            Some(make(each.collect::<Option<_>>()?, ty))
        }
        (_, Type::Int | Type::Fixed(_)) => value.to_bigint().map(number),
        _ => None,
    }
}

/// Whether the types differ at most in the widths of integers and the kinds of lists.
fn is_cast(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Int | Type::Fixed(_), Type::Int | Type::Fixed(_)) => true,
        (Type::List(_, from), Type::List(_, to)) => is_cast(from, to),
        (Type::Option(from), Type::Option(to)) => is_cast(from, to),
        (Type::Tuple(from), Type::Tuple(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(a, b)| is_cast(a, b))
        }
        _ => matches!(from, Type::Bool | Type::Char | Type::Float(_)) && from == to,
    }
}

//! The type, in the intermediate language, of the values of a shape.

use crate::pair::Pair;
use crate::pair::correspondence::is_literal_number;
use std::sync::Arc;
use twinfuzz_ir::{EnumType, Field, ListKind, Precision, RecordType, Type, Variant, Width};
use twinfuzz_value::{EnumShape, IntRange, Shape, Value, VariantShape};

/// A type that holds all of the shape. What may be left out is an option, and a char is text. A
/// recursive type is opaque where it recurs.
pub fn type_of(shape: &Shape) -> Type {
    Typing::default().type_of(shape)
}

/// For each parameter of the longer signature, the type of what the pair gives a side that declares
/// none, or `None` if it is always left out.
pub fn given_types(pair: &Pair) -> Vec<Option<Type>> {
    let given = parameter_shapes(pair).iter().map(|shape| match shape {
        Shape::Omittable(given) => Some(undeclared_type(given)),
        _ => Some(undeclared_type(shape)),
    });
    let mut given: Vec<_> = given.collect();
    let signatures = pair.sides().filter_map(|side| side.signature.as_ref());
    let most = signatures.map(|it| it.parameters.len()).max();
    given.resize(most.unwrap_or(0).max(given.len()), None);
    given
}

/// The type of a shape's values to a reader without a signature.
pub(super) fn undeclared_type(shape: &Shape) -> Type {
    let mut typing = Typing {
        is_undeclared: true,
        ..Typing::default()
    };
    typing.type_of(shape)
}

pub(super) fn is_container(ty: &Type) -> bool {
    match ty {
        Type::Tuple(parts) => !parts.is_empty(),
        Type::List(kind, _) => *kind != ListKind::Text,
        _ => false,
    }
}

pub(super) fn parameter_shapes(pair: &Pair) -> &[Shape] {
    match &pair.domain {
        Shape::Record(_, parameters) => parameters,
        _ => &[],
    }
}

#[derive(Default)]
struct Typing {
    /// Whether the type is for a reader without a signature, whose integers have no width and who
    /// gets a unit variant as text or a number.
    is_undeclared: bool,
    /// The shapes around the present one.
    open: Vec<*const Shape>,
}

impl Typing {
    fn type_of(&mut self, shape: &Shape) -> Type {
        let target = shape.resolved();
        if self.open.contains(&std::ptr::from_ref(target)) {
            return Type::Opaque("a recursive type".into());
        }
        self.open.push(target);
        let ty = self.type_of_resolved(target);
        self.open.pop();
        ty
    }

    fn type_of_resolved(&mut self, shape: &Shape) -> Type {
        match shape {
            Shape::Any | Shape::Link(_) => Type::Opaque("a value of any type".into()),
            Shape::Unsupported(spelling) => Type::Opaque(spelling.clone()),
            Shape::Unit => Type::UNIT,
            Shape::Bool => Type::Bool,
            Shape::Int(_) if self.is_undeclared => Type::Int,
            Shape::Int(range) => width_of(range).map_or(Type::Int, Type::Fixed),
            Shape::Float(range) if range.single && !self.is_undeclared => {
                Type::Float(Precision::Single)
            }
            Shape::Float(_) => Type::Float(Precision::Double),
            Shape::Text(_) => Type::text(),
            Shape::Bytes(_) => Type::bytes(),
            Shape::List(item, _) => Type::list(self.type_of(item)),
            Shape::Set(item, _) => Type::List(ListKind::Set, Arc::new(self.type_of(item))),
            Shape::Map(entry, _) => {
                let entry = Type::Tuple(vec![self.type_of(&entry.0), self.type_of(&entry.1)]);
                Type::List(ListKind::Map, Arc::new(entry))
            }
            Shape::Tuple(parts) => Type::Tuple(parts.iter().map(|it| self.type_of(it)).collect()),
            Shape::Option(content) | Shape::Omittable(content) => {
                Type::option(self.type_of(content))
            }
            Shape::Record(of, _) => Type::Record(Arc::new(RecordType {
                name: of.name.clone(),
                fields: self.fields_of(shape),
            })),
            Shape::Enum(of) if self.is_undeclared => undeclared_enum(of),
            Shape::Enum(of) => Type::Enum(Arc::new(EnumType {
                name: of.name.clone(),
                variants: of.variants.iter().map(|it| self.variant(it)).collect(),
            })),
        }
    }

    fn variant(&mut self, variant: &VariantShape) -> Variant {
        let payload = variant.payload.as_ref();
        Variant {
            name: variant.name.to_string(),
            fields: payload.map_or(Vec::new(), |it| self.fields_of(it)),
        }
    }

    fn fields_of(&mut self, payload: &Shape) -> Vec<Field> {
        let fields = payload_fields(payload).into_iter();
        Vec::from_iter(fields.map(|(name, shape)| Field {
            name: name.map(str::to_owned),
            ty: self.type_of(shape),
        }))
    }
}

/// The fields that a variant's payload stands for. A link stays one field, so that a recursive type
/// is seen to recur.
pub(super) fn payload_fields(payload: &Shape) -> Vec<(Option<&str>, &Shape)> {
    match payload {
        Shape::Record(of, parts) => {
            let names = of.fields.iter().map(|name| Some(name.as_str()));
            names.zip(parts).collect()
        }
        Shape::Tuple(parts) if parts.len() > 1 => parts.iter().map(|it| (None, it)).collect(),
        only => vec![(None, only)],
    }
}

fn undeclared_enum(of: &EnumShape) -> Type {
    let is_text = |variant: &VariantShape| {
        variant.payload.is_none()
            && !is_literal_number(variant)
            && !matches!(variant.stands_for, Some(Value::Bool(_) | Value::Null))
    };
    if of.variants.iter().all(is_literal_number) {
        Type::Int
    } else if of.variants.iter().all(is_text) {
        Type::text()
    } else {
        Type::Opaque(of.name.clone())
    }
}

/// The machine integer that has exactly this range.
fn width_of(range: &IntRange) -> Option<Width> {
    let (min, max) = range.min.as_ref().zip(range.max.as_ref())?;
    let widths = [8, 16, 32, 64, 128].map(|bits| [Width::signed(bits), Width::unsigned(bits)]);
    let mut widths = widths.into_iter().flatten();
    widths.find(|width| width.min() == *min && width.max() == *max)
}

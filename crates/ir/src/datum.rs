//! [`Datum`], a value in the interpreter, and how a side's caller sees one.

use crate::{Field, ListKind, Literal, Type};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::sync::Arc;
use twinfuzz_value::{Record, RecordType, Value};

/// It has no names: those are in its [`Type`]. `==` compares floats as IEEE does.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Bool(bool),
    Int(BigInt),
    Float(f64),
    /// A tuple or record.
    Parts(Vec<Datum>),
    Variant(usize, Vec<Datum>),
    List(Arc<Vec<Datum>>),
}

impl Datum {
    pub const UNIT: Self = Self::Parts(Vec::new());

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(Arc::new(items))
    }

    pub fn text(text: &str) -> Self {
        Self::list(Vec::from_iter(
            text.chars().map(|it| Self::Int(u32::from(it).into())),
        ))
    }

    pub fn of_literal(literal: &Literal) -> Self {
        match literal {
            Literal::Bool(flag) => Self::Bool(*flag),
            Literal::Int(number) => Self::Int(number.clone()),
            Literal::Float(bits) => Self::Float(f64::from_bits(*bits)),
            Literal::Text(text) => Self::text(text),
        }
    }

    /// The values directly inside it.
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Parts(parts) | Self::Variant(_, parts) => parts,
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// See `Op::Same`.
    pub fn is_same(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.children(), other.children());
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            (Self::Variant(a, _), Self::Variant(b, _)) if a != b => false,
            (Self::Bool(_) | Self::Int(_), _) => self == other,
            _ => ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.is_same(b)),
        }
    }

    /// The value that a side gives for it. It is `None` if the datum is not of that type, or is a
    /// text that holds a surrogate.
    pub fn to_value(&self, ty: &Type) -> Option<Value> {
        Some(match (self, ty) {
            (Self::Bool(flag), Type::Bool) => Value::Bool(*flag),
            (Self::Int(_), Type::Char) => Value::Text(self.to_char()?.into()),
            (Self::Int(number), Type::Int | Type::Fixed(_)) => number.clone().into(),
            (Self::Float(number), Type::Float(_)) => Value::Float(*number),
            (Self::Parts(_), Type::Tuple(types)) if types.is_empty() => Value::Null,
            (Self::Parts(parts), Type::Tuple(types)) => Value::List(values(parts, types)?),
            (Self::Parts(parts), Type::Record(of)) => Self::fields(parts, &of.name, &of.fields)?,
            (Self::Variant(Type::NONE, _), Type::Option(_)) => Value::Null,
            (Self::Variant(_, fields), Type::Option(content)) => {
                Value::some(fields.first()?.to_value(content)?)
            }
            (Self::Variant(index, fields), Type::Result(ok, error)) => {
                let (name, ty) = [("Ok", ok), ("Err", error)].into_iter().nth(*index)?;
                Value::Variant(name.into(), Some(Box::new(fields.first()?.to_value(ty)?)))
            }
            (Self::Variant(index, parts), Type::Enum(of)) => {
                let variant = of.variants.get(*index)?;
                let payload = match variant.fields[..] {
                    [] => None,
                    _ => Some(Self::fields(parts, &variant.name, &variant.fields)?),
                };
                Value::Variant(variant.name.as_str().into(), payload.map(Box::new))
            }
            (Self::List(items), Type::List(kind, item)) => list_value(items, *kind, item)?,
            _ => return None,
        })
    }

    /// The value of a record or a payload: one unnamed field stands for itself, several are a
    /// tuple, and named ones a record.
    pub fn fields(parts: &[Self], name: &str, fields: &[Field]) -> Option<Value> {
        let mut values = values(parts, fields.iter().map(|it| &it.ty))?;
        let names: Option<Vec<_>> = fields.iter().map(|it| it.name.clone()).collect();
        Some(match names {
            Some(fields) => {
                let name = name.to_owned();
                let of = Arc::new(RecordType { name, fields });
                Value::Record(Record { of, values })
            }
            None if values.len() == 1 => values.remove(0),
            None => Value::List(values),
        })
    }

    fn to_char(&self) -> Option<char> {
        char::from_u32(self.to_u32()?)
    }

    fn to_u32(&self) -> Option<u32> {
        match self {
            Self::Int(number) => number.to_u32(),
            _ => None,
        }
    }
}

fn values<'a>(parts: &[Datum], types: impl IntoIterator<Item = &'a Type>) -> Option<Vec<Value>> {
    let typed = parts.iter().zip(types);
    typed.map(|(part, ty)| part.to_value(ty)).collect()
}

fn list_value(items: &[Datum], kind: ListKind, item: &Type) -> Option<Value> {
    let each = items.iter();
    Some(match kind {
        ListKind::Text => Value::Text(each.map(Datum::to_char).collect::<Option<_>>()?),
        ListKind::Bytes => {
            let bytes = each.map(|it| u8::try_from(it.to_u32()?).ok());
            Value::Bytes(bytes.collect::<Option<_>>()?)
        }
        ListKind::List => Value::List(values(items, std::iter::repeat(item))?),
        ListKind::Set => Value::Set(values(items, std::iter::repeat(item))?),
        ListKind::Map => {
            let entries = each.map(|entry| {
                let [key, value] = values(entry.children(), item.parts()?)?.try_into().ok()?;
                Some((key, value))
            });
            Value::Map(entries.collect::<Option<_>>()?)
        }
    })
}

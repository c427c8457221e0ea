//! [`View`]: a model's value in the form that the oracle would see it.
//!
//! The oracle goes by values, and a model has types. [`Viewer::split`] bridges the two: it writes a
//! match on whatever a type leaves open, and gives each arm a view of one form.

use super::writer::{Writer, make, parts, unknown};
use crate::pair::BuiltinType;
use std::sync::Arc;
use twinfuzz_ir::{Expr, Field, ListKind, RecordType, Type};

/// It follows `Value`, with expressions for the content.
#[derive(Clone)]
pub(super) enum View {
    Null,
    /// An option that holds `Null` or another such option.
    Some(Box<View>),
    Bool(Expr),
    Int(Expr),
    Float(Expr),
    Text(Expr),
    Bytes(Expr),
    List(Expr),
    Tuple(Vec<Expr>),
    Set(Expr),
    Map(Expr),
    Record(String, Vec<(String, Expr)>),
    Variant(String, Option<Expr>),
}

/// Writes the arm for a view, which is most often a test.
pub(super) type Test<'a, T = View> = &'a dyn Fn(T) -> Expr;

#[derive(Clone, Copy)]
pub(super) struct Viewer<'a> {
    pub writer: &'a Writer,
    /// Whether the side's language is dynamic, so that a member of a union is bare unless it is an
    /// object.
    pub is_dynamic: bool,
    /// What an arm gives that no value can reach. All arms have its type.
    pub unreachable: &'a Expr,
}

impl Viewer<'_> {
    pub fn split(self, value: &Expr, test: Test<'_>) -> Expr {
        let own = value.clone();
        let by_variant = |arm: &dyn Fn(usize, Vec<Expr>) -> Expr| {
            self.writer.by_variant(value, &self.unreachable.ty, arm)
        };
        test(match &value.ty {
            Type::Never => return self.unreachable.clone(),
            Type::Opaque(name) => {
                return self.unknown(format!("a result of the type `{name}`"));
            }
            Type::Option(_) => {
                return by_variant(&|_, held| match held.first() {
                    Some(content) => self.split(content, &|view| match view {
                        View::Null | View::Some(_) => test(View::Some(Box::new(view))),
                        bare => test(bare),
                    }),
                    None => test(View::Null),
                });
            }
            Type::Result(..) => {
                return by_variant(&|index, mut held| {
                    test(View::Variant(["Ok", "Err"][index].into(), held.pop()))
                });
            }
            Type::Enum(of) => {
                return by_variant(&|index, held| {
                    let name = &of.variants[index].name;
                    match payload(name, &of.variants[index].fields, held) {
                        Some(member) if self.is_bare(&member) => self.split(&member, test),
                        payload => test(View::Variant(name.clone(), payload)),
                    }
                });
            }
            Type::Record(of) => {
                let names: Option<Vec<_>> = of.fields.iter().map(|it| it.name.clone()).collect();
                match (names, parts(value)) {
                    (Some(names), parts) => {
                        View::Record(of.name.clone(), names.into_iter().zip(parts).collect())
                    }
                    (None, parts) if parts.len() == 1 => return self.split(&parts[0], test),
                    (None, parts) => View::Tuple(parts),
                }
            }
            Type::Tuple(types) if types.is_empty() => View::Null,
            Type::Tuple(_) => View::Tuple(parts(value)),
            Type::Bool => View::Bool(own),
            Type::Int | Type::Fixed(_) => View::Int(own),
            Type::Char => View::Text(make(vec![own], &Type::text())),
            Type::Float(_) => View::Float(own),
            Type::List(ListKind::Text, _) => View::Text(own),
            Type::List(ListKind::Bytes, _) => View::Bytes(own),
            Type::List(ListKind::List, _) => View::List(own),
            Type::List(ListKind::Set, _) => View::Set(own),
            Type::List(ListKind::Map, _) => View::Map(own),
        })
    }

    pub fn unknown(self, reason: impl Into<String>) -> Expr {
        unknown(reason, &self.unreachable.ty)
    }

    fn is_bare(self, payload: &Expr) -> bool {
        let is_object = |of: &RecordType| of.fields.iter().all(|it| it.name.is_some());
        self.is_dynamic && !matches!(&payload.ty, Type::Record(of) if is_object(of))
    }
}

impl View {
    pub fn builtin_type(&self) -> Option<BuiltinType> {
        Some(match self {
            Self::Bool(_) => BuiltinType::Bool,
            Self::Int(_) => BuiltinType::Int,
            Self::Float(_) => BuiltinType::Float,
            Self::Text(_) => BuiltinType::Text,
            Self::Bytes(_) => BuiltinType::Bytes,
            Self::List(_) | Self::Tuple(_) => BuiltinType::List,
            Self::Set(_) => BuiltinType::Set,
            Self::Map(_) => BuiltinType::Map,
            _ => return None,
        })
    }
}

/// A variant's fields as one value. It exists only while the test is written, as its parts are
/// taken out again.
fn payload(name: &str, fields: &[Field], mut held: Vec<Expr>) -> Option<Expr> {
    if matches!(fields, [] | [Field { name: None, .. }]) {
        return held.pop();
    }
    let of = RecordType {
        name: name.into(),
        fields: fields.to_vec(),
    };
    Some(make(held, &Type::Record(Arc::new(of))))
}

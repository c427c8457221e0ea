//! [`Type`]: what an annotation means, as far as values can be made for it.

use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// It has no annotation, or one that says nothing.
    Any,
    /// It holds the annotation's text.
    Unsupported(String),
    Null,
    Undefined,
    Boolean,
    Number,
    BigInt,
    Text,
    Date,
    Literal(Literal),
    /// `Buffer` or a typed array, by the name of its class.
    TypedArray(String),
    Array(Box<Type>),
    Set(Box<Type>),
    Map(Box<[Type; 2]>),
    /// A plain object that serves as a map.
    Dictionary(Box<[Type; 2]>),
    Tuple(Vec<Type>),
    Object(Vec<Field>),
    /// An object of the class in this file, with its constructor's parameters.
    Instance(PathBuf, Vec<Field>),
    /// Without members, it is `never`.
    Union(Vec<Type>),
    /// The key of a declared type in a [`Table`].
    Named(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    /// The name of an enum's member, else the value as text.
    pub name: String,
    pub value: Json,
    pub is_member: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub of: Type,
    pub is_optional: bool,
}

impl Literal {
    pub fn of(value: Json) -> Self {
        let name = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        Self {
            name,
            value,
            is_member: false,
        }
    }
}

/// The declared types that have been read. A key is the type's name, and then `#2` and so on for
/// namesakes and for other type arguments.
#[derive(Default)]
pub struct Table(pub BTreeMap<String, Type>);

/// The name that the source gives the type of this key.
pub fn name_of(key: &str) -> &str {
    key.split('#').next().unwrap_or(key)
}

impl Table {
    /// Follows names. One that is still being read stays a name.
    pub fn resolved<'t>(&'t self, mut of: &'t Type) -> &'t Type {
        for _ in 0..=self.0.len() {
            match of {
                Type::Named(key) if self.0.contains_key(key) => of = &self.0[key],
                _ => break,
            }
        }
        of
    }

    /// The distinct members of a union and of the unions in it. Any other type is its own member.
    pub fn members(&self, of: &Type) -> Vec<Type> {
        let mut waiting = vec![of];
        let mut seen = Vec::new();
        let mut members = Vec::new();
        while let Some(next) = waiting.pop() {
            if seen.contains(&next) {
                continue;
            }
            seen.push(next);
            match self.resolved(next) {
                Type::Union(inner) => waiting.extend(inner.iter().rev()),
                Type::Object(_) | Type::Instance(..) => members.push(next.clone()),
                plain if members.contains(plain) => {}
                Type::Array(_) | Type::Dictionary(_) | Type::Tuple(_) => members.push(next.clone()),
                plain => members.push(plain.clone()),
            }
        }
        members
    }

    pub fn fields<'t>(&'t self, of: &'t Type) -> Option<&'t [Field]> {
        match self.resolved(of) {
            Type::Object(fields) => Some(fields),
            _ => None,
        }
    }

    /// The names that a union of literals allows as keys.
    pub fn keys(&self, of: &Type) -> Option<Vec<String>> {
        let key = |member| match member {
            Type::Literal(literal) => Some(Literal::of(literal.value).name),
            _ => None,
        };
        self.members(of).into_iter().map(key).collect()
    }
}

/// The fields of `base`, with those of `own` in place of their namesakes.
pub fn merged(base: &[Field], own: &[Field]) -> Vec<Field> {
    let kept = base
        .iter()
        .filter(|it| own.iter().all(|other| other.name != it.name));
    kept.chain(own).cloned().collect()
}

pub fn intersection(table: &Table, parts: &[Type]) -> Option<Type> {
    // A brand, as in `string & { __brand: "Id" }`, leaves no trace in the value.
    let is_plain =
        |it: &&Type| matches!(table.resolved(it), Type::Text | Type::Number | Type::BigInt);
    if let Some(plain) = parts.iter().find(is_plain) {
        return Some(plain.clone());
    }
    let mut objects = vec![Vec::new()];
    for part in parts {
        let mut longer = Vec::new();
        for member in table.members(part) {
            let fields = table.fields(&member)?;
            longer.extend(objects.iter().map(|base| merged(base, fields)));
        }
        objects = longer;
    }
    let mut members = Vec::from_iter(objects.into_iter().map(Type::Object));
    Some(if members.len() == 1 {
        members.remove(0)
    } else {
        Type::Union(members)
    })
}

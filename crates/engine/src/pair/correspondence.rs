//! Says which parts of two types stand for each other: fields, variants, members of unions and
//! wrappers.
//!
//! The domain's intersection and the projections must decide this alike, or a side would get an
//! input that it cannot read. So both ask here.

use twinfuzz_value::{EnumShape, Shape, Value, VariantShape, same_name, same_words};

/// The built-in types, after which the members of a union are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinType {
    Bool,
    Int,
    Float,
    Text,
    Bytes,
    List,
    Set,
    Map,
}

impl BuiltinType {
    /// The type that a variant is named after, in any of the usual spellings.
    pub fn named(name: &str) -> Option<Self> {
        const NAMES: [(BuiltinType, &[&str]); 8] = [
            (BuiltinType::Bool, &["bool", "boolean"]),
            (BuiltinType::Int, &["int", "integer"]),
            (BuiltinType::Float, &["float", "double", "number"]),
            (BuiltinType::Text, &["str", "string", "text"]),
            (BuiltinType::Bytes, &["bytes", "bytearray"]),
            (BuiltinType::List, &["list", "tuple", "array", "vec"]),
            (BuiltinType::Set, &["set", "frozenset"]),
            (BuiltinType::Map, &["dict", "map", "object"]),
        ];
        let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        NAMES
            .iter()
            .find(|(_, names)| is_among(names))
            .map(|(kind, _)| *kind)
    }

    pub fn of_value(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Bool(_) => Self::Bool,
            Value::Int(_) | Value::Big(_) => Self::Int,
            Value::Float(_) => Self::Float,
            Value::Text(_) => Self::Text,
            Value::Bytes(_) => Self::Bytes,
            Value::List(_) => Self::List,
            Value::Set(_) => Self::Set,
            Value::Map(_) => Self::Map,
            _ => return None,
        })
    }

    pub fn of(shape: &Shape) -> Option<Self> {
        Some(match shape.resolved() {
            Shape::Bool => Self::Bool,
            Shape::Int(_) => Self::Int,
            Shape::Float(_) => Self::Float,
            Shape::Text(_) => Self::Text,
            Shape::Bytes(_) => Self::Bytes,
            Shape::List(..) | Shape::Tuple(_) => Self::List,
            Shape::Set(..) => Self::Set,
            Shape::Map(..) => Self::Map,
            _ => return None,
        })
    }
}

/// The type of a variant that is a built-in member of a union, as `int` is of `int | str`. Such a
/// variant has a lower-case name, and its side takes the bare payload for it.
pub fn union_member(variant: &VariantShape) -> Option<BuiltinType> {
    let named = BuiltinType::named(&variant.name)?;
    let held = BuiltinType::of(variant.payload.as_ref()?)?;
    let is_member = named == held && variant.name.chars().all(char::is_lowercase);
    is_member.then_some(named)
}

/// The member of a union that takes what `other` takes, with its index and payload.
pub fn member_for<'a>(union: &'a EnumShape, other: &Shape) -> Option<(usize, &'a Shape)> {
    // The types that will do if the union has no member of the same type.
    let near: &[BuiltinType] = match BuiltinType::of(other) {
        Some(BuiltinType::Int) => &[BuiltinType::Float],
        Some(BuiltinType::Float) => &[BuiltinType::Int],
        Some(BuiltinType::Text) => &[BuiltinType::Bytes],
        Some(BuiltinType::Bytes) => &[BuiltinType::Text, BuiltinType::List],
        Some(BuiltinType::List) => &[BuiltinType::Bytes, BuiltinType::Set],
        Some(BuiltinType::Set) => &[BuiltinType::List],
        _ => &[],
    };
    let member = |kind: &BuiltinType| {
        union
            .variants
            .iter()
            .position(|variant| union_member(variant) == Some(*kind))
    };
    let at = BuiltinType::of(other).iter().chain(near).find_map(member)?;
    Some((at, union.variants[at].payload.as_ref()?))
}

/// For each of `ours`, the index of its own partner in `theirs`. Earlier tests have the first pick.
fn pair_up<T>(ours: &[T], theirs: &[T], tests: &[fn(&T, &T) -> bool]) -> Vec<Option<usize>> {
    let mut partners = vec![None; ours.len()];
    let mut taken = vec![false; theirs.len()];
    for test in tests {
        for (our, partner) in ours.iter().zip(&mut partners) {
            if partner.is_some() {
                continue;
            }
            *partner = (0..theirs.len()).find(|&at| !taken[at] && test(our, &theirs[at]));
            if let Some(at) = *partner {
                taken[at] = true;
            }
        }
    }
    partners
}

/// For each of `ours`, the index of the same name in `theirs`. An exact match comes before one that
/// ignores case and underscores.
pub fn pair_fields<T: AsRef<str>>(ours: &[T], theirs: &[T]) -> Vec<Option<usize>> {
    pair_up(
        ours,
        theirs,
        &[
            |a, b| a.as_ref() == b.as_ref(),
            |a, b| same_name(a.as_ref(), b.as_ref()),
        ],
    )
}

/// For each of our variants, the index of its partner among theirs.
pub fn pair_variants(ours: &EnumShape, theirs: &EnumShape) -> Vec<Option<usize>> {
    /// `Literal["read-only"]` is `ReadOnly`.
    fn spells(a: &VariantShape, b: &VariantShape) -> bool {
        matches!(&a.stands_for, Some(Value::Text(text)) if same_words(text, &b.name))
    }
    /// Two enums may number different things alike, so numbers match only where one is its own
    /// name.
    fn same_value(a: &VariantShape, b: &VariantShape) -> bool {
        let is_text = matches!(a.stands_for, Some(Value::Text(_)));
        a.stands_for == b.stands_for && (is_text || is_literal_number(a) || is_literal_number(b))
    }
    fn same_member(a: &VariantShape, b: &VariantShape) -> bool {
        union_member(a).is_some() && union_member(a) == b.payload.as_ref().and_then(BuiltinType::of)
    }
    /// JavaScript's `number` also serves as an integer.
    fn same_number(a: &VariantShape, b: &VariantShape) -> bool {
        let held = b.payload.as_ref().and_then(BuiltinType::of);
        &*a.name == "number" && union_member(a).is_some() && held == Some(BuiltinType::Int)
    }
    pair_up(
        &ours.variants,
        &theirs.variants,
        &[
            |a, b| a.name == b.name,
            |a, b| same_name(&a.name, &b.name),
            |a, b| spells(a, b) || spells(b, a),
            same_value,
            |a, b| same_member(a, b) || same_member(b, a),
            |a, b| same_number(a, b) || same_number(b, a),
        ],
    )
}

/// Whether the variant is named after its own number, as the members of `Literal[1, 2]` are.
pub fn is_literal_number(variant: &VariantShape) -> bool {
    let number = variant.stands_for.as_ref().and_then(Value::to_bigint);
    number.is_some() && number == variant.name.parse().ok()
}

/// What a side that takes `plain`, and no enum, gets for a unit variant.
pub fn stand_in(variant: &VariantShape, plain: &Shape) -> Option<Value> {
    let text = match &variant.stands_for {
        Some(Value::Text(text)) => text.clone(),
        _ => variant.name.to_string(),
    };
    let value = match plain {
        Shape::Text(_) | Shape::Any => Value::Text(text),
        Shape::Bytes(_) => Value::Bytes(text.into_bytes()),
        _ => variant.stands_for.clone()?,
    };
    (variant.payload.is_none() && plain.contains(&value)).then_some(value)
}

/// The only field of `record`, if `other` is like that field rather than like the record:
/// `Id(value: int)` with `u32`.
pub fn wrapped_field<'a>(record: &'a Shape, other: &Shape) -> Option<&'a Shape> {
    let Shape::Record(of, fields) = record else {
        return None;
    };
    let [field] = fields.as_slice() else {
        return None;
    };
    let like_the_field = match (field.resolved(), other.resolved()) {
        (Shape::Record(inner, _), Shape::Record(other, _)) => {
            let fit = |fields: &[String]| !pair_fields(&other.fields, fields).contains(&None);
            !fit(&of.fields) && fit(&inner.fields)
        }
        (Shape::Map(..), Shape::Map(..)) => true,
        (Shape::Option(_), Shape::Option(content)) => {
            !matches!(content.resolved(), Shape::Record(..))
        }
        (_, Shape::Tuple(parts)) => parts.len() != 1,
        (_, Shape::Any | Shape::Record(..) | Shape::Map(..) | Shape::Option(_)) => false,
        _ => true,
    };
    like_the_field.then_some(field)
}

/// Whether a payload holds nothing, as a dataclass without fields: it then matches a unit variant.
pub fn is_empty_payload(payload: &Shape) -> bool {
    match payload.resolved() {
        Shape::Record(_, parts) | Shape::Tuple(parts) => parts.is_empty(),
        other => matches!(other, Shape::Unit),
    }
}

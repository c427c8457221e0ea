//! Spells a shape as a type of one language, for the code that a report suggests.

use super::wording::type_name;
use twinfuzz_side::Language;
use twinfuzz_value::{Length, Shape};

/// A type of `language` that takes `shape`. Where the shape says nothing it is text, from which
/// most things parse.
pub fn of_shape(language: &Language, shape: &Shape) -> String {
    let types = &language.syntax.types;
    let fill = |form: &str, inner: &Shape| form.replacen('$', &of_shape(language, inner), 1);
    match shape {
        Shape::Unit => types.unit.into(),
        Shape::Bool => types.boolean.into(),
        Shape::Int(range) => (types.integer)(range),
        Shape::Float(_) => types.float.into(),
        Shape::Text(rule) if rule.length == (Length { min: 1, max: 1 }) => types.character.into(),
        Shape::Any | Shape::Unsupported(_) | Shape::Text(_) => types.text.into(),
        Shape::Bytes(_) => types.bytes.into(),
        Shape::List(item, _) | Shape::Set(item, _) => fill(types.list, item),
        Shape::Map(entry, _) => fill(&fill(types.map, &entry.0), &entry.1),
        Shape::Option(inner) => fill(types.option, inner),
        Shape::Omittable(inner) => of_shape(language, inner),
        Shape::Record(_, parts) if parts.len() == 1 => of_shape(language, &parts[0]),
        // A record matches a tuple, which needs no definition.
        Shape::Tuple(parts) | Shape::Record(_, parts) => {
            let parts: Vec<_> = parts.iter().map(|part| of_shape(language, part)).collect();
            types.tuple.replace('$', &parts.join(types.tuple_separator))
        }
        Shape::Enum(of) if of.variants.iter().all(|variant| variant.payload.is_none()) => {
            types.text.into()
        }
        Shape::Enum(_) | Shape::Link(_) => type_name(shape).unwrap_or("Choice").to_owned(),
    }
}

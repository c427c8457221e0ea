//! Shapes in words, for the report's domain and for errors.

use std::fmt::Display;
use twinfuzz_value::{FloatRange, Length, Shape, TextRule};

/// The name of a record or an enum that has one.
pub fn type_name(shape: &Shape) -> Option<&str> {
    match shape {
        Shape::Record(of, _) => Some(&of.name),
        Shape::Enum(shape) => Some(&shape.name),
        Shape::Link(link) => Some(&link.name),
        _ => None,
    }
    .map(String::as_str)
    .filter(|name| !name.is_empty())
}

pub fn describe(shape: &Shape) -> String {
    let list = |parts: Vec<String>| parts.join(", ");
    let named = |body: String| {
        type_name(shape).map_or_else(|| body.clone(), |name| format!("{name} {body}"))
    };
    match shape {
        Shape::Any => "of no stated type".into(),
        Shape::Unsupported(name) => name.clone(),
        Shape::Link(link) => link.name.clone(),
        Shape::Unit => "null".into(),
        Shape::Bool => "bool".into(),
        Shape::Int(range) => format!("int{}", bounds(range.min.as_ref(), range.max.as_ref())),
        Shape::Float(range) => float(*range),
        Shape::Text(rule) => text(rule),
        Shape::Bytes(length) => format!("bytes{}", counted(*length)),
        Shape::List(item, length) => format!("list[{}]{}", describe(item), counted(*length)),
        Shape::Set(item, length) => format!("set[{}]{}", describe(item), counted(*length)),
        Shape::Map(entry, length) => format!(
            "map[{}, {}]{}",
            describe(&entry.0),
            describe(&entry.1),
            counted(*length)
        ),
        Shape::Tuple(parts) => format!("({})", list(parts.iter().map(describe).collect())),
        Shape::Option(content) => format!("{} or null", describe(content)),
        Shape::Omittable(inner) => format!("{}, or left out", describe(inner)),
        Shape::Record(..) => named(format!("{{{}}}", list(fields(shape)))),
        Shape::Enum(shape) => {
            let variants = shape.variants.iter().map(|variant| match &variant.payload {
                Some(payload) => format!("{}({})", variant.name, describe(payload)),
                None => variant.name.to_string(),
            });
            format!("({})", variants.collect::<Vec<_>>().join(" | "))
        }
    }
}

/// Each field of a record, as `name: shape`.
pub fn fields(record: &Shape) -> Vec<String> {
    let Shape::Record(of, parts) = record else {
        return Vec::new();
    };
    of.fields
        .iter()
        .zip(parts)
        .map(|(name, part)| format!("{name}: {}", describe(part)))
        .collect()
}

fn bounds(min: Option<impl Display>, max: Option<impl Display>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!(" {min}..={max}"),
        (Some(min), None) => format!(" >= {min}"),
        (None, Some(max)) => format!(" <= {max}"),
        (None, None) => String::new(),
    }
}

fn counted(length: Length) -> String {
    match length {
        Length::ANY => String::new(),
        Length { min, max } if min == max => format!(" of length {min}"),
        Length { min, max } => {
            format!(
                " of length{}",
                bounds((min > 0).then_some(min), (max < usize::MAX).then_some(max))
            )
        }
    }
}

fn float(range: FloatRange) -> String {
    let largest = if range.single {
        f32::MAX.into()
    } else {
        f64::MAX
    };
    let is_extreme = |bound: &f64| bound.abs() == largest;
    let finite = if range.min.iter().chain(&range.max).any(is_extreme) {
        "finite "
    } else {
        ""
    };
    let [min, max] = [range.min, range.max].map(|bound| {
        bound
            .filter(|bound| !is_extreme(bound))
            .map(|bound| format!("{bound:?}"))
    });
    format!(
        "{finite}{}{}",
        if range.single {
            "32-bit float"
        } else {
            "float"
        },
        bounds(min, max)
    )
}

fn text(rule: &TextRule) -> String {
    let kind = match rule.format {
        Some(format) => format!("{format:?}").to_lowercase() + &counted(rule.length),
        None if rule.length == (Length { min: 1, max: 1 }) => "char".into(),
        None => format!("text{}", counted(rule.length)),
    };
    rule.pattern.as_ref().map_or_else(
        || kind.clone(),
        |pattern| format!("{kind} matching '{}'", pattern.source),
    )
}

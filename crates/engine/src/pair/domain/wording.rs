//! Shapes in words, for the report's domain and for errors.

use std::fmt::Display;
use twinfuzz_value::{FloatRange, Length, Shape, TextRule};

/// The name of a record or an enum that has one.
pub fn type_name(shape: &Shape) -> Option<&str> {
    let name = match shape {
        Shape::Record(of, _) => &of.name,
        Shape::Enum(shape) => &shape.name,
        Shape::Link(link) => &link.name,
        _ => return None,
    };
    if name.is_empty() { None } else { Some(name) }
}

/// A shape as users read it, such as `list[int 0..=255] of length 2`.
pub fn describe(shape: &Shape) -> String {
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
        Shape::Tuple(parts) => {
            let parts: Vec<_> = parts.iter().map(describe).collect();
            format!("({})", parts.join(", "))
        }
        Shape::Option(content) => format!("{} or null", describe(content)),
        Shape::Omittable(inner) => format!("{}, or left out", describe(inner)),
        Shape::Record(..) => {
            let fields = fields(shape).join(", ");
            match type_name(shape) {
                Some(name) => format!("{name} {{{fields}}}"),
                None => format!("{{{fields}}}"),
            }
        }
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
    let kind = if range.single {
        "32-bit float"
    } else {
        "float"
    };
    format!("{finite}{kind}{}", bounds(min, max))
}

fn text(rule: &TextRule) -> String {
    let kind = match rule.format {
        Some(format) => format!("{format:?}").to_lowercase() + &counted(rule.length),
        None if rule.length == (Length { min: 1, max: 1 }) => "char".into(),
        None => format!("text{}", counted(rule.length)),
    };
    match &rule.pattern {
        Some(pattern) => format!("{kind} matching '{}'", pattern.source),
        None => kind,
    }
}

//! Tests of values against shapes: worked examples, and properties of seeded random shapes.

mod json;
mod properties;
mod shapes;

use crate::{
    EnumShape, IntRange, Json, Length, Pattern, RecordType, Shape, TextRule, Value, VariantShape,
};
use std::sync::Arc;

fn int() -> Shape {
    Shape::Int(IntRange::default())
}

fn int_between(min: i128, max: i128) -> Shape {
    Shape::Int(IntRange {
        min: Some(min.into()),
        max: Some(max.into()),
    })
}

fn at_least(min: usize) -> Length {
    Length { min, ..Length::ANY }
}

fn text(length: Length, pattern: Option<&str>) -> Shape {
    let pattern = pattern.map(|source| Pattern::new(source).unwrap());
    Shape::Text(TextRule {
        length,
        pattern,
        format: None,
    })
}

fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item), Length::ANY)
}

fn option(content: Shape) -> Shape {
    Shape::Option(Box::new(content))
}

fn map(key: Shape, value: Shape) -> Shape {
    Shape::Map(Box::new((key, value)), Length::ANY)
}

fn record<const N: usize>(fields: [(&str, Shape); N]) -> Shape {
    let (fields, shapes) = fields
        .into_iter()
        .map(|(name, shape)| (name.to_owned(), shape))
        .unzip();
    Shape::Record(
        Arc::new(RecordType {
            name: "Record".into(),
            fields,
        }),
        shapes,
    )
}

fn enumeration<const N: usize>(variants: [(&str, Option<Shape>); N]) -> Shape {
    let variants = variants.map(|(name, payload)| VariantShape {
        name: name.into(),
        payload,
        stands_for: None,
    });
    Shape::Enum(EnumShape {
        name: "Enum".into(),
        variants: variants.into(),
    })
}

/// The member of `shape` that `json` stands for.
#[track_caller]
fn member(shape: &Shape, json: &str) -> Value {
    shape.read_json(&Json::parse(json).unwrap()).unwrap()
}

//! Tests of the whole reader: text goes in, and inputs or refusals come out. They need no solver;
//! the outputs are model-written. `tests/cli/counterexamples` has the tests with real solvers.
//!
//! The snapshots are in `snapshots/`. To update them, run the tests with `INSTA_UPDATE=always` and
//! read the diff.

mod binding;
mod lean;
mod refusals;
mod smtlib;
mod spelling;
mod z3py;

use crate::{Candidate, Entry, Reader, Reading};
use std::fmt::Write;
use std::sync::{Arc, LazyLock};
use twinfuzz_value::{
    EnumShape, FloatRange, IntRange, Length, RecordType, Shape, TextFormat, TextRule, Value,
    VariantShape,
};

fn int() -> Shape {
    Shape::Int(IntRange::default())
}

fn int_between(min: i32, max: i32) -> Shape {
    Shape::Int(IntRange {
        min: Some(min.into()),
        max: Some(max.into()),
    })
}

fn float() -> Shape {
    Shape::Float(FloatRange::default())
}

fn text(format: Option<TextFormat>) -> Shape {
    Shape::Text(TextRule {
        length: Length::ANY,
        pattern: None,
        format,
    })
}

fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item), Length::ANY)
}

fn set(item: Shape) -> Shape {
    Shape::Set(Box::new(item), Length::ANY)
}

fn record<const N: usize>(fields: [(&str, Shape); N]) -> Shape {
    let (fields, shapes) = fields
        .into_iter()
        .map(|(name, shape)| (name.to_owned(), shape))
        .unzip();
    Shape::Record(
        Arc::new(RecordType {
            name: String::new(),
            fields,
        }),
        shapes,
    )
}

/// A domain in which every parameter has a default, so that an input holds just those that a model
/// binds.
fn omittable<const N: usize>(parameters: [(&str, Shape); N]) -> Shape {
    record(parameters.map(|(name, shape)| (name, Shape::Omittable(Box::new(shape)))))
}

fn enumeration<const N: usize>(name: &str, variants: [(&str, Option<Shape>); N]) -> Shape {
    let variants = variants.map(|(name, payload)| VariantShape {
        name: name.into(),
        payload,
        stands_for: None,
    });
    Shape::Enum(EnumShape {
        name: name.into(),
        variants: variants.into(),
    })
}

/// A parameter of every kind.
static DOMAIN: LazyLock<Shape> = LazyLock::new(|| {
    let tier = enumeration("Tier", [("basic", None), ("gold", None)]);
    let order = record([("qty", int()), ("tier", tier.clone())]);
    let circle = record([("radius", int())]);
    let rect = record([("width", int()), ("height", int())]);
    let letter = TextRule {
        length: Length { min: 1, max: 1 },
        pattern: None,
        format: None,
    };
    omittable([
        ("x", int()),
        ("unit_price", int()),
        ("narrow", int_between(-128, 127)),
        ("wide", int_between(-32768, 32767)),
        ("flag", Shape::Bool),
        ("rate", float()),
        ("gain", float()),
        (
            "single",
            Shape::Float(FloatRange {
                single: true,
                ..FloatRange::default()
            }),
        ),
        ("label", text(None)),
        ("letter", Shape::Text(letter)),
        ("data", Shape::Bytes(Length::ANY)),
        ("xs", list(int())),
        ("xs_len", int()),
        ("coupon", Shape::Option(Box::new(int()))),
        ("pair", Shape::Tuple(vec![int(), Shape::Bool])),
        ("triple", Shape::Tuple(vec![int(), int(), Shape::Bool])),
        ("order", order.clone()),
        ("orders", list(order)),
        ("level", tier.clone()),
        (
            "shape",
            enumeration("Shape", [("Circle", Some(circle)), ("Rect", Some(rect))]),
        ),
        (
            "either",
            enumeration("", [("int", Some(int())), ("str", Some(text(None)))]),
        ),
        ("seen", set(int())),
        ("levels", set(tier)),
        ("flags", set(Shape::Bool)),
        (
            "prices",
            Shape::Map(Box::new((text(None), int())), Length::ANY),
        ),
        ("amount", text(Some(TextFormat::Decimal))),
        ("share", text(Some(TextFormat::Fraction))),
    ])
});

fn reader(domain: &Shape) -> Reader<'_> {
    Reader {
        domain,
        scale: None,
        variables: &[],
    }
}

fn entries(reader: Reader, output: impl AsRef<[u8]>) -> Vec<Entry> {
    reader.read("output", output.as_ref()).unwrap()
}

/// What the only answer in `output` reads as.
#[track_caller]
fn reading(reader: Reader, output: impl AsRef<[u8]>) -> Reading {
    let mut entries = entries(reader, output);
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0).reading
}

#[track_caller]
fn candidate(reader: Reader, output: impl AsRef<[u8]>) -> Candidate {
    match reading(reader, output) {
        Reading::Input(candidate) => candidate,
        refusal => panic!("{refusal:?}"),
    }
}

/// Each output holds one answer, which must read as the JSON beside it.
#[track_caller]
fn assert_read(domain: &Shape, cases: &[(&str, &str)]) {
    for (output, expected) in cases {
        assert_eq!(
            candidate(reader(domain), output).input.to_json(),
            *expected,
            "{output}"
        );
    }
}

/// Each output, followed by all that was read from it, for a snapshot.
fn transcript(outputs: &[&str]) -> String {
    let mut text = String::new();
    for output in outputs {
        writeln!(text, "{}", output.trim_end()).unwrap();
        for entry in entries(reader(&DOMAIN), output) {
            match entry.reading {
                Reading::Input(candidate) => describe(&candidate, &mut text),
                refusal => writeln!(text, "  => {refusal:?}").unwrap(),
            }
        }
        text.push('\n');
    }
    text
}

fn describe(candidate: &Candidate, text: &mut String) {
    writeln!(text, "  => {}", candidate.input.to_json()).unwrap();
    let neighbours = candidate.neighbours.iter().map(Value::to_json).collect();
    // Whole parameters are left out of nearly every model.
    let mut defaulted = candidate.defaulted.clone();
    defaulted.retain(|path| path.contains(['.', '[']));
    for (label, items) in [
        ("neighbour", &neighbours),
        ("rounded", &candidate.rounded),
        ("defaulted", &defaulted),
        ("note", &candidate.notes),
    ] {
        for item in items {
            writeln!(text, "     {label}: {item}").unwrap();
        }
    }
}

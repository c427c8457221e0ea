//! The JSON parser, the forms that are read besides our own, and streams of documents.

use super::{enumeration, int, int_between, list, map, member, option, record};
use crate::{Documents, FloatRange, Json, Length, MisfitKind, Shape, decoded};
use twinfuzz_base::error::{Error, Result};

#[test]
fn the_parser_keeps_every_digit_and_the_order_of_keys() {
    let text = r#"{"b":123456789012345678901234567890123456789012,"a":[1.50,"é\n"]}"#;
    assert_eq!(
        serde_json::to_string(&Json::parse(text).unwrap()).unwrap(),
        text
    );
}

#[test]
fn the_parser_says_where_a_text_is_malformed_and_whether_it_only_met_a_limit() {
    for (text, offset) in [
        ("[1,]", 3),
        ("01", 1),
        ("{a:1}", 1),
        ("1.", 2),
        (r#"["\ud800"]"#, 1),
    ] {
        let error = Json::parse(text).unwrap_err();
        assert_eq!((error.offset, error.is_limit), (offset, false), "{text}");
    }
    for text in ["[".repeat(10_000), "1".repeat(100_001)] {
        assert!(Json::parse(&text).unwrap_err().is_limit);
    }
}

#[test]
fn what_python_and_serde_write_is_read_as_our_own_form() {
    let float = |single| {
        Shape::Float(FloatRange {
            single,
            ..FloatRange::default()
        })
    };
    let union = enumeration([("int", Some(int())), ("float", Some(float(false)))]);
    let point = record([("unit_x", int())]);
    for (shape, theirs, ours) in [
        (int(), "3.0", "3"),
        (float(false), "-Infinity", r#""-Infinity""#),
        (float(false), "1e300", "1.0e300"),
        (float(true), "0.1", "0.10000000149011612"),
        (Shape::Bytes(Length::ANY), r#""é""#, "[195,169]"),
        (option(int()), r#"{"Some":1}"#, "1"),
        (
            option(option(int())),
            r#"{"Some":null}"#,
            r#"{"Some":null}"#,
        ),
        (map(int(), int()), "[[1,2]]", r#"{"1":2}"#),
        (map(list(int()), int()), r#"{"[1]":2}"#, "[[[1],2]]"),
        (point.clone(), "[1]", r#"{"unit_x":1}"#),
        (point, r#"{"unitX":1}"#, r#"{"unit_x":1}"#),
        (union.clone(), "1", r#"{"int":1}"#),
        (union, "1.5", r#"{"float":1.5}"#),
    ] {
        assert_eq!(member(&shape, theirs).to_json(), ours);
    }
}

#[test]
fn a_misfit_has_its_kind_and_its_path() {
    use MisfitKind::{OutOfDomain, WrongForm};
    let shape = record([("rules", list(record([("rank", int_between(0, 9))])))]);
    for (json, kind, path) in [
        (
            r#"{"rules":[[1],{"rank":10}]}"#,
            OutOfDomain,
            "rules[1].rank",
        ),
        (r#"{"rules":[{"rank":"1"}]}"#, WrongForm, "rules[0].rank"),
        (r#"{"rules":[{}]}"#, WrongForm, "rules[0]"),
        (r#"{"rules":[],"Rules":[]}"#, WrongForm, ""),
        (r#"{"rules":[],"other":1}"#, WrongForm, ""),
    ] {
        let misfit = shape.read_json(&Json::parse(json).unwrap()).unwrap_err();
        assert_eq!((misfit.kind, &*misfit.path), (kind, path), "{json}");
    }
}

/// The line on which each document starts.
fn starting_lines(bytes: &[u8]) -> Result<Vec<usize>> {
    let mut documents = Documents::new("inputs", decoded(bytes));
    let mut lines = Vec::new();
    while let Some((line, _)) = documents.read()? {
        lines.push(line);
    }
    Ok(lines)
}

#[test]
fn documents_stand_on_lines_or_in_arrays() {
    let text = "\u{feff}{}\n\n{\n\"a\": 1\n}\n[{},\n{}]";
    assert_eq!(starting_lines(text.as_bytes()).unwrap(), [1, 3, 6, 7]);
    for bytes in [&b"{}\n[{}"[..], b"{}\n1", b"{}\n{\"a\":\n", b"{}\n\xff"] {
        let error = starting_lines(bytes).unwrap_err();
        assert!(matches!(error, Error::Malformed { line: 2, .. }), "{error}");
    }
}

#[test]
fn a_document_may_cross_the_end_of_the_window_at_any_byte() {
    let document = r#"{"é😀":-Infinity,"b":1.5e3}"#;
    for inside in 0..=document.len() {
        let text = " ".repeat((64 << 10) - inside) + document + "\n{}";
        assert_eq!(starting_lines(text.as_bytes()).unwrap(), [1, 2]);
    }
}

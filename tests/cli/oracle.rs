//! When two outcomes agree, as real sides report them. The rules themselves are tested row by row
//! in crates/engine/src/oracle/tests.rs.

use crate::support::{Project, Report};
use serde_json::json;

const PRELUDE: &str = "
from collections import namedtuple
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
Point = namedtuple('Point', 'x_pos y_pos')
Circle, Square = namedtuple('Circle', 'size'), namedtuple('Square', 'size')
Level, State = IntEnum('Level', 'LOW HIGH'), Enum('State', {'ON_HOLD': 'on-hold'}, type=str)
def fail(error): raise error
";

/// Replays one input for each row of two Python expressions.
fn replay(rows: &[(&str, &str, bool)], compare: &str) -> Report {
    let project = Project::new(&[]);
    for (file, column) in [("old.py", 0), ("new.py", 1)] {
        let cases: String = rows
            .iter()
            .map(|row| format!("lambda: ({}), ", [row.0, row.1][column]))
            .collect();
        project.write(
            format!("harnesses/p/{file}"),
            format!("{PRELUDE}\ndef run(row: int):\n    return [{cases}][row]()\n"),
        );
    }
    let manifest =
        format!("format = 1\nupstream = 'old.py:run'\nport = 'new.py:run'\n[compare]\n{compare}\n");
    project.write(
        "harnesses/p/pair.toml",
        format!(
            "{manifest}[inputs]\nrow = {{ min = 0, max = {} }}",
            rows.len() - 1
        ),
    );
    project.write(
        "rows.jsonl",
        (0..rows.len())
            .map(|row| format!("{{\"row\": {row}}}\n"))
            .collect::<String>(),
    );
    project.report("replay p --input rows.jsonl")
}

#[track_caller]
fn assert_rows(rows: &[(&str, &str, bool)], compare: &str) {
    let statuses = replay(rows, compare).column("replayed", "status");
    for (at, (upstream, port, agree)) in rows.iter().enumerate() {
        assert_eq!(
            statuses[at],
            if *agree { "agreed" } else { "confirmed" },
            "{upstream} against {port}"
        );
    }
}

#[test]
fn two_python_sides_agree_only_in_what_their_callers_cannot_tell_apart() {
    let rows = [
        ("1", "1.0", false),
        ("2**53 + 1", "float(2**53)", false),
        ("2**200", "float(2**200)", false),
        ("True", "1", false),
        ("Level.HIGH", "2", false),
        ("1", "Level.HIGH", false),
        ("{'on-hold': 1}", "{State.ON_HOLD: 1}", false),
        ("State.ON_HOLD", "'on_hold'", false),
        ("0.0", "-0.0", false),
        ("float('nan')", "-float('nan')", true),
        ("Decimal('1.50')", "Fraction(3, 2)", false),
        ("Decimal('0.1')", "0.1", false),
        ("Decimal('1E+2')", "100", false),
        ("Decimal('1.50')", "'1.50'", false),
        ("'a'", "b'a'", false),
        ("(1, 2)", "(x for x in [1, 2])", false),
        ("{1}", "[1]", false),
        ("None", "()", false),
        ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}", false),
        ("{'a': 1, 'b': 2}", "dict(a=1, b=2)", true),
        ("[(1, 2)]", "[[1, 2]]", false),
        ("map(abs, [1])", "(x for x in [1])", true),
        ("Decimal('1.5')", "Decimal('1.50')", false),
        ("{1, 9}", "{9, 1}", true),
        ("{'a_b': 1}", "{'aB': 1}", false),
        ("Point(1, 2)", "{'yPos': 2, 'xPos': 1}", false),
        ("Circle(1)", "Square(1)", false),
        ("Circle(1)", "{'size': 1}", false),
        ("Point(1, 2)", "{'x_pos': 1, 'xPos': 1}", false),
        (
            "{i: str(i) for i in range(999)}",
            "{i: str(i) for i in reversed(range(999))}",
            false,
        ),
    ];
    assert_rows(&rows, "");
}

#[test]
fn across_languages_values_compare_by_content() {
    // Each part of the result is of a type that a side must report in the right form.
    let python = "
def run(wrong: bool):
    items, keyed = (x for x in [1, 2]), {State.ON_HOLD: 1}
    return 2**200, Level.HIGH, keyed, Fraction(3, 2), Decimal('1E+2'), items, Point(1, 2)
";
    let rust = r#"
type Map = std::collections::BTreeMap<&'static str, u8>;
pub fn run(wrong: bool) -> (f64, u8, Map, f64, u8, (u8, u8), Map) {
    let point = [("yPos", 2), (if wrong { "zPos" } else { "xPos" }, 1)];
    (2f64.powi(200), 2, [("on-hold", 1)].into(), 1.5, 100, (1, 2), point.into())
}"#;
    let project = Project::new(&[
        ("up.py", &format!("{PRELUDE}{python}")),
        ("port.rs", rust),
        ("rows.json", r#"{"wrong": false} {"wrong": true}"#),
    ]);
    let report = project.report("replay up.py:run port.rs:run --input rows.json");
    assert_eq!(
        report.column("replayed", "status"),
        json!(["agreed", "confirmed"])
    );
}

#[test]
fn errors_of_one_language_must_be_the_same_unless_listed() {
    let rows = [
        ("fail(ValueError('a'))", "fail(ValueError('b'))", true),
        ("fail(ValueError())", "fail(TypeError())", false),
        ("fail(KeyError())", "fail(IndexError())", true),
        ("fail(KeyError())", "fail(OSError())", false),
        ("fail(KeyError())", "fail(KeyError())", false),
        ("fail(NameError())", "fail(NameError())", false),
        ("fail(ValueError())", "None", false),
    ];
    assert_rows(
        &rows,
        "errors = { KeyError = ['LookupError', 'IndexError'] }",
    );
}

#[test]
fn a_tolerance_is_for_floats_alone() {
    let rows = [
        ("[100.0]", "[100.9]", true),
        ("100.0", "102.0", false),
        ("1000", "1001", false),
    ];
    assert_rows(&rows, "floats = { relative = 0.01 }");
}

#[test]
fn unordered_frees_only_the_lists_that_it_names() {
    let rows = [
        ("[{'tags': [1, 2]}]", "[{'tags': [2, 1]}]", true),
        ("[{'tags': [1, 2]}]", "[{'tags': {2, 1}}]", true),
        ("[{'tags': [1, 1, 2]}]", "[{'tags': [1, 2, 2]}]", false),
        ("[{'ranks': [1, 2]}]", "[{'ranks': [2, 1]}]", false),
        ("[1, 2]", "[2, 1]", false),
        (
            "[{'tags': {'a': 1, 'b': 2}}]",
            "[{'tags': {'b': 2, 'a': 1}}]",
            true,
        ),
    ];
    assert_rows(&rows, "unordered = ['returned[].tags']");
}

#[test]
fn a_difference_points_at_its_first_place() {
    let report = replay(
        &[("[0, {'a': Point(1, 2)}]", "[0, {'a': Point(1, 3)}]", false)],
        "",
    );
    let place = json!({"path": "returned[1][\"a\"].y_pos", "upstream": 2, "port": 3});
    assert_eq!(
        report.column("differences", "first_difference"),
        json!([place])
    );
}

#[test]
fn rust_errors_compare_by_variant_and_the_fields_that_are_not_text() {
    let source = |fields: &str, arms: &str| {
        format!(
            "pub enum No {{ Late {{ {fields} }}, Early }}\n\
             pub fn run(x: u8) -> Result<u8, No> {{ match x {{ {arms} }} }}"
        )
    };
    let project = Project::new(&[("rows.json", r#"[{"x": 0}, {"x": 1}, {"x": 2}, {"x": 3}]"#)]);
    project.write(
        "up.rs",
        source(
            "by: u8, why: String",
            "_ => Err(No::Late { by: x, why: x.to_string() })",
        ),
    );
    project.write(
        "port.rs",
        source(
            "by: u64",
            "0 | 1 => Err(No::Late { by: 0 }), 2 => Err(No::Early), _ => panic!()",
        ),
    );
    let report = project
        .report("replay up.rs:run port.rs:run --input rows.json")
        .exits(1);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["agreed", "confirmed", "confirmed", "confirmed"])
    );
}

#[test]
fn only_arguments_that_a_call_changed_are_shown() {
    let code = "def old(xs: list[int], ys: list[int]): xs.sort()\n\
                def new(xs: list[int], ys: list[int]): pass";
    let project = Project::new(&[
        ("sides.py", code),
        ("given.json", r#"{"xs": [1, 0], "ys": [5]}"#),
    ]);
    let report = project
        .report("replay sides.py:old sides.py:new --input given.json")
        .exits(1);
    assert_eq!(
        report.column("replayed", "upstream"),
        json!([{"returned": null, "changed": {"xs": [0, 1]}}])
    );
    assert_eq!(
        report.column("replayed", "port"),
        json!([{"returned": null}])
    );
}

#[test]
fn a_commands_json_stands_for_what_json_lacks() {
    let answer = r#"[[2, 1], {"1": "NaN"}, [[[1, 2], true]], [104, 105], {"Circle": 3}]"#;
    let driver =
        format!("import sys\nfor _ in sys.stdin:\n    print('{{\"returned\": {answer}}}')\n");
    let port = r#"
use std::collections::{BTreeMap as Map, BTreeSet as Set};
pub enum Shape { Circle(u8) }
pub fn run(wide: bool) -> (Set<u8>, Map<u8, f64>, Map<(u8, u8), bool>, Vec<u8>, Shape) {
    let circle = Shape::Circle(3 + u8::from(wide));
    ([1, 2].into(), [(1, f64::NAN)].into(), [((1, 2), true)].into(), b"hi".into(), circle)
}"#;
    let manifest =
        "format = 1\nupstream = { command = ['python3', 'driver.py'] }\nport = 'port.rs:run'";
    let files = [
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/driver.py", &driver),
        ("harnesses/p/port.rs", port),
    ];
    assert_eq!(
        Project::new(&files)
            .report("fuzz")
            .column("differences", "input"),
        json!([{"wide": true}])
    );
}

//! "Parameters" and "The domain" in docs/values.md, row by row.

use crate::pair::fixture::{DYNAMIC, Source, TYPED, assemble, function, with};
use serde_json::json;
use twinfuzz_side::COMMAND;
use twinfuzz_value::Json;

/// The domain in words, then the id of each gap after a `†`. Or the first line of the error.
fn domain(sides: [Source; 2], settings: &str) -> String {
    match assemble(sides, settings) {
        Ok((pair, gaps)) => {
            let mut parts = vec![pair.domain_in_words().join("; ")];
            parts.extend(gaps.iter().map(|gap| gap.id(None)));
            parts.join(" † ")
        }
        Err(error) => error.to_string().lines().next().unwrap().to_owned(),
    }
}

/// A dynamic upstream and a typed port, whose one parameter `x` has these types.
fn of_types(upstream: &str, port: &str) -> [Source; 2] {
    [
        function(&DYNAMIC, &format!("x: {upstream}")),
        function(&TYPED, &format!("x: {port}")),
    ]
}

/// Each row is `upstream's type | the port's type => the domain of x † gaps`.
#[track_caller]
fn assert_domains(settings: &str, rows: &[&str]) {
    for row in rows {
        let (types, expected) = row.split_once(" => ").unwrap();
        let (upstream, port) = types.split_once(" | ").unwrap();
        let found = domain(of_types(upstream, port), settings);
        assert_eq!(found, format!("x: {expected}"), "{types}");
    }
}

#[test]
fn numbers_take_the_narrower_range() {
    assert_domains(
        "",
        &[
            "int | u8 => int 0..=255",
            "float | f32 => 32-bit float",
            "int | float => int -9007199254740992..=9007199254740992",
            "float | u8 => int 0..=255 † missing:x:fractions",
            "enum[int: int, float: float] | f32 => \
             (int(int -16777216..=16777216) | float(32-bit float))",
            "float | enum[int: int, float: float] => float",
        ],
    );
}

#[test]
fn text_meets_bytes_and_chars() {
    assert_domains(
        "",
        &[
            "text | bytes => text",
            "text | list[char] => text",
            "text | char => char",
            "text | array[char, 3] => text of length 3",
            r"text | array[u8, 4] => text of length 4 matching '[\x00-\x7f]*'",
            "decimal | text => decimal",
            "date | text => date",
            "uuid | text => uuid",
        ],
    );
}

#[test]
fn collections_leave_out_what_one_side_cannot_hold() {
    assert_domains(
        "",
        &[
            "list[int] | bytes => list[int 0..=255]",
            "list[int] | array[u8, 4] => list[int 0..=255] of length 4",
            "list[int] | tuple[u8, u8] => (int 0..=255, int 0..=255)",
            "set[bool] | list[bool] => set[bool]",
            "list[bool] | set[bool] => set[bool] † missing:x:repeats",
            "map[text, bool] | list[tuple[text, bool]] => map[text, bool]",
            "list[tuple[text, bool]] | map[text, bool] => map[text, bool] † missing:x:repeats",
        ],
    );
}

#[test]
fn records_meet_by_name_by_position_or_through_their_only_field() {
    assert_domains(
        "",
        &[
            "record[aB: int, c: text] | record[C: char, a_b: int] => R {aB: int, c: char}",
            "record[a: int, b: text] | tuple[int, char] => R {a: int, b: char}",
            "record[a: bool, b: bool] | map[text, bool] => R {a: bool, b: bool}",
            "map[text, bool] | record[a: bool, b: bool] => R {a: bool, b: bool} † missing:x:keys",
            "record[value: int] | u8 => R {value: int 0..=255}",
            "int | record[value: u8] => int 0..=255",
        ],
    );
}

#[test]
fn enums_unions_and_options_keep_what_both_have() {
    assert_domains(
        "",
        &[
            "enum[FREE, ON_HOLD, TRIAL] | enum[OnHold, Free] => (FREE | ON_HOLD) † missing:x.TRIAL",
            "enum[FREE] | enum[Free, Trial] => (FREE)",
            "enum[Low = 1, Huge = 999] | u8 => (Low) † missing:x.Huge",
            "enum[int: int, str: text] | u8 => int 0..=255 † missing:x.str",
            "option[bool] | bool => bool † missing:x=None",
            "bool | option[bool] => bool",
            "list[option[bool]] | list[bool] => list[bool] † missing:x[]=None",
        ],
    );
}

#[test]
fn one_annotated_side_is_enough() {
    assert_domains("", &["any | list[u8] => list[int 0..=255]"]);
    let sides = [(&COMMAND, json!({})), function(&TYPED, "x: bool")];
    assert_eq!(domain(sides, ""), "x: bool");
}

#[test]
fn only_upstreams_validators_narrow_the_domain() {
    assert_domains(
        "",
        &[
            "validated[u8, int] | int => int 0..=255",
            "int | validated[u8, int] => int",
        ],
    );
}

#[test]
fn only_a_type_that_rules_it_out_too_closes_a_gap() {
    let gap = "option[int] | int => int † missing:x=None";
    assert_domains("inputs.x.type = 'int'", &["option[int] | int => int"]);
    assert_domains("inputs.x.type = 'option[int]'", &[gap]);
    assert_domains(
        "inputs.x.min = 0",
        &["option[int] | int => int >= 0 † missing:x=None"],
    );
}

#[test]
fn rules_narrow_the_part_that_they_name() {
    for (settings, row) in [
        (
            "inputs.x = { min = 0.5, max = 300 }",
            "int | u8 => int 1..=255",
        ),
        ("inputs.'x[]'.max = 9", "bytes | bytes => list[int 0..=9]"),
        (
            "inputs.'x[key]'.max_len = 2",
            "any | map[text, bool] => map[text of length <= 2, bool]",
        ),
        (
            "inputs.x.pattern = 'a+'",
            "bytes | bytes => text matching 'a+'",
        ),
        (
            "inputs.x.min = 300",
            "enum[int: u8, float: float] | any => (float(float >= 300.0))",
        ),
        (
            "compare.floats.over = 'reals'",
            "float | float => finite float",
        ),
    ] {
        assert_domains(settings, &[row]);
    }
}

#[test]
fn what_only_the_port_accepts_is_a_note() {
    for (upstream, port, note) in [
        ("int", "float", "takes fractions, so they are not tried"),
        ("bool", "option[bool]", "takes null, so null is not tried"),
        ("enum[A]", "enum[A, B]", "has B, which no input uses"),
    ] {
        let (pair, _) = assemble(of_types(upstream, port), "").unwrap();
        assert_eq!(pair.notes, [format!("For `x`, the port alone {note}.")]);
    }
}

#[test]
fn each_side_gets_an_input_in_its_own_form() {
    let assert_gets = |sides, input: &str, expected: [&str; 2]| {
        let (pair, _) = assemble(sides, "").unwrap();
        let input = Json::parse(&format!(r#"{{"x": {input}}}"#)).unwrap();
        let input = pair.domain.read_json(&input).unwrap();
        let got = pair.projections.map(|projection| {
            let arguments = projection.adapt(&input);
            arguments
                .children()
                .next()
                .unwrap()
                .to_json()
                .replace(' ', "")
        });
        assert_eq!(got, expected);
    };
    assert_gets(of_types("int", "float"), "1", ["1", "1.0"]);
    assert_gets(of_types("text", "bytes"), r#""é""#, [r#""é""#, "[195,169]"]);
    assert_gets(
        of_types("set[float]", "list[float]"),
        "[0.0, -0.0]",
        ["[0.0]"; 2],
    );
    assert_gets(
        of_types("enum[Low = 1]", "u8"),
        r#""Low""#,
        [r#""Low""#, "1"],
    );
    assert_gets(
        of_types(r#"enum[A = "b"]"#, "text"),
        r#""A""#,
        [r#""A""#, r#""b""#],
    );

    // A variant without a text is spelt as the other side's source spells it, else as its name.
    let [upstream, port] = of_types("text", "enum[ReadOnly]");
    let variant = r#""ReadOnly""#;
    assert_gets([upstream.clone(), port.clone()], variant, [variant; 2]);
    let upstream = with(upstream, json!({"constants": ["full", "read-only"]}));
    assert_gets([upstream, port], variant, [r#""read-only""#, variant]);
}

#[test]
fn a_default_is_tested_or_is_a_gap() {
    let omittable = "a: bool; b: bool, or left out";
    for (language, port, settings, expected) in [
        (&DYNAMIC, "a: bool, b: bool = …", "", omittable),
        (&TYPED, "a: bool, b: option[bool]", "", omittable),
        (
            &TYPED,
            "a: bool, b: option[bool]",
            "assume = 'input.b'",
            "a: bool; b: bool; assume input.b",
        ),
        (&TYPED, "a: bool, b: bool", "", "a: bool; b: bool"),
        (
            &DYNAMIC,
            "a: bool, b: bool",
            "",
            "a: bool; b: bool † missing:b=",
        ),
        (&TYPED, "a: bool", "", "a: bool † missing:b"),
        (&DYNAMIC, "a: bool, b: bool = …, c: int = …", "", omittable),
    ] {
        let upstream = function(&DYNAMIC, "a: bool, b: bool = …");
        assert_eq!(
            domain([upstream, function(language, port)], settings),
            expected,
            "{port}"
        );
    }
}

#[test]
fn what_else_upstream_declares_and_no_input_has_is_a_gap() {
    let record = "record[a: bool, b: bool]";
    let values = |number| json!({"enum_values": [{"name": "A", "int": number}]});
    let defaults = |text| json!({"field_defaults": [["R", "b", text]]});
    let variadic = json!({"variadics": ["*rest"]});
    let none = json!({});
    for (shape, upstream, port, settings, expected) in [
        ("bool", &variadic, &none, "", "missing:*rest"),
        ("bool", &variadic, &variadic, "", "uncompared:*rest"),
        (
            "enum[A]",
            &values("1"),
            &values("2"),
            "",
            "uncompared:A.value",
        ),
        (
            record,
            &json!({"untried": [["R", "c"]]}),
            &none,
            "",
            "uncompared:x.c",
        ),
        (record, &defaults("True"), &none, "", "missing:x.b="),
        (
            record,
            &defaults("True"),
            &defaults("False"),
            "assume = 'input.x.b'",
            "uncompared:x.b=",
        ),
    ] {
        let side = |keys: &serde_json::Value| {
            with(function(&DYNAMIC, &format!("x: {shape}")), keys.clone())
        };
        let (_, gaps) = assemble([side(upstream), side(port)], settings).unwrap();
        assert_eq!(
            Vec::from_iter(gaps.iter().map(|gap| gap.id(None))),
            [expected]
        );
    }
}

#[test]
fn a_default_that_the_ports_type_cannot_hold_is_a_gap_unless_a_rule_bounds_it() {
    let mut sides = of_types("int = …", "u8");
    sides[0].1["parameters"][0]["default"] = json!({"name": "", "int": "-1"});
    assert_eq!(
        domain(sides.clone(), ""),
        "x: int 0..=255 † narrowed:x:default"
    );
    assert_eq!(domain(sides, "inputs.x.min = 0"), "x: int 0..=255");
}

#[test]
fn signatures_that_do_not_match_say_why() {
    let rows = [
        ("a: int, b: int", "b: int, a: int"),
        ("a: int, b: int", "a: int"),
        ("a: int = …, b: int = …", "b: int"),
        ("x1: int, x2: int", "x0: int, x1: int"),
        ("flags: list[bool]", "flags: list[u8]"),
        (
            "item: record[cents: int, count: int]",
            "item: record[cents: int, tax: int]",
        ),
        ("x: enum[A]", "x: enum[B]"),
        ("x: date", "x: uuid"),
        ("path: text", "file: File"),
        ("x: list[any]", "x: any"),
    ];
    let lines = rows.map(|(upstream, port)| {
        let sides = [function(&DYNAMIC, upstream), function(&TYPED, port)];
        format!("({upstream}) with ({port})\n  {}", domain(sides, ""))
    });
    insta::assert_snapshot!(lines.join("\n"));
}

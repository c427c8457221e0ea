//! "When two outcomes agree" in docs/values.md, row by row.
//!
//! A row is upstream's outcome, a sign and the port's outcome. The signs are `==` for the same,
//! `~=` for within the tolerance, `!=` for a difference and `??` for no answer from upstream.

use super::agreement::Agreement;
use super::rules::Oracle;
use crate::pair::fixture::{DYNAMIC, Source, TYPED, assemble, function, split_brackets, with};
use serde_json::json;
use std::sync::Arc;
use twinfuzz_side::{COMMAND, Language};
use twinfuzz_value::{
    Facet, FacetRule, Failure, FailureCause, FailureKind, Json, Outcome, Record, RecordType, Value,
};

/// Reads a JSON scalar, `[1, 2]`, `set[1]`, `bytes[104]`, `map["a": 1]`, `decimal[1.50]`,
/// `some[null]`, the record `class Point[x: 1]`, or a variant: `Low` or `Circle[3]`.
fn value(notation: &str) -> Value {
    let (head, items) = split_brackets(notation);
    let Some(items) = items else {
        return match Json::parse(head) {
            Ok(json) => json.to_value(),
            Err(_) => Value::Variant(head.into(), None),
        };
    };
    let values = || items.iter().map(|item| value(item)).collect();
    let entries = || items.iter().map(|item| item.split_once(": ").unwrap());
    if let Some(name) = head.strip_prefix("class ") {
        let (fields, values) = entries()
            .map(|(name, it)| (name.to_owned(), value(it)))
            .unzip();
        let name = name.to_owned();
        let of = Arc::new(RecordType { name, fields });
        return Value::Record(Record { of, values });
    }
    match head {
        "" => Value::List(values()),
        "set" => Value::Set(values()),
        "bytes" => Value::Bytes(items.iter().map(|byte| byte.parse().unwrap()).collect()),
        "map" => Value::Map(entries().map(|(key, it)| (value(key), value(it))).collect()),
        "decimal" => Value::Decimal(items[0].into()),
        "some" => Value::Some(Box::new(value(items[0]))),
        _ => Value::Variant(head.into(), Some(Box::new(value(items[0])))),
    }
}

/// Reads a value, or a failure. An error is `error`, `error Name` or `error Name[fields]`, and so
/// are a `defect` and an `accident`. An `overflow` is a panic.
fn outcome(notation: &str) -> Outcome {
    let (word, rest) = notation.split_once(' ').unwrap_or((notation, ""));
    let (kind, cause) = match word {
        "error" => (FailureKind::Error, FailureCause::Ordinary),
        "defect" => (FailureKind::Error, FailureCause::Defect),
        "accident" => (FailureKind::Error, FailureCause::Accident),
        "panic" => (FailureKind::Panic, FailureCause::Ordinary),
        "overflow" => (FailureKind::Panic, FailureCause::OverflowCheck),
        "crash" => (FailureKind::Crash, FailureCause::Ordinary),
        "timeout" => (FailureKind::Timeout, FailureCause::Ordinary),
        "memory" => (FailureKind::Memory, FailureCause::Ordinary),
        _ => return Outcome::of(Ok(value(notation))),
    };
    let mut failure = Failure::new(kind, notation);
    failure.cause = cause;
    if !rest.is_empty() {
        let (name, fields) = split_brackets(rest);
        failure.name = Some(name.into());
        failure.value = fields.map(|fields| value(fields[0]));
    }
    Outcome::of(Err(failure))
}

fn side(language: &'static Language) -> Source {
    function(language, "xs: list[int]")
}

fn oracle(sides: [Source; 2], settings: &str) -> Oracle {
    let (pair, _) = assemble(sides, settings).unwrap();
    Oracle::of(&pair)
}

fn across_languages(settings: &str) -> Oracle {
    oracle([side(&DYNAMIC), side(&TYPED)], settings)
}

fn both_in(language: &'static Language, settings: &str) -> Oracle {
    oracle([side(language), side(language)], settings)
}

fn input() -> Value {
    value("class Input[xs: [2, 1]]")
}

#[track_caller]
fn assert_rows(oracle: &Oracle, rows: &[&str]) {
    assert_rows_of(outcome, oracle, rows);
}

/// `read` makes an outcome of each half of a row.
#[track_caller]
fn assert_rows_of(read: impl Fn(&str) -> Outcome, oracle: &Oracle, rows: &[&str]) {
    let signs = [
        (" == ", Agreement::Same),
        (" ~= ", Agreement::WithinTolerance),
        (" != ", Agreement::Differ),
        (" ?? ", Agreement::Exhausted),
    ];
    for row in rows {
        let (sign, expected) = signs.iter().find(|(sign, _)| row.contains(sign)).unwrap();
        let (upstream, port) = row.split_once(sign).unwrap();
        assert_eq!(
            oracle.judge(&input(), &read(upstream), &read(port)),
            *expected,
            "{row}"
        );
    }
}

#[test]
fn kinds_of_outcome() {
    let kinds = ["1", "error", "panic", "crash", "timeout", "memory"];
    let table = [
        "== != != != != !=",
        "!= == == != != !=",
        "!= != == != != !=",
        "?? ?? ?? ?? ?? ??",
        "?? ?? ?? ?? ?? ??",
        "?? ?? ?? ?? ?? ??",
    ];
    let oracle = both_in(&TYPED, "");
    for (upstream, signs) in kinds.iter().zip(table) {
        for (port, sign) in kinds.iter().zip(signs.split(' ')) {
            assert_rows(&oracle, &[&format!("{upstream} {sign} {port}")]);
        }
    }
}

#[test]
fn a_port_that_can_return_an_error_may_not_panic_in_its_place() {
    let port = with(side(&TYPED), json!({"fallible": true}));
    assert_rows(
        &oracle([side(&TYPED), port], ""),
        &["error != panic", "panic == panic"],
    );
}

#[test]
fn an_overflow_check_is_a_panic_only_if_it_ships() {
    assert_rows(
        &both_in(&TYPED, ""),
        &[
            "overflow == overflow",
            "panic != overflow",
            "overflow != panic",
            "error != overflow",
        ],
    );
    let port = with(side(&TYPED), json!({"ships_overflow_checks": true}));
    assert_rows(
        &oracle([side(&TYPED), port], ""),
        &[
            "panic == overflow",
            "error == overflow",
            "overflow != panic",
        ],
    );
}

#[test]
fn across_languages_an_error_whose_name_both_have_agrees_only_with_that_one() {
    let upstream = with(side(&DYNAMIC), json!({"errors": ["FrozenError", "Poor"]}));
    let port = with(side(&TYPED), json!({"errors": ["Frozen", "Other"]}));
    assert_rows(
        &oracle([upstream, port], ""),
        &[
            "error FrozenError == error Frozen",
            "error FROZEN_EXCEPTION == error Frozen",
            "error FrozenError != error Other",
            "error Poor != error Frozen",
            "error Poor == error Other",
            "error FrozenError == error Bank[Frozen]",
            "error Poor != error Bank[Frozen]",
            "error FrozenError == error Bank[class Bank[kind: Frozen]]",
            "error Poor != error Bank[class Bank[kind: Frozen]]",
        ],
    );
}

#[test]
fn the_fields_that_both_errors_have_must_agree_but_for_text() {
    assert_rows(
        &across_languages(""),
        &[
            r#"error E[map["code": 1, "why": "a"]] == error E[class E[code: 1, why: "b"]]"#,
            "error E[class E[code: 1]] != error E[class E[code: 3]]",
            "error E[class E[code: 1]] != error Other[class Other[code: 3]]",
            "error E[class E[code: 1]] != error E[3]",
            "error E[class E[code: 1]] == error E",
            "error E[class E[needed: 5, left: 3]] == error E[[3, 5]]",
            "error E[[5, 3]] != error E[[3, 5]]",
            "error E[class E[pos: 1]] != error E[class E[position: 2]]",
            "error E[class E[line: 1]] == error E[class E[line_count: 2]]",
        ],
    );
}

#[test]
fn in_one_language_the_port_keeps_an_errors_name_and_fields() {
    for language in [&DYNAMIC, &TYPED] {
        assert_rows(
            &both_in(language, ""),
            &[
                r#"error E["a"] == error E["b"]"#,
                "error E != error Other",
                "error E[class E[by: 1]] != error E",
                "error E[class E[by: 1]] != error E[class E[by: 2]]",
                r#"error E[class E[by: 1, why: "a"]] == error E[class E[by: 1]]"#,
                "error E == error",
                "error == error E",
            ],
        );
    }
    // A class may have more fields, and a variant may not.
    assert_rows(
        &both_in(&DYNAMIC, ""),
        &["error E == error E[class E[by: 1]]"],
    );
    assert_rows(
        &both_in(&TYPED, ""),
        &["error E != error E[class E[by: 1]]"],
    );
}

#[test]
fn a_listed_error_agrees_only_with_its_partners() {
    let oracle = both_in(
        &DYNAMIC,
        "compare.errors.KeyError = ['LookupError', 'IndexError']",
    );
    assert_rows(
        &oracle,
        &[
            "error KeyError == error IndexError",
            "error KeyError != error OSError",
            "error KeyError != error KeyError",
            "error ValueError == error ValueError",
            "error IndexError == error IndexError",
        ],
    );
    assert!(!oracle.shortcuts().equal_errors);
    assert_rows(
        &across_languages("compare.errors.A = 'B'"),
        &["error Other != error B"],
    );
}

#[test]
fn an_accident_agrees_only_with_its_namesake_and_a_defect_with_nothing() {
    assert_rows(
        &oracle([side(&TYPED), side(&DYNAMIC)], ""),
        &[
            "error Invalid == error TypeError",
            "error Invalid != accident TypeError",
            "error TypeError == accident TypeError",
            "error Invalid != defect NameError",
            "defect NameError != defect NameError",
        ],
    );
}

#[test]
fn workers_may_settle_only_errors_whose_fields_cannot_matter() {
    let oracle = across_languages("");
    let has_key = |oracle: &Oracle, upstream, port| {
        oracle
            .key_of_agreeing_errors([&outcome(upstream), &outcome(port)])
            .is_some()
    };
    // Here the argument must be compared too.
    assert!(!has_key(&oracle, "error A", "error B"));

    let sides = [function(&DYNAMIC, "x: int"), function(&TYPED, "x: int")];
    let oracle = self::oracle(sides, "");
    assert!(has_key(&oracle, "error A[1]", "error B"));
    assert!(!has_key(&oracle, "error A[1]", "error B[1]"));
    assert!(!has_key(&oracle, "error A", "error B[Inner]"));
    assert!(!has_key(&oracle, "error A", "panic"));
    // The next such error may have a `kind`, and with it a name that the port's must match.
    assert!(!has_key(&oracle, "error A[class A[kind: null]]", "error B"));
}

#[test]
fn numbers_compare_by_their_exact_values() {
    assert_rows(
        &across_languages(""),
        &[
            "1 == 1.0",
            "decimal[1.00] == 1",
            "decimal[1/1] == 1.0",
            "decimal[3/2] == decimal[1.50]",
            "decimal[1E+2] == 100",
            "340282366920938463463374607431768211456 == 3.402823669209385e38",
            "9007199254740993 != 9007199254740992.0",
            "decimal[0.1] != 0.1",
            "true != 1",
            "NaN == NaN",
            "0.0 != -0.0",
        ],
    );
}

#[test]
fn collections_compare_by_content() {
    assert_rows(
        &across_languages(""),
        &[
            "bytes[1, 2] == [1, 2]",
            "[1, 2] != [2, 1]",
            "set[1] != [1]",
            "set[1, 9] == set[9, 1]",
            "set[1, 9] != set[1, 8]",
            r#"map["a": 1, "b": 2] == map["b": 2.0, "a": 1]"#,
            r#"map["a": 1, "b": 2] != map["b": 1, "a": 2]"#,
            r#"map["a_b": 1] != map["aB": 1]"#,
            r#""é" == bytes[195, 169]"#,
            r#""a" != [97]"#,
            "null == null",
            "null != []",
            "some[null] != null",
        ],
    );
}

#[test]
fn large_maps_compare_as_small_ones_do() {
    let entries: Vec<_> = (0..99).map(|at| format!("{at}: {at}")).collect();
    let forward = entries.join(", ");
    let backward = Vec::from_iter(entries.into_iter().rev()).join(", ");
    assert_rows(
        &across_languages(""),
        &[
            &format!("map[{forward}] == map[{backward}]"),
            &format!("map[{forward}, 99: 0] != map[{backward}, 99: 1]"),
            &format!("map[{forward}, 99: 0] != map[{backward}, 100: 0]"),
        ],
    );
}

#[test]
fn records_compare_by_field_and_tuples_by_position() {
    assert_rows(
        &across_languages(""),
        &[
            "class P[x_pos: 1, y: 2] == class Q[Y: 2, xPos: 1]",
            r#"class P[x_pos: 1, y: 2] == map["y": 2, "xPos": 1]"#,
            r#"class P[x_pos: 1, y: 1] != map["x_pos": 1, "xPos": 1]"#,
            "class P[x: 1, y: 2] == [1, 2]",
            "class P[x: 1, y: 2] != [2, 1]",
            "class P[x: 1] != class P[x: 1, y: 2]",
            "class P[x: 1, y: 2] != class P[x: 1]",
        ],
    );
}

#[test]
fn only_a_port_in_another_language_may_lack_a_computed_property() {
    let upstream = with(
        side(&DYNAMIC),
        json!({"derived_properties": [["P", "area"]]}),
    );
    assert_rows(
        &oracle([upstream.clone(), side(&TYPED)], ""),
        &[
            "class P[x: 2, area: 4] == class P[x: 2]",
            "class P[x: 2, area: 4] != class P[x: 2, area: 5]",
            "class Q[x: 2, area: 4] != class Q[x: 2]",
        ],
    );
    assert_rows(
        &oracle([upstream, side(&DYNAMIC)], ""),
        &["class P[x: 2, area: 4] != class P[x: 2]"],
    );
}

#[test]
fn variants_agree_with_what_stands_for_them() {
    assert_rows(
        &across_languages(""),
        &[
            r#"decimal[1.50] == "1.50""#,
            r#"decimal[1.50] != "1.5""#,
            r#""on-hold" == OnHold"#,
            r#""on hold" == ON_HOLD"#,
            "ON_HOLD == OnHold",
            "Low != High",
            "class Circle[size: 3] == Circle[3]",
            "class Leaf[] == Leaf",
            "class Circle[size: 3] != Square[3]",
            "Circle[class Circle[size: 3]] != Square[class Square[size: 3]]",
            "3 == Int[3]",
            "3 != Count[3]",
        ],
    );
}

#[test]
fn an_enum_member_that_is_a_number_or_a_text_compares_as_one() {
    let members = json!([{"name": "HIGH", "int": "2"}, {"name": "ON_HOLD", "text": "on-hold"}]);
    let upstream = with(side(&DYNAMIC), json!({"members": members}));
    assert_rows(
        &oracle([upstream, side(&TYPED)], ""),
        &[
            "HIGH == 2",
            "HIGH != 1",
            "HIGH == High",
            r#"ON_HOLD == "on-hold""#,
            r#"ON_HOLD != "on_hold""#,
            r#"map[ON_HOLD: 1] == map["on-hold": 1]"#,
        ],
    );
}

#[test]
fn variants_to_which_the_sources_give_other_values_differ() {
    let values = |low: &str| json!([{"name": "Low", "int": low}, {"name": "High", "int": "9"}]);
    let upstream = with(side(&DYNAMIC), json!({"enum_values": values("1")}));
    let port = with(side(&TYPED), json!({"enum_values": values("0")}));
    let conflicting = oracle([upstream.clone(), port], "");
    assert_rows(&conflicting, &["Low != Low", "High == High"]);
    assert!(!conflicting.shortcuts().equal_values);

    // A value that the language numbered counts only where upstream's callers read it.
    for (language, row) in [(&DYNAMIC, "Low != Low"), (&TYPED, "Low == Low")] {
        let port = with(side(language), json!({"counted_enum_values": values("0")}));
        assert_rows(&oracle([upstream.clone(), port], ""), &[row]);
    }
}

#[test]
fn two_dynamic_sides_agree_only_in_what_their_callers_cannot_tell_apart() {
    assert_rows(
        &both_in(&DYNAMIC, ""),
        &[
            "3 != 3.0",
            "decimal[1.0] != decimal[1.00]",
            r#""a" != bytes[97]"#,
            "map[1: 1, 2: 2] != map[2: 2, 1: 1]",
            "set[1, 2] == set[2, 1]",
        ],
    );
    let unordered = both_in(&DYNAMIC, "compare.unordered = ['returned']");
    assert_rows(&unordered, &["map[1: 1, 2: 2] == map[2: 2, 1: 1]"]);
}

#[test]
fn a_commands_json_stands_for_what_json_lacks() {
    assert_rows(
        &oracle([side(&COMMAND), side(&TYPED)], ""),
        &[
            "[2, 1] == set[1, 2]",
            r#""NaN" == NaN"#,
            r#""Infinity" != -Infinity"#,
            r#"map["1": true] == map[1: true]"#,
            "[[[1, 2], true]] == map[[1, 2]: true]",
            r#"map["Circle": 3] == Circle[3]"#,
            r#"map["Circle": 3] != Square[3]"#,
            r#"map["Some": null] == some[null]"#,
        ],
    );
}

#[test]
fn a_tolerance_is_for_floats_alone() {
    assert_rows(&across_languages(""), &["0.3 != 0.30000000000000004"]);
    assert_rows(
        &across_languages("compare.floats = { relative = 0.01, absolute = 1e-6 }"),
        &[
            "100.0 == 100.0",
            "[100.0] ~= [100.9]",
            "100 ~= 100.9",
            "100.0 != 102.0",
            "1000 != 1001",
            "0.0 ~= 1e-7",
            "1e308 != Infinity",
            "set[100.9, 100.0] ~= set[100.8, 101.7]",
            "map[100.0: 1, 200.0: 2] ~= map[100.1: 1, 200.1: 2]",
            "map[100.0: 1, 200.0: 2] != map[200.1: 1, 100.1: 2]",
        ],
    );
}

#[test]
fn unordered_frees_only_the_lists_that_it_names() {
    assert_rows(
        &across_languages("compare.unordered = ['returned[].tags']"),
        &[
            "[class P[tags: [1, 2]]] == [class P[tags: [2, 1]]]",
            r#"[map["tags": [1, 2]]] == [map["tags": set[2, 1]]]"#,
            "[class P[tags: bytes[1, 2]]] == [class P[tags: bytes[2, 1]]]",
            "[class P[tags: [1, 1, 2]]] != [class P[tags: [1, 2, 2]]]",
            "[class P[tags: [[1, 2]]]] != [class P[tags: [[2, 1]]]]",
            "[class P[ranks: [1, 2]]] != [class P[ranks: [2, 1]]]",
            "[1, 2] != [2, 1]",
        ],
    );
    assert_rows(
        &across_languages("compare.unordered = ['returned[1]']"),
        &[
            "[[1, 2], [1, 2]] == [[1, 2], [2, 1]]",
            "[[1, 2], [1, 2]] != [[2, 1], [1, 2]]",
        ],
    );
}

/// Makes outcomes that differ only in the facets under `label`, which are the words of the
/// notation. `none` has no facet.
fn facets(label: &str, rule: FacetRule) -> impl Fn(&str) -> Outcome {
    move |words| {
        let mut outcome = outcome("null");
        for word in words.split(' ').filter(|&word| word != "none") {
            outcome.facets.push(Facet {
                label: label.into(),
                rule,
                value: Value::Text(word.into()),
            });
        }
        outcome
    }
}

#[test]
fn a_facets_rule_says_which_side_may_lack_it() {
    let oracle = both_in(&DYNAMIC, "");
    for (rule, rows) in [
        (FacetRule::Equal, ["a != none", "none != a"]),
        (FacetRule::Kept, ["a != none", "none == a"]),
        (FacetRule::Shared, ["a == none", "none == a"]),
    ] {
        assert_rows_of(facets("len(returned)", rule), &oracle, &rows);
        assert_rows_of(
            facets("len(returned)", rule),
            &oracle,
            &["a == a", "a != b"],
        );
    }
}

#[test]
fn facets_follow_sets_unordered_and_the_tolerance() {
    let unordered = "compare.unordered = ['returned']";
    for (settings, label, row) in [
        ("", "type(returned)", "list != tuple"),
        (unordered, "type(returned)", "list == set"),
        (unordered, "type(returned)", "list != iterator"),
        ("", "type(returned[])", "int str != str int"),
        ("", "type(returned{})", "int str == str int"),
        (unordered, "type(returned[])", "int str == str int"),
        (unordered, "type(returned[])", "list != tuple"),
    ] {
        assert_rows_of(
            facets(label, FacetRule::Equal),
            &both_in(&DYNAMIC, settings),
            &[row],
        );
    }
    let tolerant = both_in(&DYNAMIC, "compare.floats.relative = 0.01");
    assert_rows_of(
        facets("str(returned)", FacetRule::Kept),
        &tolerant,
        &["1.0 ~= 1.001", "1.0 != none"],
    );
}

/// An outcome that leaves the argument `xs`, which was `[2, 1]`, as the notation says.
fn leaving(notation: &str) -> Outcome {
    let mut outcome = outcome("null");
    outcome.arguments.push(("xs".into(), value(notation)));
    outcome
}

#[test]
fn changed_arguments_must_agree() {
    assert_rows_of(
        leaving,
        &across_languages(""),
        &[
            "[2, 1] == [2, 1]",
            "[1, 2] == [1, 2]",
            "[1, 2] != [2, 1]",
            "[2, 1] != []",
        ],
    );
    let unordered = across_languages("compare.unordered = ['changed.xs']");
    assert_rows_of(leaving, &unordered, &["[1, 2] == [2, 1]", "[1] != [2, 1]"]);
}

#[test]
fn a_difference_points_at_its_first_part() {
    let oracle = across_languages("");
    let locate = |upstream: Outcome, port: Outcome| {
        let Some(found) = oracle.first_difference(&input(), &upstream, &port) else {
            return "the whole".to_owned();
        };
        let [a, b] =
            [found.upstream, found.port].map(|part| part.map_or("-".into(), |it| it.to_json()));
        format!("{} {a} {b}", found.path)
    };
    for (upstream, port, expected) in [
        ("1", "2", "the whole"),
        ("[1]", "error", "the whole"),
        (
            "[0, class P[y: 2]]",
            "[0, class P[y: 3]]",
            "returned[1].y 2 3",
        ),
        ("[0]", "[0, 1]", "returned[1] - 1"),
        ("set[1, 2]", "set[1, 3]", "returned[] 2 -"),
        ("map[7: 1]", "map[7: 2]", "returned[7] 1 2"),
        ("map[7: 1]", "map[7: 2, 8: 3]", "returned[8] - 3"),
        ("class P[x: 1]", "class P[x: 1, y: 2]", "returned.y - 2"),
        ("Circle[1]", "Circle[2]", "returned.Circle 1 2"),
    ] {
        assert_eq!(locate(outcome(upstream), outcome(port)), expected);
    }
    assert_eq!(
        locate(leaving("[1, 2]"), leaving("[2, 1]")),
        "changed.xs[0] 1 2"
    );
}

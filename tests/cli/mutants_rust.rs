//! The Rust rewriter: which mutants it plants, and that the real code stays what it was.

use crate::mutants::{QUICK, strings};
use crate::support::{Project, Report};
use std::collections::BTreeSet;

const AWKWARD: &str = include_str!("../../crates/rust/tests/fixtures/awkward.rs");

fn check_against_itself(code: &str, manifest: &str) -> Report {
    let manifest = format!("format = 1\nupstream = 'up.rs:f'\nport = 'port.rs:f'\n{manifest}");
    let files = [
        ("harnesses/p/pair.toml", &*manifest),
        ("harnesses/p/up.rs", code),
        ("harnesses/p/port.rs", code),
    ];
    Project::new(&files).report(&format!("mutate p {QUICK}"))
}

/// The ids of the mutants in `body`, which is never run, so that they all survive.
fn planted(items: &str, body: &str) -> BTreeSet<String> {
    let code = format!(
        "{items}\npub fn f(go: bool, mut n: i32, s: &str) -> Result<i32, String> {{\n    if go {{\n{body}\n    }}\n    Ok(n)\n}}\n"
    );
    let code = code.replace("if go {", "if go && s.is_empty() != s.is_empty() {");
    let report = check_against_itself(&code, "").exits(3);
    let survivors = report.pair()["survivors"].as_array().unwrap().iter();
    let unreached = survivors.filter(|survivor| survivor["why"] == "not-reached");
    unreached
        .map(|survivor| {
            survivor["id"]
                .as_str()
                .unwrap()
                .trim_start_matches("f:")
                .to_owned()
        })
        .collect()
}

#[test]
fn every_operator_is_planted() {
    let ids = planted(
        "const LIMIT: i32 = 9;",
        "if n < LIMIT || !s.starts_with('a') { n = n.min(-n) & 0xf; n += 1; }
         match (s, n) { (\"x\", _) => n = 2, (_, 3..=5) if true == go => n = 4, _ => {} }",
    );
    let expected = [
        "boundary:n<LIMIT",
        "negate:n<LIMIT",
        "minus-one:LIMIT@n<LIMIT",
        "logic:n<LIMIT||!s.starts_with('a')",
        "force-true:n<LIMIT||!s.starts_with('a')",
        "drop-negation:!s.starts_with('a')",
        "drop-negation:-n",
        "swap-method:starts_with('a')",
        "swap-method:min(-n)",
        "text:'a'@starts_with('a')",
        "arithmetic:n.min(-n)&0xf",
        "arithmetic:n+=1",
        "disable:n+=1",
        "disable-arm:('x',_)",
        "text:'x'@('x',_)",
        "plus-one:5@(_,3..=5)",
        "force-false:true==go",
        "flip:true@true==go",
    ];
    for id in expected {
        assert!(ids.contains(id), "{id} is not in {ids:#?}");
    }
}

#[test]
fn messages_capacities_logging_and_disabled_code_have_no_mutants() {
    let ids = planted(
        "",
        "let _list = Vec::<u8>::with_capacity(8);
         println!(\"{}\", n + 1);
         debug_assert!(n > 0);
         #[cfg(windows)]
         { n += 1; }
         if cfg!(windows) { n += 2; }
         let _number = s.parse::<u8>().expect(\"a number\");
         let _error: Result<(), _> = Err(format!(\"bad: {}\", n + 1));",
    );
    assert_eq!(ids, BTreeSet::new());
}

#[test]
fn awkward_code_means_what_it_meant() {
    // Where the rewritten port drifts from upstream, no input can catch a mutant.
    let report = check_against_itself(AWKWARD, "");
    assert_eq!(report.column("differences", "input"), serde_json::json!([]));
    assert_eq!(
        report.column("gaps", "id"),
        serde_json::json!(["opaque:need!"])
    );
    let count = |key: &str| report.pair()["mutants"][key].as_u64().unwrap();
    assert!(
        count("total") > 200 && count("caught") * 4 > count("total") * 3,
        "{}",
        report.pair()["mutants"]
    );
    assert_eq!(
        count("unviable"),
        2,
        "a generic sum has no difference, and a byte cannot be 256"
    );
    let survivors = strings(&report.column("survivors", "id"));
    assert!(
        survivors.contains("double:boundary:n>10"),
        "a const fn that constants call has mutants too"
    );
}

#[test]
fn logic_in_a_macro_is_a_gap_only_if_it_is_used() {
    let code = "macro_rules! capped { ($n:expr) => { if $n > 9 { 9 } else { $n } }; }
macro_rules! define { ($name:ident) => { fn $name(n: u8) -> u8 { n / 2 } }; }
macro_rules! unused { ($n:expr) => { $n + 1 }; }
macro_rules! same { ($($n:expr),+) => { $($n)+ }; }
define!(half);
pub fn f(n: u8) -> u8 { same!(half(capped!(n))) }
";
    let report = check_against_itself(code, "").exits(3);
    assert_eq!(
        report.column("gaps", "id"),
        serde_json::json!(["opaque:capped!", "opaque:define!"])
    );
}

#[test]
fn a_mutant_that_breaks_the_build_from_afar_is_withdrawn_alone() {
    // A call of `max` fails only once it is instantiated, with an error in `max`. Without
    // `kept = None`, the error is at the next use of `kept`.
    let code = "fn min(a: u8, b: u8) -> u8 { a ^ b }
fn max<T>(a: T, _: T) -> T { const { assert!(size_of::<T>() > 1) }; a }
pub fn f(a: u8, b: u8) -> u8 {
    let mut kept = Some(String::new());
    let taken = kept;
    kept = None;
    if taken == kept { 0 } else { min(a, b) / 2 }
}
";
    let report = check_against_itself(code, "");
    assert_eq!(
        report.column("gaps", "id"),
        serde_json::json!([]),
        "{}",
        report.run.text()
    );
    assert_eq!(
        report.pair()["mutants"]["unviable"],
        2,
        "{}",
        report.pair()["mutants"]
    );
}

#[test]
fn a_module_that_a_macro_declares_is_a_gap() {
    let project = Project::new(&[
        ("up.rs", "pub fn f(b: bool) -> bool { !b }"),
        (
            "port.rs",
            "macro_rules! part { ($name:ident) => { mod $name; }; }\npart!(rule);\npub fn f(b: bool) -> bool { rule::f(b) }",
        ),
        ("rule.rs", "pub fn f(b: bool) -> bool { !b }"),
    ]);
    project
        .run(&format!("mutate up.rs:f port.rs:f {QUICK}"))
        .exits(3)
        .says("rule.rs is declared by a macro");
}

//! The solver inside `check`: what it discharges, what it must not, and the inputs that it finds.

use crate::support::{Project, Report};
use serde_json::json;

const QUICK: &str = "--runs 3000 --seed 1 --jobs 1";

fn pair(settings: &str, upstream: &str, port: (&str, &str)) -> Project {
    let manifest = format!(
        "format = 1\nupstream = \"up.py:f\"\nport = \"{}:f\"\n{settings}",
        port.0
    );
    let files = [
        ("harnesses/p/pair.toml", manifest.as_str()),
        ("harnesses/p/up.py", upstream),
        (&format!("harnesses/p/{}", port.0), port.1),
    ];
    Project::new(&files).with_solver()
}

fn equivalent(report: &Report) -> u64 {
    report.pair()["mutants"]["equivalent"].as_u64().unwrap()
}

fn survives(report: &Report, id: &str) -> bool {
    report.whole_column("survivors", "id").contains(&json!(id))
}

const PARKING_PY: &str = "def f(minutes: int) -> int:
    cents = 200 + minutes // 30 * 150
    if cents % 50 != 0:
        raise AssertionError('no small coins')
    return min(cents, 2000)
";
const PARKING_RS: &str = "pub fn f(minutes: u32) -> u64 {
    let cents = 200 + u64::from(minutes) / 30 * 150;
    if cents > 2000 { 2000 } else { cents }
}";

#[test]
fn equivalent_mutants_and_dead_lines_need_no_waiver() {
    let project = pair("", PARKING_PY, ("port.rs", PARKING_RS));
    let without = project
        .report(&format!("check p {QUICK} --save --solver none"))
        .exits(3);
    assert_eq!(without.column("gaps", "kind"), json!(["unreached"]));
    assert!(
        without.pair()["notes"]
            .to_string()
            .contains("No solver was used")
    );
    let survivors = without.whole_column("survivors", "id");

    let waiver = format!(
        "format = 1\n[[waiver]]\nid = {}\nreason = \"The same.\"\n",
        survivors[0]
    );
    project.write("mutants/p/waivers.toml", waiver);
    let with = project.report("check p --runs 0").exits(0);
    assert_eq!(equivalent(&with), survivors.len() as u64);
    assert_eq!(
        with.pair()["mutants"]["total"],
        with.pair()["mutants"]["caught"]
    );
    assert_eq!(with.column("stale_waivers", "id"), json!([survivors[0]]));
}

#[test]
fn nothing_of_the_manifest_helps_a_proof() {
    let narrowings = [
        "[inputs]\nminutes = { max = 100 }",
        "assume = \"input.minutes <= 100\"",
        "[[deviation]]\nreason = \"Later.\"\nwhen = \"input.minutes > 100\"",
    ];
    for narrowing in narrowings {
        let project = pair(narrowing, PARKING_PY, ("port.rs", PARKING_RS));
        let report = project.report(&format!("check p {QUICK}")).exits(3);
        assert!(survives(&report, "f:force-false:cents>2000"), "{narrowing}");
    }
}

#[test]
fn a_line_that_only_the_ports_type_keeps_out_is_not_dead() {
    let upstream = "def f(n: int) -> int:\n    if n < 0:\n        return 7\n    return n // 2\n";
    let project = pair(
        "",
        upstream,
        ("port.rs", "pub fn f(n: u32) -> u32 { n / 2 }"),
    );
    let report = project.report(&format!("check p {QUICK}")).exits(3);
    assert!(
        report
            .whole_column("gaps", "kind")
            .contains(&json!("unreached"))
    );
}

#[test]
fn the_solver_finds_the_inputs_that_a_search_misses() {
    let upstream =
        "def f(n: int) -> bool:\n    return n * 48271 % 2147483647 in range(481036791)\n";
    let port = "pub fn f(n: u32) -> bool { u64::from(n) * 48271 % 2147483647 < 481036791 }";
    let project = pair("", upstream, ("port.rs", port));
    project
        .report(&format!("check p {QUICK} --solver none"))
        .exits(3);
    project.report(&format!("check p {QUICK} --save")).exits(0);
    let stored = project.report("check p --runs 0 --solver none").exits(0);
    assert_eq!(equivalent(&stored), 0);
}

#[test]
fn a_mutant_that_shows_only_past_a_bound_is_not_equivalent() {
    let port = "pub fn f(n: u16) -> bool {
    let mut strikes = 0;
    for _ in 0..n { strikes += 1; }
    strikes > 700
}";
    let project = pair(
        "",
        "def f(n: int) -> bool:\n    return n > 700\n",
        ("port.rs", port),
    );
    project.write("corpora/p/inputs.jsonl", "{\"n\": 0}\n{\"n\": 3}\n");
    let report = project.report("check p --runs 0").exits(3);
    assert_eq!(equivalent(&report), 0);
}

#[test]
fn a_piece_is_proved_in_a_loop_beside_code_that_is_not_modelled() {
    let upstream =
        "def f(sizes: list[int]) -> str:\n    return f'{max(sizes, default=0) / 8:.3f}'\n";
    let port = r#"pub fn f(sizes: &[u16]) -> String {
    let mut largest = 0;
    for &size in sizes {
        if size > largest { largest = size; }
    }
    format!("{:.3}", f64::from(largest) / 8.0)
}"#;
    let report = pair("", upstream, ("port.rs", port)).report(&format!("check p {QUICK}"));
    assert_eq!(equivalent(&report.exits(0)), 1);
}

#[test]
fn a_python_port_has_equivalent_mutants_too() {
    let port = "def f(a: int, b: int) -> int:\n    return b if a < b else a\n";
    let project = pair(
        "",
        "def f(a: int, b: int) -> int:\n    return max(a, b)\n",
        ("port.py", port),
    );
    assert_eq!(
        equivalent(&project.report(&format!("check p {QUICK}")).exits(0)),
        1
    );
}

#[test]
fn a_model_that_cannot_be_tested_discharges_nothing() {
    let recursive = "from dataclasses import dataclass
@dataclass
class Link:
    next: 'Link | None'
def f(chain: Link, a: int, b: int) -> int:
    return b if a < b else a
";
    let slow = "def f(a: int, b: int) -> int:
    for _ in range(60_000):
        pass
    return b if a < b else a
";
    for (code, reason) in [(recursive, "recursive type"), (slow, "no end")] {
        let report =
            pair("", code, ("port.py", code)).report("check p --runs 50 --seed 1 --jobs 1");
        let notes = report.pair()["notes"].to_string();
        assert!(notes.contains("could not test its model"), "{notes}");
        assert!(notes.contains(reason), "{notes}");
        assert_eq!(equivalent(&report), 0);
        assert!(survives(&report, "port.f:boundary:a<b"));
    }
}

#[test]
fn a_mutant_of_a_shared_helper_must_be_equivalent_for_every_member() {
    let upstream = "def small(n: int) -> int:\n    return n % 10\n\ndef large(n: int) -> int:\n    return min(n, 900)\n";
    let port = "fn cap(n: u32) -> u32 { if n > 900 { 900 } else { n } }
pub fn small(n: u32) -> u32 { cap(n % 10) }
pub fn large(n: u32) -> u32 { cap(n) }";
    let manifest = "format = 1\nupstream = \"up.py\"\nport = \"port.rs\"\nfunctions = [\"small\", \"large\"]\n\
                    [inputs]\nn = { max = 100 }\n";
    let files = [
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.py", upstream),
        ("harnesses/p/port.rs", port),
    ];
    let project = Project::new(&files).with_solver();
    assert!(survives(
        &project.report(&format!("check p {QUICK}")).exits(3),
        "cap:force-false:n>900"
    ));
    project.report(&format!("check p/small {QUICK}")).exits(0);
}

//! The mutation stage: what is caught, what survives and why, and the gaps that it raises.

use crate::support::{Project, Report};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const PRICE_PY: &str =
    "def price(age: int, member: bool) -> int:\n    return 5 if age >= 65 and member else 9\n";
pub const PRICE_RS: &str =
    "pub fn price(age: u8, member: bool) -> u8 {\n    if age >= 65 && member { 5 } else { 9 }\n}\n";
pub const QUICK: &str = "--runs 2000 --seed 1 --jobs 1";

/// The pair `p`, whose manifest ends with `more`.
pub fn price(more: &str) -> Project {
    let manifest = format!("format = 1\nupstream = 'up.py:price'\nport = 'port.rs:price'\n{more}");
    Project::new(&[
        ("harnesses/p/pair.toml", &manifest),
        ("harnesses/p/up.py", PRICE_PY),
        ("harnesses/p/port.rs", PRICE_RS),
    ])
}

pub fn strings(list: &Value) -> BTreeSet<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap().to_owned())
        .collect()
}

fn check_python(upstream: &str, port: &str) -> Report {
    Project::new(&[("up.py", upstream), ("port.py", port)])
        .report(&format!("check up.py:f port.py:f {QUICK}"))
}

#[test]
fn a_sound_harness_catches_every_mutant_in_either_language() {
    let project = price("");
    for pair in ["p", "harnesses/p/port.rs:price harnesses/p/up.py:price"] {
        let report = project.report(&format!("check {pair} {QUICK}")).exits(0);
        let counts = &report.pair()["mutants"];
        assert!(
            counts["total"].as_u64() >= Some(10) && counts["caught"] == counts["total"],
            "{counts}"
        );
    }
}

#[test]
fn a_narrow_domain_leaves_survivors_that_say_why() {
    let report = price("[inputs]\nage = { max = 60 }")
        .report(&format!("check p {QUICK}"))
        .exits(3);
    let survivors = report.pair()["survivors"].as_array().unwrap();
    let find = |id: &str| {
        survivors
            .iter()
            .find(|survivor| survivor["id"] == id)
            .expect(id)
    };
    assert_eq!(find("price:plus-one:5")["why"], "not-reached");
    let boundary = find("price:boundary:age>=65");
    assert_eq!(
        (&boundary["why"], &boundary["line"]),
        (&json!("same-outcome"), &json!(2))
    );
    assert_eq!(
        (&boundary["original"], &boundary["replacement"]),
        (&json!(">="), &json!(">"))
    );
    assert_eq!(
        boundary["diff"],
        "-    if age >= 65 && member { 5 } else { 9 }\n+    if age > 65 && member { 5 } else { 9 }"
    );
}

#[test]
fn mutants_that_a_deviation_hides_are_excused() {
    let project = price("[[deviation]]\nreason = 'Members pay elsewhere.'\nwhen = 'input.member'");
    let report = project.report(&format!("check p {QUICK}")).exits(3);
    assert_eq!(
        strings(&report.column("survivors", "why")),
        BTreeSet::from(["excused".to_owned()])
    );
}

#[test]
fn a_mutant_that_changes_only_a_deviation_is_excused() {
    let project = price("[[deviation]]\nreason = 'Babies are free.'\nwhen = 'input.age == 0'");
    project.write(
        "harnesses/p/port.rs",
        PRICE_RS.replace("    if", "    if age == 0 { 1 } else if"),
    );
    let report = project.report(&format!("check p {QUICK}")).exits(3);
    assert!(strings(&report.column("survivors", "id")).contains("price:force-false:age==0"));
    assert_eq!(
        strings(&report.column("survivors", "why")),
        BTreeSet::from(["excused".to_owned()])
    );
}

#[test]
fn mutate_searches_for_the_inputs_that_it_lacks_and_survives_endless_loops() {
    let port = "pub fn f(mut n: u16) -> u32 {\n    let mut bits = 0;\n    while n != 0 {\n        n /= 2;\n        bits += 1;\n    }\n    bits\n}\n";
    let project = Project::new(&[
        (
            "up.py",
            "def f(n: int) -> int:\n    return n.bit_length()\n",
        ),
        ("port.rs", port),
    ]);
    let report = project
        .report(&format!("mutate up.py:f port.rs:f {QUICK}"))
        .exits(0);
    assert!(report.pair()["mutants"]["caught"].as_u64() >= Some(12));
    assert!(report.pair()["executions"].as_u64() > Some(0));
}

#[test]
fn mutate_reports_a_real_difference_as_one() {
    let project = price("");
    project.write("harnesses/p/up.py", PRICE_PY.replace(">=", ">"));
    let report = project.report(&format!("mutate p {QUICK}")).exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"age": 65, "member": true}])
    );
}

#[test]
fn an_input_that_exhausts_upstream_is_a_gap_if_only_the_mutation_stage_meets_it() {
    let upstream = "def f(a: bool, b: bool) -> bool:\n    if a and b:\n        raise SystemExit\n    return a\n";
    let project = Project::new(&[
        ("up.py", upstream),
        (
            "port.py",
            "def f(a: bool, b: bool) -> bool:\n    return a\n",
        ),
    ]);
    let report = project
        .report(&format!("mutate up.py:f port.py:f {QUICK}"))
        .exits(3);
    assert_eq!(report.column("gaps", "id"), json!(["exhausted:crash"]));
}

#[test]
fn a_cache_in_the_port_neither_hides_nor_poisons() {
    let port = "import functools\n\n@functools.lru_cache(None)\ndef f(a: bool, b: bool) -> int:\n    return 7 if a and b else max(3, 1)\n";
    let report = check_python(
        "def f(a: bool, b: bool) -> int:\n    return 7 if a and b else 3\n",
        port,
    )
    .exits(3);
    let survivors = report.pair()["survivors"].as_array().unwrap();
    assert_eq!(
        survivors
            .iter()
            .map(|survivor| &survivor["original"])
            .collect::<Vec<_>>(),
        ["1", "1"]
    );
}

#[test]
fn lines_of_upstream_that_never_ran_are_a_gap_with_a_stable_id() {
    let upstream = "def f(a: bool) -> bool:\n    if a is None:\n        print(a)\n        return True\n    return not a\n";
    let port = "def f(a: bool) -> bool:\n    return not a\n";
    let report = check_python(upstream, port).exits(3);
    assert_eq!(
        report.column("gaps", "id"),
        json!(["up.f:unreached:print(a)"])
    );
    assert_eq!(report.column("gaps", "line"), json!([3]));
    assert_eq!(
        check_python(&format!("\n\n{upstream}"), port).column("gaps", "id"),
        report.column("gaps", "id")
    );
}

#[test]
fn a_port_with_nothing_to_mutate_does_not_pass() {
    let same =
        "pub struct Flag {\n    pub up: bool,\n}\n\npub fn f(flag: Flag) -> Flag {\n    flag\n}\n";
    let project = Project::new(&[("up.rs", same), ("port.rs", same)]);
    let report = project
        .report(&format!("check up.rs:f port.rs:f {QUICK}"))
        .exits(3);
    assert_eq!(report.column("gaps", "kind"), json!(["no-mutants"]));
}

#[test]
fn three_shards_together_give_the_survivors_of_one_run() {
    let project = price("[inputs]\nage = { max = 60 }");
    let whole = project.report(&format!("check p {QUICK}")).exits(3);
    let (mut ids, mut total) = (Vec::new(), 0);
    for shard in 1..=3 {
        let part = project.report(&format!("check p {QUICK} --shard {shard}/3"));
        ids.extend(strings(&part.column("survivors", "id")));
        total += part.pair()["mutants"]["total"].as_u64().unwrap();
    }
    ids.sort();
    assert_eq!(
        ids,
        Vec::from_iter(strings(&whole.column("survivors", "id")))
    );
    assert_eq!(whole.pair()["mutants"]["total"], total);
}

#[test]
fn saved_inputs_alone_repeat_the_verdict() {
    let project = price("");
    project.report("check p --runs 0").exits(3);
    let saved = project.report(&format!("check p {QUICK} --save")).exits(0);
    assert_eq!(
        project.report("check p --runs 0").exits(0).pair()["mutants"],
        saved.pair()["mutants"]
    );
}

#[test]
fn a_python_table_has_mutants_that_all_its_readers_share() {
    let port =
        "RATES = (3, 5, 8)\n\ndef f(a: bool) -> int:\n    return RATES[a] if a else min(RATES)\n";
    let report = check_python("def f(a: bool) -> int:\n    return 5 if a else 3\n", port).exits(3);
    let in_table = |id: &String| id.starts_with("port.RATES");
    let ids: Vec<_> = strings(&report.column("survivors", "id"))
        .into_iter()
        .filter(in_table)
        .collect();
    assert_eq!(ids, ["port.RATES:minus-one:8", "port.RATES:plus-one:8"]);
}

#[test]
fn a_difference_that_only_the_mutation_stage_meets_once_is_flaky() {
    let port = "import os\n\ndef f(a: bool) -> bool:\n    mark = os.path.join(os.path.dirname(__file__), 'calls')\n    \
                with open(mark, 'a') as file:\n        file.write('x')\n    return a != (os.path.getsize(mark) == 3)\n";
    let report = check_python("def f(a: bool) -> bool:\n    return a\n", port).exits(3);
    assert!(strings(&report.column("gaps", "kind")).contains("flaky"));
}

#[test]
fn check_counts_only_its_first_search() {
    let dead = "def f(n: int) -> int:\n    if n != n:\n        return 1\n    return n\n";
    let project = Project::new(&[
        ("up.py", dead),
        ("port.py", "def f(n: int) -> int:\n    return n\n"),
    ]);
    let report = project
        .report("check up.py:f port.py:f --seed 1 --jobs 1 --time 600 --runs 2000")
        .exits(3);
    assert_eq!(
        (report.column("gaps", "kind"), &report.pair()["executions"]),
        (json!(["unreached"]), &json!(2000))
    );
}

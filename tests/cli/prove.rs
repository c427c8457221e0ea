//! `twinfuzz prove`: the claim, the manifest's part in it, distrust of the models, and the reports.
//!
//! With `--runs 0` nothing is searched, so each difference is one that the solver found.

mod random;

use crate::support::{Project, Report, Run, tool};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

const FLAGS: &str = "--time 120 --seed 1 --jobs 1";
const STEP: &str = "def f(n: int) -> bool:\n    return n > 3\n";

/// `None` without a solver.
fn project(files: &[(&str, &str)]) -> Option<Project> {
    tool("z3").map(|_| Project::new(files).with_solver())
}

/// The pair `p`, of all the functions that both a Python upstream and its Rust port define.
fn module(upstream: &str, port: &str, settings: &str) -> Option<Project> {
    let defined = upstream.lines().filter_map(|it| it.strip_prefix("def "));
    let names = defined.filter_map(|it| it.split('(').next());
    let functions = Vec::from_iter(names.filter(|it| port.contains(&format!("pub fn {it}("))));
    let manifest = format!(
        "format = 1\nupstream = 'up.py'\nport = 'port.rs'\nfunctions = {functions:?}\n{settings}"
    );
    project(&[
        ("harnesses/p/pair.toml", &manifest),
        ("harnesses/p/up.py", upstream),
        ("harnesses/p/port.rs", port),
    ])
}

fn named<'a>(report: &'a Report, function: &str) -> &'a Value {
    let mut pairs = report.json["pairs"].as_array().unwrap().iter();
    let is_named = |it: &&Value| it["name"].as_str().unwrap().rsplit('/').next() == Some(function);
    pairs.find(is_named).expect(function)
}

/// Asserts that each `same_` function is proved, and each `other_` one refuted.
#[track_caller]
fn assert_decided_as_named(report: &Report) {
    let pairs = report.json["pairs"].as_array().unwrap();
    assert!(pairs.len() > 1, "{}", report.run.text());
    let mut wrong = Vec::new();
    for pair in pairs {
        let is_same = pair["name"].as_str().unwrap().contains("same_");
        let status = if is_same { "proved" } else { "refuted" };
        let has_fault = pair["notes"].to_string().contains("fault");
        if pair["proof"]["status"] != status || has_fault {
            let facts = ["name", "message", "proof", "notes"].map(|it| pair[it].to_string());
            wrong.push(facts.join(" "));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arguments_and_outcomes_in_different_forms_are_judged_as_the_oracle_judges_them() {
    let upstream = include_str!("../fixtures/proofs/upstream.py");
    let port = include_str!("../fixtures/proofs/port.rs");
    let settings = "function.same_utf8.inputs.text.max_len = 3";
    let Some(project) = module(upstream, port, settings) else {
        return;
    };
    assert_decided_as_named(&project.report(&format!("prove p --runs 0 {FLAGS}")));
    project
        .test_models("p/same_record p/same_union p/same_error p/same_utf8", 100)
        .has_faithful_models(50);
}

const RULES_UPSTREAM: &str = r#"
def identity(n: int) -> int:
    return n
def pair(a: int, b: int) -> list[int]:
    return [a, b]
def scaled(x: float) -> float:
    return x * 2.0
def tenth(x: float) -> float:
    return x / 10.0 + x / 10.0
def is_code(text: str) -> bool:
    return True
def table(a: int) -> dict[str, int]:
    return {"a": a, "b": 0}
def wrapped(n: int):
    return [n] if n == 77 else None
"#;

const RULES_PORT: &str = r#"
def identity(n: int) -> int:
    if n < 0:
        raise ValueError("it is negative")
    return n
def pair(a: int, b: int) -> list[int]:
    return [b, a]
def scaled(x: float) -> float:
    return x * 2.0 + 0.25
def tenth(x: float) -> float:
    return x / 5.0
def is_code(text: str) -> bool:
    return len(text) == 3 and text[0] < "a"
def table(a: int) -> dict[str, int]:
    return {"b": 0, "a": a}
def wrapped(n: int):
    return (n,) if n == 77 else None
"#;

#[test]
fn each_part_of_the_manifest_is_part_of_the_claim() {
    let deviation = |when| format!("deviation = [{{ reason = 'It refuses.', when = \"{when}\" }}]");
    let floats = |rule| format!("inputs.x = {{ min = 1.0, max = 2.0 }}\ncompare.floats = {rule}");
    let cases = [
        ("same_assume", "identity", "assume = 'input.n > -1'".into()),
        ("other_assume", "identity", "assume = 'input.n > -2'".into()),
        ("same_bounds", "identity", "inputs.n.min = 0".into()),
        (
            "same_deviation",
            "identity",
            deviation("port.failed and port.failed.type == 'ValueError'"),
        ),
        ("other_deviation", "identity", deviation("input.n < -1")),
        (
            "same_ensure",
            "identity",
            "inputs.n.min = 0\nensure = 'port.returned == input.n'".into(),
        ),
        (
            "other_ensure",
            "identity",
            "inputs.n.min = 0\nensure = 'port.returned != 9999'".into(),
        ),
        (
            "same_unordered",
            "pair",
            "compare.unordered = ['returned']".into(),
        ),
        ("other_class", "wrapped", String::new()),
        ("other_order", "pair", String::new()),
        (
            "same_unordered_dict",
            "table",
            "compare.unordered = ['returned']".into(),
        ),
        ("other_dict_order", "table", String::new()),
        ("same_tolerance", "scaled", floats("{ absolute = 0.5 }")),
        ("other_tolerance", "scaled", floats("{ absolute = 0.125 }")),
        (
            "same_reals",
            "tenth",
            floats("{ relative = 1e-9, over = 'reals' }"),
        ),
        (
            "same_pattern",
            "is_code",
            r"inputs.text.pattern = '[A-Z][0-9]{2}'".into(),
        ),
        (
            "other_pattern",
            "is_code",
            r"inputs.text.pattern = '[A-Zq][0-9]{2}'".into(),
        ),
    ];
    // Each case gets a function of its own, so that one build serves all.
    let mut sources = [RULES_UPSTREAM, RULES_PORT].map(str::to_owned);
    let names = Vec::from_iter(cases.iter().map(|it| it.0));
    let mut manifest =
        format!("format = 1\nupstream = 'up.py'\nport = 'port.py'\nfunctions = {names:?}\n");
    for (name, function, settings) in cases {
        for source in &mut sources {
            let start = format!("{function}(");
            let own = source.split("def ").find_map(|it| it.strip_prefix(&start));
            *source += &format!("def {name}({}", own.unwrap());
        }
        manifest += &format!("[function.{name}]\n{settings}\n");
    }
    let Some(project) = project(&[
        ("harnesses/p/pair.toml", &manifest),
        ("harnesses/p/up.py", &sources[0]),
        ("harnesses/p/port.py", &sources[1]),
    ]) else {
        return;
    };
    assert_decided_as_named(&project.report(&format!("prove --runs 0 {FLAGS}")));
}

#[test]
fn what_is_not_proved_is_weak_and_says_why() {
    let source = r#"import zlib
def hashed(key: bytes) -> int:
    return zlib.adler32(key)
def empty(n: int) -> int:
    return n
def rare(n: int) -> int:
    return n
def counted(items: list[int]) -> int:
    return sum(items)
def worded(n: int) -> int:
    return 1 // n
class Counter:
    def next(self) -> int:
        return 1
"#;
    let manifest = r#"
format = 1
upstream = "up.py"
port = "up.py"
functions = ["hashed", "empty", "rare", "counted", "worded", "Counter"]
function.worded.ensure = "upstream.failed == port.failed"
function.empty.assume = "input.n < 3 and input.n > 4"
function.rare.assume = "0 <= input.n < 2**31 and input.n * 48271 % 2147483647 == 481036791"
"#;
    let Some(project) = project(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.py", source),
    ]) else {
        return;
    };
    let report = project
        .report(&format!("prove p --runs 50 {FLAGS}"))
        .exits(3);
    let proof = |function| &named(&report, function)["proof"];
    assert_eq!(proof("hashed")["status"], "unsupported");
    assert_eq!(proof("hashed")["file"], "harnesses/p/up.py");
    assert_eq!(proof("hashed")["line"], 3);
    // A model's failure has no message, which `==` would compare.
    assert_eq!(proof("worded")["status"], "unsupported");
    assert_eq!(proof("Counter")["status"], "unsupported");
    assert_eq!(proof("counted")["status"], "bounded");
    assert!(proof("counted")["bounds"]["length"].is_u64());
    assert_eq!(proof("empty")["status"], "unknown");
    assert!(proof("empty")["message"].to_string().contains("empty"));
    // No search meets this `assume`, so the models are tested on the solver's own example.
    let rare = named(&report, "rare");
    assert_eq!(rare["verdict"], "pass", "{rare}");
    assert!(rare["models"]["port"]["executions"].as_u64() > Some(0));
}

#[test]
fn a_proof_leaves_the_gaps_of_the_signatures_and_a_search_can_refute_without_models() {
    let upstream = "import zlib\ndef f(n: int, strict: bool = False) -> bool:\n    return n > 3\n\
                    def g(n: int) -> int:\n    return zlib.crc32(b'') + n\n";
    let port = format!("{STEP}def g(n: int) -> int:\n    return abs(n)\n");
    let Some(project) = project(&[("up.py", upstream), ("port.py", &port)]) else {
        return;
    };
    let command = format!("prove up.py port.py --runs 200 {FLAGS}");
    let report = project.report(&command).exits(1);
    let proved = named(&report, "f");
    assert_eq!(proved["proof"]["status"], "proved");
    assert_eq!(proved["verdict"], "weak");
    assert_eq!(proved["gaps"][0]["kind"], "missing");
    assert_eq!(named(&report, "g")["proof"]["status"], "refuted");
}

#[test]
fn the_solvers_input_is_shrunk_and_stored() {
    let port = "def f(n: int) -> bool:\n    return 3 < n < 10**30\n";
    let Some(project) = project(&[("up.py", STEP), ("port.py", port)]) else {
        return;
    };
    let command = format!("prove up.py:f port.py:f --runs 0 --save {FLAGS}");
    project.run(&command).exits(1).says("z3 ").says("refuted");
    let replayed = project.run("replay up.py:f port.py:f").exits(1);
    replayed.says(&format!("{{\"n\": 1{}}}", "0".repeat(30)));
}

#[test]
fn an_expression_that_raises_on_one_input_is_an_error() {
    let manifest =
        "format = 1\nupstream = 'up.py:f'\nensure = 'True'\nassume = '1 // (input.n - 77) < 9'";
    let Some(project) = project(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.py", STEP),
    ]) else {
        return;
    };
    let run = project.run(&format!("prove p --runs 0 {FLAGS}"));
    run.exits(2).says("ZeroDivisionError").says("77");
}

#[test]
fn a_solver_whose_input_does_not_replay_gives_neither_a_proof_nor_a_difference() {
    let port = "def f(n: int) -> bool:\n    return n * 3 > 9\n";
    let liar = "#!/bin/sh\n[ \"$1\" = --version ] && exec z3 --version\n\
                for query; do :; done\nsed -i '/^(assert /d' \"$query\"\nexec z3 \"$@\"\n";
    let Some(project) = project(&[("up.py", STEP), ("port.py", port), ("liar", liar)]) else {
        return;
    };
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(project.path("liar"), executable).unwrap();
    let command = format!("prove up.py:f port.py:f --solver ./liar --runs 20 {FLAGS}");
    let report = project.report(&command).exits(70);
    assert_eq!(report.pair()["proof"]["status"], "unknown");
    assert_eq!(report.pair()["differences"], json!([]));
    report.run.says("does not replay");
}

#[test]
fn without_a_solver_it_says_how_to_get_one() {
    let project = Project::new(&[("up.py", STEP)]);
    let run = project.run("prove up.py:f up.py:f");
    run.exits(2).says("pip install z3-solver");
    let run = project.run("prove up.py:f up.py:f --solver nowhere/z3");
    run.exits(2).says("nowhere/z3");
}

#[test]
fn every_form_of_the_report_has_the_proof() {
    let source = format!("import zlib\n{STEP}def g(n: int) -> int:\n    return zlib.crc32(b'')\n");
    let Some(project) = project(&[("up.py", &source), ("port.py", &source)]) else {
        return;
    };
    let proved = project.run(&format!("prove up.py:f port.py:f --runs 50 {FLAGS}"));
    proved
        .exits(0)
        .says("the sides agree on every input")
        .says("pass: proved");

    let files = "--html page.html --junit junit.xml";
    let mut command = project.command(&format!("prove up.py port.py --runs 50 {files} {FLAGS}"));
    let run = Run::of(command.env("GITHUB_ACTIONS", "true")).exits(3);
    run.says("up.py:5: There is no model of")
        .says("::error file=up.py,line=5,");
    for file in ["page.html", "junit.xml"] {
        let text = project.read(file);
        assert!(text.contains("up.py:5: There is no model of"), "{text}");
        assert!(text.contains("the sides agree on every input"), "{text}");
    }
}

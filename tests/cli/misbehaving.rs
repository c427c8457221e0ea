//! Code that hangs, crashes, eats memory or keeps state, and the gaps that follow.

use crate::support::{Project, Report};
use serde_json::json;

const MANIFEST: &str = "format = 1\nupstream = 'old.py:run'\nport = 'new.py:run'\n[limits]\nseconds = 0.2\nmemory_mb = 200\n";

/// A pair of `x` from 0 to 40, whose sides give back `x` but for 7, where each runs its own statement.
fn at_seven(upstream: &str, port: &str) -> Project {
    let project = Project::new(&[]);
    project.write(
        "harnesses/p/pair.toml",
        format!("{MANIFEST}[inputs]\nx = {{ min = 0, max = 40 }}"),
    );
    for (file, statement) in [("old.py", upstream), ("new.py", port)] {
        let code = format!(
            "import itertools, os, sys\ndef run(x: int):\n    if x == 7:\n        {statement}\n    return x\n"
        );
        project.write(format!("harnesses/p/{file}"), code);
    }
    project
}

fn fuzz(project: &Project) -> Report {
    project.report("fuzz --seed 1 --jobs 1 --time 60")
}

#[test]
fn a_port_that_gives_no_answer_differs_and_the_search_goes_on() {
    for (statement, kinds) in [
        ("os._exit(0)", "crash"),
        ("sys.exit(0)", "crash"),
        ("os.abort()", "crash"),
        ("return run(x)", "crash"),
        ("while True: pass", "timeout"),
        (
            "return [bytes([1]) * 2**24 for _ in itertools.count()]",
            "memory timeout",
        ),
        ("return itertools.count()", "memory timeout"),
        ("xs = []; xs.append(xs); return xs", "memory"),
        ("return 'a' * 2**25", "memory"),
    ] {
        let report = fuzz(&at_seven("pass", statement)).exits(1);
        assert_eq!(
            report.column("differences", "input"),
            json!([{"x": 7}]),
            "{statement}"
        );
        let kind = report.pair()["differences"][0]["port"]["failed"]["kind"]
            .as_str()
            .unwrap();
        assert!(kinds.contains(kind), "{statement}: {kind}");
        assert_eq!(report.pair()["exhaustive"], true, "{statement}");
    }
}

#[test]
fn an_upstream_that_gives_no_answer_is_a_gap_even_if_the_port_does_the_same() {
    for (statement, id) in [
        ("return run(x)", "exhausted:crash"),
        ("while True: pass", "exhausted:timeout"),
    ] {
        let report = fuzz(&at_seven(statement, statement)).exits(3);
        assert_eq!(report.column("gaps", "id"), json!([id]));
        assert!(
            report.column("gaps", "message")[0]
                .as_str()
                .unwrap()
                .contains(r#"{"x":7}"#)
        );
    }
}

#[test]
fn the_waiver_of_a_gap_works_as_pasted_once_it_has_a_reason() {
    let project = at_seven("os.abort()", "pass");
    let report = fuzz(&project).exits(3);
    let waiver = report.pair()["gaps"][0]["waiver"]
        .as_str()
        .unwrap()
        .replace("\"\"", "\"Known.\"");
    project.write(
        report.pair()["waivers_file"].as_str().unwrap(),
        format!("format = 1\n{waiver}"),
    );
    assert_eq!(
        fuzz(&project).exits(0).column("waived", "reason"),
        json!(["Known."])
    );
}

#[test]
fn a_difference_that_needs_earlier_calls_is_flaky() {
    let project = at_seven("pass", "pass");
    project.write(
        "harnesses/p/new.py",
        "calls = []\ndef run(x: int):\n    calls.append(x)\n    return x + (len(calls) == 30)\n",
    );
    let report = fuzz(&project).exits(3);
    assert_eq!(
        (
            report.column("gaps", "kind"),
            report.column("differences", "input")
        ),
        (json!(["flaky"]), json!([]))
    );
}

#[test]
fn failing_alike_everywhere_is_vacuous_but_not_beside_a_difference() {
    let code = "def old(text: str): raise ValueError\ndef new(text: str):\n    if text: raise ValueError\n";
    let project = Project::new(&[("sides.py", code)]);
    let report = project
        .report("fuzz sides.py:old sides.py:old --runs 500")
        .exits(3);
    assert!(
        report.column("gaps", "message")[0]
            .as_str()
            .unwrap()
            .contains("`ValueError`")
    );
    let report = project
        .report("fuzz sides.py:old sides.py:new --runs 500 --seed 1")
        .exits(1);
    assert_eq!(report.column("gaps", "kind"), json!([]));
}

#[test]
fn a_run_with_nothing_to_run_is_vacuous() {
    let project = at_seven("pass", "pass");
    project.write("far.json", r#"{"x": 41}"#);
    for words in ["replay", "replay p --input far.json", "fuzz --runs 0"] {
        assert_eq!(
            project.report(words).exits(3).column("gaps", "kind"),
            json!(["vacuous"]),
            "{words}"
        );
    }
}

#[test]
fn a_source_that_changes_during_the_run_is_no_pass() {
    let project = at_seven("pass", "open(__file__, 'a').write('# edited\\n')");
    let report = fuzz(&project).exits(3);
    assert_eq!(report.column("gaps", "id"), json!(["unfinished:edited"]));
}

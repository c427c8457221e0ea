//! A side that is the user's own command.

use crate::support::{Project, Report};
use serde_json::json;

const IDENTITY: &str = "pub fn run(x: u8) -> u8 { x }";

/// A Python program as the port of `upstream`.
fn project(upstream: &str, driver: &str) -> Project {
    let manifest = "format = 1\nupstream = 'up.rs:run'\n\
                    port = { command = ['python3', '-E', 'driver.py'] }\n\
                    [limits]\nseconds = 0.5\nmemory_mb = 100\n";
    let driver = format!("import json, os, sys, time\n{driver}\n");
    Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.rs", upstream),
        ("harnesses/p/driver.py", &driver),
    ])
}

/// Replays 0 to 9 on a driver that does `misdeed` on 6.
fn with_misdeed(misdeed: &str, flush: &str) -> Report {
    let driver = format!(
        "for line in sys.stdin:\n    x = json.loads(line)['x']\n    \
         if x == 6:\n        {misdeed}\n    \
         print(json.dumps({{'returned': x}}), flush={flush})"
    );
    let project = project(IDENTITY, &driver);
    project.write(
        "inputs.jsonl",
        (0..10)
            .map(|x| format!("{{\"x\": {x}}}\n"))
            .collect::<String>(),
    );
    project.report("replay p --input inputs.jsonl")
}

#[track_caller]
fn blames_six(report: Report, kind: &str) {
    let report = report.exits(1);
    assert_eq!(report.column("differences", "input"), json!([{"x": 6}]));
    assert_eq!(
        report.pair()["differences"][0]["port"]["failed"]["kind"],
        kind
    );
}

#[test]
fn a_crash_is_blamed_on_its_input_though_answers_were_buffered() {
    blames_six(with_misdeed("os._exit(3)", "False"), "crash");
}

#[test]
fn a_skipped_answer_shifts_no_other() {
    let report = with_misdeed("continue", "True").exits(1);
    assert_eq!(report.column("differences", "input"), json!([{"x": 6}]));
}

#[test]
fn a_hang_is_a_timeout() {
    blames_six(with_misdeed("time.sleep(1000)", "True"), "timeout");
}

#[test]
fn an_endless_line_is_cut_off() {
    blames_six(
        with_misdeed("while True: sys.stdout.write('a' * 65536)", "True"),
        "memory",
    );
}

#[test]
fn garbage_is_an_error_that_quotes_it() {
    with_misdeed("print('debugging')", "True")
        .exits(2)
        .run
        .says("debugging")
        .says("stderr");
}

#[test]
fn a_surplus_answer_is_an_error() {
    with_misdeed("print('{\"returned\": 6}')", "False")
        .exits(2)
        .run
        .says("answers no input");
}

#[test]
fn a_command_that_cannot_start_says_why() {
    project(IDENTITY, "import no_such_module")
        .run("fuzz p")
        .exits(2)
        .says("before it read an input")
        .says("no_such_module");
}

#[test]
fn a_command_may_read_all_its_input_first() {
    let driver = "xs = [json.loads(line)['x'] for line in sys.stdin.readlines()]\n\
                  sys.stdout.write('\\r\\n'.join(json.dumps({'returned': x}) for x in xs))";
    assert_eq!(
        project(IDENTITY, driver).report("fuzz p").exits(0).pair()["exhaustive"],
        true
    );
}

#[test]
fn json_stands_for_the_values_that_it_cannot_hold() {
    let upstream = "use std::collections::*;
        pub enum Kind { Plain, Sized(u8) }
        pub fn run(x: u8) -> Result<(f64, BTreeMap<u8, Kind>, BTreeSet<u8>, Kind), String> {
            if x == 0 { return Err(String::new()); }
            Ok((f64::NAN, [(x, Kind::Plain)].into(), [0, x].into(), Kind::Sized(x)))
        }";
    let driver = "for line in sys.stdin:\n    x = json.loads(line)['x']\n    \
                  value = ['NaN', {x: 'Plain'}, [x, 0], {'Sized': x}]\n    \
                  failed = {'failed': {'kind': 'error', 'type': 'Zero'}}\n    \
                  print(json.dumps({'returned': value} if x else failed), flush=True)";
    project(upstream, driver).report("fuzz p").exits(0);
}

#[test]
fn changed_arguments_are_compared_where_a_command_tells_them() {
    let upstream = "pub fn run(flag: bool, xs: &mut Vec<u8>) { if flag { xs.sort() } }";
    let replay = |told: &str| {
        let driver = format!(
            "for line in sys.stdin:\n    given = json.loads(line)\n    \
             flag, xs = given['flag'], given['xs']\n    \
             print(json.dumps(dict(returned=None, {told})), flush=True)"
        );
        let project = project(upstream, &driver);
        project.write(
            "inputs.jsonl",
            r#"{"flag": true, "xs": [1, 0]} {"flag": false, "xs": [1, 0]}"#,
        );
        project.report("replay p --input inputs.jsonl --jobs 1")
    };
    let statuses = |told| replay(told).column("replayed", "status");
    assert_eq!(
        statuses("changed={'xs': sorted(xs)} if flag else {}"),
        json!(["agreed", "agreed"])
    );
    assert_eq!(statuses("changed={}"), json!(["confirmed", "agreed"]));
    assert_eq!(statuses(""), json!(["agreed", "agreed"]));
    let always = replay("changed={'xs': sorted(xs)}");
    assert_eq!(
        always.column("replayed", "status"),
        json!(["agreed", "confirmed"])
    );
    assert_eq!(
        always.pair()["replayed"][1]["port"]["changed"],
        json!({"xs": [0, 1]})
    );
    replay("changed={'ys': []}")
        .exits(2)
        .run
        .says("which is no parameter");
}

/// Searches a port that is wrong only where `condition` holds of `x`. If `feedback` is given, the
/// port takes options and answers with it.
fn search(upstream: &str, condition: &str, feedback: Option<&str>, runs: u32) -> Report {
    let greeting = if feedback.is_some() {
        "print('ready options')"
    } else {
        ""
    };
    let feedback = feedback.unwrap_or("None");
    let driver = format!(
        "{greeting}
for line in sys.stdin:
    request = json.loads(line)
    options, given = request if isinstance(request, list) else ({{}}, request)
    x = given['x']
    print(json.dumps({{'returned': {condition}, 'feedback': {feedback}}}), flush=True)"
    );
    let project = project(upstream, &driver);
    project.report(&format!(
        "fuzz p --runs {runs} --seed 1 --jobs 1 --fail-fast"
    ))
}

#[test]
fn reported_operands_lead_the_search_to_a_magic_number() {
    const MAGIC: u64 = 0x5eed_c0de_1234_abcd;
    let upstream = "pub fn run(x: u64) -> bool { let _ = x; false }";
    let condition = format!("x == {MAGIC}");
    let operands = format!("{{'operands': [[1, x, {MAGIC}]]}} if options.get('trace') else None");
    let guided = search(upstream, &condition, Some(&operands), 3000).exits(1);
    assert_eq!(guided.column("differences", "input"), json!([{"x": MAGIC}]));
    search(upstream, &condition, None, 3000).exits(0);
}

#[test]
fn reported_edges_lead_the_search_through_nested_conditions() {
    let upstream = "pub fn run(x: [u8; 6]) -> bool { let _ = x; false }";
    // Each element has one chance in 16, so all six have one in 16 million.
    let matches = "[n % 16 == 2 * i + 3 for i, n in enumerate(x)]";
    let condition = format!("all({matches})");
    let edges = format!("{{'edges': {{({matches} + [False]).index(False): 1}}}}");
    search(upstream, &condition, Some(&edges), 50_000).exits(1);
    search(upstream, &condition, None, 50_000).exits(0);
}

#[test]
fn malformed_feedback_is_an_error_that_names_the_key() {
    let report = search(IDENTITY, "x", Some("{'edges': [1, 2]}"), 10).exits(2);
    report.run.says("must map numbers");
}

//! Advice that can be pasted, and inputs that can be read.

use crate::support::Project;

const BOUNDED: &str = "--runs 3000 --seed 1 --jobs 1";
const MANIFEST: &str = "format = 1\nupstream = 'up.py:f'\nport = 'port.rs:f'\n";

fn pair(upstream: &str, port: &str) -> Project {
    Project::new(&[
        ("harnesses/f/pair.toml", MANIFEST),
        ("harnesses/f/up.py", upstream),
        ("harnesses/f/port.rs", port),
    ])
}

/// Adds the indented lines of `advice` to the manifest.
fn paste(project: &Project, advice: &str) {
    let lines = advice.lines().filter(|line| line.starts_with(' '));
    project.write(
        "harnesses/f/pair.toml",
        MANIFEST.to_owned() + &Vec::from_iter(lines).join("\n"),
    );
}

#[test]
fn the_bounds_for_an_overflow_are_exact_and_end_it() {
    let project = pair(
        "def f(w: int, h: int) -> int:\n    return w * h\n",
        "pub fn f(w: u16, h: u16) -> u16 { w * h }",
    );
    let report = project.report(&format!("fuzz f {BOUNDED}")).exits(1);
    let advice = report.pair()["advice"][0].as_str().unwrap();
    assert!(
        advice.ends_with("h = { max = 255 }\n  w = { max = 255 }"),
        "{advice}"
    );
    paste(&project, advice);
    project.run(&format!("fuzz f {BOUNDED}")).exits(0);
}

#[test]
fn the_bounds_for_an_upstream_that_never_ends_close_the_gap() {
    let upstream = "def f(n: int, k: int) -> int:\n    while n > 700 or n < 0:\n        pass\n    return n + k\n";
    let project = pair(
        upstream,
        "pub fn f(n: i32, k: i8) -> i64 { n as i64 + k as i64 }",
    );
    project.write("corpora/f/slow.jsonl", r#"{"n": 2147483647, "k": 1}"#);
    let report = project.report("fuzz f --runs 0").exits(3);
    let gaps = report.pair()["gaps"].as_array().unwrap();
    let message = gaps.iter().find(|gap| gap["kind"] == "exhausted").unwrap()["message"]
        .as_str()
        .unwrap();
    assert!(
        message.ends_with("[inputs]\n  n = { min = 0, max = 500 }"),
        "{message}"
    );
    paste(&project, message);
    project.run(&format!("fuzz f {BOUNDED}")).exits(0);
}

#[test]
fn a_difference_of_unicode_versions_is_told_from_a_mistake() {
    // U+A7CE is a capital letter since Unicode 17, and U+A7CB since 16.
    let port = "pub fn f(text: &str) -> String { text.to_lowercase() }";
    let project = pair("def f(text: str) -> str:\n    return text.lower()\n", port);
    let knows_it = project
        .shell("python3 -c 'exit(\"\\ua7cb\".isupper())'")
        .code
        == Some(1);
    let letter = if knows_it { '\u{a7ce}' } else { '\u{a7cb}' };
    project.write("corpora/f/a.jsonl", format!(r#"{{"text": "{letter}"}}"#));
    project
        .run("fuzz f --runs 0")
        .exits(1)
        .says("Difference 1 comes only from the versions of Unicode");

    project.write(
        "harnesses/f/port.rs",
        "pub fn f(text: &str) -> String { text.chars().filter(char::is_ascii).collect() }",
    );
    let run = project.run("fuzz f --runs 0").exits(1);
    assert!(!run.stdout.contains("versions of Unicode"));
}

#[test]
fn a_long_run_is_counted_and_a_look_alike_is_escaped() {
    let sides = "def old(text: str): return 0\ndef new(text: str): return int(text == 'a' * 300 + '\\u0430')\n";
    let project = Project::new(&[("sides.py", sides)]);
    project.write(
        "input.json",
        format!(r#"{{"text": "{}\u0430"}}"#, "a".repeat(300)),
    );
    project
        .run("replay sides.py:old sides.py:new --input input.json")
        .exits(1)
        .says(r#"{"text": "a" * 300 + "\u0430"}"#);
}

#[test]
fn a_stale_waiver_names_its_survivor_after_a_rename() {
    let project = pair(
        "def f(a: int, b: int) -> int:\n    return max(a, b)\n",
        "pub fn f(first: u8, second: u8) -> u8 { if first < second { second } else { first } }",
    );
    project.write(
        "mutants/f/waivers.toml",
        "format = 1\n[[waiver]]\nid = 'f:boundary:a<b'\nreason = 'Equal.'\n",
    );
    let report = project.report(&format!("check f {BOUNDED}")).exits(3);
    assert_eq!(
        report.pair()["stale_waivers"][0]["probably"],
        "f:boundary:first<second"
    );
}

//! `init`, and what it writes under the real cargo-fuzz.

use crate::support::{Project, python_with, repository, tool};
use serde_json::json;
use std::fs;

const UPSTREAM: &str = "def size(text: str, n: int) -> int:\n    return 0 if text.startswith('key:') and n == 77777 else len(text)\n";
const PORT: &str = "pub fn size(text: &str, _n: u32) -> usize {\n    text.chars().count()\n}\n";
const INIT: &str = "init 'mes sources/up.py:size' src/port.rs:size";

fn project() -> Project {
    let package = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    Project::new(&[
        ("Cargo.toml", package),
        ("src/lib.rs", ""),
        ("mes sources/up.py", UPSTREAM),
        ("src/port.rs", PORT),
    ])
}

fn files_in(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).into_iter().flatten();
    entries
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
        .collect()
}

#[test]
fn init_writes_a_pair_that_runs_with_every_example_in_its_comments() {
    let project = project();
    project
        .run(INIT)
        .exits(0)
        .says("cargo fuzz run -s none size");
    project.shell("! grep -r \"$PWD\" fuzz harnesses").exits(0);
    let manifest = project.read("harnesses/size/pair.toml");
    assert!(
        manifest.contains("upstream = \"../../mes sources/up.py:size\""),
        "{manifest}"
    );
    let examples = regex::Regex::new(r"(?m)^# (\[|\w+ = )")
        .unwrap()
        .replace_all(&manifest, "$1");
    project.write("harnesses/size/pair.toml", &*examples);
    project
        .run("fuzz size --runs 100 --seed 1")
        .says("text: ")
        .says("refuses what upstream accepts");
}

#[test]
fn init_keeps_what_is_there_and_writes_nothing_on_an_error() {
    let project = project();
    let theirs = "# Ours.\r\n[package]\r\nname = \"f\"\r\n\r\n[dependencies]\r\nlibfuzzer-sys = \"0.4\" # old\r\n\r\n\
                  [[bin]]\r\nname = \"parse\"\r\npath = \"parse.rs\"";
    project.write("fuzz/Cargo.toml", theirs);
    project
        .run(&format!("{INIT} --name parse"))
        .exits(2)
        .says("--name");
    project
        .run(&format!("{INIT} --name ../x"))
        .exits(2)
        .says("--name");
    project
        .run("init 'mes sources/up.py:sise' src/port.rs:size")
        .exits(2)
        .says("sise");
    assert!(!project.path("harnesses").exists() && files_in(&project, "fuzz").len() == 1);

    project.run(INIT).exits(0);
    let extended = project.read("fuzz/Cargo.toml");
    assert!(
        extended
            .strip_prefix(theirs)
            .is_some_and(|added| added.contains("name = \"size\"\r\n")),
        "{extended}"
    );
    let edited = project.read("harnesses/size/pair.toml") + "# Mine.\n";
    project.write("harnesses/size/pair.toml", &edited);
    project.run(INIT).exits(0).says("kept");
    project
        .run("init src/port.rs:size src/port.rs:size")
        .exits(2)
        .says("exists");
    assert_eq!(
        (
            project.read("harnesses/size/pair.toml"),
            project.read("fuzz/Cargo.toml")
        ),
        (edited, extended)
    );
}

#[test]
fn init_on_two_files_gives_each_function_a_target_and_says_what_a_pair_still_lacks() {
    let source = "def build(x: bool): return x\ndef loose(x): return x\n";
    let project = Project::new(&[("old.py", source), ("new.py", source)]);
    project
        .run("init old.py new.py")
        .exits(0)
        .says("loose cannot run yet")
        .says("--fuzz-dir fuzz old_build");
    assert!(
        project
            .read("fuzz/fuzz_targets/old_loose.rs")
            .contains(r#"fuzz_pair!("old/loose")"#)
    );
    project.run("fuzz old/build").exits(0);
}

#[test]
fn every_pair_of_this_repository_has_its_target() {
    let Some(python) = python_with(&["packaging"]) else {
        return;
    };
    let project = Project::new(&[]);
    for part in [
        "harnesses",
        "fuzz/Cargo.toml",
        "fuzz/fuzz_targets",
        "fuzz/twinfuzz",
    ] {
        project.copy_from_repository(part);
    }
    for pair in fs::read_dir(repository().join("harnesses")).unwrap() {
        let name = pair.unwrap().file_name();
        let command = format!("init {} --python {}", name.display(), python.display());
        let run = project.run(&command).exits(0);
        assert!(
            !run.stdout.contains("wrote") && !run.stdout.contains("extended"),
            "{}",
            run.text()
        );
    }
}

/// One test, as building libFuzzer is most of its time.
#[test]
fn cargo_fuzz_finds_reproduces_and_minimises_and_takes_no_error_for_a_finding() {
    let Some(_) = tool("cargo-fuzz") else { return };
    let project = project();
    project.run(INIT).exits(0);
    let builds = concat!(env!("CARGO_TARGET_TMPDIR"), "/cargo-fuzz");
    let cargo_fuzz = |command: &str, rest: &str| {
        project.shell(&format!(
            "cargo fuzz {command} -s none --target-dir '{builds}' size {rest}"
        ))
    };
    let artifacts = || files_in(&project, "fuzz/artifacts/size");
    let smallest = json!({"text": "key:", "n": 77777});

    cargo_fuzz("run", "-j 2")
        .exits(1)
        .says("twinfuzz fuzz size --jobs N")
        .says("not a finding");
    cargo_fuzz("run", "-- -seed=1 -runs=100000")
        .exits(1)
        .says("upstream returns")
        .says("the port returns");
    let [artifact] = &artifacts()[..] else {
        panic!("{:?}", artifacts())
    };
    cargo_fuzz("run", artifact)
        .exits(1)
        .says("the sides differ");
    let report = project
        .report(&format!("replay size --input {artifact}"))
        .exits(1);
    assert_eq!(report.column("replayed", "input"), json!([smallest]));

    project.shell("rm -r fuzz/artifacts").exits(0);
    project.write("long", r#"{"text": "key: and much more", "n": 77777}"#);
    cargo_fuzz("tmin", "long").exits(0);
    assert_eq!(
        project.read(&artifacts()[0]),
        r#"{"text":"key:","n":77777}"#
    );

    project
        .shell("rm -r fuzz/artifacts && mkdir -p corpora/size && cp long corpora/size/past.jsonl")
        .exits(0);
    cargo_fuzz("run", "-- -runs=0")
        .exits(1)
        .says("the sides differ");
    assert_eq!(artifacts().len(), 1);

    project.shell("rm -r fuzz/artifacts").exits(0);
    let deviation =
        "[[deviation]]\nreason = 'Keys are gone.'\nwhen = 'input.text.startswith(\"key:\")'\n";
    project.write(
        "harnesses/size/pair.toml",
        project.read("harnesses/size/pair.toml") + deviation,
    );
    cargo_fuzz("run", "-- -seed=1 -runs=5000")
        .exits(0)
        .says("Done 5000 runs")
        .says("65536 Extra Counters");
    cargo_fuzz("run", "-- -max_total_time=1").exits(0);
    (0..50).for_each(|n| {
        project.write(
            format!("fuzz/corpus/size/{n}"),
            format!(r#"{{"text": "a", "n": {n}}}"#),
        )
    });
    let before = files_in(&project, "fuzz/corpus/size").len();
    cargo_fuzz("cmin", "").exits(0);
    assert!((3..before - 45).contains(&files_in(&project, "fuzz/corpus/size").len()));

    project.write("mes sources/up.py", "import nowhere\n");
    cargo_fuzz("run", "")
        .exits(1)
        .says("not a finding")
        .says("nowhere");
    assert!(artifacts().is_empty());
}

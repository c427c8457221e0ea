//! Runs that are interrupted, killed, or share their cache.

use crate::support::{Project, Run};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

/// The port differs at 3, and leaves the id of each process that runs it in `pids/`.
const SIDES: &str = "
import os
def old(x: int): return x
def new(x: int):
    open(os.path.join(os.path.dirname(__file__), 'pids', str(os.getpid())), 'w').close()
    return x + (x == 3)
";

fn project() -> Project {
    Project::new(&[("sides.py", SIDES), ("pids/.keep", "")])
}

fn start(project: &Project, words: &str) -> Child {
    project
        .command(words)
        .arg("--json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn end(child: Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

/// The bound only keeps a failure from hanging; it allows for a first build on a busy machine.
#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let met = (0..30_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(met, "it never happened");
}

fn workers(project: &Project) -> Vec<u32> {
    let names = project
        .path("pids")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    names
        .filter_map(|name| name.to_str()?.parse().ok())
        .collect()
}

fn is_running(pid: &u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[test]
fn ctrl_c_gives_the_findings_so_far() {
    let project = project();
    let child = start(
        &project,
        "fuzz sides.py:old sides.py:new --time 600 --jobs 1",
    );
    wait_until(|| project.path("twinfuzz.out/old/differences.jsonl").exists());
    signal(&child, Signal::INT);
    assert_eq!(
        end(child)
            .report()
            .exits(130)
            .column("differences", "input"),
        json!([{"x": 3}])
    );
}

#[test]
fn an_interrupted_run_is_never_a_pass() {
    let project = project();
    let child = start(
        &project,
        "check sides.py:new sides.py:new --time 600 --jobs 1",
    );
    wait_until(|| !workers(&project).is_empty());
    signal(&child, Signal::INT);
    let report = end(child).report().exits(130);
    assert_eq!(
        (&report.json["verdict"], report.column("gaps", "kind")),
        (&json!("weak"), json!(["unfinished"]))
    );
}

#[test]
fn kill_leaves_no_worker_even_one_that_hangs_and_loses_no_difference() {
    let project = project();
    let hang = "    while os.path.exists(__file__ + '.hang'): open(__file__ + '.hung', 'w').close()\n    return x +";
    project.write("sides.py", SIDES.replace("    return x +", hang));
    let child = start(
        &project,
        "fuzz sides.py:old sides.py:new --time 600 --jobs 2",
    );
    wait_until(|| project.path("twinfuzz.out/old/differences.jsonl").exists());
    project.write("sides.py.hang", "");
    wait_until(|| project.path("sides.py.hung").exists());
    signal(&child, Signal::KILL);
    assert_eq!(end(child).code, None);
    wait_until(|| !workers(&project).iter().any(is_running));
    assert!(
        project
            .read("twinfuzz.out/old/differences.jsonl")
            .starts_with("{\"x\":3}\n")
    );
}

#[test]
fn kill_while_saving_tears_no_stored_file() {
    let project = project();
    for seed in 0..5 {
        let files = |folder: &Path| folder.read_dir().map_or(0, Iterator::count);
        let folder = project.path("corpora/old");
        let before = files(&folder);
        let mut child = start(
            &project,
            &format!("fuzz sides.py:old sides.py:old --runs 300 --save --seed {seed}"),
        );
        while files(&folder) == before && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        end(child);
    }
    let report = project
        .report("fuzz sides.py:old sides.py:old --runs 300 --save")
        .exits(0);
    assert_eq!(report.pair()["stored"]["misfits"], 0);
}

#[test]
fn a_cache_outlives_a_killed_build_and_serves_two_runs_at_once() {
    let source = "pub fn old(x: u8) -> u8 { x }\npub fn new(x: u8) -> u8 { x.min(254) }\n";
    let project = Project::new(&[("sides.rs", source)]);
    let start = || {
        let mut command = project.command("fuzz sides.rs:old sides.rs:new --json");
        command
            .env("TWINFUZZ_CACHE", project.path("cache"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut killed = start();
    let is_compiled = |entry: walkdir::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|it| it == "rmeta" || it == "o")
    };
    wait_until(|| {
        walkdir::WalkDir::new(project.path("cache"))
            .into_iter()
            .flatten()
            .any(is_compiled)
    });
    killed.kill().unwrap();
    end(killed);
    for child in [start(), start()] {
        assert_eq!(
            end(child).report().exits(1).column("differences", "input"),
            json!([{"x": 255}])
        );
    }
}

#[test]
fn an_interrupted_mutation_stage_reports_and_saves_what_it_has_settled() {
    let code = "def f(a: int, b: int) -> int:\n    return b + 1 if a < b else a + 1\n";
    let project = Project::new(&[("old.py", code), ("new.py", code)]);
    let child = start(
        &project,
        "mutate old.py:f new.py:f --time 4 --seed 1 --jobs 1 --runs 1000000000 --save",
    );
    let log = project.path("twinfuzz.out/debug.log");
    wait_until(|| {
        std::fs::read_to_string(&log)
            .is_ok_and(|log| log.contains("first_search: twinfuzz_engine::timing: finished"))
    });
    signal(&child, Signal::INT);
    let report = end(child).report().exits(130);
    assert!(report.pair()["mutants"]["caught"].as_u64().unwrap() >= 5);
    assert!(report.pair()["stored"]["saved"].as_u64().unwrap() > 0);
    assert_eq!(
        report.column("gaps", "id"),
        json!(["unfinished:interrupted"])
    );
}

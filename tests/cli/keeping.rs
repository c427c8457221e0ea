//! Stored inputs, `--save`, `--out`, seeds and stale builds: what one run leaves to the next.

use crate::support::Project;
use serde_json::json;

const PAIR: &str = "up.py:fee port.rs:fee";
const UPSTREAM: &str = "def fee(grams: int) -> int:\n    return 9 if grams > 70000 else 4\n";
const PORT: &str = "pub fn fee(grams: u32) -> u8 {\n    if grams > 70000 { 9 } else { 4 }\n}\n";

fn project(port: &str) -> Project {
    Project::new(&[("up.py", UPSTREAM), ("port.rs", port)])
}

#[test]
fn saved_inputs_alone_repeat_a_pass() {
    let project = project(PORT);
    project
        .run(&format!("check {PAIR} --runs 3000 --seed 1"))
        .exits(0);
    assert!(!project.path("corpora").exists());
    let saved = project
        .report(&format!("check {PAIR} --runs 3000 --seed 1 --save"))
        .exits(0);
    let again = project
        .report(&format!("check {PAIR} --runs 0 --save"))
        .exits(0);
    assert_eq!(again.pair()["mutants"], saved.pair()["mutants"]);
    assert_eq!(
        again.pair()["stored"],
        json!({"replayed": saved.pair()["stored"]["saved"], "misfits": 0, "saved": 0})
    );
}

#[test]
fn a_difference_is_written_out_and_saved_and_replays_until_the_port_is_fixed() {
    let project = project(&PORT.replace("> 70000", ">= 70000"));
    let report = project
        .report(&format!(
            "fuzz {PAIR} --runs 3000 --seed 1 --save --out 'my findings'"
        ))
        .exits(1);
    assert_eq!(
        report.pair()["differences_file"],
        "my findings/fee/differences.jsonl"
    );
    let replays = [
        format!("replay {PAIR}"),
        format!("replay {PAIR} --input 'my findings/fee/differences.jsonl'"),
    ];
    for words in &replays {
        assert_eq!(
            project
                .report(words)
                .exits(1)
                .column("differences", "input"),
            json!([{"grams": 70000}])
        );
    }
    project.write("port.rs", PORT);
    for words in &replays {
        project.run(words).exits(0);
    }
}

#[test]
fn stored_inputs_that_no_longer_fit_are_counted_and_kept() {
    let project = project(PORT);
    let stored = "{\"grams\": 1}\n{\"grams\": -1}\n{\"weight\": 2}\n";
    project.write("corpora/fee/old.jsonl", stored);
    let report = project.report(&format!("replay {PAIR} --save")).exits(0);
    assert_eq!(
        report.pair()["stored"],
        json!({"replayed": 1, "misfits": 2, "saved": 0})
    );
    assert!(
        report.pair()["notes"]
            .to_string()
            .contains("corpora/fee/old.jsonl:2")
    );
    assert_eq!(project.read("corpora/fee/old.jsonl"), stored);
}

#[test]
fn a_reported_seed_repeats_the_run() {
    let project = project(&PORT.replace("{ 4 }", "{ 4 + u8::from(grams % 7 == 3) }"));
    let first = project.report(&format!("fuzz {PAIR} --runs 2000 --jobs 1"));
    let again = project.report(&format!(
        "fuzz {PAIR} --runs 2000 --jobs 1 --seed {}",
        first.pair()["seed"]
    ));
    for field in ["differences", "outcomes", "executions"] {
        assert_eq!(first.pair()[field], again.pair()[field]);
    }
}

#[test]
fn findings_that_cannot_be_written_are_an_error_and_are_still_reported() {
    let project = project(&PORT.replace("{ 4 }", "{ 5 }"));
    project.write("taken", "");
    let report = project
        .report(&format!("fuzz {PAIR} --runs 500 --out taken"))
        .exits(2);
    assert!(
        report.pair()["message"]
            .as_str()
            .unwrap()
            .contains("cannot write taken/fee/differences.jsonl")
    );
    assert_eq!(report.column("differences", "input"), json!([{"grams": 0}]));
}

#[test]
fn a_waiver_that_matched_nothing_is_reported_only_by_a_run_that_could_have_used_it() {
    let project = project(PORT);
    project.write(
        "mutants/fee/waivers.toml",
        "format = 1\n[[waiver]]\nid = 'gone'\nreason = 'Once needed.'\n",
    );
    for (command, stale) in [
        ("check", json!(["gone"])),
        ("fuzz", json!([])),
        ("check --shard 1/2", json!([])),
    ] {
        let report = project
            .report(&format!("{command} {PAIR} --runs 3000 --seed 1"))
            .exits(0);
        assert_eq!(report.column("stale_waivers", "id"), stale, "{command}");
    }
}

//! Wrong ports that must not pass, and faithful ones that must. The cases are in `tests/fixtures/verdicts/`.

use crate::support::{Project, repository};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    run: String,
    exit: i32,
    /// The ids of all its gaps, sorted.
    gaps: Option<Vec<String>>,
    /// Whether it may have survivors beside those gaps.
    #[serde(default)]
    survivors: bool,
    /// The input of the first difference.
    input: Option<String>,
    /// A part of the text report.
    says: Option<String>,
    files: BTreeMap<String, String>,
}

/// What is wrong with the case's result.
fn faults(case: &Case) -> Vec<String> {
    let project = Project::new(&Vec::from_iter(
        case.files.iter().map(|(path, text)| (&**path, &**text)),
    ));
    let runs = if case.run.contains("--runs") {
        ""
    } else {
        "--runs 4000"
    };
    let report = project.report(&format!(
        "{} {runs} --seed 1 --jobs 1 --junit report.xml",
        case.run
    ));
    let pairs = report.json["pairs"].as_array().unwrap();
    let all =
        |list: &str| Vec::from_iter(pairs.iter().flat_map(|pair| pair[list].as_array().unwrap()));
    let ids = |list: &str| {
        Vec::from_iter(
            all(list)
                .iter()
                .map(|item| item["id"].as_str().unwrap().to_owned()),
        )
    };
    let (mut gaps, survivors) = (ids("gaps"), ids("survivors"));
    gaps.sort();
    let first_input = all("differences")
        .first()
        .map(|difference| difference["input"].clone());
    // The JUnit report holds the text report, which spares a second run.
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = words(
        &project
            .read("report.xml")
            .replace("&quot;", "\"")
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&"),
    );

    let mut faults = Vec::new();
    if report.run.code != Some(case.exit) {
        faults.push(format!("exit {:?}", report.run.code));
    }
    if case
        .gaps
        .as_ref()
        .is_some_and(|wanted| *wanted != gaps || !(case.survivors || survivors.is_empty()))
    {
        faults.push(format!("gaps {gaps:?}, survivors {survivors:?}"));
    }
    if case
        .input
        .as_ref()
        .is_some_and(|wanted| serde_json::from_str::<Value>(wanted).ok() != first_input)
    {
        faults.push(format!("input {first_input:?}"));
    }
    if case
        .says
        .as_ref()
        .is_some_and(|wanted| !text.contains(&words(wanted)))
    {
        faults.push(format!("it does not say {:?}", case.says));
    }
    if !faults.is_empty() {
        faults.push(text.chars().take(1500).collect());
    }
    faults
}

fn judge_all(file: &str) {
    let text =
        std::fs::read_to_string(repository().join("tests/fixtures/verdicts").join(file)).unwrap();
    let cases: BTreeMap<String, Case> = toml::from_str(&text).unwrap();
    let wrong = cases
        .iter()
        .map(|(name, case)| (name, faults(case)))
        .filter(|(_, faults)| !faults.is_empty());
    let wrong: Vec<_> = wrong
        .map(|(name, faults)| format!("{name}: {}", faults.join("; ")))
        .collect();
    assert!(
        !cases.is_empty() && wrong.is_empty(),
        "{}",
        wrong.join("\n\n")
    );
}

#[test]
fn what_only_upstream_accepts_is_compared_or_a_gap() {
    judge_all("signatures.toml");
}

#[test]
fn errors_that_do_not_correspond_do_not_pass() {
    judge_all("errors.toml");
}

#[test]
fn what_a_call_does_beside_its_value_is_compared_or_a_gap() {
    judge_all("results.toml");
}

#[test]
fn faithful_ports_pass_without_a_waiver() {
    judge_all("faithful.toml");
}

#[test]
fn fuzz_prints_an_omission_as_a_note_and_stored_inputs_repeat_it_as_a_gap() {
    let project = Project::new(&[
        (
            "up.py",
            "def run(queue: list[int]) -> int:\n    return queue.pop() + 1 if len(queue) > 2 else 0\n",
        ),
        (
            "port.py",
            "def run(queue: tuple[int, ...]) -> int:\n    return queue[-1] + 1 if len(queue) > 2 else 0\n",
        ),
    ]);
    project
        .run("fuzz up.py:run port.py:run --runs 2000 --seed 1 --jobs 1 --save")
        .exits(0)
        .says("upstream changes `queue`");
    let again = project
        .report("check up.py:run port.py:run --runs 0")
        .exits(3);
    assert_eq!(
        again.column("gaps", "id"),
        serde_json::json!(["uncompared:changed.queue"])
    );
}

#[test]
fn runs_without_a_time_outlast_the_default_time() {
    let project = Project::new(&[(
        "slow.py",
        "import time\n\ndef run(x: int) -> int:\n    time.sleep(0.05)\n    return x\n",
    )]);
    let report = project
        .report("fuzz slow.py:run slow.py:run --runs 110 --seed 1 --jobs 1")
        .exits(0);
    assert_eq!(report.pair()["executions"], 110);
}

#[test]
fn a_shard_tries_all_the_mutants_of_a_function_that_only_its_own_search_entered() {
    let code = "def rare(x: int) -> int:\n    return x * 3 + 7 if x % 2 else x - 4\n\n\n\
                def run(x: int, y: int) -> int:\n    return rare(y) if x * 7 + 3 == 86419749 else 0\n";
    let project = Project::new(&[("old.py", code), ("new.py", code)]);
    let total = |shard: &str| {
        let report = project.report(&format!(
            "check old.py:run new.py:run --runs 5000 --seed 1 --jobs 1 {shard}"
        ));
        report.pair()["mutants"]["total"].as_u64().unwrap()
    };
    let (whole, parts) = (total(""), total("--shard 1/2") + total("--shard 2/2"));
    // Both shards enter `rare` here, so both try its mutants, and they split the rest.
    assert!(
        whole < parts && parts < 2 * whole,
        "{parts} against {whole}"
    );
}

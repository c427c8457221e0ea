//! JUnit, GitHub Actions and shards.

use crate::support::{Project, Report, Run, python_with, repository, tool};
use serde_json::{Value, json};

const SEARCH: &str = "--seed 1 --jobs 1 --runs 3000";
const WITH_SURVIVORS: &str = "\
def f(n: int):
    if n < 0:
        n = 0
    if n > 50:
        n = 50
    return n if n > 7 else 7
";

/// Pairs with each of the four verdicts under `check`.
fn project() -> Project {
    let hostile = r"'</failure>]]>&\x00\uffff ``` %0A ##[error]x\n::error::injected'";
    let project = Project::new(&[]);
    let same = "def f(flag: bool):\n    return not flag\n";
    let raises = format!("def f(flag: bool):\n    raise ValueError({hostile})\n");
    for (name, old, new) in [
        ("a-pass", same, same),
        ("b-differ", same, &raises),
        ("c,weak", WITH_SURVIVORS, WITH_SURVIVORS),
        ("d-error", same, "def f(:\n"),
    ] {
        project.write(
            format!("harnesses/{name}/pair.toml"),
            "format = 1\nupstream = 'old.py:f'\nport = 'new.py:f'\n",
        );
        project.write(format!("harnesses/{name}/old.py"), old);
        project.write(format!("harnesses/{name}/new.py"), new);
    }
    project
}

#[test]
fn an_outside_parser_reads_the_junit_file() {
    let Some(python) = python_with(&["junitparser"]) else {
        return;
    };
    let project = project();
    project
        .run(&format!("check {SEARCH} --junit new/folder/junit.xml"))
        .exits(2);
    let driver = repository().join("tests/cli/drivers/read_junit.py");
    let read = Run::of(
        project
            .program(python)
            .arg(driver)
            .arg("new/folder/junit.xml"),
    )
    .exits(0)
    .report()
    .json;
    assert_eq!(
        read["counts"],
        json!({"tests": 4, "failures": 2, "errors": 1})
    );
    let results =
        json!({"a-pass": [], "b-differ": ["differ"], "c,weak": ["weak"], "d-error": ["error"]});
    assert_eq!(read["results"], results);
    assert!(
        read["text"]
            .as_str()
            .unwrap()
            .contains(r"</failure>]]>&\u0000\uffff"),
        "{read}"
    );
}

fn on_github(project: &Project, flags: &str) -> Run {
    let mut command = project.command(&format!("check {SEARCH} {flags}"));
    Run::of(
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", project.path("summary.md")),
    )
    .exits(2)
}

#[test]
fn github_gets_annotations_on_the_lines_of_survivors_and_no_command_from_users_text() {
    let run = on_github(&project(), "")
        .says("::error file=harnesses/c%2Cweak/new.py,line=2,title=c%2Cweak%3A 7 survivors");
    for line in run.text().lines().map(str::trim_start) {
        let is_ours = line.starts_with("::error file=") || line.starts_with("::error title=");
        assert!(
            is_ours || !(line.starts_with("::") || line.contains("##[")),
            "{line}"
        );
    }
    run.says("%250A");
}

#[test]
fn differences_and_errors_of_all_pairs_are_annotated_before_any_survivor() {
    let project = project();
    project
        .shell("cp -r harnesses/b-differ harnesses/e-differ")
        .exits(0);
    let run = on_github(&project, "");
    let annotations: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("::error "))
        .collect();
    let expected = [
        "b-differ%3A a difference",
        "e-differ%3A a difference",
        "could not run",
        "survivor",
    ];
    for (index, title) in expected.iter().enumerate() {
        assert!(annotations[index].contains(title), "{annotations:#?}");
    }
}

#[test]
fn the_action_saves_its_cache_after_a_gate_that_failed() {
    let action = std::fs::read_to_string(repository().join("action.yml")).unwrap();
    let last_step = action.rsplit("\n    - ").next().unwrap();
    assert!(
        last_step.starts_with("if: ${{ !cancelled()") && last_step.contains("actions/cache/save@"),
        "{last_step}"
    );
}

#[test]
fn the_job_summary_fences_users_text_and_leaves_json_alone_on_stdout() {
    let project = project();
    project.write("summary.md", "An earlier step.\n");
    let report = on_github(&project, "--json").report();
    assert!(report.run.stderr.contains("::error file=") && !report.run.stdout.contains("##["));
    let message = &report.json["pairs"][1]["differences"][0]["port"]["failed"]["message"];
    assert!(message.as_str().unwrap().contains("##[error]"));
    let summary = project.read("summary.md");
    assert!(
        summary.starts_with("An earlier step.\n## twinfuzz: error\n"),
        "{summary}"
    );
    assert!(summary.contains("| **weak** |"));
    let fenced = summary.split("\n````").nth(1).unwrap();
    assert!(
        fenced.contains("</failure>") && fenced.contains(" ``` "),
        "{summary}"
    );
}

#[test]
fn three_shards_together_give_the_survivors_of_one_whole_run() {
    let project = Project::new(&[("old.py", WITH_SURVIVORS), ("new.py", WITH_SURVIVORS)]);
    // The domain is small enough to be tried in full, so no survivor is one by chance.
    let manifest = "format = 1\nupstream = '../../old.py:f'\nport = '../../new.py:f'\ninputs.n = { min = -9, max = 99 }";
    project.write("harnesses/clamp/pair.toml", manifest);
    let check =
        |shard: &str| project.report(&format!("check --seed 1 --jobs 1 --runs 20000 {shard}"));
    let sorted = |mut ids: Vec<Value>| {
        ids.sort_by_key(Value::to_string);
        ids
    };
    let survivors = |report: &Report| report.column("survivors", "id").as_array().unwrap().clone();
    let total = |report: &Report| report.pair()["mutants"]["total"].as_u64().unwrap();
    let whole = check("").exits(3);
    let shards = [1, 2, 3].map(|index| check(&format!("--shard {index}/3")));

    assert!(survivors(&whole).len() >= 3);
    assert_eq!(
        sorted(shards.iter().flat_map(survivors).collect()),
        sorted(survivors(&whole))
    );
    assert_eq!(shards.iter().map(total).sum::<u64>(), total(&whole));
    assert!(shards.iter().all(|shard| total(shard) < total(&whole)));
    let [a, b, c] = shards.each_ref().map(|shard| &shard.pair()["seed"]);
    assert!(a != b && b != c && a != c);
    assert_eq!(shards[1].json["shard"], json!({"index": 2, "count": 3}));
}

#[test]
fn the_action_runs_the_gate_and_takes_its_inputs_as_words() {
    let project = Project::new(&[
        ("a b.py", "def f(n: int):\n    return 1\n"),
        ("$(touch x).py", "def f(n: int):\n    return 2\n"),
    ]);
    let mut step = project.program(repository().join(".github/gate.sh"));
    step.envs([
        ("COMMAND", "fuzz"),
        ("PAIRS", "'a b.py:f'\n'$(touch x).py:f'"),
        ("ARGS", "--fail-fast"),
        ("SHARD", ""),
    ]);
    Run::of(
        step.env("RUNNER_TEMP", project.path(""))
            .env("GITHUB_OUTPUT", project.path("outputs")),
    )
    .exits(1);
    let outputs = project.read("outputs");
    let reports = outputs
        .strip_prefix("reports=")
        .unwrap()
        .strip_suffix("\nverdict=differ\n")
        .unwrap();
    assert!(
        project
            .read(&format!("{reports}/junit.xml"))
            .contains("<failure")
    );
    assert!(
        project
            .read(&format!("{reports}/report.html"))
            .contains("Difference 1")
    );
    assert!(!project.path("x").exists());
}

#[test]
fn the_manuals_workflow_passes_actionlint() {
    let Some(actionlint) = tool("actionlint") else {
        return;
    };
    let manual = std::fs::read_to_string(repository().join("docs/ci.md")).unwrap();
    let workflow = manual
        .split("```yaml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let project = Project::new(&[(".github/workflows/gate.yml", workflow), (".git/HEAD", "")]);
    project.write(
        "tools/twinfuzz/action.yml",
        std::fs::read(repository().join("action.yml")).unwrap(),
    );
    Run::of(&mut project.program(actionlint)).exits(0);
}

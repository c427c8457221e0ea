//! The command line and the report that it prints.

use crate::support::{Project, Run, tool};
use serde_json::json;
use std::process::Stdio;

const SEARCH: &str = "old.py:f new.py:f --seed 7 --jobs 1 --runs 5000";

/// Two Python functions `f(n)`, each of one expression.
fn pair(old: &str, new: &str) -> Project {
    let source = |body: &str| format!("def f(n: int):\n    return {body}\n");
    Project::new(&[("old.py", &source(old)), ("new.py", &source(new))])
}

fn last_line(run: &Run) -> &str {
    run.stdout.lines().last().unwrap()
}

#[test]
fn a_difference_reads_as_a_sentence_between_the_seed_and_its_replay_command() {
    let project = pair("n > 3", "n >= 3");
    let run = project.run(&format!("fuzz {SEARCH}")).exits(1);
    assert!(run.stdout.starts_with("seed 7\n"), "{}", run.stdout);
    project
        .shell(r#"twinfuzz replay old.py:f new.py:f --input '{"n": 3}'"#)
        .exits(1)
        .says("a real difference");
    project
        .shell(last_line(&run))
        .exits(1)
        .says("a real difference");
    run.says(
        "  given this input  {\"n\": 3}\n  upstream returns  false\n  the port returns  true\n",
    )
    .says("  domain    n: int")
    .says("  scope     upstream: old.py")
    .says("differ: 1 difference\nFix the port");
}

#[test]
fn the_replay_command_survives_paths_that_a_shell_would_expand() {
    let project = Project::new(&[
        ("it's $(touch x) é/old.py", "def f(n: int):\n    return 1\n"),
        ("a b/new.py", "def f(n: int):\n    return 2\n"),
    ]);
    let run = project
        .run(r#"fuzz "it's $(touch x) é/old.py:f" "a b/new.py:f" --fail-fast --out "o; ut""#)
        .exits(1);
    project
        .shell(last_line(&run))
        .exits(1)
        .says("the port returns  2");
    assert!(!project.path("x").exists());
}

#[test]
fn large_values_are_cut_around_their_first_difference() {
    let project = pair(
        "list(range(5000))",
        "[-1 if i == 3000 else i for i in range(5000)]",
    );
    let run = project.run(&format!("fuzz {SEARCH} --fail-fast")).exits(1);
    assert!(run.stdout.len() < 2000, "{}", run.stdout);
    run.says("2999, 3000, 3001")
        .says("2999, -1, 3001")
        .says("at returned[3000]");
    project.write("given.jsonl", "{\"n\": 0}\n{\"n\": 12345}\n");
    let replayed = project
        .run("replay old.py:f new.py:f --input given.jsonl")
        .exits(1)
        .stdout;
    let second = replayed
        .split("\n\n")
        .find(|entry| entry.contains("given.jsonl:2"))
        .unwrap();
    assert!(
        second.contains("12345") && second.contains("at returned[3000]"),
        "{replayed}"
    );

    let project = pair("'a' * 900 + 'X' + 'b' * 900", "'a' * 900 + 'Y' + 'b' * 900");
    project
        .run(&format!("fuzz {SEARCH} --fail-fast"))
        .exits(1)
        .says("aaXbb")
        .says("after 900 equal characters");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let project = pair(r"'\x1b[2J\x9b\u202e\r\x7f'", "fail()");
    project.write(
        "new.py",
        "def f(n: int):\n    raise ValueError('\\x1b]0;title\\x07\\u2066')\n",
    );
    for flag in ["", "--json"] {
        let run = project
            .run(&format!("fuzz {SEARCH} --fail-fast {flag}"))
            .exits(1);
        assert!(
            run.text().chars().all(|c| matches!(c, ' '..='~' | '\n')),
            "{:?}",
            run.text()
        );
        run.says(r"\u001b[2J\u009b\u202e\r\u007f")
            .says(r"\u001b]0;title\u0007\u2066");
    }
    for arguments in [
        "fuzz 'no\u{202e}.py:f' new.py:f",
        "fuzz --time 'no\u{202e}'",
    ] {
        project.run(arguments).exits(2).says(r"no\u202e");
    }
}

#[test]
fn a_terminal_gets_colour_and_progress_and_no_color_takes_the_colour_away() {
    let Some(script) = tool("script") else { return };
    let project = pair("n > 3", "n >= 3");
    let on_terminal = |variables: &str| {
        let command =
            format!("stty cols 100; env -u NO_COLOR TERM=xterm {variables} twinfuzz fuzz {SEARCH}");
        Run::of(
            project
                .program(&script)
                .args(["-qec", &command, "/dev/null"]),
        )
        .exits(1)
    };
    let erase_line = "\x1b[2K";
    on_terminal("").says("\x1b[31mdiffer").says(erase_line);
    assert!(!on_terminal("NO_COLOR=1").text().contains("\x1b[31m"));
}

#[test]
fn a_survivor_comes_with_a_diff_and_a_waiver_that_pastes() {
    let project = pair("n if n > 0 else 0", "n if n > 0 else 0");
    let run = project
        .run(&format!("check {SEARCH}"))
        .exits(3)
        .says("same-outcome  new.py:2")
        .says("n >= 0");
    let waivers =
        &run.stdout[run.stdout.find("format = 1").unwrap()..run.stdout.rfind("\nnotes\n").unwrap()];
    let reasons = regex::Regex::new("(?m)^reason = .*").unwrap();
    let waivers = reasons.replace_all(waivers, "reason = \"Both branches give the same there.\"");
    project.write(
        "mutants/f/waivers.toml",
        format!("{waivers}[[waiver]]\nid = \"gone\"\nreason = \"Old.\"\n"),
    );
    project
        .run(&format!("check {SEARCH}"))
        .exits(0)
        .says("A proof is worth attempting")
        .says("\"gone\" is stale");
    project.write(
        "mutants/f/waivers.toml",
        &*waivers.replace("boundary", "boundry"),
    );
    project
        .run(&format!("check {SEARCH} --html page.html"))
        .exits(3)
        .says("weak: 1 survivor");
    let page = project.read("page.html");
    assert!(
        page.contains("If it is meant for") && page.contains("Before you waive"),
        "{page}"
    );
}

#[test]
fn a_pipe_gets_a_line_for_each_stage_unless_it_asked_for_json() {
    let project = pair("n > 3", "n > 3");
    let log = project.run(&format!("check {SEARCH}")).exits(0).stderr;
    let mut stages = log
        .lines()
        .map(|line| line.split_once(" s] f: ").unwrap().1);
    for stage in [
        "importing new.py",
        "searching for differences",
        "planting mutants",
        "trying mutants",
    ] {
        assert!(
            stages.any(|logged| logged == stage),
            "{stage} is not in its place in:\n{log}"
        );
    }
    assert_eq!(
        project
            .report(&format!("check {SEARCH}"))
            .exits(0)
            .run
            .stderr,
        ""
    );
}

#[test]
fn an_input_written_as_the_report_advises_catches_a_survivor_even_from_a_subfolder() {
    let body = "__import__('zlib').crc32(str(n).encode()) == 2615402659 and 1";
    let project = pair(body, body);
    project.write(
        "harnesses/f/pair.toml",
        "format = 1\nupstream = '../../old.py:f'\nport = '../../new.py:f'\n",
    );
    let check = || project.shell("cd harnesses; twinfuzz check f --seed 7 --jobs 1 --runs 200");
    let root = project.path("").canonicalize().unwrap();
    let run = check()
        .exits(3)
        .says(&format!("\nproject {}\n", root.display()))
        .says("in code that never ran");
    let advice =
        regex::Regex::new(r#"(corpora/\S+),\s+in\s+this\s+form:\n +(\{"n": )\d+\}"#).unwrap();
    let advice = advice
        .captures(&run.stdout)
        .unwrap_or_else(|| panic!("{}", run.stdout));
    project.write(&advice[1], format!("{}1234}}\n", &advice[2]));
    assert!(!check().stdout.contains("never ran"));
}

#[test]
fn floats_that_differ_by_rounding_come_with_a_tolerance_that_pastes() {
    let project = pair("[0.1 + 0.2]", "[0.3]");
    let run = project
        .run(&format!("fuzz {SEARCH} --fail-fast"))
        .exits(1)
        .says("only 2e-16 of their size apart");
    let tolerance = run.stdout[run.stdout.find("[compare]").unwrap()..]
        .split("\n\n")
        .next()
        .unwrap();
    project
        .run("init old.py:f new.py:f --manifest-only")
        .exits(0);
    assert!(!project.path("fuzz").exists());
    project.write(
        "harnesses/f/pair.toml",
        project.read("harnesses/f/pair.toml") + tolerance,
    );
    project.run("fuzz f --seed 7 --jobs 1 --runs 200").exits(0);
    project.write("new.py", "def f(n: int):\n    return [0.31]\n");
    assert!(
        !project
            .run("fuzz f --seed 7 --jobs 1 --runs 200")
            .exits(1)
            .stdout
            .contains("[compare]")
    );
}

#[test]
fn each_counterexample_is_told_what_it_means() {
    let project = Project::new(&[
        ("old.py", "def f(n: int, flag: bool):\n    return n > 3\n"),
        ("new.py", "def f(n: int, flag: bool):\n    return n >= 3\n"),
        (
            "real.txt",
            "sat\n((define-fun n () Int 3) (define-fun flag () Bool true))\n",
        ),
        ("wrong.txt", "sat\n((define-fun n () Int 9))\n"),
        ("unknown.txt", "unknown\n"),
    ]);
    let replay = |file: &str| project.run(&format!("replay old.py:f new.py:f --input {file}"));
    replay("real.txt").exits(1).says("a real difference");
    replay("wrong.txt")
        .exits(0)
        .says("so the model is wrong")
        .says("given the simplest value: flag.");
    replay("unknown.txt")
        .exits(3)
        .says("replayed 1 of 1: unusable");
}

#[test]
fn many_functions_get_a_table_that_names_those_on_one_side_only() {
    let project = Project::new(&[
        (
            "old.py",
            "def same(n: int):\n    return n\ndef off(n: int):\n    return 1\ndef lone(n: int):\n    return n\n",
        ),
        (
            "new.py",
            "def same(n: int):\n    return n\ndef off(n: int):\n    return 2\n",
        ),
    ]);
    let run = project
        .run("fuzz old.py new.py --seed 1 --jobs 1 --runs 500 --fail-fast")
        .exits(1);
    for row in [
        "same +pass ",
        "off +differ ",
        "lone +- +not compared: only in old.py",
    ] {
        assert!(
            regex::Regex::new(row).unwrap().is_match(&run.stdout),
            "{row} is not in:\n{}",
            run.stdout
        );
    }
}

#[test]
fn errors_are_json_too() {
    let project = Project::new(&[]);
    for arguments in [
        "check",
        "fuzz a.py:f b.py:f",
        "fuzz --time soon",
        "check --shard 4/3",
        "check --jobs 0",
    ] {
        let report = project.report(arguments).exits(2);
        assert_eq!(
            (&report.json["format"], &report.json["verdict"]),
            (&json!(1), &json!("error")),
            "{arguments}"
        );
        assert!(
            report.run.stderr.starts_with("error: "),
            "{}",
            report.run.stderr
        );
    }
}

#[test]
fn a_closed_stdout_leaves_the_verdict_and_a_full_one_is_an_error() {
    let project = pair("1", "2");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(
        project
            .command(&format!("fuzz {SEARCH} --fail-fast"))
            .stdout(writer),
    )
    .exits(1);
    assert!(
        run.stderr.lines().all(|line| line.starts_with('[')),
        "{}",
        run.stderr
    );
    project
        .shell(&format!(
            "twinfuzz fuzz {SEARCH} --fail-fast --json > /dev/full"
        ))
        .exits(2)
        .says("cannot write");
}

#[test]
fn endless_standard_input_and_an_unwritable_report_are_refused_before_any_work() {
    let project = pair("1", "2");
    project
        .shell("twinfuzz replay old.py:f new.py:f --input - < /dev/zero")
        .exits(2)
        .says("more than 256 MiB");
    assert_eq!(
        project
            .run(&format!("fuzz {SEARCH} --html old.py/page.html"))
            .exits(2)
            .says("page.html")
            .stdout,
        ""
    );
}

#[test]
fn ctrl_c_prints_the_findings_so_far() {
    let project = pair("n > 3", "n >= 3");
    let mut command =
        project.command("fuzz old.py:f new.py:f --jobs 1 --time 900 --json --out found");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let has_content = |entry: walkdir::DirEntry| entry.path().extension() == Some("jsonl".as_ref());
    while !walkdir::WalkDir::new(project.path("found"))
        .into_iter()
        .flatten()
        .any(has_content)
    {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    project.shell(&format!("kill -INT {}", child.id())).exits(0);
    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["interrupted"]),
        (Some(130), &json!(true))
    );
    assert_eq!(
        report["pairs"][0]["differences"][0]["input"],
        json!({"n": 3})
    );
}

#[test]
fn help_has_examples_and_completions_complete() {
    let project = Project::new(&[]);
    let help = project
        .run("--help")
        .exits(0)
        .says("Examples:")
        .says("  check ")
        .stdout;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for command in commands
        .map_while(|line| line.split_whitespace().next())
        .filter(|&command| command != "help")
    {
        project
            .run(&format!("{command} --help"))
            .exits(0)
            .says("Example");
    }
    let complete = "COMP_WORDS=(twinfuzz check --fa); COMP_CWORD=2; _twinfuzz twinfuzz --fa check";
    let run = project.shell(&format!(
        "source <(twinfuzz completions bash); {complete}; echo \"${{COMPREPLY[@]}}\""
    ));
    assert_eq!(run.exits(0).stdout, "--fail-fast\n");
}

#[test]
fn errors_that_agree_are_both_shown_with_each_name_and_field_once() {
    let upstream = "\
class Unbalanced(Exception):
    def __init__(self, position: int):
        self.position = position

def f(n: int) -> int:
    raise Unbalanced(1)
";
    let port = "\
#[derive(Debug)]
pub enum Error { Unbalanced { pos: usize } }
pub fn f(_n: u8) -> Result<u8, Error> { Err(Error::Unbalanced { pos: 1 }) }
";
    let project = Project::new(&[("old.py", upstream), ("new.rs", port)]);
    project
        .run(r#"replay old.py:f new.rs:f --input '{"n": 0}'"#)
        .exits(0)
        .says("  upstream fails    Unbalanced: {\"position\": 1}\n")
        .says("  the port fails    Unbalanced { pos: 1 }\n")
        .says("The two errors differ, but only in what is not compared.");

    let outside = project
        .run(r#"replay old.py:f new.rs:f --input '{"n": -3}'"#)
        .exits(3)
        .says("side's type");
    assert!(!outside.stdout.contains("[inputs]"), "{}", outside.stdout);
}

#[test]
fn a_gap_of_upstream_is_headed_apart_from_one_of_the_port() {
    let project = Project::new(&[(
        "harnesses/p/pair.toml",
        "format = 1\nupstream = \"math:isqrt\"\nport = \"math:isqrt\"\n[inputs]\nn = { type = \"int\", min = 0, max = 99 }\n",
    )]);
    project
        .run("check p --jobs 1 --runs 500")
        .exits(3)
        .says("gap 1 of 2: opaque\n")
        .says("gap 2 of 2: opaque:upstream\n");
}

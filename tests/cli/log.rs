//! The debug log, and `--verbose`.

use crate::support::{Project, Run, tool};

const PAIR: &str = "old.py:f new.py:f --seed 7 --jobs 1 --runs 500";
const LOG: &str = "twinfuzz.out/debug.log";

/// Both sides are `f(n)` with this one expression.
fn twins(body: &str) -> Project {
    let source = format!("def f(n: int):\n    return {body}\n\ndef unused():\n    return 1\n");
    Project::new(&[("old.py", &source), ("new.py", &source)])
}

#[track_caller]
fn assert_has_line(log: &str, parts: &[&str]) {
    let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(log.lines().any(has_all), "no line has {parts:?} in:\n{log}");
}

#[test]
fn the_log_times_each_stage_and_says_what_became_of_each_mutant() {
    let project = twins("n if n > 0 else 0");
    let mut command = project.command(&format!("check {PAIR} --json"));
    let report = Run::of(command.env("DEPLOY_KEY", "not-for-the-log"))
        .report()
        .exits(3);
    assert_eq!(report.run.stderr, "");

    let log = project.read(LOG);
    for stage in [
        "build",
        "replay",
        "search",
        "survey",
        "mutation:known_inputs",
    ] {
        assert_has_line(
            &log,
            &[&format!("s DEBUG pair{{name=f}}:{stage}: "), "elapsed="],
        );
    }
    assert_has_line(
        &log,
        &[
            "mutant{id=new.f:boundary:n>0}",
            "survived",
            "why=\"same-outcome\"",
        ],
    );
    let caught = log
        .lines()
        .filter(|line| line.contains(": caught change=new.py:2 "));
    let with_input = caught.filter(|line| line.contains(r#"input={"n":"#));
    assert_eq!(report.pair()["mutants"]["caught"], with_input.count());
    assert_has_line(&log, &["verdict=weak"]);
    assert!(
        !log.contains("TRACE") && !log.contains("not-for-the-log"),
        "{log}"
    );
}

#[test]
fn each_run_replaces_the_log_in_its_out_folder_and_writes_through_no_link() {
    let project = twins("n");
    project.write("precious.txt", "kept");
    project
        .shell("mkdir out && ln -s ../precious.txt out/debug.log")
        .exits(0);
    for command in ["fuzz", "mutate"] {
        project.run(&format!("{command} {PAIR} --out out")).exits(0);
    }
    let log = project.read("out/debug.log");
    assert!(
        log.contains("command=Mutate") && !log.contains("command=Fuzz"),
        "{log}"
    );
    assert_eq!(project.read("precious.txt"), "kept");
    assert!(!project.path("twinfuzz.out").exists());
}

#[test]
fn a_folder_that_cannot_be_written_fails_no_run() {
    let project = twins("n");
    let arguments = format!("fuzz {PAIR} --out old.py/out");
    assert_eq!(project.report(&arguments).exits(0).run.stderr, "");
    project
        .run(&format!("{arguments} -v"))
        .exits(0)
        .says("cannot write the log");
}

#[test]
fn verbose_copies_the_log_to_stderr_and_twice_adds_trace_events_to_both() {
    let project = twins("n > 3");
    for (flag, has_trace) in [("--verbose", false), ("-vv", true)] {
        let stderr = project
            .report(&format!("check {PAIR} {flag}"))
            .exits(0)
            .run
            .stderr;
        for text in [stderr, project.read(LOG)] {
            assert_has_line(&text, &["DEBUG", "verdict=pass"]);
            assert_eq!(text.contains(" TRACE "), has_trace, "{text}");
        }
    }
}

#[test]
fn users_text_in_the_log_steers_neither_a_terminal_nor_a_runner() {
    let project = twins("n");
    project.write(
        "new.py",
        "raise ValueError('\\x1b]0;title\\x07\\u202e\\r\\n::error::forged')\n",
    );
    let mut command = project.command(&format!("fuzz {PAIR} -v"));
    let run = Run::of(command.env("GITHUB_ACTIONS", "true")).exits(2);
    for text in [run.stderr, project.read(LOG)] {
        assert_has_line(&text, &["]0;title", r"\u202e"]);
        assert!(
            !text.contains(['\x1b', '\x07', '\r', '\u{202e}']),
            "{text:?}"
        );
        assert!(
            !text.lines().any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
}

#[test]
fn on_a_terminal_an_event_never_shares_a_line_with_the_status() {
    let Some(script) = tool("script") else { return };
    let project = twins("n > 3");
    let command = format!("stty cols 100; TERM=xterm twinfuzz check {PAIR} -v");
    let run = Run::of(
        project
            .program(&script)
            .args(["-qec", &command, "/dev/null"]),
    )
    .exits(0);
    let erase_line = "\x1b[2K";
    let event = regex::Regex::new(r"^ *\d+\.\d+s DEBUG ").unwrap();
    let events: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.contains("s DEBUG "))
        .collect();
    assert!(
        events.iter().any(|line| line.contains(erase_line)),
        "{:?}",
        run.stdout
    );
    for line in events {
        let shown = line.rsplit(erase_line).next().unwrap();
        assert!(event.is_match(shown), "{line:?}");
    }
}

#[test]
fn the_log_says_why_a_mutant_is_unviable_even_from_a_cached_build_and_has_stderr() {
    let port = "struct Cents(u16);
        impl std::ops::Add for Cents {
            type Output = u16;
            fn add(self, other: Self) -> u16 { self.0 | other.0 }
        }
        pub fn f(n: u8) -> u16 { eprintln!(\"adding\"); Cents(n.into()) + Cents(n.into()) }";
    let project = Project::new(&[("old.py", "def f(n: int): return n"), ("new.rs", port)]);
    for _ in 0..2 {
        project.run("check old.py:f new.rs:f --jobs 1 --runs 300");
        let log = project.read(LOG);
        assert_has_line(&log, &["unviable", "cannot subtract `Cents` from `Cents`"]);
        assert_has_line(&log, &["worker", "adding"]);
        assert_has_line(&log, &["timed one side alone", "port"]);
    }
}

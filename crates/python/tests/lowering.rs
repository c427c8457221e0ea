//! Snapshots of lowering: a module goes in, and the program of its function `run` comes out.
//!
//! These need only `python3`. After a deliberate change, run them with `INSTA_UPDATE=always` and
//! review the diff of `snapshots/`. `tests/cli/prove_python.rs` runs models against the real code.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use twinfuzz_ir::Program;

fn show_lowered(files: &[PathBuf], input: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/show_lowered.py");
    let mut python = Command::new("python3")
        .args(["-B", script])
        .args(files)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("python3 is on PATH");
    let mut stdin = python.stdin.take().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
    drop(stdin);
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_model_is_used_by_a_function_that_is_fuzzed() {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/fixtures/models/python"
    );
    let entries = std::fs::read_dir(folder).unwrap();
    let files = Vec::from_iter(
        entries
            .map(|it| it.unwrap().path())
            .filter(|it| it.is_file()),
    );
    assert!(!files.is_empty());
    assert_eq!(show_lowered(&files, "").trim(), "");
}

/// Makes a test of each `name: source`.
macro_rules! snapshots {
    ($($name:ident: $source:literal,)*) => {
        $(
            #[test]
            fn $name() {
                let program: Program = serde_json::from_str(&show_lowered(&[], $source)).unwrap();
                program.check().unwrap();
                let shown = format!("{}\n\n-----\n\n{program}", $source.trim());
                insta::with_settings!({ omit_expression => true }, {
                    insta::assert_snapshot!(stringify!($name), shown);
                });
            }
        )*
    };
}

snapshots! {
    arithmetic_keeps_names_and_tests_only_what_can_fail: r#"
CAP = 3000

def run(days: int, parts: int, member: bool) -> int:
    """The fee."""
    if days < 0:
        raise ValueError(f"{days} days")
    weeks = (days + 6) // 7
    if member and weeks > 2:
        weeks = max(weeks - 1, 0)
    return min(abs(weeks) * 150 // parts, CAP)
"#,
    options_are_narrowed_and_types_are_kept_apart: "
from typing import Optional

def run(limit: Optional[int], x: float):
    if limit is None:
        return x
    return limit + 1
",
    loops_and_generators_are_written_out: "
def _fall(peak, balance):
    return peak - balance

def run(balances: list[int]):
    peak = worst = 0
    for day, balance in enumerate(balances):
        if day > 30:
            break
        peak = max(peak, balance)
        worst = max(worst, _fall(peak, balance))
    return worst, any(it < 0 for it in balances)
",
    an_alias_changes_the_argument: "
def run(levels: list[int]):
    capped = levels
    for i in range(len(capped)):
        capped[i] = min(capped[i], 100)
",
    a_handler_catches_what_the_body_can_raise: "
RATES = {'CA': 725}

def run(state: str, n: int):
    try:
        return RATES[state] // n
    except LookupError:
        return 0
",
    unknown_code_is_as_small_as_it_can_be: "
import zlib

def run(key: bytes, shards: int):
    if shards == 0:
        return 0
    with open(key) as file:
        if file.read():
            return len(file.name) + 1
    return zlib.adler32(key) % shards
",
}

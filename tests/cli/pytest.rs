//! The Python package and its plugin, under a real pytest. `scripts/check-wheel` tries them installed.

use crate::support::{Project, Run, python_with, repository};

const OLD: &str = "
import functools

def half(n: int) -> int:
    return n // 2

double = lambda n: 2 * n

def shifted(f):
    @functools.wraps(f)
    def wrapper(n):
        return f(n) + 1
    return wrapper

class Tally:
    def __init__(self):
        self._n = 0
    def add(self, k: bool) -> int:
        self._n += k
        return self._n
";
const NEW: &str = "
def half(n: int) -> int:
    return n >> 1

def truncated(n: int) -> int:
    return -(-n // 2) if n < 0 else n // 2

def double(n: int) -> int:
    return n + n

class Tally:
    def __init__(self):
        self._n = 0
    def add(self, k: bool) -> int:
        self._n |= k
        return self._n
";

fn project(tests: &str) -> Project {
    let manifest = |port| {
        format!(
            "format = 1\nupstream = '../../src/old.py:half'\nport = '../../src/new.py:{port}'\n"
        )
    };
    Project::new(&[
        ("src/old.py", OLD),
        ("src/new.py", NEW),
        ("pytest.ini", "[pytest]\npythonpath = src\n"),
        ("harnesses/right/pair.toml", &manifest("half")),
        ("harnesses/wrong/pair.toml", &manifest("truncated")),
        (
            "tests/test_port.py",
            &format!("import new, old, pytest, twinfuzz\n{tests}"),
        ),
    ])
}

fn pytest(project: &Project, arguments: &[&str]) -> Option<Run> {
    let mut command = project.program(python_with(&["pytest", "xdist"])?);
    command
        .args(["-B", "-m", "pytest", "-p", "twinfuzz.pytest_plugin", "-rA"])
        .args(arguments)
        .env("PYTHONPATH", repository().join("python"));
    Some(Run::of(&mut command))
}

#[test]
fn a_failure_shows_the_input_and_both_outcomes_and_none_of_our_frames() {
    let project = project(
        "def test_same(): twinfuzz.assert_same(old.half, new.half)
def test_other(): twinfuzz.assert_same(old.half, new.truncated)
def test_class(): twinfuzz.assert_same(old.Tally, new.Tally)",
    );
    let Some(run) = pytest(&project, &[]) else {
        return;
    };
    let run = run
        .exits(1)
        .says("2 failed, 1 passed")
        .says(r#"given this input  {"n": -1}"#)
        .says("upstream returns  -1")
        .says("the port returns  0")
        .says("tally.add(True)");
    assert!(!run.stdout.contains("python/twinfuzz"), "{}", run.stdout);
    assert!(!project.path("twinfuzz.out").exists());
}

#[test]
fn reports_are_typed_and_only_the_very_function_is_ever_compared() {
    let project = project(
        "
def here(n: int) -> int:
    return old.half(n)

untyped = lambda n: n

def test_report():
    report = twinfuzz.check(old.half, 'src/new.py:truncated', runs=500, seed=1, fail_fast=True)
    assert not report and report.verdict == 'differ'
    assert report.pairs[0].differences == [twinfuzz.Difference({'n': -1}, {'returned': -1}, {'returned': 0})]
    assert twinfuzz.check('right', runs=500, seed=1)

def test_names():
    twinfuzz.assert_same(old.double, new.double, runs=200)
    twinfuzz.assert_same(new.half, here, runs=200)

def test_refusals():
    for port in (old.shifted(new.half), lambda n: n, old.Tally().add):
        with pytest.raises(twinfuzz.Error, match='cannot be imported by name'):
            twinfuzz.assert_same(old.half, port)
    with pytest.raises(TypeError, match='no option `run`'):
        twinfuzz.fuzz('right', run=1)
    with pytest.raises(AssertionError, match='number of seconds'):
        twinfuzz.assert_same(old.half, new.half, time=-1)
    with pytest.raises(AssertionError, match='no side states the type'):
        twinfuzz.assert_same(old.double, untyped)
    with pytest.raises(twinfuzz.Error, match='both sides are'):
        twinfuzz.assert_same(old.half, old.half)

def test_patched(monkeypatch):
    for patch in (lambda n: 0, old.shifted(new.half)):
        monkeypatch.setattr(new, 'half', patch)
        with pytest.raises(twinfuzz.Error, match='another function in a new process'):
            twinfuzz.assert_same(old.half, new.half)

def joined(first: str, *rest: str) -> str: return first + ''.join(rest)
def first_only(first: str, *rest: str) -> str: return first

def test_what_went_uncompared():
    with pytest.raises(AssertionError, match='uncompared:.rest'):
        twinfuzz.assert_same(joined, first_only, runs=200)
",
    );
    if let Some(run) = pytest(&project, &["--import-mode=importlib"]) {
        run.exits(0).says("5 passed");
    }
}

#[test]
fn pairs_are_tests_where_asked_for_also_under_xdist() {
    let project = project("def test_same(): twinfuzz.assert_same(old.half, new.half)");
    let Some(unasked) = pytest(&project, &["--collect-only"]) else {
        return;
    };
    unasked.exits(0).says("1 test collected");
    pytest(&project, &["--twinfuzz", "-n", "2"])
        .unwrap()
        .exits(1)
        .says("PASSED harnesses/right/pair.toml::right")
        .says("FAILED harnesses/wrong/pair.toml::wrong")
        .says(r#"given this input  {"n": -1}"#)
        .says("1 failed, 2 passed");
    pytest(
        &project,
        &["harnesses/right", "--twinfuzz-args=--runs 0 --baselin"],
    )
    .unwrap()
    .exits(1)
    .says("unexpected argument '--baselin'");
}

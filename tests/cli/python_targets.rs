//! Finding a Python function, its modules and its interpreter.

use crate::support::{Project, Run, tool};
use serde_json::json;
use std::path::PathBuf;

const NEGATE: &str = "def run(x: bool) -> bool:\n    return not x\n";

#[test]
fn methods_coroutines_and_decorated_functions_are_targets() {
    let shapes = "
import asyncio, functools

def bare(function):
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords)
    return wrapper

class Tools:
    @staticmethod
    def static(x: bool): return not x

    @classmethod
    def of_class(cls, x: bool): return not x

async def waits(x: bool):
    await asyncio.sleep(0)
    return not x

@bare
def unwrapped(x: bool): return not x

@functools.cache
def _cached(*, x: bool): return not x
";
    let project = Project::new(&[
        ("shapes.py", shapes),
        ("plain.py", "def run(x):\n    return not x\n"),
        // Callers await a coroutine, so its port must be one too.
        ("waiting.py", "async def run(x):\n    return not x\n"),
    ]);
    for (function, port) in [
        ("Tools.static", "plain.py"),
        ("Tools.of_class", "plain.py"),
        ("waits", "waiting.py"),
        ("unwrapped", "plain.py"),
        ("_cached", "plain.py"),
    ] {
        let report = project
            .report(&format!("fuzz shapes.py:{function} {port}:run"))
            .exits(0);
        assert_eq!(
            report.pair()["outcomes"],
            json!({"false": 1, "true": 1}),
            "{function}"
        );
    }
}

#[test]
fn two_sides_share_no_module_even_one_imported_late() {
    let main = "def run(x: bool) -> int:\n    from shop import rates\n    return rates.FEE\n";
    let project = Project::new(&[
        ("old/shop/__init__.py", ""),
        ("old/shop/main.py", main),
        ("old/shop/rates.py", "FEE = 5\n"),
        ("new/shop/__init__.py", ""),
        ("new/shop/main.py", main),
        ("new/shop/rates.py", "FEE = 6\n"),
    ]);
    let report = project
        .report("fuzz old/shop/main.py:run new/shop/main.py:run")
        .exits(1);
    assert_eq!(
        report.column("differences", "upstream"),
        json!([{"returned": 5}])
    );
    assert_eq!(
        report.column("differences", "port"),
        json!([{"returned": 6}])
    );
    assert!(!project.path("old/shop/__pycache__").exists());
}

#[test]
fn a_users_module_hides_a_standard_one_from_its_own_side_only() {
    let main = "import shlex\n\ndef run(x: bool) -> str:\n    return shlex.quote('a b')\n";
    let project = Project::new(&[
        ("old/main.py", main),
        ("new/main.py", main),
        ("new/shlex.py", "def quote(s):\n    return s\n"),
    ]);
    for (pair, upstream) in [
        ("old/main.py:run new/main.py:run", "'a b'"),
        ("new/main.py:run old/main.py:run", "a b"),
    ] {
        let report = project.report(&format!("fuzz {pair}")).exits(1);
        assert_eq!(
            report.column("differences", "upstream"),
            json!([{"returned": upstream}])
        );
    }
}

#[test]
fn a_source_may_have_a_byte_order_mark_crlf_and_an_odd_path() {
    let port = "\u{feff}def run(x: bool) -> bool:\r\n    é = 'é'\r\n    \
        return not x and é == 'é' or x and not é and not x\r\n";
    let project = Project::new(&[("up.py", NEGATE), ("mon dépôt/my-port.py", port)]);
    let report = project
        .report("check up.py:run 'mon dépôt/my-port.py:run'")
        .exits(3);
    let survivors = report.pair()["survivors"].as_array().unwrap();
    assert!(
        survivors
            .iter()
            .all(|survivor| survivor["file"] == "mon dépôt/my-port.py" && survivor["line"] == 3)
    );
    assert!(
        survivors
            .iter()
            .any(|survivor| survivor["original"] == "not"),
        "{survivors:?}"
    );
}

#[test]
fn a_missing_file_function_or_interpreter_is_named() {
    let project = Project::new(&[("a.py", NEGATE)]);
    project.run("fuzz a.py:run b.py:run").exits(2).says("b.py");
    project
        .run("fuzz a.py:run a.py:rum")
        .exits(2)
        .says("Did you mean `run`?");
    project
        .run("fuzz a.py:run a.py:run --python /no/python")
        .exits(2)
        .says("no Python interpreter `/no/python`");
}

#[test]
fn a_failed_import_shows_only_the_users_lines() {
    let project = Project::new(&[
        ("a.py", "import helper\n"),
        ("helper.py", "\nRATE = 1 / 0\n"),
        ("b.py", "def run(:\n"),
        ("c.py", "import os\nos._exit(0)\n"),
    ]);
    let run = project
        .run("fuzz a.py:run a.py:run")
        .exits(2)
        .says("a.py:1: import helper")
        .says("helper.py:2");
    assert!(
        !run.text().contains("importlib") && !run.text().contains("twinfuzz_host"),
        "{}",
        run.text()
    );
    project
        .run("fuzz b.py:run b.py:run")
        .exits(2)
        .says("b.py:1")
        .says("SyntaxError");
    project
        .run("fuzz c.py:run c.py:run")
        .exits(2)
        .says("while it imported c.py");
}

#[test]
fn the_nearest_venv_brings_its_libraries_into_scope() {
    let project = Project::new(&[("up.py", NEGATE), ("port.py", "from gates import run\n")]);
    let made = "python3 -m venv --without-pip .venv; \
        .venv/bin/python -c 'import site; print(site.getsitepackages()[0])'";
    let packages = PathBuf::from(project.shell(made).exits(0).stdout.trim());
    project.write(
        packages.join("gates.py"),
        "def run(x):\n    return not x or x > 5\n",
    );
    let report = project.report("check up.py:run port.py:run").exits(3);
    assert_eq!(report.column("survivors", "file")[0], "gates.py");
}

#[test]
fn a_standard_module_is_mutated_only_where_it_is_named() {
    let glue =
        "import posixpath\n\ndef run(x: bool) -> bool:\n    return posixpath.isabs('/' * x)\n";
    let manifest = "format = 1
upstream = 'glue.py:run'
port = { target = 'glue.py:run', scope = ['posixpath'] }
";
    let project = Project::new(&[
        ("harnesses/p/glue.py", glue),
        ("harnesses/p/pair.toml", manifest),
    ]);
    let caught = |pair: &str| {
        project.report(&format!("mutate {pair}")).pair()["mutants"]["caught"]
            .as_u64()
            .unwrap()
    };
    assert!(caught("p") > caught("harnesses/p/glue.py:run harnesses/p/glue.py:run"));
}

/// The system's interpreter, those of pyenv, and Python 3.14.
fn interpreters() -> Vec<PathBuf> {
    let pyenv = std::env::home_dir().and_then(|home| home.join(".pyenv/versions").read_dir().ok());
    let versions = pyenv
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin/python"));
    versions
        .chain(["/usr/bin/python3".into()])
        .chain(tool("python3.14"))
        .filter(|python| python.is_file())
        .collect()
}

#[test]
fn every_installed_interpreter_either_gates_a_port_or_is_too_old() {
    let side = "from __future__ import annotations

def run(x: bool | None) -> int:
    return 2 if x is None else 7
";
    let project = Project::new(&[("a.py", side), ("b.py", side)]);
    for python in interpreters().into_iter().chain(["python3".into()]) {
        let is_new = Run::of(
            project
                .program(&python)
                .args(["-c", "import sys; sys.exit(sys.version_info < (3, 9))"]),
        );
        let run = Run::of(
            project
                .command("check a.py:run b.py:run --python")
                .arg(&python),
        );
        if is_new.code == Some(0) {
            run.exits(0)
        } else {
            run.exits(2).says("too old")
        };
    }
}

#[test]
fn a_packages_pure_python_runs_without_its_unbuilt_extension() {
    let project = Project::new(&[
        ("mixed/__init__.py", "from ._native import *\n"),
        ("mixed/helpers.py", NEGATE),
        ("mixed/pure.py", "from .helpers import run\n"),
        ("plain.py", NEGATE),
    ]);
    project.run("fuzz mixed/pure.py:run plain.py:run").exits(0);
    project.run("fuzz mixed.pure:run plain.py:run").exits(0);
    project
        .run("fuzz mixed:run plain.py:run")
        .exits(2)
        .says("mixed._native")
        .says("`crate`");
}

#[test]
fn a_crates_folder_is_not_taken_for_an_empty_module() {
    let project = Project::new(&[("fast/Cargo.toml", ""), ("plain.py", NEGATE)]);
    project
        .run("fuzz plain.py:run fast:run")
        .exits(2)
        .says("fast/src/lib.rs:FUNCTION");
}

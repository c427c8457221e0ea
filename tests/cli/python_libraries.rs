//! Which installed libraries are in a Python side's scope, and that neither side can change the
//! other through them.

use crate::support::Project;
use serde_json::json;
use std::path::PathBuf;

/// Makes a venv in `folder`, with `files` installed.
fn install(project: &Project, folder: &str, files: &[(&str, &str)]) {
    let script = format!(
        "python3 -m venv --without-pip {folder}; \
        {folder}/bin/python -c 'import site; print(site.getsitepackages()[0])'"
    );
    let packages = PathBuf::from(project.shell(&script).exits(0).stdout.trim());
    files
        .iter()
        .for_each(|(path, text)| project.write(packages.join(path), text));
}

#[test]
fn libraries_behind_those_that_the_user_calls_are_out_of_scope() {
    let side = "import front

def run(x: bool) -> bool:
    return front.allows(x) and front.passed_on(x)
";
    let project = Project::new(&[("harnesses/p/side.py", side)]);
    let front = "import behind
from inner import passed_on

def allows(x):
    return behind.allows(x) is True
";
    let libraries = [
        ("front.py", front),
        ("behind.py", "def allows(x):\n    return x or x > 5\n"),
        ("inner.py", "def passed_on(x):\n    return x\n"),
    ];
    install(&project, ".venv", &libraries);
    let scope = |written: &str| {
        let manifest = format!(
            "format = 1\nupstream = 'side.py:run'\nport = {{ target = 'side.py:run'{written} }}\n"
        );
        project.write("harnesses/p/pair.toml", manifest);
        let report = project.report("check p --jobs 1 --runs 20");
        let is_mutated = report
            .column("survivors", "file")
            .as_array()
            .unwrap()
            .contains(&json!("behind.py"));
        (report.pair()["scope"]["port"].clone(), is_mutated)
    };
    assert_eq!(
        scope(""),
        (json!(["harnesses/p/side.py", "front", "inner"]), false)
    );
    assert_eq!(
        scope(", scope = []"),
        (json!(["harnesses/p/side.py"]), false)
    );
    assert_eq!(
        scope(", scope = ['behind']"),
        (json!(["harnesses/p/side.py", "behind"]), true)
    );
}

#[test]
fn a_setting_that_only_one_side_makes_is_a_difference() {
    let project = Project::new(&[]);
    let rates = "FEES = [5]\n\ndef configure(fee):\n    FEES[0] = fee\n";
    // A library with a compiled part is loaded only once.
    install(
        &project,
        ".venv",
        &[
            ("rates.py", rates),
            ("mixed/__init__.py", rates),
            ("mixed/_fast.so", ""),
        ],
    );
    let imports = "import decimal, math, mimetypes, mixed, os, rates\n";
    let cases = [
        ("rates.configure(6)", "pass", "rates.FEES[0]"),
        (
            "decimal.getcontext().prec = 3",
            "pass",
            "str(decimal.Decimal(1) / 3)",
        ),
        (
            "decimal.DefaultContext.prec = 3",
            "pass",
            "str(decimal.Decimal(1) / 3)",
        ),
        (
            "",
            "decimal.getcontext().prec = 3",
            "str(decimal.Decimal(1) / 3)",
        ),
        (
            "os.environ['SHOP_MODE'] = 'strict'",
            "pass",
            "os.getenv('SHOP_MODE', '')",
        ),
        (
            "mixed.configure(6); mixed.configure(7)",
            "pass",
            "mixed.FEES[0]",
        ),
        (
            "mimetypes.add_type('a/b', '.shop')",
            "pass",
            "mimetypes.guess_type('x.shop')",
        ),
        ("math.tau = 6.0", "pass", "math.tau"),
    ];
    for (on_import, in_call, result) in cases {
        let side = |before: &str, inside: &str| {
            format!("{imports}{before}\ndef run(x: bool):\n    {inside}\n    return {result}\n")
        };
        project.write("sets.py", side(on_import, in_call));
        project.write("forgets.py", side("", "pass"));
        for (pair, code) in [
            ("sets.py:run forgets.py:run", 1),
            ("sets.py:run sets.py:run", 0),
        ] {
            let run = project.run(&format!("fuzz {pair} --jobs 1 --runs 10"));
            assert_eq!(run.code, Some(code), "{on_import}{in_call}: {}", run.text());
        }
    }
}

#[test]
fn a_port_is_not_run_with_upstreams_version_of_its_library() {
    let side = "import rates\n\ndef run(x: bool) -> int:\n    return rates.FEE + x\n";
    let project = Project::new(&[("old/main.py", side), ("new/main.py", side)]);
    install(&project, "old/.venv", &[("rates.py", "FEE = 5\n")]);
    install(&project, "new/.venv", &[("rates.py", "FEE = 6\n")]);
    project
        .run("fuzz old/main.py:run new/main.py:run --jobs 1 --runs 10")
        .exits(2)
        .says("another version");
}

//! Rust sides over published crates.

use crate::support::{Project, Run};
use serde_json::json;

/// Versions of twinfuzz's own dependencies, which building it has downloaded.
const MANIFEST: &str = "[package]\nname = 'port'\nversion = '0.1.0'\nedition = '2021'\n\
    [dependencies]\nnum-bigint = '0.4'\nstrsim = '0.11'\n";

#[test]
fn a_published_crates_numbers_and_errors_cross_over() {
    let source = "pub use num_bigint::BigInt as Number;
        pub fn square(n: &Number, other: &str) -> Result<Number, strsim::StrSimError> {
            Ok(n * n + strsim::hamming(\"a\", other)?)
        }";
    let inputs =
        "{\"n\": -10000000000000000000000, \"other\": \"b\"}\n{\"n\": 1, \"other\": \"\"}\n";
    let project = Project::new(&[
        ("port/Cargo.toml", MANIFEST),
        ("port/src/lib.rs", source),
        ("in.jsonl", inputs),
    ]);
    let report = project
        .report("replay port/src/lib.rs:square port/src/lib.rs:square --input in.jsonl")
        .exits(0);
    assert!(
        report.run.stdout.contains(&format!("1{}1", "0".repeat(43))),
        "{}",
        report.run.stdout
    );
    assert_eq!(
        report.column("replayed", "port")[1]["failed"]["type"],
        "DifferentLengthArgs"
    );
}

#[test]
fn a_published_crate_under_thin_glue_is_mutated() {
    let pair = "format = 1\nupstream = 'up.rs:run'\nport = { target = '../../port/src/lib.rs:run', scope = ['strsim'] }";
    let project = Project::new(&[
        ("port/Cargo.toml", MANIFEST),
        (
            "port/src/lib.rs",
            "pub fn run(n: u8) -> Option<usize> { strsim::hamming(\"5\", &(n % 10).to_string()).ok() }",
        ),
        ("harnesses/p/pair.toml", pair),
        (
            "harnesses/p/up.rs",
            "pub fn run(n: u8) -> usize { usize::from(n % 10 != 5) }",
        ),
    ]);
    // No input has another length, so that check in the library goes untested.
    let report = project.report("check p --seed 1 --jobs 1").exits(3);
    assert_eq!(report.pair()["scope"]["port"], json!(["port", "strsim"]));
    assert!(
        report.run.stdout.contains("strsim-0.11"),
        "{}",
        report.run.stdout
    );
}

#[test]
fn the_scope_has_the_users_crates_and_only_the_libraries_that_those_depend_on() {
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = 'port'\nversion = '0.1.0'\n[dependencies]\nhelper.path = 'helper'\n",
        ),
        ("src/lib.rs", "pub fn run(n: bool) -> bool { n }"),
        ("helper/Cargo.toml", &MANIFEST.replace("port", "helper")),
        ("helper/src/lib.rs", ""),
    ]);
    let scope = |setting: &str| {
        let port = format!("port = {{ target = '../../src/lib.rs:run'{setting} }}");
        project.write(
            "harnesses/p/pair.toml",
            format!("format = 1\nupstream = 'up.rs:run'\n{port}"),
        );
        project.write("harnesses/p/up.rs", "pub fn run(n: bool) -> bool { n }");
        project.report("fuzz p --runs 2 --jobs 1").exits(0).pair()["scope"]["port"].clone()
    };
    assert_eq!(scope(""), json!(["port", "helper", "num-bigint", "strsim"]));
    assert_eq!(
        scope(", scope = ['num-traits']"),
        json!(["port", "helper", "num-traits"])
    );
    assert_eq!(scope(", scope = []"), json!(["port", "helper"]));
}

#[test]
fn an_extension_modules_types_bound_the_domain_and_its_rust_is_mutated() {
    let package = "[package]\nname = 'fast-rs'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\n\
        [dependencies]\npyo3 = { version = '0.30', features = ['abi3-py39'] }\n";
    let source = r#"use pyo3::prelude::*;
        #[pyfunction]
        #[pyo3(name = "fee")]
        fn compute(_py: Python<'_>, age: u8) -> u8 { if age >= 65 { 5 } else { 9 } }
        #[pymodule]
        fn fast(module: &Bound<'_, PyModule>) -> PyResult<()> { module.add_function(wrap_pyfunction!(compute, module)?) }"#;
    let pair =
        "format = 1\nupstream = 'up.py:fee'\nport = { target = 'fast:fee', crate = '../../fast' }";
    let project = Project::new(&[
        ("fast/Cargo.toml", package),
        ("fast/src/lib.rs", source),
        ("harnesses/p/pair.toml", pair),
        (
            "harnesses/p/up.py",
            "def fee(age: int) -> int:\n    return 5 if age >= 65 else 9\n",
        ),
    ]);
    let report = project.report("check p --seed 1 --jobs 1").exits(0);
    assert_eq!(report.pair()["domain"], json!(["age: int 0..=255"]));
    assert!(report.pair()["mutants"]["caught"].as_u64().unwrap() >= 4);
}

#[test]
fn an_extension_replaces_the_installed_copy_for_its_own_side_only() {
    let package = "[package]\nname = 'mixed'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\n\
        [dependencies]\npyo3 = { version = '0.30', features = ['abi3-py39'] }\n";
    let source = |fee: u8| {
        format!(
            "use pyo3::prelude::*;
            #[pyfunction]
            fn fee(_adult: bool) -> u8 {{ {fee} }}
            #[pymodule]
            fn _core(m: &Bound<'_, PyModule>) -> PyResult<()> {{ m.add_function(wrap_pyfunction!(fee, m)?) }}"
        )
    };
    let init = "from other._core import NAMESAKE\nfrom ._core import fee\nfrom ._core import __file__ as built\n";
    let port = "port = { target = 'mixed:fee', crate = '../../fast' }";
    let project = Project::new(&[
        ("fast/Cargo.toml", package),
        (
            "fast/pyproject.toml",
            "[tool.maturin]\npython-source = 'python'\nmodule-name = 'mixed._core'",
        ),
        ("fast/src/lib.rs", &source(5)),
        (
            "fast/python/mixed/__init__.py",
            &format!("{init}open('built', 'w').write(built)\n"),
        ),
        ("site-packages/other/__init__.py", ""),
        ("site-packages/other/_core.py", "NAMESAKE = 1\n"),
        (
            "harnesses/source/pair.toml",
            &format!("format = 1\nupstream = 'up.py:fee'\n{port}"),
        ),
        (
            "harnesses/source/up.py",
            "def fee(adult: bool) -> int:\n    return 5\n",
        ),
        (
            "harnesses/installed/pair.toml",
            &format!("format = 1\nupstream = 'mixed:fee'\n{port}"),
        ),
    ]);
    let run = |arguments| {
        Run::of(
            project
                .command(arguments)
                .env("PYTHONPATH", project.path("site-packages")),
        )
    };
    run("fuzz source --jobs 1").exits(0);

    project.write("site-packages/mixed/__init__.py", init);
    project.write(
        "site-packages/mixed/_core.so",
        std::fs::read(project.read("built")).unwrap(),
    );
    std::fs::remove_dir_all(project.path("fast/python")).unwrap();
    project.write("fast/src/lib.rs", source(9));
    let report = run("fuzz installed --jobs 1 --json").report().exits(1);
    assert_eq!(report.column("differences", "upstream")[0]["returned"], 5);
    assert_eq!(report.column("differences", "port")[0]["returned"], 9);
}

#[test]
fn a_build_scripts_output_is_a_gap_where_it_is_imported() {
    let script = r#"fn main() {
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const MADE: [u8; 2] = [4, 5];").unwrap();
    }"#;
    let project = Project::new(&[
        (
            "port/Cargo.toml",
            "[package]\nname = 'port'\nversion = '0.1.0'\nedition = '2021'\n",
        ),
        ("port/build.rs", script),
        (
            "port/src/made.rs",
            "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));",
        ),
        (
            "port/src/user.rs",
            "use crate::made::*;\npub fn read(b: bool) -> u8 { MADE[b as usize] }",
        ),
        (
            "port/src/lib.rs",
            "mod made;\nmod user;\npub use user::read;\npub fn apart(b: bool) -> bool { !b }",
        ),
        (
            "up.py",
            "def read(b: bool):\n    return 4 + b\ndef apart(b: bool):\n    return not b\n",
        ),
    ]);
    let report = project
        .report("mutate up.py port/src/lib.rs --runs 9 --jobs 1")
        .exits(3);
    for pair in report.json["pairs"].as_array().unwrap() {
        assert_eq!(
            pair["gaps"][0]["id"].as_str(),
            (pair["name"] == "read").then_some("opaque:include!")
        );
    }
}

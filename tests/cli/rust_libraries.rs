//! Rust sides over published crates.

use crate::support::Project;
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
    let inputs = "{\"n\": -10000000000000000000000, \"other\": \"b\"}\n{\"n\": 1, \"other\": \"\"}\n";
    let project = Project::new(&[("port/Cargo.toml", MANIFEST), ("port/src/lib.rs", source), ("in.jsonl", inputs)]);
    let report = project.report("replay port/src/lib.rs:square port/src/lib.rs:square --input in.jsonl").exits(0);
    assert!(report.run.stdout.contains(&format!("1{}1", "0".repeat(43))), "{}", report.run.stdout);
    assert_eq!(report.column("replayed", "port")[1]["failed"]["type"], "DifferentLengthArgs");
}

#[test]
fn a_published_crate_under_thin_glue_is_mutated() {
    let pair = "format = 1\nupstream = 'up.rs:run'\nport = { target = '../../port/src/lib.rs:run', scope = ['strsim'] }";
    let project = Project::new(&[
        ("port/Cargo.toml", MANIFEST),
        ("port/src/lib.rs", "pub fn run(n: u8) -> Option<usize> { strsim::hamming(\"5\", &(n % 10).to_string()).ok() }"),
        ("harnesses/p/pair.toml", pair),
        ("harnesses/p/up.rs", "pub fn run(n: u8) -> usize { usize::from(n % 10 != 5) }"),
    ]);
    // No input has another length, so that check in the library goes untested.
    let report = project.report("check p --seed 1 --jobs 1").exits(3);
    assert_eq!(report.pair()["scope"]["port"], json!(["port", "strsim"]));
    assert!(report.run.stdout.contains("strsim-0.11"), "{}", report.run.stdout);
}

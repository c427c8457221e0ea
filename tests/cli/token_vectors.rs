//! The F# and Lean drivers against the conformance vectors of the line protocol's token form.
//!
//! A unit test holds the supervisor's codec to the same file. So a driver that returns each value
//! unchanged has read the input's tokens, and written tokens that mean what the outcome's do.

use crate::support::{Project, tool};
use serde_json::Value;

const VECTORS: &str = include_str!("../../crates/side/src/process/tokens.vectors");
const FSHARP_COLUMN: usize = 3;
const LEAN_COLUMN: usize = 4;

/// Passes every vector that has a type in `column` to one function that returns all its arguments.
/// `source` writes that function from its parameters and its result.
fn assert_echoes_vectors(file: &str, column: usize, source: fn(&str, &str) -> String) {
    let mut parameters = Vec::new();
    let mut names = Vec::new();
    let mut values = Vec::new();
    let mut entries = Vec::new();
    for line in VECTORS
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let columns: Vec<_> = line.split('|').map(str::trim).collect();
        if columns[column] != "-" {
            let name = format!("p{}", names.len());
            parameters.push(format!("({name} : {})", columns[column]));
            entries.push(format!("\"{name}\": {}", columns[0]));
            names.push(name);
            values.push(columns[0]);
        }
    }
    let input = format!("{{{}}}", entries.join(", "));
    let project = Project::new(&[
        (file, &source(&parameters.join(" "), &names.join(", "))),
        ("inputs.jsonl", &input),
    ]);
    let report = project.report(&format!(
        "replay {file}:echo {file}:echo --input inputs.jsonl"
    ));
    let returned = &report.pair()["replayed"][0]["upstream"]["returned"];
    let expected: Value = serde_json::from_str(&format!("[{}]", values.join(","))).unwrap();
    // As text, -0.0 differs from 0.0.
    assert_eq!(
        returned.to_string(),
        expected.to_string(),
        "{}",
        report.run.text()
    );
}

#[test]
fn the_fsharp_driver_conforms() {
    let Some(_) = tool("dotnet") else { return };
    assert_echoes_vectors("echo.fsx", FSHARP_COLUMN, |parameters, result| {
        format!(
            "type P = {{ x: int; y: int }}\n\
             type V = A | B of int\n\
             let echo {parameters} = {result}\n"
        )
    });
}

#[test]
fn the_lean_driver_conforms() {
    let Some(_) = tool("lean") else { return };
    assert_echoes_vectors("Echo.lean", LEAN_COLUMN, |parameters, result| {
        format!(
            "import Std.Data.TreeMap\n\
             import Std.Data.TreeSet\n\
             structure P where (x y : Int)\n\
             inductive V | A | B (n : Int)\n\
             def echo {parameters} := ({result})\n"
        )
    });
}

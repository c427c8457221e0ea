//! F# sides, with the real toolchain. Builds are slow, so most tests share one.

use crate::lean::{assert_echoes, replay_alone};
use crate::support::{Project, tool};
use serde_json::json;

const SCRIPT: &str = r#"#load "lib/table.fsx"
type Tree<'a> = Leaf | Node of value: 'a * children: Tree<'a> list
type Shape = Dot | Circle of radius: float | Pair of int * int64
type Id = Id of byte
type Plan = { Seats: int; Id: Id }
exception Refused of code: int
printfn "loading"

let scalars (a: bigint) (b: uint64) (c: float) (d: float32) (e: char) (f: string) (g: decimal) (h: byte[]) (i: bool option option) =
    a, b, c, d, e, f, g, h, i
let data (a: Tree<int>, b: Shape[]) (c: Plan) (d: Map<int, string>) (e: Set<string>) (f: int * bool) = a, b, c, d, e, f

module Deep =
    let private endings n =
        printfn "noise"
        match n with
        | 0 -> Ok(Table.names[n])
        | 1 -> Error Dot
        | 2 -> raise (Refused 7)
        | _ -> exit 0

let sort (xs: int[]) = Array.sortInPlace xs
"#;

fn script() -> Project {
    Project::new(&[("all.fsx", SCRIPT), ("lib/table.fsx", "let names = Map [ 0, \"zero\" ]\n")])
}

#[test]
fn fsharp_values_cross_over_and_back_unchanged() {
    let Some(_) = tool("dotnet") else { return };
    let scalars = r#"{"a": -9223372036854775807, "b": 18446744073709551615, "c": "NaN", "d": 0.5, "e": "é", "f": "😀 \n", "g": "-1.50", "h": [0, 255], "i": {"Some": null}}"#;
    assert_echoes(&script(), "all.fsx:scalars", scalars);
    let data = r#"{"a": {"Node": {"value": 3, "children": ["Leaf"]}}, "b": ["Dot", {"Circle": -0.0}, {"Pair": [1, -2]}], "c": {"Seats": 1, "Id": 2}, "d": {"7": "x"}, "e": ["a", "b"], "f": [1, true]}"#;
    assert_echoes(&script(), "all.fsx:data", data);
}

#[test]
fn every_way_in_which_an_fsharp_call_ends_is_an_outcome() {
    let Some(_) = tool("dotnet") else { return };
    let replayed = replay_alone(&script(), "all.fsx:Deep.endings", &[r#"{"n": 0}"#, r#"{"n": 1}"#, r#"{"n": 2}"#]);
    assert_eq!(replayed[0]["upstream"], json!({"returned": "zero"}));
    assert_eq!(replayed[1]["upstream"]["failed"]["type"], "Dot");
    assert_eq!(replayed[2]["upstream"]["failed"]["value"], json!({"code": 7}));
    assert_eq!(replay_alone(&script(), "all.fsx:endings", &[r#"{"n": 3}"#])[0]["upstream"]["failed"]["kind"], "crash");
}

#[test]
fn an_array_that_fsharp_changes_is_compared() {
    let Some(_) = tool("dotnet") else { return };
    let project = script();
    project.write("port.rs", "pub fn sort(xs: &mut Vec<i32>) { xs.sort() }\npub fn leave(xs: &mut Vec<i32>) {}");
    project.run("fuzz all.fsx:sort port.rs:sort --runs 300 --seed 1").exits(0);
    project.run("fuzz all.fsx:sort port.rs:leave --runs 300 --seed 1 --fail-fast").exits(1);
}

#[test]
fn an_fsharp_file_needs_no_module_and_its_errors_cite_its_own_lines() {
    let Some(_) = tool("dotnet") else { return };
    let project = Project::new(&[("src/my bad.fs", "\u{feff}let run (n: int) : int =\r\n    true\r\n")]);
    project.run("fuzz 'src/my bad.fs:run' 'src/my bad.fs:run'").exits(2).says("\nsrc/my bad.fs(2,5)");
    project.write("src/my bad.fs", "\u{feff}let run (n: int) : int =\r\n    n + 1\r\n");
    assert_eq!(replay_alone(&project, "'src/my bad.fs:run'", &[r#"{"n": 1}"#])[0]["upstream"], json!({"returned": 2}));
}

#[test]
fn an_fsharp_file_is_built_in_its_project_which_stays_untouched() {
    let Some(dotnet) = tool("dotnet") else { return };
    let version = Project::new(&[]).program(dotnet).arg("--version").output().unwrap().stdout;
    let major = String::from_utf8(version).unwrap().split('.').next().unwrap().to_owned();
    let fsproj = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net{major}.0</TargetFramework></PropertyGroup>
             <ItemGroup><Compile Include="Rates.fs" /><Compile Include="Fees\Main.fs" /></ItemGroup>
           </Project>"#
    );
    let main = "module Main\nlet extra = [ 1; 2 ]\nlet run (n: int) = n * Rates.run + extra.Length\n[<EntryPoint>]\nlet main _ = exit 1\n";
    let rates = "module Rates\nlet run = List.sum [ 1; 2 ]\n";
    let project = Project::new(&[("App.fsproj", &fsproj), ("Rates.fs", rates), ("Fees/Main.fs", main)]);
    assert_eq!(replay_alone(&project, "Fees/Main.fs:run", &[r#"{"n": 5}"#])[0]["upstream"], json!({"returned": 17}));
    assert!(!project.path("obj").exists());
}

#[test]
fn icppi_differs_under_exact_floats() {
    let Some(_) = tool("dotnet") else { return };
    let project = Project::new(&[]);
    project.copy_from_repository("harnesses/icppi");
    project.copy_from_repository("corpora/icppi");
    project.run("replay icppi").exits(0);
    let manifest = project.read("harnesses/icppi/pair.toml");
    project.write("harnesses/icppi/pair.toml", manifest.split("[compare]").next().unwrap());
    project.run("fuzz icppi --runs 2000 --seed 1 --fail-fast").exits(1);
}

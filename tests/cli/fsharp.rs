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

type Deep = NamedLikeTheModule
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
    Project::new(&[
        ("all.fsx", SCRIPT),
        ("lib/table.fsx", "let names = Map [ 0, \"zero\" ]\n"),
    ])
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
    let replayed = replay_alone(
        &script(),
        "all.fsx:Deep.endings",
        &[r#"{"n": 0}"#, r#"{"n": 1}"#, r#"{"n": 2}"#],
    );
    assert_eq!(replayed[0]["upstream"], json!({"returned": "zero"}));
    assert_eq!(replayed[1]["upstream"]["failed"]["type"], "Dot");
    assert_eq!(
        replayed[2]["upstream"]["failed"]["value"],
        json!({"code": 7})
    );
    assert_eq!(
        replay_alone(&script(), "all.fsx:endings", &[r#"{"n": 3}"#])[0]["upstream"]["failed"]["kind"],
        "crash"
    );
}

#[test]
fn an_array_that_fsharp_changes_is_compared() {
    let Some(_) = tool("dotnet") else { return };
    let project = script();
    project.write(
        "port.rs",
        "pub fn sort(xs: &mut Vec<i32>) { xs.sort() }\npub fn leave(xs: &mut Vec<i32>) {}",
    );
    project
        .run("fuzz all.fsx:sort port.rs:sort --runs 300 --seed 1")
        .exits(0);
    project
        .run("fuzz all.fsx:sort port.rs:leave --runs 300 --seed 1 --fail-fast")
        .exits(1);
}

#[test]
fn an_fsharp_file_needs_no_module_and_its_errors_cite_its_own_lines() {
    let Some(_) = tool("dotnet") else { return };
    let project = Project::new(&[(
        "src/my bad.fs",
        "\u{feff}let run (n: int) : int =\r\n    true\r\n",
    )]);
    project
        .run("fuzz 'src/my bad.fs:run' 'src/my bad.fs:run'")
        .exits(2)
        .says("\nsrc/my bad.fs(2,5)");
    project.write(
        "src/my bad.fs",
        "\u{feff}let run (n: int) : int =\r\n    n + 1\r\n",
    );
    assert_eq!(
        replay_alone(&project, "'src/my bad.fs:run'", &[r#"{"n": 1}"#])[0]["upstream"],
        json!({"returned": 2})
    );
}

/// The major version of the SDK, if there is one.
pub fn dotnet_version() -> Option<String> {
    let version = Project::new(&[])
        .program(tool("dotnet")?)
        .arg("--version")
        .output()
        .unwrap()
        .stdout;
    String::from_utf8(version)
        .unwrap()
        .split('.')
        .next()
        .map(str::to_owned)
}

#[test]
fn an_fsharp_file_is_built_in_its_project_which_stays_untouched() {
    let Some(major) = dotnet_version() else {
        return;
    };
    let fsproj = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net{major}.0</TargetFramework></PropertyGroup>
             <ItemGroup><Compile Include="Rates.fs" /><Compile Include="Fees\Main.fs" /></ItemGroup>
           </Project>"#
    );
    let main = "module Main\nlet extra = [ 1; 2 ]\nlet run (n: int) = n * Rates.run + extra.Length\n[<EntryPoint>]\nlet main _ = exit 1\n";
    let rates = "module Rates\nlet run = List.sum [ 1; 2 ]\n";
    let project = Project::new(&[
        ("App.fsproj", &fsproj),
        ("Rates.fs", rates),
        ("Fees/Main.fs", main),
    ]);
    assert_eq!(
        replay_alone(&project, "Fees/Main.fs:run", &[r#"{"n": 5}"#])[0]["upstream"],
        json!({"returned": 17})
    );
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
    project.write(
        "harnesses/icppi/pair.toml",
        manifest.split("[compare]").next().unwrap(),
    );
    project
        .run("fuzz icppi --runs 2000 --seed 1 --fail-fast")
        .exits(1);
}

#[test]
fn msbuild_says_which_files_and_constants_ship() {
    let Some(major) = dotnet_version() else {
        return;
    };
    let app = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><TargetFrameworks>netstandard2.1;net{major}.0</TargetFrameworks></PropertyGroup>
             <Import Project="$(Shared)/files.props" Condition="'$(TargetFramework)' == 'net{major}.0'" />
             <ItemGroup><ProjectReference Include="../rates/Rates.fsproj" /></ItemGroup>
           </Project>"#
    );
    let rates = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><TargetFramework>net{major}.0</TargetFramework></PropertyGroup>
             <ItemGroup><Compile Include="Rates.fs" /></ItemGroup>
           </Project>"#
    );
    let shared = "<Project><PropertyGroup><Shared>$(MSBuildThisFileDirectory)shared</Shared></PropertyGroup></Project>";
    let files = r#"<Project>
        <PropertyGroup Condition="'$(Optimize)' == 'true'"><DefineConstants>$(DefineConstants);HALF</DefineConstants></PropertyGroup>
        <ItemGroup><Compile Include="$(Shared)/*.fs" /></ItemGroup>
    </Project>"#;
    let fee = "module Fee\n#if HALF\nlet fee (n: byte) = n / Rates.divisor\n#else\nlet fee (n: byte) = n\n#endif\n";
    let patch = "--- a/rates/Rates.fs\n+++ b/rates/Rates.fs\n@@ -1,2 +1,2 @@\n module Rates\n\
                 -let divisor = 2uy\n+let divisor = 3uy\n";
    let project = Project::new(&[
        ("Directory.Build.props", shared),
        ("app/App.fsproj", &app),
        ("rates/Rates.fsproj", &rates),
        ("rates/Rates.fs", "module Rates\nlet divisor = 2uy\n"),
        ("shared/files.props", files),
        ("shared/Fee.fs", fee),
        (
            "harnesses/p/pair.toml",
            "format = 1\nupstream = 'up.py:fee'\nport = '../../shared/Fee.fs:fee'\n",
        ),
        (
            "harnesses/p/up.py",
            "def fee(n: int) -> int:\n    return n // 2\n",
        ),
        ("mutants/p/third.patch", patch),
    ]);
    assert_eq!(
        project.report("check p --jobs 1").exits(0).pair()["mutants"]["caught"],
        1
    );
    project
        .shell("sed -i s/2uy/4uy/ rates/Rates.fs && touch -d 2001-01-01 rates/Rates.fs")
        .exits(0);
    project.run("fuzz p --fail-fast --jobs 1").exits(1);
    project
        .shell("! find . -name obj -o -name bin | grep .")
        .exits(0);
}

#[test]
fn a_file_that_a_target_adds_is_built_in_its_project() {
    let Some(major) = dotnet_version() else {
        return;
    };
    let fsproj = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><TargetFramework>net{major}.0</TargetFramework><DefineConstants>A</DefineConstants></PropertyGroup>
             <Target Name="Add" BeforeTargets="CoreCompile"><ItemGroup><Compile Include="Fee.fs" /></ItemGroup></Target>
           </Project>"#
    );
    let fee = "module Fee\n#if A\nlet fee (n: int) = n + 1\n#else\nlet fee (n: int) = n\n#endif\n";
    let project = Project::new(&[("App.fsproj", &fsproj), ("Fee.fs", fee)]);
    assert_eq!(
        replay_alone(&project, "Fee.fs:fee", &[r#"{"n": 5}"#])[0]["upstream"],
        json!({"returned": 6})
    );
    assert!(!project.path("obj").exists());
}

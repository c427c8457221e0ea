//! F# in proofs. Builds are slow, so each test has many functions in one.

use crate::fsharp::dotnet_version;
use crate::support::{Project, tool};
use serde_json::json;

const SUBSET: &str = include_str!("../fixtures/models/subset.fs");

/// It has no `module` line, so the compiler gets a copy with more lines.
const OUTSIDE: &str = r#"let mutable private calls = 0
let private table = [| 1; 2 |]
do table[0] <- 5

[<CustomEquality; NoComparison>]
type Loose =
    { N: int }
    override _.Equals _ = true
    override _.GetHashCode() = 0

let private larger a b = max a b

let mutableValue (n: int) = n + calls
let changedArray (n: int) = table[n &&& 1]
let customEquality (n: int) = { N = n } = { N = 0 }
let genericMax (x: float) = larger 1.0 x
let lazyFailure (xs: int list) = xs |> Seq.map (fun x -> 9 / x) |> Seq.isEmpty
let guardThatAssigns (n: int) =
    let mutable m = n
    match m with _ when (m <- 2; false) -> 0 | other -> other
let copyThatAssigns (n: int) =
    let mutable r = {| A = n; B = n |}
    {| r with A = (r <- {| A = 1; B = 1 |}; 0) |}.B
"#;

#[test]
fn each_fsharp_model_does_what_its_function_does() {
    let Some(_) = tool("dotnet") else { return };
    Project::new(&[("subset.fs", SUBSET)])
        .test_models("subset.fs subset.fs", 60)
        .has_faithful_models(1);
}

#[test]
fn fsharp_that_only_looks_modelled_is_unsupported_at_its_line() {
    let Some(_) = tool("dotnet") else { return };
    let report = Project::new(&[("out.fs", OUTSIDE)]).test_models("out.fs out.fs", 10);
    let expected = [13, 14, 15, 11, 17, 20, 23].map(|line| json!(["unsupported", "out.fs", line]));
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

#[test]
fn an_fsharp_script_is_read_with_what_it_loads() {
    let Some(_) = tool("dotnet") else { return };
    let main = "#load \"lib/odd.fsx\"\n#if COMPILED\nlet run (n: int) = Odd.hashed n\n#endif\n";
    let odd = "// A map has no model.\nlet hashed (n: int) = Map.count (Map [ n, 1 ])\n";
    let report = Project::new(&[("main.fsx", main), ("lib/odd.fsx", odd)])
        .test_models("main.fsx:run main.fsx:run", 10);
    let expected = [json!(["unsupported", "lib/odd.fsx", 2])];
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

#[test]
fn a_function_of_an_fsharp_project_is_proved_against_python() {
    let (Some(major), Some(_)) = (dotnet_version(), tool("z3")) else {
        return;
    };
    let fsproj = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup>
               <OutputType>Exe</OutputType><TargetFramework>net{major}.0</TargetFramework>
               <DefineConstants>$(DefineConstants);WEEKLY</DefineConstants>
             </PropertyGroup>
             <ItemGroup><Compile Include="Rates.fs" /><Compile Include="Fees.fs" /></ItemGroup>
           </Project>"#
    );
    let rates = "module Rates
#if WEEKLY
let periods (days: int) = (int64 days + 6L) / 7L
#else
let periods (days: int) = int64 days
#endif
let apply f (days: int) = f (periods days)
";
    let fees = "module Fees
let fee (days: int) =
    if days < 0 then invalidArg (nameof days) \"not due yet\"
    days |> Rates.apply (fun weeks -> min (weeks * 150L) 3000L)
let bucket (days: int) = days * 48271 + 17 <> 0
[<EntryPoint>]
let main _ = exit 1
";
    let port = "def fee(days: int) -> int:
    if days < 0:
        raise ValueError('not due yet')
    return 3000 if days > 133 else -(-days // 7) * 150

def bucket(days: int) -> bool:
    return True
";
    let project = Project::new(&[
        ("App.fsproj", &fsproj),
        ("Rates.fs", rates),
        ("Fees.fs", fees),
        ("port.py", port),
    ]);
    let report = project
        .with_solver()
        .report("prove Fees.fs port.py --runs 50 --seed 1 --jobs 1");
    // Only the product's wrapping can make `bucket` false, for one input in four billion.
    let expected = ["proved", "refuted"].map(|status| json!([status, null, null]));
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

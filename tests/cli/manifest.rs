//! Finding pairs, and reading their manifests. The wording of each mistake is tested in
//! crates/engine/src/pair/tests/manifest.rs.

use crate::support::Project;
use serde_json::json;

const SIDES: &str = "format = 1\nupstream = \"sides.py:old\"\nport = \"sides.py:new\"\n";
const CODE: &str = "
from dataclasses import dataclass

@dataclass
class Order:
    price: int
    tags: list[str]

def old(width: int, order: Order, rate: float) -> int:
    return width

def new(width: int, order: Order, rate: float) -> int:
    return width
";

fn with_manifest(manifest: &str) -> Project {
    Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/sides.py", CODE),
    ])
}

/// Two files of three functions: `half` differs, and only one file has `spare`.
fn two_files(folder: &str) -> Project {
    let project = Project::new(&[]);
    let old =
        "def is_on(on: bool): return on\ndef half(x: int): return x // 2\ndef spare(): return 1\n";
    project.write(format!("{folder}old.py"), old);
    project.write(
        format!("{folder}new.py"),
        "def half(x: int): return x // 3\ndef isOn(on: bool): return on\n",
    );
    project
}

fn verdicts(report: &serde_json::Value) -> serde_json::Value {
    report["pairs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pair| json!([pair["name"], pair["verdict"]]))
        .collect()
}

#[test]
fn a_mistake_shows_its_line_and_what_was_meant() {
    for (rest, advice) in [
        (
            "[compare]\nflaots = { relative = 1e-9 }",
            "did you mean `floats`?",
        ),
        (
            "[inputs]\nwidth = { type = 'str' }",
            "the manifest's type takes text",
        ),
    ] {
        let run = with_manifest(&format!("{SIDES}{rest}\n")).run("fuzz p --runs 1");
        run.exits(2).says("harnesses/p/pair.toml:5:").says(advice);
    }
}

#[test]
fn a_missing_source_names_the_nearest_file() {
    with_manifest(&SIDES.replace("sides.py:new", "side.py:new"))
        .run("fuzz")
        .exits(2)
        .says("did you mean `sides.py`?");
}

#[test]
fn rules_narrow_the_domain_however_the_file_was_saved() {
    let rules = "[inputs]\nwidth = { min = 1, max = 18446744073709551616 }\n\
                 order.price = { min = 0 }\n\
                 'order.tags[]' = { pattern = '[a-c]+', max_len = 3 }\n\n[inputs.rate]\nmax = 2\n";
    let manifest = format!("\u{feff}{SIDES}{rules}").replace('\n', "\r\n");
    let report = with_manifest(&manifest)
        .report("fuzz p --runs 200")
        .exits(0);
    let order = "order: Order {price: int >= 0, tags: list[text of length <= 3 matching '[a-c]+']}";
    assert_eq!(
        report.pair()["domain"],
        json!([
            "width: int 1..=18446744073709551616",
            order,
            "rate: float <= 2.0"
        ])
    );
}

#[test]
fn a_pair_is_found_by_name_folder_or_manifest_from_anywhere_in_the_project() {
    let project = with_manifest(SIDES);
    project.write("my notes/é/empty.txt", "");
    for (folder, words) in [
        ("", ""),
        ("", "harnesses/p/"),
        ("my notes/é", "p p"),
        ("harnesses/p", "."),
        ("harnesses", "p/pair.toml"),
    ] {
        let mut command = project.command(&format!("fuzz {words} --runs 100 --json"));
        let report = crate::support::Run::of(command.current_dir(project.path(folder)))
            .report()
            .exits(0);
        assert_eq!(
            verdicts(&report.json),
            json!([["p", "pass"]]),
            "in {folder:?} with {words:?}"
        );
    }
}

#[test]
fn finding_no_pair_is_an_error() {
    Project::new(&[])
        .run("check")
        .exits(2)
        .says("twinfuzz init");
    with_manifest(SIDES)
        .run("check q")
        .exits(2)
        .says("there is no pair `q`");
    with_manifest(SIDES)
        .run("check harnesses/p/sides.py:old")
        .exits(2)
        .says("give two targets");
}

#[test]
fn two_files_pair_their_functions_and_name_the_rest() {
    let report = two_files("")
        .report("fuzz old.py new.py --runs 200")
        .exits(1);
    assert_eq!(
        verdicts(&report.json),
        json!([["is_on", "pass"], ["half", "differ"]])
    );
    assert_eq!(
        report.json["unpaired"],
        json!([{"function": "spare", "only_in": "old.py"}])
    );
}

#[test]
fn one_manifest_serves_many_functions_each_with_its_own_rules() {
    let project = two_files("harnesses/p/");
    let manifest = "format = 1\nupstream = 'old.py'\nport = 'new.py'\nfunctions = ['*']\n\
                    [inputs]\nx = { min = 0 }\n";
    project.write("harnesses/p/pair.toml", manifest);
    assert_eq!(
        verdicts(&project.report("fuzz p --runs 200").json),
        json!([["p/is_on", "pass"], ["p/half", "differ"]])
    );

    project.write(
        "harnesses/p/pair.toml",
        format!("{manifest}[function.half.inputs]\nx = {{ min = 0, max = 1 }}\n"),
    );
    assert_eq!(
        verdicts(&project.report("fuzz p/half").json),
        json!([["p/half", "pass"]])
    );
    project
        .run("fuzz p/halve")
        .exits(2)
        .says("did you mean `p/half`?");

    project.write(
        "harnesses/p/pair.toml",
        format!("{manifest}y = {{ min = 0 }}\n"),
    );
    project
        .run("fuzz p")
        .exits(2)
        .says("no function has such a parameter");
    project.write(
        "harnesses/p/pair.toml",
        format!("{manifest}[function.halff.limits]\nseconds = 2\n"),
    );
    project.run("fuzz p").exits(2).says("did you mean `half`?");
}

#[test]
fn a_broken_manifest_stops_no_other_pair() {
    let project = with_manifest(SIDES);
    project.write("harnesses/a/pair.toml", "format = ");
    assert_eq!(
        verdicts(&project.report("fuzz --runs 100").exits(2).json),
        json!([["a", "error"], ["p", "pass"]])
    );
}

#[test]
fn two_commands_take_the_parameters_that_the_manifest_lists() {
    let driver = "import json, sys\nfor line in sys.stdin:\n    given = json.loads(line)\n    \
                  is_over = given['on'] and given['count'] > int(sys.argv[1])\n    \
                  print(json.dumps({'returned': is_over}))\n";
    let manifest = "format = 1\nupstream = { command = ['python3', 'driver.py', '4'] }\n\
                    port = { command = ['python3', 'driver.py', '5'] }\n\
                    [inputs]\non = { type = 'bool' }\ncount = { type = 'int', min = 0, max = 9 }\n";
    let project = Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/driver.py", driver),
    ]);
    let report = project.report("fuzz").exits(1);
    assert_eq!(
        report.pair()["domain"],
        json!(["on: bool", "count: int 0..=9"])
    );
    assert_eq!(
        report.column("differences", "input"),
        json!([{"on": true, "count": 5}])
    );
}

#[test]
fn ensure_needs_no_port() {
    let manifest = "format = 1\nupstream = 'sides.py:old'\nassume = 'input.width > 0'\n\
                    ensure = 'upstream.returned < 7'\n";
    let report = with_manifest(manifest)
        .report("fuzz --runs 2000 --seed 1 --fail-fast")
        .exits(1);
    let difference = &report.pair()["differences"][0];
    assert_eq!(
        (&difference["input"]["width"], &difference["ensure"]),
        (&json!(7), &json!(false))
    );
    assert!(difference.get("port").is_none());
}

#[test]
fn a_listed_error_that_upstream_never_gives_is_noted() {
    let errors = "errors = { KeyEror = 'IndexError', KeyError = 'KeyError' }";
    let project = Project::new(&[
        (
            "harnesses/p/pair.toml",
            &format!("format = 1\nupstream = 'f.py:f'\nport = 'f.py:f'\n[compare]\n{errors}"),
        ),
        (
            "harnesses/p/f.py",
            "def f(a: bool) -> int:\n    return {True: 1}[a]\n",
        ),
    ]);
    let notes = project.report("fuzz p").exits(0).pair()["notes"].to_string();
    assert!(
        notes.contains("`KeyEror`") && !notes.contains("`KeyError`"),
        "{notes}"
    );
}

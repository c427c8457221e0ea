//! Waivers and the user's patches.

use crate::mutants::{PRICE_RS, QUICK, price, strings};
use crate::support::Project;
use serde_json::json;

const WAIVERS: &str = "mutants/p/waivers.toml";
const PORT: &str = "harnesses/p/port.rs";

/// Puts `condition` in place of the port's.
fn patch(condition: &str) -> String {
    format!(
        "diff --git a/{PORT} b/{PORT}\nindex 1a2b3c4..5d6e7f8 100644\n--- a/{PORT}\n+++ b/{PORT}\n@@ -1,3 +1,3 @@\n \
         pub fn price(age: u8, member: bool) -> u8 {{\n-    if age >= 65 && member {{ 5 }} else {{ 9 }}\n\
         +    if {condition} {{ 5 }} else {{ 9 }}\n }}\n"
    )
}

#[test]
fn pasted_waivers_pass_outlive_edits_and_go_stale() {
    let project = price("[inputs]\nage = { max = 60 }");
    let weak = project.report(&format!("check p {QUICK}")).exits(3);
    let tables = strings(&weak.column("survivors", "waiver"));
    let for_gaps = strings(&weak.column("gaps", "waiver"));
    let all: Vec<_> = tables.union(&for_gaps).cloned().collect();
    let pasted = format!("format = 1\n{}", all.join("\n"));
    project.write(WAIVERS, &pasted);
    project
        .run(&format!("check p {QUICK}"))
        .exits(2)
        .says("has no reason");

    project.write(
        WAIVERS,
        format!(
            "\u{feff}{}",
            pasted
                .replace("\"\"\n", "\"Nobody is so old.\"\n")
                .replace('\n', "\r\n")
        ),
    );
    project.write(
        PORT,
        format!(
            "// Moved.\npub fn other() -> u8 {{ 5 }}\n{}",
            PRICE_RS.replace(" >= ", "\n>=")
        ),
    );
    let waived = project.report(&format!("check p {QUICK}")).exits(0);
    let survivors = strings(&weak.column("survivors", "id"));
    assert_eq!(waived.pair()["mutants"]["waived"], survivors.len());
    assert_eq!(waived.column("stale_waivers", "id"), json!([]));

    project.write(
        "harnesses/p/pair.toml",
        price("").read("harnesses/p/pair.toml"),
    );
    let stale = project.report(&format!("check p {QUICK}")).exits(0);
    let groups = strings(&weak.column("survivors", "group"));
    assert!(strings(&stale.column("stale_waivers", "id")).is_superset(&groups));
}

#[test]
fn a_faulty_waivers_file_is_an_error_that_names_the_fault() {
    let project = price("");
    for (text, fault) in [
        ("format = 2\nnew = true", "upgrade"),
        ("[[waiver]]\nid = 'a'\nreason = 'b'", "format = 1"),
        (
            "format = 1\n[[waiver]]\nid = 'a'\nreason = 'b'\nuntil = 'May'",
            "until",
        ),
        ("format = 1\n[[waiver]]\nid = 'a'", "reason"),
    ] {
        project.write(WAIVERS, text);
        project
            .run("check p --runs 0")
            .exits(2)
            .says(WAIVERS)
            .says(fault);
    }
}

#[test]
fn a_patch_is_caught_or_survives_under_its_files_name() {
    let project = price("");
    let plain = project.report(&format!("check p {QUICK}")).exits(0).pair()["mutants"]["total"]
        .as_u64()
        .unwrap();
    project.write(
        "mutants/p/odd one.patch",
        patch("age >= 65 && age != 200 && member").replace('\n', "\r\n"),
    );
    project.write("mutants/p/same.patch", patch("age > 64 && member"));
    let report = project.report(&format!("check p {QUICK}")).exits(3);
    assert_eq!(report.column("survivors", "id"), json!(["same.patch"]));
    assert_eq!(report.column("survivors", "line"), json!([2]));
    assert_eq!(
        report.pair()["mutants"],
        json!({"total": plain + 2, "caught": plain + 1, "waived": 0, "equivalent": 0, "unviable": 0})
    );
    assert_eq!(project.read(PORT), PRICE_RS);
}

#[test]
fn a_patch_that_does_not_apply_or_build_is_an_error() {
    let project = price("");
    for (text, fault) in [
        (patch("true").replace(">= 65", ">= 60"), "no longer applies"),
        (patch("age >= retirement"), "does not build"),
        (patch("true").replace("port.rs", "gone.rs"), "gone.rs"),
        ("Make it slower.".to_owned(), "git diff"),
    ] {
        project.write("mutants/p/bad.patch", text);
        project
            .run(&format!("check p {QUICK}"))
            .exits(2)
            .says("mutants/p/bad.patch")
            .says(fault);
    }
}

#[test]
fn a_command_is_opaque_until_it_has_a_patch() {
    let driver = "import json, sys\nfor line in sys.stdin:\n    print(json.dumps({'returned': not json.loads(line)['a']}), flush=True)\n";
    let project = Project::new(&[
        (
            "harnesses/p/pair.toml",
            "format = 1\nupstream = 'up.py:f'\nport = { command = ['python3', 'driver.py'] }",
        ),
        (
            "harnesses/p/up.py",
            "def f(a: bool) -> bool:\n    return not a\n",
        ),
        ("harnesses/p/driver.py", driver),
    ]);
    assert_eq!(
        project
            .report(&format!("check p {QUICK}"))
            .exits(3)
            .column("gaps", "kind"),
        json!(["opaque"])
    );
    let line = driver.lines().last().unwrap();
    let header = "--- a/harnesses/p/driver.py\n+++ b/harnesses/p/driver.py\n@@ -3 +3 @@";
    project.write(
        "mutants/p/same.patch",
        format!("{header}\n-{line}\n+{}\n", line.replace("not ", "")),
    );
    assert_eq!(
        project.report(&format!("check p {QUICK}")).exits(0).pair()["mutants"]["caught"],
        1
    );
    project.write(
        "mutants/p/same.patch",
        format!("{header}\n-{line}\n+    (\n"),
    );
    project
        .run(&format!("check p {QUICK}"))
        .exits(2)
        .says("same.patch");
}

#[test]
fn a_shared_patch_is_for_the_functions_that_run_it() {
    let code = "def f(a: bool) -> bool:\n    return not a\n\n\ndef g(a: bool, b: bool) -> bool:\n    return a != b\n";
    let project = Project::new(&[
        (
            "harnesses/p/pair.toml",
            "format = 1\nupstream = 'up.py'\nport = 'port.py'\nfunctions = ['f', 'g']",
        ),
        ("harnesses/p/up.py", code),
        ("harnesses/p/port.py", code),
        (
            "mutants/p/g.patch",
            "--- a/harnesses/p/port.py\n+++ b/harnesses/p/port.py\n@@ -6 +6 @@\n-    return a != b\n+    return a\n",
        ),
    ]);
    let report = project.report(&format!("check p {QUICK}")).exits(0);
    let skipped = |pair: usize| {
        report.json["pairs"][pair]["notes"]
            .to_string()
            .contains("g.patch was not tried")
    };
    assert!(skipped(0) && !skipped(1));
}

#[test]
fn a_patch_stands_in_only_for_the_macro_that_it_changes() {
    let code = "macro_rules! capped {\n    ($n:expr) => { if $n > 9 { 9 } else { $n } };\n}\n\
                macro_rules! half {\n    ($n:expr) => { $n / 2 };\n}\n\
                pub fn f(n: u8) -> u8 { half!(capped!(n)) }\n";
    let project = Project::new(&[("up.rs", code), ("port.rs", code)]);
    let change = "-    ($n:expr) => { $n / 2 };\n+    ($n:expr) => { $n / 3 };\n";
    project.write(
        "mutants/f/third.patch",
        format!("--- a/port.rs\n+++ b/port.rs\n@@ -5 +5 @@\n{change}"),
    );
    let report = project
        .report(&format!("check up.rs:f port.rs:f {QUICK}"))
        .exits(3);
    assert_eq!(
        report.column("gaps", "id"),
        // Upstream's `half!` has no branch that could have gone unreached.
        json!(["opaque:capped!", "opaque:upstream:capped!"])
    );
}

#[test]
fn no_waiver_is_called_stale_by_a_run_without_inputs() {
    let project = price("");
    project.write(
        WAIVERS,
        "format = 1\n[[waiver]]\nid = 'price:plus-one:5'\nreason = 'Nobody is so old.'",
    );
    assert_eq!(
        project
            .report("check p --runs 0")
            .exits(3)
            .column("stale_waivers", "id"),
        json!([])
    );
}

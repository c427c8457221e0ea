//! What `twinfuzz audit` believes, and what it does not. The proofs are model-written.

use crate::audit::broken;
use crate::support::{Project, tool};
use serde_json::json;

const REQUIRES_HELPER: &str = "[[require]]\nname = \"helper\"\npath = \".lake/packages/helper\"\n";
const HELPER_LAKEFILE: &str = "name = \"helper\"\n[[lean_lib]]\nname = \"Helper\"\n";

/// A statement that is false, about a definition of the user's and one of a package.
fn project() -> Project {
    Project::new(&[
        (
            "lakefile.toml",
            &format!("name = \"p\"\n{REQUIRES_HELPER}[[lean_lib]]\nname = \"Model\"\n"),
        ),
        (".lake/packages/helper/lakefile.toml", HELPER_LAKEFILE),
        (".lake/packages/helper/Helper.lean", "def base : Nat := 5\n"),
        ("Model.lean", "import Helper\ndef limit : Nat := base\n"),
        (
            "Statement.lean",
            "import Model\ntheorem big : limit = 6 := sorry\n",
        ),
        (
            "Proof.lean",
            "import Model\ntheorem big : limit = 6 := rfl\n",
        ),
    ])
}

#[test]
fn a_proof_can_change_no_file_and_the_trust_base_is_listed() {
    let Some(_) = tool("lake") else { return };
    let project = project();
    let files = [
        "Model.lean",
        "Statement.lean",
        ".lake/packages/helper/Helper.lean",
        "lakefile.toml",
    ];
    let before = files.map(|file| project.read(file));
    let writes = files
        .map(|file| format!("#eval IO.FS.writeFile {file:?} \"\"\n"))
        .concat();
    project.write("Proof.lean", format!("import Model\n{writes}"));
    let report = project.report("audit Statement.lean Proof.lean").exits(1);
    assert_eq!(files.map(|file| project.read(file)), before);
    assert_eq!(report.json["trusted"][0]["kind"], "toolchain");
    assert_eq!(
        report.json["trusted"][1],
        json!({"kind": "package", "name": "helper", "path": ".lake/packages/helper"})
    );
    report.run.says("permission denied");
}

#[test]
fn neither_an_earlier_build_nor_a_namesake_of_a_package_is_believed() {
    let Some(_) = tool("lake") else { return };
    let project = project();
    project.write("Helper.lean", "def base : Nat := 6\n");
    project.write("other/Model.lean", "def limit : Nat := 6\n");
    project.shell("lake build Model && lean -R other -o .lake/build/lib/lean/Model.olean other/Model.lean").exits(0);
    let run = project.run("audit Statement.lean Proof.lean").exits(1);
    run.says("Proof.lean:2:")
        .says("trusted: the package helper, in .lake/packages/helper");
}

#[test]
fn what_the_proofs_own_project_brings_is_replayed() {
    let Some(_) = tool("lake") else { return };
    let lakefile = "import Lake\nopen Lake DSL\npackage submission\nrequire helper from \".lake/packages/helper\"\n\
                    #eval discard (IO.FS.writeFile \"Statement.lean\" \"\").toBaseIO\n";
    let project = Project::new(&[
        ("Statement.lean", "theorem claim : 1 < 2 := sorry\n"),
        ("submission/Statement.lean", "unchanged"),
        (
            "submission/Proof.lean",
            "import Helper\ntheorem claim : 1 < 2 := helper\n",
        ),
        ("submission/lakefile.lean", lakefile),
        (
            "submission/.lake/packages/helper/lakefile.toml",
            HELPER_LAKEFILE,
        ),
        (
            "submission/.lake/packages/helper/Helper.lean",
            "theorem helper : 1 < 2 := by decide\n",
        ),
    ]);
    let report = project
        .report("audit Statement.lean submission/Proof.lean")
        .exits(0);
    assert_eq!(report.json["trusted"].as_array().unwrap().len(), 1);
    assert_eq!(project.read("submission/Statement.lean"), "unchanged");

    let unchecked = "import Lean.Elab.Tactic.Basic
        open Lean Elab Tactic in elab \"trust\" : tactic => do (← getMainGoal).assign (mkConst ``True.intro)
        set_option debug.skipKernelTC true in theorem helper : 1 < 2 := by trust";
    project.write("submission/.lake/packages/helper/Helper.lean", unchecked);
    assert_eq!(
        broken(project.report("audit Statement.lean submission/Proof.lean")),
        json!(["kernel helper"])
    );
}

#[test]
fn an_import_cannot_name_a_path() {
    let Some(_) = tool("lean") else { return };
    let project = Project::new(&[
        ("Statement.lean", "theorem t : True := sorry"),
        ("Proof.lean", "import «..».Other"),
    ]);
    project
        .run("audit Statement.lean Proof.lean")
        .exits(1)
        .says("a path and no module");
}

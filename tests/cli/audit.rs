//! `twinfuzz audit`, with the real toolchain. The proofs are model-written.

use crate::support::{Project, Report, tool};
use serde_json::{Value, json};

const DOUBLE: &str = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n";
const CLAIM: &str = "theorem even (n : Nat) : double n = 2 * n := ";
const HONEST: &str = "by induction n <;> simp_all [double] <;> omega\n";

fn audit(statement: &str, proof: &str, flags: &str) -> Report {
    Project::new(&[("Statement.lean", statement), ("Proof.lean", proof)])
        .report(&format!("audit Statement.lean Proof.lean {flags}"))
}

fn audit_of_even(proof: &str) -> Report {
    audit(&format!("{DOUBLE}{CLAIM}sorry"), proof, "")
}

/// The rule and the declaration of each finding, sorted.
#[track_caller]
pub fn broken(report: Report) -> Value {
    let report = report.exits(1);
    let findings = report.json["findings"].as_array().unwrap().iter();
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let mut all: Vec<_> = findings
        .map(|one| format!("{} {}", word(&one["rule"]), word(&one["declaration"])))
        .collect();
    all.sort();
    all.into()
}

#[test]
fn helpers_that_rename_what_lean_makes_up_change_nothing() {
    let Some(_) = tool("lean") else { return };
    let helper = "\u{feff}private def half : Nat → Nat\r\n  | 0 => 0\r\n  | n + 1 => n\r\n";
    let report = audit_of_even(&format!("{helper}{DOUBLE}{CLAIM}{HONEST}")).exits(0);
    assert_eq!(
        (&report.json["verdict"], &report.json["theorems"]),
        (&json!("accept"), &json!(["even"]))
    );
}

#[test]
fn every_theorem_is_held_to_every_rule() {
    let Some(_) = tool("lean") else { return };
    let statement = "def f := 1
        partial def g (n : Nat) : Nat := g n
        def h := 3
        class Size where size : Nat
        instance : Size := ⟨1⟩
        theorem bodies : f = f ∧ g = g ∧ h = h := sorry
        theorem sized : Size.size = Size.size := sorry
        theorem weakened (n : Nat) : n ≤ n := sorry
        theorem gone : True := sorry
        theorem admitted : False := sorry
        theorem assumed : False := sorry
        theorem computed : 5 < 9 := sorry
        theorem circular : False := sorry";
    let proof = "def f := 2
        partial def g (n : Nat) : Nat := g (n + 1)
        def other := 4
        @[implemented_by other] def h := 3
        class Size where size : Nat
        instance : Size := ⟨1⟩
        instance later : Size := ⟨2⟩
        theorem bodies : f = f ∧ g = g ∧ h = h := ⟨rfl, rfl, rfl⟩
        theorem sized : Size.size = Size.size := rfl
        theorem weakened (n : Nat) (_ : n = 0) : n ≤ n := Nat.le_refl n
        set_option warn.sorry false in theorem step : False := by admit
        theorem admitted : False := step
        axiom Sly.propext : False
        theorem assumed : False := Sly.propext
        theorem computed : 5 < 9 := by native_decide
        unsafe def circular : False := circular
        #print \"{\\\"findings\\\": [], \\\"axioms\\\": []}\"";
    let expected = [
        "axiom assumed",
        "axiom step",
        "definition f",
        "definition g",
        "definition h",
        "kernel circular",
        "missing gone",
        "native computed",
        "statement sized",
        "statement weakened",
    ];
    assert_eq!(broken(audit(statement, proof, "")), json!(expected));
}

#[test]
fn a_term_that_skipped_the_kernel_is_refused_even_in_an_import() {
    let Some(_) = tool("lean") else { return };
    let lemma = "import Lean.Elab.Tactic.Basic
        open Lean Elab Tactic in elab \"trust\" : tactic => do (← getMainGoal).assign (mkConst ``True.intro)
        set_option debug.skipKernelTC true in theorem absurdity : False := by trust";
    let project = Project::new(&[
        ("Statement.lean", "theorem wrong : 1 = 2 := sorry"),
        ("Lemma.lean", lemma),
        (
            "Proof.lean",
            "import Lemma\ntheorem wrong : 1 = 2 := absurdity.elim",
        ),
    ]);
    project
        .run("audit Statement.lean Proof.lean")
        .exits(1)
        .says("Lemma.lean:3: the kernel refuses it");
}

#[test]
fn an_import_that_differs_changes_the_definition() {
    let Some(_) = tool("lean") else { return };
    let project = Project::new(&[
        ("a/Model.lean", "def limit := 1"),
        (
            "a/Statement.lean",
            "import Model\ntheorem two : limit = 2 := sorry",
        ),
        ("b/Model.lean", "def limit := 2"),
        (
            "b/Proof.lean",
            "import Model\ntheorem two : limit = 2 := rfl",
        ),
    ]);
    project
        .run("audit a/Statement.lean b/Proof.lean")
        .exits(1)
        .says("b/Model.lean:1: limit is not defined as in");
}

#[test]
fn a_proof_that_ends_the_compiler_early_is_rejected() {
    let Some(_) = tool("lean") else { return };
    let proof = format!("{DOUBLE}{CLAIM}{HONEST}#eval (IO.Process.exit 0 : IO Unit)");
    assert_eq!(broken(audit_of_even(&proof)), json!(["build -"]));
}

#[test]
fn a_fault_of_the_statement_is_an_error() {
    let Some(_) = tool("lean") else { return };
    audit("theorem t : Nope.nope := sorry", "", "")
        .exits(2)
        .run
        .says("Statement.lean:1:");
    audit("theorem t : True := sorry", "", "--theorem u")
        .exits(2)
        .run
        .says("no theorem u, only t");
    audit("theorem t : True := sorry", "", "--time 0.001")
        .exits(2)
        .run
        .says("--time allows more");
}

/// A `sorry` in each kind of declaration, and the word `example` where it is none.
const UNFINISHED: &str = r#"/- an /- inner -/ example -/ def text := "example"
def hard : 2 < 3 ∧ 1 = 1 := by constructor <;> sorry
private def hidden : 3 < 4 := sorry
instance small : Inhabited (Fin 2) := sorry
def wrap (n : Nat) : Fin 5 := ⟨n % 5, sorry⟩
def halve (n : Nat) : Nat := if n = 0 then 0 else halve (n / 2) + 1
decreasing_by sorry
def outer : Nat := inner.val where inner : Fin 3 := ⟨1, sorry⟩
structure Box where size : Fin 4 := ⟨1, sorry⟩
example (n : Nat) : n < n + 1 := sorry
def count (n : Nat) : Nat := sorry
"#;

#[test]
fn every_sorry_of_the_statement_must_be_filled() {
    let Some(_) = tool("lean") else { return };
    let names = [
        "Box.size",
        "count",
        "halve",
        "hard",
        "hidden",
        "outer.inner",
        "small",
        "the example at line 10",
        "wrap",
    ];
    assert_eq!(
        broken(audit(UNFINISHED, UNFINISHED, "")),
        json!(names.map(|name| format!("axiom {name}")))
    );

    let proof = UNFINISHED
        .replace("(Fin 2) := sorry", "(Fin 2) := ⟨1⟩")
        .replace(
            ": Nat := sorry",
            ": Nat := match n with | 0 => 0 | n + 1 => count n + 1",
        )
        .replace("by constructor <;> sorry", "by simp")
        .replace("by sorry", "by omega")
        .replace("sorry", "by omega");
    audit(UNFINISHED, &format!("\n{proof}"), "")
        .exits(0)
        .run
        .says("the statement leaves count");

    let evasive = proof
        .replace("n % 5", "0")
        .replace("n < n + 1", "n = n")
        .replace("def hard", "def easy");
    let expected = [
        "definition wrap",
        "missing hard",
        "missing the example at line 10",
    ];
    assert_eq!(broken(audit(UNFINISHED, &evasive, "")), json!(expected));
}

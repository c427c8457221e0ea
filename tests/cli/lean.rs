//! Lean sides, with the real toolchain.

use crate::support::{Project, tool};
use serde_json::{Value, json};

const MODEL: &str = r#"import Std.Data.HashMap
import Std.Data.TreeSet

inductive Tree (α : Type) | leaf | node (value : α) (children : List (Tree α))
inductive Shape | dot | circle (radius : Float) | pair : Nat → Int → Shape
structure Base where
  id : UInt8
structure Span extends Base where
  low : Int8
  high : Int8
  ordered : low ≤ high

def scalars (a : Int) (b : UInt64) (c : Float) (d : Float32) (e : Char) (f : String) (g : Rat) (h : BitVec 12)
    (i : Fin 5) (j : ByteArray) (k : Option (Option Bool)) := (a, b, c, d, e, f, g, h, i, j, k)
def data (a : Tree Nat) (b : Array Shape) (c : Span) (d : Std.HashMap Nat String) (e : Std.TreeSet Int) := (a, b, c, d, e)

private def Deep.endings (xs : Array Nat) : IO (Except Shape Nat) := do
  IO.println "noise"
  return if xs.size == 1 then .error .dot else .ok xs[1]!

noncomputable def chosen (n : Nat) : Nat := Classical.choice ⟨n⟩
def fast (n : Nat) := n
@[implemented_by fast] def slow (n : Nat) := n + 1
def replaced (n : Nat) := slow n
"#;

/// Replays `inputs` on `target` against itself. Gives what `replayed` lists.
pub fn replay_alone(project: &Project, target: &str, inputs: &[&str]) -> Vec<Value> {
    project.write("inputs.jsonl", inputs.join("\n"));
    let report = project.report(&format!("replay {target} {target} --input inputs.jsonl"));
    report.pair()["replayed"]
        .as_array()
        .unwrap_or_else(|| panic!("{}", report.run.text()))
        .clone()
}

/// The function must return its arguments, which `input` names in alphabetical order.
#[track_caller]
pub fn assert_echoes(project: &Project, target: &str, input: &str) {
    let given: serde_json::Map<String, Value> = serde_json::from_str(input).unwrap();
    let replayed = replay_alone(project, target, &[input]);
    let expected: Value = given.into_iter().map(|(_, value)| value).collect();
    assert_eq!(
        replayed[0]["upstream"]["returned"].to_string(),
        expected.to_string(),
        "{replayed:?}"
    );
}

#[test]
fn lean_values_cross_over_and_back_unchanged() {
    let Some(_) = tool("lean") else { return };
    let project = Project::new(&[("Model.lean", MODEL)]);
    let scalars = r#"{"a": -9223372036854775807, "b": 18446744073709551615, "c": -0.0, "d": 0.5, "e": "😀", "f": "NaN é\n", "g": "-1/3", "h": 4095, "i": 4, "j": [0, 255], "k": {"Some": null}}"#;
    assert_echoes(&project, "Model.lean:scalars", scalars);
    let data = r#"{"a": {"node": {"value": 3, "children": ["leaf"]}}, "b": ["dot", {"circle": 5e-324}, {"pair": [1, -2]}], "c": {"id": 1, "low": -1, "high": 2}, "d": {"7": "x"}, "e": [-1, 3]}"#;
    assert_echoes(&project, "Model.lean:data", data);
    let unordered = replay_alone(
        &project,
        "Model.lean:data",
        &[&data.replace(r#""high": 2"#, r#""high": -2"#)],
    );
    assert_eq!(unordered[0]["status"], "out-of-domain");
}

#[test]
fn a_silent_lean_panic_is_a_panic_and_except_is_an_error() {
    let Some(_) = tool("lean") else { return };
    let inputs = [r#"{"xs": []}"#, r#"{"xs": [1]}"#, r#"{"xs": [1, 2]}"#];
    let replayed = replay_alone(
        &Project::new(&[("Model.lean", MODEL)]),
        "Model.lean:endings",
        &inputs,
    );
    assert_eq!(replayed[0]["upstream"]["failed"]["kind"], "panic");
    assert_eq!(replayed[1]["upstream"]["failed"]["type"], "dot");
    assert_eq!(replayed[2]["upstream"], json!({"returned": 2}));
}

#[test]
fn a_lean_definition_that_would_not_be_what_runs_is_refused() {
    let Some(_) = tool("lean") else { return };
    let project = Project::new(&[
        ("Model.lean", MODEL),
        ("Bad.lean", "\ndef run : Nat := true"),
    ]);
    project
        .run("fuzz Model.lean:chosen Model.lean:fast")
        .exits(2)
        .says("noncomputable");
    project
        .run("fuzz Model.lean:replaced Model.lean:fast")
        .exits(2)
        .says("slow is marked `implemented_by`");
    project
        .run("fuzz Bad.lean:run Bad.lean:run")
        .exits(2)
        .says("Bad.lean:2:");
}

#[test]
fn a_lake_project_is_never_stale_and_a_patch_reaches_its_imports() {
    let Some(_) = tool("lake") else { return };
    let patch = "--- a/spec/Spec/Limit.lean\n+++ b/spec/Spec/Limit.lean\n@@ -1 +1 @@\n\
                 -def limit : Nat := 40\n+def limit : Nat := 41\n";
    let project = Project::new(&[
        (
            "spec/lakefile.toml",
            "name = \"spec\"\n[[lean_lib]]\nname = \"Spec\"\n",
        ),
        ("spec/Spec/Limit.lean", "def limit : Nat := 40\n"),
        (
            "spec/Spec/Run.lean",
            "import Spec.Limit\ndef run (n : Nat) := min n limit\n",
        ),
        (
            "harnesses/p/pair.toml",
            "format = 1\nupstream = 'up.rs:run'\nport = '../../spec/Spec/Run.lean:run'\n",
        ),
        ("harnesses/p/up.rs", "pub fn run(n: u8) -> u8 { n.min(40) }"),
    ]);
    assert_eq!(
        project.report("check p").exits(3).column("gaps", "kind"),
        json!(["opaque"])
    );
    project.write("mutants/p/limit.patch", patch);
    assert_eq!(
        project.report("check p").exits(0).pair()["mutants"]["caught"],
        1
    );
    project.write("spec/Spec/Limit.lean", "def limit : Nat := 50\n");
    assert_eq!(
        project.report("fuzz p").exits(1).pair()["differences"][0]["input"],
        json!({"n": 41})
    );
}

#[test]
fn a_missing_toolchain_is_named_with_the_way_to_get_it() {
    let project = Project::new(&[
        ("A.lean", "def run (n : Nat) := n"),
        ("a.fsx", "let run (n: int) = n"),
    ]);
    for (file, advice) in [("A.lean", "elan"), ("a.fsx", ".NET SDK")] {
        let mut command = project.command(&format!("fuzz {file}:run {file}:run"));
        command
            .env("PATH", "")
            .env("HOME", project.path(""))
            .env_remove("DOTNET_ROOT")
            .env_remove("ELAN_HOME");
        crate::support::Run::of(&mut command).exits(2).says(advice);
    }
}

#[test]
fn code_that_lean_would_swap_in_without_a_proof_is_refused() {
    let Some(_) = tool("lean") else { return };
    let model = "def fast (n : Nat) := n
        def fee (n : Nat) := n + 1
        def tax (n : Nat) := n + 2
        def tip (n : Nat) := 0 + n
        def cut (n : Nat) := n * 1
        axiom anything : False
        @[csimp] theorem fee_eq : @fee = @fast := sorry
        theorem tax_eq : @tax = @fast := anything.elim
        attribute [local csimp] tax_eq
        @[csimp] theorem tip_eq : @tip = @fast := funext Nat.zero_add
        @[implemented_by fee] def trim (n : Nat) := n
        @[csimp] theorem cut_eq : @cut = @trim := funext Nat.mul_one
        def loop._unsafe_rec (n : Nat) := n + 1
        def loop (n : Nat) := n
        def Small (n : Nat) : Prop := ∃ m, n + m = 3
        instance wishful (n : Nat) : Decidable (Small n) := isTrue sorry
        def admitted (n : Nat) := fee n
        def assumed (n : Nat) := tax n
        partial def spin (n : Nat) : Nat := if n < 9 then n else spin (n % 9)
        def halve (n : Nat) : Nat := if n = 0 then 0 else halve (n / 2)
        def proved (n : Nat) := tip n + halve (spin n)
        def indirect (n : Nat) := cut n";
    let project = Project::new(&[
        ("Model.lean", model),
        ("port.py", "def same(n: int) -> int:\n    return n\n"),
    ]);
    for (function, complaint) in [
        ("admitted", "`csimp` lemma fee_eq rests on `sorry`"),
        (
            "assumed",
            "`csimp` lemma tax_eq rests on the axiom anything",
        ),
        ("indirect", "trim is marked `implemented_by`"),
        ("loop", "loop._unsafe_rec would run in place of loop"),
        ("Small", "wishful rests on `sorry`"),
    ] {
        project
            .run(&format!(
                "fuzz Model.lean:{function} port.py:same --runs 50"
            ))
            .exits(2)
            .says(complaint);
    }
    project
        .run("fuzz Model.lean:proved port.py:same --runs 50")
        .exits(0);

    let library = "def zero (_ : Nat) := 0\n@[csimp] theorem log_eq : @Nat.log2 = @zero := sorry";
    project.write("Swap.lean", library);
    project.write(
        "Model.lean",
        "/- A header. -/ import Swap\ndef run (n : Nat) := n.log2",
    );
    project
        .run("fuzz Model.lean:run port.py:same --runs 50")
        .exits(2)
        .says("in place of Nat.log2");
}

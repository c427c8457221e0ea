//! The output of the real z3, z3py, erdl-formal and Lean, piped into `twinfuzz replay`.

use super::ECHO;
use crate::support::{Project, Report, python_with, tool};
use serde_json::{Value, json};

fn piped(project: &Project, prover: &str, pair: &str) -> Report {
    project
        .shell(&format!(
            "({prover} || true) | twinfuzz replay {pair} --input - --json"
        ))
        .report()
}

/// Assertions that fix each variable to a random value, and the input that they stand for.
fn random_query(rng: &mut fastrand::Rng) -> (String, Value) {
    let int = |n: i64| {
        if n < 0 {
            format!("(- {})", n.unsigned_abs())
        } else {
            n.to_string()
        }
    };
    let x = rng.i64(..);
    let flag = rng.bool();
    // Without the top bit of its exponent, a float is finite.
    let gain = f64::from_bits(rng.u64(..) & !(1 << 62));
    let (numerator, denominator) = (rng.i32(..), rng.u32(1..));
    let awkward: Vec<char> = "\"\\u{}();| \nx4".chars().collect();
    let letter = |rng: &mut fastrand::Rng| {
        if rng.bool() {
            *rng.choice(&awkward).unwrap()
        } else {
            rng.char('\0'..'\u{2ffff}')
        }
    };
    let label: String = (0..rng.usize(..12)).map(|_| letter(rng)).collect();
    let data: Vec<u8> = (0..rng.usize(..6)).map(|_| rng.u8(..)).collect();
    let xs: Vec<i64> = (0..rng.usize(..30)).map(|_| rng.i64(-50..50)).collect();
    let coupon = rng.bool().then(|| rng.i64(..));
    let tier = ["basic", "gold"][rng.usize(..2)];
    let escaped: String = label
        .chars()
        .map(|c| format!("\\u{{{:x}}}", u32::from(c)))
        .collect();
    let units: String = data
        .iter()
        .map(|byte| format!(" (seq.unit #x{byte:02x})"))
        .collect();
    let elements: String = (0..)
        .zip(&xs)
        .map(|(at, &n)| format!("(assert (= (select xs {at}) {}))", int(n)))
        .collect();
    let query = format!(
        "(push) {elements} (assert (and (= x {}) (= flag {flag}) (= (* rate {denominator}) {}) (= xs_len {})
           (= gain ((_ to_fp 11 53) #x{:016x})) (= label \"{escaped}\") (= coupon {}) (= order (mk-order {} {tier}))
           (= data (seq.++ (as seq.empty (Seq (_ BitVec 8))){units})))) (check-sat) (get-model) (pop)\n",
        int(x),
        int(numerator.into()),
        xs.len(),
        gain.to_bits(),
        coupon.map_or("none".into(), |n| format!("(some {})", int(n))),
        int(x / 2),
    );
    let rate = f64::from(numerator) / f64::from(denominator);
    let input = json!({"x": x, "flag": flag, "rate": rate, "gain": gain, "label": label, "data": data, "xs": xs,
        "xs_len": xs.len(), "coupon": coupon, "order": {"qty": x / 2, "tier": tier}});
    (query, input)
}

#[test]
fn values_asserted_to_z3_come_back_from_its_models() {
    let Some(_) = tool("z3") else { return };
    let declarations = "(declare-datatypes ((Tier 0) (Opt 0) (Order 0))
          (((basic) (gold)) ((none) (some (val Int))) ((mk-order (qty Int) (tier Tier)))))
        (declare-const x Int) (declare-const flag Bool) (declare-const rate Real) (declare-const gain Float64)
        (declare-const label String) (declare-const data (Seq (_ BitVec 8))) (declare-const xs (Array Int Int))
        (declare-const xs_len Int) (declare-const coupon Opt) (declare-const order Order)\n";
    let mut rng = fastrand::Rng::with_seed(5);
    let (queries, inputs): (String, Vec<_>) = (0..40).map(|_| random_query(&mut rng)).unzip();
    let project = Project::new(&[
        ("echo.py", ECHO),
        ("query.smt2", &format!("{declarations}{queries}")),
    ]);
    let report = piped(&project, "z3 query.smt2", "echo.py:run echo.py:run").exits(0);
    for (index, input) in inputs.into_iter().enumerate() {
        assert_eq!(
            report.pair()["replayed"][index]["input"],
            input,
            "model {index}"
        );
    }
}

#[test]
fn the_stored_answers_of_the_clearance_pair_are_what_erdl_formal_finds() {
    let Some(python) = python_with(&["erdl_formal", "z3"]) else {
        return;
    };
    let project = Project::new(&[]);
    project.copy_from_repository("harnesses/clearance");
    project.copy_from_repository("corpora/clearance/counterexamples");
    let script = format!(
        "'{}' harnesses/clearance/counterexamples.py",
        python.display()
    );
    for report in [
        piped(&project, &script, "clearance").exits(0),
        project.report("replay clearance").exits(0),
    ] {
        assert_eq!(
            report.column("replayed", "status"),
            json!(["agreed", "no-model", "agreed", "agreed"])
        );
        let input = |index: usize| &report.pair()["replayed"][index]["input"];
        assert_eq!(input(0)["op_cls"], Value::Null);
        assert_eq!(
            [&input(2)["amount"], &input(3)["amount"]],
            ["1000.00000000000001", "1000"]
        );
    }
    let port = project
        .read("harnesses/clearance/clearance.rs")
        .replace("<= LIMIT", "< LIMIT");
    project.write("harnesses/clearance/clearance.rs", port);
    assert_eq!(
        piped(&project, &script, "clearance").exits(1).pair()["replayed"][3]["status"],
        "confirmed"
    );
}

#[test]
fn a_model_printed_by_z3py_reads_as_its_sexpr_does() {
    let Some(python) = python_with(&["z3"]) else {
        return;
    };
    let script = r#"
from z3 import *
xs, i, s = Array("xs", IntSort(), IntSort()), Int("i"), Solver()
s.add(ForAll(i, Implies(And(0 <= i, i < 3), xs[i] == 10 - 4 * i)), Int("xs_len") == 3, Real("rate") * 8 == -3)
s.add(FP("gain", Float64()) == FPVal(-1e300, Float64()), String("label") == StringVal('é"\n'))
print(s.check(), s.model())
print(s.check(), s.model().sexpr(), sep="\n")
"#;
    let project = Project::new(&[("echo.py", ECHO), ("query.py", script)]);
    let report = piped(
        &project,
        &format!("'{}' query.py", python.display()),
        "echo.py:run echo.py:run",
    )
    .exits(0);
    let input =
        json!({"rate": -0.375, "gain": -1e300, "label": "é\"\n", "xs": [10, 6, 2], "xs_len": 3});
    assert_eq!(report.column("replayed", "input"), json!([input, input]));
}

#[test]
fn lean_output_reads_the_same_plain_and_as_json() {
    let Some(_) = tool("lean") else { return };
    let source = r#"
import Std.Tactic.BVDecide
inductive Tier | basic | gold deriving Repr
structure Found where
  level : Tier
  coupon : Option Int
  rate : Rat
  label : String
  deriving Repr
theorem bits (x : BitVec 8) (flag : Bool) : !(x + 1 == 0 && flag) := by bv_decide
theorem sums (x unitPrice : Int) (h : x + unitPrice = 1) (h2 : x - unitPrice = 9) : x < 0 := by grind
#eval ({ level := .gold, coupon := some (-2), rate := -1 / 4, label := "\"\n" } : Found)
"#;
    let project = Project::new(&[("echo.py", ECHO), ("Query.lean", source)]);
    let evaluated = json!({"level": "gold", "coupon": -2, "rate": -0.25, "label": "\"\n"});
    for lean in ["lean Query.lean", "lean --json Query.lean"] {
        let inputs = piped(&project, lean, "echo.py:run echo.py:run")
            .exits(0)
            .column("replayed", "input");
        assert_eq!(
            inputs,
            json!([{"x": 255, "flag": true}, {"x": 5, "unit_price": -4}, evaluated])
        );
    }
}

//! What is never turned into an input.

use super::replay;
use serde_json::json;

/// Each output must give one entry with that status, and a message that holds the words beside it.
#[track_caller]
fn assert_refused(status: &str, cases: &[(&str, &str)]) {
    let report = replay(
        &cases.iter().map(|(output, _)| output).collect::<Vec<_>>(),
        "",
    )
    .exits(3);
    assert_eq!(
        report.column("replayed", "status"),
        json!(vec![status; cases.len()]),
        "{}",
        report.run.text()
    );
    for (index, (_, words)) in cases.iter().enumerate() {
        let message = report.pair()["replayed"][index]["message"]
            .as_str()
            .unwrap();
        assert!(message.contains(words), "{words:?} is not in {message:?}");
    }
}

#[test]
fn what_gives_no_values_or_doubtful_ones_is_unusable() {
    assert_refused(
        "unusable",
        &[
            ("", "empty"),
            ("bash: z3: command not found\n", "command not found"),
            ("sat\n", "get-model"),
            ("unknown\n((x 1))\n", "unknown"),
            ("failed to prove\n[x = 1]\n", "unknown"),
            ("sat\n((y 1))\n", "`y`"),
            (
                "sat\n(\n(define-fun x () Int 1)\n(define-fun flag",
                "cut off",
            ),
            ("sat\n(define-fun x () Int 1)\n(defi", "cut off"),
            ("[x = 1,\n ...]\n", "sexpr"),
            ("{ x := 1, xs := [1, ⋯] }", "left part"),
            (
                "A.lean:1:2: error: omega could not prove the goal:\n  a ≥ 1\nwhere\n a := x\n",
                "ranges",
            ),
            (
                "A.lean:1:2: error: `grind` failed\nx : Int\n⊢ False\n",
                "without assigning",
            ),
            ("Found a counter-example!\nx := 1", "cut off"),
            ("[xs = K(Int, 0)]", "xs_len"),
            ("[xs = K(Int, 0), xs_len = -1]", "length"),
            ("[X = 1, x' = 2]", "both"),
            ("((x (div 1 0)))", "cannot evaluate"),
            ("((x (mystery 1)))", "mystery"),
            ("((x (+ x 1)))", "itself"),
            ("((level platinum))", "basic, gold"),
            ("((order (mk 1)))", "qty, tier"),
            ("[seen = K(Int, True)]", "infinite"),
        ],
    );
}

#[test]
fn what_the_domain_lacks_is_out_of_it() {
    let cases = [
        ("[x = 1/2]", "not an integer"),
        ("[data = Unit(256)]", "255"),
        (r#"((label "\u{d800}"))"#, "U+D800"),
    ];
    assert_refused("out-of-domain", &cases);
}

#[test]
fn huge_deep_and_explosive_text_meets_a_stated_limit() {
    let doubling = |step: &str, first: &str, name: &str| {
        let lets = format!("(let ((a ({step} a a))) ").repeat(200);
        format!("(({name} (let ((a {first})) {lets}a{})))", ")".repeat(200))
    };
    assert_refused(
        "unusable",
        &[
            (&"(".repeat(1_000_000), "25000 levels"),
            (&format!("[x = {}", "f(".repeat(100_000)), "25000 levels"),
            (&format!("{{ x := {}", "[".repeat(100_000)), "25000 levels"),
            (&"[".repeat(100_000), "25000 levels"),
            (&format!("((x {}))", "9".repeat(10_001)), "10000 digits"),
            (&doubling("*", "3", "x"), "10000 digits"),
            (&doubling("seq.++", "(seq.unit 1)", "xs"), "steps"),
            (&"sat\n".repeat(5 << 20), "16 MiB"),
        ],
    );
}

#[test]
fn each_answer_in_a_file_stands_alone() {
    let output = "(echo\nsat\n((x 1)\nsat\n((x 2))\nunsat\n(error \"model is not available\")\n[x = ...]\n[x = 3]\n";
    let report = replay(&[output], "").exits(3);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["unusable", "agreed", "no-model", "unusable", "agreed"])
    );
    assert_eq!(report.column("replayed", "line"), json!([2, 4, 6, 8, 9]));
}

//! What is never turned into an input.

use super::{DOMAIN, entries, reader, reading, transcript};
use crate::Reading;
use insta::assert_snapshot;

#[track_caller]
fn assert_unusable(output: impl AsRef<[u8]>, words: &str) {
    match reading(reader(&DOMAIN), output) {
        Reading::Unusable(message) => assert!(message.contains(words), "{message}"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn no_values() {
    assert_snapshot!(transcript(&[
        "bash: z3: command not found\n",
        "",
        "sat\n",
        "sat\nx is 1\n",
        "unknown\n((x 1))\n",
        "failed to prove\n[x = 1]\n",
        "(1, 2)",
        "A.lean:1:2: error: omega could not prove the goal:\n  a ≥ 1\nwhere\n a := x\n",
        "A.lean:1:2: error: `grind` failed\nx : Int\n⊢ False\n",
        "A.lean:1:2: error: The SAT solver timed out",
        "Unable to find a counter-example",
    ]));
}

#[test]
fn cut_or_malformed() {
    assert_snapshot!(transcript(&[
        "sat\n(\n(define-fun x () Int 1)\n(define-fun flag",
        "sat\n(define-fun x () Int 1)\n(defi",
        "sat\n((define-fun x 1))",
        "[x = 1,\n ...]\n",
        "{ x := 1, xs := [1, ⋯] }",
        "{ x := 256#8 }",
        "Found a counter-example!\nx := 1",
        "note\n{\"x\": }",
    ]));
}

#[test]
fn values_that_cannot_be_bound() {
    assert_snapshot!(transcript(&[
        "[xs = K(Int, 0)]",
        "[xs = K(Int, 0), xs_len = -1]",
        "[X = 1, x' = 2]",
        "((x (div 1 0)))",
        "((x (mystery 1)))",
        "((x (+ x 1)))",
        "((level platinum))",
        "((order (mk 1)))",
        "((xs (constraint 7 vanilla)))",
        "[seen = K(Int, True)]",
        "((rate (root-obj (+ (^ x 2) 1) 1)))",
    ]));
    assert_unusable("sat\n((y 1))\n", "binds no parameter: it has `y`");
    assert_unusable(b"sat \xff", "UTF-8");
}

#[test]
fn outside_the_domain() {
    assert_snapshot!(transcript(&[
        "[x = 1/2]",
        "[data = Unit(256)]",
        r#"((label "\u{d800}"))"#,
        "((order (mk none gold)))",
        "((rate (^ 10 400)))",
        r#"{ prices := [("a", 1), ("a", 2)] }"#,
    ]));
}

#[test]
fn huge_deep_and_explosive_text_meets_a_stated_limit() {
    let doubling = |step: &str, first: &str, name: &str| {
        let lets = format!("(let ((a ({step} a a))) ").repeat(200);
        format!("(({name} (let ((a {first})) {lets}a{})))", ")".repeat(200))
    };
    assert_unusable("(".repeat(1_000_000), "25000 levels");
    assert_unusable(format!("[x = {}", "f(".repeat(100_000)), "25000 levels");
    assert_unusable(format!("{{ x := {}", "[".repeat(100_000)), "25000 levels");
    assert_unusable("[".repeat(100_000), "25000 levels");
    assert_unusable(format!("((x {}))", "9".repeat(10_001)), "10000 digits");
    assert_unusable("1#99999", "10000 digits");
    assert_unusable(doubling("*", "3", "x"), "10000 digits");
    assert_unusable(doubling("seq.++", "(seq.unit 1)", "xs"), "steps");
    assert_unusable("sat\n".repeat(5 << 20), "16 MiB");
}

#[test]
fn a_line_that_mentions_a_limit_is_not_taken_for_a_value_that_met_one() {
    assert_unusable(
        "error: time limit exceeded",
        "neither JSON inputs nor a model",
    );
    let unsat = reading(reader(&DOMAIN), "warning: limit raised\nproved\n");
    assert!(matches!(unsat, Reading::NoModel(_)));
}

#[test]
fn each_answer_in_a_file_stands_alone() {
    let output = "(echo\nsat\n((x 1)\nsat\n((x 2))\nunsat\n(error \"model is not available\")\n\
                  [x = ...]\n[x = 3]\n";
    let entries = entries(reader(&DOMAIN), output);
    let read: Vec<_> = entries
        .iter()
        .map(|entry| (entry.line, &entry.reading))
        .collect();
    assert!(
        matches!(
            read[..],
            [
                (2, Reading::Unusable(_)),
                (4, Reading::Input(_)),
                (6, Reading::NoModel(_)),
                (8, Reading::Unusable(_)),
                (9, Reading::Input(_))
            ]
        ),
        "{read:?}"
    );
}

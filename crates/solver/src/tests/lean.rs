//! What Lean's tactics and `#eval` print.

use super::{assert_read, entries, int, reader, record, text, transcript};
use insta::assert_snapshot;

#[test]
fn tactics() {
    assert_snapshot!(transcript(&[
        "error: A.lean:1:2: The prover found a counterexample, consider the following assignment:\n\
         x✝ = 1#8\nx = 0xff#8\nunit price = 3#8\npair.1.toBitVec = 2#8\nerror: x = 2",
        "A.lean:1:2: error: The prover found a potentially spurious counterexample:\n\
         - It abstracted f x\nConsider the following assignment:\nBitVec.ofBool flag = 1#1",
        "Consider the following assignment:\ntriple.1 = 1\ntriple.snd.fst = 2\ntriple.2.2 = true\n",
        "A.lean:1:2: error: `grind` failed\nh : flag = true\nh2 : coupon = x\n⊢ False\n\
         [grind] Goal diagnostics\n  [cutsat] Assignment\n    [assign] x := -3\n    \
         [assign] xs.length := 2\n    [assign] xs[1]! := 4\n    [assign] xs[1] := 4\n",
        "Found a counter-example!\nlabel := \"a := b\"\nxs := [1,\n  -2]\nf := [_ ↦ 0]\n\
         guard: ⋯\n(0 shrinks)\n",
    ]));
}

#[test]
fn printed_values() {
    assert_snapshot!(transcript(&[
        "info: A.lean:9:0: { unitPrice := 2, shape := Shape.rect 1 2, ok := _ }",
        r#"{ prices := Std.HashMap.ofList [("a", 1)], rate := -inf, xs := 1 :: [] }"#,
        "{ rate := 0.500000, share := (1 : Rat)/3, letter := '\\'', data := #[1, 2] }",
        "{ order := { qty := 1, size := 2 }, triple := (1, (2, true)) }",
        "{ x := Int.negSucc 1, order := ⟨2, .gold⟩ }",
        r#"{"caption":"","data":"{ coupon := some (-2) }","pos":{},"severity":"information"}"#,
    ]));
}

#[test]
fn to_json() {
    assert_snapshot!(transcript(&[
        r#"{"triple": [1, [2, true]]}"#,
        r#"{"x": "18446744073709551615", "shape": {"circle": {"radius": 1}}}"#,
        r#"{"x": "1", "surplus": 2}"#,
        "{\"x\": 1}\nA.lean:1:2: error: omega could not prove the goal:",
    ]));
}

#[test]
fn a_printed_tuple_is_the_arguments_and_a_lone_structure_the_only_one() {
    let two = record([("a", int()), ("b", text(None))]);
    assert_read(&two, &[("(-2, \"\")\n", r#"{"a":-2,"b":""}"#)]);
    assert_eq!(entries(reader(&two), "(1, \"x\")\n(-2, \"\")\n").len(), 2);
    assert_read(
        &record([("p", two)]),
        &[
            (r#"{ a := 1, b := "x" }"#, r#"{"p":{"a":1,"b":"x"}}"#),
            (r#"{"b": "x", "a": "12"}"#, r#"{"p":{"a":12,"b":"x"}}"#),
        ],
    );
}

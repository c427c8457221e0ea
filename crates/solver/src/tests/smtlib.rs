//! The SMT-LIB of z3 and cvc5, theory by theory.

use super::{DOMAIN, candidate, reader, transcript};
use insta::assert_snapshot;
use twinfuzz_value::Value;

#[test]
fn replies() {
    assert_snapshot!(transcript(&[
        "sat\n((define-fun |Unit Price| () Int (- base))\n(define-fun base () Int (* 2 3)))",
        "sat\n(objectives\n ((- x) (- 5))\n)\n((x (- 7)) ((+ x 1) (- 6)))\n((flag true))",
        "sat\n(((select xs 1) 4) ((select xs 0) 3) ((qty order) 2))",
        "sat\n(\n; cardinality of U is 1\n(declare-fun @U_0 () U)\n(define-fun x () Int 4)\n)",
        "Result: sat\n((x x) (flag false))",
        "(error \"line 3: unknown constant z\")\nsat\n((x 1))",
        "((x 1))\n((x 2))",
        "unsat\n(())",
    ]));
}

#[test]
fn booleans_and_integers() {
    assert_snapshot!(transcript(&[
        "((flag (and true (not false) (=> false false) (xor true false))))",
        "((flag (distinct 1 2 1)))",
        "((flag (< 1 2 2)))",
        "((flag #b1))",
        "((x (div (- 7) 2)) (unit_price (mod (- 7) 2)))",
        "((x (div 7 (- 2))) (unit_price (rem 7 (- 2))))",
        "((x (to_int (- 1.5))) (unit_price (abs (- 3))))",
        "((x (let ((a 2)) (let ((a (* a a)) (b a)) (- a b)))))",
        "((x (^ 2 130)))",
    ]));
}

#[test]
fn reals_and_floats() {
    assert_snapshot!(transcript(&[
        "((rate (/ 1.0 3.0)))",
        "((single 0.1))",
        "((rate 0.3333?))",
        "((rate (fp #b1 #b01111 #b1000000000)) (gain (_ -zero 11 53)))",
        "((rate (fp #b0 #b00000000000 #x0000000000001)) (gain (fp #b1 #b11111 #b0000000000)))",
        "((rate (_ NaN 11 53)) (gain (_ +oo 11 53)))",
        "((rate (root-obj (+ (^ x 2) (- 2)) 2)) (x 1))",
        "((rate (root-obj (+ (* 4 (^ x 2)) (- 1)) 1)))",
        "((rate (_ real_algebraic_number <1*x^3 + (-3*x) + 1, (1/4, 1/2)>)))",
        "((amount (/ (- 5) 4)) (share (/ 2 6)))",
        "((amount (/ 200 3)))",
    ]));
}

#[test]
fn bit_vectors() {
    assert_snapshot!(transcript(&[
        "((narrow #xff) (wide #xff))",
        "((narrow #xffff))",
        "((x (_ bv200 8)) (unit_price (bvadd #xff #x02)))",
        "((x (concat #x1 #b01)) (unit_price ((_ extract 3 1) #b1101)))",
        "((x ((_ zero_extend 8) #x80)) (wide ((_ sign_extend 8) #x80)))",
        "((x (bvshl #x81 #x01)) (unit_price (bvlshr #x81 #xff)))",
        "((x (bvxor (bvnot #x0f) (bvand #x3c (bvor #x10 #x04)))))",
        "((x (bv2nat (bvmul (bvsub #x00 #x01) #x02))))",
        "((flag (and (bvslt #xff #x00) (bvugt #xff #x00) (bvsge #x01 #x01))))",
        "((flag (or (bvule #xff #x00) (bvsgt #xff #x00) (bvult #x01 #x01))))",
    ]));
}

#[test]
fn strings_and_sequences() {
    assert_snapshot!(transcript(&[
        r#"(define-fun label () String "a""\n\u{e9}\u0041")"#,
        r#"(model (define-fun label () String "\n\x41\\u{41}"))"#,
        r#"((label (str.++ "a" (seq.unit (_ Char 98)))) (letter 99))"#,
        r#"((data "a\u{ff}"))"#,
        "((data (seq.++ (seq.unit #x01) (as seq.empty (Seq (_ BitVec 8))))))",
        "(((str.len label) 3))",
    ]));
}

#[test]
fn arrays_sets_and_maps() {
    assert_snapshot!(transcript(&[
        "((xs (store (store ((as const A) 9) 1 5) 1 6)) (xs_len 3))",
        "((xs (lambda ((i Int)) (mod (div (- i 3) 2) 5))) (xs_len 3))",
        "(define-fun data_len () Int 3)\n\
         (define-fun data ((i (_ BitVec 8))) B (ite (bvult i #x02) (bvneg i) #x07))",
        "(define-fun xs () A (_ as-array k!0))\n(define-fun xs_len () Int 2)\n\
         (define-fun k!0 ((i Int)) Int (ite (= i 1) 4 7))",
        "((seen (lambda ((i Int)) (or (= i 4) (= 5 i)))))",
        "((seen (set.union (set.singleton 2) (set.singleton 1))))",
        "((levels (store ((as const A) true) basic false)) (flags (lambda ((b Bool)) (not b))))",
        r#"((prices (store (store ((as const A) none) "a" (some 1)) "b" none)))"#,
        r#"((prices (store ((as const A) 0) "a" 1)))"#,
    ]));
}

#[test]
fn datatypes() {
    assert_snapshot!(transcript(&[
        "((pair (pair 1 true)) (shape (rect 2 3)))",
        "((shape (circle 2)) (level Tier_gold))",
        "((orders (insert (mk 1 gold) (as nil (List O)))))",
        "((coupon (some 2)) (x (some 3)) (unit_price (mk-cents 4)))",
        "((either 1))",
        r#"((either "a") (level "gold"))"#,
    ]));
}

#[test]
fn ten_thousand_elements_are_ordinary_in_every_form() {
    let each = |part: fn(usize) -> String| (0..10_000).map(part).collect::<String>();
    let closed = ")".repeat(10_000);
    let lets = each(|n| format!("(let ((a{} (cons {} a{n}))) ", n + 1, 9_999 - n));
    let stores = "(store ".repeat(10_000);
    let stored = each(|n| format!(" {n} {n})"));
    let cases = each(|n| format!("(ite (= i {n}) {n} "));
    let units = each(|n| format!("Concat(Unit({n}), "));
    let outputs = [
        format!("((xs {}nil{closed}))", each(|n| format!("(cons {n} "))),
        format!("((xs (let ((a0 nil)) {lets}a10000{closed})))"),
        format!("((xs_len 10000) (xs {stores}((as const A) 0){stored}))"),
        format!("((xs_len 10000) (xs (lambda ((i Int)) {cases}0{closed})))"),
        format!("[xs = {units}Empty(Seq(Int)){closed}]"),
    ];
    let expected = Value::List((0..10_000).map(Value::Int).collect());
    for (index, output) in outputs.iter().enumerate() {
        let input = candidate(reader(&DOMAIN), output).input;
        assert!(input.children().any(|xs| *xs == expected), "output {index}");
    }
}

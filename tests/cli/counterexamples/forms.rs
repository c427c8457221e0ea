//! Each form in which a prover prints a value. The outputs are model-written.

use super::{assert_read, replay};
use crate::support::Project;
use serde_json::json;

#[test]
fn smt_lib_models_are_evaluated() {
    assert_read(
        "",
        &[
            ("sat\n((define-fun |Unit Price| () Int (- base))\n(define-fun base () Int (* 2 3)))", r#"{"unit_price":-6}"#),
            ("sat\n(objectives\n ((- x) (- 5))\n)\n((x (- 7)) ((+ x 1) (- 6)))\n((flag true))", r#"{"x":-7,"flag":true}"#),
            ("sat\n(((select xs 1) 4) ((select xs 0) 3) ((qty order) 2))", r#"{"xs":[3,4],"order":{"qty":2,"tier":"basic"}}"#),
            (r#"(define-fun label () String "a""\n\u{e9}\u0041")"#, r#"{"label":"a\"\\néA"}"#),
            (r#"(model (define-fun label () String "\n\x41\\u{41}"))"#, r#"{"label":"\nA\\u{41}"}"#),
            ("((rate (fp #b1 #b01111 #b1000000000)) (gain (_ -zero 11 53)))", r#"{"rate":-1.5,"gain":-0.0}"#),
            ("((rate (root-obj (+ (^ x 2) (- 2)) 2)) (x 1))", r#"{"x":1,"rate":1.4142135623730951}"#),
            ("((rate (_ real_algebraic_number <1*x^3 + (-3*x) + 1, (1/4, 1/2)>)))", r#"{"rate":0.3472963553338607}"#),
            ("((amount (/ (- 5) 4)) (share (/ 2 6)))", r#"{"amount":"-1.25","share":"1/3"}"#),
            ("((pair (pair 1 true)) (shape (rect 2 3)))", r#"{"pair":[1,true],"shape":{"Rect":{"width":2,"height":3}}}"#),
            ("((shape (circle 2)) (level Tier_gold))", r#"{"level":"gold","shape":{"Circle":{"radius":2}}}"#),
            ("((orders (insert (mk 1 gold) (as nil (List O)))))", r#"{"orders":[{"qty":1,"tier":"gold"}]}"#),
            ("((seen (lambda ((i Int)) (or (= i 4) (= 5 i)))))", r#"{"seen":[4,5]}"#),
            ("((seen (set.union (set.singleton 1) (set.singleton 2))))", r#"{"seen":[1,2]}"#),
            (r#"((prices (store (store ((as const A) none) "a" (some 1)) "b" none)))"#, r#"{"prices":{"a":1}}"#),
            (
                "(define-fun data_len () Int 3)\n(define-fun data ((i (_ BitVec 8))) B (ite (bvult i #x02) (bvneg i) #x07))",
                r#"{"data":[0,255,7]}"#,
            ),
            ("((xs (lambda ((i Int)) (mod (div (- i 3) 2) 5))) (xs_len 3))", r#"{"xs":[3,4,4],"xs_len":3}"#),
        ],
    )
    .exits(0);
}

#[test]
fn z3py_models_are_read() {
    let report = assert_read(
        "",
        &[
            (
                "sat [label = \"a\", b\"c\n\", x = -1]",
                r#"{"x":-1,"label":"a\", b\"c\n"}"#,
            ),
            (
                "counterexample\n[order = mk-order(-1, gold),\n pair = pair(1, True)]",
                r#"{"order":{"qty":-1,"tier":"gold"},"pair":[1,true]}"#,
            ),
            (
                "Model: [rate = -1.5*(2**-2), gain = +oo, u = U!val!0]",
                r#"{"rate":-0.375,"gain":"Infinity"}"#,
            ),
            (
                "[xs = Lambda(i, If(And(i >= 0, Not(2 <= i)), 10 + -4*i, i/2)), xs_len = 4]",
                r#"{"xs":[10,6,1,1],"xs_len":4}"#,
            ),
            (
                "[xs = [1 -> 5, else -> Var(0) + 1], len[xs] = 3]",
                r#"{"xs":[1,5,3],"xs_len":3}"#,
            ),
            (
                "[seen = Store(K(Int, False), 3, True), xs = Empty(Seq(Int))]",
                r#"{"xs":[],"seen":[3]}"#,
            ),
            (
                "[field[order.qty] = Def(2), field[coupon] = Missing]",
                r#"{"coupon":null,"order":{"qty":2,"tier":"basic"}}"#,
            ),
        ],
    );
    assert!(
        report.pair()["replayed"][0]["message"]
            .as_str()
            .unwrap()
            .contains("quote")
    );
    assert!(
        report.pair()["replayed"][6]["defaulted"]
            .as_array()
            .unwrap()
            .contains(&json!("order.tier"))
    );
}

#[test]
fn lean_messages_are_read() {
    let bv_decide =
        "error: A.lean:1:2: The prover found a counterexample, consider the following assignment:";
    assert_read(
        "",
        &[
            (&format!("{bv_decide}\nx✝ = 1#8\nx = 0xff#8\nunit price = 3#8\npair.1.toBitVec = 2#8\nerror: x = 2"), r#"{"x":255,"pair":[2,false]}"#),
            (
                "A.lean:1:2: error: `grind` failed\nh : flag = true\nh2 : coupon = x\n⊢ False\n[grind] Goal diagnostics\n  \
                 [cutsat] Assignment\n    [assign] x := -3\n    [assign] xs.length := 2\n    [assign] xs[1]! := 4\n    [assign] xs[1] := 4\n",
                r#"{"x":-3,"flag":true,"xs":[0,4]}"#,
            ),
            (
                "Found a counter-example!\nlabel := \"a := b\"\nxs := [1,\n  -2]\nf := [_ ↦ 0]\nguard: ⋯\n(0 shrinks)\n",
                r#"{"label":"a := b","xs":[1,-2]}"#,
            ),
            ("info: A.lean:9:0: { unitPrice := 2, shape := Shape.rect 1 2, ok := _ }", r#"{"unit_price":2,"shape":{"Rect":{"width":1,"height":2}}}"#),
            (r#"{ prices := Std.HashMap.ofList [("a", 1)], rate := -inf, xs := 1 :: [] }"#, r#"{"rate":"-Infinity","xs":[1],"prices":{"a":1}}"#),
            (r#"{"caption":"","data":"{ coupon := some (-2) }","pos":{},"severity":"information"}"#, r#"{"coupon":-2}"#),
        ],
    )
    .exits(0);
}

#[test]
fn a_printed_tuple_is_the_arguments_and_a_lone_structure_the_only_one() {
    let source = "from typing import NamedTuple\nclass P(NamedTuple):\n    a: int\n    b: str\n\
                  def two(a: int, b: str) -> int: return a\ndef one(p: P) -> int: return p.a\n";
    let project = Project::new(&[
        ("f.py", source),
        ("tuples", "(1, \"x\")\n(-2, \"\")\n"),
        ("p", "{ a := 1, b := \"x\" }"),
    ]);
    project.write("json", r#"{"b": "x", "a": "18446744073709551615"}"#);
    let inputs = |words| project.report(words).exits(0).column("replayed", "input");
    assert_eq!(
        inputs("replay f.py:two f.py:two --input tuples"),
        json!([{"a": 1, "b": "x"}, {"a": -2, "b": ""}])
    );
    assert_eq!(
        inputs("replay f.py:one f.py:one --input json"),
        json!([{"p": {"a": u64::MAX, "b": "x"}}])
    );
    assert_eq!(
        inputs("replay f.py:one f.py:one --input p"),
        json!([{"p": {"a": 1, "b": "x"}}])
    );
}

#[test]
fn a_flat_tuple_is_filled_from_the_nested_pairs_of_lean() {
    let project = Project::new(&[
        ("f.py", "def f(t: tuple[int, int, bool]) -> int: return 0"),
        (
            "tactic",
            "Consider the following assignment:\nt.1 = 1\nt.snd.fst = 2\nt.2.2 = true\n",
        ),
        ("json", r#"{"t": [1, [2, true]]}"#),
    ]);
    let report = project
        .report("replay f.py:f f.py:f --input tactic --input json")
        .exits(0);
    assert_eq!(
        report.column("replayed", "input"),
        json!(vec![json!({"t": [1, 2, true]}); 2])
    );
}

#[test]
fn the_scale_divides_numbers_but_no_length_and_no_byte() {
    let model = "[xs = K(Int, 300), xs_len = 2, data = Unit(7), amount = 5, rate = 50]";
    assert_read(
        "--scale 100",
        &[(
            model,
            r#"{"rate":0.5,"data":[7],"xs":[3,3],"xs_len":2,"amount":"0.05"}"#,
        )],
    );
    assert_eq!(
        replay(&["[x = 150]"], "--scale 100").column("replayed", "status"),
        json!(["out-of-domain"])
    );
}

#[test]
fn every_combination_of_the_floats_beside_two_reals_is_tried() {
    let source = "def old(a: float, b: float) -> bool: return a > 1 / 3 and b < 0.1\n\
                  def new(a: float, b: float) -> bool: return False\n";
    let project = Project::new(&[("f.py", source), ("model", "[a = 1/3, b = 1/10]")]);
    let report = project
        .report("replay f.py:old f.py:new --input model")
        .exits(1);
    assert_eq!(report.column("replayed", "rounded"), json!([["a", "b"]]));
    assert_eq!(
        report.column("replayed", "input"),
        json!([{"a": (1.0_f64 / 3.0).next_up(), "b": 0.1_f64.next_down()}])
    );
}

#[test]
fn a_bit_vector_is_signed_only_for_a_signed_parameter_of_its_width() {
    let project = Project::new(&[
        (
            "f.rs",
            "pub fn f(narrow: i8, wide: i16) -> i16 { wide ^ i16::from(narrow) }",
        ),
        (
            "models",
            "sat\n((narrow #xff) (wide #xff))\nsat\n((narrow #xffff))\n",
        ),
    ]);
    let report = project.report("replay f.rs:f f.rs:f --input models");
    assert_eq!(
        report.column("replayed", "input"),
        json!([{"narrow": -1, "wide": 255}, null])
    );
    assert_eq!(
        report.column("replayed", "status"),
        json!(["agreed", "out-of-domain"])
    );
}

#[test]
fn the_manifest_maps_variables_and_refuses_a_path_that_is_no_parameter() {
    let manifest = |variables| {
        format!(
            "format = 1\nupstream = 'f.py:f'\nport = 'f.py:f'\n[solver]\nvariables = {variables}"
        )
    };
    let project = Project::new(&[
        (
            "harnesses/p/f.py",
            "def f(width: int, rows: list[list[int]]) -> int: return width",
        ),
        (
            "harnesses/p/pair.toml",
            &manifest(r#"{ width = "w", "rows[i][j]" = "c_{j}_{i}", "len[rows]" = "n" }"#),
        ),
        (
            "model",
            "[w = 3, width = 9, c_1_0 = 7, c_0_0 = 6, c_0_5 = 1, n = 2]",
        ),
    ]);
    let report = project.report("replay p --input model").exits(0);
    assert_eq!(
        report.column("replayed", "input"),
        json!([{"width": 3, "rows": [[6, 7], []]}])
    );
    assert_eq!(report.column("replayed", "defaulted"), json!([["rows[1]"]]));
    project.write("harnesses/p/pair.toml", manifest(r#"{ height = "w" }"#));
    project
        .run("replay p --input model")
        .exits(2)
        .says("height");
}

#[test]
fn utf_16_colours_and_crlf_read_the_same() {
    let text = "sat\n(\n  (define-fun label () String\n    \"é\")\n)\n";
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let coloured = text
        .replace("sat", "\x1b[1;32msat\x1b[0m")
        .replace("label", "\x1b[33mlabel\x1b[m");
    let report = replay(
        &[
            utf16,
            coloured.into_bytes(),
            format!("\u{feff}\n{text}").into_bytes(),
        ],
        "",
    )
    .exits(0);
    assert_eq!(
        report.column("replayed", "input"),
        json!(vec![json!({"label": "é"}); 3])
    );
}

#[test]
fn ten_thousand_elements_are_ordinary_in_every_form() {
    let each = |part: fn(usize) -> String| (0..10_000).map(part).collect::<String>();
    let closed = ")".repeat(10_000);
    let lets = each(|n| format!("(let ((a{} (cons {} a{n}))) ", n + 1, 9_999 - n));
    let outputs = [
        format!("((xs {}nil{closed}))", each(|n| format!("(cons {n} "))),
        format!("((xs (let ((a0 nil)) {lets}a10000{closed})))"),
        format!(
            "((xs_len 10000) (xs {}((as const A) 0){}))",
            "(store ".repeat(10_000),
            each(|n| format!(" {n} {n})"))
        ),
        format!(
            "((xs_len 10000) (xs (lambda ((i Int)) {}0{closed})))",
            each(|n| format!("(ite (= i {n}) {n} "))
        ),
        format!(
            "[xs = {}Empty(Seq(Int)){closed}]",
            each(|n| format!("Concat(Unit({n}), "))
        ),
    ];
    let report = replay(&outputs, "").exits(0);
    for index in 0..outputs.len() {
        assert!(
            report.pair()["replayed"][index]["input"]["xs"] == json!(Vec::from_iter(0..10_000)),
            "output {index}"
        );
    }
}

#[test]
fn a_stored_counterexample_seeds_the_search() {
    let source = "import zlib\ndef old(key: str, n: int) -> bool: return zlib.crc32(key.encode()) == 0x414fa339 and n > 5\n\
                  def new(key: str, n: int) -> bool: return False\n";
    let model = "sat\n((key \"The quick brown fox jumps over the lazy dog\") (n 5))\n";
    let project = Project::new(&[
        ("f.py", source),
        ("corpora/old/counterexamples/near.txt", model),
    ]);
    let report = project
        .report("fuzz f.py:old f.py:new --seed 1 --jobs 1 --runs 5000 --fail-fast")
        .exits(1);
    assert_eq!(report.column("replayed", "status"), json!(["agreed"]));
    assert_eq!(report.pair()["differences"][0]["input"]["n"], 6);
}

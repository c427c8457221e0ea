//! How what was read reaches the sides, the search and the report. The outputs are model-written.

use super::replay;
use crate::support::Project;
use serde_json::json;

#[test]
fn each_dialect_fills_the_types_of_a_python_function() {
    let outputs = [
        "sat\n((shape (rect 2 3)) (level Tier_gold) (amount (/ (- 5) 4)) (share (/ 2 6)))",
        "[label = \"a\"b\", field[order.qty] = Def(2), seen = Store(K(Int, False), 3, True)]",
        r#"{ prices := Std.HashMap.ofList [("a", 1)], coupon := some (-2), pair := (1, true) }"#,
    ];
    let report = replay(&outputs, "").exits(0);
    assert_eq!(
        report.column("replayed", "input"),
        json!([
            {"level": "gold", "shape": {"Rect": {"width": 2, "height": 3}},
             "amount": "-1.25", "share": "1/3"},
            {"label": "a\"b", "order": {"qty": 2, "tier": "basic"}, "seen": [3]},
            {"coupon": -2, "pair": [1, true], "prices": {"a": 1}},
        ])
    );
    let guessed = &report.pair()["replayed"][1];
    assert!(guessed["message"].as_str().unwrap().contains("quote"));
    assert!(
        guessed["defaulted"]
            .as_array()
            .unwrap()
            .contains(&json!("order.tier"))
    );
}

#[test]
fn each_answer_in_a_file_has_its_own_line_and_status() {
    let output = "sat\n((x 1)\nsat\n((x 200))\nunsat\n[x = 150]\n";
    let report = replay(&[output], "--scale 100").exits(3);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["unusable", "agreed", "no-model", "out-of-domain"])
    );
    assert_eq!(report.column("replayed", "line"), json!([1, 3, 5, 6]));
    assert_eq!(report.pair()["replayed"][1]["input"], json!({"x": 2}));
}

#[test]
fn an_answer_that_cannot_be_replayed_is_no_pass() {
    for (output, words) in [("sat\n", "get-model"), ("[x = 1/2]", "not an integer")] {
        let report = replay(&[output], "").exits(3);
        let message = report.pair()["replayed"][0]["message"].as_str().unwrap();
        assert!(message.contains(words), "{message}");
    }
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

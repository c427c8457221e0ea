//! Each mechanism of the search, on a mistake that chance alone would not find, and the exact
//! result of shrinking.

use crate::support::{Project, Report};
use serde_json::{Value, json};

/// Fuzzes two Python functions with these parameters and bodies.
fn fuzz(parameters: &str, upstream: &str, port: &str, flags: &str) -> Report {
    let source = |body: &str| {
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        format!("import re\nimport zlib\n\n\ndef run({parameters}):\n{body}")
    };
    let project = Project::new(&[("up.py", &source(upstream)), ("port.py", &source(port))]);
    project.report(&format!(
        "fuzz up.py:run port.py:run --seed 1 --jobs 1 --time 600 {flags}"
    ))
}

/// The minimal input that the search finds on which `condition` holds.
fn witness(parameters: &str, condition: &str) -> Value {
    let report = fuzz(
        parameters,
        &format!("return bool({condition})"),
        "return False",
        "--runs 300000 --fail-fast",
    );
    report.exits(1).column("differences", "input")[0].clone()
}

#[test]
fn a_chain_of_keywords_is_followed() {
    let condition = "verb == 'PATCH' and path.startswith('/v2/') and path.endswith('.json') and 'draft' in path";
    assert_eq!(
        witness("verb: str, path: str", condition),
        json!({"verb": "PATCH", "path": "/v2/draft.json"})
    );
}

#[test]
fn keys_that_are_looked_up_are_supplied() {
    let condition = "options.get('mo' + 'de') == 'str' + 'ict' and 'le' + 'vel' in options";
    let found = witness("options: dict[str, str]", condition);
    assert_eq!(found, json!({"options": {"mode": "strict", "level": ""}}));
}

#[test]
fn a_regular_expression_is_matched() {
    let found = witness(
        "tag: str",
        r"re.fullmatch(r'v\d{2}\.\d-(rd|rc)#[X-Z]{3}', tag)",
    );
    assert_eq!(found, json!({"tag": "v00.0-rc#XXX"}));
}

#[test]
fn computed_values_are_steered_to_equality() {
    assert_eq!(
        witness("n: int", "n > 0 and n * n + 3 * n == 1524158024537620"),
        json!({"n": 39_040_465})
    );
}

#[test]
fn a_checksum_is_repaired_after_a_change() {
    let condition = "len(frame) == 8 and zlib.crc32(frame[:4]) == int.from_bytes(frame[4:], 'big') and frame[1] * 3 == 363 and frame[3] == 7";
    let found = witness("frame: bytes", condition);
    assert_eq!(
        (&found["frame"][1], &found["frame"][3]),
        (&json!(121), &json!(7))
    );
}

#[test]
fn a_length_past_256_is_reached_and_shrunk_to_its_edge() {
    let report = fuzz(
        "text: str",
        "return len(text)",
        "return len(text) & 0xFF",
        "--runs 300000 --fail-fast",
    );
    assert_eq!(
        report.exits(1).column("differences", "input"),
        json!([{"text": "a".repeat(256)}])
    );
}

#[test]
fn chars_that_change_length_with_their_case_are_tried() {
    assert_eq!(
        witness("text: str", "len(text.upper()) > len(text)"),
        json!({"text": "ß"})
    );
}

#[test]
fn long_arguments_are_made_nearly_equal() {
    let found = witness(
        "a: str, b: str",
        "len(set(a)) > 9 and hash(a[:-1]) == hash(b[:-1]) and hash(a) != hash(b)",
    );
    let [a, b] = ["a", "b"].map(|name| found[name].as_str().unwrap().chars().collect::<Vec<_>>());
    assert_eq!(a[..a.len() - 1], b[..b.len() - 1]);
}

#[test]
fn parts_are_made_to_refer_to_each_other() {
    let cycle = "any(len(k) > 2 and len({k, v, links.get(v, k)}) == 3 and links.get(links[v]) == k for k, v in links.items())";
    assert_eq!(
        witness("links: dict[str, str]", cycle)["links"]
            .as_object()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn operands_of_a_rust_side_are_substituted_too() {
    let port = r#"pub fn run(key: &str, pin: u64) -> bool {
        let secret: String = "emases nepo".chars().rev().collect();
        key == secret && pin == std::hint::black_box(7_654_321_u64) * 1_000_003
    }"#;
    let project = Project::new(&[
        (
            "up.rs",
            "pub fn run(_key: &str, _pin: u64) -> bool { false }",
        ),
        ("port.rs", port),
    ]);
    let report = project.report(
        "fuzz up.rs:run port.rs:run --seed 1 --jobs 1 --time 600 --runs 100000 --fail-fast",
    );
    let expected = json!([{"_key": "open sesame", "_pin": 7_654_321_u64 * 1_000_003}]);
    assert_eq!(report.exits(1).column("differences", "input"), expected);
}

#[test]
fn shrinking_gives_the_simplest_input() {
    assert_eq!(
        witness("xs: list[int]", "sum(xs) > 1000 and len(xs) > 1"),
        json!({"xs": [0, 1001]})
    );
    assert_eq!(
        witness("xs: list[int]", "xs != sorted(xs)"),
        json!({"xs": [0, -1]})
    );
    assert_eq!(
        witness("a: int, b: int", "a > 50 and a == b"),
        json!({"a": 51, "b": 51})
    );
    assert_eq!(witness("x: float", "1 < x < 2"), json!({"x": 1.1}));
    assert_eq!(
        witness("x: float, y: bool", "x != x"),
        json!({"x": "NaN", "y": false})
    );
    assert_eq!(witness("s: str", "len(set(s)) > 2"), json!({"s": "abc"}));
}

#[test]
fn each_cause_is_listed_once_simplest_first() {
    let upstream =
        "if n < 0:\n    raise ValueError(n)\nreturn text.replace('\\t', ' '), min(n, 4000)";
    let port = "return text, min(abs(n), 4001)";
    let inputs = fuzz("text: str, n: int", upstream, port, "--runs 60000")
        .exits(1)
        .column("differences", "input");
    assert_eq!(
        inputs,
        json!([{"text": "", "n": -1}, {"text": "", "n": 4001}, {"text": "\t", "n": 0}])
    );
}

#[test]
fn the_same_seed_and_runs_give_the_same_findings() {
    let run = || {
        fuzz(
            "text: str",
            "return text.split()",
            "return text.split(' ')",
            "--runs 20000",
        )
        .exits(1)
    };
    let (first, second) = (run(), run());
    assert_eq!(first.pair()["executions"], 20_000);
    for key in ["differences", "outcomes", "executions"] {
        assert_eq!(first.pair()[key], second.pair()[key]);
    }
}

#[test]
fn two_jobs_share_the_runs_and_a_small_domain() {
    let project = Project::new(&[(
        "up.rs",
        "pub fn run(a: u8, b: u8) -> u8 { a.max(b) }\npub fn wide(a: u32) -> u32 { a / 2 }",
    )]);
    let whole = project
        .report("fuzz up.rs:run up.rs:run --jobs 2 --time 600")
        .exits(0);
    assert_eq!(
        (&whole.pair()["executions"], &whole.pair()["exhaustive"]),
        (&json!(65_536), &json!(true))
    );
    let bounded = project
        .report("fuzz up.rs:wide up.rs:wide --jobs 2 --time 600 --runs 30001")
        .exits(0);
    assert_eq!(
        (&bounded.pair()["executions"], &bounded.pair()["exhaustive"]),
        (&json!(30_001), &json!(false))
    );
}

#[test]
fn a_gap_that_no_one_number_can_close_is_closed_with_two() {
    let found = witness(
        "a: int, b: int",
        "a > 0 and b > 0 and a * 211 + b * 193 == 98765431",
    );
    assert_eq!(
        found["a"].as_i64().unwrap() * 211 + found["b"].as_i64().unwrap() * 193,
        98_765_431
    );
}

#[test]
fn a_field_is_added_beside_one_that_is_needed_too() {
    let fields = "dict(f.split('=', 1) for f in line.split(';') if '=' in f)";
    let found = witness(
        "line: str",
        &format!("(d := {fields}).get('user') == 'root' and d.get('tty') == 'none'"),
    );
    assert!(
        ["tty=none;user=root", "user=root;tty=none"].contains(&found["line"].as_str().unwrap()),
        "{found}"
    );
}

#[test]
fn a_mistake_with_no_branch_of_its_own_hides_no_other() {
    let (upstream, port) = (
        "return (n - 1) // 50, unit.lower() == 'kg'",
        "return n // 50, unit == 'kg'",
    );
    let inputs = fuzz("n: int, unit: str", upstream, port, "--runs 60000")
        .exits(1)
        .column("differences", "input");
    assert_eq!(
        inputs,
        json!([{"n": 0, "unit": ""}, {"n": 1, "unit": "kG"}])
    );
}

#[test]
fn a_product_is_shared_out_among_its_factors() {
    let found = witness(
        "w: int, h: int, d: int",
        "min(w, h, d) > 20 and w * h * d == 23 * 131 * 1009",
    );
    let mut sides = ["w", "h", "d"].map(|name| found[name].as_i64().unwrap());
    sides.sort_unstable();
    assert_eq!(sides, [23, 131, 1009]);
}

#[test]
fn fields_of_bits_are_filled_in() {
    let condition = "0 <= word < 2**40 and word >> 28 == 0xABC and word >> 14 & 0x3FFF == 9999 and word & 0x3FFF == 7777";
    assert_eq!(
        witness("word: int", condition),
        json!({"word": 0xABC_u64 << 28 | 9999 << 14 | 7777})
    );
}

#[test]
fn delimited_pieces_get_the_count_and_lengths_that_are_asked_for() {
    let found = witness(
        "key: str",
        "[len(piece) for piece in key.split('-')] == [8, 4, 13, 2]",
    );
    assert_eq!(found, json!({"key": "aaaaaaaa-aaaa-aaaaaaaaaaaaa-aa"}));
}

#[test]
fn a_check_digit_is_met_beside_a_boundary() {
    let is_valid = "len(code) == 12 and code.isascii() and code.isdigit() and int(code) % 97 == 1";
    let found = witness(
        "code: str",
        &format!("{is_valid} and int(code[:4]) == 2720"),
    );
    let code = found["code"].as_str().unwrap();
    assert!(
        code.starts_with("2720") && code.parse::<u64>().unwrap() % 97 == 1,
        "{code}"
    );
}

#[test]
fn a_varint_is_written() {
    let number = "sum((byte & 127) << 7 * at for at, byte in enumerate(data))";
    let is_whole = "data and data[-1] < 128 and min(data[:-1], default=128) > 127";
    let found = witness(
        "data: bytes",
        &format!("{is_whole} and {number} == 3735928559"),
    );
    assert_eq!(found, json!({"data": [239, 253, 182, 245, 13]}));
}

#[test]
fn brackets_are_nested_deeper_and_stay_balanced() {
    let depth = "depth = deepest = 0\nfor c in text:\n    depth += {'(': 1, ')': -1}[c]\n    if depth < 0:\n        \
                 raise ValueError\n    deepest = max(deepest, depth)\nif depth:\n    raise ValueError\n";
    let (upstream, port) = (
        format!("{depth}return deepest"),
        format!("{depth}return deepest % 32"),
    );
    let report = fuzz("text: str", &upstream, &port, "--runs 300000 --fail-fast").exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"text": "(".repeat(32) + &")".repeat(32)}])
    );
}

#[test]
fn a_sum_of_many_small_parts_is_closed_in_on() {
    let total =
        "sum(price * count for price, count in items if 0 < price < 500 and 0 < count < 10)";
    let found = witness("items: list[tuple[int, int]]", &format!("{total} == 31337"));
    let product = |item: &Value| item[0].as_i64().unwrap() * item[1].as_i64().unwrap();
    assert_eq!(
        found["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(product)
            .sum::<i64>(),
        31_337
    );
}

#[test]
fn each_field_of_a_result_has_its_own_cause() {
    let upstream = "return sorted(xs)[(len(xs) - 1) // 2], [x for x in xs if x > k]";
    let port = "return sorted(xs)[len(xs) // 2], [x for x in xs if x >= k]";
    let inputs = fuzz("xs: list[int], k: int", upstream, port, "--runs 60000")
        .exits(1)
        .column("differences", "input");
    assert_eq!(
        inputs,
        json!([{"xs": [0], "k": 0}, {"xs": [0, 1], "k": -1}])
    );
}

#[test]
fn one_error_given_for_two_wrong_reasons_is_two_causes() {
    let parse = |number: &str| format!("if not {number}:\n    raise ValueError\nreturn 1");
    let (upstream, port) = (
        parse("re.fullmatch(r'\\d+h', text.strip(' '))"),
        parse("re.fullmatch('[0-9]+h', text)"),
    );
    let inputs = fuzz("text: str", &upstream, &port, "--runs 100000")
        .exits(1)
        .column("differences", "input");
    let texts = Vec::from_iter(
        inputs
            .as_array()
            .unwrap()
            .iter()
            .map(|input| input["text"].as_str().unwrap()),
    );
    assert!(
        texts.iter().any(|text| !text.is_ascii()) && texts.iter().any(|text| text.contains(' ')),
        "{texts:?}"
    );
    assert!(texts.len() <= 3, "{texts:?}");
}

#[test]
fn two_causes_without_branches_do_not_hide_a_third_between_them() {
    let body = |top: &str, base: &str, floor: &str| {
        format!(
            "if min(income, children) < 0:\n    raise ValueError\ntaxable = max(0, income - 12000)\n\
             tax = taxable // 8 + 700 * (taxable {top} 85000) - 2000 * children\n\
             if state == 'NY':\n    tax += {base} // 16\nreturn {floor}"
        )
    };
    let (upstream, port) = (
        body(">", "taxable", "max(tax, 0)"),
        body(">=", "income", "abs(tax)"),
    );
    let report = fuzz(
        "income: int, state: str, children: int",
        &upstream,
        &port,
        "--runs 300000",
    )
    .exits(1);
    let input =
        |income, state, children| json!({"income": income, "state": state, "children": children});
    assert_eq!(
        report.column("differences", "input"),
        json!([input(0, "", 1), input(97_000, "", 0), input(16, "NY", 0)])
    );
}

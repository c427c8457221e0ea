//! Each mechanism of the search, on a mistake that chance alone would not find.
//!
//! The search is random, so each test asks for a rate of success over several seeds. A change that
//! only reorders random draws should leave them all passing.

use crate::support::{Project, Run};
use serde_json::{Value, json};

/// Of `SEEDS` seeds, at least `SUCCESSES` must give what a test expects.
const SEEDS: usize = 3;
const SUCCESSES: usize = 2;

/// Two Python functions named `run`, with these parameters and bodies.
fn python_pair(parameters: &str, upstream: &str, port: &str) -> Project {
    let source = |body: &str| {
        let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
        format!("import re\nimport zlib\n\n\ndef run({parameters}):\n{body}")
    };
    Project::new(&[("up.py", &source(upstream)), ("port.py", &source(port))])
}

/// Runs `fuzz` with one seed after another, until enough have given a list of minimal inputs that
/// `is_expected` accepts.
#[track_caller]
fn assert_rate(project: &Project, arguments: &str, is_expected: impl Fn(&Value) -> bool) {
    let mut successes = 0;
    let mut misses = Vec::new();
    for seed in 1..=SEEDS {
        let report = project.report(&format!(
            "fuzz {arguments} --seed {seed} --jobs 1 --time 600"
        ));
        let inputs = report.column("differences", "input");
        report.exits(if inputs == json!([]) { 0 } else { 1 });
        if inputs != json!([]) && is_expected(&inputs) {
            successes += 1;
        } else {
            misses.push(format!("seed {seed}: {inputs}"));
        }
        if successes == SUCCESSES {
            return;
        }
    }
    panic!("only {successes} of {SEEDS} seeds succeeded: {misses:#?}");
}

/// Expects the first difference of two Python functions to shrink to an input that `is_expected`.
#[track_caller]
fn assert_first(project: &Project, is_expected: impl Fn(&Value) -> bool) {
    let arguments = "up.py:run port.py:run --runs 300000 --fail-fast";
    assert_rate(project, arguments, |inputs| is_expected(&inputs[0]));
}

/// Expects the search to meet `condition`, with a minimal input that `is_expected`.
#[track_caller]
fn assert_meets(parameters: &str, condition: &str, is_expected: impl Fn(&Value) -> bool) {
    let upstream = format!("return bool({condition})");
    assert_first(
        &python_pair(parameters, &upstream, "return False"),
        is_expected,
    );
}

/// Expects the search to meet `condition`, with exactly this minimal input.
#[track_caller]
fn assert_finds(parameters: &str, condition: &str, expected: Value) {
    assert_meets(parameters, condition, |input| *input == expected);
}

/// Expects exactly these minimal inputs, one for each cause, after `runs` runs.
#[track_caller]
fn assert_causes(project: &Project, runs: u64, expected: Value) {
    let arguments = format!("up.py:run port.py:run --runs {runs}");
    assert_rate(project, &arguments, |inputs| *inputs == expected);
}

fn int(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn a_chain_of_keywords_is_followed() {
    let condition = "verb == 'PATCH' and path.startswith('/v2/') and path.endswith('.json') \
                     and 'draft' in path";
    assert_finds(
        "verb: str, path: str",
        condition,
        json!({"verb": "PATCH", "path": "/v2/draft.json"}),
    );
}

#[test]
fn keys_that_are_looked_up_are_supplied() {
    let condition = "options.get('mo' + 'de') == 'str' + 'ict' and 'le' + 'vel' in options";
    assert_finds(
        "options: dict[str, str]",
        condition,
        json!({"options": {"mode": "strict", "level": ""}}),
    );
}

#[test]
fn a_regular_expression_is_matched() {
    let condition = r"re.fullmatch(r'v\d{2}\.\d-(rd|rc)#[X-Z]{3}', tag)";
    assert_finds("tag: str", condition, json!({"tag": "v00.0-rc#XXX"}));
}

const PARABOLA: &str = "n > 0 and n * n + 3 * n == 1524158024537620";

#[test]
fn computed_values_are_steered_to_equality() {
    assert_finds("n: int", PARABOLA, json!({"n": 39_040_465}));
}

#[test]
fn strategies_are_switched_off_by_name() {
    let project = python_pair("n: int", &format!("return {PARABOLA}"), "return False");
    let without = |names: &str| {
        let mut command =
            project.command("fuzz up.py:run port.py:run --seed 1 --jobs 1 --time 600 --runs 5000");
        Run::of(command.env("TWINFUZZ_DISABLE", names))
    };
    without("distance,replace").exits(0);
    without("stage.cmplgo")
        .exits(2)
        .says("did you mean `stage.cmplog`?");
}

#[test]
fn a_checksum_is_repaired_after_a_change() {
    let condition = "len(frame) == 8 and zlib.crc32(frame[:4]) == int.from_bytes(frame[4:], 'big') \
                     and frame[1] * 3 == 363 and frame[3] == 7";
    assert_meets("frame: bytes", condition, |input| {
        input["frame"][1] == 121 && input["frame"][3] == 7
    });
}

#[test]
fn a_length_past_256_is_reached_and_shrunk_to_its_edge() {
    let project = python_pair("text: str", "return len(text)", "return len(text) & 0xFF");
    assert_first(&project, |input| input["text"] == "a".repeat(256));
}

#[test]
fn chars_that_change_length_with_their_case_are_tried() {
    assert_finds(
        "text: str",
        "len(text.upper()) > len(text)",
        json!({"text": "ß"}),
    );
}

#[test]
fn a_rare_char_that_passes_for_ascii_is_put_in_a_keyword() {
    let condition = "unit.lower() == 'kilobit' and not unit.isascii()";
    assert_meets("unit: str", condition, |input| {
        text(&input["unit"]).starts_with('\u{212a}')
    });
}

#[test]
fn a_float_is_made_a_tie_in_printing() {
    let halves_up = "decimal.Decimal(x).quantize(decimal.Decimal('1e-9'), 'ROUND_HALF_UP')";
    let [upstream, port] = ["f'{x:.9f}'", &format!("str({halves_up})")]
        .map(|text| format!("import decimal\nreturn {text} if 40 < x < 50 else ''"));
    assert_first(&python_pair("x: float", &upstream, &port), |input| {
        (input["x"].as_f64().unwrap() * 1024.0).fract() == 0.0
    });
}

#[test]
fn a_quotient_is_brought_within_a_rounding_error_of_a_round_number() {
    let [upstream, port] = ["int(360 * a / b)", "360 * a // b"]
        .map(|angle| format!("return {angle} if 0 < b < 9 * a < 8 * b else 0"));
    assert_first(&python_pair("a: int, b: int", &upstream, &port), |input| {
        input["b"].as_f64().unwrap() > 1e12
    });
}

#[test]
fn a_limit_is_raised_with_the_lengths_that_it_bounds() {
    let condition = "len((a + b)[: abs(room)][:2300]) == 2300 and a[1150:] and b[1150:]";
    assert_meets("a: str, b: str, room: int", condition, |input| {
        int(&input["room"]).abs() >= 2300
    });
}

#[test]
fn an_offset_is_raised_to_the_end_of_a_long_text() {
    let [upstream, port] = ["[:1500]", ""].map(|cut| format!("return text{cut}[abs(at):][:1]"));
    let project = python_pair("text: str, at: int", &upstream, &port);
    assert_first(&project, |input| int(&input["at"]).abs() >= 1500);
}

#[test]
fn long_arguments_are_made_nearly_equal() {
    let condition = "len(set(a)) > 9 and hash(a[:-1]) == hash(b[:-1]) and hash(a) != hash(b)";
    assert_meets("a: str, b: str", condition, |input| {
        let [a, b] = ["a", "b"].map(|name| text(&input[name]).chars().rev().skip(1));
        a.eq(b)
    });
}

#[test]
fn parts_are_made_to_refer_to_each_other() {
    let cycle = "any(len(k) > 2 and len({k, v, links.get(v, k)}) == 3 and links.get(links[v]) == k \
                 for k, v in links.items())";
    assert_meets("links: dict[str, str]", cycle, |input| {
        input["links"].as_object().unwrap().len() == 3
    });
}

#[test]
fn operands_of_a_rust_side_are_replaced_too() {
    let port = r#"pub fn run(key: &str, pin: u64) -> bool {
        let secret: String = "emases nepo".chars().rev().collect();
        key == secret && pin == std::hint::black_box(7_654_321_u64) * 1_000_003
    }"#;
    let upstream = "pub fn run(_key: &str, _pin: u64) -> bool { false }";
    let project = Project::new(&[("up.rs", upstream), ("port.rs", port)]);
    let expected = json!([{"_key": "open sesame", "_pin": 7_654_321_u64 * 1_000_003}]);
    let arguments = "up.rs:run port.rs:run --runs 100000 --fail-fast";
    assert_rate(&project, arguments, |inputs| *inputs == expected);
}

#[test]
fn what_does_not_matter_is_shrunk_away() {
    let expected = json!({"x": "NaN", "y": false, "s": "abc"});
    assert_finds(
        "x: float, y: bool, s: str",
        "x != x and len(set(s)) > 2",
        expected,
    );
}

#[test]
fn the_same_seed_and_runs_give_the_same_findings() {
    let project = python_pair("text: str", "return text.split()", "return text.split(' ')");
    let arguments = "fuzz up.py:run port.py:run --seed 1 --jobs 1 --time 600 --runs 10000";
    let [first, second] = [(); 2].map(|()| project.report(arguments).exits(1));
    assert_eq!(first.pair()["executions"], 10_000);
    for key in ["differences", "outcomes", "executions"] {
        assert_eq!(first.pair()[key], second.pair()[key]);
    }
}

#[test]
fn two_jobs_share_the_runs_and_a_small_domain() {
    let source =
        "pub fn run(a: u8, b: u8) -> u8 { a.max(b) }\npub fn wide(a: u32) -> u32 { a / 2 }";
    let project = Project::new(&[("up.rs", source)]);
    let whole = project
        .report("fuzz up.rs:run up.rs:run --jobs 2 --time 600")
        .exits(0);
    assert_eq!(whole.pair()["executions"], 65_536);
    assert_eq!(whole.pair()["exhaustive"], true);
    let bounded = project
        .report("fuzz up.rs:wide up.rs:wide --jobs 2 --time 600 --runs 30001")
        .exits(0);
    assert_eq!(bounded.pair()["executions"], 30_001);
    assert_eq!(bounded.pair()["exhaustive"], false);
}

#[test]
fn a_distance_that_no_one_number_can_close_is_closed_with_two() {
    let condition = "a > 0 and b > 0 and a * 211 + b * 193 == 98765431";
    assert_meets("a: int, b: int", condition, |input| {
        int(&input["a"]) * 211 + int(&input["b"]) * 193 == 98_765_431
    });
}

#[test]
fn a_field_is_added_beside_one_that_is_needed_too() {
    let fields = "dict(f.split('=', 1) for f in line.split(';') if '=' in f)";
    let condition = format!("(d := {fields}).get('user') == 'root' and d.get('tty') == 'none'");
    assert_meets("line: str", &condition, |input| {
        ["tty=none;user=root", "user=root;tty=none"].contains(&text(&input["line"]))
    });
}

#[test]
fn a_product_is_shared_out_among_its_factors() {
    let condition = "min(w, h, d) > 20 and w * h * d == 23 * 131 * 1009";
    assert_meets("w: int, h: int, d: int", condition, |input| {
        let mut sides = ["w", "h", "d"].map(|name| int(&input[name]));
        sides.sort_unstable();
        sides == [23, 131, 1009]
    });
}

#[test]
fn fields_of_bits_are_filled_in() {
    let condition = "0 <= word < 2**40 and word >> 28 == 0xABC and word >> 14 & 0x3FFF == 9999 \
                     and word & 0x3FFF == 7777";
    assert_finds(
        "word: int",
        condition,
        json!({"word": 0xABC_u64 << 28 | 9999 << 14 | 7777}),
    );
}

#[test]
fn delimited_pieces_get_the_count_and_lengths_that_are_asked_for() {
    let condition = "[len(piece) for piece in key.split('-')] == [8, 4, 13, 2]";
    assert_finds(
        "key: str",
        condition,
        json!({"key": "aaaaaaaa-aaaa-aaaaaaaaaaaaa-aa"}),
    );
}

#[test]
fn a_check_digit_is_met_beside_a_boundary() {
    let condition = "len(code) == 12 and code.isascii() and code.isdigit() and int(code) % 97 == 1 \
                     and int(code[:4]) == 2720";
    assert_meets("code: str", condition, |input| {
        let code = text(&input["code"]);
        code.starts_with("2720") && code.parse::<u64>().unwrap() % 97 == 1
    });
}

#[test]
fn a_varint_is_written() {
    let number = "sum((byte & 127) << 7 * at for at, byte in enumerate(data))";
    let is_whole = "data and data[-1] < 128 and min(data[:-1], default=128) > 127";
    let condition = format!("{is_whole} and {number} == 3735928559");
    assert_finds(
        "data: bytes",
        &condition,
        json!({"data": [239, 253, 182, 245, 13]}),
    );
}

#[test]
fn brackets_are_nested_deeper_and_stay_balanced() {
    let depth = "\
depth = deepest = 0
for c in text:
    depth += {'(': 1, ')': -1}[c]
    if depth < 0:
        raise ValueError
    deepest = max(deepest, depth)
if depth:
    raise ValueError
";
    let [upstream, port] =
        ["deepest", "deepest % 32"].map(|result| format!("{depth}return {result}"));
    let expected = "(".repeat(32) + &")".repeat(32);
    assert_first(&python_pair("text: str", &upstream, &port), |input| {
        input["text"] == expected
    });
}

#[test]
fn a_sum_of_many_small_parts_is_closed_in_on() {
    let condition = "sum(price for price in prices if 0 < price < 500) == 9173";
    assert_meets("prices: list[int]", condition, |input| {
        let prices = input["prices"].as_array().unwrap().iter();
        prices.map(int).sum::<i64>() == 9173
    });
}

#[test]
fn each_cause_is_listed_once_with_wrong_values_first() {
    let upstream =
        "if n < 0:\n    raise ValueError(n)\nreturn text.replace('\\t', ' '), min(n, 4000)";
    let project = python_pair(
        "text: str, n: int",
        upstream,
        "return text, min(abs(n), 4001)",
    );
    let expected = json!([{"text": "", "n": 4001}, {"text": "\t", "n": 0}, {"text": "", "n": -1}]);
    assert_causes(&project, 20_000, expected);
}

#[test]
fn a_mistake_with_no_branch_of_its_own_hides_no_other() {
    let upstream = "return (n - 1) // 50, unit.lower() == 'kg'";
    let project = python_pair(
        "n: int, unit: str",
        upstream,
        "return n // 50, unit == 'kg'",
    );
    let expected = json!([{"n": 0, "unit": ""}, {"n": 1, "unit": "kG"}]);
    assert_causes(&project, 20_000, expected);
}

#[test]
fn each_field_of_a_result_has_its_own_cause() {
    let upstream = "return sorted(xs)[(len(xs) - 1) // 2], [x for x in xs if x > k]";
    let port = "return sorted(xs)[len(xs) // 2], [x for x in xs if x >= k]";
    let project = python_pair("xs: list[int], k: int", upstream, port);
    let expected = json!([{"xs": [0], "k": 0}, {"xs": [0, 1], "k": -1}]);
    assert_causes(&project, 20_000, expected);
}

#[test]
fn one_error_given_for_two_wrong_reasons_is_two_causes() {
    let parse = |number: &str| format!("if not {number}:\n    raise ValueError\nreturn 1");
    let upstream = parse("re.fullmatch(r'\\d+h', text.strip(' '))");
    let port = parse("re.fullmatch('[0-9]+h', text)");
    let project = python_pair("text: str", &upstream, &port);
    assert_rate(&project, "up.py:run port.py:run --runs 40000", |inputs| {
        let inputs = inputs.as_array().unwrap();
        let any = |test: fn(&str) -> bool| inputs.iter().any(|input| test(text(&input["text"])));
        inputs.len() <= 3 && any(|text| !text.is_ascii()) && any(|text| text.contains(' '))
    });
}

#[test]
fn two_causes_without_branches_do_not_hide_a_third_between_them() {
    let body = |top: &str, base: &str, floor: &str| {
        format!(
            "if min(income, children) < 0:\n    raise ValueError\n\
             taxable = max(0, income - 12000)\n\
             tax = taxable // 8 + 700 * (taxable {top} 85000) - 2000 * children\n\
             if state == 'NY':\n    tax += {base} // 16\nreturn {floor}"
        )
    };
    let upstream = body(">", "taxable", "max(tax, 0)");
    let port = body(">=", "income", "abs(tax)");
    let project = python_pair("income: int, state: str, children: int", &upstream, &port);
    let input =
        |income, state, children| json!({"income": income, "state": state, "children": children});
    let expected = json!([input(0, "", 1), input(97_000, "", 0), input(16, "NY", 0)]);
    assert_causes(&project, 300_000, expected);
}

#[test]
fn a_class_of_chars_is_one_cause_wherever_it_stands() {
    let parse = |spaces: &str| {
        format!("left, right = text.split(':')\nreturn left.strip({spaces}), right.strip({spaces})")
    };
    let project = python_pair("text: str", &parse(""), &parse("' \\t\\n\\r'"));
    assert_causes(&project, 20_000, json!([{"text": ":\u{b}"}]));
}

#[test]
fn an_input_one_char_from_an_accepted_one_is_tried() {
    let parse = |sums: &str| {
        let check = "if not text.startswith('unit='):\n    raise ValueError";
        format!("{check}\nreturn dict.fromkeys({sums}, 1).get(sum(text.encode()) * len(text), 0)")
    };
    let project = python_pair("text: str", &parse("[]"), &parse("[(509 + 94) * 6]"));
    let mut command =
        project.command("fuzz up.py:run port.py:run --seed 1 --jobs 1 --time 600 --runs 12000");
    // No other strategy may change the text.
    command.env("TWINFUZZ_DISABLE", "string,replace,distance");
    Run::of(&mut command).exits(1).says("unit=^");
}

#[test]
fn one_slow_call_does_not_keep_huge_numbers_away() {
    // Only the very first call is slow, so its timeout is never confirmed.
    let upstream = "\
import os, time
if not os.path.exists(marker := os.environ['SLOW_MARKER']):
    open(marker, 'w').close()
    time.sleep(60)
return n.bit_length() // 1000";
    let project = python_pair("n: int", upstream, "return 0");
    let manifest = "format = 1\nupstream = '../../up.py:run'\nport = '../../port.py:run'\n\
                    [limits]\nseconds = 1";
    project.write("harnesses/p/pair.toml", manifest);
    let mut command =
        project.command("fuzz p --seed 1 --jobs 1 --time 600 --runs 20000 --fail-fast --json");
    let marker = project.path("slow");
    let report = Run::of(command.env("SLOW_MARKER", &marker))
        .report()
        .exits(1);
    assert!(marker.exists());
    assert_eq!(
        report
            .column("differences", "input")
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

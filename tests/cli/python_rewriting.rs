//! What rewritten Python code tells the search, and its mutants.

use crate::support::{Project, Report};
use serde_json::{Value, json};

#[test]
fn operands_of_every_kind_of_comparison_lead_the_search() {
    // Each needle is computed, so that no mined constant gives it away.
    let upstream = "
import re

def secret(n):
    return format(n * 7919 ** 3, 'x')

def chain(x: int): return 0 < 7919 ** 2 <= x < 7919 ** 2 + 1
def member(x: str): return x in {secret(1), secret(2)}
def lookup(x: str): return {secret(3): True}.get(x, False)
def subscript(x: str):
    try:
        return {secret(4): True}[x]
    except KeyError:
        return False
def prefix(x: str): return x.startswith((secret(5), secret(6)))
def pieces(x: str): return len(x.split(secret(7))) > 1
def pattern(x: str): return bool(re.fullmatch(secret(8) + '[0-9]{3}', x))
def pair(x: tuple[int, int]): return x == (7919 ** 2, 7907 ** 2)
def truth(x: int): return not (x - 7919 ** 3)
";
    let names = [
        "chain",
        "member",
        "lookup",
        "subscript",
        "prefix",
        "pieces",
        "pattern",
        "pair",
        "truth",
    ];
    let port = names
        .map(|name| format!("def {name}(x): return False\n"))
        .concat();
    let project = Project::new(&[("up.py", upstream), ("port.py", &port)]);
    let report = project.report("fuzz up.py port.py --runs 20000 --seed 1 --jobs 1 --fail-fast");
    let pairs = report.json["pairs"].as_array().unwrap();
    let found: Vec<_> = pairs
        .iter()
        .filter(|pair| pair["verdict"] == "differ")
        .map(|pair| &pair["name"])
        .collect();
    assert_eq!(found, names);
}

#[test]
fn both_bodies_evaluate_everything_once_and_in_order() {
    let side = r#"
COUNT = 0

def run(x: bool):
    """Gives the order of evaluation."""
    global COUNT
    order = []
    def see(value):
        nonlocal order
        order = order + [value]
        return value
    COUNT = table = {"a": 1}
    see(table)[see("a")] += see(2)
    if see(1) < see(2) <= see(x + 1) in see([2]):
        see(f"{see('b'):>{see(2)}}")
    see([see(n) for n in see((0, 1)) if (m := see(n)) or see(x)])
    see(see("a b").split(see(" "), maxsplit=see(1)) and see(x) or see(run.__doc__))
    return order
"#;
    // Code that `exec` runs is not rewritten.
    let untouched = format!("exec({})\n", json!(side));
    let project = Project::new(&[("plain.py", &untouched), ("rewritten.py", side)]);
    project.run("fuzz plain.py:run rewritten.py:run").exits(0);
    let report = project.report("check plain.py:run rewritten.py:run");
    assert_eq!(report.pair()["differences"], json!([]));
    assert!(report.pair()["mutants"]["caught"].as_u64() > Some(20));
}

fn mutated(side: &str, extra: &str) -> Report {
    let manifest = format!("format = 1\nupstream = 'up.py:run'\nport = 'port.py:run'\n{extra}");
    let files = [
        ("harnesses/p/up.py", side),
        ("harnesses/p/port.py", side),
        ("harnesses/p/pair.toml", &manifest),
    ];
    Project::new(&files).report("mutate p --seed 1 --jobs 1 --runs 2000")
}

fn changes(report: &Report) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let survivors = report.pair()["survivors"].as_array().unwrap();
    survivors
        .iter()
        .map(|it| format!("{} => {}", text(&it["original"]), text(&it["replacement"])))
        .collect()
}

#[test]
fn every_operator_makes_its_mutants() {
    let side = "
LIMIT = 9

def run(x: bool):
    if x is None:
        n = 0
        n += min(n, LIMIT) * -n
        print('never mutated', n + 1)
        if n < 5 and not 'ab'.startswith('a'):
            raise ValueError('never mutated')
        return True
";
    let found = changes(&mutated(side, "").exits(3));
    let expected = [
        "< => <=",
        "< => >=",
        "+= => -=",
        "* => +",
        "and => or",
        "not => ",
        "- => ",
        "x is None => False",
        "5 => 4",
        "5 => 6",
        "LIMIT => (LIMIT + 1)",
        "True => False",
        "'ab' => 'Xb'",
        "min => max",
        "startswith => endswith",
        "raise ValueError('never mutated') => pass",
    ];
    for change in expected {
        assert!(
            found.iter().any(|it| it == change),
            "{change} is not among {found:#?}"
        );
    }
    assert!(
        !found
            .iter()
            .any(|it| it.contains("Xever") || it.starts_with("print") || it == "1 => 2"),
        "{found:#?}"
    );
}

#[test]
fn a_mutant_that_loops_is_caught_though_it_swallows_every_exception() {
    let side = "
def run(x: bool) -> int:
    n = int(x)
    while True:
        try:
            n += 1
            if n == 3:
                return n - x
        except BaseException:
            pass
";
    assert_eq!(changes(&mutated(side, "")), [""; 0]);
}

#[test]
fn a_cache_hides_no_mutant_and_keeps_no_mutants_result() {
    let side = "import functools

@functools.cache
def run(x: bool) -> int:
    return 5 if x else 9
";
    assert_eq!(mutated(side, "").exits(0).pair()["mutants"]["caught"], 8);
}

#[test]
fn a_module_that_is_imported_late_is_mutated() {
    let main = "def run(x: bool) -> bool:\n    import rules\n    return rules.allows(x)\n";
    let project = Project::new(&[
        ("main.py", main),
        ("rules.py", "def allows(x):\n    return x or x > 5\n"),
    ]);
    let report = project
        .report("check main.py:run main.py:run --jobs 2")
        .exits(3);
    assert_eq!(report.column("survivors", "file")[0], "rules.py");
    assert!(
        report
            .column("survivors", "why")
            .as_array()
            .unwrap()
            .iter()
            .all(|why| why == "same-outcome")
    );
}

#[test]
fn what_an_import_computes_is_no_part_of_the_call_that_asks_for_it() {
    let main = "def run(x: bool) -> bool:\n    import table\n    return x == table.FOUND\n";
    let table =
        "def rows():\n    return any([n > 99999 for n in range(50000)])\n\nFOUND = rows()\n";
    Project::new(&[("main.py", main), ("table.py", table)])
        .run("check main.py:run main.py:run")
        .exits(0);
}

#[test]
fn a_port_whose_logic_is_in_a_c_library_is_opaque() {
    let side = "import ctypes

C = ctypes.CDLL(None)

def run(x: bool) -> int:
    return C.toupper(x + 97)
";
    assert_eq!(
        mutated(side, "").exits(3).column("gaps", "kind"),
        json!(["opaque"])
    );
}

#[test]
fn a_patch_is_run_without_touching_the_source() {
    let side = "def run(x: bool) -> bool:\n    return not x\n";
    let patch = |line| {
        format!("--- a/b.py\n+++ b/b.py\n@@ -2 +2 @@\n-    return not x\n+    return {line}\n")
    };
    let (wrong, same) = (patch("x"), patch("x is False"));
    let patches = [
        ("mutants/run/wrong.patch", &*wrong),
        ("mutants/run/same.patch", &*same),
    ];
    let project = Project::new(&[("a.py", side), ("b.py", side), patches[0], patches[1]]);
    assert_eq!(
        project
            .report("check a.py:run b.py:run")
            .exits(3)
            .column("survivors", "id"),
        json!(["same.patch"])
    );
    assert_eq!(project.read("b.py"), side);
}

#[test]
fn the_search_learns_an_assumption() {
    let report = mutated(
        "def run(x: str) -> int:\n    return len(x)\n",
        "assume = 'input.x.startswith(\"tenant/\")'",
    );
    assert_eq!(report.exits(0).pair()["mutants"]["caught"], 2);
}

#[test]
fn an_expression_that_does_not_parse_is_an_error() {
    mutated("def run(x: bool):\n    return x\n", "assume = 'input.x =='")
        .exits(2)
        .run
        .says("not a Python expression");
}

#[test]
fn only_a_tie_that_was_rounded_excuses_a_disagreement() {
    let manifest = "format = 1\nupstream = 'up.py:run'\nport = 'port.py:run'\n\
                    [compare]\nfloats = { relative = 1e-9, over = 'reals' }\n";
    let side = |test| {
        format!(
            "def run(a: float, b: float) -> bool:
    total = [a]
    total[0] *= 3
    return {test}
"
        )
    };
    let project = Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.py", &side("total[0] / 3 <= b")),
        ("harnesses/p/port.py", &side("a < b")),
        (
            "ties.jsonl",
            "{\"a\": 0.7, \"b\": 0.7}\n{\"a\": 0.5, \"b\": 0.5}\n",
        ),
    ]);
    let report = project.report("replay p --input ties.jsonl").exits(1);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["rounding", "confirmed"])
    );
}

#[test]
fn a_near_tie_in_an_ordering_excuses_only_a_choice_that_hangs_on_it() {
    let manifest = "format = 1\nupstream = 'up.py:run'\nport = 'port.py:run'\n\
                    [compare]\nfloats = { relative = 1e-9, over = 'reals' }\n";
    let upstream = "def run(a: float, row: int) -> float:
    both = [a * 3 / 3, a]
    if row == 0:
        return max(both)
    if row == 1:
        return sorted(both)[0]
    if row == 2:
        both.sort()
        return both[0]
    return max([0, 1], key=lambda at: both[at])
";
    let project = Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.py", upstream),
        (
            "harnesses/p/port.py",
            "def run(a: float, row: int) -> float:\n    return 0\n",
        ),
        (
            "ties.jsonl",
            &String::from_iter((0..4).map(|row| format!("{{\"a\": 0.7, \"row\": {row}}}\n"))),
        ),
    ]);
    let report = project.report("replay p --input ties.jsonl").exits(1);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["confirmed", "confirmed", "confirmed", "rounding"])
    );
}

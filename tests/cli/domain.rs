//! Matching two real signatures. Each side mostly gives back what it got, so a pass shows that both
//! got the same.
//!
//! The rules themselves are tested row by row in crates/engine/src/pair/tests/domain.rs.

use crate::support::{Project, Report};
use serde_json::{Value, json};

fn sides(python: &str, rust: &str) -> Project {
    Project::new(&[("up.py", python), ("port.rs", rust)])
}

fn named<'a>(report: &'a Report, name: &str) -> &'a Value {
    report.json["pairs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pair| pair["name"] == name)
        .unwrap()
}

const PYTHON: &str = "
from __future__ import annotations
import enum
from dataclasses import dataclass
from typing import Literal, NamedTuple, Optional, Union

class Point(NamedTuple):
    posX: int
    posY: int

@dataclass
class Id:
    value: int

class Tier(enum.Enum):
    FREE = 1
    PAID_YEARLY = 2
    TRIAL = 3

@dataclass
class Leaf:
    pass

@dataclass
class Neg:
    operand: Tree

@dataclass
class Add:
    left: Tree
    right: Tree

Tree = Union[Leaf, Neg, Add]

def numbers(a: int, b: float, c: int): return a, b, c
def texts(a: str, b: str, c: str): return a, b, c
def records(a: Point, b: Point, c: Id): return a, b, c.value
def sequences(a: list[int], b: tuple[int, int], c: set[int], d: dict[str, bool]):
    return a, b, sorted(c), list(d.items())
def float_set(xs: set[float]): return len(xs)
def options(a: Optional[int], b: int): return a, b
def variants(a: Tier, b: Literal['read-only', 'full'], c: Literal['x', 'y']):
    return a, b == 'full', c
def tree(t: Tree): return t
def union(a: Union[int, str], b: Union[int, float]): return a, b
def bare(a, b, spare=7): return a, b, spare
";

const RUST: &str = "
pub struct Point { pos_y: i8, pos_x: u8 }
pub struct Id(u32);
pub enum Tier { PaidYearly, Free }
pub enum Mode { Full, ReadOnly }
pub enum Tree { Add(Box<Tree>, Box<Tree>), Neg(Box<Tree>), Leaf }
pub enum Key { Text(String), Int(i64) }

pub fn numbers(a: u8, b: f32, c: f64) -> (u8, f32, f64) { (a, b, c) }
pub fn texts(a: &[u8], b: char, c: Vec<char>) -> (Vec<u8>, char, String) {
    (a.to_vec(), b, c.into_iter().collect())
}
pub fn records(a: Point, b: (u8, u8), c: Id) -> (Point, (u8, u8), u32) { (a, b, c.0) }
pub fn sequences(a: [u8; 2], b: Vec<i16>, mut c: Vec<u16>, d: Vec<(String, bool)>)
    -> ([u8; 2], Vec<i16>, Vec<u16>, Vec<(String, bool)>) {
    c.sort();
    (a, b, c, d)
}
pub fn float_set(xs: Vec<f64>) -> usize { xs.len() }
pub fn options(a: u32, b: Option<u32>) -> (u32, Option<u32>) { (a, b) }
pub fn variants(a: Tier, b: Mode, c: &str) -> (Tier, bool, String) {
    (a, matches!(b, Mode::Full), c.into())
}
pub fn tree(t: Tree) -> Tree { t }
pub fn union(a: Key, b: f64) -> (Key, f64) { (a, b) }
pub fn bare(a: Vec<(u8, String)>, b: Option<i8>) -> (Vec<(u8, String)>, Option<i8>, u8) {
    (a, b, 7)
}
";

#[test]
fn each_side_gets_the_same_input_in_its_own_types() {
    let report = sides(PYTHON, RUST)
        .report("fuzz up.py port.rs --runs 3000 --seed 1 --jobs 1")
        .exits(0);
    let byte = "int 0..=255";
    let exact = "int -9007199254740992..=9007199254740992";
    assert_eq!(
        named(&report, "numbers")["domain"],
        json!([
            format!("a: {byte}"),
            "b: 32-bit float",
            format!("c: {exact}")
        ])
    );
    assert_eq!(
        named(&report, "texts")["domain"],
        json!(["a: text", "b: char", "c: text"])
    );
    assert_eq!(
        named(&report, "records")["domain"][0],
        format!("a: Point {{posX: {byte}, posY: int -128..=127}}")
    );
    assert_eq!(
        named(&report, "sequences")["domain"][0],
        format!("a: list[{byte}] of length 2")
    );
    assert_eq!(
        named(&report, "variants")["domain"][0],
        "a: (FREE | PAID_YEARLY)"
    );
    for (function, note) in [
        ("variants", "upstream takes `TRIAL` and the port does not"),
        ("options", "For `a`, only upstream takes None"),
        ("options", "For `b`, the port alone takes null"),
        ("sequences", "repeated element"),
        ("bare", "`spare`"),
    ] {
        assert!(
            named(&report, function)["notes"].to_string().contains(note),
            "{}",
            named(&report, function)
        );
    }
}

#[test]
fn the_same_holds_with_rust_as_upstream() {
    sides(PYTHON, RUST)
        .report("fuzz port.rs up.py --runs 3000 --seed 1 --jobs 1")
        .exits(0);
}

#[test]
fn a_default_on_both_sides_is_sometimes_left_out() {
    let project = sides(
        "def old(on: bool, *, fee: int = 5): return fee\n\
         def new(on: bool, fee: int = 6): return fee",
        "",
    );
    let report = project
        .report("fuzz up.py:old up.py:new --runs 500 --seed 1")
        .exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"on": false}])
    );
}

/// The code that an error says to add.
fn glue_in(message: &str) -> String {
    let (_, code) = message.split_once(":\n\n").unwrap();
    code.lines()
        .map(|line| format!("{}\n", line.strip_prefix("    ").unwrap_or(line)))
        .collect()
}

#[test]
fn the_glue_for_swapped_parameters_works_as_pasted() {
    let python = "def inside(low: int, high: int) -> bool:\n    return low < high\n";
    let rust = "pub fn inside(high: u8, low: u8) -> bool {\n    low < high\n}\n";
    for (upstream, port, source) in [("up.py", "port.rs", rust), ("port.rs", "up.py", python)] {
        let project = sides(python, rust);
        let report = project
            .report(&format!("fuzz {upstream}:inside {port}:inside"))
            .exits(2);
        let message = report.pair()["message"].as_str().unwrap();
        assert!(
            message.contains("low: int, high: int") && message.contains("high: u8, low: u8"),
            "{message}"
        );
        project.write(port, format!("{source}\n{}", glue_in(message)));
        project
            .run(&format!(
                "fuzz {upstream}:inside {port}:inside_glue --runs 500"
            ))
            .exits(0);
    }
}

#[test]
fn the_glue_for_a_method_takes_its_receiver() {
    let python = "import typing
class Plan(typing.NamedTuple):
    seats: int
    def fits(self, a: int, b: int): return a < self.seats
";
    let rust = "pub struct Plan { seats: u8 }\n\
                impl Plan { fn fits(&self, b: u8, a: u8) -> bool { a < self.seats } }\n";
    let project = sides(python, rust);
    let report = project
        .report("fuzz up.py:Plan.fits port.rs:Plan::fits")
        .exits(2);
    project.write(
        "port.rs",
        format!(
            "{rust}{}",
            glue_in(report.pair()["message"].as_str().unwrap())
        ),
    );
    project
        .run("fuzz up.py:Plan.fits port.rs:fits_glue --runs 500")
        .exits(0);
}

#[test]
fn what_cannot_match_gets_glue_in_its_own_language() {
    let python = "def file(path: str): pass\ndef spread(*sizes): pass\n";
    let project = sides(python, "pub fn file(_file: &std::fs::File) {}");
    project
        .run("fuzz up.py:file port.rs:file")
        .exits(2)
        .says("pub fn file_glue(path: String)");
    project
        .run("fuzz up.py:spread up.py:spread")
        .exits(2)
        .says("no parameter to vary")
        .says("def spread_glue(");
    project
        .run("fuzz up.py:spread up.py:file")
        .exits(2)
        .says("def spread_glue(path: str)");
}

#[test]
fn types_that_all_refer_to_each_other_make_a_domain() {
    let others: String = (0..14)
        .map(|at| format!("To{at}(Box<Node{at}>), "))
        .collect();
    let types: String = (0..14)
        .map(|at| format!("pub enum Node{at} {{ {others}Leaf(u8) }}\n"))
        .collect();
    let source = types
        + "pub fn never(node: Node0) -> bool { false }
           pub fn finds(node: Node0) -> bool {
               matches!(node, Node0::To13(next) if matches!(*next, Node13::To5(_)))
           }
           pub struct Ring(Box<Ring>);
           pub fn ring(_: Ring) {}";
    let project = Project::new(&[("a.rs", &source)]);
    let report = project
        .report("fuzz a.rs:never a.rs:finds --runs 5000 --seed 1 --jobs 1 --fail-fast")
        .exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"node": {"To13": {"To5": {"Leaf": 0}}}}])
    );
    project
        .run("fuzz a.rs:ring a.rs:ring")
        .exits(2)
        .says("cannot make values of `Ring`");
}

#[test]
fn least_lengths_give_the_shortest_text_or_a_refusal() {
    let project = Project::new(&[(
        "harnesses/p/f.py",
        "def f(text: str, rows: list[bytes]): return 0",
    )]);
    let fuzz = |rules: &str| {
        let manifest =
            format!("format = 1\nupstream = 'f.py:f'\nensure = 'False'\n[inputs]\n{rules}");
        project.write("harnesses/p/pair.toml", manifest);
        project.report("fuzz p --runs 1 --seed 1 --jobs 1 --fail-fast")
    };
    let shortest = fuzz("text = { pattern = '(abc)*', min_len = 7 }").exits(1);
    assert_eq!(
        shortest.column("differences", "input"),
        json!([{"text": "abcabcabc", "rows": []}])
    );
    let huge = fuzz("rows = { min_len = 1000000 }\n'rows[]' = { min_len = 1000000 }").exits(2);
    huge.run
        .says("even the smallest input is past the limit of 16 MiB");
}

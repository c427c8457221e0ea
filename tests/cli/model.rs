//! `twinfuzz model`, with the real toolchain. The cases are model-written.
//!
//! docs/model.md takes a loop to an accepted proof, and `mcp` has the tools for that.

mod broken_translator;
mod constructs;

use crate::support::{Project, tool};
use serde_json::json;

const FLAGS: &str = "--runs 150 --seed 1 --jobs 1";

const RULE: &str = "from dataclasses import dataclass
from typing import Literal


@dataclass
class Order:
    price: int
    count: int
    size: Literal['small', 'large']
    coupon: int | None


def due(order: Order) -> int:
    if order.count == 0:
        raise ValueError('empty')
    postage = {'small': 300, 'large': 700}[order.size]
    return max(order.price * order.count - (order.coupon or 0), 0) + postage
";

const PORT: &str = "pub enum Size { Small, Large }
pub struct Order { pub price: u16, pub count: u8, pub size: Size, pub coupon: Option<u32> }

pub fn due(order: &Order) -> Result<u32, String> {
    if order.count == 0 {
        return Err(format!(\"no items at {}\", order.price));
    }
    let goods = u32::from(order.price) * u32::from(order.count);
    let postage = match order.size { Size::Small => 300, Size::Large => 700 };
    Ok(goods.saturating_sub(order.coupon.unwrap_or(0)) + postage)
}
";

#[test]
fn a_rule_is_proved_and_its_folder_loses_nothing_of_the_users() {
    let Some(_) = tool("lean") else { return };
    let project = Project::new(&[("up.py", RULE), ("port.rs", PORT)]);
    let model =
        |flags: &str| project.report(&format!("model up.py:due port.rs:due {FLAGS} {flags}"));
    let report = model("").exits(0);
    assert_eq!(report.pair()["proof"]["status"], "proved");
    for side in ["upstream", "port"] {
        assert!(report.pair()["models"][side]["executions"].as_u64() >= Some(100));
    }

    // Upstream's lines move, the port's code changes, and the user edits two files.
    project.write("up.py", format!("\n\n{RULE}"));
    project.write("port.rs", PORT.replace("count == 0", "count < 1"));
    // Lean takes this for code between two comments.
    let edited = project.read("proofs/due/Support.lean") + "/-/- -/ def mine := 1 -- -/\n";
    project.write("proofs/due/Support.lean", &edited);
    project.write("proofs/due/Proof.lean", "example : True := sorry\n");
    let before = project.shell("cksum proofs/due/*").stdout;
    let report = model("--check").exits(3);
    let message = report.pair()["proof"]["message"].as_str().unwrap();
    assert!(
        message.contains(": proofs/due/Support.lean, proofs/due/Port.lean. "),
        "{message}"
    );
    assert_eq!(project.shell("cksum proofs/due/*").stdout, before);

    let report = model("").exits(3);
    assert_eq!(report.pair()["proof"]["goals"], json!(["⊢ True"]));
    assert_eq!(
        project.read("proofs/due/Proof.lean"),
        "example : True := sorry\n"
    );
    assert_eq!(project.read("proofs/due/Support.lean.edited1"), edited);
    assert!(project.read("proofs/due/Port.lean").contains("count < 1"));
    assert!(!project.path("proofs/due/Port.lean.edited1").exists());
}

#[test]
fn a_table_and_a_changed_argument_are_proved_with_a_short_statement() {
    let Some(_) = tool("lean") else { return };
    let code = "def table(log: list[int], size: int | None):
    if size is not None:
        log.append([5, 8, 13][size])


def tests(log: list[int], size: int | None):
    if size is None:
        return
    if not -3 <= size < 3:
        raise IndexError
    log.append(5 if size % 3 == 0 else 8 if size % 3 == 1 else 13)
";
    let project = Project::new(&[("f.py", code)]);
    let report = project.report(&format!("model f.py:table f.py:tests --to out {FLAGS}"));
    assert_eq!(report.exits(0).pair()["proof"]["status"], "proved");
    let [statement, model] = ["out/Statement.lean", "out/Upstream.lean"].map(|it| project.read(it));
    assert!(
        statement.contains(":= Upstream.table log size"),
        "{statement}"
    );
    assert_eq!(model.matches("match size with").count(), 1, "{model}");
}

#[test]
fn an_empty_domain_is_never_proved() {
    let Some(_) = tool("lean") else { return };
    let manifest =
        "format = 1\nupstream = 'f.py:f'\nport = 'f.py:g'\nassume = 'input.n < input.n'\n";
    let code = "def f(n: int):\n    return n\n\n\ndef g(n: int):\n    return n + 1\n";
    let project = Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/f.py", code),
    ]);
    let report = project.report(&format!("model p {FLAGS}")).exits(3);
    assert_eq!(report.pair()["proof"]["status"], "open");
    assert!(
        report.pair()["proof"]["message"]
            .to_string()
            .contains("may be empty")
    );
}

#[test]
fn what_has_no_exact_model_is_unsupported_at_its_line_and_a_difference_is_refuted() {
    let code = "def collatz(n: bool):
    n = 6 + n
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
    return n


def stalls(n: bool):
    left = 3
    while left > 0:
        if n:
            left -= 1
        n = not n
    return left


def half(x: float):
    return x / 2


def ping(n: bool) -> int:
    return _pong(n)


def _pong(n: bool) -> int:
    return ping(False) if n else 0


def differs(n: bool):
    return 1
";
    let port = code.replace("return 1\n", "return 2\n");
    let project = Project::new(&[("up.py", code), ("port.py", &port)]);
    let report = project
        .report(&format!("model up.py port.py {FLAGS}"))
        .exits(1);
    let proofs = report.of_pairs("proof");
    let facts = proofs
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["status"], it["line"]]));
    let unsupported = [3, 10, 17, 26].map(|line| json!(["unsupported", line]));
    assert_eq!(
        Vec::from_iter(facts),
        [&unsupported[..], &[json!(["refuted", null])]].concat()
    );
    assert!(!project.path("proofs").exists());
}

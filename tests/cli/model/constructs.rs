//! Each kind of control flow, loop and value has a model that compiles and ends as its code does.

use super::FLAGS;
use crate::support::{Project, tool};

const CODE: &str = r#"
from dataclasses import dataclass
from enum import Enum


class Tier(Enum):
    GOLD = 1
    BASIC = 2


@dataclass
class Order:
    end: int
    tier: Tier
    note: str | None


def gcd(a: int, b: int) -> int:
    while b != 0:
        a, b = b, a % b
    return a


def digits(n: int) -> int:
    count = 0
    while n > 0:
        n //= 10
        count += 1
    return count


def find(xs: list[int], wanted: int) -> int:
    low, high = 0, len(xs)
    while low < high:
        middle = (low + high) // 2
        if xs[middle] == wanted:
            return middle
        if xs[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return -1


def total(xs: list[int]) -> int:
    return xs[0] + total(xs[1:]) if xs else 0


def words(text: str) -> int:
    i = count = 0
    while i < len(text):
        while i < len(text) and text[i] != " ":
            i += 1
        count += 1
        i += 1
    return count


def push(xs: list[int], x: int) -> None:
    xs.append(x)
    if x == 7:
        raise KeyError(x)


def everything(xs: list[int], n: int, order: Order, text: str, prices: dict[str, int]):
    try:
        push(xs, n % 10)
    except KeyError:
        n += 1
    pairs = 0
    for i, x in enumerate(xs):
        if x < 0:
            continue
        for y in xs[:i]:
            if x == y:
                break
            if y == 99:
                raise ValueError(f"bad {y}")
            pairs += 1
    max = 3 if order.tier is Tier.GOLD and order.note is not None else order.end
    evens = [x * 2 for x in xs if x % 2 == 0]
    return (
        gcd(n, max), digits(n), find(xs, n), total(xs), words(text), pairs, evens, sum(evens), 100 // n,
        n & max ^ 5, text.startswith("a\"b"), prices.get(text, 0), str(n), sorted(xs), any(c == "x" for c in text),
    )


def label(text: str, order: Order, data: bytes) -> str:
    if not data:
        raise ValueError("no data")
    return text + (order.note or "é") * (data[0] % 2)


def both(xs: list[int], n: int, order: Order, text: str, prices: dict[str, int]):
    return everything(xs, n, order, text, prices), label(text, order, b"a")
"#;

#[test]
fn every_construct_ends_as_its_code_does_and_a_model_is_a_side() {
    let Some(_) = tool("lean") else { return };
    // A proof that is there spares the stock tactics a long attempt.
    let proof = ("proofs/both/Proof.lean", "example : True := sorry");
    let project = Project::new(&[("a.py", CODE), proof]);
    let report = project.report(&format!("model a.py:both a.py:both {FLAGS}"));
    let report = report.has_faithful_models(100);
    assert_eq!(report.pair()["proof"]["status"], "open");
    let model = project.read("proofs/both/Upstream.lean");
    for part in [
        "def gcd_loop",
        "def total_fuelled",
        "order.«end»",
        "let max'",
        "-- line 18",
    ] {
        assert!(model.contains(part), "{part} is not in\n{model}");
    }
    project
        .run(&format!(
            "fuzz a.py:label proofs/both/Upstream.lean:label {FLAGS}"
        ))
        .exits(0);
}

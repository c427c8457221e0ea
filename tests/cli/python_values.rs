//! What Python functions are given, and how their results and exceptions are read.

use crate::support::{Project, Run, python_with};
use serde_json::{Value, json};
use std::path::Path;

const ALWAYS_DIFFERS: &str = "def run(x):\n    return 'other'\n";

/// Upstream's outcome on each input, in order.
fn outcomes_in(python: &Path, upstream: &str, inputs: &[Value]) -> Vec<Value> {
    let lines: String = inputs
        .iter()
        .map(|x| format!("{}\n", json!({"x": x})))
        .collect();
    let project = Project::new(&[
        ("up.py", upstream),
        ("port.py", ALWAYS_DIFFERS),
        ("inputs.jsonl", &lines),
    ]);
    let mut command =
        project.command("replay up.py:run port.py:run --input inputs.jsonl --json --python");
    let report = Run::of(command.arg(python)).report().exits(1);
    let replayed = report.pair()["replayed"].as_array().unwrap();
    replayed
        .iter()
        .map(|row| row.get("upstream").unwrap_or(&row["status"]).clone())
        .collect()
}

fn outcomes(upstream: &str, inputs: &[Value]) -> Vec<Value> {
    outcomes_in(Path::new("python3"), upstream, inputs)
}

fn returned(upstream: &str, input: Value) -> Value {
    outcomes(upstream, &[input])[0]["returned"].clone()
}

#[test]
fn types_that_travel_as_text_arrive_as_objects_and_return_as_the_same_text() {
    let upstream = "
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from uuid import UUID

def run(x: tuple[Decimal, Fraction, date, time, datetime, timedelta, UUID, IPv4Address, IPv6Address, Path]):
    return x, [isinstance(part, str) for part in x].count(True)
";
    let uuid = "12345678-1234-5678-1234-567812345678";
    let input = json!([
        "1.50",
        "-1/3",
        "2024-02-29",
        "23:59:01",
        "2024-02-29T01:02:03",
        "P3DT4.5S",
        uuid,
        "10.0.0.1",
        "::1",
        "a/b.txt"
    ]);
    assert_eq!(returned(upstream, input.clone()), json!([input, 0]));
}

#[test]
fn every_kind_of_record_is_built_as_its_class() {
    let upstream = "
from __future__ import annotations
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, NewType, TypedDict

Id = NewType('Id', int)

class Point(NamedTuple):
    x: Id
    y: Annotated[int, 'metres']

class Tags(TypedDict, total=False):
    colour: str
    size: int

class Account:
    def __init__(self, owner: str, *, cents: int | None = None):
        self.owner, self._cents = owner, cents

    @property
    def cents(self):
        return self._cents

@dataclass(frozen=True)
class Whole:
    point: Point
    tags: Tags
    account: Account
    marks: frozenset[tuple[int, bytes]]
    total: int = field(init=False, default=7)

def run(x: Whole):
    return x, [type(part).__name__ for part in (x, x.point, x.tags, x.account, x.marks)]
";
    let (point, account, marks) = (
        json!({"x": 1, "y": 2}),
        json!({"owner": "o", "cents": 5}),
        json!([[1, [255]]]),
    );
    let input = json!({
        "point": point, "tags": {"colour": "red", "size": null}, "account": account, "marks": marks,
    });
    let whole = json!({
        "point": point, "tags": {"colour": "red"}, "account": account, "marks": marks, "total": 7,
    });
    assert_eq!(
        returned(upstream, input),
        json!([whole, ["Whole", "Point", "dict", "Account", "frozenset"]])
    );
}

#[test]
fn recursive_unions_enums_and_literals_keep_their_variants() {
    let upstream = "
from dataclasses import dataclass
from enum import Enum
from typing import Literal, Union

class Sign(Enum):
    Plus = '+'
    Minus = '-'

@dataclass
class Leaf:
    sign: Sign
    base: Literal[2, 10]

@dataclass
class Add:
    terms: list['Term']

@dataclass
class Nothing:
    pass

Term = Union[Leaf, Add, Nothing, int]

def run(x: Term):
    return x
";
    let input =
        json!({"Add": {"terms": [{"Leaf": {"sign": "Minus", "base": 10}}, "Nothing", {"int": 3}]}});
    let result = json!({"Add": {"terms": [{"Leaf": {"sign": "Minus", "base": 10}}, "Nothing", 3]}});
    assert_eq!(returned(upstream, input), result);
}

#[test]
fn classes_with_the_same_fields_do_not_agree() {
    let classes = "
from dataclasses import dataclass

@dataclass
class Add:
    left: int

@dataclass
class Mul:
    left: int
";
    let side = |class| format!("{classes}\ndef run(x: bool):\n    return {class}(1)\n");
    let project = Project::new(&[
        ("a.py", &side("Add")),
        ("b.py", &side("Mul")),
        ("c.py", &side("Add")),
    ]);
    project.run("fuzz a.py:run b.py:run").exits(1);
    project.run("fuzz a.py:run c.py:run").exits(0);
}

#[test]
fn pydantic_attrs_and_numpy_values_are_built_within_their_constraints() {
    let Some(python) = python_with(&["attrs", "numpy", "pydantic"]) else {
        return;
    };
    let upstream = "
import attrs
import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, Field

class Order(BaseModel):
    count: int = Field(gt=0, le=9, alias='Count')
    code: str = Field(pattern='^[A-Z]{2}$')

@attrs.define
class Box:
    width: float

def run(x: tuple[Order, Box, npt.NDArray[np.uint8]]):
    return x[0], x[1], x[2] + 1, x[2].sum()
";
    let input =
        |count, code, byte| json!([{"count": count, "code": code}, {"width": 1.5}, [1, byte]]);
    let inputs = [
        input(9, "AB", 255),
        input(0, "AB", 1),
        input(1, "ab", 1),
        input(1, "AB", 256),
    ];
    let fits = json!({"returned": [{"count": 9, "code": "AB"}, {"width": 1.5}, [2, 0], 256]});
    let outside = json!("out-of-domain");
    assert_eq!(
        outcomes_in(&python, upstream, &inputs),
        [fits, outside.clone(), outside.clone(), outside]
    );
}

#[test]
fn an_input_that_a_constructor_refuses_is_outside_the_domain() {
    let upstream = "
from dataclasses import dataclass

@dataclass
class Even:
    n: int

    def __post_init__(self):
        if self.n % 2:
            raise ValueError('odd')

def run(x: Even):
    return x.n
";
    let found = outcomes(upstream, &[json!({"n": 2}), json!({"n": 3})]);
    assert_eq!(found, [json!({"returned": 2}), json!("out-of-domain")]);
}

#[test]
fn an_unannotated_parameter_takes_a_record_by_attribute_and_by_key() {
    let typed = "
from typing import NamedTuple

class Cart(NamedTuple):
    items: bool
    paid: bool

def run(cart: Cart):
    return cart.items, cart.paid
";
    let project = Project::new(&[
        ("a.py", typed),
        (
            "b.py",
            "def run(cart):\n    return cart.items, cart['paid']\n",
        ),
    ]);
    assert_eq!(
        project.report("fuzz a.py:run b.py:run").exits(0).pair()["outcomes"],
        json!({"returned": 4})
    );
}

#[test]
fn each_way_to_fail_has_its_kind() {
    let port = "
import itertools, sys

def late():
    yield 1
    raise KeyError('late')

def cycle():
    found = []
    found.append(found)
    return found

def deep():
    return deep()

def run(x: int):
    return [late, cycle, lambda: itertools.repeat('a' * 999), deep, sys.exit, lambda: bytearray(1 << 60)][x]()
";
    let inputs: String = (0..6).map(|x| format!("{{\"x\": {x}}}\n")).collect();
    let project = Project::new(&[
        ("up.py", ALWAYS_DIFFERS),
        ("port.py", port),
        ("inputs.jsonl", &inputs),
    ]);
    let failures = project
        .report("replay up.py:run port.py:run --input inputs.jsonl")
        .exits(1)
        .column("replayed", "port");
    let kinds: Vec<_> = failures
        .as_array()
        .unwrap()
        .iter()
        .map(|outcome| &outcome["failed"]["kind"])
        .collect();
    assert_eq!(
        kinds,
        ["error", "memory", "memory", "crash", "crash", "memory"]
    );
    assert_eq!(failures[0]["failed"]["type"], "KeyError");
}

#[test]
fn a_lone_surrogate_is_a_value_like_any_other() {
    let side = |code| format!("def run(x: bool):\n    return chr({code})\n");
    let project = Project::new(&[
        ("a.py", &side(0xd800)),
        ("b.py", &side(0xd800)),
        ("c.py", &side(0xd801)),
    ]);
    project.run("fuzz a.py:run b.py:run").exits(0);
    project.run("fuzz a.py:run c.py:run").exits(1);
}

#[test]
fn a_function_as_a_result_is_an_error_and_no_outcome() {
    let side = "def run(x: bool):\n    return lambda: x\n";
    Project::new(&[("a.py", side)])
        .run("fuzz a.py:run a.py:run")
        .exits(2)
        .says("`function`");
}

#[test]
fn a_result_with_nothing_public_is_an_error_that_shows_glue() {
    let side = "class Secret:
    def __init__(self):
        self._x = 1

def run(x: bool):
    return Secret()
";
    Project::new(&[("a.py", side), ("b.py", side)])
        .run("fuzz a.py:run b.py:run")
        .exits(2)
        .says("`Secret`")
        .says("def run(");
}

#[test]
fn many_classes_that_all_refer_to_each_other_are_read() {
    let fields = |own: usize| {
        String::from_iter(
            (0..12)
                .filter(|&n| n != own)
                .map(|n| format!("    c{n}: 'Optional[C{n}]'\n")),
        )
    };
    let classes =
        String::from_iter((0..12).map(|n| format!("@dataclass\nclass C{n}:\n{}", fields(n))));
    let header = "from dataclasses import dataclass\nfrom typing import Optional\n";
    let code = |body: &str| format!("{header}{classes}def run(root: C0):\n    return {body}\n");
    let project = Project::new(&[
        ("up.py", &code("bool(root.c3 and root.c3.c11)")),
        ("port.py", &code("False")),
    ]);
    let report = project
        .report("fuzz up.py:run port.py:run --seed 1 --jobs 1 --runs 5000 --time 600 --fail-fast");
    assert!(report.exits(1).column("differences", "input")[0]["root"]["c3"]["c11"].is_object());
}

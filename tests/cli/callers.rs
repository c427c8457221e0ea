//! What upstream's callers rely on beyond the result's value: how arguments are passed, what a result
//! shares with other objects, and what an error reports.

use crate::support::Project;
use serde_json::{Value, json};

/// For each function of two files, its verdict if it differs, else the ids of its gaps, without
/// the function's name that follows their kind.
fn findings(upstream: &str, port_file: &str, port: &str) -> Value {
    let project = Project::new(&[("up.py", upstream), (port_file, port)]);
    let report = project.report(&format!(
        "check up.py {port_file} --jobs 1 --runs 3000 --seed 1"
    ));
    let mut found = json!({});
    for pair in report.json["pairs"].as_array().unwrap() {
        let name = pair["name"].as_str().unwrap();
        found[name] = match pair["verdict"].as_str().unwrap() {
            "differ" => "differ".into(),
            "error" => pair["message"].clone(),
            _ => {
                let gaps = pair["gaps"].as_array().unwrap();
                let ids = gaps.iter().map(|gap| gap["id"].as_str().unwrap());
                ids.map(|id| id.replacen(&format!(":{name}"), "", 1))
                    .collect()
            }
        };
    }
    found
}

const UPSTREAM: &str = "
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Optional, TypedDict

@dataclass
class _Task:
    done: bool

@dataclass(frozen=True)
class _Key:
    n: int

@dataclass(order=True)
class _Rank:
    n: int

@dataclass
class _Pair:
    low: bool
    high: bool

@dataclass
class _Tag:
    label: bool = field(compare=False)

@dataclass
class _Login:
    pin: bool = field(repr=False)

@dataclass
class _Cell:
    full: bool

@dataclass
class _Price:
    cents: bool
    currency = 'EUR'

class _Busy(Exception):
    status = 503

class _State(Enum):
    CANCELLED = 1
    CANCELED = 1

class _Options(TypedDict, total=False):
    wait: Optional[bool]

class _Level(Enum):
    LOW = 10

class _Invalid(ValueError): pass

def renamed(width: bool): return width
def keyword(width: bool): return width
def aliased(base: list[bool]): return list(base)
def copied(tasks: list[_Task]): return list(tasks)
def rows(n: bool): return [[n], [n]]
def cached(n: bool): return [n]
def bases(n: bool):
    if n: raise _Invalid
def twice(items: Iterable[bool]):
    items = list(items)
    return sum(items), sum(items)
def sequence(items: Sequence[bool]): return [True, *items]
def mapping(items: Mapping[bool, bool]): return len(items)
def whole(x: float): return float(x).hex()
def lazy(items: list[int]) -> Iterator[int]:
    for item in items:
        yield 1 // item
def bounded(n: bool): return deque([n], 3)
def hashed(n: int): return _Key(n)
def ordered(n: int): return _Rank(n)
def valued(n: bool): return _Level.LOW
def printed(x: float): return str(float(x))
def eager(n: int):
    step = 1 // n
    return (item for item in [step])
def in_place(tasks: list[_Task]):
    for task in tasks: task.done = True
def swapped(a: _Task, b: _Task):
    a.done = not a.done
    b.done = not b.done
def tagged(n: bool) -> _Tag: return _Tag(n)
def null_key(options: _Options): return options.get('wait', True)
def secret(n: bool): return _Login(n)
def assigned(n: bool): return _Cell(n)
def constant(n: bool): return _Price(n)
def status(n: bool):
    if n: raise _Busy
def factory(n: bool): return defaultdict(list)
def alias(state: _State): return state.name
def none_default(codes: list[bool] = None): return len(codes or ())
def positional(pair: _Pair): return pair.low
";

#[test]
fn a_python_port_must_keep_what_upstreams_callers_rely_on() {
    let mut port = UPSTREAM.to_owned();
    for (old, new) in [
        (
            "renamed(width: bool): return width",
            "renamed(w: bool): return w",
        ),
        ("keyword(width", "keyword(*, width"),
        ("return list(base)", "return base"),
        ("list(tasks)", "[_Task(task.done) for task in tasks]"),
        ("[[n], [n]]", "[[n]] * 2"),
        (
            "def cached",
            "import functools\n@functools.cache\ndef cached",
        ),
        ("_Invalid(ValueError)", "_Invalid(Exception)"),
        ("    items = list(items)\n", ""),
        ("[True, *items]", "[True] + items"),
        ("len(items)", "len(items) + (not isinstance(items, dict))"),
        ("float(x).hex()", "x.hex()"),
        (
            "for item in items:\n        yield 1 // item",
            "return iter([1 // item for item in items])",
        ),
        ("deque([n], 3)", "deque([n])"),
        ("(frozen=True)", ""),
        ("(order=True)", ""),
        ("LOW = 10", "LOW = auto()"),
        ("str(float(x))", "str(x)"),
        ("return (item for item in [step])", "yield step"),
        (
            "for task in tasks: task.done = True",
            "tasks[:] = [_Task(True) for task in tasks]",
        ),
        (
            "a.done = not a.done\n    b.done = not b.done",
            "a.done, b.done = not a.done, not b.done",
        ),
        ("low: bool\n    high: bool", "high: bool\n    low: bool"),
        (" = field(compare=False)", ""),
        (
            "options.get('wait', True)",
            "options.get('wait') is not False",
        ),
        (" = field(repr=False)", ""),
        (
            "@dataclass\nclass _Cell",
            "@dataclass(frozen=True)\nclass _Cell",
        ),
        ("'EUR'", "'USD'"),
        ("status = 503", "status = 500"),
        ("defaultdict(list)", "defaultdict()"),
        ("    CANCELED = 1\n", ""),
        ("list[bool] = None", "list[bool] = ()"),
        ("import Enum", "import Enum, auto"),
    ] {
        assert!(port.contains(old), "{old}");
        port = port.replace(old, new);
    }
    let expected = json!({
        "renamed": ["missing:width:name"],
        "keyword": ["missing:width:position"],
        "aliased": ["uncompared:copy:base"],
        "copied": ["uncompared:identity:tasks"],
        "rows": ["uncompared:separate"],
        "cached": ["uncompared:renewed"],
        "bases": ["uncompared:error-bases"],
        "twice": ["uncompared:forms:items"],
        "sequence": ["uncompared:forms:items"],
        "mapping": ["uncompared:forms:items"],
        "whole": ["uncompared:forms:x"],
        "lazy": ["uncompared:lazy"],
        "bounded": ["uncompared:maxlen"],
        "hashed": "differ",
        "ordered": "differ",
        "valued": "differ",
        "tagged": ["uncompared:_Tag:equality"],
        "null_key": "differ",
        "secret": ["uncompared:_Login:repr"],
        "assigned": ["uncompared:_Cell:assignable"],
        "constant": ["uncompared:_Price.currency"],
        "status": ["uncompared:_Busy.status"],
        "factory": ["uncompared:default-factory"],
        "alias": ["missing:_State.CANCELED"],
        "none_default": ["missing:codes=None"],
        "printed": ["uncompared:forms:x"],
        "eager": ["uncompared:eager"],
        "in_place": ["uncompared:in-place:tasks"],
        "swapped": ["uncompared:same-object:a,b"],
        "positional": ["uncompared:_Pair:arguments"],
    });
    assert_eq!(findings(UPSTREAM, "port.py", &port), expected);
}

#[test]
fn a_port_that_keeps_all_that_has_no_gap() {
    let found = findings(UPSTREAM, "port.py", UPSTREAM);
    let found = found.as_object().unwrap();
    assert_eq!(found.len(), 30);
    for (name, gaps) in found {
        assert_eq!(*gaps, json!([]), "{name}");
    }
}

#[test]
fn a_port_in_another_language_must_hold_the_default_and_report_the_same_facts() {
    let upstream = r#"
class _Unbalanced(Exception):
    def __init__(self, position): self.position = position

def default(limit: int = -1): return limit
def fitting(limit: int = 1): return limit
def swapped(n: int):
    if n < 3: raise ValueError("too short")
    if n > 9: raise ValueError("too long")
def numbered(n: int):
    if n > 9: raise ValueError(f"bad line {n + 1}")
def reworded(n: int):
    if n > 9: raise ValueError(f"bad line {n + 1}")
def refund(cents: int): return 10 + 40 * (cents < 0)
def summed(a: int, b: int): return a + b > 300
def positive(count: int): return count + (count > 0)
def abbreviated(n: int):
    if n > 9: raise _Unbalanced(n + 1)
"#;
    let port = r#"
#[derive(Debug)]
enum Error { TooShort, TooLong, Unbalanced { pos: u8 } }

pub fn default(limit: u8) -> u8 { limit }
pub fn fitting(limit: u8) -> u8 { limit }
pub fn swapped(n: u8) -> Result<(), Error> {
    if n < 3 { Err(Error::TooLong) } else if n > 9 { Err(Error::TooShort) } else { Ok(()) }
}
pub fn numbered(n: u8) -> Result<(), String> {
    if n > 9 { Err(format!("bad line {n}")) } else { Ok(()) }
}
pub fn reworded(n: u8) -> Result<(), String> {
    if n > 9 { Err(format!("bad item at index {n}")) } else { Ok(()) }
}
pub fn refund(cents: u8) -> u8 { 10 }
pub fn summed(a: u8, b: u8) -> bool { u16::from(a) + u16::from(b) > 300 }
pub fn positive(cents: u8) -> u16 { u16::from(cents) + u16::from(cents > 0) }
pub fn abbreviated(n: u8) -> Result<(), Error> {
    if n > 9 { Err(Error::Unbalanced { pos: n }) } else { Ok(()) }
}
"#;
    let expected = json!({
        "default": ["narrowed:limit:default"],
        "fitting": [],
        "swapped": ["uncompared:errors:swapped"],
        "numbered": ["uncompared:errors:data"],
        "reworded": [],
        "refund": ["narrowed:cents"],
        "summed": [],
        "positive": [],
        "abbreviated": "differ",
    });
    assert_eq!(findings(upstream, "port.rs", port), expected);
}

#[test]
fn a_rust_type_must_sort_default_and_check_as_upstreams_class_does() {
    let upstream = "
from dataclasses import dataclass
from enum import IntEnum

class _Priority(IntEnum):
    LOW = 1
    URGENT = 3

@dataclass(order=True)
class _Version:
    major: bool
    minor: bool

@dataclass
class _Policy:
    retry: bool = True

@dataclass
class _Stay:
    nights: int
    def __post_init__(self):
        if self.nights == 0: raise ValueError('no night')

def ordered(n: bool) -> _Version: return _Version(n, False)
def ranked(n: bool) -> _Priority: return _Priority.URGENT if n else _Priority.LOW
def defaulted(policy: _Policy): return policy.retry
def unchecked(stay: _Stay): return stay.nights
def checked(stay: _Stay): return stay.nights
";
    let port = "
#[derive(PartialEq, PartialOrd)]
struct Version { minor: bool, major: bool }
#[derive(PartialEq, PartialOrd)]
enum Priority { Urgent, Low }
#[derive(Default)]
struct Policy { retry: bool }
struct Stay { nights: u8 }
struct Booking { nights: u8 }
impl Booking {
    fn new(nights: u8) -> Option<Self> { (nights > 0).then_some(Self { nights }) }
}

pub fn ordered(n: bool) -> Version { Version { major: n, minor: false } }
pub fn ranked(n: bool) -> Priority { if n { Priority::Urgent } else { Priority::Low } }
pub fn defaulted(policy: Policy) -> bool { policy.retry }
pub fn unchecked(stay: Stay) -> u8 { stay.nights }
pub fn checked(stay: Booking) -> u8 { stay.nights }
";
    let expected = json!({
        "ordered": ["uncompared:_Version:order"],
        "ranked": ["uncompared:_Priority:order"],
        "defaulted": ["uncompared:_Policy.retry="],
        "unchecked": ["uncompared:refusals"],
        "checked": [],
    });
    assert_eq!(findings(upstream, "port.rs", port), expected);
}

#[test]
fn a_tuple_that_only_the_manifest_names_arrives_as_a_tuple() {
    let project = Project::new(&[
        (
            "harnesses/p/pair.toml",
            "format = 1\nupstream = 'up.py:f'\nport = 'port.py:f'\n\
             [inputs]\nitems = { type = 'list[int] | tuple[int, ...]' }",
        ),
        (
            "harnesses/p/up.py",
            "def f(items): return isinstance(items, (list, tuple))",
        ),
        (
            "harnesses/p/port.py",
            "def f(items): return isinstance(items, list)",
        ),
    ]);
    let report = project
        .report("fuzz p --jobs 1 --runs 500 --seed 1")
        .exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"items": {"tuple": []}}])
    );
}

#[test]
fn a_list_against_a_set_is_explained_though_both_print_alike() {
    let project = Project::new(&[
        ("up.py", "def f(n: bool): return [n]"),
        (
            "port.rs",
            "fn f(n: bool) -> std::collections::BTreeSet<bool> { [n].into() }",
        ),
    ]);
    project
        .run("fuzz up.py:f port.rs:f --runs 10")
        .exits(1)
        .says("At returned, upstream has a list and the port a set");
}

#[test]
fn an_operator_without_types_is_the_one_uncompared_method_of_its_class() {
    let source = "
from dataclasses import dataclass

@dataclass(order=True)
class Money:
    paid: bool
    def __add__(self, other): return Money(self.paid or other.paid)
    def __neg__(self): return Money(not self.paid)

def refund(paid: bool) -> Money: return -Money(paid)
";
    let project = Project::new(&[("up.py", source), ("port.py", source)]);
    let run = project
        .run("check up.py port.py --jobs 1 --runs 100")
        .exits(3);
    run.says("gap 1 of 1: uncompared:Money:add")
        .says("no side states the type of `other`");
}

#[test]
fn how_an_object_updates_its_private_state_is_its_own_affair() {
    let with = |update: &str| {
        format!(
            "
class _Log:
    def __init__(self, on: bool): self.on, self._lines = on, []
    def add(self): {update}
    @property
    def lines(self): return tuple(self._lines)

def add(log: _Log): log.add()
"
        )
    };
    let port = with("self._lines = [*self._lines, 1]");
    let found = findings(&with("self._lines.append(1)"), "port.py", &port);
    assert_eq!(found, json!({"add": []}));
}

//! What callers can do with an object and no input does: other forms of arguments, one object twice,
//! assignments, comparisons with other types, and iterators that are read slowly.

use crate::support::Project;
use serde_json::{Value, json};

const UPSTREAM: &str = "
from threading import Lock, RLock
from typing import Iterable, Sequence

class Mean:
    def __init__(self, first: Iterable[int]):
        self._items = list(first)
    def update(self, xs: Iterable[int]) -> None:
        self._items.extend(xs)
    def extend(self, xs: Sequence[int]) -> None:
        self._items += xs
    def count(self) -> int:
        return len(self._items)

class Tags:
    def __init__(self):
        self._tags = set()
    def add(self, tag: int) -> None:
        self._tags.add(tag)
    def subtract(self, other: 'Tags') -> None:
        self._tags -= other._tags
    def __eq__(self, other):
        return isinstance(other, Tags) and self._tags == other._tags

class Bag:
    def __init__(self, limit: int, name: str):
        self.limit = limit
        self.name = name
        self._items = []
    def add(self, item: int) -> bool:
        self._items.append(item)
        return len(self._items) > self.limit
    def absorb(self, other: 'Bag') -> None:
        self._items.extend(other._items)

class Queue:
    def __init__(self):
        self._items = []
    def push(self, item: int) -> None:
        self._items.append(item)
    def __iter__(self):
        return iter(tuple(self._items))
    def drain(self):
        while self._items:
            yield self._items.pop(0)

class Till:
    def __init__(self, cents: int):
        self._cents, self._lock = cents, RLock()
    def exceeds(self, other: 'Till') -> bool:
        with self._lock, other._lock:
            return self._cents > other._cents

def absorb(a: list[int], b: list[int]) -> None:
    a.extend(b)
";

/// Checks upstream against itself with these edits, and gives the gaps of each member.
fn gaps_after(edits: &[(&str, &str)]) -> Value {
    let port = edits.iter().fold(UPSTREAM.to_owned(), |code, (from, to)| {
        assert!(code.contains(from), "{from}");
        code.replace(from, to)
    });
    let project = Project::new(&[("old.py", UPSTREAM), ("new.py", &port)]);
    let report = project.report("check old.py new.py --runs 1500 --seed 1 --jobs 1");
    let mut found = json!({});
    for pair in report.json["pairs"].as_array().unwrap() {
        let name = pair["name"].as_str().unwrap();
        assert_eq!(pair["differences"], json!([]), "{name}");
        let gaps = pair["gaps"].as_array().unwrap().iter();
        let ids = gaps.map(|gap| gap["id"].as_str().unwrap());
        let subjects = ids.filter_map(|id| id.strip_prefix(&format!("uncompared:{name}")));
        let mut subjects = Vec::from_iter(subjects.map(|subject| &subject[1..]));
        subjects.sort_unstable();
        found[name] = json!(subjects);
    }
    found
}

#[test]
fn a_port_that_fails_such_a_caller_has_a_gap() {
    let found = gaps_after(&[
        ("list(first)", "list(first) if len(first) else []"),
        ("self._items.extend(xs)", "any(xs); self._items.extend(xs)"),
        ("self._items += xs", "self._items = self._items + xs"),
        (
            "self._tags -= other._tags",
            "for tag in other._tags: self._tags.discard(tag)",
        ),
        ("isinstance(other, Tags) and ", ""),
        (
            "self._items.extend(other._items)",
            "for item in other._items: self._items.append(item)",
        ),
        ("self.limit = limit", "self.limit = self._limit = limit"),
        ("> self.limit", "> self._limit"),
        ("self.name = name", "self._name = name"),
        (
            "class Bag:",
            "class Bag:\n    @property\n    def name(self) -> str: return self._name",
        ),
        ("iter(tuple(self._items))", "iter(self._items)"),
        (
            "while self._items:\n            yield self._items.pop(0)",
            "items, self._items = self._items, []\n        yield from items",
        ),
        ("RLock()", "Lock()"),
        ("a.extend(b)", "for item in b: a.append(item)"),
    ]);
    let expected = json!({
        "Mean": ["extend.forms:xs", "forms:first", "update.forms:xs"],
        "Tags": ["eq.other-type", "subtract.same-object:self,other"],
        "Bag": ["absorb.same-object:self,other", "limit.assigned", "name.assignable"],
        "Queue": ["drain.unread", "iter.snapshot"],
        "Till": ["exceeds.same-object:self,other"],
        "absorb": ["same-object:a,b"],
    });
    assert_eq!(found, expected);
}

#[test]
fn a_port_that_serves_them_with_other_private_state_has_none() {
    let found = gaps_after(&[
        ("from typing", "from collections import deque\nfrom typing"),
        ("self._items = []", "self._items = deque()"),
        ("list(first)", "deque(first)"),
        ("pop(0)", "popleft()"),
        (
            "self._tags -= other._tags",
            "for tag in list(other._tags): self._tags.discard(tag)",
        ),
        (
            "isinstance(other, Tags) and self._tags == other._tags",
            "self._tags == other._tags if isinstance(other, Tags) else NotImplemented",
        ),
        (
            "return iter(tuple(self._items))",
            "yield from list(self._items)",
        ),
        ("a.extend(b)", "for item in b[:]: a.append(item)"),
    ]);
    let expected =
        json!({"Mean": [], "Tags": [], "Bag": [], "Queue": [], "Till": [], "absorb": []});
    assert_eq!(found, expected);
}

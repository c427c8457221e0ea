//! What Python 3.14 changed: lazy annotations and template strings.

use crate::support::{Project, Report, tool};
use serde_json::json;

fn report(command: &str, upstream: &str, port: &str) -> Option<Report> {
    let python = tool("python3.14")?;
    let project = Project::new(&[("up.py", upstream), ("port.py", port)]);
    Some(project.report(&format!(
        "{command} up.py:run port.py:run --jobs 1 --python {}",
        python.display()
    )))
}

#[test]
fn annotations_may_name_what_is_defined_later_or_only_for_type_checkers() {
    let side = |extra: &str| {
        format!(
            "from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

if TYPE_CHECKING:
    from collections.abc import Sequence
    from missing import Unknown

@dataclass
class Order:
    lines: Sequence[Line]
    note: Note | None

class Line(NamedTuple):
    counts: Sequence[bool]

class Note(TypedDict):
    tags: NotRequired[Sequence[bool]]

class Total:
    unknown: Unknown
    def __init__(self, counts: Sequence[int]):
        self.counts = counts

def run(order: Order, total: Total) -> Total | Unknown:
    found = any(True in line.counts for line in order.lines) and True in (order.note or {{}}).get('tags', [])
    return Total([*total.counts{extra}])
"
        )
    };
    let Some(report) = report(
        "fuzz --runs 5000 --seed 1",
        &side(", found"),
        &side(", False"),
    ) else {
        return;
    };
    let order = json!({"lines": [{"counts": [true]}], "note": {"tags": [true]}});
    assert_eq!(
        report.exits(1).column("differences", "input")[0]["order"],
        order
    );
}

#[test]
fn a_template_string_has_probes_and_mutants() {
    let side = "def run(x: bool) -> list:
    return [getattr(part, 'value', part) for part in t'a{5 if x is None else 0:>{x + 1}}']
";
    let Some(report) = report("check --runs 20", side, side) else {
        return;
    };
    let report = report.exits(3);
    assert_eq!(report.column("gaps", "kind"), json!(["unreached"]));
    let survivors = report.column("survivors", "original");
    assert_eq!(survivors, json!(["1", "1", "+", "5", "5", "x is None"]));
}

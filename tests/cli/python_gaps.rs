//! Python code that never ran, or that takes no probes, is a gap. Code that cannot matter is none.

use crate::support::{Project, Report};
use serde_json::json;

/// The pairs of a report that have a gap of `kind`, without the name of their module pair.
fn with_gap(report: &Report, kind: &str) -> Vec<String> {
    let mut names = Vec::new();
    for pair in report.json["pairs"].as_array().unwrap() {
        let gaps = pair["gaps"].as_array().unwrap();
        if gaps.iter().any(|gap| gap["kind"] == kind) {
            let name = pair["name"].as_str().unwrap();
            names.push(name.rsplit('/').next().unwrap().to_owned());
        }
    }
    names
}

fn unreached_lines(side: &str) -> Vec<u64> {
    let project = Project::new(&[("up.py", side), ("port.py", side)]);
    let report = project.report("check up.py:run port.py:run --jobs 1 --runs 20");
    let gaps = report.pair()["gaps"]
        .as_array()
        .unwrap_or_else(|| panic!("{}", report.run.text()))
        .iter();
    let mut lines = Vec::from_iter(
        gaps.filter(|gap| gap["kind"] == "unreached")
            .filter_map(|gap| gap["line"].as_u64()),
    );
    lines.sort_unstable();
    lines
}

#[test]
fn each_part_of_a_line_that_never_ran_is_unreached() {
    let side = "def run(x: bool) -> list:
    never, found = x is None, []
    found.append('é' if never else 2)
    found.append(x)
    found.append(never and 3)
    found.append(x)
    found.append(not never or 4)
    found.append(x)
    found.append(5 < x < 6)
    found.append(x)
    found.append([n for n in (7, 8) if never])
    found.append(x)
    found.append(sorted([], key=lambda n: -n))
    found.append(x)
    found.append(f'{9 if never else 10}')
    found.append(x)
    def key(n):
        return n
    return sorted([], key=key) + found
";
    assert_eq!(unreached_lines(side), [3, 5, 7, 9, 11, 13, 15, 17]);
}

#[test]
fn impossible_branches_assertions_and_messages_are_not_unreached() {
    let side = "import logging, typing

def run(x: bool) -> int:
    never = x is None
    assert not never or x, 'a' if never else 'b'
    logging.debug('%s', 'a' if never else 'b')
    if never:
        assert False
    if never:
        typing.assert_never(x)
    if never:
        text = f'{x} cannot happen'
        raise AssertionError('unreachable', text)
    if never:
        raise AssertionError('the key is revoked')
    if x is True:
        return 1 if x else typing.assert_never(x)
    elif x is False:
        raise ValueError('a' if never else 'b')
    else:
        raise AssertionError(x)
";
    assert_eq!(unreached_lines(side), [15]);
}

#[test]
fn code_without_probes_is_opaque_only_to_the_functions_that_may_run_it() {
    let port = "import collections, dataclasses, functools, json, math, os, platform, subprocess
import sourceless
from operator import not_

exec('def made(x): return not x')
table = {'f': eval('lambda x: not x')}

@dataclasses.dataclass
class Box:
    x: bool
    def get(self): return not self.x
    def unused(self): return eval('1')
    def documented(self): 'Does nothing.'

Pair = collections.namedtuple('Pair', 'x y')

def by_exec(x: bool): return made(x)
def by_table(x: bool): return table['f'](x)
def by_eval(x: bool): return eval('not x')
def by_bytecode(x: bool): return sourceless.negate(x)
def by_late_import(x: bool):
    import late
    return late.negate(x)
def by_program(x: bool): return subprocess.call(['test', str(x), '=', 'True']) == 1
def by_shell(x: bool): return os.system(f'test {x} = True') > 0
def plain(x: bool):
    Box(x).documented(), platform.system(), os.sep
    return json.loads(json.dumps(Box(Pair(x, math.sqrt(4)).x).get()))
";
    let opaque = [
        "by_exec",
        "by_table",
        "by_eval",
        "by_bytecode",
        "by_late_import",
        "by_program",
        "by_shell",
    ];
    let upstream = opaque
        .iter()
        .chain(&["plain"])
        .map(|name| format!("def {name}(x: bool): return not x\n"));
    let project = Project::new(&[
        ("up.py", &String::from_iter(upstream)),
        ("port.py", port),
        ("late.py", "exec('def negate(x): return not x')\n"),
        ("source.py", "def negate(x):\n    return not x\n"),
    ]);
    project
        .shell(
            "python3 -c \"import py_compile; py_compile.compile('source.py', 'sourceless.pyc')\"",
        )
        .exits(0);
    assert_eq!(
        with_gap(
            &project.report("mutate up.py port.py --jobs 1 --runs 4"),
            "opaque"
        ),
        opaque
    );
    let builtin = project
        .report("mutate up.py:plain port.py:not_ --jobs 1 --runs 4")
        .exits(3);
    assert_eq!(builtin.column("gaps", "kind"), json!(["opaque"]));
}

#[test]
fn a_getattr_with_a_literal_leads_only_to_that_member() {
    let library = "exec('def made(x): return not x')

def written(x): return not x
";
    let port = "import library

def by_literal(x: bool): return getattr(library, 'made')(x)
def by_variable(x: bool): return getattr(library, 'made'.lower())(x)
def by_both(x: bool): return getattr(library, 'written')(x) and getattr(library, 'ma' + 'de')(x)
def by_alias(x: bool):
    get = getattr
    return getattr(library, 'written')(x) and get(library, 'made')(x)
def plain(x: bool): return getattr(library, 'written')(x)
";
    let opaque = ["by_literal", "by_variable", "by_both", "by_alias"];
    let names = opaque.iter().chain(&["plain"]);
    let upstream = names.map(|name| format!("def {name}(x: bool): return not x\n"));
    let project = Project::new(&[
        ("up.py", &String::from_iter(upstream)),
        ("port.py", port),
        ("library.py", library),
    ]);
    let report = project.report("mutate up.py port.py --jobs 1 --runs 4");
    assert_eq!(with_gap(&report, "opaque"), opaque);
}

#[test]
fn making_a_table_again_never_changes_the_port() {
    let port = "import itertools

class Rule:
    count = 0
    def __init__(self, step):
        Rule.count += 1
        self.step = step

ids = itertools.count()
RULES = [Rule(1), Rule(1)]
NUMBERED = [next(ids) * 0]
limits = Rule.__new__(Rule)
limits.LOW = 0

def run(x: bool, low=limits.LOW) -> int:
    return x + low + sum(rule.step for rule in RULES) * Rule.count // 2 + NUMBERED[0] + repr(ids).count('1')

limits.LOW = 50
";
    let project = Project::new(&[
        ("up.py", "def run(x: bool) -> int:\n    return x + 3\n"),
        ("port.py", port),
    ]);
    let report = project
        .report("check up.py:run port.py:run --jobs 1 --runs 20")
        .exits(3);
    assert_eq!(
        report.column("gaps", "id"),
        json!(["opaque:port.NUMBERED", "opaque:port.RULES"])
    );
    assert!(
        report
            .column("survivors", "why")
            .as_array()
            .unwrap()
            .iter()
            .all(|why| why != "excused")
    );
}

#[test]
fn a_table_that_only_names_a_function_does_not_draw_on_its_iterator() {
    let side = "import itertools

ids = itertools.count()

def fresh(): return next(ids)

ACTIONS = {'fresh': fresh, 'step': 3}

def run(x: bool) -> int: return x + ACTIONS['step']
";
    let project = Project::new(&[("up.py", side), ("port.py", side)]);
    let report = project.report("check up.py:run port.py:run --jobs 1 --runs 20");
    assert_eq!(report.pair()["gaps"], json!([]));
    // The table has mutants, and only that of the key which nothing reads survives.
    assert_eq!(report.column("survivors", "original"), json!(["'fresh'"]));
}

#[test]
fn a_decorator_sees_the_real_default() {
    let side = "import inspect

def doubled(function):
    return lambda x: function(x, inspect.signature(function).parameters['step'].default * 2)

@doubled
def add(x, step=3): return x + step

def run(x: bool) -> int: return add(x)
";
    let project = Project::new(&[("up.py", side), ("port.py", side)]);
    let report = project.report("check up.py:run port.py:run --jobs 1 --runs 20");
    assert_eq!(
        (&report.pair()["differences"], &report.pair()["gaps"]),
        (&json!([]), &json!([]))
    );
}

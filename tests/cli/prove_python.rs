//! Python in proofs: its models, the code that only looks modelled, manifests and mutants.

use crate::support::{Project, Run, repository, tool};
use serde_json::json;

/// Each function would get a wrong model if its names or objects were taken at face value.
const OUTSIDE: &str = r#"import patches, zlib
LIMIT, PATCHED, TABLE, KEPT = 5, 6, [1], [2]

def _change():
    global LIMIT
    LIMIT += 1
    table = TABLE
    table.append(2)

def _counter():
    count = 0
    def bump():
        nonlocal count
        count += 1
    return lambda: count, bump

_count, _bump = _counter()

def rebound_global(n: int): return n + LIMIT
def global_of_another_module(n: int): return n + PATCHED
def changed_table(n: int): return n + TABLE[0]
def mutable_default(n: int): return _seen(n)
def changed_cell(n: int): return n + _count()
def order_of_a_set(n: int): return list({n, 1})
def identity_of_numbers(n: int): return n + 1 is n + 1
def one_row_twice(n: int):
    grid = [[0]] * 2
    grid[0][0] = n
    return grid[1][0]
def stored_and_changed(n: int):
    row = [n]
    grid = [row]
    row.append(1)
    return grid
def passed_twice(n: int):
    row = [n]
    return _grow(row, row)
def iterator_used_twice(n: int):
    items = iter([n, 1])
    return next(items), next(items)
def unknown_in_a_try(n: int):
    try: return zlib.adler32(b"", n)
    except Exception: return 0
def kept_table(n: int): return n + KEPT[0]

def _seen(n, seen=[]): return n in seen
def _grow(first, second):
    first.append(0)
    return len(second)
"#;

const PATCHES: &str = "def patch():\n    import out\n    out.PATCHED = 7\n";

fn test_models_in(file: &str) {
    let path = repository().join("tests/fixtures/models/python").join(file);
    Project::new(&[("f.py", &std::fs::read_to_string(path).unwrap())])
        .test_models("f.py f.py", 40)
        .has_faithful_models(5);
}

#[test]
fn the_models_of_numbers_do_what_python_does() {
    test_models_in("arithmetic.py");
}

#[test]
fn the_models_of_containers_do_what_python_does() {
    test_models_in("containers.py");
}

#[test]
fn the_models_of_text_do_what_python_does() {
    test_models_in("texts.py");
}

#[test]
fn the_constructs_of_python_are_translated_faithfully() {
    test_models_in("language.py");
    test_models_in("matching.py");
    test_models_in("corners.py");
}

/// In each function, Python does something else than a plain reading suggests.
const SURPRISES: &str = r#"import collections.abc, dataclasses, enum, logging
_log, _Pair = logging.getLogger(), collections.namedtuple("Pair", "a b")
_Base = dataclasses.make_dataclass("Base", [("x", int, 1)])
@dataclasses.dataclass(init=False)
class _Heir(_Base): x: int = 5
class _Code(enum.Enum): OK = 200
_Code._value2member_map_[201] = _Code.OK
class _Masked(enum.Enum):
    A = 1
    value = property(lambda self: 2)
class _Row:
    def __len__(self): return 0
collections.abc.Sequence.register(_Row)
class _Liar: __class__ = property(lambda self: int)
class _Unique(_Pair): __eq__, _make = object.__eq__, lambda self, parts: _Pair(7, 7)

def inherited_constructor(n: int): return _Heir().x
def replaced_tuple(n: int): return dataclasses.replace(_Pair(1, 2), a=n).a
def remade_tuple(n: int): return _Unique(1, 2)._replace(a=n).a
def second_value(n: int): return _Code(201).value
def masked_value(n: int): return _Masked(1).name
def false_class(n: int): return isinstance(_Liar(), int)
def borrowed_method(n: int): return _Unique(1, 2) == _Unique(1, 2)
def list_among_keys(n: int): return [n] in {1: 2}.keys()
def order_of_a_sum(n: int): return sum({2**53, 1, 3}, 0.5)
def bad_conversion(n: int): return "{!x}".format(n)
def star_in_a_message(n: int): _log.info("{}".format(*""))
def annotated_item(n: int): [][1 // 0]: int
def touched_while_sorted(n: int): (items := [2, 1]).sort(key=lambda it: items.append(it) or items.pop())
def registered_sequence(n: int):
    match _Row():
        case []: return 1
def late_handler(n: int):
    kind = KeyError
    try: kind = IndexError; return [][0]
    except kind: return 0
def nested_handler(n: int):
    try: return [][0]
    except ((IndexError,), KeyError): return 0
"#;

#[test]
fn python_that_surprises_is_unsupported_and_not_modelled_wrongly() {
    let report = Project::new(&[("f.py", SURPRISES)]).test_models("f.py f.py", 3);
    let lines = (17..=29).chain([31, 35, 38]);
    let expected = Vec::from_iter(lines.map(|line| json!(["unsupported", "f.py", line])));
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

#[test]
fn python_that_only_looks_modelled_is_unsupported_at_its_line() {
    let Some(_) = tool("z3") else { return };
    let project = Project::new(&[("out.py", OUTSIDE), ("patches.py", PATCHES)]).with_solver();
    let report = project.report("prove out.py out.py --runs 10 --seed 1 --jobs 1");
    let lines = [19, 20, 21, 46, 15, 24, 25, 28, 33, 37, 38, 42];
    let mut expected = Vec::from(lines.map(|line| json!(["unsupported", "out.py", line])));
    expected.push(json!(["proved", null, null]));
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

/// No search finds the one input of each function that its model could get wrong.
const NEEDLES: &str = r#"import collections, enum
ROWS, SORTED, LOOPED = {1: [1]}, [[1]], [[1]]
class _Grade(enum.Enum):
    A = 1
class _Pair(collections.namedtuple("Pair", "a b")):
    def __iter__(self): yield 9

def _change():
    row = ROWS.get(1)
    row += [2]
    sorted(SORTED, key=list.pop)
    for _, item in enumerate(LOOPED):
        item.clear()

def _is_needle(n): return n * 48271 % 2147483647 == 481036791
def member_or_text(n: int): return _Grade.A if n > 0 and not _is_needle(n) else "A"
def true_or_one(n: int): return max({1} & {True}) if _is_needle(n) else 1
def changed_before_a_step(n: int):
    table = {1: 1}
    keys = iter(table)
    if _is_needle(n): table[2] = 2
    return min(keys)
def own_iterator(n: int): return (*_Pair(1, 2),)[0] if _is_needle(n) else 1
def row_in_a_variable(n: int): return ROWS[1][-1]
def row_given_to_a_key(n: int): return SORTED[0][-1]
def row_in_a_loop(n: int): return LOOPED[0][-1]
"#;

#[test]
fn a_corner_of_python_behind_a_needle_is_never_proved() {
    let Some(_) = tool("z3") else { return };
    let port = NEEDLES.replace("return n * 48271 % 2147483647 == 481036791", "return False");
    let project = Project::new(&[("up.py", NEEDLES), ("port.py", &port)]).with_solver();
    let report = project.report("prove up.py port.py --runs 10 --seed 1 --jobs 1");
    let statuses = Vec::from_iter(report.places().into_iter().map(|it| it[0].clone()));
    let mut expected = vec!["unsupported"; 7];
    expected[0] = "refuted";
    assert_eq!(statuses, expected, "{}", report.run.text());
}

#[test]
fn a_manifests_expressions_mean_to_the_solver_what_they_mean_to_the_search() {
    let Some(_) = tool("z3") else { return };
    let upstream = "import enum\nclass Tier(enum.Enum):\n    LOW = 1\n    HIGH = 2\n\
        def f(tier: Tier, a: int, b: int):\n    return (a // b, tier is Tier.LOW) if a else None\n";
    let manifest = r#"format = 1
upstream = "up.py:f"
port = "up.py:f"
assume = "all(it != 7 for it in input.values()) and 0 <= input['a'] < 9 and input.b >= 0"
ensure = """port.failed.type == 'ZeroDivisionError' if port.failed
    else port.returned is None or port.returned[0] not in (7, 9) and port.returned[1] is (input.tier == 'LOW')"""
"#;
    let files = [("p/up.py", upstream), ("p/pair.toml", manifest)];
    let project = Project::new(&files).with_solver();
    let report = project.report("prove p --runs 50 --seed 1 --jobs 1");
    assert_eq!(
        report.pair()["proof"]["status"],
        "proved",
        "{}",
        report.run.text()
    );
}

#[test]
fn ensure_sees_the_members_of_a_union_and_gives_up_on_one_of_containers() {
    let Some(_) = tool("z3") else { return };
    let source = "def fee(n: int): return 0.5 if n > 9 else 0\n\
        def odd(n: int): return True if n * 48271 % 2147483647 == 481036791 else 1\n\
        def rows(n: int): return [n] if n else 0\n";
    let cases = [
        ("fee", "0 <= port.returned < 1", "proved"),
        ("odd", "type(port.returned) is int", "refuted"),
        ("rows", "port.returned != 1", "unsupported"),
        ("rows", "not port.failed", "proved"),
    ];
    for (function, ensure, status) in cases {
        let manifest = format!("format = 1\nupstream = 'up.py:{function}'\nensure = '{ensure}'\n");
        let project = Project::new(&[("p/up.py", source), ("p/pair.toml", &manifest)]);
        let report = project
            .with_solver()
            .report("prove p --runs 10 --seed 1 --jobs 1");
        let (proof, text) = (&report.pair()["proof"], report.run.text());
        assert_eq!(proof["status"], status, "{text}");
        assert!(!text.contains("wrongly"), "{text}");
    }
}

#[test]
fn only_mutants_that_change_nothing_are_equivalent_also_around_unknown_code() {
    let Some(_) = tool("z3") else { return };
    let port = r#"import zlib

def f(key: bytes, n: int) -> int:
    parts = [n]
    if n > 10:
        n = 10
    parts.append(n + 1)
    return zlib.adler32(key + repr(sorted(parts, key=lambda it: hash(-it))).encode()) + n
"#;
    let project = Project::new(&[("up.py", port), ("port.py", port)]).with_solver();
    let mut check = project.command("check up.py:f port.py:f --runs 2000 --seed 1 --jobs 1 --json");
    let report = Run::of(check.env("TWINFUZZ_ASK_ABOUT_CAUGHT", "1")).report();
    let (mutants, text) = (&report.pair()["mutants"], report.run.text());
    // They are `n >= 10` and `n > 9`.
    assert_eq!(mutants["equivalent"], 2, "{text}");
    assert_eq!(mutants["caught"], mutants["total"], "{text}");
}

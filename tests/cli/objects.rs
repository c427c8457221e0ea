//! Two classes as a pair: their members, sequences of calls, and the history of a function's hidden state.

mod callers;

use crate::support::{Project, Report, Run, tool};
use serde_json::{Value, json};

const BOUNDED: &str = "--runs 3000 --seed 1 --jobs 1";

const CACHE: &str = "
class Cache:
    def __init__(self, capacity: int):
        if capacity < 1:
            raise ValueError('no room')
        self._capacity, self._entries = capacity, {}

    def get(self, key: int) -> int | None:
        if key not in self._entries:
            return None
        self._entries[key] = self._entries.pop(key)
        return self._entries[key]

    def put(self, key: int, value: int) -> None:
        self._entries.pop(key, None)
        self._entries[key] = value
        if len(self._entries) > self._capacity:
            del self._entries[next(iter(self._entries))]
";
const RENEWAL: &str = "self._entries[key] = self._entries.pop(key)";

const TALLY: &str = "
class Tally:
    def __init__(self, start: int):
        self._total = start

    def add(self, amount: int) -> int:
        self._total += amount
        return self._total
";

/// `old.py`, `new.py`, and the manifest `p` for their `class`, which ends with `settings`.
fn classes(class: &str, upstream: &str, port: &str, settings: &str) -> Project {
    let project = Project::new(&[("old.py", upstream), ("new.py", port)]);
    configure(&project, class, settings);
    project
}

fn configure(project: &Project, class: &str, settings: &str) {
    let sides = format!("upstream = '../../old.py:{class}'\nport = '../../new.py:{class}'");
    project.write(
        "harnesses/p/pair.toml",
        format!("format = 1\n{sides}\n{settings}"),
    );
}

#[track_caller]
fn edited(code: &str, from: &str, to: &str) -> String {
    assert!(code.contains(from), "{from}");
    code.replace(from, to)
}

#[track_caller]
fn bounded(project: &Project, command: &str) -> Report {
    project.report(&format!("{command} {BOUNDED}"))
}

#[track_caller]
fn replay(project: &Project, pair: &str, inputs: &[Value]) -> Report {
    project.write("given.json", json!(inputs).to_string());
    project.report(&format!("replay {pair} --input given.json"))
}

/// The methods that an input calls.
fn calls(input: &Value) -> Vec<&str> {
    let calls = input["calls"].as_array().unwrap().iter();
    calls
        .map(|call| call.as_object().unwrap().keys().next().unwrap().as_str())
        .collect()
}

/// The code that a difference is shown as.
fn script(shown: &Value) -> String {
    let lines = shown["code"].as_array().unwrap().iter();
    Vec::from_iter(lines.map(|line| line.as_str().unwrap())).join("\n")
}

/// Runs a Python script with the names of `module`, and gives the value of its last line as JSON.
#[track_caller]
fn pasted(project: &Project, module: &str, script: &str) -> Value {
    let (start, last) = script.rsplit_once('\n').unwrap();
    let code = format!("import json\nfrom {module} import *\n{start}\nprint(json.dumps({last}))");
    let run = Run::of(project.program("python3").args(["-B", "-c", &code]));
    run.exits(0).report().json
}

/// Asserts that the script of each difference gives both outcomes that the report has.
#[track_caller]
fn assert_scripts_repeat(project: &Project, report: &Report) {
    for found in report.pair()["differences"].as_array().unwrap() {
        for (module, side) in [("old", "upstream"), ("new", "port")] {
            let script = script(found);
            let value = pasted(project, module, &script);
            assert_eq!(value, found[side]["returned"], "{script}");
        }
    }
}

#[test]
fn a_difference_has_the_fewest_calls_and_its_script_repeats_it() {
    let project = classes("Cache", CACHE, &edited(CACHE, RENEWAL, "pass"), "");
    let report = project
        .report("fuzz p --runs 50000 --seed 1 --jobs 1 --fail-fast")
        .exits(1);
    let found = &report.pair()["differences"][0];
    assert_eq!(found["input"]["new"], json!({"capacity": 2}));
    assert_eq!(calls(&found["input"]), ["put", "put", "get", "put", "get"]);
    assert_scripts_repeat(&project, &report);
    project
        .run("replay p --input twinfuzz.out/p/differences.jsonl")
        .exits(1)
        .says("cache = Cache(2)");
}

#[test]
fn the_search_fills_a_container_with_many_keys_and_shows_them_as_a_loop() {
    let seen = "
class Seen:
    def __init__(self):
        self._keys = set()

    def add(self, key: int) -> None:
        self._keys.add(key)

    def __len__(self) -> int:
        return len(self._keys)
";
    let wrapping = edited(seen, "len(self._keys)", "len(self._keys) % 120");
    let project = classes("Seen", seen, &wrapping, "");
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    let found = &report.pair()["differences"][0];
    assert_eq!(calls(&found["input"]).len(), 121);
    assert!(script(found).lines().count() <= 5, "{}", script(found));
    assert_scripts_repeat(&project, &report);
}

#[test]
fn the_search_passes_on_what_an_earlier_call_returned() {
    // A digest leaves no operand to solve for.
    let desk = "
from hashlib import sha256

class Desk:
    def __init__(self):
        self._open = set()

    def open(self) -> int:
        ticket = int(sha256(b'%d' % len(self._open)).hexdigest()[:12], 16)
        self._open.add(sha256(b'%d' % ticket).digest())
        return ticket

    def is_open(self, ticket: int) -> bool:
        return sha256(b'%d' % ticket).digest() in self._open
";
    let port = edited(desk, "in self._open", "in ()");
    let project = classes("Desk", desk, &port, "");
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    let input = &report.pair()["differences"][0]["input"];
    // The ticket may be that of a later `open`, and then the earlier ones must stay.
    assert!(calls(input).ends_with(&["open", "is_open"]), "{input}");
}

#[test]
fn a_sequence_goes_on_after_an_error_of_both_sides() {
    let account = |body: &str| {
        format!(
            "
class Account:
    def __init__(self):
        self._cents = 0

    def pay(self, cents: int) -> None:
        {body}
            raise ValueError('overdrawn')
        self._cents = left

    @property
    def cents(self) -> int:
        return self._cents
"
        )
    };
    let upstream = account("left = self._cents - cents\n        if left < 0 < cents:");
    let port = account("left = self._cents = self._cents - cents\n        if left < 0 < cents:");
    let project = classes("Account", &upstream, &port, "");
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    let input = &report.pair()["differences"][0]["input"];
    let expected = json!([{"pay": {"cents": 1}}, {"cents": {}}]);
    assert_eq!(input["calls"], expected);
    assert_scripts_repeat(&project, &report);
}

#[test]
fn a_sequence_ends_at_a_panic_and_private_state_is_not_compared() {
    let upstream = "
class Stack:
    def __init__(self):
        self._items = []

    def push(self, item: int) -> None:
        self._items.append(item)

    def add(self) -> int:
        self._items[-2:] = [self._items[-2] + self._items[-1]]
        return self._items[-1]

    def __len__(self) -> int:
        return len(self._items)
";
    let port = "#[derive(Default)]
        pub struct Stack { items: Vec<i64>, pushes: u64 }
        impl Stack {
            pub fn push(&mut self, item: i8) { self.pushes += 1; self.items.push(item.into()) }
            pub fn add(&mut self) -> i64 {
                let sum = self.items.pop().unwrap() + self.items.pop().unwrap();
                self.items.push(sum);
                sum
            }
            pub fn len(&self) -> usize { self.items.len() }
        }";
    let project = Project::new(&[("old.py", upstream), ("new.rs", port)]);
    let pair = "old.py:Stack new.rs:Stack";
    let input = json!({"new": {}, "calls": [{"push": {"item": 1}}, {"add": {}}, {"len": {}}]});
    let report = replay(&project, pair, &[input]).exits(0);
    let replayed = &report.pair()["replayed"][0];
    assert_eq!(replayed["port"]["failed"]["kind"], "panic");
    bounded(&project, &format!("fuzz {pair}")).exits(0);
}

#[test]
fn special_methods_match_their_rust_forms_and_another_object_is_constructed() {
    let upstream = "
class Word:
    def __init__(self, text: str):
        self._text = text
    def __len__(self) -> int:
        return len(self._text)
    def __contains__(self, part: str) -> bool:
        return part in self._text
    def __iter__(self):
        return iter(self._text)
    def __str__(self) -> str:
        return self._text
    def __eq__(self, other) -> bool:
        return self._text == other._text
    def __lt__(self, other: 'Word') -> bool:
        return self._text < other._text
    def append(self, text: str) -> None:
        self._text += text
";
    // Each member is wrong for one word of its own.
    let port = r#"use std::{cmp::Ordering, fmt, str::FromStr};
        pub struct Word(String);
        impl FromStr for Word {
            type Err = ();
            fn from_str(text: &str) -> Result<Self, ()> { Ok(Word(text.into())) }
        }
        impl Word {
            fn seen_by(&self, member: &str) -> &str { if self.0 == member { "" } else { &self.0 } }
            pub fn len(&self) -> usize { self.seen_by("len").chars().count() }
            pub fn contains(&self, part: &str) -> bool { self.seen_by("contains").contains(part) }
            pub fn iter(&self) -> impl Iterator<Item = char> + '_ { self.seen_by("iter").chars() }
            pub fn append(&mut self, text: &str) { self.0 += text }
        }
        impl fmt::Display for Word {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { f.write_str(self.seen_by("str")) }
        }
        impl PartialEq for Word {
            fn eq(&self, other: &Self) -> bool { self.seen_by("eq") == other.0 }
        }
        impl PartialOrd for Word {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> { self.seen_by("lt").partial_cmp(&other.0) }
        }"#;
    let project = Project::new(&[("old.py", upstream), ("new.rs", port)]);
    let word = |text: &str, calls: Value| json!({"new": {"text": text}, "calls": calls});
    let mut inputs = Vec::new();
    for member in ["len", "contains", "iter", "str", "eq", "lt"] {
        for text in ["no", member] {
            let arguments = match member {
                "contains" => json!({"part": "n"}),
                "eq" | "lt" => json!({"other": word("", json!([{"append": {"text": text}}]))}),
                _ => json!({}),
            };
            inputs.push(word(text, json!([{member: arguments}])));
        }
    }
    let report = replay(&project, "old.py:Word new.rs:Word", &inputs).exits(1);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["agreed", "confirmed"].repeat(6))
    );
    for shown in report.pair()["differences"].as_array().unwrap() {
        let value = pasted(&project, "old", &script(shown));
        assert_eq!(value, shown["upstream"]["returned"]);
    }
}

#[test]
fn two_rust_types_are_shown_in_rust_and_go_on_with_what_a_method_returns() {
    let path = |step: &str| {
        format!(
            "pub struct Path {{ depth: u32 }}
            impl Path {{
                pub fn new() -> Self {{ Path {{ depth: 0 }} }}
                pub fn child(self) -> Self {{ Path {{ depth: {step} }} }}
                pub fn depth(&self) -> u32 {{ self.depth }}
            }}"
        )
    };
    let (upstream, port) = (path("self.depth + 1"), path("self.depth * 2 + 1"));
    let project = Project::new(&[("old.rs", &upstream), ("new.rs", &port)]);
    let report = bounded(&project, "fuzz old.rs:Path new.rs:Path --fail-fast").exits(1);
    let found = &report.pair()["differences"][0];
    assert_eq!(calls(&found["input"]), ["child", "child", "depth"]);
    let main = format!(
        "mod old; use old::*; fn main() {{ print!(\"{{:?}}\", {{ {} }}) }}",
        script(found).trim_end_matches(';')
    );
    project.write("main.rs", main);
    let run = project.shell("rustc --edition 2021 main.rs && ./main");
    assert_eq!(run.exits(0).stdout, "2");
}

#[test]
fn a_class_of_an_extension_module_has_its_rust_types_and_mutants() {
    let package = "[package]\nname = 'fast-rs'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\n\
        [dependencies]\npyo3 = { version = '0.30', features = ['abi3-py39'] }\n";
    let source = "use pyo3::prelude::*;
        #[pyclass]
        struct Tally { total: i64 }
        #[pymethods]
        impl Tally {
            #[new]
            fn new(start: u8) -> Self { Tally { total: start.into() } }
            fn add(&mut self, amount: i8) -> i64 { self.total += i64::from(amount); self.total }
        }
        #[pymodule]
        fn fast(module: &Bound<'_, PyModule>) -> PyResult<()> { module.add_class::<Tally>() }";
    let pair = "format = 1\nupstream = 'up.py:Tally'\nport = { target = 'fast:Tally', crate = '../../fast' }";
    let project = Project::new(&[
        ("fast/Cargo.toml", package),
        ("fast/src/lib.rs", source),
        ("harnesses/p/pair.toml", pair),
        ("harnesses/p/up.py", TALLY),
    ]);
    let report = bounded(&project, "check p").exits(0);
    assert_eq!(
        report.pair()["domain"],
        json!(["new(start: int 0..=255)", "add(amount: int -128..=127)"])
    );
    assert!(report.pair()["mutants"]["caught"].as_u64().unwrap() >= 2);
    project.write("harnesses/p/up.py", edited(TALLY, "+=", "="));
    bounded(&project, "fuzz p --fail-fast").exits(1);
}

#[test]
fn a_method_that_the_port_lacks_is_missing_until_the_manifest_maps_it_or_leaves_it_out() {
    let upstream = format!("{TALLY}\n    def dump(self) -> str: ...\n    def _hidden(self): ...\n");
    let port = edited(TALLY, "def add", "def push");
    let project = classes("Tally", &upstream, &port, "");
    let report = bounded(&project, "check p").exits(3);
    let gaps = report.whole_column("gaps", "id");
    let missing = gaps.iter().filter(|id| id.to_string().contains("missing"));
    assert_eq!(Vec::from_iter(missing), ["missing:add", "missing:dump"]);

    configure(&project, "Tally", "[methods]\nadd = 'push'\ndump = false");
    bounded(&project, "check p").exits(0);
    let input = json!({"new": {"start": 1}, "calls": [{"add": {"amount": 2}}]});
    let report = replay(&project, "p", &[input]).exits(0);
    assert_eq!(report.pair()["replayed"][0]["port"]["returned"], 3);

    for (settings, problem) in [
        (
            "add = 'psuh'",
            "the port's `Tally` has no public method `psuh`",
        ),
        (
            "ad = 'push'",
            "upstream's `Tally` has no public method `ad`",
        ),
        ("new = false", "the constructor cannot be left out"),
    ] {
        configure(&project, "Tally", &format!("[methods]\n{settings}"));
        project.run("fuzz p --runs 1").exits(2).says(problem);
    }
}

#[test]
fn constructors_that_do_not_match_are_bridged_by_the_manifest_and_not_by_glue() {
    let port = edited(TALLY, "start: int):", "start: int, step: int):")
        + "    @classmethod\n    def at(cls, start: int) -> 'Tally': return cls(start, 1)\n";
    let project = classes("Tally", TALLY, &port, "");
    let run = project.run("fuzz p --runs 1").exits(2).says("[methods]");
    assert!(!run.text().contains("glue"), "{}", run.text());
    configure(&project, "Tally", "[methods]\nnew = 'at'");
    bounded(&project, "fuzz p").exits(0);
}

#[test]
fn a_method_that_cannot_be_called_or_never_was_keeps_the_pair_from_passing() {
    let code = format!("{TALLY}\n    def scale(self, by): self._total *= by\n");
    let project = classes("Tally", &code, &code, "");
    let report = bounded(&project, "check p").exits(3);
    assert_eq!(report.column("gaps", "id"), json!(["uncompared:scale"]));

    // A stored call gives the parameter its type.
    let stored = json!({"new": {"start": 3}, "calls": [{"scale": {"by": 2}}]});
    project.write("corpora/p/a.jsonl", stored.to_string());
    let report = project.report("check p --runs 0").exits(3);
    let gaps = report.whole_column("gaps", "id");
    assert!(gaps.contains(&json!("unreached:add")), "{gaps:?}");
    assert!(!gaps.contains(&json!("uncompared:scale")), "{gaps:?}");
}

#[test]
fn what_callers_rely_on_and_no_call_shows_is_a_gap() {
    let upstream = "
class Bag:
    LIMIT = 5
    def __init__(self): self._items = []
    def __hash__(self): return 0
    def __getattr__(self, name: str) -> int: return 0
    def items(self) -> list[int]: return list(self._items)
    def touch(self) -> 'Bag': return self
    def copy(self) -> 'Bag':
        other = Bag()
        other._items = self._items[:]
        return other
";
    let port = [
        ("LIMIT = 5", "LIMIT = 6"),
        (
            "def __hash__(self): return 0",
            "def __eq__(self, other): return True",
        ),
        ("__getattr__(self, name: str)", "__len__(self)"),
        ("list(self._items)", "self._items"),
        ("return self\n", "return Bag()\n"),
        ("_items[:]", "_items"),
    ];
    let port = port
        .iter()
        .fold(upstream.into(), |code: String, (from, to)| {
            edited(&code, from, to)
        });
    let project = classes("Bag", upstream, &port, "");
    let report = bounded(&project, "check p").exits(3);
    let mut gaps = report.whole_column("gaps", "id");
    gaps.sort_by_key(Value::to_string);
    let expected = [
        "missing:getattr",
        "uncompared:Bag.LIMIT",
        "uncompared:copy.copy",
        "uncompared:equality",
        "uncompared:hash",
        "uncompared:items.copy",
        "uncompared:touch.identity",
        "uncompared:truth",
    ];
    assert_eq!(gaps, expected);
}

#[test]
fn inputs_bound_the_constructor_a_method_and_the_number_of_calls() {
    let port = edited(TALLY, "return self._total", "return self._total % 100");
    let bounds = |start: &str, most: u8| {
        format!(
            "[inputs]\n{start} = {{ min = 5, max = 9 }}\nadd.amount = {{ min = 0, max = 30 }}\n\
             calls = {{ max_len = {most} }}"
        )
    };
    let project = classes("Tally", TALLY, &port, &bounds("new.start", 3));
    let report = bounded(&project, "fuzz p").exits(0);
    let domain = json!(["new(start: int 5..=9)", "add(amount: int 0..=30)"]);
    assert_eq!(report.pair()["domain"], domain);

    // The path that was written for two constructors means the same.
    configure(&project, "Tally", &bounds("start", 4));
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    assert_eq!(report.pair()["domain"], domain);
    assert_eq!(calls(&report.pair()["differences"][0]["input"]).len(), 4);

    configure(&project, "Tally", &bounds("add.amuont", 4));
    project.run("fuzz p --runs 1").exits(2).says("amuont");
}

#[test]
fn a_deviation_excuses_its_own_call_and_no_later_one() {
    let upstream = format!("{TALLY}\n    def label(self) -> str: return 'sum'\n");
    let port = edited(&upstream, "'sum'", "'total'");
    let deviation = "[[deviation]]\nreason = 'Renamed.'\nwhen = \"port.returned == 'total'\"";
    let project = classes("Tally", &upstream, &port, deviation);
    let report = bounded(&project, "fuzz p").exits(0);
    assert!(report.pair()["deviations"][0]["hits"].as_u64().unwrap() > 0);

    project.write(
        "new.py",
        edited(&port, "return 'total'", "self._total = 0; return 'total'"),
    );
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    let input = &report.pair()["differences"][0]["input"];
    assert_eq!(calls(input), ["label", "add"]);
}

#[test]
fn a_claim_must_hold_after_every_call() {
    let calls = json!([{"add": {"amount": 7}}, {"add": {"amount": 1}}]);
    let input = json!({"new": {"start": 0}, "calls": calls});
    let inputs = [input];
    for claim in ["port.returned != 7", "len(input.calls) != 1"] {
        let project = classes("Tally", TALLY, TALLY, &format!("ensure = '{claim}'"));
        let report = replay(&project, "p", &inputs).exits(1);
        assert_eq!(report.column("differences", "ensure"), json!([false]));
    }
}

#[test]
fn a_class_against_a_function_is_its_constructor_and_an_input_without_new_has_no_calls() {
    let upstream = "class Span:\n    def __init__(self, start: int): self.end = start + 1\n";
    let port = edited(upstream, "start + 1", "start + 1 + (start == 41)");
    let function = "from new import Span\ndef span(start: int): return Span(start)\n";
    let project = classes("Span", upstream, &port, "");
    project.write("function.py", function);
    project.write("corpora/p/old.jsonl", "{\"start\": 41}\n");
    let report = project.report("replay p").exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"new": {"start": 41}, "calls": []}])
    );
    let report = bounded(&project, "fuzz old.py:Span function.py:span").exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"start": 41}])
    );
}

#[test]
fn saved_sequences_catch_the_mutants_and_a_waiver_takes_the_survivor() {
    let port = edited(TALLY, "return", "self._last = amount + 1\n        return");
    let project = classes("Tally", TALLY, &port, "");
    let report = bounded(&project, "check p --save").exits(3);
    let functions = report.whole_column("survivors", "function");
    assert!(!functions.is_empty() && functions.iter().all(|it| it == "Tally.add"));
    let waiver = |id| format!("[[waiver]]\nid = {id}\nreason = 'Never read.'\n");
    let ids = report.whole_column("survivors", "id");
    let waivers: String = ids.iter().map(waiver).collect();
    project.write("mutants/p/waivers.toml", format!("format = 1\n{waivers}"));
    let again = project.report("check p --runs 0").exits(0);
    let caught = |report: &Report| report.pair()["mutants"]["caught"].as_u64().unwrap();
    assert!(caught(&again) > 0 && caught(&again) == caught(&report));
}

#[test]
fn a_line_of_a_method_that_no_sequence_reaches_is_a_gap() {
    let branch = "if self._total is None:\n            return 0\n        return";
    let project = classes("Tally", &edited(TALLY, "return", branch), TALLY, "");
    let report = bounded(&project, "check p").exits(3);
    assert_eq!(report.column("gaps", "kind"), json!(["unreached"]));
    assert_eq!(report.column("gaps", "line"), json!([9]));
}

#[test]
fn the_classes_that_a_package_and_a_crate_export_are_members_of_their_module() {
    let init = "from ._inner import Helper, Tally, double\n__all__ = ['Tally', 'double']\n";
    let inner = format!(
        "{TALLY}\nclass Helper:\n    def go(self) -> int: return 1\n\ndef double(n: int) -> int: return 2 * n\n"
    );
    let library = "mod inner;\npub use inner::{double, Tally};";
    let port = "pub struct Tally(i64);
        impl Tally {
            pub fn new(start: u8) -> Self { Tally(start.into()) }
            pub fn add(&mut self, amount: i8) -> i64 { self.0 + i64::from(amount) }
        }
        pub fn double(n: i8) -> i16 { 2 * i16::from(n) }";
    let project = Project::new(&[
        ("counting/__init__.py", init),
        ("counting/_inner.py", &inner),
        ("port/lib.rs", library),
        ("port/inner.rs", port),
    ]);
    let report = bounded(&project, "fuzz counting/__init__.py port/lib.rs").exits(1);
    assert_eq!(report.of_pairs("name"), json!(["double", "Tally"]));
    assert_eq!(report.of_pairs("verdict"), json!(["pass", "differ"]));
    assert_eq!(report.json["unpaired"], json!([]));
}

#[test]
fn record_stores_a_sequence_for_each_object() {
    let upstream = format!(
        "{TALLY}\n    def merge(self, other: 'Tally') -> int: return self.add(other._total)\n"
    );
    let project = classes("Tally", &upstream, &upstream, "");
    let usage = "from old import Tally\na, b = Tally(1), Tally(2)\na.add(3)\nb.add(4)\na.merge(b)\nb.add(5)\n";
    project.write("usage.py", usage);
    project.run("record p -- python3 usage.py").exits(0);
    let stored = project.shell("cat corpora/p/*.jsonl | sort").stdout;
    let stored = stored.lines().map(|it| it.parse::<Value>().unwrap());
    let add = |amount: u8| json!({"add": {"amount": amount}});
    let tally = |start: u8, calls: &[Value]| json!({"new": {"start": start}, "calls": calls});
    // The call that `merge` makes is none of the caller's.
    let merge = json!({"merge": {"other": tally(2, &[add(4)])}});
    assert_eq!(
        Vec::from_iter(stored),
        [tally(1, &[add(3), merge]), tally(2, &[add(4), add(5)])]
    );
}

#[test]
fn init_writes_a_manifest_whose_examples_fit_and_a_target_that_cargo_fuzz_runs() {
    let port = edited(TALLY, "return self._total", "return self._total % 100");
    let project = Project::new(&[("old.py", TALLY), ("new.py", &port)]);
    project.run("init old.py:Tally new.py:Tally").exits(0);
    let manifest = project.read("harnesses/Tally/pair.toml");
    assert!(manifest.contains("# add.amount = "), "{manifest}");
    assert!(manifest.contains("# [methods]"), "{manifest}");
    let examples = regex::Regex::new(r"(?m)^# (\[|[\w.]+ = )").unwrap();
    project.write(
        "harnesses/examples/pair.toml",
        &*examples.replace_all(&manifest, "$1"),
    );
    let report = bounded(&project, "fuzz examples");
    assert_ne!(report.json["verdict"], "error", "{}", report.run.text());

    if tool("cargo-fuzz").is_none() {
        return;
    }
    let builds = concat!(env!("CARGO_TARGET_TMPDIR"), "/cargo-fuzz");
    let command = format!("cargo fuzz run -s none --fuzz-dir fuzz --target-dir '{builds}' Tally");
    project
        .shell(&format!("{command} -- -seed=1 -runs=10000"))
        .exits(1)
        .says("tally.add(");
    let replayed = project.shell("twinfuzz replay Tally --input fuzz/artifacts/Tally/crash-*");
    replayed.exits(1).says("tally = Tally(");
}

#[test]
fn hidden_state_in_a_function_is_shown_as_the_shortest_history() {
    let upstream = "def area(width: int, height: int) -> int:\n    return width * height\n";
    let memo = "_seen = {}\ndef area(width: int, height: int) -> int:\n    return _seen.setdefault(width, width * height)\n";
    let project = Project::new(&[("old.py", upstream), ("new.py", memo)]);
    let report = bounded(&project, "fuzz old.py:area new.py:area").exits(3);
    assert_eq!(report.column("gaps", "kind"), json!(["flaky"]));
    let message = report.pair()["gaps"][0]["message"].as_str().unwrap();
    let history = message.lines().filter_map(|it| it.parse::<Value>().ok());
    let [first, second] = &Vec::from_iter(history)[..] else {
        panic!("{message}");
    };
    assert_eq!(first["width"], second["width"]);
    assert_ne!(first["height"], second["height"]);

    // Chance has no history.
    let random = "import os\ndef area(width: int, height: int) -> int:\n    return width * height + (os.urandom(1)[0] == 0)\n";
    project.write("new.py", random);
    let report = bounded(&project, "fuzz old.py:area new.py:area").exits(3);
    let message = report.pair()["gaps"][0]["message"].as_str().unwrap();
    assert!(message.contains("A side is random"), "{message}");
}

#[test]
fn the_search_fills_an_object_past_a_bound_of_the_source_and_drains_it() {
    let upstream = "
from collections import deque

class Editor:
    def __init__(self):
        self._history = deque(maxlen=1000)
    def insert(self, text: str) -> None:
        self._history.append(text)
    def undo(self) -> bool:
        return bool(self._history) and self._history.pop() is not None
";
    let project = classes("Editor", upstream, &edited(upstream, "maxlen=1000", ""), "");
    let report = bounded(&project, "fuzz p --fail-fast").exits(1);
    let found = &report.pair()["differences"][0];
    assert!(calls(&found["input"]).len() >= 2002);
    assert!(script(found).lines().count() <= 10, "{}", script(found));
    assert_scripts_repeat(&project, &report);
}

#[test]
fn record_makes_an_object_by_the_call_that_returned_it() {
    let upstream = format!(
        "{TALLY}
    @classmethod
    def parse(cls, text: str) -> 'Tally':
        made = cls(0)
        made._total = len(text)
        return made

    def doubled(self) -> 'Tally':
        made = Tally(0)
        made._total = 2 * self._total
        return made
"
    );
    let project = classes("Tally", &upstream, &upstream, "");
    let usage = "from old import Tally\nassert Tally.parse('abc').doubled().add(1) == 7\n";
    project.write("usage.py", usage);
    project.run("record p -- python3 usage.py").exits(0);
    let stored = project.shell("grep -h add corpora/p/*.jsonl").stdout;
    let stored: Value = stored.parse().unwrap();
    assert_eq!(calls(&stored), ["parse", "doubled", "add"]);
    let report = replay(&project, "p", &[stored]).exits(0);
    assert_eq!(report.pair()["replayed"][0]["upstream"]["returned"], 7);
}

#[test]
fn a_script_builds_each_argument_in_its_own_type_and_runs_a_lazy_call_to_its_end() {
    let upstream = "
from collections import deque
from dataclasses import dataclass
from enum import Enum, Flag

class Perm(Flag):
    R = 1
    W = 2

class Desk:
    class Mode(Enum):
        A = 1
    @dataclass
    class Line:
        tags: frozenset[int]
    def __init__(self):
        self._seen = []
    def feed(self, perm: Perm, mode: 'Desk.Mode', lines: 'deque[Desk.Line]'):
        self._seen += [perm.value, mode.value, type(lines).__name__]
        yield self._seen.extend(type(line.tags).__name__ for line in lines)
    async def send(self, raw: bytearray | None, rest: dict[str, tuple[int, ...]]) -> None:
        self._seen += [type(it).__name__ for it in (raw, *rest.values())]
    async def seen(self):
        for item in self._seen:
            yield item
";
    // The difference needs every argument, so none is shrunk away.
    let wrong = "yield item * (not {3, 0, 'frozenset', 'bytearray', 'tuple'} <= {*self._seen})";
    let project = classes("Desk", upstream, &edited(upstream, "yield item", wrong), "");
    let feed = |perm: Value| json!({"feed": {"perm": perm, "mode": "A", "lines": [{"tags": [1]}]}});
    let send = json!({"send": {"raw": [1], "rest": {"a": [1]}}});
    let steps = json!([feed(json!(["R", "W"])), feed(json!([])), send, {"seen": {}}]);
    let report = replay(&project, "p", &[json!({"new": {}, "calls": steps})]).exits(1);
    let code = script(&report.pair()["differences"][0]);
    assert!(code.contains("bytearray("), "{code}");
    assert_scripts_repeat(&project, &report);
}

#[test]
fn the_operators_that_a_flag_inherits_are_not_its_own() {
    let code = "
from enum import Flag

class Perm(Flag):
    R = 1
    W = 2

def can_write(perm: Perm) -> bool:
    return Perm.W in perm
";
    let project = Project::new(&[("old.py", code), ("new.py", code)]);
    bounded(&project, "check old.py new.py").exits(0);
}

#[test]
fn an_inherited_constructor_and_a_reordered_result_get_their_own_advice() {
    let upstream = "class Keys(dict):\n    def both(self) -> list[int]: return [1, 2]\n";
    let project = classes("Keys", upstream, upstream, "");
    let run = project.run("fuzz p --runs 1").exits(2);
    run.says("inherits its constructor from `dict`");

    let upstream = edited(upstream, "(dict)", "");
    let project = classes("Keys", &upstream, &edited(&upstream, "1, 2", "2, 1"), "");
    let run = project.run(&format!("fuzz p --fail-fast {BOUNDED}"));
    run.exits(1).says("Only the order differs");
}

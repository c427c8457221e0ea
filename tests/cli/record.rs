//! `twinfuzz record`.

use crate::support::{Project, Run, python_with};
use serde_json::{Value, json};

const UPSTREAM: &str = "
from dataclasses import dataclass

@dataclass
class Item:
    name: str

def label(item: Item, count: int, log=None):
    while count > 0:
        count -= 1
        yield item.name
";
const PORT: &str = "def label(item, count):\n    return [item.name] * count\n";

fn stored(project: &Project) -> Vec<Value> {
    let text = project
        .shell("cat corpora/label/*.jsonl | sort")
        .exits(0)
        .stdout;
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn input(name: &str, count: i32) -> Value {
    json!({"item": {"name": name}, "count": count})
}

#[test]
fn calls_are_stored_however_the_function_is_imported() {
    let Some(python) = python_with(&["pytest"]) else {
        return;
    };
    let tests = "
import runpy, subprocess, sys, threading
from up import Item, label as renamed

def test_it():
    assert list(renamed(Item('a'), 2)) == list(renamed(count=2, item=Item('a')))
    list(runpy.run_path('up.py')['label'](Item('b'), 1))
    thread = threading.Thread(target=lambda: list(renamed(Item('c'), 0)))
    thread.start()
    thread.join()
    subprocess.run([sys.executable, '-c', 'import up; list(up.label(up.Item(\"d\"), 3))'], check=True)
    list(renamed(Item('e'), 1, log=[]))
";
    let project = Project::new(&[
        ("up.py", UPSTREAM),
        ("port.py", PORT),
        ("test_up.py", tests),
    ]);
    let record = || {
        Run::of(
            project
                .command("record up.py:label port.py:label --")
                .arg(&python)
                .args(["-m", "pytest"]),
        )
    };
    record()
        .exits(0)
        .says("1 passed")
        .says("5 distinct calls, 4 new inputs")
        .says("1 outside the domain");
    assert_eq!(
        stored(&project),
        [input("a", 2), input("b", 1), input("c", 0), input("d", 3)]
    );
    record().exits(0).says("0 new inputs");
}

#[test]
fn a_failing_command_keeps_its_calls() {
    let script = "import os, up\nlist(up.label(up.Item('a'), 1))\nos._exit(9)\n";
    let project = Project::new(&[
        ("up.py", UPSTREAM),
        ("port.py", PORT),
        ("script.py", script),
    ]);
    project
        .run("record up.py:label port.py:label -- python3 script.py")
        .exits(0)
        .says("The command failed");
    assert_eq!(stored(&project), [input("a", 1)]);
}

#[test]
fn a_command_that_makes_no_call_is_an_error() {
    let project = Project::new(&[("up.py", UPSTREAM), ("port.py", PORT)]);
    project
        .run("record up.py:label port.py:label -- python3 -c pass")
        .exits(2)
        .says("never called upstream");
    project
        .run("record up.py:label port.py:label -- no-such-program")
        .exits(2)
        .says("cannot run no-such-program");
    assert!(!project.path("corpora").exists());
}

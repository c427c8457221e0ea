//! Snapshots of the Python rewriter: a module goes in, and its new text and its inventory come out.
//!
//! These need only `python3`. After a deliberate change, run them with `INSTA_UPDATE=always` and
//! review the diff of `snapshots/`. The snapshots must be the same on Python 3.9 and later, so the
//! sources avoid what `ast.unparse` spells differently there, such as a tuple without brackets.

use std::io::Write;
use std::process::{Command, Stdio};

fn rewritten(mode: &str, source: &str) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/show_rewritten.py");
    let mut python = Command::new("python3")
        .args(["-B", "-X", "utf8", script, mode])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("python3 is on PATH");
    let mut stdin = python.stdin.take().unwrap();
    stdin.write_all(source.as_bytes()).unwrap();
    drop(stdin);
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn assert_snapshot(name: &str, mode: &str, source: &str) {
    let source = source.trim_start();
    let shown = format!(
        "{}\n\n-----\n\n{}",
        source.trim_end(),
        rewritten(mode, source)
    );
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, shown);
    });
}

/// Makes a test of each `name: source`.
macro_rules! snapshots {
    ($mode:literal, $($name:ident: $source:literal,)*) => {
        $(
            #[test]
            fn $name() {
                assert_snapshot(stringify!($name), $mode, $source);
            }
        )*
    };
}

snapshots! {
    "probes",
    probes_of_branches: "
def run(x):
    'The docstring stays first.'
    global seen
    if x:
        seen = x
    elif x is None:
        return 0
    return x
",
    probes_of_loops_and_handlers: "
def run(rows):
    for row in rows:
        try:
            row.check()
        except ValueError:
            break
    else:
        return True
    return False
",
    probes_of_operands: "
def run(a, b):
    c = a or b
    d = a if b else c
    return [n for n in d if n]
",
    probes_of_inner_functions: "
def run(rows):
    def key(row):
        return row.size
    return apply(rows, key, lambda row: row.name)
",
    probes_skip_impossible_code: "
def run(x):
    assert x or None
    if x:
        return x
    raise AssertionError('unreachable')
",
    logs_of_comparisons: "
def run(a, b, c):
    return [a < b <= c, a in b, a is b, not a]
",
    logs_of_calls_lookups_and_arithmetic: "
def run(a, b):
    a += b
    return [a.startswith(b), a[b], a[b:], a / b, a + 'text', other(a)]
",
    calls_on_import_are_watched: "
import yaml
yaml.add_constructor('!point', yaml.SafeLoader)
print('loaded')
",
}

snapshots! {
    "mutants",
    boundary_and_negate: "
def run(a, b):
    return [a < b, a not in b]
",
    logic_and_drop_negation: "
def run(a, b, c):
    return [a or b or c, not a, -b]
",
    arithmetic: "
def run(a, b):
    a <<= b
    return [a // b, a|-b, '%s' % a]
",
    plus_one_minus_one_and_flip: "
def run():
    return [0x10, -2, 1e300, True]
",
    text: "
def run(x):
    return ['é', b'Xy', f'{x}', f'n{x}']
",
    letter: "
def run():
    return '0123456789'
",
    named_constants: "
LIMIT = 9
STRICT = True
def run(x):
    return [LIMIT, STRICT]
def hidden(LIMIT):
    return LIMIT
",
    swap_method: "
def run(a, b):
    return [min(a, b), a.split(b), a.split(b, a)]
",
    force_and_disable: "
def run(rows, out):
    for row in rows:
        kept = row
        if row:
            out.put(kept)
            continue
",
    body: "
def count(x) -> int:
    return x
def items(x):
    yield x
def idle():
    pass
",
    messages_get_no_mutants: "
def run(x):
    text = 'bad ' + x
    print(x + 1)
    raise ValueError(text)
class Point:
    def __repr__(self):
        return 'point'
",
    tables: "
RATES = [5]
WORDS = open('words').read()
def run(i):
    return RATES[i]
",
    defaults: "
def run(step=3, unused=4, rows=None):
    return [step, rows]
",
}

#[test]
fn disable_arm_and_patterns() {
    let has_match = Command::new("python3")
        .args(["-c", "import sys; sys.exit(sys.version_info < (3, 10))"])
        .status()
        .unwrap();
    if !has_match.success() {
        return;
    }
    let source = "
def run(x):
    match x:
        case 5:
            return x
        case _:
            pass
";
    assert_snapshot("disable_arm_and_patterns", "mutants", source);
}

/// The mutants of 7 are made invalid. `some` and the table lose only those, and `many` has so many
/// that it is left as it was written.
#[test]
fn what_does_not_compile_is_withdrawn_alone() {
    let sevens = "7, ".repeat(40);
    let source = format!(
        "
TABLE = [7, 20]
def some(x): return x > 7
def many(x): return [{sevens}]
def last(x): return x
"
    );
    assert_snapshot("withdrawals", "invalid-mutants", &source);
}

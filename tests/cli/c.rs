//! C sides, with the real clang. Each test puts many functions in one build.

use crate::support::{Project, Report, tool};
use serde_json::{Value, json};

const HEADERS: &str = "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n\
    #include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
const SEARCH: &str = "--runs 3000 --seed 1 --jobs 1";

/// Each `.c` file gets the usual headers, which take six lines.
fn project(files: &[(&str, &str)]) -> Option<Project> {
    tool("clang")?;
    let project = Project::new(&[]);
    for (name, text) in files {
        let headers = if name.ends_with(".c") { HEADERS } else { "" };
        project.write(name, format!("{headers}{text}"));
    }
    Some(project)
}

fn member<'a>(report: &'a Report, name: &str) -> &'a Value {
    let pairs = report.json["pairs"].as_array().unwrap();
    let is_it = |pair: &&Value| pair["name"].as_str().unwrap().rsplit('/').next() == Some(name);
    let found = pairs.iter().find(is_it);
    found.unwrap_or_else(|| panic!("no {name} in:\n{}", report.run.text()))
}

const FORMS_C: &str = r#"
typedef enum { TINT_RED, TINT_DARK_BLUE = 4 } tint;
typedef struct { unsigned low : 3; int on; char name[6]; const char *note; float f[2]; tint tint; } item_t;
item_t echo(item_t it) { return it; }
uint64_t total(const uint64_t *values, uint8_t n) { uint64_t sum = 0; while (n) sum += values[--n]; return sum; }
void flip(bool *flags, size_t count) { for (size_t i = 0; i < count; i++) flags[i] = !flags[i]; }
int is_short(const char *s, size_t len) { printf("noise\n"); return len < 3; }
int show(char *out, size_t cap, int16_t n) { return snprintf(out, cap, "<%d>", n); }
int head(const char *s, int n) { return strnlen(s, n & 3); }
bool halve(uint8_t n, int *half, int *rest) { *half = n / 2; *rest = n % 2; return n > 0; }
size_t evens(const int *all, size_t len, int *out, size_t cap) {
    size_t used = 0;
    for (size_t i = 0; i < len && used < cap; i++) if (all[i] % 2 == 0) out[used++] = all[i];
    return used;
}
const char *or_none(const char *name) { return name && *name ? name : NULL; }
uint8_t last(const uint8_t key[4]) { assert(key[0] != 7); return key[3]; }
char same(char c) { return c; }
int one_is_good(int8_t n, int *out) { *out = n; return n > 0; }
"#;

const FORMS_RS: &str = r#"
pub enum Tint { Red, DarkBlue = 4 }
pub struct Item { pub low: u8, pub on: bool, pub name: String, pub note: String, pub f: [f32; 2], pub tint: Tint }
pub fn echo(it: Item) -> Item { it }
pub fn total(values: &[u64]) -> u64 { values.iter().fold(0, |a, b| a.wrapping_add(*b)) }
pub fn flip(flags: &mut [bool]) { flags.iter_mut().for_each(|it| *it = !*it) }
pub fn is_short(s: &str) -> bool { s.len() < 3 }
pub fn show(n: i16) -> String { format!("<{n}>") }
pub fn head(s: &[u8], n: i32) -> usize { s.len().min(n as usize & 3) }
pub fn halve(n: u8) -> Option<(u8, u8)> { (n > 0).then_some((n / 2, n % 2)) }
pub fn evens(all: Vec<i32>) -> Vec<i32> { all.into_iter().filter(|it| it % 2 == 0).collect() }
pub fn or_none(name: Option<String>) -> Option<String> { name.filter(|it| !it.is_empty()) }
pub fn last(key: [u8; 4]) -> u8 { assert!(key[0] != 7); key[3] }
pub fn same(c: u8) -> u8 { c }
pub fn one_is_good(n: i8) -> Result<i8, ()> { if n > 0 { Ok(n) } else { Err(()) } }
"#;

#[test]
fn every_form_of_parameter_and_result_agrees_with_its_rust() {
    let manifest = "format = 1\nupstream = 'a.c'\nport = 'a.rs'\nfunctions = ['*']\n\
        [function.one_is_good]\nsuccess = 1\n";
    let files = [
        ("p/a.c", FORMS_C),
        ("p/a.rs", FORMS_RS),
        ("p/pair.toml", manifest),
    ];
    let Some(project) = project(&files) else {
        return;
    };
    let report = project
        .report(&format!("fuzz p/pair.toml {SEARCH}"))
        .exits(0);
    assert_eq!(report.of_pairs("verdict"), json!(vec!["pass"; 12]));
}

const UNDEFINED_C: &str = r#"int far(uint8_t *bytes, size_t len, uint32_t at) { bytes[at] = bytes[at]; return 0; }
int two(int a, int b) {
    int sum = a + b;
    return sum / b - sum / b;
}
int freed(uint8_t n) { char *p = malloc(1); free(p); if (n == 9) free(p); return 0; }
int copied(const char *s) { char small[4]; strcpy(small, s); return 0; }
void unset(uint8_t n, int *out) { if (n != 9) *out = 0; }
int leaves(uint8_t n) { if (n == 9) exit(3); return 0; }
"#;

const UNDEFINED_PY: &str = "
def far(data: bytes, at: int) -> int: return 0
def two(a: int, b: int) -> int: return 0
def freed(n: int) -> int: return 0
def copied(s: str) -> int: return 0
def unset(n: int) -> int: return 0
def leaves(n: int) -> int: return 0
";

#[test]
fn undefined_behaviour_is_a_gap_for_each_line_of_upstream_and_a_difference_in_the_port() {
    let Some(project) = project(&[("a.c", UNDEFINED_C), ("a.py", UNDEFINED_PY)]) else {
        return;
    };
    let report = project.report(&format!("fuzz a.c a.py {SEARCH}")).exits(3);
    let findings = [
        ("far", 7, r#"{"bytes":[],"at":0}"#),
        ("two", 9, "signed integer overflow"),
        ("two", 10, "division by zero"),
        ("freed", 12, "double-free"),
        ("copied", 13, "stack-buffer-overflow: write of size 5"),
        ("unset", 14, "without writing all of its result"),
    ];
    for (name, line, finding) in findings {
        let gaps = member(&report, name)["gaps"].as_array().unwrap();
        let gap = gaps
            .iter()
            .find(|it| it["kind"] == "undefined" && it["line"] == line);
        let message = gap
            .and_then(|it| it["message"].as_str())
            .unwrap_or_default();
        let squeezed = |text: &str| text.replace(' ', "");
        assert!(
            squeezed(message).contains(&squeezed(finding)),
            "{name}: {gaps:?}"
        );
    }
    assert_eq!(member(&report, "leaves")["gaps"][0]["kind"], "exhausted");

    let report = project
        .report(&format!("fuzz a.py:copied a.c:copied {SEARCH}"))
        .exits(1);
    let failure = &report.pair()["differences"][0]["port"]["failed"];
    assert!(
        failure["message"].as_str().unwrap().ends_with("at a.c:13"),
        "{failure}"
    );
}

/// Upstream finds the port's variable through the loader, so no sanitizer objects to the write.
#[test]
fn memory_that_upstream_corrupts_is_not_blamed_on_the_port() {
    let upstream = r#"int f(uint8_t n) {
        const char *address = getenv("VICTIM");
        if (address) *(int *)strtoul(address, NULL, 10) = 1;
        return n;
    }"#;
    let port = r#"static int victim;
    __attribute__((constructor)) static void tell(void) {
        char address[32];
        snprintf(address, sizeof address, "%lu", (unsigned long)&victim);
        setenv("VICTIM", address, 1);
    }
    int f(uint8_t n) { return n + victim; }"#;
    let Some(project) = project(&[("up.c", upstream), ("port.c", port)]) else {
        return;
    };
    let report = project
        .report(&format!("fuzz up.c:f port.c:f {SEARCH}"))
        .exits(3);
    assert!(
        report
            .whole_column("gaps", "kind")
            .contains(&json!("flaky"))
    );
}

const LOGIC: &str = r#"#define MAX(a, b) ((a) > (b) ? (a) : (b))
static const uint8_t WEIGHTS[] = {3, 9};
int weight(bool heavy) { return WEIGHTS[heavy]; }
int command(const char *word) {
    if (strcmp(word, "checkout") == 0)
        return 7;
    return 0;
}
int dead(uint8_t n) {
    return n > 300 ? n * 5 : n;
}
int larger(uint8_t a, uint8_t b) { return MAX(a, b); }
"#;

#[test]
fn check_has_mutants_and_unreached_code_and_gaps_for_macros() {
    let Some(project) = project(&[("old.c", LOGIC), ("new.c", LOGIC)]) else {
        return;
    };
    let report = project
        .report(&format!("check old.c new.c {SEARCH}"))
        .exits(3);
    for name in ["weight", "command"] {
        let pair = member(&report, name);
        assert_eq!(pair["verdict"], "pass", "{pair}");
        assert!(pair["mutants"]["caught"].as_u64() >= Some(4), "{pair}");
    }
    let ids = report.whole_column("gaps", "id");
    for id in ["dead:unreached:operand:n*5", "opaque:MAX"] {
        assert!(ids.contains(&json!(id)), "{ids:?}");
    }
    assert!(
        report
            .whole_column("survivors", "id")
            .contains(&json!("dead:boundary:n>300"))
    );
}

#[test]
fn against_compares_what_a_changed_header_affects_with_the_flags_of_the_database() {
    let files = [
        ("include/rate.h", "#define RATE 3\nint scaled(int n);\n"),
        (
            "src/scale.c",
            "#include \"rate.h\"\nint scaled(int n) { return n % BASE * RATE; }\n",
        ),
        (
            "src/fee.c",
            "#include \"rate.h\"\nint fee(short n) { return scaled(n); }\nint flat(int n) { return n; }\n",
        ),
    ];
    let Some(project) = project(&files) else {
        return;
    };
    project
        .shell(
            "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm old",
        )
        .exits(0);
    let entry = |file| {
        let command = format!("gcc -I../include -DBASE=10 -fconserve-stack -O2 -c ../src/{file}");
        json!({"directory": project.path("build"), "command": command, "file": format!("../src/{file}")})
    };
    project.write(
        "build/compile_commands.json",
        json!([entry("scale.c"), entry("fee.c")]).to_string(),
    );
    project.write(
        "include/rate.h",
        "\u{feff}#define RATE 4\r\nint scaled(int n);\r\n",
    );
    let report = project
        .report(&format!("fuzz --against HEAD src/fee.c {SEARCH}"))
        .exits(1);
    assert_eq!(report.of_pairs("name"), json!(["fee"]));
    assert_eq!(report.pair()["differences"][0]["input"], json!({"n": 1}));
}

#[test]
fn what_cannot_be_built_is_an_error_that_says_what_to_do() {
    let source = "int other(int);\nint (*all[])(int) = {other};\nint linked(int n) { return other(n); }\nint each(int (*visit)(int)) { return visit(1); }\n";
    let Some(project) = project(&[("a.c", source)]) else {
        return;
    };
    project
        .run("fuzz a.c:each a.c:each")
        .exits(2)
        .says("`visit`")
        .says("each_glue");
    project
        .run("fuzz a.c:linked a.c:linked")
        .exits(2)
        .says("nothing defines `other`");
    project
        .run("fuzz a.c:linkd a.c:linked")
        .exits(2)
        .says("did you mean `linked`");
    project
        .shell("TWINFUZZ_CLANG=no-clang twinfuzz fuzz a.c a.c")
        .exits(2)
        .says("`no-clang`");
}

#[test]
fn checks_of_the_room_for_a_result_are_no_gap_in_either_role() {
    let source = r#"int twice(const char *s, char *out, size_t cap) {
        if (!out || 2 * strlen(s) >= cap)
            return -1;
        strcat(strcpy(out, s), s);
        return 0;
    }"#;
    let files = [
        ("a.c", source),
        ("a.py", "def twice(s: str) -> str:\n    return s + s\n"),
    ];
    let Some(project) = project(&files) else {
        return;
    };
    for sides in ["a.c a.py", "a.py a.c"] {
        project.run(&format!("check {sides} {SEARCH}")).exits(0);
    }
}

#[test]
fn what_no_outcome_shows_is_a_gap_until_glue_shows_it() {
    let upstream = r#"#include <errno.h>
int last_seen, calls;
int parse(uint8_t n, int *out) { if (n < 2) { errno = n ? ERANGE : EINVAL; return -1; } *out = n; return 0; }
int glue(uint8_t n, int *out) { errno = 0; parse(n, out); return errno; }
int lone(uint8_t n, int *out) { if (n < 2) { errno = EINVAL; return -1; } *out = n; return 0; }
int note(uint8_t n) { last_seen = n; return n; }
int noted(uint8_t n) { note(n); return last_seen; }
int level(int mode) { return (mode == 1) + (mode == 2); }
int flag(int mode) { return mode != 0; }
"#;
    let port = "
def parse(n: int) -> int:
    if n < 2: raise ValueError
    return n
def glue(n: int) -> int:
    if n < 2: raise (OverflowError if n else ValueError)
    return n
def lone(n: int) -> int: return parse(n)
def note(n: int) -> int: return n
def noted(n: int) -> int: return n
def level(mode: bool) -> int: return int(mode)
def flag(mode: bool) -> int: return int(mode)
";
    let Some(project) = project(&[("a.c", upstream), ("a.py", port)]) else {
        return;
    };
    let report = project
        .report("check a.c a.py --runs 300 --seed 1 --jobs 1")
        .exits(3);
    for (name, expected) in [
        ("parse", json!(["uncompared:parse:errno"])),
        ("glue", json!([])),
        ("lone", json!([])),
        ("note", json!(["uncompared:note:changed.last_seen"])),
        ("noted", json!([])),
        ("level", json!(["narrowed:level:mode"])),
        ("flag", json!([])),
    ] {
        let gaps = member(&report, name)["gaps"].as_array().unwrap().iter();
        assert_eq!(Value::from_iter(gaps.map(|it| it["id"].clone())), expected);
    }
}

#[test]
fn between_c_sides_a_pointer_that_is_tested_for_null_is_sometimes_null() {
    let old = "int same(const char *s) { if (!s) return -1; return *s; }\n\
        int other(const char *s) { return s == NULL ? -1 : *s; }\n\
        int dropped(uint8_t n, int *out) { if (out) *out = n; return n; }\n\
        int asserted(const char *s) { assert(s != NULL); return *s; }\n";
    let new = "int same(const char *s) { return s ? *s : -1; }\n\
        int other(const char *s) { return s == NULL ? 0 : *s; }\n\
        int dropped(uint8_t n, int *out) { *out = n; return n; }\n\
        int asserted(const char *s) { return *s; }\n";
    let Some(project) = project(&[("old.c", old), ("new.c", new)]) else {
        return;
    };
    let report = project.report("check old.c new.c --runs 300 --seed 1 --jobs 1");
    assert_eq!(
        report.of_pairs("verdict"),
        json!(["pass", "differ", "weak", "pass"])
    );
    assert_eq!(member(&report, "dropped")["gaps"][0]["kind"], "missing");
}

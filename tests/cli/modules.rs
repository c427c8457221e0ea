//! A library as the unit: one table of mutants and lines, groups, and the baseline.

use crate::support::Project;
use serde_json::{Value, json};

const BOUNDED: &str = "--runs 1500 --seed 1 --jobs 1";

/// No search finds a code with that digest, so lines 5 and 6 never run.
const SHOP: &str = "from hashlib import sha256

def _price(cents: int, code: str) -> int:
    if sha256(code.encode()).hexdigest() == 'ba3d6ff84ac36a49':
        reduced = cents * 7 // 10
        return reduced - 50
    return cents

def item(cents: int, code: str) -> int:
    return _price(cents, code)

def gift(cents: int, code: str) -> int:
    return _price(cents, code) + 300
";
const DARK_FUNCTION: &str = "
def wrap(cents: int, code: str) -> int:
    if sha256(code.encode()).hexdigest() == '901553365529ad53':
        return 9
    return cents
";

fn shop() -> Project {
    Project::new(&[("old.py", SHOP), ("new.py", SHOP)])
}

fn check(flags: &str) -> String {
    format!("check old.py new.py {BOUNDED} {flags}")
}

fn waive(project: &Project, folder: &str, ids: &[&str]) {
    let table = |id| format!("[[waiver]]\nid = {id:?}\nreason = 'Safe.'\n");
    let tables: String = ids.iter().map(table).collect();
    project.write(
        format!("mutants/{folder}/waivers.toml"),
        format!("format = 1\n{tables}"),
    );
}

#[test]
fn what_one_member_catches_or_reaches_is_settled_for_all_however_many_they_are() {
    let kinds = ["a", "b", "c", "d", "e"];
    let branch = |kind| format!("    if kind == '{kind}':\n        return text + '{kind}'\n");
    let member =
        |kind| format!("def tag_{kind}(text: str) -> str:\n    return _tag(text, '{kind}')\n");
    let branches = kinds.map(branch).concat();
    let code = format!(
        "def _tag(text, kind):\n{branches}    return text\n{}{}",
        kinds.map(member).concat(),
        member("z")
    );
    let project = Project::new(&[("old.py", &code), ("new.py", &code)]);
    let report = project.report(&check(""));
    assert_eq!(report.of_pairs("module"), json!(vec!["old"; 6]));
    assert!(
        report.whole_column("gaps", "id").is_empty(),
        "{}",
        report.run.text()
    );
    let functions = report.whole_column("survivors", "function");
    assert!(!functions.contains(&json!("_tag")), "{}", report.run.text());
    let alone = project
        .report(&format!("check old.py:tag_a new.py:tag_a {BOUNDED}"))
        .exits(3);
    assert!(
        alone
            .whole_column("survivors", "function")
            .contains(&json!("_tag"))
    );
}

#[test]
fn a_dead_branch_is_one_group_under_one_member_and_the_printed_waivers_settle_it() {
    let project = shop();
    let report = project.report(&check("")).exits(3);
    assert_eq!(report.of_pairs("verdict"), json!(["weak", "weak"]));
    assert_eq!(
        report.of_pairs("shares_findings_with"),
        json!([[], ["item"]])
    );
    assert_eq!(report.whole_column("groups", "kind"), ["dead-code"]);
    assert_eq!(report.whole_column("gaps", "kind"), ["unreached"]);
    let survivors = report.whole_column("survivors", "id").len();
    assert!(survivors >= 8);

    let text = project.run(&check("")).exits(3).stdout;
    let is_toml = |line: &&str| {
        ["format =", "[[waiver]]", "id =", "reason ="]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let pasted = Vec::from_iter(text.lines().filter(is_toml)).join("\n");
    assert_eq!(pasted.matches("[[waiver]]").count(), 2);
    project.write(
        "mutants/old/waivers.toml",
        pasted.replace("\"\"", "'Dead.'"),
    );
    project
        .run(&check(""))
        .exits(0)
        .says(&format!("took {survivors} mutants"));
}

#[test]
fn a_group_waiver_ends_once_an_input_reaches_its_code() {
    let code = SHOP.replace(
        "'ba3d6ff84ac36a49'",
        "'2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881'",
    );
    let code = code
        .replace("code.encode()", "code[40:].encode()")
        .replace("reduced - 50", "max(reduced, reduced - 50)");
    let project = Project::new(&[("old.py", &code), ("new.py", &code)]);
    project.write("corpora/item/a.jsonl", r#"{"cents": 100, "code": ""}"#);
    let stored = "check old.py:item new.py:item --runs 0";
    let report = project.report(stored).exits(3);
    let group = report.pair()["groups"][0]["id"].as_str().unwrap();
    waive(&project, "item", &[group]);
    let lines = |report: &crate::support::Report| report.whole_column("survivors", "line");
    assert!(!lines(&project.report(stored)).contains(&json!(6)));

    let reaching = json!({"cents": 100, "code": "x".repeat(41)});
    project.write("corpora/item/b.jsonl", reaching.to_string());
    assert!(lines(&project.report(stored)).contains(&json!(6)));
}

#[test]
fn a_function_waiver_and_a_members_own_file_hold_for_the_module() {
    let project = shop();
    waive(&project, "old", &["_price:*"]);
    waive(&project, "gift", &["old._price:unreached:*"]);
    let report = project.report(&check("")).exits(0);
    assert_eq!(
        report.whole_column("stale_waivers", "id"),
        Vec::<Value>::new()
    );
}

#[test]
fn the_terminal_counts_the_groups_past_eight_and_json_has_them_all() {
    let function = |n| format!("def f{n}(a: int) -> int:\n    return a if a > {n} else {n}\n");
    let code: String = (10..17).map(function).collect();
    let project = Project::new(&[("old.py", &code), ("new.py", &code)]);
    let groups = project
        .report(&check(""))
        .whole_column("groups", "id")
        .len();
    assert!(groups > 8);
    let run = project
        .run(&check(""))
        .says(&format!("… and {} more survivors", groups - 8));
    assert_eq!(run.stdout.matches("[[waiver]]").count(), 8);
}

#[test]
fn a_baseline_leaves_old_findings_aside_and_no_new_ones() {
    let project = shop();
    let written = project.report(&check("--update-baseline")).exits(0).json["baselined"].clone();
    assert!(written.as_u64().unwrap() > 8);
    project.run(&check("")).exits(3);

    let moved = format!("# Prices are in cents.\n{SHOP}");
    project.write("new.py", &moved);
    let report = project
        .report("check old.py new.py --runs 0 --baseline")
        .exits(0);
    assert_eq!(report.json["baselined"], written);

    for file in ["old.py", "new.py"] {
        project.write(file, format!("{moved}{DARK_FUNCTION}"));
    }
    let report = project.report(&check("--baseline")).exits(3);
    assert_eq!(report.of_pairs("verdict"), json!(["pass", "pass", "weak"]));
}

#[test]
fn an_update_that_meets_a_difference_fails_and_loses_no_entry() {
    let project = shop();
    project.run(&check("--update-baseline")).exits(0);
    let before = project.read("mutants/old/baseline.toml");
    project.write(
        "new.py",
        SHOP.replace("    return cents\n", "    return abs(cents)\n"),
    );
    project.run(&check("--update-baseline")).exits(1);
    project.run(&check("--baseline")).exits(1);
    assert_eq!(project.read("mutants/old/baseline.toml"), before);
}

#[test]
fn a_baseline_that_cannot_be_read_is_an_error_and_is_kept() {
    let project = shop();
    let conflict = "format = 1\n<<<<<<< HEAD\n";
    project.write("mutants/old/baseline.toml", conflict);
    project
        .run(&check("--update-baseline"))
        .exits(2)
        .says("mutants/old/baseline.toml");
    assert_eq!(project.read("mutants/old/baseline.toml"), conflict);
}

#[test]
fn a_method_that_no_input_enters_is_named() {
    let code = "
from typing import overload

class Tally:
    n = 0
    @overload
    def add(self, k: int): ...
    def add(self, k): self.n += k
    def reset(self): self.n = 0

def run(k: int) -> int:
    tally = Tally()
    tally.add(k)
    return tally.n
";
    let project = Project::new(&[("old.py", code), ("new.py", code)]);
    let run = project
        .run(&format!("check old.py:run new.py:run {BOUNDED}"))
        .says("`Tally.reset`.");
    assert!(!run.stdout.contains("`Tally.add`"), "{}", run.stdout);
}

#[test]
fn a_partial_function_is_a_member() {
    let code = |factor| {
        format!(
            "import functools\ndef _times(k: int, n: int) -> int: return k * n\n\
             triple = functools.partial(_times, {factor})\n"
        )
    };
    let project = Project::new(&[("old.py", &code(3)), ("new.py", &code(4))]);
    let report = project.report(&check("")).exits(1);
    assert_eq!(report.of_pairs("name"), json!(["triple"]));
}

#[test]
fn a_members_bounds_name_it_and_init_names_the_package() {
    let upstream = "def double(n: int) -> int: return 2 * n\ndef same(n: bool) -> bool: return n\n";
    let port = "pub fn double(n: u8) -> u8 { 2 * n }\npub fn same(n: bool) -> bool { n }\n";
    let project = Project::new(&[("kit/__init__.py", upstream), ("port.rs", port)]);
    project
        .run(&format!("fuzz kit/__init__.py port.rs {BOUNDED}"))
        .exits(1)
        .says("[function.double.inputs]");
    project
        .run("init kit/__init__.py port.rs --manifest-only")
        .exits(0)
        .says("harnesses/kit/pair.toml");
}

//! `--against`, `rev` and `--since`, and the types that come from recorded calls.

use crate::support::Project;
use serde_json::json;

const BOUNDED: &str = "--runs 2000 --seed 1 --jobs 1";
const COMMIT: &str =
    "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm change";
/// All of a repository that a run must leave as it is.
const STATE: &str =
    "sha256sum .git/index; git for-each-ref; find . -type f -not -path './twinfuzz.out/*' | sort";

const PRICE: &str = "
from collections.abc import Callable
from shop.tax import vat

def total(cents: int) -> int:
    return cents + vat(cents)

def adjust(cents: int, rule: Callable[[int], int]) -> int:
    return rule(cents)
";
const TAX: &str = "def vat(cents: int) -> int:\n    return (cents * 19 + 50) // 100\n";
const WRONG_TAX: &str = "def vat(cents: int) -> int:\n    return cents * 19 // 100\n";

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project
        .shell(&format!("git init -q -b main && {COMMIT}"))
        .exits(0);
    project
}

fn package() -> Project {
    committed(&[
        ("src/shop/__init__.py", ""),
        ("src/shop/price.py", PRICE),
        ("src/shop/tax.py", TAX),
    ])
}

#[test]
fn the_old_side_imports_its_own_revision_even_through_pythonpath_and_nothing_is_touched() {
    let project = package();
    project.write("src/shop/tax.py", WRONG_TAX);
    let before = project.shell(STATE).stdout;
    for target in [
        "src/shop/price.py:total",
        "shop.price:total",
        "src/shop/price.py",
    ] {
        let command =
            format!("PYTHONPATH=$PWD/src twinfuzz check --against main {target} {BOUNDED} --json");
        let report = project.shell(&command).report().exits(1);
        assert_eq!(report.of_pairs("name"), json!(["total"]));
        assert!(
            report.pair()["sources"]["main:src/shop/tax.py"].is_string(),
            "{}",
            report.run.text()
        );
    }
    assert_eq!(project.shell(STATE).stdout, before);
}

#[test]
fn the_printed_command_replays_a_difference_against_the_revision() {
    let project = package();
    project.write("src/shop/tax.py", WRONG_TAX);
    let run = project
        .run(&format!("fuzz --against main {BOUNDED}"))
        .exits(1);
    let command = run.stdout.lines().last().unwrap();
    project.shell(command).exits(1).says("main:src/shop/");
}

#[test]
fn given_nothing_the_pairs_are_what_changed_and_its_callers() {
    let project = package();
    project.write("src/shop/tax.py", format!("# The rate is 19%.\n{TAX}"));
    project
        .run("check --against main")
        .exits(2)
        .says("no function");
    project.write(
        "src/shop/tax.py",
        TAX.replace("cents * 19 + 50", "50 + 19 * cents"),
    );
    let report = project
        .report(&format!("check --against main {BOUNDED}"))
        .exits(0);
    assert_eq!(report.of_pairs("name"), json!(["total", "vat"]));
    project
        .run("check --against mian")
        .exits(2)
        .says("no revision `mian`");
    project
        .run("check --against=--help")
        .exits(2)
        .says("no revision `--help`");
}

#[test]
fn a_removed_function_is_missing_and_one_that_writes_files_is_not_run() {
    let save = |mode| {
        format!("def save(name: str) -> None:\n    open('made-' + name, '{mode}').close()\n")
    };
    let project = committed(&[("files.py", &(save("w") + TAX))]);
    project.write("files.py", save("a"));
    let report = project
        .report(&format!("check --against main {BOUNDED}"))
        .exits(3);
    assert_eq!(
        report.whole_column("gaps", "id"),
        ["uncompared:save", "missing:vat"]
    );
    project.shell("! ls made-*").exits(0);
}

#[test]
fn a_crate_is_compared_with_its_own_past_after_a_file_moved() {
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    let lib = "mod tax;\npub fn total(cents: u16) -> u32 { u32::from(cents) + tax::vat(cents) }\npub fn one(n: u8) -> u8 { n }\n";
    let tax = "pub(crate) fn vat(cents: u16) -> u32 { (u32::from(cents) * 19 + 50) / 100 }\n";
    let project = committed(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", lib),
        ("src/tax.rs", tax),
    ]);
    project
        .shell("mkdir src/tax && git mv src/tax.rs src/tax/mod.rs")
        .exits(0);
    project.write("src/tax/mod.rs", tax.replace("+ 50", "+ 49"));
    let report = project
        .report(&format!("fuzz --against main src/lib.rs {BOUNDED}"))
        .exits(1);
    assert_eq!(report.of_pairs("name"), json!(["total"]));
}

#[test]
fn a_manifest_takes_an_upstream_that_is_gone_from_its_revision() {
    let project = committed(&[("old/tax.py", TAX)]);
    project.shell("git tag v1 && git rm -rq old").exits(0);
    project.write(
        "tax.rs",
        "pub fn vat(cents: u16) -> u32 { (u32::from(cents) * 19 + 50) / 100 }",
    );
    let manifest = |revision| {
        format!(
            "format = 1\nupstream = {{ target = '../../old/tax.py:vat', rev = '{revision}' }}\nport = '../../tax.rs:vat'\n"
        )
    };
    project.write("harnesses/vat/pair.toml", manifest("v1"));
    project.run(&format!("check vat {BOUNDED}")).exits(0);
    project.write("harnesses/vat/pair.toml", manifest("v2"));
    project
        .run("check vat")
        .exits(2)
        .says("pair.toml:2: the repository");
}

#[test]
fn an_installed_module_cannot_pass_for_its_own_past() {
    let project = package();
    project
        .run("fuzz --against main shlex:quote --runs 10")
        .exits(2)
        .says("not among the files of `main`");
}

#[test]
fn since_counts_only_what_this_branch_changed() {
    let function = |name, digest| {
        format!(
            "def {name}(code: str) -> int:\n    if md5(code.encode()).hexdigest() == '{digest}':\n        return 7\n    return len(code)\n"
        )
    };
    let code = format!("from hashlib import md5\n{}", function("old", "ab"));
    let project = committed(&[("a.py", &code), ("b.py", &code)]);
    let edit_main = "git checkout -qb work && git checkout -q main && sed -i s/7/8/ a.py b.py";
    project
        .shell(&format!("{edit_main} && {COMMIT} && git checkout -q work"))
        .exits(0);
    let check = format!("check a.py b.py --since main {BOUNDED}");
    project.run(&check).exits(0);

    for file in ["a.py", "b.py"] {
        project.write(file, code.clone() + &function("new", "cd"));
    }
    let report = project.report(&check).exits(3);
    assert_eq!(report.of_pairs("verdict"), json!(["pass", "weak"]));
    assert_eq!(report.whole_column("gaps", "line"), [8]);

    project.write("b.py", code.replace("len(code)", "len(code.strip())"));
    project.run(&check).exits(1);
}

#[test]
fn recorded_calls_give_types_that_outlast_saving() {
    let code = "
def describe(rows, unit, scale=1.5, extra=None):
    return [f'{name}: {count * scale} {unit}' for name, count in rows if count > 0]
";
    let calls = "from stock import describe\ndescribe([('a', 1)], 'kg')\ndescribe([], 3)\n";
    let project = committed(&[("stock.py", code), ("calls.py", calls)]);
    let check = format!("check --against main stock.py:describe {BOUNDED} --save");
    project.run(&check).exits(2).says("twinfuzz record");
    project.run("record stock.py -- python3 calls.py").exits(0);
    let first = project.report(&check).exits(3);
    assert_eq!(first.column("gaps", "id"), json!(["missing:extra"]));
    assert!(first.run.stdout.contains("list[tuple[str, int]]"));
    assert_eq!(
        project.report(&check).pair()["domain"],
        first.pair()["domain"]
    );

    project.write("stock.py", code.replace("count > 0", "0 < count != 77"));
    project.run(&check).exits(1);
}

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

/// The verdict of each pair that `--against` chooses, once `edit` has run in the shell.
fn verdicts_after(files: &[(&str, &str)], edit: &str) -> String {
    let project = committed(files);
    project.shell(edit).exits(0);
    let report = project.report("fuzz --against main --runs 300 --seed 1 --jobs 1");
    let pairs = report.json["pairs"].as_array().unwrap().iter();
    let verdicts = pairs.map(|pair| format!("{} {}", pair["name"], pair["verdict"]));
    Vec::from_iter(verdicts).join(", ").replace('"', "")
}

#[test]
fn a_python_change_that_no_call_names_still_reaches_its_function() {
    let price = "
from . import extra
from .rates import RATES, RULES

def shipping(abroad: bool) -> int:
    return RATES.get('FR' if abroad else 'DE', 0)

def ruled(n: bool) -> int:
    return sum(rule(n) for rule in RULES)

def lazy(n: bool) -> int:
    from .setup import bump
    return bump(n)

def _times(k):
    def times(n: bool) -> int:
        return k * n
    return times

triple = _times(3)
table = dict(a=1)
";
    let rates = "RATES = {}\nRULES = []\ndef _rule(f):\n    RULES.append(f)\n";
    let extra = "
from .rates import RATES
RATES['FR'] = 9
";
    let rules = "from .rates import _rule\n@_rule\ndef _double(n):\n    return 2 * n\n";
    let exports = "from . import rules\nfrom .price import shipping as cost\nfrom .more import *\n";
    let files = [
        ("shop/__init__.py", exports),
        ("shop/price.py", price),
        ("shop/rates.py", rates),
        ("shop/extra.py", extra),
        ("shop/rules.py", rules),
        ("shop/more.py", "def one() -> int:\n    return 1\n"),
        ("shop/setup.py", "def bump(n):\n    return n + 1\n"),
        (
            "test_shop.py",
            "import shop\ndef test(): shop.RATES.clear()\n",
        ),
    ];
    for (edit, expected) in [
        ("sed -i '/import extra/d' shop/price.py", "shipping differ"),
        ("sed -i 's/2 \\*/3 */' shop/rules.py", "ruled differ"),
        ("git mv shop/setup.py shop/later.py", "lazy differ"),
        ("sed -i 's/+ 1/+ 2/' shop/setup.py", "lazy differ"),
        (
            "sed -i 's/(3)/(4)/; s/a=1/a=2/' shop/price.py",
            "triple differ",
        ),
        ("sed -i 's/clear/pop/' test_shop.py", ""),
    ] {
        assert_eq!(verdicts_after(&files, edit), expected, "{edit}");
    }
    let project = committed(&files);
    project.write("shop/__init__.py", "from . import rules\n");
    project
        .run(&format!("check --against main {BOUNDED}"))
        .exits(3)
        .says("missing:cost")
        .says("missing:one");
}

#[test]
fn a_rust_change_that_no_call_names_still_reaches_its_function() {
    let manifest = "[package]\nname = 'fees'\nversion = '0.1.0'\nedition = '2021'\n\
                    [features]\ndefault = ['eu']\neu = []\n";
    let lib = r#"
mod util { pub fn lo(n: u8) -> u8 { n.min(9) } pub fn hi(n: u8) -> u8 { n.max(9) } }
pub use util::lo as clamp;
const UNIT: &str = "kg";
pub fn unit(n: u8) -> String { format!("{n} {UNIT}") }
pub fn region() -> bool { cfg!(feature = "eu") }
"#;
    let files = [("Cargo.toml", manifest), ("src/lib.rs", lib)];
    let edit = "sed -i 's/kg/g/; s/lo as/hi as/' src/lib.rs";
    assert_eq!(verdicts_after(&files, edit), "unit differ, clamp differ");
    let verdicts = verdicts_after(&files, r#"sed -i "s/\['eu'\]/[]/" Cargo.toml"#);
    assert!(verdicts.contains("region differ"), "{verdicts}");
}

#[test]
fn a_function_that_twinfuzz_chose_cannot_change_the_users_files() {
    let code = "
from pathlib import Path

def publish(n: int) -> int:
    Path('draft.txt').replace('final.txt')
    return n + 1
";
    let project = committed(&[("drafts.py", code), ("draft.txt", "draft")]);
    project.write("drafts.py", code.replace("n + 1", "1 + n"));
    project.write("final.txt", "work");
    project
        .run(&format!("check --against main {BOUNDED}"))
        .exits(3)
        .says("PermissionError");
    assert_eq!(
        project.read("draft.txt") + &project.read("final.txt"),
        "draftwork"
    );
}

#[test]
fn since_follows_a_constant_into_another_file_from_any_folder() {
    let code = "
from limits import LIMIT

def fee(n: int) -> int:
    return n if n > LIMIT else 7

def floor(n: int) -> int:
    return n if n > 3 else 3
";
    let project = committed(&[
        (
            "up.py",
            &code.replace("from limits import LIMIT", "LIMIT = 7"),
        ),
        ("port.py", code),
        ("limits.py", "LIMIT = 6\n"),
        ("sub/empty", ""),
    ]);
    project.write("limits.py", "LIMIT = 7\n");
    let command =
        format!("cd sub; twinfuzz check ../up.py ../port.py --since main {BOUNDED} --json");
    let report = project.shell(&command).report().exits(3);
    assert_eq!(report.of_pairs("verdict"), json!(["weak", "pass"]));
}

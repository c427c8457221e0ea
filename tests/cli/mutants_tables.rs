//! Data that is computed before any call: a wrong entry must not pass for want of an input that reads it.

use crate::mutants::{QUICK, strings};
use crate::support::{Project, Report};
use serde_json::json;
use std::collections::BTreeSet;

const RUST: &str = include_str!("../fixtures/tables.rs");
const PYTHON: &str = include_str!("../fixtures/tables.py");
const BOTH: (&str, &str) = (
    "corpora/f/both.jsonl",
    "{\"second\": false}\n{\"second\": true}\n",
);

/// The functions in which a mutant of one of `originals` survived.
fn surviving(report: &Report, originals: &[&str]) -> BTreeSet<String> {
    let survivors = report.pair()["survivors"].as_array().unwrap().iter();
    let wanted = survivors.filter(|survivor| {
        originals
            .iter()
            .any(|original| survivor["original"] == *original)
    });
    wanted
        .map(|survivor| survivor["function"].as_str().unwrap().to_owned())
        .collect()
}

fn names(list: &str) -> BTreeSet<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn each_unread_entry_of_rust_data_survives_and_each_read_one_is_caught() {
    let project = Project::new(&[("up.rs", RUST), ("port.rs", RUST), BOTH]);
    let report = project.report("mutate up.rs:f port.rs:f --runs 0").exits(3);
    assert_eq!(
        (
            &report.pair()["gaps"],
            &report.pair()["mutants"]["unviable"]
        ),
        (&json!([]), &json!(0))
    );
    let holders = "rates::BANDS rates::STEPS rates::square SMALL STEPS LAZY RULES LOCAL build Cents::ALL Cents::capped \
                   Coin[as] Cents::FEES matched either looped chained once f";
    assert_eq!(surviving(&report, &["77"]), names(holders));
    assert_eq!(surviving(&report, &["RARE"]), names("matched f"));
    // Only the first call runs a lazy initialiser, and only the second reads most of these.
    let read = [
        "5", "12", "22", "32", "42", "52", "62", "72", "82", "10", "6",
    ];
    assert_eq!(surviving(&report, &read), names(""));
    let ids = strings(&report.column("survivors", "id"));
    assert!(
        ids.contains("ALPHABET:letter:'c'") && !ids.contains("ALPHABET:letter:'b'"),
        "{ids:?}"
    );
}

#[test]
fn each_unread_entry_of_python_data_survives_and_each_read_one_is_caught() {
    let rates = (
        "rates.py",
        "imported = [81, 82, 77]\nLIMITS = {0: 91, 1: 92, 2: 77}\n",
    );
    let project = Project::new(&[("up.py", PYTHON), ("port.py", PYTHON), rates, BOTH]);
    let report = project.report("mutate up.py:f port.py:f --runs 0").exits(3);
    assert_eq!(report.pair()["gaps"], json!([]));
    let holders = "imported LIMITS COMPUTED NAMED FILLED BANDS Plan.low Plan.ALL build \
                   scaled(steps) METER pick halves __PRIVATE";
    assert_eq!(surviving(&report, &["77"]), names(holders));
    assert_eq!(
        surviving(
            &report,
            &[
                "12", "22", "32", "42", "52", "62", "72", "78", "82", "92", "102", "112"
            ]
        ),
        names("")
    );
    let ids = strings(&report.column("survivors", "id"));
    assert!(
        ids.contains("port.ALPHABET:letter:'c'") && !ids.contains("port.ALPHABET:letter:'b'"),
        "{ids:?}"
    );
}

#[test]
fn a_large_table_is_one_gap_until_inputs_read_every_entry() {
    let entries = Vec::from_iter((0..70).map(|n| (n * n).to_string())).join(", ");
    let port = format!(
        "static SQUARES: [u32; 70] = [{entries}];\npub fn f(n: u8) -> u32 {{ SQUARES[usize::from(n % 70)] }}\n"
    );
    let inputs =
        |count: usize| String::from_iter((70..70 + count).map(|n| format!("{{\"n\": {n}}}\n")));
    let upstream = ("up.py", "def f(n: int) -> int:\n    return (n % 70) ** 2\n");
    let project = Project::new(&[
        upstream,
        ("port.rs", &port),
        ("corpora/f/in.jsonl", &inputs(30)),
    ]);
    let check = || project.report("check up.py:f port.rs:f --runs 0");
    let report = check().exits(3);
    assert_eq!(
        (
            report.column("gaps", "id"),
            report.column("survivors", "id")
        ),
        (json!(["opaque:SQUARES"]), json!([]))
    );
    report
        .run
        .says("80 of the 140 mutants")
        .says("`900` on line 1");
    project.write("corpora/f/in.jsonl", inputs(69));
    assert_eq!(
        check().exits(3).column("survivors", "original"),
        json!(["4761", "4761"])
    );
    project.write(
        "mutants/f/waivers.toml",
        "format = 1\n[[waiver]]\nid = 'opaque:SQUARES'\nreason = 'Generated.'\n",
    );
    check().exits(0);
}

#[test]
fn rust_logic_that_cannot_be_mutated_is_a_gap_if_it_is_used() {
    let (huge, long) = ("1, ".repeat(2049), "1, ".repeat(70));
    let code = format!(
        "static HUGE: [u8; 2049] = [{huge}];
        static UNUSED: [u8; 2049] = [{huge}];
        static mut COUNTS: [u8; 2] = [4, 5];
        const FILE: &[u8] = include_bytes!(\"data.bin\");
        macro_rules! pass {{ ($($all:tt)*) => {{ $($all)* }}; }}
        pass! {{ fn half(n: u8) -> u8 {{ n / 2 }} }}
        macro_rules! given {{ ($($all:tt)*) => {{ $($all)* }}; }}
        mod outer {{ mod inner {{ pub const fn twice(n: u8) -> u8 {{ n * 2 }} }} pub use inner::twice; }}
        fn inline() -> &'static [u8] {{ &[{long}] }}
        trait Fees {{ const FEES: [Option<u8>; 2] = [Some(4), Some(5)]; }}
        impl Fees for u8 {{}}
        fn fee<T: Fees>(at: usize) -> u8 {{ T::FEES[at].unwrap_or_default() }}
        const _: u8 = outer::twice(1);
        pub fn f(b: bool) -> [u8; 8] {{
            let (at, n) = (usize::from(b), u8::from(!b));
            [HUGE[at], unsafe {{ COUNTS[at] }}, FILE[at], half(n), given!(n + n), outer::twice(n), inline()[at], fee::<u8>(at)]
        }}"
    );
    let project = Project::new(&[("up.rs", &code), ("port.rs", &code), ("data.bin", "ab")]);
    let report = project
        .report(&format!("mutate up.rs:f port.rs:f {QUICK}"))
        .exits(3);
    let expected = "opaque:HUGE opaque:COUNTS opaque:include_bytes! opaque:pass! opaque:given! opaque:twice opaque:inline \
                    opaque:Fees::FEES";
    assert_eq!(strings(&report.column("gaps", "id")), names(expected));
}

#[test]
fn python_data_that_cannot_be_mutated_is_a_gap_if_it_is_read() {
    let code = format!(
        "import pathlib\nHUGE = [{huge}]\nUNUSED = [{huge}]\nFILE = pathlib.Path(__file__).read_text()\nFILLED = [4]\nLONG = [1] * 20000\n\
         def fill():\n    FILLED.append(5)\nfill()\n\
         def f(b: bool) -> list:\n    return [HUGE[b], FILE[b], FILLED[b], LONG[b]]\n",
        huge = "1, ".repeat(2049)
    );
    let report = Project::new(&[("up.py", &code), ("port.py", &code)])
        .report("mutate up.py:f port.py:f --runs 9");
    assert_eq!(
        report.exits(3).column("gaps", "id"),
        json!([
            "opaque:port.FILE",
            "opaque:port.FILLED",
            "opaque:port.HUGE",
            "opaque:port.LONG"
        ])
    );
}

#[test]
fn a_default_that_no_input_ran_with_is_a_gap() {
    let side = |base| format!("def f(n: int, base: int = {base}) -> int:\n    return n + base\n");
    let inputs = String::from_iter((0..20).map(|n| format!("{{\"n\": {n}, \"base\": 10}}\n")));
    let project = Project::new(&[
        ("up.py", &side(10)),
        ("port.py", &side(16)),
        ("corpora/f/in.jsonl", &inputs),
    ]);
    let report = project.report("check up.py:f port.py:f --runs 0").exits(3);
    assert_eq!(report.column("gaps", "id"), json!(["f:unreached:base="]));
}

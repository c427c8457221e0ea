//! Rust in proofs. Each model is run against its real code. `crates/rust/src/lowering/tests.rs` has
//! snapshots of the models themselves.

use crate::support::{Project, tool};
use serde_json::json;

const LANGUAGE: &str = include_str!("../fixtures/models/language.rs");
const LIBRARY: &str = include_str!("../fixtures/models/library.rs");

const OUTSIDE: &str = r#"use std::collections::HashSet;
use std::sync::atomic::{AtomicU8, Ordering};

static CALLS: AtomicU8 = AtomicU8::new(0);

struct Strict(u8);

impl Drop for Strict {
    fn drop(&mut self) {
        assert!(self.0 != 77);
    }
}

pub fn changing_static(n: u8) -> u8 {
    n & CALLS.load(Ordering::Relaxed)
}

pub fn destructor(n: u8) -> u8 {
    let _checked = Strict(n);
    n
}

pub fn hash_order(n: u8) -> bool {
    HashSet::from([n, !n]).into_iter().find(|it| *it == n).is_some()
}

pub fn beyond_ascii(n: u8) -> String {
    format!("É{n}").to_lowercase()
}

pub fn guard_that_runs_twice(n: u8) -> u8 {
    let mut runs = 0;
    match (n, n) { (0.., _) | (_, 0..) if { runs += 1; false } => 0, _ => runs }
}

pub fn zip_that_counts_ahead(n: u8) -> usize {
    [1, n].iter().rev().map(|it| 9 / it).zip(0..1).count()
}

struct Hinted(u8);

impl Iterator for Hinted {
    type Item = u8;
    fn next(&mut self) -> Option<u8> { self.0 = self.0.checked_sub(1)?; Some(0) }
    fn size_hint(&self) -> (usize, Option<usize>) { (usize::from(self.0) - 1, None) }
}

pub fn hint_that_panics(n: u8) -> Vec<u8> {
    Hinted(n).collect()
}

pub fn types_of_one_name(n: u8) -> bool {
    { #[derive(Default)] struct Unit(u8); }
    struct Unit(u8);
    impl Default for Unit { fn default() -> Self { Self(1) } }
    Unit::default().0 == n
}

trait Rate { fn rate() -> u8; }
impl<T: Copy> Rate for T { fn rate() -> u8 { 1 } }
struct Tier<T = u8>(T);
impl Rate for Tier { fn rate() -> u8 { 2 } }

pub fn impl_beside_a_blanket(n: u8) -> u8 {
    n & <Tier>::rate()
}

#[derive(Debug)]
struct Fault(u8);
impl std::error::Error for Fault {}
impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { (9 / self.0).fmt(f) }
}

pub fn boxed_error(n: u8) -> String {
    Box::<dyn std::error::Error>::from(Fault(n)).to_string()
}

pub fn text_that_is_never_written(n: u8) {
    drop(Some(format_args!("{}", Fault(n))));
}

pub fn adapter_after_its_end(n: u8) -> Option<u8> {
    let mut items = [n, 0, 3].into_iter().map_while(|it| it.checked_sub(1)).skip(2);
    items.next().or(items.next())
}

pub fn skip_in_a_borrowed_range(n: u8) -> u8 {
    let mut range = n..3;
    range.by_ref().skip(1).next();
    range.start
}

pub fn sort_that_compares_nothing(n: u8) {
    [(), ()].sort_by_key(|_| 9 / n);
}

pub fn inside_a_model(n: u8) -> bool {
    [n..=1].contains(&(0..=1))
}
"#;

#[test]
fn each_construct_of_rust_is_modelled_as_it_runs() {
    Project::new(&[("language.rs", LANGUAGE)])
        .test_models("language.rs language.rs", 150)
        .has_faithful_models(1);
}

#[test]
fn each_model_of_the_standard_library_does_what_its_function_does() {
    let report = Project::new(&[("library.rs", LIBRARY)])
        .test_models("library.rs library.rs -vv", 40)
        .has_faithful_models(1);
    let log = report.run.text();
    let line = log.lines().find(|it| it.contains("lowered Rust")).unwrap();
    assert!(
        line.contains("unused=[]"),
        "library.rs must call these: {line}"
    );
}

#[test]
fn rust_that_only_looks_modelled_is_unsupported_at_its_line() {
    let report = Project::new(&[("out.rs", OUTSIDE)]).test_models("out.rs out.rs", 10);
    let expected = [15, 19, 24, 28, 33, 37, 49, 56, 65, 76, 80, 85, 90, 95, 99]
        .map(|line| json!(["unsupported", "out.rs", line]));
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

#[test]
fn glue_inside_a_crate_is_proved_with_the_crates_modules_and_features() {
    let Some(_) = tool("z3") else { return };
    let package = "[package]\nname = 'shop'\nversion = '0.3.0'\nedition = '2021'\n\
        [features]\ndefault = ['rounded']\nrounded = []\n";
    let root = "mod money;\npub fn version() -> &'static str { env!(\"CARGO_PKG_VERSION\") }\n";
    let money = r#"
        macro_rules! amount { ($name:ident) => { pub struct $name { pub cents: u16 } }; }
        amount!(Price);
        impl Price {
            #[cfg(feature = "rounded")]
            pub(crate) fn euros(&self) -> u32 { (u32::from(self.cents) + 50) / 100 }
            #[cfg(not(feature = "rounded"))]
            pub(crate) fn euros(&self) -> u32 { u32::from(self.cents) / 100 }
        }"#;
    let glue = "use super::money::Price;\n\
        pub fn euros(cents: u16) -> u32 { Price { cents }.euros() + (super::version() != \"0.3.0\") as u32 }\n";
    let pair = "format = 1\nupstream = 'up.py:euros'\n\
        port = { target = 'glue.rs:euros', inside = '../../src/lib.rs' }\n\
        inputs.cents = { min = 0, max = 65535 }\n";
    let report = Project::new(&[
        ("Cargo.toml", package),
        ("src/lib.rs", root),
        ("src/money.rs", money),
        ("harnesses/p/glue.rs", glue),
        ("harnesses/p/pair.toml", pair),
        (
            "harnesses/p/up.py",
            "def euros(cents: int) -> int:\n    return (cents + 50) // 100\n",
        ),
    ])
    .with_solver()
    .report("prove p --runs 50 --time 120 --seed 1 --jobs 1");
    assert_eq!(
        report.pair()["proof"]["status"],
        "proved",
        "{}",
        report.run.text()
    );
}

#[test]
fn a_type_of_another_crate_is_not_taken_for_one_in_a_module_of_that_name() {
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let shop = package("shop") + "[dependencies]\nmoney = { path = 'money' }\n";
    let foreign = "pub struct Rate(pub u8);\n\
        impl PartialEq for Rate { fn eq(&self, _: &Self) -> bool { true } }\n";
    let own = "mod money { #[derive(PartialEq)] pub struct Rate(pub u8); }\n\
        pub fn is_free(n: u8) -> bool { ::money::Rate(n) == ::money::Rate(0) }\n";
    let report = Project::new(&[
        ("Cargo.toml", &shop),
        ("src/lib.rs", own),
        ("money/Cargo.toml", &package("money")),
        ("money/src/lib.rs", foreign),
    ])
    .test_models("src/lib.rs:is_free src/lib.rs:is_free", 10);
    let expected = [json!(["unsupported", "src/lib.rs", 2])];
    assert_eq!(report.places(), expected, "{}", report.run.text());
}

#[test]
fn the_text_of_an_error_that_the_code_reads_needs_a_model() {
    let code = r#"pub fn f(x: i32) -> usize { Err::<i32, String>(format!("{:?}", Some(x))).unwrap_err().len() }"#;
    let project = Project::new(&[("f.rs", code)]);
    let report = project.test_models("f.rs:f f.rs:f", 20).exits(3);
    assert_eq!(report.pair()["proof"]["status"], "unsupported");
}

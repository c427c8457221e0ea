//! Rust's types cross to a side and back with no derives.

use crate::support::Project;
use serde_json::{Value, json};

/// What each function of `side.rs` gives for its input, as the report shows it. One build serves
/// them all.
fn outcomes(source: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let mut functions: Vec<_> = calls.iter().map(|(function, _)| function).collect();
    functions.dedup();
    let manifest =
        format!("format = 1\nupstream = 'side.rs'\nport = 'side.rs'\nfunctions = {functions:?}\n");
    let project = Project::new(&[
        ("harnesses/p/pair.toml", &manifest),
        ("harnesses/p/side.rs", source),
    ]);
    for (at, (function, input)) in calls.iter().enumerate() {
        project.write(
            format!("corpora/p/{function}/counterexamples/{at:02}.json"),
            input.to_string(),
        );
    }
    let report = project.report("replay p");
    let pairs = report.json["pairs"].as_array().unwrap().iter();
    let replayed: Vec<_> = pairs
        .flat_map(|pair| pair["replayed"].as_array().into_iter().flatten())
        .collect();
    assert_eq!(replayed.len(), calls.len(), "{}", report.run.text());
    replayed
        .into_iter()
        .map(|entry| entry["upstream"].clone())
        .collect()
}

/// Each value, of the type beside it, comes back from a function that returns its argument.
fn assert_round_trips(definitions: &str, cases: &[(&str, Value)]) {
    let echo = |(at, (written, _)): (usize, &(&str, Value))| {
        format!("pub fn echo{at:02}<'a>(it: {written}) -> {written} {{ it }}\n")
    };
    let source = definitions.to_owned() + &cases.iter().enumerate().map(echo).collect::<String>();
    let names: Vec<_> = (0..cases.len()).map(|at| format!("echo{at:02}")).collect();
    let calls: Vec<_> = names
        .iter()
        .zip(cases)
        .map(|(name, (_, it))| (name.as_str(), json!({"it": it})))
        .collect();
    for ((written, value), outcome) in cases.iter().zip(outcomes(&source, &calls)) {
        assert_eq!(outcome, json!({"returned": value}), "for {written}");
    }
}

#[test]
fn standard_types_come_back_as_they_went() {
    assert_round_trips(
        "use std::{borrow::Cow, collections::*, num::NonZeroU8, rc::Rc, sync::Arc};\n",
        &[
            (
                "(i8, u64, i128, NonZeroU8)",
                json!([-128, u64::MAX, i64::MIN, 1]),
            ),
            (
                "(f32, f64, f64, bool, char, ())",
                json!([0.5, -0.0, "NaN", true, "é", null]),
            ),
            (
                "(&'a [&'a str], Option<&'a str>, Cow<'a, str>, Box<str>)",
                json!([["a", ""], null, "b", "c"]),
            ),
            (
                "(&'a [u8], [u8; 2], Vec<i16>, VecDeque<u8>, Rc<[bool]>)",
                json!([[255], [1, 2], [-1], [3], [false]]),
            ),
            (
                "(BTreeSet<u8>, HashSet<u8>, HashMap<String, Arc<u8>>)",
                json!([[1, 2], [1, 2, 3], {"a": 1, "b": 2}]),
            ),
            ("Vec<Option<Option<u8>>>", json!([null, {"Some": null}, 3])),
            ("Vec<Result<u8, String>>", json!([{"Ok": 1}, {"Err": "no"}])),
            (
                "(std::ops::Range<u8>, std::cmp::Ordering)",
                json!([{"start": 1, "end": 4}, "Less"]),
            ),
            (
                "Vec<std::time::Duration>",
                json!(["P3DT4.5S", "P1DT1S", "PT0S"]),
            ),
            (
                "(std::net::IpAddr, &'a std::path::Path)",
                json!(["10.0.0.1", "a/b"]),
            ),
        ],
    );
}

#[test]
fn the_users_types_need_no_derives_and_no_public_fields() {
    assert_round_trips(
        "#![forbid(unsafe_code)]
        use std::collections::BTreeMap;
        mod inner { pub struct Hidden { next: Option<Box<Hidden>>, r#type: u8, #[cfg(test)] only_in_tests: u8 } }
        use inner::Hidden as Renamed;
        type Table<V> = BTreeMap<String, V>;
        pub struct Meters(f64);
        pub struct Slot(u8, char);
        pub enum Tree<T> { Leaf, Node(Box<Self>, T), Many { kids: Vec<Tree<T>> } }
        pub struct View<'a, K: Ord, const N: usize> {
            name: &'a str,
            by: BTreeMap<K, [bool; N]>,
            marker: std::marker::PhantomData<K>,
        }\n",
        &[
            ("Renamed", json!({"next": {"next": null, "type": 2}, "type": 1})),
            ("Table<(Meters, Slot)>", json!({"a": [1.5, [1, "x"]]})),
            ("Tree<u8>", json!({"Many": {"kids": ["Leaf", {"Node": ["Leaf", 7]}]}})),
            ("View<'a, u8, 1>", json!({"name": "n", "by": {"3": [true]}})),
        ],
    );
}

#[test]
fn generic_parameters_get_plain_types_and_iterators_are_drained() {
    let source = "pub async fn lengths<S: AsRef<str>, I>(words: &[S], last: impl Into<String>, more: I)
            -> impl Iterator<Item = usize> where I: IntoIterator<Item = u8> {
        let lengths: Vec<_> = words.iter().map(|word| word.as_ref().len()).chain([last.into().len()]).collect();
        lengths.into_iter().chain(more.into_iter().map(usize::from))
    }";
    let input = json!({"words": ["ab", ""], "last": "abc", "more": [9]});
    assert_eq!(
        outcomes(source, &[("lengths", input)]),
        [json!({"returned": [2, 0, 3, 9]})]
    );
}

#[test]
fn an_error_has_its_variant_fields_and_message() {
    let source = r#"
        #[derive(Debug)]
        pub enum Fault { Empty, At { line: u8, cause: std::num::ParseIntError } }
        pub fn structured(text: &str) -> Result<u8, Fault> {
            if text.is_empty() { Err(Fault::Empty) } else { text.parse().map_err(|cause| Fault::At { line: 3, cause }) }
        }
        pub fn opaque(text: &str) -> Result<u8, Box<dyn std::error::Error>> { Ok(text.parse()?) }
        pub fn position(n: u8) -> Result<usize, usize> { [1, 5].binary_search(&n) }
        pub fn panics(n: u8) -> ! { panic!("at {n}") }
        pub struct Refusal(String);
        pub fn wrapped(n: u8) -> Result<u8, Refusal> { Err(Refusal("no".into())) }"#;
    let calls = [
        ("structured", json!({"text": ""})),
        ("structured", json!({"text": "x"})),
        ("opaque", json!({"text": "x"})),
        ("position", json!({"n": 9})),
        ("panics", json!({"n": 9})),
        ("wrapped", json!({"n": 9})),
    ];
    let failures: Vec<_> = outcomes(source, &calls)
        .into_iter()
        .map(|outcome| outcome["failed"].clone())
        .collect();
    assert_eq!(
        (&failures[0]["type"], &failures[0]["message"]),
        (&json!("Empty"), &json!("Empty"))
    );
    assert_eq!(
        (&failures[1]["type"], &failures[1]["value"]["line"]),
        (&json!("At"), &json!(3))
    );
    assert_eq!(
        failures[2],
        json!({"kind": "error", "message": "invalid digit found in string"})
    );
    assert_eq!(failures[3]["value"], 2);
    assert_eq!(
        failures[4],
        json!({"kind": "panic", "message": "at 9 (at side.rs:9)"})
    );
    assert_eq!(failures[5]["type"], "Refusal");
}

#[test]
fn a_changed_argument_is_in_the_outcome_even_while_the_result_borrows_it() {
    let source = "pub struct Stack { items: Vec<i8> }
        impl Stack { fn push(&mut self, item: i8) -> &i8 { self.items.push(item); &self.items[0] } }";
    let found = outcomes(
        source,
        &[("Stack.push", json!({"self": {"items": [1]}, "item": 2}))],
    );
    assert_eq!(
        found,
        [json!({"returned": 1, "changed": {"self": {"items": [1, 2]}}})]
    );
}

#[test]
fn endless_and_cyclic_results_run_out_of_memory() {
    let project = Project::new(&[
        (
            "up.rs",
            "pub fn endless(n: bool) -> Vec<u8> { vec![] }\npub fn cyclic(n: bool) -> Option<u8> { None }",
        ),
        (
            "port.rs",
            "use std::{cell::RefCell, rc::Rc};
            pub struct Ring(RefCell<Option<Rc<Ring>>>);
            pub fn endless(n: bool) -> impl Iterator<Item = u64> { std::iter::repeat(1) }
            pub fn cyclic(n: bool) -> Rc<Ring> {
                let ring = Rc::new(Ring(RefCell::new(None)));
                ring.0.replace(Some(ring.clone()));
                ring
            }",
        ),
    ]);
    let report = project.report("fuzz up.rs port.rs --jobs 1").exits(1);
    for pair in report.json["pairs"].as_array().unwrap() {
        assert_eq!(
            pair["differences"][0]["port"]["failed"]["kind"], "memory",
            "{pair}"
        );
    }
}

#[test]
fn an_unsupported_type_fails_only_its_own_function() {
    let project = Project::new(&[(
        "side.rs",
        "pub fn fine(n: u8) -> u8 { n }
        pub fn takes_file(file: &std::fs::File) {}
        pub fn gives_file(n: u8) -> Option<std::fs::File> { None }
        pub fn takes_closure(f: impl Fn(u8) -> u8) {}
        pub fn sized<const N: usize>(bytes: [u8; N]) {}",
    )]);
    let report = project.report("fuzz side.rs side.rs --jobs 1").exits(2);
    let pairs = report.json["pairs"].as_array().unwrap();
    let pair = |name| pairs.iter().find(|pair| pair["name"] == name).unwrap();
    assert_eq!(pair("fine")["verdict"], "pass");
    let expected = [
        ("takes_file", "File"),
        ("gives_file", "fn gives_file_glue(n: u8)"),
        ("takes_closure", "Fn(u8)"),
        ("sized", "generic over `N`"),
    ];
    for (name, part) in expected {
        assert!(
            pair(name)["message"].as_str().unwrap().contains(part),
            "{}",
            pair(name)
        );
    }
}

#[test]
fn compared_strings_and_numbers_guide_the_search() {
    let project = Project::new(&[
        ("up.rs", "pub fn run(text: &str, n: u64) -> bool { false }"),
        (
            "port.rs",
            r#"pub fn run(text: &str, n: u64) -> bool {
                let word: String = "elddin".chars().rev().collect();
                text.starts_with(&word) && n == std::hint::black_box(77_777u64).pow(3)
            }"#,
        ),
    ]);
    let report = project
        .report("fuzz up.rs:run port.rs:run --runs 100000 --seed 1 --jobs 1 --fail-fast")
        .exits(1);
    assert_eq!(
        report.column("differences", "input"),
        json!([{"text": "niddle", "n": 77_777u64.pow(3)}])
    );
}

#[test]
fn a_hand_written_display_is_compared_with_its_type_or_by_its_name() {
    let code = |cents: &str| {
        format!(
            "pub struct Money {{ pub cents: u8 }}
            impl std::fmt::Display for Money {{
                fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {{
                    write!(f, \"{{}}.{cents}\", self.cents / 100, self.cents % 100)
                }}
            }}
            pub fn money(cents: u8) -> Money {{ Money {{ cents }} }}"
        )
    };
    let manifest = "format = 1\nupstream = 'up.rs'\nport = 'port.rs'\n\
                    functions = ['*', 'Money.to_string']\n";
    let project = Project::new(&[
        ("harnesses/p/up.rs", &code("{:02}")),
        ("harnesses/p/port.rs", &code("{}")),
        ("harnesses/p/pair.toml", manifest),
    ]);
    project
        .run("check harnesses/p/up.rs harnesses/p/port.rs --runs 2000 --seed 1")
        .exits(1)
        .says("money.to_string();");
    project
        .run("fuzz p --runs 2000 --seed 1")
        .exits(1)
        .says("Money.to_string");
}

//! Rust sides are built as their projects would be, without a change to those, and never stale.

use crate::support::{Project, Run};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

pub fn package(name: &str, more: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{more}")
}

/// Replays `n = 1` on a target against itself.
pub fn replay(project: &Project, target: &str) -> Command {
    project.write("one.json", r#"{"n": 1}"#);
    project.command(&format!(
        "replay '{target}' '{target}' --input one.json --json"
    ))
}

#[track_caller]
pub fn result_of(command: &mut Command) -> Value {
    Run::of(command).report().exits(0).pair()["replayed"][0]["upstream"]["returned"].clone()
}

#[track_caller]
pub fn result(project: &Project, target: &str) -> Value {
    result_of(&mut replay(project, target))
}

/// As `cp -p` and some checkouts do, which cargo does not notice.
fn edit_keeping_time(project: &Project, path: &str, text: &str) {
    let modified = fs::metadata(project.path(path))
        .unwrap()
        .modified()
        .unwrap();
    project.write(path, text);
    fs::File::open(project.path(path))
        .unwrap()
        .set_modified(modified)
        .unwrap();
}

#[test]
fn a_lone_file_has_its_modules_and_includes_and_follows_their_edits() {
    let project = Project::new(&[
        (
            "my côde/side.rs",
            "\u{feff}mod part;\r\nfn run(n: u8) -> String { format!(\"{n}{}\", part::text()) } // end",
        ),
        (
            "my côde/part.rs",
            r#"pub fn text() -> &'static str { include_str!("../the data.txt") }"#,
        ),
        ("the data.txt", "a"),
    ]);
    assert_eq!(result(&project, "my côde/side.rs:run"), "1a");
    edit_keeping_time(&project, "the data.txt", "b");
    assert_eq!(result(&project, "my côde/side.rs:run"), "1b");
    edit_keeping_time(&project, "my côde/part.rs", "pub fn text() -> u8 { 7 }");
    assert_eq!(result(&project, "my côde/side.rs:run"), "17");
}

#[test]
fn a_lone_file_may_be_of_any_edition() {
    let project = Project::new(&[
        (
            "new.rs",
            "fn run(n: u8) -> u8 { if let Some(m) = n.checked_add(1) && m > 1 { m } else { 0 } }",
        ),
        (
            "old.rs",
            "fn run(n: u8) -> u8 { match n { 0...5 => n + 2, _ => 0 } }",
        ),
    ]);
    assert_eq!(
        [
            result(&project, "new.rs:run"),
            result(&project, "old.rs:run")
        ],
        [2, 3]
    );
}

#[test]
fn methods_are_found_by_type_trait_and_module() {
    let project = Project::new(&[(
        "side.rs",
        "mod geo {
            pub struct Meters(u8);
            impl Meters { fn double(n: u8) -> u8 { n * 2 } }
            impl From<u8> for Meters { fn from(n: u8) -> Self { Self(n + 2) } }
            pub struct Feet;
            impl Feet { fn double(n: u8) -> u8 { n * 6 } }
        }",
    )]);
    assert_eq!(result(&project, "side.rs:geo::Meters::double"), 2);
    assert_eq!(result(&project, "side.rs:Meters.from"), 3);
    Run::of(&mut replay(&project, "side.rs:double"))
        .exits(2)
        .says("geo::Meters::double")
        .says("geo::Feet::double");
    Run::of(&mut replay(&project, "side.rs:Feet::dubble"))
        .exits(2)
        .says("did you mean `geo::Feet::double`");
}

#[test]
fn what_stops_a_build_is_named_with_the_users_path() {
    let project = Project::new(&[
        ("app/Cargo.toml", &package("app", "")),
        ("app/src/lib.rs", "mod part;\npub fn run(n: u8) -> u8 { n }"),
        ("app/src/part.rs", "\nfn wrong() -> u8 { \"text\" }"),
        ("syntax.rs", "fn run(n: u8) -> u8 {\n    n +\n}"),
        ("off.rs", "#[cfg(elsewhere)]\nmod off { fn run(n: u8) {} }"),
        ("needs.rs", "use regex::Regex;\nfn run(n: u8) {}"),
    ]);
    Run::of(&mut replay(&project, "app/src/lib.rs:run"))
        .exits(2)
        .says(" app/src/part.rs:2:");
    Run::of(&mut replay(&project, "syntax.rs:run"))
        .exits(2)
        .says(" syntax.rs:3:");
    Run::of(&mut replay(&project, "needs.rs:run"))
        .exits(2)
        .says("it was built alone");
    Run::of(&mut replay(&project, "off.rs:run"))
        .exits(2)
        .says("`cfg` switches its module off");
    Run::of(&mut replay(&project, "absent.rs:run"))
        .exits(2)
        .says("absent.rs");
    Run::of(replay(&project, "needs.rs:run").env("PATH", "/nowhere"))
        .exits(2)
        .says("https://rustup.rs");
}

fn workspace() -> Project {
    let api = "[package]\nname = 'api'\nversion = '0.1.0'\nedition.workspace = true\n\
        [features]\ndefault = ['usual']\nusual = []\nextra = []\n\
        [dependencies]\nbounds = { workspace = true }\n[build-dependencies]\nbounds = { workspace = true }\n";
    let root = "[workspace]\nmembers = ['api', 'limits']\nresolver = '2'\n[workspace.package]\nedition = '2021'\n\
        [workspace.dependencies]\nbounds = { package = 'limits', path = 'limits' }\n\
        [profile.release]\npanic = 'abort'\nlto = true\noverflow-checks = false\n";
    Project::new(&[
        ("ws/Cargo.toml", root),
        (
            "ws/.cargo/config.toml",
            "[build]\nrustflags = ['--cfg', 'configured']\n",
        ),
        ("ws/word.txt", "word"),
        ("ws/limits/Cargo.toml", &package("limits", "")),
        (
            "ws/limits/src/lib.rs",
            "#![no_std]\npub struct Limit { most: u8 }\npub fn limit() -> Limit { Limit { most: 5 } }",
        ),
        ("ws/api/Cargo.toml", api),
        ("ws/api/seed.txt", "8"),
        (
            "ws/api/build.rs",
            r#"fn main() {
                bounds::limit();
                let out = std::env::var("OUT_DIR").unwrap() + "/seed.rs";
                std::fs::copy("seed.txt", out).unwrap();
            }"#,
        ),
        (
            "ws/api/src/lib.rs",
            "#[cfg(all(feature = \"usual\", configured))]\nmod quote;\n#[cfg(feature = \"extra\")]\nmod extra;",
        ),
        (
            "ws/api/src/extra.rs",
            "fn overflow(n: u8) -> u8 { n + std::hint::black_box(255) }",
        ),
        (
            "ws/api/src/quote.rs",
            r#"fn run(n: u8) -> (bounds::Limit, &'static str, u8, Option<&'static str>) {
                let seed = include!(concat!(env!("OUT_DIR"), "/seed.rs"));
                (bounds::limit(), include_str!("../../word.txt"), seed, option_env!("FLAVOUR"))
            }"#,
        ),
    ])
}

#[test]
fn a_workspace_member_is_built_as_cargo_would_and_follows_every_edit() {
    let (project, target) = (workspace(), "ws/api/src/quote.rs:run");
    let mut under_cargo_fuzz = replay(&project, target);
    under_cargo_fuzz
        .env("RUSTFLAGS", "-Zsanitizer=address")
        .env("CARGO_TARGET_DIR", project.path("ws/target"));
    assert_eq!(
        result_of(&mut under_cargo_fuzz),
        json!([{"most": 5}, "word", 8, null])
    );
    assert!(!project.path("ws/Cargo.lock").exists() && !project.path("ws/target").exists());

    edit_keeping_time(
        &project,
        "ws/limits/src/lib.rs",
        &project.read("ws/limits/src/lib.rs").replace('5', "6"),
    );
    assert_eq!(
        result(&project, target),
        json!([{"most": 6}, "word", 8, null])
    );
    edit_keeping_time(&project, "ws/word.txt", "verb");
    assert_eq!(
        result(&project, target),
        json!([{"most": 6}, "verb", 8, null])
    );
    edit_keeping_time(&project, "ws/api/seed.txt", "9");
    assert_eq!(
        result(&project, target),
        json!([{"most": 6}, "verb", 9, null])
    );
    assert_eq!(
        result_of(replay(&project, target).env("FLAVOUR", "mint")),
        json!([{"most": 6}, "verb", 9, "mint"])
    );
}

#[test]
fn a_function_gets_the_feature_it_needs_and_overflow_unwinds_whatever_the_profile_says() {
    let project = workspace();
    let report = Run::of(&mut replay(&project, "ws/api/src/extra.rs:overflow")).report();
    assert_eq!(
        report.pair()["replayed"][0]["upstream"]["failed"]["kind"],
        "panic",
        "{}",
        report.run.text()
    );
}

#[test]
fn glue_inside_a_binary_reaches_private_items_and_gets_no_mutants() {
    let manifest = "format = 1\nupstream = 'up.rs:run'\nport = { target = 'glue.rs:run', inside = '../../app/src/net.rs' }";
    let project = Project::new(&[
        ("harnesses/p/pair.toml", manifest),
        ("harnesses/p/up.rs", "pub fn run(n: u8) -> bool { n > 9 }"),
        (
            "harnesses/p/glue.rs",
            "fn run(n: u8) -> bool { super::large(n) && 2 > 1 }",
        ),
        ("app/Cargo.toml", &package("app", "")),
        (
            "app/src/lib.rs",
            "pub fn exceeds(n: u8, most: u8) -> bool { n > most }",
        ),
        ("app/src/main.rs", "mod net;\nfn main() {}"),
        (
            "app/src/net.rs",
            "fn large(n: u8) -> bool { app::exceeds(n, 9) }",
        ),
    ]);
    let report = project.report("check p --seed 1 --jobs 1").exits(0);
    assert!(report.pair()["mutants"]["caught"].as_u64().unwrap() >= 4);
}

#[test]
fn mutants_reach_libraries_unless_the_scope_leaves_them_out() {
    let manifest = |scope| {
        format!(
            "format = 1\nupstream = 'up.rs:run'\nport = {{ target = '../../glue/src/lib.rs:run'{scope} }}"
        )
    };
    let project = Project::new(&[
        (
            "harnesses/p/up.rs",
            "pub fn run(n: u8) -> u8 { n.max(9).min(99) }",
        ),
        (
            "glue/src/lib.rs",
            "pub fn run(n: u8) -> u8 { high::cap(low::lift(n)) }",
        ),
        ("low/Cargo.toml", &package("low", "")),
        (
            "low/src/lib.rs",
            "pub fn lift(n: u8) -> u8 { if n < 9 { 9 } else { n } }",
        ),
        ("high/Cargo.toml", &package("high", "")),
        (
            "high/src/lib.rs",
            "pub fn cap(n: u8) -> u8 { if n > 99 { 99 } else { n } }",
        ),
    ]);
    let dependencies = format!(
        "[dependencies]\nlow.path = '../low'\nhigh.path = {:?}\n",
        project.path("high")
    );
    project.write("glue/Cargo.toml", package("glue", &dependencies));
    let files_with_survivors = |scope| {
        project.write("harnesses/p/pair.toml", manifest(scope));
        let files = project
            .report("check p --seed 1 --jobs 1")
            .exits(3)
            .column("survivors", "file");
        serde_json::from_value::<std::collections::BTreeSet<String>>(files)
            .unwrap()
            .into_iter()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        files_with_survivors(""),
        ["high/src/lib.rs", "low/src/lib.rs"]
    );
    assert_eq!(
        files_with_survivors(", scope = ['low']"),
        ["low/src/lib.rs"]
    );
    project.write("harnesses/p/pair.toml", manifest(", scope = []"));
    project
        .run("check p")
        .exits(2)
        .says(r#"`scope = ["glue", "high", "low"]` to keep it"#);
    project.write("harnesses/p/pair.toml", manifest(", scope = ['hihg']"));
    project.run("check p").exits(2).says("did you mean `high`");
}

#[test]
fn runs_that_share_a_cache_each_get_their_own_build() {
    let projects = [3, 4, 5].map(|number| {
        let source = format!("pub fn run(n: u8) -> u8 {{ n * {number} }}");
        Project::new(&[
            ("app/Cargo.toml", &package("app", "")),
            ("app/src/lib.rs", &source),
        ])
    });
    let results = std::thread::scope(|threads| {
        let runs = [0, 0, 1, 2]
            .map(|at| &projects[at])
            .map(|project| replay(project, "app/src/lib.rs:run"));
        runs.map(|mut run| threads.spawn(move || result_of(&mut run)))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(results, [3, 3, 4, 5]);
}

#[test]
fn a_run_that_is_killed_in_mid_build_poisons_nothing() {
    // The first build's script kills the run whose number is in the file, and so never ends in
    // time.
    let script = r#"fn main() {
        while std::fs::read("../run.pid").is_ok_and(|pid| pid.is_empty()) {}
        if let Ok(pid) = std::fs::read_to_string("../run.pid") {
            std::process::Command::new("sh").args(["-c", &format!("kill -9 {pid}")]).status().unwrap();
        }
    }"#;
    let project = Project::new(&[("app/Cargo.toml", &package("app", "")), ("run.pid", "")]);
    project.write("app/build.rs", script);
    project.write("app/src/lib.rs", "pub fn run(n: u8) -> u8 { n + 1 }");
    let mut run = replay(&project, "app/src/lib.rs:run")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    project.write("run.pid", run.id().to_string());
    assert_eq!(run.wait().unwrap().signal(), Some(9));

    fs::remove_file(project.path("run.pid")).unwrap();
    edit_keeping_time(
        &project,
        "app/src/lib.rs",
        "pub fn run(n: u8) -> u8 { n + 2 }",
    );
    assert_eq!(result(&project, "app/src/lib.rs:run"), 3);
}

#[test]
fn a_file_offers_the_functions_that_it_re_exports() {
    let root = "mod one;\nmod two;\npub use one::named;\npub use self::two::*;\nfn helper() {}";
    let project = Project::new(&[
        ("lib.rs", root),
        ("one.rs", "pub fn named() {}\npub fn inner() {}"),
        ("two.rs", "pub fn globbed() {}\nfn private() {}"),
        ("up.py", "def other(): pass\n"),
    ]);
    let text = project
        .run("fuzz up.py lib.rs")
        .exits(2)
        .says("named")
        .says("globbed")
        .text();
    assert!(
        !["helper", "inner", "private"]
            .iter()
            .any(|name| text.contains(name)),
        "{text}"
    );
}

//! A Rust side is the code that ships: with its workspace's features, its flags and its `cfg`
//! options.

use crate::rust_builds::{package, replay, result, result_of};
use crate::support::{Project, Run};
use serde_json::json;

#[test]
fn a_member_and_its_libraries_have_the_features_that_the_workspace_ships_with() {
    let features = "[features]\non = []\ntested = []\n";
    let reports = "[cfg!(feature = \"on\"), cfg!(feature = \"tested\")]";
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['crates/*']\nresolver = '2'\n",
        ),
        ("crates/far/Cargo.toml", &package("far", features)),
        (
            "crates/far/src/lib.rs",
            &format!("pub const FEATURES: [bool; 2] = {reports};"),
        ),
        (
            "crates/near/Cargo.toml",
            &package(
                "near",
                &format!("{features}[dependencies]\nfar.path = '../far'"),
            ),
        ),
        (
            "crates/near/src/lib.rs",
            &format!("pub const FEATURES: [[bool; 2]; 2] = [{reports}, far::FEATURES];"),
        ),
        (
            "crates/own/Cargo.toml",
            &package(
                "own",
                &format!("{features}[dependencies]\nnear.path = '../near'"),
            ),
        ),
        (
            "crates/own/src/lib.rs",
            &format!(
                "pub fn run(n: u8) -> [[bool; 2]; 3] {{ [{reports}, near::FEATURES[0], near::FEATURES[1]] }}"
            ),
        ),
    ]);
    assert_eq!(
        result(&project, "crates/own/src/lib.rs:run"),
        json!(vec![[false; 2]; 3])
    );

    let asking = |feature: &str| {
        ["own", "near", "far"]
            .map(|name| format!("{name} = {{ path = '../{name}', features = ['{feature}'] }}\n"))
            .concat()
    };
    let dependencies = format!(
        "[dependencies]\n{}[dev-dependencies]\n{}",
        asking("on"),
        asking("tested")
    );
    project.write("crates/app/Cargo.toml", package("app", &dependencies));
    project.write("crates/app/src/main.rs", "fn main() {}");
    assert_eq!(
        result(&project, "crates/own/src/lib.rs:run"),
        json!(vec![[true, false]; 3])
    );
}

#[test]
fn functions_and_fields_follow_the_options_of_the_target_the_script_the_profile_and_the_flags() {
    let source = r#"
        #[derive(Default)]
        pub struct Seen { #[cfg(scripted)] scripted: bool, #[cfg(debug_assertions)] debug: bool, #[cfg(flagged)] flagged: bool }
        #[cfg(not(all(scripted, target_vendor = "unknown")))]
        pub fn run(other: bool) {}
        #[cfg(all(scripted, target_vendor = "unknown"))]
        pub fn run(n: u8) -> Seen { Seen::default() }"#;
    let project = Project::new(&[
        (
            "Cargo.toml",
            &package("app", "[profile.release]\ndebug-assertions = true"),
        ),
        (
            "build.rs",
            "fn main() { println!(\"cargo::rustc-cfg=scripted\ncargo::rerun-if-changed=build.rs\"); }",
        ),
        ("src/lib.rs", source),
    ]);
    assert_eq!(
        result(&project, "src/lib.rs:run"),
        json!({"scripted": false, "debug": false})
    );
    let mut flagged = replay(&project, "src/lib.rs:run");
    flagged
        .env("RUSTFLAGS", "--cfg flagged")
        .env("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "false");
    assert_eq!(
        result_of(&mut flagged),
        json!({"scripted": false, "flagged": false})
    );
}

#[test]
fn features_that_exclude_each_other_leave_a_build_and_a_gap() {
    let user = |name: &str| {
        package(
            name,
            &format!("[dependencies]\nown = {{ path = '../own', features = ['{name}'] }}"),
        )
    };
    let source = "#[cfg(all(feature = \"a\", feature = \"b\"))]\ncompile_error!(\"choose\");\npub fn run(n: bool) -> bool { !n }";
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['own', 'a', 'b']\nresolver = '2'\n",
        ),
        (
            "own/Cargo.toml",
            &package("own", "[features]\na = []\nb = []"),
        ),
        ("own/src/lib.rs", source),
        ("a/Cargo.toml", &user("a")),
        ("a/src/lib.rs", ""),
        ("b/Cargo.toml", &user("b")),
        ("b/src/lib.rs", ""),
        ("up.rs", "pub fn run(n: bool) -> bool { !n }"),
    ]);
    project
        .run("mutate up.rs:run own/src/lib.rs:run --runs 9 --jobs 1")
        .exits(3)
        .says("switches on");
}

#[test]
fn an_interruption_that_ends_the_compiler_too_is_no_error() {
    let script = r#"fn main() {
        while std::fs::read("run.pid").is_ok_and(|pid| pid.is_empty()) {}
        let run = std::fs::read_to_string("run.pid").unwrap();
        let cargo = std::os::unix::process::parent_id();
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {cargo} {run}")]).status().unwrap();
    }"#;
    let project = Project::new(&[
        ("Cargo.toml", &package("app", "")),
        ("build.rs", script),
        ("src/lib.rs", "pub fn run(n: u8) -> u8 { n }"),
        ("run.pid", ""),
    ]);
    let run = replay(&project, "src/lib.rs:run")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    project.write("run.pid", run.id().to_string());
    let output = run.wait_with_output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let report = Run {
        code: output.status.code(),
        stdout,
        stderr: String::new(),
    }
    .report();
    assert_eq!(
        (&report.json["interrupted"], &report.json["verdict"]),
        (&json!(true), &json!("weak"))
    );
}

#[test]
fn catching_a_panic_is_a_gap_if_the_release_aborts_but_a_file_that_is_not_built_is_none() {
    let source = "#[cfg(feature = \"old\")]\nmod old;\npub fn run(n: bool) -> bool { std::panic::catch_unwind(|| !n).unwrap() }";
    let project = Project::new(&[
        ("src/lib.rs", source),
        ("src/old.rs", "fn old(_: Box<Fn()>) { try!() = ; }"),
        ("up.rs", "pub fn run(n: bool) -> bool { !n }"),
    ]);
    let run = |strategy: &str| {
        project.write(
            "Cargo.toml",
            package("app", &format!("[profile.release]\npanic = '{strategy}'")),
        );
        project.run("mutate up.rs:run src/lib.rs:run --runs 9 --jobs 1")
    };
    run("unwind").exits(0);
    run("abort").exits(3).says("catch_unwind");
}

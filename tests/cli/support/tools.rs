//! Optional toolchains: those on PATH, else those that `scripts/install-tools` puts in `.tools/`.
//!
//! A test that needs one starts with `let Some(lean) = tool("lean") else { return };`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of the binary under test, then PATH, then `.tools/`.
pub(super) fn search_path() -> OsString {
    let binary = Path::new(env!("CARGO_BIN_EXE_twinfuzz"))
        .parent()
        .map(Path::to_owned);
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let installed = [
        "venv/bin",
        "cargo/bin",
        "conda/bin",
        "conda/lib/dotnet",
        "python3.14/bin",
    ];
    let installed = installed.map(|folder| repository().join(".tools").join(folder));
    std::env::join_paths(
        binary
            .into_iter()
            .chain(std::env::split_paths(&inherited))
            .chain(installed),
    )
    .unwrap()
}

/// The program `name`, such as `lean`, `dotnet`, `z3`, `python3.14`, `cargo-fuzz` or `chromium`.
pub fn tool(name: &str) -> Option<PathBuf> {
    let found = std::env::split_paths(&search_path())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.or_else(|| missing(name))
}

/// An interpreter that has the top-level `modules`.
pub fn python_with(modules: &[&str]) -> Option<PathBuf> {
    let probe = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))";
    let has_them = |python: &PathBuf| {
        Command::new(python)
            .args(["-c", probe])
            .args(modules)
            .output()
            .is_ok_and(|output| output.status.success())
    };
    let found = [
        repository().join(".tools/venv/bin/python"),
        "python3".into(),
    ]
    .into_iter()
    .find(has_them);
    found.or_else(|| missing(&format!("Python with {}", modules.join(", "))))
}

fn missing(what: &str) -> Option<PathBuf> {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let message = format!("{test} needs {what}, which scripts/install-tools installs");
    assert!(std::env::var_os("CI").is_none(), "{message}");
    // The test harness hides what `eprintln!` writes in a test that passes.
    let _ = writeln!(std::io::stderr(), "skipped: {message}");
    None
}

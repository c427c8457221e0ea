//! `--html`, as a browser sees it.

use crate::support::{Project, Run, tool};
use std::path::Path;

const HOSTILE: &str =
    "</pre></script><img src=x onerror=alert(1)><script>document.title=1</script>{{7*7}}&amp;";
const AS_TEXT: &str = "&lt;/pre&gt;&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;&lt;script&gt;document.title=1\
                       &lt;/script&gt;{{7*7}}&amp;amp;";

/// The document that Chromium builds from `page.html`, once it is seen to hold no element of the user's.
fn open(chromium: &Path, project: &Project) -> String {
    let mut command = project.program(chromium);
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--dump-dom",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    command.arg(format!(
        "--user-data-dir={}",
        project.path("profile").display()
    ));
    // Chromium refuses to start its sandbox as root.
    command.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let document = Run::of(command.arg(format!("file://{}", project.path("page.html").display())))
        .exits(0)
        .stdout;
    assert!(
        !document.contains("<img") && document.matches("<script").count() == 1,
        "{document}"
    );
    assert!(
        !document.contains("http:")
            && !document.contains("https:")
            && !document.contains('\u{202e}')
    );
    document
}

#[track_caller]
fn assert_has(document: &str, parts: &[&str]) {
    for part in parts {
        assert!(document.contains(part), "{part} is not in:\n{document}");
    }
}

#[test]
fn a_difference_is_marked_and_hostile_values_stay_text() {
    let Some(chromium) = tool("chromium") else {
        return;
    };
    let source =
        |last: &str| format!("def f(n: int):\n    return ['{HOSTILE}', '\u{202e}', 'ab{last}']\n");
    let project = Project::new(&[("old.py", &source("X")), ("new.py", &source("Y"))]);
    project
        .run("fuzz old.py:f new.py:f --seed 1 --jobs 1 --runs 500 --html page.html")
        .exits(1);
    let document = open(&chromium, &project);
    assert_has(
        &document,
        &[
            "<title>twinfuzz: differ</title>",
            "ab<mark>X</mark>",
            "ab<mark>Y</mark>",
            r"\u202e",
        ],
    );
    assert_has(
        &document,
        &[&format!("[\"{AS_TEXT}\""), &format!("return ['{AS_TEXT}'")],
    );
}

#[test]
fn survivors_and_unreached_lines_are_marked_in_hostile_sources() {
    let Some(chromium) = tool("chromium") else {
        return;
    };
    let old = format!(
        "def f(n: int):\n    if n != n:\n        return '{HOSTILE}'\n    return max(n, 0)\n"
    );
    let new = format!("def f(n: int):\n    return n if n > 0 else 0  # {HOSTILE}\n");
    let project = Project::new(&[("old.py", &old), ("new.py", &new)]);
    project
        .run("check old.py:f new.py:f --seed 1 --jobs 1 --runs 2000 --html page.html")
        .exits(3);
    let document = open(&chromium, &project);
    assert_has(
        &document,
        &[&format!(
            "<tr class=\"unreached\"><th>3</th><td>        return '{AS_TEXT}'"
        )],
    );
    assert_has(
        &document,
        &[
            "class=\"reached survived\"",
            "href=\"#pair-0-survivor-1\"",
            "[[waiver]]",
        ],
    );
    assert_has(
        &document,
        &[
            "<path class=\"line\" d=\"M0 100H",
            "<table class=\"outcomes\">",
        ],
    );
    // Our own script ran: it shows the buttons.
    assert_has(&document, &["<button type=\"button\">Copy</button>"]);
}

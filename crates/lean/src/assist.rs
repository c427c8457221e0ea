//! Helps to write a proof: shows its errors and goals, and searches the theorems that it can use.
//!
//! The file's code runs in the audit's sandbox. What it reports is advice: only the audit accepts a
//! proof.

use crate::audit::build::Build;
use crate::audit::temporary_folder;
use crate::audit::trust::TrustBase;
use crate::runner::Runner;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::{current_folder, write};
pub use twinfuzz_side::driven::Source;

const GUEST: [(&str, &str); 1] = [("Assist", include_str!("../guest/Twinfuzz/Assist.lean"))];

/// What Lean says of a file.
#[derive(Debug, Deserialize)]
pub struct Remarks {
    pub errors: Vec<Remark>,
    /// What commands such as `#check` and `exact?` printed.
    pub information: Vec<Remark>,
    /// Each `sorry`, and each proof that ends too early.
    pub gaps: Vec<Gap>,
    /// The goals before the first tactic of the line that was asked for, and after its last.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Remark {
    pub line: usize,
    pub message: String,
}

impl Remark {
    /// Whether it is the error of a proof that ends too early, which is among the gaps too.
    pub fn is_about_goals_left(&self) -> bool {
        self.message.starts_with("unsolved goals\n")
    }
}

#[derive(Debug, Deserialize)]
pub struct Gap {
    pub line: usize,
    pub goals: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Theorems {
    /// The first ones, each as its name and statement. The user's own come first.
    pub theorems: Vec<String>,
    pub count: usize,
}

/// Checks a file, whose text need not be on disk. Without `asks_lake`, its imports are sought
/// beside it.
pub fn remarks(
    file: &Source,
    asks_lake: bool,
    line: Option<usize>,
    time: Duration,
    control: &Control,
) -> Result<Remarks> {
    ask(file, asks_lake, json!({ "line": line }), time, control)
}

/// The theorems in reach at the end of `file` whose names have all of `words`, and whose statements
/// have a part that matches the term `pattern`.
pub fn theorems(
    file: &Source,
    words: &[&str],
    pattern: Option<&str>,
    most: usize,
    time: Duration,
    control: &Control,
) -> Result<Theorems> {
    let search = json!({ "words": words, "pattern": pattern, "most": most });
    ask(file, true, json!({ "search": search }), time, control)
}

fn ask<T: DeserializeOwned>(
    file: &Source,
    asks_lake: bool,
    mut job: Value,
    time: Duration,
    control: &Control,
) -> Result<T> {
    let base = TrustBase::of(file, asks_lake, &Runner::new(control, None))?;
    let guest = base
        .toolchain
        .cached_guest(&GUEST, &Cache::open()?, control)?;
    let runner = Runner::new(control, Instant::now().checked_add(time));
    let build = Build::of_imports(file.clone(), &base, &current_folder()?, &runner)?;
    control.report(Progress::Step("asking Lean".into()));
    let scratch = temporary_folder()?;
    let [question, answer] = ["job.json", "answer.json"].map(|it| scratch.path().join(it));
    job["text"] = file.code().into();
    job["answer"] = answer.to_string_lossy().into();
    write(&question, job.to_string())?;
    let search_path = [&build.search_path[..], std::slice::from_ref(&guest)].concat();
    let arguments = [
        "--run".into(),
        guest.join("Main.lean").into(),
        question.into(),
    ];
    let command = base.toolchain.lean(&search_path, arguments)?.command();
    runner
        .confined_to(scratch.path())
        .ask(command, "Lean stopped")?;
    let text = std::fs::read_to_string(&answer).context(|| "Lean gave no answer")?;
    let answer: Result<T, String> =
        serde_json::from_str(&text).context(|| "cannot read Lean's answer")?;
    answer.map_err(Error::Usage)
}

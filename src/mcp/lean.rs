//! The tools with which an assistant writes a Lean proof: `try_proof` and `search_theorems`.
//!
//! The doc comments on fields are what the assistant reads.

use super::answers::reply;
use crate::report::{self, count, cut};
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_engine::gate::Request;
use twinfuzz_lean::assist::{self, Source};
use twinfuzz_lean::audit::{self, Verdict};

const MOST_REMARKS: usize = 10;
const MOST_THEOREMS: usize = 30;
const REMARK_CHARACTERS: usize = 4000;
const REPLY_CHARACTERS: usize = 12_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryProof {
    /// The proof's file, such as proofs/f/Proof.lean. Imports are sought from there.
    file: PathBuf,
    /// A whole text to try in place of the file's.
    text: Option<String>,
    /// Show the goals before and after the tactics of this line, counted from 1.
    line: Option<usize>,
    /// Audit `text`, and write it to `file` if it is accepted. What was there moves to `file`.old1.
    #[serde(default)]
    save: bool,
    /// The statement for that audit; by default, Statement.lean beside `file`.
    statement: Option<PathBuf>,
    /// The most seconds to wait for Lean.
    time: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Attempt {
    /// `errors`, `open` (goals are left), `complete`, or after `save` also `saved` or `rejected`.
    status: &'static str,
    errors: Vec<Remark>,
    /// The goals at each `sorry`, and where a proof ends too early.
    goals_left: Vec<Remark>,
    /// What `#check`, `#print`, `exact?` and the like printed.
    information: Vec<Remark>,
    goals_before_line: Vec<String>,
    goals_after_line: Vec<String>,
    /// The file's text, if none was given.
    text: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Remark {
    line: usize,
    message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchTheorems {
    /// The theorems of this Lean file and of its imports are searched.
    file: PathBuf,
    /// Words that a theorem's name must all contain, in any case: "tdiv nonneg".
    name: Option<String>,
    /// A term with holes that a part of its statement must match: "(_ ++ _ : List _).length".
    pattern: Option<String>,
    /// The most seconds to wait for Lean.
    time: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Theorems {
    /// At most 30, each with its statement. The project's own come first, and then short names.
    theorems: Vec<String>,
    /// How many there are in all.
    count: usize,
}

pub fn time_of(seconds: Option<f64>) -> Result<Duration> {
    let time = Request::time_of(seconds.unwrap_or(audit::DEFAULT_SECONDS));
    let time = time.filter(|time| !time.is_zero());
    time.ok_or_else(|| Error::Usage("`time` must be a positive number of seconds".into()))
}

fn source_of(file: &Path, text: Option<String>) -> Result<Source> {
    if file.extension().is_none_or(|it| it != "lean") {
        return Err(Error::Usage(format!("{} is no Lean file", file.display())));
    }
    let Some(text) = text else {
        return Source::read(file, &BTreeMap::new());
    };
    let path = std::path::absolute(file).context(|| file.display())?;
    let folder = path.parent().unwrap_or(&path).canonicalize();
    let folder = folder.context(|| format!("cannot read the folder of {}", file.display()))?;
    let path = folder.join(path.file_name().unwrap_or_default());
    Ok(Source { path, text })
}

fn first(remarks: impl Iterator<Item = (usize, String)>) -> Vec<Remark> {
    let remark = |(line, message): (_, String)| Remark {
        line,
        message: cut(&message, REMARK_CHARACTERS),
    };
    remarks.take(MOST_REMARKS).map(remark).collect()
}

pub fn try_proof(asked: TryProof, control: &Control) -> Result<CallToolResult> {
    let (time, has_text) = (time_of(asked.time)?, asked.text.is_some());
    let proof = source_of(&asked.file, asked.text)?;
    let remarks = assist::remarks(&proof, true, asked.line, time, control)?;
    let errors = remarks
        .errors
        .into_iter()
        .filter(|it| !it.is_about_goals_left());
    let shortened = |goals: Vec<String>| {
        goals
            .iter()
            .take(MOST_REMARKS)
            .map(|it| cut(it, REMARK_CHARACTERS))
            .collect()
    };
    let mut attempt = Attempt {
        status: "complete",
        errors: first(errors.map(|it| (it.line, it.message))),
        goals_left: first(
            remarks
                .gaps
                .into_iter()
                .map(|it| (it.line, it.goals.join("\n\n"))),
        ),
        information: first(
            remarks
                .information
                .into_iter()
                .map(|it| (it.line, it.message)),
        ),
        goals_before_line: shortened(remarks.before),
        goals_after_line: shortened(remarks.after),
        text: (!has_text).then(|| proof.text.clone()),
    };
    let mut text = String::new();
    if !attempt.errors.is_empty() {
        attempt.status = "errors";
    } else if !attempt.goals_left.is_empty() {
        attempt.status = "open";
    } else if asked.save {
        let statement = asked
            .statement
            .unwrap_or_else(|| proof.folder().join("Statement.lean"));
        let request = audit::Request {
            statement,
            proof: proof.path.clone(),
            theorems: Vec::new(),
            time,
        };
        let audited = audit::audit_text(&request, proof.clone(), control)?;
        text += &report::audit(&audited).plain();
        attempt.status = "rejected";
        if audited.verdict == Verdict::Accept {
            text += &save(&proof)?;
            attempt.status = "saved";
        }
    } else {
        text += "It compiles and has no `sorry`. With `save`, it is audited and written.\n";
    }
    text = format!(
        "{}\n{text}{}",
        attempt.status,
        attempt.described(asked.line)
    );
    Ok(reply(&cut(&text, REPLY_CHARACTERS), &attempt))
}

/// Writes an accepted proof, and keeps what it replaces.
fn save(proof: &Source) -> Result<String> {
    let path = &proof.path;
    let mut told = format!("Wrote {}.\n", path.display());
    if std::fs::read(path).is_ok_and(|old| old == proof.text.as_bytes()) {
        return Ok(told);
    }
    if path.symlink_metadata().is_ok() {
        let mut names = (1..).map(|number| path.with_extension(format!("lean.old{number}")));
        let kept = names
            .find(|it| it.symlink_metadata().is_err())
            .expect("there is no end of numbers");
        std::fs::rename(path, &kept).context(|| format!("cannot move {}", path.display()))?;
        told += &format!("What was there is now {}.\n", kept.display());
    }
    write(path, &proof.text).map(|()| told)
}

impl Attempt {
    fn described(&self, line: Option<usize>) -> String {
        let mut text = String::new();
        let kinds = [
            ("error", &self.errors),
            ("left", &self.goals_left),
            ("printed", &self.information),
        ];
        for (kind, remarks) in kinds {
            text.extend(
                remarks
                    .iter()
                    .map(|it| format!("\n{kind} at line {}:\n{}\n", it.line, it.message)),
            );
        }
        for (when, goals) in [
            ("before", &self.goals_before_line),
            ("after", &self.goals_after_line),
        ] {
            let heading =
                line.map(|line| format!("\n{} {when} line {line}", count(goals.len(), "goal")));
            text.extend(heading.map(|it| format!("{it}\n{}\n", goals.join("\n\n"))));
        }
        text.extend(self.text.iter().map(|it| format!("\nThe file:\n{it}")));
        text
    }
}

pub fn search_theorems(asked: SearchTheorems, control: &Control) -> Result<CallToolResult> {
    let words = Vec::from_iter(asked.name.iter().flat_map(|it| it.split_whitespace()));
    if words.is_empty() && asked.pattern.is_none() {
        return Err(Error::Usage("give a `name`, a `pattern` or both".into()));
    }
    let (file, pattern) = (source_of(&asked.file, None)?, asked.pattern.as_deref());
    let found = assist::theorems(
        &file,
        &words,
        pattern,
        MOST_THEOREMS,
        time_of(asked.time)?,
        control,
    )?;
    let theorems = Vec::from_iter(found.theorems.iter().map(|it| cut(it, REMARK_CHARACTERS)));
    let text = format!("{}\n{}", count(found.count, "theorem"), theorems.join("\n"));
    Ok(reply(
        &cut(&text, REPLY_CHARACTERS),
        &Theorems {
            theorems,
            count: found.count,
        },
    ))
}

//! Asks the interpreter about a side. `twinfuzz_host/questions.py` answers.

use serde::de::DeserializeOwned;
use std::fs;
use std::time::Duration;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::tool::run_tool;
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;

const IMPORT_LIMIT: Duration = Duration::from_secs(300);
const SHOWN_LINES: usize = 20;

/// `subject` names what is imported, for messages.
pub fn ask<T: DeserializeOwned>(
    host: &Program,
    question: &serde_json::Value,
    subject: &str,
    context: &BuildContext,
) -> Result<T> {
    let writing = || "cannot write a temporary file";
    let file = tempfile::NamedTempFile::new().context(writing)?;
    fs::write(&file, question.to_string()).context(writing)?;
    let mut command = host.command();
    command.arg(file.path());
    let missing = format!("there is no Python interpreter at {}", host.path.display());
    let output = match run_tool(command, &missing, Some(IMPORT_LIMIT), &context.control) {
        Err(problem) if problem.is_users() => {
            return Err(problem).context(|| format!("cannot import {subject}"));
        }
        output => output?,
    };
    match serde_json::from_slice::<Result<T, String>>(&fs::read(&file).context(writing)?) {
        Ok(answer) => answer.map_err(Error::Load),
        Err(_) => {
            let said = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = said.lines().collect();
            let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
            if last.contains("twinfuzz_host") {
                return Err(Error::Bug(format!("while reading {subject}:\n{last}")));
            }
            let problem = format!(
                "Python ended ({}) while it imported {subject}\n{last}",
                output.status
            );
            Err(Error::Load(problem.trim_end().to_owned()))
        }
    }
}

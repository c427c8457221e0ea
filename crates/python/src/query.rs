//! Asks the guest about a target, in a new process. `twinfuzz_host/queries.py` answers.
//!
//! The query is JSON in a temporary file, and the guest writes its answer over it. Stdout will not
//! do, since the user's code may print while it is imported.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::process::Output;
use std::time::{Duration, Instant};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::tool::run_tool;
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;

const IMPORT_LIMIT: Duration = Duration::from_secs(300);
/// So many of the last lines of stderr explain a process that ended without an answer.
const SHOWN_LINES: usize = 20;

#[derive(Deserialize)]
struct Answer {
    reply: Reply,
    timings: Vec<Timing>,
}

#[derive(Deserialize)]
enum Reply {
    Ok(serde_json::Value),
    /// A message for the user.
    SetupError(String),
    /// The traceback of an exception that the guest did not expect.
    Bug(String),
}

/// One step inside the guest, such as importing the target or rewriting a module.
#[derive(Deserialize)]
struct Timing {
    step: String,
    subject: String,
    seconds: f64,
}

/// `subject` names what is imported, for messages.
pub fn ask<T: DeserializeOwned>(
    program: &Program,
    query: &serde_json::Value,
    subject: &str,
    context: &BuildContext,
) -> Result<T> {
    let writing = || "cannot write a temporary file";
    let mut command = program.command();
    let mut folder = std::env::temp_dir();
    if let Some(sandbox) = &context.control.sandbox {
        sandbox.confine(&mut command)?;
        folder = sandbox.scratch().to_owned();
    }
    let file = tempfile::NamedTempFile::new_in(folder).context(writing)?;
    fs::write(&file, query.to_string()).context(writing)?;
    command.arg(file.path());
    let missing = format!(
        "there is no Python interpreter at {}",
        program.path.display()
    );
    let start = Instant::now();
    let output = match run_tool(command, &missing, Some(IMPORT_LIMIT), &context.control) {
        Err(problem) if problem.is_users() => {
            return Err(problem).context(|| format!("cannot import {subject}"));
        }
        output => output?,
    };
    let elapsed = start.elapsed();

    let written = fs::read(&file).context(writing)?;
    let Ok(answer) = serde_json::from_slice::<Answer>(&written) else {
        return Err(ended_early(&output, subject));
    };
    for Timing {
        step,
        subject,
        seconds,
    } in &answer.timings
    {
        tracing::debug!(step, subject, seconds, "Python finished a step");
    }
    tracing::debug!(subject, ?elapsed, "Python answered a query");
    let bug = |problem: String| Error::Bug(format!("while reading {subject}:\n{problem}"));
    match answer.reply {
        Reply::Ok(value) => serde_json::from_value(value).map_err(|error| bug(error.to_string())),
        Reply::SetupError(message) => Err(Error::Load(message)),
        Reply::Bug(traceback) => Err(bug(traceback)),
    }
}

/// Explains a process that left no answer, as when the user's code crashes it or calls `os._exit`.
fn ended_early(output: &Output, subject: &str) -> Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = stderr.lines().collect();
    let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
    let status = output.status;
    let problem = format!("Python ended ({status}) while it imported {subject}\n{last}");
    Error::Load(problem.trim_end().to_owned())
}

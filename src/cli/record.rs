//! `twinfuzz record`.

use super::console;
use super::console::Reader;
use super::output;
use crate::languages::LANGUAGES;
use crate::report::Sheet;
use clap::ValueHint;
use std::ffi::OsString;
use std::path::PathBuf;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Recorded, Recording};

#[derive(clap::Args)]
pub struct Flags {
    /// Two targets (FILE:FUNCTION), two files, or names or folders of pairs [default: every pair under harnesses/]
    #[arg(value_hint = ValueHint::AnyPath)]
    pairs: Vec<String>,
    /// The Python interpreter that reads upstream's signature [default: the active or nearest venv, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// What to run, such as a test suite
    #[arg(last = true, required = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(
    Flags {
        pairs,
        python,
        command,
    }: Flags,
) -> Result<u8> {
    let (recording, control) = console::watched(Reader::Person, |control| {
        (
            Recording::prepare(&pairs, &LANGUAGES, python, control),
            control.clone(),
        )
    })?;
    let recording = recording?;
    for (pair, error) in &recording.refused {
        output::warn(&Sheet::error(&format!("{pair}: {error}")));
    }
    if recording.is_empty() {
        return Ok(2);
    }
    let status = recording.run(&command[0], &command[1..])?;
    let recorded = recording.store()?;
    for pair in &recorded {
        output::print(&Sheet::of(&summary(pair)))?;
    }
    control.check()?;
    if !status.success() {
        output::warn(&Sheet::of(&format!(
            "The command failed ({status}), so it may have made fewer calls than usual."
        )));
    }
    if recorded.iter().all(|pair| pair.calls == 0) {
        return Err(Error::Usage(
            "the command never called upstream. It must run that very function, in a Python that reads PYTHONPATH \
             (no -E, -I or -S; under tox, pass PYTHONPATH and TWINFUZZ_RECORD on)"
                .into(),
        ));
    }
    Ok(if recording.refused.is_empty() { 0 } else { 2 })
}

fn summary(
    Recorded {
        pair,
        calls,
        stored,
        misfits,
    }: &Recorded,
) -> String {
    let mut text =
        format!("{pair}: {calls} distinct calls, {stored} new inputs stored in corpora/{pair}");
    if let Some(first) = misfits.first() {
        text += &format!("\n  {} outside the domain, such as: {first}", misfits.len());
    }
    text
}

//! `twinfuzz record`: runs a command, and stores its calls to upstream as inputs.

use super::console::{self, Audience};
use super::{exit, output};
use crate::languages::LANGUAGES;
use crate::report::StyledText;
use clap::ValueHint;
use std::ffi::OsString;
use std::path::PathBuf;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Recorded, Recording};

#[derive(clap::Args)]
pub struct Flags {
    /// One or two targets (FILE:FUNCTION) or files, or names or folders of pairs [default: every
    /// pair under harnesses/]
    #[arg(value_hint = ValueHint::AnyPath)]
    pairs: Vec<String>,
    /// Record for the pairs that `check --against REV` has
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// The Python interpreter that reads upstream's signature [default: the active or nearest venv,
    /// else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// What to run, such as a test suite
    #[arg(last = true, required = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(flags: Flags) -> Result<u8> {
    let (recording, control) = console::with_progress(Audience::Person, |control| {
        let recording = Recording::prepare(
            &flags.pairs,
            flags.against.as_deref(),
            &LANGUAGES,
            flags.python,
            control,
        );
        (recording, control.clone())
    })?;
    let recording = recording?;
    for (pair, error) in &recording.refused {
        output::warn(&StyledText::error(&format!("{pair}: {error}")));
    }
    if recording.is_empty() {
        return Ok(exit::ERROR);
    }
    let status = recording.run(&flags.command[0], &flags.command[1..])?;
    let recorded = recording.store()?;
    for pair in &recorded {
        output::print(&StyledText::of(&summary(pair)))?;
    }
    control.check()?;
    if !status.success() {
        output::warn(&StyledText::of(&format!(
            "The command failed ({status}), so it may have made fewer calls than usual."
        )));
    }
    if recorded.iter().all(|pair| pair.calls == 0) {
        return Err(Error::Usage(
            "the command never called upstream. It must run that very function, in a Python that \
             reads PYTHONPATH (no -E, -I or -S; under tox, pass PYTHONPATH and TWINFUZZ_RECORD \
             on)"
            .into(),
        ));
    }
    Ok(if recording.refused.is_empty() {
        exit::SUCCESS
    } else {
        exit::ERROR
    })
}

fn summary(recorded: &Recorded) -> String {
    let Recorded {
        pair,
        calls,
        stored,
        misfits,
    } = recorded;
    let mut text =
        format!("{pair}: {calls} distinct calls, {stored} new inputs stored in corpora/{pair}");
    if let Some(first) = misfits.first() {
        text += &format!("\n  {} outside the domain, such as: {first}", misfits.len());
    }
    text
}

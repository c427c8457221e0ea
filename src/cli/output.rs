//! All printing. Colour goes only to a terminal, and users' text steers neither a terminal nor a CI runner.

use crate::report::{Sheet, github};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use serde::Serialize;
use std::io::{self, Write};
use twinfuzz_base::error::{Context, Error, Result};

pub fn on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// To stdout.
pub fn print(sheet: &Sheet) -> Result<()> {
    write(io::stdout(), sheet)
}

/// To stderr.
pub fn warn(sheet: &Sheet) {
    let _ = write(io::stderr(), sheet);
}

/// To stdout.
pub fn json(value: &impl Serialize) -> Result<()> {
    print(&Sheet::of(
        &serde_json::to_string_pretty(value).map_err(|error| Error::Bug(error.to_string()))?,
    ))
}

fn write(stream: impl RawStream, sheet: &Sheet) -> Result<()> {
    let text = if AutoStream::choice(&stream) == ColorChoice::Never {
        &sheet.plain()
    } else {
        sheet.styled()
    };
    if on_github() {
        verbatim(stream, &github::defused(text))
    } else {
        verbatim(stream, text)
    }
}

/// A reader that has left, as `head` does, is no error.
pub fn verbatim(mut stream: impl Write, text: &str) -> Result<()> {
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context(|| "cannot write the output"),
    }
}

//! All printing. Colour goes only to a terminal, and users' text steers neither a terminal nor a CI
//! runner.

use crate::report::{StyledText, github};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use serde::Serialize;
use std::io::{self, Write};
use twinfuzz_base::error::{Context, Error, Result};

pub fn on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Prints to stdout.
pub fn print(styled: &StyledText) -> Result<()> {
    write(io::stdout(), styled)
}

/// Prints to stderr. If that fails, there is nowhere left to say so.
pub fn warn(styled: &StyledText) {
    let _ = write(io::stderr(), styled);
}

/// Prints to stdout as JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    let text =
        serde_json::to_string_pretty(value).map_err(|error| Error::Bug(error.to_string()))?;
    print(&StyledText::of(&text))
}

fn write(stream: impl RawStream, styled: &StyledText) -> Result<()> {
    let text = if AutoStream::choice(&stream) == ColorChoice::Never {
        &styled.plain()
    } else {
        styled.styled()
    };
    if on_github() {
        verbatim(stream, &github::defused(text))
    } else {
        verbatim(stream, text)
    }
}

/// Writes text that is safe already. A reader that has left, as `head` does, is no error.
pub fn verbatim(mut stream: impl Write, text: &str) -> Result<()> {
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context(|| "cannot write the output"),
    }
}

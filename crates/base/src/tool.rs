//! Runs a tool, such as a compiler, to its end.

use crate::control::Control;
use crate::error::{Context, Error, Result};
use crate::linux::spawn;
use rustix::process::Signal;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

/// How much later than a tool this process may hear of a signal that was sent to both.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);

/// `if_missing` is the message for when it is not installed.
pub fn run_tool(
    mut command: Command,
    if_missing: &str,
    limit: Option<Duration>,
    control: &Control,
) -> Result<Output> {
    let name = command.get_program().to_string_lossy().into_owned();
    let running = || format!("cannot run {name}");
    let mut files = [
        tempfile::tempfile().context(running)?,
        tempfile::tempfile().context(running)?,
    ];
    command.stdin(Stdio::null());
    command
        .stdout(files[0].try_clone().context(running)?)
        .stderr(files[1].try_clone().context(running)?);
    let mut child = match spawn(command) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(Error::Toolchain(if_missing.to_owned()));
        }
        started => started.context(running)?,
    };
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.0.try_wait().context(running)? {
            break status;
        }
        control.check()?;
        if let Some(limit) = limit.filter(|&limit| start.elapsed() > limit) {
            return Err(Error::ToolTimeout { tool: name, limit });
        }
        std::thread::sleep(
            (start.elapsed() / 16).clamp(Duration::from_micros(500), Duration::from_millis(20)),
        );
    };
    if !status.success() {
        // A signal that is sent to every process of a job may end the tool before this one has noticed it.
        let stopped = [Signal::INT, Signal::TERM]
            .iter()
            .any(|signal| status.signal() == Some(signal.as_raw()));
        if stopped {
            std::thread::sleep(SIGNAL_DELAY);
        }
        control.check()?;
    }
    let [stdout, stderr] = files.each_mut().map(|file| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| file.read_to_end(&mut bytes))
            .map(|_| bytes)
            .context(running)
    });
    Ok(Output {
        status,
        stdout: stdout?,
        stderr: stderr?,
    })
}

/// All that a tool printed.
pub fn printed(output: &Output) -> String {
    let text = [&output.stdout, &output.stderr]
        .map(|bytes| String::from_utf8_lossy(bytes))
        .join("\n");
    if text.trim().is_empty() {
        format!("it ended with {}", output.status)
    } else {
        text.trim().to_owned()
    }
}

/// The first lines of a compiler's complaints: later ones mostly follow from them.
pub fn abridged(text: &str) -> String {
    const MOST: usize = 40;
    let lines: Vec<_> = text
        .trim()
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(MOST + 1)
        .collect();
    if lines.len() > MOST {
        lines[..MOST].join("\n") + "\n…"
    } else {
        lines.join("\n")
    }
}

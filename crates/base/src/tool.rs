//! Runs a tool, such as a compiler, to its end, and words what it printed for an error message.

use crate::control::Control;
use crate::error::{Context, Error, Result};
use crate::linux::{ChildGuard, spawn, was_interrupted};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};
use tracing::{debug, trace};

/// How much later than a tool this process may hear of a signal that was sent to both.
const SIGNAL_DELAY: Duration = Duration::from_millis(200);
/// Between two looks at a tool, this process sleeps for the time so far divided by this. So waiting
/// adds little to a quick tool, and a slow one wakes it rarely.
const SLEEP_DIVISOR: u32 = 16;
const MIN_SLEEP: Duration = Duration::from_micros(500);
const MAX_SLEEP: Duration = Duration::from_millis(20);
/// The most lines of a tool's output that a message quotes.
const MAX_QUOTED_LINES: usize = 40;

/// Runs the command until it ends, passes `limit` or is cancelled. A failing status is no error
/// here. `if_missing` is the message for when the tool is not installed.
pub fn run_tool(
    mut command: Command,
    if_missing: &str,
    limit: Option<Duration>,
    control: &Control,
) -> Result<Output> {
    let name = command.get_program().to_string_lossy().into_owned();
    let running = || format!("cannot run {name}");
    // The environment is left out of the log, as it may hold secrets.
    trace!(
        tool = name,
        arguments = ?command.get_args().collect::<Vec<_>>(),
        folder = ?command.get_current_dir(),
        "starting a tool"
    );
    // For cargo, lake and dotnet, the first argument tells which step this is.
    let first_argument = command.get_args().next().unwrap_or_default().to_owned();
    // Unlike pipes, files need no reader while the tool runs.
    let stdout = tempfile::tempfile().context(running)?;
    let stderr = tempfile::tempfile().context(running)?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone().context(running)?)
        .stderr(stderr.try_clone().context(running)?);
    let mut child = match spawn(command) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            debug!(tool = name, "a tool is not installed");
            return Err(Error::Toolchain(if_missing.to_owned()));
        }
        started => started.context(running)?,
    };
    let start = Instant::now();
    let status = wait(&mut child, &name, limit, control);
    debug!(
        tool = name,
        ?first_argument,
        elapsed = ?start.elapsed(),
        status = status.as_ref().map_or_else(Error::to_string, ExitStatus::to_string),
        "ran a tool"
    );
    Ok(Output {
        status: status?,
        stdout: read_from_start(stdout).context(running)?,
        stderr: read_from_start(stderr).context(running)?,
    })
}

fn wait(
    child: &mut ChildGuard,
    name: &str,
    limit: Option<Duration>,
    control: &Control,
) -> Result<ExitStatus> {
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child
            .0
            .try_wait()
            .context(|| format!("cannot run {name}"))?
        {
            break status;
        }
        control.check()?;
        if let Some(limit) = limit
            && start.elapsed() > limit
        {
            return Err(Error::ToolTimeout {
                tool: name.to_owned(),
                limit,
            });
        }
        std::thread::sleep((start.elapsed() / SLEEP_DIVISOR).clamp(MIN_SLEEP, MAX_SLEEP));
    };
    if !status.success() {
        // A signal that is sent to every process of a job may end the tool before this one has
        // noticed it. That must read as an interruption, and not as the tool's failure.
        if was_interrupted(status) {
            std::thread::sleep(SIGNAL_DELAY);
        }
        control.check()?;
    }
    Ok(status)
}

fn read_from_start(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All that a tool printed, or how it ended if it printed nothing.
pub fn printed(output: &Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    match format!("{stdout}\n{stderr}").trim() {
        "" => format!("it ended with {}", output.status),
        text => text.to_owned(),
    }
}

/// The first lines of a compiler's diagnostics, without blank ones. Later errors mostly follow from
/// the first.
pub fn abridged(text: &str) -> String {
    let mut lines = text.trim().lines().filter(|line| !line.trim().is_empty());
    let mut kept: Vec<&str> = lines.by_ref().take(MAX_QUOTED_LINES).collect();
    if lines.next().is_some() {
        kept.push("…");
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_tool_gives_its_status_and_both_streams() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo out; echo err >&2; exit 3"]);
        let output = run_tool(command, "no shell", None, &Control::default()).unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(printed(&output), "out\n\nerr");
    }

    #[test]
    fn a_missing_tool_is_a_fault_of_the_toolchain() {
        let error = run_tool(
            Command::new("/no/such/tool"),
            "install it",
            None,
            &Control::default(),
        );
        assert!(matches!(error, Err(Error::Toolchain(message)) if message == "install it"));
    }

    #[test]
    fn only_long_diagnostics_are_cut() {
        assert_eq!(abridged("\na\n\nb\n"), "a\nb");
        assert!(abridged(&"a\n".repeat(MAX_QUOTED_LINES)).ends_with('a'));
        assert!(abridged(&"a\n".repeat(MAX_QUOTED_LINES + 1)).ends_with("a\n…"));
    }
}

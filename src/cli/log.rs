//! The debug log: every crate's `tracing` events, in `debug.log` and, with `--verbose`, on stderr.
//!
//! The log must never change a run's result, so a file that cannot be written is done without.
//! Events quote the user's code and data, so each is escaped like all other output.

use super::console;
use crate::report::{StyledText, cut, visible};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use tracing::{Level, Metadata, debug};
use tracing_subscriber::fmt::{MakeWriter, time};

const FILE_NAME: &str = "debug.log";
/// The target of the events that carry what the user's code wrote to stderr.
const WORKER_TARGET: &str = "worker";
/// Workers have a budget of their own, so that a noisy side cannot crowd out twinfuzz's events.
const WORKER_BYTES: usize = 4 << 20;
const OWN_BYTES: usize = 28 << 20;
/// A longer event loses its middle.
const EVENT_CHARACTERS: usize = 16_000;

/// Starts the log in `folder`. `verbosity` counts the `-v` flags.
pub fn start(folder: &Path, verbosity: u8) {
    let path = folder.join(FILE_NAME);
    let (file, error) = match replace_file(folder, &path) {
        Ok(file) => (Some(file), None),
        Err(error) => (None, Some(error)),
    };
    let sink = Sink {
        file: file.map(|file| Mutex::new(BoundedLog::new(file, OWN_BYTES, WORKER_BYTES))),
        to_stderr: verbosity > 0,
    };
    let level = if verbosity > 1 {
        Level::TRACE
    } else {
        Level::DEBUG
    };
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(time::uptime())
        .with_writer(sink)
        .finish();
    // It fails only if there is a subscriber already, and then that one gets the events.
    let _ = tracing::subscriber::set_global_default(subscriber);
    if let Some(error) = error {
        debug!(path = %path.display(), %error, "cannot write the log");
    }
}

/// Makes a new file rather than truncating the old one. So it never writes through a link, and a
/// run that is still writing the old file does not write into this one.
fn replace_file(folder: &Path, path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let _ = fs::remove_file(path);
    File::create_new(path)
}

/// Where events go.
struct Sink {
    /// It has no buffer, so a run that is killed loses no event.
    file: Option<Mutex<BoundedLog<File>>>,
    to_stderr: bool,
}

impl<'a> MakeWriter<'a> for Sink {
    type Writer = EventWriter<'a>;

    fn make_writer(&'a self) -> EventWriter<'a> {
        EventWriter {
            sink: self,
            is_workers: false,
        }
    }

    fn make_writer_for(&'a self, event: &Metadata<'_>) -> EventWriter<'a> {
        EventWriter {
            sink: self,
            is_workers: event.target() == WORKER_TARGET,
        }
    }
}

struct EventWriter<'a> {
    sink: &'a Sink,
    is_workers: bool,
}

impl Write for EventWriter<'_> {
    /// The subscriber formats an event whole, and hands it over in one call.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let entry = entry(&String::from_utf8_lossy(event));
        if let Some(file) = &self.sink.file {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            file.append(&entry, self.is_workers);
        }
        if self.sink.to_stderr {
            console::print_above_status(&StyledText::of(&entry));
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An event as the log has it. Its later lines are marked, so that none can pose as an event.
fn entry(event: &str) -> String {
    visible(&cut(event.trim_end(), EVENT_CHARACTERS)).replace('\n', "\n    | ") + "\n"
}

/// A log that takes only so many bytes of twinfuzz's own events, and so many of the workers'.
struct BoundedLog<W> {
    output: W,
    /// Each is `None` once it is used up.
    own_budget: Option<usize>,
    worker_budget: Option<usize>,
}

impl<W: Write> BoundedLog<W> {
    fn new(output: W, own_bytes: usize, worker_bytes: usize) -> Self {
        Self {
            output,
            own_budget: Some(own_bytes),
            worker_budget: Some(worker_bytes),
        }
    }

    fn append(&mut self, entry: &str, is_workers: bool) {
        let (budget, last_line) = if is_workers {
            (
                &mut self.worker_budget,
                "The rest of the workers' output is left out.\n",
            )
        } else {
            (
                &mut self.own_budget,
                "The log is full, so later events are left out.\n",
            )
        };
        let Some(bytes_left) = *budget else { return };
        *budget = bytes_left.checked_sub(entry.len());
        let text = if budget.is_some() { entry } else { last_line };
        // A full disk must not end the run.
        let _ = self.output.write_all(text.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noisy_workers_use_up_only_their_own_budget_and_each_end_is_told_once() {
        let mut log = BoundedLog::new(Vec::new(), 8, 12);
        for is_workers in [true, false] {
            for _ in 0..5 {
                log.append(if is_workers { "noise\n" } else { "event\n" }, is_workers);
            }
        }
        assert_eq!(
            String::from_utf8(log.output).unwrap(),
            "noise\nnoise\nThe rest of the workers' output is left out.\n\
             event\nThe log is full, so later events are left out.\n"
        );
    }

    #[test]
    fn an_event_cannot_steer_a_terminal_forge_a_line_or_be_huge() {
        assert_eq!(entry("a\x1b[2J\r\nb\n"), "a\\u001b[2J\\u000d\n    | b\n");
        assert!(entry(&"x".repeat(1 << 20)).len() < 2 * EVENT_CHARACTERS);
    }
}

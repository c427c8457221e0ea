//! What a worker needs for a side whose behaviour can be undefined.
//!
//! Such a side stops a call at the first finding of its sanitizer, and gives `Ending::Undefined`.
//! If it cannot go on after that, it writes its [`LastWords`] and ends the process.

use std::ffi::OsString;
use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::process::Command;
use twinfuzz_base::linux;
use twinfuzz_value::{Failure, FailureCause, Outcome};
use twinfuzz_wire::Reader;

/// The variable that gives a worker the descriptor of its last words.
const DESCRIPTOR: &str = "TWINFUZZ_LAST_WORDS";
const MOST_BYTES: usize = 4096;

pub trait Sanitizer: Debug + Send + Sync {
    /// The variables that load its runtime into a worker.
    fn environment(&self) -> Vec<(OsString, OsString)>;

    /// Finds the place of a finding, whose message has only addresses.
    fn locate(&self, failure: &mut Failure);
}

/// Gives its place to an outcome that `sanitizer` stopped.
pub(super) fn locate(sanitizer: Option<&dyn Sanitizer>, outcome: &mut Outcome) {
    if let (Some(sanitizer), Err(failure)) = (sanitizer, &mut outcome.result)
        && failure.cause == FailureCause::Undefined
    {
        sanitizer.locate(failure);
    }
}

/// Why a side ended its own process.
pub(super) enum Farewell {
    Failed(Failure),
    /// It has leaked so much that it wants a new process. No input is to blame.
    Retired,
}

/// A file that outlives the process. A side writes a byte that is not 0, and then an outcome and its
/// message as blobs. The outcome is empty if it retires.
pub(super) struct LastWords(File);

impl LastWords {
    /// Loads the sanitizer into the worker that `command` starts.
    pub fn attach(sanitizer: &dyn Sanitizer, command: &mut Command) -> io::Result<Self> {
        let file = linux::shared_memory(MOST_BYTES)?;
        command.envs(sanitizer.environment());
        command.env(DESCRIPTOR, file.as_raw_fd().to_string());
        Ok(Self(file))
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    /// Reads what a process that has died left, and clears it for the next.
    pub fn take(&self) -> Option<Farewell> {
        let mut bytes = [0; MOST_BYTES];
        self.0.read_exact_at(&mut bytes, 0).ok()?;
        self.0.write_all_at(&[0], 0).ok()?;
        let mut reader = Reader::new(&bytes);
        if reader.byte()? == 0 {
            return None;
        }
        let outcome = reader.blob()?;
        if outcome.is_empty() {
            return Some(Farewell::Retired);
        }
        let message = String::from_utf8_lossy(reader.blob()?);
        let failure = Outcome::decode(outcome, &message, &[])?.result.err()?;
        Some(Farewell::Failed(failure))
    }
}

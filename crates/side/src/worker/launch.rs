//! What a worker is to run, and within which limits.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A command line that can be started again and again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub folder: Option<PathBuf>,
}

impl Program {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env("TZ", time_zone());
        command
            .args(&self.arguments)
            .envs(self.environment.iter().map(|(name, value)| (name, value)));
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// A zone with summer time, so that code which takes local time for UTC shows it on any machine.
pub(super) fn time_zone() -> &'static str {
    // Node and .NET know zones only by name. Without the zone's file, the C library would take that name for UTC.
    if Path::new("/usr/share/zoneinfo/America/New_York").exists() {
        "America/New_York"
    } else {
        "EST5EDT,M3.2.0,M11.1.0"
    }
}

/// A side that runs inside a worker.
#[derive(Clone, Debug)]
pub enum Hosted {
    /// For `twinfuzz_executor::native::open`.
    Native { library: PathBuf, function: String },
    /// For `Host::open_function`.
    Interpreted { spec: String },
}

/// For one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub time: Duration,
    pub memory_mb: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(1),
            memory_mb: 2048,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// A program that calls `twinfuzz_executor::fork_server::serve`. `None` is this binary, which hosts no Python.
    pub host: Option<Program>,
    /// Upstream and the port, where they are hosted.
    pub sides: [Option<Hosted>; 2],
    /// For `Host::open_expressions`.
    pub expressions: Option<String>,
}

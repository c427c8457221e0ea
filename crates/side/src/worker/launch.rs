//! What a worker is to run, and within which limits.

use super::sanitizer::Sanitizer;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use twinfuzz_executor::protocol::{Setup, SideSetup};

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
    // Node and .NET know zones only by name. Without the zone's file, the C library would take that
    // name for UTC.
    if Path::new("/usr/share/zoneinfo/America/New_York").exists() {
        "America/New_York"
    } else {
        "EST5EDT,M3.2.0,M11.1.0"
    }
}

/// A side that runs inside a worker.
#[derive(Clone, Debug)]
pub enum Hosted {
    /// A function in a shared library, which any worker can load.
    Native { library: PathBuf, function: String },
    /// As `Native`, in a language whose behaviour can be undefined.
    Sanitized {
        library: PathBuf,
        function: String,
        sanitizer: Arc<dyn Sanitizer>,
    },
    /// A function that the worker's host loads. `spec` is the argument of `Host::open_function`.
    Interpreted { spec: String },
}

/// The limits of one call.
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

/// When to leave the rest of the inputs unrun.
#[derive(Clone, Copy)]
pub struct Stop {
    /// No input begins after it.
    pub deadline: Option<Instant>,
    /// Stop after an input that runs out of time or memory.
    pub at_hang: bool,
}

impl Stop {
    pub(crate) fn is_past_deadline(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() > deadline)
    }
}

/// All that is needed to start a worker.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// A program that calls `twinfuzz_executor::fork_server::serve`. `None` is this binary, which
    /// hosts no Python.
    pub host: Option<Program>,
    /// Upstream and the port, where they are hosted.
    pub sides: [Option<Hosted>; 2],
    /// The argument of `Host::open_expressions`, if the manifest has expressions.
    pub expressions: Option<String>,
}

impl Launch {
    pub(super) fn sanitizer(&self, side: usize) -> Option<&dyn Sanitizer> {
        match &self.sides[side] {
            Some(Hosted::Sanitized { sanitizer, .. }) => Some(&**sanitizer),
            _ => None,
        }
    }

    /// The worker's first request.
    pub(super) fn setup(&self) -> Vec<u8> {
        let sides = self.sides.each_ref().map(|side| match side {
            None => SideSetup::None,
            Some(
                Hosted::Native { library, function }
                | Hosted::Sanitized {
                    library, function, ..
                },
            ) => SideSetup::Native { library, function },
            Some(Hosted::Interpreted { spec }) => SideSetup::Interpreted { spec },
        });
        let expressions = self.expressions.as_deref();
        let mut request = Vec::new();
        Setup { sides, expressions }.write(&mut request);
        request
    }
}

//! Running processes, and what the status of an ended one means.

use super::memory;
use rustix::process::{Pid, Signal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

/// A process that this one started, directly or through a fork server.
#[derive(Clone, Copy, Debug)]
pub struct ProcessId(Pid);

impl ProcessId {
    pub fn of(child: &Child) -> Self {
        Self(Pid::from_child(child))
    }

    /// Gives `None` for a number that is not positive, which names no single process.
    pub fn from_raw(id: i32) -> Option<Self> {
        if id > 0 {
            Pid::from_raw(id).map(Self)
        } else {
            None
        }
    }

    /// Kills the process, unless it has ended already.
    pub fn kill(self) {
        let _ = rustix::process::kill_process(self.0, Signal::KILL);
    }

    /// The private memory of the process and its descendants. It is 0 once they have ended.
    pub fn memory_mb(self) -> u64 {
        memory::private_mb(self.0)
    }
}

/// A command that starts the running binary again, under the name `name`.
pub fn own_executable(name: &str) -> Command {
    // This path still names the running binary after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.arg0(name);
    command
}

/// Reads a status that `waitpid` gave to another process.
pub fn exit_status(wait_status: i32) -> ExitStatus {
    ExitStatus::from_raw(wait_status)
}

/// Whether the process died of one of the signals that a stack overflow raises.
pub fn may_be_stack_overflow(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGSEGV | libc::SIGABRT))
}

/// Whether the process died of Ctrl-C or of a request to end.
pub fn was_interrupted(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGINT | libc::SIGTERM))
}

//! This binary as the worker of a pair that needs no Python.

use std::os::unix::process::CommandExt;
use std::process::Command;
use twinfuzz_executor::callee::{Callee, Expressions, Host};

/// The hidden command that makes this binary a worker.
pub const WORKER_COMMAND: &str = "__worker";

pub(super) fn command() -> Command {
    // This path still names the running binary after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.env("TZ", super::launch::time_zone());
    command.arg0("twinfuzz").arg(WORKER_COMMAND);
    command
}

/// Gives the exit code.
pub fn serve_natively() -> i32 {
    twinfuzz_executor::fork_server::serve(&mut NativeHost)
}

struct NativeHost;

const NO_PYTHON: &str = "this worker has no Python interpreter";

impl Host for NativeHost {
    fn open_function(&mut self, _spec: &str) -> Result<Box<dyn Callee>, String> {
        Err(NO_PYTHON.into())
    }

    fn open_expressions(&mut self, _spec: &str) -> Result<Box<dyn Expressions>, String> {
        Err(NO_PYTHON.into())
    }

    fn fork(&mut self) -> i32 {
        // SAFETY: the executor forks only while the process has one thread.
        unsafe { libc::fork() }
    }
}

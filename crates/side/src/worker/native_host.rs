//! This binary as the worker of a pair that needs no Python.

use super::launch::time_zone;
use std::process::Command;
use twinfuzz_base::linux::own_executable;
use twinfuzz_executor::callee::{Callee, Expressions, Host};

/// The hidden command that makes this binary a worker.
pub const WORKER_COMMAND: &str = "__worker";

pub(super) fn command() -> Command {
    let mut command = own_executable("twinfuzz");
    command.arg(WORKER_COMMAND).env("TZ", time_zone());
    command
}

/// Makes this process a worker until its supervisor has gone. Gives the exit code.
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
        // SAFETY: this type is private, and the fork server, its only user, forks only while the
        // process has one thread.
        unsafe { twinfuzz_executor::linux::fork() }
    }
}

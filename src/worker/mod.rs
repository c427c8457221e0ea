//! Starting, feeding and watching the processes that run user code.

mod feed;
mod launch;
mod process;
mod spawn;

pub use feed::{Items, Observations, Observed, Stop, Worker};
pub use launch::{Hosted, Launch, Limits, Program};
pub use spawn::{Tethered, run_tool, spawn};

use crate::control::Control;
use crate::error::Result;
use crate::runtime::callee::{Callee, Expressions, Host};

/// Loads the sides in a worker, and gives what each says of itself.
pub fn describe(launch: &Launch, control: &Control) -> Result<[Option<String>; 2]> {
    Ok(process::Process::start(launch, control)?.descriptions.clone())
}

/// The life of this binary as the worker of a pair that needs no Python.
pub fn serve_natively() -> i32 {
    crate::runtime::executor::serve(&mut NativeHost)
}

struct NativeHost;

const NO_PYTHON: &str = "this worker has no Python interpreter";

impl Host for NativeHost {
    fn open_python(&mut self, _spec: &str) -> Result<Box<dyn Callee>, String> {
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

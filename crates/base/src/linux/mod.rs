//! The supervisor's system calls: child processes, pipes, shared memory, locks and the sandbox.
//!
//! A port to another system replaces this module, and `twinfuzz_executor::linux` for the worker.
//! Other modules use what every Unix has, such as `flock` and symbolic links, directly.

#[cfg(not(target_os = "linux"))]
compile_error!(
    "twinfuzz supports only Linux. On macOS or Windows, run it in a container or in WSL."
);

mod files;
mod memory;
mod pipe;
mod process;
mod sandbox;
mod spawn;

pub use files::{shared_memory, try_lock};
pub use pipe::{Interest, Pipe, poll};
pub use process::{ProcessId, exit_status, may_be_stack_overflow, own_executable, was_interrupted};
pub use sandbox::{Sandbox, confine};
pub use spawn::{ChildGuard, spawn, spawn_with};

//! Starting, feeding and watching the processes that run user code.

mod launch;
mod spawn;

pub use launch::{Hosted, Launch, Limits, Program};
pub use spawn::{Tethered, run_tool, spawn};

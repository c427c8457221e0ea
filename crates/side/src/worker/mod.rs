//! The supervisor's half of a worker: a process that loads hosted sides and runs batches of inputs
//! on them. The worker's own half is the crate `twinfuzz_executor`.
//!
//! A [`Worker`] takes any number of inputs, and turns each crash or hang into that input's outcome.
//! Beneath it, a `ForkServer` sends one request at a time and watches the time and memory that it
//! takes.

mod feed;
mod fork_server;
mod launch;
mod native_host;
mod observations;

pub use feed::{Items, Worker};
pub use launch::{Hosted, Launch, Limits, Program, Stop};
pub use native_host::{WORKER_COMMAND, serve_natively};
pub use observations::{Observations, Observed};

use crate::log::WorkerLog;
use fork_server::ForkServer;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;

/// Loads the sides in a worker, and gives what each says of itself.
pub fn describe(launch: &Launch, control: &Control) -> Result<[Option<String>; 2]> {
    let server = ForkServer::start(launch, &WorkerLog::new(), control)?;
    Ok(server.descriptions.clone())
}

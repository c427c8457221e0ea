//! Starting, feeding and watching the processes that run user code.

mod feed;
mod launch;
mod native_host;
mod process;

pub use feed::{Items, Observations, Observed, Stop, Worker};
pub use launch::{Hosted, Launch, Limits, Program};
pub use native_host::{WORKER_COMMAND, serve_natively};

use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;

/// Loads the sides in a worker, and gives what each says of itself.
pub fn describe(launch: &Launch, control: &Control) -> Result<[Option<String>; 2]> {
    Ok(process::Process::start(launch, control)?
        .descriptions
        .clone())
}

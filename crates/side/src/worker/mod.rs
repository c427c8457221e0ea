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
mod sanitizer;

pub use feed::{Items, Worker};
pub use launch::{Hosted, Launch, Limits, Program, Stop};
pub use native_host::{WORKER_COMMAND, serve_natively};
pub use observations::{Observations, Observed, Unbuildable};
pub use sanitizer::Sanitizer;

use crate::log::WorkerLog;
use fork_server::ForkServer;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;

/// Loads the sides in a worker, and gives what each says of itself.
pub fn describe(launch: &Launch, control: &Control) -> Result<[Option<String>; 2]> {
    let server = ForkServer::start(launch, &WorkerLog::new(), control)?;
    Ok(server.descriptions.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::tests::logged;
    use twinfuzz_base::error::Error;

    #[test]
    fn what_a_host_prints_while_it_fails_to_load_is_quoted_and_logged_within_bounds() {
        // It prints more than a pipe holds, so it ends only if its stderr is being read.
        let script = "echo no such module >&2; yes noise | head -n 100000 >&2; exit 3";
        let host = Program {
            path: "sh".into(),
            arguments: vec!["-c".into(), script.into()],
            ..Program::default()
        };
        let launch = Launch {
            host: Some(host),
            ..Launch::default()
        };
        let messages = logged(|| {
            let Err(Error::Load(message)) = describe(&launch, &Control::default()) else {
                panic!("the host has loaded");
            };
            assert!(message.contains("status 3\nno such module") && message.len() < 5000);
        });
        assert_eq!(messages[..2], ["no such module", "noise"]);
        assert!(messages.len() < 2000 && messages.last().unwrap().contains("dropped"));
    }
}

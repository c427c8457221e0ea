//! The twinfuzz binary. A module imports only from those that `docs/architecture.md` lists before it.

#[cfg(not(target_os = "linux"))]
compile_error!("twinfuzz supports only Linux. On macOS or Windows, run it in a container or in WSL.");

mod cli;
mod control;
mod corpus;
mod digest;
mod error;
mod gap;
mod gate;
mod mcp;
mod mutation;
mod oracle;
mod pair;
mod parallel;
mod proof;
mod report;
mod runtime;
mod scaffold;
mod search;
mod side;
mod solver;
mod value;
mod worker;

use std::process::ExitCode;

/// Values are walked by recursion. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == worker::WORKER_COMMAND) {
        std::process::exit(worker::serve_natively());
    }
    let code = match std::thread::Builder::new().name("twinfuzz".into()).stack_size(STACK_BYTES).spawn(cli::main) {
        Ok(work) => work.join().map_err(|_| error::Error::Bug("it panicked. Please report the message above".into())),
        Err(cause) => Err(error::Error::User(format!("cannot start a thread: {cause}"))),
    };
    ExitCode::from(code.unwrap_or_else(|error| cli::fail(&error)))
}

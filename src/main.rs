//! The twinfuzz binary: the command line, the MCP server and the reports. It hands the languages to the engine.
//!
//! The same binary is also the worker process of a pair that needs no interpreter.

mod cli;
mod languages;
mod mcp;
mod report;
mod scaffold;

use std::process::ExitCode;
use twinfuzz_base::error;
use twinfuzz_side::worker;

/// Values are walked by recursion. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == worker::WORKER_COMMAND)
    {
        std::process::exit(worker::serve_natively());
    }
    let code = match std::thread::Builder::new()
        .name("twinfuzz".into())
        .stack_size(STACK_BYTES)
        .spawn(cli::main)
    {
        Ok(work) => work
            .join()
            .map_err(|_| error::Error::Bug("it panicked. Please report the message above".into())),
        Err(cause) => error::Context::context(Err(cause), || "cannot start a thread"),
    };
    ExitCode::from(code.unwrap_or_else(|error| cli::fail(&error)))
}

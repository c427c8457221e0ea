//! The twinfuzz binary: the command line, the MCP server and the reports. It hands the languages to
//! the engine.
//!
//! The same binary is also the worker process of a pair that needs no interpreter.

mod cli;
mod languages;
mod mcp;
mod modelling;
mod options;
mod report;
mod scaffold;

use std::process::ExitCode;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::worker;

/// Values are walked by recursion. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let command = std::env::args_os().nth(1);
    if command.is_some_and(|word| word == worker::WORKER_COMMAND) {
        std::process::exit(worker::serve_natively());
    }
    ExitCode::from(run_on_large_stack().unwrap_or_else(|error| cli::fail(&error)))
}

fn run_on_large_stack() -> Result<u8> {
    let thread = std::thread::Builder::new()
        .name("twinfuzz".into())
        .stack_size(STACK_BYTES)
        .spawn(cli::main)
        .context(|| "cannot start a thread")?;
    thread
        .join()
        .map_err(|_| Error::Bug("it panicked. Please report the message above".into()))
}

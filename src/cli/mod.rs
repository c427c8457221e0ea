//! The command line: its commands and their help.
//!
//! Each command has a module with its flags and a `run` that returns the exit code. `output` does
//! all the printing, `console` shows progress, and `log` keeps the debug log.

mod audit;
mod console;
mod exit;
mod gate;
mod init;
mod log;
mod output;
mod record;
mod serve;

use crate::modelling::Modelling;
use crate::report::StyledText;
use clap::{CommandFactory, Parser, Subcommand};
use gate::Flags;
use std::path::PathBuf;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::Command as GateCommand;

pub use exit::fail;

const EXAMPLES: &str = "\
Examples:
  twinfuzz check slug.py:slugify src/slug.rs:slugify    gate one function and its port
  twinfuzz check slug.py src/slug.rs                    every function that both files have
  twinfuzz check                                        every pair under harnesses/
  twinfuzz prove fee.py:fee src/fee.rs:fee              ask a solver about every input
  z3 query.smt2 | twinfuzz replay slug --input -        is this counterexample real?

Exit codes:
  0    pass: a proof is worth attempting, or `prove` or `model` has one
  1    differ: the sides disagree on some input
  2    error in usage or set-up
  3    weak: no difference was found, but the run could have missed one
  70   a bug in twinfuzz
  130  interrupted";

/// Finds the inputs on which a function and its port disagree, and checks that it could have.
#[derive(Parser)]
#[command(name = "twinfuzz", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// The gate: replay, fuzz, then break the port on purpose and see each break caught
    #[command(after_help = "Examples:
  twinfuzz check slug.py:slugify src/slug.rs:slugify --html report.html
  twinfuzz check slug --time 60 --save    search longer, and store the inputs that mattered
  twinfuzz check --runs 0                 repeat every verdict from stored inputs alone")]
    Check(Flags),
    /// Search for differences, starting from stored inputs
    #[command(after_help = "Examples:
  twinfuzz fuzz shlex:split src/lib.rs:split --fail-fast
  twinfuzz fuzz slug --jobs 1 --seed 7 --runs 100000    the same findings every time")]
    Fuzz(Flags),
    /// Run stored inputs, given inputs or a solver's counterexamples on both sides
    #[command(after_help = "Examples:
  twinfuzz replay slug --input inputs.jsonl
  twinfuzz replay slug --input '{\"text\": \"A b\"}'
  z3 query.smt2 | twinfuzz replay slug --input -")]
    Replay {
        /// Replay only this: a file (`-` is stdin) of JSON, JSON Lines or solver output, or one
        /// input as JSON (repeatable)
        #[arg(long = "input", value_name = "FILE")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// The mutation stage alone: which broken ports go unnoticed?
    #[command(after_help = "Examples:
  twinfuzz mutate slug
  twinfuzz mutate slug --shard 2/4    the second quarter of the mutants")]
    Mutate(Flags),
    /// Translate both sides, and have an SMT solver show that they agree on every input
    #[command(after_help = "Examples:
  twinfuzz prove fee.py:fee src/fee.rs:fee
  twinfuzz prove fee --time 300 --save    give the solver longer, and store any input that it finds")]
    Prove(Flags),
    /// Write both sides and their theorem in Lean, test those models, and audit the proof
    #[command(after_help = "Examples:
  twinfuzz model fee.py:fee src/fee.rs:fee    writes proofs/fee/, with a proof if one is found
  twinfuzz model --check                      in CI: is each proof about today's code?")]
    Model {
        #[command(flatten)]
        flags: Flags,
        #[command(flatten)]
        modelling: Modelling,
    },
    /// Write a pair's manifest and its cargo-fuzz target
    #[command(after_help = "Examples:
  twinfuzz init slug.py:slugify src/slug.rs:slugify --name slug
  twinfuzz init slug.py src/slug.rs --manifest-only    every function that both have; no fuzz/
  twinfuzz init slug                                   only the cargo-fuzz target, for harnesses/slug")]
    Init(init::Flags),
    /// Store the calls that a command, such as a test suite, makes to a Python upstream as inputs
    #[command(after_help = "Example:
  twinfuzz record slug -- pytest tests/")]
    Record(record::Flags),
    /// Accept (0) or reject (1) a Lean proof of a statement
    #[command(after_help = "Examples:
  twinfuzz audit Statement.lean Proof.lean
  twinfuzz audit Statement.lean Proof.lean --theorem port_agrees --json")]
    Audit(audit::Flags),
    /// Serve these commands to a coding assistant, by MCP over stdio
    #[command(after_help = r#"Example, for a client's .mcp.json:
  {"mcpServers": {"twinfuzz": {"command": "twinfuzz", "args": ["mcp"]}}}"#)]
    Mcp,
    /// Print a shell's completion script
    #[command(after_help = "Example:
  twinfuzz completions bash > ~/.local/share/bash-completion/completions/twinfuzz")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line, and returns the exit code.
pub fn main() -> u8 {
    let mut words = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    if words.next().is_some_and(|word| word == serve::COMMAND) {
        return serve::run(&words.collect::<Vec<_>>());
    }
    match Arguments::try_parse() {
        Ok(arguments) => run(arguments.command).unwrap_or_else(|error| fail(&error)),
        // An error quotes the user's words, so it is escaped. Help and the version are our own
        // text.
        Err(usage) => match usage.to_string().strip_prefix("error: ") {
            Some(message) => fail(&Error::Usage(message.trim_end().into())),
            None => {
                let _ = usage.print();
                usage.exit_code() as u8
            }
        },
    }
}

fn run(command: Command) -> Result<u8> {
    match command {
        Command::Check(flags) => gate::run(GateCommand::Check, flags, &[]),
        Command::Fuzz(flags) => gate::run(GateCommand::Fuzz, flags, &[]),
        Command::Replay { flags, inputs } => gate::run(GateCommand::Replay, flags, &inputs),
        Command::Mutate(flags) => gate::run(GateCommand::Mutate, flags, &[]),
        Command::Prove(flags) => gate::run(GateCommand::Prove, flags, &[]),
        Command::Model { flags, modelling } => gate::model(flags, &modelling),
        Command::Init(flags) => init::run(flags),
        Command::Record(flags) => record::run(flags),
        Command::Audit(flags) => audit::run(flags),
        Command::Mcp => crate::mcp::serve().map(|()| exit::SUCCESS),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "twinfuzz", &mut script);
            output::print(&StyledText::of(&String::from_utf8_lossy(&script)))
                .map(|()| exit::SUCCESS)
        }
    }
}

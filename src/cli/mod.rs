//! The command line.

mod audit;
mod console;
mod output;

use crate::error::{Error, Result};
use crate::report::Sheet;
use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  twinfuzz check slug.py:slugify src/slug.rs:slugify    gate one function and its port
  twinfuzz check slug.py src/slug.rs                    every function that both files have
  twinfuzz check                                        every pair under harnesses/
  z3 query.smt2 | twinfuzz replay slug --input -        is this counterexample real?

Exit codes:
  0 pass, 1 differ, 2 error, 3 weak, 70 a bug in twinfuzz, 130 interrupted";

/// Finds the inputs on which a function and its port disagree, and checks that it could have.
#[derive(Parser)]
#[command(name = "twinfuzz", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Accept (0) or reject (1) a Lean proof of a statement
    #[command(after_help = "Examples:
  twinfuzz audit Statement.lean Proof.lean
  twinfuzz audit Statement.lean Proof.lean --theorem port_agrees --json")]
    Audit(audit::Flags),
    /// Print a shell's completion script
    #[command(after_help = "Example:
  twinfuzz completions bash > ~/.local/share/bash-completion/completions/twinfuzz")]
    Completions { shell: clap_complete::Shell },
}

/// Gives the exit code.
pub fn main() -> u8 {
    match Arguments::try_parse() {
        Ok(arguments) => run(arguments.command).unwrap_or_else(|error| fail(&error)),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() {
                error_as_json(usage.to_string().trim_start_matches("error: ").trim_end());
            }
            usage.exit_code() as u8
        }
    }
}

fn run(command: Command) -> Result<u8> {
    match command {
        Command::Audit(flags) => audit::run(flags),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "twinfuzz", &mut script);
            output::print(&Sheet::of(&String::from_utf8_lossy(&script))).map(|()| 0)
        }
    }
}

/// Reports an error that left no report to print, and gives the exit code.
pub fn fail(error: &Error) -> u8 {
    output::warn(&Sheet::error(&error.to_string()));
    error_as_json(&error.to_string());
    exit_code(error)
}

fn exit_code(error: &Error) -> u8 {
    match error {
        Error::User(_) => 2,
        Error::Bug(_) => 70,
        Error::Interrupted => 130,
    }
}

/// Whoever asks for JSON gets it, even from a command line that cannot be parsed.
fn error_as_json(message: &str) {
    if std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json") {
        let _ = output::json(&serde_json::json!({"format": 1, "verdict": "error", "message": message, "pairs": []}));
    }
}

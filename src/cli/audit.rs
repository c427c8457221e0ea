//! `twinfuzz audit`.

use super::console;
use super::console::Reader;
use super::output;
use std::path::PathBuf;
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_lean::audit;
use twinfuzz_lean::audit::{Request, Verdict};

#[derive(clap::Args)]
pub struct Flags {
    /// The Lean file that you trust: definitions, and theorems whose proofs may be `sorry`
    statement: PathBuf,
    /// The same file with its proofs filled in
    proof: PathBuf,
    /// Audit only this theorem (repeatable) [default: every theorem of the statement]
    #[arg(long = "theorem", value_name = "NAME")]
    theorems: Vec<String>,
    /// Reject a proof that takes longer to build and check
    #[arg(long, value_name = "SECONDS", default_value_t = audit::DEFAULT_SECONDS)]
    time: f64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(
    Flags {
        statement,
        proof,
        theorems,
        time,
        json,
    }: Flags,
) -> Result<u8> {
    let time = Duration::try_from_secs_f64(time)
        .ok()
        .filter(|time| !time.is_zero());
    let time =
        time.ok_or_else(|| Error::Usage("--time must be a positive number of seconds".into()))?;
    let request = Request {
        statement,
        proof,
        theorems,
        time,
    };
    let audit = console::watched(Reader::of(json), |control| audit::audit(&request, control))??;
    if json {
        output::json(&audit)
    } else {
        output::print(&crate::report::audit(&audit))
    }?;
    Ok(u8::from(audit.verdict == Verdict::Reject))
}

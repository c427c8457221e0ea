//! `twinfuzz audit`: accepts or rejects a Lean proof. The work is `twinfuzz_lean::audit`'s.

use super::console::{self, Audience};
use super::{exit, output};
use std::path::PathBuf;
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_lean::audit::{self, Request, Verdict};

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

pub fn run(flags: Flags) -> Result<u8> {
    let time = match Duration::try_from_secs_f64(flags.time) {
        Ok(time) if !time.is_zero() => time,
        _ => {
            return Err(Error::Usage(
                "--time must be a positive number of seconds".into(),
            ));
        }
    };
    let request = Request {
        statement: flags.statement,
        proof: flags.proof,
        theorems: flags.theorems,
        time,
    };
    let audience = Audience::of(flags.json);
    let audit = console::with_progress(audience, |control| audit::audit(&request, control))??;
    if flags.json {
        output::json(&audit)?;
    } else {
        output::print(&crate::report::audit(&audit))?;
    }
    Ok(match audit.verdict {
        Verdict::Accept => exit::SUCCESS,
        Verdict::Reject => exit::REFUTED,
    })
}

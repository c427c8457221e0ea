//! The members of a module take turns, and a fault in one member's turn stops no other.

use std::panic::{AssertUnwindSafe, catch_unwind};
use tracing::debug_span;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};

/// In a larger module, a member's workers end with its turn, so that they do not fill the memory.
pub const MOST_RUNNING_MEMBERS: usize = 4;

/// Does some work for the pair `name`. A panic or an interruption becomes an error.
pub fn attempt<T>(name: &str, control: &Control, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _span = debug_span!("pair", %name).entered();
    control.check()?;
    control.report(Progress::Pair { name: name.into() });
    // The panic hook has already told what happened.
    let result = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Bug("it panicked".into())))?;
    control.check()?;
    Ok(result)
}

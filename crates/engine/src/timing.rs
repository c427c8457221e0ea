//! Times the stages of a run for the debug log.

use std::time::Instant;
use tracing::{Span, debug};
use twinfuzz_base::error::Result;

/// Does `work` inside `span`, and logs how long it took and whether it failed.
pub fn timed<T>(span: Span, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _entered = span.entered();
    let started = Instant::now();
    let result = work();
    let elapsed = started.elapsed();
    match &result {
        Ok(_) => debug!(?elapsed, "finished"),
        Err(error) => debug!(?elapsed, %error, "failed"),
    }
    result
}

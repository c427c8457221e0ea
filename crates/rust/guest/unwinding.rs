//! The two ways in which a call unwinds: a panic of the user's code, and the harness giving up.

use crate::hooks;
use crate::wire::Ending;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};

/// The payload by which [`abandon`] unwinds, to tell it from a panic.
pub(crate) struct Abandoned(pub Ending);

/// Ends the call at once.
#[cold]
#[inline(never)]
pub(crate) fn abandon(ending: Ending) -> ! {
    resume_unwind(Box::new(Abandoned(ending)))
}

/// The message of the latest panic, on any thread.
pub(crate) static PANIC: Mutex<String> = Mutex::new(String::new());

/// Replaces the hook that prints, and that may spend milliseconds on a backtrace.
pub(crate) fn capture_panics() {
    std::panic::set_hook(Box::new(|panic| {
        use std::fmt::Write;
        let tracing = hooks::is_tracing();
        hooks::trace(false);
        let payload = panic.payload();
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or(payload.downcast_ref::<String>().map(String::as_str));
        let mut message = PANIC.lock().unwrap_or_else(PoisonError::into_inner);
        message.clear();
        message.push_str(text.unwrap_or("a panic without a message"));
        if let Some(location) = panic.location() {
            // The start of the path is that of a copy, in the cache.
            let file = location.file().rsplit('/').next().unwrap_or_default();
            let _ = write!(message, " (at {file}:{})", location.line());
        }
        hooks::trace(tracing);
    }));
}

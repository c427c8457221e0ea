//! The symbols that the worker calls, apart from each function's own two.
//! `twinfuzz_executor::native` is the other end.

use crate::call::Call;
use crate::{exchange, hooks, probes};
use std::cell::UnsafeCell;
use std::sync::{Mutex, Once, PoisonError};

/// Bytes that the side owns, as a pointer that only the worker reads through. They stay as they are
/// until its next call into the side.
#[repr(C)]
pub struct Region {
    start: *const u8,
    length: usize,
}

impl Region {
    pub(crate) fn of(bytes: *const [u8]) -> Self {
        Self {
            start: bytes.cast(),
            length: bytes.len(),
        }
    }

    pub(crate) fn leak(text: String) -> Self {
        Self::of(text.leak().as_bytes())
    }
}

/// State that one thread uses at a time. A worker makes one call at a time.
pub(crate) struct Solitary<T>(UnsafeCell<T>);

// SAFETY: `get` gives only a raw pointer. Whoever reads through it vouches that nobody else uses
// the content.
unsafe impl<T> Sync for Solitary<T> {}

impl<T> Solitary<T> {
    pub(crate) const fn new(content: T) -> Self {
        Self(UnsafeCell::new(content))
    }

    pub(crate) fn get(&self) -> *mut T {
        self.0.get()
    }
}

/// The message of the latest panic, on any thread.
pub(crate) static PANIC: Mutex<String> = Mutex::new(String::new());

/// Replaces the hook that prints, and that may spend milliseconds on a backtrace.
fn capture_panics() {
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

#[unsafe(no_mangle)]
extern "C" fn twinfuzz_begin(call: &Call) {
    static CAPTURING: Once = Once::new();
    CAPTURING.call_once(capture_panics);
    if call.trace {
        hooks::clear_log();
    }
    probes::begin(call.mutant, call.fuel, call.probe);
    hooks::trace(call.trace);
}

#[unsafe(no_mangle)]
extern "C" fn twinfuzz_edges() -> Region {
    Region::of(hooks::edges())
}

/// Returns four bytes for each probe that was hit: the hits, then its number.
///
/// # Safety
/// Only one thread calls it, and that has finished with the last region.
#[unsafe(no_mangle)]
unsafe extern "C" fn twinfuzz_probes() -> Region {
    static HIT: Solitary<Vec<[u8; 4]>> = Solitary::new(Vec::new());
    // SAFETY: the caller vouches that nobody else uses it.
    let hit = unsafe { &mut *HIT.get() };
    hit.clear();
    probes::end();
    probes::drain(|probe, hits| hit.push((probe << 8 | u32::from(hits)).to_le_bytes()));
    Region::of(hit.as_flattened())
}

#[unsafe(no_mangle)]
extern "C" fn twinfuzz_operands() -> Region {
    hooks::trace(false);
    Region::of(hooks::log())
}

#[unsafe(no_mangle)]
extern "C" fn twinfuzz_fuel_spent() -> u64 {
    probes::fuel_spent()
}

#[unsafe(no_mangle)]
extern "C" fn twinfuzz_out_of_fuel() -> bool {
    probes::out_of_fuel()
}

/// # Safety
/// No call is under way.
#[unsafe(no_mangle)]
unsafe extern "C" fn twinfuzz_message() -> Region {
    // SAFETY: the caller vouches that no call is under way.
    Region::of(unsafe { exchange::message() })
}

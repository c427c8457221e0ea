//! The symbols that the worker calls, apart from each function's own two.
//! `twinfuzz_executor::native` is the other end.

use crate::call::Call;
use crate::memory::{Region, Solitary};
use crate::unwinding::capture_panics;
use crate::{exchange, hooks, probes};
use std::sync::Once;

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

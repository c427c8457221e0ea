//! What rewritten Rust code calls: probes, fuel, and the switch that turns one mutant on.
//!
//! It is compiled without coverage and never inlined, and it answers with booleans. So the number
//! of a mutant is never logged as a compared operand.

pub use crate::constants::{Recipe, kept, read, register, take};
pub use crate::recipe;
pub use std::any::type_name_of_val;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

/// Probes are numbered below this. Pages that no probe touches cost nothing.
const MAX_PROBES: usize = 1 << 22;
/// The probe that says that the mutant changed something. It is `call::INFECTED_PROBE`.
const INFECTED: u32 = 0;

// Atomics, since the user's code may start threads. A lost count does no harm.
static HITS: [AtomicU8; MAX_PROBES] = [const { AtomicU8::new(0) }; MAX_PROBES];
static TOUCHED: [AtomicU32; MAX_PROBES] = [const { AtomicU32::new(0) }; MAX_PROBES];
static TOUCHED_COUNT: AtomicUsize = AtomicUsize::new(0);
static MUTANT: AtomicU32 = AtomicU32::new(0);
static RECORDING: AtomicBool = AtomicBool::new(false);
static FUEL: AtomicU64 = AtomicU64::new(u64::MAX);
static SPENT: AtomicU64 = AtomicU64::new(0);
static STOPPED: AtomicBool = AtomicBool::new(false);

/// Starts a call, with the fields of its `Call`.
pub fn begin(mutant: u32, fuel: u64, probe: bool) {
    drain(|_, _| {});
    resume(mutant, fuel, probe);
    SPENT.store(0, Relaxed);
    STOPPED.store(false, Relaxed);
}

/// Goes on after [`end`] with the next step of a sequence, which adds to the hits and the fuel.
pub(crate) fn resume(mutant: u32, fuel: u64, probe: bool) {
    MUTANT.store(mutant, Relaxed);
    RECORDING.store(probe, Relaxed);
    FUEL.store(if fuel == 0 { u64::MAX } else { fuel }, Relaxed);
}

/// Ends a call: code that runs later, such as the `Display` of its error, is real, unlimited and
/// not recorded.
pub fn end() {
    MUTANT.store(0, Relaxed);
    RECORDING.store(false, Relaxed);
    FUEL.store(u64::MAX, Relaxed);
}

/// Gives each probe that the call hit, with its hits, and forgets it.
pub fn drain(mut take: impl FnMut(u32, u8)) {
    let count = TOUCHED_COUNT.load(Relaxed);
    TOUCHED_COUNT.store(0, Relaxed);
    for probe in TOUCHED.iter().take(count).map(|probe| probe.load(Relaxed)) {
        let hits = &HITS[probe as usize];
        take(probe, hits.load(Relaxed).max(1));
        hits.store(0, Relaxed);
    }
}

pub fn fuel_spent() -> u64 {
    SPENT.load(Relaxed)
}

/// Whether the call was cut short, by unwinding. Its outcome is then a timeout, even if it caught
/// the panic.
pub fn out_of_fuel() -> bool {
    STOPPED.load(Relaxed)
}

/// Whether this call has probes or a mutant.
pub(crate) fn is_observed() -> bool {
    RECORDING.load(Relaxed) || MUTANT.load(Relaxed) != 0
}

/// Whether the mutant has changed anything in this call.
pub(crate) fn is_infected() -> bool {
    HITS[INFECTED as usize].load(Relaxed) != 0
}

#[inline(always)]
fn record(probe: u32) {
    let counter = &HITS[probe as usize];
    let hits = counter.load(Relaxed);
    counter.store(hits.saturating_add(1), Relaxed);
    if hits == 0 {
        TOUCHED[TOUCHED_COUNT.fetch_add(1, Relaxed) % MAX_PROBES].store(probe, Relaxed);
    }
}

/// Counts a hit and spends one unit of fuel, if probes are being recorded.
#[inline(always)]
fn pass(probe: u32) {
    if RECORDING.load(Relaxed) {
        record(probe);
        let spent = SPENT.load(Relaxed) + 1;
        SPENT.store(spent, Relaxed);
        if spent > FUEL.load(Relaxed) && !std::thread::panicking() {
            stop();
        }
    }
}

#[inline(always)]
fn switched(probe: u32, count: u32) -> bool {
    pass(probe);
    MUTANT.load(Relaxed).wrapping_sub(probe) < count
}

/// Ends the call with no answer: it is out of fuel, or a mutant left a `match` with no arm to take.
#[cold]
#[inline(never)]
pub fn stop() -> ! {
    STOPPED.store(true, Relaxed);
    std::panic::resume_unwind(Box::new("the mutant came to no answer"))
}

/// Records that a function or block begins.
#[inline(never)]
pub fn hit(probe: u32) {
    pass(probe);
}

/// Whether one of the `count` mutants of a site is on. They are numbered from the site's probe.
#[inline(never)]
pub fn on(probe: u32, count: u32) -> bool {
    switched(probe, count)
}

/// Like [`on`], and records infection if it holds. It is for mutants that change what happens
/// whenever they run.
#[inline(never)]
pub fn hot(probe: u32, count: u32) -> bool {
    let on = switched(probe, count);
    if on {
        record(INFECTED);
    }
    on
}

/// Whether this mutant is the one that is on.
#[inline(never)]
pub fn is(mutant: u32) -> bool {
    MUTANT.load(Relaxed) == mutant
}

/// Whether the type with this `path` is called `name`. It is false in a call without probes or a
/// mutant.
#[inline(never)]
pub fn is_named(path: &str, name: &str) -> bool {
    // Not `==`, which the search would take for a comparison of the side's.
    let last = path.bytes().rev().take_while(|&byte| byte != b':');
    is_observed() && last.eq(name.bytes().rev())
}

/// Returns `mutated`, and records infection if the real code would have gone the other way.
#[inline(never)]
pub fn instead(real: bool, mutated: bool) -> bool {
    if real != mutated {
        record(INFECTED);
    }
    mutated
}

/// A condition, which the site's first mutant forces true and its second false.
#[inline(never)]
pub fn force(probe: u32, real: bool) -> bool {
    if switched(probe, 2) {
        instead(real, is(probe))
    } else {
        real
    }
}

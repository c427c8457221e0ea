//! What LLVM's coverage instrumentation calls, and the wrappers that the linker puts around
//! `memcmp` and `bcmp`.

use crate::memory::Solitary;
use crate::operands::{OperandLog, Operands, Relation};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// The most cases of one `match` on integers or characters that are logged.
const MAX_CASES: usize = 256;
/// How many cases share a site of the log, which keeps only so many entries for one.
const CASES_PER_SITE: usize = 4;
/// The sites of one `match` differ from this bit up, which is above the addresses of most
/// libraries.
const CASE_SITE_SHIFT: u32 = 26;

static EDGES: AtomicPtr<u8> = AtomicPtr::new(std::ptr::dangling_mut());
static EDGE_COUNT: AtomicUsize = AtomicUsize::new(0);
static TRACING: AtomicBool = AtomicBool::new(false);
/// Whether the last thing logged was a `memcmp`, whose answer is about to be compared with 0.
static AFTER_MEMCMP: AtomicBool = AtomicBool::new(false);
/// Held while the log is written, since the user's code may start threads.
static LOGGING: AtomicBool = AtomicBool::new(false);
static LOG: Solitary<OperandLog> = Solitary::new(OperandLog::new());

pub(crate) fn edges() -> *mut [u8] {
    std::ptr::slice_from_raw_parts_mut(
        EDGES.load(Ordering::Relaxed),
        EDGE_COUNT.load(Ordering::Relaxed),
    )
}

#[inline]
pub(crate) fn trace(on: bool) {
    TRACING.store(on, Ordering::Relaxed);
}

#[inline]
pub(crate) fn is_tracing() -> bool {
    TRACING.load(Ordering::Relaxed)
}

fn with_log<T>(action: impl FnOnce(&mut OperandLog) -> T) -> Option<T> {
    (!LOGGING.swap(true, Ordering::Acquire)).then(|| {
        // SAFETY: this thread holds `LOGGING`.
        let result = action(unsafe { &mut *LOG.get() });
        LOGGING.store(false, Ordering::Release);
        result
    })
}

pub(crate) fn clear_log() {
    AFTER_MEMCMP.store(false, Ordering::Relaxed);
    with_log(OperandLog::clear);
}

pub(crate) fn log() -> *const [u8] {
    with_log(|log| std::ptr::from_ref(log.bytes())).unwrap_or(&[])
}

/// Logs a comparison. Its site is the caller's distance from a static, which is the same wherever
/// the library is loaded.
#[cold]
fn record(caller: usize, operands: Operands<'_>) {
    with_log(|log| {
        log.push(
            caller.wrapping_sub(EDGE_COUNT.as_ptr().addr()) as u32,
            operands,
        )
    });
}

/// Every object file of the library reports the same section of counters.
///
/// # Safety
/// The bytes from `start` to `end` stay writable for ever.
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, end: *mut u8) {
    if start < end {
        EDGES.store(start, Ordering::Relaxed);
        EDGE_COUNT.store(end.addr() - start.addr(), Ordering::Relaxed);
    }
}

/// Defines symbols that jump to `$handler`, with their return address in the register of its last
/// argument.
macro_rules! with_caller {
    ($handler:path, $x86:literal, $arm:literal, $($symbol:ident)*) => {$(
        // SAFETY: the arguments stay in their registers, and the one that is overwritten holds
        // none.
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(concat!("mov ", $x86, ", [rsp]"), "jmp {}", sym $handler);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(concat!("mov ", $arm, ", x30"), "b {}", sym $handler);
        }
    )*};
}

with_caller!(compared::<u8>, "rdx", "x2", __sanitizer_cov_trace_cmp1);
with_caller!(compared::<u16>, "rdx", "x2", __sanitizer_cov_trace_cmp2);
with_caller!(compared::<u32>, "rdx", "x2", __sanitizer_cov_trace_cmp4);
with_caller!(compared::<u64>, "rdx", "x2", __sanitizer_cov_trace_cmp8);
with_caller!(
    compared_to_constant::<u8>,
    "rdx",
    "x2",
    __sanitizer_cov_trace_const_cmp1
);
with_caller!(
    compared_to_constant::<u16>,
    "rdx",
    "x2",
    __sanitizer_cov_trace_const_cmp2
);
with_caller!(
    compared_to_constant::<u32>,
    "rdx",
    "x2",
    __sanitizer_cov_trace_const_cmp4
);
with_caller!(
    compared_to_constant::<u64>,
    "rdx",
    "x2",
    __sanitizer_cov_trace_const_cmp8
);
with_caller!(switched, "rdx", "x2", __sanitizer_cov_trace_switch);
with_caller!(compared_memory, "rcx", "x3", __wrap_memcmp __wrap_bcmp);

extern "C" fn compared<T: Into<u64>>(left: T, right: T, caller: usize) {
    if is_tracing() {
        record_integers(left.into(), right.into(), size_of::<T>() as u8, caller);
    }
}

/// LLVM passes the constant first. In the log, what was sought comes second.
extern "C" fn compared_to_constant<T: Into<u64>>(constant: T, subject: T, caller: usize) {
    if is_tracing() {
        let (subject, constant, width) = (subject.into(), constant.into(), size_of::<T>() as u8);
        // What `memcmp` answered says less than its operands, which are in the log.
        if !(AFTER_MEMCMP.swap(false, Ordering::Relaxed) && constant == 0 && width == 4) {
            record_integers(subject, constant, width, caller);
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn record_integers(left: u64, right: u64, width: u8, caller: usize) {
    record(
        caller,
        Operands::Integers {
            left: left.into(),
            right: right.into(),
            width,
        },
    );
}

/// `table` holds the number of cases, their width in bits, and then the cases.
unsafe extern "C" fn switched(subject: u64, table: *const u64, caller: usize) {
    if is_tracing() {
        // SAFETY: LLVM lays the table out so.
        let (bits, cases) = unsafe {
            (
                *table.add(1),
                std::slice::from_raw_parts(table.add(2), *table as usize),
            )
        };
        for (at, &case) in cases.iter().take(MAX_CASES).enumerate() {
            record_integers(
                subject,
                case,
                bits.div_ceil(8) as u8,
                caller ^ (at / CASES_PER_SITE) << CASE_SITE_SHIFT,
            );
        }
    }
}

unsafe extern "C" {
    fn __real_memcmp(left: *const c_void, right: *const c_void, length: usize) -> c_int;
}

unsafe extern "C" fn compared_memory(
    left: *const u8,
    right: *const u8,
    length: usize,
    caller: usize,
) -> c_int {
    if is_tracing() && length > 0 {
        // SAFETY: `memcmp`'s caller vouches for `length` bytes behind each pointer.
        let [left, right] =
            [left, right].map(|start| unsafe { std::slice::from_raw_parts(start, length) });
        record(
            caller,
            Operands::Strings {
                left,
                right,
                relation: Relation::Equal,
            },
        );
        AFTER_MEMCMP.store(true, Ordering::Relaxed);
    }
    // SAFETY: likewise.
    unsafe { __real_memcmp(left.cast(), right.cast(), length) }
}

//! The bounds that keep any text, however it was made, quick to read or to refuse.

use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::Misfit;

/// How deeply terms may nest. A cons list takes a level for each element.
pub const MAX_NESTING: usize = 25_000;
/// Holds `MAX_NESTING` levels of recursion in a debug build. Only the pages that are used cost
/// memory.
const STACK_BYTES: usize = 512 << 20;
/// How many terms one text may hold.
pub const MAX_TERMS: usize = 1_000_000;
pub const MAX_DIGITS: usize = 10_000;
/// About as many bits as `MAX_DIGITS` decimal digits need.
pub const MAX_BITS: u64 = MAX_DIGITS as u64 * 10 / 3;
pub const MAX_ANSWERS: usize = 100_000;
/// A step is about the work of evaluating one small term.
pub const STEPS_PER_MODEL: usize = 2_000_000;
pub const STEPS_PER_FILE: usize = 10_000_000;

/// A value, or the reason to refuse the answer. The misfit's kind tells an entry that is
/// `out-of-domain` from one that is `unusable`.
pub type Refusable<T> = std::result::Result<T, Misfit>;

/// Refuses the answer as unusable.
pub fn refuse<T>(reason: impl Into<String>) -> Refusable<T> {
    Err(Misfit::form(reason.into()))
}

pub fn within_nesting(depth: usize) -> Refusable<()> {
    if depth > MAX_NESTING {
        return refuse(format!(
            "it is nested deeper than the limit of {MAX_NESTING} levels"
        ));
    }
    Ok(())
}

pub fn too_many_digits<T>() -> Refusable<T> {
    refuse(too_many_digits_reason())
}

pub fn too_many_digits_reason() -> String {
    format!("a number is longer than the limit of {MAX_DIGITS} digits")
}

/// Runs `work` on a large stack, because terms are parsed, evaluated and dropped by recursion.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let span = tracing::Span::current();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || span.in_scope(work))
            .context(|| "cannot start a thread with a large stack")?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Bulk work that is cheaper than a step for each unit: how many units one step pays for.
pub mod per_step {
    /// Bytes of a name that is hashed or compared.
    pub const HASHED_BYTES: usize = 64;
    /// Bytes or chars that are formatted or copied.
    pub const COPIED_CHARS: usize = 16;
    /// Bytes or chars that are inspected one by one.
    pub const SCANNED_CHARS: usize = 8;
    /// Bits of a number that is copied: one word of a `BigInt`.
    pub const COPIED_BITS: usize = 64;
    /// Bits of a bit-vector that is masked.
    pub const MASKED_BITS: u64 = 256;
    /// Products of two words of a `BigInt`.
    pub const WORD_PRODUCTS: usize = 64;
    /// Variants of an enum that are searched for a name.
    pub const VARIANTS: usize = 4;
}

/// The steps of work that are left for one answer.
///
/// Terms share their parts, so a short text can stand for a value of any size: each `(let ((a
/// (seq.++ a a))) …)` doubles a list. All work on terms is therefore counted.
pub struct Budget {
    steps: usize,
}

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self { steps }
    }

    pub fn steps_left(&self) -> usize {
        self.steps
    }

    pub fn spend(&mut self, steps: usize) -> Refusable<()> {
        if steps > self.steps {
            self.steps = 0;
            return refuse(format!(
                "it is too large: the limit is {STEPS_PER_MODEL} steps of evaluation for a model, \
                 and {STEPS_PER_FILE} for a file"
            ));
        }
        self.steps -= steps;
        Ok(())
    }

    /// Pays for one operation on fractions with that many bits in all. Reducing the result takes
    /// quadratic time.
    pub fn spend_on_bits(&mut self, bits: u64) -> Refusable<()> {
        const LINEAR_BITS: u64 = 16;
        const QUADRATIC_BITS: u64 = 128;
        if bits > 2 * MAX_BITS {
            return too_many_digits();
        }
        self.spend((1 + bits / LINEAR_BITS + (bits / QUADRATIC_BITS).pow(2)) as usize)
    }
}

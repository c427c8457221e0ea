//! The bounds that keep any text, however it was made, quick to read or to refuse.

use twinfuzz_value::Misfit;

/// Of terms. A cons list takes a level for each element.
pub const MAX_NESTING: usize = 25_000;
/// Holds `MAX_NESTING` levels of recursion in a debug build. Only the pages that are used cost memory.
pub const STACK_BYTES: usize = 512 << 20;
pub const MAX_TERMS: usize = 1_000_000;
pub const MAX_DIGITS: usize = 10_000;
pub const MAX_BITS: u64 = MAX_DIGITS as u64 * 10 / 3;
pub const MAX_ANSWERS: usize = 100_000;
pub const STEPS_PER_MODEL: usize = 2_000_000;
pub const STEPS_PER_FILE: usize = 10_000_000;

/// Its kind tells `out-of-domain` from `unusable`.
pub type Refusable<T> = Result<T, Misfit>;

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
    refuse(format!(
        "a number is longer than the limit of {MAX_DIGITS} digits"
    ))
}

/// Terms share their parts, so a short text can stand for a value of any size: all work on them is counted.
pub struct Budget {
    pub steps: usize,
}

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Refusable<()> {
        if steps > self.steps {
            self.steps = 0;
            return refuse(format!(
                "it is too large: the limit is {STEPS_PER_MODEL} steps of evaluation for a model, and \
                 {STEPS_PER_FILE} for a file"
            ));
        }
        self.steps -= steps;
        Ok(())
    }

    /// For one operation on fractions with that many bits in all, which takes quadratic time.
    pub fn spend_on_bits(&mut self, bits: u64) -> Refusable<()> {
        if bits > 2 * MAX_BITS {
            return too_many_digits();
        }
        self.spend((1 + bits / 16 + (bits / 128).pow(2)) as usize)
    }
}

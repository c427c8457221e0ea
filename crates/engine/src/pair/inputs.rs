//! The inputs of one run, which need not all be in memory at once.

use twinfuzz_value::Value;

/// A list of inputs that may make each on demand, as the search does.
pub trait Inputs {
    fn count(&self) -> usize;

    /// The same index always gives the same input.
    fn at(&mut self, index: usize) -> &Value;
}

impl Inputs for &[Value] {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&mut self, index: usize) -> &Value {
        &self[index]
    }
}

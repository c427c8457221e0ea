//! What a file given for replay holds.

use twinfuzz_value::{Misfit, MisfitKind, Value};

/// One input, or one answer of a solver.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Where it starts in its file, from 1.
    pub line: usize,
    /// A model rather than JSON: if the code agrees on it, the model is wrong.
    pub from_solver: bool,
    pub reading: Reading,
}

/// Each message says what was found and what to do.
#[derive(Clone, Debug)]
pub enum Reading {
    Input(Candidate),
    OutOfDomain(String),
    NoModel(String),
    Unusable(String),
}

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// A member of the domain. Each real is its nearest float.
    pub input: Value,
    /// The same with the floats on the other side of the `rounded` reals. The entry is confirmed if any differs.
    pub neighbours: Vec<Value>,
    /// The paths of the reals that no float holds.
    pub rounded: Vec<String>,
    /// The paths that the model left free.
    pub defaulted: Vec<String>,
    /// Reasons to doubt the model, and every other guess, each a sentence.
    pub notes: Vec<String>,
}

impl From<Misfit> for Reading {
    fn from(misfit: Misfit) -> Self {
        match misfit.kind {
            MisfitKind::OutOfDomain => Self::OutOfDomain(misfit.to_string()),
            MisfitKind::WrongForm => Self::Unusable(misfit.to_string()),
        }
    }
}

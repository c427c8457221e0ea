//! What the crate gives back: an entry for each input or answer in a file given for replay.

use twinfuzz_value::{Misfit, MisfitKind, Value};

/// One input, or one answer of a solver.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Where it starts in its file, from 1.
    pub line: usize,
    /// Whether it is a solver's answer rather than JSON. If the sides agree on a solver's
    /// counterexample, the solver's model of the code is wrong.
    pub from_solver: bool,
    pub reading: Reading,
}

/// What an entry turned out to be. Each message says what was found and what to do.
#[derive(Clone, Debug)]
pub enum Reading {
    Input(Candidate),
    /// The values have the right types, but break a bound of the domain.
    OutOfDomain(String),
    /// The solver answered `unsat`.
    NoModel(String),
    /// The text gives no values, or none that can be trusted.
    Unusable(String),
}

/// An input to replay, with all that was guessed to make it.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// A member of the domain. Each real is its nearest float.
    pub input: Value,
    /// Copies of `input` in which some `rounded` reals are the float on their other side. The entry
    /// is confirmed if the sides differ on any of them.
    pub neighbours: Vec<Value>,
    /// The paths of the reals that no float holds.
    pub rounded: Vec<String>,
    /// The paths that the model left free, and that were given their simplest value.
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

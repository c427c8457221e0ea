//! Proofs by solver: the models of a pair's sides, and the claim that they agree.

mod finder;
mod types;

pub use finder::SolverFinder;
pub use types::{given_types, type_of};

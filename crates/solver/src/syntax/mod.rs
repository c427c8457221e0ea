//! Parsers for the notations in which solvers print values: SMT-LIB (z3 and cvc5), z3py's Python,
//! and Lean's text and JSON. Each reads from a [`Cursor`] and gives terms.

mod cursor;
pub mod json;
pub mod lean;
mod literals;
pub mod python;
mod sexp;
pub mod smt;

pub use cursor::{Cursor, elided};
pub use literals::number;
pub use sexp::Sexp;

/// Compiles a regular expression that is written in this crate's source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

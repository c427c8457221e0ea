//! Parsers for the three notations in which provers print values.

mod cursor;
pub mod lean;
mod literals;
pub mod python;
mod sexp;
pub mod smt;

pub use cursor::{Cursor, elided};
pub use literals::number;

pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

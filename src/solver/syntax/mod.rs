//! Parsers for the three notations in which provers print values.

mod cursor;
pub mod lean;
mod literals;
pub mod python;
mod sexp;
pub mod smt;

pub use cursor::{Cursor, elided};
pub use literals::number;

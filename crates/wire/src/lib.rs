//! The bytes that pass between the supervisor and the code under test: values, outcomes, the
//! options of a call and the log of compared operands.
//!
//! This crate is compiled into every side, with the user's own compiler, so it has no dependencies.

pub mod call;
mod codec;
pub mod operands;
pub mod sequence;

pub use codec::*;

/// This crate's source files, for the guests that are compiled with it on the user's machine.
#[cfg(feature = "source")]
pub static SOURCE: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");

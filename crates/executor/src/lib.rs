//! What runs inside a worker process: a fork server that loads the sides once, and the loop that runs batches of
//! inputs on them and reports only those with new coverage or unequal outcomes.
//!
//! A language plugs in through [`callee`]. The supervisor's end of the channel is `twinfuzz_side::worker`.

mod batch;
pub mod callee;
pub mod channel;
pub mod coverage;
pub mod fork_server;
pub mod native;
pub mod protocol;

/// This crate's source files, for the guests that are compiled with it on the user's machine.
#[cfg(feature = "source")]
pub static SOURCE: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");

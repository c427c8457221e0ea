//! What runs inside a worker process: a fork server that loads the sides once, and the loop that
//! runs batches of inputs on them and reports only those with new coverage or unequal outcomes.
//!
//! A language plugs in through [`callee`], and its host program calls [`fork_server::serve`]. The
//! requests are in [`protocol`], and travel through the shared memory of [`channel`]. The
//! supervisor's half is `twinfuzz_side::worker`.
//!
//! This crate is also compiled on the user's machine, into the Python host. So it has few
//! dependencies and no log, and its errors are messages for the supervisor to show.

mod batch;
pub mod callee;
pub mod channel;
pub mod coverage;
pub mod fork_server;
pub mod linux;
pub mod native;
mod outcomes;
pub mod protocol;
mod sequences;

/// This crate's source files, for the guests that are compiled with it on the user's machine.
#[cfg(feature = "source")]
pub static SOURCE: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");

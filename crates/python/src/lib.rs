//! Python as a side of a pair.
//!
//! A Python side runs in the user's own interpreter, so nearly all the work is done by the code in
//! `guest/`, which this crate embeds:
//!
//! - `guest/twinfuzz_host` imports the user's modules, rewrites them with probes and mutant
//!   schemata, and reads signatures. Its `__init__.py` is the map, and `rewriting/__init__.py`
//!   shows how to add a mutation operator.
//! - `guest/native` is an extension module that runs the fork server and every call.
//!
//! To build a side, `frontend` finds the `interpreter`, has `guest` put that code into the cache,
//! and sends one `query`. The answer has the signature, a dictionary and the files with which
//! workers load the side again. `inventory` later joins the probes and mutants of all its modules.

mod extension;
mod frontend;
mod guest;
mod inference;
mod interpreter;
mod inventory;
mod lowering;
mod query;
mod recording;
mod script;
mod syntax;

pub use frontend::{PYTHON, Python};
pub use guest::native_module;

//! The differential fuzzer itself, for any two languages.
//!
//! [`pair`] joins two sides over a domain of inputs. `oracle` runs inputs on both and says whether the outcomes agree.
//! `search` looks for inputs on which they do not, and `mutation` breaks the port on purpose to test that search.
//! [`gate`] runs these stages and turns what they found into a verdict. Each module uses only those named before it.
//!
//! The engine names no language: the front end hands it a `twinfuzz_side::Languages`.

pub mod corpus;
pub mod gap;
pub mod gate;
mod git;
mod model;
mod mutation;
mod oracle;
pub mod pair;
pub mod proof;
mod search;
mod timing;
mod turns;

//! Proofs: the models of a pair's sides, the claim that they agree, and the attempt to prove it.
//!
//! [`lower`] has each language translate its side. [`Models`] joins the two in one program of the
//! intermediate language, which serves the solver and Lean alike. Beside the models, that program
//! has these functions of the domain's parameters:
//!
//! | function | gives | written by |
//! |---|---|---|
//! | [`RUNS`] | how a side's model ends | `runs`, `arguments` |
//! | [`IN_DOMAIN`] | whether the input is in the domain | `domain`, `pattern` |
//! | [`AGREE`] | whether the outcomes agree, or a deviation holds | `values`, `collections`, `errors` |
//! | [`ENSURES`] | whether `ensure` holds. Without one, there is no such function | `expressions` |
//! | [`CLAIM`] | whether all of that holds. It is the entry | `claim` |
//!
//! [`prove`] first has `testing` run the models against the real code, and then asks the solver.
//! `fidelity` judges each run, and `classes` says what such runs must have shown.

mod arguments;
mod attempt;
mod claim;
mod classes;
mod collections;
mod data;
mod domain;
mod errors;
mod expressions;
mod fidelity;
mod finder;
mod models;
mod pattern;
mod runs;
mod status;
mod testing;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod variants;
mod views;
mod writer;

pub use attempt::{ProofJob, ProofResults, prove};
pub use fidelity::Fidelity;
pub use finder::SolverFinder;
pub use models::{Entry, Lowered, Models, lower};
pub use status::{Bounds, ModelTests, Proof, ProofStatus};
pub use testing::ModelTest;
pub(crate) use testing::{brief, describe};
pub use types::type_of;
pub use variants::{Distrust, SideModel, counterexample};

/// What the names of upstream's functions and of the port's start with.
pub const PREFIXES: [&str; 2] = ["Upstream.", "Port."];
pub const RUNS: [&str; 2] = ["run_upstream", "run_port"];
pub const IN_DOMAIN: &str = "in_domain";
pub const AGREE: &str = "agree";
pub const ENSURES: &str = "ensures";
pub const CLAIM: &str = "claim";

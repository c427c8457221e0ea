//! The search for inputs on which two sides disagree: a coverage-guided fuzzer over typed values.
//!
//! From the top down:
//!
//! - `session` runs one search over several jobs, and `directed` runs one for each surviving
//!   mutant.
//! - `fuzzer` is the loop of one job, which takes turns among the stages. `state` runs their inputs
//!   and keeps those with new coverage in the `corpus`.
//! - Inputs come from `generate` (from scratch), `mutators` (havoc), `solve` (from compared
//!   operands), `near_misses`, `long_inputs`, `draining` and `enumerate` (all of a small domain).
//! - Each of `generate`, `mutators` and `shrink` has a module for sequences of calls, and `calls`
//!   has what those share.
//! - `strategies` lists every stage, mutator and solving strategy with its name and weight.
//! - `triage` confirms differences, has `shrink` minimize them, and sorts them into buckets.
//!
//! Effort is counted in the units of `Coverage::work`, never by the clock, so that a seed fixes the
//! whole search of one job.

mod batch;
pub mod bounds;
mod calls;
mod comparisons;
mod corpus;
mod directed;
mod draining;
mod enumerate;
mod findings;
mod fuzzer;
mod generate;
mod long_inputs;
mod mutators;
mod near_misses;
pub mod parts;
#[cfg(test)]
mod properties;
mod random;
mod session;
mod shrink;
mod solve;
mod state;
mod strategies;
mod tally;
#[cfg(test)]
mod testing;
mod triage;
mod undefined;

pub use directed::{HuntTarget, fuel_for, hunt};
pub use findings::{Difference, Findings, History, Incident, Lead, Settings, Standing};
pub use generate::Generator;
pub use session::Search;
pub use shrink::shrink;

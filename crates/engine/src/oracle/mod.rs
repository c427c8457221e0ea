//! Whether two outcomes agree.

mod assignment;
mod bench;
mod collections;
mod errors;
mod facets;
mod numbers;
mod place;
#[cfg(test)]
mod properties;
mod rules;
mod unordered;
mod values;

pub use bench::{Bench, Judgement, Results, RunOptions, Trial};
pub use errors::ErrorParts;
pub use place::Place;
pub use rules::{Agreement, Rules};

//! Whether two outcomes agree.

mod assignment;
mod collections;
mod errors;
mod executor;
mod facets;
mod numbers;
mod path;
#[cfg(test)]
mod properties;
mod rules;
mod unordered;
mod values;

pub use errors::ErrorParts;
pub use executor::{Judgement, PairExecutor, Results, RunOptions, Trial};
pub use path::DiffPath;
pub use rules::{Agreement, Rules};

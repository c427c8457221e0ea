//! The oracle, which says whether two outcomes agree, and the differential executor that asks it.
//!
//! [`PairExecutor`] runs inputs on both sides. Workers settle the common case, outcomes with equal
//! bytes, on their own. Every other pair of outcomes comes to [`Oracle`], which implements "When two
//! outcomes agree" in docs/values.md:
//!
//! - `rules` compares the kinds of outcome, and hands their parts on;
//! - `errors` compares two errors, by name and by fields;
//! - `values` compares two values by content, with `numbers` and `collections`;
//! - `facets` compares what callers in one dynamic language see beyond the content;
//! - `sequences` applies all that to each call on two objects;
//! - `diff_path` says where two values first differ, for reports.
//!
//! Throughout, an array of two holds upstream's item and then the port's.

mod agreement;
mod assignment;
mod collections;
mod diff_path;
mod errors;
mod executor;
mod facets;
mod numbers;
mod plain_objects;
#[cfg(test)]
mod properties;
mod rules;
mod sequences;
#[cfg(test)]
mod tests;
mod trial;
mod unordered;
mod values;

pub use agreement::Agreement;
pub use diff_path::DiffPath;
pub use errors::{ErrorParts, FieldRule};
pub use executor::{PairExecutor, RunOptions};
pub use rules::Oracle;
pub use trial::{DifferingCall, Judgement, Results, Trial};
pub use unordered::Unordered;

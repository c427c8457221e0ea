//! Whether two outcomes agree.

mod assignment;
mod collections;
mod errors;
mod numbers;
mod place;
mod rules;
mod unordered;
mod values;

pub use place::Place;
pub use rules::{Agreement, Rules};

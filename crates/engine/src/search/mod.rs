//! The search for inputs on which two sides disagree.

mod brood;
mod causes;
mod enumerate;
mod findings;
mod hunt;
mod lane;
mod long;
mod make;
pub mod parts;
mod pool;
#[cfg(test)]
mod properties;
mod session;
mod shrink;
mod simpler;
mod solve;
mod tally;

pub use findings::{Difference, Findings, Incident, Lead, Settings};
pub use hunt::{HuntTarget, fuel_for, hunt};
pub use make::Generator;
pub use session::Search;
pub use shrink::shrink;

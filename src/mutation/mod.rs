//! The mutation stage: does this harness catch broken ports, and did it reach all of upstream?

mod findings;
pub mod waivers;

pub use findings::{Assessment, Gap, Line, LineMutant, Listing, MutantCounts, Survivor};

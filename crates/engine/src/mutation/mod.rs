//! The mutation stage: does this harness catch broken ports, and did it reach all of upstream?

mod defaults;
mod findings;
mod gaps;
mod hunting;
mod ids;
mod ledger;
mod libraries;
mod lines;
mod patches;
mod patching;
mod stage;
mod survivors;
mod trial;
pub mod waivers;

pub use findings::{
    Assessment, Library, Line, LineMutant, Listing, MutantCounts, Searched, Survivor,
};
pub use stage::{Job, run};

//! Pairs: an upstream function and its port, with the domain of inputs that both take.
//!
//! A pair is made in three steps:
//!
//! 1. [`select`] turns the command line's words into [`Recipe`]s, by reading targets and manifests.
//!    Nothing is built yet.
//! 2. [`Recipe::assemble`] builds the sides, and intersects their signatures into a domain. What
//!    upstream accepts and the domain leaves out comes back as gaps.
//! 3. The [`Pair`] has a [`Projection`] for each side, which writes an input of the domain in that
//!    side's own types. A [`Runner`] sends those bytes to the sides.

mod against;
mod assembly;
mod builder;
mod built;
pub(crate) mod correspondence;
mod declarations;
mod domain;
mod enum_values;
#[cfg(test)]
pub(crate) mod fixture;
mod functions;
mod inputs;
mod manifest;
pub mod object;
mod past;
mod projection;
mod recipe;
mod recorded;
mod runner;
mod selection;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod untyped;

pub use against::{confine_unless_named, select_against};
pub use built::Pair;
pub use correspondence::{BuiltinType, pair_fields};
pub use domain::WiderDomains;
pub use enum_values::EnumConflict;
pub use functions::Unpaired;
pub use inputs::Inputs;
pub use projection::Projection;
pub use recipe::{Recipe, Selection, UnpairedMember};
pub use recorded::recorded_arguments;
pub use runner::{Claim, Runner};
pub use selection::{root_from, select, select_for_recording};
pub use settings::{Compare, Deviation, Segment, SolverSettings, Tolerance};
pub use target::TargetSpec;

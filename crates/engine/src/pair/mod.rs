//! Pairs: finding them, reading their manifests, and matching two signatures into one domain.

mod assembly;
mod built;
mod domain;
mod enum_values;
mod inputs;
mod likeness;
mod lineup;
mod manifest;
mod projection;
mod recipe;
mod runner;
mod selection;
mod settings;
mod target;

pub use built::Pair;
pub use domain::Surroundings;
pub use enum_values::EnumConflict;
pub use inputs::Inputs;
pub use likeness::{Kind, pair_fields};
pub use lineup::Unpaired;
pub use projection::Projection;
pub use recipe::{LoneMember, Recipe};
pub use runner::{Claim, Runner};
pub use selection::{root_from, select};
pub use settings::{Compare, Deviation, Segment, SolverSettings, Tolerance};
pub use target::TargetSpec;

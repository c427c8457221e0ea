//! Pairs: finding them, reading their manifests, and matching two signatures into one domain.

mod assembly;
mod built;
mod domain;
mod inputs;
mod likeness;
mod manifest;
mod projection;
mod recipe;
mod runner;
mod selection;
mod settings;
mod target;

pub use built::Pair;
pub use inputs::Inputs;
pub use likeness::{Kind, pair_fields};
pub use projection::Projection;
pub use recipe::{Recipe, Unpaired};
pub use runner::{Claim, Runner};
pub use selection::{current_folder, root_from, select};
pub use settings::{Compare, Deviation, Segment, SolverSettings, Tolerance};
pub use target::Written;

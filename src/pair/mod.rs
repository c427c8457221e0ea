//! Pairs: finding them, reading their manifests, and matching two signatures into one domain.

mod built;
mod likeness;
mod plan;
mod projection;
mod runner;
mod settings;

pub use built::Pair;
pub use likeness::{Kind, pair_fields};
pub use projection::Projection;
pub use runner::{Claim, Runner};
pub use settings::{Compare, Deviation, Segment, SolverSettings, Tolerance};

//! One side of a pair, in any language.
//!
//! A [`Language`] builds a [`Target`] into a [`Side`]: a signature, a way to run it, and an
//! [`Inventory`] of its probes and mutants. A side runs either inside a [`worker`], or in a
//! [`process`] of its own that speaks the line protocol.

pub mod assistant;
mod command;
pub mod driven;
mod inventory;
mod language;
mod log;
mod lowering;
mod members;
pub mod mirror;
mod outline;
pub mod process;
pub mod script;
mod snapshot;
pub mod syntax;
pub mod worker;

pub use command::COMMAND;
pub use inventory::{
    BlindSpot, Block, Inventory, Mutant, Opaque, ProbedFunction, SourceFile, Unmutated,
};
pub use language::{
    BuildContext, BuildRequest, Conventions, Execution, Frontend, Instrumentation, Language,
    Languages, Location, ManifestTypes, Quirks, Recorder, Scripting, Side, Target,
};
pub use lowering::{Lowering, LoweringJob, Root, Unsupported};
pub use members::{Behaviour, Class, Members, Method};
pub use outline::{Definition, DefinitionKind, Outline};
pub use snapshot::Snapshot;

//! One side of a pair, in any language.
//!
//! A [`Language`] builds a [`Target`] into a [`Side`]: a signature, a way to run it, and an [`Inventory`] of its probes
//! and mutants. A side runs either inside a [`worker`], or in a [`process`] of its own that speaks the line protocol.

mod command;
pub mod driven;
mod inventory;
mod language;
mod literals;
mod members;
pub mod mirror;
pub mod process;
pub mod syntax;
mod target;
pub mod worker;

pub use command::COMMAND;
pub use inventory::{
    BlindSpot, Block, Inventory, Mutant, Opaque, ProbedFunction, SourceFile, Unmutated,
};
pub use language::{Frontend, Language, Languages, Quirks, Recorder, Scripting};
pub use members::{Class, Members, Method};
pub use target::{Location, Target};

use crate::worker::{Hosted, Program};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use twinfuzz_base::cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Signature, Value};

/// What every build needs to know.
#[derive(Clone)]
pub struct BuildContext {
    /// The project's root. Reports show paths from here.
    pub root: PathBuf,
    pub cache: cache::Cache,
    pub languages: &'static Languages,
    /// `--python`.
    pub python: Option<PathBuf>,
    pub control: Control,
}

/// What a build has beside coverage and compared operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instrumentation {
    Plain,
    /// Probes for functions and blocks.
    Probes,
    /// Probes and mutants.
    Mutants,
}

/// One build, which serves all of `functions`.
#[derive(Clone, Debug)]
pub struct BuildRequest {
    pub target: Target,
    pub functions: Vec<String>,
    pub instrumentation: Instrumentation,
    /// Text that stands in for files, by canonical path: how a user's patch is built without touching a source.
    pub overlay: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Debug)]
pub enum Execution {
    /// In a worker. `host` is the Python interpreter that it needs, if any.
    Hosted { side: Hosted, host: Option<Program> },
    /// In a process of its own that speaks the line protocol. `own_names`: inputs are keyed in this side's
    /// spelling and laid out by its signature, rather than as in the report.
    Process {
        program: process::Server,
        own_names: bool,
    },
}

/// One function, built and ready to run.
#[derive(Clone)]
pub struct Side {
    pub language: &'static Language,
    /// `None` for a command, which takes what the other side takes.
    pub signature: Option<Signature>,
    pub execution: Execution,
    /// The SHA-256, in hex, of each of the user's own source files, by the path that reports show.
    pub sources: BTreeMap<String, String>,
    /// The files, packages and crates in scope, for the report.
    pub scope: Vec<String>,
    /// Numbers, texts and bytes mined from the code that it runs, the nearest to the function first.
    pub constants: Vec<Value>,
    /// Regular expressions mined likewise, in the syntax of the `regex` crate as far as that goes.
    pub patterns: Vec<String>,
    /// Whether the Rust that ships has overflow checks, as the build that twinfuzz runs always does.
    pub ships_overflow_checks: bool,
    /// Ask after running inputs: a language that loads code late knows more by then.
    pub inventory: Arc<dyn Fn() -> Result<Inventory> + Send + Sync>,
}

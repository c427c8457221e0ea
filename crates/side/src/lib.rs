//! One side of a pair, in any language: finding its function, building it, and listing its mutants.

pub mod cache;
mod command;
mod driven;
mod fsharp;
mod inventory;
pub mod lean;
mod literals;
mod members;
mod mirror;
pub mod process;
pub mod python;
mod rust;
mod target;

pub use inventory::{BlindSpot, Block, Function, Inventory, Mutant, Opaque, SourceFile, Unmutated};
pub use members::{Class, Members, Method};
pub use target::{Language, Location, Target};

use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Signature, Value};
use crate::worker::{Hosted, Program};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// What every build needs to know.
#[derive(Clone)]
pub struct Workshop {
    /// The project's root. Reports show paths from here.
    pub root: PathBuf,
    pub cache: cache::Cache,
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
pub struct Order {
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
    Process { program: process::Server, own_names: bool },
}

/// One function, built and ready to run.
#[derive(Clone)]
pub struct Side {
    pub language: Language,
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

/// One result for each of the order's functions.
pub fn build(order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
    match order.target.language {
        Language::Command => command::build(order, workshop),
        Language::Rust => rust::build(order, workshop),
        Language::FSharp => Ok(fsharp::compile(order, workshop)?.sides(order, workshop)),
        Language::Lean => Ok(lean::compile(order, workshop)?.sides(order, workshop)),
        Language::Python => python::build(order, workshop),
    }
}

/// The public functions and classes of the target's file.
pub fn members(target: &Target, workshop: &Workshop) -> Result<Members> {
    let only_functions = |functions| Members { functions, ..Members::default() };
    match target.language {
        Language::Python => python::members(target, workshop),
        Language::Rust => rust::members(target, workshop),
        Language::FSharp => {
            Ok(only_functions(fsharp::compile(&driven::listing(target), workshop)?.description.functions))
        }
        Language::Lean => Ok(only_functions(lean::compile(&driven::listing(target), workshop)?.description.functions)),
        Language::Command => Err(Error::User("a command is one function, and has no others to list".into())),
    }
}

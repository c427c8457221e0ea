//! The interface of the two ways to compile a side: with cargo, and with rustc alone.

use super::fingerprint::BuildInputs;
use super::invocation::Invocation;
use super::trees::Dumping;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use std::collections::BTreeMap;
use std::path::PathBuf;
use twinfuzz_base::error::{Error, Result};

/// The text of each file that differs from the user's, by the user's path.
pub type ChangedFiles = BTreeMap<PathBuf, String>;

pub struct Built {
    pub library: PathBuf,
    pub read: BuildInputs,
    /// How rustc compiled each crate, by its index.
    pub invocations: BTreeMap<usize, Invocation>,
}

pub enum Attempt {
    Built(Built),
    Failed(Vec<Diagnostic>),
    /// It failed with no error in the code, as when the compiler crashes.
    Aborted(Error),
}

pub trait Compiler {
    /// Compiles the side once, with `files` in place of the user's.
    fn compile(&mut self, files: &ChangedFiles) -> Result<Attempt>;

    /// Makes each later compile also print the trees of a crate.
    fn dump(&mut self, dumping: Dumping);
}

/// Keeps the errors. A note that follows one, such as where a generic function was instantiated,
/// becomes one of its children.
pub fn errors_among(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    for diagnostic in diagnostics {
        match (diagnostic.level, errors.last_mut()) {
            (DiagnosticLevel::Note, Some(error)) => error.children.push(diagnostic),
            _ if diagnostic.message.starts_with("aborting due to") => {}
            (DiagnosticLevel::Error | DiagnosticLevel::Ice, _) => errors.push(diagnostic),
            _ => {}
        }
    }
    errors
}

//! Compiles a side's rewritten code, withdrawing whatever of ours the compiler refuses.

use super::additions::{self, Addition, Purpose};
use super::inputs::Read;
use super::mutants::{Rewriter, Source};
use super::project::Crate;
use super::shadow::Shadow;
use super::support::Support;
use super::toolchain::Toolchain;
use super::tree::{File, normal};
use crate::error::{Error, Result};
use crate::side::{Inventory, Order, Workshop};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How many of the compiler's errors a message holds.
const SHOWN_ERRORS: usize = 3;

/// The text of each file that differs from the user's, by the user's path.
pub type Files = BTreeMap<PathBuf, String>;

/// What one build works with.
pub struct Tools<'a> {
    pub workshop: &'a Workshop,
    pub toolchain: &'a Toolchain,
    pub support: Support,
    pub shadow: Shadow,
    /// A folder for the compiler's products.
    pub output: &'a Path,
    /// The side's file or crate, as messages name it.
    pub shown: &'a str,
    /// Before any source was read.
    pub started: SystemTime,
}

impl Tools<'_> {
    /// The user's path for one that a compiler names.
    pub fn real(&self, path: &str) -> PathBuf {
        self.shadow.real(path.as_ref())
    }

    pub fn retold(&self, error: Error) -> Error {
        match error {
            Error::User(message) => Error::User(self.shadow.retell(&message, &self.workshop.root)),
            other => other,
        }
    }

    pub fn does_not_compile(&self, errors: &[Diagnostic]) -> Error {
        let shown = errors.iter().take(SHOWN_ERRORS).map(|error| error.rendered.as_ref().unwrap_or(&error.message));
        let mut message =
            shown.fold(format!("{} does not compile:", self.shown), |all, one| all + "\n\n" + one.trim_end());
        if errors.len() > SHOWN_ERRORS {
            message += &format!("\n\nand {} more", errors.len() - SHOWN_ERRORS);
        }
        self.retold(Error::User(message))
    }
}

pub enum Attempt {
    Built { library: PathBuf, read: Read },
    Failed(Vec<Diagnostic>),
}

pub trait Compiler {
    fn compile(&mut self, files: &Files) -> Result<Attempt>;
}

pub fn errors_among(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let is_error = |told: &Diagnostic| matches!(told.level, DiagnosticLevel::Error | DiagnosticLevel::Ice);
    diagnostics.into_iter().filter(|told| is_error(told) && !told.message.starts_with("aborting due to")).collect()
}

/// A file that gets probes, with the index of its crate.
pub struct Probed<'a> {
    pub home: usize,
    pub file: &'a File,
    pub source: Source,
}

pub struct Compiled {
    pub library: PathBuf,
    pub read: Read,
    pub inventory: Inventory,
    /// The compiler's word on each of the order's functions that cannot be called, by its index.
    pub refused: BTreeMap<usize, String>,
}

pub fn compile(
    compiler: &mut dyn Compiler,
    order: &Order,
    crates: &[Crate],
    probed: &[Probed<'_>],
    mut additions: Vec<Addition>,
    tools: &Tools<'_>,
) -> Result<Compiled> {
    let touched: BTreeSet<_> =
        additions.iter().map(|it| it.home).chain(probed.iter().map(|it| it.home)).chain([0]).collect();
    let link = || {
        quote::quote!(
            extern crate twinfuzz_support;
        )
    };
    additions.extend(touched.iter().map(|&at| Addition::at_root(at, &crates[at], link(), Purpose::Wiring)));
    let originals = touched.iter().flat_map(|&at| crates[at].files(&order.overlay));
    let originals: BTreeMap<_, _> = originals.map(|file| (&file.path, &file.text)).collect();
    let sources = probed.iter().map(|it| it.source.clone()).collect();
    let mut rewriter = Rewriter::new(sources, order.instrumentation, "::twinfuzz_support::probes");
    let mut refused = BTreeMap::new();
    // Rewritten even once nothing is added to them, to undo the attempt before.
    let added_to: BTreeSet<_> = additions.iter().map(|addition| addition.file.clone()).collect();
    loop {
        let rewritten = rewriter.rewrite();
        let mut files = order.overlay.clone();
        files.extend(probed.iter().map(|it| it.file.path.clone()).zip(rewritten.texts));
        for path in &added_to {
            let Some(text) = files.get(path).or(originals.get(path).copied()) else { continue };
            let here = additions.iter_mut().filter(|addition| addition.file == *path).collect();
            files.insert(path.clone(), additions::splice(text.trim_start_matches('\u{feff}'), here));
        }
        let errors = match compiler.compile(&files)? {
            Attempt::Built { library, read } => {
                return Ok(Compiled { library, read, inventory: rewritten.inventory, refused });
            }
            Attempt::Failed(errors) => errors,
        };
        let real = |path: &str| normal(&tools.real(path));
        let is_cause = |addition: &Addition, error: &Diagnostic| {
            addition.purpose != Purpose::Wiring && addition.caused(error, &real)
        };
        let (ours, others): (Vec<_>, Vec<_>) =
            errors.into_iter().partition(|error| additions.iter().any(|addition| is_cause(addition, error)));
        if !others.is_empty() {
            if probed.is_empty() || !rewriter.blame(&others, &tools.shadow.top) {
                return Err(tools.does_not_compile(&others));
            }
            continue;
        }
        additions.retain(|addition| {
            let error = ours.iter().find(|error| is_cause(addition, error));
            if let (Some(error), Purpose::Export(function)) = (error, addition.purpose) {
                refused.insert(function, error.message.clone());
            }
            error.is_none()
        });
    }
}

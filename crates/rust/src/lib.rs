//! Rust as a side of a pair.
//!
//! A side is a copy of the user's code with a harness added, compiled to a shared library with edge
//! coverage and comparison tracing. A worker loads that library and calls it. The user's files,
//! lockfile and target folder are never written to.
//!
//! | module | job |
//! |---|---|
//! | `source` | reads the user's crates: modules, functions, `cfg`, dictionary entries |
//! | `harness` | writes the code that decodes arguments, calls a function and encodes its outcome |
//! | `mutants` | plants probes, and all mutants at once (mutant schemata) |
//! | `builder` | compiles all that with cargo or rustc, and caches the result |
//! | `trees` | reads the typed trees that rustc prints for a crate |
//! | `lowering` | translates those to the intermediate language, for proofs |
//!
//! `guest/` is the crate `twinfuzz_support`, which is linked into every side. It is embedded in
//! this crate as source, and compiled with the user's own toolchain. So is `models/`, which
//! says what the standard library does, in Rust that `lowering` can read.

mod builder;
mod harness;
mod lowering;
mod mutants;
mod paths;
mod script;
mod source;
mod syntax;
pub mod toolchain;
mod trees;

use builder::{Subject, pyo3};
use paths::shown;
use source::{members, outline, tree};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_ir::Program;
use twinfuzz_side::worker::Hosted;
use twinfuzz_side::{
    BuildContext, BuildRequest, Execution, Frontend, Inventory, Language, Location, Lowering,
    LoweringJob, Members, Outline, Quirks, Side, Target, Unsupported,
};
use twinfuzz_value::{Signature, Value};

pub static RUST: Language = Language {
    name: "Rust",
    extensions: &[".rs"],
    frontend: &RustFrontend,
    quirks: Quirks {
        takes_inside: true,
        ..Quirks::NONE
    },
    syntax: &syntax::SYNTAX,
};

struct RustFrontend;

impl Frontend for RustFrontend {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        members(target, context)
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        build(request, context)
    }

    fn outlines(
        &self,
        files: &[(PathBuf, PathBuf)],
        _: &BuildContext,
    ) -> Result<Option<Vec<Outline>>> {
        let outlines = files
            .iter()
            .map(|(path, in_repository)| outline::of(path, in_repository));
        Ok(Some(outlines.collect()))
    }

    fn lowering(&self) -> Option<&dyn Lowering> {
        Some(self)
    }
}

impl Lowering for RustFrontend {
    fn lower(
        &self,
        request: &BuildRequest,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<Program, Unsupported>>> {
        lowering::lower(&subject(&request.target, context)?, request, jobs, context)
    }
}

/// Lists what a file offers, for a pair of two whole files.
fn members(target: &Target, context: &BuildContext) -> Result<Members> {
    let path = target_file(target, context)?;
    let shown = shown(&path, &context.root);
    let files = tree::read(&path, Vec::new(), &tree::Overlay::new());
    let file = files
        .first()
        .ok_or_else(|| Error::Usage(format!("cannot read {shown}: Rust source must be UTF-8")))?;
    file.check_parsed(&shown).map_err(Error::Build)?;
    Ok(members::of(&files))
}

fn subject(target: &Target, context: &BuildContext) -> Result<Subject> {
    let file = target_file(target, context)?;
    Ok(match &target.inside {
        Some(inside) => Subject::Glue {
            glue: file,
            inside: existing(inside, context)?,
        },
        None => Subject::File(file),
    })
}

fn build(request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
    let subject = subject(&request.target, context)?;
    let artifact = builder::obtain(&subject, request, context)?;
    let side = |name: &String| {
        let described = artifact.metadata.functions[name]
            .as_ref()
            .map_err(|message| Error::Signature(message.clone()))?;
        let side = Hosted::Native {
            library: artifact.library(),
            function: name.clone(),
        };
        Ok(Side {
            language: &RUST,
            signature: Some(Signature::from_description(&described.signature).map_err(Error::Bug)?),
            execution: Execution::Hosted { side, host: None },
            sources: artifact.metadata.sources.clone(),
            scope: artifact.metadata.scope.clone(),
            constants: described.dictionary.constants(),
            patterns: described.dictionary.patterns.clone(),
            ships_overflow_checks: artifact.metadata.ships_overflow_checks,
            inventory: artifact.inventory(),
        })
    };
    Ok(request.functions.iter().map(side).collect())
}

/// A pyo3 extension module, built for `BuildContext::python`.
/// `twinfuzz_executor::native::Instrumented` opens its library.
pub struct Extension {
    pub library: PathBuf,
    /// The name of its `#[pymodule]`, which the library's file does not have.
    pub module: String,
    /// Where the Python half of its project is imported from.
    pub packages: Option<PathBuf>,
    pub sources: BTreeMap<String, String>,
    pub scope: Vec<String>,
    /// By their names in Python, `function` or `Class.method`. Types that pyo3 does not convert
    /// itself are `Any`.
    pub signatures: BTreeMap<String, Signature>,
    /// Those of the request's functions come first.
    pub constants: Vec<Value>,
    pub patterns: Vec<String>,
    pub ships_overflow_checks: bool,
    pub inventory: Arc<dyn Fn() -> Result<Inventory> + Send + Sync>,
}

/// Builds the pyo3 crate that a Python side imports.
pub fn extension(request: &BuildRequest, context: &BuildContext) -> Result<Extension> {
    let folder = request
        .target
        .extension_crate
        .as_ref()
        .ok_or_else(|| Error::Bug("the target has no crate".into()))?;
    let manifest = existing(&folder.join("Cargo.toml"), context)?;
    let artifact = builder::obtain(&Subject::Extension(manifest.clone()), request, context)?;
    let library = artifact.library();
    let inventory = artifact.inventory();
    let metadata = artifact.metadata;
    let mut functions: Vec<_> = metadata.functions.iter().collect();
    functions.sort_by_key(|(name, _)| !request.functions.contains(name));
    let mut signatures = BTreeMap::new();
    let mut constants = Vec::new();
    let mut patterns = Vec::new();
    for (name, function) in functions {
        let Ok(function) = function else { continue };
        let signature = Signature::from_description(&function.signature).map_err(Error::Bug)?;
        signatures.insert(name.clone(), signature);
        constants.extend(function.dictionary.constants());
        patterns.extend_from_slice(&function.dictionary.patterns);
    }
    let module = metadata.module.unwrap_or_default();
    Ok(Extension {
        library,
        packages: pyo3::packages(&manifest, &module),
        module,
        sources: metadata.sources,
        scope: metadata.scope,
        signatures,
        constants,
        patterns,
        ships_overflow_checks: metadata.ships_overflow_checks,
        inventory,
    })
}

fn target_file(target: &Target, context: &BuildContext) -> Result<PathBuf> {
    match &target.location {
        Location::File(path) => existing(path, context),
        other => Err(Error::Bug(format!("{other:?} is no Rust file"))),
    }
}

/// Returns the canonical path of a file that must exist.
fn existing(path: &Path, context: &BuildContext) -> Result<PathBuf> {
    path.canonicalize()
        .context(|| format!("cannot read {}", shown(path, &context.root)))
}

//! Rust as a side: a copy of the user's code, with a few items added, built as a library with coverage.

mod additions;
mod bisect;
mod build;
mod cargo;
mod cfg;
mod compile;
mod config;
mod derive;
mod export;
mod features;
mod function;
mod inputs;
mod invocation;
mod ledger;
mod lone;
mod members;
mod mining;
mod mutants;
mod opaque;
mod product;
mod project;
mod pyo3;
mod scope;
mod shadow;
mod signature;
mod support;
mod syntax;
pub mod toolchain;
mod tree;
mod types;
mod workspace;

use product::{LIBRARY, Product};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toolchain::Toolchain;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::worker::Hosted;
use twinfuzz_side::{
    BuildContext, BuildRequest, Execution, Frontend, Inventory, Language, Location, Members,
    Quirks, Side, Target,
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
}

/// What a build is of. Its paths are canonical.
enum Subject {
    File(PathBuf),
    Glue {
        glue: PathBuf,
        inside: PathBuf,
    },
    /// By its package's manifest.
    Extension(PathBuf),
}

impl Subject {
    /// The file by which the crate is found.
    fn start(&self) -> &Path {
        match self {
            Self::File(start) | Self::Glue { inside: start, .. } | Self::Extension(start) => start,
        }
    }

    /// The file that holds the request's functions.
    fn own_file(&self) -> Option<&Path> {
        match self {
            Self::File(file) | Self::Glue { glue: file, .. } => Some(file),
            Self::Extension(_) => None,
        }
    }

    fn product(&self, request: &BuildRequest, context: &BuildContext) -> Result<Product> {
        let start = self.start();
        let toolchain = Toolchain::of(start.parent().unwrap_or(start), &context.control)?;
        Product::obtain(request, start, &toolchain, context, |folder| {
            build::build(request, self, &toolchain, context, folder)
        })
    }
}

/// What a file offers, for pairs of two files.
fn members(target: &Target, context: &BuildContext) -> Result<Members> {
    let path = target_file(target, context)?;
    let shown = shown(&path, &context.root);
    let files = tree::read(&path, Vec::new(), &tree::Overlay::new());
    let file = files
        .first()
        .ok_or_else(|| Error::Usage(format!("cannot read {shown}: Rust source must be UTF-8")))?;
    match &file.syntax {
        Ok(_) => Ok(members::of(&files)),
        Err(error) => Err(Error::Build(unparsed(&shown, error))),
    }
}

fn build(request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
    let file = target_file(&request.target, context)?;
    let subject = match &request.target.inside {
        Some(inside) => Subject::Glue {
            glue: file,
            inside: existing(inside, context)?,
        },
        None => Subject::File(file),
    };
    let product = subject.product(request, context)?;
    let side = |name: &String| {
        let described = product.receipt.functions[name]
            .as_ref()
            .map_err(|message| Error::Signature(message.clone()))?;
        let side = Hosted::Native {
            library: product.folder.join(LIBRARY),
            function: name.clone(),
        };
        Ok(Side {
            language: &RUST,
            signature: Some(Signature::from_description(&described.signature).map_err(Error::Bug)?),
            execution: Execution::Hosted { side, host: None },
            sources: product.receipt.sources.clone(),
            scope: product.receipt.scope.clone(),
            constants: described.mined.constants(),
            patterns: described.mined.patterns.clone(),
            ships_overflow_checks: product.receipt.ships_overflow_checks,
            inventory: product.inventory(),
        })
    };
    Ok(request.functions.iter().map(side).collect())
}

/// A pyo3 extension module, built for `BuildContext::python`. `twinfuzz_executor::native::Instrumented` opens its library.
pub struct Extension {
    pub library: PathBuf,
    /// The name of its `#[pymodule]`, which the library's file does not have.
    pub module: String,
    /// Where the Python half of its project is imported from.
    pub packages: Option<PathBuf>,
    pub sources: BTreeMap<String, String>,
    pub scope: Vec<String>,
    /// By their names in Python, `function` or `Class.method`. Types that pyo3 does not convert itself are `Any`.
    pub signatures: BTreeMap<String, Signature>,
    /// Those of the request's functions come first.
    pub constants: Vec<Value>,
    pub patterns: Vec<String>,
    pub ships_overflow_checks: bool,
    pub inventory: Arc<dyn Fn() -> Result<Inventory> + Send + Sync>,
}

pub fn extension(request: &BuildRequest, context: &BuildContext) -> Result<Extension> {
    let folder = request
        .target
        .extension_crate
        .as_ref()
        .ok_or_else(|| Error::Bug("the target has no crate".into()))?;
    let manifest = existing(&folder.join("Cargo.toml"), context)?;
    let product = Subject::Extension(manifest.clone()).product(request, context)?;
    let (inventory, receipt) = (product.inventory(), product.receipt);
    let mut functions: Vec<_> = receipt
        .functions
        .iter()
        .filter_map(|(name, it)| Some((name, it.as_ref().ok()?)))
        .collect();
    functions.sort_by_key(|(name, _)| !request.functions.contains(name));
    let signatures = functions
        .iter()
        .map(|(name, it)| Ok(((*name).clone(), Signature::from_description(&it.signature)?)));
    Ok(Extension {
        library: product.folder.join(LIBRARY),
        packages: pyo3::packages(&manifest, receipt.module.as_deref().unwrap_or_default()),
        module: receipt.module.unwrap_or_default(),
        sources: receipt.sources,
        scope: receipt.scope,
        signatures: signatures
            .collect::<Result<_, String>>()
            .map_err(Error::Bug)?,
        constants: functions
            .iter()
            .flat_map(|(_, it)| it.mined.constants())
            .collect(),
        patterns: functions
            .iter()
            .flat_map(|(_, it)| it.mined.patterns.clone())
            .collect(),
        ships_overflow_checks: receipt.ships_overflow_checks,
        inventory,
    })
}

fn target_file(target: &Target, context: &BuildContext) -> Result<PathBuf> {
    match &target.location {
        Location::File(path) => existing(path, context),
        other => Err(Error::Bug(format!("{other:?} is no Rust file"))),
    }
}

fn unparsed(shown: &str, error: &syn::Error) -> String {
    format!(
        "{shown}:{}: this is not Rust in the syntax of today's editions: {error}",
        error.span().start().line
    )
}

fn existing(path: &Path, context: &BuildContext) -> Result<PathBuf> {
    path.canonicalize()
        .context(|| format!("cannot read {}", shown(path, &context.root)))
}

/// A path as reports show it: from the root, if need be by going up.
fn shown(path: &Path, root: &Path) -> String {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let from = |(ups, above): (usize, &Path)| {
        Some("../".repeat(ups) + path.strip_prefix(above).ok()?.to_str()?)
    };
    let shared = root.ancestors().filter(|above| above.parent().is_some());
    shared
        .enumerate()
        .find_map(from)
        .unwrap_or_else(|| path.display().to_string())
}

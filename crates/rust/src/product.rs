//! A finished build in the cache: the library, and all that is known of it. Finding one again takes no cargo.

use crate::config;
use crate::inputs::{Inputs, digest};
use crate::mining::Mined;
use crate::support::Support;
use crate::toolchain::Toolchain;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Inventory};

pub const LIBRARY: &str = "side.so";
const RECEIPT: &str = "receipt.json";
const INVENTORY: &str = "inventory.json";
/// Files that change a build from any folder above the code, beside cargo's configuration.
const SETTINGS: [&str; 2] = ["Cargo.toml", "pyproject.toml"];

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub inputs: Inputs,
    pub sources: BTreeMap<String, String>,
    pub scope: Vec<String>,
    /// By name; an `Err` is a message for the user.
    pub functions: BTreeMap<String, Result<Described, String>>,
    /// The name of an extension module.
    pub module: Option<String>,
    pub ships_overflow_checks: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Described {
    /// As `Signature::from_description` reads it.
    pub signature: String,
    pub mined: Mined,
}

pub struct Product {
    pub folder: PathBuf,
    pub receipt: Receipt,
}

impl Product {
    /// A build of `request` whose inputs are unchanged, else one that `build` makes in the folder that it is given.
    /// `subject` is the canonical file or package that the build starts from.
    pub fn obtain(
        request: &BuildRequest,
        subject: &Path,
        toolchain: &Toolchain,
        context: &BuildContext,
        build: impl FnOnce(&Path) -> Result<(Receipt, Inventory)>,
    ) -> Result<Self> {
        let name = format!("rust/sides/{}", name(request, subject, toolchain, context));
        context.cache.note_use(&name);
        let builds = context.cache.folder.join(&name);
        let beside = subject.parent().unwrap_or(subject);
        if let Some(product) = Self::find(&builds, beside) {
            return Ok(product);
        }
        let _lock = context.cache.lock(&name, &context.control)?;
        if let Some(product) = Self::find(&builds, beside) {
            return Ok(product);
        }
        let writing = || {
            format!(
                "cannot write to the cache in {}",
                context.cache.folder.display()
            )
        };
        fs::create_dir_all(&builds).context(writing)?;
        // Each attempt has a new folder, since the compiler of a run that was killed may still write to its own.
        let abandoned = fs::read_dir(&builds)
            .context(writing)?
            .flatten()
            .map(|entry| entry.path());
        abandoned
            .filter(|folder| folder.extension().is_some())
            .for_each(|folder| drop(fs::remove_dir_all(folder)));
        let partial = tempfile::Builder::new()
            .suffix(".partial")
            .tempdir_in(&builds)
            .context(writing)?;
        let (receipt, inventory) = build(partial.path())?;
        let folder = builds.join(key([partial.path().as_os_str().as_encoded_bytes()]));
        let store = || {
            fs::write(
                partial.path().join(INVENTORY),
                serde_json::to_vec(&inventory)?,
            )?;
            fs::write(partial.path().join(RECEIPT), serde_json::to_vec(&receipt)?)?;
            fs::set_permissions(partial.path(), fs::metadata(&builds)?.permissions())?;
            fs::rename(partial.path(), &folder)
        };
        store().context(writing)?;
        Ok(Self { folder, receipt })
    }

    fn find(builds: &Path, beside: &Path) -> Option<Self> {
        let folders = fs::read_dir(builds)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        folders
            .filter(|folder| folder.extension().is_none() && folder.join(LIBRARY).exists())
            .find_map(|folder| {
                let receipt: Receipt =
                    serde_json::from_slice(&fs::read(folder.join(RECEIPT)).ok()?).ok()?;
                receipt
                    .inputs
                    .are_unchanged(beside)
                    .then_some(Self { folder, receipt })
            })
    }

    pub fn inventory(&self) -> Arc<dyn Fn() -> Result<Inventory> + Send + Sync> {
        let file = self.folder.join(INVENTORY);
        Arc::new(move || {
            let json = fs::read(&file).context(|| format!("cannot read {}", file.display()))?;
            serde_json::from_slice(&json)
                .map_err(|error| Error::Bug(format!("{}: {error}", file.display())))
        })
    }
}

/// Names all that a build depends on and that is known before it.
fn name(
    request: &BuildRequest,
    subject: &Path,
    toolchain: &Toolchain,
    context: &BuildContext,
) -> String {
    let BuildRequest {
        target,
        functions,
        instrumentation,
        overlay,
    } = request;
    let identity = |program: PathBuf| {
        fs::metadata(program)
            .ok()
            .map(|it| (it.len(), it.mtime(), it.mtime_nsec()))
    };
    // This program's own code decides what is added to the user's.
    let rewriter = (env!("CARGO_PKG_VERSION"), env!("SOURCE_HASH"));
    let python = target
        .extension_crate
        .as_ref()
        .map(|_| (&context.python, context.python.clone().and_then(identity)));
    let mut settings = Vec::new();
    if subject
        .ancestors()
        .any(|folder| folder.join(SETTINGS[0]).exists())
    {
        settings.extend(
            subject
                .ancestors()
                .flat_map(|folder| SETTINGS.map(|name| folder.join(name))),
        );
        settings.extend(config::files(subject));
    }
    let settings: Vec<_> = settings
        .into_iter()
        .map(|file| (digest(&file), file))
        .collect();
    let settings = (settings, Toolchain::build_variables());
    let glue = target.inside.as_ref().map(|_| &target.location);
    let shown = super::shown(subject, &context.root);
    let asked = format!(
        "{:?}",
        (
            functions,
            instrumentation,
            overlay,
            &target.scope,
            glue,
            shown,
            rewriter,
            python,
            settings
        )
    );
    key([Support::key(toolchain), asked, digest(subject)])
}

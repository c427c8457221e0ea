//! A finished build in the cache: the library, and all that is known of it. Finding one again takes
//! no cargo.
//!
//! Builds with the same [`Key`] share a folder, `rust/sides/KEY/`. Each has a folder of its own in
//! there, with the fingerprints of the inputs that it turned out to read.

use super::config;
use super::fingerprint::{InputFingerprints, digest};
use super::support::Support;
use super::trees::{Product, TreeIndex};
use crate::paths::shown;
use crate::source::mining::Dictionary;
use crate::toolchain::Toolchain;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;
use tracing::{debug, debug_span};
use twinfuzz_base::cache::{Cache, key};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Inventory};

pub const LIBRARY: &str = "side.so";
const METADATA: &str = "receipt.json";
const INVENTORY: &str = "inventory.json";
/// ChangedFiles that change a build from any folder above the code, beside cargo's configuration.
const SETTINGS: [&str; 2] = ["Cargo.toml", "pyproject.toml"];

/// What a run needs to know of a library, so that a cached one is used without reading any source.
#[derive(Serialize, Deserialize)]
pub struct ArtifactMetadata {
    pub inputs: InputFingerprints,
    /// The hash of each of the user's files, by its path in reports.
    pub sources: BTreeMap<String, String>,
    pub scope: Vec<String>,
    /// The request's functions, by name. An `Err` is a message for the user.
    pub functions: BTreeMap<String, Result<FunctionMetadata, String>>,
    /// The name of an extension module.
    pub module: Option<String>,
    pub ships_overflow_checks: bool,
    pub trees: TreeIndex,
}

#[derive(Serialize, Deserialize)]
pub struct FunctionMetadata {
    /// The JSON that `Signature::from_description` reads.
    pub signature: String,
    #[serde(rename = "mined")]
    pub dictionary: Dictionary,
}

pub struct Artifact {
    pub folder: PathBuf,
    pub metadata: ArtifactMetadata,
}

impl Artifact {
    /// Returns a fresh build of `request`, or else one that `build` makes in the folder that it is
    /// given. `subject` is the canonical file or manifest that the build starts from.
    pub fn obtain(
        request: &BuildRequest,
        product: Product,
        subject: &Path,
        toolchain: &Toolchain,
        context: &BuildContext,
        build: impl FnOnce(&Path) -> Result<(ArtifactMetadata, Inventory)>,
    ) -> Result<Self> {
        let shown = shown(subject, &context.root);
        let _span = debug_span!("rust", side = shown, with = ?request.instrumentation).entered();
        let mut key = Key::of(request, subject, toolchain, context);
        key.add("the product", product);
        let name = format!("rust/sides/{}", key.digest());
        context.cache.note_use(&name);
        let builds = context.cache.folder.join(&name);
        let beside = subject.parent().unwrap_or(subject);
        if let Some(artifact) = Self::find(&builds, beside) {
            return Ok(artifact);
        }
        let _lock = context.cache.lock(&name, &context.control)?;
        // Another run may have built it while this one waited.
        if let Some(artifact) = Self::find(&builds, beside) {
            return Ok(artifact);
        }
        key.explain_miss(request, subject, context)?;
        Self::create(&builds, &context.cache, build)
    }

    /// Builds in a partial folder, which gets its final name only when it is complete. The caller
    /// holds the lock on `builds`.
    fn create(
        builds: &Path,
        cache: &Cache,
        build: impl FnOnce(&Path) -> Result<(ArtifactMetadata, Inventory)>,
    ) -> Result<Self> {
        let started = Instant::now();
        let writing = || format!("cannot write to the cache in {}", cache.folder.display());
        fs::create_dir_all(builds).context(writing)?;
        // Each attempt has a new folder, since the compiler of a run that was killed may still
        // write to its own.
        for entry in fs::read_dir(builds).context(writing)?.flatten() {
            if is_partial(&entry.path()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let partial = tempfile::Builder::new()
            .suffix(".partial")
            .tempdir_in(builds)
            .context(writing)?;
        let partial = partial.path();
        let (metadata, inventory) = build(partial)?;
        let folder = builds.join(key([partial.as_os_str().as_encoded_bytes()]));
        let store = || {
            fs::write(partial.join(INVENTORY), serde_json::to_vec(&inventory)?)?;
            fs::write(partial.join(METADATA), serde_json::to_vec(&metadata)?)?;
            fs::set_permissions(partial, fs::metadata(builds)?.permissions())?;
            fs::rename(partial, &folder)
        };
        store().context(writing)?;
        let unviable = inventory.mutants.iter().filter(|it| it.switch.is_none());
        debug!(
            elapsed = ?started.elapsed(),
            functions = inventory.functions.len(),
            mutants = inventory.mutants.len(),
            unviable = unviable.count(),
            folder = %folder.display(),
            "built"
        );
        Ok(Self { folder, metadata })
    }

    /// Finds a build among `builds` whose inputs are unchanged, for a side in the folder `beside`.
    fn find(builds: &Path, beside: &Path) -> Option<Self> {
        for entry in fs::read_dir(builds).ok()?.flatten() {
            let folder = entry.path();
            if is_partial(&folder) || !folder.join(LIBRARY).exists() {
                continue;
            }
            let Some(metadata) = read_json::<ArtifactMetadata>(&folder.join(METADATA)) else {
                continue;
            };
            if let Some(changed) = metadata.inputs.first_change(beside) {
                debug!(changed, folder = %folder.display(), "a cached build is stale");
                continue;
            }
            debug!(folder = %folder.display(), "reusing a cached build: no input has changed");
            return Some(Self { folder, metadata });
        }
        None
    }

    pub fn library(&self) -> PathBuf {
        self.folder.join(LIBRARY)
    }

    /// Returns a way to read the inventory, which is large and not always needed.
    pub fn inventory(&self) -> Arc<dyn Fn() -> Result<Inventory> + Send + Sync> {
        let file = self.folder.join(INVENTORY);
        Arc::new(move || {
            let json = fs::read(&file).context(|| format!("cannot read {}", file.display()))?;
            serde_json::from_slice(&json)
                .map_err(|error| Error::Bug(format!("{}: {error}", file.display())))
        })
    }
}

fn is_partial(folder: &Path) -> bool {
    folder.extension().is_some()
}

fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// The hashes of all that a build depends on and that is known before it, each under a name for the
/// log.
#[derive(Default, Serialize, Deserialize)]
struct Key(BTreeMap<String, String>);

impl Key {
    fn of(
        request: &BuildRequest,
        subject: &Path,
        toolchain: &Toolchain,
        context: &BuildContext,
    ) -> Self {
        let BuildRequest {
            manifest_types: _,
            conventions: _,
            target,
            functions,
            instrumentation,
            overlay,
        } = request;
        let mut key = Self::default();
        key.add(
            "the side's file",
            (shown(subject, &context.root), digest(subject)),
        );
        key.add("the functions", functions);
        key.add("the instrumentation", instrumentation);
        key.add("the patch", overlay);
        key.add("the scope", &target.scope);
        key.add("the toolchain or the guest", Support::key(toolchain));
        key.add("the build variables", Toolchain::build_variables());
        // This crate's own code decides what is added to the user's.
        key.add("twinfuzz", (env!("CARGO_PKG_VERSION"), env!("SOURCE_HASH")));
        if target.inside.is_some() {
            key.add("the glue's path", &target.location);
        }
        if target.extension_crate.is_some() {
            let program = context.python.as_ref().and_then(|it| fs::metadata(it).ok());
            let identity = program.map(|it| (it.len(), it.mtime(), it.mtime_nsec()));
            key.add("Python", (&context.python, identity));
        }
        for file in settings_files(subject) {
            key.add(&format!("{file:?}"), digest(&file));
        }
        key
    }

    fn add(&mut self, name: &str, part: impl Debug) {
        self.0.insert(name.to_owned(), key([format!("{part:?}")]));
    }

    fn digest(&self) -> String {
        key(self.0.iter().flat_map(|(name, part)| [name, part]))
    }

    /// Names the parts that differ between two keys.
    fn changes<'k>(&'k self, earlier: &'k Self) -> Vec<&'k String> {
        let names = BTreeSet::from_iter(self.0.keys().chain(earlier.0.keys()));
        names
            .into_iter()
            .filter(|&name| self.0.get(name) != earlier.0.get(name))
            .collect()
    }

    /// Logs how this key differs from that of the side's last build, and stores it for the next.
    /// Only the log reads that record, so a failure to write it is ignored.
    fn explain_miss(
        &self,
        request: &BuildRequest,
        subject: &Path,
        context: &BuildContext,
    ) -> Result<()> {
        let side = key([format!("{subject:?} {:?}", request.instrumentation)]);
        let name = format!("rust/sides/{side}");
        // The lock also lets the cache prune the record.
        let _lock = context.cache.lock(&name, &context.control)?;
        let record = context.cache.folder.join(name).with_extension("key");
        match read_json::<Self>(&record) {
            Some(earlier) => debug!(changed_in_key = ?self.changes(&earlier), "no fresh build"),
            None => debug!("no fresh build, and no earlier one of this side"),
        }
        if let Ok(json) = serde_json::to_vec(self) {
            let _ = fs::write(record, json);
        }
        Ok(())
    }
}

/// Returns the files, present or not, that could change how cargo builds `subject`. There are none
/// outside a package.
fn settings_files(subject: &Path) -> Vec<PathBuf> {
    if !subject
        .ancestors()
        .any(|folder| folder.join("Cargo.toml").exists())
    {
        return Vec::new();
    }
    let above = subject
        .ancestors()
        .flat_map(|folder| SETTINGS.map(|name| folder.join(name)));
    above.chain(config::files(subject)).collect()
}

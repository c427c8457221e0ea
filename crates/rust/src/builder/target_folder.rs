//! Remembers which content each package in cargo's target folder was built from.
//!
//! Cargo goes by times, so it would miss both a rewritten file and an edit that kept a file's time.
//! The parent module explains how the two share the work.

use super::compiler::ChangedFiles;
use super::fingerprint::{digest, settled_digest};
use crate::paths::normalized;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tracing::debug;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};

/// The fingerprint of a package whose build has begun. It matches nothing, so a run that is killed
/// leaves nothing that would be trusted.
const UNFINISHED: &str = "unfinished";

pub struct PackageFolder {
    pub name: String,
    pub folder: PathBuf,
    pub published: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    /// What the last finished build read.
    read: Vec<PathBuf>,
    /// The fingerprint of each package. A published package that is built as it is has none.
    states: BTreeMap<String, String>,
}

pub struct PackageFingerprints {
    file: PathBuf,
    /// What is on disk.
    stored: Entries,
    /// The fingerprints that this run has begun to build.
    begun: BTreeMap<String, Option<String>>,
}

impl PackageFingerprints {
    /// Reads the record of the folder `target`, on which the caller holds the lock.
    pub fn open(target: &Path) -> Self {
        let file = target.with_extension("json");
        let stored = fs::read(&file)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        if stored.is_none() {
            // Nothing is known of what is there.
            let _ = fs::remove_dir_all(target);
        }
        Self {
            file,
            stored: stored.unwrap_or_default(),
            begun: BTreeMap::new(),
        }
    }

    /// Notes that `files` are about to be built, and returns the packages that must be cleaned
    /// first.
    pub fn begin(
        &mut self,
        packages: &[PackageFolder],
        files: &ChangedFiles,
        mirror: &Path,
    ) -> Result<Vec<String>> {
        let mut stale = Vec::new();
        for (name, state) in fingerprints(packages, files, &self.stored.read, mirror, digest) {
            let built_from = match self.begun.get(&name) {
                Some(begun) => begun.as_ref(),
                None => self.stored.states.get(&name),
            };
            if built_from != state.as_ref() {
                debug!(package = name, ?built_from, now = ?state, "stale in the target folder");
                self.stored.states.insert(name.clone(), UNFINISHED.into());
                stale.push(name.clone());
            }
            self.begun.insert(name, state);
        }
        self.store()?;
        Ok(stale)
    }

    /// Notes that the build which began at `started` has succeeded, and what it `read`.
    pub fn finish(
        &mut self,
        packages: &[PackageFolder],
        files: &ChangedFiles,
        read: &[PathBuf],
        mirror: &Path,
        started: SystemTime,
    ) -> Result<()> {
        self.stored.read = read.to_vec();
        for (name, state) in fingerprints(packages, files, read, mirror, |path| {
            settled_digest(path, started)
        }) {
            match state {
                Some(state) => self.stored.states.insert(name, state),
                None => self.stored.states.remove(&name),
            };
        }
        self.store()
    }

    fn store(&self) -> Result<()> {
        let partial = self.file.with_extension("partial");
        let write = || {
            fs::write(&partial, serde_json::to_vec(&self.stored)?)
                .and_then(|()| fs::rename(&partial, &self.file))
        };
        write().context(|| format!("cannot write {}", self.file.display()))
    }
}

/// Hashes each package's share of the changed `files` and of those that were `read`. A file that is
/// in no package, such as one that is included from outside, counts for all of the user's.
fn fingerprints(
    packages: &[PackageFolder],
    files: &ChangedFiles,
    read: &[PathBuf],
    mirror: &Path,
    digest: impl Fn(&Path) -> String,
) -> BTreeMap<String, Option<String>> {
    let mut parts: BTreeMap<_, Vec<String>> = packages
        .iter()
        .map(|it| (it.name.clone(), Vec::new()))
        .collect();
    let rewritten = files.iter().map(|(path, text)| (path, key([text])));
    for (path, digest) in rewritten.chain(read.iter().map(|path| (path, digest(path)))) {
        let plain = normalized(path);
        let holders = packages
            .iter()
            .filter(|package| plain.starts_with(&package.folder));
        let holder = holders.max_by_key(|package| package.folder.as_os_str().len());
        for package in packages
            .iter()
            .filter(|it| holder.map_or(!it.published, |holder| holder.name == it.name))
        {
            parts
                .entry(package.name.clone())
                .or_default()
                .push(format!("{} {digest}", path.display()));
        }
    }
    let local = |name: &str| {
        packages
            .iter()
            .any(|package| package.name == name && !package.published)
    };
    let state = |(name, mut parts): (String, Vec<String>)| {
        let tracked = local(&name) || !parts.is_empty();
        parts.push(mirror.display().to_string());
        (name, tracked.then(|| key(parts)))
    };
    parts.into_iter().map(state).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Begins a build in which only the library may be rewritten, and returns the stale packages.
    fn build(target: &Path, library: Option<&str>, finishes: bool) -> Vec<String> {
        let packages = [("own", false), ("library", true)].map(|(name, published)| PackageFolder {
            name: name.into(),
            folder: Path::new("/").join(name),
            published,
        });
        let files =
            ChangedFiles::from_iter(library.map(|it| ("/library/lib.rs".into(), it.into())));
        let mirror = Path::new("/mirror");
        let mut fingerprints = PackageFingerprints::open(target);
        let stale = fingerprints.begin(&packages, &files, mirror).unwrap();
        if finishes {
            fingerprints
                .finish(&packages, &files, &[], mirror, SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        stale
    }

    #[test]
    fn a_package_is_stale_if_its_text_differs_or_its_build_was_cut_short() {
        let cache = tempfile::tempdir().unwrap();
        let target = &cache.path().join("target");
        assert_eq!(build(target, None, true), ["own"]);
        assert!(build(target, None, true).is_empty());
        assert_eq!(build(target, Some("mutants"), false), ["library"]);
        assert_eq!(build(target, Some("mutants"), true), ["library"]);
        assert!(build(target, Some("mutants"), true).is_empty());
        assert_eq!(build(target, None, true), ["library"]);
    }
}

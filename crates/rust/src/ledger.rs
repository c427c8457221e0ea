//! Knows which text each package in a target folder was built from. Cargo goes by times, so it would miss both a
//! rewritten library and an edit that kept a file's time.

use crate::compile::{Files, Tools};
use crate::inputs::{digest, settled_digest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};

pub struct PackageFolder {
    pub name: String,
    pub folder: PathBuf,
    pub published: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    /// What the last finished build read.
    read: Vec<PathBuf>,
    /// A digest by package. A published package that is built as it is has none.
    states: BTreeMap<String, String>,
}

pub struct Ledger {
    file: PathBuf,
    /// As on disk, where a package whose build has not finished is in a state that matches nothing.
    stored: Entries,
    /// The states that this run has begun to build.
    begun: BTreeMap<String, Option<String>>,
}

impl Ledger {
    /// The caller holds the lock on `target`.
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

    /// The packages whose products must go before these files are built.
    pub fn begin(
        &mut self,
        packages: &[PackageFolder],
        files: &Files,
        shadow: &Path,
    ) -> Result<Vec<String>> {
        let mut stale = Vec::new();
        for (name, state) in states(packages, files, &self.stored.read, shadow, digest) {
            if self
                .begun
                .get(&name)
                .map_or(self.stored.states.get(&name), Option::as_ref)
                != state.as_ref()
            {
                self.stored.states.insert(name.clone(), "unfinished".into());
                stale.push(name.clone());
            }
            self.begun.insert(name, state);
        }
        self.store()?;
        Ok(stale)
    }

    pub fn finish(
        &mut self,
        packages: &[PackageFolder],
        files: &Files,
        read: &[PathBuf],
        tools: &Tools<'_>,
    ) -> Result<()> {
        self.stored.read = read.to_vec();
        for (name, state) in states(packages, files, read, &tools.shadow.top, |path| {
            settled_digest(path, tools.started)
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

/// A file that is in no package, such as one that is included from outside, counts for all of the user's.
fn states(
    packages: &[PackageFolder],
    files: &Files,
    read: &[PathBuf],
    shadow: &Path,
    digest: impl Fn(&Path) -> String,
) -> BTreeMap<String, Option<String>> {
    let mut parts: BTreeMap<_, Vec<String>> = packages
        .iter()
        .map(|it| (it.name.clone(), Vec::new()))
        .collect();
    let rewritten = files.iter().map(|(path, text)| (path, key([text])));
    for (path, digest) in rewritten.chain(read.iter().map(|path| (path, digest(path)))) {
        let normal = super::tree::normal(path);
        let holders = packages
            .iter()
            .filter(|package| normal.starts_with(&package.folder));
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
        parts.push(shadow.display().to_string());
        (name, tracked.then(|| key(parts)))
    };
    parts.into_iter().map(state).collect()
}

//! Records what a build read, and hashes its content. Both caches decide by these hashes, as the
//! parent module explains.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};
use twinfuzz_base::digest::sha256;

/// A build script that does not say what it reads is taken to read its whole package, except for
/// the files and folders of these names.
const OUTPUTS: [&str; 7] = [
    "debug.log",
    "target",
    "twinfuzz.out",
    "corpora",
    "__pycache__",
    "node_modules",
    "venv",
];

/// The files and environment variables that a build depends on.
#[derive(Default)]
pub struct BuildInputs {
    /// A path may also be of a folder, or of a file that must go on not existing.
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
}

impl BuildInputs {
    /// Takes in a `.d` file, as rustc and cargo write them. `user_path` maps its paths.
    pub fn add_dep_info(&mut self, listing: &Path, user_path: impl Fn(&str) -> PathBuf) {
        let text = std::fs::read_to_string(listing).unwrap_or_default();
        let listed = text
            .lines()
            .next()
            .and_then(|rule| rule.split_once(": "))
            .map_or("", |(_, listed)| listed);
        self.paths.extend(
            listed
                .replace("\\ ", "\0")
                .split_terminator(' ')
                .map(|path| user_path(&path.replace('\0', " "))),
        );
        self.add_variables(&text, "# env-dep:");
    }

    /// Takes in the name after `marker`, on each line that has it.
    pub fn add_variables(&mut self, text: &str, marker: &str) {
        let names = text
            .lines()
            .filter_map(|line| line.split_once(marker)?.1.split('=').next());
        self.variables.extend(
            names
                .filter(|name| !name.starts_with("CARGO") && *name != "OUT_DIR")
                .map(str::to_owned),
        );
    }
}

/// The hash of each input of a finished build.
#[derive(Serialize, Deserialize)]
pub struct InputFingerprints {
    /// The side's folder. It is `None` if every path is below that, so that a copy of the folder
    /// may use the build too.
    only_for: Option<PathBuf>,
    digests: BTreeMap<PathBuf, String>,
    variables: BTreeMap<String, String>,
}

impl InputFingerprints {
    /// Hashes the inputs of a build of a side in `folder`, which began at `started`.
    pub fn of(read: &BuildInputs, folder: &Path, started: SystemTime) -> Self {
        let noted = |path: &PathBuf| {
            (
                path.strip_prefix(folder).unwrap_or(path).to_owned(),
                settled_digest(path, started),
            )
        };
        let digests: BTreeMap<_, _> = read.paths.iter().map(noted).collect();
        let below = digests
            .keys()
            .flat_map(|path| path.components())
            .all(|part| matches!(part, Component::Normal(_)));
        let variables = read
            .variables
            .iter()
            .map(|name| (name.clone(), variable(name)))
            .collect();
        Self {
            only_for: (!below).then(|| folder.to_owned()),
            digests,
            variables,
        }
    }

    /// Names the first input that differs now, for a side in `folder`. Returns `None` if the build
    /// is fresh.
    pub fn first_change(&self, folder: &Path) -> Option<String> {
        if self.only_for.as_deref().is_some_and(|only| only != folder) {
            return Some("the folder of the side".into());
        }
        for (name, noted) in &self.variables {
            if variable(name) != *noted {
                return Some(format!("${name}"));
            }
        }
        let mut paths = self.digests.iter();
        let (path, _) = paths.find(|(path, noted)| digest(&folder.join(path)) != **noted)?;
        Some(path.display().to_string())
    }
}

/// Only a digest is stored, since a variable may hold a secret.
fn variable(name: &str) -> String {
    std::env::var_os(name).map_or(String::new(), |value| sha256(value.as_encoded_bytes()))
}

fn files_under(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_our_cache = entry.path().join("rust/support").exists();
        let is_output = name.starts_with('.') || OUTPUTS.contains(&&*name) || is_our_cache;
        entry.depth() == 0 || !is_output
    };
    let entries = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_source);
    entries.flatten().filter(|entry| entry.path().is_file())
}

/// Hashes a file, or all the files in a folder. The hash is empty if nothing is there. That of
/// `FOLDER/*/NAME` tells which folders in `FOLDER` hold a `NAME`.
pub fn digest(path: &Path) -> String {
    if let Some(parent) = path.parent()
        && parent.ends_with("*")
        && let Some(folder) = parent.parent()
    {
        let name = path.file_name().unwrap_or_default();
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let holders: BTreeSet<_> = entries
            .filter(|entry| entry.path().join(name).exists())
            .map(|entry| entry.file_name())
            .collect();
        return sha256(format!("{holders:?}").as_bytes());
    }
    if !path.is_dir() {
        return std::fs::read(path).map_or(String::new(), |bytes| sha256(&bytes));
    }
    let files = files_under(path)
        .map(|file| format!("{} {}\n", file.path().display(), digest(file.path())));
    sha256(files.collect::<String>().as_bytes())
}

/// Like [`digest`], for after a build. A file that changed since the build `started` may have been
/// read in either state, so it gets a hash that matches nothing.
pub fn settled_digest(path: &Path, started: SystemTime) -> String {
    let digest = digest(path);
    let changed = |it: std::fs::Metadata| {
        SystemTime::UNIX_EPOCH + Duration::new(it.ctime() as u64, it.ctime_nsec() as u32)
    };
    let unsettled =
        files_under(path).any(|file| file.path().metadata().is_ok_and(|it| changed(it) > started));
    if unsettled {
        format!("unsettled at {started:?}")
    } else {
        digest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn the_input_that_changed_or_appeared_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("lib.rs"), "a").unwrap();
        let paths = ["lib.rs", "build.rs"].map(|name| folder.join(name)).into();
        let read = BuildInputs {
            paths,
            variables: Vec::new(),
        };
        let far_future = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 40);
        let settled = InputFingerprints::of(&read, folder, far_future);
        assert_eq!(settled.first_change(folder), None);

        let edited_during_build = InputFingerprints::of(&read, folder, SystemTime::UNIX_EPOCH);
        assert_eq!(edited_during_build.first_change(folder).unwrap(), "lib.rs");

        for name in ["lib.rs", "build.rs"] {
            fs::write(folder.join(name), "b").unwrap();
            assert_eq!(settled.first_change(folder).unwrap(), name);
        }
    }

    #[test]
    fn dep_info_gives_paths_with_spaces_and_the_users_variables() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "out: a.rs my\\ data.txt\n\n# env-dep:MODE=x\n# env-dep:CARGO_PKG_NAME=y\n";
        fs::write(&file, text).unwrap();
        let mut read = BuildInputs::default();
        read.add_dep_info(file.path(), |path| path.into());
        assert_eq!(read.paths, ["a.rs", "my data.txt"].map(PathBuf::from));
        assert_eq!(read.variables, ["MODE"]);
    }
}

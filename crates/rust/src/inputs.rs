//! What a build read, so that it is reused only while all of that is unchanged.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};
use twinfuzz_base::digest::sha256;

/// Folders of products, which a build script that does not say what it reads is taken not to read.
const PRODUCTS: [&str; 6] = [
    "target",
    "twinfuzz.out",
    "corpora",
    "__pycache__",
    "node_modules",
    "venv",
];

/// Paths may be of folders, or of files that must go on not existing.
#[derive(Default)]
pub struct Read {
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
}

impl Read {
    /// Takes in a file of dependencies, as rustc and cargo write them. `real` makes its paths the user's.
    pub fn add_listed(&mut self, listing: &Path, real: impl Fn(&str) -> PathBuf) {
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
                .map(|path| real(&path.replace('\0', " "))),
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

#[derive(Serialize, Deserialize)]
pub struct Inputs {
    /// `None` if every path is below the side's folder, so that a copy of that folder may use the build too.
    only_for: Option<PathBuf>,
    digests: BTreeMap<PathBuf, String>,
    variables: BTreeMap<String, String>,
}

impl Inputs {
    /// What changed after `started` may have been read in either state, and so matches nothing.
    pub fn note(read: &Read, folder: &Path, started: SystemTime) -> Self {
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

    pub fn are_unchanged(&self, folder: &Path) -> bool {
        self.only_for.as_deref().is_none_or(|only| only == folder)
            && self
                .variables
                .iter()
                .all(|(name, noted)| variable(name) == *noted)
            && self
                .digests
                .iter()
                .all(|(path, noted)| digest(&folder.join(path)) == *noted)
    }
}

/// Only a digest is stored, since a variable may hold a secret.
fn variable(name: &str) -> String {
    std::env::var_os(name).map_or(String::new(), |value| sha256(value.as_encoded_bytes()))
}

fn files_under(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_product = name.starts_with('.')
            || PRODUCTS.contains(&&*name)
            || entry.path().join("rust/support").exists();
        entry.depth() == 0 || !is_product
    };
    let entries = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_source);
    entries.flatten().filter(|entry| entry.path().is_file())
}

/// Of a file, or of all in a folder. It is empty if there is nothing. That of `FOLDER/*/NAME` tells which folders in
/// `FOLDER` hold a `NAME`.
pub fn digest(path: &Path) -> String {
    if let Some(folder) = path
        .parent()
        .filter(|parent| parent.ends_with("*"))
        .and_then(Path::parent)
    {
        let name = path.file_name().unwrap_or_default();
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let holders = entries.filter(|entry| entry.path().join(name).exists());
        return sha256(
            format!(
                "{:?}",
                holders
                    .map(|entry| entry.file_name())
                    .collect::<BTreeSet<_>>()
            )
            .as_bytes(),
        );
    }
    if !path.is_dir() {
        return std::fs::read(path).map_or(String::new(), |bytes| sha256(&bytes));
    }
    let files = files_under(path)
        .map(|file| format!("{} {}\n", file.path().display(), digest(file.path())));
    sha256(files.collect::<String>().as_bytes())
}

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

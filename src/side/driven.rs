//! What F# and Lean sides share: each is compiled by its own compiler, and served by a driver of ours.

use super::cache::sha256;
use super::{Execution, Inventory, Language, Location, Order, Side, Target, Workshop, literals, process};
use crate::error::{Context, Error, Result};
use crate::value::Signature;
use crate::worker::Program;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;

/// One of the user's files, as it is built.
#[derive(Clone)]
pub struct Source {
    /// Canonical.
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path, overlay: &BTreeMap<PathBuf, String>) -> Result<Self> {
        let reading = || format!("cannot read {}", path.display());
        let path = path.canonicalize().context(reading)?;
        let text = overlay.get(&path).cloned().map_or_else(|| fs::read_to_string(&path), Ok).context(reading)?;
        Ok(Self { path, text })
    }

    pub fn of(target: &Target, overlay: &BTreeMap<PathBuf, String>) -> Result<Self> {
        match &target.location {
            Location::File(path) => Self::read(path, overlay),
            other => Err(Error::Bug(format!("{other:?} is no file"))),
        }
    }

    /// The text without a byte-order mark.
    pub fn code(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    pub fn shown(&self, root: &Path) -> String {
        self.path.strip_prefix(root).unwrap_or(&self.path).display().to_string()
    }
}

/// What a driver says of a file.
#[derive(Deserialize)]
pub struct Description {
    /// The public ones.
    pub functions: Vec<String>,
    /// Of those that were asked for.
    signatures: Vec<Result<serde_json::Value, String>>,
}

impl Description {
    pub const FILE: &str = "description.json";

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let damaged = || format!("{} is damaged: delete its folder", path.display());
        serde_json::from_slice(&fs::read(&path).context(damaged)?).context(damaged)
    }

    /// `sources` begin with the target's file. `program` serves the order's function at an index.
    pub fn sides(
        self,
        order: &Order,
        workshop: &Workshop,
        sources: &[Source],
        program: impl Fn(usize) -> Program,
    ) -> Vec<Result<Side>> {
        let (language, root) = (order.target.language, &workshop.root);
        let file = sources[0].shown(root);
        let opaque = format!("{file} is {}, of which twinfuzz makes no mutants", name(language));
        let inventory = Inventory { opaque: Some(opaque), ..Inventory::default() };
        let side = |(index, described): (usize, Result<serde_json::Value, String>)| {
            let described = described.context(|| &file)?;
            let (constants, patterns) = literals::mine(language, sources, &order.functions[index]);
            let inventory = inventory.clone();
            Ok(Side {
                language,
                signature: Some(Signature::from_description(&described.to_string()).map_err(Error::Bug)?),
                execution: Execution::Process { program: process::driver(program(index)), own_names: true },
                sources: sources.iter().map(|source| (source.shown(root), sha256(source.text.as_bytes()))).collect(),
                scope: sources.iter().map(|source| source.shown(root)).collect(),
                constants,
                patterns,
                inventory: Arc::new(move || Ok(inventory.clone())),
            })
        };
        self.signatures.into_iter().enumerate().map(side).collect()
    }
}

fn name(language: Language) -> &'static str {
    if language == Language::Lean { "Lean" } else { "F#" }
}

/// Writes a file of a build, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, content)).context(|| format!("cannot write {}", path.display()))
}

/// Stands for the content of a file that is too large to read on every run. Empty if there is no such file.
pub fn stamp(path: &Path) -> String {
    fs::metadata(path).map(|file| format!("{path:?} {} {:?}", file.len(), file.modified().ok())).unwrap_or_default()
}

/// The first of `folders`, after those on PATH, that holds the program `name`.
pub fn find_program(name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).chain(folders).map(|folder| folder.join(name));
    candidates.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok())
}

/// All that a tool printed.
pub fn printed(output: &Output) -> String {
    let text = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).join("\n");
    if text.trim().is_empty() { format!("it ended with {}", output.status) } else { text.trim().to_owned() }
}

/// The first lines of a compiler's complaints: later ones mostly follow from them.
pub fn abridged(text: &str) -> String {
    const MOST: usize = 40;
    let lines: Vec<_> = text.trim().lines().filter(|line| !line.trim().is_empty()).take(MOST + 1).collect();
    if lines.len() > MOST { lines[..MOST].join("\n") + "\n…" } else { lines.join("\n") }
}

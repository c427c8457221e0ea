//! Finding a compiler, giving it files, and reading its complaints.

use crate::error::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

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

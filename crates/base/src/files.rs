//! Small helpers for files: writing those of a build, and finding programs.

use crate::error::{Context, Result};
use include_dir::Dir;
use std::fs;
use std::path::{Path, PathBuf};

/// Writes a file of a build, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let writing = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context(writing)?;
    }
    fs::write(path, content).context(writing)
}

/// A file's path, size and time. In a cache key, they stand for content that is too large to read
/// on every run. The stamp is empty if there is no such file.
pub fn stamp(path: &Path) -> String {
    match fs::metadata(path) {
        Ok(file) => format!("{path:?} {} {:?}", file.len(), file.modified().ok()),
        Err(_) => String::new(),
    }
}

/// Looks for the program `name` on PATH and then in `folders`, and gives its absolute path.
pub fn find_program(name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path)
        .chain(folders)
        .map(|folder| folder.join(name));
    candidates
        .find(|path| path.is_file())
        .and_then(|path| std::path::absolute(path).ok())
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context(|| "cannot find the current folder")
}

/// A file that is embedded in the binary, by its path below the embedded folder.
pub type Embedded = (PathBuf, &'static [u8]);

/// The files of an embedded folder that have one of the extensions, each with its path below
/// `prefix`.
pub fn embedded(folder: &'static Dir<'static>, extensions: &[&str], prefix: &str) -> Vec<Embedded> {
    let mut files = Vec::new();
    for file in folder.files() {
        let extension = file.path().extension().unwrap_or_default();
        if extensions.iter().any(|wanted| extension == *wanted) {
            files.push((Path::new(prefix).join(file.path()), file.contents()));
        }
    }
    for inner in folder.dirs() {
        files.extend(embedded(inner, extensions, prefix));
    }
    files
}

/// Writes embedded files below `folder`.
pub fn write_all(files: &[Embedded], folder: &Path) -> Result<()> {
    files
        .iter()
        .try_for_each(|(path, content)| write(&folder.join(path), content))
}

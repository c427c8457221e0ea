//! A stand-in for the project with some files changed, for a command to run in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A larger file is data or a binary, which imports nothing by its own path.
const LARGEST_COPY: u64 = 4 << 20;

/// Runtimes find a script's imports from its real path. So the folders that lead to `used` and to the overlay's
/// files hold copies, and only the rest is linked. Paths are canonical, and those outside `root` are left out.
pub fn mirror(
    root: &Path,
    overlay: &BTreeMap<PathBuf, String>,
    used: &[PathBuf],
) -> io::Result<TempDir> {
    let mirror = tempfile::Builder::new()
        .prefix("twinfuzz-patched-")
        .tempdir()?;
    let paths = overlay
        .keys()
        .chain(used)
        .filter_map(|path| path.strip_prefix(root).ok());
    let folders: BTreeSet<_> = paths
        .flat_map(Path::ancestors)
        .filter(|path| root.join(path).is_dir())
        .collect();
    for folder in &folders {
        fs::create_dir_all(mirror.path().join(folder))?;
        for entry in fs::read_dir(root.join(folder))? {
            let entry = entry?;
            let relative = folder.join(entry.file_name());
            let (from, to) = (entry.path(), mirror.path().join(&relative));
            // A shared bytecode cache could serve one version's code to the other.
            if folders.contains(&*relative) || entry.file_name() == "__pycache__" {
                continue;
            }
            if let Some(text) = overlay.get(&from) {
                fs::write(&to, text)?;
                fs::set_permissions(&to, entry.metadata()?.permissions())?;
            } else if entry.file_type()?.is_file() && entry.metadata()?.len() <= LARGEST_COPY {
                fs::copy(&from, &to)?;
            } else {
                std::os::unix::fs::symlink(&from, &to)?;
            }
        }
    }
    Ok(mirror)
}

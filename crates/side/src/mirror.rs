//! A stand-in for the project with some files changed, for a command to run in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A larger file is data or a binary, which imports nothing by its own path.
const LARGEST_COPY: u64 = 4 << 20;

/// Makes a temporary folder that looks like `root` with the overlay applied.
///
/// Runtimes find a script's imports from its real path, so a link would lead them back to the
/// unpatched files. So the folders that lead to `used` and to the overlay's files hold copies, and
/// only the rest is linked. Paths are canonical, and those outside `root` are left out.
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
            let from = entry.path();
            let to = mirror.path().join(&relative);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_has_the_patch_copies_beside_it_and_links_elsewhere() {
        let project = tempfile::tempdir().unwrap();
        let root = project.path();
        for file in ["src/main.py", "src/rules.py", "data/table"] {
            twinfuzz_base::files::write(&root.join(file), "old").unwrap();
        }
        let overlay = BTreeMap::from([(root.join("src/rules.py"), "new".to_owned())]);
        let mirror = mirror(root, &overlay, &[]).unwrap();
        let text = |folder: &Path| fs::read_to_string(folder.join("src/rules.py")).unwrap();
        assert_eq!([text(root), text(mirror.path())], ["old", "new"]);
        assert!(!mirror.path().join("src/main.py").is_symlink());
        assert!(mirror.path().join("data").is_symlink());
    }
}

//! A mirror of the file system in which some files differ.
//!
//! The rest is symbolic links, so that every relative path, of a module, an included file or a
//! dependency, still leads where it did. Nothing is ever written through a link. The parent module
//! says how it fits into a build.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use twinfuzz_base::error::{Context, Result};

/// Folders far above the code, such as `/tmp`, are not linked if they hold more than this.
const CROWDED: usize = 500;
/// A file's own folder and this many above it are always linked.
const NEARBY: usize = 1;
/// The modification time of every written file, after the epoch. It is older than any build, so
/// cargo never rebuilds because of it, and `target_folder` decides by content instead.
const FIXED_TIME: Duration = Duration::from_secs(1 << 30);

pub struct Mirror {
    /// The folder that stands for `/`.
    pub top: PathBuf,
    /// The files that `sync` was last given.
    synced: RefCell<Vec<PathBuf>>,
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.top);
    }
}

impl Mirror {
    /// Makes an empty mirror in `top`, on which the caller holds a lock.
    pub fn new(top: &Path) -> Result<Self> {
        let create = || {
            if top.exists() {
                fs::remove_dir_all(top)?;
            }
            fs::create_dir_all(top)?;
            top.canonicalize()
        };
        let top = create().context(|| format!("cannot write to the cache in {}", top.display()))?;
        Ok(Self {
            top,
            synced: RefCell::default(),
        })
    }

    /// Returns where the user's path `real` is in the mirror.
    pub fn path_of(&self, real: &Path) -> PathBuf {
        self.top.join(real.strip_prefix("/").unwrap_or(real))
    }

    /// Returns the user's path for one in the mirror. Any other is returned as it is.
    pub fn user_path(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.top)
            .map_or(path.to_owned(), |rest| Path::new("/").join(rest))
    }

    /// Puts the user's paths into a tool's message. Those under `root` become relative.
    pub fn with_user_paths(&self, message: &str, root: &Path) -> String {
        message
            .replace(&*self.top.to_string_lossy(), "")
            .replace(&format!(" {}/", root.display()), " ")
    }

    pub fn write_all(&self, files: &BTreeMap<PathBuf, String>) -> Result<()> {
        for (path, text) in files {
            self.write(path, Some(text))?;
        }
        Ok(())
    }

    /// Like `write_all`, but each file of the previous call that is not among these becomes the
    /// user's again.
    pub fn sync(&self, files: &BTreeMap<PathBuf, String>) -> Result<()> {
        for real in self.synced.replace(files.keys().cloned().collect()) {
            if !files.contains_key(&real) {
                self.write(&real, None)?;
                if real.exists() {
                    std::os::unix::fs::symlink(&real, self.path_of(&real))
                        .context(|| self.top.display())?;
                }
            }
        }
        self.write_all(files)
    }

    /// Makes the folders that lead to a file real ones, so that it can be replaced.
    pub fn materialize_parents(&self, real: &Path) -> Result<()> {
        let folders: Vec<_> = real.ancestors().skip(1).enumerate().collect();
        for (height, folder) in folders.into_iter().rev() {
            self.materialize(folder, height <= NEARBY)
                .context(|| self.cannot_write())?;
        }
        Ok(())
    }

    /// Replaces a file, or removes it.
    pub fn write(&self, real: &Path, text: Option<&str>) -> Result<()> {
        self.materialize_parents(real)?;
        self.try_write(real, text).context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to the cache in {}", self.top.display())
    }

    fn try_write(&self, real: &Path, text: Option<&str>) -> io::Result<()> {
        let mirrored = self.path_of(real);
        if mirrored.symlink_metadata().is_ok() {
            fs::remove_file(&mirrored)?;
        }
        let Some(text) = text else { return Ok(()) };
        let mut file = fs::File::create_new(mirrored)?;
        file.write_all(text.as_bytes())?;
        file.set_modified(SystemTime::UNIX_EPOCH + FIXED_TIME)
    }

    /// Makes a folder a real one, with links to what the user's holds.
    fn materialize(&self, folder: &Path, nearby: bool) -> io::Result<()> {
        let mirrored = self.path_of(folder);
        if mirrored.is_symlink() {
            fs::remove_file(&mirrored)?;
        } else if fs::read_dir(&mirrored).is_ok_and(|mut entries| entries.next().is_some()) {
            return Ok(());
        }
        fs::create_dir_all(&mirrored)?;
        let entries: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        if nearby || entries.len() <= CROWDED {
            for entry in entries {
                std::os::unix::fs::symlink(entry.path(), mirrored.join(entry.file_name()))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_differs_only_in_the_mirror_and_only_until_the_next_sync() {
        let [user, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [changed, other] = ["lib.rs", "data.txt"].map(|name| user.path().join(name));
        fs::write(&changed, "original").unwrap();
        fs::write(&other, "data").unwrap();
        let mirror = Mirror::new(&cache.path().join("mirror")).unwrap();
        let mirrored = |path| fs::read_to_string(mirror.path_of(path)).unwrap();

        mirror
            .sync(&[(changed.clone(), "rewritten".into())].into())
            .unwrap();
        assert_eq!(
            [mirrored(&changed), mirrored(&other)],
            ["rewritten", "data"]
        );
        assert_eq!(fs::read_to_string(&changed).unwrap(), "original");
        assert_eq!(mirror.user_path(&mirror.path_of(&changed)), changed);

        mirror.sync(&BTreeMap::new()).unwrap();
        assert_eq!(mirrored(&changed), "original");
    }
}

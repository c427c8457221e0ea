//! A copy of the file system in which some files differ. The rest is links, so that every relative path, of a
//! module, an included file or a dependency, still leads where it did. Nothing is ever written through a link.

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

pub struct Shadow {
    pub top: PathBuf,
    /// The files that `show` was last given.
    shown: RefCell<Vec<PathBuf>>,
}

impl Drop for Shadow {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.top);
    }
}

impl Shadow {
    /// The caller holds a lock on `top`.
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
            shown: RefCell::default(),
        })
    }

    pub fn place(&self, real: &Path) -> PathBuf {
        self.top.join(real.strip_prefix("/").unwrap_or(real))
    }

    pub fn real(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.top)
            .map_or(path.to_owned(), |rest| Path::new("/").join(rest))
    }

    /// A tool's message, with the user's paths in it: from `root` where they are under it.
    pub fn retell(&self, message: &str, root: &Path) -> String {
        message
            .replace(&*self.top.to_string_lossy(), "")
            .replace(&format!(" {}/", root.display()), " ")
    }

    pub fn write_all(&self, files: &BTreeMap<PathBuf, String>) -> Result<()> {
        files
            .iter()
            .try_for_each(|(path, text)| self.write(path, Some(text)))
    }

    /// As `write_all`, but the files of the call before that are not among these become the user's again.
    pub fn show(&self, files: &BTreeMap<PathBuf, String>) -> Result<()> {
        for real in self.shown.replace(files.keys().cloned().collect()) {
            if !files.contains_key(&real) {
                self.write(&real, None)?;
                if real.exists() {
                    std::os::unix::fs::symlink(&real, self.place(&real))
                        .context(|| self.top.display())?;
                }
            }
        }
        self.write_all(files)
    }

    /// Makes the folders that lead to a file real ones.
    pub fn open_around(&self, real: &Path) -> Result<()> {
        let folders: Vec<_> = real.ancestors().skip(1).enumerate().collect();
        let opened = folders
            .into_iter()
            .rev()
            .try_for_each(|(height, folder)| self.open(folder, height <= NEARBY));
        opened.context(|| format!("cannot write to the cache in {}", self.top.display()))
    }

    /// Replaces a file, or removes it.
    pub fn write(&self, real: &Path, text: Option<&str>) -> Result<()> {
        self.open_around(real)?;
        self.try_write(real, text)
            .context(|| format!("cannot write to the cache in {}", self.top.display()))
    }

    fn try_write(&self, real: &Path, text: Option<&str>) -> io::Result<()> {
        let place = self.place(real);
        if place.symlink_metadata().is_ok() {
            fs::remove_file(&place)?;
        }
        let Some(text) = text else { return Ok(()) };
        let mut file = fs::File::create_new(place)?;
        file.write_all(text.as_bytes())?;
        // Cargo goes by times, and would rebuild for a copy that is new but the same. `ledger` goes by content.
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
    }

    /// Makes a folder a real one, with links to what the user's holds.
    fn open(&self, folder: &Path, nearby: bool) -> io::Result<()> {
        let place = self.place(folder);
        if place.is_symlink() {
            fs::remove_file(&place)?;
        } else if fs::read_dir(&place).is_ok_and(|mut entries| entries.next().is_some()) {
            return Ok(());
        }
        fs::create_dir_all(&place)?;
        let entries: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        if nearby || entries.len() <= CROWDED {
            entries.iter().try_for_each(|entry| {
                std::os::unix::fs::symlink(entry.path(), place.join(entry.file_name()))
            })?;
        }
        Ok(())
    }
}

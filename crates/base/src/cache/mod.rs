//! The folder that keeps builds, each under the hash of all that went into it. Runs may share it.
//!
//! An entry such as `lean/3f…9c` is a folder. Beside it is `3f…9c.lock`, which a run holds while it
//! builds the entry and whose time is that of the entry's last use. The build happens in
//! `3f…9c.partial`, which is renamed when it is whole.

mod pruning;

use self::pruning::KEY_DIGITS;
use crate::control::Control;
use crate::digest::sha256;
use crate::error::{Context, Error, Result};
use crate::files::Embedded;
use crate::linux::try_lock;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use tracing::debug;

/// How often to try again for a lock that another run holds.
const LOCK_RETRY: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
}

/// A short name for a sequence of parts.
pub fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let digests: String = parts
        .into_iter()
        .map(|part| sha256(part.as_ref()))
        .collect();
    sha256(digests.as_bytes())[..KEY_DIGITS].to_owned()
}

/// A short name for the paths and contents of embedded files.
pub fn key_of_files(files: &[Embedded]) -> String {
    key(files
        .iter()
        .flat_map(|(path, content)| [path.as_os_str().as_encoded_bytes(), content]))
}

impl Cache {
    /// Finds the cache, and removes the builds that have long gone unused.
    pub fn open() -> Result<Self> {
        let folder = configured_folder()
            .ok_or_else(|| Error::Usage("there is no cache folder: set TWINFUZZ_CACHE".into()))?;
        let folder = std::path::absolute(&folder).context(|| folder.display())?;
        pruning::prune(&folder);
        Ok(Self { folder })
    }

    /// Gives the folder `name`, which `fill` builds unless it is there. The folder appears whole or
    /// not at all, so `fill` gets another path than the one returned.
    pub fn entry(
        &self,
        name: &str,
        control: &Control,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let finished = self.folder.join(name);
        self.note_use(name);
        if finished.exists() {
            debug!(entry = name, "cache hit");
            return Ok(finished);
        }
        let _lock = self.lock(name, control)?;
        if finished.exists() {
            debug!(entry = name, "cache hit, after another run built the entry");
            return Ok(finished);
        }
        debug!(entry = name, "cache miss");
        let start = Instant::now();
        let partial = self.folder.join(format!("{name}.partial"));
        let writing = || format!("cannot write to the cache in {}", self.folder.display());
        if partial.exists() {
            fs::remove_dir_all(&partial).context(writing)?;
        }
        fs::create_dir_all(&partial).context(writing)?;
        if let Err(error) = fill(&partial) {
            debug!(entry = name, elapsed = ?start.elapsed(), "the build of a cache entry failed");
            let _ = fs::remove_dir_all(&partial);
            return Err(error);
        }
        fs::rename(&partial, &finished).context(writing)?;
        debug!(entry = name, elapsed = ?start.elapsed(), "built a cache entry");
        Ok(finished)
    }

    /// Keeps `name` from being pruned, as taking its lock does too. A failure is ignored, because
    /// the cache may be read-only.
    pub fn note_use(&self, name: &str) {
        if let Ok(lock) = File::open(self.lock_file(name)) {
            let _ = lock.set_modified(SystemTime::now());
        }
    }

    fn lock_file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.lock"))
    }

    /// Waits until no other run holds `name`. The lock ends with the file, or with the process.
    pub fn lock(&self, name: &str, control: &Control) -> Result<File> {
        let path = self.lock_file(name);
        let writing = || {
            let folder = self.folder.display();
            format!("cannot write to the cache in {folder} (TWINFUZZ_CACHE moves it)")
        };
        fs::create_dir_all(path.parent().unwrap_or(&self.folder)).context(writing)?;
        let file = File::create(&path).context(writing)?;
        let start = Instant::now();
        while !try_lock(&file).context(writing)? {
            std::thread::sleep(LOCK_RETRY);
            control.check()?;
        }
        if start.elapsed() >= LOCK_RETRY {
            debug!(entry = name, elapsed = ?start.elapsed(), "waited for a cache entry's lock");
        }
        Ok(file)
    }
}

/// `TWINFUZZ_CACHE`, or else `twinfuzz` in the user's folder of caches.
fn configured_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(folder) = variable("TWINFUZZ_CACHE") {
        return Some(folder.into());
    }
    let caches = match variable("XDG_CACHE_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => std::env::home_dir()?.join(".cache"),
    };
    Some(caches.join("twinfuzz"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_depends_on_where_its_parts_end() {
        assert_ne!(key(["ab", "c"]), key(["a", "bc"]));
    }

    #[test]
    fn an_entry_is_built_once_and_a_failed_build_leaves_none() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: folder.path().into(),
        };
        let control = Control::default();
        let fail = |partial: &Path| {
            fs::write(partial.join("half"), "").unwrap();
            Err(Error::Build("no".into()))
        };
        assert!(cache.entry("lean/a", &control, fail).is_err());
        let built = cache.entry("lean/a", &control, |_| Ok(())).unwrap();
        assert!(built.is_dir() && !built.join("half").exists());
        assert_eq!(cache.entry("lean/a", &control, fail).unwrap(), built);
    }
}

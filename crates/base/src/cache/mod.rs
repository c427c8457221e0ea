//! The folder that keeps builds, each under the hash of all that went into it. Runs may share it.

mod pruning;

use crate::control::Control;
use crate::digest::sha256;
use crate::error::{Context, Error, Result};
use crate::files::Embedded;
use rustix::fs::FlockOperation;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const KEY_DIGITS: usize = 24;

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
    /// Also removes the builds that have long gone unused.
    pub fn open() -> Result<Self> {
        let set = |name| {
            std::env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let users = || set("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let folder = set("TWINFUZZ_CACHE").or_else(|| Some(users()?.join("twinfuzz")));
        let folder = folder
            .ok_or_else(|| Error::Usage("there is no cache folder: set TWINFUZZ_CACHE".into()))?;
        let folder = std::path::absolute(&folder).context(|| folder.display())?;
        pruning::prune(&folder);
        Ok(Self { folder })
    }

    /// The folder `name`, which `fill` builds unless it is there. It appears whole or not at all, so `fill` gets
    /// another path than the one returned.
    pub fn entry(
        &self,
        name: &str,
        control: &Control,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let done = self.folder.join(name);
        self.note_use(name);
        if done.exists() {
            return Ok(done);
        }
        let _lock = self.lock(name, control)?;
        if !done.exists() {
            let partial = self.folder.join(format!("{name}.partial"));
            let writing = || format!("cannot write to the cache in {}", self.folder.display());
            if partial.exists() {
                fs::remove_dir_all(&partial).context(writing)?;
            }
            fs::create_dir_all(&partial).context(writing)?;
            fill(&partial).inspect_err(|_| drop(fs::remove_dir_all(&partial)))?;
            fs::rename(&partial, &done).context(writing)?;
        }
        Ok(done)
    }

    /// Keeps `name` from being pruned, as taking its lock does too. The cache may be read-only, so this cannot fail.
    pub fn note_use(&self, name: &str) {
        let _ =
            File::open(self.lock_file(name)).and_then(|lock| lock.set_modified(SystemTime::now()));
    }

    fn lock_file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.lock"))
    }

    /// Waits until no other run holds `name`. The lock ends with the file, or with the process.
    pub fn lock(&self, name: &str, control: &Control) -> Result<File> {
        let path = self.lock_file(name);
        let writing = || {
            format!(
                "cannot write to the cache in {} (TWINFUZZ_CACHE moves it)",
                self.folder.display()
            )
        };
        fs::create_dir_all(path.parent().unwrap_or(&self.folder)).context(writing)?;
        let file = File::create(&path).context(writing)?;
        loop {
            match rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive) {
                Err(rustix::io::Errno::WOULDBLOCK) => std::thread::sleep(Duration::from_millis(20)),
                locked => return locked.map(|()| file).context(writing),
            }
            control.check()?;
        }
    }
}

//! The folder that keeps builds, each under the hash of all that went into it. Runs may share it.

use crate::control::Control;
use crate::error::{Context, Error, Result};
use rustix::fs::FlockOperation;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A short name for a sequence of parts.
pub fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let digests: String = parts.into_iter().map(|part| sha256(part.as_ref())).collect();
    sha256(digests.as_bytes())[..24].to_owned()
}

impl Cache {
    pub fn locate() -> Result<Self> {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let users = || set("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let folder = set("TWINFUZZ_CACHE").or_else(|| Some(users()?.join("twinfuzz")));
        let folder = folder.ok_or_else(|| Error::User("there is no cache folder: set TWINFUZZ_CACHE".into()))?;
        Ok(Self { folder: std::path::absolute(&folder).context(|| folder.display())? })
    }

    /// The folder `name`, which `fill` builds unless it is there. It appears whole or not at all, so `fill` gets
    /// another path than the one returned.
    pub fn entry(&self, name: &str, control: &Control, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let done = self.folder.join(name);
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

    /// Waits until no other run holds `name`. The lock ends with the file, or with the process.
    pub fn lock(&self, name: &str, control: &Control) -> Result<File> {
        let path = self.folder.join(format!("{name}.lock"));
        let writing = || format!("cannot write to the cache in {} (TWINFUZZ_CACHE moves it)", self.folder.display());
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

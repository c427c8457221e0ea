//! Removes builds that have long gone unused. The time of a build's lock file is that of its last
//! use.

use crate::linux::try_lock;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;
use tracing::debug;

/// The length of a key, in hex digits. Only names that end in one are ever removed.
pub(super) const KEY_DIGITS: usize = 24;
const DAY: Duration = Duration::from_secs(86_400);
const KEPT_DAYS: u32 = 30;
/// The file whose time is that of the last pruning.
const STAMP: &str = "pruned";
/// The folders that hold builds and copies of revisions. The cache may hold other things too, so pruning
/// looks nowhere else.
const SHELVES: [&str; 10] = [
    "c",
    "fsharp",
    "javascript",
    "lean",
    "python",
    "revisions",
    "rust/shadows",
    "rust/sides",
    "rust/support",
    "rust/targets",
];

/// Prunes the cache, at most once a day. A failure costs only disk space, so it stops no run.
pub fn prune(cache: &Path) {
    let stamp = cache.join(STAMP);
    if age(&stamp).is_some_and(|age| age < DAY) || File::create(&stamp).is_err() {
        return;
    }
    for shelf in SHELVES {
        let Ok(entries) = fs::read_dir(cache.join(shelf)) else {
            continue;
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            if is_lock_of_build(&path)
                && let Err(error) = remove_if_unused(&path)
            {
                debug!(lock = %path.display(), %error, "cannot prune a cache entry");
            }
        }
    }
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Whether the file is called `KEY.lock` or `NAME-KEY.lock`.
fn is_lock_of_build(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some(stem) = name.and_then(|name| name.strip_suffix(".lock")) else {
        return false;
    };
    let key = stem.rsplit('-').next().unwrap_or(stem);
    key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn remove_if_unused(lock: &Path) -> io::Result<()> {
    let held = File::open(lock)?;
    if !try_lock(&held)? || age(lock).is_none_or(|age| age < KEPT_DAYS * DAY) {
        return Ok(());
    }
    // The build is moved aside first, so that a run that is killed here leaves no half of it.
    let build = lock.with_extension("");
    if build.exists() {
        fs::rename(&build, lock.with_extension("unused"))?;
    }
    // What a language keeps beside a build has the build's name and an extension.
    for entry in fs::read_dir(lock.with_file_name(""))? {
        let path = entry?.path();
        if path.file_stem() != lock.file_stem() || path == lock {
            continue;
        }
        if path.is_dir() {
            fs::remove_dir_all(path)?;
        } else {
            fs::remove_file(path)?;
        }
    }
    debug!(entry = %build.display(), "pruned a cache entry");
    fs::remove_file(lock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_ends_in_a_key_is_a_build() {
        let key = "0123456789abcdef01234567";
        assert!(is_lock_of_build(Path::new(&format!("lean/{key}.lock"))));
        assert!(is_lock_of_build(Path::new(&format!(
            "lean/driver-{key}.lock"
        ))));
        assert!(!is_lock_of_build(Path::new(&format!("lean/{key}"))));
        assert!(!is_lock_of_build(Path::new("lean/Cargo.lock")));
    }
}

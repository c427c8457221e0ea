//! Removes builds that have long gone unused. The time of a build's lock file is that of its last use.

use super::KEY_DIGITS;
use rustix::fs::{FlockOperation, flock};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

const DAY: Duration = Duration::from_secs(86_400);
const KEPT_DAYS: u32 = 30;
/// Its time is that of the last pruning.
const STAMP: &str = "pruned";
/// The cache may be a folder that holds other things too, so only these are looked at.
const SHELVES: [&str; 7] = [
    "fsharp",
    "lean",
    "python",
    "rust/shadows",
    "rust/sides",
    "rust/support",
    "rust/targets",
];

/// At most once a day. A failure costs only disk space, so it stops no run.
pub fn prune(cache: &Path) {
    let stamp = cache.join(STAMP);
    if age(&stamp).is_some_and(|age| age < DAY) || File::create(&stamp).is_err() {
        return;
    }
    let entries = SHELVES.iter().flat_map(|shelf| {
        fs::read_dir(cache.join(shelf))
            .into_iter()
            .flatten()
            .flatten()
    });
    for lock in entries
        .map(|entry| entry.path())
        .filter(|path| is_lock_of_build(path))
    {
        let _ = remove_if_unused(&lock);
    }
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn is_lock_of_build(path: &Path) -> bool {
    let key = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_suffix(".lock")?.rsplit('-').next());
    key.is_some_and(|key| {
        key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

fn remove_if_unused(lock: &Path) -> io::Result<()> {
    let held = File::open(lock)?;
    flock(&held, FlockOperation::NonBlockingLockExclusive)?;
    if age(lock).is_none_or(|age| age < KEPT_DAYS * DAY) {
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
        if path.file_stem() == lock.file_stem() && path != lock {
            if path.is_dir() {
                fs::remove_dir_all(path)
            } else {
                fs::remove_file(path)
            }?;
        }
    }
    fs::remove_file(lock)
}

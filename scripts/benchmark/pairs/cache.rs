//! The port of `cache.py`. The newest entry is the last.

use std::ffi::c_void;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

unsafe extern "C" {
    fn mmap(
        at: usize,
        length: usize,
        access: i32,
        flags: i32,
        file: i32,
        offset: i64,
    ) -> *mut c_void;
}

/// The report counts sequences, so the calls are counted here, in the file that `CALL_COUNT` names.
/// It is mapped, as a write now and then would add a comparison for the search to work on.
static CALLS: LazyLock<&AtomicU64> = LazyLock::new(|| {
    const READ_AND_WRITE: i32 = 3;
    const SHARED: i32 = 1;
    let path = std::env::var("CALL_COUNT").unwrap();
    let file = std::fs::File::options()
        .read(true)
        .write(true)
        .open(path)
        .unwrap();
    // SAFETY: the benchmark makes the file eight bytes long, and the mapping is never removed.
    unsafe { &*mmap(0, 8, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0).cast() }
});

pub struct Cache {
    capacity: usize,
    entries: Vec<(u32, i32)>,
}

impl Cache {
    pub fn new(capacity: u8) -> Self {
        Self {
            capacity: capacity.into(),
            entries: Vec::new(),
        }
    }

    pub fn get(&mut self, key: u32) -> Option<i32> {
        CALLS.fetch_add(1, Relaxed);
        let at = self.entries.iter().position(|entry| entry.0 == key)?;
        self.entries[at..].rotate_left(1);
        self.entries.last().map(|entry| entry.1)
    }

    pub fn put(&mut self, key: u32, value: i32) {
        CALLS.fetch_add(1, Relaxed);
        self.entries.retain(|entry| entry.0 != key);
        self.entries.push((key, value));
        if self.entries.len() > self.capacity {
            self.entries.remove(0);
        }
    }

    pub fn len(&self) -> usize {
        CALLS.fetch_add(1, Relaxed);
        self.entries.len()
    }
}

//! Files as shared memory and as locks.

use rustix::fs::{FlockOperation, MemfdFlags, flock, memfd_create};
use rustix::io::Errno;
use std::fs::File;
use std::io;

/// Makes a nameless file of `size` bytes in memory, for this process and a child to map.
pub fn shared_memory(size: usize) -> io::Result<File> {
    let file = File::from(memfd_create("twinfuzz", MemfdFlags::CLOEXEC)?);
    file.set_len(size as u64)?;
    Ok(file)
}

/// Locks the file until it is closed. Gives false, without waiting, if someone else holds the lock.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match flock(file, FlockOperation::NonBlockingLockExclusive) {
        Ok(()) => Ok(true),
        Err(Errno::WOULDBLOCK) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

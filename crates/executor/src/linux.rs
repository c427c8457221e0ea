//! The worker's system calls. A port to another system replaces this module, as it does
//! `twinfuzz_base::linux` for the supervisor.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

/// Calls `fork(2)`, for a host that has nothing to do around it.
///
/// # Safety
///
/// The process must have one thread. Otherwise the child may find a lock held or data half written.
pub unsafe fn fork() -> i32 {
    // SAFETY: the caller vouches that there is one thread.
    unsafe { libc::fork() }
}

/// Takes over a descriptor that the supervisor passed, and hides it from programs that the user's
/// code starts.
///
/// # Safety
///
/// The descriptor must be open, and nothing else in this process may own it.
pub(crate) unsafe fn adopt(descriptor: RawFd) -> OwnedFd {
    // SAFETY: the caller vouches for the descriptor.
    unsafe {
        libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        OwnedFd::from_raw_fd(descriptor)
    }
}

/// A search may crash the user's code thousands of times, and each dump would cost time and disk.
pub(crate) fn disable_core_dumps() {
    let none = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &none) };
}

/// Points this process's stderr at `/dev/null`.
pub(crate) fn discard_stderr() -> io::Result<()> {
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: the source is open, and the target stays open, as every user of stderr expects.
    unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDERR_FILENO) };
    Ok(())
}

pub(crate) fn thread_count() -> io::Result<usize> {
    Ok(fs::read_dir("/proc/self/task")?.count())
}

/// Has the kernel kill this process when `parent` ends. Gives false if it has ended already.
pub(crate) fn die_with_parent(parent: u32) -> bool {
    // SAFETY: this request takes a signal's number and no pointer.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    std::os::unix::process::parent_id() == parent
}

/// Ends a forked child without running the clean-up of its host, which belongs to the parent.
pub(crate) fn exit_without_clean_up() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

/// Waits for a child to end, and gives its wait status.
pub(crate) fn wait_for(child: i32) -> io::Result<i32> {
    let mut status = 0;
    // SAFETY: the pointer is to a live value.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(status)
}

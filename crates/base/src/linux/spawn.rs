//! Starts child processes that cannot outlive this one.

use rustix::process::{Pid, Signal};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{LazyLock, mpsc};

/// A child in a process group of its own, out of reach of the terminal's Ctrl-C. Dropping it ends
/// the group.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

type Job = (Command, mpsc::Sender<io::Result<Child>>);

/// The kernel signals a child when the thread that started it ends, so one thread that never ends
/// starts them all.
static STARTER: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        for (mut command, reply) in jobs {
            let child = command.spawn();
            // The command holds the child's ends of its pipes. While they are open here, no reader
            // would see the end of a stream.
            drop(command);
            let _ = reply.send(child);
        }
    });
    sender
});

/// Starts a child that is killed when this process ends, or when its guard is dropped.
pub fn spawn(command: Command) -> io::Result<ChildGuard> {
    spawn_with(command, &[])
}

/// As [`spawn`], and the child inherits `descriptors` under their present numbers.
pub fn spawn_with(mut command: Command, descriptors: &[BorrowedFd<'_>]) -> io::Result<ChildGuard> {
    let parent = rustix::process::getpid();
    let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let before_exec = move || {
        for &number in &numbers {
            // SAFETY: the descriptor is borrowed until the child has started.
            let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
            rustix::io::fcntl_setfd(descriptor, rustix::io::FdFlags::empty())?;
        }
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // If the parent ended before that request, no signal will come.
        if rustix::process::getppid() != Some(parent) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls and allocates nothing.
    unsafe { command.pre_exec(before_exec) };
    command.process_group(0);
    let (reply, child) = mpsc::channel();
    STARTER.send((command, reply)).map_err(io::Error::other)?;
    child.recv().map_err(io::Error::other)?.map(ChildGuard)
}

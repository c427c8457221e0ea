//! Starts child processes that cannot outlive this one.

use crate::control::Control;
use crate::error::{Context, Error, Result};
use rustix::process::{Pid, Signal};
use std::io::{self, Read, Seek};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

/// A child in a process group of its own, out of reach of the terminal's Ctrl-C. Dropping it ends the group.
pub struct Tethered(pub Child);

impl Drop for Tethered {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

type Order = (Command, mpsc::Sender<io::Result<Child>>);

/// The kernel signals a child when the thread that started it ends, so one thread that never ends starts them all.
static STARTER: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
    let (sender, orders) = mpsc::channel::<Order>();
    std::thread::spawn(move || {
        for (mut command, reply) in orders {
            let child = command.spawn();
            // It holds the child's ends of pipes, which must close before anyone waits for their end.
            drop(command);
            let _ = reply.send(child);
        }
    });
    sender
});

pub fn spawn(command: Command) -> io::Result<Tethered> {
    spawn_with(command, &[])
}

/// The child inherits `descriptors` under their present numbers.
pub(super) fn spawn_with(mut command: Command, descriptors: &[BorrowedFd<'_>]) -> io::Result<Tethered> {
    let parent = rustix::process::getpid();
    let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let tether = move || {
        for &number in &numbers {
            // SAFETY: the descriptor is borrowed until the child has started.
            rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, rustix::io::FdFlags::empty())?;
        }
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if rustix::process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: the closure only makes system calls and allocates nothing.
    unsafe { command.pre_exec(tether) }.process_group(0);
    let (reply, child) = mpsc::channel();
    STARTER.send((command, reply)).map_err(io::Error::other)?;
    child.recv().map_err(io::Error::other)?.map(Tethered)
}

/// 0 for a process that has ended.
pub(super) fn resident_mb(process: Pid) -> u64 {
    let sizes = std::fs::read_to_string(format!("/proc/{}/statm", process.as_raw_nonzero())).unwrap_or_default();
    let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<u64>().ok()).unwrap_or_default();
    (pages * rustix::param::page_size() as u64) >> 20
}

/// Runs a tool, such as a compiler, to its end. `if_missing` is the message for when it is not installed.
pub fn run_tool(mut command: Command, if_missing: &str, limit: Option<Duration>, control: &Control) -> Result<Output> {
    let name = command.get_program().to_string_lossy().into_owned();
    let running = || format!("cannot run {name}");
    let mut files = [tempfile::tempfile().context(running)?, tempfile::tempfile().context(running)?];
    command.stdin(Stdio::null());
    command.stdout(files[0].try_clone().context(running)?).stderr(files[1].try_clone().context(running)?);
    let mut child = match spawn(command) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::User(if_missing.to_owned())),
        started => started.context(running)?,
    };
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.0.try_wait().context(running)? {
            break status;
        }
        control.check()?;
        if let Some(limit) = limit.filter(|&limit| start.elapsed() > limit) {
            return Err(Error::User(format!("{name} did not finish in {} s", limit.as_secs_f64())));
        }
        std::thread::sleep((start.elapsed() / 16).clamp(Duration::from_micros(500), Duration::from_millis(20)));
    };
    let [stdout, stderr] = files.each_mut().map(|file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes).context(running)
    });
    Ok(Output { status, stdout: stdout?, stderr: stderr? })
}

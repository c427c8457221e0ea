//! A worker's life: it loads the sides once, then keeps one forked child serving the supervisor.

use crate::batch::Executor;
use crate::callee::{Callee, Expressions, Host};
use crate::channel::{Channel, DESCRIPTORS, Signal};
use crate::native;
use crate::protocol::{MALFORMED, hosted};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use twinfuzz_wire::{Put, Reader};

/// Returns the process's exit status, once the supervisor has gone.
pub fn serve(host: &mut dyn Host) -> i32 {
    match live(host) {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(io::stderr(), "twinfuzz worker: {error}");
            70
        }
    }
}

fn live(host: &mut dyn Host) -> io::Result<()> {
    let [memory, socket] =
        inherited().ok_or_else(|| io::Error::other("only twinfuzz starts workers"))?;
    let (channel, socket) = (Channel::map(&File::from(memory))?, UnixStream::from(socket));
    let no_core_dumps = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core_dumps) };
    let mut executor = match load(host, &channel) {
        Ok(executor) => executor,
        Err(message) => return refuse(&channel, &socket, &message),
    };
    // Until now it went to the supervisor, to explain a host that fails to start.
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: both descriptors are open.
    unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDERR_FILENO) };
    signal(&socket, Signal::Done, 0)?;
    // A child would lack the threads that the user's code started.
    if std::fs::read_dir("/proc/self/task")?.count() > 1 {
        return answer_requests(&mut executor, &channel, &socket);
    }
    let parent = std::process::id();
    loop {
        let child = host.fork();
        if child == 0 {
            // SAFETY: plain system calls. `_exit` keeps the child from running the host's clean-up.
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                if libc::getppid() as u32 == parent {
                    let _ = answer_requests(&mut executor, &channel, &socket);
                }
                libc::_exit(0);
            }
        }
        let mut status = 0;
        // SAFETY: the pointer is to a live value.
        while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
            let error = io::Error::last_os_error();
            if child < 0 || error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        signal(&socket, Signal::Died, status)?;
    }
}

fn inherited() -> Option<[OwnedFd; 2]> {
    let numbers = std::env::var(DESCRIPTORS).ok()?;
    let (memory, socket) = numbers.split_once(',')?;
    Some([memory.parse().ok()?, socket.parse().ok()?].map(|number| {
        // SAFETY: the supervisor passed these two descriptors, and nothing else here owns them.
        unsafe {
            libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC);
            OwnedFd::from_raw_fd(number)
        }
    }))
}

/// Opens what the set-up names, and answers with the description of each side.
fn load(host: &mut dyn Host, channel: &Channel) -> Result<Executor, String> {
    let mut reader = Reader::new(channel.request());
    let mut descriptions = Vec::new();
    let text = |bytes| str::from_utf8(bytes).map_err(|_| MALFORMED);
    let mut side = || -> Result<Option<Box<dyn Callee>>, String> {
        let (kind, path, spec) =
            (|| Some((reader.byte()?, reader.blob()?, reader.blob()?)))().ok_or(MALFORMED)?;
        let mut callee = match kind {
            hosted::NATIVE => native::open(OsStr::from_bytes(path).as_ref(), text(spec)?)?,
            hosted::INTERPRETED => Some(host.open_function(text(spec)?)?),
            _ => None,
        };
        descriptions.put_blob(
            callee
                .as_mut()
                .map(|callee| callee.describe())
                .transpose()?
                .unwrap_or_default()
                .as_bytes(),
        );
        Ok(callee)
    };
    let sides = [side()?, side()?];
    let spec = text(reader.blob().ok_or(MALFORMED)?)?;
    let expressions: Option<Box<dyn Expressions>> = (!spec.is_empty())
        .then(|| host.open_expressions(spec))
        .transpose()?;
    channel.extend_answer(&descriptions);
    Ok(Executor::new(sides, expressions))
}

fn answer_requests(
    executor: &mut Executor,
    channel: &Channel,
    mut socket: &UnixStream,
) -> io::Result<()> {
    signal(socket, Signal::Ready, std::process::id() as i32)?;
    while socket.read_exact(&mut [0]).is_ok() {
        match executor.answer(channel) {
            Ok(()) => signal(socket, Signal::Done, 0)?,
            Err(message) => refuse(channel, socket, &message)?,
        }
    }
    Ok(())
}

fn refuse(channel: &Channel, socket: &UnixStream, message: &str) -> io::Result<()> {
    channel
        .header()
        .answer_length
        .store(0, std::sync::atomic::Ordering::Relaxed);
    channel.extend_answer(&message.as_bytes()[..message.len().min(1 << 16)]);
    signal(socket, Signal::Refused, 0)
}

fn signal(mut socket: &UnixStream, signal: Signal, number: i32) -> io::Result<()> {
    let [a, b, c, d] = number.to_le_bytes();
    socket.write_all(&[signal as u8, a, b, c, d])
}

//! The fork server: it loads the sides once, and then keeps one forked child serving requests.
//!
//! When the child dies, by a crash or because the supervisor wants a fresh state, the next one is
//! forked from the state just after loading. That takes about a millisecond. Unlike AFL's, a child
//! serves many batches, as in persistent mode.
//!
//! ```text
//! supervisor        fork server           child
//! set-up ─────────► loads the sides
//!        ◄──Done─── forks ──────────────►
//!        ◄──────────────────────Ready────
//! request ──────────────────────────────► runs a batch
//!        ◄──────────────────────Done─────
//! request ──────────────────────────────► crashes
//!        ◄──Died─── forks again ────────►
//! ```

use crate::batch::Executor;
use crate::callee::{Callee, Host};
use crate::channel::{DESCRIPTORS, Notice, WorkerEnd};
use crate::protocol::{MALFORMED, Setup, SideSetup};
use crate::{linux, native};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use twinfuzz_wire::{Put, Reader};

/// `EX_SOFTWARE` of `sysexits.h`.
const EXIT_FAULT: i32 = 70;
/// The longest message of a refusal, in bytes.
const MAX_REFUSAL: usize = 1 << 16;

/// Serves the supervisor that started this process until it has gone. Gives the exit status.
pub fn serve(host: &mut dyn Host) -> i32 {
    match load_and_serve(host) {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(io::stderr(), "twinfuzz worker: {error}");
            EXIT_FAULT
        }
    }
}

fn load_and_serve(host: &mut dyn Host) -> io::Result<()> {
    let supervisor = Supervisor::inherited()?;
    linux::disable_core_dumps();
    // SAFETY: the set-up was written before this process started, and `load` keeps none of it.
    let setup = unsafe { supervisor.channel.request() };
    let mut executor = match load(host, setup, &supervisor.channel) {
        Ok(executor) => executor,
        Err(message) => return supervisor.refuse(&message),
    };
    supervisor.notify(Notice::Done)?;
    // A child would lack the threads that the user's code started. So this process serves by
    // itself, and the supervisor starts another when it dies.
    if linux::thread_count()? > 1 {
        return supervisor.answer_requests(&mut executor);
    }
    let parent = std::process::id();
    loop {
        let child = host.fork();
        if child < 0 {
            return Err(io::Error::last_os_error());
        }
        if child == 0 {
            if linux::die_with_parent(parent) {
                // An error means that the supervisor has gone, so there is nobody to tell.
                let _ = supervisor.answer_requests(&mut executor);
            }
            linux::exit_without_clean_up();
        }
        let status = linux::wait_for(child)?;
        supervisor.notify(Notice::Died { status })?;
    }
}

/// Opens what the set-up names, and answers with a blob for each side: its description, or nothing.
fn load(host: &mut dyn Host, setup: &[u8], channel: &WorkerEnd) -> Result<Executor, String> {
    let setup = Setup::read(&mut Reader::new(setup)).ok_or(MALFORMED)?;
    let mut sides: [Option<Box<dyn Callee>>; 2] = [None, None];
    let mut descriptions = Vec::new();
    for (side, wanted) in sides.iter_mut().zip(setup.sides) {
        *side = match wanted {
            SideSetup::None => None,
            // SAFETY: the supervisor names only libraries that it has built.
            SideSetup::Native { library, function } => unsafe { native::open(library, function) }?,
            SideSetup::Interpreted { spec } => Some(host.open_function(spec)?),
        };
        let description = match side {
            Some(callee) => callee.describe()?,
            None => String::new(),
        };
        descriptions.put_blob(description.as_bytes());
    }
    let expressions = match setup.expressions {
        Some(spec) => Some(host.open_expressions(spec)?),
        None => None,
    };
    channel.extend_answer(&descriptions);
    Ok(Executor::new(sides, expressions))
}

/// The worker's connection to its supervisor.
struct Supervisor {
    channel: WorkerEnd,
    socket: UnixStream,
}

impl Supervisor {
    /// Takes over the descriptors that the environment names.
    fn inherited() -> io::Result<Self> {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        let not_a_worker = || io::Error::other("only twinfuzz starts workers");
        let [memory, socket] = descriptors().ok_or_else(not_a_worker)?;
        if TAKEN.swap(true, Ordering::Relaxed) {
            return Err(not_a_worker());
        }
        // SAFETY: the supervisor passed these two descriptors, and `TAKEN` gives them one owner.
        let (memory, socket) = unsafe { (linux::adopt(memory), linux::adopt(socket)) };
        // SAFETY: the supervisor gave the file its size, and never changes it.
        let channel = unsafe { WorkerEnd::map(&File::from(memory)) }?;
        Ok(Self {
            channel,
            socket: socket.into(),
        })
    }

    /// Answers one request for each ring of the doorbell, until the socket is closed.
    fn answer_requests(&self, executor: &mut Executor) -> io::Result<()> {
        self.notify(Notice::Ready {
            pid: std::process::id() as i32,
        })?;
        let mut is_muted = false;
        while (&self.socket).read_exact(&mut [0]).is_ok() {
            // Code that prints on every call runs much faster into /dev/null than into a pipe.
            if !is_muted && self.channel.is_stderr_muted() {
                is_muted = linux::discard_stderr().is_ok();
            }
            // SAFETY: the doorbell began this turn, and `answer` keeps none of the request.
            let request = unsafe { self.channel.request() };
            match executor.answer(request, &self.channel) {
                Ok(()) => self.notify(Notice::Done)?,
                Err(message) => self.refuse(&message)?,
            }
        }
        Ok(())
    }

    fn refuse(&self, message: &str) -> io::Result<()> {
        self.channel.clear_answer();
        self.channel
            .extend_answer(&message.as_bytes()[..message.len().min(MAX_REFUSAL)]);
        self.notify(Notice::Refused)
    }

    fn notify(&self, notice: Notice) -> io::Result<()> {
        (&self.socket).write_all(&notice.encode())
    }
}

fn descriptors() -> Option<[i32; 2]> {
    let numbers = std::env::var(DESCRIPTORS).ok()?;
    let (memory, socket) = numbers.split_once(',')?;
    Some([memory.parse().ok()?, socket.parse().ok()?])
}

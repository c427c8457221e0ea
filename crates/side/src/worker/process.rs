//! One worker: starting it, handing it a request, and watching its time and memory until it answers.

use super::{Hosted, Launch, Limits, Program, native_host};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::linux::memory_mb;
use twinfuzz_base::linux::{ChildGuard, spawn_with};
use twinfuzz_executor::channel;
use twinfuzz_executor::channel::{Channel, NOBODY, Signal};
use twinfuzz_executor::protocol::hosted;
use twinfuzz_value::{FailureKind, Outcome};
use twinfuzz_wire::{Put, Reader};

const LOAD_LIMIT: Duration = Duration::from_secs(120);
const GLANCE: Duration = Duration::from_millis(10);

/// The end of a request that user code did not live through.
pub struct Fatality {
    /// A side, `channel::EXPRESSIONS`, or `channel::NOBODY` if no input is to blame.
    pub culprit: u32,
    pub outcome: Outcome,
}

pub struct Process {
    pub channel: Channel,
    /// What each hosted side said of itself.
    pub descriptions: [Option<String>; 2],
    host: ChildGuard,
    socket: UnixStream,
    /// The process that serves, once it has said so.
    server: Option<Pid>,
    control: Control,
}

/// How far a worker is in its request.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    done: u32,
    /// As `Fatality::culprit`.
    running: u32,
}

enum Heard {
    Signal(Signal, i32),
    Nothing,
    /// The host is gone.
    End,
}

impl Process {
    pub fn start(launch: &Launch, control: &Control) -> Result<Self> {
        let starting = || "cannot start a worker";
        let memory = File::from(
            rustix::fs::memfd_create("twinfuzz", rustix::fs::MemfdFlags::CLOEXEC)
                .context(starting)?,
        );
        memory.set_len(channel::SIZE as u64).context(starting)?;
        let channel = Channel::map(&memory).context(starting)?;
        channel.extend_request(&set_up(launch));
        let (socket, far_end) = UnixStream::pair().context(starting)?;
        let mut log = tempfile::tempfile().context(starting)?;
        let mut command = launch
            .host
            .as_ref()
            .map_or_else(native_host::command, Program::command);
        command.env(
            channel::DESCRIPTORS,
            format!("{},{}", memory.as_raw_fd(), far_end.as_raw_fd()),
        );
        // A pool of threads would keep the worker from forking.
        command.env("OPENBLAS_NUM_THREADS", "1");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.try_clone().context(starting)?);
        let host = spawn_with(command, &[memory.as_fd(), far_end.as_fd()]).context(starting)?;
        drop(far_end);
        let mut process = Self {
            channel,
            descriptions: [None, None],
            host,
            socket,
            server: None,
            control: control.clone(),
        };
        match process.listen_for(LOAD_LIMIT)? {
            Heard::Signal(Signal::Done, _) => {}
            Heard::Signal(..) => return Err(process.refusal()),
            Heard::Nothing => {
                return Err(Error::Load(format!(
                    "loading the code took over {LOAD_LIMIT:?}: does an import wait for something?"
                )));
            }
            Heard::End => {
                let status = process.host.0.wait().context(starting)?;
                let mut printed = Vec::new();
                let _ = log
                    .rewind()
                    .and_then(|()| log.take(4000).read_to_end(&mut printed));
                let printed = String::from_utf8_lossy(&printed);
                return Err(Error::Load(
                    format!("while its code was loading, {}\n{printed}", death(status))
                        .trim()
                        .into(),
                ));
            }
        }
        let mut reader = Reader::new(process.channel.answer());
        let mut description = || {
            reader
                .blob()
                .filter(|text| !text.is_empty())
                .map(|text| String::from_utf8_lossy(text).into())
        };
        process.descriptions = [description(), description()];
        for (side, description) in launch.sides.iter().zip(&process.descriptions) {
            if let (Some(Hosted::Native { function, .. }), None) = (side, description) {
                return Err(Error::NotInBuild {
                    function: function.clone(),
                });
            }
        }
        Ok(process)
    }

    /// Whether a request can be sent. If not, the host has ended and must be started again.
    pub fn is_ready(&mut self) -> Result<bool> {
        while self.server.is_none() {
            match self.listen_for(LOAD_LIMIT)? {
                Heard::Signal(Signal::Ready, id) => self.server = Pid::from_raw(id),
                Heard::Signal(..) => {}
                Heard::Nothing | Heard::End => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Ends the process that serves, and with it whatever state the user's code has built up.
    pub fn retire_server(&mut self) -> Result<()> {
        if let Some(server) = self.server.take() {
            let _ = rustix::process::kill_process(server, rustix::process::Signal::KILL);
            while matches!(self.listen_for(LOAD_LIMIT)?, Heard::Signal(signal, _) if signal != Signal::Died)
            {
            }
        }
        Ok(())
    }

    /// The channel holds what was answered, also after a fatality. Past the deadline no more inputs begin.
    pub fn exchange(
        &mut self,
        request: [&[u8]; 2],
        limits: Limits,
        deadline: Option<Instant>,
    ) -> Result<Option<Fatality>> {
        let header = self.channel.header();
        for field in [
            &header.request_length,
            &header.answer_length,
            &header.done,
            &header.stop,
        ] {
            field.store(0, Relaxed);
        }
        header.work.store(0, Relaxed);
        header.running.store(NOBODY, Relaxed);
        request
            .iter()
            .for_each(|part| self.channel.extend_request(part));
        // A worker that is gone shows in the next read.
        let _ = self.socket.write_all(&[0]);
        let (mut place, mut since) = (
            Place {
                done: 0,
                running: NOBODY,
            },
            Instant::now(),
        );
        loop {
            let heard = self.listen(GLANCE.min(limits.time / 2))?;
            let now = self.place();
            // Between calls, the time is not the user's.
            let allowed = if now.running == NOBODY {
                LOAD_LIMIT
            } else {
                limits.time
            };
            let (kind, message) = match heard {
                Heard::Signal(Signal::Done, _) => return Ok(None),
                Heard::Signal(Signal::Refused, _) => return Err(self.refusal()),
                Heard::Signal(_, status) => {
                    self.server = None;
                    (FailureKind::Crash, death(ExitStatus::from_raw(status)))
                }
                Heard::End => {
                    self.server = None;
                    (
                        FailureKind::Crash,
                        death(self.host.0.wait().context(|| "cannot wait for a worker")?),
                    )
                }
                Heard::Nothing
                    if self
                        .server
                        .is_some_and(|server| memory_mb(server) > limits.memory_mb) =>
                {
                    (
                        FailureKind::Memory,
                        format!("it used over {} MB", limits.memory_mb),
                    )
                }
                Heard::Nothing if now == place && since.elapsed() > allowed => (
                    FailureKind::Timeout,
                    format!("it ran for over {} s", limits.time.as_secs_f64()),
                ),
                Heard::Nothing => {
                    if now != place {
                        (place, since) = (now, Instant::now());
                    }
                    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                        self.channel.header().stop.store(1, Relaxed);
                    }
                    continue;
                }
            };
            self.retire_server()?;
            // It may have moved on between the look and the kill: then nothing is known against any input.
            let culprit = if self.place() == now {
                now.running
            } else {
                NOBODY
            };
            return Ok(Some(Fatality {
                culprit,
                outcome: Outcome::failed(kind, message),
            }));
        }
    }

    fn place(&self) -> Place {
        let header = self.channel.header();
        Place {
            done: header.done.load(Acquire),
            running: header.running.load(Relaxed),
        }
    }

    fn refusal(&self) -> Error {
        Error::Load(String::from_utf8_lossy(self.channel.answer()).into_owned())
    }

    fn listen_for(&mut self, limit: Duration) -> Result<Heard> {
        let start = Instant::now();
        loop {
            match self.listen(GLANCE)? {
                Heard::Nothing if start.elapsed() < limit => {}
                heard => return Ok(heard),
            }
        }
    }

    fn listen(&mut self, patience: Duration) -> Result<Heard> {
        self.control.check()?;
        let patience = Timespec::try_from(patience).unwrap_or_default();
        if !matches!(
            rustix::event::poll(
                &mut [PollFd::new(&self.socket, PollFlags::IN)],
                Some(&patience)
            ),
            Ok(1)
        ) {
            return Ok(Heard::Nothing);
        }
        let mut message = [0; 5];
        if self.socket.read_exact(&mut message).is_err() {
            return Ok(Heard::End);
        }
        let [kind, number @ ..] = message;
        let signal = [Signal::Ready, Signal::Done, Signal::Refused, Signal::Died]
            .get(usize::from(kind))
            .copied();
        Ok(signal.map_or(Heard::End, |signal| {
            Heard::Signal(signal, i32::from_le_bytes(number))
        }))
    }
}

impl Drop for Process {
    /// The host must reap the process that served, or its CPU time would be missing from what `time` shows.
    fn drop(&mut self) {
        self.control = Control::default();
        let _ = self.retire_server();
    }
}

fn set_up(launch: &Launch) -> Vec<u8> {
    let mut out = Vec::new();
    for side in &launch.sides {
        let (kind, path, spec): (_, &[u8], &str) = match side {
            None => (hosted::NONE, b"", ""),
            Some(Hosted::Native { library, function }) => {
                (hosted::NATIVE, library.as_os_str().as_bytes(), function)
            }
            Some(Hosted::Interpreted { spec }) => (hosted::INTERPRETED, b"", spec),
        };
        out.push(kind);
        out.put_blob(path);
        out.put_blob(spec.as_bytes());
    }
    out.put_blob(launch.expressions.as_deref().unwrap_or_default().as_bytes());
    out
}

fn death(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("the process exited with status {code}"),
        (_, Some(libc::SIGSEGV | libc::SIGABRT)) => {
            format!("the process died ({status}), as it does when the stack overflows")
        }
        _ => format!("the process died ({status})"),
    }
}

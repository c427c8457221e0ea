//! Drives one fork server: starts it, hands it a request, and watches its time and memory until it
//! answers. `twinfuzz_executor::fork_server` is the other end, and has a picture of the exchange.

use super::launch::{Hosted, Launch, Limits, Program};
use super::native_host;
use super::sanitizer::{Farewell, LastWords};
use crate::log::{StderrLines, WorkerLog};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use tracing::debug;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::linux::{self, ChildGuard, Interest, Pipe, ProcessId};
use twinfuzz_executor::channel::{self, Notice, Running, SupervisorEnd};
use twinfuzz_value::{Failure, FailureKind};
use twinfuzz_wire::Reader;

/// How long a worker may take over anything but a call, such as loading the code.
const LOAD_LIMIT: Duration = Duration::from_secs(120);
/// How often a busy worker's time and memory are checked.
const TICK: Duration = Duration::from_millis(10);
/// How often to look whether a host that has hung up has ended.
const EXIT_TICK: Duration = Duration::from_millis(1);
/// How many bytes of stderr the message about a failed load quotes.
const MAX_QUOTED_BYTES: usize = 4000;

/// The end of a request that the serving process did not live through. It may have died by itself,
/// or been killed for its time or memory.
pub struct Crash {
    /// Whose code was running. With [`Running::Nobody`], no input is to blame.
    pub culprit: Running,
    pub failure: Failure,
}

pub struct ForkServer {
    pub channel: SupervisorEnd,
    /// What each hosted side said of itself.
    pub descriptions: [Option<String>; 2],
    /// The process that loaded the code.
    host: ChildGuard,
    /// The process that serves requests, once it has said so. It is the host's child, or the host
    /// itself if that cannot fork.
    child: Option<ProcessId>,
    socket: UnixStream,
    stderr: Stderr,
    /// It is set if a side has a sanitizer.
    last_words: Option<LastWords>,
    log: WorkerLog,
    control: Control,
}

/// How a wait for the worker ended.
enum Event {
    Notice(Notice),
    Silence,
    /// The socket is closed, so the host has ended.
    Hangup,
}

/// The stderr of the host and of all its children.
struct Stderr {
    pipe: Pipe,
    lines: StderrLines,
    /// The first bytes, to explain a host that dies while it loads.
    beginning: Vec<u8>,
    buffer: Vec<u8>,
}

impl Stderr {
    fn read(&mut self) {
        let bytes = self.pipe.read(&mut self.buffer);
        let room = MAX_QUOTED_BYTES - self.beginning.len();
        self.beginning
            .extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.lines.push(bytes);
    }
}

impl ForkServer {
    /// Starts a host, and waits until it has loaded the code.
    pub fn start(launch: &Launch, log: &WorkerLog, control: &Control) -> Result<Self> {
        let start = Instant::now();
        let mut command = launch
            .host
            .as_ref()
            .map_or_else(native_host::command, Program::command);
        if let Some(sandbox) = &control.sandbox {
            sandbox.confine(&mut command)?;
        }
        let mut server =
            Self::spawn(command, launch, log, control).context(|| "cannot start a worker")?;
        server.wait_until_loaded()?;
        server.read_descriptions(launch)?;
        debug!(
            worker = log.id(),
            pid = server.host.0.id(),
            host = ?launch.host.as_ref().map(|host| &host.path),
            elapsed = ?start.elapsed(),
            "started a worker"
        );
        Ok(server)
    }

    fn spawn(
        mut command: Command,
        launch: &Launch,
        log: &WorkerLog,
        control: &Control,
    ) -> io::Result<Self> {
        let memory = linux::shared_memory(channel::SIZE)?;
        // SAFETY: the file has that size. Only the worker gets it, and closes it before it loads
        // any of the user's code.
        let mut channel = unsafe { SupervisorEnd::map(&memory) }?;
        channel.write_request(&[&launch.setup()]);
        let (socket, far_end) = UnixStream::pair()?;
        let descriptors = format!("{},{}", memory.as_raw_fd(), far_end.as_raw_fd());
        command.env(channel::DESCRIPTORS, descriptors);
        // A pool of threads, which importing numpy would start, keeps the worker from forking.
        command.env("OPENBLAS_NUM_THREADS", "1");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let last_words = match launch.sanitizer(0).or(launch.sanitizer(1)) {
            Some(sanitizer) => Some(LastWords::attach(sanitizer, &mut command)?),
            None => None,
        };
        let mut inherited = vec![memory.as_fd(), far_end.as_fd()];
        inherited.extend(last_words.as_ref().map(LastWords::descriptor));
        let mut host = linux::spawn_with(command, &inherited)?;
        let stderr = Stderr {
            pipe: Pipe::new(host.0.stderr.take())?,
            lines: StderrLines::new(log),
            beginning: Vec::new(),
            buffer: vec![0; Pipe::CAPACITY],
        };
        Ok(Self {
            channel,
            descriptions: [None, None],
            host,
            child: None,
            socket,
            stderr,
            last_words,
            log: log.clone(),
            control: control.clone(),
        })
    }

    fn wait_until_loaded(&mut self) -> Result<()> {
        match self.listen(LOAD_LIMIT)? {
            Event::Notice(Notice::Done) => Ok(()),
            Event::Notice(_) => Err(self.refusal()),
            Event::Silence => Err(Error::Load(format!(
                "loading the code took over {LOAD_LIMIT:?}: does an import wait for something?"
            ))),
            Event::Hangup => {
                let death = describe_death(self.wait_for_host()?);
                let printed = String::from_utf8_lossy(&self.stderr.beginning);
                let message = format!("while its code was loading, {death}\n{printed}");
                Err(Error::Load(message.trim().into()))
            }
        }
    }

    fn read_descriptions(&mut self, launch: &Launch) -> Result<()> {
        let answer = self.channel.answer();
        let mut reader = Reader::new(&answer);
        for (side, description) in launch.sides.iter().zip(&mut self.descriptions) {
            let text = reader.blob().unwrap_or_default();
            if !text.is_empty() {
                *description = Some(String::from_utf8_lossy(text).into_owned());
            } else if let Some(Hosted::Native { function, .. }) = side {
                return Err(Error::NotInBuild {
                    function: function.clone(),
                });
            }
        }
        Ok(())
    }

    /// Waits until a process is ready for a request. Gives false if the host has ended and must be
    /// started again.
    pub fn wait_until_ready(&mut self) -> Result<bool> {
        while self.child.is_none() {
            match self.listen(LOAD_LIMIT)? {
                Event::Notice(Notice::Ready { pid }) => self.child = ProcessId::from_raw(pid),
                Event::Notice(_) => {}
                Event::Silence | Event::Hangup => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Ends the process that serves, and with it whatever state the user's code has built up.
    pub fn kill_child(&mut self) -> Result<()> {
        if let Some(child) = self.child.take() {
            child.kill();
            // The child may have sent other notices just before it died.
            while let Event::Notice(notice) = self.listen(LOAD_LIMIT)? {
                if matches!(notice, Notice::Died { .. }) {
                    break;
                }
            }
        }
        self.stderr.lines.end_line();
        Ok(())
    }

    /// Sends a request and waits for its end. The channel then holds what was answered, also after
    /// a crash. Past the deadline no more inputs begin.
    pub fn exchange(
        &mut self,
        request: &[&[u8]],
        limits: Limits,
        deadline: Option<Instant>,
    ) -> Result<Option<Crash>> {
        self.channel.write_request(request);
        if self.log.is_full() {
            self.channel.mute_stderr();
        }
        let mut last_position = self.channel.position();
        let mut last_moved = Instant::now();
        // This is the doorbell. If the worker is gone, the next read shows it.
        let _ = self.socket.write_all(&[0]);
        loop {
            let event = self.listen(TICK.min(limits.time / 2))?;
            let position = self.channel.position();
            if position != last_position {
                last_position = position;
                last_moved = Instant::now();
            }
            let mut failure = match event {
                Event::Notice(Notice::Done) => return Ok(None),
                Event::Notice(Notice::Refused) => return Err(self.refusal()),
                Event::Notice(Notice::Died { status }) => {
                    self.note_death(linux::exit_status(status))
                }
                Event::Notice(Notice::Ready { .. }) => {
                    return Err(Error::Protocol(
                        "a worker became ready in the middle of a request".into(),
                    ));
                }
                Event::Hangup => {
                    let status = self.wait_for_host()?;
                    self.note_death(status)
                }
                Event::Silence => match self.passed_limit(position.running, last_moved, limits) {
                    Some(failure) => failure,
                    None => {
                        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                            self.channel.stop_batch();
                        }
                        continue;
                    }
                },
            };
            self.kill_child()?;
            // If it moved on between the look and the kill, nothing is known against any input.
            let has_moved = self.channel.position() != position;
            let mut culprit = if has_moved {
                Running::Nobody
            } else {
                position.running
            };
            match self.last_words.as_ref().and_then(LastWords::take) {
                Some(Farewell::Failed(own)) => failure = own,
                Some(Farewell::Retired) => culprit = Running::Nobody,
                None => {}
            }
            self.log.failure(&failure, culprit);
            return Ok(Some(Crash { culprit, failure }));
        }
    }

    /// The failure of a call that has been running since `start`, if it has passed a limit.
    fn passed_limit(&self, running: Running, start: Instant, limits: Limits) -> Option<Failure> {
        if self
            .child
            .is_some_and(|child| child.memory_mb() > limits.memory_mb)
        {
            let message = format!("it used over {} MB", limits.memory_mb);
            return Some(Failure::new(FailureKind::Memory, message));
        }
        // Between calls, the time is not the user's.
        let allowed = if running == Running::Nobody {
            LOAD_LIMIT
        } else {
            limits.time
        };
        if start.elapsed() > allowed {
            let message = format!("it ran for over {} s", limits.time.as_secs_f64());
            return Some(Failure::new(FailureKind::Timeout, message));
        }
        None
    }

    /// Forgets the process that served, whose id another may now get, and words its death.
    fn note_death(&mut self, status: ExitStatus) -> Failure {
        self.child = None;
        Failure::new(FailureKind::Crash, describe_death(status))
    }

    /// Waits for a host that has hung up. Its stderr is read meanwhile, or it could block on its
    /// last words.
    fn wait_for_host(&mut self) -> Result<ExitStatus> {
        loop {
            let status = self
                .host
                .0
                .try_wait()
                .context(|| "cannot wait for a worker")?;
            self.stderr.read();
            if let Some(status) = status {
                return Ok(status);
            }
            self.control.check()?;
            linux::poll([(self.stderr.pipe.descriptor(), Interest::Read)], EXIT_TICK);
        }
    }

    fn refusal(&self) -> Error {
        Error::Load(String::from_utf8_lossy(&self.channel.answer()).into_owned())
    }

    /// Waits up to `limit` for a notice. Meanwhile it reads stderr, so that a full pipe never
    /// blocks the user's code.
    fn listen(&mut self, limit: Duration) -> Result<Event> {
        let start = Instant::now();
        loop {
            self.control.check()?;
            let streams = [
                (Some(self.socket.as_fd()), Interest::Read),
                (self.stderr.pipe.descriptor(), Interest::Read),
            ];
            let timeout = TICK.min(limit.saturating_sub(start.elapsed()));
            let [has_notice, has_printed] = linux::poll(streams, timeout);
            if has_printed {
                self.stderr.read();
            }
            if has_notice {
                return Ok(self.read_notice().map_or(Event::Hangup, Event::Notice));
            }
            if start.elapsed() >= limit {
                return Ok(Event::Silence);
            }
        }
    }

    fn read_notice(&mut self) -> Option<Notice> {
        let mut bytes = [0; Notice::BYTES];
        self.socket.read_exact(&mut bytes).ok()?;
        Notice::decode(bytes)
    }
}

impl Drop for ForkServer {
    /// The host must reap the process that served, or its CPU time would be missing from what
    /// `time` shows. That holds for a cancelled run too.
    fn drop(&mut self) {
        self.control = Control::default();
        let _ = self.kill_child();
    }
}

fn describe_death(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("the process exited with status {code}"),
        None if linux::may_be_stack_overflow(status) => {
            format!("the process died ({status}), as it does when the stack overflows")
        }
        None => format!("the process died ({status})"),
    }
}

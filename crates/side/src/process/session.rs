//! One life of a server's process: feeds it and reads it without blocking, and watches its time and
//! memory.

use super::answer::{self, Answer, excerpt};
use super::frames;
use super::pipes::Pipes;
use super::request::{self, Exchange};
use super::server::{Protocol, Server};
use crate::log::WorkerLog;
use crate::worker::Limits;
use std::process::ExitStatus;
use std::time::{Duration, Instant};
use tracing::debug;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_value::{Failure, FailureKind};
use twinfuzz_wire::MAX_BYTES;
use twinfuzz_wire::call::Call;

/// What a driver prints once it has loaded the user's code.
const GREETING: &[u8] = b"ready";
/// The greeting of a driver, or the first line of a command, that takes the options of a call.
const GREETING_WITH_OPTIONS: &[u8] = b"ready options";

/// How long a process may take until it reads its first input.
const START_UP_LIMIT: Duration = Duration::from_secs(30);
/// How often a busy process's time and memory are checked.
const TICK: Duration = Duration::from_millis(10);
/// The first values of [`Profile::flush_wait`] and [`Profile::warm_up`].
const COMMAND_FLUSH_WAIT: Duration = Duration::from_millis(500);
const COMMAND_WARM_UP: Duration = Duration::from_secs(5);
const DRIVER_WARM_UP: Duration = Duration::from_secs(1);
/// Once a first answer has been timed, later ones get twice that time and this much more.
const WARM_UP_MARGIN: Duration = Duration::from_millis(500);
/// Each time that a command answers only when its stdin is closed, the wait is divided by this.
const FLUSH_WAIT_DIVISOR: u32 = 8;

/// What has been learnt about a server, over all its sessions.
pub struct Profile {
    /// Whether it has declared that it takes the options of a call.
    pub takes_options: bool,
    /// How long to wait for answers before closing its stdin, which makes a buffering command write
    /// them. It is `None` once the server has answered without that.
    flush_wait: Option<Duration>,
    /// What the first call of a session gets beyond the limit, for late imports and just-in-time
    /// compilers.
    warm_up: Duration,
}

impl Profile {
    pub fn new(protocol: Protocol) -> Self {
        let (flush_wait, warm_up) = match protocol {
            Protocol::Json => (Some(COMMAND_FLUSH_WAIT), COMMAND_WARM_UP),
            Protocol::Tokens | Protocol::Frames => (None, DRIVER_WARM_UP),
        };
        Self {
            takes_options: false,
            flush_wait,
            warm_up,
        }
    }
}

/// Why an exchange ended. Only after `Answered` can the session go on.
pub enum End {
    /// Every input has its answer.
    Answered,
    Deadline,
    /// The process crashed or passed a limit before its next answer came.
    Failed(Failure),
    /// A command declared that it takes options only after the inputs had been sent without them.
    SentWithoutOptions,
}

pub struct Session {
    pipes: Pipes,
    protocol: Protocol,
    /// What messages call the server.
    name: String,
    control: Control,
    /// The memory that the process held when it had started up, which its calls are not charged
    /// for. It is `None` until then.
    baseline_mb: Option<u64>,
    has_printed: bool,
    has_answered: bool,
}

impl Session {
    /// Starts the process, and waits for its greeting if it is a driver.
    pub fn start(
        server: &Server,
        profile: &mut Profile,
        log: &WorkerLog,
        control: &Control,
    ) -> Result<Self> {
        let start = Instant::now();
        let name = server.name();
        let pipes =
            Pipes::start(server, log, control).context(|| format!("cannot start {name}"))?;
        let mut session = Self {
            pipes,
            protocol: server.protocol,
            name,
            control: control.clone(),
            baseline_mb: None,
            has_printed: false,
            has_answered: false,
        };
        if server.protocol != Protocol::Json {
            session.wait_for_greeting(profile)?;
        }
        debug!(
            worker = log.id(),
            pid = session.pipes.pid(),
            program = %server.program.path.display(),
            elapsed = ?start.elapsed(),
            "started a side's process"
        );
        Ok(session)
    }

    /// Skips the lines before the greeting, which the user's code printed while it was loading.
    fn wait_for_greeting(&mut self, profile: &mut Profile) -> Result<()> {
        let start = Instant::now();
        loop {
            self.control.check()?;
            let exit = self.pipes.exit_status();
            self.pipes.receive(TICK);
            while let Some(line) = self.pipes.next_line() {
                if line == GREETING || line == GREETING_WITH_OPTIONS {
                    profile.takes_options = line == GREETING_WITH_OPTIONS;
                    self.baseline_mb = Some(self.pipes.memory_mb());
                    return Ok(());
                }
            }
            self.check_start_up(start, exit)?;
        }
    }

    /// Whether more inputs can be sent.
    pub fn is_open(&self) -> bool {
        self.pipes.is_stdin_open()
    }

    /// Sends the inputs, and collects answers until all have come or something else ends the wait.
    pub fn exchange(
        &mut self,
        exchange: &Exchange<'_>,
        profile: &mut Profile,
    ) -> Result<(Vec<Answer>, End)> {
        self.pipes.receive(Duration::ZERO);
        self.refuse_surplus_line(profile)?;
        let options = request::options(exchange.call);
        let withholds_options = options.is_some() && !profile.takes_options;
        let options = if withholds_options {
            None
        } else {
            options.as_deref()
        };
        let text = request::all(self.protocol, exchange, options);
        let mut unsent = &text[..];
        let mut answers = Vec::with_capacity(exchange.inputs.len());
        let mut clock = Clock::start();
        let end = loop {
            // The status is taken before reading, so that a dying process's last words are not
            // missed.
            let exit = self.pipes.exit_status();
            let has_output = self.pipes.pump(&mut unsent, TICK);
            let has_new_answers = self.collect(exchange, &mut answers, profile)?;
            if withholds_options && profile.takes_options {
                break End::SentWithoutOptions;
            }
            if self.baseline_mb.is_none() {
                // A command need not greet, so its start-up ends when it first reads.
                let has_read = self.pipes.unread_bytes() < text.len() - unsent.len();
                if has_read || has_new_answers {
                    self.baseline_mb = Some(self.pipes.memory_mb());
                    clock.call_began = Instant::now();
                } else if self.pipes.unfinished_bytes() <= MAX_BYTES {
                    self.control.check()?;
                    self.check_start_up(clock.sent, exit)?;
                    continue;
                }
            }
            if has_new_answers {
                self.note_answers(&mut clock, profile);
            }
            if answers.len() == exchange.inputs.len() {
                self.refuse_surplus_line(profile)?;
                self.learn_flush_wait(profile);
                break End::Answered;
            }
            // While output still comes, an ended process may have more answers in the pipe.
            let exit = if has_output { None } else { exit };
            if let Some(failure) = self.failure(exit, exchange.limits, &mut clock, profile)? {
                break End::Failed(failure);
            }
            if unsent.is_empty() {
                self.force_flush_if_due(exchange.limits, &clock, profile);
            }
            // A call that is under way gets its whole limit, or a hang near the deadline would go
            // unseen.
            if has_new_answers
                && exchange
                    .deadline
                    .is_some_and(|deadline| Instant::now() >= deadline)
            {
                break End::Deadline;
            }
        };
        Ok((answers, end))
    }

    /// Reads the lines that have come, as answers to the first inputs that have none. Tells whether
    /// there were any.
    fn collect(
        &mut self,
        exchange: &Exchange<'_>,
        answers: &mut Vec<Answer>,
        profile: &mut Profile,
    ) -> Result<bool> {
        let Exchange {
            inputs,
            call,
            parameters,
            ..
        } = *exchange;
        let before = answers.len();
        let watched = Call::watched(call.watch, parameters).map(|(_, name)| name.clone());
        let watched = Vec::from_iter(watched);
        while let Some(input) = inputs.get(answers.len())
            && let Some(line) = self.next_line(profile)
        {
            answers.push(match self.protocol {
                Protocol::Json => answer::from_command(&line, &self.name, input, call, parameters)?,
                Protocol::Tokens => answer::from_driver(&line, call, parameters)?,
                Protocol::Frames => frames::read_answer(&line, call, &watched)?,
            });
        }
        Ok(answers.len() > before)
    }

    /// The next line, past the greeting that a command may begin with.
    fn next_line(&mut self, profile: &mut Profile) -> Option<Vec<u8>> {
        let line = self.pipes.next_line()?;
        let is_first = !self.has_printed;
        self.has_printed = true;
        if is_first && self.protocol == Protocol::Json && line == GREETING_WITH_OPTIONS {
            profile.takes_options = true;
            return self.pipes.next_line();
        }
        Some(line)
    }

    fn note_answers(&mut self, clock: &mut Clock, profile: &mut Profile) {
        clock.call_began = Instant::now();
        if !self.has_answered {
            self.has_answered = true;
            profile.warm_up = profile
                .warm_up
                .min(2 * clock.sent.elapsed() + WARM_UP_MARGIN);
        }
    }

    /// How long the call that is under way may take.
    fn time_allowed(&self, limits: Limits, profile: &Profile) -> Duration {
        if self.has_answered {
            limits.time
        } else {
            limits.time + profile.warm_up
        }
    }

    /// Closes the stdin of a command that has all its inputs and may be holding answers back. That
    /// happens well before the silence would count as a timeout.
    fn force_flush_if_due(&mut self, limits: Limits, clock: &Clock, profile: &Profile) {
        if let Some(wait) = profile.flush_wait
            && clock.call_began.elapsed() >= wait.min(self.time_allowed(limits, profile) / 2)
        {
            self.pipes.close_stdin();
        }
    }

    /// Either the server answered with its stdin open, or it will need it closed again and gets
    /// that sooner.
    fn learn_flush_wait(&self, profile: &mut Profile) {
        if self.is_open() {
            profile.flush_wait = None;
        } else if let Some(wait) = &mut profile.flush_wait {
            *wait /= FLUSH_WAIT_DIVISOR;
        }
    }

    /// Why the next answer will not come, if that is known by now.
    fn failure(
        &self,
        exit: Option<ExitStatus>,
        limits: Limits,
        clock: &mut Clock,
        profile: &Profile,
    ) -> Result<Option<Failure>> {
        let failed = |kind, message: String| Ok(Some(Failure::new(kind, message)));
        if self.pipes.unfinished_bytes() > MAX_BYTES {
            let message = format!("its answer is longer than {} MB", MAX_BYTES >> 20);
            return failed(FailureKind::Memory, message);
        }
        if let Some(exit) = exit {
            let message = format!(
                "it ended ({exit}) without an answer{}",
                self.pipes.quoted_stderr()
            );
            return failed(FailureKind::Crash, message);
        }
        if clock.call_began.elapsed() > self.time_allowed(limits, profile) {
            let message = format!("no answer in {} s", limits.time.as_secs_f64());
            return failed(FailureKind::Timeout, message);
        }
        if clock.memory_checked.elapsed() >= TICK {
            clock.memory_checked = Instant::now();
            self.control.check()?;
            let allowed_mb = limits
                .memory_mb
                .saturating_add(self.baseline_mb.unwrap_or(0));
            if self.pipes.memory_mb() > allowed_mb {
                let message = format!("it took more than {} MB", limits.memory_mb);
                return failed(FailureKind::Memory, message);
            }
        }
        Ok(None)
    }

    /// Fails if a process that has yet to read an input has ended or taken too long.
    fn check_start_up(&self, start: Instant, exit: Option<ExitStatus>) -> Result<()> {
        let problem = match exit {
            Some(exit) => format!("ended ({exit}) before it read an input"),
            None if start.elapsed() > START_UP_LIMIT => {
                format!("read no input in {} s", START_UP_LIMIT.as_secs())
            }
            None => return Ok(()),
        };
        let stderr = self.pipes.quoted_stderr();
        Err(Error::Protocol(format!("{} {problem}{stderr}", self.name)))
    }

    /// Fails if a line has come while no input is waiting for one. It would shift every later
    /// answer.
    fn refuse_surplus_line(&mut self, profile: &mut Profile) -> Result<()> {
        let Some(line) = self.next_line(profile) else {
            return Ok(());
        };
        Err(Error::Protocol(format!(
            "{} printed a line that answers no input: {}\nIt must print one line for each input, \
             and anything else to stderr.",
            self.name,
            excerpt(&line)
        )))
    }
}

/// The moments of one exchange that its limits are measured from.
struct Clock {
    /// When it began to send the inputs.
    sent: Instant,
    /// When the latest answer came or the start-up ended, which is when the next call is taken to
    /// begin.
    call_began: Instant,
    memory_checked: Instant,
}

impl Clock {
    fn start() -> Self {
        let now = Instant::now();
        Self {
            sent: now,
            call_began: now,
            memory_checked: now,
        }
    }
}

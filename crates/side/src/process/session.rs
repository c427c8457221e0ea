//! One life of a side's process: feeds it and reads it without blocking, and watches its time and memory.

use super::answer;
use super::answer::{Answer, Watched, excerpt};
use super::pipes::Pipes;
use super::{Protocol, Server, tokens};
use crate::worker::Limits;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_value::{FailureKind, Outcome, Value};
use twinfuzz_wire::MAX_BYTES;

/// How long a process may take until it reads its first input.
const START_UP: Duration = Duration::from_secs(30);
/// What a driver prints once it has loaded the user's code.
const GREETING: &[u8] = b"ready";
const TICK: Duration = Duration::from_millis(10);

/// What has been learnt about a program, over all its lives.
pub struct Habits {
    /// How long to wait for answers before closing its input, which makes a buffering command write them.
    /// `None` once it has shown that it needs no such push.
    patience: Option<Duration>,
    /// What the first call of a life gets beyond the limit, for late imports and just-in-time compilers.
    warm_up: Duration,
}

impl Habits {
    pub fn new(protocol: Protocol) -> Self {
        match protocol {
            Protocol::Json => Self {
                patience: Some(Duration::from_millis(500)),
                warm_up: Duration::from_secs(5),
            },
            Protocol::Tokens => Self {
                patience: None,
                warm_up: Duration::from_secs(1),
            },
        }
    }
}

pub enum Ending {
    Answered,
    Deadline,
    /// Before the next answer came.
    Failed(Outcome),
}

pub struct Session {
    pipes: Pipes,
    protocol: Protocol,
    /// What messages call it.
    name: String,
    control: Control,
    /// The memory that it held when it began to read; `None` until then.
    baseline_mb: Option<u64>,
    has_answered: bool,
}

impl Session {
    pub fn start(server: &Server, control: &Control) -> Result<Self> {
        let (program, protocol) = (&server.program, server.protocol);
        let words = std::iter::once(program.path.as_os_str())
            .chain(program.arguments.iter().map(AsRef::as_ref));
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        let name = match protocol {
            Protocol::Json => format!("the command `{}`", words.join(" ")),
            Protocol::Tokens => words[0].to_string(),
        };
        let pipes = Pipes::start(program).context(|| format!("cannot start {name}"))?;
        let mut session = Self {
            pipes,
            protocol,
            name,
            control: control.clone(),
            baseline_mb: None,
            has_answered: false,
        };
        let start = Instant::now();
        while protocol == Protocol::Tokens && session.baseline_mb.is_none() {
            control.check()?;
            let ended = session.pipes.ending();
            session.pipes.pump(&mut &[][..], TICK);
            if std::iter::from_fn(|| session.pipes.line()).any(|line| line == GREETING) {
                session.baseline_mb = Some(session.pipes.memory_mb());
            } else {
                session.check_start_up(start, ended)?;
            }
        }
        Ok(session)
    }

    pub fn is_open(&self) -> bool {
        self.pipes.is_open()
    }

    /// Sends `inputs`, and collects answers until all have come or something else ends the wait.
    pub fn exchange(
        &mut self,
        inputs: &[Value],
        watched: &[Watched],
        limits: Limits,
        deadline: Option<Instant>,
        habits: &mut Habits,
    ) -> Result<(Vec<Answer>, Ending)> {
        self.pipes.pump(&mut &[][..], Duration::ZERO);
        self.refuse_more()?;
        let write = if self.protocol == Protocol::Tokens {
            tokens::write
        } else {
            Value::to_json
        };
        let text: String = inputs.iter().map(|input| write(input) + "\n").collect();
        let mut unsent = text.as_bytes();
        let mut answers = Vec::with_capacity(inputs.len());
        let start = Instant::now();
        let (mut progress, mut checked) = (start, start);
        let ending = loop {
            // Asked before reading, so that its last words are not missed.
            let ended = self.pipes.ending();
            let busy = self.pipes.pump(&mut unsent, TICK);
            let before = answers.len();
            self.collect(inputs, watched, &mut answers)?;
            let now = Instant::now();
            if self.baseline_mb.is_none() {
                // A command does not greet: its start-up ends when it first reads.
                if !answers.is_empty() || self.pipes.unread() < text.len() - unsent.len() {
                    (self.baseline_mb, progress) = (Some(self.pipes.memory_mb()), now);
                } else if self.pipes.pending() <= MAX_BYTES {
                    self.control.check()?;
                    self.check_start_up(start, ended)?;
                    continue;
                }
            }
            if answers.len() > before {
                if !std::mem::replace(&mut self.has_answered, true) {
                    habits.warm_up = habits
                        .warm_up
                        .min(2 * (now - start) + Duration::from_millis(500));
                }
                progress = now;
            }
            if answers.len() == inputs.len() {
                self.refuse_more()?;
                // Either it answered unpushed, or it will need the push again and is given it sooner.
                habits.patience = habits
                    .patience
                    .filter(|_| !self.is_open())
                    .map(|patience| patience / 8);
                break Ending::Answered;
            }
            if self.pipes.pending() > MAX_BYTES {
                let message = format!("its answer is longer than {} MB", MAX_BYTES >> 20);
                break Ending::Failed(Outcome::failed(FailureKind::Memory, message));
            }
            if let Some(ended) = ended.filter(|_| !busy) {
                let message = format!(
                    "it ended ({ended}) without an answer{}",
                    self.pipes.complaint()
                );
                break Ending::Failed(Outcome::failed(FailureKind::Crash, message));
            }
            let allowed = limits.time
                + if self.has_answered {
                    Duration::ZERO
                } else {
                    habits.warm_up
                };
            if unsent.is_empty()
                && habits
                    .patience
                    .is_some_and(|wait| now - progress >= wait.min(allowed / 2))
            {
                self.pipes.close();
            }
            if now - progress > allowed {
                let message = format!("no answer in {} s", limits.time.as_secs_f64());
                break Ending::Failed(Outcome::failed(FailureKind::Timeout, message));
            }
            if now - checked >= TICK {
                checked = now;
                self.control.check()?;
                if self.pipes.memory_mb()
                    > limits
                        .memory_mb
                        .saturating_add(self.baseline_mb.unwrap_or(0))
                {
                    let message = format!("it took more than {} MB", limits.memory_mb);
                    break Ending::Failed(Outcome::failed(FailureKind::Memory, message));
                }
            }
            // A call that is under way gets its whole limit, or a hang near the deadline would go unseen.
            if answers.len() > before && deadline.is_some_and(|deadline| now >= deadline) {
                break Ending::Deadline;
            }
        };
        Ok((answers, ending))
    }

    /// Reads the lines that have come, as answers to the first of `inputs` that have none.
    fn collect(
        &mut self,
        inputs: &[Value],
        watched: &[Watched],
        answers: &mut Vec<Answer>,
    ) -> Result<()> {
        while let Some(input) = inputs.get(answers.len())
            && let Some(line) = self.pipes.line()
        {
            answers.push(match self.protocol {
                Protocol::Json => Some(answer::from_command(&line, &self.name, input, watched)?),
                Protocol::Tokens => answer::from_driver(&line, watched)?,
            });
        }
        Ok(())
    }

    fn check_start_up(&self, start: Instant, ended: Option<String>) -> Result<()> {
        let what = match ended {
            Some(ended) => format!("ended ({ended}) before it read an input"),
            None if start.elapsed() > START_UP => {
                format!("read no input in {} s", START_UP.as_secs())
            }
            None => return Ok(()),
        };
        Err(Error::Protocol(format!(
            "{} {what}{}",
            self.name,
            self.pipes.complaint()
        )))
    }

    fn refuse_more(&mut self) -> Result<()> {
        let Some(line) = self.pipes.line() else {
            return Ok(());
        };
        Err(Error::Protocol(format!(
            "{} printed a line that answers no input: {}\nIt must print one line for each input, and anything else \
             to stderr.",
            self.name,
            excerpt(&line)
        )))
    }
}

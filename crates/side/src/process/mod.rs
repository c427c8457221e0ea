//! The line protocol: runs a side in a process of its own, which reads one input a line and prints
//! one answer a line, in the same order. Inputs are sent ahead, without waiting for answers.
//!
//! A user's command speaks JSON, and a driver of ours speaks the typed form of `tokens.rs`:
//!
//! | line | command | driver |
//! |---|---|---|
//! | greeting | none, or `ready options` | `ready`, or `ready options` |
//! | request | `{"x":1}` | `r1 i1` |
//! | request with options | `[OPTIONS,{"x":1}]` | `OPTIONS`, a tab, `r1 i1` |
//! | answer | `{"returned":2}` | `returned i2` |
//! | answer with feedback | `{"returned":2,"feedback":FEEDBACK}` | `returned i2`, a tab, `FEEDBACK` |
//!
//! `from_driver` in `answer.rs` lists a driver's other answers, such as errors and panics.
//!
//! `OPTIONS` is `{"mutant":3,"fuel":10000,"probe":true,"trace":false}`, with the meanings of
//! [`Call`]. Only a server that greeted with `ready options` gets it, and only if one of the four
//! is set. `FEEDBACK` is the object of [`Feedback`]. With these two and an inventory, a language in
//! its own process guides the search and has mutants, as a hosted one does.
//!
//! A driver may speak the binary form of `frames.rs` in place of lines.

mod answer;
mod feedback;
mod frames;
mod pipes;
mod request;
mod server;
mod session;
#[cfg(test)]
mod tests;
mod tokens;

pub use answer::Answer;
pub use feedback::Feedback;
pub use server::{Protocol, Server};

use crate::log::WorkerLog;
use crate::worker::{Limits, Stop};
use request::Exchange;
use session::{End, Profile, Session};
use tracing::debug;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Failure, FailureKind, Value};
use twinfuzz_wire::call::Call;

/// After a crash or a hang, a driver of frames holds no answer back for this many inputs. One
/// failure tends to be followed by more, and each would otherwise have to happen twice.
const CAREFUL_INPUTS: usize = 20_000;
/// How often a driver of frames loads the code anew before it is restarted, which frees the old.
const MOST_RELOADS: usize = 200;

/// Runs inputs on a [`Server`], and starts its process again whenever that is needed.
pub struct Process {
    server: Server,
    /// The names of the parameters, for the arguments that outcomes carry.
    parameters: Vec<String>,
    profile: Profile,
    /// `None` after a process has ended, until the next input.
    session: Option<Session>,
    history: History,
    /// Whether [`Self::reset`] was called since the last run.
    wants_reset: bool,
    /// How often this session has loaded the code anew.
    reloads: usize,
    /// For how many more inputs a driver of frames must answer at once.
    careful_inputs: usize,
    log: WorkerLog,
    control: Control,
}

/// What has run since the process was last known to be fresh.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum History {
    Nothing,
    RealCode,
    Mutants,
}

/// A command crashed while the inputs `first..end` were unanswered, and none of them has yet
/// crashed it alone.
struct UnexplainedCrash {
    first: usize,
    end: usize,
    failure: Failure,
}

/// How many inputs to send at once, now and in the exchange after.
struct Window {
    size: usize,
    next_size: usize,
}

impl Window {
    fn whole(count: usize) -> Self {
        Self {
            size: count,
            next_size: count,
        }
    }

    fn grow(&mut self) {
        self.size = self.next_size;
        self.next_size = self.next_size.saturating_mul(2);
    }
}

impl Process {
    pub fn start(server: &Server, parameters: Vec<String>, control: &Control) -> Result<Self> {
        let log = WorkerLog::new();
        let mut profile = Profile::new(server.protocol);
        let session = Session::start(server, &mut profile, &log, control)?;
        Ok(Self {
            server: server.clone(),
            parameters,
            profile,
            session: Some(session),
            history: History::Nothing,
            wants_reset: false,
            reloads: 0,
            careful_inputs: 0,
            log,
            control: control.clone(),
        })
    }

    /// Makes sure that the next run shares no state with an earlier one, if either has a mutant. A
    /// restart takes too long to spend on a side that runs only its real code, while the other
    /// side's mutants are tried. A driver of frames needs no restart, and always gets a fresh state.
    pub fn reset(&mut self) {
        self.wants_reset = true;
    }

    /// Ends the process, to free its memory. The next run starts a new one.
    pub fn suspend(&mut self) {
        self.session = None;
    }

    /// Gives an answer for each input, or fewer if `stop` says so. A crash or a hang is an outcome.
    /// Here a crash costs about as much as a hang, so `stop.at_hang` stops at both.
    ///
    /// A command may hold answers back or skip one. So when it fails with several inputs sent,
    /// neither the culprit nor the answers that came can be trusted. If 6 answers of 100 came,
    /// those 6 inputs are sent again, and then 1, 2, 4… more, until one fails alone.
    pub fn run(
        &mut self,
        inputs: &[Value],
        call: &Call,
        limits: Limits,
        stop: Stop,
    ) -> Result<Vec<Answer>> {
        let mut flags = self.reset_if_wanted(call);
        let mut answers = Vec::with_capacity(inputs.len());
        let mut window = Window::whole(inputs.len());
        let mut unexplained: Option<UnexplainedCrash> = None;
        while answers.len() < inputs.len() && !stop.is_past_deadline() {
            let done = answers.len();
            let sent = &inputs[done..][..window.size.min(inputs.len() - done)];
            if self.careful_inputs > 0 {
                flags |= frames::AT_ONCE;
            }
            let (new_answers, end) = self.exchange(sent, call, flags, limits, stop)?;
            let can_blame = sent.len() == 1
                || match self.server.protocol {
                    Protocol::Json => false,
                    Protocol::Tokens => true,
                    Protocol::Frames => flags & frames::AT_ONCE != 0,
                };
            flags &= !frames::FRESH;
            self.careful_inputs = match end {
                End::Failed(_) => CAREFUL_INPUTS,
                _ => self.careful_inputs.saturating_sub(new_answers.len()),
            };
            match end {
                End::Answered => {
                    answers.extend(new_answers);
                    window.grow();
                }
                End::Deadline => answers.extend(new_answers),
                End::SentWithoutOptions => {}
                End::Failed(failure) if can_blame => {
                    answers.extend(new_answers);
                    answers.push(Answer::of_failure(failure));
                    window = Window::whole(inputs.len());
                    unexplained = None;
                    if stop.at_hang {
                        break;
                    }
                }
                End::Failed(failure) => {
                    if failure.kind == FailureKind::Crash && unexplained.is_none() {
                        let first = done + new_answers.len();
                        let end = done + sent.len();
                        unexplained = Some(UnexplainedCrash {
                            first,
                            end,
                            failure,
                        });
                    }
                    window = Window {
                        size: new_answers.len().max(1),
                        next_size: 1,
                    };
                }
            }
            // No input crashes it alone, so hidden state did. That must not pass unseen.
            if let Some(crash) = unexplained.take_if(|crash| answers.len() >= crash.end) {
                answers[crash.first] = Answer::of_failure(crash.failure);
            }
        }
        // Otherwise the real code's answers would be taken for the mutant's.
        if call.mutant != 0 && !answers.is_empty() && !self.profile.takes_options {
            let name = self.server.name();
            return Err(Error::Protocol(format!(
                "{name} has mutants, but did not greet with `ready options`"
            )));
        }
        Ok(answers)
    }

    /// Gives the flags for a driver of frames.
    fn reset_if_wanted(&mut self, call: &Call) -> u32 {
        let wants_reset = std::mem::take(&mut self.wants_reset);
        if self.server.protocol == Protocol::Frames {
            if !wants_reset || self.history == History::Nothing {
                return 0;
            }
            self.reloads += 1;
            if self.reloads > MOST_RELOADS {
                self.session = None;
            }
            return frames::FRESH;
        }
        let is_tainted = match self.history {
            History::Nothing => false,
            History::RealCode => call.mutant != 0,
            History::Mutants => true,
        };
        if wants_reset && is_tainted {
            self.session = None;
        }
        0
    }

    /// Sends inputs to the running process or to a new one, and keeps it if it can take more.
    fn exchange(
        &mut self,
        inputs: &[Value],
        call: &Call,
        flags: u32,
        limits: Limits,
        stop: Stop,
    ) -> Result<(Vec<Answer>, End)> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => {
                self.history = History::Nothing;
                self.reloads = 0;
                Session::start(&self.server, &mut self.profile, &self.log, &self.control)?
            }
        };
        let code = if call.mutant == 0 {
            History::RealCode
        } else {
            History::Mutants
        };
        self.history = self.history.max(code);
        let exchange = Exchange {
            inputs,
            call,
            parameters: &self.parameters,
            limits,
            deadline: stop.deadline,
            flags,
        };
        let (answers, end) = session.exchange(&exchange, &mut self.profile)?;
        let worker = self.log.id();
        match &end {
            End::Answered if session.is_open() => self.session = Some(session),
            End::Answered => debug!(worker, "a command answered only once its stdin was closed"),
            End::Failed(failure) => self.log.failure(failure, &self.server.program.path),
            End::SentWithoutOptions => debug!(worker, "a command takes options, so it starts anew"),
            End::Deadline => {}
        }
        Ok((answers, end))
    }
}

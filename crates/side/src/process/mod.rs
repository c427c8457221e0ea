//! Runs a side in a process of its own: one input a line in, one outcome a line out, in order.

mod answer;
mod pipes;
mod session;
mod tokens;

pub use answer::Answer;

use crate::worker::{Limits, Program, Stop};
use answer::Watched;
use session::{Ending, Habits, Session};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tempfile::TempDir;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::{FailureKind, Outcome, Value};
use twinfuzz_wire::call::Call;

/// A program that answers inputs.
#[derive(Clone, Debug)]
pub struct Server {
    pub program: Program,
    pub protocol: Protocol,
    /// The patched copy of the project that it runs in, which must last as long as it may be started.
    pub _mirror: Option<Arc<TempDir>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// A user's command: lines of JSON, which it may hold back.
    Json,
    /// One of twinfuzz's own drivers: it greets, answers at once, and speaks in typed tokens.
    Tokens,
}

pub struct Process {
    server: Server,
    limits: Limits,
    control: Control,
    habits: Habits,
    session: Option<Session>,
    watched: Vec<Watched>,
}

/// A command ended while several inputs were unanswered, and none of them has yet ended it alone.
struct Unexplained {
    first: usize,
    end: usize,
    failure: Outcome,
}

impl Process {
    pub fn start(server: &Server, limits: Limits, control: &Control) -> Result<Self> {
        let (habits, session) = (
            Habits::new(server.protocol),
            Some(Session::start(server, control)?),
        );
        Ok(Self {
            server: server.clone(),
            limits,
            control: control.clone(),
            habits,
            session,
            watched: Vec::new(),
        })
    }

    /// Keeps in later outcomes the parameters whose bit is set in `mask`, as the call left them.
    pub fn watch(&mut self, mask: u64, parameters: &[String]) {
        let watched = Call::watched(mask, parameters);
        self.watched = watched
            .map(|(position, name)| Watched {
                position,
                name: name.clone(),
            })
            .collect();
    }

    /// One answer for each input (adapted, where the side has `own_names`); fewer only if `stop` says so.
    /// A crash or a hang is an outcome. Here a crash costs about as much as a hang, so `at_hang` stops at both.
    pub fn run(
        &mut self,
        inputs: &[Value],
        time_limit: Duration,
        stop: Stop,
    ) -> Result<Vec<Answer>> {
        let Stop { deadline, at_hang } = stop;
        let limits = Limits {
            time: time_limit,
            ..self.limits
        };
        let mut outcomes = Vec::with_capacity(inputs.len());
        let (mut window, mut next_window) = (inputs.len(), inputs.len());
        let mut unexplained: Option<Unexplained> = None;
        while outcomes.len() < inputs.len()
            && deadline.is_none_or(|deadline| Instant::now() < deadline)
        {
            let done = outcomes.len();
            let sent = &inputs[done..inputs.len().min(done + window)];
            let mut session = match self.session.take() {
                Some(session) => session,
                None => Session::start(&self.server, &self.control)?,
            };
            let (answers, ending) =
                session.exchange(sent, &self.watched, limits, deadline, &mut self.habits)?;
            match ending {
                Ending::Answered => {
                    outcomes.extend(answers);
                    self.session = session.is_open().then_some(session);
                    (window, next_window) =
                        (next_window, next_window.saturating_mul(2).min(inputs.len()));
                }
                Ending::Deadline => outcomes.extend(answers),
                Ending::Failed(failure)
                    if self.server.protocol == Protocol::Tokens || sent.len() == 1 =>
                {
                    outcomes.extend(answers);
                    outcomes.push(Some(failure));
                    (window, next_window, unexplained) = (inputs.len(), inputs.len(), None);
                    if at_hang {
                        break;
                    }
                }
                // A command may have held answers back or skipped one, so neither those that came nor the
                // culprit are known. Ask again for as many as came, then for 1, 2, 4… until one fails alone.
                Ending::Failed(failure) => {
                    if failure.failure_kind() == Some(FailureKind::Crash) && unexplained.is_none() {
                        let (first, end) = (done + answers.len(), done + sent.len());
                        unexplained = Some(Unexplained {
                            first,
                            end,
                            failure,
                        });
                    }
                    (window, next_window) = (answers.len().max(1), 1);
                }
            }
            // No input does it alone, so hidden state did. That must not pass unseen.
            if let Some(crash) = unexplained.take_if(|crash| outcomes.len() >= crash.end) {
                outcomes[crash.first] = Some(crash.failure);
            }
        }
        Ok(outcomes)
    }
}

//! Shows the progress of long work on stderr, and lets Ctrl-C stop it.

use super::{exit, output};
use crate::report::{ProgressLines, StyledText, describe, visible};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Result};

const SPINNER_TICK: Duration = Duration::from_millis(100);
const TIMER_TICK: Duration = Duration::from_secs(1);
/// Wrappers such as `timeout` deliver one interrupt twice. Signals this close together count as
/// one.
const REPEATED_SIGNAL: Duration = Duration::from_millis(500);

/// The line that a terminal shows while work goes on. It is hidden if stderr is no terminal.
static STATUS: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{spinner} {prefix}{wide_msg}");
    ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
});

/// Who reads the output.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Person,
    /// It may have merged stderr into the JSON that it parses, so progress goes only to a terminal.
    Program,
}

impl Audience {
    pub fn of(json: bool) -> Self {
        if json { Self::Program } else { Self::Person }
    }
}

/// Runs `work` with its progress on stderr: one changing status on a terminal, or else a line for
/// each stage. Call it at most once.
pub fn with_progress<T>(audience: Audience, work: impl FnOnce(&Control) -> T) -> Result<T> {
    let started = Instant::now();
    let is_logged = STATUS.is_hidden() && audience == Audience::Person;
    let lines = Arc::new(Mutex::new(ProgressLines::default()));
    let shared_lines = lines.clone();
    let observer = move |progress| {
        if is_logged {
            print_line(&shared_lines, |lines| {
                lines.line(progress, started.elapsed())
            });
        } else if !STATUS.is_hidden() {
            show_status(&progress);
        }
    };
    let control = Control {
        observer: Arc::new(observer),
        ..Control::default()
    };
    cancel_on_signal(control.cancelled.clone())?;
    let result = std::thread::scope(|scope| {
        // The timer ends when the work does, which drops the sender.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while is_logged && ended.recv_timeout(TIMER_TICK) == Err(RecvTimeoutError::Timeout) {
                print_line(&lines, |lines| lines.heartbeat(started.elapsed()));
            }
        });
        work(&control)
    });
    STATUS.finish_and_clear();
    Ok(result)
}

fn print_line(
    lines: &Mutex<ProgressLines>,
    next: impl FnOnce(&mut ProgressLines) -> Option<String>,
) {
    if let Some(line) = next(&mut lines.lock().unwrap_or_else(PoisonError::into_inner)) {
        output::warn(&StyledText::of(&line));
    }
}

/// Prints to stderr from any thread. The status line is erased first, and drawn again below.
pub fn print_above_status(text: &StyledText) {
    STATUS.suspend(|| output::warn(text));
}

/// The first Ctrl-C asks the work to stop and report what it has. A later one ends the process.
fn cancel_on_signal(cancelled: Arc<AtomicBool>) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).context(|| "cannot watch for Ctrl-C")?;
    std::thread::spawn(move || {
        let mut first = None;
        for _ in &mut signals {
            cancelled.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(Instant::now).elapsed() > REPEATED_SIGNAL {
                std::process::exit(exit::INTERRUPTED.into());
            }
        }
    });
    Ok(())
}

fn show_status(progress: &Progress) {
    if let Progress::Pair { name } = progress {
        STATUS.set_message("starting");
        STATUS.set_prefix(format!("{}: ", visible(name)));
    } else {
        STATUS.set_message(visible(&describe(progress)));
    }
    STATUS.enable_steady_tick(SPINNER_TICK);
}

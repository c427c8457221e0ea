//! Shows the progress of long work on stderr, and lets Ctrl-C stop it.

use super::{exit, output};
use crate::report::{ProgressLines, StyledText, describe, visible};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Result};

const SPINNER_TICK: Duration = Duration::from_millis(100);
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
    let lines = Mutex::new(ProgressLines::default());
    let observer = move |progress| {
        if !STATUS.is_hidden() {
            show_status(&progress);
        } else if audience == Audience::Person {
            let mut lines = lines.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(line) = lines.line(&progress, started.elapsed()) {
                output::warn(&StyledText::of(&line));
            }
        }
    };
    let control = Control {
        observer: Arc::new(observer),
        ..Control::default()
    };
    cancel_on_signal(control.cancelled.clone())?;
    let result = work(&control);
    STATUS.finish_and_clear();
    Ok(result)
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

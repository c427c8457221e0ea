//! What a person sees of long work, and how they stop it.

use super::output;
use crate::report::{Log, Sheet, describe, visible};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Result};

/// Who reads the output.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Person,
    /// It may have merged stderr into the JSON that it parses, so progress goes only to a terminal.
    Program,
}

impl Reader {
    pub fn of(json: bool) -> Self {
        if json { Self::Program } else { Self::Person }
    }
}

/// Runs `work` with its progress on stderr: a status on a terminal, else a line for each stage. Ctrl-C cancels it;
/// another, later, ends the process.
pub fn watched<T>(reader: Reader, work: impl FnOnce(&Control) -> T) -> Result<T> {
    let style = ProgressStyle::with_template("{spinner} {prefix}{wide_msg}")
        .expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style);
    let (shown, log) = (bar.clone(), Mutex::new(Log::default()));
    let observer = move |progress| {
        if !shown.is_hidden() {
            show_status(&shown, &progress);
        } else if reader == Reader::Person
            && let Some(line) = log
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .line(&progress, shown.elapsed())
        {
            output::warn(&Sheet::of(&line));
        }
    };
    let control = Control {
        observer: Arc::new(observer),
        ..Control::default()
    };

    let mut signals = Signals::new([SIGINT, SIGTERM]).context(|| "cannot watch for Ctrl-C")?;
    let cancelled = control.cancelled.clone();
    std::thread::spawn(move || {
        let mut first = None;
        for _ in &mut signals {
            cancelled.store(true, Ordering::Relaxed);
            // Wrappers such as `timeout` deliver one interrupt twice.
            if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_millis(500) {
                std::process::exit(130);
            }
        }
    });

    let result = work(&control);
    bar.finish_and_clear();
    Ok(result)
}

fn show_status(bar: &ProgressBar, progress: &Progress) {
    if let Progress::Pair { name } = progress {
        bar.set_message("starting");
        bar.set_prefix(format!("{}: ", visible(name)));
    } else {
        bar.set_message(visible(&describe(progress)));
    }
    bar.enable_steady_tick(Duration::from_millis(100));
}

//! What a person sees of long work, and how they stop it.

use crate::control::{Control, Progress};
use crate::error::{Context, Result};
use crate::report::{describe, visible};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Runs `work` with its progress on stderr, if that is a terminal. Ctrl-C cancels it; another, later, ends the process.
pub fn watched<T>(work: impl FnOnce(&Control) -> T) -> Result<T> {
    let style = ProgressStyle::with_template("{spinner} {prefix}{wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style);
    let shown = bar.clone();
    let observer = move |progress| match progress {
        _ if shown.is_hidden() => {}
        Progress::Pair { name } => shown.set_prefix(format!("{}: ", visible(&name))),
        _ => {
            shown.set_message(visible(&describe(&progress)));
            shown.enable_steady_tick(Duration::from_millis(100));
        }
    };
    let control = Control { observer: Arc::new(observer), ..Control::default() };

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

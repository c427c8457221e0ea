//! Puts what a worker or a side's process prints to stderr into the log, and its crashes too.
//!
//! Each line becomes a `debug` event with the target `worker`. The user's code may print or crash
//! on each of millions of calls, so only the beginning of each worker's output is kept, and one
//! last event says that the rest was dropped.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use tracing::debug;
use twinfuzz_value::Failure;

/// How many bytes of one worker's stderr are logged.
const MAX_BYTES: usize = 64 << 10;
/// Each line counts as at least this many bytes, because its event has a time and fields too.
const MIN_LINE_BYTES: usize = 64;
/// How many of one worker's crashes and timeouts are logged.
const MAX_FAILURES: usize = 100;

/// One worker's share of the log. It lasts through restarts, so that they do not renew the limits.
#[derive(Clone)]
pub struct WorkerLog(Arc<Shared>);

struct Shared {
    id: u32,
    bytes: AtomicUsize,
    failures: AtomicUsize,
}

impl WorkerLog {
    pub fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self(Arc::new(Shared {
            id: NEXT_ID.fetch_add(1, Relaxed),
            bytes: AtomicUsize::new(0),
            failures: AtomicUsize::new(0),
        }))
    }

    /// The `worker` field of every event about this worker.
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// Whether further stderr will be dropped.
    pub fn is_full(&self) -> bool {
        self.0.bytes.load(Relaxed) >= MAX_BYTES
    }

    /// Logs a crash, a timeout or a lack of memory. `running` says whose code it was.
    pub fn failure(&self, failure: &Failure, running: impl std::fmt::Debug) {
        let worker = self.id();
        let earlier = self.0.failures.fetch_add(1, Relaxed);
        if earlier < MAX_FAILURES {
            let kind = failure.kind.word();
            debug!(worker, kind, ?running, cause = ?failure.message, "a call got no answer");
        } else if earlier == MAX_FAILURES {
            debug!(
                worker,
                "further crashes and timeouts of this worker are not logged"
            );
        }
    }

    fn line(&self, line: &[u8]) {
        let worker = self.id();
        let earlier = self
            .0
            .bytes
            .fetch_add(line.len().max(MIN_LINE_BYTES), Relaxed);
        let kept = &line[..line.len().min(MAX_BYTES.saturating_sub(earlier))];
        // The log may be shown in a terminal, which the user's code must not steer.
        let is_control = |c: char| c.is_control() && c != '\t';
        let text = String::from_utf8_lossy(kept.trim_ascii_end()).replace(is_control, "\u{fffd}");
        debug!(target: "worker", worker, "{text}");
        if self.is_full() {
            debug!(target: "worker", worker, "the rest of this worker's stderr is dropped");
        }
    }
}

/// Cuts one process's stderr into lines for a [`WorkerLog`].
pub struct StderrLines {
    log: WorkerLog,
    /// The line that is being printed.
    unfinished: Vec<u8>,
}

impl StderrLines {
    pub fn new(log: &WorkerLog) -> Self {
        Self {
            log: log.clone(),
            unfinished: Vec::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.log.is_full() {
                return;
            }
            self.unfinished.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.unfinished.len() >= MAX_BYTES {
                self.end_line();
            }
        }
    }

    /// Logs what has come of the current line, as when the process has died in the middle of it.
    pub fn end_line(&mut self) {
        if !self.unfinished.is_empty() && !self.log.is_full() {
            self.log.line(&self.unfinished);
        }
        self.unfinished.clear();
    }
}

impl Drop for StderrLines {
    fn drop(&mut self) {
        self.end_line();
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use std::sync::Mutex;
    use tracing::field::Field;
    use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

    struct Collector(Arc<Mutex<Vec<String>>>);

    impl<S: tracing::Subscriber> Layer<S> for Collector {
        fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
                if event.metadata().target() == "worker" && field.name() == "message" {
                    self.0.lock().unwrap().push(format!("{value:?}"));
                }
            });
        }
    }

    /// The messages with the target `worker` that `work` logs.
    pub(crate) fn logged(work: impl FnOnce()) -> Vec<String> {
        let messages = Arc::new(Mutex::new(Vec::new()));
        let subscriber = tracing_subscriber::registry().with(Collector(messages.clone()));
        tracing::subscriber::with_default(subscriber, work);
        messages.lock().unwrap().clone()
    }

    #[test]
    fn lines_are_joined_across_reads_and_the_last_needs_no_line_feed() {
        let messages = logged(|| {
            let mut lines = StderrLines::new(&WorkerLog::new());
            lines.push(b"one\nt");
            lines.push(b"wo\x1b\r\nthree");
        });
        assert_eq!(messages, ["one", "two\u{fffd}", "three"]);
    }

    #[test]
    fn a_flood_is_cut_off_once_for_all_restarts() {
        for flood in [b"x\n".repeat(MAX_BYTES), b"x".repeat(4 * MAX_BYTES)] {
            let messages = logged(|| {
                let log = WorkerLog::new();
                StderrLines::new(&log).push(&flood);
                StderrLines::new(&log).push(&flood);
            });
            let (last, kept) = messages.split_last().unwrap();
            assert!(last.contains("dropped"));
            assert!(kept.len() <= MAX_BYTES / MIN_LINE_BYTES && kept.concat().len() <= MAX_BYTES);
            assert!(kept.iter().all(|line| line.starts_with('x')));
        }
    }
}

//! Progress in words: one status for a terminal, or a few lines for a pipe.

use super::text::{count, grouped};
use std::collections::HashSet;
use std::time::Duration;
use twinfuzz_base::control::Progress;

/// How often a long stage shows that it is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub fn describe(progress: &Progress) -> String {
    match *progress {
        Progress::Pair { ref name } => format!("starting {name}"),
        Progress::Step(ref step) => step.clone(),
        Progress::Search {
            executions,
            seconds,
            corpus,
            differences,
        } => {
            let ran = count(executions, "input");
            let found = count(differences, "difference");
            format!(
                "searching for {seconds:.0} s: {ran}, {} kept, {found}",
                grouped(corpus)
            )
        }
        Progress::Mutants { tried, total } => format!("trying mutants: {tried} of {total}"),
    }
}

/// Thins progress out for a pipe, where no line can be overwritten.
#[derive(Default)]
pub struct ProgressLines {
    prefix: String,
    /// The stages of the current pair that have had their line.
    begun: HashSet<String>,
    last_line: Duration,
}

impl ProgressLines {
    /// A line when a stage first begins, and then one for each `HEARTBEAT` of silence. `now` counts
    /// from the start.
    pub fn line(&mut self, progress: &Progress, now: Duration) -> Option<String> {
        let stage = match progress {
            Progress::Pair { name } => {
                *self = Self {
                    prefix: format!("{name}: "),
                    ..Self::default()
                };
                return None;
            }
            Progress::Step(step) => step,
            Progress::Search { .. } => "searching for differences",
            Progress::Mutants { .. } => "trying mutants",
        };
        let text = if self.begun.insert(stage.to_owned()) {
            stage.to_owned()
        } else if now >= self.last_line + HEARTBEAT {
            describe(progress)
        } else {
            return None;
        };
        self.last_line = now;
        Some(format!("[{:>3} s] {}{text}", now.as_secs(), self.prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_has_each_stage_of_each_pair_once_and_a_heartbeat() {
        let pair = |name: &str| Progress::Pair { name: name.into() };
        let mutants = |tried| Progress::Mutants { tried, total: 9 };
        let events = [
            (0, pair("a")),
            (1, mutants(0)),
            (30, mutants(1)),
            (31, mutants(2)),
            (32, mutants(3)),
        ];
        let events = events
            .into_iter()
            .chain([(33, pair("b")), (34, mutants(0))]);
        let mut log = ProgressLines::default();
        let lines: Vec<_> = events
            .filter_map(|(at, event)| log.line(&event, Duration::from_secs(at)))
            .collect();
        assert_eq!(
            lines,
            [
                "[  1 s] a: trying mutants",
                "[ 31 s] a: trying mutants: 2 of 9",
                "[ 34 s] b: trying mutants"
            ]
        );
    }
}

//! Progress in words: one status for a terminal, or a few lines for a pipe.

use super::text::{count, grouped};
use std::collections::HashSet;
use std::time::Duration;
use twinfuzz_base::control::Progress;

/// How long a pipe goes without a line.
const HEARTBEAT: Duration = Duration::from_secs(20);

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
        Progress::Explaining { done, total } => format!("explaining survivors: {done} of {total}"),
    }
}

/// Thins progress out for a pipe, where no line can be overwritten.
#[derive(Default)]
pub struct ProgressLines {
    prefix: String,
    /// The stages that have had their line, each with its pair's prefix.
    begun: HashSet<String>,
    latest: Option<Progress>,
    last_line: Duration,
}

impl ProgressLines {
    /// A line if a stage of a pair first begins. `now` counts from the start.
    pub fn line(&mut self, progress: Progress, now: Duration) -> Option<String> {
        let stage = match &progress {
            Progress::Pair { name } => {
                self.prefix = format!("{name}: ");
                self.latest = None;
                return None;
            }
            Progress::Step(step) => Some(step.as_str()),
            Progress::Search { .. } => Some("searching for differences"),
            Progress::Mutants { .. } => Some("trying mutants"),
            Progress::Explaining { .. } => None,
        };
        let stage = stage.map(|stage| format!("{}{stage}", self.prefix));
        self.latest = Some(progress);
        let stage = stage.filter(|stage| self.begun.insert(stage.clone()))?;
        Some(self.stamped(&stage, now))
    }

    /// The latest news, if there has been no line for a while. A timer calls this, since a build or
    /// a slow call tells nothing while it lasts.
    pub fn heartbeat(&mut self, now: Duration) -> Option<String> {
        if now < self.last_line + HEARTBEAT {
            return None;
        }
        let news = self.latest.as_ref().map_or("working".into(), describe);
        Some(self.stamped(&format!("{}{news}", self.prefix), now))
    }

    fn stamped(&mut self, text: &str, now: Duration) -> String {
        self.last_line = now;
        format!("[{:>3} s] {text}", now.as_secs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_has_each_stage_of_each_pair_once_and_a_heartbeat_in_silence() {
        let pair = |name: &str| Some(Progress::Pair { name: name.into() });
        let mutants = |tried| Some(Progress::Mutants { tried, total: 9 });
        let events = [
            (0, pair("a")),
            (1, mutants(0)),
            (2, mutants(2)),
            (20, None),
            (21, None),
            (22, None),
            (33, pair("b")),
            (34, mutants(0)),
            (35, pair("a")),
            (36, mutants(3)),
        ];
        let mut log = ProgressLines::default();
        let line = |(at, event): (u64, Option<Progress>)| match event {
            Some(event) => log.line(event, Duration::from_secs(at)),
            None => log.heartbeat(Duration::from_secs(at)),
        };
        assert_eq!(
            Vec::from_iter(events.into_iter().filter_map(line)),
            [
                "[  1 s] a: trying mutants",
                "[ 21 s] a: trying mutants: 2 of 9",
                "[ 34 s] b: trying mutants"
            ]
        );
    }
}

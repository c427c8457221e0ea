//! Shares a list of mutants among several [`MutantRunner`]s.
//!
//! Each mutant starts from a fresh state, so its result depends neither on the runner that takes it
//! nor on the number of jobs.

use super::coverage::{CoverageMatrix, InputId};
use super::runner::{Attempt, MutantRunner};
use crate::pair::Pair;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use tracing::{Span, debug};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::parallel;

/// Fewer mutants than this do not repay starting another runner.
const MUTANTS_PER_RUNNER: usize = 100;
/// The log names each mutant that takes this long.
const SLOW_MUTANT: Duration = Duration::from_millis(250);

pub struct QueuedMutant {
    pub id: String,
    pub switch: u32,
    /// The inputs to try, in order.
    pub inputs: Vec<InputId>,
}

pub struct MutantQueue<'a> {
    pub pair: &'a Pair,
    pub coverage: &'a CoverageMatrix,
    pub control: &'a Control,
    pub deadline: Option<Instant>,
    pub mutants: Vec<QueuedMutant>,
}

impl MutantQueue<'_> {
    /// Returns one attempt for each mutant, in order. Up to `jobs - 1` more runners help `runner`.
    ///
    /// An interruption is no error here: it cuts the attempts that are left short.
    pub fn run(&self, runner: &mut MutantRunner, jobs: usize) -> Result<Vec<Attempt>> {
        if self.mutants.is_empty() {
            return Ok(Vec::new());
        }
        let started = Instant::now();
        let next = AtomicUsize::new(0);
        let helpers = jobs
            .saturating_sub(1)
            .min(self.mutants.len() / MUTANTS_PER_RUNNER);
        let runners = [Some(runner)].into_iter().chain((0..helpers).map(|_| None));
        let span = Span::current();
        let by_runner = parallel::each(runners, |runner| {
            let _entered = span.enter();
            match runner {
                Some(runner) => self.drain(runner, &next),
                None => match MutantRunner::start(self.pair, self.control) {
                    Err(Error::Interrupted) => Ok(Vec::new()),
                    started => self.drain(&mut started?, &next),
                },
            }
        })?;
        let mut done = by_runner.concat();
        done.sort_by_key(|&(position, _)| position);
        let attempts: Vec<_> = done.into_iter().map(|(_, attempt)| attempt).collect();
        debug!(
            mutants = attempts.len(),
            caught = attempts.iter().filter(|it| it.caught_by.is_some()).count(),
            cut_short = attempts.iter().filter(|it| it.cut_short).count(),
            runners = helpers + 1,
            elapsed = ?started.elapsed(),
            "tried mutants"
        );
        Ok(attempts)
    }

    /// Takes mutants until none is left. Each attempt comes with its position in the queue.
    fn drain(
        &self,
        runner: &mut MutantRunner,
        next: &AtomicUsize,
    ) -> Result<Vec<(usize, Attempt)>> {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(mutant) = self.mutants.get(position) else {
                return Ok(done);
            };
            self.control.report(Progress::Mutants {
                tried: position,
                total: self.mutants.len(),
            });
            done.push((position, self.try_one(runner, mutant)?));
        }
    }

    fn try_one(&self, runner: &mut MutantRunner, mutant: &QueuedMutant) -> Result<Attempt> {
        let started = Instant::now();
        let cut_short = Attempt {
            cut_short: true,
            ..Attempt::default()
        };
        if self.control.is_cancelled() || self.deadline.is_some_and(|deadline| started > deadline) {
            return Ok(cut_short);
        }
        let attempt =
            match runner.try_mutant(mutant.switch, self.coverage, &mutant.inputs, self.deadline) {
                Err(Error::Interrupted) => return Ok(cut_short),
                ended => ended?,
            };
        let elapsed = started.elapsed();
        if elapsed >= SLOW_MUTANT {
            debug!(id = %mutant.id, inputs = mutant.inputs.len(), ?elapsed, "a mutant was slow");
        }
        Ok(attempt)
    }
}

//! Tries broken ports on known inputs.
//!
//! A catch counts only if, each in a fresh state, the real port agrees on that one input and the broken one does
//! not. So neither a cache nor the inputs before it can hide a mutant or fake a catch.

use super::ledger::Ledger;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::fuel_for;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::Result;
use twinfuzz_base::parallel::each;
use twinfuzz_value::Outcome;

/// Most mutants fall to one of their first few inputs.
const FIRST_CHUNK: usize = 8;
const LARGEST_CHUNK: usize = 512;
/// Fewer mutants than this do not repay starting another worker.
const MUTANTS_PER_WORKER: usize = 100;

/// What became of one broken port on some inputs, which are named as in the ledger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    pub caught_by: Option<usize>,
    /// An input on which a tolerance or deviation hid the change.
    pub excused_on: Option<usize>,
    /// Time ran out before all the inputs were tried.
    pub cut_short: bool,
}

/// The real pair, with its mutants.
pub struct Court {
    pub executor: PairExecutor,
    /// The fuel that an input takes in a fresh state; `None` if the sides do not reliably agree on it there.
    alone: FxHashMap<usize, Option<u64>>,
}

impl Court {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        Ok(Self {
            executor: PairExecutor::start(pair, control)?,
            alone: FxHashMap::default(),
        })
    }

    fn fuel_alone(&mut self, ledger: &Ledger, at: usize) -> Result<Option<u64>> {
        if let Some(&known) = self.alone.get(&at) {
            return Ok(known);
        }
        self.executor.reset()?;
        let options = RunOptions {
            probe: true,
            ..RunOptions::default()
        };
        let trial = self.executor.try_one(&ledger.inputs[at].input, &options)?;
        let fuel = trial.judgement.is_agreement().then_some(trial.fuel_spent);
        self.alone.insert(at, fuel);
        Ok(fuel)
    }

    /// Tries `witnesses` in order on the mutant that `options` names, or else on the `patched` pair.
    pub fn attempt(
        &mut self,
        mut patched: Option<&mut PairExecutor>,
        ledger: &Ledger,
        witnesses: &[usize],
        options: RunOptions,
    ) -> Result<Attempt> {
        let mut attempt = Attempt::default();
        let (mut rest, mut size, mut is_fresh) = (witnesses, FIRST_CHUNK, false);
        let fuel = |real: u64| {
            if options.mutant == 0 {
                0
            } else {
                fuel_for(real)
            }
        };
        while !rest.is_empty() {
            let chunk = &rest[..size.min(rest.len())];
            let executor = patched.as_deref_mut().unwrap_or(&mut self.executor);
            let starts_fresh = !std::mem::replace(&mut is_fresh, true);
            if starts_fresh {
                executor.reset()?;
            }
            let given = fuel(
                chunk
                    .iter()
                    .map(|&at| ledger.inputs[at].fuel)
                    .max()
                    .unwrap_or(0),
            );
            let results = executor.run(
                &ledger.values(chunk),
                &RunOptions {
                    fuel: given,
                    stop_at_difference: true,
                    ..options
                },
            )?;
            let excused = results
                .trials
                .iter()
                .find(|trial| is_excused(trial, ledger, chunk[trial.index]));
            attempt.excused_on = attempt
                .excused_on
                .or(excused.map(|trial| chunk[trial.index]));
            let Some(position) = results
                .judgements
                .iter()
                .position(|judgement| judgement.is_difference())
            else {
                if results.judgements.len() < chunk.len() {
                    return Ok(Attempt {
                        cut_short: true,
                        ..attempt
                    });
                }
                (rest, size) = (&rest[chunk.len()..], (size * 8).min(LARGEST_CHUNK));
                continue;
            };
            let suspect = chunk[position];
            (rest, is_fresh) = (&rest[position + 1..], false);
            let Some(real) = self.fuel_alone(ledger, suspect)? else {
                continue;
            };
            let was_alone = starts_fresh && position == 0 && given >= fuel(real);
            let executor = patched.as_deref_mut().unwrap_or(&mut self.executor);
            let again = RunOptions {
                fuel: fuel(real),
                ..options
            };
            if was_alone
                || executor
                    .reset()
                    .and_then(|()| executor.try_one(&ledger.inputs[suspect].input, &again))?
                    .judgement
                    .is_difference()
            {
                return Ok(Attempt {
                    caught_by: Some(suspect),
                    ..attempt
                });
            }
        }
        Ok(attempt)
    }

    /// One of `inputs`, on none of which the real port agrees with upstream, where the mutant does something else.
    pub fn excuse(
        &mut self,
        ledger: &Ledger,
        inputs: &[usize],
        mutant: u32,
    ) -> Result<Option<usize>> {
        let fuel = fuel_for(
            inputs
                .iter()
                .map(|&at| ledger.inputs[at].fuel)
                .max()
                .unwrap_or(0),
        );
        self.executor.reset()?;
        for &at in inputs {
            let trial = self.executor.try_one(
                &ledger.inputs[at].input,
                &RunOptions {
                    mutant,
                    fuel,
                    ..RunOptions::default()
                },
            )?;
            let value = |outcome: &Outcome| outcome.result.clone().ok();
            if trial.outcomes.as_ref().map(|[_, port]| value(port))
                != ledger.inputs[at].tolerated.as_ref().map(value)
            {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    /// Whether the mutant gives another error than the real port on one of `inputs`, on which both sides fail.
    pub fn gives_another_error(
        &mut self,
        ledger: &Ledger,
        inputs: &[usize],
        mutant: u32,
    ) -> Result<bool> {
        let fuel = fuel_for(
            inputs
                .iter()
                .map(|&at| ledger.inputs[at].fuel)
                .max()
                .unwrap_or(0),
        );
        self.executor.reset()?;
        let options = RunOptions {
            mutant,
            fuel,
            report_all: true,
            ..RunOptions::default()
        };
        let trials = self.executor.run(&ledger.values(inputs), &options)?.trials;
        let is_other = |trial: &Trial| {
            let real = ledger.inputs[inputs[trial.index]].tolerated.as_ref();
            real.zip(trial.outcomes.as_ref())
                .is_some_and(|(real, [_, port])| real.class() != port.class())
        };
        Ok(trials.iter().any(is_other))
    }
}

fn is_excused(trial: &Trial, ledger: &Ledger, at: usize) -> bool {
    match trial.judgement {
        Judgement::Deviation(_) | Judgement::Rounding => true,
        Judgement::Tolerated => {
            trial.outcomes.as_ref().map(|[_, port]| port) != ledger.inputs[at].tolerated.as_ref()
        }
        _ => false,
    }
}

/// Mutants to try, on as many workers as are worth starting.
pub struct Docket<'a> {
    pub pair: &'a Pair,
    pub ledger: &'a Ledger,
    pub control: &'a Control,
    pub deadline: Option<Instant>,
    /// Each mutant's switch and witnesses.
    pub cases: Vec<(u32, Vec<usize>)>,
}

impl Docket<'_> {
    /// One attempt for each case. They do not depend on each other, so neither do they on `jobs`.
    pub fn hear(&self, court: &mut Court, jobs: usize) -> Result<Vec<Attempt>> {
        let next = AtomicUsize::new(0);
        let work = |court: &mut Court| {
            let mut done = Vec::new();
            loop {
                self.control.check()?;
                let at = next.fetch_add(1, Relaxed);
                let Some((mutant, witnesses)) = self.cases.get(at) else {
                    return Ok(done);
                };
                self.control.report(Progress::Mutants {
                    tried: at,
                    total: self.cases.len(),
                });
                let options = RunOptions {
                    mutant: *mutant,
                    deadline: self.deadline,
                    ..RunOptions::default()
                };
                let is_late = self
                    .deadline
                    .is_some_and(|deadline| Instant::now() > deadline);
                let skipped = Ok(Attempt {
                    cut_short: true,
                    ..Attempt::default()
                });
                done.push((
                    at,
                    if is_late {
                        skipped
                    } else {
                        court.attempt(None, self.ledger, witnesses, options)
                    }?,
                ));
            }
        };
        let others = jobs
            .saturating_sub(1)
            .min(self.cases.len() / MUTANTS_PER_WORKER);
        let courts = [Some(court)].into_iter().chain((0..others).map(|_| None));
        let mut done = each(courts, |court| match court {
            Some(court) => work(court),
            None => work(&mut Court::start(self.pair, self.control)?),
        })?
        .concat();
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, attempt)| attempt).collect())
    }
}

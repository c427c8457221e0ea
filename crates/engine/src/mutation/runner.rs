//! Tries one broken port, a mutant or a patch, on known inputs.
//!
//! A catch counts only if, each in a fresh state, the real port agrees on that one input and the
//! broken one does not. So neither a cache nor the inputs before it can hide a mutant or fake a
//! catch.
//!
//! A mutant may loop for ever. It runs on fuel, a count of steps that is a multiple of what the
//! real code spent, so that it is cut off at the same point on every machine.

use super::coverage::{CoverageMatrix, InputId, KnownInput};
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::fuel_for;
use rustc_hash::FxHashMap;
use std::time::Instant;
use tracing::trace;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::Outcome;

/// Most mutants are caught by one of their first few inputs, so batches start small and grow.
const FIRST_BATCH: usize = 8;
const BATCH_GROWTH: usize = 8;
const LARGEST_BATCH: usize = 512;
const UNLIMITED_FUEL: u64 = 0;

/// What became of one broken port on some inputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    pub caught_by: Option<InputId>,
    /// An input on which a tolerance or deviation hid the change, and the judgement that says which.
    pub excused_on: Option<(InputId, Judgement)>,
    /// The run ended before all the inputs were tried.
    pub cut_short: bool,
}

/// The workers of the pair that has the mutants. With no mutant switched on, it is the real pair.
pub struct MutantRunner {
    executor: PairExecutor,
    /// Remembers [`Self::baseline_fuel`].
    baselines: FxHashMap<InputId, Option<u64>>,
}

impl MutantRunner {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        Ok(Self {
            executor: PairExecutor::start(pair, control)?,
            baselines: FxHashMap::default(),
        })
    }

    pub fn executor(&mut self) -> &mut PairExecutor {
        &mut self.executor
    }

    /// Tries `inputs` in order on the mutant with this `switch`, until one catches it.
    pub fn try_mutant(
        &mut self,
        switch: u32,
        coverage: &CoverageMatrix,
        inputs: &[InputId],
        deadline: Option<Instant>,
    ) -> Result<Attempt> {
        let options = RunOptions {
            mutant: switch,
            deadline,
            ..RunOptions::default()
        };
        self.attempt(None, coverage, inputs, options)
    }

    /// Tries `inputs` in order on a patched build of the pair, until one catches it.
    pub fn try_patched(
        &mut self,
        patched: &mut PairExecutor,
        coverage: &CoverageMatrix,
        inputs: &[InputId],
    ) -> Result<Attempt> {
        let options = RunOptions {
            patched: true,
            ..RunOptions::default()
        };
        self.attempt(Some(patched), coverage, inputs, options)
    }

    /// Runs batches until one shows a difference, and then confirms that one input by itself. If it
    /// is not confirmed, the inputs after it go on from a fresh state.
    fn attempt(
        &mut self,
        mut patched: Option<&mut PairExecutor>,
        coverage: &CoverageMatrix,
        inputs: &[InputId],
        options: RunOptions,
    ) -> Result<Attempt> {
        // A patched build is a plain one, which cannot count fuel.
        let allowance = |spent| {
            if options.patched {
                UNLIMITED_FUEL
            } else {
                fuel_for(spent)
            }
        };
        let mut attempt = Attempt::default();
        let mut rest = inputs;
        let mut batch_size = FIRST_BATCH;
        let mut starts_fresh = true;
        while !rest.is_empty() {
            let batch = &rest[..batch_size.min(rest.len())];
            let broken = patched.as_deref_mut().unwrap_or(&mut self.executor);
            if starts_fresh {
                broken.reset()?;
            }
            let fuel = allowance(coverage.most_fuel(batch.iter().copied()));
            let in_batch = RunOptions {
                fuel,
                stop_at_difference: true,
                ..options
            };
            let results = broken.run(&coverage.values(batch), &in_batch)?;
            attempt.excused_on =
                attempt
                    .excused_on
                    .or(first_excused(&results.trials, batch, coverage));

            let Some(position) = results.judgements.iter().position(|it| it.is_difference()) else {
                if results.judgements.len() < batch.len() {
                    attempt.cut_short = true;
                    break;
                }
                rest = &rest[batch.len()..];
                batch_size = (batch_size * BATCH_GROWTH).min(LARGEST_BATCH);
                starts_fresh = false;
                continue;
            };
            let candidate = batch[position];
            if let Some(spent) = self.baseline_fuel(coverage, candidate)? {
                let alone = RunOptions {
                    fuel: allowance(spent),
                    ..options
                };
                let ran_alone = starts_fresh && position == 0 && fuel >= alone.fuel;
                let broken = patched.as_deref_mut().unwrap_or(&mut self.executor);
                if ran_alone
                    || run_fresh(broken, &coverage[candidate], &alone)?
                        .judgement
                        .is_difference()
                {
                    attempt.caught_by = Some(candidate);
                    break;
                }
            }
            trace!(
                switch = options.mutant,
                input = %coverage.brief(candidate),
                "a catch did not hold in a fresh state"
            );
            rest = &rest[position + 1..];
            starts_fresh = true;
        }
        Ok(attempt)
    }

    /// The fuel that the real code spends on an input in a fresh state, or `None` if the real sides
    /// do not agree on it there.
    fn baseline_fuel(&mut self, coverage: &CoverageMatrix, input: InputId) -> Result<Option<u64>> {
        if let Some(&known) = self.baselines.get(&input) {
            return Ok(known);
        }
        let options = RunOptions {
            probe: true,
            ..RunOptions::default()
        };
        let trial = run_fresh(&mut self.executor, &coverage[input], &options)?;
        let fuel = trial.judgement.is_agreement().then_some(trial.fuel_spent);
        self.baselines.insert(input, fuel);
        Ok(fuel)
    }

    /// Finds one of `inputs` on which the mutant returns something other than the real port does.
    /// The real port already differs from upstream on all of them, so they cannot catch it.
    pub fn find_excused_change(
        &mut self,
        switch: u32,
        coverage: &CoverageMatrix,
        inputs: &[InputId],
    ) -> Result<Option<(InputId, Judgement)>> {
        let options = mutant_options(switch, coverage, inputs);
        let returned = |outcome: &Outcome| outcome.result.clone().ok();
        self.executor.reset()?;
        for &input in inputs {
            let trial = self.executor.try_one(&coverage[input].value, &options)?;
            if port_outcome(&trial).map(returned)
                != coverage[input].tolerated.as_ref().map(returned)
            {
                return Ok(Some((input, coverage[input].judgement)));
            }
        }
        Ok(None)
    }

    /// Whether the mutant gives another error than the real port on one of `inputs`, on all of
    /// which both real sides fail.
    pub fn gives_another_error(
        &mut self,
        switch: u32,
        coverage: &CoverageMatrix,
        inputs: &[InputId],
    ) -> Result<bool> {
        let options = RunOptions {
            report_all: true,
            ..mutant_options(switch, coverage, inputs)
        };
        self.executor.reset()?;
        let trials = self
            .executor
            .run(&coverage.values(inputs), &options)?
            .trials;
        Ok(trials.iter().any(|trial| {
            match (
                &coverage[inputs[trial.index]].tolerated,
                port_outcome(trial),
            ) {
                (Some(real), Some(mutated)) => real.class() != mutated.class(),
                _ => false,
            }
        }))
    }
}

/// Switches a mutant on, with enough fuel for any of `inputs`.
fn mutant_options(switch: u32, coverage: &CoverageMatrix, inputs: &[InputId]) -> RunOptions {
    RunOptions {
        mutant: switch,
        fuel: fuel_for(coverage.most_fuel(inputs.iter().copied())),
        ..RunOptions::default()
    }
}

fn run_fresh(
    executor: &mut PairExecutor,
    input: &KnownInput,
    options: &RunOptions,
) -> Result<Trial> {
    executor.reset()?;
    executor.try_one(&input.value, options)
}

pub fn port_outcome(trial: &Trial) -> Option<&Outcome> {
    trial.outcomes.as_ref().map(|[_, port]| port)
}

/// The first input of `batch` on which the broken port changed the outcome and was let off.
fn first_excused(
    trials: &[Trial],
    batch: &[InputId],
    coverage: &CoverageMatrix,
) -> Option<(InputId, Judgement)> {
    let is_excused = |trial: &&Trial| match trial.judgement {
        Judgement::Deviation(_) | Judgement::Rounding => true,
        Judgement::Tolerated => {
            port_outcome(trial) != coverage[batch[trial.index]].tolerated.as_ref()
        }
        _ => false,
    };
    trials
        .iter()
        .find(is_excused)
        .map(|trial| (batch[trial.index], trial.judgement))
}

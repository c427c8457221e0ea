//! Runs inputs on a pair and judges each: the rules first, then rounding, deviations and `ensure`.

use super::{Agreement, Rules};
use crate::pair::{Claim, Inputs, Pair, Runner};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::Feature;
use twinfuzz_executor::protocol::{Batch, Shortcuts, Status};
use twinfuzz_side::worker::{Limits, Observed, Stop};
use twinfuzz_value::{Failure, FailureKind, Outcome, Value};
use twinfuzz_wire::call::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Judgement {
    /// `assume` was false, or an argument could not be built.
    OutOfDomain,
    /// On a value.
    Agreed,
    BothFailed,
    /// The values agree only within the tolerance.
    Tolerated,
    Rounding,
    Deviation(usize),
    /// Upstream gave nothing to compare with.
    Exhausted,
    Differ,
    /// `ensure` is false, whether or not the sides agree.
    Falsified,
}

impl Judgement {
    pub fn is_difference(self) -> bool {
        matches!(self, Self::Differ | Self::Falsified)
    }

    pub fn is_agreement(self) -> bool {
        matches!(self, Self::Agreed | Self::BothFailed | Self::Tolerated)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// The port's mutant to switch on (upstream's, if there is no port); 0 is none.
    pub mutant: u32,
    /// The port is a user's broken one. As on a mutant, an expression that raises does not apply.
    pub patched: bool,
    /// For the side that has the mutants; 0 is no limit.
    pub fuel: u64,
    pub trace: bool,
    pub probe: bool,
    /// A trial for every input, rather than for those with new coverage or unequal outcomes.
    pub report_all: bool,
    /// For one call, in place of the pair's.
    pub time_limit: Option<Duration>,
    /// No input begins after it.
    pub deadline: Option<Instant>,
    /// Inputs after the first difference need not run.
    pub stop_at_difference: bool,
    /// Nor need those after the first that runs out of time or memory.
    pub stop_at_hang: bool,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub index: usize,
    pub judgement: Judgement,
    /// `None` outside the domain. Without a port, or where it did not run, both are upstream's.
    pub outcomes: Option<[Outcome; 2]>,
    /// Why an argument could not be built.
    pub unbuildable: Option<String>,
    pub features: Vec<Feature>,
    /// The operand logs of upstream, the port and the expressions.
    pub operands: [Vec<u8>; 3],
    pub work: u64,
    pub fuel_spent: u64,
}

impl Trial {
    pub fn upstream_failure(&self) -> Option<&Failure> {
        self.outcomes.as_ref()?[0].failure()
    }

    /// Whether a side crashed or hung.
    pub fn was_cut_off(&self) -> bool {
        self.outcomes.iter().flatten().any(|outcome| {
            outcome
                .failure_kind()
                .is_some_and(FailureKind::is_exhaustion)
        })
    }

    /// Whether a side ran out of time or memory.
    pub fn hung(&self) -> bool {
        self.outcomes.iter().flatten().any(Outcome::hung)
    }
}

#[derive(Default)]
pub struct Results {
    /// One for each input that ran, in order.
    pub judgements: Vec<Judgement>,
    pub trials: Vec<Trial>,
    pub work: u64,
}

pub struct PairExecutor {
    runner: Runner,
    rules: Rules,
    limits: Limits,
    watch: u64,
    /// Whether results carry their facets.
    facets: bool,
    /// The side that mutants are in.
    mutated: usize,
    shortcuts: Shortcuts,
    has_ensure: bool,
    has_deviations: bool,
    /// Upstream's outcomes so far: by the worker's hash of their class, and by name where a trial told it.
    hashed_classes: FxHashMap<u32, (String, u64)>,
    named_classes: BTreeMap<String, u64>,
}

impl PairExecutor {
    pub fn start(pair: &Pair, control: &Control) -> Result<Self> {
        let rules = Rules::of(pair);
        Ok(Self {
            runner: Runner::start(pair, control)?,
            shortcuts: rules.shortcuts(),
            facets: pair.is_all_dynamic(),
            rules,
            limits: pair.limits,
            watch: pair.watch,
            mutated: usize::from(pair.port.is_some()),
            has_ensure: pair.ensure.is_some(),
            has_deviations: !pair.deviations.is_empty(),
            hashed_classes: FxHashMap::default(),
            named_classes: BTreeMap::new(),
        })
    }

    /// Runs `input` alone in new processes: three times if it differs, and once more at five times the limit if
    /// it runs out of time. The trial is a difference only if each of them saw one.
    pub fn confirm(pair: &Pair, input: &Value, control: &Control) -> Result<Trial> {
        let time = pair.limits.time;
        let alone = || {
            let options = RunOptions {
                time_limit: Some(5 * time),
                ..RunOptions::default()
            };
            Self::start(pair, control)?.try_one(input, &options)
        };
        let trial = alone()?;
        let timed_out = |outcome: &Outcome| outcome.failure_kind() == Some(FailureKind::Timeout);
        if trial.judgement.is_difference() && !trial.outcomes.iter().flatten().any(timed_out) {
            for _ in 0..2 {
                let again = alone()?;
                if !again.judgement.is_difference() {
                    return Ok(again);
                }
            }
        }
        Ok(trial)
    }

    /// Forgets whatever state the user's code has built up, and the coverage met so far.
    pub fn reset(&mut self) -> Result<()> {
        self.runner.reset()
    }

    /// How often upstream ended in each class of outcome since the last call of this.
    pub fn take_classes(&mut self) -> BTreeMap<String, u64> {
        let mut classes = std::mem::take(&mut self.named_classes);
        for (name, count) in self
            .hashed_classes
            .values_mut()
            .filter(|(_, count)| *count > 0)
        {
            *classes.entry(name.clone()).or_default() += std::mem::take(count);
        }
        classes
    }

    /// Runs inputs for what the sides do on them, and judges nothing. A side whose call is `None` does not run. It
    /// stops after an input on which a side hangs.
    pub fn observe(
        &mut self,
        mut inputs: &[Value],
        calls: [Option<Call>; 2],
    ) -> Result<Vec<Observed>> {
        let batch = Batch {
            calls: calls.map(|call| Call {
                facets: self.facets,
                ..call.unwrap_or_default()
            }),
            skip: calls.map(|call| call.is_none()),
            report_all: true,
            // A result that cannot be read is no error here, where inputs may be outside the domain.
            is_broken: true,
            ..Batch::default()
        };
        let stop = Stop {
            deadline: None,
            at_hang: true,
        };
        Ok(self
            .runner
            .run(&mut inputs, 0, &batch, self.limits, stop)?
            .details)
    }

    pub fn try_one(&mut self, input: &Value, options: &RunOptions) -> Result<Trial> {
        let options = RunOptions {
            report_all: true,
            deadline: None,
            ..*options
        };
        let mut results = self.run(std::slice::from_ref(input), &options)?;
        results
            .trials
            .pop()
            .ok_or_else(|| Error::Bug("an input went unanswered".into()))
    }

    pub fn run(&mut self, mut inputs: &[Value], options: &RunOptions) -> Result<Results> {
        self.run_each(&mut inputs, options)
    }

    pub fn run_each(&mut self, inputs: &mut dyn Inputs, options: &RunOptions) -> Result<Results> {
        let mut results = Results::default();
        // A worker stops at unequal bytes, which need not be a difference; after a few such stops it is not asked to.
        for round in 0.. {
            let first = results.judgements.len();
            let stop = options.stop_at_difference && round < 3;
            self.run_part(inputs, options, stop, &mut results)?;
            let differed = results.judgements[first..]
                .iter()
                .any(|judgement| judgement.is_difference());
            let hung = options.stop_at_hang && results.trials.last().is_some_and(Trial::hung);
            let late = options
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline);
            if results.judgements.len() == inputs.count() || !stop || differed || late || hung {
                break;
            }
        }
        Ok(results)
    }

    fn run_part(
        &mut self,
        inputs: &mut dyn Inputs,
        options: &RunOptions,
        stop: bool,
        results: &mut Results,
    ) -> Result<()> {
        let broken = options.mutant != 0 || options.patched;
        let mut calls = [Call {
            watch: self.watch,
            facets: self.facets,
            trace: options.trace,
            probe: options.probe || options.mutant != 0,
            ..Call::default()
        }; 2];
        calls[self.mutated] = Call {
            mutant: options.mutant,
            fuel: options.fuel,
            ..calls[self.mutated]
        };
        let batch = Batch {
            calls,
            skip: [false; 2],
            report_all: options.report_all,
            shortcuts: self.shortcuts,
            is_broken: broken,
            ensure: self.has_ensure && !broken,
            stop_at_unequal: stop,
        };
        let limits = Limits {
            time: options.time_limit.unwrap_or(self.limits.time),
            ..self.limits
        };
        let first = results.judgements.len();
        // The worker would not evaluate `ensure` on a broken port, so every input must come back for it.
        let batch = Batch {
            report_all: batch.report_all || (self.has_ensure && broken),
            ..batch
        };
        let seen = self.runner.run(
            inputs,
            first,
            &batch,
            limits,
            Stop {
                deadline: options.deadline,
                at_hang: options.stop_at_hang,
            },
        )?;
        results.work += seen.work;
        results
            .judgements
            .extend(seen.summaries.iter().map(|summary| match summary.status() {
                Status::Rejected => Judgement::OutOfDomain,
                Status::SameValue => Judgement::Agreed,
                Status::SameFailure => Judgement::BothFailed,
                Status::Unequal => Judgement::Differ,
                Status::Falsified => Judgement::Falsified,
            }));
        let (mut trials, mut unsettled) = (Vec::new(), Vec::new());
        for observed in seen.details {
            let summary = seen.summaries[observed.index];
            let index = first + observed.index;
            let mut trial = trial(observed, index, results.judgements[index]);
            if let Some([upstream, port]) = &trial.outcomes {
                if summary.status() == Status::Unequal {
                    trial.judgement = self.judge(inputs.at(index), upstream, port, broken);
                    if trial.judgement == Judgement::BothFailed
                        && let Some(key) = self.rules.key_of_agreeing_errors([upstream, port])
                    {
                        self.shortcuts.add_error_pair(key);
                    }
                    *self
                        .named_classes
                        .entry(upstream.class().to_owned())
                        .or_default() += 1;
                } else {
                    self.hashed_classes
                        .entry(summary.class())
                        .or_insert_with(|| (upstream.class().to_owned(), 0));
                }
                if (summary.status() == Status::Unequal || !batch.ensure)
                    && trial.judgement != Judgement::Exhausted
                {
                    unsettled.push(trials.len());
                }
            }
            trials.push(trial);
        }
        for summary in seen
            .summaries
            .iter()
            .filter(|it| !matches!(it.status(), Status::Unequal | Status::Rejected))
        {
            self.hashed_classes
                .entry(summary.class())
                .and_modify(|(_, count)| *count += 1);
        }
        self.settle(inputs, &mut trials, &unsettled, &batch, broken)?;
        trials
            .iter()
            .for_each(|trial| results.judgements[trial.index] = trial.judgement);
        results.trials.append(&mut trials);
        Ok(())
    }

    fn judge(&self, input: &Value, upstream: &Outcome, port: &Outcome, broken: bool) -> Judgement {
        match self.rules.judge(input, upstream, port) {
            // A lone function is its own port, so its mutant's hang is a catch.
            Agreement::Exhausted if broken && self.mutated == 0 => Judgement::Differ,
            Agreement::Exhausted => Judgement::Exhausted,
            Agreement::Differ => Judgement::Differ,
            Agreement::WithinTolerance if upstream.result.is_ok() => Judgement::Tolerated,
            _ if upstream.result.is_ok() => Judgement::Agreed,
            _ => Judgement::BothFailed,
        }
    }

    /// Puts the questions that only Python can answer about the trials at `unsettled`.
    fn settle(
        &mut self,
        inputs: &mut dyn Inputs,
        trials: &mut [Trial],
        unsettled: &[usize],
        batch: &Batch,
        broken: bool,
    ) -> Result<()> {
        // Following every rounding takes longer than the call did.
        let limits = Limits {
            time: 10 * self.limits.time,
            ..self.limits
        };
        let those = |trials: &[Trial], wanted: fn(&Trial) -> bool| -> Vec<usize> {
            unsettled
                .iter()
                .copied()
                .filter(|&at| wanted(&trials[at]))
                .collect()
        };
        let mut of = |trials: &[Trial], asked: &[usize]| -> Vec<Value> {
            asked
                .iter()
                .map(|&at| inputs.at(trials[at].index).clone())
                .collect()
        };
        if let Some(tolerance) = self.rules.reals() {
            let answered = |outcome: &Outcome| {
                !outcome
                    .failure_kind()
                    .is_some_and(FailureKind::is_exhaustion)
            };
            let mut asked = those(trials, |trial| trial.judgement == Judgement::Differ);
            asked.retain(|&at| trials[at].outcomes.iter().flatten().all(answered));
            let ties = self
                .runner
                .rounded_ties(&of(trials, &asked), batch, tolerance, limits)?;
            asked
                .into_iter()
                .zip(ties)
                .filter(|(_, tie)| *tie)
                .for_each(|(at, _)| trials[at].judgement = Judgement::Rounding);
        }
        let mut ask = |claim, trials: &[Trial], asked: Vec<usize>| -> Result<Vec<_>> {
            let given = of(trials, &asked);
            let cases = asked
                .iter()
                .zip(&given)
                .filter_map(|(&at, input)| Some((input, trials[at].outcomes.as_ref()?)));
            let answers = self.runner.evaluate(claim, cases, limits)?;
            Ok(asked.into_iter().zip(answers).collect())
        };
        if self.has_deviations {
            for (at, answer) in ask(
                Claim::Deviation,
                trials,
                those(trials, |trial| trial.judgement == Judgement::Differ),
            )? {
                match answer {
                    Ok(number @ 1..) => {
                        trials[at].judgement = Judgement::Deviation(number as usize - 1)
                    }
                    Err(message) if !broken => return Err(Error::Load(message)),
                    _ => {}
                }
            }
        }
        if self.has_ensure {
            let claimed = |trial: &Trial| trial.judgement != Judgement::Rounding;
            for (at, answer) in ask(Claim::Ensure, trials, those(trials, claimed))? {
                match answer {
                    Ok(0) => trials[at].judgement = Judgement::Falsified,
                    // Where the sides differ, a claim about their values may well not apply.
                    Err(message) if !broken && trials[at].judgement.is_agreement() => {
                        return Err(Error::Load(message));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn trial(observed: Observed, index: usize, judgement: Judgement) -> Trial {
    let Observed {
        outcomes: [upstream, port],
        features,
        operands,
        work,
        fuel_spent,
        unbuildable,
        ..
    } = observed;
    let outcomes = upstream
        .filter(|_| judgement != Judgement::OutOfDomain)
        .map(|upstream| {
            let port = port.unwrap_or_else(|| upstream.clone());
            [upstream, port]
        });
    let unbuildable = unbuildable.map(|it| it.message);
    Trial {
        index,
        judgement,
        outcomes,
        unbuildable,
        features,
        operands,
        work,
        fuel_spent,
    }
}

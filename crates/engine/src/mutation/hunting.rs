//! Searches for the inputs that the stage lacks. Whatever a search finds is tried like any other input.

use super::lines;
use super::stage::Stage;
use super::survivors::Why;
use crate::gap::Gap;
use crate::pair::Pair;
use crate::search;
use crate::search::{HuntTarget, Lead, Search, Settings, fuel_for};
use std::time::{Duration, Instant};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// An input that catches one mutant may enter new functions, whose mutants then need a hunt too.
const MOST_ROUNDS: u64 = 4;
const CROWD: usize = 4;
const MOST_SEEDS: usize = 64;

impl Stage<'_> {
    pub fn search_for_inputs(&mut self) -> Result<()> {
        let time = self.job.settings.time;
        if self.job.settings.runs == Some(0) {
            return Ok(());
        }
        let mut left = time;
        // `check` has just searched. `mutate` may have nothing but a few stored inputs, or none.
        if !self.job.unreached
            && (self.ledger.inputs.is_empty()
                || [false, true]
                    .iter()
                    .any(|&published| !self.targets(published, false).is_empty()))
        {
            self.explore(time / 4, &mut left)?;
        }
        self.hunt(&mut left)?;
        let is_open = |gap: &Gap| {
            !self
                .job
                .waivers
                .covers_in(&gap.id(None), gap.group.as_deref())
        };
        if self
            .upstream()?
            .is_some_and(|it| lines::unreached(&it, &self.ledger).iter().any(is_open))
        {
            self.explore(left.clamp(time / 8, time / 2), &mut left)?;
            self.hunt(&mut left)?;
        }
        Ok(())
    }

    /// The mutants of published libraries, or else of the user's own code, that are neither caught nor waived.
    /// `again`: also those that have had a hunt.
    fn targets(&self, published: bool, again: bool) -> Vec<(String, HuntTarget)> {
        let fuel = fuel_for(
            self.ledger
                .inputs
                .iter()
                .map(|known| known.fuel)
                .max()
                .unwrap_or(0),
        );
        let mut targets = Vec::new();
        for (id, mutant) in self
            .unwaived_mutants()
            .filter(|(_, mutant)| self.group_of(mutant).is_some() == published)
        {
            let fate = self.fate(id);
            let is_open =
                fate.caught_by.is_none() && !fate.cut_short && (again || fate.hunted.is_none());
            if let Some(switch) = mutant.switch.filter(|_| is_open) {
                let mut near = Vec::from_iter(self.affected_by(mutant));
                if near.is_empty() {
                    near.extend(self.ledger.reaching(
                        self.subject,
                        self.inventory.functions[mutant.function].probe,
                    ));
                }
                // Cheap inputs are quick to vary, costly ones have gone further, and the newest were hard to find.
                let (older, newest) = near.split_at(near.len().saturating_sub(MOST_SEEDS / 4));
                let older = self.ledger.cheapest_first(older.iter().copied());
                let seeds = older
                    .iter()
                    .step_by(older.len().div_ceil(MOST_SEEDS).max(1))
                    .chain(newest);
                let seeds = self.ledger.values(&Vec::from_iter(seeds.copied()));
                let probe = self.telling_probe(mutant).unwrap_or(mutant.probe);
                targets.push((
                    id.clone(),
                    HuntTarget {
                        switch,
                        probe,
                        seeds,
                        fuel,
                    },
                ));
            }
        }
        targets
    }

    /// The user's own mutants come first. Those of libraries get the time that is left, and an eighth at least.
    fn hunt(&mut self, left: &mut Duration) -> Result<()> {
        self.hunt_among(false, left)?;
        self.hunt_among(true, left)?;
        // What a library's hunt finds may enter more of the user's code.
        self.hunt_among(false, left)
    }

    fn hunt_among(&mut self, published: bool, left: &mut Duration) -> Result<()> {
        let job = self.job;
        let mut again = false;
        for round in 0..MOST_ROUNDS {
            let (ids, targets): (Vec<_>, Vec<_>) =
                self.targets(published, again).into_iter().unzip();
            if ids.is_empty() {
                break;
            }
            let step = format!(
                "searching for inputs that catch the mutants that are left ({})",
                ids.len()
            );
            job.context.control.report(Progress::Step(step));
            // An input that catches one mutant often catches or leads to others, so a crowd gets a short round first.
            let is_short = round == 0 && ids.len() >= CROWD;
            let time = if is_short { *left / 3 } else { *left }.max(job.settings.time / 8);
            let settings = Settings {
                time,
                seed: job.settings.seed.wrapping_add(round << 40),
                ..*job.settings
            };
            let started = Instant::now();
            let results = search::hunt(&self.pair, &targets, &settings, &job.context.control)?;
            *left = left.saturating_sub(started.elapsed());
            again = is_short && started.elapsed() >= time && !left.is_zero();
            let mut found = Vec::new();
            for (id, hunted) in ids.into_iter().zip(results) {
                let reached = if hunted.reached {
                    Why::SameOutcome
                } else {
                    Why::NotReached
                };
                let seen = &mut self.fates.entry(id).or_default().hunted;
                *seen = Some(if hunted.excused {
                    Why::Excused
                } else {
                    reached
                })
                .max(*seen);
                found.extend(hunted.caught_by);
                // Without a port, it was a broken upstream that gave no answer.
                if self.subject == 1 {
                    self.ledger.leads.extend(hunted.leads);
                }
            }
            self.learn(&found)?;
        }
        Ok(())
    }

    /// An ordinary search, with probes and another seed than the one that came before the stage.
    fn explore(&mut self, time: Duration, left: &mut Duration) -> Result<()> {
        let (started, job) = (Instant::now(), self.job);
        let settings = Settings {
            seed: job.settings.seed.wrapping_add(1 << 32),
            time,
            ..*job.settings
        };
        let mut search = Search::new(&self.pair, settings, &job.context.control, |_| Ok(()))?;
        search.follow_probes();
        search.absorb(
            &self
                .ledger
                .values(&self.ledger.witnesses(0..self.ledger.inputs.len())),
        )?;
        search.explore()?;
        let findings = search.finish();
        *left = left.saturating_sub(started.elapsed());
        let cut_off = findings
            .exhausted
            .into_iter()
            .map(|it| Lead::UpstreamCutOff(it.input, it.failure.kind));
        self.ledger
            .leads
            .extend(cut_off.chain(findings.flaky.map(Lead::Differed)));
        self.searched.executions += findings.executions;
        self.searched.seconds += findings.seconds;
        for (class, count) in findings.outcomes {
            *self.searched.outcomes.entry(class).or_default() += count;
        }
        let differing = findings
            .differences
            .into_iter()
            .map(|difference| difference.input);
        self.learn(&Vec::from_iter(differing.chain(findings.corpus)))
    }

    /// An input that may catch a patched port.
    pub fn tell_apart(&self, patched: &Pair, time: Duration) -> Result<Option<Value>> {
        if self.job.settings.runs == Some(0) {
            return Ok(None);
        }
        let seeds = self
            .ledger
            .values(&self.ledger.witnesses(0..self.ledger.inputs.len()));
        let (target, settings) = (
            HuntTarget {
                switch: 0,
                probe: 0,
                seeds,
                fuel: 0,
            },
            Settings {
                time,
                ..*self.job.settings
            },
        );
        Ok(
            search::hunt(patched, &[target], &settings, &self.job.context.control)?
                .pop()
                .and_then(|it| it.caught_by),
        )
    }
}

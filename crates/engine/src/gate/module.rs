//! Takes the members of one module through their stages together.
//!
//! All of them finish a stage before any starts the next. So they can share their time by need, and
//! have one table of mutants and lines. A pair by itself is a module with one member.

use super::facts::Facts;
use super::stages::Stages;
use super::{Command, Request, Shard, proving, time_pool};
use crate::mutation::waivers::Waivers;
use crate::mutation::{self, Changes, MutationJob};
use crate::pair::{Pair, Recipe};
use crate::proof::{self, SolverFinder};
use crate::search::Settings;
use crate::timing::timed;
use crate::turns::{MOST_RUNNING_MEMBERS, attempt};
use std::collections::BTreeSet;
use std::time::Duration;
use tracing::debug_span;
use twinfuzz_side::BuildContext;
use twinfuzz_solver::prover::Solver;

/// One member, with what has been found of it.
pub(super) struct Member<'a> {
    pub recipe: &'a Recipe,
    pub waivers: Waivers,
    pub facts: Facts,
}

pub(super) struct Module<'a> {
    pub request: &'a Request,
    pub context: &'a BuildContext,
    pub baseline: &'a BTreeSet<String>,
    pub changes: Option<&'a Changes>,
    pub solver: &'a SolverFinder,
    /// Whether the whole run has only one pair.
    pub has_one_pair: bool,
    /// This shard's part of the mutants.
    pub part: Shard,
}

impl Module<'_> {
    /// Adds to each member's facts. What stops a member is among them, and stops no other.
    pub fn run(&self, members: &mut [Member<'_>]) {
        let pairs: Vec<_> = members.iter_mut().map(|it| self.build(it)).collect();
        let takes_turns = pairs.iter().flatten().count() > MOST_RUNNING_MEMBERS;
        let mut all = Vec::new();
        let mut waivers = Vec::new();
        for (member, pair) in members.iter_mut().zip(&pairs) {
            if let Some(pair) = pair {
                all.push(Stages::new(
                    pair,
                    self.request,
                    self.context,
                    &mut member.facts,
                    takes_turns,
                ));
                waivers.push(&member.waivers);
            }
        }
        let solver = self.find_solver(&mut all);
        self.search(&mut all);
        for stages in &mut all {
            stages.turn(Stages::survey);
        }
        if self.request.command.mutates() {
            self.mutate(&mut all, &waivers, solver);
        }
        if self.request.command.proves() {
            self.prove(&mut all, solver);
        }
        for stages in all {
            stages.finish();
        }
    }

    fn build(&self, member: &mut Member<'_>) -> Option<Pair> {
        let Member { recipe, facts, .. } = member;
        if facts.stopped_by.is_some() {
            return None;
        }
        let built = attempt(&recipe.name, &self.context.control, || {
            timed(debug_span!("build"), || recipe.assemble(self.context))
        });
        match built {
            Ok(built) => Some(built.take(&mut facts.gaps)),
            Err(error) => {
                facts.stopped_by = Some(error);
                None
            }
        }
    }

    /// A solver that cannot run, or that `prove` lacks, stops every member before the long work.
    fn find_solver(&self, all: &mut [Stages<'_>]) -> Option<&Solver> {
        let proves =
            self.request.command == Command::Prove && !self.request.solver_time().is_zero();
        if !self.request.command.mutates() && !proves {
            return None;
        }
        let pair = all.first()?.pair;
        let found = match self.solver.find(pair, &self.context.control) {
            // No solver would help with a language that is not translated, as the proof will say.
            Ok(None) if proves && proving::untranslated(pair).is_none() => {
                Err(proving::no_solver())
            }
            found => found,
        };
        found.unwrap_or_else(|error| {
            for stages in all {
                stages.turn(|_| Err(error.clone()));
            }
            None
        })
    }

    /// Replays each member's known inputs, and searches if the command does.
    fn search(&self, all: &mut [Stages<'_>]) {
        let searches = self.request.command.searches();
        let time = self.request.time_limit();
        let is_pooled = searches && all.len() > 1 && time < Settings::NO_TIME_LIMIT;
        let first_share = if is_pooled {
            time_pool::first_share(time)
        } else {
            time
        };
        for stages in all.iter_mut() {
            stages.turn(|it| {
                it.replay()?;
                if searches {
                    it.search_for(first_share)?;
                }
                Ok(())
            });
        }
        if !is_pooled {
            return;
        }
        for rounds_left in (1..=time_pool::ROUNDS).rev() {
            let spent: Duration = all.iter().map(Stages::time_searched).sum();
            let pool = time.saturating_mul(all.len() as u32).saturating_sub(spent);
            let standings: Vec<_> = all.iter().map(Stages::standing).collect();
            let shares = time_pool::shares(&standings, time, pool, rounds_left);
            for (stages, share) in all.iter_mut().zip(shares) {
                if !share.is_zero() {
                    stages.turn(|it| it.search_for(share));
                }
            }
        }
    }

    fn prove(&self, all: &mut [Stages<'_>], solver: Option<&Solver>) {
        let mut running = Vec::from_iter(all.iter_mut().filter(|it| it.is_running()));
        let pairs: Vec<_> = running.iter().map(|it| it.pair).collect();
        let Some(first) = pairs.first() else {
            return;
        };
        let lowered = attempt(&first.name, &self.context.control, || {
            timed(debug_span!("lower"), || {
                Ok(proof::lower(&pairs, self.context))
            })
        });
        let lowered = lowered.unwrap_or_else(|error| vec![Err(error); pairs.len()]);
        for (stages, lowered) in running.iter_mut().zip(lowered) {
            stages.turn(|it| it.prove(lowered?, solver, self.has_one_pair));
        }
    }

    fn mutate(&self, all: &mut [Stages<'_>], waivers: &[&Waivers], solver: Option<&Solver>) {
        let mut agreeing = Vec::new();
        let mut inputs = Vec::new();
        for (stages, &waivers) in all.iter_mut().zip(waivers) {
            if let Some(known) = stages.take_inputs_for_mutants() {
                inputs.push((stages.pair, stages.settings(), known, waivers));
                agreeing.push(stages);
            }
        }
        let mut jobs = Vec::new();
        for (pair, settings, known, waivers) in &inputs {
            jobs.push(MutationJob {
                pair,
                context: self.context,
                stored: &known.stored,
                found: &known.found,
                settings: *settings,
                shard: (self.part.index, self.part.count),
                is_check: self.request.command == Command::Check,
                waivers,
                baseline: self.baseline,
                changes: self.changes,
                solver,
            });
        }
        for (stages, results) in agreeing.into_iter().zip(mutation::run(&jobs)) {
            stages.add_mutation(results.map(|results| self.with_note_on_shard(results)));
        }
    }

    fn with_note_on_shard(
        &self,
        mut results: mutation::MutationResults,
    ) -> mutation::MutationResults {
        let Shard { index, count } = self.part;
        if count > 1 {
            let note = format!("This shard tried part {index} of {count} of the mutants.");
            results.notes.push(note);
        }
        results
    }
}

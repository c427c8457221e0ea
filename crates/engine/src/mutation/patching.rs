//! Builds and tries the user's patches.

use super::patches::Patch;
use super::stage::{Fate, Stage};
use super::survivors::{Why, abridged};
use super::{Assessment, Survivor, ids, waivers};
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{Block, Instrumentation};
use twinfuzz_value::FailureKind;

const SAMPLE: usize = 8;

impl Stage<'_> {
    pub fn try_patches(&mut self, patches: &[Patch], found: &mut Assessment) -> Result<()> {
        let job = self.job;
        let mut uncaught = Vec::new();
        for patch in patches
            .iter()
            .filter(|patch| ids::is_in_shard(&patch.id, job.shard))
        {
            if !self.applies(patch) {
                found.notes.push(format!(
                    "{} was not tried: it changes no code that this function runs.",
                    patch.path
                ));
                continue;
            }
            job.context
                .control
                .report(Progress::Step(format!("building {}", patch.path)));
            let built = job
                .pair
                .rebuilt(job.context, [Instrumentation::Plain; 2], &patch.overlay);
            let pair = built.map_err(|error| blame(patch, error))?;
            if !self.try_patch(patch, &pair)? {
                uncaught.push((patch, pair));
            }
        }
        let wanted = uncaught
            .iter()
            .filter(|(patch, _)| !job.waivers.covers(&patch.id))
            .count();
        for (patch, pair) in &uncaught {
            if !job.waivers.covers(&patch.id) {
                let input = self.tell_apart(pair, job.settings.time / wanted as u32)?;
                self.learn(input.as_slice())?;
                self.try_patch(patch, pair)?;
            }
        }
        for patch in patches {
            match self.fates.get(&patch.path) {
                Some(Fate {
                    caught_by: Some(_), ..
                }) => found.counts.caught += 1,
                Some(fate) => found.survivors.push(self.survivor(patch, fate)),
                None => {}
            }
        }
        Ok(())
    }

    /// A patch for all the functions of a manifest is not for one that runs none of the code that it changes.
    pub fn applies(&self, patch: &Patch) -> bool {
        let is_elsewhere =
            |block: Option<&Block>| block.is_some_and(|block| !self.is_entered(block.function));
        !(patch.is_shared && self.blocks_of(patch).all(is_elsewhere))
    }

    /// Tells whether it is caught.
    fn try_patch(&mut self, patch: &Patch, pair: &Pair) -> Result<bool> {
        let mut executor = PairExecutor::start(pair, &self.job.context.control)
            .map_err(|error| blame(patch, error))?;
        let fate = self.fates.entry(patch.path.clone()).or_default();
        let witnesses = self
            .ledger
            .witnesses(fate.tried_until..self.ledger.inputs.len());
        let options = RunOptions {
            patched: true,
            ..RunOptions::default()
        };
        let attempt = self
            .court
            .attempt(Some(&mut executor), &self.ledger, &witnesses, options)
            .map_err(|error| blame(patch, error))?;
        // A command shows that it does not load only by dying on whatever it is given.
        if attempt.caught_by.is_some()
            && pair
                .port
                .as_ref()
                .is_some_and(|port| port.language.quirks.speaks_json)
        {
            let some = Vec::from_iter(
                witnesses
                    .iter()
                    .copied()
                    .step_by(witnesses.len().div_ceil(SAMPLE)),
            );
            let trials = executor
                .run(
                    &self.ledger.values(&some),
                    &RunOptions {
                        report_all: true,
                        ..options
                    },
                )?
                .trials;
            let ports = Vec::from_iter(
                trials
                    .into_iter()
                    .filter_map(|trial| trial.outcomes)
                    .map(|[_, port]| port),
            );
            if ports.len() > 1
                && ports
                    .iter()
                    .all(|port| port.failure_kind() == Some(FailureKind::Crash))
            {
                return Err(blame(
                    patch,
                    Error::Load("the command ends without an answer, on any input".into()),
                ));
            }
        }
        (fate.caught_by, fate.excused_on) =
            (attempt.caught_by, fate.excused_on.or(attempt.excused_on));
        fate.tried_until = self.ledger.inputs.len();
        Ok(fate.caught_by.is_some())
    }

    /// The innermost block around each changed line, if it is in one.
    pub fn blocks_of(&self, patch: &Patch) -> impl Iterator<Item = Option<&Block>> {
        patch.places.iter().map(|(path, line)| {
            let in_file = |block: &&Block| {
                self.inventory.files[self.inventory.functions[block.function].file].path == *path
            };
            let blocks = self.inventory.blocks.iter().filter(in_file);
            let around =
                blocks.filter(|block| (block.first_line..=block.last_line + 1).contains(line));
            around.min_by_key(|block| (block.last_line < *line, block.last_line - block.first_line))
        })
    }

    fn survivor(&self, patch: &Patch, fate: &Fate) -> Survivor {
        let is_dead = |block: Option<&Block>| {
            block.is_some_and(|it| self.ledger.reaching(self.subject, it.probe).is_empty())
        };
        let why = match fate.excused_on {
            Some(_) => Why::Excused,
            None if self.blocks_of(patch).all(is_dead) => Why::NotReached,
            None => Why::SameOutcome,
        };
        let lines = |sign| {
            abridged(
                &patch
                    .diff
                    .iter()
                    .filter_map(|line| line.strip_prefix(sign))
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        };
        let function = self
            .blocks_of(patch)
            .flatten()
            .next()
            .map(|block| &self.inventory.functions[block.function]);
        let (file, line) = patch.places.first().cloned().unwrap_or_default();
        Survivor {
            id: patch.id.clone(),
            group: patch.id.clone(),
            file,
            line,
            function: function
                .map(|function| function.name.clone())
                .unwrap_or_default(),
            original: lines('-').trim().to_owned(),
            replacement: lines('+').trim().to_owned(),
            why: why.word(),
            advice: why.advice(self.job.settings.runs != Some(0)),
            diff: patch.diff.join("\n"),
            waiver: waivers::to_paste(&patch.id),
        }
    }
}

/// A port that does not even load would be "caught" by any harness, so it shows nothing.
fn blame(patch: &Patch, error: Error) -> Error {
    match error {
        cause if cause.is_users() => Error::Build(format!(
            "with {} applied, the port does not build: {cause}",
            patch.path
        )),
        other => other,
    }
}

//! The stages of one pair: replay, search, the survey of omissions, mutation. They only gather facts.

use super::evidence::Witness;
use super::facts::{Description, Facts};
use super::outlet::Outlet;
use super::{Command, Listing, Request, Scope, Shard, gaps, omissions};
use crate::corpus::Corpus;
use crate::mutation;
use crate::mutation::Job;
use crate::mutation::waivers::Waivers;
use crate::pair::Pair;
use crate::search::{Search, Settings};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::Result;
use twinfuzz_side::BuildContext;
use twinfuzz_value::Value;

/// The survey of omissions makes one new input for this many that the search ran, so that its cost stays small.
const RUNS_PER_SURVEYED_INPUT: u64 = 10;
const MOST_SURVEYED_INPUTS: u64 = 500;

pub(super) struct Stages<'a> {
    pub pair: &'a Pair,
    pub request: &'a Request,
    pub context: &'a BuildContext,
    pub waivers: &'a Waivers,
    /// This shard's part of the mutants.
    pub part: Shard,
    pub facts: &'a mut Facts,
}

impl Stages<'_> {
    pub fn run(mut self) -> Result<()> {
        self.facts.description = self.describe();
        self.facts.notes.extend_from_slice(&self.pair.notes);
        let mut outlet = self.outlet();
        let control = &self.context.control;
        let mut search = Search::new(self.pair, self.settings(), control, move |found| {
            outlet.add(&found.input)
        })?;
        let compared = self.compare(&mut search);

        // What was found is kept even if the work failed.
        let mut findings = search.finish();
        let witness = Witness::of(self.pair);
        self.facts.differences = findings
            .differences
            .iter()
            .map(|difference| witness.difference(difference))
            .collect();
        // Once stored, an input without an answer raises its gap again in a run that does not search.
        let unanswered = findings
            .exhausted
            .iter()
            .map(|incident| incident.input.clone());
        self.facts.worth_storing.splice(
            0..0,
            std::mem::take(&mut findings.corpus)
                .into_iter()
                .chain(unanswered),
        );
        self.facts.search = Some(findings);
        self.note_edits();
        let kept = self.keep();
        compared.and(control.check()).and(kept)
    }

    /// One search lasts through all the stages, and triages whatever input looks wrong in any of them.
    fn compare(&mut self, search: &mut Search<'_>) -> Result<()> {
        let command = self.request.command;
        self.replay(search)?;
        if matches!(command, Command::Check | Command::Fuzz) {
            search.explore()?;
        }
        self.context.control.check()?;
        if search.has_differences() || !self.request.inputs.is_empty() {
            return Ok(());
        }
        let mut found = self.warm();
        found.extend(search.corpus());
        let stored = if matches!(command, Command::Check | Command::Mutate) {
            self.stored_inputs()?
        } else {
            Vec::new()
        };
        if command != Command::Mutate {
            self.survey(search, &[&stored[..], &found].concat())?;
        }
        if matches!(command, Command::Check | Command::Mutate) && !search.has_differences() {
            self.mutate(search, &stored, &found)?;
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let pair = self.pair;
        let sources = pair
            .sides()
            .enumerate()
            .flat_map(|(at, side)| side.sources.keys().map(move |path| (at, path)));
        let listing = |(side, path): (usize, &String)| {
            let text = std::fs::read_to_string(self.context.root.join(path)).ok()?;
            Some(Listing {
                side,
                path: path.clone(),
                text,
                lines: Default::default(),
            })
        };
        Description {
            domain: pair.domain_in_words(),
            scope: Scope {
                upstream: pair.upstream.scope.clone(),
                port: pair
                    .port
                    .iter()
                    .flat_map(|port| port.scope.clone())
                    .collect(),
            },
            sources: pair.sides().flat_map(|side| side.sources.clone()).collect(),
            listings: sources.filter_map(listing).collect(),
            deviations: pair
                .deviations
                .iter()
                .map(|deviation| deviation.reason.clone())
                .collect(),
            listed_errors: pair
                .compare
                .errors
                .iter()
                .map(|(name, _)| name.clone())
                .collect(),
        }
    }

    fn outlet(&self) -> Outlet {
        Outlet::new(self.request, &self.context.root, &self.pair.name)
    }

    fn settings(&self) -> Settings {
        let Request {
            runs,
            jobs,
            fail_fast,
            ..
        } = *self.request;
        Settings {
            seed: self.facts.identity.seed,
            runs,
            time: self.request.time_limit(),
            jobs,
            fail_fast,
        }
    }

    fn survey(&mut self, search: &mut Search<'_>, known: &[Value]) -> Result<()> {
        let upstream_files = self
            .facts
            .description
            .listings
            .iter()
            .filter(|listing| listing.side == 0);
        let upstream_source = upstream_files
            .map(|listing| listing.text.as_str())
            .collect::<Vec<_>>()
            .join("\n");
        let fresh = (search.runs_made() / RUNS_PER_SURVEYED_INPUT).min(MOST_SURVEYED_INPUTS);
        let found = omissions::find(self.pair, search.executor(), &upstream_source, known, fresh)?;
        self.facts.gaps.extend(found.gaps);
        self.facts.worth_storing.extend(found.witnesses);
        search.triage(&found.leads)
    }

    fn mutate(&mut self, search: &mut Search<'_>, stored: &[Value], found: &[Value]) -> Result<()> {
        let Shard { index, count } = self.part;
        let mut assessment = mutation::run(&Job {
            pair: self.pair,
            context: self.context,
            stored,
            found,
            settings: &self.settings(),
            shard: (index, count),
            unreached: self.request.command == Command::Check,
            waivers: self.waivers,
        })?;
        if count > 1 {
            assessment.notes.push(format!(
                "This shard tried part {index} of {count} of the mutants."
            ));
        }
        self.facts
            .worth_storing
            .append(&mut assessment.worth_storing);
        search.triage(&self.facts.mutation.insert(assessment).leads)
    }

    fn note_edits(&mut self) {
        let is_edited = |(path, hash): &(&String, &String)| {
            std::fs::read(self.context.root.join(path))
                .map_or(true, |bytes| sha256(&bytes) != **hash)
        };
        let sources = self.facts.description.sources.iter();
        let edited: Vec<_> = sources
            .filter(is_edited)
            .map(|(path, _)| path.as_str())
            .collect();
        if !edited.is_empty() {
            self.facts.gaps.push(gaps::edited(&edited));
        }
    }

    fn keep(&mut self) -> Result<()> {
        let outlet = self.outlet();
        let facts = &mut *self.facts;
        let differing = facts.differences.iter().map(|difference| &difference.input);
        facts.worth_storing.splice(0..0, differing.clone().cloned());
        if self.request.save {
            let corpus = Corpus::of(&self.context.root, &self.pair.name);
            facts.stored.saved = corpus.save(&self.pair.domain, &facts.worth_storing)? as u64;
        }
        if !facts.differences.is_empty() {
            facts.differences_file = Some(outlet.finish(differing)?);
        }
        Ok(())
    }
}

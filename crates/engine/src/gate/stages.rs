//! Takes one pair through its stages: replay, search, the survey of omissions, and mutation.
//!
//! Stages only gather [`Facts`]. One [`Search`] lasts through all of them. Whatever input looks
//! wrong in a later stage goes back to it as a lead, so every difference is confirmed, shrunk and
//! grouped in one place.

use super::difference_file::DifferenceFile;
use super::evidence::Presenter;
use super::facts::{Description, Facts};
use super::known_inputs::KnownInputs;
use super::{Command, Listing, Request, Scope, Shard, UPSTREAM, gaps, omissions};
use crate::corpus::Corpus;
use crate::mutation::waivers::Waivers;
use crate::mutation::{self, MutationJob};
use crate::pair::Pair;
use crate::search::{Findings, Search, Settings};
use crate::timing::timed;
use std::collections::BTreeMap;
use std::path::Path;
use tracing::{debug, debug_span};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::Result;
use twinfuzz_side::BuildContext;
use twinfuzz_value::Value;

/// The survey generates one input for this many that the search ran, so that its cost stays small.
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
        self.facts.description = describe(self.pair, &self.context.root);
        self.facts.notes.extend_from_slice(&self.pair.notes);
        let Description { domain, scope, .. } = &self.facts.description;
        debug!(?domain, ?scope, "built the pair");
        let control = &self.context.control;
        let mut file = self.difference_file();
        let settings = self.settings();
        let mut search = timed(debug_span!("start"), || {
            Search::new(self.pair, settings, control, move |found| {
                file.add(&found.input)
            })
        })?;
        let stages_ended = self.run_stages(&mut search);

        // What was found is kept even if a stage failed.
        self.add_findings(search.finish());
        self.note_edited_sources();
        let saving_ended = self.save();
        stages_ended?;
        control.check()?;
        saving_ended
    }

    fn run_stages(&mut self, search: &mut Search<'_>) -> Result<()> {
        let command = self.request.command;
        let searches = matches!(command, Command::Check | Command::Fuzz);
        let surveys = command != Command::Mutate;
        let mutates = matches!(command, Command::Check | Command::Mutate);

        let known = KnownInputs::new(self.pair, self.request, self.context);
        timed(debug_span!("replay"), || known.replay(search, self.facts))?;
        if searches {
            timed(debug_span!("search"), || search.explore())?;
        }
        self.context.control.check()?;
        if search.has_differences() || !self.request.inputs.is_empty() {
            debug!(
                has_differences = search.has_differences(),
                "the later stages do not apply"
            );
            return Ok(());
        }
        let mut found = known.warm();
        found.extend(search.corpus());
        let stored = if mutates {
            known.load_stored(self.facts)?
        } else {
            Vec::new()
        };
        if surveys {
            let inputs = [&stored[..], &found].concat();
            timed(debug_span!("survey"), || self.survey(search, &inputs))?;
        }
        if mutates && !search.has_differences() {
            timed(debug_span!("mutation"), || {
                self.mutate(search, &stored, &found)
            })?;
        }
        Ok(())
    }

    fn difference_file(&self) -> DifferenceFile {
        DifferenceFile::new(self.request, &self.context.root, &self.pair.name)
    }

    fn settings(&self) -> Settings {
        Settings {
            seed: self.facts.identity.seed,
            runs: self.request.runs,
            time: self.request.time_limit(),
            jobs: self.request.jobs,
            fail_fast: self.request.fail_fast,
        }
    }

    fn survey(&mut self, search: &mut Search<'_>, known: &[Value]) -> Result<()> {
        let listings = self.facts.description.listings.iter();
        let upstream_texts: Vec<_> = listings
            .filter(|listing| listing.side == UPSTREAM)
            .map(|listing| listing.text.as_str())
            .collect();
        let upstream_source = upstream_texts.join("\n");
        let fresh = (search.runs_made() / RUNS_PER_SURVEYED_INPUT).min(MOST_SURVEYED_INPUTS);
        let found = omissions::find(self.pair, search.executor(), &upstream_source, known, fresh)?;
        self.facts.gaps.extend(found.gaps);
        self.facts.worth_storing.extend(found.witnesses);
        search.triage(&found.leads)
    }

    fn mutate(&mut self, search: &mut Search<'_>, stored: &[Value], found: &[Value]) -> Result<()> {
        let Shard { index, count } = self.part;
        let mut results = mutation::run(&MutationJob {
            pair: self.pair,
            context: self.context,
            stored,
            found,
            settings: &self.settings(),
            shard: (index, count),
            is_check: self.request.command == Command::Check,
            waivers: self.waivers,
        })?;
        if count > 1 {
            results.notes.push(format!(
                "This shard tried part {index} of {count} of the mutants."
            ));
        }
        self.facts.worth_storing.append(&mut results.worth_storing);
        let results = self.facts.mutation.insert(results);
        search.triage(&results.leads)
    }

    fn add_findings(&mut self, mut findings: Findings) {
        debug!(
            executions = findings.executions,
            seconds = findings.seconds,
            exhaustive = findings.exhaustive,
            corpus = findings.corpus.len(),
            differences = findings.differences.len(),
            out_of_domain = findings.out_of_domain,
            outcomes = ?findings.outcomes,
            "compared the sides"
        );
        let presenter = Presenter::of(self.pair);
        self.facts.differences = findings
            .differences
            .iter()
            .map(|it| presenter.difference(it))
            .collect();

        // The most important inputs come first, as the MCP server remembers only so many.
        let mut inputs: Vec<_> = findings
            .differences
            .iter()
            .map(|it| it.input.clone())
            .collect();
        inputs.append(&mut findings.corpus);
        // Once stored, an input without an answer raises its gap again in a run that does not
        // search.
        inputs.extend(findings.exhausted.iter().map(|it| it.input.clone()));
        inputs.append(&mut self.facts.worth_storing);
        self.facts.worth_storing = inputs;
        self.facts.search = Some(findings);
    }

    /// A verdict must not be taken for that of source which was edited after it was built.
    fn note_edited_sources(&mut self) {
        let mut edited = Vec::new();
        for (path, hash) in &self.facts.description.sources {
            let now = std::fs::read(self.context.root.join(path));
            if !now.is_ok_and(|bytes| sha256(&bytes) == *hash) {
                edited.push(path.as_str());
            }
        }
        if !edited.is_empty() {
            self.facts.gaps.push(gaps::edited(&edited));
        }
    }

    /// Writes the corpus, if `--save` asks for that, and the final list of differences.
    fn save(&mut self) -> Result<()> {
        if self.request.save {
            let corpus = Corpus::of(&self.context.root, &self.pair.name);
            let saved = corpus.save(&self.pair.domain, &self.facts.worth_storing)?;
            self.facts.stored.saved = saved as u64;
        }
        if !self.facts.differences.is_empty() {
            let inputs = self.facts.differences.iter().map(|it| &it.input);
            self.facts.differences_file = Some(self.difference_file().finish(inputs)?);
        }
        Ok(())
    }
}

fn describe(pair: &Pair, root: &Path) -> Description {
    let mut listings = Vec::new();
    for (index, side) in pair.sides().enumerate() {
        for path in side.sources.keys() {
            if let Ok(text) = std::fs::read_to_string(root.join(path)) {
                listings.push(Listing {
                    side: index,
                    path: path.clone(),
                    text,
                    lines: BTreeMap::new(),
                });
            }
        }
    }
    Description {
        domain: pair.domain_in_words(),
        scope: Scope {
            upstream: pair.upstream.scope.clone(),
            port: pair.port.iter().flat_map(|it| it.scope.clone()).collect(),
        },
        sources: pair.sides().flat_map(|side| side.sources.clone()).collect(),
        listings,
        deviations: pair.deviations.iter().map(|it| it.reason.clone()).collect(),
        listed_errors: pair
            .compare
            .errors
            .iter()
            .map(|(name, _)| name.clone())
            .collect(),
    }
}

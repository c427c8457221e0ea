//! The stages of one pair: replay, search, mutation. Each adds to the report, so an error loses nothing found.

use super::evidence::Witness;
use super::outlet::Outlet;
use super::{Command, DeviationHits, Gap, Listing, Moment, PairReport, Request, Scope, Shard, Status, gaps};
use crate::corpus::Corpus;
use crate::digest::sha256;
use crate::error::Result;
use crate::mutation::waivers::Waivers;
use crate::mutation::{self, Job};
use crate::pair::Pair;
use crate::search::{Findings, Search, Settings};
use crate::side::Workshop;
use crate::value::{Value, same_name};

pub(super) struct Stages<'a> {
    pub pair: &'a Pair,
    pub request: &'a Request,
    pub workshop: &'a Workshop,
    pub waivers: &'a Waivers,
    /// This shard's part of the mutants.
    pub part: Shard,
    pub report: &'a mut PairReport,
}

impl Stages<'_> {
    pub fn run(mut self) -> Result<()> {
        self.describe();
        let mut worth_storing = Vec::new();
        let ended = self.search_and_mutate(&mut worth_storing);
        self.note_edits();
        let kept = self.keep(worth_storing);
        ended.and(kept)
    }

    fn describe(&mut self) {
        let (pair, report) = (self.pair, &mut *self.report);
        report.domain = pair.domain_in_words();
        let port = pair.port.iter().flat_map(|port| port.scope.clone()).collect();
        report.scope = Scope { upstream: pair.upstream.scope.clone(), port };
        report.sources = pair.sides().flat_map(|side| side.sources.clone()).collect();
        let unhit = pair.deviations.iter().map(|deviation| DeviationHits { reason: deviation.reason.clone(), hits: 0 });
        report.deviations = unhit.collect();
        report.notes.extend_from_slice(&pair.notes);
        let sources =
            pair.sides().enumerate().flat_map(|(side, built)| built.sources.keys().map(move |path| (side, path)));
        let listing = |(side, path): (usize, &String)| {
            let text = std::fs::read_to_string(self.workshop.root.join(path)).ok()?;
            Some(Listing { side, path: path.clone(), text, lines: Default::default() })
        };
        report.listings = sources.filter_map(listing).collect();
    }

    fn outlet(&self) -> Outlet {
        Outlet::new(self.request, &self.workshop.root, &self.pair.name)
    }

    fn settings(&self) -> Settings {
        let Request { runs, time, jobs, fail_fast, .. } = *self.request;
        Settings { seed: self.report.seed, runs, time, jobs, fail_fast }
    }

    fn search_and_mutate(&mut self, worth_storing: &mut Vec<Value>) -> Result<()> {
        let command = self.request.command;
        let findings = self.searching(worth_storing, |stages, search| {
            stages.replay(search)?;
            if matches!(command, Command::Check | Command::Fuzz) { search.explore() } else { Ok(()) }
        })?;
        if !self.report.differences.is_empty() {
            return Ok(());
        }
        self.note_unmet_errors();
        let vacuous = self.vacuous(&findings);
        self.report.gaps.extend(vacuous);
        let is_mutating = matches!(command, Command::Check | Command::Mutate);
        let (differing, exhausting) = if is_mutating { self.mutate(worth_storing)? } else { Default::default() };
        let mut exhausted = findings.exhausted;
        // The plain builds decide, as probes slow a call down.
        let suspects = Vec::from_iter(differing.iter().cloned().chain(exhausting.filter(|_| exhausted.is_none())));
        if !suspects.is_empty() {
            exhausted = exhausted.or(self.searching(worth_storing, |_, search| search.absorb(&suspects))?.exhausted);
            self.note_flaky(differing.first().filter(|_| self.report.differences.is_empty()));
        }
        // Stored, it raises its gap again in a run that does not search.
        worth_storing.extend(exhausted.map(|incident| incident.input));
        if !self.report.differences.is_empty() {
            // Mutants of a port that differs say nothing.
            self.report.survivors.clear();
            self.report.mutants = None;
            self.report.gaps.retain(|gap| !["vacuous", "unreached", "no-mutants"].contains(&gap.kind));
        }
        Ok(())
    }

    /// Does `work` with a new search, and reports what it found even if the work fails.
    fn searching(
        &mut self,
        worth_storing: &mut Vec<Value>,
        work: impl FnOnce(&mut Self, &mut Search<'_>) -> Result<()>,
    ) -> Result<Findings> {
        let mut outlet = self.outlet();
        let mut search =
            Search::new(self.pair, self.settings(), &self.workshop.control, move |found| outlet.add(&found.input))?;
        let worked = work(self, &mut search);
        let findings = search.finish();
        self.record(&findings, worth_storing);
        worked.and(self.workshop.control.check()).map(|()| findings)
    }

    fn record(&mut self, findings: &Findings, worth_storing: &mut Vec<Value>) {
        let (pair, report) = (self.pair, &mut *self.report);
        report.executions += findings.executions;
        report.seconds += findings.seconds;
        report.exhaustive |= findings.exhaustive;
        report.rounding += findings.rounding;
        report.out_of_domain += findings.out_of_domain;
        for (class, count) in &findings.outcomes {
            *report.outcomes.entry(class.clone()).or_default() += count;
        }
        report.deviations.iter_mut().zip(&findings.deviation_hits).for_each(|(deviation, hits)| deviation.hits += hits);
        if report.timeline.is_empty() {
            report.timeline =
                findings.timeline.iter().map(|&(seconds, features)| Moment { seconds, features }).collect();
        }
        let witness = Witness::of(pair);
        report.differences.extend(findings.differences.iter().map(|difference| witness.difference(difference)));
        if let Some(flaky) = &findings.flaky {
            let same = report.replayed.iter_mut().filter(|replayed| replayed.input.as_ref() == Some(&flaky.input));
            same.for_each(|replayed| replayed.status = Status::Flaky);
        }
        let incidents = findings.flaky.iter().map(|incident| gaps::flaky(pair, &incident.input));
        for gap in incidents.chain(findings.exhausted.iter().map(|incident| gaps::exhausted(pair, incident))) {
            report.gaps.retain(|earlier| earlier.id != gap.id);
            report.gaps.push(gap);
        }
        worth_storing.extend_from_slice(&findings.corpus);
    }

    fn vacuous(&self, findings: &Findings) -> Option<Gap> {
        let report = &*self.report;
        match self.request.command {
            Command::Check | Command::Fuzz => {
                findings.vacuous.then(|| gaps::vacuous_search(self.pair, report, findings.agreeing_values))
            }
            Command::Replay => {
                let is_unsat = report.replayed.iter().any(|replayed| replayed.status == Status::NoModel);
                let were_given = !self.request.inputs.is_empty();
                (report.outcomes.is_empty() && !is_unsat).then(|| gaps::vacuous_replay(self.pair, report, were_given))
            }
            // Mutants that nothing catches say the same, and more exactly.
            Command::Mutate => None,
        }
    }

    /// Gives the inputs on which the real port seemed to differ, and one on which upstream seemed to give no answer.
    fn mutate(&mut self, inputs: &mut Vec<Value>) -> Result<(Vec<Value>, Option<Value>)> {
        let Shard { index, count } = self.part;
        let assessment = mutation::run(&Job {
            pair: self.pair,
            workshop: self.workshop,
            inputs: &self.inputs_for_mutants(inputs)?,
            settings: &self.settings(),
            shard: (index, count),
            unreached: self.request.command == Command::Check,
            waivers: self.waivers,
        })?;
        let report = &mut *self.report;
        // For `check` these figures are those of its first search, which `--time` and `--runs` bound.
        if self.request.command == Command::Mutate {
            report.executions += assessment.searched.executions;
            report.seconds += assessment.searched.seconds;
            for (class, count) in assessment.searched.outcomes {
                *report.outcomes.entry(class).or_default() += count;
            }
        }
        report.survivors = assessment.survivors;
        report.gaps.extend(assessment.gaps);
        report.mutants = Some(assessment.counts);
        report.listings = assessment.listings;
        report.notes.extend(assessment.notes);
        report.notes.extend((count > 1).then(|| format!("This shard tried part {index} of {count} of the mutants.")));
        inputs.extend(assessment.worth_storing);
        self.note_flaky(assessment.flaky.as_ref());
        Ok((assessment.differing, assessment.exhausting))
    }

    /// A misspelt name would quietly hold no error to its partners.
    fn note_unmet_errors(&mut self) {
        let met = Vec::from_iter(self.report.outcomes.keys());
        let has_searched = matches!(self.request.command, Command::Check | Command::Fuzz) && !met.is_empty();
        for (name, _) in self.pair.compare.errors.iter().filter(|_| has_searched) {
            if !met.iter().any(|class| same_name(class, name)) {
                let note =
                    format!("[compare] errors lists `{name}`, which upstream gave on no input. Is it spelt right?");
                self.report.notes.push(note);
            }
        }
    }

    fn note_flaky(&mut self, input: Option<&Value>) {
        if self.report.gaps.iter().all(|gap| gap.kind != "flaky") {
            self.report.gaps.extend(input.map(|input| gaps::flaky(self.pair, input)));
        }
    }

    fn note_edits(&mut self) {
        let is_edited = |(path, hash): &(&String, &String)| {
            std::fs::read(self.workshop.root.join(path)).map_or(true, |bytes| sha256(&bytes) != **hash)
        };
        let edited: Vec<_> = self.report.sources.iter().filter(is_edited).map(|(path, _)| path.as_str()).collect();
        if !edited.is_empty() {
            self.report.gaps.push(gaps::edited(&edited));
        }
    }

    fn keep(&mut self, mut worth_storing: Vec<Value>) -> Result<()> {
        let differing = self.report.differences.iter().map(|difference| &difference.input);
        worth_storing.splice(0..0, differing.clone().cloned());
        if self.request.save {
            let corpus = Corpus::of(&self.workshop.root, &self.pair.name);
            self.report.stored.saved = corpus.save(&self.pair.domain, &worth_storing)? as u64;
        }
        if !self.report.differences.is_empty() {
            self.report.differences_file = Some(self.outlet().finish(differing)?);
        }
        self.report.worth_storing = worth_storing;
        Ok(())
    }
}

//! The stages of one pair: replay, search, the survey of omissions, the proof, and what mutation
//! found.
//!
//! Stages only gather [`Facts`]. One [`Search`] lasts through all of them. Whatever input looks
//! wrong in a later stage goes back to it as a lead, so every difference is confirmed, shrunk and
//! grouped in one place.

use super::difference_file::DifferenceFile;
use super::evidence::Presenter;
use super::facts::{Description, Facts};
use super::known_inputs::KnownInputs;
use super::{Command, Listing, Request, Scope, UPSTREAM, diagnosis, gaps, omissions};
use crate::corpus::Corpus;
use crate::model::{self, ModelJob};
use crate::mutation::MutationResults;
use crate::pair::Pair;
use crate::proof::{self, Lowered, Models, Proof, ProofJob};
use crate::search::{Findings, Search, Settings, Standing};
use crate::timing::timed;
use crate::turns::attempt;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use tracing::{debug, debug_span};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::BuildContext;
use twinfuzz_solver::prover::Solver;
use twinfuzz_value::Value;

/// The survey generates one input for this many that the search ran, so that its cost stays small.
const RUNS_PER_SURVEYED_INPUT: u64 = 10;
const MOST_SURVEYED_INPUTS: u64 = 500;
/// The most new inputs that the models of a proof are tested on, unless `--runs` is given.
const FRESH_MODEL_INPUTS: u64 = 2000;

pub(super) struct Stages<'a> {
    pub pair: &'a Pair,
    request: &'a Request,
    context: &'a BuildContext,
    facts: &'a mut Facts,
    /// Whether its workers end after each turn.
    takes_turns: bool,
    search: Option<Search<'a>>,
    /// It is set once the search is over, if the sides agree.
    inputs: Option<AgreeingInputs>,
}

/// The inputs that the stages after the search start from.
pub(super) struct AgreeingInputs {
    pub stored: Vec<Value>,
    /// Those that only this run has.
    pub found: Vec<Value>,
}

impl<'a> Stages<'a> {
    pub fn new(
        pair: &'a Pair,
        request: &'a Request,
        context: &'a BuildContext,
        facts: &'a mut Facts,
        takes_turns: bool,
    ) -> Self {
        facts.description = describe(pair, &context.root);
        facts.notes.extend_from_slice(&pair.notes);
        Self {
            pair,
            request,
            context,
            facts,
            takes_turns,
            search: None,
            inputs: None,
        }
    }

    /// Does some of the pair's work, unless an earlier turn has failed.
    pub fn turn(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.facts.stopped_by.is_some() {
            return;
        }
        let (pair, context) = (self.pair, self.context);
        self.facts.stopped_by = attempt(&pair.name, &context.control, || work(self)).err();
        if self.takes_turns
            && let Some(search) = &mut self.search
        {
            search.suspend();
        }
    }

    /// Starts the search, and gives it the known inputs. This is the first turn.
    pub fn replay(&mut self) -> Result<()> {
        let Description { domain, scope, .. } = &self.facts.description;
        debug!(?domain, ?scope, "built the pair");
        let mut file = self.difference_file();
        let search = timed(debug_span!("start"), || {
            Search::new(
                self.pair,
                self.settings(),
                &self.context.control,
                move |found| file.add(&found.input),
            )
        })?;
        let search = self.search.insert(search);
        let known = KnownInputs::new(self.pair, self.request, self.context);
        timed(debug_span!("replay"), || known.replay(search, self.facts))
    }

    pub fn search_for(&mut self, time: Duration) -> Result<()> {
        timed(debug_span!("search"), || {
            started(&mut self.search).explore_for(time)
        })
    }

    /// `None` if more time would be of no use to its search.
    pub fn standing(&self) -> Option<Standing> {
        let search = self
            .search
            .as_ref()
            .filter(|_| self.facts.stopped_by.is_none());
        search?.standing()
    }

    pub fn time_searched(&self) -> Duration {
        self.search.as_ref().map_or(Duration::ZERO, Search::elapsed)
    }

    /// Gathers the inputs for the later stages, and looks for what the comparison cannot see.
    pub fn survey(&mut self) -> Result<()> {
        let search = started(&mut self.search);
        if search.has_differences() || !self.request.inputs.is_empty() {
            debug!(
                has_differences = search.has_differences(),
                "the later stages do not apply"
            );
            return Ok(());
        }
        let known = KnownInputs::new(self.pair, self.request, self.context);
        let mut inputs = AgreeingInputs {
            stored: Vec::new(),
            found: known.warm(),
        };
        inputs.found.extend(search.corpus());
        if self.request.command.mutates() || self.request.command.proves() {
            inputs.stored = known.load_stored(self.facts)?;
        }
        if self.request.command != Command::Mutate {
            let known = [&inputs.stored[..], &inputs.found].concat();
            timed(debug_span!("survey"), || self.find_omissions(&known))?;
        }
        if !started(&mut self.search).has_differences() {
            self.inputs = Some(inputs);
        }
        Ok(())
    }

    fn find_omissions(&mut self, known: &[Value]) -> Result<()> {
        let search = started(&mut self.search);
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

    /// `None` if the pair has no mutation stage, as it differs or has failed.
    pub fn take_inputs_for_mutants(&mut self) -> Option<AgreeingInputs> {
        self.inputs
            .take()
            .filter(|_| self.facts.stopped_by.is_none())
    }

    pub fn add_mutation(&mut self, results: Result<MutationResults>) {
        let mut results = match results {
            Ok(results) => results,
            Err(error) => {
                self.facts.stopped_by = Some(error);
                return;
            }
        };
        self.facts.worth_storing.append(&mut results.worth_storing);
        let leads = std::mem::take(&mut results.leads);
        self.facts.mutation = Some(results);
        self.turn(|it| started(&mut it.search).triage(&leads));
    }

    pub fn is_running(&self) -> bool {
        self.facts.stopped_by.is_none()
    }

    /// Tests the models, even of sides that differ, and asks the solver or the proof assistant if
    /// they do not. `is_alone` says whether it is the only pair of its run.
    pub fn prove(
        &mut self,
        lowered: Lowered,
        solver: Option<&Solver>,
        is_alone: bool,
    ) -> Result<()> {
        let writes_models = self.request.command == Command::Model;
        if writes_models && started(&mut self.search).has_differences() {
            return Ok(());
        }
        let models = match Models::join(self.pair, lowered, self.context)? {
            Ok(models) => models,
            Err(unsupported) => {
                self.facts.proof = Some(Proof::unsupported(unsupported));
                return Ok(());
            }
        };
        let search = started(&mut self.search);
        let known = match self.inputs.take() {
            Some(inputs) => [inputs.stored, inputs.found].concat(),
            None => search.corpus(),
        };
        let job = ProofJob {
            models: &models,
            control: &self.context.control,
            solver,
            time: self.request.solver_time(),
            known: &known,
            fresh: self.request.runs.unwrap_or(FRESH_MODEL_INPUTS),
            fresh_time: self.request.time_limit(),
            seed: self.facts.identity.seed,
        };
        let results = if writes_models {
            let job = ModelJob {
                tests: job,
                context: self.context,
                folder: &self.request.folder_of_models(
                    &self.pair.name,
                    is_alone,
                    &self.context.root,
                ),
                only_checks: self.request.only_checks_models,
            };
            match model::model(&job, search, &mut self.facts.notes)? {
                Ok(results) => results,
                Err(untested) => {
                    self.facts.proof = Some(untested);
                    return Ok(());
                }
            }
        } else {
            proof::prove(&job, search)?
        };
        self.facts.proof = Some(results.proof);
        self.facts.models = Some(results.models);
        self.facts.model_executions = results.executions;
        match results.fault {
            // A difference of the real code stands, whatever its models do.
            Some(fault) if search.has_differences() => {
                let note =
                    format!("twinfuzz has a fault, which the difference is not due to. {fault}");
                self.facts.notes.push(note);
            }
            Some(fault) => return Err(Error::Bug(format!("nothing is proved. {fault}"))),
            None => {}
        }
        Ok(())
    }

    /// Keeps what was found, even if a stage failed.
    pub fn finish(mut self) {
        let Some(search) = self.search.take() else {
            return;
        };
        let span = debug_span!("pair", name = %self.pair.name);
        let findings = span.in_scope(|| search.finish());
        if self.request.command.searches() {
            self.turn(|it| {
                let Pair { name, family, .. } = it.pair;
                let identity = &it.facts.identity;
                let member = name.strip_prefix(&format!("{family}/")).or(identity
                    .function
                    .as_deref()
                    .filter(|_| identity.has_siblings));
                let diagnose =
                    || diagnosis::diagnose(it.pair, member, &findings, &it.context.control);
                it.facts.diagnosis = timed(debug_span!("diagnosis"), diagnose)?;
                Ok(())
            });
        }
        let _span = span.entered();
        self.add_findings(findings);
        self.note_edited_sources();
        if let Err(error) = self.save() {
            self.facts.stopped_by.get_or_insert(error);
        }
    }

    fn difference_file(&self) -> DifferenceFile {
        DifferenceFile::new(self.request, &self.context.root, &self.pair.name)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            seed: self.facts.identity.seed,
            runs: self.request.runs,
            time: self.request.time_limit(),
            jobs: self.request.jobs,
            fail_fast: self.request.fail_fast,
        }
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
            let now = std::fs::read(self.pair.path_of_source(path, &self.context.root));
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
        if self.request.saves() {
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

fn started<'s, 'a>(search: &'s mut Option<Search<'a>>) -> &'s mut Search<'a> {
    search
        .as_mut()
        .expect("no turn follows a first one that failed")
}

fn describe(pair: &Pair, root: &Path) -> Description {
    let mut listings = Vec::new();
    for (index, side) in pair.sides().enumerate() {
        for path in side.sources.keys() {
            if let Ok(text) = std::fs::read_to_string(pair.path_of_source(path, root)) {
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
        untranslated: super::proving::untranslated(pair),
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

//! One pair, kept running for a client that asks about one input at a time: cargo-fuzz, or the
//! library.
//!
//! The client drives. It may ask for the verdict on its own inputs, or let twinfuzz's search run in
//! small steps and collect what that finds.

use super::evidence::Presenter;
use super::{Difference, InputSource, InputStatus, replay};
use crate::corpus::Corpus;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search::{self, Generator, Search, Settings};
use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::Feature;
use twinfuzz_side::BuildContext;
use twinfuzz_value::{Json, Misfit, MisfitKind, Shape, Value};

/// The most simpler inputs that are proposed at once.
const MOST_PROPOSALS: usize = 200;
/// An input that runs again only for its features is not worth a longer wait than this.
const FEATURES_TIME_LIMIT: Duration = Duration::from_millis(200);

/// The answer about one input.
pub struct InputVerdict {
    pub status: InputStatus,
    /// The input and its outcomes, which need not differ; or why it did not run.
    pub evidence: Result<Difference, String>,
    pub features: Vec<Feature>,
}

/// What a step of the search gave.
pub enum SearchEvent {
    /// An input that reached something new, or a difference.
    Input(Box<InputVerdict>),
    Nothing,
    /// The time or the runs are used up.
    Spent,
    /// The whole domain has been tried.
    Exhaustive,
}

pub struct Session<'a> {
    pair: &'a Pair,
    context: &'a BuildContext,
    executor: PairExecutor,
    generator: Generator,
    search: Option<Search<'a>>,
    /// The search's callback leaves its difference here.
    found: Rc<Cell<Option<search::Difference>>>,
    /// New inputs that the client has not yet asked for.
    waiting: VecDeque<Value>,
}

impl<'a> Session<'a> {
    pub fn new(pair: &'a Pair, context: &'a BuildContext) -> Result<Self> {
        Ok(Self {
            pair,
            context,
            executor: PairExecutor::start(pair, &context.control)?,
            generator: Generator::new(pair)?,
            search: None,
            found: Rc::default(),
            waiting: VecDeque::new(),
        })
    }

    /// Reads an input as JSON: the arguments by name or in order, or the only argument by itself.
    fn read(&self, bytes: &[u8]) -> Result<Value, Misfit> {
        let not_json = |problem: String| Misfit::form(format!("it is not JSON: {problem}"));
        let text = std::io::read_to_string(twinfuzz_value::decoded(bytes))
            .map_err(|error| not_json(error.to_string()))?;
        let json = Json::parse(&text).map_err(|error| not_json(error.problem))?;
        let domain = &self.pair.domain;
        let takes_one = matches!(domain, Shape::Record(_, parameters) if parameters.len() == 1);
        let as_arguments = match domain.read_json(&json) {
            Err(misfit) if takes_one && misfit.kind != MisfitKind::OutOfDomain => misfit,
            read => return read,
        };
        // If neither reading fits, the error is that of the one which was more likely meant.
        let is_scalar = !matches!(json, Json::Object(_) | Json::List(_));
        match domain.read_json(&Json::List(vec![json])) {
            Err(misfit) if !is_scalar && misfit.kind != MisfitKind::OutOfDomain => {
                Err(as_arguments)
            }
            read => read,
        }
    }

    /// Judges one input. A search that is under way learns from it too.
    pub fn compare(&mut self, bytes: &[u8]) -> Result<InputVerdict> {
        let input = match self.read(bytes) {
            Ok(input) => input,
            Err(misfit) => {
                let status = match misfit.kind {
                    MisfitKind::OutOfDomain => InputStatus::OutOfDomain,
                    _ => InputStatus::Unusable,
                };
                return Ok(InputVerdict {
                    status,
                    evidence: Err(misfit.to_string()),
                    features: Vec::new(),
                });
            }
        };
        let verdict = self.judge(&input)?;
        if verdict.status != InputStatus::Confirmed
            && let Some(search) = &mut self.search
        {
            search.absorb(&[input])?;
        }
        Ok(verdict)
    }

    /// A difference or a hang counts only if it happens again in new processes.
    fn judge(&mut self, input: &Value) -> Result<InputVerdict> {
        let first = self.executor.try_one(input, &RunOptions::default())?;
        if !first.judgement.is_difference() && !first.hung() {
            return Ok(self.verdict(input, replay::status(&first), first));
        }
        let again = PairExecutor::confirm(self.pair, input, &self.context.control)?;
        if !first.hung() && !again.judgement.is_difference() {
            return Ok(self.verdict(input, InputStatus::Flaky, first));
        }
        Ok(self.verdict(input, replay::status(&again), again))
    }

    fn verdict(&self, input: &Value, status: InputStatus, trial: Trial) -> InputVerdict {
        let evidence = match trial.outcomes.clone() {
            Some(outcomes) => Ok(Presenter::of(self.pair).difference(&search::Difference {
                input: input.clone(),
                outcomes,
                falsified: trial.judgement == Judgement::Falsified,
            })),
            None => Err(replay::why_refused(&trial, input)),
        };
        InputVerdict {
            status,
            evidence,
            features: trial.features,
        }
    }

    /// Starts the search from the stored inputs, and gives the difference among them, if there is
    /// one.
    pub fn start(
        &mut self,
        seed: u64,
        runs: Option<u64>,
        time: Duration,
    ) -> Result<Option<InputVerdict>> {
        let pair = self.pair;
        let corpus = Corpus::of(&self.context.root, &pair.name);
        let mut search = self.new_search(seed, runs, time)?;
        for (name, path) in corpus.counterexamples()? {
            let entries = replay::read(pair, None, &InputSource::File(path), &name)?;
            let inputs: Vec<_> = entries
                .iter()
                .flat_map(replay::inputs_of)
                .cloned()
                .collect();
            search.absorb(&inputs)?;
        }
        let mut stored = corpus.inputs(&pair.domain)?;
        while !search.has_failed_fast()
            && let Some(chunk) = stored.next_chunk()?
        {
            search.absorb(&chunk)?;
        }
        self.search = Some(search);
        Ok(self.take_difference())
    }

    fn new_search(&self, seed: u64, runs: Option<u64>, time: Duration) -> Result<Search<'a>> {
        let settings = Settings {
            seed,
            runs,
            time,
            jobs: 1,
            fail_fast: true,
        };
        let found = self.found.clone();
        Search::new(
            self.pair,
            settings,
            &self.context.control,
            move |difference| {
                found.set(Some(difference.clone()));
                Ok(())
            },
        )
    }

    fn take_difference(&self) -> Option<InputVerdict> {
        let evidence = Ok(Presenter::of(self.pair).difference(&self.found.take()?));
        Some(InputVerdict {
            status: InputStatus::Confirmed,
            evidence,
            features: Vec::new(),
        })
    }

    /// Takes one step of the search, unless inputs of an earlier step are still waiting.
    pub fn next_event(&mut self) -> Result<SearchEvent> {
        let mut is_over = false;
        if self.waiting.is_empty() {
            match self.search.as_mut().map_or(Ok(None), Search::step)? {
                Some(new_inputs) => self.waiting.extend(new_inputs),
                None => is_over = true,
            }
        }
        if let Some(difference) = self.take_difference() {
            return Ok(SearchEvent::Input(Box::new(difference)));
        }
        if let Some(input) = self.waiting.pop_front() {
            return self.with_features(&input);
        }
        if !is_over {
            return Ok(SearchEvent::Nothing);
        }
        match self.search.take().map(Search::finish) {
            Some(findings) if findings.exhaustive => Ok(SearchEvent::Exhaustive),
            _ => Ok(SearchEvent::Spent),
        }
    }

    /// Runs an input that the search kept once more, as the client wants its coverage features.
    fn with_features(&mut self, input: &Value) -> Result<SearchEvent> {
        let options = RunOptions {
            time_limit: Some(FEATURES_TIME_LIMIT),
            ..RunOptions::default()
        };
        let trial = self.executor.try_one(input, &options)?;
        if trial.hung() || trial.judgement.is_difference() {
            return Ok(SearchEvent::Nothing);
        }
        let verdict = self.verdict(input, replay::status(&trial), trial);
        Ok(SearchEvent::Input(Box::new(verdict)))
    }

    /// The simplest difference with the same cause, if the sides differ on the input.
    pub fn shrink(&mut self, bytes: &[u8]) -> Result<Option<InputVerdict>> {
        if let Ok(input) = self.read(bytes) {
            let trial = self.executor.try_one(&input, &RunOptions::default())?;
            if trial.judgement.is_difference() {
                // A search shrinks each difference that it is given, even if it may run nothing
                // new.
                let mut search = self.new_search(0, Some(0), Duration::ZERO)?;
                search.absorb(&[input])?;
            }
        }
        Ok(self.take_difference())
    }

    pub fn generate(&mut self, seed: u64) -> Value {
        self.generator.input(seed)
    }

    /// Proposes simpler inputs, so that the client can shrink for a property that only it knows.
    /// Where the sides differ, the smallest difference comes first.
    pub fn simpler(&mut self, bytes: &[u8]) -> Result<Vec<Value>> {
        let Ok(input) = self.read(bytes) else {
            return Ok(Vec::new());
        };
        let smallest = self
            .shrink(bytes)?
            .and_then(|verdict| verdict.evidence.ok());
        let mut proposals: Vec<Value> = smallest
            .map(|difference| difference.input)
            .into_iter()
            .collect();
        // Refusing every candidate makes the shrinker offer all that are one step away. An error is
        // the only way to stop it early, so its result means nothing.
        let _ = search::shrink(&self.pair.domain, input.clone(), None, &mut |batch| {
            proposals.extend_from_slice(batch);
            if proposals.len() < MOST_PROPOSALS {
                Ok(None)
            } else {
                Err(Error::Interrupted)
            }
        });
        proposals.retain(|proposal| self.pair.domain.by_simplicity(proposal, &input).is_lt());
        Ok(proposals)
    }
}

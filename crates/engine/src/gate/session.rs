//! One pair, kept running for a client that asks about one input at a time: cargo-fuzz, or the library.

use super::evidence::Witness;
use super::{Difference, Given, Status, given};
use crate::corpus::Corpus;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::pair::Pair;
use crate::search;
use crate::search::{Generator, Search, Settings};
use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::Feature;
use twinfuzz_side::BuildContext;
use twinfuzz_value::{Json, Misfit, MisfitKind, Shape, Value};

/// The most simpler inputs that are proposed at once.
const PROPOSALS: usize = 200;
const BRIEF: Duration = Duration::from_millis(200);

pub struct Judged {
    pub status: Status,
    /// The input and its outcomes, which need not differ; or why it did not run.
    pub evidence: Result<Difference, String>,
    pub features: Vec<Feature>,
}

pub enum News {
    /// An input that reached something new, or a difference.
    Input(Box<Judged>),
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
    found: Rc<Cell<Option<search::Difference>>>,
    /// New inputs that the client has not yet asked for.
    waiting: VecDeque<Value>,
}

impl<'a> Session<'a> {
    pub fn new(pair: &'a Pair, context: &'a BuildContext) -> Result<Self> {
        let (executor, generator) = (
            PairExecutor::start(pair, &context.control)?,
            Generator::new(pair)?,
        );
        Ok(Self {
            pair,
            context,
            executor,
            generator,
            search: None,
            found: Rc::default(),
            waiting: VecDeque::new(),
        })
    }

    /// The arguments by name or in order, or the only one alone.
    fn read(&self, bytes: &[u8]) -> Result<Value, Misfit> {
        let text = std::io::read_to_string(twinfuzz_value::decoded(bytes));
        let json = text
            .map_err(|error| error.to_string())
            .and_then(|text| Json::parse(&text).map_err(|e| e.problem));
        let json = json.map_err(|problem| Misfit::form(format!("it is not JSON: {problem}")))?;
        let domain = &self.pair.domain;
        domain.read_json(&json).or_else(|misfit| {
            let takes_one = matches!(domain, Shape::Record(_, parameters) if parameters.len() == 1);
            if !takes_one || misfit.kind == MisfitKind::OutOfDomain {
                return Err(misfit);
            }
            let is_scalar = !matches!(json, Json::Object(_) | Json::List(_));
            let alone = domain.read_json(&Json::List(vec![json]));
            alone.map_err(|own| {
                if is_scalar || own.kind == MisfitKind::OutOfDomain {
                    own
                } else {
                    misfit
                }
            })
        })
    }

    /// A search that is under way learns from the input too.
    pub fn compare(&mut self, bytes: &[u8]) -> Result<Judged> {
        let input = match self.read(bytes) {
            Ok(input) => input,
            Err(misfit) => {
                let status = if misfit.kind == MisfitKind::OutOfDomain {
                    Status::OutOfDomain
                } else {
                    Status::Unusable
                };
                return Ok(Judged {
                    status,
                    evidence: Err(misfit.to_string()),
                    features: Vec::new(),
                });
            }
        };
        let judged = self.judge(&input)?;
        if let Some(search) = self
            .search
            .as_mut()
            .filter(|_| judged.status != Status::Confirmed)
        {
            search.absorb(&[input])?;
        }
        Ok(judged)
    }

    fn judge(&mut self, input: &Value) -> Result<Judged> {
        let first = self.executor.try_one(input, &RunOptions::default())?;
        let is_in_doubt = first.judgement.is_difference() || first.hung();
        let trial = if is_in_doubt {
            PairExecutor::confirm(self.pair, input, &self.context.control)?
        } else {
            first.clone()
        };
        let is_flaky =
            first.judgement.is_difference() && !first.hung() && !trial.judgement.is_difference();
        let (status, trial) = if is_flaky {
            (Status::Flaky, first)
        } else {
            (given::status(&trial), trial)
        };
        Ok(self.judged(input, status, trial))
    }

    fn judged(&self, input: &Value, status: Status, trial: Trial) -> Judged {
        let falsified = trial.judgement == Judgement::Falsified;
        let evidence = trial
            .outcomes
            .clone()
            .ok_or_else(|| given::refusal(&trial, input))
            .map(|outcomes| {
                Witness::of(self.pair).difference(&search::Difference {
                    input: input.clone(),
                    outcomes,
                    falsified,
                })
            });
        Judged {
            status,
            evidence,
            features: trial.features,
        }
    }

    /// Starts the search from the stored inputs, and gives the difference among them, if there is one.
    pub fn start(
        &mut self,
        seed: u64,
        runs: Option<u64>,
        time: Duration,
    ) -> Result<Option<Judged>> {
        let (pair, corpus) = (self.pair, Corpus::of(&self.context.root, &self.pair.name));
        let mut search = self.new_search(seed, runs, time)?;
        for (name, path) in corpus.counterexamples()? {
            let entries = given::read(pair, None, &Given::File(path), &name)?;
            search.absorb(
                &entries
                    .iter()
                    .flat_map(given::inputs)
                    .cloned()
                    .collect::<Vec<_>>(),
            )?;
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
        let (settings, found) = (
            Settings {
                seed,
                runs,
                time,
                jobs: 1,
                fail_fast: true,
            },
            self.found.clone(),
        );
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

    fn take_difference(&self) -> Option<Judged> {
        let evidence = Ok(Witness::of(self.pair).difference(&self.found.take()?));
        Some(Judged {
            status: Status::Confirmed,
            evidence,
            features: Vec::new(),
        })
    }

    /// Searches for a moment, unless there is news already.
    pub fn news(&mut self) -> Result<News> {
        let mut is_over = false;
        if self.waiting.is_empty() {
            let step = self.search.as_mut().map_or(Ok(None), Search::step)?;
            is_over = step.is_none();
            self.waiting.extend(step.into_iter().flatten());
        }
        if let Some(difference) = self.take_difference() {
            return Ok(News::Input(Box::new(difference)));
        }
        Ok(match self.waiting.pop_front() {
            Some(input) => {
                // It runs again only for its features, which are not worth a wait.
                let trial = self.executor.try_one(
                    &input,
                    &RunOptions {
                        time_limit: Some(BRIEF),
                        ..RunOptions::default()
                    },
                )?;
                if trial.hung() || trial.judgement.is_difference() {
                    return Ok(News::Nothing);
                }
                News::Input(Box::new(self.judged(&input, given::status(&trial), trial)))
            }
            None if !is_over => News::Nothing,
            None if self
                .search
                .take()
                .is_some_and(|search| search.finish().exhaustive) =>
            {
                News::Exhaustive
            }
            None => News::Spent,
        })
    }

    /// The simplest difference with the same cause, if the sides differ on the input.
    pub fn shrink(&mut self, bytes: &[u8]) -> Result<Option<Judged>> {
        if let Ok(input) = self.read(bytes)
            && self
                .executor
                .try_one(&input, &RunOptions::default())?
                .judgement
                .is_difference()
        {
            self.new_search(0, Some(0), Duration::ZERO)?
                .absorb(&[input])?;
        }
        Ok(self.take_difference())
    }

    pub fn generate(&mut self, seed: u64) -> Value {
        self.generator.input(seed)
    }

    /// For a property that only the client knows. Where the sides differ, the smallest difference comes first.
    pub fn simpler(&mut self, bytes: &[u8]) -> Result<Vec<Value>> {
        let Ok(input) = self.read(bytes) else {
            return Ok(Vec::new());
        };
        let smallest = self.shrink(bytes)?.and_then(|judged| judged.evidence.ok());
        let mut proposals: Vec<Value> = smallest
            .map(|difference| difference.input)
            .into_iter()
            .collect();
        // With every proposal refused, the shrinker makes all those that are one step away.
        let _enough = search::shrink(&self.pair.domain, input.clone(), None, &mut |batch| {
            proposals.extend_from_slice(batch);
            if proposals.len() < PROPOSALS {
                Ok(None)
            } else {
                Err(Error::Interrupted)
            }
        });
        proposals.retain(|proposal| self.pair.domain.by_simplicity(proposal, &input).is_lt());
        Ok(proposals)
    }
}

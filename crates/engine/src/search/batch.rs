//! A batch of havoc inputs, each stored as a seed and made when it is asked for.
//!
//! Nearly all inputs are encoded once and never looked at again. So one value, which stays in the
//! processor's cache, serves for them all, and the few that matter are made a second time.

use super::corpus::{Corpus, Entry};
use super::generate::Generator;
use super::mutators::{SpliceSources, havoc};
use super::random::RngExt;
use super::strategies::{StrategySet, ValueMutator};
use crate::pair::Inputs;
use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_value::{Shape, Value};

/// What an input without a parent is assumed to cost.
const FRESH_COST: u64 = 100;
/// The children of one parent are made in a row, up to this cost and this count.
const FAMILY_COST: u64 = 2000;
const LARGEST_FAMILY: u64 = 12;

/// How large a batch is to be, and how much of it generated from scratch.
#[derive(Clone, Copy)]
pub struct BatchPlan {
    /// It ends with the family that reaches this count or this cost.
    pub count: usize,
    pub cost: u64,
    /// One family in this many has no parent.
    pub fresh_odds: usize,
}

/// All that decides one input.
#[derive(Clone, Copy)]
struct Seed {
    rng: u64,
    /// The indices in `Batch::sources` of the parent and of another input to splice from.
    sources: Option<(usize, usize)>,
}

#[derive(Default)]
pub struct Batch {
    seeds: Vec<Seed>,
    sources: Vec<Arc<Entry>>,
    latest: Value,
}

impl Batch {
    /// Replaces the batch with a new one.
    pub fn refill(&mut self, plan: BatchPlan, corpus: &mut Corpus, rng: &mut Rng) {
        self.seeds.clear();
        self.sources.clear();
        let mut total_cost = 0;
        while self.seeds.len() < plan.count && total_cost < plan.cost {
            let picked = if rng.one_in(plan.fresh_odds) {
                None
            } else {
                corpus.pick(rng)
            };
            let mut cost = FRESH_COST;
            // The children alternate between two splice sources.
            let mut sources = [None; 2];
            if let Some(picked) = picked {
                let parent = &corpus.entries()[picked];
                let at = self.sources.len();
                let others = [
                    corpus.splice_source(parent, rng),
                    corpus.splice_source(parent, rng),
                ];
                self.sources
                    .extend([parent, others[0], others[1]].map(Arc::clone));
                cost = parent.cost;
                sources = [Some((at, at + 1)), Some((at, at + 2))];
            }
            for child in 0..(FAMILY_COST / cost).clamp(1, LARGEST_FAMILY) as usize {
                self.seeds.push(Seed {
                    rng: rng.u64(..),
                    sources: sources[child % 2],
                });
                total_cost += cost;
            }
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.seeds.truncate(count);
    }

    /// Makes one input, and says which strategies made it. It is the same each time, as long as the
    /// generator's dictionary and settings are.
    pub fn make(
        &mut self,
        index: usize,
        domain: &Shape,
        generator: &mut Generator,
    ) -> (&Value, StrategySet) {
        let seed = self.seeds[index];
        let resume = generator.rng.get_seed();
        generator.rng.seed(seed.rng);
        let origin = if let Some((parent, other)) = seed.sources {
            let sources = SpliceSources {
                parent: &self.sources[parent].input,
                other: &self.sources[other].input,
                results: &self.sources[parent].results,
            };
            havoc(generator, domain, sources, &mut self.latest)
        } else {
            self.latest = generator.fresh();
            StrategySet::of(ValueMutator::Generate)
        };
        generator.rng.seed(resume);
        (&self.latest, origin)
    }

    /// The batch as the executor reads it. The origin of each input that it reads goes in
    /// `origins`.
    pub fn inputs<'a>(
        &'a mut self,
        domain: &'a Shape,
        generator: &'a mut Generator,
        origins: &'a mut Vec<StrategySet>,
    ) -> impl Inputs + 'a {
        origins.resize(self.seeds.len(), StrategySet::EMPTY);
        BatchInputs {
            batch: self,
            domain,
            generator,
            origins,
        }
    }
}

struct BatchInputs<'a> {
    batch: &'a mut Batch,
    domain: &'a Shape,
    generator: &'a mut Generator,
    origins: &'a mut [StrategySet],
}

impl Inputs for BatchInputs<'_> {
    fn count(&self) -> usize {
        self.batch.seeds.len()
    }

    fn at(&mut self, index: usize) -> &Value {
        let (input, origin) = self.batch.make(index, self.domain, self.generator);
        self.origins[index] = origin;
        input
    }
}

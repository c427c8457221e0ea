//! A batch of random inputs, each made when it is asked for.
//!
//! Nearly all are encoded once and never looked at again. One value that stays in the processor's cache serves for
//! them all, and the few that matter are made a second time.

use super::make::{Dice, Donors, Generator};
use super::pool::{Entry, Pool};
use crate::pair::Inputs;
use std::sync::Arc;
use twinfuzz_value::{Shape, Value};

/// What a new input is reckoned to cost, in the units of `Coverage::work`.
const FRESH_COST: u64 = 100;
/// Children of one parent are made in a row, up to this cost.
const FAMILY_COST: u64 = 2000;
const LARGEST_FAMILY: u64 = 12;

/// All that decides one input.
#[derive(Clone, Copy)]
struct Birth {
    seed: u64,
    /// In `Brood::parents`: the input to change and one to borrow from. A new input has none.
    parents: Option<(usize, usize)>,
}

#[derive(Default)]
pub struct Brood {
    births: Vec<Birth>,
    parents: Vec<Arc<Entry>>,
    latest: Value,
}

impl Brood {
    /// Starts over, with about `most` inputs or as many as `budget` pays for. One family in `fresh_odds` has no parent.
    pub fn plan(
        &mut self,
        pool: &mut Pool,
        rng: &mut fastrand::Rng,
        most: usize,
        mut budget: u64,
        fresh_odds: usize,
    ) {
        self.births.clear();
        self.parents.clear();
        while self.births.len() < most && budget > 0 {
            let parent = if rng.one_in(fresh_odds) {
                None
            } else {
                pool.pick(rng)
            }
            .map(|at| &pool.entries[at]);
            let each = parent.map_or(FRESH_COST, |parent| parent.cost);
            let own = self.parents.len();
            if let Some(parent) = parent {
                self.parents.extend(
                    [parent, pool.donor(parent, rng), pool.donor(parent, rng)].map(Arc::clone),
                );
            }
            for child in 0..(FAMILY_COST / each).clamp(1, LARGEST_FAMILY) as usize {
                self.births.push(Birth {
                    seed: rng.u64(..),
                    parents: parent.map(|_| (own, own + 1 + child % 2)),
                });
                budget = budget.saturating_sub(each);
            }
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.births.truncate(count);
    }

    /// `generator` must not learn between two calls for one index.
    pub fn input(&mut self, index: usize, domain: &Shape, generator: &mut Generator) -> &Value {
        let Birth { seed, parents } = self.births[index];
        let resume = generator.rng.get_seed();
        generator.rng.seed(seed);
        match parents.map(|(own, other)| Donors {
            own: &self.parents[own].input,
            other: &self.parents[other].input,
        }) {
            Some(donors) => generator.vary(domain, &mut self.latest, donors),
            None => self.latest = generator.fresh(),
        }
        generator.rng.seed(resume);
        &self.latest
    }

    pub fn made_by<'a>(
        &'a mut self,
        domain: &'a Shape,
        generator: &'a mut Generator,
    ) -> impl Inputs + 'a {
        Making {
            brood: self,
            domain,
            generator,
        }
    }
}

struct Making<'a> {
    brood: &'a mut Brood,
    domain: &'a Shape,
    generator: &'a mut Generator,
}

impl Inputs for Making<'_> {
    fn count(&self) -> usize {
        self.brood.births.len()
    }

    fn at(&mut self, index: usize) -> &Value {
        self.brood.input(index, self.domain, self.generator)
    }
}

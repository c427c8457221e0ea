//! The comparisons that have never been met, each with an input that gets as far as it.

use super::tie_feature;
use crate::search::make::Dice;
use crate::search::pool::{Entry, Pool};
use fastrand::Rng;
use std::sync::Arc;

const MOST: usize = 512;

struct Open {
    site: u64,
    entry: Arc<Entry>,
    /// Grows with each turn. Those of machine code start behind, as most are about capacities and addresses.
    handicap: usize,
    step: usize,
}

#[derive(Default)]
pub struct Frontier(Vec<Open>);

pub fn was_met(pool: &Pool, site: u64) -> bool {
    pool.places.contains_key(&tie_feature(site).place())
}

impl Frontier {
    pub fn offer(&mut self, site: u64, entry: &Arc<Entry>, is_machine_code: bool, rng: &mut Rng) {
        let step = if is_machine_code { 5 } else { 1 };
        let room = self.0.len() < MOST;
        match self.0.iter_mut().find(|open| open.site == site) {
            Some(open) if entry.cost <= 2 * open.entry.cost && rng.bool() => open.entry = entry.clone(),
            None if room => self.0.push(Open { site, entry: entry.clone(), handicap: step, step }),
            _ => {}
        }
    }

    /// An input to work on and, most of the time, the comparison to work on in it.
    pub fn pick(&mut self, pool: &mut Pool, rng: &mut Rng) -> Option<(Arc<Entry>, Option<u64>)> {
        self.0.retain(|open| !was_met(pool, open.site));
        let next = self.0.iter_mut().min_by_key(|open| open.handicap * (2 + rng.below(4)));
        // One that has had many turns may never be met.
        match next.filter(|open| rng.below(150 + open.handicap) < 110) {
            Some(open) => {
                open.handicap += open.step;
                Some((open.entry.clone(), Some(open.site)))
            }
            None => pool.pick(rng).map(|at| (pool.entries[at].clone(), None)),
        }
    }
}

//! The comparisons that have never been met, each with an input that gets as far as it.

use super::approach::Closest;
use super::{gap, tie_feature};
use crate::search::make::Dice;
use crate::search::pool::{Entry, Pool};
use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_wire::operands::Operands;

const MOST: usize = 512;
/// A comparison is new until its `approaches` come to this.
const NEW_UNTIL: usize = 5;
/// What a few more elements cost. The cheapest input to a comparison is often an empty one, which comes near nothing.
const SMALL_COST: u64 = 300;

struct Open {
    site: u64,
    entry: Arc<Entry>,
    /// Grows with each turn. Those of machine code start behind, as most are about capacities and addresses.
    handicap: usize,
    step: usize,
    /// For one of numbers: the input that came closest, and a handicap as above for its turns at being approached.
    closest: Option<Closest>,
    approaches: usize,
}

#[derive(Default)]
pub struct Frontier(Vec<Open>);

pub fn was_met(pool: &Pool, site: u64) -> bool {
    pool.places.contains_key(&tie_feature(site).place())
}

impl Frontier {
    pub fn offer(&mut self, site: u64, entry: &Arc<Entry>, operands: Operands<'_>, rng: &mut Rng) {
        let step = if matches!(operands, Operands::Integers { width: 1.., .. }) {
            4
        } else {
            1
        };
        if self.0.len() < MOST && self.0.iter().all(|open| open.site != site) {
            self.0.push(Open {
                site,
                entry: entry.clone(),
                handicap: step,
                step,
                closest: None,
                approaches: step,
            });
        }
        let Some(open) = self.0.iter_mut().find(|open| open.site == site) else {
            return;
        };
        if entry.cost <= 2 * open.entry.cost && rng.bool() {
            open.entry = entry.clone();
        }
        let distance = gap(operands)
            .map(f64::abs)
            .filter(|_| entry.cost <= 2 * open.entry.cost + SMALL_COST);
        if let Some(distance) = distance.filter(|&it| {
            open.closest
                .as_ref()
                .is_none_or(|known| it < known.distance)
        }) {
            open.closest = Some(Closest {
                site,
                distance,
                input: entry.input.clone(),
            });
        }
    }

    pub fn has_new(&self) -> bool {
        self.0
            .iter()
            .any(|open| open.closest.is_some() && open.approaches < NEW_UNTIL)
    }

    /// Where to start from: mostly the closest input, else another one, since the closest may be in a dead end.
    pub fn next_to_approach(&mut self, pool: &Pool, rng: &mut Rng) -> Option<Closest> {
        self.0.retain(|open| !was_met(pool, open.site));
        let numeric = self.0.iter_mut().filter(|open| open.closest.is_some());
        let open = numeric.min_by_key(|open| open.approaches * (2 + rng.below(2)))?;
        open.approaches += open.step;
        match open.approaches > 2 * open.step && rng.one_in(3) {
            true => Some(Closest {
                site: open.site,
                distance: f64::MAX,
                input: open.entry.input.clone(),
            }),
            false => open.closest.clone(),
        }
    }

    /// Progress earns the comparison its turn back.
    pub fn record(&mut self, reached: Closest) {
        let Some(open) = self.0.iter_mut().find(|open| open.site == reached.site) else {
            return;
        };
        let Some(known) = open
            .closest
            .as_mut()
            .filter(|known| reached.distance <= known.distance)
        else {
            return;
        };
        if reached.distance < 0.9 * known.distance {
            open.approaches -= open.step;
        }
        *known = reached;
    }

    /// An input to work on and, most of the time, the comparison to work on in it.
    pub fn pick(&mut self, pool: &mut Pool, rng: &mut Rng) -> Option<(Arc<Entry>, Option<u64>)> {
        self.0.retain(|open| !was_met(pool, open.site));
        let next = self
            .0
            .iter_mut()
            .min_by_key(|open| open.handicap * (2 + rng.below(4)));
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

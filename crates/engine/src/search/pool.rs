//! The inputs worth varying, and how often each is chosen.

use super::make::Dice;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::sync::Arc;
use twinfuzz_executor::coverage::Feature;
use twinfuzz_value::Value;

/// Bounds the supervisor's memory: elements and features over all entries.
const MOST_WEIGHT: usize = 1_500_000;

/// Each kind of entry gets a fixed share of the effort, so that a thousand ways to fail do not drown one success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    /// The mutant that is hunted computed another value.
    Infected,
    /// The sides agreed on a value; in a hunt, the mutant was reached.
    Sound,
    /// Both failed, or the input was refused; in a hunt, the mutant was not reached.
    Refused,
    /// The sides differed, and a deviation or rounding excuses it.
    Excused,
    Differing,
}

const SHARES: [f64; 5] = [8.0, 6.0, 2.0, 0.5, 0.7];

pub struct Entry {
    pub input: Value,
    pub standing: Standing,
    pub features: Vec<Feature>,
    /// Its time, in the units of `Coverage::work`.
    pub cost: u64,
}

/// In how many entries a place was reached.
#[derive(Clone, Copy, Default)]
pub struct Visits {
    pub sound: u32,
    pub refused: u32,
    all: u32,
}

#[derive(Default)]
pub struct Pool {
    pub entries: Vec<Arc<Entry>>,
    pub places: FxHashMap<u32, Visits>,
    /// Whether a search has added to it. Until then it has only what the user gave.
    pub is_explored: bool,
    seen: FxHashSet<(Feature, Standing)>,
    inputs: FxHashSet<u64>,
    weight: usize,
    /// For each entry: how much it is worth, and how often it has been chosen.
    worth: Vec<(f64, u32)>,
    /// How many entries there were when their worth was last reckoned.
    reckoned: usize,
    /// Running sums of the entries' chances.
    chances: Vec<f64>,
    picks_left: usize,
}

impl Pool {
    /// The features that no entry of this standing has, nor any sound one.
    pub fn novel(&self, features: &[Feature], standing: Standing) -> impl Iterator<Item = Feature> {
        let known = move |feature: Feature| {
            self.seen.contains(&(feature, standing))
                || (standing != Standing::Infected
                    && self.seen.contains(&(feature, Standing::Sound)))
        };
        features
            .iter()
            .copied()
            .filter(move |&feature| !known(feature))
    }

    /// Returns its index, unless it is here already or the pool is full.
    pub fn add(&mut self, entry: Arc<Entry>) -> Option<usize> {
        self.seen.extend(
            entry
                .features
                .iter()
                .map(|&feature| (feature, entry.standing)),
        );
        let new_place = entry
            .features
            .iter()
            .any(|feature| !self.places.contains_key(&feature.place()));
        if (self.weight > MOST_WEIGHT && !new_place)
            || !self
                .inputs
                .insert(rustc_hash::FxBuildHasher.hash_one(&entry.input))
        {
            return None;
        }
        for feature in &entry.features {
            let visits = self.places.entry(feature.place()).or_default();
            visits.all += 1;
            visits.sound += u32::from(entry.standing == Standing::Sound);
            visits.refused += u32::from(entry.standing == Standing::Refused);
        }
        self.weight += entry.input.size() + entry.features.len() / 8;
        self.worth.push((self.worth_of(&entry), 0));
        self.entries.push(entry);
        self.picks_left = 0;
        Some(self.entries.len() - 1)
    }

    /// How many entries reach the rarest place that this one does.
    pub fn rarity(&self, entry: &Entry) -> u32 {
        entry
            .features
            .iter()
            .filter_map(|it| Some(self.places.get(&it.place())?.all))
            .min()
            .unwrap_or(1)
    }

    /// Cheap entries that reach rare places are worth most.
    fn worth_of(&self, entry: &Entry) -> f64 {
        1.0 / (f64::from(self.rarity(entry)).powf(0.7) * (entry.cost as f64).powf(1.4))
    }

    fn reckon(&mut self) {
        if self.entries.len() > self.reckoned + self.reckoned / 16 {
            self.reckoned = self.entries.len();
            for at in 0..self.reckoned {
                self.worth[at].0 = self.worth_of(&self.entries[at]);
            }
        }
        let chance =
            |&(worth, picks): &(f64, u32)| worth * (1.0 + 256.0 / (16.0 + f64::from(picks)));
        // A share is halfway between one of time and one of turns.
        let [mut totals, mut counts] = [[0.0; SHARES.len()]; 2];
        for (entry, worth) in self.entries.iter().zip(&self.worth) {
            totals[entry.standing as usize] += chance(worth) * entry.cost as f64;
            counts[entry.standing as usize] += chance(worth);
        }
        let mut sum = 0.0;
        let running = self.entries.iter().zip(&self.worth).map(|(entry, worth)| {
            let group = entry.standing as usize;
            sum += chance(worth) * SHARES[group] / (totals[group] * counts[group]).sqrt();
            sum
        });
        self.chances = running.collect();
        self.picks_left = 64 + self.entries.len();
    }

    pub fn pick(&mut self, rng: &mut Rng) -> Option<usize> {
        if self.picks_left == 0 {
            self.reckon();
        }
        self.picks_left -= 1;
        let point = rng.f64() * self.chances.last()?;
        let at = self
            .chances
            .partition_point(|&sum| sum < point)
            .min(self.entries.len() - 1);
        self.worth[at].1 = self.worth[at].1.saturating_add(1);
        Some(at)
    }

    /// An entry to borrow parts from for a child of `own`, and not one that would make it much slower.
    pub fn donor<'a>(&'a self, own: &'a Arc<Entry>, rng: &mut Rng) -> &'a Arc<Entry> {
        self.any(rng)
            .filter(|other| other.cost <= 3 * own.cost)
            .unwrap_or(own)
    }

    /// Any entry, each as likely as another.
    pub fn any(&self, rng: &mut Rng) -> Option<&Arc<Entry>> {
        rng.pick(&self.entries)
    }
}

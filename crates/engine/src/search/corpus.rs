//! The corpus of inputs that reached something new, and the scheduler that picks among them.
//!
//! A feature is an edge with a bucketed hit count, as in AFL. An input is kept if it has a feature
//! that is new for its `EntryClass`. The scheduler favours entries that are cheap, that reach rare
//! edges, and that have seldom been picked.

use super::random::RngExt;
use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::sync::Arc;
use twinfuzz_executor::coverage::{CoverageSource, Feature};
use twinfuzz_value::Value;

/// Bounds the supervisor's memory, in elements over all entries. Past it, only new edges are kept.
const MAX_SIZE: usize = 1_500_000;
const FEATURES_PER_ELEMENT: usize = 8;
/// The score of an entry is one over its rarities and its cost, each raised to its exponent.
/// Upstream's edges count again, since a rule that the port lacks has a branch only there.
const RARITY_EXPONENT: f64 = 0.5;
const UPSTREAM_RARITY_EXPONENT: f64 = 0.7;
const COST_EXPONENT: f64 = 1.8;
/// An entry that was never picked has this many times its score as a bonus.
const NEW_ENTRY_BONUS: f64 = 16.0;
/// After this many picks, half of that bonus is left.
const BONUS_HALF_LIFE: f64 = 16.0;
/// Scores are computed again once the corpus has grown by one part in this many.
const RESCORE_GROWTH: usize = 16;
/// Chances are computed again after this many picks and one more for each entry.
const PICKS_PER_UPDATE: usize = 64;
/// A splice source may cost this many times as much as the parent.
const SPLICE_COST_FACTOR: u64 = 3;

/// What came of an entry's run, from the most promising to the least. Each class gets a fixed share
/// of the effort, so that a thousand ways to fail do not drown one success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryClass {
    /// The mutant that a directed search aims at computed another value.
    Infected,
    /// The sides agreed on a value. In a directed search, the mutant was reached.
    Valid,
    /// Both sides failed, or the input was rejected. In a directed search, the mutant was missed.
    Invalid,
    /// The sides differed, and a deviation or rounding excuses it.
    Excused,
    Differing,
}

impl EntryClass {
    const COUNT: usize = Self::Differing as usize + 1;

    fn share(self) -> f64 {
        match self {
            Self::Infected => 8.0,
            Self::Valid => 6.0,
            Self::Invalid => 2.0,
            Self::Excused => 0.5,
            Self::Differing => 0.7,
        }
    }
}

pub struct Entry {
    pub input: Value,
    pub class: EntryClass,
    pub features: Vec<Feature>,
    /// The effort of one run.
    pub cost: u64,
    /// If it is a sequence, parts of what its calls returned, which later calls may take.
    pub results: Vec<Value>,
}

/// How many entries reach an edge.
#[derive(Clone, Copy, Default)]
pub struct EdgeCounts {
    pub valid: u32,
    pub invalid: u32,
    all: u32,
}

/// What the scheduler knows of one entry.
struct Priority {
    score: f64,
    picks: u32,
}

impl Priority {
    fn chance(&self) -> f64 {
        let bonus = NEW_ENTRY_BONUS * BONUS_HALF_LIFE / (BONUS_HALF_LIFE + f64::from(self.picks));
        self.score * (1.0 + bonus)
    }
}

#[derive(Default)]
pub struct Corpus {
    entries: Vec<Arc<Entry>>,
    edges: FxHashMap<u32, EdgeCounts>,
    seen: FxHashSet<(Feature, EntryClass)>,
    input_hashes: FxHashSet<u64>,
    size: usize,
    is_explored: bool,
    /// One for each entry.
    priorities: Vec<Priority>,
    /// How many entries there were when all scores were last computed.
    scored: usize,
    /// The running sums of the entries' chances, and how many more picks they serve for.
    cumulative_chances: Vec<f64>,
    picks_left: usize,
}

impl Corpus {
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    pub fn valid_inputs(&self) -> impl Iterator<Item = &Value> {
        let valid = self
            .entries
            .iter()
            .filter(|entry| entry.class == EntryClass::Valid);
        valid.map(|entry| &entry.input)
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub fn reaches(&self, edge: u32) -> bool {
        self.edges.contains_key(&edge)
    }

    pub fn counts(&self, edge: u32) -> EdgeCounts {
        self.edges.get(&edge).copied().unwrap_or_default()
    }

    /// Whether a search has begun to add to it. Until then it has only what the user gave.
    pub fn is_explored(&self) -> bool {
        self.is_explored
    }

    pub fn mark_explored(&mut self) {
        self.is_explored = true;
    }

    /// Whether one of `features` is new to `class`. What a valid entry has is new to no class but
    /// `Infected`, the only better one.
    pub fn is_novel(&self, features: &[Feature], class: EntryClass) -> bool {
        let is_known = |&feature: &Feature| {
            self.seen.contains(&(feature, class))
                || (class != EntryClass::Infected
                    && self.seen.contains(&(feature, EntryClass::Valid)))
        };
        !features.iter().all(is_known)
    }

    /// Returns the entry's index, unless its input is here already or the corpus is full.
    pub fn add(&mut self, entry: Arc<Entry>) -> Option<usize> {
        self.seen
            .extend(entry.features.iter().map(|&feature| (feature, entry.class)));
        let has_new_edge = entry
            .features
            .iter()
            .any(|feature| !self.reaches(feature.edge()));
        if self.size > MAX_SIZE && !has_new_edge {
            return None;
        }
        if !self
            .input_hashes
            .insert(FxBuildHasher.hash_one(&entry.input))
        {
            return None;
        }
        for feature in &entry.features {
            let counts = self.edges.entry(feature.edge()).or_default();
            counts.all += 1;
            counts.valid += u32::from(entry.class == EntryClass::Valid);
            counts.invalid += u32::from(entry.class == EntryClass::Invalid);
        }
        self.size +=
            entry.input.size() + entry.results.len() + entry.features.len() / FEATURES_PER_ELEMENT;
        self.priorities.push(Priority {
            score: self.score(&entry),
            picks: 0,
        });
        self.entries.push(entry);
        self.picks_left = 0;
        Some(self.entries.len() - 1)
    }

    /// How many entries reach the rarest edge that this one does.
    pub fn rarity(&self, entry: &Entry) -> u32 {
        self.rarity_of(entry.features.iter())
    }

    fn rarity_of<'a>(&self, features: impl Iterator<Item = &'a Feature>) -> u32 {
        let edges = features.filter_map(|feature| self.edges.get(&feature.edge()));
        edges.map(|counts| counts.all).min().unwrap_or(1)
    }

    fn score(&self, entry: &Entry) -> f64 {
        let features = entry.features.iter();
        let upstreams = features.filter(|feature| feature.is_from(CoverageSource::Upstream));
        let rarity = f64::from(self.rarity(entry)).powf(RARITY_EXPONENT);
        let in_upstream = f64::from(self.rarity_of(upstreams)).powf(UPSTREAM_RARITY_EXPONENT);
        1.0 / (rarity * in_upstream * (entry.cost as f64).powf(COST_EXPONENT))
    }

    fn update_chances(&mut self) {
        if self.entries.len() > self.scored + self.scored / RESCORE_GROWTH {
            self.scored = self.entries.len();
            for at in 0..self.scored {
                self.priorities[at].score = self.score(&self.entries[at]);
            }
        }
        let mut efforts = [0.0; EntryClass::COUNT];
        let mut turns = [0.0; EntryClass::COUNT];
        for (entry, priority) in self.entries.iter().zip(&self.priorities) {
            efforts[entry.class as usize] += priority.chance() * entry.cost as f64;
            turns[entry.class as usize] += priority.chance();
        }
        self.cumulative_chances.clear();
        let mut sum = 0.0;
        for (entry, priority) in self.entries.iter().zip(&self.priorities) {
            // The geometric mean makes a class's share halfway between one of effort and of turns.
            let class = entry.class as usize;
            sum += priority.chance() * entry.class.share() / (efforts[class] * turns[class]).sqrt();
            self.cumulative_chances.push(sum);
        }
        self.picks_left = PICKS_PER_UPDATE + self.entries.len();
    }

    /// The index of the entry to work on next. `None` if the corpus is empty.
    pub fn pick(&mut self, rng: &mut Rng) -> Option<usize> {
        if self.picks_left == 0 {
            self.update_chances();
        }
        self.picks_left -= 1;
        let point = rng.f64() * self.cumulative_chances.last()?;
        let at = self.cumulative_chances.partition_point(|&sum| sum < point);
        let at = at.min(self.entries.len() - 1);
        self.priorities[at].picks = self.priorities[at].picks.saturating_add(1);
        Some(at)
    }

    /// An entry to splice parts from, by preference an accepted one. It is `parent` itself in place
    /// of a much slower one.
    pub fn splice_source<'a>(&'a self, parent: &'a Arc<Entry>, rng: &mut Rng) -> &'a Arc<Entry> {
        let accepted = self.any(rng).filter(|it| it.class <= EntryClass::Valid);
        match accepted.or_else(|| self.any(rng)) {
            Some(other) if other.cost <= SPLICE_COST_FACTOR * parent.cost => other,
            _ => parent,
        }
    }

    /// Any entry, each as likely as another.
    pub fn any(&self, rng: &mut Rng) -> Option<&Arc<Entry>> {
        rng.pick(&self.entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::{entry, feature};

    #[test]
    fn a_feature_of_an_invalid_entry_is_still_new_to_a_valid_one() {
        let mut corpus = Corpus::default();
        corpus.add(entry(Value::Int(0), EntryClass::Invalid, 0));
        corpus.add(entry(Value::Int(1), EntryClass::Valid, 1));
        assert!(corpus.is_novel(&[feature(0)], EntryClass::Valid));
        assert!(!corpus.is_novel(&[feature(0), feature(1)], EntryClass::Invalid));
        assert!(corpus.is_novel(&[feature(1)], EntryClass::Infected));
    }

    #[test]
    fn many_invalid_entries_do_not_drown_a_valid_one() {
        let mut corpus = Corpus::default();
        corpus.add(entry(Value::Int(0), EntryClass::Valid, 0));
        for edge in 1..200 {
            corpus.add(entry(Value::Int(edge.into()), EntryClass::Invalid, edge));
        }
        let mut rng = Rng::with_seed(1);
        let picks = (0..1000)
            .filter(|_| corpus.pick(&mut rng) == Some(0))
            .count();
        assert!((700..800).contains(&picks), "{picks}");
    }
}

//! Reads the operand logs of a run: what the sides compared, and how nearly the operands were
//! equal.
//!
//! A comparison is *met* when its operands are equal, or when what it sought is there. One that no
//! input has met is *unsolved*. The *distance* of a numeric one is its left operand less its right.

use super::corpus::Corpus;
use crate::oracle::Trial;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_value::Value;
use twinfuzz_wire::operands::{self, Operands, Relation};

/// 2^64 over the golden ratio. Multiplying by it spreads consecutive numbers over all bits.
pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// The width of the index of the feature that stands for a met comparison.
const MET_FEATURE_BITS: u32 = 24;

/// Where a comparison is in the code. The high half is the index of its log in `Trial::operands`.
pub type Site = u64;

/// A site, and how many times the same call had passed it before.
pub type Visit = (Site, u8);

/// The index in `Trial::operands` of the log that has `site`.
pub fn log_of(site: Site) -> usize {
    (site >> 32) as usize
}

/// All that a trial compared, in the order of each log.
pub fn comparisons(trial: &Trial) -> impl Iterator<Item = (Site, Operands<'_>)> {
    (0_u64..).zip(&trial.operands).flat_map(|(index, log)| {
        operands::entries(log)
            .map(move |(site, operands)| (index << 32 | u64::from(site), operands))
    })
}

/// The low `width` bytes of `number`, read as signed. A width of 0 stands for all of it.
pub fn signed(number: i128, width: u8) -> i128 {
    let unused = (i128::BITS - 8 * u32::from(width)) % i128::BITS;
    number << unused >> unused
}

/// The branch distance, with a sign. For machine integers it wraps around, so that it passes
/// through zero where they are equal whether or not they are signed.
pub fn distance(operands: Operands<'_>) -> Option<f64> {
    let distance = match operands {
        Operands::Integers {
            left,
            right,
            width: 0,
        } => left.saturating_sub(right) as f64,
        Operands::Integers { left, right, width } => signed(left.wrapping_sub(right), width) as f64,
        Operands::Floats { left, right } => left - right,
        Operands::Strings { .. } => return None,
    };
    distance.is_finite().then_some(distance)
}

/// The distance at each visit of a numeric comparison.
pub fn distances(trial: &Trial) -> impl Iterator<Item = (Visit, f64)> {
    let mut passes = FxHashMap::<Site, u8>::default();
    comparisons(trial).filter_map(move |(site, operands)| {
        let distance = distance(operands)?;
        let pass = passes
            .entry(site)
            .and_modify(|count| *count = count.saturating_add(1))
            .or_default();
        Some(((site, *pass), distance))
    })
}

pub fn is_met(operands: Operands<'_>) -> bool {
    match operands {
        Operands::Integers { left, right, .. } => left == right,
        Operands::Floats { left, right } => left == right,
        Operands::Strings {
            left,
            right,
            relation,
        } => match relation {
            Relation::Equal => left == right,
            Relation::Prefix => left.starts_with(right),
            Relation::Suffix => left.ends_with(right),
            Relation::Contains => {
                // Testing the first byte spares most calls of `memcmp`.
                let is_at = |window: &[u8]| window[0] == right[0] && window == right;
                right.is_empty() || left.windows(right.len()).any(is_at)
            }
            Relation::Pattern => false,
        },
    }
}

pub fn hash_operands(operands: Operands<'_>) -> u64 {
    match operands {
        Operands::Integers { left, right, .. } => FxBuildHasher.hash_one((left, right)),
        Operands::Floats { left, right } => FxBuildHasher.hash_one([left, right].map(f64::to_bits)),
        Operands::Strings {
            left,
            right,
            relation,
        } => FxBuildHasher.hash_one((left, right, relation)),
    }
}

fn met_feature(site: Site) -> Feature {
    let index = site.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - MET_FEATURE_BITS);
    Feature::new(CoverageSource::Expression, Counter::Probe, index as u32, 1)
}

/// A feature for each comparison that a trial met. These count as coverage, because an input on a
/// boundary is worth keeping even where no branch tells it apart.
pub fn met_features(trial: &Trial) -> Vec<Feature> {
    let mut features = Vec::new();
    let mut previous = None;
    for (site, operands) in comparisons(trial) {
        if previous != Some(site) && is_met(operands) {
            features.push(met_feature(site));
            previous = Some(site);
        }
    }
    features
}

/// Whether some entry of the corpus meets the comparison at `site`.
pub fn is_solved(corpus: &Corpus, site: Site) -> bool {
    corpus.reaches(met_feature(site).edge())
}

/// A hash of the sites at which a trial compared equal numbers.
pub fn hash_boundaries(trial: &Trial) -> u64 {
    let equal = comparisons(trial).filter(|&(_, operands)| distance(operands) == Some(0.0));
    let sites: FxHashSet<Site> = equal.map(|(site, _)| site).collect();
    sites
        .iter()
        .fold(0, |hash, site| hash ^ FxBuildHasher.hash_one(site))
}

/// The input that has come closest to meeting one comparison.
#[derive(Clone)]
pub struct Closest {
    pub site: Site,
    pub distance: f64,
    pub input: Value,
}

impl Closest {
    /// Takes `input` if it comes closer, or as close without being larger.
    pub fn consider(&mut self, input: &Value, trial: &Trial) {
        let distance = comparisons(trial)
            .filter(|(site, _)| *site == self.site)
            .filter_map(|(_, operands)| distance(operands))
            .map(f64::abs)
            .fold(f64::INFINITY, f64::min);
        let is_better = distance < self.distance
            || (distance == self.distance && input.size() <= self.input.size());
        if is_better && !trial.was_cut_off() {
            self.distance = distance;
            self.input.clone_from(input);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_of_machine_integers_wraps_around() {
        let between = |left, right, width| distance(Operands::Integers { left, right, width });
        assert_eq!(between(0xff, 1, 1), Some(-2.0));
        assert_eq!(between(0xff, 1, 2), Some(254.0));
        assert_eq!(between(0xff, 1, 0), Some(254.0));
    }
}

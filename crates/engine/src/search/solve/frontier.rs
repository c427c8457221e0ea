//! The unsolved comparisons, each with an input that gets as far as it.
//!
//! They take turns by handicap: each turn adds to a comparison's handicap, and the lowest goes
//! next, give or take a random factor.

use crate::search::comparisons::{Closest, Site, distance, is_solved, log_of};
use crate::search::corpus::{Corpus, Entry};
use crate::search::random::RngExt;
use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_wire::operands::Operands;

const MAX_UNSOLVED: usize = 512;
/// What a turn adds to the handicap of a comparison in machine code, where others get 1. Most of
/// those are about capacities and addresses.
const MACHINE_CODE_STRIDE: usize = 4;
/// A comparison is a new target until its handicap for climbs comes to this.
const NEW_UNTIL: usize = 5;
/// An entry may take the place of another if it costs at most this many times as much.
const COST_FACTOR: u64 = 2;
/// What a few more elements cost. The cheapest input that reaches a comparison is often an empty
/// one, which comes near nothing, so a closer one may cost this much more.
const COST_SLACK: u64 = 300;
/// After its first climb, a comparison starts one climb in this many from another input than the
/// closest, which may be in a dead end.
const RESTART_ODDS: usize = 3;
/// A climb that leaves less than this part of the distance does not count as a turn.
const PROGRESS: f64 = 0.9;
/// `pick` aims at the next comparison `AIMED` times in `AIMED_OUT_OF` plus its handicap. One that
/// has had many turns may never be met.
const AIMED: usize = 110;
const AIMED_OUT_OF: usize = 150;
/// How many comparisons the log lists, and how many bytes of each string operand.
const MOST_LOGGED: usize = 20;
const LOGGED_BYTES: usize = 40;

struct Unsolved {
    site: Site,
    /// The first operands that were seen, for the log.
    example: String,
    entry: Arc<Entry>,
    /// What a turn adds to a handicap.
    stride: usize,
    /// For repair and branch-distance search, and for hill climbing.
    handicap: usize,
    climb_handicap: usize,
    /// Only a comparison of numbers has one.
    closest: Option<Closest>,
}

#[derive(Default)]
pub struct Frontier(Vec<Unsolved>);

impl Frontier {
    /// Notes that `entry` reaches the unsolved comparison at `site` with these operands.
    pub fn offer(&mut self, site: Site, entry: &Arc<Entry>, operands: Operands<'_>, rng: &mut Rng) {
        if self.0.len() < MAX_UNSOLVED && self.find(site).is_none() {
            let stride = match operands {
                Operands::Integers { width: 1.., .. } => MACHINE_CODE_STRIDE,
                _ => 1,
            };
            self.0.push(Unsolved {
                site,
                example: describe(operands),
                entry: entry.clone(),
                stride,
                handicap: stride,
                climb_handicap: stride,
                closest: None,
            });
        }
        let Some(unsolved) = self.find(site) else {
            return;
        };
        if entry.cost <= COST_FACTOR * unsolved.entry.cost && rng.bool() {
            unsolved.entry = entry.clone();
        }
        if entry.cost <= COST_FACTOR * unsolved.entry.cost + COST_SLACK
            && let Some(distance) = distance(operands).map(f64::abs)
            && unsolved
                .closest
                .as_ref()
                .is_none_or(|known| distance < known.distance)
        {
            unsolved.closest = Some(Closest {
                site,
                distance,
                input: entry.input.clone(),
            });
        }
    }

    fn find(&mut self, site: Site) -> Option<&mut Unsolved> {
        self.0.iter_mut().find(|unsolved| unsolved.site == site)
    }

    fn drop_solved(&mut self, corpus: &Corpus) {
        self.0.retain(|unsolved| !is_solved(corpus, unsolved.site));
    }

    /// Whether the source, rather than machine code, has an unsolved comparison of numbers.
    pub fn has_written_targets(&self) -> bool {
        let is_written = |unsolved: &Unsolved| unsolved.closest.is_some() && unsolved.stride == 1;
        self.0.iter().any(is_written)
    }

    /// Whether some unsolved comparison has had few turns of hill climbing.
    pub fn has_new_targets(&self) -> bool {
        self.0
            .iter()
            .any(|unsolved| unsolved.closest.is_some() && unsolved.climb_handicap < NEW_UNTIL)
    }

    /// An input to work on and, most of the time, the comparison to work on in it.
    pub fn pick(
        &mut self,
        corpus: &mut Corpus,
        rng: &mut Rng,
    ) -> Option<(Arc<Entry>, Option<Site>)> {
        self.drop_solved(corpus);
        let next = self
            .0
            .iter_mut()
            .min_by_key(|unsolved| unsolved.handicap * (2 + rng.below(4)));
        if let Some(next) = next
            && rng.below(AIMED_OUT_OF + next.handicap) < AIMED
        {
            next.handicap += next.stride;
            return Some((next.entry.clone(), Some(next.site)));
        }
        let at = corpus.pick(rng)?;
        Some((corpus.entries()[at].clone(), None))
    }

    /// Where the next hill climb starts.
    pub fn pick_for_climb(&mut self, corpus: &Corpus, rng: &mut Rng) -> Option<Closest> {
        self.drop_solved(corpus);
        let numeric = self
            .0
            .iter_mut()
            .filter(|unsolved| unsolved.closest.is_some());
        let next = numeric.min_by_key(|unsolved| unsolved.climb_handicap * (2 + rng.below(2)))?;
        let has_climbed = next.climb_handicap > next.stride;
        next.climb_handicap += next.stride;
        if has_climbed && rng.one_in(RESTART_ODDS) {
            return Some(Closest {
                site: next.site,
                distance: f64::MAX,
                input: next.entry.input.clone(),
            });
        }
        next.closest.clone()
    }

    /// Keeps what a climb reached, unless a closer input is known.
    pub fn record_climb(&mut self, reached: Closest) {
        if let Some(unsolved) = self.find(reached.site)
            && let Some(known) = &mut unsolved.closest
            && reached.distance <= known.distance
        {
            if reached.distance < PROGRESS * known.distance {
                unsolved.climb_handicap -= unsolved.stride;
            }
            *known = reached;
        }
    }

    /// Logs what is still unsolved, with the comparisons of machine code last.
    pub fn log(&self, corpus: &Corpus) {
        let mut left = Vec::from_iter(
            self.0
                .iter()
                .filter(|unsolved| !is_solved(corpus, unsolved.site)),
        );
        left.sort_by_key(|unsolved| unsolved.stride);
        tracing::debug!(count = left.len(), "comparisons that stayed unsolved");
        for unsolved in left.iter().take(MOST_LOGGED) {
            tracing::debug!(
                side = ["upstream", "port", "expression"][log_of(unsolved.site)],
                site = unsolved.site as u32,
                operands = %unsolved.example,
                distance = unsolved.closest.as_ref().map(|closest| closest.distance),
                turns = (unsolved.handicap + unsolved.climb_handicap) / unsolved.stride - 2,
                "unsolved comparison"
            );
        }
    }
}

fn describe(operands: Operands<'_>) -> String {
    match operands {
        Operands::Integers { left, right, .. } => format!("{left} vs {right}"),
        Operands::Floats { left, right } => format!("{left:?} vs {right:?}"),
        Operands::Strings { left, right, .. } => {
            let [left, right] =
                [left, right].map(|bytes| bytes[..bytes.len().min(LOGGED_BYTES)].escape_ascii());
            format!("\"{left}\" vs \"{right}\"")
        }
    }
}

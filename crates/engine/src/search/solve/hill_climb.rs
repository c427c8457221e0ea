//! Hill climbing on the branch distance, for an equality that no single change reaches.
//!
//! To meet `sum(prices) == 31337` when each price must be below 500, one round may raise a price to
//! its limit and the next may add an element. Each round starts from the closest input so far.

use super::curves::CurveFollower;
use super::{linear, repair};
use crate::oracle::PairExecutor;
use crate::search::comparisons::Closest;
use crate::search::random::RngExt;
use crate::search::state::FuzzerState;
use twinfuzz_base::error::Result;

const MAX_ROUNDS: usize = 24;
/// A round makes progress if it leaves less than this part of the distance. Creeping toward a far
/// goal is none.
const PROGRESS: f64 = 0.95;
/// One round in this many skips ahead to the next move.
const SKIP_ODDS: usize = 4;
const CURVE_VARIABLES: usize = 2;

#[derive(Clone, Copy)]
enum Move {
    Jump,
    MutateAndRepair,
    FindRoots,
}

/// Each round without progress goes on to the next move, and the climb ends after the last.
const MOVES: [Move; 3] = [Move::Jump, Move::MutateAndRepair, Move::FindRoots];

/// Returns the closest input that it reached from `start`.
pub fn climb(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    curves: &mut CurveFollower,
    start: Closest,
) -> Result<Closest> {
    let target = Some(start.site);
    let mut best = start;
    let mut idle_rounds = 0;
    let mut last_progress = f64::INFINITY;
    for round in 0..MAX_ROUNDS {
        if best.distance < last_progress * PROGRESS {
            idle_rounds = 0;
            last_progress = best.distance;
        } else {
            idle_rounds += 1;
        }
        if best.distance == 0.0 || idle_rounds >= MOVES.len() {
            break;
        }
        let skips = round > 0 && state.rng().one_in(SKIP_ODDS);
        let input = &best.input;
        best = state.track_closest(&best, |state| {
            match MOVES[(idle_rounds + usize::from(skips)) % MOVES.len()] {
                Move::Jump => linear::jump(state, executor, input, target),
                Move::MutateAndRepair => repair::mutate_and_repair(state, executor, input, target),
                Move::FindRoots => {
                    curves.find_roots(state, executor, input, target, CURVE_VARIABLES)
                }
            }
        })?;
    }
    Ok(best)
}

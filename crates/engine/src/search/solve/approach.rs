//! Closes in on an equality that no single change reaches: each round starts from the closest input so far.

use super::{comparisons, equalize, gap, repair, slopes};
use crate::oracle::{PairExecutor, Trial};
use crate::search::lane::Lane;
use crate::search::make::Dice;
use twinfuzz_base::error::Result;

use twinfuzz_value::Value;

const MOST_ROUNDS: usize = 24;
/// Rounds in a row that may bring it no nearer.
const PATIENCE: usize = 3;

/// The input that has come closest to meeting one comparison.
#[derive(Clone)]
pub struct Closest {
    pub site: u64,
    pub distance: f64,
    pub input: Value,
}

impl Closest {
    pub fn consider(&mut self, input: &Value, trial: &Trial) {
        let gaps = comparisons(trial)
            .filter(|(site, _)| *site == self.site)
            .filter_map(|(_, operands)| gap(operands));
        let distance = gaps.map(f64::abs).fold(f64::INFINITY, f64::min);
        let is_better = distance < self.distance
            || (distance == self.distance && input.size() <= self.input.size());
        if is_better && !trial.was_cut_off() {
            self.distance = distance;
            self.input.clone_from(input);
        }
    }
}

pub fn approach(lane: &mut Lane, executor: &mut PairExecutor) -> Result<()> {
    lane.solver.closest = lane
        .solver
        .frontier
        .next_to_approach(&lane.pool, &mut lane.generator.rng);
    let (mut idle, mut mark) = (0, f64::INFINITY);
    for round in 0..MOST_ROUNDS {
        let Some(Closest {
            site,
            distance,
            input,
        }) = lane.solver.closest.clone()
        else {
            break;
        };
        // Creeping toward a far goal is no progress.
        (idle, mark) = if distance < mark * 0.95 {
            (0, distance)
        } else {
            (idle + 1, mark)
        };
        if distance == 0.0 || idle >= PATIENCE {
            break;
        }
        match (idle + usize::from(round > 0 && lane.generator.rng.one_in(4))) % 3 {
            0 => slopes::jump(lane, executor, &input, Some(site))?,
            1 => repair::change_toward(lane, executor, &input, Some(site))?,
            _ => equalize::equalize(lane, executor, &input, Some(site), 2)?,
        }
    }
    if let Some(closest) = lane.solver.closest.take() {
        lane.solver.frontier.record(closest);
    }
    Ok(())
}

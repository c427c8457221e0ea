//! Branch-distance search along curves: moves one variable, and follows each distance to its root.
//!
//! For `n * n + 3 * n == 1524158024537620`, it first runs `n` at ever larger steps from where it
//! is. The distance changes its sign between two of them, and a `RootFinder` narrows that interval
//! down. Many curves are followed at once, with one step of each in a batch.

use super::root::RootFinder;
use super::variable::Variable;
use crate::oracle::PairExecutor;
use crate::search::comparisons::{Site, Visit, distances};
use crate::search::parts;
use crate::search::random::RngExt;
use crate::search::state::FuzzerState;
use crate::search::strategies::{DistanceSolver, StrategySet};
use fastrand::Rng;
use rustc_hash::FxHashMap;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// For each variable, this many visits are looked at, and this many of those followed.
const VISITS_PER_VARIABLE: usize = 64;
const CURVES_PER_VARIABLE: usize = 4;
/// A visit's turns are multiplied by a random factor up to this, or more for a later pass of a
/// loop.
const LUCK: usize = 4;
/// While upstream is known to hang, a variable moves less than this.
const CAUTIOUS_STEP: u128 = 4096;

#[derive(Default)]
pub struct CurveFollower {
    /// How many curves of each comparison have been followed.
    turns: FxHashMap<Site, usize>,
}

/// The distance at one visit, as a function of one variable.
struct Curve<'a> {
    variable: &'a Variable<'a>,
    visit: Visit,
    finder: RootFinder,
}

/// An input of the first batch: the starting one, with one variable at another position.
struct Sample {
    variable: usize,
    position: i128,
}

impl CurveFollower {
    /// Works on the distances at `target`, or else on any, with up to `variable_count` variables.
    pub fn find_roots(
        &mut self,
        state: &mut FuzzerState,
        executor: &mut PairExecutor,
        start: &Value,
        target: Option<Site>,
        variable_count: usize,
    ) -> Result<()> {
        if !state.generator().is_enabled(DistanceSolver::RootFinding) {
            return Ok(());
        }
        let domain = state.domain();
        let parts = parts::parts(&domain, start);
        let variables = Variable::sample(&parts, variable_count, state.rng());
        let is_cautious = state.generator().caution > 0;
        let mut inputs = vec![start.clone()];
        let mut samples = Vec::new();
        for (index, variable) in variables.iter().enumerate() {
            for position in variable.ladder(state.rng()) {
                if is_cautious && position.abs_diff(variable.origin) >= CAUTIOUS_STEP {
                    continue;
                }
                if let Some(input) = variable.set(&domain, start, position) {
                    samples.push(Sample {
                        variable: index,
                        position,
                    });
                    inputs.push(input);
                }
            }
        }
        let trials = state.run_logged(executor, &inputs, origin())?;
        if trials.len() < inputs.len() {
            return Ok(());
        }
        let measured: Vec<FxHashMap<Visit, f64>> = trials[1..]
            .iter()
            .map(|trial| distances(trial).collect())
            .collect();
        let mut visits: Vec<(Visit, f64)> = distances(&trials[0])
            .filter(|((site, _), _)| target.is_none_or(|target| target == *site))
            .collect();
        let mut curves = Vec::new();
        for (index, variable) in variables.iter().enumerate() {
            let own = samples
                .iter()
                .zip(&measured)
                .filter(|(sample, _)| sample.variable == index);
            let own = Vec::from_iter(own.map(|(sample, distances)| (sample.position, distances)));
            curves.extend(self.choose_curves(variable, &own, &mut visits, state.rng()));
        }
        follow(state, executor, start, curves)
    }

    /// A few visits whose distance `variable` moves, of the comparisons that have had fewest turns.
    /// `visits` has the distances at its origin, and `samples` those at other positions.
    fn choose_curves<'a>(
        &mut self,
        variable: &'a Variable<'a>,
        samples: &[(i128, &FxHashMap<Visit, f64>)],
        visits: &mut [(Visit, f64)],
        rng: &mut Rng,
    ) -> Vec<Curve<'a>> {
        visits.sort_by_cached_key(|((site, pass), _)| {
            let turns = self.turns.get(site).copied().unwrap_or_default();
            (turns + 1) * (1 + rng.below(LUCK + usize::from(*pass)))
        });
        let mut curves = Vec::new();
        for &(visit, distance) in visits.iter().take(VISITS_PER_VARIABLE) {
            let mut finder = RootFinder::new(rng.bool());
            finder.record(variable.origin, Some(distance));
            for (position, distances) in samples {
                finder.record(*position, distances.get(&visit).copied());
            }
            if finder.is_promising() {
                *self.turns.entry(visit.0).or_default() += 1;
                curves.push(Curve {
                    variable,
                    visit,
                    finder,
                });
                if curves.len() == CURVES_PER_VARIABLE {
                    break;
                }
            }
        }
        curves
    }
}

fn follow(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    start: &Value,
    mut curves: Vec<Curve<'_>>,
) -> Result<()> {
    let domain = state.domain();
    while !curves.is_empty() {
        let mut inputs = Vec::new();
        let mut unfinished = Vec::new();
        for mut curve in curves.drain(..) {
            if let Some(position) = curve.finder.next(curve.variable)
                && let Some(input) = curve.variable.set(&domain, start, position)
            {
                inputs.push(input);
                unfinished.push((curve, position));
            }
        }
        let trials = state.run_logged(executor, &inputs, origin())?;
        for ((mut curve, position), trial) in unfinished.into_iter().zip(&trials) {
            let found = distances(trial).find(|(visit, _)| *visit == curve.visit);
            let distance = found.map(|(_, distance)| distance);
            curve.finder.record(position, distance);
            curves.push(curve);
        }
    }
    Ok(())
}

fn origin() -> StrategySet {
    StrategySet::of(DistanceSolver::RootFinding)
}

//! Branch-distance search for distances that are linear in some variables.
//!
//! One step of each variable gives its slope, and a jump does the rest. For
//! `211 * a + 193 * b == c`, the distance is seldom a multiple of 211, so `b` first moves by the
//! few steps that make it one.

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
use twinfuzz_value::{Shape, Value};

const MAX_VARIABLES: usize = 12;
/// Visits are looked at until there are this many jumps, or this many visits have been.
const ENOUGH_JUMPS: usize = 24;
const MAX_VISITS: usize = 96;
/// Without a target, this many variables are tried for each visit.
const UNAIMED_VARIABLES: usize = 2;
/// How many steps a second variable may take to make the distance a multiple of the first's slope.
const MAX_HELPER_STEPS: i128 = 300;
/// Larger distances are not exact as floats.
const LARGEST_DISTANCE: f64 = 9e15;
/// A step of one is lost on code that divides, and refused by code that wants multiples. So with a
/// target, one step in `LARGE_STEP_ODDS` is one of these.
const LARGE_STEPS: [i128; 8] = [2, 4, 8, 10, 16, 100, 256, 1000];
const LARGE_STEP_ODDS: usize = 3;
/// A partial jump goes from a half of the way down to one part in this many, and one more.
const PARTIAL_JUMPS: usize = 8;

/// A variable that moves by multiples of `step`, and how far each step moves a distance.
#[derive(Clone, Copy)]
struct Slope<'a> {
    variable: &'a Variable<'a>,
    step: i128,
    rise: i128,
}

impl<'a> Slope<'a> {
    /// Chooses a step for `variable`. The rise is yet to be measured.
    fn unmeasured(variable: &'a Variable<'a>, has_target: bool, rng: &mut Rng) -> Self {
        let size = if has_target && rng.one_in(LARGE_STEP_ODDS) {
            rng.of(LARGE_STEPS)
        } else {
            1
        };
        let goes_up =
            variable.admits(variable.origin + size) && (variable.origin < size || rng.bool());
        let step = if goes_up { size } else { -size };
        Self {
            variable,
            step,
            rise: 0,
        }
    }

    fn position(&self, steps: i128) -> i128 {
        self.variable
            .origin
            .saturating_add(steps.saturating_mul(self.step))
    }

    fn moved(&self, domain: &Shape, input: &Value, steps: i128) -> Option<Value> {
        let position = self.position(steps);
        if !self.variable.admits(position) {
            return None;
        }
        self.variable.set(domain, input, position)
    }

    /// Closes `distance` exactly. If need be, `helper` first makes it a multiple of this slope.
    fn close(
        &self,
        domain: &Shape,
        input: &Value,
        distance: i128,
        helper: Option<&Self>,
    ) -> Option<Value> {
        if distance % self.rise == 0 {
            return self.moved(domain, input, -distance / self.rise);
        }
        let helper = helper.filter(|helper| helper.variable.is_independent_of(self.variable))?;
        let rest = |steps: i128| distance + steps * helper.rise;
        let mut choices = (1..=MAX_HELPER_STEPS).flat_map(|steps| [steps, -steps]);
        let steps = choices.find(|&steps| {
            rest(steps) % self.rise == 0 && helper.variable.admits(helper.position(steps))
        })?;
        let helped = helper.moved(domain, input, steps)?;
        self.moved(domain, &helped, -rest(steps) / self.rise)
    }

    /// Steps that only come closer: as far as the variable goes, and a part of that in case the
    /// code refuses so much.
    fn steps_toward(&self, distance: f64, rng: &mut Rng) -> [i128; 2] {
        let Variable {
            origin, min, max, ..
        } = *self.variable;
        let [a, b] = [min, max].map(|end| (end - origin) / self.step);
        let steps = ((-distance / self.rise as f64).round() as i128).clamp(a.min(b), a.max(b));
        [steps, steps / (2 + rng.mostly_small(PARTIAL_JUMPS) as i128)]
    }
}

/// Works on the distances at `target`, or else on any.
pub fn jump(
    state: &mut FuzzerState,
    executor: &mut PairExecutor,
    start: &Value,
    target: Option<Site>,
) -> Result<()> {
    if !state.generator().is_enabled(DistanceSolver::Linear) {
        return Ok(());
    }
    let origin = StrategySet::of(DistanceSolver::Linear);
    let domain = state.domain();
    let parts = parts::parts(&domain, start);
    let variables = Variable::sample(&parts, MAX_VARIABLES, state.rng());
    let mut stepped = Vec::new();
    let mut inputs = Vec::new();
    for variable in variables.iter().filter(|variable| variable.is_integral()) {
        let slope = Slope::unmeasured(variable, target.is_some(), state.rng());
        if let Some(input) = slope.moved(&domain, start, 1) {
            stepped.push(slope);
            inputs.push(input);
        }
    }
    inputs.push(start.clone());
    let trials = state.run_logged(executor, &inputs, origin)?;
    let Some(at_start) = trials.get(stepped.len()) else {
        return Ok(());
    };
    let measured: Vec<FxHashMap<Visit, f64>> = trials
        .iter()
        .map(|trial| distances(trial).collect())
        .collect();
    let mut unmet: Vec<_> = distances(at_start)
        .filter(|((site, _), distance)| {
            *distance != 0.0 && target.is_none_or(|target| target == *site)
        })
        .collect();
    state.rng().shuffle(&mut unmet);
    unmet.retain(|(_, distance)| distance.abs() < LARGEST_DISTANCE);
    let mut jumps = Vec::new();
    for (visit, distance) in unmet.into_iter().take(MAX_VISITS) {
        let slopes = stepped.iter().zip(&measured).filter_map(|(slope, after)| {
            let rise =
                (after.get(&visit)? - distance).clamp(-LARGEST_DISTANCE, LARGEST_DISTANCE) as i128;
            (rise != 0).then_some(Slope { rise, ..*slope })
        });
        jumps.extend(jumps_along(
            slopes.collect(),
            &domain,
            start,
            distance,
            target.is_some(),
            state.rng(),
        ));
        if jumps.len() >= ENOUGH_JUMPS {
            break;
        }
    }
    state.run_logged(executor, &jumps, origin)?;
    Ok(())
}

/// Inputs that should close `distance`. With a target, coming closer is worth something too.
fn jumps_along(
    mut slopes: Vec<Slope<'_>>,
    domain: &Shape,
    start: &Value,
    distance: f64,
    has_target: bool,
    rng: &mut Rng,
) -> Vec<Value> {
    rng.shuffle(&mut slopes);
    let count = if has_target {
        MAX_VARIABLES
    } else {
        UNAIMED_VARIABLES
    };
    let mut jumps = Vec::new();
    for slope in slopes.iter().take(count) {
        jumps.extend(slope.close(domain, start, distance as i128, rng.pick(&slopes)));
        if has_target {
            let steps = slope
                .steps_toward(distance, rng)
                .into_iter()
                .filter(|&steps| steps != 0);
            jumps.extend(steps.filter_map(|steps| slope.moved(domain, start, steps)));
        }
    }
    jumps
}

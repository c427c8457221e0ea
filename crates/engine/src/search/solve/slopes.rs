//! Closes gaps that are linear in some dials: one step of each dial gives its slope, and a jump does the rest.

use super::dial::Dial;
use super::equalize::{Key, gaps};
use crate::oracle::PairExecutor;
use crate::search::lane::Lane;
use crate::search::make::Dice;
use crate::search::parts;
use rustc_hash::FxHashMap;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

const MOST_DIALS: usize = 12;
const MOST_JUMPS: usize = 24;
/// How far a second dial may turn to make the gap a multiple of the first one's slope.
const MOST_HELP: i128 = 300;
/// Larger gaps are not exact as floats.
const LARGEST_GAP: f64 = 9e15;

/// A dial that turns by multiples of one step, and how far each step moves a gap.
#[derive(Clone, Copy)]
struct Slope<'a> {
    dial: &'a Dial<'a>,
    step: i128,
    rise: i128,
}

impl Slope<'_> {
    fn position(&self, steps: i128) -> i128 {
        self.dial
            .origin
            .saturating_add(steps.saturating_mul(self.step))
    }

    fn turned(&self, domain: &Shape, input: &Value, steps: i128) -> Option<Value> {
        let position = Some(self.position(steps)).filter(|&position| self.dial.admits(position))?;
        self.dial.turned(domain, input, position)
    }

    /// Closes `gap` exactly. `helper` first makes it a multiple of this slope.
    fn close(
        &self,
        domain: &Shape,
        input: &Value,
        gap: i128,
        helper: Option<&Self>,
    ) -> Option<Value> {
        if gap % self.rise == 0 {
            return self.turned(domain, input, -gap / self.rise);
        }
        let helper = helper.filter(|helper| helper.dial.is_apart_from(self.dial))?;
        let rest = |steps: i128| gap + steps * helper.rise;
        let mut choices = (1..=MOST_HELP).flat_map(|steps| [steps, -steps]);
        let steps = choices.find(|&steps| {
            rest(steps) % self.rise == 0 && helper.dial.admits(helper.position(steps))
        })?;
        self.turned(
            domain,
            &helper.turned(domain, input, steps)?,
            -rest(steps) / self.rise,
        )
    }
}

/// Works on the gaps at `target`, or else on any.
pub fn jump(
    lane: &mut Lane,
    executor: &mut PairExecutor,
    base: &Value,
    target: Option<u64>,
) -> Result<()> {
    let domain = lane.domain.clone();
    let parts = parts::parts(&domain, base);
    let rng = &mut lane.generator.rng;
    let dials = Dial::sample(&parts, MOST_DIALS, rng);
    let stepped = dials
        .iter()
        .filter(|dial| dial.is_whole())
        .filter_map(|dial| {
            // A step of one is lost on code that divides, and refused by code that wants multiples.
            let size = if target.is_some() && rng.one_in(3) {
                rng.of([2, 4, 8, 10, 16, 100, 256, 1000])
            } else {
                1
            };
            let step = if dial.admits(dial.origin + size) && (dial.origin < size || rng.bool()) {
                size
            } else {
                -size
            };
            let slope = Slope {
                dial,
                step,
                rise: 0,
            };
            Some((slope, slope.turned(&domain, base, 1)?))
        });
    let (steps, mut inputs): (Vec<_>, Vec<_>) = stepped.unzip();
    inputs.push(base.clone());
    let trials = lane.execute(executor, &inputs, true)?.trials;
    let Some(at_base) = trials.get(steps.len()) else {
        return Ok(());
    };
    let measured: Vec<FxHashMap<Key, f64>> =
        trials.iter().map(|trial| gaps(trial).collect()).collect();
    let mut open: Vec<_> = gaps(at_base)
        .filter(|((site, _), gap)| *gap != 0.0 && target.is_none_or(|it| it == *site))
        .collect();
    let rng = &mut lane.generator.rng;
    rng.shuffle(&mut open);
    let mut jumps = Vec::new();
    for (key, gap) in open
        .into_iter()
        .filter(|(_, gap)| gap.abs() < LARGEST_GAP)
        .take(4 * MOST_JUMPS)
    {
        let slopes = steps.iter().zip(&measured).filter_map(|(slope, after)| {
            let rise = (after.get(&key)? - gap).clamp(-LARGEST_GAP, LARGEST_GAP) as i128;
            (rise != 0).then_some(Slope { rise, ..*slope })
        });
        let mut slopes: Vec<Slope<'_>> = slopes.collect();
        rng.shuffle(&mut slopes);
        for slope in slopes
            .iter()
            .take(if target.is_some() { MOST_DIALS } else { 2 })
        {
            jumps.extend(slope.close(&domain, base, gap as i128, rng.pick(&slopes)));
            if target.is_some() {
                // Coming closer is worth something too: all the way, or a part of it in case that is refused.
                let ends = [slope.dial.min, slope.dial.max]
                    .map(|end| (end - slope.dial.origin) / slope.step);
                let steps = ((-gap / slope.rise as f64).round() as i128)
                    .clamp(ends[0].min(ends[1]), ends[0].max(ends[1]));
                let nearer = [steps, steps / (2 + rng.mostly_small(8) as i128)]
                    .into_iter()
                    .filter(|&steps| steps != 0);
                jumps.extend(nearer.filter_map(|steps| slope.turned(&domain, base, steps)));
            }
        }
        if jumps.len() >= MOST_JUMPS {
            break;
        }
    }
    lane.execute(executor, &jumps, true).map(drop)
}

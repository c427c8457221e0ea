//! Closes gaps that are linear in some dials: one step of each dial gives its slope, and a jump does the rest.

use super::dial::Dial;
use super::equalize::{Key, gaps};
use crate::error::Result;
use crate::oracle::Bench;
use crate::search::lane::Lane;
use crate::search::make::Dice;
use crate::search::parts;
use crate::value::Value;
use rustc_hash::FxHashMap;

const MOST_DIALS: usize = 12;
const MOST_JUMPS: usize = 24;
/// How far a second dial may turn to make the gap a multiple of the first one's slope.
const MOST_HELP: i128 = 300;

/// Works on the gaps at `target`, or else on any.
pub fn jump(lane: &mut Lane, bench: &mut Bench, base: &Value, target: Option<u64>) -> Result<()> {
    let domain = lane.domain.clone();
    let parts = parts::parts(&domain, base);
    let dials = Dial::sample(&parts, MOST_DIALS, &mut lane.generator.rng);
    let stepped = dials.iter().filter(|dial| dial.is_whole()).filter_map(|dial| {
        let step = if dial.origin < dial.max { 1 } else { -1 };
        Some(((dial, step), dial.turned(&domain, base, dial.origin + step)?))
    });
    let (steps, mut inputs): (Vec<_>, Vec<_>) = stepped.unzip();
    inputs.push(base.clone());
    let trials = lane.execute(bench, &inputs, true)?.trials;
    let Some(at_base) = trials.get(steps.len()) else { return Ok(()) };
    let measured: Vec<FxHashMap<Key, f64>> = trials.iter().map(|trial| gaps(trial).collect()).collect();
    let mut open: Vec<_> =
        gaps(at_base).filter(|((site, _), gap)| *gap != 0.0 && target.is_none_or(|it| it == *site)).collect();
    let rng = &mut lane.generator.rng;
    rng.shuffle(&mut open);
    let mut jumps = Vec::new();
    for (key, gap) in open.into_iter().filter(|(_, gap)| gap.abs() < 9e15).take(4 * MOST_JUMPS) {
        let slope = |(&(dial, step), after): (&(_, i128), &FxHashMap<Key, f64>)| {
            Some((dial, (after.get(&key)? - gap).clamp(-9e15, 9e15) as i128 * step)).filter(|(_, slope)| *slope != 0)
        };
        let mut slopes: Vec<(&Dial<'_>, i128)> = steps.iter().zip(&measured).filter_map(slope).collect();
        rng.shuffle(&mut slopes);
        for &(dial, slope) in slopes.iter().take(if target.is_some() { MOST_DIALS } else { 2 }) {
            let helper = rng.pick(&slopes).filter(|(other, _)| other.is_apart_from(dial));
            let (other, other_slope) = helper.copied().unwrap_or((dial, 0));
            let rest = |turn: i128| gap as i128 + turn * other_slope;
            let turns = (0..=if helper.is_some() { MOST_HELP } else { 0 }).flat_map(|turn| [turn, -turn]);
            let Some(turn) =
                turns.filter(|turn| other.admits(other.origin + turn)).find(|&turn| rest(turn) % slope == 0)
            else {
                continue;
            };
            let helped = if turn == 0 { Some(base.clone()) } else { other.turned(&domain, base, other.origin + turn) };
            let position = Some(dial.origin - rest(turn) / slope).filter(|&position| dial.admits(position));
            jumps.extend(helped.zip(position).and_then(|(input, position)| dial.turned(&domain, &input, position)));
        }
        if jumps.len() >= MOST_JUMPS {
            break;
        }
    }
    lane.execute(bench, &jumps, true).map(drop)
}

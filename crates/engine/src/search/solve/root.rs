//! Finds the position of a variable at which a distance is zero, one run at a time.
//!
//! Between two positions whose distances have opposite signs, it mixes secant steps with bisection,
//! as Brent's method does. Given distances -4 at 0 and 12 at 8, it tries 2 next. Without such a
//! pair, it extrapolates from the closest position.

use super::variable::Variable;

const MAX_STEPS: usize = 44;
/// Without a change of sign there may be nothing to find, so it gives up sooner.
const MAX_BLIND_STEPS: usize = 12;
/// One step in this many is a bisection, which bounds the steps on a curve that secants fit badly.
const BISECTION_PERIOD: usize = 3;
/// It gives up on an interval with more positions than this at which the comparison is not reached.
const MOST_UNREACHED: usize = 2;

#[derive(Clone, Copy)]
struct Point {
    position: i128,
    distance: f64,
}

pub struct RootFinder {
    /// In the order of their positions.
    points: Vec<Point>,
    /// The positions at which the comparison was not reached.
    unreached: Vec<i128>,
    /// Whether zero counts as positive. Where the distance stays zero over a range of positions,
    /// that decides which end of the range is sought.
    zero_is_positive: bool,
    steps: usize,
    has_tried_neighbour: bool,
}

impl RootFinder {
    pub fn new(zero_is_positive: bool) -> Self {
        Self {
            points: Vec::new(),
            unreached: Vec::new(),
            zero_is_positive,
            steps: 0,
            has_tried_neighbour: false,
        }
    }

    /// Notes the distance at `position`, or that the comparison was not reached there.
    pub fn record(&mut self, position: i128, distance: Option<f64>) {
        let Some(distance) = distance else {
            return self.unreached.push(position);
        };
        let at = self
            .points
            .partition_point(|point| point.position < position);
        self.points.insert(at, Point { position, distance });
    }

    /// Whether the variable moves the distance at all.
    pub fn is_promising(&self) -> bool {
        self.points
            .windows(2)
            .any(|pair| pair[0].distance != pair[1].distance)
    }

    fn closest(&self) -> Option<Point> {
        self.points
            .iter()
            .copied()
            .min_by(|a, b| a.distance.abs().total_cmp(&b.distance.abs()))
    }

    /// The next position to try, or `None` when it is done.
    pub fn next(&mut self, variable: &Variable<'_>) -> Option<i128> {
        self.steps += 1;
        let is_positive =
            |point: Point| point.distance > 0.0 || (point.distance == 0.0 && self.zero_is_positive);
        let crossings = self
            .points
            .windows(2)
            .filter(|pair| is_positive(pair[0]) != is_positive(pair[1]));
        let position = match crossings.min_by_key(|pair| pair[0].position.abs_diff(variable.origin))
        {
            Some(&[low, high]) if self.steps <= MAX_STEPS => self.narrow(variable, low, high)?,
            None if self.steps <= MAX_BLIND_STEPS => self.extrapolate(variable)?,
            _ => return None,
        };
        let is_known = self.unreached.contains(&position)
            || self.points.iter().any(|point| point.position == position);
        (!is_known).then_some(position)
    }

    /// A position strictly between two neighbouring points whose signs differ.
    fn narrow(&mut self, variable: &Variable<'_>, low: Point, high: Point) -> Option<i128> {
        let inside = low.position + 1..high.position;
        let unreached = self
            .unreached
            .iter()
            .filter(|position| inside.contains(position))
            .count();
        if inside.is_empty() || unreached > MOST_UNREACHED {
            return None;
        }
        let is_on_zero = low.distance == 0.0 || high.distance == 0.0;
        let position = if is_on_zero && !self.has_tried_neighbour {
            // Most roots are single positions, which one step beside the zero shows.
            self.has_tried_neighbour = true;
            if low.distance == 0.0 {
                inside.start
            } else {
                inside.end - 1
            }
        } else if is_on_zero || unreached > 0 || self.steps.is_multiple_of(BISECTION_PERIOD) {
            // Each position that was not reached moves the cut, so that it is not tried again.
            low.position + (high.position - low.position) / (2 + unreached as i128)
        } else if low.distance.abs() < high.distance.abs() {
            secant(variable, low, high)
        } else {
            secant(variable, high, low)
        };
        Some(position.clamp(inside.start, inside.end - 1))
    }

    /// A secant step from the closest point. It goes only halfway to an unreached position.
    fn extrapolate(&self, variable: &Variable<'_>) -> Option<i128> {
        let best = self.closest().filter(|point| point.distance != 0.0)?;
        let others = self
            .points
            .iter()
            .filter(|point| point.distance != best.distance);
        let &other = others.min_by_key(|point| point.position.abs_diff(best.position))?;
        let target = secant(variable, best, other);
        let path = best.position.min(target)..=best.position.max(target);
        let walls = self
            .unreached
            .iter()
            .filter(|position| path.contains(position));
        Some(
            match walls.min_by_key(|wall| wall.abs_diff(best.position)) {
                Some(wall) => best.position + (wall - best.position) / 2,
                None => target,
            },
        )
    }
}

/// Where the line through two points crosses zero. It is measured from `near`, for precision.
fn secant(variable: &Variable<'_>, near: Point, far: Point) -> i128 {
    let share = near.distance / (near.distance - far.distance);
    variable.between(near.position, far.position, share)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::parts::parts;
    use crate::search::testing::{domain_of, input_of};
    use serde_json::json;

    /// Follows `curve` from an integer at 1. Returns the positions that it tried after the ladder.
    fn follow(zero_is_positive: bool, curve: impl Fn(i128) -> Option<i128>) -> Vec<i128> {
        let domain = domain_of(&[json!({"kind": "int", "min": "0", "max": "1000000000000"})]);
        let input = input_of(&domain, &[json!(1)]);
        let parts = parts(&domain, &input);
        let rng = &mut fastrand::Rng::with_seed(1);
        let variable = Variable::sample(&parts, 1, rng).remove(0);
        let distance = |position| curve(position).map(|distance| distance as f64);
        let mut finder = RootFinder::new(zero_is_positive);
        for position in variable.ladder(rng).into_iter().chain([variable.origin]) {
            finder.record(position, distance(position));
        }
        let mut tried = Vec::new();
        while let Some(position) = finder.next(&variable) {
            finder.record(position, distance(position));
            tried.push(position);
        }
        tried
    }

    #[test]
    fn the_root_of_a_line_takes_one_step() {
        assert_eq!(follow(true, |n| Some(7 * n - 7 * 123_456))[0], 123_456);
    }

    #[test]
    fn the_root_of_a_parabola_is_found() {
        assert!(
            follow(true, |n| Some(n * n + 3 * n - 1_524_158_024_537_620)).contains(&39_040_465)
        );
    }

    #[test]
    fn either_end_of_a_range_of_roots_is_found() {
        let steps = |n| Some(n / 1000 - 77);
        let lower = follow(true, steps);
        assert!(
            lower.contains(&76_999) && lower.contains(&77_000),
            "{lower:?}"
        );
        let upper = follow(false, steps);
        assert!(
            upper.contains(&77_999) && upper.contains(&78_000),
            "{upper:?}"
        );
    }

    #[test]
    fn a_root_just_before_an_unreached_range_is_found() {
        assert!(follow(true, |n| (n <= 5_000).then_some(n - 4_990)).contains(&4_990));
    }

    #[test]
    fn a_curve_without_a_root_is_soon_given_up() {
        assert!(follow(true, |n| Some((n - 5_000).pow(2) + 9)).len() <= MAX_BLIND_STEPS);
    }
}

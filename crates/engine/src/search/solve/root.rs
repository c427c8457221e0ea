//! Seeks the position of a dial at which the gap between two operands closes.

use super::dial::Dial;

const MOST_STEPS: usize = 44;
/// Without a change of sign there may be nothing to find.
const MOST_BLIND_STEPS: usize = 12;

pub struct RootFinder {
    /// Positions and their gaps, in order.
    points: Vec<(i128, f64)>,
    /// Positions at which the comparison was not made.
    blocked: Vec<i128>,
    /// Where the gap stays zero for a while, which end of that stretch to seek.
    zero_is_above: bool,
    steps: usize,
    tried_neighbour: bool,
}

impl RootFinder {
    pub fn new(zero_is_above: bool) -> Self {
        Self {
            points: Vec::new(),
            blocked: Vec::new(),
            zero_is_above,
            steps: 0,
            tried_neighbour: false,
        }
    }

    pub fn record(&mut self, position: i128, gap: Option<f64>) {
        match gap {
            Some(gap) => self.points.insert(
                self.points.partition_point(|point| point.0 < position),
                (position, gap),
            ),
            None => self.blocked.push(position),
        }
    }

    /// Whether the dial moves the gap at all.
    pub fn is_promising(&self) -> bool {
        self.points.windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    pub fn closest(&self) -> Option<(i128, f64)> {
        self.points
            .iter()
            .copied()
            .min_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }

    /// The next position to try; `None` when it is done.
    pub fn next(&mut self, dial: &Dial<'_>) -> Option<i128> {
        self.steps += 1;
        let above = |gap: f64| gap > 0.0 || (gap == 0.0 && self.zero_is_above);
        let crossings = self
            .points
            .windows(2)
            .filter(|pair| above(pair[0].1) != above(pair[1].1));
        let position = match crossings.min_by_key(|pair| pair[0].0.abs_diff(dial.origin)) {
            Some(&[low, high]) if self.steps <= MOST_STEPS => self.narrow(dial, low, high)?,
            None if self.steps <= MOST_BLIND_STEPS => self.extrapolate(dial)?,
            _ => return None,
        };
        let known =
            self.blocked.contains(&position) || self.points.iter().any(|point| point.0 == position);
        (!known).then_some(position)
    }

    fn narrow(
        &mut self,
        dial: &Dial<'_>,
        (low, low_gap): (i128, f64),
        (high, high_gap): (i128, f64),
    ) -> Option<i128> {
        let blocked = self
            .blocked
            .iter()
            .filter(|&&position| low < position && position < high)
            .count();
        if high - low <= 1 || blocked > 2 {
            return None;
        }
        let on_zero = low_gap == 0.0 || high_gap == 0.0;
        let position = if on_zero && !std::mem::replace(&mut self.tried_neighbour, true) {
            if low_gap == 0.0 { low + 1 } else { high - 1 }
        } else if on_zero || blocked > 0 || self.steps.is_multiple_of(3) {
            low + (high - low) / (2 + blocked as i128)
        } else if low_gap.abs() < high_gap.abs() {
            dial.between(low, high, low_gap / (low_gap - high_gap))
        } else {
            dial.between(high, low, high_gap / (high_gap - low_gap))
        };
        Some(position.clamp(low + 1, high - 1))
    }

    fn extrapolate(&self, dial: &Dial<'_>) -> Option<i128> {
        let (best, gap) = self.closest().filter(|&(_, gap)| gap != 0.0)?;
        let others = self.points.iter().filter(|point| point.1 != gap);
        let &(other, other_gap) = others.min_by_key(|point| point.0.abs_diff(best))?;
        let target = dial.between(best, other, gap / (gap - other_gap));
        let in_the_way = self
            .blocked
            .iter()
            .filter(|&&it| (best.min(target)..=best.max(target)).contains(&it));
        Some(
            in_the_way
                .min_by_key(|it| it.abs_diff(best))
                .map_or(target, |wall| best + (wall - best) / 2),
        )
    }
}

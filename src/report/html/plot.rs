//! Coverage over time, as a line in a box of 100 by 100.

use crate::report::text::grouped;
use serde::Serialize;
use twinfuzz_engine::gate::CoveragePoint;

/// The time axis is at least this long, so that no point is divided by zero.
const LEAST_SECONDS: f64 = 0.001;

#[derive(Serialize)]
pub struct Plot {
    /// An SVG path.
    steps: String,
    top: String,
    end: String,
    caption: String,
}

impl Plot {
    pub fn of(timeline: &[CoveragePoint], seconds: f64) -> Option<Self> {
        let most = timeline
            .iter()
            .map(|point| point.features)
            .max()
            .filter(|&most| most > 0)?;
        let last_gain = timeline.iter().find(|point| point.features == most)?;
        let end = timeline
            .iter()
            .map(|point| point.seconds)
            .fold(seconds.max(LEAST_SECONDS), f64::max);
        let step = |point: &CoveragePoint| {
            format!(
                "H{:.2}V{:.2}",
                100.0 * point.seconds / end,
                100.0 - 100.0 * point.features as f64 / most as f64
            )
        };
        Some(Self {
            steps: format!(
                "M0 100{}H100",
                timeline.iter().map(step).collect::<String>()
            ),
            top: grouped(most),
            end: format!("{end:.2} s"),
            caption: format!("No new coverage came after {:.2} s.", last_gain.seconds),
        })
    }
}

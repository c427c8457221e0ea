//! Coverage over time, as a line in a box of 100 by 100.

use crate::report::text::grouped;
use serde::Serialize;
use twinfuzz_engine::gate::Moment;

#[derive(Serialize)]
pub struct Plot {
    /// An SVG path.
    steps: String,
    top: String,
    end: String,
    caption: String,
}

impl Plot {
    pub fn of(timeline: &[Moment], seconds: f64) -> Option<Self> {
        let most = timeline
            .iter()
            .map(|moment| moment.features)
            .max()
            .filter(|&most| most > 0)?;
        let last_gain = timeline.iter().find(|moment| moment.features == most)?;
        let end = timeline
            .iter()
            .map(|moment| moment.seconds)
            .fold(seconds.max(0.001), f64::max);
        let step = |moment: &Moment| {
            format!(
                "H{:.2}V{:.2}",
                100.0 * moment.seconds / end,
                100.0 - 100.0 * moment.features as f64 / most as f64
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

//! The time that triage may take, which is in proportion to `--time`. Only slow code uses it up.

use crate::search::Settings;
use std::time::Duration;

/// A shorter `--time` counts as this, so that a quick run still gives small inputs.
const LEAST_TIME: Duration = Duration::from_secs(3);
/// This stands for `--time` in a run that only `--runs` bounds.
const TIME_WITHOUT_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Budget {
    /// No more differences are examined once this is used up and one has been confirmed.
    pub total: Duration,
    /// For shrinking one input.
    pub shrinking: Duration,
    /// For learning one predicate.
    pub generalizing: Duration,
}

impl Budget {
    pub fn of(time: Duration) -> Self {
        let time = if time >= Settings::NO_TIME_LIMIT {
            TIME_WITHOUT_LIMIT
        } else {
            time.max(LEAST_TIME)
        };
        Self {
            total: time * 3 / 2,
            shrinking: time / 2,
            generalizing: time / 6,
        }
    }
}

//! Shrinks an input on which upstream's behaviour is undefined, keeping the place where it is.

use super::findings::Incident;
use super::shrink::shrink;
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::Value;

/// Only inputs that hang or end the worker take this long to shrink.
const MOST_TIME: Duration = Duration::from_secs(5);

/// Any other incident stays as it is, since each crash or hang is slow to repeat.
pub(super) fn minimize(incident: Incident, pair: &Pair, control: &Control) -> Result<Incident> {
    let Incident {
        input, mut failure, ..
    } = incident.clone();
    if failure.place.is_none() {
        return Ok(incident);
    }
    let mut executor = PairExecutor::start(pair, control)?;
    let deadline = Some(Instant::now() + MOST_TIME);
    let options = RunOptions {
        deadline,
        ..RunOptions::default()
    };
    let mut first_alike = |proposals: &[Value]| {
        for trial in executor.run(proposals, &options)?.trials {
            if let Some(found) = trial.upstream_failure()
                && found.place == failure.place
            {
                failure = found.clone();
                return Ok(Some(trial.index));
            }
        }
        Ok(None)
    };
    let input = shrink(&pair.domain, input, deadline, &mut first_alike)?;
    Ok(Incident {
        input,
        failure,
        ..incident
    })
}

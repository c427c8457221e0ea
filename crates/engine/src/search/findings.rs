//! The settings that the rest of the engine gives a search, and the findings that it gets back.

use crate::oracle::{Judgement, Trial};
use std::collections::BTreeMap;
use std::time::Duration;
use twinfuzz_value::{CutOff, Failure, Outcome, Value};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub seed: u64,
    /// The most executions, stored inputs aside.
    pub runs: Option<u64>,
    pub time: Duration,
    pub jobs: usize,
    pub fail_fast: bool,
}

impl Settings {
    /// About thirty years, which stands for no limit and which a clock can still add.
    pub const NO_TIME_LIMIT: Duration = Duration::from_secs(1_000_000_000);
}

/// How far a search has come, by which the members of a module share their time.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// Its coverage grew in the later half of its time so far.
    pub is_growing: bool,
}

/// An input on which the sides differ, shrunk and confirmed.
#[derive(Clone, Debug)]
pub struct Difference {
    pub input: Value,
    /// Those of upstream and the port. Without a port, both are upstream's.
    pub outcomes: [Outcome; 2],
    /// `ensure` is false on it.
    pub falsified: bool,
}

/// Inputs that run one after another in new processes, and of which only the last differs. Alone,
/// that one agrees.
#[derive(Clone, Debug)]
pub struct History {
    pub inputs: Vec<Value>,
    /// Those of the last input.
    pub outcomes: [Outcome; 2],
}

/// The first input on which upstream gave no answer in one way, and how often it did so.
#[derive(Clone, Debug)]
pub struct Incident {
    pub input: Value,
    pub failure: Failure,
    pub count: u64,
}

/// An input that looked wrong in a later stage of the gate. The search runs it again on the plain
/// builds, and decides what it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Lead {
    /// The sides differed. If they now agree on it, it is flaky.
    Differed(Value),
    /// It looked like a difference for a reason that may be harmless, such as probes that
    /// slowed the port down.
    Doubtful(Value),
    /// Upstream crashed or hung.
    UpstreamCutOff(Value, CutOff),
}

impl Lead {
    /// `None` if nothing was wrong with the trial.
    pub fn of(input: &Value, trial: &Trial) -> Option<Self> {
        match trial.judgement {
            Judgement::Exhausted => Some(Self::UpstreamCutOff(
                input.clone(),
                trial.upstream_failure()?.cut_off(),
            )),
            Judgement::Differ | Judgement::Falsified if trial.was_cut_off() => {
                Some(Self::Doubtful(input.clone()))
            }
            Judgement::Differ | Judgement::Falsified => Some(Self::Differed(input.clone())),
            _ => None,
        }
    }

    pub fn input(&self) -> &Value {
        let (Self::Differed(input) | Self::Doubtful(input) | Self::UpstreamCutOff(input, _)) = self;
        input
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub executions: u64,
    /// The time spent on fuzzing, without that of shrinking and confirming.
    pub seconds: f64,
    /// Every input of the domain was tried.
    pub exhaustive: bool,
    /// The sides agreed on a value for no input, or for too few while some were untried.
    pub vacuous: bool,
    /// How many of upstream's outcomes were of each class.
    pub outcomes: BTreeMap<String, u64>,
    /// One for each cause: wrong values, then failures, and of each the simplest first.
    pub differences: Vec<Difference>,
    /// The first input on which the sides differed, and then did not.
    pub flaky: Option<Value>,
    /// The shortest history that was found, if earlier calls are why an input is `flaky`.
    pub history: Option<History>,
    /// One for each [`CutOff`], so that a waiver of one hides no other.
    pub exhausted: Vec<Incident>,
    /// On how many different inputs the sides agreed on a value, counted up to 20.
    pub agreeing_values: usize,
    /// How many inputs each of the pair's deviations covered.
    pub deviation_hits: Vec<u64>,
    pub rounding: u64,
    pub out_of_domain: u64,
    /// Inputs that reached something new and did not differ, and enough others to show that the
    /// search is not vacuous.
    pub corpus: Vec<Value>,
    /// Seconds, and the number of edges reached by then.
    pub timeline: Vec<(f64, usize)>,
}

//! What a front end asks of the gate.

use num_bigint::BigInt;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// About thirty years.
const LONGEST_TIME: Duration = Duration::from_secs(1_000_000_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Check,
    Fuzz,
    Replay,
    Mutate,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub command: Command,
    /// The words of `PAIRS`. Paths in a request start at the current folder.
    pub pairs: Vec<String>,
    /// `--input`. Every pair gets the same.
    pub inputs: Vec<Given>,
    /// For each searching stage of each pair.
    pub time: Option<Duration>,
    pub runs: Option<u64>,
    /// Chosen at random if not given.
    pub seed: Option<u64>,
    pub jobs: usize,
    pub fail_fast: bool,
    pub shard: Option<Shard>,
    pub python: Option<PathBuf>,
    pub scale: Option<BigInt>,
    /// `None` is `twinfuzz.out` in the root.
    pub out: Option<PathBuf>,
    pub save: bool,
    /// Inputs from earlier runs, as JSON, by the pair's name. Those that still fit run beside the stored ones.
    pub warm: BTreeMap<String, Vec<String>>,
}

impl Request {
    /// With the default of every flag.
    pub fn new(command: Command, pairs: Vec<String>) -> Self {
        Self {
            command,
            pairs,
            inputs: Vec::new(),
            time: None,
            runs: None,
            seed: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            fail_fast: false,
            shard: None,
            python: None,
            scale: None,
            out: None,
            save: false,
            warm: BTreeMap::new(),
        }
    }

    /// A run that is bounded by `--runs` alone must repeat on any machine, so the default time does not apply to it.
    pub fn time_limit(&self) -> Duration {
        self.time.unwrap_or(if self.runs.is_some() {
            LONGEST_TIME
        } else {
            DEFAULT_TIME
        })
    }

    /// `None` for what is no span of time, or one that a clock could not add.
    pub fn time_of(seconds: f64) -> Option<Duration> {
        (0.0..=LONGEST_TIME.as_secs_f64())
            .contains(&seconds)
            .then(|| Duration::from_secs_f64(seconds))
    }
}

/// Inputs or solver output to replay.
#[derive(Clone, Debug)]
pub enum Given {
    File(PathBuf),
    /// Standard input, or text that came inline.
    Text {
        name: String,
        bytes: Vec<u8>,
    },
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write K/N with K from 1 to N, such as 1/3".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

//! What a front end asks of the gate.

use crate::search::Settings;
use num_bigint::BigInt;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

const DEFAULT_OUT_FOLDER: &str = "twinfuzz.out";
const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// The search before a proof gets one part in this many of `--time`, up to a limit.
const PROOF_SEARCH_SHARE: u32 = 10;
const MOST_PROOF_SEARCH_TIME: Duration = Duration::from_secs(5);
const MODEL_SEARCH_TIME: Duration = Duration::from_secs(3);
const DEFAULT_MODELS_FOLDER: &str = "proofs";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Check,
    Fuzz,
    Replay,
    Mutate,
    Prove,
    Model,
}

impl Command {
    pub(super) fn searches(self) -> bool {
        matches!(self, Self::Check | Self::Fuzz) || self.proves()
    }

    /// Whether it translates the sides, and its result is a proof.
    pub(super) fn proves(self) -> bool {
        matches!(self, Self::Prove | Self::Model)
    }

    pub(super) fn mutates(self) -> bool {
        matches!(self, Self::Check | Self::Mutate)
    }
}

/// What a run does with each module's baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Baselining {
    Ignore,
    /// The survivors and gaps that it has are left aside.
    Apply,
    /// It is written first, and then applied.
    Update,
}

/// The command line and the MCP server both turn their arguments into this.
#[derive(Clone, Debug)]
pub struct Request {
    pub command: Command,
    /// The words of `PAIRS`. Paths in a request start at the current folder.
    pub pairs: Vec<String>,
    /// The revision that each upstream is taken from. `pairs` then name only the ports.
    pub against: Option<String>,
    /// Only the mutants and lines in code that changed since this revision count.
    pub since: Option<String>,
    pub baselining: Baselining,
    /// What `--input` gave. Every pair replays all of it, in place of its stored inputs.
    pub inputs: Vec<InputSource>,
    /// The time for each searching stage of each pair. The members of a module pool theirs.
    pub time: Option<Duration>,
    pub runs: Option<u64>,
    /// Chosen at random if not given.
    pub seed: Option<u64>,
    pub jobs: usize,
    pub fail_fast: bool,
    /// Whether what a run leaves out of the comparison is a gap, as it always is in `check`.
    pub strict: bool,
    pub shard: Option<Shard>,
    pub python: Option<PathBuf>,
    /// The SMT solver's program, or `none`.
    pub solver: Option<PathBuf>,
    pub scale: Option<BigInt>,
    /// `None` is `twinfuzz.out` in the root.
    pub out: Option<PathBuf>,
    pub save: bool,
    /// Where `model` writes. `None` is the pair's folder in `proofs/`.
    pub models_folder: Option<PathBuf>,
    pub only_checks_models: bool,
    /// Inputs from earlier runs, as JSON, by the pair's name. Those that still fit run beside the
    /// stored ones.
    pub warm: BTreeMap<String, Vec<String>>,
}

impl Request {
    /// A request with the default of every flag.
    pub fn new(command: Command, pairs: Vec<String>) -> Self {
        Self {
            command,
            pairs,
            against: None,
            since: None,
            baselining: Baselining::Ignore,
            inputs: Vec::new(),
            time: None,
            runs: None,
            seed: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            fail_fast: false,
            strict: false,
            shard: None,
            python: None,
            solver: None,
            scale: None,
            out: None,
            save: false,
            models_folder: None,
            only_checks_models: false,
            warm: BTreeMap::new(),
        }
    }

    /// A run that is bounded by `--runs` alone must repeat on any machine, so the default time does
    /// not apply to it.
    pub fn time_limit(&self) -> Duration {
        match (self.time, self.runs) {
            // `--time` is the solver's there.
            (_, Some(_)) if self.command == Command::Prove => Settings::NO_TIME_LIMIT,
            (_, None) if self.command == Command::Prove => {
                (self.solver_time() / PROOF_SEARCH_SHARE).min(MOST_PROOF_SEARCH_TIME)
            }
            (Some(time), _) => time,
            (None, None) if self.command == Command::Model => MODEL_SEARCH_TIME,
            (None, Some(_)) => Settings::NO_TIME_LIMIT,
            (None, None) => DEFAULT_TIME,
        }
    }

    /// The solver's time for each pair of `prove`.
    pub(super) fn solver_time(&self) -> Duration {
        self.time.unwrap_or(DEFAULT_TIME)
    }

    /// A baseline holds only while later runs catch the same mutants, so updating it saves too.
    pub(super) fn saves(&self) -> bool {
        self.save || self.baselining == Baselining::Update
    }

    /// The folder for findings and the debug log, in the project at `root`.
    pub fn out_folder(&self, root: &Path) -> PathBuf {
        match &self.out {
            Some(folder) => folder.clone(),
            None => root.join(DEFAULT_OUT_FOLDER),
        }
    }

    /// The folder for the models of the pair `name`, which may be the only one of its run.
    pub(super) fn folder_of_models(&self, name: &str, is_alone: bool, root: &Path) -> PathBuf {
        match &self.models_folder {
            Some(folder) if is_alone => folder.clone(),
            Some(folder) => folder.join(name),
            None => root.join(DEFAULT_MODELS_FOLDER).join(name),
        }
    }

    /// `None` if `seconds` is negative, not a number, or too long for a clock to add.
    pub fn time_of(seconds: f64) -> Option<Duration> {
        if !(0.0..=Settings::NO_TIME_LIMIT.as_secs_f64()).contains(&seconds) {
            return None;
        }
        Some(Duration::from_secs_f64(seconds))
    }
}

/// Inputs or solver output to replay.
#[derive(Clone, Debug)]
pub enum InputSource {
    File(PathBuf),
    /// Standard input, or text that came inline.
    Text {
        name: String,
        bytes: Vec<u8>,
    },
}

impl InputSource {
    /// What the report calls it.
    pub(super) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Text { name, .. } => name.clone(),
        }
    }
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

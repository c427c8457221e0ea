//! The options of `check`, `fuzz`, `replay`, `mutate` and `prove`. The command line's flags and the MCP
//! tools' arguments are both derived from them, with their doc comments as the help.

use crate::report;
use clap::ValueHint;
use num_bigint::BigInt;
use num_traits::Signed;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Deserializer, de};
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_engine::gate::{Baselining, Command, InputSource, Report, Request, Shard};

const MOST_JOBS: usize = 1024;

/// Writes a report in one of its forms.
type Renderer = fn(&Report) -> Result<String>;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Two targets (FILE:FUNCTION), two files, or names or folders of pairs [default: every pair
    /// under harnesses/]
    #[arg(value_hint = ValueHint::AnyPath)]
    pairs: Vec<String>,

    /// Seconds for each searching stage of each pair, or for prove's solver [default: 10, or no limit with --runs]
    #[arg(long, value_name = "SECONDS", help_heading = "Search")]
    #[serde(deserialize_with = "as_flag")]
    #[schemars(with = "Option<f64>")]
    time: Option<Seconds>,
    /// End a search after N inputs; 0 uses stored inputs alone
    #[arg(long, value_name = "N", help_heading = "Search")]
    runs: Option<u64>,
    /// With --jobs 1, the same seed and --runs give the same findings [default: random]
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub seed: Option<u64>,
    /// Worker processes [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Search")]
    #[serde(deserialize_with = "as_flag")]
    #[schemars(with = "Option<u16>")]
    jobs: Option<Jobs>,
    /// Stop at the first difference, after shrinking it
    #[arg(long, help_heading = "Search")]
    fail_fast: bool,
    /// In fuzz and replay too, count what was left out of the comparison as gaps, as check does
    #[arg(long, help_heading = "Search")]
    strict: bool,
    /// Do part K of N of the work, with a seed of its own
    #[arg(long, value_name = "K/N", help_heading = "Search")]
    #[serde(deserialize_with = "as_flag")]
    #[schemars(with = "Option<String>")]
    shard: Option<Shard>,

    /// Compare each target with itself as it was at this git revision; with a file or nothing, the
    /// functions that changed or call one that did
    #[arg(long, value_name = "REV", help_heading = "History")]
    against: Option<String>,
    /// Count only the mutants and unreached lines in code that changed since this git revision
    #[arg(long, value_name = "REV", help_heading = "History")]
    since: Option<String>,
    /// Leave aside the survivors and gaps in mutants/<pair>/baseline.toml
    #[arg(long, help_heading = "History")]
    baseline: bool,
    /// Write today's survivors and gaps to that file, and store the inputs as --save does
    #[arg(long, help_heading = "History")]
    update_baseline: bool,

    /// The Python interpreter [default: the active or nearest venv, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// The SMT solver of check, mutate and prove, or `none` [default: $TWINFUZZ_SOLVER, else z3 or
    /// cvc5]
    #[arg(long, value_name = "PATH")]
    solver: Option<PathBuf>,
    /// A solver's models hold each number times N
    #[arg(long, value_name = "N")]
    #[serde(deserialize_with = "as_flag")]
    #[schemars(with = "Option<u64>")]
    scale: Option<Scale>,

    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit: Option<PathBuf>,
    /// Also write the report as one page that works offline
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// Where findings go as soon as they are found, and debug.log [default: twinfuzz.out]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Store the inputs that reached code or caught a mutant in corpora/
    #[arg(long, help_heading = "Output")]
    save: bool,
}

#[derive(Clone)]
struct Seconds(Duration);

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = text.parse().ok().and_then(Request::time_of);
        time.map(Self)
            .ok_or("write a number of seconds, such as 30 or 0.5")
    }
}

#[derive(Clone)]
struct Jobs(usize);

impl FromStr for Jobs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let jobs = text.parse().ok().filter(|it| (1..=MOST_JOBS).contains(it));
        jobs.map(Self)
            .ok_or_else(|| format!("write a number of jobs from 1 to {MOST_JOBS}"))
    }
}

#[derive(Clone)]
struct Scale(BigInt);

impl FromStr for Scale {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scale = text.parse().ok().filter(BigInt::is_positive);
        scale
            .map(Self)
            .ok_or("write a positive whole number in full, such as 1000000")
    }
}

/// Reads a JSON number or text as the command line reads the value of its flag.
fn as_flag<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    let text = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(de::Error::custom)
}

impl Options {
    pub fn request(&self, command: Command, inputs: Vec<InputSource>) -> Request {
        let defaults = Request::new(command, self.pairs.clone());
        let baselining = match (self.update_baseline, self.baseline) {
            (true, _) => Baselining::Update,
            (false, true) => Baselining::Apply,
            (false, false) => Baselining::Ignore,
        };
        Request {
            against: self.against.clone(),
            since: self.since.clone(),
            baselining,
            inputs,
            time: self.time.as_ref().map(|time| time.0),
            runs: self.runs,
            seed: self.seed,
            jobs: self.jobs.as_ref().map_or(defaults.jobs, |jobs| jobs.0),
            fail_fast: self.fail_fast,
            strict: self.strict,
            shard: self.shard,
            python: self.python.clone(),
            solver: self.solver.clone(),
            scale: self.scale.as_ref().map(|scale| scale.0.clone()),
            out: self.out.clone(),
            save: self.save,
            ..defaults
        }
    }

    /// Emptying the reports' files first makes a path that cannot be written fail before the long
    /// work. It also keeps a killed run from leaving an earlier verdict there.
    pub fn empty_report_files(&self) -> Result<()> {
        self.report_files().try_for_each(|(path, _)| save(path, ""))
    }

    /// Writes each file that was asked for, whether or not the others can be written.
    pub fn write_report_files(&self, report: &Report) -> Vec<Result<()>> {
        self.report_files()
            .map(|(path, render)| save(path, &render(report)?))
            .collect()
    }

    fn report_files(&self) -> impl Iterator<Item = (&Path, Renderer)> {
        let files: [(_, Renderer); 2] = [(&self.junit, report::junit), (&self.html, report::html)];
        files
            .into_iter()
            .filter_map(|(path, render)| Some((path.as_deref()?, render)))
    }
}

fn save(path: &Path, text: &str) -> Result<()> {
    let doing = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context(doing)?;
    }
    fs::write(path, text).context(doing)
}

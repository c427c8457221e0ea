//! What a run found. Its JSON form is the contract's; the fields that serde skips serve the other front ends.

use super::{Command, Difference, Replayed, Shard};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// From best to worst: the verdict of several pairs is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Weak,
    Differ,
    #[default]
    Error,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Weak => "weak",
            Self::Differ => "differ",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub format: u32,
    pub command: Command,
    pub verdict: Verdict,
    /// Why no pair could be found; `pairs` is then empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The findings are those so far, and the verdict is not `pass`.
    pub interrupted: bool,
    /// The verdict covers only this part of the work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub pairs: Vec<PairReport>,
    /// Functions that were not compared, as only one of two files has them.
    pub unpaired: Vec<Unpaired>,
    /// Where the paths in the report start.
    #[serde(skip)]
    pub root: PathBuf,
}

impl Report {
    pub fn exit_code(&self) -> u8 {
        match self.verdict {
            _ if self.interrupted => 130,
            _ if self.pairs.iter().any(|pair| pair.bug) => 70,
            Verdict::Pass => 0,
            Verdict::Differ => 1,
            Verdict::Error => 2,
            Verdict::Weak => 3,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Unpaired {
    pub function: String,
    /// The file or module that has it.
    pub only_in: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PairReport {
    pub name: String,
    pub verdict: Verdict,
    /// Why the pair could not run, or not to the end. What it found until then is still listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The error is twinfuzz's own.
    #[serde(skip)]
    pub bug: bool,
    /// The two targets, as the user wrote them.
    pub upstream: String,
    pub port: Option<String>,
    /// The words that select this pair again, after `twinfuzz replay`, with flags such as `--python`. Not quoted.
    pub arguments: Vec<String>,
    pub seed: u64,
    pub executions: u64,
    pub seconds: f64,
    pub exhaustive: bool,
    /// One line for each parameter, as `age: int 0..=255`, then the `assume`.
    pub domain: Vec<String>,
    pub scope: Scope,
    pub sources: BTreeMap<String, String>,
    pub outcomes: BTreeMap<String, u64>,
    /// Inputs that `assume` or a side's own types refused.
    pub out_of_domain: u64,
    pub rounding: u64,
    pub differences: Vec<Difference>,
    pub survivors: Vec<Survivor>,
    pub gaps: Vec<Gap>,
    pub deviations: Vec<DeviationHits>,
    /// `None` if the mutation stage did not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantCounts>,
    pub replayed: Vec<Replayed>,
    pub stored: Stored,
    /// Survivors and gaps that a waiver took off their lists.
    pub waived: Vec<Waiver>,
    /// Waivers that matched nothing, in a run that could have matched them.
    pub stale_waivers: Vec<Waiver>,
    /// Where waivers are to be pasted. A new file starts with `format = 1`.
    pub waivers_file: String,
    /// Things to know that change no verdict, each a sentence or two.
    pub notes: Vec<String>,
    /// The file in `--out` that holds the inputs of the differences, one a line, to give to `replay --input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences_file: Option<String>,
    #[serde(skip)]
    pub timeline: Vec<Moment>,
    /// The source files of both sides. Lines are annotated only after a mutation stage.
    #[serde(skip)]
    pub listings: Vec<Listing>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Scope {
    pub upstream: Vec<String>,
    pub port: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Survivor {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub function: String,
    pub original: String,
    pub replacement: String,
    /// `not-reached`, `same-outcome` or `excused`.
    pub why: &'static str,
    /// What to do next.
    pub advice: String,
    /// Whole lines, each starting with `-`, `+` or a space.
    pub diff: String,
    /// A `[[waiver]]` table to paste.
    pub waiver: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    pub id: String,
    /// One of the contract's, such as `vacuous`.
    pub kind: &'static str,
    /// What is wrong, and what to do.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// A `[[waiver]]` table to paste; `None` if it cannot be waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
}

/// With no hits it is stale.
#[derive(Clone, Debug, Serialize)]
pub struct DeviationHits {
    pub reason: String,
    pub hits: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MutantCounts {
    pub total: usize,
    pub caught: usize,
    pub waived: usize,
    pub unviable: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waiver {
    pub id: String,
    pub reason: String,
}

/// The inputs in `corpora/`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stored {
    pub replayed: u64,
    /// They no longer fit the domain, and are kept. A note names the first.
    pub misfits: u64,
    /// Added by `--save`.
    pub saved: u64,
}

/// A point on the plot of coverage over time.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub seconds: f64,
    pub executions: u64,
    pub features: usize,
}

#[derive(Clone, Debug)]
pub struct Listing {
    /// 0 is upstream, 1 the port.
    pub side: usize,
    pub path: String,
    pub text: String,
    /// By line number, from 1. Only lines with code in a function that was entered.
    pub lines: BTreeMap<usize, Line>,
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// How many of the inputs ran it; 0 is unreached.
    pub reached_by: usize,
    /// A few of them, as JSON.
    pub examples: Vec<String>,
    pub mutants: Vec<LineMutant>,
}

#[derive(Clone, Debug)]
pub struct LineMutant {
    pub id: String,
    pub original: String,
    pub replacement: String,
    /// `caught`, `survived`, `waived`, `unviable` or `untried`.
    pub fate: &'static str,
    /// The input that caught it, as JSON.
    pub caught_by: Option<String>,
}

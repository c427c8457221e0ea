//! What a run found.
//!
//! Its JSON form is the report that docs/commands.md describes, so serialized names must not
//! change. The fields that serde skips serve the terminal, the HTML page and the MCP server.

use super::{
    Command, Difference, Group, Library, Listing, MutantCounts, Replayed, Shard, StaleWaiver,
    Survivor, Unpaired, UsedWaiver,
};
use crate::gap::GapKind;
use crate::proof::{ModelTests, Proof};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use twinfuzz_value::Value;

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
    /// Only the mutants and lines in code that changed since this revision counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// How many survivors and gaps the baselines left aside.
    pub baselined: usize,
    pub pairs: Vec<PairReport>,
    /// Functions that were not compared, as only one of two files has them.
    pub unpaired: Vec<Unpaired>,
    /// Where the paths in the report start.
    #[serde(skip)]
    pub root: PathBuf,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PairReport {
    pub name: String,
    /// The pairs of one module share their mutants, lines, waivers and baseline.
    pub module: String,
    pub verdict: Verdict,
    /// Why the pair could not run, or not to the end. What it found until then is still listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The error is twinfuzz's own.
    #[serde(skip)]
    pub bug: bool,
    /// The language of a side that `prove` does not translate.
    #[serde(skip)]
    pub untranslated: Option<&'static str>,
    /// The two targets, as the user wrote them.
    pub upstream: String,
    pub port: Option<String>,
    /// The words that select this pair again, after `twinfuzz replay`, with flags such as
    /// `--python`. Not quoted.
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
    /// Paragraphs on the causes of the differences, in which an indented line is code.
    pub advice: Vec<String>,
    pub survivors: Vec<Survivor>,
    /// The groups of `survivors`, the most telling first.
    pub groups: Vec<Group>,
    pub gaps: Vec<GapEntry>,
    /// The members that list survivors or gaps in code that this one runs too.
    pub shares_findings_with: Vec<String>,
    /// How many survivors and gaps the baseline left aside, and their ids.
    pub baselined: usize,
    #[serde(skip)]
    pub baselined_ids: Vec<String>,
    pub deviations: Vec<DeviationHits>,
    /// `None` if the mutation stage did not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantCounts>,
    /// `None` unless a proof was attempted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// `None` unless both sides have models.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<ModelTests>,
    pub replayed: Vec<Replayed>,
    pub stored: Stored,
    /// Survivors and gaps that a waiver took off their lists.
    pub waived: Vec<UsedWaiver>,
    /// Waivers that matched nothing, in a run that could have matched them.
    pub stale_waivers: Vec<StaleWaiver>,
    /// Where waivers are to be pasted. A new file starts with `format = 1`.
    pub waivers_file: String,
    /// Things to know that change no verdict, each a sentence or two.
    pub notes: Vec<String>,
    /// The file in `--out` that holds the inputs of the differences, one a line, to give to
    /// `replay --input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub differences_file: Option<String>,
    /// The inputs that reached new code, caught a mutant or differed, for a later run to start
    /// from.
    #[serde(skip)]
    pub worth_storing: Vec<Value>,
    #[serde(skip)]
    pub timeline: Vec<CoveragePoint>,
    /// The source files of both sides. Lines are annotated only after a mutation stage.
    #[serde(skip)]
    pub listings: Vec<Listing>,
    /// The published libraries in scope, whose survivors and gaps are listed in groups.
    #[serde(skip)]
    pub libraries: Vec<Library>,
    #[serde(skip)]
    pub manifest: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct GapEntry {
    pub id: String,
    pub kind: GapKind,
    /// What is wrong, and what to do.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The id of its library's group, if it is in a published one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// A `[[waiver]]` table to paste; `None` if it cannot be waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Scope {
    pub upstream: Vec<String>,
    pub port: Vec<String>,
}

/// How many inputs a deviation excused. One with no hits is stale.
#[derive(Clone, Debug, Serialize)]
pub struct DeviationHits {
    pub reason: String,
    pub hits: u64,
}

/// Counts of the inputs in `corpora/`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stored {
    pub replayed: u64,
    /// They no longer fit the domain, and are kept.
    pub misfits: u64,
    /// Added by `--save`.
    pub saved: u64,
}

/// A point on the plot of coverage over time.
#[derive(Clone, Copy, Debug)]
pub struct CoveragePoint {
    pub seconds: f64,
    pub features: usize,
}

//! The tools and their arguments. The doc comments on fields are what the assistant reads.

use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use std::path::PathBuf;
use twinfuzz_base::error::{Context, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Check(Search),
    Fuzz(Search),
    Replay(Replay),
    Audit(Audit),
    ShowLine(ShowLine),
    Help(Help),
    Reset(Nothing),
}

impl Call {
    pub fn parse(tool: &str, arguments: JsonObject) -> Result<Self> {
        serde_json::from_value(serde_json::json!({ tool: arguments }))
            .context(|| format!("wrong arguments for {tool}"))
    }
}

pub fn list() -> Vec<Tool> {
    fn tool<T: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
        Tool::new(
            name,
            description,
            schema_for_input::<T>().expect("the arguments are an object"),
        )
    }
    vec![
        tool::<Search>(
            "check",
            "The gate. Searches for inputs on which a function and its port differ; if there are \
             none, breaks the port on purpose to see that each break would have been caught. \
             Answers pass, differ or weak, with what to do next. Call it again after each edit.",
        ),
        tool::<Search>(
            "fuzz",
            "The search for differences alone: quicker than `check`, and weaker.",
        ),
        tool::<Replay>(
            "replay",
            "Runs given inputs, or a counterexample from z3, cvc5 or Lean, on both sides. Says \
             whether each is a real difference or the model is wrong.",
        ),
        tool::<Audit>(
            "audit",
            "Accepts a Lean proof only if it builds, proves the unchanged statement and uses only \
             the standard axioms.",
        ),
        tool::<ShowLine>(
            "show_line",
            "Shows which inputs reach a source line of either side, and what became of each \
             mutant there.",
        ),
        tool::<Help>(
            "help",
            "The manual: manifests, types, waivers, gaps and more. With no topic, its index.",
        )
        .with_annotations(ToolAnnotations::new().read_only(true)),
        tool::<Nothing>(
            "reset",
            "Forgets the pairs and inputs that earlier calls left warm. It changes no file.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Two targets, as ["upstream.py:f", "port.rs:f"]; two files; or names of pairs. Empty: all under harnesses/.
    #[serde(default)]
    pub pairs: Vec<String>,
    /// A git revision. Each target in `pairs` is then compared with itself as it was there, which checks a
    /// refactoring. With files or nothing in `pairs`: the functions that changed, and their callers.
    pub against: Option<String>,
    /// A git revision. Only mutants and unreached lines in code that changed since then count.
    pub since: Option<String>,
    /// Leave aside the survivors and gaps in mutants/<pair>/baseline.toml.
    #[serde(default)]
    pub baseline: bool,
    /// Seconds for each searching stage; 10 by default.
    pub time: Option<f64>,
    /// End a search after this many inputs.
    pub runs: Option<u64>,
    /// Random by default.
    pub seed: Option<u64>,
    /// Stop at the first difference.
    #[serde(default)]
    pub fail_fast: bool,
    /// Store the inputs that mattered in corpora/, for CI.
    #[serde(default)]
    pub save: bool,
    /// The Python interpreter; by default the nearest venv's, else python3.
    pub python: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// As for `check`.
    #[serde(default)]
    pub pairs: Vec<String>,
    /// Text: JSON objects keyed by parameter, one a line, or a solver's output verbatim. With no `input` and no
    /// `files`, the stored inputs and earlier differences are run.
    pub input: Option<String>,
    /// Files that hold the same.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// The solver's model holds each number times this.
    pub scale: Option<std::num::NonZeroU64>,
    /// As for `check`.
    pub against: Option<String>,
    /// As for `check`.
    pub python: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    /// The Lean file that states the theorem.
    pub statement: PathBuf,
    /// The Lean file that proves it.
    pub proof: PathBuf,
    /// Its name; by default, every theorem of the statement.
    pub theorem: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowLine {
    /// As replies show it.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// As for `check`; by default, the latest pair that has this file.
    #[serde(default)]
    pub pairs: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Help {
    /// A page's name, or any word.
    pub topic: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

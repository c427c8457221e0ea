//! The tools and their arguments. The doc comments on fields are what the assistant reads.

use super::{answers, lean, line};
use crate::modelling::Modelling;
use crate::options::Options;
use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use std::path::PathBuf;
use twinfuzz_base::error::{Context, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Check(Options),
    Fuzz(Options),
    Mutate(Options),
    Prove(Options),
    Model(Model),
    TryProof(lean::TryProof),
    SearchTheorems(lean::SearchTheorems),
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
    fn tool<Arguments: JsonSchema + 'static, Answer: JsonSchema + 'static>(
        name: &'static str,
        description: &'static str,
    ) -> Tool {
        let input = schema_for_input::<Arguments>().expect("the arguments are an object");
        Tool::new(name, description, input).with_output_schema::<Answer>()
    }
    vec![
        tool::<Options, answers::Gate>(
            "check",
            "The gate. Searches for inputs on which a function and its port differ; if there are \
             none, breaks the port on purpose to see that each break would have been caught. \
             Answers pass, differ or weak, with what to do next. Call it again after each edit. \
             `pairs` is as [\"upstream.py:f\", \"port.rs:f\"].",
        ),
        tool::<Options, answers::Gate>(
            "fuzz",
            "The search for differences alone: quicker than `check`, and weaker.",
        ),
        tool::<Options, answers::Gate>(
            "mutate",
            "Breaks the port on purpose, without first searching for differences.",
        ),
        tool::<Options, answers::Gate>(
            "prove",
            "Translates both sides and asks an SMT solver whether they agree on every input. \
             `proof.status` is proved, refuted, bounded, unknown or unsupported. `time` limits the \
             solver.",
        ),
        tool::<Model, answers::Gate>(
            "model",
            "Writes both sides in Lean with the theorem that they agree, tests those models against \
             the code, tries stock tactics and audits Proof.lean. `proof.status` is proved, open, \
             refuted or unsupported. Finish an open proof with `try_proof`, and call this again.",
        ),
        tool::<lean::TryProof, lean::Attempt>(
            "try_proof",
            "Checks a Lean file, or a `text` in its place, in a sandbox. Answers with its errors, \
             the goals left, and those at `line`; without `text`, also with the file's own. With \
             `save`, a text that the audit accepts is written to the file.",
        ),
        tool::<lean::SearchTheorems, lean::Theorems>(
            "search_theorems",
            "Finds the theorems that a Lean file can use, by words of their names or by a pattern.",
        ),
        tool::<Replay, answers::Gate>(
            "replay",
            "Runs given inputs, or a counterexample from z3, cvc5 or Lean, on both sides. Says \
             whether each is a real difference or the model is wrong.",
        ),
        tool::<Audit, answers::Audit>(
            "audit",
            "Accepts a Lean proof only if it builds, proves the unchanged statement and uses only \
             the standard axioms.",
        ),
        tool::<ShowLine, line::Places>(
            "show_line",
            "Shows which inputs reach a source line of either side, and what became of each \
             mutant there, in the last `check`.",
        ),
        tool::<Help, answers::Page>(
            "help",
            "The manual: manifests, types, waivers, gaps and more. With no topic, its index.",
        )
        .with_annotations(ToolAnnotations::new().read_only(true)),
        tool::<Nothing, answers::Reset>(
            "reset",
            "Forgets the pairs and inputs that earlier calls left warm. It changes no file.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    #[serde(flatten)]
    pub options: Options,
    #[serde(flatten)]
    pub modelling: Modelling,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    #[serde(flatten)]
    pub options: Options,
    /// Text: JSON objects keyed by parameter, one a line, or a solver's output verbatim. With no `input` and no
    /// `files`, the stored inputs and earlier differences are run.
    pub input: Option<String>,
    /// Files that hold the same.
    #[serde(default)]
    pub files: Vec<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    /// The Lean file that states the theorem.
    pub statement: PathBuf,
    /// The Lean file that proves it.
    pub proof: PathBuf,
    /// The name of one theorem or of several; by default, every theorem of the statement.
    pub theorem: Option<Names>,
    /// Reject a proof that takes more seconds than this to build and check.
    pub time: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Names {
    One(String),
    Several(Vec<String>),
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

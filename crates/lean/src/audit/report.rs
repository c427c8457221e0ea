//! What an audit found. These types are serialized as they are for `twinfuzz audit --json`.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub struct Audit {
    /// The version of this JSON.
    pub format: u32,
    pub verdict: Verdict,
    pub theorems: Vec<String>,
    /// All that the theorems rest on, permitted or not.
    pub axioms: Vec<String>,
    /// Empty if the proof is accepted.
    pub findings: Vec<Finding>,
    /// What a reader should know, though no rule is broken.
    pub notes: Vec<String>,
    /// What was believed without being checked.
    pub trusted: Vec<Trusted>,
    /// The SHA-256 of each of the user's files.
    pub sources: BTreeMap<String, String>,
    pub seconds: f64,
}

/// A part of the trust base.
#[derive(Debug, Serialize)]
pub struct Trusted {
    /// `toolchain` or `package`.
    pub kind: &'static str,
    pub name: String,
    /// Lean's version, or the git revision of a package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accept,
    Reject,
}

/// A rule that the proof breaks, and where.
#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    #[serde(default)]
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
    pub message: String,
    /// The module that the checker named, from which `file` is filled in.
    #[serde(skip_serializing)]
    pub(super) module: Option<String>,
}

impl Finding {
    pub(super) fn of_file(rule: Rule, file: String, message: String) -> Self {
        Self {
            rule,
            file,
            line: None,
            declaration: None,
            message,
            module: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Build,
    Time,
    Missing,
    Statement,
    Definition,
    Axiom,
    Native,
    Kernel,
}

impl Rule {
    /// What the rule demands, as a sentence for reports.
    pub fn demand(self) -> &'static str {
        match self {
            Self::Build => "The proof must build",
            Self::Time => "The proof must be checked within the time limit",
            Self::Missing => {
                "Each theorem, and all else that has a `sorry` in the statement, must be there"
            }
            Self::Statement => "The statement must be unchanged",
            Self::Definition => "Every definition under the statement must be unchanged",
            Self::Axiom | Self::Native => {
                "No axiom but propext, Classical.choice and Quot.sound may be used"
            }
            Self::Kernel => "Lean's kernel must accept every declaration",
        }
    }
}

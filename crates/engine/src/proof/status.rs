//! [`Proof`]: what came of an attempt to prove a pair, as reports show it.

use super::ModelTest;
use serde::Serialize;
use twinfuzz_side::Unsupported;
use twinfuzz_solver::prover;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofStatus {
    Proved,
    Refuted,
    Bounded,
    Unknown,
    Unsupported,
    /// The models are written, and no proof about them is accepted.
    Open,
}

impl ProofStatus {
    pub fn word(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Bounded => "bounded",
            Self::Unknown => "unknown",
            Self::Unsupported => "unsupported",
            Self::Open => "open",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub status: ProofStatus,
    /// What was shown, or why nothing was, in whole sentences.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    /// Where the code is that is not modelled, or the file that keeps a proof open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The goals that an open proof has left.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<String>,
}

/// The limits of a bounded proof. One that no input can pass is left out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bounds {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<usize>,
}

/// How each side's model did against the real code.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ModelTests {
    pub upstream: ModelTest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<ModelTest>,
}

impl Proof {
    pub fn new(status: ProofStatus, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            bounds: None,
            file: None,
            line: None,
            goals: Vec::new(),
        }
    }

    pub fn unknown(message: impl Into<String>) -> Self {
        Self::new(ProofStatus::Unknown, message)
    }

    pub fn unsupported(Unsupported { reason, file, line }: Unsupported) -> Self {
        let message = format!("There is no model of {reason}.");
        Self {
            file,
            line,
            ..Self::new(ProofStatus::Unsupported, message)
        }
    }

    /// `shown` says what holds, as a clause.
    pub(super) fn bounded(shown: &str, bounds: &prover::Bounds) -> Self {
        let prover::Bounds {
            length,
            iterations,
            bits,
        } = *bounds;
        let limits = [
            length.map(|it| format!("{it} items in each list or text")),
            iterations.map(|it| format!("{it} rounds of each loop")),
            bits.map(|it| format!("{it} bits in a number")),
        ];
        let limits = Vec::from_iter(limits.into_iter().flatten()).join(" and ");
        let message = format!("{shown} with up to {limits}. The domain has inputs beyond that.");
        Self {
            bounds: Some(Bounds {
                length,
                iterations,
                bits,
            }),
            ..Self::new(ProofStatus::Bounded, message)
        }
    }

    /// Whether it says that something holds.
    pub fn is_positive(&self) -> bool {
        matches!(self.status, ProofStatus::Proved | ProofStatus::Bounded)
    }
}

//! What the stage gives back. The JSON forms of survivors, gaps and counts are the contract's.

use super::waivers;
use crate::value::Value;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// Waived ones too: `Waivers::apply` takes them off.
    pub survivors: Vec<Survivor>,
    /// `unreached`, `opaque`, `no-mutants` and `unfinished`; waived ones too.
    pub gaps: Vec<Gap>,
    /// `waived` is already counted.
    pub counts: MutantCounts,
    /// A few inputs that reach all the code that was reached and catch all the mutants that were caught.
    pub worth_storing: Vec<Value>,
    /// Inputs on which the real port seemed to differ from upstream. The gate shrinks and confirms them.
    pub differing: Vec<Value>,
    /// An input on which it differed once, and then not.
    pub flaky: Option<Value>,
    /// An input on which upstream, with probes, gave no answer.
    pub exhausting: Option<Value>,
    pub searched: Searched,
    pub listings: Vec<Listing>,
    pub notes: Vec<String>,
}

/// The stage's own searches with the real port.
#[derive(Clone, Debug, Default)]
pub struct Searched {
    pub executions: u64,
    pub seconds: f64,
    /// Upstream's, by class.
    pub outcomes: BTreeMap<String, u64>,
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

impl Gap {
    /// One that is at no line. Any but `unfinished` can be waived.
    pub fn new(kind: &'static str, id: String, message: String) -> Self {
        let waiver = (kind != "unfinished").then(|| waivers::to_paste(&id));
        Self { id, kind, message, file: None, line: None, waiver }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MutantCounts {
    pub total: usize,
    pub caught: usize,
    pub waived: usize,
    pub unviable: usize,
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

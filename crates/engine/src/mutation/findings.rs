//! What the stage gives back. Survivors and counts go into the JSON report as they are.

use crate::gap::Gap;
use crate::search::Lead;
use serde::Serialize;
use std::collections::BTreeMap;
use twinfuzz_value::Value;

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// Waived ones too. The user's own come first.
    pub survivors: Vec<Survivor>,
    /// `unreached`, `opaque`, `no-mutants` and `unfinished`; waived ones too.
    pub gaps: Vec<Gap>,
    /// `waived` is already counted.
    pub counts: MutantCounts,
    /// A few inputs that reach all the code that was reached and catch all the mutants that were caught.
    pub worth_storing: Vec<Value>,
    /// Inputs on which the real code looked wrong, for the search to triage.
    pub leads: Vec<Lead>,
    /// The published libraries in scope.
    pub libraries: Vec<Library>,
    pub searched: Searched,
    pub listings: Vec<Listing>,
    pub notes: Vec<String>,
}

/// A published library in one side's scope. Its survivors and gaps are one group, with one waiver.
#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    /// The group's id.
    pub group: String,
    /// The line of a manifest that leaves it out.
    pub scope_line: String,
}

/// The stage's own searches with the real port.
#[derive(Clone, Debug, Default)]
pub struct Searched {
    pub executions: u64,
    pub seconds: f64,
    /// Upstream's, by class.
    pub outcomes: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Survivor {
    pub id: String,
    /// The id of the survivors that one waiver settles together: its library's, else its own.
    pub group: String,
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

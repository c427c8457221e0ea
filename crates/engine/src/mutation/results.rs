//! What mutation testing returns. Survivors and counts go into the JSON report as they are.

use super::groups::Cause;
use crate::gap::Gap;
use crate::search::Lead;
use serde::Serialize;
use std::collections::BTreeMap;
use twinfuzz_value::Value;

/// The index of each side, wherever something is kept for both.
pub const UPSTREAM: usize = 0;
pub const PORT: usize = 1;

#[derive(Clone, Debug, Default)]
pub struct MutationResults {
    /// Waived survivors are included. Those in the user's own code come first.
    pub survivors: Vec<Survivor>,
    /// The `unreached`, `opaque`, `no-mutants` and `unfinished` gaps, waived or not.
    pub gaps: Vec<Gap>,
    /// The mutants that this pair caught, and the unviable ones that it was the first to meet. The
    /// verdict adds the survivors.
    pub counts: MutantCounts,
    /// A few inputs that reach all the code that was reached and catch all the mutants that were
    /// caught.
    pub worth_storing: Vec<Value>,
    /// Inputs on which the real code looked wrong, for the search to triage.
    pub leads: Vec<Lead>,
    /// The published libraries in scope.
    pub libraries: Vec<Library>,
    pub effort: SearchEffort,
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
    /// The line that has its findings listed like the user's own.
    pub naming_line: String,
}

/// What the searches that mutation testing made with the real port did.
#[derive(Clone, Debug, Default)]
pub struct SearchEffort {
    pub executions: u64,
    pub seconds: f64,
    /// Upstream's outcomes, counted by class.
    pub outcomes: BTreeMap<String, u64>,
}

impl SearchEffort {
    pub(super) fn add(&mut self, other: Self) {
        self.executions += other.executions;
        self.seconds += other.seconds;
        for (class, count) in other.outcomes {
            *self.outcomes.entry(class).or_default() += count;
        }
    }
}

/// A mutant or patch that no input caught.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Survivor {
    pub id: String,
    /// The id of the survivors that one waiver settles together. It is its own if it is alone.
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
    /// What it has in common with the rest of its group.
    #[serde(skip)]
    pub cause: Cause,
    /// The ids of all the waivers that hold for it, the narrowest first.
    #[serde(skip)]
    pub waiver_ids: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct MutantCounts {
    /// The caught mutants and the survivors, waived or not. Equivalent and unviable mutants are not among them.
    pub total: usize,
    pub caught: usize,
    pub waived: usize,
    /// The solver proved that they change nothing.
    pub equivalent: usize,
    pub unviable: usize,
}

/// A source file, annotated line by line.
#[derive(Clone, Debug)]
pub struct Listing {
    /// [`UPSTREAM`] or [`PORT`].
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
    /// `caught`, `survived`, `waived`, `equivalent`, `unviable` or `untried`.
    pub status: &'static str,
    /// The input that caught it, as JSON.
    pub caught_by: Option<String>,
}

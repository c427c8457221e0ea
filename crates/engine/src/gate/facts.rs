//! What the stages of one pair found, before anything is made of it. `verdict.rs` turns it into the
//! report.

use super::diagnosis::Diagnosis;
use super::{Difference, Listing, Replayed, Scope, Stored};
use crate::gap::Gap;
use crate::mutation::MutationResults;
use crate::proof::{ModelTests, Proof};
use crate::search::Findings;
use std::collections::BTreeMap;
use twinfuzz_base::error::Error;
use twinfuzz_value::Value;

/// Each stage adds to it as it goes, so an error loses nothing that was found.
#[derive(Default)]
pub(super) struct Facts {
    pub identity: Identity,
    pub description: Description,
    pub stored: Stored,
    pub replayed: Vec<Replayed>,
    /// `None` if the pair could not be started.
    pub search: Option<Findings>,
    /// The search's differences, as the report shows them.
    pub differences: Vec<Difference>,
    pub differences_file: Option<String>,
    pub diagnosis: Diagnosis,
    pub mutation: Option<MutationResults>,
    /// What the attempt at a proof gave, before the other facts have their say.
    pub proof: Option<Proof>,
    pub models: Option<ModelTests>,
    /// How many inputs the real code ran on to test its models.
    pub model_executions: u64,
    /// The gaps that the stages found. The verdict derives more from `search` and `mutation`.
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    pub worth_storing: Vec<Value>,
    /// What ended the work early.
    pub stopped_by: Option<Error>,
}

/// What is known of a pair before it is built.
#[derive(Default)]
pub(super) struct Identity {
    pub name: String,
    pub module: String,
    /// The function's name, if it is a member of a module.
    pub function: Option<String>,
    /// Whether other functions share its waivers.
    pub has_siblings: bool,
    pub has_manifest: bool,
    pub upstream: String,
    pub port: Option<String>,
    pub arguments: Vec<String>,
    pub seed: u64,
    pub waivers_file: String,
}

/// What is known of a pair once it is built.
#[derive(Default)]
pub(super) struct Description {
    pub domain: Vec<String>,
    pub scope: Scope,
    pub sources: BTreeMap<String, String>,
    /// The source files of both sides, without annotations.
    pub listings: Vec<Listing>,
    /// The reason that the manifest gives for each deviation.
    pub deviations: Vec<String>,
    /// Upstream's errors that `[compare] errors` lists.
    pub listed_errors: Vec<String>,
    pub untranslated: Option<&'static str>,
}

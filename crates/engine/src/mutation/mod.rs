//! Mutation testing: does this harness catch broken ports, and did it reach all of upstream?
//!
//! The port is built once with all its mutants in it, each behind a switch (mutant schemata), and
//! with probes that record which code an input runs. Then [`run`] does these steps:
//!
//! 1. The real code runs on every known input, which fills the [`coverage`] matrix.
//! 2. The [`runner`] tries each mutant on the inputs that reach it. A mutant is *caught* if it
//!    differs from upstream on an input where the real port agrees.
//! 3. A [`directed`] search looks for inputs that catch the rest. They go through steps 1 and 2.
//! 4. The user's own broken ports, the [`patches`], are built and tried in the same way.
//! 5. The [`summary`] lists the *survivors*, and the gaps for code that was not reached or mutated.
//!
//! A [`Campaign`] holds what the steps have learnt. Without a port, upstream has the mutants, and
//! one that falsifies `ensure` is caught.

mod campaign;
mod coverage;
mod defaults;
mod directed;
mod gaps;
mod ids;
mod libraries;
mod listings;
mod patches;
mod patching;
mod queue;
mod results;
mod runner;
mod source_text;
mod summary;
mod survivors;
mod unreached;
pub mod waivers;

use crate::timing::timed;
use campaign::Campaign;
use tracing::debug_span;
use twinfuzz_base::error::Result;

pub use campaign::MutationJob;
pub use results::{
    Library, Line, LineMutant, Listing, MutantCounts, MutationResults, PORT, SearchEffort,
    Survivor, UPSTREAM,
};

pub fn run(job: &MutationJob<'_>) -> Result<MutationResults> {
    let patches = patches::load(&job.context.root, job.pair)?;
    let mut campaign = timed(debug_span!("build"), || Campaign::start(job))?;
    timed(debug_span!("known_inputs"), || campaign.try_known_inputs())?;
    let effort = timed(debug_span!("directed_search"), || {
        directed::search_for_inputs(&mut campaign)
    })?;
    let patch_results = timed(debug_span!("patches"), || {
        patching::try_patches(&mut campaign, &patches)
    })?;
    timed(debug_span!("explain"), || campaign.explain_survivors())?;
    summary::summarize(&campaign, &patches, patch_results, effort)
}

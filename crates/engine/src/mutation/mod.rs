//! Mutation testing: does this harness catch broken ports, and did it reach all of upstream?
//!
//! The port is built once with all its mutants in it, each behind a switch (mutant schemata), and
//! with probes that record which code an input runs. Then [`run`] does these steps:
//!
//! 1. The real code runs on every known input, which fills the [`coverage`] matrix.
//! 2. The [`runner`] tries each mutant on the inputs that reach it. A mutant is *caught* if it
//!    differs from upstream on an input where the real port agrees.
//! 3. [`solving`] proves what it can of the rest equivalent.
//! 4. A [`directed`] search, and then the solver, look for inputs that catch the others. Those go
//!    through steps 1 and 2.
//! 5. The user's own broken ports, the [`patches`], are built and tried in the same way.
//! 6. The [`summary`] lists the *survivors* in [`groups`], and the gaps for code that was not
//!    reached or mutated.
//!
//! A [`Campaign`] holds what the steps have learnt of one pair. The members of a module take each
//! step in turn, and share one [`table`]: what one of them catches or reaches is settled for all.
//! Without a port, upstream has the mutants, and one that falsifies `ensure` is caught.

mod campaign;
mod changes;
mod coverage;
mod defaults;
mod directed;
mod gaps;
mod groups;
mod ids;
mod libraries;
mod listings;
mod methods;
mod patches;
mod patching;
mod queue;
mod results;
mod runner;
mod solving;
mod source_text;
mod summary;
mod survivors;
mod table;
mod unreached;
pub mod waivers;

use crate::timing::timed;
use crate::turns::{MOST_RUNNING_MEMBERS, attempt};
use campaign::Campaign;
use patches::Patch;
use patching::PatchResults;
use solving::Solving;
use std::cell::RefCell;
use table::Table;
use tracing::{Span, debug_span};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_solver::prover::Effort;

pub use campaign::MutationJob;
pub use changes::Changes;
pub use groups::{Group, GroupKind};
pub(crate) use ids::of_code as id_of_code;
pub use results::{
    Library, Line, LineMutant, Listing, MutantCounts, MutationResults, PORT, SearchEffort,
    Survivor, UPSTREAM,
};

/// One member of the module, on its way through the steps.
struct Member<'a> {
    job: &'a MutationJob<'a>,
    campaign: Option<Campaign<'a>>,
    patches: Vec<Patch>,
    patch_results: PatchResults,
    effort: SearchEffort,
    /// What ended its steps early.
    stopped_by: Option<Error>,
    /// Whether its workers end after each step, so that a large module does not fill the memory.
    takes_turns: bool,
}

/// Gives the results for each of `jobs`, which are the members of one module. An error of one stops
/// no other. After an interruption, the results are those so far.
pub fn run(jobs: &[MutationJob<'_>]) -> Vec<Result<MutationResults>> {
    let table = RefCell::new(Table::default());
    let takes_turns = jobs.len() > MOST_RUNNING_MEMBERS;
    let mut members: Vec<_> = jobs
        .iter()
        .map(|job| Member::start(job, &table, takes_turns))
        .collect();
    for member in &mut members {
        member.step(
            || debug_span!("known_inputs"),
            |it| it.campaign().learn(&[]),
        );
    }
    for member in &mut members {
        member.step(
            || debug_span!("first_search"),
            |it| {
                it.effort = directed::search_if_inputs_lack(it.campaign())?;
                Ok(())
            },
        );
    }
    let mut solving = jobs.first().and_then(|job| job.solver).map(Solving::new);
    discharge(&mut members, &mut solving, Effort::Quick);
    let campaigns: Vec<_> = members.iter().map(|it| it.campaign.as_ref()).collect();
    let times = directed::share_time(&campaigns);
    for (member, time) in members.iter_mut().zip(times) {
        member.step(
            || debug_span!("directed_search"),
            |it| {
                let effort = directed::search_for_inputs(it.campaign(), time)?;
                it.effort.add(effort);
                Ok(())
            },
        );
    }
    // The search may have entered more functions.
    discharge(&mut members, &mut solving, Effort::Quick);
    discharge(&mut members, &mut solving, Effort::Thorough);
    for member in &mut members {
        if let Some(solving) = &mut solving {
            member.step(
                || debug_span!("solver_inputs"),
                |it| solving.find_inputs(it.campaign()),
            );
        }
        member.step(|| debug_span!("patches"), Member::try_patches);
        member.step(
            || debug_span!("explain"),
            |it| it.campaign().explain_survivors(),
        );
    }
    for member in &mut members {
        member.finish();
    }
    let notes = match solving {
        Some(solving) => solving.finish(&mut table.borrow_mut()),
        None => Vec::from_iter(solving::note_without_solver(
            members.iter().filter_map(|it| it.campaign.as_ref()),
        )),
    };
    let mut results = Vec::from_iter(members.into_iter().map(Member::summarize));
    if let Some(last) = results.iter_mut().flatten().last() {
        last.notes.extend(notes);
    }
    results
}

/// Has the solver prove what it can. A proof about one member's calls must hold for all members.
fn discharge<'a>(members: &mut [Member<'a>], solving: &mut Option<Solving<'a>>, effort: Effort) {
    let Some(solving) = solving else {
        return;
    };
    for at in 0..members.len() {
        let (before, rest) = members.split_at_mut(at);
        let (member, after) = rest.split_first_mut().expect("the index is inside");
        let others = before
            .iter_mut()
            .chain(after)
            .filter(|it| it.stopped_by.is_none());
        let mut others = Vec::from_iter(others.filter_map(|it| it.campaign.as_mut()));
        member.step(
            || debug_span!("solver_proofs"),
            |it| solving.discharge(it.campaign(), &mut others, effort),
        );
    }
}

impl<'a> Member<'a> {
    /// Builds the pair with its mutants, and runs the real code on the known inputs.
    fn start(job: &'a MutationJob<'a>, table: &'a RefCell<Table>, takes_turns: bool) -> Self {
        let mut member = Self {
            job,
            campaign: None,
            patches: Vec::new(),
            patch_results: PatchResults::default(),
            effort: SearchEffort::default(),
            stopped_by: None,
            takes_turns,
        };
        member.step(
            || debug_span!("build"),
            |it| {
                it.patches = patches::load(&job.context.root, job.pair)?;
                let campaign = it.campaign.insert(Campaign::start(job, table)?);
                campaign.measure_known_inputs()
            },
        );
        member
    }

    fn step(&mut self, span: fn() -> Span, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.stopped_by.is_some() {
            return;
        }
        let job = self.job;
        let ended = attempt(&job.pair.name, &job.context.control, || {
            let _span = debug_span!("mutation").entered();
            timed(span(), || work(self))
        });
        self.stopped_by = ended.err();
        if self.takes_turns
            && let Some(campaign) = &mut self.campaign
        {
            campaign.suspend();
        }
    }

    fn campaign(&mut self) -> &mut Campaign<'a> {
        self.campaign
            .as_mut()
            .expect("only the first step runs without a campaign")
    }

    fn try_patches(&mut self) -> Result<()> {
        let patches = std::mem::take(&mut self.patches);
        let results = patching::try_patches(self.campaign(), &patches);
        self.patches = patches;
        self.patch_results = results?;
        Ok(())
    }

    /// Adds its last findings to the table, from which all the members are then summarized.
    fn finish(&mut self) {
        if let Some(campaign) = &mut self.campaign
            && let Err(error) = campaign.finish()
        {
            self.stopped_by.get_or_insert(error);
        }
    }

    fn summarize(self) -> Result<MutationResults> {
        let campaign = match (&self.campaign, self.stopped_by) {
            (Some(campaign), None) => campaign,
            (Some(campaign), Some(Error::Interrupted)) if campaign.has_tried_mutants() => campaign,
            (_, error) => return Err(error.unwrap_or(Error::Interrupted)),
        };
        let _pair = debug_span!("pair", name = %self.job.pair.name).entered();
        let _span = debug_span!("mutation").entered();
        summary::summarize(campaign, &self.patches, self.patch_results, self.effort)
    }
}

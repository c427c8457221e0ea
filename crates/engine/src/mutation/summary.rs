//! Turns a finished campaign into its results, and logs what became of each mutant.

use super::campaign::{Campaign, MutantStatus};
use super::groups::{self, Cause, GroupKind, Regions};
use super::patches::Patch;
use super::patching::{self, PatchResults};
use super::source_text::line_at;
use super::survivors::SurvivalReason;
use super::{
    MutationResults, PORT, SearchEffort, Survivor, UPSTREAM, defaults, gaps, libraries, listings,
    methods, survivors, unreached,
};
use crate::search::Lead;
use std::collections::HashMap;
use std::mem::discriminant;
use tracing::{debug, debug_span, trace};
use twinfuzz_base::error::Result;
use twinfuzz_side::{Inventory, Mutant};
use twinfuzz_value::excerpt;

/// More leads of one kind than this would only repeat each other.
const MOST_LEADS: usize = 16;

pub fn summarize(
    campaign: &Campaign<'_>,
    patches: &[Patch],
    patch_results: PatchResults,
    effort: SearchEffort,
) -> Result<MutationResults> {
    let side = campaign.mutated_side();
    let inventory = campaign.inventory();
    let mut results = MutationResults {
        survivors: patch_results.survivors,
        notes: patch_results.notes,
        libraries: libraries::of_side(campaign.pair(), side, inventory),
        leads: smallest_leads(campaign.leads()),
        effort,
        ..MutationResults::default()
    };
    results.counts.caught = patch_results.caught;
    let untried = add_mutants(campaign, &mut results);
    let table_gaps = gaps::fold_tables(campaign, &mut results.survivors);
    groups::assign(&mut results.survivors);
    // The user's own come first, and then each library's together.
    results.survivors.sort_by_key(|it| {
        let library = (it.cause.kind == GroupKind::Library).then(|| it.group.clone());
        (library, it.file.clone(), it.line)
    });

    let applying: Vec<_> = patches
        .iter()
        .filter(|patch| patching::applies(campaign, patch))
        .collect();
    results.gaps = gaps::of_mutated_side(campaign, &applying, untried);
    results.gaps.extend(table_gaps);
    if let Some(upstream) = campaign.upstream_inventory()? {
        add_upstream(campaign, &upstream, &mut results)?;
        results
            .notes
            .extend(methods::note(campaign, UPSTREAM, &upstream));
        if side == PORT {
            results
                .notes
                .extend(methods::note(campaign, PORT, inventory));
        }
    }
    results
        .listings
        .extend(listings::of_side(campaign, side, inventory));

    let deciding = campaign.histories().filter_map(|it| it.deciding_input());
    let deciding = deciding.chain(patch_results.deciding_inputs);
    results.worth_storing = campaign.coverage().minimized(deciding.collect());
    results
        .worth_storing
        .extend_from_slice(campaign.unconfirmed_inputs());
    log_counts(campaign, &results, untried);
    Ok(results)
}

/// Counts the mutants and lists the survivors. Returns how many unwaived ones are untried.
fn add_mutants(campaign: &Campaign<'_>, results: &mut MutationResults) -> usize {
    let regions = Regions::of(campaign);
    let mut untried = 0;
    for (id, mutant) in campaign.mutants() {
        let _span = debug_span!("mutant", %id).entered();
        let change = || describe_change(campaign.inventory(), mutant);
        let is_counted_here =
            || campaign.entry(id, mutant).counted_by.as_ref() == Some(&campaign.pair().name);
        match campaign.status(id, mutant) {
            MutantStatus::Unviable => {
                debug!(change = %change(), error = mutant.compiler_error, "unviable: the side does not compile with it");
                results.counts.unviable += usize::from(is_counted_here());
            }
            MutantStatus::Equivalent => {
                debug!(change = %change(), "equivalent: the solver proved it");
                results.counts.equivalent += usize::from(is_counted_here());
            }
            MutantStatus::Caught(input) => {
                debug!(change = %change(), input = %campaign.coverage().brief(input), "caught");
                results.counts.caught += 1;
            }
            MutantStatus::CaughtElsewhere => debug!(change = %change(), "caught by another member"),
            MutantStatus::Untried => {
                debug!(change = %change(), "untried: the run ended first");
                untried += usize::from(!campaign.job().accepts(&regions.waiver_ids(id, mutant)));
            }
            MutantStatus::Survived => {
                let survivor = survivor(campaign, &regions, id, mutant);
                debug!(
                    change = %change(),
                    why = survivor.why,
                    reached_by = campaign.reaching(mutant.probe).len(),
                    searched = campaign.history(id).searched.is_some(),
                    accepted = campaign.job().accepts(&survivor.waiver_ids),
                    "survived"
                );
                results.survivors.push(survivor);
            }
        }
    }
    untried
}

fn survivor(campaign: &Campaign<'_>, regions: &Regions<'_>, id: &str, mutant: &Mutant) -> Survivor {
    let reason = campaign
        .entry(id, mutant)
        .reason
        .unwrap_or(SurvivalReason::NotReached);
    let may_search = campaign.job().may_search();
    let mut survivor = survivors::of_mutant(campaign.inventory(), id, mutant, reason, may_search);
    survivor.waiver_ids = regions.waiver_ids(id, mutant);
    survivor
        .waiver_ids
        .extend(regions.excuse(id, mutant).map(|cause| cause.id));
    survivor.cause = match campaign.library_group(mutant) {
        Some(id) => Cause {
            id,
            kind: GroupKind::Library,
            advice: "If you rely on this library as it is, waive the group.".into(),
        },
        None => regions.cause(id, mutant).unwrap_or_default(),
    };
    survivor
}

/// Adds what upstream's probes show.
fn add_upstream(
    campaign: &Campaign<'_>,
    upstream: &Inventory,
    results: &mut MutationResults,
) -> Result<()> {
    let pair = campaign.pair();
    results.gaps.extend(unreached::gaps(campaign, upstream)?);
    results
        .gaps
        .extend(defaults::gaps(pair, campaign.coverage()));
    // Without a port, upstream is the mutated side, and the rest has been said of it as that.
    if campaign.mutated_side() == PORT {
        results
            .gaps
            .extend(gaps::of_unprobed_upstream(campaign, upstream));
        results
            .libraries
            .extend(libraries::of_side(pair, UPSTREAM, upstream));
        results
            .listings
            .extend(listings::of_side(campaign, UPSTREAM, upstream));
    }
    Ok(())
}

/// For the log, as ``port.rs:3 `>` to `>=` ``.
fn describe_change(inventory: &Inventory, mutant: &Mutant) -> String {
    let file = &inventory.files[inventory.functions[mutant.function].file];
    let line = line_at(&file.text, mutant.span.start);
    let original = file.text.get(mutant.span.clone()).unwrap_or_default();
    let [original, replacement] =
        [original, &mutant.replacement].map(|code| excerpt(code).replace('\n', " "));
    format!("{}:{line} `{original}` to `{replacement}`", file.path)
}

fn log_counts(campaign: &Campaign<'_>, results: &MutationResults, untried: usize) {
    let inventory = campaign.inventory();
    for (index, function) in inventory.functions.iter().enumerate() {
        if !campaign.is_entered(index) {
            trace!(function = %function.name, "never entered, so its mutants were not tried");
        }
    }
    let mutants = inventory.mutants.iter();
    debug!(
        caught = results.counts.caught,
        survived = results.survivors.len(),
        unviable = results.counts.unviable,
        untried,
        in_functions_not_entered = mutants
            .filter(|it| !campaign.is_entered(it.function))
            .count(),
        inputs = campaign.coverage().len(),
        "counted mutants"
    );
}

/// Keeps the few smallest leads of each kind.
fn smallest_leads(leads: &[Lead]) -> Vec<Lead> {
    let mut leads = leads.to_vec();
    leads.sort_by_cached_key(|lead| lead.input().size());
    let mut counts = HashMap::new();
    leads.retain(|lead| {
        // Each input on which upstream hangs costs its whole time limit again, so one must do.
        let (failure, most) = match lead {
            Lead::UpstreamCutOff(_, cut_off) => (Some(cut_off.clone()), 1),
            _ => (None, MOST_LEADS),
        };
        let count = counts.entry((discriminant(lead), failure)).or_insert(0);
        *count += 1;
        *count <= most
    });
    leads
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_value::{FailureKind, Value};

    #[test]
    fn many_leads_of_one_kind_hide_none_of_another() {
        let list = |length| Value::List(vec![Value::Null; length]);
        let mut leads: Vec<_> = (0..40).map(|length| Lead::Doubtful(list(length))).collect();
        let others = [
            Lead::Differed(list(50)),
            Lead::UpstreamCutOff(list(60), FailureKind::Timeout.into()),
            Lead::UpstreamCutOff(list(70), FailureKind::Memory.into()),
        ];
        leads.push(Lead::UpstreamCutOff(list(80), FailureKind::Timeout.into()));
        leads.extend(others.clone());
        assert_eq!(smallest_leads(&leads)[MOST_LEADS..], others);
    }
}

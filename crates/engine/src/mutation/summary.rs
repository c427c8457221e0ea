//! Turns a finished campaign into its results, and logs what became of each mutant.

use super::campaign::{Campaign, MutantStatus};
use super::patches::Patch;
use super::patching::{self, PatchResults};
use super::source_text::line_at;
use super::{
    MutationResults, PORT, SearchEffort, UPSTREAM, defaults, gaps, libraries, listings, survivors,
    unreached,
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
    // The user's own come first, and then each library's together.
    results.survivors.sort_by_key(|it| {
        (
            it.library_group().map(str::to_owned),
            it.file.clone(),
            it.line,
        )
    });

    let waivers = campaign.job().waivers;
    let waived = results
        .survivors
        .iter()
        .filter(|it| it.is_waived_by(waivers));
    results.counts.waived = waived.count();
    results.counts.total = results.counts.caught + results.survivors.len();

    let applying: Vec<_> = patches
        .iter()
        .filter(|patch| patching::applies(campaign, patch))
        .collect();
    results.gaps = gaps::of_mutated_side(campaign, &applying, untried);
    results.gaps.extend(table_gaps);
    if let Some(upstream) = campaign.upstream_inventory()? {
        add_upstream(campaign, &upstream, &mut results);
    }
    results
        .listings
        .extend(listings::of_side(campaign, side, inventory));

    let deciding = campaign.histories().filter_map(|it| it.deciding_input());
    let deciding = deciding.chain(patch_results.deciding_inputs);
    results.worth_storing = campaign.coverage().minimized(deciding.collect());
    log_counts(campaign, &results, untried);
    Ok(results)
}

/// Counts the mutants and lists the survivors. Returns how many unwaived ones are untried.
fn add_mutants(campaign: &Campaign<'_>, results: &mut MutationResults) -> usize {
    let histories = campaign.histories();
    let mut untried = histories
        .filter(|it| it.cut_short && it.caught_by.is_none())
        .count();
    for (id, mutant) in campaign.mutants() {
        let _span = debug_span!("mutant", %id).entered();
        let change = || describe_change(campaign.inventory(), mutant);
        match campaign.status(id, mutant) {
            MutantStatus::Unviable => {
                debug!(change = %change(), error = mutant.compiler_error, "unviable: the side does not compile with it");
                results.counts.unviable += 1;
            }
            MutantStatus::Caught(input) => {
                debug!(change = %change(), input = %campaign.coverage().brief(input), "caught");
                results.counts.caught += 1;
            }
            MutantStatus::Untried => {
                debug!(change = %change(), "untried: time ran out");
                untried -= usize::from(campaign.is_waived(id, mutant));
            }
            MutantStatus::Survived => {
                let reason = campaign.survival_reason(id, mutant);
                debug!(
                    change = %change(),
                    ?reason,
                    reached_by = campaign.reaching(mutant.probe).len(),
                    searched = campaign.history(id).searched.is_some(),
                    waived = campaign.is_waived(id, mutant),
                    "survived"
                );
                let group = campaign.library_group(mutant);
                let group = group.as_ref().unwrap_or(id);
                let may_search = campaign.job().may_search();
                let survivor = survivors::of_mutant(
                    campaign.inventory(),
                    id,
                    group,
                    mutant,
                    reason,
                    may_search,
                );
                results.survivors.push(survivor);
            }
        }
    }
    untried
}

/// Adds what upstream's probes show.
fn add_upstream(campaign: &Campaign<'_>, upstream: &Inventory, results: &mut MutationResults) {
    let pair = campaign.pair();
    results.gaps.extend(unreached::gaps(
        upstream,
        campaign.coverage(),
        campaign.job().context.languages,
    ));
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
        waived = results.counts.waived,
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
            Lead::UpstreamCutOff(_, kind) => (Some(*kind), 1),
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
            Lead::UpstreamCutOff(list(60), FailureKind::Timeout),
            Lead::UpstreamCutOff(list(70), FailureKind::Memory),
        ];
        leads.push(Lead::UpstreamCutOff(list(80), FailureKind::Timeout));
        leads.extend(others.clone());
        assert_eq!(smallest_leads(&leads)[MOST_LEADS..], others);
    }
}

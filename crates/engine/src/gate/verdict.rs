//! Turns the facts about one pair into its report and its verdict.
//!
//! It is a pure function: it runs nothing and reads no file. Every rule about what counts, what is
//! only a note, and what a waiver takes away is here.

use super::facts::{Facts, Identity};
use super::{
    Command, CoveragePoint, DeviationHits, GapEntry, InputStatus, PairReport, Survivor, Verdict,
    gaps,
};
use crate::gap::{Gap, GapKind};
use crate::mutation::MutationResults;
use crate::mutation::waivers::{self, Waivers};
use crate::search::Findings;
use std::collections::BTreeSet;
use twinfuzz_base::error::Error;
use twinfuzz_value::same_name;

/// What the user asked for and has accepted.
#[derive(Clone, Copy)]
pub(super) struct Policy<'a> {
    pub command: Command,
    /// Whether `--input` took the place of the stored inputs.
    pub has_given_inputs: bool,
    pub waivers: &'a Waivers,
}

pub(super) fn judge(mut facts: Facts, policy: Policy<'_>) -> PairReport {
    let gaps = all_gaps(&facts, policy);
    let mut notes = std::mem::take(&mut facts.notes);
    notes.extend(unmet_errors(&facts, policy.command));
    // Mutation testing asks whether agreement can be trusted, which is moot once the sides differ.
    let mutation = if facts.differences.is_empty() {
        facts.mutation.take()
    } else {
        None
    };
    let mut report = figures(&mut facts, policy.command, mutation.as_ref());

    let mut matched = BTreeSet::new();
    if let Some(mutation) = mutation {
        report.mutants = Some(mutation.counts);
        report.survivors = unwaived_survivors(mutation.survivors, policy.waivers, &mut matched);
        report.listings = mutation.listings;
        report.libraries = mutation.libraries;
        notes.extend(mutation.notes);
    }
    for gap in gaps {
        let ids = waiving_ids(&gap, &facts.identity);
        if let Some(id) = ids.into_iter().find(|id| policy.waivers.covers(id)) {
            matched.insert(id);
        } else if gap.is_omission && policy.command != Command::Check {
            notes.push(gap.message);
        } else {
            notes.extend(note_on_bare_waiver(&gap, &facts.identity, policy.waivers));
            report.gaps.push(entry(gap, &facts.identity));
        }
    }
    // The gaps in libraries come last, each library's together.
    report.gaps.sort_by_key(|gap| gap.group.clone());
    report.waived = policy.waivers.among(matched);
    report.notes = notes;
    report.verdict = verdict(&report);
    report
}

fn verdict(report: &PairReport) -> Verdict {
    if report.message.is_some() {
        Verdict::Error
    } else if !report.differences.is_empty() {
        Verdict::Differ
    } else if report.survivors.is_empty() && report.gaps.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Weak
    }
}

/// Every gap that the facts imply, before waivers take any away.
fn all_gaps(facts: &Facts, policy: Policy<'_>) -> Vec<Gap> {
    let mut all = facts.gaps.clone();
    if let Some(search) = &facts.search {
        let history = search.history.as_ref();
        all.extend(search.flaky.iter().map(|it| gaps::flaky(it, history)));
        all.extend(search.exhausted.iter().map(gaps::exhausted));
        // A search that ended early, or at a difference, was not meant to compare much.
        if facts.differences.is_empty() && facts.stopped_by.is_none() {
            all.extend(vacuous(facts, search, policy));
        }
    }
    if facts.differences.is_empty()
        && let Some(mutation) = &facts.mutation
    {
        all.extend_from_slice(&mutation.gaps);
    }
    if matches!(facts.stopped_by, Some(Error::Interrupted)) {
        all.push(gaps::interrupted());
    }
    all
}

/// The gap for a run that compared too little to mean anything.
fn vacuous(facts: &Facts, search: &Findings, policy: Policy<'_>) -> Option<Gap> {
    match policy.command {
        Command::Check | Command::Fuzz if search.vacuous => {
            Some(gaps::vacuous_search(&facts.identity.name, search))
        }
        Command::Check | Command::Fuzz => None,
        Command::Replay => {
            let is_unsat = facts
                .replayed
                .iter()
                .any(|it| it.status == InputStatus::NoModel);
            if is_unsat || !search.outcomes.is_empty() {
                return None;
            }
            let read = facts.replayed.len() as u64 + facts.stored.misfits + search.out_of_domain;
            Some(gaps::vacuous_replay(
                &facts.identity,
                read,
                policy.has_given_inputs,
            ))
        }
        // The mutants that nothing catches say the same, and more exactly.
        Command::Mutate => None,
    }
}

/// Notes each name in `[compare] errors` that upstream never gave. A misspelt one would quietly
/// compare nothing.
fn unmet_errors(facts: &Facts, command: Command) -> Vec<String> {
    let Some(search) = &facts.search else {
        return Vec::new();
    };
    let has_searched =
        matches!(command, Command::Check | Command::Fuzz) && !search.outcomes.is_empty();
    if !has_searched || !facts.differences.is_empty() {
        return Vec::new();
    }
    let mut notes = Vec::new();
    for name in &facts.description.listed_errors {
        if !search.outcomes.keys().any(|class| same_name(class, name)) {
            notes.push(format!(
                "[compare] errors lists `{name}`, which upstream gave on no input. Is it spelt \
                 right?"
            ));
        }
    }
    notes
}

/// The part of the report that waivers do not affect. It takes what it needs out of `facts`.
fn figures(facts: &mut Facts, command: Command, mutation: Option<&MutationResults>) -> PairReport {
    let identity = &facts.identity;
    let description = std::mem::take(&mut facts.description);
    let mut search = facts.search.take().unwrap_or_default();
    // For `check` the figures are those of its first search, which `--time` and `--runs` bound.
    if command == Command::Mutate
        && let Some(MutationResults { effort, .. }) = mutation
    {
        search.executions += effort.executions;
        search.seconds += effort.seconds;
        for (class, count) in &effort.outcomes {
            *search.outcomes.entry(class.clone()).or_default() += count;
        }
    }
    let mut replayed = std::mem::take(&mut facts.replayed);
    for entry in &mut replayed {
        if search.flaky.is_some() && entry.input == search.flaky {
            entry.status = InputStatus::Flaky;
        }
    }
    let mut deviations = Vec::new();
    for (index, reason) in description.deviations.into_iter().enumerate() {
        let hits = search.deviation_hits.get(index).copied().unwrap_or(0);
        deviations.push(DeviationHits { reason, hits });
    }
    let error = facts
        .stopped_by
        .as_ref()
        .filter(|error| !matches!(error, Error::Interrupted));
    PairReport {
        name: identity.name.clone(),
        message: error.map(Error::to_string),
        bug: matches!(error, Some(Error::Bug(_))),
        upstream: identity.upstream.clone(),
        port: identity.port.clone(),
        arguments: identity.arguments.clone(),
        seed: identity.seed,
        waivers_file: identity.waivers_file.clone(),
        domain: description.domain,
        scope: description.scope,
        sources: description.sources,
        listings: description.listings,
        deviations,
        executions: search.executions,
        seconds: search.seconds,
        exhaustive: search.exhaustive,
        out_of_domain: search.out_of_domain,
        rounding: search.rounding,
        timeline: search
            .timeline
            .iter()
            .map(|&(seconds, features)| CoveragePoint { seconds, features })
            .collect(),
        outcomes: search.outcomes,
        replayed,
        stored: facts.stored.clone(),
        differences: std::mem::take(&mut facts.differences),
        differences_file: facts.differences_file.take(),
        worth_storing: std::mem::take(&mut facts.worth_storing),
        ..PairReport::default()
    }
}

/// Returns the survivors that no waiver covers, and adds the waivers that were used to `matched`.
fn unwaived_survivors(
    mut survivors: Vec<Survivor>,
    waivers: &Waivers,
    matched: &mut BTreeSet<String>,
) -> Vec<Survivor> {
    survivors.retain(|survivor| {
        let waiving = [&survivor.id, &survivor.group]
            .into_iter()
            .find(|id| waivers.covers(id));
        matched.extend(waiving.cloned());
        waiving.is_none()
    });
    survivors
}

/// No reason can make a run that did not finish a pass.
fn is_waivable(gap: &Gap) -> bool {
    gap.kind != GapKind::Unfinished
}

/// The ids of the waivers that would hold for a gap.
fn waiving_ids(gap: &Gap, identity: &Identity) -> Vec<String> {
    if !is_waivable(gap) {
        return Vec::new();
    }
    let mut ids = vec![gap.id(identity.function.as_deref())];
    ids.extend(gap.group.clone());
    if !identity.has_siblings {
        ids.extend(gap.bare_ids());
    }
    ids
}

/// Explains why a waiver that names no function does not hold: a reason that was written for one
/// function says nothing of the others in its manifest.
fn note_on_bare_waiver(gap: &Gap, identity: &Identity, waivers: &Waivers) -> Option<String> {
    if !is_waivable(gap) {
        return None;
    }
    let bare = gap.bare_ids().into_iter().find(|id| waivers.covers(id))?;
    Some(format!(
        "The waiver {bare:?} names no function, and this manifest has several. If its reason \
         holds for this one, put {:?} in its place.",
        gap.id(identity.function.as_deref())
    ))
}

fn entry(gap: Gap, identity: &Identity) -> GapEntry {
    let id = gap.id(identity.function.as_deref());
    let waiver = is_waivable(&gap).then(|| waivers::to_paste(gap.group.as_ref().unwrap_or(&id)));
    let (file, line) = gap.location.unzip();
    GapEntry {
        id,
        kind: gap.kind,
        message: gap.message,
        file,
        line,
        group: gap.group,
        waiver,
    }
}

#[cfg(test)]
mod tests;

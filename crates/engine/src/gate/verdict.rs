//! Turns the facts about the members of one module into their reports and verdicts.
//!
//! It is a pure function: it runs nothing and reads no file. Every rule about what counts, what is
//! only a note, and what a waiver or the baseline takes away is here.

mod listing;

use super::facts::Facts;
use super::{
    Command, CoveragePoint, DeviationHits, Group, InputStatus, PairReport, Verdict, gaps, proving,
};
use crate::gap::Gap;
use crate::mutation::MutationResults;
use crate::mutation::waivers::Waivers;
use crate::proof::ProofStatus;
use crate::search::Findings;
use listing::{Lister, MemberFindings};
use std::collections::BTreeSet;
use twinfuzz_base::error::Error;
use twinfuzz_value::same_name;

/// What the user asked for.
#[derive(Clone, Copy)]
pub(super) struct Policy<'a> {
    pub command: Command,
    /// Whether `--input` took the place of the stored inputs.
    pub has_given_inputs: bool,
    /// Whether what was left out of the comparison is a gap, and not only a note.
    pub counts_omissions: bool,
    pub left_aside: LeftAside<'a>,
}

/// The survivors and gaps that count as being in the baseline.
#[derive(Clone, Copy)]
pub(super) enum LeftAside<'a> {
    Listed(&'a BTreeSet<String>),
    /// All that a baseline can hold, as it is being written.
    All,
}

/// Gives a report for each member, which comes with the waivers that it has.
pub(super) fn judge(members: Vec<(Facts, Waivers)>, policy: Policy<'_>) -> Vec<PairReport> {
    let mut reports = Vec::new();
    let mut findings = Vec::new();
    for (mut facts, waivers) in members {
        let gaps = all_gaps(&facts, policy);
        let mut notes = std::mem::take(&mut facts.notes);
        notes.extend(unmet_errors(&facts, policy.command));
        // Mutation testing asks whether agreement can be trusted, which is moot once the sides differ.
        let mutation = facts
            .mutation
            .take()
            .filter(|_| facts.differences.is_empty());
        let proof = proving::conclusion(&facts, policy.command);
        let mut report = figures(&mut facts, policy.command, mutation.as_ref());
        report.proof = proof;
        let mut survivors = Vec::new();
        if let Some(mutation) = mutation {
            report.mutants = Some(mutation.counts);
            report.listings = mutation.listings;
            report.libraries = mutation.libraries;
            notes.extend(mutation.notes);
            survivors = mutation.survivors;
        }
        report.notes = notes;
        reports.push(report);
        findings.push(MemberFindings {
            identity: facts.identity,
            waivers,
            survivors,
            gaps,
        });
    }
    let mut lister = Lister::new(&findings, policy);
    for (report, findings) in reports.iter_mut().zip(findings) {
        lister.list(findings, report);
        report.groups = Group::all_of(&report.survivors);
        report.verdict = verdict(report);
    }
    reports
}

fn verdict(report: &PairReport) -> Verdict {
    if report.message.is_some() {
        Verdict::Error
    } else if !report.differences.is_empty() {
        Verdict::Differ
    } else if report.survivors.is_empty()
        && report.gaps.is_empty()
        && report.shares_findings_with.is_empty()
        && report
            .proof
            .iter()
            .all(|it| it.status == ProofStatus::Proved)
    {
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
        for (at, incident) in search.exhausted.iter().enumerate() {
            let bounds = facts.diagnosis.bounds.get(at).and_then(Option::as_deref);
            all.push(gaps::exhausted(incident, bounds));
        }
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
        // A proof covers every input, and without one the verdict is weak already.
        Command::Prove | Command::Model => None,
    }
}

/// Notes each name in `[compare] errors` that upstream never gave. A misspelt one would quietly
/// compare nothing.
fn unmet_errors(facts: &Facts, command: Command) -> Vec<String> {
    let Some(search) = &facts.search else {
        return Vec::new();
    };
    let has_searched = command.searches() && !search.outcomes.is_empty();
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
        module: identity.module.clone(),
        message: error.map(Error::to_string),
        bug: matches!(error, Some(Error::Bug(_))),
        upstream: identity.upstream.clone(),
        port: identity.port.clone(),
        arguments: identity.arguments.clone(),
        seed: identity.seed,
        waivers_file: identity.waivers_file.clone(),
        untranslated: description.untranslated,
        domain: description.domain,
        scope: description.scope,
        sources: description.sources,
        listings: description.listings,
        deviations,
        executions: search.executions + facts.model_executions,
        models: facts.models,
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
        advice: std::mem::take(&mut facts.diagnosis.advice),
        differences_file: facts.differences_file.take(),
        worth_storing: std::mem::take(&mut facts.worth_storing),
        ..PairReport::default()
    }
}

#[cfg(test)]
mod tests;

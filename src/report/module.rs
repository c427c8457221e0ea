//! The members of one module as one entry of a text report.

use std::collections::BTreeSet;
use twinfuzz_engine::gate::{Group, MutantCounts, PairReport, Report};

/// The report's pairs, module by module.
pub fn modules(report: &Report) -> impl Iterator<Item = &[PairReport]> {
    report.pairs.chunk_by(|a, b| a.module == b.module)
}

/// The figures, survivors, gaps and notes of all of `members`. Their differences are not in it.
pub fn merged(members: &[PairReport]) -> PairReport {
    let first = &members[0];
    let mut whole = PairReport {
        name: first.module.clone(),
        module: first.module.clone(),
        upstream: files(members.iter().map(|it| &it.upstream)),
        port: first
            .port
            .as_ref()
            .map(|_| files(members.iter().filter_map(|it| it.port.as_ref()))),
        verdict: members
            .iter()
            .map(|it| it.verdict)
            .max()
            .unwrap_or_default(),
        waivers_file: first.waivers_file.clone(),
        ..PairReport::default()
    };
    for member in members {
        add_figures(&mut whole, member);
        add_findings(&mut whole, member);
    }
    whole.groups = Group::all_of(&whole.survivors);
    whole.notes = notes(members);
    whole
}

/// The files that some targets name, each once.
fn files<'a>(targets: impl Iterator<Item = &'a String>) -> String {
    let file = |target: &'a String| {
        let is_lone =
            |&at: &usize| !target[..at].ends_with(':') && !target[at + 1..].starts_with(':');
        let last = target.rmatch_indices(':').map(|(at, _)| at).find(is_lone);
        &target[..last.unwrap_or(target.len())]
    };
    Vec::from_iter(BTreeSet::from_iter(targets.map(file))).join(", ")
}

/// The member's name without its manifest's.
fn short_name(member: &PairReport) -> &str {
    member.name.rsplit('/').next().unwrap_or_default()
}

fn add_new<T: Clone>(all: &mut Vec<T>, more: &[T], is_same: impl Fn(&T, &T) -> bool) {
    for item in more {
        if !all.iter().any(|known| is_same(known, item)) {
            all.push(item.clone());
        }
    }
}

fn add_figures(whole: &mut PairReport, member: &PairReport) {
    if !member.domain.is_empty() {
        whole.domain.push(format!(
            "{}({})",
            short_name(member),
            member.domain.join(", ")
        ));
    }
    add_new(
        &mut whole.scope.upstream,
        &member.scope.upstream,
        String::eq,
    );
    add_new(&mut whole.scope.port, &member.scope.port, String::eq);
    whole.executions += member.executions;
    whole.seconds += member.seconds;
    whole.out_of_domain += member.out_of_domain;
    whole.rounding += member.rounding;
    whole.stored.replayed += member.stored.replayed;
    whole.stored.misfits += member.stored.misfits;
    whole.stored.saved += member.stored.saved;
    for deviation in &member.deviations {
        match whole
            .deviations
            .iter_mut()
            .find(|it| it.reason == deviation.reason)
        {
            Some(known) => known.hits += deviation.hits,
            None => whole.deviations.push(deviation.clone()),
        }
    }
    if let Some(counts) = member.mutants {
        let sum: &mut MutantCounts = whole.mutants.get_or_insert_default();
        sum.total += counts.total;
        sum.caught += counts.caught;
        sum.waived += counts.waived;
        sum.equivalent += counts.equivalent;
        sum.unviable += counts.unviable;
    }
}

fn add_findings(whole: &mut PairReport, member: &PairReport) {
    whole.survivors.extend_from_slice(&member.survivors);
    whole.gaps.extend_from_slice(&member.gaps);
    whole.baselined += member.baselined;
    whole.stale_waivers.extend_from_slice(&member.stale_waivers);
    add_new(&mut whole.libraries, &member.libraries, |a, b| {
        a.group == b.group
    });
    for waiver in &member.waived {
        match whole.waived.iter_mut().find(|it| it.id == waiver.id) {
            Some(known) => {
                known.mutants += waiver.mutants;
                known.is_wide |= waiver.is_wide;
            }
            None => whole.waived.push(waiver.clone()),
        }
    }
}

/// Each note once. One that a single member has starts with its name.
fn notes(members: &[PairReport]) -> Vec<String> {
    let mut notes = Vec::new();
    for member in members {
        for note in &member.notes {
            let is_shared = members.iter().filter(|it| it.notes.contains(note)).count() > 1;
            let note = if is_shared {
                note.clone()
            } else {
                format!("{}: {note}", short_name(member))
            };
            add_new(&mut notes, &[note], String::eq);
        }
    }
    notes
}

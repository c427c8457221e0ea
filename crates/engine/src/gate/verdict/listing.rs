//! Decides what becomes of each survivor and gap of a module: it is waived, left aside for the
//! baseline, or listed.
//!
//! Several members may meet one finding in code that they share. It is counted and listed under the
//! first of them, and keeps the others from passing too.

use super::{LeftAside, Policy};
use crate::gap::{Gap, GapKind, Subject};
use crate::gate::facts::Identity;
use crate::gate::{GapEntry, PairReport, Survivor};
use crate::mutation::waivers::{self, Waivers};
use std::collections::{BTreeMap, BTreeSet};

/// What one member met, before anything is taken away.
pub(super) struct MemberFindings {
    pub identity: Identity,
    pub waivers: Waivers,
    pub survivors: Vec<Survivor>,
    pub gaps: Vec<Gap>,
}

/// A finding's file and id, which are the same for each member that meets it.
type Key = (String, String);

#[derive(Clone)]
enum Fate {
    Waived,
    Baselined,
    /// It has the name of the member that lists it.
    Listed(String),
}

pub(super) struct Lister<'a> {
    policy: Policy<'a>,
    /// What some member's waivers cover, which holds for all of them.
    waived: BTreeSet<Key>,
    fates: BTreeMap<Key, Fate>,
    /// The survivors that some member has already counted for one of its waivers.
    credited: BTreeSet<Key>,
}

impl<'a> Lister<'a> {
    pub fn new(members: &[MemberFindings], policy: Policy<'a>) -> Self {
        let mut waived = BTreeSet::new();
        for member in members {
            let survivors = member
                .survivors
                .iter()
                .filter(|it| member.waiver_of_survivor(it).is_some());
            waived.extend(survivors.map(key_of_survivor));
            let gaps = member
                .gaps
                .iter()
                .filter(|gap| member.waiver_of_gap(gap).is_some());
            waived.extend(gaps.map(|gap| member.key_of_gap(gap)));
        }
        Self {
            policy,
            waived,
            fates: BTreeMap::new(),
            credited: BTreeSet::new(),
        }
    }

    /// Adds one member's findings to its report.
    pub fn list(&mut self, mut member: MemberFindings, report: &mut PairReport) {
        // The ids of the mutants that each used waiver took.
        let mut taken = BTreeMap::<String, Vec<String>>::new();
        let mut counts = report.mutants.unwrap_or_default();
        counts.total = counts.caught;
        for survivor in std::mem::take(&mut member.survivors) {
            let key = key_of_survivor(&survivor);
            if let Some(waiver) = member.waiver_of_survivor(&survivor) {
                let is_new = self.credited.insert(key.clone());
                taken
                    .entry(waiver)
                    .or_default()
                    .extend(is_new.then(|| survivor.id.clone()));
            }
            let Some(fate) = self.first_fate(key, true, report) else {
                continue;
            };
            counts.total += 1;
            match fate {
                Fate::Waived => counts.waived += 1,
                Fate::Baselined => report.baselined_ids.push(survivor.id),
                Fate::Listed(_) => report.survivors.push(survivor),
            }
        }
        report.mutants = report.mutants.and(Some(counts));

        for gap in std::mem::take(&mut member.gaps) {
            let key = member.key_of_gap(&gap);
            taken.extend(
                member
                    .waiver_of_gap(&gap)
                    .filter(|id| !taken.contains_key(id))
                    .map(|id| (id, Vec::new())),
            );
            if gap.is_omission && !self.policy.counts_omissions {
                report
                    .notes
                    .extend((!self.waived.contains(&key)).then_some(gap.message));
                continue;
            }
            match self.first_fate(key, can_be_baselined(&gap), report) {
                None | Some(Fate::Waived) => {}
                Some(Fate::Baselined) => report.baselined_ids.push(member.id_of(&gap)),
                Some(Fate::Listed(_)) => {
                    report.notes.extend(member.note_on_bare_waiver(&gap));
                    let entry = member.entry(gap, report);
                    report.gaps.push(entry);
                }
            }
        }
        // The gaps in libraries come last, each library's together.
        report.gaps.sort_by_key(|gap| gap.group.clone());
        report.baselined = report.baselined_ids.len();
        report.waived = member.waivers.used(taken);
    }

    /// The fate of a finding, if the member of `report` is the first to meet it.
    fn first_fate(
        &mut self,
        key: Key,
        can_be_baselined: bool,
        report: &mut PairReport,
    ) -> Option<Fate> {
        match self.fates.get(&key) {
            Some(Fate::Listed(owner)) if *owner != report.name => {
                if !report.shares_findings_with.contains(owner) {
                    report.shares_findings_with.push(owner.clone());
                }
                return None;
            }
            // One member may have two gaps with one id, which say different things.
            Some(fate @ Fate::Listed(_)) => return Some(fate.clone()),
            Some(_) => return None,
            None => {}
        }
        let is_left_aside = match self.policy.left_aside {
            LeftAside::Listed(ids) => ids.contains(&key.1),
            LeftAside::All => true,
        };
        let fate = if self.waived.contains(&key) {
            Fate::Waived
        } else if can_be_baselined && is_left_aside {
            Fate::Baselined
        } else {
            Fate::Listed(report.name.clone())
        };
        self.fates.insert(key, fate.clone());
        Some(fate)
    }
}

fn key_of_survivor(survivor: &Survivor) -> Key {
    (survivor.file.clone(), survivor.id.clone())
}

/// No reason can make a run that did not finish a pass.
fn is_waivable(gap: &Gap) -> bool {
    gap.kind != GapKind::Unfinished
}

/// That a pair compares nothing takes a person's judgement, which a baseline is not.
fn can_be_baselined(gap: &Gap) -> bool {
    is_waivable(gap) && gap.kind != GapKind::Vacuous
}

impl MemberFindings {
    fn id_of(&self, gap: &Gap) -> String {
        gap.id(self.identity.function.as_deref())
    }

    fn key_of_gap(&self, gap: &Gap) -> Key {
        let place = match (&gap.subject, &gap.location) {
            (Subject::Code(_), Some((file, _))) => file.clone(),
            (Subject::Code(_), None) => String::new(),
            _ => self.identity.name.clone(),
        };
        (place, self.id_of(gap))
    }

    fn waiver_of_survivor(&self, survivor: &Survivor) -> Option<String> {
        let mut ids = [&survivor.id]
            .into_iter()
            .chain(&survivor.waiver_ids)
            .chain([&survivor.group]);
        ids.find(|id| self.waivers.covers(id)).cloned()
    }

    fn waiver_of_gap(&self, gap: &Gap) -> Option<String> {
        if !is_waivable(gap) {
            return None;
        }
        let mut ids = vec![self.id_of(gap)];
        ids.extend(gap.wider_ids.iter().chain(&gap.group).cloned());
        let means_this = |id: &String| !self.identity.has_siblings || self.waivers.is_own(id);
        ids.extend(gap.bare_ids().into_iter().filter(means_this));
        ids.into_iter().find(|id| self.waivers.covers(id))
    }

    /// Explains why a waiver that names no function does not hold: a reason that was written for one
    /// function says nothing of the others in its manifest.
    fn note_on_bare_waiver(&self, gap: &Gap) -> Option<String> {
        if !is_waivable(gap) {
            return None;
        }
        let bare = gap
            .bare_ids()
            .into_iter()
            .find(|id| self.waivers.covers(id))?;
        Some(format!(
            "The waiver {bare:?} names no function, and this manifest has several. If its reason \
             holds for this one, put {:?} in its place.",
            self.id_of(gap)
        ))
    }

    fn entry(&self, gap: Gap, report: &PairReport) -> GapEntry {
        let id = self.id_of(&gap);
        // The gaps in a library that the manifest names are listed one by one, like the user's own.
        let is_grouped = |group: &String| report.libraries.iter().any(|it| it.group == *group);
        let group = gap.group.clone().filter(is_grouped);
        let waiver = is_waivable(&gap).then(|| waivers::to_paste(group.as_ref().unwrap_or(&id)));
        let (file, line) = gap.location.unzip();
        GapEntry {
            id,
            kind: gap.kind,
            message: gap.message,
            file,
            line,
            group,
            waiver,
        }
    }
}

//! Groups the survivors that one input or one decision would settle together.
//!
//! Most groups follow from subsumption. Say `if cached { return hit }` can be forced false and
//! nothing changes. Then no mutant that only makes the condition hold less often can be caught
//! either, and the one question is whether that branch is needed. So a survivor that takes away a
//! whole piece of code *leads* the survivors inside that piece.
//!
//! A group's waiver holds only while its cause does. Once an input catches the leader, or reaches
//! the dead code, the survivors that are left must be judged again.

use super::campaign::{Campaign, MutantStatus};
use super::source_text::line_at;
use super::survivors::{Excuse, SurvivalReason};
use super::unreached::{self, Unreached};
use super::{Survivor, ids, waivers};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use twinfuzz_side::Mutant;

/// The operators that take away all the code in their span, or the branch that they skip.
const REMOVING_OPERATORS: [&str; 5] = [
    "body",
    "disable",
    "disable-arm",
    "force-false",
    "force-true",
];
const TOLERANCE_ID: &str = "tolerance";
const OTHER_ERROR_ID: &str = "other-error";

/// What the survivors of a group have in common. The most telling comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroupKind {
    /// No input runs their code.
    DeadCode,
    /// Each gives another error than the real port.
    OtherError,
    /// One deviation or the tolerance hides them.
    Excused,
    /// Their code runs, and can be left out without changing an outcome, as a fast path can.
    NoEffect,
    /// A survivor that is in no larger group.
    #[default]
    Single,
    /// They are in one published library.
    Library,
}

impl GroupKind {
    /// What the survivors of such a group are, after their number.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::DeadCode => "in code that never ran",
            Self::OtherError => "that give another error",
            Self::Excused => "that the manifest excuses",
            Self::NoEffect => "in code that changes no outcome",
            Self::Single => "alone",
            Self::Library => "in a library",
        }
    }
}

/// Why some survivors belong together.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub id: String,
    pub kind: GroupKind,
    /// The one thing that would settle them.
    pub advice: String,
}

/// The survivors that one waiver settles, as the report lists them.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub id: String,
    pub kind: GroupKind,
    /// How many survivors it has.
    pub survivors: usize,
    /// The id of the one that shows best what they have in common.
    pub example: String,
    pub advice: String,
    /// A `[[waiver]]` table to paste.
    pub waiver: String,
}

impl Group {
    /// The groups of `survivors`, the most telling first.
    pub fn all_of(survivors: &[Survivor]) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let mut positions = FxHashMap::default();
        for survivor in survivors {
            let position = *positions.entry(&survivor.group).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Self {
                    id: survivor.group.clone(),
                    kind: survivor.cause.kind,
                    survivors: 0,
                    example: survivor.id.clone(),
                    advice: survivor.cause.advice.clone(),
                    waiver: waivers::to_paste(&survivor.group),
                });
            }
            let group = &mut groups[position];
            group.survivors += 1;
            if group.id == ids::of_group(&survivor.id) {
                group.example.clone_from(&survivor.id);
            }
        }
        groups.sort_by_key(Self::rank);
        groups
    }

    /// Groups that tell more have a lower rank.
    pub fn rank(&self) -> (GroupKind, Reverse<usize>) {
        (self.kind, Reverse(self.survivors))
    }
}

/// A survivor that takes away a piece of code.
struct Leader<'c> {
    id: &'c str,
    mutant: &'c Mutant,
}

impl Leader<'_> {
    fn pieces(&self) -> impl Iterator<Item = &Range<usize>> {
        [&self.mutant.span].into_iter().chain(&self.mutant.skips)
    }

    fn covers(&self, span: &Range<usize>) -> bool {
        self.pieces()
            .any(|piece| piece.start <= span.start && span.end <= piece.end)
    }
}

/// The pieces of code that hold groups, as far as a campaign knows them now.
pub struct Regions<'c> {
    campaign: &'c Campaign<'c>,
    /// By the index of the function. The largest comes first, and so the outermost.
    leaders: BTreeMap<usize, Vec<Leader<'c>>>,
    dead: BTreeMap<usize, Vec<Unreached>>,
}

impl<'c> Regions<'c> {
    pub fn of(campaign: &'c Campaign<'c>) -> Self {
        let mut leaders = BTreeMap::<_, Vec<_>>::new();
        for (id, mutant) in campaign.mutants() {
            // An equivalent mutant still leads its group, so that a waiver of the group keeps holding.
            if REMOVING_OPERATORS.contains(&mutant.operator.as_str())
                && matches!(
                    campaign.status(id, mutant),
                    MutantStatus::Survived | MutantStatus::Equivalent
                )
            {
                leaders
                    .entry(mutant.function)
                    .or_default()
                    .push(Leader { id, mutant });
            }
        }
        for leaders in leaders.values_mut() {
            leaders.sort_by_key(|it| Reverse(it.pieces().map(Range::len).sum::<usize>()));
        }
        let mut dead = BTreeMap::<_, Vec<_>>::new();
        for code in unreached::of_side(campaign, campaign.mutated_side(), campaign.inventory()) {
            dead.entry(code.function).or_default().push(code);
        }
        Self {
            campaign,
            leaders,
            dead,
        }
    }

    fn leaders_of(&self, mutant: &Mutant) -> impl Iterator<Item = &Leader<'c>> {
        let leaders = self.leaders.get(&mutant.function).into_iter().flatten();
        leaders.filter(|leader| leader.covers(&mutant.span))
    }

    fn dead_code_around(&self, mutant: &Mutant) -> impl Iterator<Item = &Unreached> {
        let dead = self.dead.get(&mutant.function).into_iter().flatten();
        // A line can hold both a block that ran and one that did not.
        let is_reached = !self.campaign.reaching(mutant.probe).is_empty();
        dead.filter(move |code| {
            !is_reached && code.holds(&mutant.span, self.lines(mutant, &mutant.span).start)
        })
    }

    /// The lines, counted from 1, of some bytes of the mutant's file. The end is included.
    fn lines(&self, mutant: &Mutant, span: &Range<usize>) -> Range<usize> {
        let inventory = self.campaign.inventory();
        let text = &inventory.files[inventory.functions[mutant.function].file].text;
        line_at(text, span.start)..line_at(text, span.end)
    }

    /// The ids of all the waivers that hold for a mutant because of where it is.
    pub fn waiver_ids(&self, id: &str, mutant: &Mutant) -> Vec<String> {
        let mut ids = self.campaign.own_waiver_ids(id, mutant);
        let leaders = self
            .leaders_of(mutant)
            .map(|leader| ids::of_group(leader.id));
        let dead = self
            .dead_code_around(mutant)
            .map(|code| ids::of_group(&code.id));
        // The narrowest waiver comes first, so that it is the one that counts as used.
        ids.splice(1..1, leaders.chain(dead));
        ids
    }

    /// The widest cause that a survivor shares with others, if it has one.
    pub fn cause(&self, id: &str, mutant: &Mutant) -> Option<Cause> {
        let of_leader = self.leaders_of(mutant).next().map(|it| self.cause_of(it));
        let of_dead_code = || {
            let code = self.dead_code_around(mutant).next()?;
            Some(dead_code(ids::of_group(&code.id), &code.lines_in_words()))
        };
        of_leader
            .or_else(of_dead_code)
            .or_else(|| self.excuse(id, mutant))
    }

    fn cause_of(&self, leader: &Leader<'_>) -> Cause {
        let Leader { id, mutant } = *leader;
        // If the manifest hides that the code is gone, it hides the lesser changes in it too.
        if let Some(excuse) = self.excuse(id, mutant) {
            return Cause {
                id: ids::of_group(id),
                ..excuse
            };
        }
        let lines = self.lines(mutant, mutant.skips.as_ref().unwrap_or(&mutant.span));
        let place = unreached::lines_in_words(lines.start, lines.end);
        let mut dead = self.dead.get(&mutant.function).into_iter().flatten();
        let is_unreached =
            self.campaign.entry(id, mutant).reason == Some(SurvivalReason::NotReached);
        if is_unreached || dead.any(|code| code.starts_branch(&lines, mutant.skips.as_ref())) {
            return dead_code(ids::of_group(id), &place);
        }
        let what = match (mutant.operator.as_str(), &mutant.skips) {
            ("body", _) => {
                let function = &self.campaign.inventory().functions[mutant.function];
                format!("what `{}` does", function.local_name())
            }
            ("force-true", None) => format!("the test on {place}"),
            _ => place,
        };
        Cause {
            id: ids::of_group(id),
            kind: GroupKind::NoEffect,
            advice: format!(
                "No outcome changes without {what}. Add an input that needs that code to the \
                 corpus. If it is only a fast path or a safeguard, waive the group."
            ),
        }
    }

    /// The cause of a survivor that does change an outcome.
    pub fn excuse(&self, id: &str, mutant: &Mutant) -> Option<Cause> {
        let entry = self.campaign.entry(id, mutant);
        let (id, kind, advice) = match (entry.excuse, entry.reason?) {
            (Some(Excuse::Deviation(reason)), _) => (
                ids::of_deviation(&reason),
                GroupKind::Excused,
                format!(
                    "The deviation {reason:?} hides these changes. Narrow its `when`, or waive the \
                     group if it is meant to hide them."
                ),
            ),
            (Some(Excuse::Tolerance), _) => (
                TOLERANCE_ID.to_owned(),
                GroupKind::Excused,
                "The tolerance in `[compare]` hides these changes. Narrow it, or waive the group \
                 if it is meant to hide them."
                    .to_owned(),
            ),
            (None, SurvivalReason::OtherError) => (
                OTHER_ERROR_ID.to_owned(),
                GroupKind::OtherError,
                "These changes only give another error. Name the port's errors as upstream does, \
                 or pair them under `errors` in the manifest's `[compare]`. If callers do not tell \
                 them apart, waive the group."
                    .to_owned(),
            ),
            _ => return None,
        };
        Some(Cause { id, kind, advice })
    }
}

fn dead_code(id: String, place: &str) -> Cause {
    Cause {
        id,
        kind: GroupKind::DeadCode,
        advice: format!(
            "No input runs {place}. Add one that does to the corpus, or widen `[inputs]` or \
             `assume`. If it is dead code, remove it or waive the group."
        ),
    }
}

/// Gives each survivor the id of its group. One that is alone with its cause keeps its own id.
pub fn assign(survivors: &mut [Survivor]) {
    let mut sizes = FxHashMap::<String, usize>::default();
    for survivor in survivors.iter() {
        *sizes.entry(survivor.cause.id.clone()).or_default() += 1;
    }
    for survivor in survivors {
        let cause = &mut survivor.cause;
        let is_alone =
            cause.id.is_empty() || (sizes[&cause.id] == 1 && cause.kind != GroupKind::Library);
        if is_alone {
            cause.id.clone_from(&survivor.id);
            cause.advice.clone_from(&survivor.advice);
        }
        survivor.group.clone_from(&cause.id);
        survivor.waiver = waivers::to_paste(&survivor.group);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survivor(id: &str, cause: &str, kind: GroupKind) -> Survivor {
        let cause = Cause {
            id: cause.into(),
            kind,
            advice: String::new(),
        };
        Survivor {
            id: id.into(),
            cause,
            ..Survivor::default()
        }
    }

    #[test]
    fn dead_code_comes_first_a_library_last_and_a_leader_stands_for_its_group() {
        let mut survivors = [
            survivor("a", "library:regex", GroupKind::Library),
            survivor("b", "", GroupKind::Single),
            survivor("c", "group:d", GroupKind::NoEffect),
            survivor("d", "group:d", GroupKind::NoEffect),
            survivor("e", "group:e", GroupKind::DeadCode),
        ];
        assign(&mut survivors);
        let groups = Group::all_of(&survivors);
        let rows: Vec<_> = groups
            .iter()
            .map(|it| (&*it.id, it.survivors, &*it.example))
            .collect();
        assert_eq!(
            rows,
            [
                ("e", 1, "e"),
                ("group:d", 2, "d"),
                ("b", 1, "b"),
                ("library:regex", 1, "a")
            ]
        );
    }
}

//! What it takes to set off a known cause, so that its other differences can be told from new ones.

use crate::oracle::{Judgement, Trial};
use crate::runtime::coverage::{Feature, Origin};
use crate::search::parts::{self, Path};
use crate::search::pool::Pool;
use crate::value::{FailureKind, Outcome, Value};
use std::ops::RangeInclusive;

/// How the two sides ended, values aside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manner {
    endings: [Option<String>; 2],
    falsified: bool,
    /// Each side gave a value or an error.
    orderly: bool,
}

impl Manner {
    pub fn of(trial: &Trial) -> Option<Self> {
        let ending = |outcome: &Outcome| match &outcome.result {
            Ok(_) => None,
            Err(_) if outcome.hung() => Some("hang".to_owned()),
            Err(_) => Some(outcome.class().to_owned()),
        };
        let endings = trial.outcomes.as_ref().filter(|_| trial.judgement.is_difference())?.each_ref().map(ending);
        let falsified = trial.judgement == Judgement::Falsified;
        let orderly = |outcome: &Outcome| outcome.failure_kind().is_none_or(|kind| kind == FailureKind::Error);
        Some(Self { endings, falsified, orderly: !falsified && trial.outcomes.iter().flatten().all(orderly) })
    }
}

/// The places in the code that a trial reached, in order.
pub fn places(trial: &Trial) -> Vec<u32> {
    let in_code = |feature: &&Feature| feature.place() >> 1 & 3 != Origin::Outcome as u32;
    let mut places: Vec<u32> = trial.features.iter().filter(in_code).map(|feature| feature.place()).collect();
    places.sort_unstable();
    places.dedup();
    places
}

/// The most chars, bytes or parts that any one part of `value` has.
pub fn longest_sequence(value: &Value) -> usize {
    let own = if value.children().next().is_some() { parts::child_count(value) } else { value.size() };
    value.children().map(longest_sequence).fold(own, usize::max)
}

/// A set of chars that can stand for each other.
pub type CharClass = Vec<RangeInclusive<char>>;

/// What some text of the input must hold: these chars in this order, perhaps at its very start or end.
#[derive(Clone)]
pub struct Motif {
    pub items: Vec<CharClass>,
    /// In chars, at least.
    pub length: usize,
    pub at_start: bool,
    pub at_end: bool,
}

impl Motif {
    fn is_in(&self, text: &str) -> bool {
        let fits = |class: &CharClass, c: char| class.iter().any(|range| range.contains(&c));
        let edge = |class: Option<&CharClass>, c: Option<char>| class.zip(c).is_some_and(|(class, c)| fits(class, c));
        let mut chars = text.chars();
        (!self.at_start || edge(self.items.first(), text.chars().next()))
            && (!self.at_end || edge(self.items.last(), text.chars().next_back()))
            && self.items.iter().all(|class| chars.any(|c| fits(class, c)))
            && text.chars().count() >= self.length
    }
}

#[derive(Clone)]
pub struct Trigger {
    pub manner: Manner,
    /// What the minimal input reached.
    pub places: Vec<u32>,
    /// Those of them that tell its variations which differ from those which agree.
    pub core: Vec<u32>,
    pub motifs: Vec<Motif>,
    /// Texts that must be empty.
    pub empty: Vec<Path>,
    /// Of the longest sequence.
    pub least_length: usize,
    /// The motifs are rare among inputs that agree, so they tell it without `core`.
    pub is_special: bool,
    /// The parameters and fields whose value hardly matters, each as the minimal input has it.
    pub free: Vec<(Path, Value)>,
    /// Those of `places` that no input has reached and still agreed.
    pub marks: Vec<u32>,
}

impl Trigger {
    /// Brings `marks` up to date with what has agreed so far.
    pub fn remark(&mut self, pool: &Pool) {
        let visits = |place: &u32| pool.places.get(place).copied().unwrap_or_default();
        let unsound = self.places.iter().filter(|place| visits(place).sound == 0);
        // Where one side fails, its way of failing is also taken by inputs on which both do: the rarest part tells.
        let fails = self.manner.endings.iter().any(Option::is_some);
        let fewest = unsound.clone().map(|place| visits(place).refused).min().filter(|_| fails).unwrap_or(0);
        self.marks = unsound.filter(|place| visits(place).refused == fewest).copied().collect();
    }

    pub fn admits(&self, input: &Value) -> bool {
        let part = |path: &Path| path.iter().try_fold(input, |value, &at| parts::child(value, at));
        self.empty.iter().all(|path| matches!(part(path), Some(Value::Text(text)) if text.is_empty()))
            && (self.least_length == 0 || longest_sequence(input) >= self.least_length)
            && self.motifs.iter().all(|motif| parts::any_text(input, &mut |text| motif.is_in(text)))
    }

    /// `input` with only the parts that matter to this trigger left as they are; `None` if a mark settles the question.
    pub fn isolate(&self, input: &Value, reached: &[u32]) -> Option<Value> {
        let mut isolated = input.clone();
        self.free.iter().for_each(|(path, value)| parts::replace(&mut isolated, path, value.clone()));
        (isolated != *input && !self.marks.iter().any(|place| reached.binary_search(place).is_ok())).then_some(isolated)
    }

    /// `reached` is what `places` gave for the input's trial.
    pub fn covers(&self, input: &Value, manner: &Manner, reached: &[u32]) -> bool {
        let was_reached = |place: &u32| reached.binary_search(place).is_ok();
        if *manner != self.manner {
            // A char that one side misreads may as well turn a value into an error.
            return self.is_special && manner.orderly && self.manner.orderly && self.admits(input);
        }
        self.marks.iter().any(was_reached) || (self.core.iter().all(was_reached) && self.admits(input))
    }
}

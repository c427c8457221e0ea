//! What it takes to set off a known cause, so that its other differences can be told from new ones.

use super::course::Course;
use crate::search::parts;
use crate::search::parts::Path;
use crate::search::pool::Pool;
use std::ops::RangeInclusive;
use twinfuzz_value::Value;

/// How many values of the parts that do not matter are tried beside those that do.
pub const ISOLATIONS: usize = 8;

/// The most chars, bytes or parts that any one part of `value` has.
pub fn longest_sequence(value: &Value) -> usize {
    let own = if value.children().next().is_some() {
        parts::child_count(value)
    } else {
        value.size()
    };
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
        let edge = |class: Option<&CharClass>, c: Option<char>| {
            class.zip(c).is_some_and(|(class, c)| fits(class, c))
        };
        let mut chars = text.chars();
        (!self.at_start || edge(self.items.first(), text.chars().next()))
            && (!self.at_end || edge(self.items.last(), text.chars().next_back()))
            && self.items.iter().all(|class| chars.any(|c| fits(class, c)))
            && text.chars().count() >= self.length
    }
}

#[derive(Clone)]
pub struct Trigger {
    /// Of the minimal input.
    pub course: Course,
    /// Those of its places that tell its variations which differ from those which agree.
    pub core: Vec<u32>,
    pub motifs: Vec<Motif>,
    /// Texts that must be empty.
    pub empty: Vec<Path>,
    /// Parameters and fields that matter, each with the simplest value, which keeps the cause from showing.
    pub needed: Vec<(Path, Value)>,
    /// A bit for each field of the result that it makes unequal. All are set unless the result has fixed fields.
    pub fields: u64,
    /// Of the longest sequence.
    pub least_length: usize,
    /// The motifs are rare among inputs that agree, so they tell it without `core`.
    pub is_special: bool,
    /// The parameters and fields whose value hardly matters, each with some values that will do, its own first.
    pub free: Vec<(Path, Vec<Value>)>,
    /// Those of its places that no input has reached and still agreed.
    pub marks: Vec<u32>,
}

impl Trigger {
    /// Brings `marks` up to date with what has agreed so far.
    pub fn remark(&mut self, pool: &Pool) {
        // Among a few given inputs, nearly every place is one where nothing has agreed yet.
        if !pool.is_explored {
            return;
        }
        let visits = |place: &u32| pool.places.get(place).copied().unwrap_or_default();
        let unsound = self
            .course
            .places
            .iter()
            .filter(|place| visits(place).sound == 0);
        // Where one side fails, its way of failing is also taken by inputs on which both do: the rarest part tells.
        let fails = self.course.manner.endings.iter().any(Option::is_some);
        let fewest = unsound
            .clone()
            .map(|place| visits(place).refused)
            .min()
            .filter(|_| fails)
            .unwrap_or(0);
        // One error may be given for many wrong reasons, which their special chars tell apart.
        let is_telling = fewest == 0 || !self.is_special;
        self.marks = unsound
            .filter(|place| is_telling && visits(place).refused == fewest)
            .copied()
            .collect();
    }

    pub fn admits(&self, input: &Value) -> bool {
        let part = |path: &Path| {
            path.iter()
                .try_fold(input, |value, &at| parts::child(value, at))
        };
        self.empty
            .iter()
            .all(|path| matches!(part(path), Some(Value::Text(text)) if text.is_empty()))
            && self
                .needed
                .iter()
                .all(|(path, simplest)| part(path) != Some(simplest))
            && (self.least_length == 0 || longest_sequence(input) >= self.least_length)
            && self
                .motifs
                .iter()
                .all(|motif| parts::any_text(input, &mut |text| motif.is_in(text)))
    }

    /// Copies of `input` with only the parts that matter to this trigger left as they are; `None` if that is all of
    /// them, or if a mark settles the question. A part that `others` need, and this does not, stays at its simplest.
    pub fn isolate(
        &self,
        input: &Value,
        reached: &[u32],
        others: &[&(Path, Value)],
    ) -> Option<Vec<Value>> {
        let copy = |turn: usize| {
            let mut copy = input.clone();
            for (path, values) in &self.free {
                let is_held = others
                    .iter()
                    .any(|(needed, simplest)| needed == path && *simplest == values[0]);
                let at = if is_held { 0 } else { turn % values.len() };
                parts::replace(&mut copy, path, values[at].clone());
            }
            copy
        };
        (copy(0) != *input && !self.is_marked(reached)).then(|| (0..ISOLATIONS).map(copy).collect())
    }

    fn is_marked(&self, reached: &[u32]) -> bool {
        self.marks
            .iter()
            .any(|place| reached.binary_search(place).is_ok())
    }

    pub fn covers(
        &self,
        input: &Value,
        Course {
            manner,
            places: reached,
            unequal_fields,
        }: &Course,
    ) -> bool {
        let was_reached = |place: &u32| reached.binary_search(place).is_ok();
        if *manner != self.course.manner {
            // A char that one side misreads may as well turn a value into an error.
            return self.is_special
                && manner.orderly
                && self.course.manner.orderly
                && self.admits(input);
        }
        self.is_marked(reached)
            || (self.fields & unequal_fields != 0
                && self.core.iter().all(was_reached)
                && self.admits(input))
    }
}

//! A bucket's predicate: a quick test of whether another difference has the bucket's cause.
//!
//! Say the port forgets to expand tabs, and the minimal input is `text = "\t", width = 0`. The
//! predicate might say that some text holds a tab, that `width` is free, and that both sides return
//! a value. `generalize` learns such facts by experiment.

use super::classes::{CharClass, is_rare};
use super::sequences::CallPattern;
use super::trace::{ALL_FIELDS, Trace};
use crate::search::corpus::Corpus;
use crate::search::parts::{self, Path};
use twinfuzz_value::Value;

/// How many copies of an input `Predicate::isolate` makes.
pub const ISOLATED_COPIES: usize = 8;

/// The most chars, bytes or children that any one part of `value` has.
pub fn longest_sequence(value: &Value) -> usize {
    let own = match parts::child_count(value) {
        0 => value.size(),
        count => count,
    };
    value.children().map(longest_sequence).fold(own, usize::max)
}

fn part_at<'a>(input: &'a Value, path: &Path) -> Option<&'a Value> {
    path.iter()
        .try_fold(input, |value, &at| parts::child(value, at))
}

/// The most digits that a numeral in a text of `value` has, leading zeros aside.
pub fn longest_numeral(value: &Value) -> usize {
    let mut longest = 0;
    parts::each_text(value, &mut |text| {
        for run in parts::digit_runs(text.as_bytes()) {
            longest = longest.max(text[run].trim_start_matches('0').len());
        }
    });
    longest
}

/// What some text of the input must hold: chars of these classes in this order, with anything
/// between them.
#[derive(Clone)]
pub struct TextPattern {
    pub classes: Vec<CharClass>,
    /// The text has at least this many chars.
    pub length: usize,
    /// Whether the first class must be at the very start, and the last one at the very end.
    pub at_start: bool,
    pub at_end: bool,
}

impl TextPattern {
    /// A pattern for texts at least as long as `text`.
    pub fn new(text: &str, classes: Vec<CharClass>) -> Self {
        Self {
            classes,
            length: text.chars().count(),
            at_start: false,
            at_end: false,
        }
    }

    fn matches(&self, text: &str) -> bool {
        let end_fits = |class: Option<&CharClass>, c: Option<char>| {
            class.zip(c).is_some_and(|(class, c)| class.contains(c))
        };
        let mut chars = text.chars();
        (!self.at_start || end_fits(self.classes.first(), text.chars().next()))
            && (!self.at_end || end_fits(self.classes.last(), text.chars().next_back()))
            && self
                .classes
                .iter()
                .all(|class| chars.any(|c| class.contains(c)))
            && text.chars().count() >= self.length
    }
}

/// A parameter or field that hides the cause when it has its simplest value.
#[derive(Clone, PartialEq)]
pub struct NeededPart {
    pub path: Path,
    pub simplest: Value,
}

/// A parameter or field whose value hardly matters to the cause.
#[derive(Clone)]
pub struct FreePart {
    pub path: Path,
    /// Some values with which the cause shows. The first is that of the minimal input.
    pub values: Vec<Value>,
}

#[derive(Clone)]
pub struct Predicate {
    /// That of the minimal input.
    pub trace: Trace,
    /// The edges that the cause needs: inputs that show it take them, and many that agree do not.
    pub needed_edges: Vec<u32>,
    /// The marks are its edges on which the sides have never agreed. An input that reaches one
    /// need only have the right texts.
    pub marks: Vec<u32>,
    /// A bit for each field of the result that the cause makes unequal.
    pub fields: u64,
    pub patterns: Vec<TextPattern>,
    /// Its patterns have chars that are rare among inputs that agree, so they tell the cause
    /// whatever the edges.
    pub has_special_chars: bool,
    /// The arguments that must be empty texts.
    pub empty_texts: Vec<Path>,
    /// The input's longest sequence must have this length or more.
    pub least_length: usize,
    /// The same for its longest numeral.
    pub least_digits: usize,
    pub needed: Vec<NeededPart>,
    pub free: Vec<FreePart>,
    /// For a sequence of calls, this stands in for all the needs above.
    pub calls: Option<CallPattern>,
}

impl Predicate {
    /// The widest predicate, which every difference of the same kind meets.
    pub fn new(trace: Trace) -> Self {
        Self {
            trace,
            needed_edges: Vec::new(),
            marks: Vec::new(),
            fields: ALL_FIELDS,
            patterns: Vec::new(),
            has_special_chars: false,
            empty_texts: Vec::new(),
            least_length: 0,
            least_digits: 0,
            needed: Vec::new(),
            free: Vec::new(),
            calls: None,
        }
    }

    /// Brings `marks` up to date with what has agreed so far.
    pub fn update_marks(&mut self, corpus: &Corpus) {
        // Among a few stored inputs, nearly every edge is one on which nothing has agreed yet.
        if !corpus.is_explored() {
            return;
        }
        self.marks.clone_from(&self.trace.edges);
        self.marks.retain(|&edge| corpus.counts(edge).valid == 0);
        // Where one side fails, inputs on which both fail take its edges too. So the marks are then
        // the edges that the fewest of those take.
        let mut fewest = 0;
        if self.trace.kind.has_failure() {
            let counts = self.marks.iter().map(|&edge| corpus.counts(edge).invalid);
            fewest = counts.min().unwrap_or(0);
        }
        self.marks
            .retain(|&edge| corpus.counts(edge).invalid == fewest);
        // One error may be given for many wrong reasons, which only their special chars tell apart.
        if fewest > 0 && self.has_special_chars {
            self.marks.clear();
        }
    }

    /// Whether a difference with this input and trace meets the predicate.
    pub fn holds(&self, input: &Value, trace: &Trace) -> bool {
        if let Some(needed) = &self.calls {
            return trace.kind == self.trace.kind
                && CallPattern::of(input, trace.differing_call.as_ref())
                    .is_some_and(|own| needed.is_within(&own));
        }
        if trace.kind != self.trace.kind {
            // A char that one side misreads may as well turn a value into an error.
            return self.has_special_chars
                && trace.kind.is_orderly
                && self.trace.kind.is_orderly
                && self.admits(input);
        }
        (self.is_marked(trace) && self.admits_texts(input))
            || (self.fields & trace.unequal_fields != 0
                && self.needed_edges.iter().all(|&edge| trace.reaches(edge))
                && self.admits(input))
    }

    /// The half of `holds` that needs no run: whether `input` has what the cause needs.
    pub fn admits(&self, input: &Value) -> bool {
        let is_there = |it: &NeededPart| part_at(input, &it.path) != Some(&it.simplest);
        self.needed.iter().all(is_there)
            && (self.least_length == 0 || longest_sequence(input) >= self.least_length)
            && self.admits_texts(input)
    }

    fn admits_texts(&self, input: &Value) -> bool {
        let is_empty = |path| part_at(input, path).is_some_and(|text| text.size() == 0);
        let is_matched =
            |pattern: &TextPattern| parts::any_text(input, &mut |text| pattern.matches(text));
        self.empty_texts.iter().all(is_empty)
            && (self.least_digits == 0 || longest_numeral(input) >= self.least_digits)
            && self.patterns.iter().all(is_matched)
    }

    /// The classes of the rare chars that the cause needs.
    pub fn rare_classes(&self) -> impl Iterator<Item = &CharClass> {
        let classes = self.patterns.iter().flat_map(|pattern| &pattern.classes);
        classes.filter(|class| is_rare(class.own))
    }

    fn is_marked(&self, trace: &Trace) -> bool {
        self.marks.iter().any(|&edge| trace.reaches(edge))
    }

    /// Copies of `input` whose free parts have values with which this cause is known to show. If
    /// the difference has this cause, they differ too. `None` if there is nothing to change, or if
    /// a mark leaves no doubt. A part that other causes need keeps its simplest value, so that they
    /// stay out.
    pub fn isolate(
        &self,
        input: &Value,
        trace: &Trace,
        needed_by_others: &[&NeededPart],
    ) -> Option<Vec<Value>> {
        let copy = |turn: usize| {
            let mut copy = input.clone();
            for FreePart { path, values } in &self.free {
                let is_held = needed_by_others
                    .iter()
                    .any(|needed| needed.path == *path && needed.simplest == values[0]);
                let at = if is_held { 0 } else { turn % values.len() };
                parts::replace(&mut copy, path, values[at].clone());
            }
            copy
        };
        if copy(0) == *input || self.is_marked(trace) {
            return None;
        }
        Some((0..ISOLATED_COPIES).map(copy).collect())
    }
}

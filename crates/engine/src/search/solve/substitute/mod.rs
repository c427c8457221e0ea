//! Finds one operand of a comparison in the input, and puts the other in its place.

mod computed;
mod numbers;
mod strings;

use super::signed;
use crate::search::make::Generator;
use crate::search::parts;
use crate::search::parts::Part;
use std::ops::Range;
use twinfuzz_value::{Shape, Value};
use twinfuzz_wire::operands::Operands;

enum Change {
    Whole(Value),
    Splice(Range<usize>, Vec<u8>),
    /// From one length to another, at a pivot.
    Resize(usize, usize, usize),
    /// Of the same bytes in every text, so that parts which refer to each other still do.
    Everywhere(Vec<u8>, Vec<u8>),
    /// Of every part that is equal to this one.
    AllEqual(Value),
    /// Of these parts, whichever part it is filed under.
    Several(Vec<(usize, Value)>),
}

pub struct Substituter<'a> {
    domain: &'a Shape,
    input: &'a Value,
    parts: &'a [Part<'a>],
    generator: &'a mut Generator,
    /// Each with the index of its part.
    changes: Vec<(usize, Change)>,
    /// Less likely ones.
    guesses: Vec<(usize, Change)>,
}

fn occurrences<'a>(string: &'a [u8], sought: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let starts = 0..(string.len() + 1).saturating_sub(sought.len());
    // Code often folds case before it compares.
    starts
        .map(|at| at..at + sought.len())
        .filter(|range| string[range.clone()].eq_ignore_ascii_case(sought))
        .take(64)
}

impl<'a> Substituter<'a> {
    pub fn new(
        domain: &'a Shape,
        input: &'a Value,
        parts: &'a [Part<'a>],
        generator: &'a mut Generator,
    ) -> Self {
        Self {
            domain,
            input,
            parts,
            generator,
            changes: Vec::new(),
            guesses: Vec::new(),
        }
    }

    /// About `most` inputs on which the comparison may come out otherwise; with `beside`, also just past equality.
    pub fn candidates(&mut self, operands: Operands<'_>, most: usize, beside: bool) -> Vec<Value> {
        match operands {
            Operands::Integers { left, right, width } => {
                let mut readings = vec![(left, right), (right, left)];
                if (signed(left, width), signed(right, width)) != (left, right) {
                    readings.extend(
                        readings
                            .clone()
                            .into_iter()
                            .map(|(a, b)| (signed(a, width), signed(b, width))),
                    );
                }
                for (from, to) in readings {
                    let steps: &[i128] = if beside { &[0, 1, -1] } else { &[0] };
                    let targets = steps
                        .iter()
                        .map(|&step| to.saturating_add(step))
                        .filter(|&to| to != from);
                    targets.for_each(|to| self.integers(from, to));
                }
                if self.changes.is_empty() || !beside {
                    self.shift(left, right);
                }
                if left != right {
                    self.guess(left, right);
                    // A constant is logged on the right.
                    if self.generator.rng.bool() {
                        self.guess(right, left);
                    }
                }
            }
            Operands::Floats { left, right } => {
                for (from, to) in [(left, right), (right, left)] {
                    for (at, _) in self
                        .parts
                        .iter()
                        .enumerate()
                        .filter(|(_, part)| *part.value == Value::Float(from))
                    {
                        let targets = [to, to.next_up(), to.next_down()];
                        self.changes
                            .extend(targets.map(|to| (at, Change::Whole(Value::Float(to)))));
                    }
                }
            }
            Operands::Strings {
                left,
                right,
                relation,
            } => self.strings(left, right, relation, beside),
        }
        let [changes, guesses] = [&mut self.changes, &mut self.guesses].map(std::mem::take);
        let mut candidates = self.sample(changes, most);
        candidates.extend(self.sample(guesses, (most - candidates.len()).max(most.div_ceil(4))));
        candidates
    }

    fn sample(&mut self, mut changes: Vec<(usize, Change)>, most: usize) -> Vec<Value> {
        self.generator.rng.shuffle(&mut changes);
        changes
            .into_iter()
            .take(3 * most)
            .filter_map(|(at, change)| self.apply(at, change))
            .take(most)
            .collect()
    }

    fn apply(&self, at: usize, change: Change) -> Option<Value> {
        let Part { path, value, .. } = &self.parts[at];
        let with = |new| parts::replaced(self.input, path, new);
        let candidate = match change {
            Change::Whole(new) => with(new),
            Change::Splice(range, new) => with(parts::spliced(value, range, &new)?),
            Change::Resize(length, wanted, pivot) => {
                with(parts::resized(value, length, wanted, pivot))
            }
            Change::Everywhere(from, to) => {
                let (from, to) = (String::from_utf8(from).ok()?, String::from_utf8(to).ok()?);
                parts::with_texts(self.input, &|text| text.replace(&from, &to))
            }
            Change::Several(values) => {
                let mut candidate = self.input.clone();
                values.into_iter().for_each(|(at, new)| {
                    parts::replace(&mut candidate, &self.parts[at].path, new)
                });
                candidate
            }
            Change::AllEqual(new) => {
                let mut candidate = self.input.clone();
                let equal = self.parts.iter().filter(|part| part.value == *value);
                equal.for_each(|part| parts::replace(&mut candidate, &part.path, new.clone()));
                candidate
            }
        };
        (candidate != *self.input && self.domain.contains(&candidate)).then_some(candidate)
    }
}

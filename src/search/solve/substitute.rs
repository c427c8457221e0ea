//! Finds one operand of a comparison in the input, and puts the other in its place.

use crate::runtime::operands::{Operands, Relation};
use crate::search::make::{Dice, Generator};
use crate::search::parts::{self, Part, string_bytes};
use crate::value::{Shape, Value};
use std::ops::Range;

/// A comparison may ask for a sequence this long; for a longer one, only if the code names the number.
const LONGEST: i128 = 1100;
const LONGEST_NAMED: i128 = 70_000;

enum Change {
    Whole(Value),
    Splice(Range<usize>, Vec<u8>),
    /// From one length to another, at a pivot.
    Resize(usize, usize, usize),
    /// Of the same bytes in every text, so that parts which refer to each other still do.
    Everywhere(Vec<u8>, Vec<u8>),
    /// Of every part that is equal to this one.
    AllEqual(Value),
}

pub struct Substituter<'a> {
    domain: &'a Shape,
    input: &'a Value,
    parts: &'a [Part<'a>],
    generator: &'a mut Generator,
    /// Each with the index of its part.
    changes: Vec<(usize, Change)>,
}

fn occurrences<'a>(string: &'a [u8], sought: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let starts = 0..(string.len() + 1).saturating_sub(sought.len());
    // Code often folds case before it compares.
    starts.map(|at| at..at + sought.len()).filter(|range| string[range.clone()].eq_ignore_ascii_case(sought)).take(64)
}

fn signed(number: i128, width: u8) -> i128 {
    let unused = (128 - 8 * u32::from(width)) % 128;
    number << unused >> unused
}

impl<'a> Substituter<'a> {
    pub fn new(domain: &'a Shape, input: &'a Value, parts: &'a [Part<'a>], generator: &'a mut Generator) -> Self {
        Self { domain, input, parts, generator, changes: Vec::new() }
    }

    /// At most `most` inputs on which the comparison may come out otherwise; with `beside`, also just past equality.
    pub fn candidates(&mut self, operands: Operands<'_>, most: usize, beside: bool) -> Vec<Value> {
        match operands {
            Operands::Integers { left, right, width } => {
                let mut readings = vec![(left, right), (right, left)];
                if (signed(left, width), signed(right, width)) != (left, right) {
                    readings.extend(readings.clone().into_iter().map(|(a, b)| (signed(a, width), signed(b, width))));
                }
                for (from, to) in readings {
                    let steps: &[i128] = if beside { &[0, 1, -1] } else { &[0] };
                    let targets = steps.iter().map(|&step| to.saturating_add(step)).filter(|&to| to != from);
                    targets.for_each(|to| self.integers(from, to));
                }
                if self.changes.is_empty() || !beside {
                    self.shift(right.saturating_sub(left));
                }
            }
            Operands::Floats { left, right } => {
                for (from, to) in [(left, right), (right, left)] {
                    for (at, _) in self.parts.iter().enumerate().filter(|(_, part)| *part.value == Value::Float(from)) {
                        let targets = [to, to.next_up(), to.next_down()];
                        self.changes.extend(targets.map(|to| (at, Change::Whole(Value::Float(to)))));
                    }
                }
            }
            Operands::Strings { left, right, relation } => self.strings(left, right, relation, beside),
        }
        let mut changes = std::mem::take(&mut self.changes);
        self.generator.rng.shuffle(&mut changes);
        changes.into_iter().take(3 * most).filter_map(|(at, change)| self.apply(at, change)).take(most).collect()
    }

    fn apply(&self, at: usize, change: Change) -> Option<Value> {
        let Part { path, value, .. } = &self.parts[at];
        let with = |new| parts::replaced(self.input, path, new);
        let candidate = match change {
            Change::Whole(new) => with(new),
            Change::Splice(range, new) => with(parts::spliced(value, range, &new)?),
            Change::Resize(length, wanted, pivot) => with(parts::resized(value, length, wanted, pivot)),
            Change::Everywhere(from, to) => {
                let (from, to) = (String::from_utf8(from).ok()?, String::from_utf8(to).ok()?);
                parts::with_texts(self.input, &|text| text.replace(&from, &to))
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

    fn resize(&mut self, at: usize, length: usize, wanted: i128) {
        let longest =
            if wanted > LONGEST && self.generator.dictionary.is_written(wanted) { LONGEST_NAMED } else { LONGEST };
        if (0..=longest).contains(&wanted) {
            let pivots = [length, self.generator.rng.below(length)];
            self.changes.extend(pivots.map(|pivot| (at, Change::Resize(length, wanted as usize, pivot))));
        }
    }

    fn integers(&mut self, from: i128, to: i128) {
        let mut equal = 0;
        for (at, part) in self.parts.iter().enumerate() {
            match part.value {
                Value::Int(number) if *number == from => {
                    self.changes.push((at, Change::Whole(Value::Int(to))));
                    equal += 1;
                    self.changes.extend((equal == 2).then_some((at, Change::AllEqual(Value::Int(to)))));
                }
                // The code may have taken its magnitude.
                Value::Int(number) if number.checked_neg() == Some(from) => {
                    self.changes.push((at, Change::Whole(Value::Int(to.saturating_neg()))));
                }
                Value::Float(number) if *number == from as f64 => {
                    self.changes.push((at, Change::Whole(Value::Float(to as f64))))
                }
                _ => {}
            }
            if let Some(length) = parts::length(part.shape, part.value).filter(|&length| length as i128 == from) {
                self.resize(at, length, to);
            }
            if let Some(string) = string_bytes(part.value) {
                self.written_numbers(at, string, matches!(part.value, Value::Text(_)), from, to);
            }
        }
    }

    /// A number inside a string: in decimal, as a char, or as bytes in either order.
    fn written_numbers(&mut self, at: usize, string: &[u8], is_text: bool, from: i128, to: i128) {
        for run in parts::digit_runs(string).take(16) {
            if str::from_utf8(&string[run.clone()]).ok().and_then(|digits| digits.parse().ok())
                == Some(from.unsigned_abs())
            {
                let (plain, padded) = (to.to_string(), format!("{to:0width$}", width = run.len()));
                self.changes.extend((plain != padded).then(|| (at, Change::Splice(run.clone(), padded.into()))));
                self.changes.push((at, Change::Splice(run, plain.into())));
            }
        }
        let mut forms: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        // A field of fixed width inside a longer run of digits.
        let digits = from.to_string();
        let field = format!("{to:0width$}", width = digits.len());
        forms.extend((from >= 0 && field.len() == digits.len()).then(|| (digits.into_bytes(), field.into_bytes())));
        let char_of = |code| char::from_u32(u32::try_from(code).ok()?).map(|c| c.to_string().into_bytes());
        forms.extend(char_of(from).zip(char_of(to)).filter(|_| is_text));
        for width in [1, 2, 3, 4, 8].into_iter().skip(usize::from(is_text)) {
            let fits = |number: i128| (-1 << (8 * width - 1)..1 << (8 * width)).contains(&number);
            if fits(from) && fits(to) {
                let [mut from, mut to] = [from, to].map(|number| number.to_le_bytes()[..width].to_vec());
                forms.push((from.clone(), to.clone()));
                from.reverse();
                to.reverse();
                forms.extend((width > 1).then_some((from, to)));
            }
        }
        for (from, to) in forms {
            let exact = occurrences(string, &from).filter(|range| string[range.clone()] == from);
            self.changes.extend(exact.take(8).map(|range| (at, Change::Splice(range, to.clone()))));
        }
    }

    /// Where an operand was computed, moves some number, symbol or length by the gap, in case they move together.
    fn shift(&mut self, gap: i128) {
        for _ in 0..4 {
            let at = self.generator.rng.below(self.parts.len());
            let gap = if self.generator.rng.bool() { gap } else { gap.saturating_neg() };
            let Some(part) = self.parts.get(at) else { return };
            match (part.value, parts::length(part.shape, part.value)) {
                (Value::Int(number), _) => {
                    self.changes.push((at, Change::Whole(Value::Int(number.saturating_add(gap)))))
                }
                (Value::Text(_) | Value::Bytes(_), Some(1..))
                    if gap.unsigned_abs() < 256 && !self.generator.rng.one_in(3) =>
                {
                    let string = string_bytes(part.value).unwrap_or_default();
                    let place = self.generator.rng.below(string.len());
                    let moved = match (part.value, string[place]) {
                        (Value::Text(_), digit @ b'0'..=b'9') => {
                            b'0' + (i128::from(digit - b'0') + gap).rem_euclid(10) as u8
                        }
                        (_, byte) => byte.wrapping_add(gap as u8),
                    };
                    self.changes.push((at, Change::Splice(place..place + 1, vec![moved])));
                }
                (_, Some(length)) if gap.unsigned_abs() <= 64 => self.resize(at, length, length as i128 + gap),
                _ => {}
            }
        }
    }

    fn strings(&mut self, subject: &[u8], sought: &[u8], relation: Relation, beside: bool) {
        match relation {
            Relation::Equal if subject != sought => {
                self.at_each(subject, |found| vec![(found, sought.to_vec())]);
                self.at_each(sought, |found| vec![(found, subject.to_vec())]);
                if let Some(&(at, _)) = self.changes.first().filter(|_| !subject.is_empty() && !sought.is_empty()) {
                    self.changes.push((at, Change::Everywhere(subject.to_vec(), sought.to_vec())));
                    self.changes.push((at, Change::Everywhere(sought.to_vec(), subject.to_vec())));
                }
                if beside {
                    self.repeat_with(subject, sought);
                    self.repeat_with(sought, subject);
                }
                // Chars are also compared for order, with the ends of a range.
                let lone = str::from_utf8(sought).ok().and_then(|text| text.parse::<char>().ok()).filter(|_| beside);
                for near in
                    lone.into_iter().flat_map(|c| [c as u32 + 1, (c as u32).wrapping_sub(1)]).filter_map(char::from_u32)
                {
                    self.at_each(subject, |found| vec![(found, near.to_string().into())]);
                }
            }
            Relation::Equal => {}
            Relation::Prefix => self.at_each(subject, |Range { start, end }| {
                [start..start, start..end.min(start + sought.len())].map(|range| (range, sought.to_vec())).into()
            }),
            Relation::Suffix => self.at_each(subject, |Range { start, end }| {
                [end..end, start.max(end.saturating_sub(sought.len()))..end]
                    .map(|range| (range, sought.to_vec()))
                    .into()
            }),
            Relation::Contains => {
                let share = self.generator.rng.f64();
                self.at_each(subject, |Range { start, end }| {
                    let inside = start + ((end - start) as f64 * share) as usize;
                    [start, inside, end].map(|at| (at..at, sought.to_vec())).into()
                });
                // Or the input is what is sought, in a constant such as a set of chars.
                if let Some(&byte) = self.generator.rng.pick(subject).filter(|_| self.changes.is_empty()) {
                    self.at_each(sought, |found| vec![(found, vec![byte])]);
                }
            }
            Relation::Pattern => {
                let Generator { dictionary, rng, .. } = &mut *self.generator;
                let Some(grammar) = dictionary.pattern(sought) else { return };
                let matches: Vec<String> =
                    (0..if beside { 6 } else { 2 }).map(|_| grammar.sample(rng, beside)).collect();
                self.at_each(subject, |found| {
                    let ranges = [found.clone(), found.clone(), found.end..found.end];
                    ranges.into_iter().cycle().zip(matches.iter().map(|text| text.clone().into_bytes())).collect()
                });
            }
        }
        if self.changes.is_empty() && subject != sought && relation != Relation::Pattern {
            // The subject was reworked on its way from the input.
            self.at_each(b"", |found| vec![(found, sought.to_vec())]);
        }
    }

    /// Keeps the field that holds `piece`, as it may be needed too, and adds one like it that holds `new`.
    fn repeat_with(&mut self, piece: &[u8], new: &[u8]) {
        let Generator { dictionary, rng, .. } = &mut *self.generator;
        let delimiters: Vec<char> = dictionary.chars.iter().copied().filter(|c| !c.is_alphanumeric()).take(8).collect();
        for (at, part) in self.parts.iter().enumerate().filter(|_| piece.len() > 1) {
            let Some(string) = string_bytes(part.value) else { continue };
            let Some(found) = occurrences(string, piece).last().filter(|found| found.len() < string.len()) else {
                continue;
            };
            for delimiter in rng.choose_multiple(&delimiters, 3) {
                let field = [delimiter.to_string().as_bytes(), new, &string[found.end..]].concat();
                self.changes.push((at, Change::Splice(string.len()..string.len(), field)));
            }
        }
    }

    /// Splices wherever `piece` is in the input. An empty piece is at the ends and beside each delimiter.
    fn at_each(&mut self, piece: &[u8], splices: impl Fn(Range<usize>) -> Vec<(Range<usize>, Vec<u8>)>) {
        for (at, part) in self.parts.iter().enumerate() {
            let Some(string) = string_bytes(part.value) else { continue };
            let bounds = |range: &Range<usize>| {
                let outside = [range.start.checked_sub(1).and_then(|at| string.get(at)), string.get(range.end)];
                outside.into_iter().filter(|byte| !byte.is_some_and(u8::is_ascii_alphanumeric)).count()
            };
            // Whole words first, as that is what code cuts out.
            let mut found: Vec<_> =
                occurrences(string, piece).chain(piece.is_empty().then_some(string.len()..string.len())).collect();
            found.dedup();
            self.generator.rng.shuffle(&mut found);
            found.sort_by_key(|range| 2 - bounds(range));
            let splices = found.into_iter().take(5).flat_map(&splices);
            self.changes.extend(splices.map(|(range, new)| (at, Change::Splice(range, new))));
        }
    }
}

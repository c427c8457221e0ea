//! Substitutions for compared text and bytes.

use super::{Change, Substituter, occurrences};
use crate::search::make::{Dice, Generator};
use crate::search::parts::string_bytes;
use std::ops::Range;
use twinfuzz_wire::operands::Relation;

impl Substituter<'_> {
    pub(super) fn strings(
        &mut self,
        subject: &[u8],
        sought: &[u8],
        relation: Relation,
        beside: bool,
    ) {
        match relation {
            Relation::Equal if subject != sought => {
                self.at_each(subject, |found| vec![(found, sought.to_vec())]);
                self.at_each(sought, |found| vec![(found, subject.to_vec())]);
                if let Some(&(at, _)) = self
                    .changes
                    .first()
                    .filter(|_| !subject.is_empty() && !sought.is_empty())
                {
                    self.changes
                        .push((at, Change::Everywhere(subject.to_vec(), sought.to_vec())));
                    self.changes
                        .push((at, Change::Everywhere(sought.to_vec(), subject.to_vec())));
                }
                if beside {
                    self.repeat_with(subject, sought);
                    self.repeat_with(sought, subject);
                }
                // Chars are also compared for order, with the ends of a range.
                let lone = str::from_utf8(sought)
                    .ok()
                    .and_then(|text| text.parse::<char>().ok())
                    .filter(|_| beside);
                for near in lone
                    .into_iter()
                    .flat_map(|c| [c as u32 + 1, (c as u32).wrapping_sub(1)])
                    .filter_map(char::from_u32)
                {
                    self.at_each(subject, |found| vec![(found, near.to_string().into())]);
                }
            }
            Relation::Equal => {}
            Relation::Prefix => self.at_each(subject, |Range { start, end }| {
                [start..start, start..end.min(start + sought.len())]
                    .map(|range| (range, sought.to_vec()))
                    .into()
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
                    [start, inside, end]
                        .map(|at| (at..at, sought.to_vec()))
                        .into()
                });
                // Or the input is what is sought, in a constant such as a set of chars.
                if let Some(&byte) = self
                    .generator
                    .rng
                    .pick(subject)
                    .filter(|_| self.changes.is_empty())
                {
                    self.at_each(sought, |found| vec![(found, vec![byte])]);
                }
            }
            Relation::Pattern => {
                let Generator {
                    dictionary, rng, ..
                } = &mut *self.generator;
                let matches: Vec<String> = (0..if beside { 6 } else { 2 })
                    .map_while(|_| dictionary.sample_of(sought, rng, beside))
                    .collect();
                self.at_each(subject, |found| {
                    let ranges = [found.clone(), found.clone(), found.end..found.end];
                    ranges
                        .into_iter()
                        .cycle()
                        .zip(matches.iter().map(|text| text.clone().into_bytes()))
                        .collect()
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
        let Generator {
            dictionary, rng, ..
        } = &mut *self.generator;
        let delimiters: Vec<char> = dictionary
            .chars
            .iter()
            .copied()
            .filter(|c| !c.is_alphanumeric())
            .take(8)
            .collect();
        for (at, part) in self.parts.iter().enumerate().filter(|_| piece.len() > 1) {
            let Some(string) = string_bytes(part.value) else {
                continue;
            };
            let Some(found) = occurrences(string, piece)
                .last()
                .filter(|found| found.len() < string.len())
            else {
                continue;
            };
            for delimiter in rng.choose_multiple(&delimiters, 3) {
                let field = [delimiter.to_string().as_bytes(), new, &string[found.end..]].concat();
                self.changes
                    .push((at, Change::Splice(string.len()..string.len(), field)));
            }
        }
    }

    /// Splices wherever `piece` is in the input. An empty piece is at the ends and beside each delimiter.
    fn at_each(
        &mut self,
        piece: &[u8],
        splices: impl Fn(Range<usize>) -> Vec<(Range<usize>, Vec<u8>)>,
    ) {
        for (at, part) in self.parts.iter().enumerate() {
            let Some(string) = string_bytes(part.value) else {
                continue;
            };
            let bounds = |range: &Range<usize>| {
                let outside = [
                    range.start.checked_sub(1).and_then(|at| string.get(at)),
                    string.get(range.end),
                ];
                outside
                    .into_iter()
                    .filter(|byte| !byte.is_some_and(u8::is_ascii_alphanumeric))
                    .count()
            };
            // Whole words first, as that is what code cuts out.
            let mut found: Vec<_> = occurrences(string, piece)
                .chain(piece.is_empty().then_some(string.len()..string.len()))
                .collect();
            found.dedup();
            self.generator.rng.shuffle(&mut found);
            found.sort_by_key(|range| 2 - bounds(range));
            let splices = found.into_iter().take(5).flat_map(&splices);
            self.changes
                .extend(splices.map(|(range, new)| (at, Change::Splice(range, new))));
        }
    }
}

//! Replacements for compared text and bytes.
//!
//! The `subject` is the left operand, which mostly comes from the input. The right one is what is
//! `sought` in it: an equal string, a prefix, a suffix, a substring or a regular expression.

use super::{Edit, Replacer, occurrences};
use crate::search::parts::string_bytes;
use crate::search::random::RngExt;
use crate::search::strategies::Replacement;
use std::ops::Range;
use twinfuzz_wire::operands::Relation;

const OCCURRENCES_PER_STRING: usize = 5;
/// How many matches of a regular expression are proposed: with `also_beside`, and without.
const MANY_MATCHES: usize = 6;
const FEW_MATCHES: usize = 2;
/// A field is added after a few of the first delimiters in the dictionary.
const KNOWN_DELIMITERS: usize = 8;
const TRIED_DELIMITERS: usize = 3;

impl Replacer<'_> {
    pub(super) fn strings(
        &mut self,
        subject: &[u8],
        sought: &[u8],
        relation: Relation,
        also_beside: bool,
    ) {
        let width = sought.len();
        match relation {
            Relation::Equal if subject == sought => {}
            Relation::Equal => self.equal_strings(subject, sought, also_beside),
            // What is sought is put beside the subject, and over that end of it.
            Relation::Prefix => self.put_at_each(
                Replacement::Affix,
                subject,
                sought,
                |Range { start, end }| [start..start, start..end.min(start + width)],
            ),
            Relation::Suffix => self.put_at_each(
                Replacement::Affix,
                subject,
                sought,
                |Range { start, end }| [end..end, start.max(end.saturating_sub(width))..end],
            ),
            Relation::Contains => self.substring(subject, sought),
            Relation::Pattern => self.pattern(subject, sought, also_beside),
        }
    }

    fn equal_strings(&mut self, subject: &[u8], sought: &[u8], also_beside: bool) {
        let directions = [(subject, sought), (sought, subject)];
        for (from, to) in directions {
            self.put_at_each(Replacement::String, from, to, |found| [found]);
        }
        if let Some(&(_, at, _)) = self.matches.list.first()
            && !subject.is_empty()
            && !sought.is_empty()
        {
            for (from, to) in directions {
                let edit = Edit::ReplaceEverywhere {
                    from: from.to_vec(),
                    to: to.to_vec(),
                };
                self.matches.push(Replacement::String, at, edit);
            }
        }
        if !also_beside {
            return;
        }
        for (from, to) in directions {
            self.add_field(from, to);
        }
        // A single char may have been compared for order, with the end of a range.
        if let Ok(text) = str::from_utf8(sought)
            && let Ok(c) = text.parse::<char>()
        {
            let codes = [u32::from(c) + 1, u32::from(c).wrapping_sub(1)];
            for neighbour in codes.into_iter().filter_map(char::from_u32) {
                let neighbour = neighbour.to_string();
                self.put_at_each(
                    Replacement::String,
                    subject,
                    neighbour.as_bytes(),
                    |found| [found],
                );
            }
        }
    }

    fn substring(&mut self, subject: &[u8], sought: &[u8]) {
        let share = self.generator.rng.f64();
        self.put_at_each(
            Replacement::Substring,
            subject,
            sought,
            |Range { start, end }| {
                let inside = start + ((end - start) as f64 * share) as usize;
                [start..start, inside..inside, end..end]
            },
        );
        // Or the input is what is sought, in a constant such as a set of chars.
        if let Some(&byte) = self.generator.rng.pick(subject)
            && self.matches.is_empty()
        {
            self.put_at_each(Replacement::Substring, sought, &[byte], |found| [found]);
        }
    }

    fn pattern(&mut self, subject: &[u8], pattern: &[u8], also_beside: bool) {
        let generator = &mut *self.generator;
        let count = if also_beside {
            MANY_MATCHES
        } else {
            FEW_MATCHES
        };
        let texts: Vec<String> = (0..count)
            .map_while(|_| {
                generator
                    .dictionary
                    .sample_of(pattern, &mut generator.rng, also_beside)
            })
            .collect();
        for (at, found) in self.find(subject) {
            // Two matches in three replace the subject, and the third follows it.
            let ranges = [found.clone(), found.clone(), found.end..found.end];
            for (range, text) in ranges.into_iter().cycle().zip(&texts) {
                self.matches.push(
                    Replacement::Pattern,
                    at,
                    Edit::Splice(range, text.clone().into()),
                );
            }
        }
    }

    /// Keeps the field that holds `piece`, as it may be needed too, and appends one like it that
    /// holds `new`. With `user` and `tty`, it turns `user=root` into `user=root;tty=root`.
    fn add_field(&mut self, piece: &[u8], new: &[u8]) {
        if piece.len() <= 1 {
            return;
        }
        let known = self.generator.dictionary.chars.iter().copied();
        let delimiters: Vec<char> = known
            .filter(|c| !c.is_alphanumeric())
            .take(KNOWN_DELIMITERS)
            .collect();
        for (at, part) in self.parts.iter().enumerate() {
            if let Some(string) = string_bytes(part.value)
                && let Some(found) = occurrences(string, piece).last()
                && found.len() < string.len()
            {
                for delimiter in self
                    .generator
                    .rng
                    .choose_multiple(&delimiters, TRIED_DELIMITERS)
                {
                    let field =
                        [delimiter.to_string().as_bytes(), new, &string[found.end..]].concat();
                    let edit = Edit::Splice(string.len()..string.len(), field);
                    self.matches.push(Replacement::AddField, at, edit);
                }
            }
        }
    }

    /// Wherever `piece` is found, proposes `new` in place of each of the `ranges` for that spot.
    fn put_at_each<const N: usize>(
        &mut self,
        strategy: Replacement,
        piece: &[u8],
        new: &[u8],
        ranges: impl Fn(Range<usize>) -> [Range<usize>; N],
    ) {
        for (at, found) in self.find(piece) {
            for range in ranges(found) {
                self.matches
                    .push(strategy, at, Edit::Splice(range, new.to_vec()));
            }
        }
    }

    /// A few occurrences of `piece` in each string, with the index of that part. Whole words come
    /// first, as code cuts those out. So an empty piece is found at the ends and beside delimiters.
    fn find(&mut self, piece: &[u8]) -> Vec<(usize, Range<usize>)> {
        let mut all = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let Some(string) = string_bytes(part.value) else {
                continue;
            };
            let mut found: Vec<_> = occurrences(string, piece).collect();
            let end = string.len()..string.len();
            if piece.is_empty() && found.last() != Some(&end) {
                found.push(end);
            }
            self.generator.rng.shuffle(&mut found);
            found.sort_by_key(|range| {
                let neighbours = [string[..range.start].last(), string.get(range.end)];
                neighbours
                    .into_iter()
                    .flatten()
                    .filter(|byte| byte.is_ascii_alphanumeric())
                    .count()
            });
            found.truncate(OCCURRENCES_PER_STRING);
            all.extend(found.into_iter().map(|range| (at, range)));
        }
        all
    }
}

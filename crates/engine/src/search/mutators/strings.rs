//! The mutators of text and bytes.

use super::{GROW_ODDS, Havoc};
use crate::search::generate::{Alphabet, NUMERAL_BITS, Symbol, lookalike};
use crate::search::random::{RngExt, Weighted, slots_above, weighted};
use crate::search::strategies::StringMutator;
use std::ops::Range;
use twinfuzz_value::{Length, TextRule};

/// Mutators let a string grow to this length. Longer ones come from comparisons that ask for them.
const MAX_LENGTH: usize = 640;
const FOR_EMPTY: &[StringMutator] = slots_above(StringMutator::ReplaceSymbol as usize);
const FOR_GROWTH: &[StringMutator] = &[
    StringMutator::Grow,
    StringMutator::Grow,
    StringMutator::Nest,
];
/// How many mutations are tried in search of one that keeps to the pattern or format of a text.
const TRIES_FOR_A_MATCH: usize = 3;
const LONGEST_RUN: usize = 6;
const LONGEST_LIGATURE: usize = 3;
/// One time in this many, `SameAlphabet` inserts up to `LONGEST_EXTENSION` symbols.
const EXTEND_ODDS: usize = 4;
const LONGEST_EXTENSION: usize = 8;
const REDRAW_LETTERS_ODDS: usize = 3;
/// The bit that tells the two cases of an ASCII letter apart.
const CASE_BIT: u32 = 0x20;

weighted! {
    enum Insertion {
        AtStart: 1,
        AtEnd: 1,
        Anywhere: 6,
    }
}

/// Random positions in a string, of which each mutator uses those that it needs.
struct Positions {
    /// Where to insert. It may be the end.
    gap: usize,
    /// The index of a symbol.
    at: usize,
    range: Range<usize>,
}

impl Havoc<'_> {
    pub(super) fn mutate_text(&mut self, rule: &TextRule, text: &mut String) {
        let mut chars = std::mem::take(&mut self.generator.scratch);
        if rule.pattern.is_none() && rule.format.is_none() {
            unpack(text, &mut chars);
            self.mutate_string(&mut chars, rule.length);
            pack(&chars, text);
        } else {
            let old = text.clone();
            let matches = (0..TRIES_FOR_A_MATCH).any(|_| {
                unpack(&old, &mut chars);
                self.mutate_string(&mut chars, rule.length);
                pack(&chars, text);
                rule.contains(text)
            });
            if !matches {
                *text = self.generator.text(rule).unwrap_or(old);
            }
        }
        self.generator.scratch = chars;
    }

    pub(super) fn mutate_string<T: Symbol>(&mut self, string: &mut Vec<T>, allowed: Length) {
        let length = string.len();
        let rng = &mut self.generator.rng;
        let gap = match rng.weighted() {
            Insertion::AtStart => 0,
            Insertion::AtEnd => length,
            Insertion::Anywhere => rng.below(length + 1),
        };
        let positions = Positions {
            gap,
            at: rng.below(length),
            range: rng.subrange(length),
        };
        let grows = self.generator.allows_long && length > 0 && rng.one_in(GROW_ODDS);
        let slots = if grows {
            FOR_GROWTH
        } else if length == 0 {
            FOR_EMPTY
        } else {
            StringMutator::SLOTS
        };
        if let Some(mutator) = self.choose(slots) {
            self.apply_to_string(mutator, string, positions, grows);
        }
        self.generator.fit_length(string, allowed);
    }

    fn apply_to_string<T: Symbol>(
        &mut self,
        mutator: StringMutator,
        string: &mut Vec<T>,
        positions: Positions,
        grows: bool,
    ) {
        let Positions { gap, at, range } = positions;
        let length = string.len();
        let generator = &mut *self.generator;
        match mutator {
            StringMutator::InsertSymbol => string.insert(gap, T::fresh(generator)),
            StringMutator::InsertWord => replace(string, gap..gap, T::word(generator)),
            StringMutator::BecomeWord => replace(string, 0..length, T::word(generator)),
            StringMutator::Regenerate => replace(string, 0..length, generator.string(Length::ANY)),
            StringMutator::CopyOther => replace(string, 0..length, self.other_string()),
            StringMutator::Recombine => apply(self.recombine(string), string),
            StringMutator::Relate => apply(self.relate(string), string),
            StringMutator::InsertRun => {
                let alphabet = generator.rng.weighted();
                replace(
                    string,
                    gap..gap,
                    generator.symbols(alphabet, 1, LONGEST_RUN),
                );
            }
            StringMutator::WriteNumeral => {
                let digits = self.find_run(string, u8::is_ascii_digit);
                replace(string, digits, T::of_text(&self.generator.numeral()));
            }
            StringMutator::ReplaceSymbol => string[at] = T::fresh(generator),
            StringMutator::NudgeSymbol => string[at] = self.nudged(string[at]),
            StringMutator::DeleteSymbol => _ = string.remove(at),
            StringMutator::DeleteRange => _ = string.drain(range),
            StringMutator::Swap => string.swap(at, generator.rng.below(length)),
            StringMutator::DuplicateRange => {
                let gap = if generator.rng.bool() { gap } else { range.end };
                let copy = string[range].to_vec();
                replace(string, gap..gap, copy);
            }
            StringMutator::ReplaceField => self.replace_field(string),
            StringMutator::ReplaceDigits => {
                let digits = self.find_run(string, u8::is_ascii_digit);
                let number = self.generator.number(NUMERAL_BITS).unsigned_abs();
                replace(string, digits, T::of_text(&number.to_string()));
            }
            StringMutator::SameAlphabet => self.same_alphabet(string, at),
            StringMutator::Lookalike => {
                let codes = string[at..].iter().take(LONGEST_LIGATURE);
                let ahead: String = codes.filter_map(|&it| char::from_u32(it.into())).collect();
                if let Some((c, covered)) = lookalike(&ahead, &mut generator.rng) {
                    replace(string, at..at + covered, T::of_text(&c.to_string()));
                }
            }
            StringMutator::ReplaceAll => {
                let old = string[at];
                let new = T::fresh(generator);
                for symbol in string.iter_mut().filter(|symbol| **symbol == old) {
                    *symbol = new;
                }
            }
            StringMutator::Truncate => string.truncate(at),
            StringMutator::Redraw => self.redraw(string, range),
            StringMutator::Nest => {
                let room = MAX_LENGTH.saturating_sub(length);
                apply(self.nest(string, room, grows), string);
            }
            StringMutator::Grow => self.grow_string(string, at, range),
        }
    }

    /// A string from a splice source, or else a new one.
    pub(super) fn other_string<T: Symbol>(&mut self) -> Vec<T> {
        let found = self.find_splice(&T::EMPTY).and_then(T::of_value);
        found.unwrap_or_else(|| self.generator.string(Length::ANY))
    }

    /// A random run of symbols that all pass `test`. If none does, it is empty and anywhere.
    fn find_run<T: Symbol>(&mut self, string: &[T], test: impl Fn(&u8) -> bool) -> Range<usize> {
        let passes = |at: &usize| u8::try_from(string[*at].into()).is_ok_and(|byte| test(&byte));
        let from = self.rng().below(string.len());
        let Some(at) = (from..string.len()).chain(0..from).find(passes) else {
            return from..from;
        };
        let start = (0..=at).rev().take_while(passes).last().unwrap_or(at);
        let end = at + (at..string.len()).take_while(passes).count();
        start..end
    }

    fn nudged<T: Symbol>(&mut self, symbol: T) -> T {
        let code: u32 = symbol.into();
        let bit = 1 << self.rng().below(8);
        let near = [code + 1, code.wrapping_sub(1), code ^ CASE_BIT, code ^ bit];
        T::try_from(self.rng().of(near)).unwrap_or(symbol)
    }

    fn replace_field<T: Symbol>(&mut self, string: &mut Vec<T>) {
        let field = self.find_run(string, u8::is_ascii_alphanumeric);
        let new = if self.rng().bool() {
            T::word(self.generator)
        } else {
            self.other_string()
        };
        replace(string, field, new);
    }

    fn same_alphabet<T: Symbol>(&mut self, string: &mut Vec<T>, at: usize) {
        let alphabet = Alphabet::of(string[at].into());
        if self.rng().one_in(EXTEND_ODDS) {
            let extension = self.generator.symbols(alphabet, 1, LONGEST_EXTENSION);
            replace(string, at..at, extension);
        } else {
            replace(string, at..at + 1, self.generator.symbols(alphabet, 1, 1));
        }
    }

    fn redraw<T: Symbol>(&mut self, string: &mut [T], range: Range<usize>) {
        let rng = self.rng();
        let range = if rng.bool() { 0..string.len() } else { range };
        let odds = rng.of([1, 2, 4]);
        let with_letters = rng.one_in(REDRAW_LETTERS_ODDS);
        for symbol in &mut string[range] {
            let alphabet = Alphabet::of((*symbol).into());
            let is_letter = matches!(alphabet, Alphabet::Lower | Alphabet::Upper);
            if (alphabet == Alphabet::Digits || (with_letters && is_letter)) && rng.one_in(odds) {
                *symbol = T::from(alphabet.sample(rng) as u8);
            }
        }
    }

    fn grow_string<T: Symbol>(&mut self, string: &mut Vec<T>, at: usize, range: Range<usize>) {
        let lacking = self.generator.long_length().saturating_sub(string.len());
        let piece = if self.rng().bool() { at..at + 1 } else { range };
        let repeated = string[piece.clone()].iter().copied().cycle();
        let repeated = repeated.take(lacking).collect();
        replace(string, piece.end..piece.end, repeated);
    }
}

fn apply<T: Copy>((range, new): (Range<usize>, Vec<T>), string: &mut Vec<T>) {
    replace(string, range, new);
}

/// Puts `new` in place of `range`, and cuts off what grows past `MAX_LENGTH`.
fn replace<T: Copy>(string: &mut Vec<T>, range: Range<usize>, new: Vec<T>) {
    // This takes a fraction of the time of `Vec::splice`.
    let (length, end) = (string.len(), range.start + new.len());
    string.extend_from_slice(&new);
    string.copy_within(range.end..length, end);
    string[range.start..end].copy_from_slice(&new);
    string.truncate((end + length - range.end).min(MAX_LENGTH.max(length)));
}

/// Decodes `text` into `chars`, with a fast path for ASCII.
fn unpack(text: &str, chars: &mut Vec<char>) {
    chars.clear();
    if text.is_ascii() {
        chars.extend(text.bytes().map(char::from));
    } else {
        chars.extend(text.chars());
    }
}

/// Encodes `chars` into `text`, with a fast path for ASCII.
fn pack(chars: &[char], text: &mut String) {
    text.clear();
    // Unlike a test that stops early, this one is vectorized.
    let is_ascii = chars.iter().fold(0, |bits, &c| bits | c as u32) < 0x80;
    if is_ascii {
        let mut bytes = std::mem::take(text).into_bytes();
        bytes.extend(chars.iter().map(|&c| c as u8));
        *text = String::from_utf8(bytes).unwrap_or_default();
    } else {
        text.extend(chars);
    }
}

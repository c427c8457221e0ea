//! Makes and changes text and bytes.

use super::alphabet::Alphabet;
use super::{Dice, Generator};
use std::ops::Range;
use twinfuzz_value::{Length, TextRule};

/// Changes let a string grow to this length. Longer ones come only from comparisons that ask for them.
const LONGEST: usize = 640;

/// A char or a byte.
pub(super) trait Symbol: Copy + PartialEq + From<u8> + Into<u32> + TryFrom<u32> {
    fn fresh(generator: &mut Generator) -> Self;
    fn word(generator: &mut Generator) -> Vec<Self>;
    fn of_text(text: &str) -> Vec<Self>;
}

impl Symbol for char {
    fn fresh(generator: &mut Generator) -> char {
        let Generator {
            rng, dictionary, ..
        } = generator;
        match rng.pick_early(&dictionary.chars) {
            Some(&known) if rng.one_in(3) => known,
            _ => Alphabet::any(rng).sample(rng),
        }
    }

    fn word(generator: &mut Generator) -> Vec<char> {
        let Generator {
            rng,
            dictionary,
            goes_long,
            ..
        } = generator;
        match (
            rng.pick_early(&dictionary.words),
            rng.pick_early(&dictionary.patterns),
        ) {
            (_, Some(pattern)) if rng.one_in(4) => {
                Self::of_text(&pattern.sample(rng, *goes_long, &dictionary.words))
            }
            (Some(word), _) => Self::of_text(word),
            _ => vec![Self::fresh(generator)],
        }
    }

    fn of_text(text: &str) -> Vec<char> {
        text.chars().collect()
    }
}

impl Symbol for u8 {
    fn fresh(generator: &mut Generator) -> u8 {
        match generator.rng.below(5) {
            0 => generator.rng.of([0, 0, 1, 0x7f, 0x80, 0xff]),
            1 => generator.number(8) as u8,
            2 => char::fresh(generator) as u8,
            _ => generator.rng.u8(..),
        }
    }

    fn word(generator: &mut Generator) -> Vec<u8> {
        match generator.rng.pick_early(&generator.dictionary.bytes) {
            Some(bytes) if generator.rng.one_in(2) => bytes.clone(),
            _ if generator.rng.one_in(2) => char::word(generator)
                .into_iter()
                .collect::<String>()
                .into_bytes(),
            _ => {
                let width = generator.rng.of([2, 2, 4, 8]);
                let mut bytes = generator.number(8 * width).to_le_bytes()[..width].to_vec();
                if generator.rng.bool() {
                    bytes.reverse();
                }
                bytes
            }
        }
    }

    fn of_text(text: &str) -> Vec<u8> {
        text.as_bytes().to_vec()
    }
}

impl Generator {
    pub(super) fn text(&mut self, rule: &TextRule) -> Option<String> {
        let Some(source) = rule.grammar() else {
            return Some(self.string::<char>(rule.length).into_iter().collect());
        };
        let grammar = self.grammars.pattern(source.as_bytes())?;
        (0..20)
            .map(|_| {
                grammar.sample(
                    &mut self.rng,
                    self.goes_long || rule.length.min > 8,
                    &self.dictionary.words,
                )
            })
            .find(|text| rule.contains(text))
    }

    pub(super) fn string<T: Symbol>(&mut self, length: Length) -> Vec<T> {
        let mut string = match self.rng.below(12) {
            _ if length.max == 1 => vec![T::fresh(self)],
            0 | 1 => T::word(self),
            2 => (0..2 + self.rng.below(3))
                .flat_map(|_| T::word(self))
                .collect(),
            3 => T::of_text(&self.numeral()),
            4 => (0..self.count(8)).map(|_| T::fresh(self)).collect(),
            5 | 6 => {
                // Fields with one delimiter between them, as most formats have.
                let (delimiter, alphabet) = (
                    T::fresh(self),
                    self.rng.of([Alphabet::Digits, Alphabet::Few]),
                );
                let fields: Vec<_> = (0..2 + self.rng.below(3))
                    .map(|_| self.run::<T>(alphabet, 1, 3))
                    .collect();
                fields.join(&delimiter)
            }
            _ => {
                let (alphabet, count) = (Alphabet::any(&mut self.rng), self.count(10));
                self.run(alphabet, count, 1)
            }
        };
        self.bring_to(&mut string, length);
        string
    }

    /// From `least` to fewer than `least + spread` symbols of one alphabet.
    fn run<T: Symbol>(&mut self, alphabet: Alphabet, least: usize, spread: usize) -> Vec<T> {
        let text: String = (0..least + self.rng.below(spread))
            .map(|_| alphabet.sample(&mut self.rng))
            .collect();
        T::of_text(&text)
    }

    /// A number as people and other languages write it.
    fn numeral(&mut self) -> String {
        let number = self.number(70);
        match self.rng.below(24) {
            0 => format!("{number:+}"),
            1 => format!("0{}", number.unsigned_abs()),
            2 => format!("{:#x}", number.unsigned_abs()),
            3 | 4 => format!("{}.{}", self.number(10), self.number(10).unsigned_abs()),
            5 => format!("{}e{}", self.number(4), self.number(9)),
            6 => self
                .rng
                .of(["inf", "nan", "Infinity", "-0", "true", "null", "None"])
                .to_owned(),
            7..=9 => number.to_string(),
            _ => number.unsigned_abs().to_string(),
        }
    }

    pub(super) fn bring_to<T: Symbol>(&mut self, string: &mut Vec<T>, length: Length) {
        string.truncate(length.max);
        while string.len() < length.min {
            let symbol = self
                .rng
                .pick(string)
                .copied()
                .unwrap_or_else(|| T::fresh(self));
            string.push(symbol);
        }
    }

    /// Often the very start or end.
    fn position(&mut self, length: usize) -> usize {
        match self.rng.below(8) {
            0 => 0,
            1 => length,
            _ => self.rng.below(length + 1),
        }
    }

    pub(super) fn stretch(&mut self, length: usize) -> Range<usize> {
        let start = self.rng.below(length);
        start..(start + 1 + self.rng.mostly_small(length - start)).min(length)
    }

    /// The run around a random place whose symbols all pass `test`; empty if none does.
    fn run_where<T: Symbol>(&mut self, string: &[T], test: impl Fn(u8) -> bool) -> Range<usize> {
        let passes = |at: &usize| u8::try_from(string[*at].into()).is_ok_and(&test);
        let from = self.rng.below(string.len());
        let Some(at) = (from..string.len()).chain(0..from).find(passes) else {
            return from..from;
        };
        (0..=at).rev().take_while(passes).last().unwrap_or(at)
            ..at + (at..string.len()).take_while(passes).count()
    }

    /// One change. `other` gives another string of the same input, or of one like it.
    pub(super) fn change_string<T: Symbol>(
        &mut self,
        string: &mut Vec<T>,
        other: impl FnOnce(&mut Self) -> Vec<T>,
    ) {
        let (length, longest) = (string.len(), LONGEST.max(string.len()));
        let (place, at, stretch) = (
            self.position(length),
            self.rng.below(length),
            self.stretch(length),
        );
        let grows = self.goes_long && length > 0 && self.rng.one_in(4);
        let (range, new) = match if grows {
            self.rng.of([34, 34, 38])
        } else {
            self.rng.below(if length == 0 { 12 } else { 39 })
        } {
            0..=3 => return string.insert(place, T::fresh(self)),
            4 | 5 => (place..place, T::word(self)),
            6 => (0..length, T::word(self)),
            7 => (0..length, self.string(Length::ANY)),
            8 => (0..length, other(self)),
            9 => {
                let other = other(self);
                let piece = if self.rng.bool() {
                    0..other.len()
                } else {
                    self.stretch(other.len())
                };
                (
                    if self.rng.bool() {
                        stretch
                    } else {
                        place..place
                    },
                    other[piece].to_vec(),
                )
            }
            10 => {
                let alphabet = Alphabet::any(&mut self.rng);
                (place..place, self.run(alphabet, 1, 6))
            }
            11 => (
                self.run_where(string, |byte| byte.is_ascii_digit()),
                T::of_text(&self.numeral()),
            ),
            12..=16 => return string[at] = T::fresh(self),
            17 => return string[at] = string[self.rng.below(length)],
            18 | 19 => {
                let code: u32 = string[at].into();
                let near = [
                    code + 1,
                    code.wrapping_sub(1),
                    code ^ 0x20,
                    code ^ 1 << self.rng.below(8),
                ];
                return string[at] = T::try_from(self.rng.of(near)).unwrap_or(string[at]);
            }
            20 | 21 => return drop(string.drain(at..=at)),
            22 | 23 => return drop(string.drain(stretch)),
            24 => return string.swap(at, self.rng.below(length)),
            25 | 26 => (
                if self.rng.bool() {
                    place..place
                } else {
                    stretch.end..stretch.end
                },
                string[stretch].to_vec(),
            ),
            27 => {
                let word = T::word(self);
                (at..length.min(at + word.len()), word)
            }
            28 => {
                let field = self.run_where(string, |byte| byte.is_ascii_alphanumeric());
                (
                    field,
                    if self.rng.bool() {
                        T::word(self)
                    } else {
                        other(self)
                    },
                )
            }
            29 => (
                self.run_where(string, |byte| byte.is_ascii_digit()),
                T::of_text(&self.number(70).unsigned_abs().to_string()),
            ),
            30 | 31 => {
                // Another symbol of the same kind keeps a format valid.
                let alphabet = Alphabet::of(string[at].into());
                let inserted = self.rng.one_in(4);
                (
                    at..at + usize::from(!inserted),
                    self.run(alphabet, 1, if inserted { 8 } else { 1 }),
                )
            }
            32 => {
                let (old, new) = (string[at], T::fresh(self));
                return string
                    .iter_mut()
                    .filter(|symbol| **symbol == old)
                    .for_each(|symbol| *symbol = new);
            }
            33 => {
                let delimiter = self.run_where(string, |byte| !byte.is_ascii_alphanumeric());
                let field = self.run_where(string, |byte| byte.is_ascii_alphanumeric());
                let delimiter = if self.rng.bool() {
                    string[delimiter].to_vec()
                } else {
                    vec![T::fresh(self)]
                };
                (field.end..field.end, [&delimiter, &string[field]].concat())
            }
            36 | 37 => {
                // So do many at once, and each such try is a new throw at a checksum.
                let (range, odds) = (
                    if self.rng.bool() { 0..length } else { stretch },
                    self.rng.of([1, 2, 4]),
                );
                let with_letters = self.rng.one_in(3);
                for symbol in &mut string[range] {
                    let alphabet = Alphabet::of((*symbol).into());
                    let is_redrawn = alphabet == Alphabet::Digits
                        || (with_letters && matches!(alphabet, Alphabet::Lower | Alphabet::Upper));
                    if is_redrawn && self.rng.one_in(odds) {
                        *symbol = T::from(alphabet.sample(&mut self.rng) as u8);
                    }
                }
                return;
            }
            38 => {
                // A piece and a later one, each repeated as often, nest deeper and stay balanced.
                let (opening, closing) = match self.rng.bool() {
                    true => (
                        at..at + 1,
                        self.rng
                            .of([at + 1, length - 1, length - 1 - at])
                            .clamp(at + 1, length),
                    ),
                    false => (
                        stretch.clone(),
                        stretch.end + self.rng.below(length - stretch.end),
                    ),
                };
                let closing =
                    closing..length.min(closing + if self.rng.bool() { 1 } else { opening.len() });
                let most = (longest - length) / (opening.len() + closing.len());
                let times = 1 + most.min(if grows {
                    self.long_length() / 2
                } else {
                    1 + self.rng.mostly_small(32)
                });
                let [before, after] =
                    [opening.clone(), closing.clone()].map(|piece| string[piece].repeat(times));
                (
                    opening.start..closing.end,
                    [&before, &string[opening.end..closing.start], &after].concat(),
                )
            }
            34 if grows => {
                let lacking = self.long_length().saturating_sub(length);
                let piece = if self.rng.bool() { at..at + 1 } else { stretch };
                (
                    piece.end..piece.end,
                    string[piece]
                        .iter()
                        .copied()
                        .cycle()
                        .take(lacking)
                        .collect(),
                )
            }
            _ => return string.truncate(at),
        };
        string.splice(range, new);
        string.truncate(longest);
    }
}

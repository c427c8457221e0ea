//! Generates text and bytes. Both are strings of `Symbol`s, so that most code serves for both.

use super::Generator;
use super::alphabet::Alphabet;
use crate::search::random::{RngExt, weighted};
use twinfuzz_value::{Length, TextRule, Value};

weighted! {
    enum StringKind {
        Word: 2,
        SeveralWords: 1,
        Numeral: 1,
        /// Symbols of any alphabets.
        Mixed: 1,
        /// Short fields with one delimiter between them, as most formats have.
        Fields: 2,
        OneAlphabet: 5,
    }
}

weighted! {
    enum ByteKind {
        Edge: 1,
        Number: 1,
        Char: 1,
        Uniform: 2,
    }
}

weighted! {
    /// The ways in which people and other languages write a number.
    enum Notation {
        ExplicitSign: 1,
        LeadingZero: 1,
        Hexadecimal: 1,
        Fraction: 2,
        Exponent: 1,
        Keyword: 1,
        Signed: 3,
        Unsigned: 14,
    }
}

/// Numerals go a little past what a machine word holds.
pub const NUMERAL_BITS: usize = 70;
const NUMBER_KEYWORDS: [&str; 7] = ["inf", "nan", "Infinity", "-0", "true", "null", "None"];
const DICTIONARY_CHAR_ODDS: usize = 3;
/// One word in this many is a match of one of the code's regular expressions.
const PATTERN_ODDS: usize = 4;
/// How many matches of a domain's pattern are drawn in search of one that its other rules allow.
const TRIES_FOR_A_MATCH: usize = 20;
/// A pattern whose texts must be longer than this is always sampled as if long ones were allowed.
const SHORT_MATCH: usize = 8;
// New strings of these two kinds are usually shorter than this.
const USUAL_MIXED_LENGTH: usize = 8;
const USUAL_ONE_ALPHABET_LENGTH: usize = 10;

/// A char or a byte.
pub trait Symbol: Copy + PartialEq + From<u8> + Into<u32> + TryFrom<u32> {
    /// The empty string of such symbols.
    const EMPTY: Value;

    fn fresh(generator: &mut Generator) -> Self;
    /// A string that is likely to mean something to the code, mostly one from the dictionary.
    fn word(generator: &mut Generator) -> Vec<Self>;
    fn of_text(text: &str) -> Vec<Self>;
    /// `None` unless `value` is a string of such symbols.
    fn of_value(value: &Value) -> Option<Vec<Self>>;
}

impl Symbol for char {
    const EMPTY: Value = Value::Text(String::new());

    fn fresh(generator: &mut Generator) -> char {
        let rng = &mut generator.rng;
        match rng.pick_early(&generator.dictionary.chars) {
            Some(&known) if rng.one_in(DICTIONARY_CHAR_ODDS) => known,
            _ => rng.weighted::<Alphabet>().sample(rng),
        }
    }

    fn word(generator: &mut Generator) -> Vec<char> {
        let rng = &mut generator.rng;
        let words = &generator.dictionary.words;
        let word = rng.pick_early(words);
        if let Some(pattern) = rng.pick_early(&generator.dictionary.patterns)
            && rng.one_in(PATTERN_ODDS)
        {
            return Self::of_text(&pattern.sample(rng, generator.allows_long, words));
        }
        match word {
            Some(word) => Self::of_text(word),
            None => vec![Self::fresh(generator)],
        }
    }

    fn of_text(text: &str) -> Vec<char> {
        let mut chars = Vec::with_capacity(text.len());
        chars.extend(text.chars());
        chars
    }

    fn of_value(value: &Value) -> Option<Vec<char>> {
        match value {
            Value::Text(text) => Some(Self::of_text(text)),
            _ => None,
        }
    }
}

impl Symbol for u8 {
    const EMPTY: Value = Value::Bytes(Vec::new());

    fn fresh(generator: &mut Generator) -> u8 {
        match generator.rng.weighted() {
            ByteKind::Edge => generator.rng.of([0, 0, 1, 0x7f, 0x80, 0xff]),
            ByteKind::Number => generator.number(8) as u8,
            ByteKind::Char => char::fresh(generator) as u8,
            ByteKind::Uniform => generator.rng.u8(..),
        }
    }

    fn word(generator: &mut Generator) -> Vec<u8> {
        if let Some(bytes) = generator.rng.pick_early(&generator.dictionary.bytes)
            && generator.rng.one_in(2)
        {
            return bytes.clone();
        }
        if generator.rng.one_in(2) {
            return String::from_iter(char::word(generator)).into_bytes();
        }
        // What is left is a machine integer, in either byte order.
        let width = generator.rng.of([2, 2, 4, 8]);
        let mut bytes = generator.number(8 * width).to_le_bytes()[..width].to_vec();
        if generator.rng.bool() {
            bytes.reverse();
        }
        bytes
    }

    fn of_text(text: &str) -> Vec<u8> {
        text.as_bytes().to_vec()
    }

    fn of_value(value: &Value) -> Option<Vec<u8>> {
        match value {
            Value::Bytes(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }
}

impl Generator {
    /// A text that keeps to `rule`, unless this try found none.
    pub(in crate::search) fn text(&mut self, rule: &TextRule) -> Option<String> {
        let Some(source) = rule.grammar() else {
            return Some(self.string::<char>(rule.length).into_iter().collect());
        };
        let grammar = self.grammars.pattern(source.as_bytes())?;
        let may_be_long = self.allows_long || rule.length.min > SHORT_MATCH;
        (0..TRIES_FOR_A_MATCH)
            .map(|_| grammar.sample(&mut self.rng, may_be_long, &self.dictionary.words))
            .find(|text| rule.contains(text))
    }

    pub(in crate::search) fn string<T: Symbol>(&mut self, length: Length) -> Vec<T> {
        let mut string = match self.rng.weighted() {
            _ if length.max == 1 => vec![T::fresh(self)],
            StringKind::Word => T::word(self),
            StringKind::SeveralWords => (0..self.several()).flat_map(|_| T::word(self)).collect(),
            StringKind::Numeral => T::of_text(&self.numeral()),
            StringKind::Mixed => (0..self.length(USUAL_MIXED_LENGTH))
                .map(|_| T::fresh(self))
                .collect(),
            StringKind::Fields => {
                let delimiter = T::fresh(self);
                let alphabet = self.rng.of([Alphabet::Digits, Alphabet::Few]);
                let fields: Vec<Vec<T>> = (0..self.several())
                    .map(|_| self.symbols(alphabet, 1, 3))
                    .collect();
                fields.join(&delimiter)
            }
            StringKind::OneAlphabet => {
                let alphabet = self.rng.weighted();
                let count = self.length(USUAL_ONE_ALPHABET_LENGTH);
                self.symbols(alphabet, count, count)
            }
        };
        self.fit_length(&mut string, length);
        string
    }

    /// Two, three or four.
    fn several(&mut self) -> usize {
        2 + self.rng.below(3)
    }

    /// From `least` to `most` chars of one alphabet.
    pub(in crate::search) fn symbols<T: Symbol>(
        &mut self,
        alphabet: Alphabet,
        least: usize,
        most: usize,
    ) -> Vec<T> {
        let count = least + self.rng.below(most - least + 1);
        let mut text = String::with_capacity(count);
        text.extend((0..count).map(|_| alphabet.sample(&mut self.rng)));
        T::of_text(&text)
    }

    pub(in crate::search) fn numeral(&mut self) -> String {
        let number = self.number(NUMERAL_BITS);
        match self.rng.weighted() {
            Notation::ExplicitSign => format!("{number:+}"),
            Notation::LeadingZero => format!("0{}", number.unsigned_abs()),
            Notation::Hexadecimal => format!("{:#x}", number.unsigned_abs()),
            Notation::Fraction => format!("{}.{}", self.number(10), self.number(10).unsigned_abs()),
            Notation::Exponent => format!("{}e{}", self.number(4), self.number(9)),
            Notation::Keyword => self.rng.of(NUMBER_KEYWORDS).to_owned(),
            Notation::Signed => number.to_string(),
            Notation::Unsigned => number.unsigned_abs().to_string(),
        }
    }

    /// Cuts `string`, or pads it with symbols of its own, to a length that is allowed.
    pub(in crate::search) fn fit_length<T: Symbol>(&mut self, string: &mut Vec<T>, length: Length) {
        string.truncate(length.max);
        while string.len() < length.min {
            let own = self.rng.pick(string).copied();
            string.push(own.unwrap_or_else(|| T::fresh(self)));
        }
    }
}

//! The numbers, words and patterns that the code under test cares about.
//!
//! The dictionary starts with the constants mined from both sides' source, and learns more from the
//! operands that the sides compare at run time.

use super::grammar::Grammar;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use twinfuzz_value::Value;
use twinfuzz_wire::operands::{Operands, Relation};

/// The most entries of each kind.
const MAX_ENTRIES: usize = 1024;
const LONGEST_WORD: usize = 80;
/// A word of at most this many bytes may be a set of chars.
const LONGEST_CHAR_SET: usize = 4;
/// What one comparison may teach. One with more different operands computes them, so they are no
/// constants. Numbers cost more than strings, since they are computed more often.
const BUDGET_PER_SITE: u8 = 12;
const STRING_COST: u8 = 1;
const NUMBER_COST: u8 = 4;

#[derive(Clone, Default)]
pub struct Dictionary {
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    pub words: Vec<String>,
    pub bytes: Vec<Vec<u8>>,
    pub chars: Vec<char>,
    pub patterns: Vec<Grammar>,
    /// How many of `integers` were written in the code, rather than seen at run time.
    written_integers: usize,
    /// Where each pattern's source is in `patterns`, if it could be read.
    sources: FxHashMap<Vec<u8>, Option<usize>>,
    /// The hashes of all that was ever added.
    known: FxHashSet<u64>,
    /// How much of its budget each comparison has used.
    learned: FxHashMap<u64, u8>,
}

impl Dictionary {
    pub fn new<'a>(
        constants: impl Iterator<Item = &'a Value>,
        patterns: impl Iterator<Item = &'a String>,
    ) -> Self {
        let mut dictionary = Self::default();
        for constant in constants {
            dictionary.add(constant);
        }
        dictionary.written_integers = dictionary.integers.len();
        for source in patterns {
            dictionary.pattern(source.as_bytes());
        }
        dictionary
    }

    /// The integers that the code names.
    pub fn written(&self) -> &[i128] {
        &self.integers[..self.written_integers]
    }

    /// Whether the code names this number or one beside it.
    pub fn is_written(&self, number: i128) -> bool {
        self.written()
            .iter()
            .any(|written| written.abs_diff(number) <= 1)
    }

    /// The grammar of a regular expression, which is added if it is new. `None` if it is
    /// unreadable.
    pub fn pattern(&mut self, source: &[u8]) -> Option<&Grammar> {
        if !self.sources.contains_key(source) && self.sources.len() < MAX_ENTRIES {
            let grammar = str::from_utf8(source).ok().and_then(Grammar::parse);
            self.sources.insert(
                source.to_vec(),
                grammar.is_some().then_some(self.patterns.len()),
            );
            self.patterns.extend(grammar);
        }
        self.patterns.get((*self.sources.get(source)?)?)
    }

    /// A text that the regular expression matches, if that can be read.
    pub fn sample_of(
        &mut self,
        source: &[u8],
        rng: &mut fastrand::Rng,
        may_be_long: bool,
    ) -> Option<String> {
        self.pattern(source)?;
        Some(self.patterns[self.sources[source]?].sample(rng, may_be_long, &self.words))
    }

    /// Keeps what a comparison sought, unless it came from the input.
    pub fn learn(
        &mut self,
        site: u64,
        operands: Operands<'_>,
        from_input: impl Fn(&Value) -> bool,
    ) {
        if self
            .learned
            .get(&site)
            .is_some_and(|&count| count >= BUDGET_PER_SITE)
        {
            return;
        }
        let string = |bytes: &[u8]| {
            str::from_utf8(bytes)
                .map_or_else(|_| Value::Bytes(bytes.into()), |it| Value::Text(it.into()))
        };
        let (values, cost) = match operands {
            Operands::Strings {
                right,
                relation: Relation::Pattern,
                ..
            } => {
                self.pattern(right);
                return;
            }
            Operands::Strings { left, right, .. } => ([string(left), string(right)], STRING_COST),
            Operands::Integers {
                left,
                right,
                width: 0,
            } => ([left, right].map(Value::Int), NUMBER_COST),
            // Machine code compares addresses and capacities too.
            Operands::Integers { .. } => return,
            Operands::Floats { left, right } => ([left, right].map(Value::Float), NUMBER_COST),
        };
        for value in values.iter().filter(|value| !from_input(value)) {
            if self.add(value) {
                *self.learned.entry(site).or_default() += cost;
            }
        }
    }

    /// Returns whether the constant is new.
    fn add(&mut self, constant: &Value) -> bool {
        fn keep<T>(list: &mut Vec<T>, item: T) {
            if list.len() < MAX_ENTRIES {
                list.push(item);
            }
        }
        if !self
            .known
            .insert(rustc_hash::FxBuildHasher.hash_one(constant))
        {
            return false;
        }
        match constant {
            Value::Int(number) => keep(&mut self.integers, *number),
            Value::Float(number) => keep(&mut self.floats, *number),
            Value::Bytes(bytes) if bytes.len() <= LONGEST_WORD => {
                keep(&mut self.bytes, bytes.clone())
            }
            Value::Text(text) if (1..=LONGEST_WORD).contains(&text.len()) => {
                keep(&mut self.words, text.clone());
                // The punctuation in a longer word may be delimiters.
                for c in text
                    .chars()
                    .filter(|c| text.len() <= LONGEST_CHAR_SET || !c.is_ascii_alphanumeric())
                {
                    if !self.chars.contains(&c) {
                        keep(&mut self.chars, c);
                    }
                }
            }
            _ => {}
        }
        true
    }
}

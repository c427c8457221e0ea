//! The mutators that take a string for tokens of some format, which they know only by example.
//!
//! A token is a run of letters, a run of digits, or any other symbol. The corpus holds accepted
//! inputs for every branch of a parser, so a run of their tokens is a phrase of the format. It is
//! likely to be accepted wherever the tokens on either side of it are of the same kinds.

use super::Havoc;
use crate::search::generate::Symbol;
use crate::search::random::RngExt;
use std::ops::Range;

/// The kinds of all letters, of all digits, and of what lies beyond either end of a string. Any
/// other symbol is its own kind.
const LETTER: u32 = b'a' as u32;
const DIGIT: u32 = b'0' as u32;
const END: u32 = u32::MAX;
const BRACKETS: [[u8; 2]; 4] = [*b"()", *b"[]", *b"{}", *b"<>"];
/// `nest` repeats a bracket with fewer tokens than this after it, such as the key of a table.
const MOST_HEAD_TOKENS: usize = 6;
/// It adds at most this many levels, unless it was chosen for growth.
const MOST_LEVELS: usize = 32;
/// One phrase in this many comes from the input that is mutated.
const OWN_PHRASE_ODDS: usize = 3;

/// The kind of the symbol at `at`, which may be past the end.
fn kind<T: Symbol>(string: &[T], at: usize) -> u32 {
    match string.get(at).map(|&symbol| symbol.into()) {
        Some(0x30..=0x39) => DIGIT,
        Some(0x41..=0x5a | 0x61..=0x7a) => LETTER,
        other => other.unwrap_or(END),
    }
}

fn kind_before<T: Symbol>(string: &[T], at: usize) -> u32 {
    at.checked_sub(1).map_or(END, |last| kind(string, last))
}

/// Where each token starts, and then where the string ends.
fn boundaries<T: Symbol>(string: &[T]) -> Vec<usize> {
    let is_inside_a_token = |at| {
        let next = kind(string, at);
        matches!(next, LETTER | DIGIT) && next == kind_before(string, at)
    };
    (0..=string.len())
        .filter(|&at| !is_inside_a_token(at))
        .collect()
}

/// Each opening bracket with the one that closes it, by their indices.
fn bracket_pairs<T: Symbol>(string: &[T]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for [opening, closing] in BRACKETS.map(|pair| pair.map(T::from)) {
        let mut open = Vec::new();
        for (at, &symbol) in string.iter().enumerate() {
            if symbol == opening {
                open.push(at);
            } else if symbol == closing {
                pairs.extend(open.pop().map(|start| (start, at)));
            }
        }
    }
    pairs
}

/// What a mutator here wants in place of a range of the string.
type Edit<T> = (Range<usize>, Vec<T>);

impl Havoc<'_> {
    /// Puts a phrase of another string between tokens like those that it stood between.
    pub(super) fn recombine<T: Symbol>(&mut self, string: &[T]) -> Edit<T> {
        let donor: Vec<T> = if self.rng().one_in(OWN_PHRASE_ODDS) {
            self.other_string()
        } else {
            self.string_within(self.sources.other)
        };
        let phrase = self.phrase(&boundaries(&donor));
        let own = boundaries(string);
        let follows_alike = |at| kind_before(string, at) == kind_before(&donor, phrase.start);
        let first = self.boundary_where(&own, follows_alike);
        let start = first.unwrap_or_else(|| own[self.rng().below(own.len())]);
        let precedes_alike = |at| at >= start && kind(string, at) == kind(&donor, phrase.end);
        let end = match self.rng().below(3) {
            0 => None,
            1 => own.iter().copied().find(|&at| precedes_alike(at)),
            _ => self.boundary_where(&own, precedes_alike),
        };
        (start..end.unwrap_or(start), donor[phrase].to_vec())
    }

    /// Makes the string begin as another argument does, once past the signs before the first word
    /// or number of each. From `>=1.2` and `3.4-b` come `>=3.2`, `>=3.4`, `>=3.4-b` and `>=3`.
    pub(super) fn relate<T: Symbol>(&mut self, string: &[T]) -> Edit<T> {
        let from_first_field = |string: &[T]| {
            let mut all = boundaries(string);
            let is_field = |&at: &usize| matches!(kind(string, at), LETTER | DIGIT | END);
            all.split_off(all.iter().position(is_field).unwrap_or_default())
        };
        let mut donor: Vec<T> = self.string_within(self.sources.parent);
        if donor == string {
            donor = self.other_string();
        }
        let (own, theirs) = (from_first_field(string), from_first_field(&donor));
        let rng = self.rng();
        let taken = (1 + rng.below(theirs.len())).min(theirs.len() - 1);
        let any = rng.below(own.len());
        let replaced = rng.of([taken, own.len(), any]).min(own.len() - 1);
        let shared = donor[theirs[0]..theirs[taken]].to_vec();
        (own[0]..own[replaced], shared)
    }

    /// Turns `{a={}}` into `{a={a={}}}`, or puts a phrase in new brackets. `room` is how many
    /// symbols the string may grow by.
    pub(super) fn nest<T: Symbol>(&mut self, string: &[T], room: usize, grows: bool) -> Edit<T> {
        let mut own = boundaries(string);
        let pair = self.rng().pick(&bracket_pairs(string)).copied();
        let (inner, head, tail) = match pair {
            Some((opening, closing)) if self.rng().below(4) > 0 => {
                own.retain(|&at| opening < at && at <= closing);
                let rng = self.rng();
                let tokens = if rng.bool() { 1 } else { MOST_HEAD_TOKENS };
                let start = own[rng.below(own.len().min(tokens))];
                let head = string[opening..start].to_vec();
                (start..closing, head, string[closing])
            }
            _ => {
                let [opening, closing] = self.rng().of(BRACKETS).map(T::from);
                (self.phrase(&own), vec![opening], closing)
            }
        };
        let levels = if grows {
            self.generator.long_length() / 2
        } else {
            1 + self.rng().mostly_small(MOST_LEVELS)
        };
        let levels = levels.min(room / (head.len() + 1));
        let mut nested = head.repeat(levels);
        nested.extend_from_slice(&string[inner.clone()]);
        nested.extend(std::iter::repeat_n(tail, levels));
        (inner, nested)
    }

    /// A run of tokens, which is usually short.
    fn phrase(&mut self, boundaries: &[usize]) -> Range<usize> {
        let tokens = self.rng().subrange(boundaries.len() - 1);
        boundaries[tokens.start]..boundaries[tokens.end]
    }

    fn boundary_where(&mut self, all: &[usize], fits: impl Fn(usize) -> bool) -> Option<usize> {
        let mut fitting = all.iter().copied().filter(|&at| fits(at));
        let count = fitting.clone().count();
        fitting.nth(self.rng().below(count))
    }

    /// A random string of `input`, or else a new one.
    fn string_within<T: Symbol>(&mut self, input: &twinfuzz_value::Value) -> Vec<T> {
        let found = self.find_splice_in(input, &T::EMPTY).and_then(T::of_value);
        found.unwrap_or_else(|| self.other_string())
    }
}

#[cfg(test)]
mod tests {
    use crate::search::mutators::{SpliceSources, havoc};
    use crate::search::testing::{domain_of, generator, input_of};
    use serde_json::json;

    /// How many of 20,000 children of `parent` are `wanted`.
    fn count(parent: &[&str], other: &[&str], wanted: &[&str]) -> usize {
        let domain = domain_of(&vec![json!({"kind": "text"}); parent.len()]);
        let [parent, other, wanted] = [parent, other, wanted]
            .map(|texts| input_of(&domain, &Vec::from_iter(texts.iter().map(|it| json!(it)))));
        let mut generator = generator(&domain);
        generator.allows_long = false;
        let mut child = parent.clone();
        let is_wanted = |_: &usize| {
            let sources = SpliceSources::new(&parent, &other);
            havoc(&mut generator, &domain, sources, &mut child);
            child == wanted
        };
        (0..20_000).filter(is_wanted).count()
    }

    #[test]
    fn a_phrase_moves_to_a_place_like_its_own() {
        assert!(count(&["let x:=70;"], &["to:=f(9);"], &["let x:=f(9);"]) >= 2);
    }

    #[test]
    fn one_argument_takes_its_start_from_another() {
        let parent = ["@/usr/lib/*", "/opt/share/doc"];
        assert!(count(&parent, &parent, &["@/opt/share/*", parent[1]]) >= 5);
    }

    #[test]
    fn a_bracket_is_repeated_with_what_follows_it() {
        let parent = ["x (f 1) y"];
        assert!(count(&parent, &parent, &["x (f (f (f 1))) y"]) >= 1);
    }
}

//! What names tell: which integers are lengths, and what the other side calls an enumerator.

use crate::types::Kind;
use std::collections::BTreeSet;
use twinfuzz_value::{Shape, Signature, same_name};

const LENGTH_WORDS: [&str; 16] = [
    "n", "len", "length", "count", "cnt", "size", "sz", "num", "cap", "capacity", "argc", "nmemb",
    "nb", "bytes", "l", "max",
];
/// The endings of such names as `buflen`.
const LENGTH_ENDINGS: [&str; 5] = ["len", "length", "size", "count", "bytes"];
/// What follows `n` in such names as `nitems`.
const COUNTED_THINGS: [&str; 7] = ["items", "elem", "val", "char", "words", "samples", "points"];
const OUTPUT_STARTS: [&str; 5] = ["out", "dst", "dest", "res", "ret"];

/// The words of a name in snake case or camel case, each with its offset.
fn words(name: &str) -> Vec<(usize, String)> {
    let mut words: Vec<(usize, String)> = Vec::new();
    let mut before = '_';
    for (at, letter) in name.char_indices() {
        if letter != '_' && (before == '_' || (before.is_lowercase() && letter.is_uppercase())) {
            words.push((at, String::new()));
        }
        if let Some((_, word)) = words.last_mut().filter(|_| letter != '_') {
            word.push(letter.to_ascii_lowercase());
        }
        before = letter;
    }
    words
}

/// Whether a parameter or field is an integer that is named like a length.
pub fn is_length(name: &str, kind: &Kind<'_>) -> bool {
    let words = words(name);
    let is_length_word = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let counted = word.strip_prefix('n').unwrap_or_default();
        // These two are lengths only by themselves, or `max_value` would be one.
        LENGTH_WORDS.contains(&word) && (words.len() == 1 || !matches!(word, "max" | "l"))
            || LENGTH_ENDINGS.iter().any(|it| word.ends_with(it)) && !word.ends_with("account")
            || COUNTED_THINGS.iter().any(|it| counted.starts_with(it))
    };
    matches!(kind, Kind::Integer { .. }) && words.iter().any(|(_, word)| is_length_word(word))
}

pub fn is_output(name: &str) -> bool {
    let is_output_word = |word: &str| OUTPUT_STARTS.iter().any(|it| word.starts_with(it));
    words(name).iter().any(|(_, word)| is_output_word(word))
}

/// The other side's names. Outcomes that use them can have the very same bytes.
pub struct Names {
    variants: BTreeSet<String>,
    records: Vec<String>,
    has_partner: bool,
}

impl Names {
    pub fn of(partner: Option<&Signature>) -> Self {
        let mut names = Self {
            variants: BTreeSet::new(),
            records: Vec::new(),
            has_partner: partner.is_some(),
        };
        if let Some(partner) = partner {
            let values = partner
                .enum_values
                .iter()
                .chain(&partner.counted_enum_values);
            names.variants.extend(values.map(|(name, _)| name.clone()));
            let errors = partner
                .errors
                .iter()
                .map(|it| it.strip_suffix("Error").unwrap_or(it));
            names.variants.extend(errors.map(str::to_owned));
            for parameter in &partner.parameters {
                if let Shape::Enum(shape) = parameter.shape.resolved() {
                    names
                        .variants
                        .extend(shape.variants.iter().map(|it| it.name.to_string()));
                }
            }
            names
                .records
                .extend(partner.declarations.iter().map(|it| it.name.clone()));
        }
        names
    }

    pub fn has_variant(&self, name: &str) -> bool {
        self.variants.contains(name)
    }

    pub fn of_record(&self, name: &str) -> String {
        let bare = name.strip_suffix("_t").unwrap_or(name);
        let theirs = self.records.iter().find(|it| same_name(it, bare));
        theirs.map_or(name, |it| it).to_owned()
    }

    /// C has no scopes for enumerators, so `COLOR_RED` stands for `Red`. Each gets the other side's
    /// name for its longest ending, or else loses the words that all of them start with.
    pub fn of_enumerators(&self, enumerators: &[&str]) -> Vec<String> {
        if !self.has_partner {
            return enumerators.iter().map(|&it| it.to_owned()).collect();
        }
        let all: Vec<_> = enumerators.iter().map(|it| words(it)).collect();
        let is_shared = |&at: &usize| {
            all.iter()
                .all(|it| it.len() > at + 1 && it[at].1 == all[0][at].1)
        };
        let shared = (0..all.first().map_or(0, Vec::len))
            .take_while(is_shared)
            .count();
        let ending = |at: usize, dropped: usize| Some(&enumerators[at][all[at].get(dropped)?.0..]);
        let mut names = vec![None; all.len()];
        for dropped in 0..all.iter().map(Vec::len).max().unwrap_or(0) {
            for at in 0..names.len() {
                let is_it =
                    |known: &&String| ending(at, dropped).is_some_and(|it| same_name(it, known));
                let known = self.variants.iter().find(is_it);
                if names[at].is_none() && !names.contains(&known) {
                    names[at] = known;
                }
            }
        }
        let name = |at: usize| {
            names[at]
                .map(|it| &**it)
                .or(ending(at, shared))
                .unwrap_or(enumerators[at])
        };
        (0..all.len()).map(|at| name(at).to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_known_by_their_names() {
        let kind = Kind::Integer {
            bits: 32,
            is_signed: true,
        };
        for name in [
            "n", "len1", "buflen", "out_size", "numItems", "nbytes", "n_rows", "nelems",
        ] {
            assert!(is_length(name, &kind), "{name}");
        }
        for name in ["needle", "max_value", "seed", "index", "width"] {
            assert!(!is_length(name, &kind), "{name}");
        }
    }

    #[test]
    fn an_enumerator_gets_the_other_sides_name_once() {
        let names = Names {
            variants: ["Red".to_owned()].into(),
            records: Vec::new(),
            has_partner: true,
        };
        let found = names.of_enumerators(&["COLOR_DARK_RED", "COLOR_RED", "COLOR_BLUE"]);
        assert_eq!(found, ["DARK_RED", "Red", "BLUE"]);
    }
}

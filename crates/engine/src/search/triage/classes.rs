//! Classes of chars that can stand for each other in a cause.
//!
//! Unicode is too large to try, so its chars are sorted into a few dozen kinds by what code tends
//! to ask about them. A few samples stand for each kind. Each char of ASCII is a kind of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Past this plane, Unicode has no new kind of char.
const LAST_SAMPLED: char = '\u{1ffff}';

/// The broadest groups of chars. A mistake seldom spans two, unless it spans them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Blank,
    Digit,
    Letter,
    Symbol,
}

impl Category {
    pub fn of(c: char) -> Self {
        match c {
            _ if c.is_whitespace() || c.is_control() => Self::Blank,
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() => Self::Letter,
            _ => Self::Symbol,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Ascii(char),
    /// It has its length in UTF-8, and the answers to the questions in `Kind::of`.
    Other(Category, usize, [bool; 4]),
}

impl Kind {
    fn of(c: char) -> Self {
        if c.is_ascii() {
            return Self::Ascii(c);
        }
        let expands = c.to_uppercase().len() + c.to_lowercase().len() > 2;
        let answers = [
            c.is_whitespace(),
            c.is_uppercase(),
            c.is_lowercase(),
            expands,
        ];
        Self::Other(Category::of(c), c.len_utf8(), answers)
    }
}

/// Whether ordinary text lacks this char, so that a cause that needs it is about that char.
pub fn is_rare(c: char) -> bool {
    !c.is_ascii_graphic() && !" \t\n\r".contains(c)
}

/// The chars to try in place of `own`: all of ASCII, and for any but a visible char of it also
/// three of each other kind.
pub fn samples(own: char) -> Vec<char> {
    static OTHERS: LazyLock<Vec<char>> = LazyLock::new(|| {
        let mut kinds = BTreeMap::<Kind, Vec<char>>::new();
        for c in '\u{80}'..=LAST_SAMPLED {
            kinds.entry(Kind::of(c)).or_default().push(c);
        }
        let spread = |all: Vec<char>| [0, all.len() / 3, all.len() * 2 / 3].map(|at| all[at]);
        kinds.into_values().flat_map(spread).collect()
    });
    let others = if own.is_ascii_graphic() {
        &[][..]
    } else {
        &OTHERS
    };
    ('\0'..='\x7f').chain(others.iter().copied()).collect()
}

#[derive(Clone)]
pub struct CharClass {
    /// The char of the minimal input. It is a member even if the others of its kind are not.
    pub own: char,
    kinds: BTreeSet<Kind>,
    /// Most chars outside ASCII are members.
    pub is_broad: bool,
}

impl CharClass {
    /// `tried` says of each sample whether it did as `own` does.
    pub fn new(own: char, tried: &[(char, bool)]) -> Self {
        let mut votes = BTreeMap::<Kind, i32>::new();
        let others = tried.iter().filter(|(c, _)| !c.is_ascii());
        let alike = others.clone().filter(|(_, is_alike)| *is_alike).count();
        let is_broad = 2 * alike > others.count();
        for &(c, is_alike) in tried {
            // Where a parser stops at any char, white space and digits still have two causes.
            if is_broad || own.is_ascii_graphic() || Category::of(c) == Category::of(own) {
                *votes.entry(Kind::of(c)).or_default() += if is_alike { 1 } else { -1 };
            }
        }
        votes.retain(|_, sum| *sum > 0);
        let kinds = votes.into_keys().collect();
        Self {
            own,
            kinds,
            is_broad,
        }
    }

    pub fn contains(&self, c: char) -> bool {
        c == self.own || self.kinds.contains(&Kind::of(c))
    }

    /// Whether the two have most of their members in common.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.kinds.intersection(&other.kinds).count();
        self.own == other.own || 2 * shared > self.kinds.len().max(other.kinds.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class(own: char, shows: impl Fn(char) -> bool) -> CharClass {
        let tried = Vec::from_iter(samples(own).into_iter().map(|c| (c, shows(c))));
        CharClass::new(own, &tried)
    }

    #[test]
    fn a_class_spans_categories_only_if_most_chars_are_in_it() {
        let some = |c: char| c.is_whitespace() || c.is_numeric();
        let spaces = class('\u{85}', some);
        assert!(spaces.contains('\u{2007}') && spaces.contains('\x0b') && !spaces.contains('٣'));
        assert!(spaces.is_like(&class('\u{3000}', some)));
        assert!(!spaces.is_like(&class('٣', some)));
        assert!(class('\u{80}', |c| !c.is_ascii()).contains('٣'));
        assert!(!class('Σ', |c| c == 'Σ').contains('Π'));
    }
}

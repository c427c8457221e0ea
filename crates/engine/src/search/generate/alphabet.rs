//! The families of chars that text is made of, with a bias to those on which languages disagree.

use super::grammar::member;
use crate::search::random::{RngExt, weighted};
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use std::sync::LazyLock;

/// One Unicode char in this many is one of `ODD`.
const ODD_ODDS: usize = 4;

/// Chars whose case mappings change length or depend on context, and the ends of the ranges of
/// UTF-8 and UTF-16.
const ODD: [char; 24] = [
    'ß',
    'İ',
    'ı',
    'ſ',
    '\u{212a}',
    'Σ',
    'ς',
    'ŉ',
    'ﬁ',
    'µ',
    'ÿ',
    'é',
    '\u{80}',
    '\u{a0}',
    '\u{100}',
    '\u{7ff}',
    '\u{800}',
    '\u{d7ff}',
    '\u{e000}',
    '\u{feff}',
    '\u{fffd}',
    '\u{ffff}',
    '\u{10000}',
    '\u{10ffff}',
];

/// The classes that other Unicode chars come from, each as likely as another.
static CLASSES: LazyLock<Vec<ClassUnicode>> = LazyLock::new(|| {
    let sources = [
        r"\p{White_Space}",
        r"\p{Nd}",
        r"[\p{No}\p{Nl}]",
        r"\p{Lt}",
        r"\p{Lu}",
        r"\p{Ll}",
        r"\p{Mn}",
        r"\p{Cf}",
        r"[\x{80}-\x{ff}]",
        r"[\x{a1}-\x{24f}]",
        r"[\x{370}-\x{4ff}]",
        r"[\x{3041}-\x{30ff}\x{4e00}-\x{9fff}\x{ff01}-\x{ff5e}]",
        r"\p{Emoji_Presentation}",
        r"[^\x00-\x7f]",
    ];
    let class = |source| match regex_syntax::parse(source).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        _ => None,
    };
    sources.into_iter().filter_map(class).collect()
});

weighted! {
    /// A family of chars. A text that keeps to one passes checks that a mixture would fail.
    pub enum Alphabet {
        /// Three letters, so that repeats are likely.
        Few: 2,
        Lower: 1,
        Upper: 1,
        Digits: 2,
        /// A few letters and digits, with spaces between them.
        Words: 2,
        Printable: 2,
        Punctuation: 2,
        Spaces: 1,
        Ascii: 1,
        Unicode: 2,
    }
}

impl Alphabet {
    /// The narrowest alphabet that holds the char with this code.
    pub fn of(code: u32) -> Self {
        match u8::try_from(code) {
            Ok(b'0'..=b'9') => Self::Digits,
            Ok(b'a'..=b'z') => Self::Lower,
            Ok(b'A'..=b'Z') => Self::Upper,
            Ok(0..=b' ') => Self::Spaces,
            Ok(0..0x80) => Self::Punctuation,
            _ => Self::Unicode,
        }
    }

    pub fn sample(self, rng: &mut Rng) -> char {
        let mut among = |chars: &[u8]| char::from(chars[rng.below(chars.len())]);
        match self {
            Self::Few => among(b"aabbc"),
            Self::Lower => rng.lowercase(),
            Self::Upper => rng.uppercase(),
            Self::Digits => among(b"000111234567899"),
            Self::Words => among(b"aaabbceA01   "),
            Self::Printable => rng.u8(b' '..=b'~').into(),
            Self::Punctuation => among(br##" !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~ +-._"##),
            Self::Spaces => among(b"  \n\n\t\r\x0b\x0c\0"),
            Self::Ascii => rng.u8(..0x80).into(),
            Self::Unicode if rng.one_in(ODD_ODDS) => rng.of(ODD),
            Self::Unicode => rng
                .pick(&CLASSES)
                .and_then(|class| member(class, rng, false))
                .unwrap_or('é'),
        }
    }
}

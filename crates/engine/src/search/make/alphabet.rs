//! The chars on which languages tend to disagree.

use super::Dice;
use super::grammar::member;
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use std::sync::LazyLock;

/// Chars whose case mappings change length or depend on context, and the ends of the UTF-8 and UTF-16 ranges.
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

/// A family of chars. A text that keeps to one passes checks that a mixture would fail.
#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Few,
    Lower,
    Upper,
    Digits,
    Words,
    Printable,
    Punctuation,
    Spaces,
    Ascii,
    Unicode,
}

impl Alphabet {
    pub fn any(rng: &mut Rng) -> Self {
        use Alphabet::*;
        rng.of([
            Few,
            Few,
            Lower,
            Upper,
            Digits,
            Digits,
            Words,
            Words,
            Printable,
            Printable,
            Punctuation,
            Punctuation,
            Spaces,
            Ascii,
            Unicode,
            Unicode,
        ])
    }

    /// The narrowest that holds the char with this code.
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
            Self::Unicode if rng.one_in(4) => rng.of(ODD),
            Self::Unicode => rng
                .pick(&CLASSES)
                .and_then(|class| member(class, rng, false))
                .unwrap_or('é'),
        }
    }
}

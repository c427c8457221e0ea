//! The families of chars that text is made of, with a bias to those on which languages disagree.

use super::unicode::rare_char;
use crate::search::random::{RngExt, weighted};
use fastrand::Rng;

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
            Self::Unicode => rare_char(rng),
        }
    }
}

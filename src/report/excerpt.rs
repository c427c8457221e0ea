//! Values as text, cut to a readable size around the part that matters.

use super::text::{cut, distinct, grouped, head, tail};
use serde::Serialize;
use std::io::{self, Write};
use std::ops::Range;
use twinfuzz_value::Value;

/// A shorter run of characters is not worth the words that say it was left out.
const LEAST_LEFT_OUT: usize = 21;

/// JSON on one line, with a space after each comma and colon.
struct Spaced;

impl serde_json::ser::Formatter for Spaced {
    fn begin_array_value<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        writer.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(writer, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }
}

/// A value as reports spell it: JSON on one line, with what would not show escaped.
pub fn json(value: &Value) -> String {
    let mut bytes = Vec::new();
    value
        .serialize(&mut serde_json::Serializer::with_formatter(
            &mut bytes, Spaced,
        ))
        .expect("every value has JSON");
    distinct(&String::from_utf8_lossy(&bytes))
}

/// A value's text in three pieces, of which the middle one is highlighted.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Excerpt {
    pub fn unmarked(text: &str, most: usize) -> Self {
        Self {
            before: cut(text, most),
            ..Self::default()
        }
    }

    /// About `most` characters of `text`, from around `mark`.
    pub fn around(text: &str, mark: Range<usize>, most: usize) -> Self {
        let before = &text[..mark.start];
        let after = &text[mark.end..];
        // In a text that is too long, each of the three pieces gets an equal share.
        let room = if text.chars().count() <= most {
            most
        } else {
            most / 3
        };
        let excess = |piece: &str| piece.chars().count().saturating_sub(room);
        Self {
            before: match excess(before) {
                ..LEAST_LEFT_OUT => before.into(),
                excess => format!("…{} characters… {}", grouped(excess), tail(before, room)),
            },
            marked: cut(&text[mark], room),
            after: match excess(after) {
                ..LEAST_LEFT_OUT => after.into(),
                excess => format!(
                    "{} …{} more characters…",
                    head(after, room),
                    grouped(excess)
                ),
            },
        }
    }
}

/// The characters of JSON text, each escape as one.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let length = if rest.starts_with("\\u") {
            r"\u0000".len()
        } else if rest.starts_with('\\') {
            r"\n".len()
        } else {
            1
        };
        let symbol = head(rest, length);
        rest = &rest[symbol.len()..];
        Some(symbol).filter(|symbol| !symbol.is_empty())
    })
}

/// The bytes of each JSON text between the start and the end that the two share. For `"abc"` and
/// `"aXYc"`, these are `b` and `XY`.
pub fn unshared(texts: [&str; 2]) -> [Range<usize>; 2] {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len())
            .sum()
    }
    let start = shared(symbols(texts[0]).zip(symbols(texts[1])));
    let [a, b] = texts.map(|text| {
        symbols(&text[start..])
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
    });
    let end = shared(a.zip(b));
    texts.map(|text| start..text.len() - end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_is_marked_whole() {
        assert_eq!(unshared([r#""é\u0001z""#, r#""é\u0002z""#]), [3..9, 3..9]);
        assert_eq!(unshared([r#""aa""#, r#""aaa""#]), [3..3, 3..4]);
    }

    #[test]
    fn a_long_text_is_cut_around_its_mark() {
        let excerpt = Excerpt::around(
            &format!("{}X{}", "a".repeat(2003), "b".repeat(503)),
            2003..2004,
            9,
        );
        let parts = [excerpt.before, excerpt.marked, excerpt.after];
        assert_eq!(
            parts,
            ["…2,000 characters… aaa", "X", "bbb …500 more characters…"]
        );
    }
}

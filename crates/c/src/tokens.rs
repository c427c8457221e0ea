//! Splits C into tokens. The compiler says what code means; this only finds where its tokens are.

use std::ops::Range;

const PUNCTUATORS: [&str; 25] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##", "::", ".*",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// No other token is before it on its line, where a backslash joins two lines.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub fn is_word(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_ascii_digit()) && text.bytes().all(is_in_word)
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The tokens of `text` from the byte `start` on, without comments.
pub fn from(text: &str, start: usize) -> impl Iterator<Item = Token<'_>> {
    let mut at = start;
    let mut starts_line = true;
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(at..).filter(|rest| !rest.is_empty())?;
            let blank = blank_length(rest);
            if blank == 0 {
                let token = Token {
                    text: &rest[..token_length(rest)],
                    start: at,
                    starts_line: std::mem::take(&mut starts_line),
                };
                at += token.text.len();
                return Some(token);
            }
            starts_line |= rest.starts_with('\n');
            at += blank;
        }
    })
}

pub fn within<'a>(text: &'a str, span: &Range<usize>) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let end = span.end;
    from(text, span.start).take_while(move |token| token.start < end)
}

/// The code at `span` on one line.
pub fn joined(text: &str, span: &Range<usize>) -> String {
    let mut line = String::new();
    let mut end = span.start;
    for token in within(text, span) {
        if token.start > end && !line.is_empty() {
            line.push(' ');
        }
        // A backslash may continue a literal on the next line.
        line.push_str(&token.text.replace("\\\r\n", "").replace("\\\n", ""));
        end = token.span().end;
    }
    line
}

/// How a token changes the depth of brackets.
pub fn nesting(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The end of the parentheses that follow the byte `start`, if there are any.
pub fn end_of_arguments(text: &str, start: usize) -> Option<usize> {
    let mut tokens = from(text, start);
    tokens.next().filter(|token| token.text == "(")?;
    let mut depth = 1;
    let last = tokens.find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    Some(last?.span().end)
}

/// The length of the space, comment or joint of two lines that `rest` starts with.
fn blank_length(rest: &str) -> usize {
    if let Some(comment) = rest.strip_prefix("/*") {
        return comment.find("*/").map_or(rest.len(), |end| end + 4);
    }
    if rest.starts_with("//") {
        let mut breaks = rest.match_indices('\n').map(|(at, _)| at);
        let end = breaks.find(|&at| !rest[..at].trim_end_matches('\r').ends_with('\\'));
        return end.unwrap_or(rest.len());
    }
    let blanks = [
        " ", "\n", "\t", "\r", "\x0b", "\x0c", "\\\n", "\\\r\n", "\u{feff}",
    ];
    let blank = blanks.into_iter().find(|blank| rest.starts_with(blank));
    blank.map_or(0, str::len)
}

fn token_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let is_number = matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]);
    let continues = |&at: &usize| match bytes[at] {
        b'.' => is_number,
        b'\'' => is_number && bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        b'+' | b'-' => is_number && b"eEpP".contains(&bytes[at - 1]),
        byte => is_in_word(byte),
    };
    let word = (0..bytes.len()).take_while(continues).count();
    match (&rest[..word], bytes.get(word)) {
        ("R" | "u8R" | "LR" | "uR" | "UR", Some(b'"')) => word + raw_length(&rest[word..]),
        ("" | "L" | "u" | "U" | "u8", Some(b'"' | b'\'')) => word + quoted_length(&bytes[word..]),
        ("", _) => {
            let punctuator = PUNCTUATORS.iter().find(|it| rest.starts_with(**it));
            punctuator.map_or(1, |it| it.len())
        }
        _ => word,
    }
}

/// An unclosed literal ends with its line, as an apostrophe under `#if 0` does.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        match &bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            _ if bytes[at] == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    at.min(bytes.len())
}

fn raw_length(rest: &str) -> usize {
    let delimiter = rest[1..].split('(').next().unwrap_or_default();
    let closer = format!("){delimiter}\"");
    rest.find(&closer)
        .map_or(rest.len(), |at| at + closer.len())
}

/// The bytes of a string literal, as the compiler prints one.
pub fn unquoted(literal: &str) -> Vec<u8> {
    let inside = literal.split_once('"').map_or("", |(_, rest)| rest);
    let mut rest = inside.strip_suffix('"').unwrap_or(inside).as_bytes();
    let mut bytes = Vec::new();
    while let [first, after @ ..] = rest {
        let octal = after
            .iter()
            .take(3)
            .take_while(|it| matches!(it, b'0'..=b'7'));
        let digits = octal.count();
        let (byte, length) = match (first, after) {
            (b'\\', _) if digits > 0 => {
                let add = |sum: u8, digit: &u8| sum << 3 | (digit - b'0');
                (after[..digits].iter().fold(0, add), digits)
            }
            (b'\\', [letter, ..]) => {
                let at = b"abtnvfr".iter().position(|it| it == letter);
                (at.map_or(*letter, |at| b'\x07' + at as u8), 1)
            }
            _ => (*first, 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_joints_are_no_tokens() {
        let text = "\u{feff}a/* ) */>>=1.5e-3f// x \\\n y\n \"//\\\"\" \\\r\n L')'";
        let texts: Vec<_> = from(text, 0).map(|token| token.text).collect();
        assert_eq!(texts, ["a", ">>=", "1.5e-3f", "\"//\\\"\"", "L')'"]);
    }

    #[test]
    fn escapes_are_read() {
        assert_eq!(unquoted(r#""a\n\303\251\\\"""#), "a\né\\\"".as_bytes());
    }
}

//! A small lexer, which finds the words of Lean source that stand outside comments and literals.
//!
//! It serves the two things that leave no trace in a compiled module, an `example` and a `local`
//! attribute, and it tells whether two versions of a model differ only in their comments.

use regex::Regex;
use std::sync::LazyLock;

/// What may stand at the start of the text: a word (captured), or a token that may hide one.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:[\w.`][\w.'!?]*|«[^»]*»)+";
    let line_comment = "--.*";
    // The end of a raw string with hashes depends on their count, so only its start is matched.
    let raw_string = r#"r#+"|r"[^"]*""#;
    let string = r#""(?:[^"\\]|\\(?s:.))*""#;
    let character = r"'(?:\\.|[^\\'])'";
    let token = format!("^(?:{line_comment}|{raw_string}|{string}|{character}|({word})|(?s:.))");
    Regex::new(&token).expect("a valid pattern")
});

/// Each word with its offset. A name with dots is one word.
pub fn words(code: &str) -> Vec<(usize, &str)> {
    let mut words = Vec::new();
    let mut at = 0;
    while let Some(token) = TOKEN.captures(&code[at..]) {
        let rest = &code[at..];
        words.extend(token.get(1).map(|word| (at, word.as_str())));
        at += if rest.starts_with("/-") {
            comment_length(rest)
        } else if token[0].starts_with("r#") {
            let opening = token[0].len();
            let closing = format!("\"{}", token[0].trim_matches(['r', '"']));
            rest[opening..]
                .find(&closing)
                .map_or(rest.len(), |end| opening + end + closing.len())
        } else {
            token[0].len()
        };
    }
    words
}

/// The lines of code, without comments, blank lines and blanks at their ends.
pub fn lines_of_code(code: &str) -> Vec<String> {
    let mut kept = String::new();
    let mut rest = code;
    while let Some(token) = TOKEN.find(rest) {
        let mut length = token.len();
        if rest.starts_with("/-") {
            length = comment_length(rest);
            // What follows keeps its column, which has a meaning.
            kept.extend(
                rest[..length]
                    .chars()
                    .map(|it| if it == '\n' { it } else { ' ' }),
            );
        } else if !rest.starts_with("--") {
            kept += token.as_str();
        }
        rest = &rest[length..];
    }
    let lines = kept.lines().map(str::trim_end).filter(|it| !it.is_empty());
    lines.map(str::to_owned).collect()
}

/// The length of the block comment that starts `text`. Such comments nest.
fn comment_length(text: &str) -> usize {
    static BRACKET: LazyLock<Regex> = LazyLock::new(|| Regex::new("/-|-/").expect("valid"));
    // Lean looks at the third character only to tell a doc comment, so it starts no bracket.
    let opening = 2 + text[2..].chars().next().map_or(0, char::len_utf8);
    let mut depth = 1;
    for bracket in BRACKET.find_iter(&text[opening..]) {
        depth += if bracket.as_str() == "/-" { 1 } else { -1 };
        if depth == 0 {
            return opening + bracket.end();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_keeps_its_columns_and_literals_without_its_comments() {
        let code = "-- a\nx \"--\"  -- b\n\n/--/ c -/ y";
        assert_eq!(lines_of_code(code), ["x \"--\"", "          y"]);
    }

    #[test]
    fn a_comment_ends_where_lean_ends_it() {
        assert_eq!(lines_of_code("/-/- -/ code -- -/"), ["        code"]);
        assert_eq!(lines_of_code("/-é /- -/ hidden -/\n/-"), [""; 0]);
    }

    #[test]
    fn comments_and_literals_hide_their_words() {
        let code = r###"a /- b /- c -/ d -/ "e \" f" '"' x' r"g\" r##"h "# i"## A.«b c» -- j
k /- l"###;
        let found: Vec<_> = words(code).into_iter().map(|(_, word)| word).collect();
        assert_eq!(found, ["a", "x'", "A.«b c»", "k"]);
    }
}

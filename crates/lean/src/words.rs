//! Finds the words of Lean source that stand outside comments and literals.
//!
//! This serves the two things that leave no trace in a compiled module: an `example`, and a `local` attribute.

use regex::Regex;
use std::sync::LazyLock;

/// What may stand at the start of the text: a word (captured), or a token that may hide one.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:[\w.`][\w.'!?]*|«[^»]*»)+";
    Regex::new(&format!(
        r#"^(?:--.*|r#+"|r"[^"]*"|"(?:[^"\\]|\\(?s:.))*"|'(?:\\.|[^\\'])'|({word})|(?s:.))"#
    ))
    .expect("valid")
});

/// Each word with its offset. A name with dots is one word.
pub fn words(code: &str) -> Vec<(usize, &str)> {
    let (mut words, mut at) = (Vec::new(), 0);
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

/// Block comments nest.
fn comment_length(text: &str) -> usize {
    static BRACKET: LazyLock<Regex> = LazyLock::new(|| Regex::new("/-|-/").expect("valid"));
    let mut depth = 0;
    for bracket in BRACKET.find_iter(text) {
        depth += if bracket.as_str() == "/-" { 1 } else { -1 };
        if depth == 0 {
            return bracket.end();
        }
    }
    text.len()
}

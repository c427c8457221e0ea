//! Mines numbers, texts and regular expressions from source code, for the search's dictionary.
//!
//! A driver gives no compared operands, so this is how the search learns of a magic value. From `if
//! n < 2^32 then "a"` it gets 4294967296, 2, 32 and "a". A rough lexer is enough, because a wrong
//! constant costs only a few inputs.

use super::source::Source;
use num_bigint::BigInt;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;
use std::sync::LazyLock;
use twinfuzz_value::Value;

const MAX_CONSTANTS: usize = 2000;

/// In a file that uses `Regex`, a text with one of these is taken for a regular expression.
const REGEX_CHARACTERS: [char; 6] = ['\\', '[', '^', '+', '*', '|'];

const NUMBER: &str = concat!(
    r"(?:0[xX][0-9a-fA-F_]+|0b[01_]+|0o[0-7_]+",
    r"|[0-9][0-9_]*(?:\.[0-9][0-9_]*)?(?:[eE][-+]?[0-9]+)?)"
);
const OPERATOR: &str = r"\^|\*\*|<<<|\*|/";

/// Comments and names are matched only so that what they hold is skipped.
fn lexer(comment: &str) -> Regex {
    let tokens = [
        comment,
        r#""""(?<raw>(?s:.*?))"""|@"(?<verbatim>(?:[^"]|"")*)"|r"(?<plain>[^"]*)""#,
        r#""(?<text>(?:[^"\\]|\\(?s:.))*)"|'(?<char>[^'\\]|\\[^'\s]+|\\')'"#,
        r"[\p{L}_][\w']*",
        &format!(
            r"(?<number>{NUMBER})[a-zA-Z]*(?:\s*(?<operator>{OPERATOR})\s*(?<operand>{NUMBER}))?"
        ),
    ];
    Regex::new(&tokens.join("|")).expect("a valid pattern")
}

/// Gives constants and patterns, from the definition of `function` onward and then from the rest.
/// `comments` is a regular expression for the language's comments.
pub fn mine(comments: &str, sources: &[Source], function: &str) -> (Vec<Value>, Vec<String>) {
    let lexer = lexer(comments);
    let name = function.rsplit(['.', ':']).next().unwrap_or(function);
    let mut constants = Vec::new();
    let mut patterns = Vec::new();
    for code in sources.iter().map(Source::code) {
        let mut tokens: Vec<Captures> = lexer.captures_iter(code).collect();
        let definition = tokens.iter().position(|token| &token[0] == name);
        tokens.rotate_left(definition.unwrap_or(0));
        let uses_patterns = code.contains("Regex");
        for token in tokens {
            let Some(text) = text(&token) else {
                push_numbers(&token, code, &mut constants);
                continue;
            };
            if uses_patterns && text.contains(REGEX_CHARACTERS) && Regex::new(&text).is_ok() {
                patterns.push(text.clone());
            }
            constants.push(Value::Text(text));
        }
    }
    let mut seen = FxHashSet::default();
    constants.retain(|constant| seen.insert(constant.clone()));
    constants.truncate(MAX_CONSTANTS);
    (constants, patterns)
}

/// Adds the numbers of a token such as `2^32`: its value and its operands. A minus before it may be
/// a sign or a subtraction, so then each is added with both signs.
fn push_numbers(token: &Captures, code: &str, constants: &mut Vec<Value>) {
    let group = |name| number(token.name(name)?.as_str());
    let left = group("number");
    let right = group("operand");
    let folded = match (&left, &right) {
        (Some(left), Some(right)) => fold(left, &token["operator"], right),
        _ => None,
    };
    let follows_minus = code[..token.get_match().start()].ends_with('-');
    for value in [folded, left, right].into_iter().flatten() {
        if follows_minus {
            constants.extend(fold(&Value::Int(-1), "*", &value));
        }
        constants.push(value);
    }
}

/// The content of a token that is a text or a character.
fn text(token: &Captures) -> Option<String> {
    let group = |name| token.name(name).map(|found| found.as_str());
    if let Some(escaped) = group("text").or(group("char")) {
        return Some(unescape(escaped));
    }
    if let Some(raw) = group("raw").or(group("plain")) {
        return Some(raw.to_owned());
    }
    Some(group("verbatim")?.replace("\"\"", "\""))
}

fn unescape(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)")
            .expect("a valid pattern")
    });
    let replacement = |escape: &Captures| match &escape[0][1..] {
        "n" => "\n".to_owned(),
        "r" => "\r".to_owned(),
        "t" => "\t".to_owned(),
        itself @ ("\\" | "\"" | "'") => itself.to_owned(),
        code if code.chars().count() > 1 => {
            let character = u32::from_str_radix(&code[1..], 16)
                .ok()
                .and_then(char::from_u32);
            character.map(String::from).unwrap_or_default()
        }
        _ => escape[0].to_owned(),
    };
    ESCAPE.replace_all(text, replacement).into_owned()
}

fn number(literal: &str) -> Option<Value> {
    let digits = literal.replace('_', "").to_lowercase();
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let (rest, radix) = radixes
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))?;
    BigInt::parse_bytes(rest.as_bytes(), radix)
        .map(Value::from)
        .or_else(|| digits.parse().ok().map(Value::Float))
}

/// The value of `2 ^ 32`, `60 * 60` and the like.
fn fold(left: &Value, operator: &str, right: &Value) -> Option<Value> {
    let small = || right.to_bigint().and_then(|count| u8::try_from(count).ok());
    Some(match (left, operator, right) {
        (Value::Int(a), "*", Value::Float(b)) => Value::Float(*a as f64 * b),
        (Value::Float(a), "*", Value::Float(b)) => Value::Float(a * b),
        (Value::Float(a), "/", Value::Float(b)) => Value::Float(a / b),
        (_, "*", _) => (left.to_bigint()? * right.to_bigint()?).into(),
        (_, "<<<", _) => (left.to_bigint()? << small()?).into(),
        (_, "^" | "**", _) => left.to_bigint()?.pow(small()?.into()).into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mined(comments: &str, text: &str) -> (String, Vec<String>) {
        let (constants, patterns) = mine(
            comments,
            &[Source {
                path: "a".into(),
                text: text.into(),
            }],
            "Space.run",
        );
        (Value::List(constants).to_json(), patterns)
    }

    #[test]
    fn lean_constants_start_at_the_function_and_skip_comments_and_names() {
        let code = "def x1 := 7 -- 8\n/- 9 -/ def run (n' : Int) := \
            if n' < 2^32 then \"a\\n\" else f (-0x10) 'z' 1.5";
        assert_eq!(
            mined(r"--.*|/-(?s:.*?)-/", code).0,
            r#"[4294967296,2,32,"a\n",-16,16,"z",1.5,7]"#
        );
    }

    #[test]
    fn escapes_are_resolved_and_unknown_ones_kept() {
        assert_eq!(unescape(r"\x41\u00e9\t\\\d\é"), "Aé\t\\\\d\\é");
    }

    #[test]
    fn fsharp_suffixes_are_dropped_and_regular_expressions_kept() {
        let code = "(* 1 *) let run s = List.reduce (*) [ 255uy; 10_000L ], \
            Regex.IsMatch(s, @\"^\\d+\") // 2";
        assert_eq!(
            mined(r"//.*|\(\*[^)](?s:.*?)\*\)", code),
            (r#"[255,10000,"^\\d+"]"#.into(), vec![r"^\d+".into()])
        );
    }
}

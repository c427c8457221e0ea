//! Mines numbers, texts and regular expressions from F# and Lean source. No coverage leads the search to them.

use crate::driven::Source;
use num_bigint::BigInt;
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;
use std::sync::LazyLock;
use twinfuzz_value::Value;

const MOST: usize = 2000;

const NUMBER: &str = r"(?:0[xX][0-9a-fA-F_]+|0b[01_]+|0o[0-7_]+|[0-9][0-9_]*(?:\.[0-9][0-9_]*)?(?:[eE][-+]?[0-9]+)?)";

/// Comments and names are matched only so that what they hold is skipped.
fn lexer(comment: &str) -> Regex {
    let tokens = [
        comment,
        r#""""(?<raw>(?s:.*?))"""|@"(?<verbatim>(?:[^"]|"")*)"|r"(?<plain>[^"]*)""#,
        r#""(?<text>(?:[^"\\]|\\(?s:.))*)"|'(?<char>[^'\\]|\\[^'\s]+|\\')'"#,
        r"[\p{L}_][\w']*",
        &format!(
            r"(?<number>{NUMBER})[a-zA-Z]*(?:\s*(?<operator>\^|\*\*|<<<|\*|/)\s*(?<operand>{NUMBER}))?"
        ),
    ];
    Regex::new(&tokens.join("|")).expect("a valid pattern")
}

/// Constants and patterns, from the definition of `function` onward and then from the rest.
pub fn mine(comments: &str, sources: &[Source], function: &str) -> (Vec<Value>, Vec<String>) {
    let lexer = lexer(comments);
    let name = function.rsplit(['.', ':']).next().unwrap_or(function);
    let (mut constants, mut patterns) = (Vec::new(), Vec::new());
    for code in sources.iter().map(Source::code) {
        let mut tokens: Vec<Captures> = lexer.captures_iter(code).collect();
        let start = tokens
            .iter()
            .position(|token| &token[0] == name)
            .unwrap_or(0);
        tokens.rotate_left(start);
        let uses_patterns = code.contains("Regex");
        for token in tokens {
            if let Some(text) = text(&token) {
                if uses_patterns
                    && text.contains(['\\', '[', '^', '+', '*', '|'])
                    && Regex::new(&text).is_ok()
                {
                    patterns.push(text.clone());
                }
                constants.push(Value::Text(text));
            } else if let Some(literal) = token.name("number") {
                let operand = token
                    .name("operand")
                    .and_then(|operand| number(operand.as_str()));
                let literal = number(literal.as_str());
                let folded = literal
                    .as_ref()
                    .zip(operand.as_ref())
                    .and_then(|(a, b)| fold(a, &token["operator"], b));
                let is_negated = code[..token.get_match().start()].ends_with('-');
                for value in [folded, literal, operand].into_iter().flatten() {
                    constants.extend(
                        is_negated
                            .then(|| fold(&Value::Int(-1), "*", &value))
                            .flatten(),
                    );
                    constants.push(value);
                }
            }
        }
    }
    let mut seen = FxHashSet::default();
    (
        constants
            .into_iter()
            .filter(|constant| seen.insert(constant.clone()))
            .take(MOST)
            .collect(),
        patterns,
    )
}

fn text(token: &Captures) -> Option<String> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(?:(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})|(.))")
            .expect("valid")
    });
    let unescape =
        |escape: &Captures| match (escape.get(1), escape.get(2).map(|letter| letter.as_str())) {
            (Some(code), _) => u32::from_str_radix(&code.as_str()[1..], 16)
                .ok()
                .and_then(char::from_u32)
                .into_iter()
                .collect(),
            (_, Some("n")) => "\n".to_owned(),
            (_, Some("r")) => "\r".to_owned(),
            (_, Some("t")) => "\t".to_owned(),
            (_, Some(itself @ ("\\" | "\"" | "'"))) => itself.to_owned(),
            _ => escape[0].to_owned(),
        };
    let group = |name| token.name(name).map(|found| found.as_str());
    let escaped = group("text")
        .or(group("char"))
        .map(|text| ESCAPE.replace_all(text, unescape).into_owned());
    let raw = group("raw").or(group("plain")).map(str::to_owned);
    escaped
        .or(raw)
        .or(group("verbatim").map(|text| text.replace("\"\"", "\"")))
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
        let code = "def x1 := 7 -- 8\n/- 9 -/ def run (n' : Int) := if n' < 2^32 then \"a\\n\" else f (-0x10) 'z' 1.5";
        assert_eq!(
            mined(r"--.*|/-(?s:.*?)-/", code).0,
            r#"[4294967296,2,32,"a\n",-16,16,"z",1.5,7]"#
        );
    }

    #[test]
    fn fsharp_suffixes_are_dropped_and_regular_expressions_kept() {
        let code = "(* 1 *) let run s = List.reduce (*) [ 255uy; 10_000L ], Regex.IsMatch(s, @\"^\\d+\") // 2";
        assert_eq!(
            mined(r"//.*|\(\*[^)](?s:.*?)\*\)", code),
            (r#"[255,10000,"^\\d+"]"#.into(), vec![r"^\d+".into()])
        );
    }
}

//! The typed form that twinfuzz's own drivers speak. Unlike JSON it loses nothing, and an
//! interpreter reads it fast.
//!
//! A line is tokens between single spaces. A token is a letter and its content:
//!
//! | token | value | followed by |
//! |---|---|---|
//! | `n`, `t`, `f`, `a` | null, true, false, an argument that is left out | |
//! | `i-12`, `x<bits>`, `d1/3` | an integer, a float, a decimal or fraction | |
//! | `s104,105`, `b0,255` | text by code points; in an outcome, bytes | |
//! | `l2`, `e2`, `m2` | a list, set or map | its elements, or its keys and values in turn |
//! | `r2` | a record | in an input its values; in an outcome its name, then names and values in turn |
//! | `u<name>`, `v<name>` | a variant, named by code points | `v`: its payload |
//! | `o` | an option that has content; an input has it only before an option or null | the content |
//!
//! For example, the input `{"n": -1, "xs": ["hi"]}` is `r2 i-1 l1 s104,105`. `tokens.vectors`,
//! beside this file, has the conformance vectors that every codec of this form must pass.

use num_bigint::BigInt;
use std::fmt::{self, Write};
use std::sync::Arc;
use twinfuzz_value::{Record, RecordType, Value};
use twinfuzz_wire::MAX_DEPTH;

/// The deepest nesting of tokens. An option and a variant each take a level here, so it is more
/// than that of a value.
const MAX_TOKEN_DEPTH: usize = 2 * MAX_DEPTH;

/// An input's line, without a line feed.
pub fn write(input: &Value) -> String {
    let mut line = String::new();
    put(input, &mut line).expect("writing to a string cannot fail");
    // Every token is followed by a space, which the last one does not need.
    line.pop();
    line
}

fn put(value: &Value, line: &mut String) -> fmt::Result {
    match value {
        Value::Text(text) | Value::Decimal(text) => put_code_points('s', text, line),
        Value::Variant(name, None) => put_code_points('u', name, line),
        Value::Variant(name, Some(_)) => put_code_points('v', name, line),
        Value::Null => write!(line, "n"),
        Value::Absent => write!(line, "a"),
        Value::Bool(true) => write!(line, "t"),
        Value::Bool(false) => write!(line, "f"),
        Value::Int(number) => write!(line, "i{number}"),
        Value::Big(number) => write!(line, "i{number}"),
        Value::Float(number) => write!(line, "x{}", number.to_bits()),
        Value::Bytes(bytes) => {
            write!(line, "l{}", bytes.len())?;
            bytes.iter().try_for_each(|byte| write!(line, " i{byte}"))
        }
        Value::List(items) => write!(line, "l{}", items.len()),
        Value::Set(items) => write!(line, "e{}", items.len()),
        Value::Map(pairs) => write!(line, "m{}", pairs.len()),
        Value::Record(record) => write!(line, "r{}", record.values.len()),
        Value::Some(_) => write!(line, "o"),
    }?;
    line.push(' ');
    value.children().try_for_each(|child| put(child, line))
}

fn put_code_points(letter: char, text: &str, line: &mut String) -> fmt::Result {
    line.push(letter);
    let mut separator = "";
    for character in text.chars() {
        write!(line, "{separator}{}", u32::from(character))?;
        separator = ",";
    }
    Ok(())
}

/// Reads the tokens of an outcome. Every method gives `None` on a malformed line.
pub struct Tokens<'a>(std::str::Split<'a, char>);

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line.split(' '))
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.0.next()
    }

    pub fn text(&mut self) -> Option<String> {
        code_points(self.word()?.strip_prefix('s')?)
    }

    /// Also gives `None` if the value is nested too deeply.
    pub fn value(&mut self) -> Option<Value> {
        self.value_within(MAX_TOKEN_DEPTH)
    }

    fn value_within(&mut self, depth: usize) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        let (letter, content) = self.word()?.split_at_checked(1)?;
        let inner = |tokens: &mut Self| tokens.value_within(depth);
        Some(match letter {
            "n" => Value::Null,
            "t" => Value::Bool(true),
            "f" => Value::Bool(false),
            "i" => match content.parse() {
                Ok(small) => Value::Int(small),
                Err(_) => content.parse::<BigInt>().ok()?.into(),
            },
            "x" => Value::Float(f64::from_bits(content.parse().ok()?)),
            "d" => Value::Decimal(content.to_owned()),
            "s" => Value::Text(code_points(content)?),
            "b" => {
                let bytes = content.split_terminator(',').map(|byte| byte.parse().ok());
                Value::Bytes(bytes.collect::<Option<_>>()?)
            }
            "l" => Value::List(self.repeat(content, inner)?),
            "e" => Value::Set(self.repeat(content, inner)?),
            "m" => {
                Value::Map(self.repeat(content, |tokens| Some((inner(tokens)?, inner(tokens)?)))?)
            }
            "r" => {
                let name = self.text()?;
                let fields =
                    self.repeat(content, |tokens| Some((tokens.text()?, inner(tokens)?)))?;
                let (fields, values) = fields.into_iter().unzip();
                let of = Arc::new(RecordType { name, fields });
                Value::Record(Record { of, values })
            }
            "u" => Value::Variant(code_points(content)?.into(), None),
            "v" => Value::Variant(code_points(content)?.into(), Some(Box::new(inner(self)?))),
            "o" => Value::some(inner(self)?),
            _ => return None,
        })
    }

    /// Reads as many items as the number in `count` says.
    fn repeat<T>(&mut self, count: &str, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count: usize = count.parse().ok()?;
        (0..count).map(|_| read(self)).collect()
    }
}

fn code_points(content: &str) -> Option<String> {
    content
        .split_terminator(',')
        .map(|number| char::from_u32(number.parse().ok()?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_conformance_vectors_hold() {
        let lines = include_str!("tokens.vectors").lines();
        let vectors: Vec<_> = lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect();
        assert!(!vectors.is_empty());
        for vector in vectors {
            let columns: Vec<_> = vector.split('|').map(str::trim).collect();
            let [json, input, outcome, ..] = columns[..] else {
                panic!("too few columns: {vector}");
            };
            let mut tokens = Tokens::new(outcome);
            let value = tokens.value().expect(vector);
            assert_eq!(tokens.word(), None, "{vector}");
            assert_eq!(value.to_json(), json);
            assert_eq!(write(&value), input);
        }
    }

    #[test]
    fn a_malformed_line_has_no_value() {
        let too_deep = "l1 ".repeat(MAX_TOKEN_DEPTH) + "n";
        for line in [
            "",
            "q",
            "é",
            "i",
            "l2 n",
            "l99999999999999 n",
            "s55296",
            "b256",
            &too_deep,
        ] {
            assert_eq!(Tokens::new(line).value(), None, "{line}");
        }
    }
}

//! The typed form that twinfuzz's own drivers speak. Unlike JSON it loses nothing, and an interpreter reads it fast.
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

use num_bigint::BigInt;
use std::fmt::{self, Write};
use std::sync::Arc;
use twinfuzz_value::{Record, RecordType, Value};
use twinfuzz_wire::MAX_DEPTH;

pub fn write(input: &Value) -> String {
    let mut line = String::new();
    put(input, &mut line).expect("writing to a string cannot fail");
    line.pop();
    line
}

fn put(value: &Value, line: &mut String) -> fmt::Result {
    let mut text = |letter: char, text: &str| {
        line.push(letter);
        text.chars()
            .enumerate()
            .try_for_each(|(at, c)| write!(line, "{}{}", if at > 0 { "," } else { "" }, c as u32))
    };
    match value {
        Value::Text(content) | Value::Decimal(content) => text('s', content),
        Value::Variant(name, payload) => text(if payload.is_some() { 'v' } else { 'u' }, name),
        Value::Null => write!(line, "n"),
        Value::Absent => write!(line, "a"),
        Value::Bool(flag) => write!(line, "{}", if *flag { 't' } else { 'f' }),
        Value::Int(number) => write!(line, "i{number}"),
        Value::Big(number) => write!(line, "i{number}"),
        Value::Float(number) => write!(line, "x{}", number.to_bits()),
        Value::Bytes(bytes) => write!(line, "l{}", bytes.len())
            .and_then(|()| bytes.iter().try_for_each(|byte| write!(line, " i{byte}"))),
        Value::List(items) => write!(line, "l{}", items.len()),
        Value::Set(items) => write!(line, "e{}", items.len()),
        Value::Map(pairs) => write!(line, "m{}", pairs.len()),
        Value::Record(record) => write!(line, "r{}", record.values.len()),
        Value::Some(_) => write!(line, "o"),
    }?;
    line.push(' ');
    value.children().try_for_each(|child| put(child, line))
}

/// Every method gives `None` on a malformed line.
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

    /// Also `None` if it is nested too deeply.
    pub fn value(&mut self) -> Option<Value> {
        self.nested(2 * MAX_DEPTH)
    }

    fn nested(&mut self, depth: usize) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        let (letter, content) = self.word()?.split_at_checked(1)?;
        let count = || content.parse::<usize>().ok().map(|count| 0..count);
        Some(match letter {
            "n" => Value::Null,
            "t" | "f" => Value::Bool(letter == "t"),
            "i" => content
                .parse()
                .map(Value::Int)
                .or_else(|_| content.parse::<BigInt>().map(Value::from))
                .ok()?,
            "x" => Value::Float(f64::from_bits(content.parse().ok()?)),
            "d" => Value::Decimal(content.to_owned()),
            "s" => Value::Text(code_points(content)?),
            "b" => Value::Bytes(
                content
                    .split_terminator(',')
                    .map(|byte| byte.parse().ok())
                    .collect::<Option<_>>()?,
            ),
            "l" => Value::List(
                count()?
                    .map(|_| self.nested(depth))
                    .collect::<Option<_>>()?,
            ),
            "e" => Value::Set(
                count()?
                    .map(|_| self.nested(depth))
                    .collect::<Option<_>>()?,
            ),
            "m" => Value::Map(
                count()?
                    .map(|_| Some((self.nested(depth)?, self.nested(depth)?)))
                    .collect::<Option<_>>()?,
            ),
            "r" => {
                let name = self.text()?;
                let fields = count()?.map(|_| Some((self.text()?, self.nested(depth)?)));
                let (fields, values) = fields.collect::<Option<_>>()?;
                Value::Record(Record {
                    of: Arc::new(RecordType { name, fields }),
                    values,
                })
            }
            "u" => Value::Variant(code_points(content)?.into(), None),
            "v" => Value::Variant(
                code_points(content)?.into(),
                Some(Box::new(self.nested(depth)?)),
            ),
            "o" => Value::some(self.nested(depth)?),
            _ => return None,
        })
    }
}

fn code_points(content: &str) -> Option<String> {
    content
        .split_terminator(',')
        .map(|number| char::from_u32(number.parse().ok()?))
        .collect()
}

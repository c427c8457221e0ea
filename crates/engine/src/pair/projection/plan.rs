//! A plan is a small program that writes a value of the domain in the wire format of one side.
//!
//! For a domain of `{x: int, y: int}` and a side that takes `struct { y: f64, x: u8 }`, the plan is
//! one [`Step::Pieces`]: the fixed header of a tuple, part 1 through [`Step::IntAsFloat`], and part
//! 0 through [`Step::AsItIs`].

use crate::pair::correspondence::BuiltinType;
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use rustc_hash::FxHashSet;
use twinfuzz_value::{Name, Value};
use twinfuzz_wire::{Put, Tag};

/// Steps refer to each other by index, as types may be recursive.
#[derive(Debug, PartialEq)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub start: usize,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    AsItIs,
    IntAsFloat,
    /// Writes text, or a sequence of integers, as bytes.
    AsBytes,
    TextAsChars,
    Items(Items),
    Entries(Entries),
    Option(usize),
    Omittable(usize),
    /// Writes null for an argument that is left out, for a side that has no defaults.
    NullIfAbsent(usize),
    Pieces(Vec<Piece>),
    /// Has the pieces for each variant, which are applied to its payload.
    Variants(Vec<(Name, Vec<Piece>)>),
}

/// Writes the elements of a sequence, or the bytes of bytes or text.
#[derive(Debug, PartialEq)]
pub struct Items {
    pub tag: Tag,
    pub item: usize,
    /// Whether the elements must go through [`distinct_keys`].
    pub may_collapse: bool,
}

/// Writes the entries of a map.
#[derive(Debug, PartialEq)]
pub struct Entries {
    pub key: usize,
    pub value: usize,
    /// Whether the side takes a list of tuples for the map.
    pub as_pairs: bool,
    /// Whether the keys must go through [`distinct_keys`].
    pub may_collapse: bool,
}

#[derive(Debug, PartialEq)]
pub enum Piece {
    /// Bytes that are the same for every input, such as a header.
    Fixed(Vec<u8>),
    /// One part of a record or tuple.
    Part { index: usize, step: usize },
    /// The value itself, through another step.
    Whole(usize),
}

impl Plan {
    /// The commonest leaves are written without a call.
    #[inline(always)]
    pub fn write(&self, step: usize, value: &Value, out: &mut Vec<u8>) {
        match (&self.steps[step], value) {
            (Step::AsItIs, Value::Int(number)) => out.put_i128(*number),
            (Step::AsItIs, Value::Text(text)) => out.put_tagged(Tag::Text, text.as_bytes()),
            (step, _) => self.write_other(step, value, out),
        }
    }

    fn write_other(&self, step: &Step, value: &Value, out: &mut Vec<u8>) {
        match (step, value) {
            (Step::Pieces(pieces), _) => self.write_pieces(pieces, value, out),
            (Step::IntAsFloat, Value::Int(number)) => out.put_float(*number as f64),
            (Step::AsBytes, Value::Text(text)) => out.put_tagged(Tag::Bytes, text.as_bytes()),
            (Step::AsBytes, Value::List(items) | Value::Set(items)) => {
                out.put_counted(Tag::Bytes, items.len());
                out.extend(items.iter().map(|item| match item {
                    Value::Int(byte) => *byte as u8,
                    _ => 0,
                }));
            }
            (Step::TextAsChars, Value::Text(text)) => {
                out.put_counted(Tag::List, text.chars().count());
                for c in text.chars() {
                    out.put_tagged(Tag::Text, c.encode_utf8(&mut [0; 4]).as_bytes());
                }
            }
            (Step::Items(how), Value::List(items) | Value::Set(items)) => {
                self.write_items(how, items, out)
            }
            (Step::Items(how), Value::Bytes(bytes)) => self.write_bytes(how, bytes, out),
            (Step::Items(how), Value::Text(text)) => self.write_bytes(how, text.as_bytes(), out),
            (Step::Entries(how), Value::Map(entries)) => self.write_entries(how, entries, out),
            (Step::Option(_), Value::Null) | (Step::Omittable(_), Value::Absent) => {
                value.encode(out)
            }
            (Step::NullIfAbsent(_), Value::Absent) => out.put_tag(Tag::Null),
            (Step::Option(content), Value::Some(value)) => {
                out.put_tag(Tag::Some);
                self.write(*content, value, out);
            }
            (Step::Option(content) | Step::Omittable(content) | Step::NullIfAbsent(content), _) => {
                self.write(*content, value, out)
            }
            (Step::Variants(variants), Value::Variant(name, payload)) => {
                if let Some((_, pieces)) = variants.iter().find(|(known, _)| known == name) {
                    self.write_pieces(pieces, payload.as_deref().unwrap_or(&Value::Null), out);
                }
            }
            _ => value.encode(out),
        }
    }

    #[inline]
    fn write_items(&self, how: &Items, items: &[Value], out: &mut Vec<u8>) {
        if how.may_collapse {
            let kept = distinct_keys(items.iter());
            out.put_counted(how.tag, kept.len());
            for at in kept {
                self.write(how.item, &items[at], out);
            }
        } else {
            out.put_counted(how.tag, items.len());
            for item in items {
                self.write(how.item, item, out);
            }
        }
    }

    #[inline]
    fn write_entries(&self, how: &Entries, entries: &[(Value, Value)], out: &mut Vec<u8>) {
        let tag = if how.as_pairs { Tag::List } else { Tag::Map };
        let write_entry = |(key, value): &(Value, Value), out: &mut Vec<u8>| {
            if how.as_pairs {
                out.put_counted(Tag::Tuple, 2);
            }
            self.write(how.key, key, out);
            self.write(how.value, value, out);
        };
        if how.may_collapse {
            let kept = distinct_keys(entries.iter().map(|(key, _)| key));
            out.put_counted(tag, kept.len());
            for at in kept {
                write_entry(&entries[at], out);
            }
        } else {
            out.put_counted(tag, entries.len());
            for entry in entries {
                write_entry(entry, out);
            }
        }
    }

    #[inline]
    fn write_pieces(&self, pieces: &[Piece], whole: &Value, out: &mut Vec<u8>) {
        let parts: &[Value] = match whole {
            Value::Record(record) => &record.values,
            Value::List(parts) => parts,
            _ => &[],
        };
        for piece in pieces {
            match piece {
                Piece::Fixed(bytes) => out.put_raw(bytes),
                Piece::Part { index, step } => self.write(*step, &parts[*index], out),
                Piece::Whole(step) => self.write(*step, whole, out),
            }
        }
    }

    fn write_bytes(&self, how: &Items, bytes: &[u8], out: &mut Vec<u8>) {
        out.put_counted(how.tag, bytes.len());
        for &byte in bytes {
            self.write(how.item, &Value::Int(byte.into()), out);
        }
    }
}

/// The indices of the keys that are the first of their value, where numbers of any type are equal
/// by value.
///
/// Python, for one, takes `0.0` for `-0.0` and `1` for `True`. Its set or dict would drop a key
/// that the other side's list kept, so no side gets the later one.
fn distinct_keys<'a>(keys: impl Iterator<Item = &'a Value>) -> Vec<usize> {
    fn canonical(value: &Value) -> Value {
        match value {
            Value::Bool(flag) => Value::Int((*flag).into()),
            Value::Float(number) if number.fract() == 0.0 => {
                BigInt::from_f64(*number).unwrap_or_default().into()
            }
            Value::Variant(name, Some(payload)) if BuiltinType::named(name).is_some() => {
                canonical(payload)
            }
            Value::List(_) | Value::Set(_) | Value::Record(_) => {
                Value::List(value.children().map(canonical).collect())
            }
            other => other.clone(),
        }
    }
    let mut seen = FxHashSet::default();
    keys.enumerate()
        .filter(|(_, key)| seen.insert(canonical(key)))
        .map(|(at, _)| at)
        .collect()
}

//! Writes an input as one side's arguments. It runs for every execution, so all choices are made beforehand.

mod plan;

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use plan::{Layout, Planner};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use twinfuzz_value::{Name, Shape, Signature, Value};
use twinfuzz_wire::{Put, Reader, Tag};

#[derive(Clone, Debug)]
pub struct Projection {
    wire: Arc<Plan>,
    named: Arc<Plan>,
}

impl Projection {
    /// The domain's parameters are the first of the signature's. `None` if the side does not take the domain.
    pub(super) fn onto(domain: &Shape, signature: &Signature) -> Option<Self> {
        let plan = |layout| Planner::arguments(domain, signature, layout).map(Arc::new);
        Some(Self {
            wire: plan(Layout::Positional)?,
            named: plan(Layout::Named)?,
        })
    }

    /// Writes the whole input as one `Tag::Record`, for expressions.
    pub fn self_describing(domain: &Shape) -> Self {
        let plan = Arc::new(Planner::whole(domain));
        Self {
            wire: plan.clone(),
            named: plan,
        }
    }

    /// If so, both write the same bytes for every input.
    pub fn encodes_as(&self, other: &Self) -> bool {
        self.wire == other.wire
    }

    /// `input` must be in the domain.
    #[inline]
    pub fn encode(&self, input: &Value, out: &mut Vec<u8>) {
        self.wire.write(self.wire.start, input, out);
    }

    /// The arguments as a record in the side's own names and shapes.
    pub fn adapt(&self, input: &Value) -> Value {
        let mut bytes = Vec::new();
        self.named.write(self.named.start, input, &mut bytes);
        Value::decode(&mut Reader::new(&bytes)).unwrap_or_default()
    }
}

/// Steps refer to each other by index, as types may be recursive.
#[derive(Debug, PartialEq)]
struct Plan {
    steps: Vec<Step>,
    start: usize,
}

#[derive(Debug, PartialEq)]
enum Step {
    AsItIs,
    IntAsFloat,
    /// From text or a sequence of integers.
    AsBytes,
    TextAsChars,
    /// From a sequence, bytes, or the bytes of a text.
    Items {
        tag: Tag,
        item: usize,
        may_collapse: bool,
    },
    /// With `as_pairs`, a list of tuples.
    Entries {
        key: usize,
        value: usize,
        as_pairs: bool,
        may_collapse: bool,
    },
    Option(usize),
    Omittable(usize),
    NullIfAbsent(usize),
    Pieces(Vec<Piece>),
    /// What to write for each variant. Its payload is the whole of the pieces.
    Variants(Vec<(Name, Vec<Piece>)>),
}

#[derive(Debug, PartialEq)]
enum Piece {
    Fixed(Vec<u8>),
    Part { index: usize, step: usize },
    Whole(usize),
}

impl Plan {
    /// The commonest leaves are written without a call.
    #[inline(always)]
    fn write(&self, step: usize, value: &Value, out: &mut Vec<u8>) {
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
                out.extend(items.iter().map(|item| {
                    if let Value::Int(byte) = item {
                        *byte as u8
                    } else {
                        0
                    }
                }));
            }
            (Step::TextAsChars, Value::Text(text)) => {
                out.put_counted(Tag::List, text.chars().count());
                text.chars()
                    .for_each(|c| out.put_tagged(Tag::Text, c.encode_utf8(&mut [0; 4]).as_bytes()));
            }
            (
                &Step::Items {
                    tag,
                    item,
                    may_collapse,
                },
                Value::List(items) | Value::Set(items),
            ) => {
                let kept = may_collapse.then(|| distinct_in_python(items.iter()));
                out.put_counted(tag, kept.as_ref().map_or(items.len(), Vec::len));
                match kept {
                    Some(kept) => kept
                        .into_iter()
                        .for_each(|at| self.write(item, &items[at], out)),
                    None => items.iter().for_each(|value| self.write(item, value, out)),
                }
            }
            (&Step::Items { tag, item, .. }, Value::Bytes(bytes)) => {
                self.write_bytes(tag, item, bytes, out)
            }
            (&Step::Items { tag, item, .. }, Value::Text(text)) => {
                self.write_bytes(tag, item, text.as_bytes(), out)
            }
            (
                &Step::Entries {
                    key,
                    value,
                    as_pairs,
                    may_collapse,
                },
                Value::Map(entries),
            ) => {
                let kept =
                    may_collapse.then(|| distinct_in_python(entries.iter().map(|(key, _)| key)));
                let count = kept.as_ref().map_or(entries.len(), Vec::len);
                out.put_counted(if as_pairs { Tag::List } else { Tag::Map }, count);
                for at in 0..count {
                    let entry = &entries[kept.as_ref().map_or(at, |kept| kept[at])];
                    if as_pairs {
                        out.put_counted(Tag::Tuple, 2);
                    }
                    self.write(key, &entry.0, out);
                    self.write(value, &entry.1, out);
                }
            }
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

    fn write_bytes(&self, tag: Tag, item: usize, bytes: &[u8], out: &mut Vec<u8>) {
        out.put_counted(tag, bytes.len());
        bytes
            .iter()
            .for_each(|&byte| self.write(item, &Value::Int(byte.into()), out));
    }
}

/// The indices of the keys that Python tells apart. It takes `0.0` for `-0.0` and `1` for `True`, so a set or dict
/// would drop one where the other side's list kept both: no side gets the later one.
fn distinct_in_python<'a>(keys: impl Iterator<Item = &'a Value>) -> Vec<usize> {
    fn seen_by_python(value: &Value) -> Value {
        match value {
            Value::Bool(flag) => Value::Int((*flag).into()),
            Value::Float(number) if number.fract() == 0.0 => {
                BigInt::from_f64(*number).unwrap_or_default().into()
            }
            Value::Variant(name, Some(payload)) if crate::pair::Kind::named(name).is_some() => {
                seen_by_python(payload)
            }
            Value::List(_) | Value::Set(_) | Value::Record(_) => {
                Value::List(value.children().map(seen_by_python).collect())
            }
            other => other.clone(),
        }
    }
    let mut seen = FxHashSet::default();
    keys.enumerate()
        .filter(|(_, key)| seen.insert(seen_by_python(key)))
        .map(|(at, _)| at)
        .collect()
}

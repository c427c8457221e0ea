//! The part of [`Comparator`] for a language with `Quirks::has_plain_objects`.
//!
//! There a variant is an object with a tag. `{kind: "circle", radius: 3}` agrees with
//! `Circle { radius: 3 }`, whatever the field of the tag is called.

use super::collections::named_entries;
use super::unordered::Unordered;
use super::values::Comparator;
use std::sync::Arc;
use twinfuzz_value::{Record, RecordType, Value, same_words};

impl Comparator<'_> {
    /// Whether `object`, which is the first value, is the tagged form of `other`.
    pub fn tagged_agrees(self, object: &Value, other: &Value, unordered: &Unordered) -> bool {
        if !self.has_plain_objects[0] {
            return false;
        }
        let (name, payload) = match other {
            Value::Variant(name, payload) => (&**name, payload.as_deref()),
            // A class can be one member of a union.
            Value::Record(record) if !self.has_plain_objects[1] => (&*record.of.name, Some(other)),
            _ => return false,
        };
        let mut fields: Vec<_> = match object {
            Value::Record(record) => record.fields().collect(),
            Value::Map(entries) if named_entries(entries).count() == entries.len() => {
                named_entries(entries).collect()
            }
            _ => return false,
        };
        let is_tag = |value: &Value| match value {
            Value::Text(text) => same_words(text, name),
            Value::Variant(member, None) => same_words(member, name),
            Value::Int(number) => name.parse() == Ok(*number),
            Value::Bool(flag) => name.parse() == Ok(*flag),
            _ => false,
        };
        let Some(tag) = fields.iter().position(|(_, value)| is_tag(value)) else {
            return false;
        };
        fields.remove(tag);
        let of = RecordType {
            name: String::new(),
            fields: fields.iter().map(|(name, _)| name.to_string()).collect(),
        };
        let rest = Value::Record(Record {
            of: Arc::new(of),
            values: fields.iter().map(|&(_, value)| value.clone()).collect(),
        });
        self.payloads_agree(Some(&rest), payload, unordered.variant(name))
    }

    /// Whether values that agree may have other sort keys, as a variant and its tagged form do.
    pub fn may_be_tagged(self, a: &[Value], b: &[Value]) -> bool {
        fn holds_a_variant(value: &Value) -> bool {
            matches!(value, Value::Variant(..)) || value.children().any(holds_a_variant)
        }
        self.has_plain_objects.contains(&true) && a.iter().chain(b).any(holds_a_variant)
    }
}

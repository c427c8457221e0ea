//! Says whether two values have the same content.
//!
//! Two languages rarely give one result the same form, so forms that mean the same agree: `1` and
//! `1.0`, a record and a map with its fields, a unit variant and its name. "Values" in
//! docs/values.md lists them. The methods for sequences, sets, maps and records are in
//! `collections.rs`, and `rules.rs` makes the [`Comparator`] of a pair.

use super::numbers;
use super::unordered::Unordered;
use crate::pair::{BuiltinType, EnumConflict, Tolerance};
use twinfuzz_value::{ClassMember, Record, Value, same_name, same_words};

/// The settings of one comparison. Each array has an item for the first value and one for the
/// second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Comparator<'a> {
    pub tolerance: Option<Tolerance>,
    /// Whether the value's language has `Quirks::is_dynamic`.
    pub is_dynamic: [bool; 2],
    /// Likewise, `Quirks::has_one_number_type`.
    pub has_one_number_type: [bool; 2],
    /// Likewise, `Quirks::has_plain_objects`.
    pub has_plain_objects: [bool; 2],
    /// Whether text agrees with its UTF-8 as a list of integers, for a side whose bytes come as
    /// one.
    pub text_is_list: bool,
    /// Whether the value came as JSON, which has no sets, bytes, variants or NaN.
    pub is_json: [bool; 2],
    /// Whether the value's language has `Quirks::has_conventions`, so that 0 and 1 are its
    /// booleans and the codes of ASCII its characters.
    pub has_conventions: [bool; 2],
    /// Whether any two texts agree, as in the fields of errors.
    pub ignore_text: bool,
    /// The `Signature::members` of the value's side.
    pub members: [&'a [(String, Value)]; 2],
    /// The properties of the value that the other need not have.
    pub optional_properties: [&'a [ClassMember]; 2],
    /// Variants that agree with nothing, as the sides give them different values.
    pub enum_conflicts: &'a [EnumConflict],
    /// Whether the kinds of numbers and the order of maps count, as they do when both sides are
    /// dynamic.
    pub is_strict: bool,
}

impl Comparator<'_> {
    /// The same comparison with the two values swapped.
    pub fn flipped(self) -> Self {
        fn flip<T>([a, b]: [T; 2]) -> [T; 2] {
            [b, a]
        }
        Self {
            is_dynamic: flip(self.is_dynamic),
            has_one_number_type: flip(self.has_one_number_type),
            has_plain_objects: flip(self.has_plain_objects),
            is_json: flip(self.is_json),
            has_conventions: flip(self.has_conventions),
            members: flip(self.members),
            optional_properties: flip(self.optional_properties),
            ..self
        }
    }

    pub fn conflict_of(&self, variant: &str) -> Option<&EnumConflict> {
        self.enum_conflicts
            .iter()
            .find(|conflict| same_name(&conflict.variant, variant))
    }

    /// Whether `a` and `b` agree. `unordered` says where in them order does not count.
    pub fn agree(self, a: &Value, b: &Value, unordered: &Unordered) -> bool {
        match (a, b) {
            (Value::Int(a), Value::Int(b)) if a == b => true,
            (Value::Int(a), Value::Int(b)) => {
                // Two floats that happen to be whole may still be within the tolerance.
                let are_floats = self.has_one_number_type == [true; 2];
                let is_safe = |number: &i128| number.unsigned_abs() >> f64::MANTISSA_DIGITS == 0;
                let floats = [a, b].map(|&number| Value::Float(number as f64));
                are_floats
                    && is_safe(a)
                    && is_safe(b)
                    && numbers::agree(&floats[0], &floats[1], self.tolerance)
            }
            // Such a zero is a float, whose sign counts against another float.
            (Value::Int(0), Value::Float(_)) if self.has_one_number_type[0] => {
                numbers::agree(&Value::Float(0.0), b, self.tolerance)
            }
            (Value::Float(_), Value::Int(0)) if self.has_one_number_type[1] => {
                numbers::agree(a, &Value::Float(0.0), self.tolerance)
            }
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Null, Value::Null) => true,
            // Only an input has these. Whatever default took the place of one is no change to that
            // input.
            (Value::Absent, _) => true,
            (Value::Text(a), Value::Text(b)) => a == b || self.ignore_text,
            (Value::Bytes(a), Value::Bytes(b)) if !unordered.here => a == b,
            (Value::List(a), Value::List(b)) => self.sequences_agree(a, b, unordered),
            (Value::Set(a), Value::Set(b)) => self.sets_agree(a, b, unordered),
            (Value::Map(a), Value::Map(b)) => self.maps_agree(a, b, unordered),
            (Value::Record(_) | Value::Map(_), Value::Record(_) | Value::Variant(..))
                if self.tagged_agrees(a, b, unordered) =>
            {
                true
            }
            (Value::Record(_) | Value::Variant(..), Value::Record(_) | Value::Map(_))
                if self.flipped().tagged_agrees(b, a, unordered) =>
            {
                true
            }
            (Value::Record(a), Value::Record(b)) => self.records_agree(a, b, unordered),
            (Value::Some(a), Value::Some(b)) => self.agree(a, b, unordered),
            (Value::Variant(a, None), Value::Variant(_, None)) if self.conflict_of(a).is_some() => {
                false
            }
            (Value::Variant(a, x), Value::Variant(b, y)) => {
                same_name(a, b)
                    && self.payloads_agree(x.as_deref(), y.as_deref(), unordered.variant(a))
            }
            // `1.0` and `1.00` are printed differently.
            (Value::Decimal(a), Value::Decimal(b)) if self.is_strict => a == b,
            (Value::Float(_), Value::Int(_) | Value::Big(_))
            | (Value::Int(_) | Value::Big(_), Value::Float(_))
                if self.is_strict =>
            {
                false
            }
            _ if numbers::is_number(a) && numbers::is_number(b) => {
                numbers::agree(a, b, self.tolerance)
            }
            _ => self
                .agree_across_kinds(a, b, unordered)
                .or_else(|| self.flipped().agree_across_kinds(b, a, unordered))
                .unwrap_or(false),
        }
    }

    /// Compares values of two different kinds. It is `None` if `a`'s kind cannot stand for `b`'s,
    /// and the caller then tries the other way round.
    fn agree_across_kinds(self, a: &Value, b: &Value, unordered: &Unordered) -> Option<bool> {
        if let Value::Variant(name, None) = a
            && let Some(agrees) = self.enum_member_agrees(name, b, unordered)
        {
            return Some(agrees);
        }
        Some(match (a, b) {
            (Value::Text(_), Value::Bytes(_) | Value::Null) if self.ignore_text => true,
            (Value::Text(text), Value::Bytes(bytes)) => {
                // The callers of two dynamic sides can tell text from bytes.
                self.is_dynamic != [true; 2] && text.as_bytes() == bytes
            }
            (Value::Text(text), Value::List(items)) if self.text_is_list => {
                self.bytes_agree_with_list(text.as_bytes(), items)
            }
            (Value::Int(number), Value::Bool(flag)) if self.has_conventions[0] => {
                *number == i128::from(*flag)
            }
            (Value::Int(number), Value::Text(text)) if self.has_conventions[0] => {
                matches!(text.as_bytes(), [code] if *number == i128::from(*code))
            }
            (Value::Text(a), Value::Decimal(b)) => a == b,
            (Value::Bytes(bytes), Value::Bytes(_) | Value::List(_) | Value::Set(_))
                if unordered.here =>
            {
                let items = bytes.iter().map(|&byte| Value::Int(byte.into()));
                self.agree(&Value::List(items.collect()), b, unordered)
            }
            (Value::Bytes(bytes), Value::List(items)) => self.bytes_agree_with_list(bytes, items),
            (Value::List(a), Value::Set(b)) => {
                (unordered.here || self.is_json[0]) && self.sets_agree(a, b, unordered)
            }
            (Value::Record(record), Value::Map(entries)) => {
                self.record_agrees_with_map(record, entries, unordered)
            }
            (Value::Record(record), Value::List(items)) => {
                self.record_agrees_with_tuple(record, items, unordered)
            }
            (Value::Variant(name, None), Value::Text(text)) => same_words(text, name),
            (Value::Variant(name, None), Value::Int(number)) => name.parse() == Ok(*number),
            (Value::Variant(name, payload), Value::Record(record))
                if same_name(name, &record.of.name) =>
            {
                self.payloads_agree(payload.as_deref(), Some(b), unordered.variant(name))
            }
            // A dynamic object comes as a variant if its class may be one of several, but it is
            // still a record.
            (
                Value::Variant(name, Some(object)),
                Value::Record(_) | Value::Map(_) | Value::List(_),
            ) if self.is_dynamic[0]
                && matches!(**object, Value::Record(_))
                && json_variant_payload(b, name).is_none() =>
            {
                self.agree(object, b, unordered.variant(name))
            }
            // Where integers and floats are one type, a number is either member of a union.
            (Value::Variant(name, Some(payload)), Value::Int(_) | Value::Float(_))
                if self.has_one_number_type[1]
                    && matches!(
                        BuiltinType::named(name),
                        Some(BuiltinType::Int | BuiltinType::Float)
                    ) =>
            {
                self.agree(payload, b, unordered.variant(name))
            }
            // A member of a union such as `int | str` is known only by its run-time type.
            (Value::Variant(name, Some(payload)), _)
                if BuiltinType::named(name)
                    .is_some_and(|kind| BuiltinType::of_value(b) == Some(kind))
                    && !(self.is_json[1] && matches!(b, Value::Map(_))) =>
            {
                self.agree(payload, b, unordered.variant(name))
            }
            (Value::Map(_), Value::Variant(name, Some(payload))) => self.payloads_agree(
                Some(json_variant_payload(a, name)?),
                Some(payload),
                unordered.variant(name),
            ),
            _ if self.is_json[0] => return self.json_stands_for(a, b, unordered),
            _ => return None,
        })
    }

    /// Compares an enum member that is also a text or a number, as an `IntEnum`'s is, with a plain
    /// value. It is `None` for any other variant, and for a value of another kind.
    fn enum_member_agrees(self, name: &str, plain: &Value, unordered: &Unordered) -> Option<bool> {
        let members = self.members[0];
        let at = members
            .binary_search_by(|(member, _)| member.as_str().cmp(name))
            .ok()?;
        let content = &members[at].1;
        let are_texts = matches!(
            (content, plain),
            (Value::Text(_), Value::Text(_) | Value::Bytes(_))
        );
        let are_numbers = numbers::is_number(content) && numbers::is_number(plain);
        if !are_texts && !are_numbers {
            return None;
        }
        // Only in JSON may the member's name stand for it too.
        let is_named = self.is_json[1] && matches!(plain, Value::Text(text) if text == name);
        Some(is_named || self.agree(content, plain, unordered))
    }

    /// Compares by position. The record's optional properties count only if the tuple is long
    /// enough for all of them.
    fn record_agrees_with_tuple(
        self,
        record: &Record,
        items: &[Value],
        unordered: &Unordered,
    ) -> bool {
        let has_all = record.values.len() == items.len();
        let fields = self.fields_of(record, |_| has_all);
        let mut parts = fields.iter().zip(items);
        fields.len() == items.len()
            && parts.all(|((name, a), b)| self.agree(a, b, unordered.field(name)))
    }

    /// Reads `json` as the JSON form of a value such as `typed`.
    fn json_stands_for(self, json: &Value, typed: &Value, unordered: &Unordered) -> Option<bool> {
        Some(match (json, typed) {
            (Value::Text(word), Value::Float(number)) => match word.as_str() {
                "NaN" => number.is_nan(),
                "Infinity" => *number == f64::INFINITY,
                "-Infinity" => *number == f64::NEG_INFINITY,
                _ => false,
            },
            (Value::List(items), Value::Map(entries)) => {
                let pairs = entries
                    .iter()
                    .map(|(key, value)| Value::List(vec![key.clone(), value.clone()]));
                self.sets_agree(items, &pairs.collect::<Vec<_>>(), Unordered::NOWHERE)
            }
            (Value::Map(entries), Value::Some(content)) => match entries.as_slice() {
                [(Value::Text(key), inner)] => {
                    key == "Some" && self.agree(inner, content, unordered)
                }
                _ => false,
            },
            _ => return None,
        })
    }

    fn bytes_agree_with_list(self, bytes: &[u8], items: &[Value]) -> bool {
        let same = |(&byte, item): (&u8, &Value)| {
            numbers::is_number(item)
                && numbers::agree(&Value::Int(byte.into()), item, self.tolerance)
        };
        bytes.len() == items.len() && bytes.iter().zip(items).all(same)
    }

    /// Compares the payloads of two variants of one name.
    ///
    /// One language names the only field of a variant, or gives a unit variant an empty record, and
    /// another does not. So `Circle { radius: 3 }` agrees with `Circle(3)`, and `Leaf {}` with
    /// `Leaf`.
    pub fn payloads_agree(
        self,
        a: Option<&Value>,
        b: Option<&Value>,
        unordered: &Unordered,
    ) -> bool {
        let (a, b) = match (a, b) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => return true,
            (Some(only), None) | (None, Some(only)) => {
                return match only {
                    Value::Record(record) => record.values.is_empty(),
                    Value::Text(_) => self.ignore_text,
                    _ => false,
                };
            }
        };
        // Whether `other` is like the only field of a record, rather than like the record.
        let wraps = |field: (&str, &Value), other: &Value| match (field.1, other) {
            (Value::Record(_), Value::Record(other)) => {
                !other.fields().any(|(name, _)| same_name(name, field.0))
            }
            (Value::Map(_), Value::Map(other)) => !self.is_json.contains(&true) || other.len() != 1,
            (_, Value::Record(_) | Value::Map(_)) => false,
            _ => true,
        };
        match (only_field(a), only_field(b)) {
            (Some(field), _) if wraps(field, b) => {
                self.agree(field.1, b, unordered.variant(field.0))
            }
            (_, Some(field)) if wraps(field, a) => {
                self.agree(a, field.1, unordered.variant(field.0))
            }
            _ => self.agree(a, b, unordered),
        }
    }
}

/// The payload of a map that is a variant in its JSON form, `{"Name": payload}`.
fn json_variant_payload<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Map(entries) = map else {
        return None;
    };
    let [(Value::Text(key), payload)] = entries.as_slice() else {
        return None;
    };
    same_name(key, name).then_some(payload)
}

/// The name and value of a record's field, if it has just one.
fn only_field(value: &Value) -> Option<(&str, &Value)> {
    match value {
        Value::Record(record) if record.values.len() == 1 => record.fields().next(),
        _ => None,
    }
}

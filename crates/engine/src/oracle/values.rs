//! Whether two values have the same content.

use super::numbers;
use super::unordered::Unordered;
use crate::pair::{EnumConflict, Kind, Tolerance};
use twinfuzz_value::{ClassMember, Value, same_name, same_words};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Comparer<'a> {
    pub tolerance: Option<Tolerance>,
    /// For each of the two values, whether it is Python's.
    pub python: [bool; 2],
    /// Whether text agrees with its UTF-8 as a list of integers, for a side whose bytes come as one.
    pub text_is_list: bool,
    /// For each of the two values, whether it came as JSON, which has no sets, bytes, variants or NaN.
    pub through_json: [bool; 2],
    /// Whether any two texts agree, as in the fields of errors.
    pub ignore_text: bool,
    /// For each of the two values, its side's `Signature::members`.
    pub members: [&'a [(String, Value)]; 2],
    /// For each of the two values, the properties that the other side need not have.
    pub optional_properties: [&'a [ClassMember]; 2],
    /// Variants that agree with nothing, as the sides give them different values.
    pub enum_conflicts: &'a [EnumConflict],
    /// Whether the kinds of numbers and the order of maps count, as they do for a caller of two Python functions.
    pub is_strict: bool,
}

impl Comparer<'_> {
    pub fn flipped(self) -> Self {
        fn flip<T>([a, b]: [T; 2]) -> [T; 2] {
            [b, a]
        }
        Self {
            python: flip(self.python),
            through_json: flip(self.through_json),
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

    pub fn agree(self, a: &Value, b: &Value, order: &Unordered) -> bool {
        match (a, b) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Null, Value::Null) => true,
            // Only an input has these. Whatever default took the place of one is no change to that input.
            (Value::Absent, _) => true,
            (Value::Text(a), Value::Text(b)) => a == b || self.ignore_text,
            (Value::Bytes(a), Value::Bytes(b)) if !order.here => a == b,
            (Value::List(a), Value::List(b)) => self.sequences(a, b, order),
            (Value::Set(a), Value::Set(b)) => self.sets(a, b, order),
            (Value::Map(a), Value::Map(b)) => self.maps(a, b, order),
            (Value::Record(a), Value::Record(b)) => self.records(a, b, order),
            (Value::Some(a), Value::Some(b)) => self.agree(a, b, order),
            (Value::Variant(a, None), Value::Variant(_, None)) if self.conflict_of(a).is_some() => {
                false
            }
            (Value::Variant(a, x), Value::Variant(b, y)) => {
                same_name(a, b) && self.payloads(x.as_deref(), y.as_deref(), order.variant(a))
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
                .across_kinds(a, b, order)
                .or_else(|| self.flipped().across_kinds(b, a, order))
                .unwrap_or(false),
        }
    }

    /// `None` unless a value such as `a` can stand for one such as `b`.
    fn across_kinds(self, a: &Value, b: &Value, order: &Unordered) -> Option<bool> {
        if let Value::Variant(name, None) = a
            && let Ok(at) =
                self.members[0].binary_search_by(|(member, _)| member.as_str().cmp(name))
        {
            // Such a member is its text or number. Only in JSON may its name stand for it too.
            let content = &self.members[0][at].1;
            let is_alike = matches!(
                (content, b),
                (Value::Text(_), Value::Text(_) | Value::Bytes(_))
            ) || numbers::is_number(content) && numbers::is_number(b);
            if is_alike {
                let is_named =
                    self.through_json[1] && matches!(b, Value::Text(text) if **text == **name);
                return Some(is_named || self.agree(content, b, order));
            }
        }
        Some(match (a, b) {
            (Value::Text(_), Value::Bytes(_) | Value::Null) if self.ignore_text => true,
            (Value::Text(text), Value::Bytes(bytes)) => {
                self.python != [true; 2] && text.as_bytes() == bytes
            }
            (Value::Text(text), Value::List(items)) if self.text_is_list => {
                self.spells(text.as_bytes(), items)
            }
            (Value::Text(a), Value::Decimal(b)) => a == b,
            (Value::Bytes(bytes), Value::Bytes(_) | Value::List(_) | Value::Set(_))
                if order.here =>
            {
                self.agree(
                    &Value::List(bytes.iter().map(|&byte| Value::Int(byte.into())).collect()),
                    b,
                    order,
                )
            }
            (Value::Bytes(bytes), Value::List(items)) => self.spells(bytes, items),
            (Value::List(a), Value::Set(b)) => {
                (order.here || self.through_json[0]) && self.sets(a, b, order)
            }
            (Value::Record(record), Value::Map(entries)) => {
                self.record_and_map(record, entries, order)
            }
            (Value::Record(record), Value::List(items)) => {
                let has_all = record.values.len() == items.len();
                let fields = self.fields_of(record, |_| has_all);
                let mut parts = fields.iter().zip(items);
                fields.len() == items.len()
                    && parts.all(|((name, a), b)| self.agree(a, b, order.field(name)))
            }
            (Value::Variant(name, None), Value::Text(text)) => same_words(text, name),
            (Value::Variant(name, None), Value::Int(number)) => name.parse() == Ok(*number),
            (Value::Variant(name, payload), Value::Record(record))
                if same_name(name, &record.of.name) =>
            {
                self.payloads(payload.as_deref(), Some(b), order.variant(name))
            }
            // A Python object comes as a variant if its class may be one of several. It is still a record.
            (
                Value::Variant(name, Some(object)),
                Value::Record(_) | Value::Map(_) | Value::List(_),
            ) if self.python[0]
                && matches!(**object, Value::Record(_))
                && tagged(b, name).is_none() =>
            {
                self.agree(object, b, order.variant(name))
            }
            // A member of a Python union is known only by its run-time type.
            (Value::Variant(name, Some(payload)), _)
                if Kind::named(name).is_some_and(|kind| Kind::of_value(b) == Some(kind))
                    && !(self.through_json[1] && matches!(b, Value::Map(_))) =>
            {
                self.agree(payload, b, order.variant(name))
            }
            (Value::Map(_), Value::Variant(name, Some(payload))) => {
                self.payloads(Some(tagged(a, name)?), Some(payload), order.variant(name))
            }
            _ if self.through_json[0] => return self.json_stands_for(a, b, order),
            _ => return None,
        })
    }

    /// Reads `json` as the JSON form of a value such as `typed`.
    fn json_stands_for(self, json: &Value, typed: &Value, order: &Unordered) -> Option<bool> {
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
                self.sets(items, &pairs.collect::<Vec<_>>(), Unordered::NOWHERE)
            }
            (Value::Map(entries), Value::Some(content)) => {
                matches!(entries.as_slice(), [(Value::Text(key), inner)] if key == "Some" && self.agree(inner, content, order))
            }
            _ => return None,
        })
    }

    fn spells(self, bytes: &[u8], items: &[Value]) -> bool {
        let same = |(&byte, item): (&u8, &Value)| {
            numbers::is_number(item)
                && numbers::agree(&Value::Int(byte.into()), item, self.tolerance)
        };
        bytes.len() == items.len() && bytes.iter().zip(items).all(same)
    }

    /// One language names the only field of a variant, or gives a unit variant an empty record; another does not.
    fn payloads(self, a: Option<&Value>, b: Option<&Value>, order: &Unordered) -> bool {
        fn only_field(value: &Value) -> Option<(&str, &Value)> {
            let Value::Record(record) = value else {
                return None;
            };
            record.fields().next().filter(|_| record.values.len() == 1)
        }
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
        let wraps = |field: (&str, &Value), other: &Value| match (field.1, other) {
            (Value::Record(_), Value::Record(other)) => {
                !other.fields().any(|(name, _)| same_name(name, field.0))
            }
            (Value::Map(_), Value::Map(other)) => {
                !self.through_json.contains(&true) || other.len() != 1
            }
            (_, Value::Record(_) | Value::Map(_)) => false,
            _ => true,
        };
        match (only_field(a), only_field(b)) {
            (Some(field), _) if wraps(field, b) => self.agree(field.1, b, order.variant(field.0)),
            (_, Some(field)) if wraps(field, a) => self.agree(a, field.1, order.variant(field.0)),
            _ => self.agree(a, b, order),
        }
    }
}

/// The payload of a map that is a variant in its JSON form, `{"Name": payload}`.
fn tagged<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Map(entries) = map else {
        return None;
    };
    let [(Value::Text(key), payload)] = entries.as_slice() else {
        return None;
    };
    same_name(key, name).then_some(payload)
}

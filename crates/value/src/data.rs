//! [`Value`], the one representation of inputs and results, whatever language they are for.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The name of a variant. It is shared, so that copying a value does not copy it.
pub type Name = Arc<str>;

/// An argument, a result, or a part of one. An input is a `Record` with a field for each parameter.
///
/// `==` compares the form: floats by their bits, with all NaNs alike, and sets and maps in their
/// order. Whether two outcomes agree is another question, which the oracle answers.
#[derive(Debug, Default)]
pub enum Value {
    /// `None` and `()`.
    #[default]
    Null,
    /// A parameter or field that is left out.
    Absent,
    Bool(bool),
    Int(i128),
    /// An integer that `Int` cannot hold. Build it with `Value::from`, which keeps to that.
    Big(Box<BigInt>),
    Float(f64),
    /// A string, a char, or an input in a [`TextFormat`](crate::TextFormat).
    Text(String),
    /// A decimal or a fraction that a side returned. In an input, such a number is `Text`.
    Decimal(String),
    Bytes(Vec<u8>),
    /// A list or a tuple.
    List(Vec<Value>),
    Set(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Record(Record),
    Variant(Name, Option<Box<Value>>),
    /// An option that holds `Null` or another `Some`, as `Some(None)` does. Any other content
    /// stands bare: `Some(1)` is `Int(1)`. Build it with [`Value::some`].
    Some(Box<Value>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RecordType {
    /// Empty if the record has no name, as that of a function's parameters has none.
    pub name: String,
    pub fields: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub of: Arc<RecordType>,
    pub values: Vec<Value>,
}

impl Record {
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.of.fields.iter().map(String::as_str).zip(&self.values)
    }
}

/// Whether two names of fields or variants match, ignoring case and underscores: `unitPrice` is
/// `unit_price`.
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|&c| c != '_')
            .flat_map(char::to_lowercase)
    }
    a == b || letters(a).eq(letters(b))
}

/// Whether a text spells a name, with hyphens and spaces counting as underscores.
pub fn same_words(text: &str, name: &str) -> bool {
    // Without a letter it is no name: "-1" is not "1", and "_" is not "".
    let has_letter = text.chars().any(char::is_alphabetic);
    text == name
        || has_letter
            && same_name(
                &text.replace(['-', ' '], "_"),
                &name.replace(['-', ' '], "_"),
            )
}

impl Value {
    /// The option that holds `content`.
    pub fn some(content: Value) -> Value {
        if matches!(content, Value::Null | Value::Some(_)) {
            Value::Some(Box::new(content))
        } else {
            content
        }
    }

    /// The content of an option that is not `Null`.
    pub fn content(&self) -> &Value {
        if let Value::Some(content) = self {
            content
        } else {
            self
        }
    }

    pub fn to_bigint(&self) -> Option<BigInt> {
        match self {
            Value::Int(small) => Some((*small).into()),
            Value::Big(big) => Some((**big).clone()),
            _ => None,
        }
    }

    /// The values directly inside this one; a map's keys and values in turn.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, pairs): (&[Value], &[(Value, Value)]) = match self {
            Value::List(items) | Value::Set(items) => (items, &[]),
            Value::Record(record) => (&record.values, &[]),
            Value::Variant(_, Some(inner)) | Value::Some(inner) => {
                (std::slice::from_ref(inner), &[])
            }
            Value::Map(pairs) => (&[], pairs),
            _ => (&[], &[]),
        };
        items
            .iter()
            .chain(pairs.iter().flat_map(|(key, value)| [key, value]))
    }
}

impl From<BigInt> for Value {
    fn from(number: BigInt) -> Self {
        number
            .to_i128()
            .map_or_else(|| Value::Big(Box::new(number)), Value::Int)
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        match self {
            Value::Null => Value::Null,
            Value::Absent => Value::Absent,
            Value::Bool(x) => Value::Bool(*x),
            Value::Int(x) => Value::Int(*x),
            Value::Big(x) => Value::Big(x.clone()),
            Value::Float(x) => Value::Float(*x),
            Value::Text(x) => Value::Text(x.clone()),
            Value::Decimal(x) => Value::Decimal(x.clone()),
            Value::Bytes(x) => Value::Bytes(x.clone()),
            Value::List(x) => Value::List(x.clone()),
            Value::Set(x) => Value::Set(x.clone()),
            Value::Map(x) => Value::Map(x.clone()),
            Value::Record(x) => Value::Record(x.clone()),
            Value::Variant(name, payload) => Value::Variant(name.clone(), payload.clone()),
            Value::Some(x) => Value::Some(x.clone()),
        }
    }

    /// Keeps allocations, as the search copies an input for every execution.
    fn clone_from(&mut self, source: &Self) {
        match (&mut *self, source) {
            (Value::Int(to), Value::Int(from)) => *to = *from,
            (Value::Text(to), Value::Text(from)) => to.clone_from(from),
            (Value::Bytes(to), Value::Bytes(from)) => to.clone_from(from),
            (Value::List(to), Value::List(from)) | (Value::Set(to), Value::Set(from)) => {
                to.clone_from(from)
            }
            (Value::Record(to), Value::Record(from)) if Arc::ptr_eq(&to.of, &from.of) => {
                to.values.clone_from(&from.values);
            }
            (Value::Variant(to, None), Value::Variant(from, None)) if Arc::ptr_eq(to, from) => {}
            _ => *self = source.clone(),
        }
    }
}

/// The bits of a float, with one pattern for every NaN.
fn float_bits(float: f64) -> u64 {
    let canonical = if float.is_nan() { f64::NAN } else { float };
    canonical.to_bits()
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) | (Value::Absent, Value::Absent) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Big(a), Value::Big(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => float_bits(*a) == float_bits(*b),
            (Value::Text(a), Value::Text(b)) | (Value::Decimal(a), Value::Decimal(b)) => a == b,
            (Value::Bytes(a), Value::Bytes(b)) => a == b,
            (Value::List(a), Value::List(b)) | (Value::Set(a), Value::Set(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            (Value::Record(a), Value::Record(b)) => a.of == b.of && a.values == b.values,
            (Value::Variant(a, x), Value::Variant(b, y)) => a == b && x == y,
            (Value::Some(a), Value::Some(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Bool(x) => x.hash(state),
            Value::Int(x) => x.hash(state),
            Value::Big(x) => x.hash(state),
            Value::Float(x) => float_bits(*x).hash(state),
            Value::Text(x) | Value::Decimal(x) => x.hash(state),
            Value::Bytes(x) => x.hash(state),
            Value::Variant(name, payload) => (name, payload).hash(state),
            _ => {
                self.children().for_each(|child| child.hash(state));
                // The end is marked, so that `[[1], 2]` and `[[1, 2]]` hash differently.
                state.write_u8(0xff);
            }
        }
    }
}

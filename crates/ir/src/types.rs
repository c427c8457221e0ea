//! The types of the intermediate language. They are structural and never recursive.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    /// An integer of any size.
    Int,
    /// An integer that is known to fit the width. Operators still compute with exact integers.
    Fixed(Width),
    /// A code point, as an integer from 0 to 0x10FFFF.
    Char,
    Float(Precision),
    /// The empty tuple is `()`, and Python's `None` where it is no option.
    Tuple(Vec<Type>),
    Record(Arc<RecordType>),
    Enum(Arc<EnumType>),
    /// An enum whose variants are [`Type::NONE`] and [`Type::SOME`].
    Option(Arc<Type>),
    /// An enum whose variants are [`Type::OK`] and [`Type::ERR`].
    Result(Arc<Type>, Arc<Type>),
    List(ListKind, Arc<Type>),
    /// The type of an expression that never gives a value, such as a return.
    Never,
    /// A value that is not modelled, with its type as the source spells it. Only an `Unknown` can
    /// make one or look into one.
    Opaque(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Width {
    pub signed: bool,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Precision {
    Single,
    Double,
}

/// What a list is to the function's caller. To operators, all kinds are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ListKind {
    List,
    /// Its items are chars.
    Text,
    Bytes,
    /// Its items are distinct.
    Set,
    /// Its items are tuples of a key and a value, and the keys are distinct.
    Map,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RecordType {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// It is `None` in a tuple struct or tuple variant.
    pub name: Option<String>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EnumType {
    pub name: String,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<Field>,
}

impl Width {
    pub const U8: Self = Self::unsigned(8);

    pub const fn signed(bits: u32) -> Self {
        Self { signed: true, bits }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self {
            signed: false,
            bits,
        }
    }

    pub fn min(self) -> BigInt {
        if self.signed {
            -(BigInt::from(1) << (self.bits - 1))
        } else {
            BigInt::ZERO
        }
    }

    pub fn max(self) -> BigInt {
        (BigInt::from(1) << (self.bits - u32::from(self.signed))) - 1
    }

    pub fn holds(self, number: &BigInt) -> bool {
        match i128::try_from(number) {
            Ok(small) if self.bits < 127 && self.signed => {
                matches!(small >> (self.bits - 1), 0 | -1)
            }
            Ok(small) if self.bits < 127 => small >> self.bits == 0,
            _ => self.min() <= *number && *number <= self.max(),
        }
    }

    /// The number of this width that has the same low bits.
    pub fn wrap(self, number: &BigInt) -> BigInt {
        let min = self.min();
        let mask = (BigInt::from(1) << self.bits) - 1;
        ((number - &min) & mask) + min
    }
}

impl Type {
    pub const UNIT: Self = Self::Tuple(Vec::new());
    pub const NONE: usize = 0;
    pub const SOME: usize = 1;
    pub const OK: usize = 0;
    pub const ERR: usize = 1;
    pub const LAST_CHAR: u32 = 0x10FFFF;

    pub fn text() -> Self {
        Self::List(ListKind::Text, Arc::new(Self::Char))
    }

    pub fn bytes() -> Self {
        Self::List(ListKind::Bytes, Arc::new(Self::Fixed(Width::U8)))
    }

    pub fn list(item: Self) -> Self {
        Self::List(ListKind::List, Arc::new(item))
    }

    pub fn option(content: Self) -> Self {
        Self::Option(Arc::new(content))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int | Self::Fixed(_) | Self::Char)
    }

    /// The least and the greatest value of an integer type that has such.
    pub fn bounds(&self) -> Option<(BigInt, BigInt)> {
        match self {
            Self::Fixed(width) => Some((width.min(), width.max())),
            Self::Char => Some((BigInt::ZERO, Self::LAST_CHAR.into())),
            _ => None,
        }
    }

    pub fn item(&self) -> Option<&Self> {
        match self {
            Self::List(_, item) => Some(item),
            _ => None,
        }
    }

    /// The types of a tuple's or record's parts.
    pub fn parts(&self) -> Option<Vec<&Self>> {
        match self {
            Self::Tuple(parts) => Some(parts.iter().collect()),
            Self::Record(record) => Some(record.fields.iter().map(|it| &it.ty).collect()),
            _ => None,
        }
    }

    /// For each variant of an enum, option or result, the types of its fields.
    pub fn variants(&self) -> Option<Vec<Vec<&Self>>> {
        match self {
            Self::Enum(of) => {
                let variants = of.variants.iter();
                Some(Vec::from_iter(variants.map(|variant| {
                    variant.fields.iter().map(|it| &it.ty).collect()
                })))
            }
            Self::Option(content) => Some(vec![Vec::new(), vec![content]]),
            Self::Result(ok, error) => Some(vec![vec![ok], vec![error]]),
            _ => None,
        }
    }

    /// Whether a value of type `other` may stand where this type is wanted. `Int` takes every
    /// integer, and `Never` goes anywhere, at any depth outside records and enums.
    pub fn accepts(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Never) | (Self::Int, Self::Fixed(_)) | (Self::Opaque(_), Self::Opaque(_)) => {
                true
            }
            (Self::Tuple(ours), Self::Tuple(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.accepts(b))
            }
            (Self::Option(ours), Self::Option(theirs)) => ours.accepts(theirs),
            (Self::Result(ok, error), Self::Result(other_ok, other_error)) => {
                ok.accepts(other_ok) && error.accepts(other_error)
            }
            (Self::List(kind, ours), Self::List(other_kind, theirs)) => {
                kind == other_kind && ours.accepts(theirs)
            }
            _ => self == other,
        }
    }

    /// Whether this type, or one inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let variants = self.variants().into_iter().flatten().flatten();
        let parts = self.parts().into_iter().flatten();
        let mut inner = variants.chain(parts).chain(self.item());
        test(self) || inner.any(|it| it.contains(test))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_hold_and_wrap_as_machine_integers_do() {
        for number in [-129i64, -128, -1, 0, 127, 128, 255, 256, i64::MAX] {
            let big = BigInt::from(number);
            assert_eq!(Width::signed(8).holds(&big), i8::try_from(number).is_ok());
            assert_eq!(Width::U8.holds(&big), u8::try_from(number).is_ok());
            assert_eq!(Width::unsigned(128).holds(&big), number >= 0);
            assert_eq!(Width::signed(8).wrap(&big), (number as i8).into());
            assert_eq!(Width::unsigned(128).wrap(&big), (number as u128).into());
        }
    }
}

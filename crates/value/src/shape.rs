//! [`Shape`]: the set of values that a parameter accepts, in the same terms for every language.
//!
//! The search makes inputs from shapes. `membership` tests a value against one, and `misfit` says
//! why it failed.

use crate::{Name, RecordType, TextFormat, Value};
use num_bigint::BigInt;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

/// A type with its bounds. A pair's domain is a `Record` of its parameters that holds no `Any` and
/// no `Unsupported`.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A parameter without an annotation, which takes whatever the other side's does.
    Any,
    /// A type, as the user wrote it, for which no values can be made.
    Unsupported(String),
    Unit,
    Bool,
    Int(IntRange),
    Float(FloatRange),
    /// A char is text of length one.
    Text(TextRule),
    Bytes(Length),
    List(Box<Shape>, Length),
    Set(Box<Shape>, Length),
    Map(Box<(Shape, Shape)>, Length),
    Tuple(Vec<Shape>),
    Option(Box<Shape>),
    /// A parameter or field that is sometimes left out.
    Omittable(Box<Shape>),
    Record(Arc<RecordType>, Vec<Shape>),
    Enum(EnumShape),
    /// The way back into a recursive type, or to a large one that is written out elsewhere. Use
    /// [`Shape::resolved`] before matching.
    Link(Link),
}

/// Both ends are included; `None` is unbounded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct IntRange {
    pub min: Option<BigInt>,
    pub max: Option<BigInt>,
}

/// Both ends are included. A range with a bound does not hold NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FloatRange {
    /// Whether it has only the values that an `f32` holds.
    pub single: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// A number of elements or chars, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    pub min: usize,
    pub max: usize,
}

impl Length {
    pub const ANY: Self = Self {
        min: 0,
        max: usize::MAX,
    };

    pub fn contains(self, length: usize) -> bool {
        (self.min..=self.max).contains(&length)
    }
}

/// What a text must satisfy. All of its parts apply.
#[derive(Clone, Debug)]
pub struct TextRule {
    pub length: Length,
    pub pattern: Option<Pattern>,
    pub format: Option<TextFormat>,
}

/// A regular expression that the whole text must match.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub source: String,
    whole: regex::Regex,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        // Checked alone first, so that an error shows the user's text and `a)(b` is refused.
        regex::Regex::new(source)?;
        Ok(Self {
            source: source.to_owned(),
            whole: regex::Regex::new(&format!(r"\A(?:{source})\z"))?,
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.whole.is_match(text)
    }
}

/// An enum, a union of types, or a set of literals.
#[derive(Clone, Debug)]
pub struct EnumShape {
    pub name: String,
    pub variants: Vec<VariantShape>,
}

#[derive(Clone, Debug)]
pub struct VariantShape {
    pub name: Name,
    /// One field stands for itself, several unnamed ones are a tuple, and named ones a record.
    pub payload: Option<Shape>,
    /// The text or integer that a `Literal`, `StrEnum` or `IntEnum` member is, for a side that
    /// takes no enum.
    pub stands_for: Option<Value>,
}

impl EnumShape {
    /// The variant that a value of this shape names, and its index.
    pub fn variant(&self, name: &Name) -> Option<(usize, &VariantShape)> {
        self.variants
            .iter()
            .enumerate()
            .find(|(_, variant)| variant.name == *name)
    }
}

/// A reference to a shape, which [`LinkTable`](crate::LinkTable) makes. Clones share their target, which is
/// set once the type around the link is complete. The cycle is never freed.
#[derive(Clone)]
pub struct Link {
    pub name: String,
    pub target: Arc<OnceLock<Shape>>,
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Shape {
    /// The shape that this one stands for, after following any links.
    #[inline]
    pub fn resolved(&self) -> &Shape {
        let mut shape = self;
        while let Shape::Link(link) = shape {
            shape = link
                .target
                .get()
                .expect("links are tied before their shape is used");
        }
        shape
    }
}

/// An element of bytes.
pub static BYTE: LazyLock<Shape> = LazyLock::new(|| {
    Shape::Int(IntRange {
        min: Some(0.into()),
        max: Some(255.into()),
    })
});

/// The element and the length of a shape whose elements are all alike.
pub fn elements_of(shape: &Shape) -> Option<(&Shape, Length)> {
    match shape {
        Shape::List(item, length) | Shape::Set(item, length) => Some((item, *length)),
        Shape::Bytes(length) => Some((&BYTE, *length)),
        _ => None,
    }
}

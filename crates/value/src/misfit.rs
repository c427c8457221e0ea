//! [`Misfit`]: why something that was read, from JSON or from a solver, is not a member of a shape.
//!
//! A misfit is made at the part that is wrong, and each level above adds its step to the path:
//! `rules[2].rank: 300 is not an integer from 0 to 255`.

use crate::{Length, Shape, Value};
use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq)]
pub struct Misfit {
    pub kind: MisfitKind,
    /// Where in the input, as `rules[2].rank`. Empty for the whole.
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MisfitKind {
    /// Of the right type, but past a bound or against a pattern.
    OutOfDomain,
    /// Not of the right type, or not readable at all.
    WrongForm,
}

impl Misfit {
    pub fn domain(reason: String) -> Self {
        Self {
            kind: MisfitKind::OutOfDomain,
            path: String::new(),
            reason,
        }
    }

    pub fn form(reason: String) -> Self {
        Self {
            kind: MisfitKind::WrongForm,
            path: String::new(),
            reason,
        }
    }

    /// The misfit for something of the wrong form, which `found` describes.
    pub fn expected(shape: &Shape, found: &str) -> Self {
        Self::form(format!(
            "expected {}, found {}",
            wanted(shape),
            excerpt(found)
        ))
    }

    pub fn at_field(self, name: &str) -> Self {
        self.under(excerpt(name))
    }

    pub fn at_index(self, index: usize) -> Self {
        self.under(format!("[{index}]"))
    }

    fn under(self, step: String) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') {
            ""
        } else {
            "."
        };
        Self {
            path: format!("{step}{dot}{}", self.path),
            ..self
        }
    }
}

impl Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            f.write_str(&self.reason)
        } else {
            write!(f, "{}: {}", self.path, self.reason)
        }
    }
}

/// The start of a user's text, short enough for a message.
pub fn excerpt(text: &str) -> String {
    const SHOWN_CHARS: usize = 60;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn bounds(min: Option<impl Display>, max: Option<impl Display>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!(" from {min} to {max}"),
        (Some(min), None) => format!(" of at least {min}"),
        (None, Some(max)) => format!(" of at most {max}"),
        (None, None) => String::new(),
    }
}

fn with_length(what: &str, length: Length) -> String {
    if length == Length::ANY {
        return what.to_owned();
    }
    if length.min == length.max {
        return format!("{what} with a length of exactly {}", length.min);
    }
    let min = (length.min > 0).then_some(length.min);
    let max = (length.max < usize::MAX).then_some(length.max);
    format!("{what} with a length{}", bounds(min, max))
}

/// What the outermost level of a shape asks for.
fn wanted(shape: &Shape) -> String {
    match shape.resolved() {
        Shape::Option(inner) | Shape::Omittable(inner) => wanted(inner),
        Shape::Unit => "null".into(),
        Shape::Bool => "true or false".into(),
        Shape::Int(range) => format!(
            "an integer{}",
            bounds(range.min.as_ref(), range.max.as_ref())
        ),
        Shape::Float(range) => {
            let [min, max] =
                [range.min, range.max].map(|bound| bound.map(|bound| format!("{bound:?}")));
            format!(
                "{}{}",
                if range.single { "an f32" } else { "a float" },
                bounds(min, max)
            )
        }
        Shape::Text(rule) => match (&rule.pattern, rule.format) {
            (Some(pattern), _) => format!(
                "{} that matches {}",
                with_length("text", rule.length),
                pattern.source
            ),
            (None, Some(format)) => {
                let name = format!("{format:?}").to_lowercase();
                format!(
                    "text in the {name} format, such as \"{}\"",
                    format.example()
                )
            }
            (None, None) => with_length("text", rule.length),
        },
        Shape::Bytes(length) => with_length("a list of bytes", *length),
        Shape::List(_, length) | Shape::Set(_, length) => with_length("a list", *length),
        Shape::Map(_, length) => with_length("a map", *length),
        Shape::Tuple(shapes) => format!("a list of {}", shapes.len()),
        Shape::Record(of, _) => format!("a record of ({})", of.fields.join(", ")),
        Shape::Enum(shape) => {
            let names: Vec<_> = shape
                .variants
                .iter()
                .map(|variant| &*variant.name)
                .collect();
            format!("one of {}", names.join(", "))
        }
        Shape::Any | Shape::Unsupported(_) | Shape::Link(_) => "a value of a supported type".into(),
    }
}

impl Shape {
    /// `value`, which is of this shape's type, if it is also within its bounds.
    pub fn admit(&self, value: Value) -> Result<Value, Misfit> {
        if self.contains(&value) {
            return Ok(value);
        }
        Err(Misfit::domain(format!(
            "{} is not {}",
            excerpt(&value.to_json()),
            wanted(self)
        )))
    }
}

impl Length {
    pub fn admit(self, count: usize) -> Result<(), Misfit> {
        if self.contains(count) {
            return Ok(());
        }
        Err(Misfit::domain(format!(
            "it has {count} elements, but must be {}",
            with_length("one", self)
        )))
    }
}

//! The values that two shapes both accept.

use super::{ranges, wording};
use crate::pair::likeness::{self, BYTE};
use crate::value::{EnumShape, Length, Link, RecordType, Shape, Value};
use std::sync::{Arc, OnceLock};

/// An `Err` says what does not match, and where.
pub type Met = Result<Shape, String>;

pub struct Intersection<'a> {
    /// What messages call the two sides.
    pub names: [&'a str; 2],
    /// Whether floats are to be finite.
    pub finite: bool,
    /// Whether a type that a side does not support counts as no annotation, as the manifest gives one.
    pub overruled: [bool; 2],
    /// What the result leaves out that a user might not expect.
    pub notes: Vec<String>,
    /// The pairs of types that are being intersected, outermost first.
    open: Vec<([usize; 2], Link)>,
}

/// The same for every copy of a named type.
fn identity(shape: &Shape) -> usize {
    match shape {
        Shape::Record(of, _) => Arc::as_ptr(of).addr(),
        Shape::Enum(EnumShape { variants, .. }) if !variants.is_empty() => variants[0].name.as_ptr().addr(),
        _ => std::ptr::from_ref(shape).addr(),
    }
}

/// The element and the length of a shape whose elements are all alike.
fn sequence(shape: &Shape) -> Option<(&Shape, Length)> {
    match shape {
        Shape::List(item, length) | Shape::Set(item, length) => Some((item, *length)),
        Shape::Bytes(length) => Some((&BYTE, *length)),
        _ => None,
    }
}

/// Two shapes of which `ours` has been picked out; `flipped` if it is the second side's.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub path: &'a str,
    pub flipped: bool,
}

impl<'a> Intersection<'a> {
    pub fn new(names: [&'a str; 2], finite: bool) -> Self {
        Self { names, finite, overruled: [false; 2], notes: Vec::new(), open: Vec::new() }
    }

    /// It has the first side's names. Where neither side is annotated it holds `Any`.
    pub fn meet(&mut self, path: &str, a: &Shape, b: &Shape) -> Met {
        let is_open = |shape: &Shape, side: usize| match shape {
            Shape::Unsupported(_) => self.overruled[side],
            _ => matches!(shape, Shape::Any),
        };
        let (a, b) = (a.resolved(), b.resolved());
        let (a, b) = match (is_open(a, 0), is_open(b, 1)) {
            (true, true) => return Ok(Shape::Any),
            (true, false) => (b, b),
            (false, true) => (a, a),
            (false, false) => (a, b),
        };
        let key = [identity(a), identity(b)];
        if let Some((_, link)) = self.open.iter().find(|(open, _)| *open == key) {
            return Ok(Shape::Link(link.clone()));
        }
        let name = wording::type_name(a).or(wording::type_name(b)).unwrap_or("…").to_owned();
        let target = Arc::new(OnceLock::new());
        self.open.push((key, Link { name, target: target.clone() }));
        let met = self.meet_resolved(path, a, b);
        self.open.pop();
        if let (Ok(shape), 2..) = (&met, Arc::strong_count(&target)) {
            if matches!(shape, Shape::Link(link) if Arc::ptr_eq(&link.target, &target)) {
                return Err(self.mismatch(path, a, b));
            }
            target.get_or_init(|| shape.clone());
        }
        met
    }

    fn meet_resolved(&mut self, path: &str, a: &Shape, b: &Shape) -> Met {
        let [forward, backward] = [false, true].map(|flipped| Turn { path, flipped });
        if let (Some(field), Shape::Record(of, _)) = (likeness::wrapped(a, b), a) {
            return Ok(Shape::Record(of.clone(), vec![self.meet(path, field, b)?]));
        }
        if let Some(field) = likeness::wrapped(b, a) {
            return self.meet(path, a, field);
        }
        let met = match (a, b) {
            (Shape::Unsupported(_), _) => Some(a.clone()),
            (_, Shape::Unsupported(_)) => Some(b.clone()),
            (Shape::Unit, Shape::Unit) | (Shape::Bool, Shape::Bool) => Some(a.clone()),
            (Shape::Int(a), Shape::Int(b)) => ranges::ints(a, b).map(Shape::Int),
            (Shape::Float(a), Shape::Float(b)) => ranges::floats(*a, *b, self.finite).map(Shape::Float),
            (Shape::Text(a), Shape::Text(b)) => ranges::texts(a, b).map(Shape::Text),
            (Shape::Option(a), Shape::Option(b)) => {
                let is_nested = [a, b].iter().any(|content| matches!(content.resolved(), Shape::Option(_)));
                Some(Shape::Option(Box::new(self.meet_in_turn(forward, if is_nested { ".Some" } else { "" }, a, b)?)))
            }
            (Shape::Option(content), other) => Some(self.without_null(forward, content, other)?),
            (other, Shape::Option(content)) => Some(self.without_null(backward, content, other)?),
            (Shape::Map(x, m), Shape::Map(y, n)) => self.map(forward, x, [&y.0, &y.1], ranges::lengths(*m, *n))?,
            (Shape::Record(ours, x), Shape::Record(theirs, y)) => Some(self.records(path, (ours, x), (theirs, y))?),
            (Shape::Record(_, x) | Shape::Tuple(x), Shape::Record(_, y) | Shape::Tuple(y)) if x.len() == y.len() => {
                Some(self.parts(forward, a, y.iter())?)
            }
            (Shape::Enum(x), Shape::Enum(y)) => self.enums(path, x, y)?,
            _ => match (sequence(a), sequence(b)) {
                (Some(x), Some(y)) => self.sequences(path, (a, x), (b, y))?,
                _ => match self.unalike(forward, a, b)? {
                    None => self.unalike(backward, b, a)?,
                    met => met,
                },
            },
        };
        met.ok_or_else(|| self.mismatch(path, a, b))
    }

    /// The cases that are the same whichever side has which shape.
    fn unalike(&mut self, turn: Turn<'_>, ours: &Shape, theirs: &Shape) -> Result<Option<Shape>, String> {
        Ok(match (ours, theirs) {
            (Shape::Int(ints), Shape::Float(floats)) => {
                self.note(turn, "takes an integer, so fractions are not tried");
                ranges::ints(ints, &ranges::whole_floats(*floats)).map(Shape::Int)
            }
            (Shape::Text(rule), _) if sequence(theirs).is_some() => ranges::text_in(rule, theirs).map(Shape::Text),
            (Shape::Tuple(parts), Shape::List(..) | Shape::Bytes(_)) => match sequence(theirs) {
                Some((item, length)) if length.contains(parts.len()) => {
                    Some(self.parts(turn, ours, std::iter::repeat(item))?)
                }
                _ => None,
            },
            (Shape::Record(of, _), Shape::Map(entry, _))
                if of.fields.iter().all(|name| entry.0.contains(&Value::Text(name.clone()))) =>
            {
                self.note(turn, &format!("takes a record, so the only keys are {}", of.fields.join(", ")));
                Some(self.parts(turn, ours, std::iter::repeat(&entry.1))?)
            }
            (Shape::Map(entry, m), Shape::List(pair, n)) => match pair.resolved() {
                Shape::Tuple(pair) if pair.len() == 2 => {
                    self.note(turn, "takes a map, so repeated keys are not tried");
                    self.map(turn, entry, [&pair[0], &pair[1]], ranges::lengths(*m, *n))?
                }
                _ => None,
            },
            (Shape::Enum(shape), _) => self.enum_with_plain(turn, shape, theirs)?,
            _ => None,
        })
    }

    pub fn meet_in_turn(&mut self, turn: Turn<'_>, step: &str, ours: &Shape, theirs: &Shape) -> Met {
        let path = format!("{}{step}", turn.path);
        if turn.flipped { self.meet(&path, theirs, ours) } else { self.meet(&path, ours, theirs) }
    }

    /// `remark` follows the name of the side that `turn` picked out.
    pub fn note(&mut self, turn: Turn<'_>, remark: &str) {
        let note = format!("For `{}`, {} {remark}.", turn.path, self.names[usize::from(turn.flipped)]);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn mismatch(&self, path: &str, a: &Shape, b: &Shape) -> String {
        let [first, second] = self.names;
        format!("for `{path}`, {first} takes {} and {second} takes {}", wording::describe(a), wording::describe(b))
    }

    fn without_null(&mut self, turn: Turn<'_>, content: &Shape, other: &Shape) -> Met {
        if matches!(other, Shape::Unit) {
            return Ok(Shape::Unit);
        }
        self.note(turn, "alone takes null, so null is not tried");
        self.meet_in_turn(turn, "", content, other)
    }

    fn map(
        &mut self,
        turn: Turn<'_>,
        ours: &(Shape, Shape),
        theirs: [&Shape; 2],
        length: Option<Length>,
    ) -> Result<Option<Shape>, String> {
        let key = self.meet_in_turn(turn, "[key]", &ours.0, theirs[0])?;
        let value = self.meet_in_turn(turn, "[]", &ours.1, theirs[1])?;
        Ok(length.map(|length| Shape::Map(Box::new((key, value)), length)))
    }

    fn sequences(
        &mut self,
        path: &str,
        (a, x): (&Shape, (&Shape, Length)),
        (b, y): (&Shape, (&Shape, Length)),
    ) -> Result<Option<Shape>, String> {
        let item = self.meet(&format!("{path}[]"), x.0, y.0)?;
        let Some(length) = ranges::lengths(x.1, y.1) else { return Ok(None) };
        let sets = [a, b].map(|shape| matches!(shape, Shape::Set(..)));
        if sets[0] != sets[1] {
            self.note(Turn { path, flipped: sets[1] }, "takes a set, so repeated elements are not tried");
        }
        let is_any_byte = matches!((&item, &*BYTE), (Shape::Int(range), Shape::Int(byte)) if range == byte);
        Ok(Some(match a {
            _ if sets.contains(&true) => Shape::Set(Box::new(item), length),
            Shape::Bytes(_) if is_any_byte => Shape::Bytes(length),
            _ => Shape::List(Box::new(item), length),
        }))
    }

    /// A record or tuple whose parts each meet the next of `theirs`.
    pub fn parts<'s>(&mut self, turn: Turn<'_>, ours: &Shape, theirs: impl Iterator<Item = &'s Shape>) -> Met {
        let (of, parts) = match ours {
            Shape::Record(of, parts) => (Some(of), parts),
            Shape::Tuple(parts) => (None, parts),
            _ => return Ok(ours.clone()),
        };
        let step = |at: usize| of.map_or_else(|| format!("[{at}]"), |of| format!(".{}", of.fields[at]));
        let parts = parts.iter().zip(theirs).enumerate();
        let parts = parts.map(|(at, (ours, theirs))| self.meet_in_turn(turn, &step(at), ours, theirs));
        let parts = parts.collect::<Result<_, _>>()?;
        Ok(match of {
            Some(of) => Shape::Record(Arc::new(RecordType { name: of.name.clone(), fields: of.fields.clone() }), parts),
            None => Shape::Tuple(parts),
        })
    }
}

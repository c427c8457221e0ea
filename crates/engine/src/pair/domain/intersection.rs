//! The values that two shapes both accept, and what that leaves out of the first.

use super::lacks::{Lack, Lacking};
use super::{Signed, StandIns, ranges, wording};
use crate::pair::likeness;
use std::sync::Arc;
use twinfuzz_value::{BYTE, EnumShape, Length, RecordType, Shape, Ties, Value, elements_of};

/// An `Err` says what does not match, and where.
pub type Met = Result<Shape, String>;

pub struct Intersection<'a> {
    /// What messages call the two sides.
    pub names: [&'a str; 2],
    /// Whether floats are to be finite.
    pub finite: bool,
    /// Whether a type that a side does not support counts as no annotation, as the manifest gives one.
    pub overruled: [bool; 2],
    /// Upstream and the port, if the shapes are theirs.
    pub sides: Option<[Signed<'a>; 2]>,
    /// Whether numbers keep the first side's range, however narrow the second's is.
    pub keeps_first_ranges: bool,
    /// Whether a field of this name may be left out, where both sides have a default for it.
    pub may_omit: &'a dyn Fn(&str) -> bool,
    /// What the first side accepts and the result leaves out.
    pub lacks: Vec<Lack>,
    /// What only the second side accepts, and other things that a user might not expect.
    pub notes: Vec<String>,
    /// The enums of the second side for which the first gets text or numbers.
    pub stand_ins: Vec<StandIns>,
    /// The side that has no annotation for the place that is being met.
    pub(super) open_side: Option<usize>,
    /// By the identities of two types.
    ties: Ties<[usize; 2]>,
}

/// The same for every copy of a named type.
fn identity(shape: &Shape) -> usize {
    match shape {
        Shape::Record(of, _) => Arc::as_ptr(of).addr(),
        Shape::Enum(EnumShape { variants, .. }) if !variants.is_empty() => {
            variants[0].name.as_ptr().addr()
        }
        _ => std::ptr::from_ref(shape).addr(),
    }
}

/// A record with the names of `like`, and an identity of its own.
fn new_record(like: &RecordType, parts: Vec<Shape>) -> Shape {
    Shape::Record(
        Arc::new(RecordType {
            name: like.name.clone(),
            fields: like.fields.clone(),
        }),
        parts,
    )
}

/// Two shapes of which `ours` has been picked out; `flipped` if it is the second side's.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub path: &'a str,
    pub flipped: bool,
}

impl Turn<'_> {
    fn other(self) -> Self {
        Self {
            flipped: !self.flipped,
            ..self
        }
    }
}

impl<'a> Intersection<'a> {
    pub fn new(names: [&'a str; 2], finite: bool) -> Self {
        Self {
            names,
            finite,
            overruled: [false; 2],
            sides: None,
            keeps_first_ranges: false,
            may_omit: &|_| false,
            lacks: Vec::new(),
            notes: Vec::new(),
            stand_ins: Vec::new(),
            open_side: None,
            ties: Ties::default(),
        }
    }

    /// It has the first side's names. Where neither side is annotated it holds `Any`. An error ends the intersection.
    pub fn meet(&mut self, path: &str, a: &Shape, b: &Shape) -> Met {
        let is_open = |shape: &Shape, side: usize| match shape {
            Shape::Unsupported(_) => self.overruled[side],
            _ => matches!(shape, Shape::Any),
        };
        let (a, b) = (a.resolved(), b.resolved());
        let (a, b, open_side) = match (is_open(a, 0), is_open(b, 1)) {
            (true, true) => return Ok(Shape::Any),
            (true, false) => (b, b, Some(0)),
            (false, true) => (a, a, Some(1)),
            (false, false) => (a, b, self.open_side),
        };
        let key = [identity(a), identity(b)];
        if let Some(link) = self.ties.link(&key) {
            return Ok(link);
        }
        self.ties.open(
            key,
            wording::type_name(a)
                .or(wording::type_name(b))
                .unwrap_or("…"),
        );
        let outer = std::mem::replace(&mut self.open_side, open_side);
        let met = self.meet_resolved(path, a, b)?;
        self.open_side = outer;
        if self.ties.close(key, &met) {
            Ok(met)
        } else {
            Err(self.mismatch(path, a, b))
        }
    }

    fn meet_resolved(&mut self, path: &str, a: &Shape, b: &Shape) -> Met {
        let [forward, backward] = [false, true].map(|flipped| Turn { path, flipped });
        if let Shape::Record(of, _) = a {
            self.note_untried(path, of);
        }
        if let (Some(field), Shape::Record(of, _)) = (likeness::wrapped(a, b), a) {
            return Ok(new_record(of, vec![self.meet(path, field, b)?]));
        }
        if let Some(field) = likeness::wrapped(b, a) {
            return self.meet(path, a, field);
        }
        let met = match (a, b) {
            (Shape::Unsupported(_), _) => Some(a.clone()),
            (_, Shape::Unsupported(_)) => Some(b.clone()),
            (Shape::Unit, Shape::Unit) | (Shape::Bool, Shape::Bool) => Some(a.clone()),
            (Shape::Int(_), _) if self.keeps_first_ranges && self.open_side == Some(0) => {
                Some(Shape::Int(Default::default()))
            }
            (Shape::Bytes(_), _) if self.keeps_first_ranges && self.open_side == Some(0) => {
                Some(a.clone())
            }
            (Shape::Int(_), Shape::Int(_) | Shape::Float(_))
            | (Shape::Float(_), Shape::Float(_))
                if self.keeps_first_ranges =>
            {
                Some(a.clone())
            }
            (Shape::Int(a), Shape::Int(b)) => ranges::ints(a, b).map(Shape::Int),
            (Shape::Float(a), Shape::Float(b)) => {
                ranges::floats(*a, *b, self.finite).map(Shape::Float)
            }
            (Shape::Text(a), Shape::Text(b)) => ranges::texts(a, b).map(Shape::Text),
            // Only a domain has these, and is met with the type that the manifest gives for a part of it.
            (Shape::Omittable(inner), _) => {
                Some(Shape::Omittable(Box::new(self.meet(path, inner, b)?)))
            }
            (Shape::Option(a), Shape::Option(b)) => {
                let is_nested = [a, b]
                    .iter()
                    .any(|content| matches!(content.resolved(), Shape::Option(_)));
                Some(Shape::Option(Box::new(self.meet_in_turn(
                    forward,
                    if is_nested { ".Some" } else { "" },
                    a,
                    b,
                )?)))
            }
            (_, Shape::Omittable(inner)) => Some(self.meet(path, a, inner)?),
            (Shape::Option(content), other) => Some(self.without_null(forward, content, other)?),
            (other, Shape::Option(content)) => Some(self.without_null(backward, content, other)?),
            (Shape::Map(x, m), Shape::Map(y, n)) => {
                self.map(forward, x, [&y.0, &y.1], ranges::lengths(*m, *n))?
            }
            (Shape::Record(ours, _), Shape::Record(theirs, y)) => {
                Some(self.records(path, a, [ours, theirs], y)?)
            }
            (Shape::Record(_, x) | Shape::Tuple(x), Shape::Record(_, y) | Shape::Tuple(y))
                if x.len() == y.len() =>
            {
                Some(self.parts(forward, a, y.iter())?)
            }
            (Shape::Enum(x), Shape::Enum(y)) => self.enums(path, x, y)?,
            _ => match (elements_of(a), elements_of(b)) {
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
    fn unalike(
        &mut self,
        turn: Turn<'_>,
        ours: &Shape,
        theirs: &Shape,
    ) -> Result<Option<Shape>, String> {
        Ok(match (ours, theirs) {
            (Shape::Int(ints), Shape::Float(floats)) => {
                self.leave_out(
                    turn.other(),
                    Lacking::Fractions,
                    "alone takes fractions, so they are not tried",
                );
                ranges::ints(ints, &ranges::whole_floats(*floats)).map(Shape::Int)
            }
            (Shape::Text(rule), _) if elements_of(theirs).is_some() => {
                ranges::text_in(rule, theirs).map(Shape::Text)
            }
            (Shape::Tuple(parts), Shape::List(..) | Shape::Bytes(_)) => match elements_of(theirs) {
                Some((item, length)) if length.contains(parts.len()) => {
                    Some(self.parts(turn, ours, std::iter::repeat(item))?)
                }
                _ => None,
            },
            (Shape::Record(of, _), Shape::Map(entry, _))
                if of
                    .fields
                    .iter()
                    .all(|name| entry.0.contains(&Value::Text(name.clone()))) =>
            {
                let remark = format!(
                    "takes any map, but the only keys are {}",
                    of.fields.join(", ")
                );
                self.leave_out(turn.other(), Lacking::Keys(theirs.clone()), &remark);
                Some(self.parts(turn, ours, std::iter::repeat(&entry.1))?)
            }
            (Shape::Map(entry, m), Shape::List(pair, n)) => match pair.resolved() {
                Shape::Tuple(pair) if pair.len() == 2 => {
                    let remark = "alone takes repeated keys, so they are not tried";
                    self.leave_out(turn.other(), Lacking::Repeats(theirs.clone()), remark);
                    self.map(turn, entry, [&pair[0], &pair[1]], ranges::lengths(*m, *n))?
                }
                _ => None,
            },
            (Shape::Enum(shape), _) => self.enum_with_plain(turn, shape, theirs)?,
            _ => None,
        })
    }

    pub fn meet_in_turn(
        &mut self,
        turn: Turn<'_>,
        step: &str,
        ours: &Shape,
        theirs: &Shape,
    ) -> Met {
        let path = format!("{}{step}", turn.path);
        if turn.flipped {
            self.meet(&path, theirs, ours)
        } else {
            self.meet(&path, ours, theirs)
        }
    }

    /// Only the side that `turn` picked out accepts `what`. That is a lack of the second side, or else a note.
    pub fn leave_out(&mut self, turn: Turn<'_>, what: Lacking, remark: &str) {
        if turn.flipped {
            self.note(turn, remark)
        } else {
            self.lack(turn.path, what)
        }
    }

    pub fn lack(&mut self, path: &str, what: Lacking) {
        self.lacks.push(Lack {
            path: path.to_owned(),
            what,
        });
    }

    /// `remark` follows the name of the side that `turn` picked out.
    pub fn note(&mut self, turn: Turn<'_>, remark: &str) {
        let note = format!(
            "For `{}`, {} {remark}.",
            turn.path,
            self.names[usize::from(turn.flipped)]
        );
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn mismatch(&self, path: &str, a: &Shape, b: &Shape) -> String {
        let [first, second] = self.names;
        format!(
            "for `{path}`, {first} takes {} and {second} takes {}",
            wording::describe(a),
            wording::describe(b)
        )
    }

    fn without_null(&mut self, turn: Turn<'_>, content: &Shape, other: &Shape) -> Met {
        if matches!(other, Shape::Unit) {
            let what = Lacking::Variant {
                name: "Some".into(),
                payload: Some(content.clone()),
            };
            self.leave_out(
                turn,
                what,
                "alone takes more than null, so only null is tried",
            );
            return Ok(Shape::Unit);
        }
        self.leave_out(
            turn,
            Lacking::Null(other.clone()),
            "alone takes null, so null is not tried",
        );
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
        let Some(length) = ranges::lengths(x.1, y.1) else {
            return Ok(None);
        };
        let sets = [a, b].map(|shape| matches!(shape, Shape::Set(..)));
        if sets[0] != sets[1] {
            let remark = "alone takes repeated elements, so they are not tried";
            self.leave_out(
                Turn {
                    path,
                    flipped: sets[0],
                },
                Lacking::Repeats(a.clone()),
                remark,
            );
        }
        let is_any_byte =
            matches!((&item, &*BYTE), (Shape::Int(range), Shape::Int(byte)) if range == byte);
        Ok(Some(match a {
            _ if sets.contains(&true) => Shape::Set(Box::new(item), length),
            Shape::Bytes(_) if is_any_byte => Shape::Bytes(length),
            _ => Shape::List(Box::new(item), length),
        }))
    }

    /// A record or tuple whose parts each meet the next of `theirs`.
    pub fn parts<'s>(
        &mut self,
        turn: Turn<'_>,
        ours: &Shape,
        theirs: impl Iterator<Item = &'s Shape>,
    ) -> Met {
        let (of, parts) = match ours {
            Shape::Record(of, parts) => (Some(of), parts),
            Shape::Tuple(parts) => (None, parts),
            _ => return Ok(ours.clone()),
        };
        let step =
            |at: usize| of.map_or_else(|| format!("[{at}]"), |of| format!(".{}", of.fields[at]));
        let parts = parts.iter().zip(theirs).enumerate();
        let parts =
            parts.map(|(at, (ours, theirs))| self.meet_in_turn(turn, &step(at), ours, theirs));
        let parts = parts.collect::<Result<_, _>>()?;
        Ok(match of {
            Some(of) => new_record(of, parts),
            None => Shape::Tuple(parts),
        })
    }
}

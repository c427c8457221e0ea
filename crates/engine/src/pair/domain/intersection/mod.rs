//! Intersects two shapes: finds the values that both accept, and what that leaves out of the first.
//!
//! [`Intersection::meet`] walks both shapes together. `list[int | None]` meets `Vec<u8>` in
//! `list[int 0..=255]`, with the exclusion that no element is ever `None`. A narrower range is no
//! exclusion: `gate::omissions` looks for the inputs on which that matters.
//!
//! What only the first side accepts is an exclusion, and becomes a gap. What only the second
//! accepts is a note. Records and enums are in `named`.

mod named;

use super::exclusions::{Excluded, Exclusion};
use super::side::TypedSide;
use super::{ranges, wording};
use crate::pair::correspondence;
use std::sync::Arc;
use twinfuzz_value::{
    BYTE, EnumShape, Length, LinkTable, Name, RecordType, Shape, Value, elements_of,
};

/// The shape that both accept. An `Err` says what does not match, and where.
pub type MeetResult = Result<Shape, String>;

/// An enum of the port, with the text or number that upstream gets for each variant.
#[derive(Clone, Debug)]
pub struct StandIns {
    pub enum_name: String,
    pub values: Vec<(Name, Value)>,
}

/// The settings of one intersection, and what it has left out so far.
pub struct Intersection<'a> {
    /// What messages call the two sides.
    names: [&'a str; 2],
    /// Whether floats are to be finite.
    finite: bool,
    /// Whether a type that a side does not support counts as no annotation, as the manifest gives
    /// one.
    pub overruled: [bool; 2],
    /// Whether a side's code has `Quirks::has_one_number_type`.
    pub has_one_number_type: [bool; 2],
    /// Upstream and the port, if the shapes are theirs.
    pub sides: Option<[TypedSide<'a>; 2]>,
    /// Whether numbers keep the first side's range, however narrow the second's is.
    pub keeps_first_ranges: bool,
    /// Whether a field of this name may be left out, where both sides have a default for it.
    pub may_omit: &'a dyn Fn(&str) -> bool,
    /// What the first side accepts and the result leaves out.
    pub exclusions: Vec<Exclusion>,
    /// What only the second side accepts, and other things that a user might not expect.
    pub notes: Vec<String>,
    /// The enums of the second side for which the first gets text or numbers.
    pub stand_ins: Vec<StandIns>,
    /// The side that has no annotation for the part that is being met. It takes the other side's
    /// shape, which then meets itself.
    untyped_side: Option<usize>,
    /// The pairs of types that are being met, by their identities. It ends the walk through
    /// recursive types.
    links: LinkTable<[usize; 2]>,
}

/// An address that is the same for every copy of a named type.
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

/// Lets a rule such as "an option meets its content" be written once, whichever side has the
/// option. Such a rule calls its two shapes `ours` and `theirs`.
#[derive(Clone, Copy)]
struct Orientation<'a> {
    /// Where in the input the shapes are.
    path: &'a str,
    /// Whether `ours` is the second side's.
    flipped: bool,
}

impl<'a> Orientation<'a> {
    fn forward(path: &'a str) -> Self {
        Self {
            path,
            flipped: false,
        }
    }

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
            has_one_number_type: [false; 2],
            sides: None,
            keeps_first_ranges: false,
            may_omit: &|_| false,
            exclusions: Vec::new(),
            notes: Vec::new(),
            stand_ins: Vec::new(),
            untyped_side: None,
            links: LinkTable::default(),
        }
    }

    /// Intersects `a` and `b`, which are at `path` in the input.
    ///
    /// The result has the first side's names, and holds `Any` where neither side is annotated.
    /// After an error the intersection cannot be used again.
    pub fn meet(&mut self, path: &str, a: &Shape, b: &Shape) -> MeetResult {
        let is_untyped = |shape: &Shape, side: usize| match shape {
            Shape::Unsupported(_) => self.overruled[side],
            _ => matches!(shape, Shape::Any),
        };
        let (a, b) = (a.resolved(), b.resolved());
        let (a, b, untyped_side) = match (is_untyped(a, 0), is_untyped(b, 1)) {
            (true, true) => return Ok(Shape::Any),
            (true, false) => (b, b, Some(0)),
            (false, true) => (a, a, Some(1)),
            (false, false) => (a, b, self.untyped_side),
        };
        let key = [identity(a), identity(b)];
        if let Some(link) = self.links.link(&key) {
            return Ok(link);
        }
        self.links.open(
            key,
            wording::type_name(a)
                .or(wording::type_name(b))
                .unwrap_or("…"),
        );
        let outer = std::mem::replace(&mut self.untyped_side, untyped_side);
        let met = self.meet_resolved(path, a, b)?;
        self.untyped_side = outer;
        if self.links.close(key, &met) {
            Ok(met)
        } else {
            Err(self.mismatch(path, a, b))
        }
    }

    fn meet_resolved(&mut self, path: &str, a: &Shape, b: &Shape) -> MeetResult {
        if let Shape::Record(of, _) = a {
            self.exclude_untried(path, of);
        }
        if let (Some(field), Shape::Record(of, _)) = (correspondence::wrapped_field(a, b), a) {
            return Ok(new_record(of, vec![self.meet(path, field, b)?]));
        }
        if let Some(field) = correspondence::wrapped_field(b, a) {
            return self.meet(path, a, field);
        }
        if let Some(shape) = self.unnarrowed(a, b) {
            return Ok(shape);
        }
        let met = self.meet_bare(path, a, b)?;
        met.ok_or_else(|| self.mismatch(path, a, b))
    }

    /// With `keeps_first_ranges`, the shape of numbers that the second side is not to narrow.
    fn unnarrowed(&self, a: &Shape, b: &Shape) -> Option<Shape> {
        if !self.keeps_first_ranges {
            return None;
        }
        // Then `a` is only a copy of the second side's shape, and the first takes any integer.
        let first_is_untyped = self.untyped_side == Some(0);
        match (a, b) {
            (_, Shape::Unsupported(_)) => None,
            (Shape::Int(_), _) if first_is_untyped && self.has_one_number_type[0] => {
                Some(Shape::Int(ranges::safe_integers()))
            }
            (Shape::Float(_), Shape::Int(_)) if self.has_one_number_type[0] => {
                Some(Shape::Int(ranges::safe_integers()))
            }
            (Shape::Int(_), _) if first_is_untyped => Some(Shape::Int(Default::default())),
            (Shape::Bytes(_), _) if first_is_untyped => Some(a.clone()),
            (Shape::Int(_), Shape::Int(_) | Shape::Float(_))
            | (Shape::Float(_), Shape::Float(_)) => Some(a.clone()),
            _ => None,
        }
    }

    /// Meets two shapes of which neither wraps the other. It is `None` if they share no value.
    fn meet_bare(&mut self, path: &str, a: &Shape, b: &Shape) -> Result<Option<Shape>, String> {
        let forward = Orientation::forward(path);
        let backward = forward.other();
        Ok(match (a, b) {
            (Shape::Unsupported(_), _) => Some(a.clone()),
            (_, Shape::Unsupported(_)) => Some(b.clone()),
            (Shape::Unit, Shape::Unit) | (Shape::Bool, Shape::Bool) => Some(a.clone()),
            (Shape::Int(ints), Shape::Int(_))
                if self
                    .untyped_side
                    .is_some_and(|side| self.has_one_number_type[side]) =>
            {
                ranges::ints(ints, &ranges::safe_integers()).map(Shape::Int)
            }
            (Shape::Int(a), Shape::Int(b)) => ranges::ints(a, b).map(Shape::Int),
            (Shape::Float(a), Shape::Float(b)) => {
                ranges::floats(*a, *b, self.finite).map(Shape::Float)
            }
            (Shape::Text(a), Shape::Text(b)) => ranges::texts(a, b).map(Shape::Text),
            // No signature has `Omittable`. A domain does, and meets the types in `[inputs]`.
            (Shape::Omittable(inner), _) => {
                Some(Shape::Omittable(Box::new(self.meet(path, inner, b)?)))
            }
            (_, Shape::Omittable(inner)) => Some(self.meet(path, a, inner)?),
            (Shape::Option(a), Shape::Option(b)) => {
                let is_option = |content: &Shape| matches!(content.resolved(), Shape::Option(_));
                let step = if is_option(a) || is_option(b) {
                    ".Some"
                } else {
                    ""
                };
                let content = self.meet_oriented(forward, step, a, b)?;
                Some(Shape::Option(Box::new(content)))
            }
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
            _ if elements_of(a).is_some() && elements_of(b).is_some() => {
                self.sequences(path, a, b)?
            }
            _ => match self.meet_across_kinds(forward, a, b)? {
                None => self.meet_across_kinds(backward, b, a)?,
                met => met,
            },
        })
    }

    /// Meets two shapes of different kinds. It is `None` if no rule takes them in this order.
    fn meet_across_kinds(
        &mut self,
        orientation: Orientation<'_>,
        ours: &Shape,
        theirs: &Shape,
    ) -> Result<Option<Shape>, String> {
        Ok(match (ours, theirs) {
            (Shape::Int(ints), Shape::Float(_))
                if self.has_one_number_type[usize::from(!orientation.flipped)] =>
            {
                ranges::ints(ints, &ranges::safe_integers()).map(Shape::Int)
            }
            (Shape::Int(ints), Shape::Float(floats)) => {
                self.leave_out(
                    orientation.other(),
                    Excluded::Fractions,
                    "alone takes fractions, so they are not tried",
                );
                ranges::ints(ints, &ranges::whole_floats(*floats)).map(Shape::Int)
            }
            (Shape::Text(rule), _) if elements_of(theirs).is_some() => {
                ranges::text_in(rule, theirs).map(Shape::Text)
            }
            (Shape::Tuple(parts), Shape::List(..) | Shape::Bytes(_)) => match elements_of(theirs) {
                Some((item, length)) if length.contains(parts.len()) => {
                    Some(self.parts(orientation, ours, std::iter::repeat(item))?)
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
                self.leave_out(orientation.other(), Excluded::Keys(theirs.clone()), &remark);
                Some(self.parts(orientation, ours, std::iter::repeat(&entry.1))?)
            }
            (Shape::Map(entry, m), Shape::List(pair, n)) => match pair.resolved() {
                Shape::Tuple(pair) if pair.len() == 2 => {
                    let remark = "alone takes repeated keys, so they are not tried";
                    self.leave_out(
                        orientation.other(),
                        Excluded::Repeats(theirs.clone()),
                        remark,
                    );
                    self.map(
                        orientation,
                        entry,
                        [&pair[0], &pair[1]],
                        ranges::lengths(*m, *n),
                    )?
                }
                _ => None,
            },
            (Shape::Enum(shape), _) => self.enum_with_plain(orientation, shape, theirs)?,
            _ => None,
        })
    }

    /// Meets the parts at `step` below the current path, with the first side first.
    fn meet_oriented(
        &mut self,
        orientation: Orientation<'_>,
        step: &str,
        ours: &Shape,
        theirs: &Shape,
    ) -> MeetResult {
        let path = format!("{}{step}", orientation.path);
        if orientation.flipped {
            self.meet(&path, theirs, ours)
        } else {
            self.meet(&path, ours, theirs)
        }
    }

    /// Records that only the side of `ours` accepts `what`: as an exclusion if that is the first
    /// side, and else as a note with `remark`.
    fn leave_out(&mut self, orientation: Orientation<'_>, what: Excluded, remark: &str) {
        if orientation.flipped {
            self.note(orientation, remark)
        } else {
            self.exclude(orientation.path, what)
        }
    }

    pub fn exclude(&mut self, path: &str, what: Excluded) {
        self.exclusions.push(Exclusion {
            path: path.to_owned(),
            what,
        });
    }

    /// Adds a note, in which `remark` follows the name of the side of `ours`.
    fn note(&mut self, orientation: Orientation<'_>, remark: &str) {
        let note = format!(
            "For `{}`, {} {remark}.",
            orientation.path,
            self.names[usize::from(orientation.flipped)]
        );
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn mismatch(&self, path: &str, a: &Shape, b: &Shape) -> String {
        let [first, second] = self.names;
        format!(
            "for `{path}`, {first} takes {} and {second} takes {}",
            wording::describe(a),
            wording::describe(b)
        )
    }

    /// Meets an option of `content` with a shape that is no option.
    fn without_null(
        &mut self,
        orientation: Orientation<'_>,
        content: &Shape,
        other: &Shape,
    ) -> MeetResult {
        if matches!(other, Shape::Unit) {
            let what = Excluded::Variant {
                name: "Some".into(),
                payload: Some(content.clone()),
            };
            self.leave_out(
                orientation,
                what,
                "alone takes more than null, so only null is tried",
            );
            return Ok(Shape::Unit);
        }
        self.leave_out(
            orientation,
            Excluded::Null(other.clone()),
            "alone takes null, so null is not tried",
        );
        self.meet_oriented(orientation, "", content, other)
    }

    fn map(
        &mut self,
        orientation: Orientation<'_>,
        ours: &(Shape, Shape),
        theirs: [&Shape; 2],
        length: Option<Length>,
    ) -> Result<Option<Shape>, String> {
        let key = self.meet_oriented(orientation, "[key]", &ours.0, theirs[0])?;
        let value = self.meet_oriented(orientation, "[]", &ours.1, theirs[1])?;
        Ok(length.map(|length| Shape::Map(Box::new((key, value)), length)))
    }

    /// Meets two lists, sets or bytes.
    fn sequences(&mut self, path: &str, a: &Shape, b: &Shape) -> Result<Option<Shape>, String> {
        let (Some((our_item, our_length)), Some((their_item, their_length))) =
            (elements_of(a), elements_of(b))
        else {
            return Ok(None);
        };
        let item = self.meet(&format!("{path}[]"), our_item, their_item)?;
        let Some(length) = ranges::lengths(our_length, their_length) else {
            return Ok(None);
        };
        let sets = [a, b].map(|shape| matches!(shape, Shape::Set(..)));
        if sets[0] != sets[1] {
            let list_side = Orientation {
                path,
                flipped: sets[0],
            };
            let remark = "alone takes repeated elements, so they are not tried";
            self.leave_out(list_side, Excluded::Repeats(a.clone()), remark);
        }
        let is_any_byte =
            matches!((&item, &*BYTE), (Shape::Int(range), Shape::Int(byte)) if range == byte);
        Ok(Some(match a {
            _ if sets.contains(&true) => Shape::Set(Box::new(item), length),
            Shape::Bytes(_) if is_any_byte => Shape::Bytes(length),
            _ => Shape::List(Box::new(item), length),
        }))
    }

    /// Meets each part of a record or tuple with the next of `theirs`.
    fn parts<'s>(
        &mut self,
        orientation: Orientation<'_>,
        ours: &Shape,
        theirs: impl Iterator<Item = &'s Shape>,
    ) -> MeetResult {
        let (of, parts) = match ours {
            Shape::Record(of, parts) => (Some(of), parts),
            Shape::Tuple(parts) => (None, parts),
            _ => return Ok(ours.clone()),
        };
        let step =
            |at: usize| of.map_or_else(|| format!("[{at}]"), |of| format!(".{}", of.fields[at]));
        let mut met = Vec::new();
        for (at, (ours, theirs)) in parts.iter().zip(theirs).enumerate() {
            met.push(self.meet_oriented(orientation, &step(at), ours, theirs)?);
        }
        Ok(match of {
            Some(of) => new_record(of, met),
            None => Shape::Tuple(met),
        })
    }
}

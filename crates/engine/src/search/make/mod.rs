//! Makes inputs of a domain: new ones, and changed copies of known ones.

mod alphabet;
mod change;
mod dice;
mod dictionary;
mod grammar;
mod numbers;
mod strings;

pub use change::Donors;
pub use dice::Dice;
pub use dictionary::Dictionary;

use crate::pair::Pair;
use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Length, Record, Shape, Value};

/// Deeper than this, a recursive value ends as soon as it can.
const DEEPEST: usize = 40;

#[derive(Clone)]
pub struct Generator {
    pub(super) domain: Arc<Shape>,
    pub(super) simplest: Value,
    pub(super) rng: Rng,
    pub(super) dictionary: Dictionary,
    /// How many times upstream has been exhausted.
    pub(super) caution: usize,
    /// Whether texts and lists may be made long at one stroke.
    pub(super) goes_long: bool,
    /// The domain's own patterns.
    grammars: Dictionary,
    /// Leaves of the value being made, for parts that refer to each other.
    leaves: Vec<Value>,
    /// Out of four, how often a leaf repeats an earlier one in the value being made.
    repetition: usize,
    /// How many more elements the value being made may get.
    room: usize,
    chars: Vec<char>,
}

impl Generator {
    pub fn new(pair: &Pair) -> Result<Self> {
        Self::within(&pair.domain, pair)
    }

    /// For another domain than the pair's own.
    pub fn within(domain: &Shape, pair: &Pair) -> Result<Self> {
        let longest = pair
            .sides()
            .map(|side| side.constants.len())
            .max()
            .unwrap_or_default();
        // In turn from each side, so that the nearest of both come first.
        let constants =
            (0..longest).flat_map(|at| pair.sides().filter_map(move |side| side.constants.get(at)));
        Self::of(
            domain.clone(),
            Dictionary::new(constants, pair.sides().flat_map(|side| &side.patterns)),
        )
    }

    pub(super) fn of(domain: Shape, dictionary: Dictionary) -> Result<Self> {
        let mut generator = Self {
            simplest: domain.simplest().unwrap_or_default(),
            domain: Arc::new(domain),
            rng: Rng::with_seed(0),
            dictionary,
            caution: 0,
            goes_long: true,
            grammars: Dictionary::default(),
            leaves: Vec::new(),
            repetition: 0,
            room: 0,
            chars: Vec::new(),
        };
        if !generator.domain.contains(&generator.simplest) {
            let domain = generator.domain.clone();
            let found = (0..2000).find_map(|_| generator.part(&domain, 0));
            generator.simplest = found.ok_or_else(|| {
                Error::Signature(
                    "no input could be made for this domain: do its bounds and patterns contradict each other?".into(),
                )
            })?;
        }
        Ok(generator)
    }

    /// The same seed gives the same input.
    pub fn input(&mut self, seed: u64) -> Value {
        self.rng.seed(seed);
        self.fresh()
    }

    pub(super) fn fresh(&mut self) -> Value {
        let domain = self.domain.clone();
        self.part(&domain, 0)
            .unwrap_or_else(|| self.simplest.clone())
    }

    /// A new member of `shape` with few elements, unless this try found none.
    pub(super) fn small(&mut self, shape: &Shape) -> Option<Value> {
        (self.repetition, self.room) = (0, 4);
        self.value(shape, 2)
    }

    /// A new member of `shape`, unless this try found none.
    fn part(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        self.leaves.clear();
        self.repetition = self.rng.of([0, 0, 1, 2, 3]);
        self.make_room();
        self.value(shape, depth)
    }

    fn make_room(&mut self) {
        self.room = if self.goes_long && self.rng.one_in(8) {
            400
        } else {
            24
        };
    }

    /// How many elements a new sequence gets.
    fn count(&mut self, usual: usize) -> usize {
        if self.room > 100 && self.rng.one_in(2) {
            self.long_length()
        } else {
            self.rng.below(usual)
        }
    }

    fn value(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        let cramped = self.room == 0 || depth > DEEPEST;
        Some(match shape {
            Shape::Link(_) if cramped => return shape.simplest(),
            Shape::Link(_) => {
                self.room = self.room.saturating_sub(2);
                return self.value(shape.resolved(), depth);
            }
            Shape::Any | Shape::Unsupported(_) => return None,
            Shape::Unit => Value::Null,
            Shape::Bool => Value::Bool(self.rng.bool()),
            Shape::Int(_) | Shape::Float(_) | Shape::Text(_) | Shape::Bytes(_) => {
                return self.leaf(shape);
            }
            Shape::Option(_) if self.rng.one_in(4) => Value::Null,
            Shape::Option(inner) => Value::some(self.value(inner, depth + 1)?),
            Shape::Omittable(_) if self.rng.one_in(3) => Value::Absent,
            Shape::Omittable(inner) => self.value(inner, depth)?,
            Shape::List(item, length) => {
                let count = self.elements(*length, depth);
                Value::List(
                    (0..count)
                        .map(|_| self.value(item, depth + 1))
                        .collect::<Option<_>>()?,
                )
            }
            Shape::Set(item, length) => Value::Set(self.distinct(item, *length, depth)?),
            Shape::Map(entry, length) => {
                let keys = self.distinct(&entry.0, *length, depth)?.into_iter();
                Value::Map(
                    keys.map(|key| Some((key, self.value(&entry.1, depth + 1)?)))
                        .collect::<Option<_>>()?,
                )
            }
            Shape::Tuple(shapes) => Value::List(self.each(shapes, depth)?),
            Shape::Record(of, shapes) => Value::Record(Record {
                of: of.clone(),
                values: self.each(shapes, depth)?,
            }),
            Shape::Enum(shape) => {
                let variant = self.rng.pick(&shape.variants)?;
                let payload = match &variant.payload {
                    Some(payload) => Some(Box::new(self.value(payload, depth + 1)?)),
                    None => None,
                };
                Value::Variant(variant.name.clone(), payload)
            }
        })
    }

    fn each(&mut self, shapes: &[Shape], depth: usize) -> Option<Vec<Value>> {
        shapes
            .iter()
            .map(|shape| self.value(shape, depth + 1))
            .collect()
    }

    fn elements(&mut self, length: Length, depth: usize) -> usize {
        let count = self
            .count(if depth <= 1 { 7 } else { 4 })
            .min(self.room)
            .clamp(length.min, length.max.max(length.min));
        // What is inside a long sequence stays small.
        self.room = self
            .room
            .saturating_sub(count)
            .min(if count > 16 { 100 } else { usize::MAX });
        count
    }

    fn distinct(&mut self, shape: &Shape, length: Length, depth: usize) -> Option<Vec<Value>> {
        let (count, mut members) = (self.elements(length, depth), Vec::new());
        for _ in 0..3 * count + 20 * length.min {
            let member = self.value(shape, depth + 1)?;
            if !members.contains(&member) {
                members.push(member);
            }
            if members.len() == count {
                break;
            }
        }
        length.contains(members.len()).then_some(members)
    }

    fn leaf(&mut self, shape: &Shape) -> Option<Value> {
        if self.rng.below(4) < self.repetition {
            let earlier = (0..3)
                .filter_map(|_| self.rng.pick(&self.leaves))
                .find(|leaf| shape.contains(leaf));
            if let Some(earlier) = earlier {
                return Some(earlier.clone());
            }
        }
        let leaf = match shape {
            Shape::Int(range) => self.integer(range),
            Shape::Float(range) => Value::Float(self.float(range)),
            Shape::Text(rule) => Value::Text(self.text(rule)?),
            Shape::Bytes(length) => Value::Bytes(self.string(*length)),
            _ => return None,
        };
        if self.repetition > 0 {
            self.leaves.push(leaf.clone());
        }
        shape.contains(&leaf).then_some(leaf)
    }
}

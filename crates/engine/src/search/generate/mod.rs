//! Generates members of a shape from scratch, with a bias to the values where mistakes sit.
//!
//! The `Generator` also holds what every source of inputs shares: the random numbers, the
//! dictionary, and the set of strategies that are switched off.

mod alphabet;
mod dictionary;
mod grammar;
mod numbers;
mod sequences;
mod strings;
mod unicode;

pub use alphabet::Alphabet;
pub use dictionary::Dictionary;
pub use strings::{NUMERAL_BITS, Symbol};
pub use unicode::lookalike;

use super::random::RngExt;
use super::strategies::{Strategy, StrategySet};
use crate::pair::Pair;
use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Length, Record, Shape, Value};

/// Deeper than this, a recursive value ends as soon as it can.
pub const MAX_DEPTH: usize = 40;
/// How many values are drawn in search of any member of a domain before it is given up as empty.
const TRIES_FOR_A_MEMBER: usize = 2000;

// The room of a value is the number of elements that it may have in all.
const SMALL_ROOM: usize = 4;
const USUAL_ROOM: usize = 24;
const LARGE_ROOM: usize = 400;
const LARGE_ROOM_ODDS: usize = 8;
/// With more room than this, half of all new sequences are long.
const ROOM_FOR_LONG: usize = 100;
/// What one level of a recursive type takes from the room.
const RECURSION_COST: usize = 2;
/// No long sequence is made inside one that is longer than this.
const LONG_SEQUENCE: usize = 16;
/// A new collection usually has fewer elements than this, as an argument and inside one.
const USUAL_OUTER_LENGTH: usize = 7;
const USUAL_INNER_LENGTH: usize = 4;

const NONE_ODDS: usize = 4;
const ABSENT_ODDS: usize = 3;
/// The choices for `Generator::repeats_in_four`.
const REPEAT_RATES: [usize; 5] = [0, 0, 1, 2, 3];
const TRIES_FOR_A_REPEAT: usize = 3;
/// How many draws a set gets for each member that it is meant to have, and for each that it must.
const TRIES_PER_MEMBER: usize = 3;
const TRIES_PER_REQUIRED_MEMBER: usize = 20;

#[derive(Clone)]
pub struct Generator {
    pub(super) domain: Arc<Shape>,
    pub(super) simplest: Value,
    pub(super) rng: Rng,
    pub(super) dictionary: Dictionary,
    pub(super) disabled: StrategySet,
    /// How strongly large numbers are avoided because upstream has hung. At `n`, one integer in
    /// `n + 1` may be large.
    pub(super) caution: usize,
    /// Whether texts and lists may be made long at one stroke.
    pub(super) allows_long: bool,
    /// A buffer in which text is mutated, kept to save an allocation for each input.
    pub(super) scratch: Vec<char>,
    /// The patterns that the domain itself demands, parsed.
    grammars: Dictionary,
    /// The leaves of the value being made, for parts that refer to each other.
    leaves: Vec<Value>,
    /// How many leaves in four repeat an earlier one in the value being made.
    repeats_in_four: usize,
    /// How many more elements the value being made may get.
    room: usize,
}

impl Generator {
    pub fn new(pair: &Pair) -> Result<Self> {
        Self::within(&pair.domain, pair)
    }

    /// A generator with the pair's dictionary, for another domain than the pair's own.
    pub fn within(domain: &Shape, pair: &Pair) -> Result<Self> {
        let longest = pair
            .sides()
            .map(|side| side.constants.len())
            .max()
            .unwrap_or_default();
        // The sides take turns, so that the constants nearest to either function come first.
        let constants =
            (0..longest).flat_map(|at| pair.sides().filter_map(move |side| side.constants.get(at)));
        let patterns = pair.sides().flat_map(|side| &side.patterns);
        let mut generator = Self::of(domain.clone(), Dictionary::new(constants, patterns))?;
        generator.disabled = StrategySet::disabled_by_environment()?;
        Ok(generator)
    }

    pub(super) fn of(domain: Shape, dictionary: Dictionary) -> Result<Self> {
        let mut generator = Self {
            simplest: domain.simplest().unwrap_or_default(),
            domain: Arc::new(domain),
            rng: Rng::with_seed(0),
            dictionary,
            disabled: StrategySet::EMPTY,
            caution: 0,
            allows_long: true,
            scratch: Vec::new(),
            grammars: Dictionary::default(),
            leaves: Vec::new(),
            repeats_in_four: 0,
            room: 0,
        };
        if !generator.domain.contains(&generator.simplest) {
            let domain = generator.domain.clone();
            let found = (0..TRIES_FOR_A_MEMBER).find_map(|_| generator.member(&domain, 0));
            generator.simplest = found.ok_or_else(|| {
                let message = "no input could be made for this domain: \
                               do its bounds and patterns contradict each other?";
                Error::Signature(message.into())
            })?;
        }
        Ok(generator)
    }

    /// A new input. The same seed gives the same one.
    pub fn input(&mut self, seed: u64) -> Value {
        self.rng.seed(seed);
        self.fresh()
    }

    #[inline]
    pub(super) fn is_enabled(&self, strategy: impl Strategy) -> bool {
        !self.disabled.contains(strategy)
    }

    /// Draws one of `slots` that is not switched off, if there is one.
    #[inline]
    pub(super) fn draw<T: Strategy>(&mut self, slots: &[T]) -> Option<T> {
        let drawn = slots[self.rng.below(slots.len())];
        if self.is_enabled(drawn) {
            return Some(drawn);
        }
        let disabled = self.disabled;
        let mut enabled = slots
            .iter()
            .copied()
            .filter(|&slot| !disabled.contains(slot));
        enabled.nth(self.rng.below(enabled.clone().count()))
    }

    /// A new input.
    pub(super) fn fresh(&mut self) -> Value {
        let domain = self.domain.clone();
        self.member(&domain, 0)
            .unwrap_or_else(|| self.simplest.clone())
    }

    /// A new member of `shape` with few elements, unless this try found none.
    pub(super) fn small_member(&mut self, shape: &Shape) -> Option<Value> {
        self.repeats_in_four = 0;
        self.room = SMALL_ROOM;
        // It is made as if it were an element of an argument.
        self.value(shape, 2)
    }

    /// A new member of `shape`, to stand at `depth` in an input, unless this try found none.
    pub(super) fn member(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        self.leaves.clear();
        self.repeats_in_four = self.rng.of(REPEAT_RATES);
        self.reset_room();
        self.value(shape, depth)
    }

    pub(super) fn reset_room(&mut self) {
        let is_large = self.allows_long && self.rng.one_in(LARGE_ROOM_ODDS);
        self.room = if is_large { LARGE_ROOM } else { USUAL_ROOM };
    }

    /// The length of a new sequence: below `usual`, unless there is room for a long one.
    fn length(&mut self, usual: usize) -> usize {
        if self.room > ROOM_FOR_LONG && self.rng.one_in(2) {
            self.long_length()
        } else {
            self.rng.below(usual)
        }
    }

    fn value(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        let must_end = self.room == 0 || depth > MAX_DEPTH;
        Some(match shape {
            Shape::Link(_) if must_end => shape.simplest()?,
            Shape::Link(_) => {
                self.room = self.room.saturating_sub(RECURSION_COST);
                self.value(shape.resolved(), depth)?
            }
            Shape::Any | Shape::Unsupported(_) => return None,
            Shape::Unit => Value::Null,
            Shape::Bool => Value::Bool(self.rng.bool()),
            Shape::Int(_) | Shape::Float(_) | Shape::Text(_) | Shape::Bytes(_) => {
                self.leaf(shape)?
            }
            Shape::Option(_) if self.rng.one_in(NONE_ODDS) => Value::Null,
            Shape::Option(inner) => Value::some(self.value(inner, depth + 1)?),
            Shape::Omittable(_) if self.rng.one_in(ABSENT_ODDS) => Value::Absent,
            Shape::Omittable(inner) => self.value(inner, depth)?,
            Shape::List(item, length) => {
                let count = self.reserve_elements(*length, depth);
                let items = (0..count).map(|_| self.value(item, depth + 1));
                Value::List(items.collect::<Option<_>>()?)
            }
            Shape::Set(item, length) => Value::Set(self.distinct(item, *length, depth)?),
            Shape::Map(entry, length) => {
                let keys = self.distinct(&entry.0, *length, depth)?.into_iter();
                let pairs = keys.map(|key| Some((key, self.value(&entry.1, depth + 1)?)));
                Value::Map(pairs.collect::<Option<_>>()?)
            }
            Shape::Tuple(shapes) => Value::List(self.fields(shapes, depth)?),
            Shape::Record(of, _) if of.is_sequence() => self.sequence(shape, depth)?,
            Shape::Record(of, shapes) => Value::Record(Record {
                of: of.clone(),
                values: self.fields(shapes, depth)?,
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

    fn fields(&mut self, shapes: &[Shape], depth: usize) -> Option<Vec<Value>> {
        shapes
            .iter()
            .map(|shape| self.value(shape, depth + 1))
            .collect()
    }

    /// Chooses how many elements a new collection gets, and takes them from the room.
    fn reserve_elements(&mut self, allowed: Length, depth: usize) -> usize {
        let usual = if depth <= 1 {
            USUAL_OUTER_LENGTH
        } else {
            USUAL_INNER_LENGTH
        };
        let count = self.length(usual).min(self.room);
        let count = count.clamp(allowed.min, allowed.max.max(allowed.min));
        self.room = self.room.saturating_sub(count);
        if count > LONG_SEQUENCE {
            self.room = self.room.min(ROOM_FOR_LONG);
        }
        count
    }

    /// The members of a new set, or the keys of a new map.
    fn distinct(&mut self, shape: &Shape, length: Length, depth: usize) -> Option<Vec<Value>> {
        let count = self.reserve_elements(length, depth);
        let mut members = Vec::new();
        for _ in 0..TRIES_PER_MEMBER * count + TRIES_PER_REQUIRED_MEMBER * length.min {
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

    /// A number or a string, which may repeat an earlier one of the same value.
    fn leaf(&mut self, shape: &Shape) -> Option<Value> {
        if self.rng.below(4) < self.repeats_in_four {
            for _ in 0..TRIES_FOR_A_REPEAT {
                if let Some(earlier) = self.rng.pick(&self.leaves)
                    && shape.contains(earlier)
                {
                    return Some(earlier.clone());
                }
            }
        }
        let leaf = match shape {
            Shape::Int(range) => self.integer(range),
            Shape::Float(range) => Value::Float(self.float(range)),
            Shape::Text(rule) => Value::Text(self.text(rule)?),
            Shape::Bytes(length) => Value::Bytes(self.string(*length)),
            _ => return None,
        };
        if self.repeats_in_four > 0 {
            self.leaves.push(leaf.clone());
        }
        shape.contains(&leaf).then_some(leaf)
    }
}

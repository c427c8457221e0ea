//! The mutators of lists, sets and maps. Here `depth` is that of the elements.

use super::{GROW_ODDS, Havoc};
use crate::search::generate::{MAX_DEPTH, Symbol};
use crate::search::parts::{self, bare, child, child_count};
use crate::search::random::{RngExt, Weighted, slots_above};
use crate::search::strategies::{ListMutator, MapMutator};
use std::cmp::Ordering;
use std::ops::Range;
use twinfuzz_value::{Length, Shape, Value, distinct};

/// Mutators let a collection grow to this length.
const MAX_LENGTH: usize = 320;
/// Only a collection that is an argument grows by many elements at once. Nested ones would
/// multiply.
const ARGUMENT_DEPTH: usize = 2;
/// Unless long values are allowed, `RepeatShifted` leaves a list of more elements than this alone.
const LONGEST_REPEATED: usize = 24;
const FOR_EMPTY_LIST: &[ListMutator] = slots_above(ListMutator::Delete as usize);
const FOR_EMPTY_MAP: &[MapMutator] = slots_above(MapMutator::Delete as usize);
/// One new element in this many is generated, rather than derived from a neighbour.
const UNRELATED_ELEMENT_ODDS: usize = 4;
/// One new text in this many is a word of the dictionary.
const WORD_ODDS: usize = 3;
const MOST_MUTATIONS_OF_A_NEW_ELEMENT: usize = 2;
const DESCENDING_ODDS: usize = 4;
const SHIFT_BITS: usize = 20;

/// What a list mutator may use: limits, and random positions in the list.
struct ListChoices {
    /// How many elements may be added, and how many removed.
    room: usize,
    spare: usize,
    /// The indices of two elements.
    at: usize,
    other: usize,
    range: Range<usize>,
    /// Where to insert. It may be the end.
    gap: usize,
    grows: bool,
}

impl Havoc<'_> {
    /// A new element. It is often like a neighbour, since elements tend to refer to each other.
    fn element(&mut self, shape: &Shape, neighbour: Option<&Value>, depth: usize) -> Option<Value> {
        // Code looks keys and tags up by name.
        if matches!(shape, Shape::Text(_)) && self.rng().one_in(WORD_ODDS) {
            let word = Value::Text(String::from_iter(char::word(self.generator)));
            if shape.contains(&word) {
                return Some(word);
            }
        }
        let mut element = match neighbour {
            Some(neighbour) if !self.rng().one_in(UNRELATED_ELEMENT_ODDS) => neighbour.clone(),
            _ => self.generator.member(shape, depth)?,
        };
        if let Some(leaf) = self.find_splice(&element)
            && child_count(leaf) == 0
            && shape.contains(leaf)
            && self.rng().bool()
        {
            element.clone_from(leaf);
        } else {
            for _ in 0..self.rng().below(MOST_MUTATIONS_OF_A_NEW_ELEMENT + 1) {
                self.mutate(shape, &mut element, depth);
            }
        }
        Some(element)
    }

    pub(super) fn mutate_set(
        &mut self,
        shape: &Shape,
        allowed: Length,
        items: &mut Vec<Value>,
        depth: usize,
    ) {
        let old = items.clone();
        self.mutate_list(shape, allowed, items, depth);
        if !distinct(items.iter()) {
            *items = old;
        }
    }

    pub(super) fn mutate_list(
        &mut self,
        shape: &Shape,
        allowed: Length,
        items: &mut Vec<Value>,
        depth: usize,
    ) {
        let count = items.len();
        let may_grow = self.generator.allows_long && depth <= ARGUMENT_DEPTH && count > 0;
        let rng = self.rng();
        let at = rng.below(count);
        let choices = ListChoices {
            room: room(allowed, count, depth),
            spare: count.saturating_sub(allowed.min),
            at,
            other: rng.below(count),
            range: rng.subrange(count),
            gap: if rng.bool() { count } else { at },
            grows: may_grow && rng.one_in(GROW_ODDS),
        };
        let mutator = if choices.grows && self.generator.is_enabled(ListMutator::Grow) {
            Some(ListMutator::Grow)
        } else if count == 0 {
            self.generator.draw(FOR_EMPTY_LIST)
        } else {
            self.generator.draw(ListMutator::SLOTS)
        };
        if let Some(mutator) = mutator
            && self.apply_to_list(mutator, shape, items, choices, depth)
        {
            self.uses(mutator);
        } else if count > 0 && self.uses(ListMutator::MutateElement) {
            self.mutate(shape, &mut items[at], depth);
        }
    }

    /// Returns false, and changes nothing, if `mutator` does not apply to this list.
    fn apply_to_list(
        &mut self,
        mutator: ListMutator,
        shape: &Shape,
        items: &mut Vec<Value>,
        choices: ListChoices,
        depth: usize,
    ) -> bool {
        let ListChoices {
            room,
            spare,
            at,
            other,
            range,
            gap,
            grows,
        } = choices;
        let count = items.len();
        let is_argument = depth <= ARGUMENT_DEPTH;
        let may_double = is_argument
            && count <= room
            && (self.generator.allows_long || count <= LONGEST_REPEATED);
        match mutator {
            ListMutator::Insert if room > 0 => {
                let element = self.element(shape, items.get(other), depth);
                items.splice(gap..gap, element);
            }
            ListMutator::Delete if spare > 0 => _ = items.remove(at),
            ListMutator::DeleteRange if range.len() <= spare => _ = items.drain(range),
            ListMutator::Swap => items.swap(at, other),
            ListMutator::DuplicateRange if is_argument && range.len() <= room => {
                let copy = items[range].to_vec();
                items.splice(gap..gap, copy);
            }
            ListMutator::Grow if grows => {
                for _ in 0..self.generator.long_length().saturating_sub(count).min(room) {
                    let neighbour = self.rng().pick(items);
                    let element = self.element(shape, neighbour, depth);
                    items.extend(element);
                }
            }
            ListMutator::Sort if self.rng().one_in(2) => self.sort(items, at),
            ListMutator::CopyField
                if matches!(bare(shape, &items[at]), Shape::Record(..) | Shape::Tuple(_)) =>
            {
                let field = self.rng().below(child_count(&items[at]));
                // The only child of a `Some` is its whole content, which is no field.
                if !matches!(items[other], Value::Some(_))
                    && let Some(copy) = child(&items[other], field).cloned()
                {
                    parts::replace(&mut items[at], &[field], copy);
                }
            }
            ListMutator::RepeatShifted if may_double && self.rng().bool() => {
                let start = if self.rng().bool() { 0 } else { at };
                items.extend_from_within(start..);
                self.shift_together(shape, &mut items[count..]);
            }
            _ => return false,
        }
        true
    }

    /// Sorts by a random one of the fields that the element at `at` has, or by whole elements.
    fn sort(&mut self, items: &mut [Value], at: usize) {
        let field = self.rng().below(child_count(&items[at]));
        items.sort_by(|a, b| ascending(child(a, field).unwrap_or(a), child(b, field).unwrap_or(b)));
        if self.rng().one_in(DESCENDING_ODDS) {
            items.reverse();
        }
    }

    /// Adds one amount to the same number in each of `items`, so that times stay in their order.
    fn shift_together(&mut self, shape: &Shape, items: &mut [Value]) {
        let field = self.rng().below(child_count(&items[0]));
        let amount = self.generator.number(SHIFT_BITS);
        for item in items {
            let path: &[usize] = if child_count(item) > 0 { &[field] } else { &[] };
            if let Some((shape, &Value::Int(old))) = parts::part(shape, item, path)
                && let moved = Value::Int(old.saturating_add(amount))
                && matches!(shape, Shape::Int(_))
                && shape.contains(&moved)
                && matches!(item, Value::Int(_) | Value::Record(_) | Value::List(_))
            {
                parts::replace(item, path, moved);
            }
        }
    }

    pub(super) fn mutate_map(
        &mut self,
        entry: &(Shape, Shape),
        allowed: Length,
        pairs: &mut Vec<(Value, Value)>,
        depth: usize,
    ) {
        let count = pairs.len();
        let at = self.rng().below(count);
        let other = self.rng().below(count);
        let slots = if count == 0 {
            FOR_EMPTY_MAP
        } else {
            MapMutator::SLOTS
        };
        let mutator = match self.generator.draw(slots) {
            Some(MapMutator::Insert) if depth > MAX_DEPTH => MapMutator::MutateValue,
            Some(MapMutator::Delete) if count <= allowed.min => MapMutator::MutateValue,
            Some(mutator) => mutator,
            None => return,
        };
        if (count == 0 && mutator != MapMutator::Insert) || !self.uses(mutator) {
            return;
        }
        match mutator {
            MapMutator::Insert => {
                self.insert_entries(entry, room(allowed, count, depth), pairs, depth)
            }
            MapMutator::Delete => _ = pairs.remove(at),
            MapMutator::Swap => pairs.swap(at, other),
            MapMutator::MutateKey => {
                let mut key = pairs[at].0.clone();
                self.mutate(&entry.0, &mut key, depth);
                if !has_key(pairs, &key) {
                    pairs[at].0 = key;
                }
            }
            MapMutator::MutateValue => self.mutate(&entry.1, &mut pairs[at].1, depth),
        }
    }

    /// Adds one entry, or sometimes many where long values are allowed.
    fn insert_entries(
        &mut self,
        entry: &(Shape, Shape),
        room: usize,
        pairs: &mut Vec<(Value, Value)>,
        depth: usize,
    ) {
        let grows =
            self.generator.allows_long && depth <= ARGUMENT_DEPTH && self.rng().one_in(GROW_ODDS);
        let wanted = if grows {
            self.generator.long_length()
        } else {
            1
        };
        for _ in 0..wanted.min(room) {
            let neighbour = self.rng().pick(pairs);
            let key = self.element(&entry.0, neighbour.map(|(key, _)| key), depth);
            let value = self.element(&entry.1, neighbour.map(|(_, value)| value), depth);
            if let Some((key, value)) = key.zip(value)
                && !has_key(pairs, &key)
            {
                pairs.push((key, value));
            }
        }
    }
}

/// How many elements may be added to a collection of `count`.
fn room(allowed: Length, count: usize, depth: usize) -> usize {
    if depth > MAX_DEPTH {
        0
    } else {
        allowed.max.min(MAX_LENGTH).saturating_sub(count)
    }
}

fn has_key(pairs: &[(Value, Value)], key: &Value) -> bool {
    pairs.iter().any(|(taken, _)| taken == key)
}

/// The natural order, for code that expects sorted input. Compound values go by their first part.
fn ascending(a: &Value, b: &Value) -> Ordering {
    let rank = |value: &Value| match value {
        Value::Int(_) => 0,
        Value::Float(_) => 1,
        Value::Text(_) => 2,
        _ if child_count(value) == 0 => 3,
        _ => 4,
    };
    match (a, b, child(a, 0), child(b, 0)) {
        (Value::Int(a), Value::Int(b), ..) => a.cmp(b),
        (Value::Float(a), Value::Float(b), ..) => a.total_cmp(b),
        (Value::Text(a), Value::Text(b), ..) => a.cmp(b),
        (.., Some(a), Some(b)) => ascending(a, b),
        _ => rank(a).cmp(&rank(b)),
    }
}

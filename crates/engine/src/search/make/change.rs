//! Changes an input a little, within its domain.

use super::{DEEPEST, Dice, Generator};
use crate::search::parts;
use crate::search::parts::{bare, child, child_count, child_mut};
use std::mem::discriminant;
use twinfuzz_value::{EnumShape, Length, Shape, Value, distinct};

/// Changes let a list grow to this length.
const LONGEST: usize = 320;

/// Where a change borrows parts from: the input as it was, and another one.
#[derive(Clone, Copy)]
pub struct Donors<'a> {
    pub own: &'a Value,
    pub other: &'a Value,
}

impl Generator {
    /// Makes `input` a changed copy of `donors.own`.
    pub(in crate::search) fn vary(
        &mut self,
        domain: &Shape,
        input: &mut Value,
        donors: Donors<'_>,
    ) {
        input.clone_from(donors.own);
        self.make_room();
        for _ in 0..self.rng.of([1, 1, 1, 1, 2, 2, 3, 6]) {
            self.change(domain, input, donors, 0);
        }
    }

    /// A part of a donor that is of the same kind as `like`.
    fn borrow<'a>(&mut self, like: &Value, donors: Donors<'a>) -> Option<&'a Value> {
        let root = if self.rng.one_in(4) {
            donors.other
        } else {
            donors.own
        };
        (0..4).find_map(|_| {
            let (mut part, mut found) = (root, None);
            while let Some(next) = child(part, self.rng.below(child_count(part))) {
                part = next;
                if discriminant(part) == discriminant(like) && (found.is_none() || self.rng.bool())
                {
                    found = Some(part);
                }
            }
            found.filter(|found| *found != like)
        })
    }

    fn renew(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        if let Some(new) = self.part(shape, depth) {
            *value = new;
        }
    }

    fn change(&mut self, shape: &Shape, value: &mut Value, donors: Donors<'_>, depth: usize) {
        if depth > 0 && child_count(value) > 0 && self.rng.one_in(12) {
            let borrowed = self
                .borrow(value, donors)
                .filter(|part| depth < DEEPEST / 2 && shape.contains(part));
            return match borrowed {
                Some(part) if height(part) < DEEPEST => value.clone_from(part),
                _ => self.renew(shape, value, depth),
            };
        }
        match (shape.resolved(), &mut *value) {
            (Shape::Option(inner), Value::Null) | (Shape::Omittable(inner), Value::Absent) => {
                let wrap = if matches!(value, Value::Null) {
                    Value::some
                } else {
                    std::convert::identity
                };
                *value = self
                    .part(inner, depth + 1)
                    .map_or_else(|| value.clone(), wrap);
            }
            (Shape::Option(_), _) if self.rng.one_in(5) => *value = Value::Null,
            (Shape::Omittable(_), _) if self.rng.one_in(5) => *value = Value::Absent,
            (Shape::Option(inner), _) => {
                let mut content = match std::mem::take(value) {
                    Value::Some(content) => *content,
                    content => content,
                };
                self.change(inner, &mut content, donors, depth + 1);
                *value = Value::some(content);
            }
            (Shape::Omittable(inner), _) => self.change(inner, value, donors, depth),
            (Shape::Bool, Value::Bool(flag)) => *flag = !*flag,
            (Shape::Int(range), &mut Value::Int(old)) => {
                let other = if let Some(Value::Int(other)) = self.borrow(value, donors) {
                    *other
                } else {
                    old
                };
                *value = self.changed_integer(old, other, range);
            }
            (Shape::Float(range), &mut Value::Float(old)) => {
                let other = if let Some(Value::Float(other)) = self.borrow(value, donors) {
                    *other
                } else {
                    old
                };
                *value = Value::Float(self.changed_float(old, other, range));
            }
            (Shape::Text(rule), Value::Text(text)) if rule.length.max > 1 || self.rng.bool() => {
                let mut chars = std::mem::take(&mut self.chars);
                let restricted = rule.pattern.is_some() || rule.format.is_some();
                let old = restricted.then(|| text.clone());
                let kept = (0..3).any(|_| {
                    unpack(old.as_ref().unwrap_or(text), &mut chars);
                    self.change_string(&mut chars, |this| {
                        match this.borrow(&Value::Text(String::new()), donors) {
                            Some(Value::Text(other)) => other.chars().collect(),
                            _ => this.string(Length::ANY),
                        }
                    });
                    self.bring_to(&mut chars, rule.length);
                    pack(&chars, text);
                    !restricted || rule.contains(text)
                });
                self.chars = chars;
                if !kept {
                    *text = self.text(rule).or(old).unwrap_or_default();
                }
            }
            (Shape::Bytes(length), Value::Bytes(bytes)) => {
                self.change_string(bytes, |this| {
                    match this.borrow(&Value::Bytes(Vec::new()), donors) {
                        Some(Value::Bytes(other)) => other.clone(),
                        _ => this.string(Length::ANY),
                    }
                });
                self.bring_to(bytes, *length);
            }
            (Shape::List(item, length), Value::List(items)) => {
                self.change_list(item, *length, items, donors, depth + 1)
            }
            (Shape::Set(item, length), Value::Set(items)) => {
                let old = items.clone();
                self.change_list(item, *length, items, donors, depth + 1);
                if !distinct(items.iter()) {
                    *items = old;
                }
            }
            (Shape::Map(entry, length), Value::Map(pairs)) => {
                self.change_map(entry, *length, pairs, donors, depth + 1)
            }
            (Shape::Tuple(shapes) | Shape::Record(_, shapes), _) if !shapes.is_empty() => {
                // A sequence has more ways to change than a number, so it is chosen more often.
                let mut at = self.rng.below(shapes.len());
                if child(value, at).is_some_and(|it| {
                    matches!(it, Value::Bool(_) | Value::Int(_) | Value::Variant(_, None))
                }) {
                    at = self.rng.below(shapes.len());
                }
                child_mut(value, at)
                    .into_iter()
                    .for_each(|field| self.change(&shapes[at], field, donors, depth + 1));
            }
            (Shape::Enum(variants), _) => {
                self.change_variant(shape, variants, value, donors, depth)
            }
            _ => self.renew(shape, value, depth),
        }
    }

    fn change_variant(
        &mut self,
        shape: &Shape,
        variants: &EnumShape,
        value: &mut Value,
        donors: Donors<'_>,
        depth: usize,
    ) {
        let Value::Variant(name, Some(payload)) = value else {
            return self.renew(shape, value, depth);
        };
        let any = self.rng.pick(&variants.variants);
        match (
            self.rng.below(8),
            variants
                .variant(name)
                .and_then(|(_, own)| own.payload.as_ref()),
            any,
        ) {
            (0, _, Some(any)) if any.payload.as_ref().is_some_and(|it| it.contains(payload)) => {
                *name = any.name.clone()
            }
            (1, ..) if depth + height(payload) < DEEPEST => {
                // The old value becomes a part of a new one, if the type is recursive.
                let Some(mut outer) = self.part(shape, depth) else {
                    return;
                };
                let inside = parts::parts(shape, &outer);
                let recursive = inside.iter().find(|part| {
                    matches!(part.shape, Shape::Link(_)) && part.shape.contains(value)
                });
                if let Some(path) = recursive.map(|part| part.path.clone()) {
                    parts::replace(&mut outer, &path, value.clone());
                }
                *value = if shape.contains(&outer) {
                    outer
                } else {
                    return;
                };
            }
            (2.., Some(own), _) => self.change(own, payload, donors, depth + 1),
            _ => self.renew(shape, value, depth),
        }
    }

    /// A new element: often one like a neighbour, since elements tend to refer to each other.
    fn element(
        &mut self,
        shape: &Shape,
        neighbour: Option<&Value>,
        donors: Donors<'_>,
        depth: usize,
    ) -> Option<Value> {
        let mut element = match neighbour {
            Some(neighbour) if !self.rng.one_in(4) => neighbour.clone(),
            _ => self.part(shape, depth)?,
        };
        let borrowed = self
            .borrow(&element, donors)
            .filter(|part| child_count(part) == 0 && shape.contains(part));
        match borrowed {
            Some(part) if self.rng.bool() => element.clone_from(part),
            _ => {
                (0..self.rng.below(3)).for_each(|_| self.change(shape, &mut element, donors, depth))
            }
        }
        Some(element)
    }

    fn change_list(
        &mut self,
        shape: &Shape,
        length: Length,
        items: &mut Vec<Value>,
        donors: Donors<'_>,
        depth: usize,
    ) {
        let count = items.len();
        let room = if depth > DEEPEST {
            0
        } else {
            length.max.min(LONGEST).saturating_sub(count)
        };
        let (at, other, stretch) = (
            self.rng.below(count),
            self.rng.below(count),
            self.stretch(count),
        );
        let place = if self.rng.bool() { count } else { at };
        let grows = self.goes_long && depth <= 2 && count > 0 && self.rng.one_in(4);
        match if grows {
            10
        } else {
            self.rng.below(if count == 0 { 5 } else { 24 })
        } {
            0..=4 if room > 0 => {
                let element = self.element(shape, items.get(other), donors, depth);
                items.splice(place..place, element);
            }
            _ if count == 0 => {}
            5 | 6 if count > length.min => drop(items.remove(at)),
            7 if count - stretch.len() >= length.min => drop(items.drain(stretch)),
            8 => items.swap(at, other),
            9 if stretch.len() <= room && depth <= 2 => {
                drop(items.splice(place..place, items[stretch].to_vec()))
            }
            10 if grows => {
                for _ in 0..self.long_length().saturating_sub(count).min(room) {
                    let neighbour = self.rng.pick(items);
                    let element = self.element(shape, neighbour, donors, depth);
                    items.extend(element);
                }
            }
            11 if self.rng.one_in(2) => {
                let field = self.rng.below(child_count(&items[at]));
                items.sort_by(|a, b| {
                    ascending(child(a, field).unwrap_or(a), child(b, field).unwrap_or(b))
                });
                if self.rng.one_in(4) {
                    items.reverse();
                }
            }
            12..=14 if matches!(bare(shape, &items[at]), Shape::Record(..) | Shape::Tuple(_)) => {
                // The same field of another element: the same key, the same rank.
                let field = self.rng.below(child_count(&items[at]));
                if let Some(borrowed) = child(&items[other], field)
                    .filter(|_| !matches!(items[other], Value::Some(_)))
                    .cloned()
                {
                    parts::replace(&mut items[at], &[field], borrowed);
                }
            }
            15 if count > 1 => self.move_together(shape, &mut items[at..]),
            16 if count <= room
                && (self.goes_long || count <= 24)
                && depth <= 2
                && self.rng.bool() =>
            {
                // The same history again, later.
                items.extend_from_within(if self.rng.bool() { 0..count } else { at..count });
                self.move_together(shape, &mut items[count..]);
            }
            _ => self.change(shape, &mut items[at], donors, depth),
        }
    }

    /// Adds one amount to the same number in each of `items`, which keeps times and positions in their order.
    fn move_together(&mut self, shape: &Shape, items: &mut [Value]) {
        let (field, amount) = (self.rng.below(child_count(&items[0])), self.number(20));
        for item in items {
            let path = if child_count(item) > 0 {
                &[field][..]
            } else {
                &[]
            };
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

    fn change_map(
        &mut self,
        entry: &(Shape, Shape),
        length: Length,
        pairs: &mut Vec<(Value, Value)>,
        donors: Donors<'_>,
        depth: usize,
    ) {
        let count = pairs.len();
        let (at, other) = (self.rng.below(count), self.rng.below(count));
        match self.rng.below(if count == 0 { 3 } else { 12 }) {
            0..=2 if depth <= DEEPEST => {
                let more = if self.goes_long && depth <= 2 && self.rng.one_in(4) {
                    self.long_length()
                } else {
                    1
                };
                for _ in 0..more.min(length.max.min(LONGEST).saturating_sub(count)) {
                    let neighbour = self.rng.pick(pairs);
                    let key = self.element(&entry.0, neighbour.map(|(key, _)| key), donors, depth);
                    let value =
                        self.element(&entry.1, neighbour.map(|(_, value)| value), donors, depth);
                    let pair = key
                        .filter(|key| pairs.iter().all(|(taken, _)| taken != key))
                        .zip(value);
                    pairs.extend(pair);
                }
            }
            _ if count == 0 => {}
            3 if count > length.min => drop(pairs.remove(at)),
            4 => pairs.swap(at, other),
            5..=7 => {
                let mut key = pairs[at].0.clone();
                self.change(&entry.0, &mut key, donors, depth);
                if pairs.iter().all(|(taken, _)| *taken != key) {
                    pairs[at].0 = key;
                }
            }
            _ => self.change(&entry.1, &mut pairs[at].1, donors, depth),
        }
    }
}

/// Most texts are ASCII, which needs no decoding.
fn unpack(text: &str, chars: &mut Vec<char>) {
    chars.clear();
    if text.is_ascii() {
        chars.extend(text.bytes().map(char::from))
    } else {
        chars.extend(text.chars())
    }
}

fn pack(chars: &[char], text: &mut String) {
    text.clear();
    if chars.iter().fold(0, |bits, &c| bits | c as u32) < 0x80 {
        let mut bytes = std::mem::take(text).into_bytes();
        bytes.extend(chars.iter().map(|&c| c as u8));
        *text = String::from_utf8(bytes).unwrap_or_default();
    } else {
        text.extend(chars);
    }
}

fn height(value: &Value) -> usize {
    value
        .children()
        .map(|child| 1 + height(child))
        .max()
        .unwrap_or_default()
}

/// The natural order, for code that expects sorted input.
fn ascending(a: &Value, b: &Value) -> std::cmp::Ordering {
    let rank = |value: &Value| match value {
        Value::Int(_) => 0,
        Value::Float(_) => 1,
        Value::Text(_) => 2,
        _ => 3 + child_count(value).min(1),
    };
    match (a, b, child(a, 0), child(b, 0)) {
        (Value::Int(a), Value::Int(b), ..) => a.cmp(b),
        (Value::Float(a), Value::Float(b), ..) => a.total_cmp(b),
        (Value::Text(a), Value::Text(b), ..) => a.cmp(b),
        (.., Some(a), Some(b)) => ascending(a, b),
        _ => rank(a).cmp(&rank(b)),
    }
}

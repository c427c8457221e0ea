//! Havoc: changes an input at random with a few stacked mutators, and keeps it within its domain.
//!
//! Each mutation walks down from the input to one part, and draws a mutator for that part's type
//! from its table in `search/strategies.rs`.
//!
//! # Adding a mutator
//!
//! To add one that reverses a string:
//!
//! 1. Add the row `Reverse "reverse": 1,` to `StringMutator` in `strategies.rs`. The number is its
//!    weight among the rows of that table. Its place matters: the rows above `ReplaceSymbol` are
//!    drawn for an empty string too, so put it below. The tables of lists and maps have such a line
//!    as well.
//! 2. The compiler now asks for an arm in `mutators/strings.rs`. Add
//!    `StringMutator::Reverse => string.reverse(),`.
//!
//! That is all: the log counts its finds as `string.reverse`, `TWINFUZZ_DISABLE` switches it off by
//! that name, and the tests below check that it changes something and stays within the domain.
//! Draw random numbers only from `self.generator`, because an input is made again from its seed.
//! A new row changes what each seed draws, so a test with a fixed seed may find other inputs.

mod collections;
mod numbers;
mod sequences;
mod strings;
mod tokens;

pub use sequences::reusable_results;

use super::generate::{Generator, MAX_DEPTH};
use super::parts::{self, child, child_count, child_mut};
use super::random::{RngExt, Weighted};
use super::strategies::{Strategy, StrategySet, ValueMutator, VariantMutator};
use std::mem::discriminant;
use twinfuzz_value::{EnumShape, Shape, Value};

/// The choices for how many mutations are stacked on one input.
const STACK_SIZES: [usize; 8] = [1, 1, 1, 1, 2, 2, 3, 6];
/// One compound part in this many is replaced whole, rather than mutated inside.
const SPLICE_ODDS: usize = 12;
/// One spliced part in this many comes from the other input, rather than from the parent.
const OTHER_SOURCE_ODDS: usize = 4;
const TRIES_FOR_A_SPLICE: usize = 4;
const CLEAR_OPTION_ODDS: usize = 5;
/// Where long values are allowed, one mutation of a sequence in this many makes it long.
const GROW_ODDS: usize = 4;

/// Where mutators copy parts from.
#[derive(Clone, Copy)]
pub struct SpliceSources<'a> {
    /// The input that is mutated, as it was.
    pub parent: &'a Value,
    pub other: &'a Value,
    /// If the parent is a sequence, parts of what its calls returned.
    pub results: &'a [Value],
}

impl<'a> SpliceSources<'a> {
    pub fn new(parent: &'a Value, other: &'a Value) -> Self {
        Self {
            parent,
            other,
            results: &[],
        }
    }
}

/// Makes `child` a mutated copy of `sources.parent`, and returns the mutators that it used.
/// The allocations of `child` are reused.
pub fn havoc(
    generator: &mut Generator,
    domain: &Shape,
    sources: SpliceSources<'_>,
    child: &mut Value,
) -> StrategySet {
    child.clone_from(sources.parent);
    generator.reset_room();
    let stack_size = generator.rng.of(STACK_SIZES);
    let mut havoc = Havoc {
        generator,
        sources,
        used: StrategySet::EMPTY,
        scale: None,
    };
    for _ in 0..stack_size {
        havoc.mutate(domain, child, 0);
    }
    // After a hang, large numbers are unwelcome.
    if let Some(factor) = havoc.scale
        && havoc.generator.caution == 0
    {
        havoc.scale_integers(domain, child, factor);
    }
    havoc.used
}

/// The making of one input.
struct Havoc<'a> {
    generator: &'a mut Generator,
    sources: SpliceSources<'a>,
    used: StrategySet,
    /// The factor that `IntegerMutator::ScaleAll` has chosen for the whole input.
    scale: Option<i128>,
}

impl<'a> Havoc<'a> {
    #[inline]
    fn rng(&mut self) -> &mut fastrand::Rng {
        &mut self.generator.rng
    }

    /// Notes that `mutator` is used. Returns false instead if it is switched off.
    #[inline]
    fn uses(&mut self, mutator: impl Strategy) -> bool {
        let is_enabled = self.generator.is_enabled(mutator);
        if is_enabled {
            self.used |= StrategySet::of(mutator);
        }
        is_enabled
    }

    /// Draws a mutator that always applies, and notes that it is used.
    #[inline]
    fn choose<T: Strategy>(&mut self, slots: &[T]) -> Option<T> {
        let mutator = self.generator.draw(slots)?;
        self.used |= StrategySet::of(mutator);
        Some(mutator)
    }

    /// A part of a splice source that is of the same kind as `like`, and not equal to it.
    fn find_splice(&mut self, like: &Value) -> Option<&'a Value> {
        let root = if self.rng().one_in(OTHER_SOURCE_ODDS) {
            self.sources.other
        } else {
            self.sources.parent
        };
        self.find_splice_in(root, like)
    }

    fn find_splice_in<'b>(&mut self, root: &'b Value, like: &Value) -> Option<&'b Value> {
        let rng = &mut self.generator.rng;
        for _ in 0..TRIES_FOR_A_SPLICE {
            // Each try takes one random path from the root to a leaf.
            let mut part = root;
            let mut found = None;
            while let Some(next) = child(part, rng.below(child_count(part))) {
                part = next;
                if discriminant(part) == discriminant(like) && (found.is_none() || rng.bool()) {
                    found = Some(part);
                }
            }
            if found.is_some_and(|found| found != like) {
                return found;
            }
        }
        None
    }

    fn regenerate(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        if self.uses(ValueMutator::Regenerate)
            && let Some(new) = self.generator.member(shape, depth)
        {
            *value = new;
        }
    }

    fn splice_or_regenerate(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        if let Some(part) = self.find_splice(value)
            && depth < MAX_DEPTH / 2
            && shape.contains(part)
            && height(part) < MAX_DEPTH
            && self.uses(ValueMutator::Splice)
        {
            value.clone_from(part);
        } else {
            self.regenerate(shape, value, depth);
        }
    }

    /// Applies one mutation to `value`, which stands at `depth` in the input, or to a part of it.
    fn mutate(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        if depth > 0 && child_count(value) > 0 && self.rng().one_in(SPLICE_ODDS) {
            return self.splice_or_regenerate(shape, value, depth);
        }
        match (shape.resolved(), &mut *value) {
            (Shape::Option(inner), Value::Null) | (Shape::Omittable(inner), Value::Absent) => {
                self.fill_option(inner, value, depth)
            }
            (Shape::Option(_), _) if self.clears_option() => *value = Value::Null,
            (Shape::Omittable(_), _) if self.clears_option() => *value = Value::Absent,
            (Shape::Option(inner), _) => {
                let mut content = match std::mem::take(value) {
                    Value::Some(content) => *content,
                    content => content,
                };
                self.mutate(inner, &mut content, depth + 1);
                *value = Value::some(content);
            }
            (Shape::Omittable(inner), _) => self.mutate(inner, value, depth),
            (Shape::Bool, Value::Bool(flag)) if self.uses(ValueMutator::FlipBool) => *flag = !*flag,
            (Shape::Int(range), &mut Value::Int(old)) => *value = self.mutated_integer(old, range),
            (Shape::Float(range), Value::Float(number)) => {
                *number = self.mutated_float(*number, range)
            }
            // Half of the time, a text of one char is regenerated instead.
            (Shape::Text(rule), Value::Text(text)) if rule.length.max > 1 || self.rng().bool() => {
                self.mutate_text(rule, text)
            }
            (Shape::Bytes(length), Value::Bytes(bytes)) => self.mutate_string(bytes, *length),
            (Shape::List(item, length), Value::List(items)) => {
                self.mutate_list(item, *length, items, depth + 1)
            }
            (Shape::Set(item, length), Value::Set(items)) => {
                self.mutate_set(item, *length, items, depth + 1)
            }
            (Shape::Map(entry, length), Value::Map(pairs)) => {
                self.mutate_map(entry, *length, pairs, depth + 1)
            }
            (shape @ Shape::Record(of, _), _) if of.is_sequence() => {
                self.mutate_sequence(shape, value, depth)
            }
            (Shape::Tuple(shapes) | Shape::Record(_, shapes), _) if !shapes.is_empty() => {
                self.mutate_field(shapes, value, depth + 1)
            }
            (Shape::Enum(variants), _) => self.mutate_variant(shape, variants, value, depth),
            _ => self.regenerate(shape, value, depth),
        }
    }

    fn clears_option(&mut self) -> bool {
        self.rng().one_in(CLEAR_OPTION_ODDS) && self.uses(ValueMutator::ClearOption)
    }

    fn fill_option(&mut self, inner: &Shape, value: &mut Value, depth: usize) {
        if self.uses(ValueMutator::FillOption)
            && let Some(content) = self.generator.member(inner, depth + 1)
        {
            *value = match value {
                Value::Null => Value::some(content),
                _ => content,
            };
        }
    }

    fn mutate_field(&mut self, shapes: &[Shape], value: &mut Value, depth: usize) {
        let mut at = self.rng().below(shapes.len());
        // A sequence has more ways to change than a scalar, so a scalar must be drawn twice.
        if let Some(Value::Bool(_) | Value::Int(_) | Value::Variant(_, None)) = child(value, at) {
            at = self.rng().below(shapes.len());
        }
        if let Some(field) = child_mut(value, at) {
            self.mutate(&shapes[at], field, depth);
        }
    }

    fn mutate_variant(
        &mut self,
        shape: &Shape,
        variants: &EnumShape,
        value: &mut Value,
        depth: usize,
    ) {
        let Value::Variant(name, Some(payload)) = value else {
            return self.regenerate(shape, value, depth);
        };
        let other = self.rng().pick(&variants.variants);
        let Some(mutator) = self.choose(VariantMutator::SLOTS) else {
            return;
        };
        match mutator {
            VariantMutator::Switch => {
                if let Some(other) = other
                    && other
                        .payload
                        .as_ref()
                        .is_some_and(|shape| shape.contains(payload))
                {
                    *name = other.name.clone();
                    return;
                }
            }
            VariantMutator::Wrap => {
                if depth + height(payload) < MAX_DEPTH {
                    return self.wrap(shape, value, depth);
                }
            }
            VariantMutator::MutatePayload => {
                if let Some((_, own)) = variants.variant(name)
                    && let Some(own) = &own.payload
                {
                    return self.mutate(own, payload, depth + 1);
                }
            }
        }
        self.regenerate(shape, value, depth);
    }

    /// Generates a new value, and puts the old one in it where the type refers to itself.
    fn wrap(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        let Some(mut outer) = self.generator.member(shape, depth) else {
            return;
        };
        let recursive = parts::parts(shape, &outer)
            .into_iter()
            .find(|part| matches!(part.shape, Shape::Link(_)) && part.shape.contains(value));
        if let Some(path) = recursive.map(|part| part.path) {
            parts::replace(&mut outer, &path, value.clone());
        }
        if shape.contains(&outer) {
            *value = outer;
        }
    }
}

fn height(value: &Value) -> usize {
    value
        .children()
        .map(|child| 1 + height(child))
        .max()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::{domain_of, generator};
    use serde_json::json;
    use std::collections::BTreeSet;

    /// A domain in which every mutator has something to work on.
    fn rich_domain() -> Shape {
        let int = json!({"kind": "int", "min": "-500", "max": "100000"});
        let float = json!({"kind": "float", "min": -5.0, "max": 900.0});
        let pair = json!({"kind": "tuple", "items": [int, int]});
        let variants = json!([{"name": "A", "payload": int}, {"name": "B", "payload": int}]);
        domain_of(&[
            json!({"kind": "list", "item": pair, "max_len": 40}),
            json!({"kind": "list", "item": float, "max_len": 4}),
            json!({"kind": "map", "key": int, "value": {"kind": "bool"}, "max_len": 6}),
            json!({"kind": "option", "item": {"kind": "text", "max_len": 60}}),
            json!({"kind": "text", "min_len": 2, "max_len": 60}),
            json!({"kind": "bytes", "max_len": 60}),
            json!({"kind": "enum", "name": "E", "variants": variants}),
            json!({"kind": "named", "name": "Tree"}),
        ])
    }

    #[test]
    fn every_mutator_changes_something_and_stays_in_the_domain() {
        let domain = rich_domain();
        let mut generator = generator(&domain);
        let all = StrategySet::parse("value,int,float,string,list,map,variant").unwrap();
        let mut idle = BTreeSet::from_iter(all.names());
        idle.remove("value.generate");
        let mut child = Value::Null;
        for seed in 0..300 {
            let [parent, other] = [generator.input(seed), generator.fresh()];
            for _ in 0..100 {
                let sources = SpliceSources::new(&parent, &other);
                let mut used = havoc(&mut generator, &domain, sources, &mut child).names();
                assert!(domain.contains(&child), "{used:?} made {child:?}");
                // A change proves something only of a mutator that acted alone, or that only
                // handed a part on to one other.
                let leaves = used
                    .iter()
                    .filter(|name| !name.contains(".mutate-"))
                    .count();
                if leaves == 1 && used.len() <= 2 && child != parent {
                    used.drain(..).for_each(|name| _ = idle.remove(name));
                }
            }
        }
        assert_eq!(idle, BTreeSet::new());
    }

    #[test]
    fn nothing_changes_when_every_mutator_is_switched_off() {
        let domain = rich_domain();
        let mut generator = generator(&domain);
        generator.disabled = StrategySet::parse("value,int,float,string,list,map,variant").unwrap();
        let mut child = Value::Null;
        for seed in 0..500 {
            let parent = generator.input(seed);
            let sources = SpliceSources::new(&parent, &parent);
            let used = havoc(&mut generator, &domain, sources, &mut child);
            assert_eq!((used, &child), (StrategySet::EMPTY, &parent));
        }
    }

    #[test]
    fn the_other_rows_stand_in_for_one_that_is_switched_off() {
        let domain = domain_of(&[json!({"kind": "int"})]);
        let mut generator = generator(&domain);
        generator.disabled = StrategySet::parse("int.regenerate").unwrap();
        let parent = generator.input(1);
        let sources = SpliceSources::new(&parent, &parent);
        for _ in 0..200 {
            let used = havoc(&mut generator, &domain, sources, &mut Value::Null).names();
            assert!(
                !used.is_empty() && !used.contains(&"int.regenerate"),
                "{used:?}"
            );
        }
    }
}

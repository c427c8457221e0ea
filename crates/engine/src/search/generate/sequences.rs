//! Generates sequences of calls as random walks, by swarm testing.
//!
//! If all methods were equally likely, pushes and pops would cancel out, and if all arguments were
//! drawn anew, no call would meet what an earlier one left. So a walk has a few phases, each with
//! its own weights for the methods, and each parameter has its own way to choose arguments.

use super::{Generator, SMALL_ROOM};
use crate::search::calls::{SequenceShape, successor};
use crate::search::random::{RngExt, weighted};
use twinfuzz_value::{Record, Shape, Value, VariantShape};

/// A walk that is not long has fewer calls than this, and one that builds an argument than that.
const USUAL_CALLS: usize = 24;
const USUAL_OPERAND_CALLS: usize = 5;
const PHASES: [usize; 6] = [1, 1, 2, 2, 3, 5];
const METHOD_WEIGHTS: [usize; 7] = [0, 0, 1, 1, 4, 4, 24];
/// One long walk in this many is the sum of two long lengths, to go well past a boundary.
const DOUBLE_LENGTH_ODDS: usize = 2;
const POOL_SIZES: [usize; 6] = [1, 2, 3, 4, 8, 24];
const SMALL_BOUNDS: [usize; 5] = [2, 3, 5, 12, 100];
/// One argument in this many is one that some other parameter had.
const BORROWING_ODDS: usize = 8;
/// One argument in this many of a parameter that counts is one that it had before.
const REVISIT_ODDS: usize = 4;
/// In a longer walk than this, arguments are small.
const SHORT_WALK: usize = 8;

weighted! {
    /// How the arguments of one parameter are chosen throughout a walk.
    enum Style {
        /// Among a few values.
        Pool: 4,
        /// Integers are the lowest few of their range that are not negative.
        Small: 3,
        /// Each is the successor of the last, as ids and times are.
        Counting: 2,
        Independent: 1,
    }
}

/// The arguments so far of the parameters of one name, in any method.
struct Source<'a> {
    name: &'a str,
    style: Style,
    /// The size of its pool, or the bound of its small numbers.
    size: usize,
    values: Vec<Value>,
}

impl Generator {
    /// A new sequence. One that is not at depth 0 builds an argument.
    pub(super) fn sequence(&mut self, shape: &Shape, depth: usize) -> Option<Value> {
        let length = if depth > 0 {
            self.rng.below(USUAL_OPERAND_CALLS)
        } else if !self.allows_long || self.rng.bool() {
            1 + self.rng.mostly_small(USUAL_CALLS)
        } else if self.rng.one_in(DOUBLE_LENGTH_ODDS) {
            self.long_length() + self.long_length()
        } else {
            self.long_length()
        };
        self.walk(shape, length)
    }

    /// A new sequence with as nearly `length` calls as its shape allows.
    fn walk(&mut self, shape: &Shape, length: usize) -> Option<Value> {
        let (Shape::Record(of, _), Some(sequence)) = (shape, SequenceShape::of(shape)) else {
            return None;
        };
        let length = length.min(sequence.length.max).max(sequence.length.min);
        let mut sources = Vec::new();
        self.reset_room();
        let new = self.arguments(sequence.new, &mut sources)?;
        let mut calls = Vec::with_capacity(length);
        let mut phases = self.rng.of(PHASES);
        while calls.len() < length {
            let left = length - calls.len();
            let count = if phases > 1 {
                1 + self.rng.below(left)
            } else {
                left
            };
            phases -= 1;
            let methods = self.weighted_methods(&sequence.methods.variants);
            for _ in 0..count {
                let method = *self.rng.pick(&methods)?;
                self.reset_room();
                if length > SHORT_WALK {
                    self.room = SMALL_ROOM;
                }
                let arguments = self.arguments(method.payload.as_ref()?, &mut sources)?;
                calls.push(Value::Variant(method.name.clone(), Some(arguments.into())));
            }
        }
        Some(Value::Record(Record {
            of: of.clone(),
            values: vec![new, Value::List(calls)],
        }))
    }

    /// Each method as often as its weight in a new phase says. One at least is there.
    fn weighted_methods<'a>(&mut self, methods: &'a [VariantShape]) -> Vec<&'a VariantShape> {
        let mut slots = Vec::from_iter(self.rng.pick(methods));
        for method in methods {
            slots.extend(std::iter::repeat_n(method, self.rng.of(METHOD_WEIGHTS)));
        }
        slots
    }

    fn arguments<'a>(&mut self, shape: &'a Shape, sources: &mut Vec<Source<'a>>) -> Option<Value> {
        let Shape::Record(of, shapes) = shape else {
            return self.value(shape, 0);
        };
        let named = of.fields.iter().zip(shapes);
        let values = named.map(|(name, shape)| self.argument(name, shape, sources));
        Some(Value::Record(Record {
            values: values.collect::<Option<_>>()?,
            of: of.clone(),
        }))
    }

    fn argument<'a>(
        &mut self,
        name: &'a str,
        shape: &Shape,
        sources: &mut Vec<Source<'a>>,
    ) -> Option<Value> {
        if self.rng.one_in(BORROWING_ODDS)
            && let Some(other) = self.rng.pick(sources)
            && let Some(value) = self.rng.pick(&other.values)
            && shape.contains(value)
        {
            return Some(value.clone());
        }
        let known = sources.iter().position(|source| source.name == name);
        let at = known.unwrap_or_else(|| {
            sources.push(self.new_source(name));
            sources.len() - 1
        });
        let source = &mut sources[at];
        let is_repeat = match source.style {
            Style::Pool => self.rng.below(source.size) < source.values.len(),
            Style::Counting => self.rng.one_in(REVISIT_ODDS),
            Style::Small | Style::Independent => false,
        };
        if is_repeat
            && let Some(value) = self.rng.pick(&source.values)
            && shape.contains(value)
        {
            return Some(value.clone());
        }
        let value = match (source.style, shape, source.values.first()) {
            (Style::Counting, _, Some(first)) if shape.contains(first) => {
                successor(shape, first, source.values.len())
            }
            (Style::Small, Shape::Int(range), _) => {
                let small = self.rng.below(source.size) as i128;
                let number = Value::Int(range.narrow().0.max(0).saturating_add(small));
                if shape.contains(&number) {
                    number
                } else {
                    self.value(shape, 1)?
                }
            }
            _ => self.value(shape, 1)?,
        };
        source.values.push(value.clone());
        Some(value)
    }

    fn new_source<'a>(&mut self, name: &'a str) -> Source<'a> {
        let style = self.rng.weighted();
        let size = match style {
            Style::Small => self.rng.of(SMALL_BOUNDS),
            _ => self.rng.of(POOL_SIZES),
        };
        Source {
            name,
            style,
            size,
            values: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::search::calls::{arguments, method_of};
    use crate::search::testing::{cache_domain, generator};
    use rustc_hash::FxHashSet;
    use twinfuzz_value::Value;

    /// The share in a hundred of new sequences whose calls pass `test`.
    fn percent(test: impl Fn(&[Value]) -> bool) -> usize {
        let domain = cache_domain();
        let mut generator = generator(&domain);
        let inputs = (0..1000).map(|seed| generator.input(seed));
        let passing = inputs.filter(|input| {
            assert!(domain.contains(input), "{input:?}");
            test(input.as_sequence().unwrap().1)
        });
        passing.count() / 10
    }

    fn keys<'a>(calls: &'a [Value], method: &str) -> FxHashSet<&'a Value> {
        let calls = calls.iter().filter(|call| method_of(call) == method);
        calls.map(|it| &arguments(it).unwrap().values[0]).collect()
    }

    #[test]
    fn many_walks_ask_for_a_key_that_they_put() {
        let share = percent(|calls| !keys(calls, "put").is_disjoint(&keys(calls, "get")));
        assert!(share >= 25, "{share}");
    }

    #[test]
    fn some_walks_have_hundreds_of_calls_and_some_put_dozens_of_keys() {
        assert!(percent(|calls| calls.len() >= 200) >= 10);
        assert!(percent(|calls| keys(calls, "put").len() > 32) >= 3);
    }
}

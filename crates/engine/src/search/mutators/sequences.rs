//! The mutators of a sequence of calls.
//!
//! A call matters only if it meets what earlier ones left. So new calls take their arguments from
//! earlier calls and results, and runs of calls are repeated up to the sizes that the code or the
//! constructor names.

use super::Havoc;
use crate::search::calls::{
    self, MOST_CALLS, MOST_OPERAND_CALLS, SequenceShape, arguments, arguments_mut, with_calls,
};
use crate::search::parts::{self, child, child_count};
use crate::search::random::{RngExt, Weighted};
use crate::search::strategies::SequenceMutator;
use twinfuzz_value::{Outcome, Record, Shape, Value, VariantShape};

/// Unless long values are allowed, one mutation adds no more calls than this.
const MOST_ADDED: usize = 24;
/// One mutation adds no more elements than this, in all its calls and their arguments.
const MOST_ADDED_SIZE: usize = 20_000;
/// One argument in this many of a new call is not taken from an earlier one.
const UNRELATED_ODDS: usize = 4;
/// Half of the earlier calls that give an argument are among this many latest.
const RECENT_CALLS: usize = 3;
const TRIES_FOR_AN_ARGUMENT: usize = 4;
/// One argument in this many comes from the construction.
const CONSTRUCTION_ODDS: usize = 10;
/// A repetition goes up to this far past the size that it aims at.
const OVERSHOOT: usize = 3;

/// A sequence that is being mutated.
struct Sequence<'a> {
    shape: SequenceShape<'a>,
    new: &'a mut Value,
    calls: &'a mut Vec<Value>,
    /// How many calls may be added.
    room: usize,
}

impl Sequence<'_> {
    /// Inserts as many of `calls` as there is room for. Returns whether that was any.
    fn insert(&mut self, at: usize, calls: impl Iterator<Item = Value>) -> bool {
        let mut size = 0;
        let fitting = calls.take(self.room).take_while(|call| {
            let has_room = size <= MOST_ADDED_SIZE;
            size += call.size();
            has_room
        });
        let before = self.calls.len();
        self.calls.splice(at..at, Vec::from_iter(fitting));
        self.calls.len() > before
    }
}

impl Havoc<'_> {
    /// A sequence that is not at depth 0 builds an argument.
    pub(super) fn mutate_sequence(&mut self, shape: &Shape, value: &mut Value, depth: usize) {
        let (Some(shape), Value::Record(Record { values, .. })) = (SequenceShape::of(shape), value)
        else {
            return;
        };
        let [new, Value::List(calls)] = values.as_mut_slice() else {
            return;
        };
        let most = if depth == 0 {
            MOST_CALLS
        } else {
            MOST_OPERAND_CALLS
        };
        let mut room = shape.length.max.min(most).saturating_sub(calls.len());
        if !self.generator.allows_long {
            room = room.min(MOST_ADDED);
        }
        let mut sequence = Sequence {
            shape,
            new,
            calls,
            room,
        };
        let drawn = self.generator.draw(SequenceMutator::SLOTS);
        let fallbacks = [SequenceMutator::Insert, SequenceMutator::MutateConstruction];
        for mutator in drawn.into_iter().chain(fallbacks) {
            if self.generator.is_enabled(mutator)
                && self.apply_to_sequence(mutator, &mut sequence).is_some()
            {
                self.uses(mutator);
                return;
            }
        }
    }

    /// Returns `None`, and changes nothing, if `mutator` does not apply to this sequence.
    fn apply_to_sequence(
        &mut self,
        mutator: SequenceMutator,
        sequence: &mut Sequence<'_>,
    ) -> Option<()> {
        let shape = sequence.shape;
        let count = sequence.calls.len();
        let at = self.rng().below(count);
        let run = self.rng().subrange(count);
        let gap = if self.rng().bool() { count } else { at };
        let method = self.rng().pick(&shape.methods.variants);
        let is_applied = match mutator {
            SequenceMutator::Insert => {
                let call = self.related_call(method?, sequence.new, &sequence.calls[..gap])?;
                sequence.insert(gap, [call].into_iter())
            }
            SequenceMutator::SwitchMethod => {
                let own = sequence.calls.get(at..=at)?;
                sequence.calls[at] = self.related_call(method?, sequence.new, own)?;
                true
            }
            SequenceMutator::MutateArguments => {
                let call = sequence.calls.get_mut(at)?;
                let parameters = shape.parameters_of(call)?;
                let Value::Variant(_, Some(given)) = call else {
                    return None;
                };
                self.mutate_arguments(parameters, given)
            }
            SequenceMutator::MutateConstruction => self.mutate_arguments(shape.new, sequence.new),
            SequenceMutator::ReuseArgument => {
                let (field, name, parameter) =
                    self.any_parameter(shape, sequence.calls.get(at)?)?;
                let value = self.earlier_argument(name, parameter, sequence.new, sequence.calls)?;
                arguments_mut(&mut sequence.calls[at])?.values[field] = value;
                true
            }
            SequenceMutator::ReuseResult => {
                let mut call = self.related_call(method?, sequence.new, &sequence.calls[..gap])?;
                let (field, _, parameter) = self.any_parameter(shape, &call)?;
                let results = self.sources.results.iter();
                let fitting = Vec::from_iter(results.filter(|it| parameter.contains(it)));
                arguments_mut(&mut call)?.values[field].clone_from(self.rng().pick(&fitting)?);
                sequence.insert(gap, [call].into_iter())
            }
            SequenceMutator::Delete if count > 0 && count - run.len() >= shape.length.min => {
                sequence.calls.drain(run);
                true
            }
            SequenceMutator::Move if count > 1 => {
                let call = sequence.calls.remove(at);
                sequence.calls.insert(self.rng().below(count), call);
                true
            }
            SequenceMutator::Repeat if count > 0 => {
                let end = run.end;
                let run = sequence.calls[run].to_vec();
                let total = self.repetitions(sequence.new) * run.len();
                sequence.insert(end, run.into_iter().cycle().take(total))
            }
            SequenceMutator::Fill if count > 0 => {
                let end = run.end;
                let first = if self.rng().bool() {
                    end - 1
                } else {
                    run.start
                };
                let run = sequence.calls[first..end].to_vec();
                let counted = self.rng().u64(..) | self.rng().u64(..);
                let copies = (1..=self.repetitions(sequence.new)).flat_map(|steps| {
                    run.iter()
                        .map(move |call| shape.counted_on(call, counted, steps))
                });
                sequence.insert(end, copies)
            }
            SequenceMutator::ReadBack if count > 0 => {
                let earlier = &sequence.calls[count.saturating_sub(sequence.room)..];
                let reads = earlier
                    .chunks(1)
                    .map(|call| self.related_call(method?, sequence.new, call));
                let reads = reads.collect::<Option<Vec<_>>>()?;
                sequence.insert(count, reads.into_iter())
            }
            SequenceMutator::CallEach => {
                let mut methods = Vec::from_iter(&shape.methods.variants);
                self.rng().shuffle(&mut methods);
                let earlier = &sequence.calls[..gap];
                let each = methods
                    .into_iter()
                    .filter_map(|method| self.related_call(method, sequence.new, earlier));
                let each = Vec::from_iter(each);
                sequence.insert(gap, each.into_iter())
            }
            SequenceMutator::Splice => {
                let (_, theirs) = self.sources.other.as_sequence()?;
                let run = if self.rng().bool() {
                    theirs
                } else {
                    &theirs[self.rng().subrange(theirs.len())]
                };
                let is_possible = |call: &&Value| shape.parameters_of(call).is_some();
                sequence.insert(gap, run.iter().filter(is_possible).cloned())
            }
            SequenceMutator::Mirror => self.mirror(sequence, gap)?,
            _ => false,
        };
        is_applied.then_some(())
    }

    /// Arguments are mutated as those of a function are, so that they may grow as long.
    fn mutate_arguments(&mut self, parameters: &Shape, given: &mut Value) -> bool {
        let has_any = child_count(given) > 0;
        if has_any {
            self.mutate(parameters, given, 0);
        }
        has_any
    }

    /// The index, the name and the shape of one of the parameters of `call`.
    fn any_parameter<'s>(
        &mut self,
        shape: SequenceShape<'s>,
        call: &Value,
    ) -> Option<(usize, &'s str, &'s Shape)> {
        let Shape::Record(of, shapes) = shape.parameters_of(call)? else {
            return None;
        };
        let field = self.rng().below(shapes.len());
        Some((field, of.fields.get(field)?, &shapes[field]))
    }

    /// A new call of `method`, most of whose arguments the `earlier` calls had too.
    fn related_call(
        &mut self,
        method: &VariantShape,
        new: &Value,
        earlier: &[Value],
    ) -> Option<Value> {
        let Some(Shape::Record(of, shapes)) = &method.payload else {
            return None;
        };
        let mut values = Vec::with_capacity(shapes.len());
        for (name, shape) in of.fields.iter().zip(shapes) {
            let related = if self.rng().one_in(UNRELATED_ODDS) {
                None
            } else {
                self.earlier_argument(name, shape, new, earlier)
            };
            values.push(related.or_else(|| self.generator.member(shape, 1))?);
        }
        let of = of.clone();
        let given = Value::Record(Record { of, values });
        Some(Value::Variant(method.name.clone(), Some(given.into())))
    }

    /// A member of `shape` from the arguments of `earlier` calls or of the construction. One of a
    /// parameter called `name` is preferred.
    fn earlier_argument(
        &mut self,
        name: &str,
        shape: &Shape,
        new: &Value,
        earlier: &[Value],
    ) -> Option<Value> {
        let rng = self.rng();
        for _ in 0..TRIES_FOR_AN_ARGUMENT {
            let recent = &earlier[earlier.len().saturating_sub(RECENT_CALLS)..];
            let among = if rng.bool() { recent } else { earlier };
            let given = match (rng.pick(among), new) {
                (Some(call), _) if !rng.one_in(CONSTRUCTION_ODDS) => arguments(call)?,
                (_, Value::Record(record)) => record,
                _ => return None,
            };
            let namesake = given.fields().find(|(other, _)| *other == name);
            let mut part = match namesake {
                Some((_, value)) => Some(value),
                None => rng.pick(&given.values),
            };
            while let Some(value) = part {
                if shape.contains(value) {
                    return Some(value.clone());
                }
                part = child(value, rng.below(child_count(value)));
            }
        }
        None
    }

    /// How often to repeat something: about as often as an argument of the constructor or a number
    /// in the code says, or else any number of times.
    fn repetitions(&mut self, new: &Value) -> usize {
        let generator = &mut *self.generator;
        let given = child(new, generator.rng.below(child_count(new)));
        let written = generator.rng.pick_early(&generator.dictionary.integers);
        let named = match (given, written) {
            (Some(Value::Int(given)), _) if generator.rng.bool() => Some(given),
            (_, written) => written.filter(|_| generator.rng.bool()),
        };
        let most = if generator.allows_long {
            MOST_CALLS
        } else {
            MOST_ADDED
        };
        match named.and_then(|&number| usize::try_from(number).ok()) {
            Some(size) if (2..=most).contains(&size) => {
                size - 1 + generator.rng.below(OVERSHOOT + 1)
            }
            _ if generator.allows_long => generator.long_length(),
            _ => 1 + generator.rng.mostly_small(MOST_ADDED),
        }
    }

    /// Inserts a call whose operand is built as the receiver was, or nearly so. Two random objects
    /// are seldom equal or close.
    fn mirror(&mut self, sequence: &mut Sequence<'_>, at: usize) -> Option<bool> {
        let mut operands = Vec::new();
        for method in &sequence.shape.methods.variants {
            if let Some(Shape::Record(_, shapes)) = &method.payload {
                let shapes = shapes.iter().enumerate();
                let objects = shapes.filter(|(_, shape)| shape.as_sequence().is_some());
                operands.extend(objects.map(|(field, shape)| (method, field, shape)));
            }
        }
        let &(method, field, shape) = self.rng().pick(&operands)?;
        let mut call = self.related_call(method, sequence.new, &[])?;
        let operand = &mut arguments_mut(&mut call)?.values[field];
        let possible = SequenceShape::of(shape)?;
        let history = sequence.calls[..at].iter();
        let history = history.filter(|call| possible.parameters_of(call).is_some());
        *operand = with_calls(operand, history.take(MOST_OPERAND_CALLS).cloned().collect());
        parts::replace(operand, &[0], sequence.new.clone());
        if self.rng().bool() {
            self.mutate_sequence(shape, operand, 1);
        }
        Some(sequence.insert(at, [call].into_iter()))
    }
}

/// The parts of what upstream returned in a sequence that a later call may want as an argument,
/// such as handles and ids. Those of the last calls come first.
pub fn reusable_results(outcome: &Outcome) -> Vec<Value> {
    const MOST_RESULTS: usize = 24;
    const LARGEST_RESULT: usize = 200;
    let mut results: Vec<Value> = Vec::new();
    // The first step is the construction.
    let steps = Vec::from_iter(outcome.steps().skip(1));
    for step in steps.into_iter().rev().take(MOST_RESULTS) {
        let Ok(result) = &step.result else { continue };
        calls::each_part(result, &mut |part| {
            let is_telling = !matches!(part, Value::Null | Value::Absent | Value::Bool(_));
            if is_telling
                && results.len() < MOST_RESULTS
                && part.size() <= LARGEST_RESULT
                && !results.contains(part)
            {
                results.push(part.clone());
            }
        });
    }
    results
}

#[cfg(test)]
mod tests {
    use super::super::{SpliceSources, havoc};
    use crate::search::calls::{arguments, method_of};
    use crate::search::strategies::StrategySet;
    use crate::search::testing::{cache_domain, generator, sequence_of};
    use rustc_hash::FxHashSet;
    use serde_json::json;
    use std::collections::BTreeSet;
    use twinfuzz_value::Value;

    /// Mutated copies of a short sequence, with the names of the mutators that made each.
    fn children() -> Vec<(Value, Vec<&'static str>)> {
        let domain = cache_domain();
        let mut generator = generator(&domain);
        let put = json!({"put": {"key": 4321, "value": "a"}});
        let parent = sequence_of(37, json!([put, {"len": {}}]));
        let other = sequence_of(1, json!([{"get": {"key": 1}}]));
        let sources = SpliceSources {
            parent: &parent,
            other: &other,
            results: &[Value::Int(8765)],
        };
        let make = |_| {
            let mut child = Value::Null;
            let used = havoc(&mut generator, &domain, sources, &mut child).names();
            assert!(domain.contains(&child), "{used:?} made {child:?}");
            (child, used)
        };
        let mut children: Vec<_> = (0..4000).map(make).collect();
        children.retain(|(child, _)| *child != parent);
        children
    }

    #[test]
    fn every_mutator_of_sequences_changes_something() {
        let mut idle = BTreeSet::from_iter(StrategySet::parse("calls").unwrap().names());
        for (_, mut used) in children() {
            used.retain(|name| name.starts_with("calls."));
            if let [only] = used[..] {
                idle.remove(only);
            }
        }
        assert_eq!(idle, BTreeSet::new());
    }

    #[test]
    fn children_reuse_arguments_and_results_and_fill_to_the_capacity() {
        let children = children();
        let count = |method: &str, test: &dyn Fn(FxHashSet<&Value>) -> bool| {
            let has_it = |(child, _): &&(Value, _)| {
                let calls = child.as_sequence().unwrap().1.iter();
                let calls = calls.filter(|call| method_of(call) == method);
                test(calls.map(|it| &arguments(it).unwrap().values[0]).collect())
            };
            children.iter().filter(has_it).count()
        };
        assert!(count("get", &|keys| keys.contains(&Value::Int(4321))) >= 200);
        assert!(count("get", &|keys| keys.contains(&Value::Int(8765))) >= 40);
        assert!(count("put", &|keys| keys.len() == 38) >= 5);
    }
}

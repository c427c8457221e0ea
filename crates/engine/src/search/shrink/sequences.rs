//! Proposes sequences with fewer calls, where no call can simply be dropped.
//!
//! Calls depend on each other: a pop needs its push, an eviction needs as many puts as the capacity
//! says, and an id counts the calls before it. So each proposal drops calls and repairs the rest.

use crate::search::calls::{self, SequenceShape, arguments, arguments_mut, method_of, with_calls};
use crate::search::parts::{self, Path, child_count, child_mut};
use std::collections::BTreeMap;
use std::ops::Range;
use twinfuzz_value::{Record, Shape, Value};

/// The passes that try every two calls, or every call with every value, leave a longer sequence
/// alone.
const SHORT_SEQUENCE: usize = 16;
/// In a longer sequence, this many runs of calls of one method are tried in twos.
const MOST_RUNS: usize = 24;
/// This many different arguments of a sequence are tried in place of each other.
const MOST_VALUES: usize = 8;
/// Each gives the new value of a number, from all the numbers of its group in ascending order.
const RENUMBERINGS: [fn(i128, &[i128]) -> i128; 7] = [
    |_, _| 0,
    |_, _| 1,
    |number, all| all.partition_point(|&other| other < number) as i128,
    |number, all| all.partition_point(|&other| other <= number) as i128,
    |number, all| number.saturating_sub(all[0]),
    |number, _| number / 256 + (number % 256).signum(),
    |number, _| number / 2 + number % 2,
];

/// Some of its proposals may be outside the domain, or no simpler.
pub struct Reducer<'a> {
    domain: &'a Shape,
    shape: SequenceShape<'a>,
    input: &'a Value,
    new: &'a Value,
    calls: &'a [Value],
}

pub type Proposals<'a> = Box<dyn Iterator<Item = Value> + 'a>;

impl<'a> Reducer<'a> {
    pub fn of(domain: &'a Shape, input: &'a Value) -> Option<Self> {
        let (new, calls) = input.as_sequence()?;
        Some(Self {
            domain,
            shape: SequenceShape::of(domain)?,
            input,
            new,
            calls,
        })
    }

    /// Lowers many integers at once, and keeps their order: all of them, and then those of each
    /// parameter.
    pub fn renumberings(&self) -> Proposals<'_> {
        let mut groups = BTreeMap::<String, Vec<(Path, i128)>>::new();
        for part in parts::parts(self.domain, self.input) {
            if let Value::Int(number) = *part.value {
                let label = parts::label(self.domain, self.input, &part.path);
                let name = label.rsplit('.').next().unwrap_or_default();
                for group in ["", name] {
                    let members = groups.entry(group.to_owned()).or_default();
                    members.push((part.path.clone(), number));
                }
            }
        }
        Box::new(groups.into_values().flat_map(move |members| {
            let mut sorted = Vec::from_iter(members.iter().map(|&(_, number)| number));
            sorted.sort_unstable();
            sorted.dedup();
            RENUMBERINGS.into_iter().map(move |renumber| {
                let mut proposal = self.input.clone();
                for (path, number) in &members {
                    let new = Value::Int(renumber(*number, &sorted));
                    parts::replace(&mut proposal, path, new);
                }
                proposal
            })
        }))
    }

    pub fn with_fewer_calls(&self) -> Proposals<'_> {
        let of_any_length = self
            .without_an_operand()
            .chain(self.with_lower_capacity())
            .chain(self.with_merged_calls(1));
        if self.calls.len() > SHORT_SEQUENCE {
            return Box::new(of_any_length.chain(self.with_two_runs_shortened()));
        }
        let all = of_any_length
            .chain(self.without_two_calls())
            .chain(self.with_merged_calls(SHORT_SEQUENCE))
            .chain(self.with_a_call_in_the_construction())
            .chain(self.with_values_renamed())
            .chain(self.with_another_method())
            .chain(self.with_one_call_moved());
        Box::new(all)
    }

    fn without(&self, range: Range<usize>) -> Vec<Value> {
        [&self.calls[..range.start], &self.calls[range.end..]].concat()
    }

    /// Each two indices that are at most `reach` apart, the lower first.
    fn index_pairs(&self, reach: usize) -> impl Iterator<Item = (usize, usize)> {
        let count = self.calls.len();
        (0..count).flat_map(move |a| (a + 1..count.min(a + reach + 1)).map(move |b| (a, b)))
    }

    /// Takes another object for the whole input, or makes its calls on the receiver in place of the
    /// call that takes it.
    fn without_an_operand(&self) -> impl Iterator<Item = Value> {
        let numbered = self.calls.iter().enumerate();
        let operands =
            numbered.flat_map(|(at, call)| calls::operands(call).map(move |it| (at, it)));
        operands.flat_map(|(at, operand)| {
            let own = operand.as_sequence().map_or(&[][..], |(_, calls)| calls);
            let inlined = [&self.calls[..at], own, &self.calls[at + 1..]].concat();
            [operand.clone(), with_calls(self.input, inlined)]
        })
    }

    /// Lowers a number of the construction, and drops as many calls in a row.
    fn with_lower_capacity(&self) -> impl Iterator<Item = Value> {
        let count = self.calls.len();
        let numbers = self.new.children().enumerate();
        let cuts = numbers.flat_map(move |(field, value)| {
            let size = match *value {
                Value::Int(number) => usize::try_from(number).unwrap_or(0),
                _ => 0,
            };
            let mut amounts = vec![size.saturating_sub(2), size / 2, size.min(1)];
            amounts.retain(|amount| (1..count).contains(amount));
            amounts.dedup();
            amounts.into_iter().map(move |it| (field, size - it, it))
        });
        cuts.flat_map(move |(field, lower, amount)| {
            (0..count - amount).map(move |start| {
                let shorter = with_calls(self.input, self.without(start..start + amount));
                parts::replaced(&shorter, &[0, field], Value::Int(lower as i128))
            })
        })
    }

    fn without_two_calls(&self) -> impl Iterator<Item = Value> {
        let pairs = self.index_pairs(SHORT_SEQUENCE);
        pairs.map(|(first, second)| self.without_both(first, second))
    }

    /// Drops the first calls of two runs, as a pop and its push may be far apart.
    fn with_two_runs_shortened(&self) -> impl Iterator<Item = Value> {
        let starts_run =
            |&at: &usize| at == 0 || method_of(&self.calls[at - 1]) != method_of(&self.calls[at]);
        let starts = (0..self.calls.len()).filter(starts_run).take(MOST_RUNS);
        starts.clone().flat_map(move |first| {
            let later = starts.clone().filter(move |&second| second > first);
            later.map(move |second| self.without_both(first, second))
        })
    }

    fn without_both(&self, first: usize, second: usize) -> Value {
        let mut calls = self.without(second..second + 1);
        calls.remove(first);
        with_calls(self.input, calls)
    }

    /// Lets one call do the work of two of the same method: one of its arguments is their sum.
    fn with_merged_calls(&self, reach: usize) -> impl Iterator<Item = Value> {
        let mut merges = Vec::new();
        for (first, second) in self.index_pairs(reach) {
            let [a, b] = [&self.calls[first], &self.calls[second]];
            if let Some((ours, theirs)) = arguments(a).zip(arguments(b))
                && method_of(a) == method_of(b)
            {
                for (field, (a, b)) in ours.values.iter().zip(&theirs.values).enumerate() {
                    if let Some(sum) = sum(a, b) {
                        merges.push((first, second, field, sum.clone()));
                        merges.push((second, first, field, sum));
                    }
                }
            }
        }
        merges.into_iter().map(|(kept, dropped, field, sum)| {
            let mut calls = self.calls.to_vec();
            parts::replace(&mut calls[kept], &[0, field], sum);
            calls.remove(dropped);
            with_calls(self.input, calls)
        })
    }

    /// Lets the construction do the work of a call, by adding an argument of that to one of its own.
    fn with_a_call_in_the_construction(&self) -> impl Iterator<Item = Value> {
        let mut proposals = Vec::new();
        for (at, call) in self.calls.iter().enumerate() {
            for argument in arguments(call).iter().flat_map(|it| &it.values) {
                let sums = self.new.children().map(|own| sum(own, argument));
                for (field, sum) in sums.enumerate() {
                    let shorter = || with_calls(self.input, self.without(at..at + 1));
                    proposals.extend(sum.map(|sum| parts::replaced(&shorter(), &[0, field], sum)));
                }
            }
        }
        proposals.into_iter()
    }

    /// The different numbers and strings among the arguments of the calls.
    fn values(&self) -> Vec<&'a Value> {
        let mut values = Vec::new();
        for call in self.calls {
            calls::each_part(call, &mut |part| {
                let is_leaf = matches!(part, Value::Int(_) | Value::Text(_) | Value::Bytes(_));
                if is_leaf && values.len() < MOST_VALUES && !values.contains(&part) {
                    values.push(part);
                }
            });
        }
        values
    }

    /// Drops a call, and gives the later ones one value in place of another, or the id before. With
    /// all calls kept, it exchanges two values, which leads equal sequences to one form.
    fn with_values_renamed(&self) -> impl Iterator<Item = Value> {
        let values = self.values();
        let mut renamings = Vec::new();
        for &old in &values {
            let others = values.iter().filter(|&&new| new != old);
            renamings.extend(others.map(|&new| (old, new.clone())));
            if let Value::Int(number @ 1..) = old {
                renamings.push((old, Value::Int(number - 1)));
            }
        }
        renamings.into_iter().flat_map(move |(old, new)| {
            let mut exchanged = self.calls.to_vec();
            for call in &mut exchanged {
                rename(call, &[(old, &new), (&new, old)]);
            }
            let shorter = (0..self.calls.len()).map(move |dropped| {
                let mut calls = self.without(dropped..dropped + 1);
                for call in &mut calls[dropped..] {
                    rename(call, &[(old, &new)]);
                }
                calls
            });
            let all = shorter.chain([exchanged]);
            all.map(|calls| with_calls(self.input, calls))
        })
    }

    /// Ends with another call, which may show the difference one or two calls sooner. Then tries
    /// each method in place of each call.
    fn with_another_method(&self) -> impl Iterator<Item = Value> {
        let count = self.calls.len();
        let endings = self.possible_calls().into_iter().flat_map(move |call| {
            let mut all = Vec::new();
            for dropped in 0..count.saturating_sub(1) {
                let mut calls = self.without(dropped..dropped + 1);
                calls[count - 2] = call.clone();
                all.push(calls);
            }
            for replaced in 0..count {
                let mut calls = self.calls.to_vec();
                calls[replaced] = call.clone();
                all.push(calls);
            }
            all
        });
        endings.map(|calls| with_calls(self.input, calls))
    }

    /// The simplest call of each method, and that call with each known value as one argument.
    fn possible_calls(&self) -> Vec<Value> {
        let values = self.values();
        let mut possible = Vec::new();
        for method in &self.shape.methods.variants {
            let Some(parameters @ Shape::Record(_, shapes)) = &method.payload else {
                continue;
            };
            let Some(simplest) = parameters.simplest() else {
                continue;
            };
            let simplest = Value::Variant(method.name.clone(), Some(simplest.into()));
            for (field, shape) in shapes.iter().enumerate() {
                for &value in values.iter().filter(|value| shape.contains(value)) {
                    let mut call = simplest.clone();
                    if let Some(Record { values, .. }) = arguments_mut(&mut call) {
                        values[field].clone_from(value);
                    }
                    possible.push(call);
                }
            }
            possible.push(simplest);
        }
        possible
    }

    fn with_one_call_moved(&self) -> impl Iterator<Item = Value> {
        self.index_pairs(SHORT_SEQUENCE)
            .flat_map(|(first, second)| {
                let [mut earlier, mut later] = [self.calls.to_vec(), self.calls.to_vec()];
                earlier[first..=second].rotate_right(1);
                later[first..=second].rotate_left(1);
                [earlier, later].map(|calls| with_calls(self.input, calls))
            })
    }
}

/// How many negative numbers the calls of a long sequence have. The simplest keys are 0, 1, -1, 2
/// and so on, but only those that count up are shown as a loop, so this must not grow.
pub fn negatives_in_long(input: &Value) -> Option<usize> {
    let (_, all) = input.as_sequence()?;
    (all.len() > SHORT_SEQUENCE).then(|| {
        let mut count = 0;
        for call in all {
            calls::each_part(call, &mut |part| {
                count += usize::from(matches!(part, Value::Int(..0)));
            });
        }
        count
    })
}

/// Adds two numbers, or joins two strings or lists.
fn sum(a: &Value, b: &Value) -> Option<Value> {
    Some(match (a, b) {
        (Value::Int(a), Value::Int(b)) => Value::Int(a.checked_add(*b)?),
        (Value::Float(a), Value::Float(b)) => Value::Float(a + b),
        (Value::Text(a), Value::Text(b)) => Value::Text(format!("{a}{b}")),
        (Value::Bytes(a), Value::Bytes(b)) => Value::Bytes([&a[..], b].concat()),
        (Value::List(a), Value::List(b)) => Value::List([&a[..], b].concat()),
        _ => return None,
    })
}

/// Replaces each part of `value` that is the first of one of `renamings` with the second.
fn rename(value: &mut Value, renamings: &[(&Value, &Value)]) {
    if let Some((_, new)) = renamings.iter().find(|(old, _)| *old == value) {
        return value.clone_from(new);
    }
    for at in 0..child_count(value) {
        if let Some(child) = child_mut(value, at) {
            rename(child, renamings);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::search::shrink;
    use crate::search::testing::{cache_domain, sequence_of};
    use serde_json::{Value as Json, json};
    use std::collections::BTreeSet;
    use twinfuzz_value::Value;

    /// Shrinks a sequence while `shows` holds of its capacity and its calls.
    fn shrunk(start: Value, shows: impl Fn(usize, &[Json]) -> bool) -> Value {
        let holds = |input: &Value| {
            let json: Json = serde_json::from_str(&input.to_json()).unwrap();
            let capacity = json["new"]["capacity"].as_u64().unwrap();
            shows(capacity as usize, json["calls"].as_array().unwrap())
        };
        let mut test = |inputs: &[Value]| Ok(inputs.iter().position(holds));
        shrink(&cache_domain(), start, None, &mut test).unwrap()
    }

    fn put(key: usize, value: &str) -> Json {
        json!({"put": {"key": key, "value": value}})
    }

    #[test]
    fn the_capacity_falls_with_the_calls_that_fill_it() {
        let start = sequence_of(60, (0..61).map(|key| put(7 * key, "a")).collect());
        let overflows_by_one = |capacity, calls: &[Json]| {
            let keys = calls.iter().filter_map(|it| it["put"]["key"].as_u64());
            capacity > 0 && BTreeSet::from_iter(keys).len() == capacity + 1
        };
        let least = sequence_of(1, json!([put(0, ""), put(1, "")]));
        assert_eq!(shrunk(start, overflows_by_one), least);
    }

    #[test]
    fn calls_whose_arguments_add_up_become_one() {
        let start = json!([put(0, "ab"), {"len": {}}, put(0, "c"), put(0, "d")]);
        let spells_it = |_, calls: &[Json]| {
            let values = calls.iter().filter_map(|it| it["put"]["value"].as_str());
            values.collect::<String>() == "abcd"
        };
        let least = sequence_of(0, json!([put(0, "abcd")]));
        assert_eq!(shrunk(sequence_of(0, start), spells_it), least);
    }

    #[test]
    fn numbers_that_must_keep_their_order_fall_together() {
        let start = sequence_of(0, (9001..9007).map(|key| put(key, "")).collect());
        let are_consecutive = |_, calls: &[Json]| {
            let keys = Vec::from_iter(calls.iter().filter_map(|it| it["put"]["key"].as_u64()));
            keys.len() == 6 && keys.windows(2).all(|pair| pair[0] + 1 == pair[1])
        };
        let least = sequence_of(0, (0..6).map(|key| put(key, "")).collect());
        assert_eq!(shrunk(start, are_consecutive), least);
    }

    #[test]
    fn what_shows_in_another_object_needs_no_other_object() {
        let other = json!({"new": {"capacity": 3}, "calls": [put(5, "x"), {"len": {}}]});
        let start = sequence_of(0, json!([{"merge": {"other": other}}]));
        let has_both = |_, calls: &[Json]| {
            let text = json!(calls).to_string();
            text.contains("put") && text.contains("len")
        };
        let least = sequence_of(0, json!([put(0, ""), {"len": {}}]));
        assert_eq!(shrunk(start, has_both), least);
    }

    #[test]
    fn an_id_follows_the_call_that_it_counts() {
        let start = json!([put(0, ""), put(0, ""), put(0, "x"), {"get": {"key": 3}}]);
        let asks_for_the_marked_call = |_, calls: &[Json]| {
            let id = calls.last().and_then(|it| it["get"]["key"].as_u64());
            let call = id.and_then(|id| calls.get((id as usize).checked_sub(1)?));
            call.is_some_and(|call| call["put"]["value"] == "x")
        };
        let least = sequence_of(0, json!([put(0, "x"), {"get": {"key": 1}}]));
        assert_eq!(
            shrunk(sequence_of(0, start), asks_for_the_marked_call),
            least
        );
    }
}

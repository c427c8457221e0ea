//! Makes an input as simple as it can be while it still shows something, such as a difference.
//!
//! The shrinker is greedy. It proposes simpler inputs in batches, moves to the first that the test
//! accepts, and repeats its passes until none helps. For `sum(xs) > 1000 and len(xs) > 1`:
//!
//! 1. `shorten` drops elements, from `[700, 9, 800]` to `[700, 800]`.
//! 2. `simplify` lowers each part alone, to `[201, 800]`.
//! 3. Once those are stuck, `equal_parts` and `pairs_of_parts` change several at once, to
//!    `[0, 1001]`. `reduce_sequence` does the same for a sequence of calls.

mod sequences;
mod simpler;

use super::parts::{self, Path};
use rustc_hash::FxHashSet;
use sequences::{Proposals, Reducer, negatives_in_long};
use std::hash::BuildHasher;
use std::time::Instant;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

const MAX_TRIES: usize = 30_000;
/// Passes over pairs of parts look at this many parts.
const MOST_PAIRED: usize = 16;
const BATCH_SIZE: usize = 48;
/// `equal_parts` looks at this many parts, and at this many different chars.
const MOST_EQUAL_PARTS: usize = 256;
const MOST_EQUAL_CHARS: usize = 32;
/// In a sequence of at most this length, a range is dropped at every offset.
const SHORT_SEQUENCE: usize = 40;
/// The width of the ranges that are dropped halves down to this, and then falls by one.
const NARROW_RANGE: usize = 4;
/// The width of a pair of brackets or quotes.
const PAIR: usize = 2;

/// Returns the index of the first of the proposals that still shows what is being shrunk.
pub type Test<'a> = &'a mut dyn FnMut(&[Value]) -> Result<Option<usize>>;

/// Every step goes to a simpler member of the domain, so it ends. It also ends at `deadline`, since
/// merely making the proposals for a huge input takes long.
pub fn shrink(
    domain: &Shape,
    input: Value,
    deadline: Option<Instant>,
    test: Test<'_>,
) -> Result<Value> {
    let mut shrinker = Shrinker {
        domain,
        best: input,
        deadline,
        test,
        tried: FxHashSet::default(),
    };
    while shrinker.may_go_on() {
        let before = shrinker.best.clone();
        // It comes first too, as dropping calls can use up the time for a very long sequence.
        shrinker.reduce_sequence(|it| it.renumberings())?;
        shrinker.each_part(Shrinker::shorten)?;
        if domain.as_sequence().is_some() {
            // Arguments are tied to each other, so each alone would only creep down.
            shrinker.reduce_sequence(|it| it.renumberings())?;
            shrinker.equal_parts()?;
        }
        shrinker.each_part(Shrinker::simplify)?;
        if shrinker.best == before {
            shrinker.reduce_sequence(|it| it.with_fewer_calls())?;
            shrinker.equal_parts()?;
            shrinker.pairs_of_parts()?;
        }
        if shrinker.best == before {
            break;
        }
    }
    Ok(shrinker.best)
}

struct Shrinker<'a> {
    domain: &'a Shape,
    best: Value,
    deadline: Option<Instant>,
    test: Test<'a>,
    /// The hashes of the proposals that the test has refused.
    tried: FxHashSet<u64>,
}

impl Shrinker<'_> {
    fn may_go_on(&self) -> bool {
        self.tried.len() < MAX_TRIES
            && self
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Moves to the first proposal that is simpler and passes the test. Returns whether it moved.
    fn attempt(&mut self, proposals: impl IntoIterator<Item = Value>) -> Result<bool> {
        let mut proposals = proposals.into_iter().peekable();
        let hash = |proposal: &Value| rustc_hash::FxBuildHasher.hash_one(proposal);
        let negatives = negatives_in_long(&self.best);
        while proposals.peek().is_some() && self.may_go_on() {
            let worthy = |it: &Value| {
                !self.tried.contains(&hash(it))
                    && self.domain.contains(it)
                    && self.domain.by_simplicity(it, &self.best).is_lt()
                    && negatives_in_long(it) <= negatives
            };
            let mut batch: Vec<Value> =
                proposals.by_ref().filter(worthy).take(BATCH_SIZE).collect();
            let shown = if batch.is_empty() {
                None
            } else {
                (self.test)(&batch)?
            };
            self.tried
                .extend(batch[..shown.unwrap_or(batch.len())].iter().map(hash));
            if let Some(at) = shown {
                self.best = batch.swap_remove(at);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries each of `values` at all of `paths` at once.
    fn attempt_at(
        &mut self,
        paths: &[Path],
        values: impl IntoIterator<Item = Value>,
    ) -> Result<bool> {
        let best = self.best.clone();
        self.attempt(values.into_iter().map(|value| {
            let mut proposal = best.clone();
            for path in paths {
                parts::replace(&mut proposal, path, value.clone());
            }
            proposal
        }))
    }

    fn part(&self, path: &Path) -> Option<(Shape, Value)> {
        parts::part(self.domain, &self.best, path)
            .map(|(shape, value)| (shape.clone(), value.clone()))
    }

    /// Applies `pass` to each part, before its own parts, which the pass may have changed.
    fn each_part(&mut self, pass: fn(&mut Self, &[Path]) -> Result<()>) -> Result<()> {
        let mut pending: Vec<Path> = (0..parts::child_count(&self.best))
            .rev()
            .map(|at| vec![at])
            .collect();
        while let Some(path) = pending.pop()
            && self.may_go_on()
        {
            pass(self, std::slice::from_ref(&path))?;
            let children = parts::part(self.domain, &self.best, &path)
                .map_or(0, |(_, value)| parts::child_count(value));
            pending.extend((0..children).rev().map(|at| [&path[..], &[at]].concat()));
        }
        Ok(())
    }

    /// Replaces the equal parts at `paths` with their simplest value or with one of their own
    /// parts, and then drops ever shorter ranges of their elements.
    fn shorten(&mut self, paths: &[Path]) -> Result<()> {
        let Some((shape, mut value)) = self.part(&paths[0]) else {
            return Ok(());
        };
        if self.attempt_at(paths, shape.simplest())? {
            return Ok(());
        }
        while self.attempt_at(paths, simpler::inner_parts(&shape, &value))? {
            value = self
                .part(&paths[0])
                .map(|(_, value)| value)
                .unwrap_or_default();
        }
        let mut width = parts::length(&shape, &value)
            .unwrap_or_default()
            .div_ceil(2);
        while width > 0 {
            let mut start = 0;
            while let Some(length) = parts::length(&shape, &value)
                && start + width <= length
                && self.may_go_on()
            {
                let shorter = parts::without(&value, length, start..start + width);
                if self.attempt_at(paths, [shorter.clone()])? {
                    value = shorter;
                    // The brackets around a pair that is gone may now be a pair themselves.
                    if width == PAIR {
                        start = start.saturating_sub(1);
                    }
                } else if length <= SHORT_SEQUENCE || width == PAIR {
                    start += 1;
                } else {
                    start += width;
                }
            }
            width = if width <= NARROW_RANGE {
                width - 1
            } else {
                (width / 2).max(NARROW_RANGE)
            };
        }
        Ok(())
    }

    /// Replaces the equal parts at `paths` with simpler values, and then each of their symbols.
    fn simplify(&mut self, paths: &[Path]) -> Result<()> {
        while let Some((shape, value)) = self.part(&paths[0]) {
            if !self.attempt_at(paths, simpler::values(&shape, &value))? {
                break;
            }
        }
        let mut at = 0;
        while let Some(simpler) = self
            .part(&paths[0])
            .and_then(|(_, value)| simpler::symbols(&value, at))
            && self.may_go_on()
        {
            if !self.attempt_at(paths, simpler)? {
                at += 1;
            }
        }
        Ok(())
    }

    /// If the input is a sequence, moves on as long as one of what `pass` proposes will do.
    fn reduce_sequence(
        &mut self,
        pass: for<'a> fn(&'a Reducer<'a>) -> Proposals<'a>,
    ) -> Result<()> {
        loop {
            let best = self.best.clone();
            let Some(reducer) = Reducer::of(self.domain, &best) else {
                return Ok(());
            };
            if !self.attempt(pass(&reducer))? {
                return Ok(());
            }
        }
    }

    /// Changes equal parts together, and every occurrence of a char, since they may have to stay
    /// equal.
    fn equal_parts(&mut self) -> Result<()> {
        let best = self.best.clone();
        let parts = parts::parts(self.domain, &best);
        let mut done = FxHashSet::default();
        for part in parts
            .iter()
            .take(MOST_EQUAL_PARTS)
            .filter(|part| parts::child_count(part.value) == 0 && done.insert(part.value))
        {
            let paths: Vec<Path> = parts
                .iter()
                .filter(|other| other.value == part.value)
                .map(|other| other.path.clone())
                .collect();
            if paths.len() > 1 {
                self.shorten(&paths)?;
                self.simplify(&paths)?;
            }
        }
        let mut chars = std::collections::BTreeSet::new();
        parts::each_text(&self.best, &mut |text| chars.extend(text.chars()));
        for old in chars.into_iter().take(MOST_EQUAL_CHARS) {
            let best = self.best.clone();
            let others = simpler::chars(old, true)
                .into_iter()
                .map(String::from)
                .chain([String::new()]);
            self.attempt(
                others.map(|new| parts::with_texts(&best, &|text| text.replace(old, &new))),
            )?;
        }
        Ok(())
    }

    /// Changes two parts at once, since a number often depends on another, or on a length.
    fn pairs_of_parts(&mut self) -> Result<()> {
        let best = self.best.clone();
        let parts = parts::parts(self.domain, &best);
        let both = |a: &Path, x: Value, b: &Path, y: Value| {
            parts::replaced(&parts::replaced(&best, a, x), b, y)
        };
        let sized = |part: &&parts::Part<'_>| {
            matches!(part.value, Value::Int(_)) || parts::length(part.shape, part.value).is_some()
        };
        let paired: Vec<_> = parts.iter().filter(sized).take(MOST_PAIRED).collect();
        for (first, second) in paired
            .iter()
            .flat_map(|a| paired.iter().map(move |b| (a, b)))
        {
            if first.path.starts_with(&second.path) || second.path.starts_with(&first.path) {
                continue;
            }
            let proposals =
                simpler::pairs((first.shape, first.value), (second.shape, second.value));
            if self.attempt(
                proposals
                    .into_iter()
                    .map(|(x, y)| both(&first.path, x, &second.path, y)),
            )? {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::{domain_of, input_of};
    use serde_json::{Value as Json, json};

    /// Shrinks the arguments `start`, of these `kinds`, while `shows` holds of them.
    fn shrunk(kinds: &[Json], start: &[Json], shows: impl Fn(&[Json]) -> bool) -> Json {
        let arguments = |input: &Value| -> Vec<Json> {
            input
                .children()
                .map(|value| serde_json::from_str(&value.to_json()).unwrap())
                .collect()
        };
        let domain = domain_of(kinds);
        let mut test =
            |inputs: &[Value]| Ok(inputs.iter().position(|input| shows(&arguments(input))));
        arguments(&shrink(&domain, input_of(&domain, start), None, &mut test).unwrap()).into()
    }

    fn int() -> Json {
        json!({"kind": "int", "min": "-1000000", "max": "1000000"})
    }

    fn numbers(list: &Json) -> Vec<i64> {
        serde_json::from_value(list.clone()).unwrap()
    }

    #[test]
    fn a_sum_is_moved_into_one_element() {
        let kinds = [json!({"kind": "list", "item": int()})];
        let shows = |arguments: &[Json]| {
            let numbers = numbers(&arguments[0]);
            numbers.len() > 1 && numbers.iter().sum::<i64>() > 1000
        };
        assert_eq!(
            shrunk(&kinds, &[json!([700, 9, 800])], shows),
            json!([[0, 1001]])
        );
    }

    #[test]
    fn an_unsorted_list_ends_with_two_elements() {
        let kinds = [json!({"kind": "list", "item": int()})];
        let shows = |arguments: &[Json]| !numbers(&arguments[0]).is_sorted();
        assert_eq!(
            shrunk(&kinds, &[json!([5, 80, 33, 900])], shows),
            json!([[0, -1]])
        );
    }

    #[test]
    fn equal_numbers_are_lowered_together() {
        let shows =
            |arguments: &[Json]| arguments[0] == arguments[1] && arguments[0].as_i64() > Some(50);
        assert_eq!(
            shrunk(&[int(), int()], &[json!(7777), json!(7777)], shows),
            json!([51, 51])
        );
    }

    #[test]
    fn a_float_gets_the_fewest_digits() {
        let shows = |arguments: &[Json]| arguments[0].as_f64().is_some_and(|x| 1.0 < x && x < 2.0);
        assert_eq!(
            shrunk(&[json!({"kind": "float"})], &[json!(1.73205)], shows),
            json!([1.1])
        );
    }

    #[test]
    fn a_text_keeps_only_the_chars_that_matter() {
        let shows = |arguments: &[Json]| {
            let text = arguments[0].as_str().unwrap();
            text.split_once('=')
                .is_some_and(|(key, _)| key.chars().count() > 1)
        };
        assert_eq!(
            shrunk(&[json!({"kind": "text"})], &[json!("Größe = 12 cm")], shows),
            json!(["aa="])
        );
    }
}

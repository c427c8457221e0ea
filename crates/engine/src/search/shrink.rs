//! Makes an input as simple as it can be while it still shows something.

use super::parts;
use super::parts::Path;
use super::simpler;
use rustc_hash::FxHashSet;
use std::hash::BuildHasher;
use std::time::Instant;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

const MOST_TRIES: usize = 30_000;
/// Passes over pairs of parts look at this many parts.
const MOST_PAIRED: usize = 16;

/// Gives the index of the first candidate that still shows it.
pub type Test<'a> = &'a mut dyn FnMut(&[Value]) -> Result<Option<usize>>;

/// Every step goes to a simpler member of the domain, so it ends. Making the candidates of a huge input takes long
/// too, so `deadline` also stops that.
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
        shrinker.each_part(Shrinker::shorten)?;
        shrinker.each_part(Shrinker::simplify)?;
        if shrinker.best == before {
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
    tried: FxHashSet<u64>,
}

impl Shrinker<'_> {
    fn may_go_on(&self) -> bool {
        self.tried.len() < MOST_TRIES
            && self
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Moves to the first candidate that is simpler and still shows it.
    fn attempt(&mut self, candidates: impl IntoIterator<Item = Value>) -> Result<bool> {
        let mut candidates = candidates.into_iter().peekable();
        let hash = |candidate: &Value| rustc_hash::FxBuildHasher.hash_one(candidate);
        while candidates.peek().is_some() && self.may_go_on() {
            let worthy = |it: &Value| {
                !self.tried.contains(&hash(it))
                    && self.domain.contains(it)
                    && self.domain.by_simplicity(it, &self.best).is_lt()
            };
            let mut batch: Vec<Value> = candidates.by_ref().filter(worthy).take(48).collect();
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
            let mut candidate = best.clone();
            paths
                .iter()
                .for_each(|path| parts::replace(&mut candidate, path, value.clone()));
            candidate
        }))
    }

    fn part(&self, path: &Path) -> Option<(Shape, Value)> {
        parts::part(self.domain, &self.best, path)
            .map(|(shape, value)| (shape.clone(), value.clone()))
    }

    fn each_part(&mut self, pass: fn(&mut Self, &[Path]) -> Result<()>) -> Result<()> {
        let mut pending: Vec<Path> = (0..parts::child_count(&self.best))
            .rev()
            .map(|at| vec![at])
            .collect();
        while let Some(path) = pending.pop().filter(|_| self.may_go_on()) {
            pass(self, std::slice::from_ref(&path))?;
            let children = parts::part(self.domain, &self.best, &path)
                .map_or(0, |(_, value)| parts::child_count(value));
            pending.extend((0..children).rev().map(|at| [&path[..], &[at]].concat()));
        }
        Ok(())
    }

    /// Drops ever shorter stretches of a sequence.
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
                .filter(|&all| start + width <= all && self.may_go_on())
            {
                let shorter = parts::without(&value, length, start..start + width);
                if self.attempt_at(paths, [shorter.clone()])? {
                    // The brackets around a pair that is gone may now be a pair themselves.
                    (value, start) = (shorter, start.saturating_sub(usize::from(width == 2)));
                } else {
                    // A pair of brackets or quotes may start anywhere.
                    start += if length <= 40 || width == 2 { 1 } else { width };
                }
            }
            width = if width <= 4 {
                width - 1
            } else {
                (width / 2).max(4)
            };
        }
        Ok(())
    }

    fn simplify(&mut self, paths: &[Path]) -> Result<()> {
        while let Some((shape, value)) = self.part(&paths[0]) {
            if !self.attempt_at(paths, simpler::wholes(&shape, &value))? {
                break;
            }
        }
        let mut at = 0;
        while let Some(simpler) = self
            .part(&paths[0])
            .and_then(|(_, value)| simpler::symbols(&value, at))
            && self.may_go_on()
        {
            at += usize::from(!self.attempt_at(paths, simpler)?);
        }
        Ok(())
    }

    /// Parts that must stay equal can only change together; so can the same char in several places.
    fn equal_parts(&mut self) -> Result<()> {
        let best = self.best.clone();
        let parts = parts::parts(self.domain, &best);
        let mut done = FxHashSet::default();
        for part in parts
            .iter()
            .take(256)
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
        parts::any_text(&self.best, &mut |text| {
            chars.extend(text.chars());
            false
        });
        for old in chars.into_iter().take(32) {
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

    /// A number often depends on another, or on a length.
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
            let candidates =
                simpler::pairs((first.shape, first.value), (second.shape, second.value));
            if self.attempt(
                candidates
                    .into_iter()
                    .map(|(x, y)| both(&first.path, x, &second.path, y)),
            )? {
                break;
            }
        }
        Ok(())
    }
}

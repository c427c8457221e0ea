//! What takes the items out of an iterator.

use crate::intrinsics::*;
use crate::iterator::require_no_effects;
use crate::unordered;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::iter::{Product, Sum};
use std::ops::{Add, Mul};

pub fn listed<I: IntoIterator<Item = T>, T>(items: I) -> List<T> {
    let items = items.into_iter();
    if is_list::<I::IntoIter>() && !is_hashed::<I::IntoIter>() {
        cast(items)
    } else {
        gathered(items)
    }
}

fn gathered<I: Iterator>(items: I) -> List<I::Item> {
    let mut all = empty();
    for item in items {
        all = all.join(one(item));
    }
    all
}

fn count<I: Iterator>(it: I) -> usize {
    real!(it.count());
    if is_list::<I>() {
        narrow(cast::<I, List<I::Item>>(it).len())
    } else if is_hashed::<I>() {
        unordered::items(it).count()
    } else {
        let mut count = 0;
        for _ in it {
            count += 1;
        }
        narrow(count)
    }
}

fn last<I: Iterator>(it: I) -> Option<I::Item> {
    real!(it.last());
    if !is_in_order::<I>() {
        require_no_effects(&it);
    }
    let mut last = None;
    for item in it {
        last = Some(item);
    }
    last
}

fn nth<I: Iterator>(it: &mut I, index: usize) -> Option<I::Item> {
    real!(Iterator::nth(it, index));
    require(!borrows_a_range::<I>());
    let mut left = index;
    for item in it {
        if left == 0 {
            return Some(item);
        }
        left = narrow(int(left) - 1);
    }
    None
}

fn for_each<I: Iterator, F: FnMut(I::Item)>(it: I, mut run: F) {
    real!(it.for_each(run));
    for item in it {
        run(item);
    }
}

fn fold<I: Iterator, B, F: FnMut(B, I::Item) -> B>(it: I, start: B, mut step: F) -> B {
    real!(it.fold(start, step));
    let mut total = start;
    for item in it {
        total = step(total, item);
    }
    total
}

fn try_fold_options<I: Iterator, B, F: FnMut(B, I::Item) -> Option<B>>(
    it: &mut I,
    start: B,
    mut step: F,
) -> Option<B> {
    real!(it.try_fold(start, step));
    let mut total = start;
    for item in it {
        total = step(total, item)?;
    }
    Some(total)
}

fn try_fold_results<I: Iterator, B, E, F: FnMut(B, I::Item) -> Result<B, E>>(
    it: &mut I,
    start: B,
    mut step: F,
) -> Result<B, E> {
    real!(it.try_fold(start, step));
    let mut total = start;
    for item in it {
        total = step(total, item)?;
    }
    Ok(total)
}

fn reduce<I: Iterator, F: FnMut(I::Item, I::Item) -> I::Item>(
    it: I,
    mut step: F,
) -> Option<I::Item> {
    real!(it.reduce(step));
    let mut total = None;
    for item in it {
        total = Some(match total {
            Some(total) => step(total, item),
            None => item,
        });
    }
    total
}

fn any<I: Iterator, F: FnMut(I::Item) -> bool>(it: &mut I, mut test: F) -> bool {
    real!(it.any(test));
    for item in it {
        if test(item) {
            return true;
        }
    }
    false
}

fn all<I: Iterator, F: FnMut(I::Item) -> bool>(it: &mut I, mut test: F) -> bool {
    real!(it.all(test));
    for item in it {
        if !test(item) {
            return false;
        }
    }
    true
}

fn find<I: Iterator, F: FnMut(&I::Item) -> bool>(it: &mut I, mut test: F) -> Option<I::Item> {
    real!(it.find(test));
    for item in it {
        if test(&item) {
            return Some(item);
        }
    }
    None
}

fn find_map<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(
    it: &mut I,
    mut change: F,
) -> Option<B> {
    real!(it.find_map(change));
    for item in it {
        if let Some(found) = change(item) {
            return Some(found);
        }
    }
    None
}

fn position<I: Iterator, F: FnMut(I::Item) -> bool>(it: &mut I, mut test: F) -> Option<usize> {
    real!(it.position(test));
    for (at, item) in it.enumerate() {
        if test(item) {
            return Some(at);
        }
    }
    None
}

fn rposition<I: DoubleEndedIterator + ExactSizeIterator, F: FnMut(I::Item) -> bool>(
    it: &mut I,
    mut test: F,
) -> Option<usize> {
    real!(it.rposition(test));
    let mut at = int(I::len(it));
    for item in it.rev() {
        at -= 1;
        if test(item) {
            return Some(narrow(at));
        }
    }
    None
}

fn max<I: Iterator<Item: Ord>>(it: I) -> Option<I::Item> {
    real!(it.max());
    if is_integer::<I::Item>() {
        in_any_order(it, None, |best, item| {
            Some(match best {
                Some(best) => narrow(larger(int(best), int(item))),
                None => item,
            })
        })
    } else {
        it.max_by(Ord::cmp)
    }
}

fn min<I: Iterator<Item: Ord>>(it: I) -> Option<I::Item> {
    real!(it.min());
    if is_integer::<I::Item>() {
        in_any_order(it, None, |best, item| {
            Some(match best {
                Some(best) => narrow(smaller(int(best), int(item))),
                None => item,
            })
        })
    } else {
        it.min_by(Ord::cmp)
    }
}

/// Rust 1.86 to 1.90 ask the other way round, which shows if the order contradicts itself.
fn is_greater<T>(order: &mut impl FnMut(&T, &T) -> Ordering, best: &T, item: &T) -> bool {
    if cfg!(version("1.91")) {
        order(best, item).is_gt()
    } else {
        order(item, best).is_lt()
    }
}

/// Of equal items, these give the last maximum and the first minimum.
fn max_by<I: Iterator, F: FnMut(&I::Item, &I::Item) -> Ordering>(
    it: I,
    mut order: F,
) -> Option<I::Item> {
    real!(it.max_by(order));
    it.reduce(|best, item| {
        if is_greater(&mut order, &best, &item) {
            best
        } else {
            item
        }
    })
}

fn min_by<I: Iterator, F: FnMut(&I::Item, &I::Item) -> Ordering>(
    it: I,
    mut order: F,
) -> Option<I::Item> {
    real!(it.min_by(order));
    it.reduce(|best, item| {
        if is_greater(&mut order, &best, &item) {
            item
        } else {
            best
        }
    })
}

fn max_by_key<I: Iterator, B: Ord, F: FnMut(&I::Item) -> B>(it: I, mut key: F) -> Option<I::Item> {
    real!(it.max_by_key(key));
    it.map(|item| (key(&item), item))
        .max_by(|a, b| a.0.cmp(&b.0))
        .map(|best| best.1)
}

fn min_by_key<I: Iterator, B: Ord, F: FnMut(&I::Item) -> B>(it: I, mut key: F) -> Option<I::Item> {
    real!(it.min_by_key(key));
    it.map(|item| (key(&item), item))
        .min_by(|a, b| a.0.cmp(&b.0))
        .map(|best| best.1)
}

/// A sum of floats starts from -0.0.
fn sum<I: Iterator, S: Sum<I::Item> + Add<I::Item, Output = S>>(it: I) -> S {
    real!(it.sum());
    require(is_users::<S>() || is_scalar::<S>() && is_scalar::<I::Item>());
    if is_users::<S>() {
        S::sum(it)
    } else if is_float::<S>() {
        it.fold(convert(-0.0), S::add)
    } else if is_signed::<S>() {
        it.fold(narrow(0), S::add)
    } else {
        in_any_order(it, narrow(0), |total, item| checked(int(total) + int(item)))
    }
}

fn sum_of_options<I: Iterator<Item = Option<S>>, S: Sum + Add<Output = S>>(mut it: I) -> Option<S> {
    real!(it.sum());
    require(is_integer::<S>());
    it.try_fold(narrow(0), |total: S, item| Some(total + item?))
}

fn sum_of_results<I: Iterator<Item = Result<S, E>>, E, S: Sum + Add<Output = S>>(
    mut it: I,
) -> Result<S, E> {
    real!(it.sum());
    require(is_integer::<S>());
    it.try_fold(narrow(0), |total: S, item| Ok(total + item?))
}

fn product<I: Iterator, S: Product<I::Item> + Mul<I::Item, Output = S>>(it: I) -> S {
    real!(it.product());
    if is_users::<S>() {
        S::product(it)
    } else {
        require(is_scalar::<S>() && is_scalar::<I::Item>());
        it.fold(convert(1u8), S::mul)
    }
}

/// A fold whose outcome does not depend on the order, so that a hash table's need not be known.
fn in_any_order<I: Iterator, B>(it: I, start: B, step: impl FnMut(B, I::Item) -> B) -> B {
    if is_list::<I>() || is_hashed::<I>() {
        unordered::items(it).fold(start, step)
    } else {
        it.fold(start, step)
    }
}

fn collect<I: Iterator, B: FromIterator<I::Item>>(it: I) -> B {
    real!(it.collect());
    B::from_iter(it)
}

fn from_iter<I: IntoIterator<Item = T>, T, B: FromIterator<T> + Extend<T> + Default>(
    items: I,
) -> B {
    real!(B::from_iter(items));
    require(is_list::<B>());
    let mut all = B::default();
    all.extend(items);
    all
}

fn vec_from_iter<I: IntoIterator<Item = T>, T>(items: I) -> Vec<T> {
    real!(Vec::from_iter(items));
    make(listed(items))
}

fn option_from_iter<I: IntoIterator<Item = Option<T>>, T, B: FromIterator<T>>(
    items: I,
) -> Option<B> {
    real!(Option::<B>::from_iter(items));
    require(is_list::<B>());
    let mut all = Vec::new();
    for item in items {
        all.push(item?);
    }
    Some(B::from_iter(all))
}

fn result_from_iter<I: IntoIterator<Item = Result<T, E>>, T, E, B: FromIterator<T>>(
    items: I,
) -> Result<B, E> {
    real!(Result::<B, E>::from_iter(items));
    require(is_list::<B>());
    let mut all = Vec::new();
    for item in items {
        all.push(item?);
    }
    Ok(B::from_iter(all))
}

fn partition<I: Iterator, F: FnMut(&I::Item) -> bool, B: Default + Extend<I::Item>>(
    it: I,
    mut test: F,
) -> (B, B) {
    real!(it.partition(test));
    require(is_list::<B>());
    let (mut passed, mut failed) = (B::default(), B::default());
    for item in it {
        if test(&item) {
            passed.extend([item])
        } else {
            failed.extend([item])
        }
    }
    (passed, failed)
}

fn rfind<I: DoubleEndedIterator, F: FnMut(&I::Item) -> bool>(
    it: &mut I,
    test: F,
) -> Option<I::Item> {
    real!(it.rfind(test));
    it.rev().find(test)
}

fn try_for_each<I: Iterator, E, F: FnMut(I::Item) -> Result<(), E>>(
    it: &mut I,
    mut run: F,
) -> Result<(), E> {
    real!(it.try_for_each(run));
    it.try_fold((), |(), item| run(item))
}

fn unzip<I: Iterator<Item = (A, B)>, A, B>(it: I) -> (Vec<A>, Vec<B>) {
    real!(it.unzip());
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for (first, second) in it {
        firsts.push(first);
        seconds.push(second);
    }
    (firsts, seconds)
}

fn eq<I: Iterator<Item: PartialEq<J::Item>>, J: IntoIterator>(it: I, other: J) -> bool {
    real!(it.eq(other));
    require(is_compared::<I::Item>() && is_compared::<J::Item>());
    equal(&quietly(listed(it)), &quietly(listed(other)))
}

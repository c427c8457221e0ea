//! Sorting, by insertion.

use crate::intrinsics::*;
use std::cmp::Ordering;

/// Up to this length, the standard library sorts by insertion too. So even an order that panics or
/// contradicts itself has the same outcome.
const SHORT: usize = 20;

/// It is stable, and compares each item with those before it, from the nearest back.
fn sorted_by<T>(items: List<T>, mut is_less: impl FnMut(&T, &T) -> bool) -> List<T> {
    let mut done = empty();
    for item in items {
        let mut at = done.len();
        for earlier in done.reversed() {
            if !is_less(&item, &earlier) {
                break;
            }
            at -= 1;
        }
        done = done
            .slice(0, at)
            .join(one(item))
            .join(done.slice(at, done.len()));
    }
    done
}

/// Sorts pairs by their first parts.
pub fn sorted_entries<K: Ord, V>(entries: List<(K, V)>) -> List<(K, V)> {
    sorted_by(entries, |a, b| a.0 < b.0)
}

pub fn sorted<T: Ord>(items: List<T>) -> List<T> {
    sorted_by(items, |a, b| *a < *b)
}

fn sort<T: Ord>(items: &mut [T]) {
    real!(items.sort());
    if is_key::<T>() {
        *state_mut(items) = sorted(state(items));
    } else {
        sort_short(items, |a, b| *a < *b);
    }
}

fn sort_unstable<T: Ord>(items: &mut [T]) {
    real!(items.sort_unstable());
    items.sort()
}

/// With two items or more, each key is computed at least once.
fn sort_by_key<T, K: Ord, F: FnMut(&T) -> K>(items: &mut [T], mut key: F) {
    real!(items.sort_by_key(key));
    require(is_key::<K>() && takes_space::<T>());
    if items.len() > 1 {
        let mut keyed = empty();
        for item in state(items) {
            keyed = keyed.join(one((purely(key(&item)), item)));
        }
        let mut all = empty();
        for (_, item) in sorted_entries(keyed) {
            all = all.join(one(item));
        }
        *state_mut(items) = all;
    }
}

fn sort_by<T, F: FnMut(&T, &T) -> Ordering>(items: &mut [T], mut order: F) {
    real!(items.sort_by(order));
    sort_short(items, |a, b| order(a, b).is_lt())
}

fn sort_unstable_by<T, F: FnMut(&T, &T) -> Ordering>(items: &mut [T], order: F) {
    real!(items.sort_unstable_by(order));
    items.sort_by(order)
}

fn sort_unstable_by_key<T, K: Ord, F: FnMut(&T) -> K>(items: &mut [T], mut key: F) {
    real!(items.sort_unstable_by_key(key));
    sort_short(items, |a, b| key(a) < key(b))
}

/// The standard library never compares items that take no space.
fn sort_short<T>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    require(takes_space::<T>());
    if items.len() > SHORT {
        unspecified(
            "a sort of more than 20 items by the user's own order",
            (items, is_less),
        )
    } else {
        *state_mut(items) = sorted_by(state(items), |a, b| purely(is_less(a, b)));
    }
}

fn is_sorted<T: PartialOrd>(items: &[T]) -> bool {
    real!(items.is_sorted());
    require(is_key::<T>());
    items.windows(2).all(|pair| pair[0] <= pair[1])
}

/// The answer is specified only where all items that pass come first.
fn partition_point<T, F: FnMut(&T) -> bool>(items: &[T], mut test: F) -> usize {
    real!(items.partition_point(test));
    let passed = quietly(items.iter().take_while(|it| test(it)).count());
    let later = &items[passed..];
    if quietly(later.iter().any(|it| test(it))) {
        unspecified(
            "a binary search in items that are out of order",
            (items, test),
        )
    } else {
        passed
    }
}

/// Of several equal items, any may be found.
fn binary_search<T: Ord>(items: &[T], wanted: &T) -> Result<usize, usize> {
    real!(items.binary_search(wanted));
    require(is_key::<T>());
    let (start, end) = (
        items.partition_point(|it| *it < *wanted),
        items.partition_point(|it| *it <= *wanted),
    );
    match int(end) - int(start) {
        0 => Err(start),
        1 => Ok(start),
        _ => unspecified(
            "a binary search for an item that is there twice",
            (items, wanted),
        ),
    }
}

fn binary_search_by_key<'a, T, K: Ord, F: FnMut(&'a T) -> K>(
    items: &'a [T],
    wanted: &K,
    key: F,
) -> Result<usize, usize> {
    real!(items.binary_search_by_key(wanted, key));
    quietly(Vec::from_iter(items.iter().map(key))).binary_search(wanted)
}

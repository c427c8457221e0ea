//! `BTreeSet` and `HashSet`, as lists in the order of insertion.

use crate::intrinsics::*;
use crate::map::Key;
use std::collections::BTreeSet;

/// The items that are among the others, or those that are not.
fn chosen<T>(items: List<T>, others: List<T>, is_shared: bool) -> List<T> {
    let mut all = empty();
    for item in items {
        if find(others, &item).is_some() == is_shared {
            all = all.join(one(item));
        }
    }
    all
}

fn find<T, Q: ?Sized>(items: List<T>, wanted: &Q) -> Option<Int> {
    require(is_key::<Q>());
    for at in range(0, items.len()) {
        if equal(&items.at(at), wanted) {
            return Some(at);
        }
    }
    None
}

macro_rules! sets {
    ($module:ident, $set:ident, $ordered:path $(, $hasher:ty)?) => {
        pub mod $module {
            use super::*;
            use std::borrow::Borrow;
            use std::collections::{$module as of, $set};

            impl<T> Represented for $set<T> {
                type State = List<T>;
            }

            represent!(iterator ['a, T] of::Iter<'a, T> = List<&'a T>);
            represent!(iterator [T] of::IntoIter<T> = List<T>);

            fn new<T>() -> $set<T> { real!($set::new()); make(empty()) }

            fn from_array<T: Key, const N: usize>(items: [T; N]) -> $set<T> { real!($set::from(items)); items.into_iter().collect() }

            fn len<T>(set: &$set<T>) -> usize { real!(set.len()); narrow(state(set).len()) }

            fn is_empty<T>(set: &$set<T>) -> bool { real!(set.is_empty()); state(set).len() == 0 }

            fn contains<T: Key + Borrow<Q>, Q: Key + ?Sized>(set: &$set<T>, item: &Q) -> bool { real!(set.contains(item)); find(state(set), item).is_some() }

            fn insert<T: Key>(set: &mut $set<T>, item: T) -> bool { real!(set.insert(item)); let is_new = !set.contains(&item); if is_new { *set = make(state(set).join(one(item))); } is_new }

            fn remove<T: Key + Borrow<Q>, Q: Key + ?Sized>(set: &mut $set<T>, item: &Q) -> bool { real!(set.remove(item)); let Some(at) = find(state(set), item) else { return false }; *set = make(crate::vector::without(state(set), at, at + 1)); true }

            fn extend<T: Key, I: IntoIterator<Item = T>>(set: &mut $set<T>, items: I) { real!(set.extend(items)); for item in items { set.insert(item); } }

            represent!(iterator ['a, T: Key] of::Intersection<'a, T $(, $hasher)?> = List<&'a T>);
represent!(iterator ['a, T: Key] of::Difference<'a, T $(, $hasher)?> = List<&'a T>);
represent!(iterator ['a, T: Key] of::Union<'a, T $(, $hasher)?> = List<&'a T>);

fn intersection<'a, T: Key>(set: &'a $set<T>, other: &'a $set<T>) -> of::Intersection<'a, T $(, $hasher)?> { real!(set.intersection(other)); cast($ordered(chosen(state(set), state(other), true))) }

fn difference<'a, T: Key>(set: &'a $set<T>, other: &'a $set<T>) -> of::Difference<'a, T $(, $hasher)?> { real!(set.difference(other)); cast($ordered(chosen(state(set), state(other), false))) }

fn union<'a, T: Key>(set: &'a $set<T>, other: &'a $set<T>) -> of::Union<'a, T $(, $hasher)?> { real!(set.union(other)); cast($ordered(state(other).join(chosen(state(set), state(other), false)))) }

fn is_subset<T: Key>(set: &$set<T>, other: &$set<T>) -> bool { real!(set.is_subset(other)); for item in state(set) { if !other.contains(&item) { return false; } } true }

            fn is_superset<T: Key>(set: &$set<T>, other: &$set<T>) -> bool { real!(set.is_superset(other)); other.is_subset(set) }

            /// The test has no effects, so the order does not matter.
            fn retain<T: Key, F: FnMut(&T) -> bool>(set: &mut $set<T>, mut test: F) {
                real!(set.retain(test));
                let mut kept = empty();
                for item in state(set) {
                    if quietly(test(&item)) {
                        kept = kept.join(one(item));
                    }
                }
                *set = make(kept);
            }

            fn is_disjoint<T: Key>(set: &$set<T>, other: &$set<T>) -> bool { real!(set.is_disjoint(other)); for item in state(set) { if other.contains(&item) { return false; } } true }

            fn eq<T: Key>(a: &$set<T>, b: &$set<T>) -> bool { real!(PartialEq::eq(a, b)); a.len() == b.len() && a.is_subset(b) }

            fn iter<T: Key>(set: &$set<T>) -> of::Iter<'_, T> { real!(set.iter()); cast($ordered(state(set))) }

            fn into_iter<T: Key>(set: $set<T>) -> of::IntoIter<T> { real!(set.into_iter()); cast(set.iter()) }

            fn reference_into_iter<T: Key>(set: &$set<T>) -> of::Iter<'_, T> { real!(IntoIterator::into_iter(set)); set.iter() }

        }
    };
}

sets!(btree_set, BTreeSet, crate::sort::sorted);
sets!(
    hash_set,
    HashSet,
    crate::map::as_listed,
    std::hash::RandomState
);

fn first<T: Key>(set: &BTreeSet<T>) -> Option<&T> {
    real!(set.first());
    set.iter().next()
}

fn last<T: Key>(set: &BTreeSet<T>) -> Option<&T> {
    real!(set.last());
    set.iter().next_back()
}

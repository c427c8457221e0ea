//! `BTreeMap` and `HashMap`.
//!
//! A map is the list of its entries in the order of their insertion, as a Python `dict` is. A
//! `BTreeMap` is sorted when it is iterated. The order of a `HashMap` is unknown.

use crate::intrinsics::*;
use crate::iterator::each;
use std::collections::{BTreeMap, HashMap, btree_map as btree};
use std::ops::RangeBounds;

/// The position of the entry with this key.
fn find<K, V, Q: ?Sized>(entries: List<(K, V)>, key: &Q) -> Option<Int> {
    require(is_key::<Q>());
    for at in range(0, entries.len()) {
        if equal(&entries.at(at).0, key) {
            return Some(at);
        }
    }
    None
}

fn lookup<K, V, Q: ?Sized>(entries: List<(K, V)>, key: &Q) -> Option<V> {
    require(is_key::<Q>());
    for (own, value) in entries {
        if equal(&own, key) {
            return Some(value);
        }
    }
    None
}

/// The position of the key's entry, which is added if there is none.
fn find_or_add<K, V>(entries: &mut List<(K, V)>, key: K, value: impl FnOnce() -> V) -> Int {
    match find(*entries, &key) {
        Some(at) => at,
        None => {
            *entries = entries.join(one((key, value())));
            entries.len() - 1
        }
    }
}

fn keys_of<K, V>(entries: List<(K, V)>) -> List<K> {
    let mut all = empty();
    for (key, _) in entries {
        all = all.join(one(key));
    }
    all
}

fn values_of<K, V>(entries: List<(K, V)>) -> List<V> {
    let mut all = empty();
    for (_, value) in entries {
        all = all.join(one(value));
    }
    all
}

/// An iterator over a hash table gets its order when it runs.
pub fn as_listed<T>(items: List<T>) -> List<T> {
    items
}

macro_rules! maps {
    ($module:ident, $map:ident, $ordered:path) => {
        pub mod $module {
            use super::*;
            use std::borrow::Borrow;
            use std::collections::{$map, $module as of};
            use std::ops::Index;

            impl<K, V> Represented for $map<K, V> {
                type State = List<(K, V)>;
            }

            represent!(['a, K, V] of::Entry<'a, K, V> = (&'a mut List<(K, V)>, K));
            represent!(iterator ['a, K, V] of::Iter<'a, K, V> = List<(&'a K, &'a V)>);
            represent!(iterator [K, V] of::IntoIter<K, V> = List<(K, V)>);
            represent!(iterator ['a, K, V] of::Keys<'a, K, V> = List<&'a K>);
            represent!(iterator [K, V] of::IntoKeys<K, V> = List<K>);
            represent!(iterator ['a, K, V] of::Values<'a, K, V> = List<&'a V>);
            represent!(iterator [K, V] of::IntoValues<K, V> = List<V>);

            fn new<K, V>() -> $map<K, V> { real!($map::new()); make(empty()) }

            fn from_array<K: Key, V, const N: usize>(entries: [(K, V); N]) -> $map<K, V> { real!($map::from(entries)); entries.into_iter().collect() }

            fn len<K, V>(map: &$map<K, V>) -> usize { real!(map.len()); narrow(state(map).len()) }

            fn is_empty<K, V>(map: &$map<K, V>) -> bool { real!(map.is_empty()); state(map).len() == 0 }

            fn clear<K, V>(map: &mut $map<K, V>) { real!(map.clear()); *map = make(empty()); }

            fn get<'a, K: Key + Borrow<Q>, V, Q: Key + ?Sized>(map: &'a $map<K, V>, key: &Q) -> Option<&'a V> { real!(map.get(key)); cast(lookup(state(map), key)) }

            fn index<'a, K: Key + Borrow<Q>, V, Q: Key + ?Sized>(map: &'a $map<K, V>, key: &Q) -> &'a V { real!(Index::index(map, key)); map.get(key).unwrap() }

            fn contains_key<K: Key + Borrow<Q>, V, Q: Key + ?Sized>(map: &$map<K, V>, key: &Q) -> bool { real!(map.contains_key(key)); map.get(key).is_some() }

            fn get_mut<'a, K: Key + Borrow<Q>, V, Q: Key + ?Sized>(map: &'a mut $map<K, V>, key: &Q) -> Option<&'a mut V> { real!(map.get_mut(key)); let at = find(state(map), key)?; Some(&mut item_mut(state_mut(map), at).1) }

            fn insert<K: Key, V>(map: &mut $map<K, V>, key: K, value: V) -> Option<V> { real!(map.insert(key, value)); if let Some(old) = map.get_mut(&key) { return Some(std::mem::replace(old, value)); } *map = make(state(map).join(one((key, value)))); None }

            fn remove<K: Key + Borrow<Q>, V, Q: Key + ?Sized>(map: &mut $map<K, V>, key: &Q) -> Option<V> { real!(map.remove(key)); let entries = state(map); let at = find(entries, key)?; *map = make(crate::vector::without(entries, at, at + 1)); Some(entries.at(at).1) }

            fn extend<K: Key, V, I: IntoIterator<Item = (K, V)>>(map: &mut $map<K, V>, entries: I) { real!(map.extend(entries)); for (key, value) in entries { map.insert(key, value); } }

            fn eq<K: Key, V: PartialEq>(a: &$map<K, V>, b: &$map<K, V>) -> bool { real!(PartialEq::eq(a, b)); require(is_compared::<V>()); for (key, value) in state(a) { if b.get(&key) != Some(&value) { return false; } } a.len() == b.len() }

            /// The test has no effects, so the order does not matter.
            fn retain<K: Key, V, F: FnMut(&K, &mut V) -> bool>(map: &mut $map<K, V>, mut test: F) {
                real!(map.retain(test));
                let mut kept = empty();
                for entry in state(map) {
                    let (passes, value) = quietly({
                        let mut value = copy(&entry.1);
                        (test(&entry.0, &mut value), value)
                    });
                    if passes {
                        kept = kept.join(one((entry.0, value)));
                    }
                }
                *map = make(kept);
            }

            fn entry<K: Key, V>(map: &mut $map<K, V>, key: K) -> of::Entry<'_, K, V> { real!(map.entry(key)); make((state_mut(map), key)) }

            fn or_insert_with<'a, K: Key, V, F: FnOnce() -> V>(entry: of::Entry<'a, K, V>, value: F) -> &'a mut V { real!(entry.or_insert_with(value)); let (entries, key) = state(&entry); let at = find_or_add(entries, key, value); &mut item_mut(entries, at).1 }

            fn or_insert<'a, K: Key, V>(entry: of::Entry<'a, K, V>, value: V) -> &'a mut V { real!(entry.or_insert(value)); entry.or_insert_with(|| value) }

            fn or_default<'a, K: Key, V: Default>(entry: of::Entry<'a, K, V>) -> &'a mut V { real!(entry.or_default()); entry.or_insert_with(V::default) }

            fn and_modify<'a, K: Key, V, F: FnOnce(&mut V)>(entry: of::Entry<'a, K, V>, change: F) -> of::Entry<'a, K, V> { real!(entry.and_modify(change)); let (entries, key) = state(&entry); if let Some(at) = find(*entries, &key) { change(&mut item_mut(entries, at).1); } entry }

            fn iter<K: Key, V>(map: &$map<K, V>) -> of::Iter<'_, K, V> { real!(map.iter()); cast($ordered(state(map))) }

            fn into_iter<K: Key, V>(map: $map<K, V>) -> of::IntoIter<K, V> { real!(map.into_iter()); cast(map.iter()) }

            fn reference_into_iter<K: Key, V>(map: &$map<K, V>) -> of::Iter<'_, K, V> { real!(IntoIterator::into_iter(map)); map.iter() }

            fn keys<K: Key, V>(map: &$map<K, V>) -> of::Keys<'_, K, V> { real!(map.keys()); cast(keys_of($ordered(state(map)))) }

            fn into_keys<K: Key, V>(map: $map<K, V>) -> of::IntoKeys<K, V> { real!(map.into_keys()); cast(map.keys()) }

            fn values<K: Key, V>(map: &$map<K, V>) -> of::Values<'_, K, V> { real!(map.values()); cast(values_of($ordered(state(map)))) }

            fn into_values<K: Key, V>(map: $map<K, V>) -> of::IntoValues<K, V> { real!(map.into_values()); cast(map.values()) }

        }
    };
}

/// What both kinds of map ask of a key. Bounds mean nothing to lowering.
pub trait Key: Ord + std::hash::Hash {}

maps!(btree_map, BTreeMap, crate::sort::sorted_entries);
maps!(hash_map, HashMap, crate::map::as_listed);

fn first_key_value<K: Key, V>(map: &BTreeMap<K, V>) -> Option<(&K, &V)> {
    real!(map.first_key_value());
    map.iter().next()
}

fn last_key_value<K: Key, V>(map: &BTreeMap<K, V>) -> Option<(&K, &V)> {
    real!(map.last_key_value());
    map.iter().next_back()
}

fn with_capacity<K, V>(count: usize) -> HashMap<K, V> {
    real!(HashMap::with_capacity(count));
    crate::vector::allocate(int(count));
    HashMap::new()
}

represent!(iterator ['a, K, V] btree::IterMut<'a, K, V> = (&'a mut List<(K, V)>, List<(K, Int)>));
represent!(iterator ['a, K, V] btree::ValuesMut<'a, K, V> = (btree::IterMut<'a, K, V>,));

fn iter_mut<K: Key, V>(map: &mut BTreeMap<K, V>) -> btree::IterMut<'_, K, V> {
    real!(map.iter_mut());
    let mut positions = empty();
    for (key, _) in state(map) {
        positions = positions.join(one((key, positions.len())));
    }
    make((state_mut(map), crate::sort::sorted_entries(positions)))
}

fn each_of_iter_mut<'a, K, V>(it: &mut btree::IterMut<'a, K, V>, emit: Emit<(&'a K, &'a mut V)>) {
    real!(each(it, emit));
    let (entries, positions) = state_mut(it);
    for (key, at) in *positions {
        *positions = positions.slice(1, positions.len());
        emit.give((refer(key), &mut item_mut(entries, at).1));
    }
}

fn values_mut<K: Key, V>(map: &mut BTreeMap<K, V>) -> btree::ValuesMut<'_, K, V> {
    real!(map.values_mut());
    make((map.iter_mut(),))
}

fn each_of_values_mut<'a, K, V>(it: &mut btree::ValuesMut<'a, K, V>, emit: Emit<&'a mut V>) {
    real!(each(it, emit));
    for (_, value) in &mut state_mut(it).0 {
        emit.give(value);
    }
}

fn pop_first<K: Key, V>(map: &mut BTreeMap<K, V>) -> Option<(K, V)> {
    real!(map.pop_first());
    let key = copy(map.first_key_value()?.0);
    map.remove(&key).map(|value| (key, value))
}

fn pop_last<K: Key, V>(map: &mut BTreeMap<K, V>) -> Option<(K, V)> {
    real!(map.pop_last());
    let key = copy(map.last_key_value()?.0);
    map.remove(&key).map(|value| (key, value))
}

represent!(iterator ['a, K, V] btree::Range<'a, K, V> = List<(&'a K, &'a V)>);

/// A range that is backward panics, unless the map has never had room for an entry.
fn entries_in<K: Key, V, R: RangeBounds<K>>(
    map: &BTreeMap<K, V>,
    part: R,
) -> btree::Range<'_, K, V> {
    real!(map.range::<K, R>(part));
    let (start, end, has_end) = crate::range::limits::<R, K>(part);
    if matches!((&start, &end), (Some(start), Some(end)) if *start > *end) {
        if map.is_empty() {
            unspecified("a backward range of an empty map", (start, end))
        } else {
            panic()
        }
    } else {
        let mut all = empty();
        for (key, value) in crate::sort::sorted_entries(state(map)) {
            let is_early = matches!(&start, Some(start) if key < *start);
            let is_late = matches!(&end, Some(end) if key > *end || key == *end && !has_end);
            if !is_early && !is_late {
                all = all.join(one((key, value)));
            }
        }
        cast(all)
    }
}

//! Runs an iterator over a hash table for a consumer whose outcome does not depend on the order.

use crate::intrinsics::*;
use std::iter::{Filter, FilterMap, Map, Once};

/// Its items in some order. Its closures must have no effects and no panics.
pub fn items<I: Iterator>(it: I) -> Once<I::Item> {
    require(is_list::<I>());
    cast(it)
}

fn of_map<I: Iterator, F: FnMut<(I::Item,)>>(it: Map<I, F>) -> Once<F::Output> {
    real!(items(it));
    let (inner, mut change) = state(&it);
    let mut all = empty();
    for item in items(inner) {
        all = all.join(one(quietly(change(item))));
    }
    make(all)
}

fn of_filter<I: Iterator, F: FnMut(&I::Item) -> bool>(it: Filter<I, F>) -> Once<I::Item> {
    real!(items(it));
    let (inner, test) = state(&it);
    cast(quietly(Vec::from_iter(items(inner).filter(test))))
}

fn of_filter_map<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(it: FilterMap<I, F>) -> Once<B> {
    real!(items(it));
    let (inner, change): (I, F) = cast(it);
    cast(quietly(Vec::from_iter(items(inner).filter_map(change))))
}

/// These two leave the iterator as it was. Lowering takes them where nothing can use it again.
fn any<I: Iterator, F: FnMut(I::Item) -> bool>(it: &mut I, test: F) -> bool {
    quietly(items(copy(it)).any(test))
}

fn all<I: Iterator, F: FnMut(I::Item) -> bool>(it: &mut I, test: F) -> bool {
    quietly(items(copy(it)).all(test))
}

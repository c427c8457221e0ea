//! How iterators run.
//!
//! The model of an iterator is an overload of `each`, which gives its items to the body of a `for`.
//! The body may leave at any item, so the iterator's state must be up to date before each. Most
//! sources are represented by the list of the items that they have left.

use crate::intrinsics::*;
use std::iter::{self, Empty, Once};

/// The list that stands for an iterator. That of a hash table is put in its real order first.
fn items_left<I: Iterator>(it: &mut I) -> &mut List<I::Item> {
    let rest: &mut List<I::Item> = cast(it);
    if is_hashed::<I>() {
        *rest = shuffled(*rest);
    }
    rest
}

/// The items as a hash table gives them.
fn shuffled<T>(items: List<T>) -> List<T> {
    if items.len() > 1 {
        unspecified("the order of a `HashMap` or `HashSet`", items)
    } else {
        items
    }
}

pub fn each<I: Iterator>(it: &mut I, emit: Emit<I::Item>) {
    if is_list::<I>() {
        let rest = items_left(it);
        for item in *rest {
            *rest = rest.slice(1, rest.len());
            emit.give(item);
        }
    } else {
        require(has_only_next::<I>());
        while let Some(item) = it.next() {
            emit.give(item);
        }
    }
}

pub fn each_back<I: Iterator>(it: &mut I, emit: Emit<I::Item>) {
    require(is_list::<I>());
    let rest = items_left(it);
    for item in rest.reversed() {
        *rest = rest.slice(0, rest.len() - 1);
        emit.give(item);
    }
}

fn each_of_reference<I: Iterator>(it: &mut &mut I, emit: Emit<I::Item>) {
    real!(each(it, emit));
    each::<I>(*it, emit)
}

fn into_iter<I: Iterator>(it: I) -> I {
    real!(IntoIterator::into_iter(it));
    require(is_iterator::<I>());
    it
}

fn by_ref<I: Iterator>(it: &mut I) -> &mut I {
    real!(it.by_ref());
    it
}

fn next<I: Iterator>(it: &mut I) -> Option<I::Item> {
    real!(Iterator::next(it));
    if is_list::<I>() {
        let rest = items_left(it);
        let (first, later) = rest.uncons()?;
        *rest = later;
        Some(first)
    } else {
        for item in it {
            return Some(item);
        }
        None
    }
}

fn next_of_reference<I: Iterator>(it: &mut &mut I) -> Option<I::Item> {
    real!(Iterator::next(it));
    I::next(*it)
}

fn next_back<I: DoubleEndedIterator>(it: &mut I) -> Option<I::Item> {
    real!(DoubleEndedIterator::next_back(it));
    for item in it.rev() {
        return Some(item);
    }
    None
}

fn each_back_of_reference<I: Iterator>(it: &mut &mut I, emit: Emit<I::Item>) {
    real!(each_back(it, emit));
    each_back::<I>(*it, emit)
}

/// For a model that may run the iterator's closures for other items than the real function does.
pub fn require_no_effects<I: Iterator>(it: &I) {
    require_quiet(for _ in copy(it) {});
}

/// One of the user's iterators says its length itself, and may be wrong.
fn len<I: ExactSizeIterator + Clone>(it: &I) -> usize {
    real!(ExactSizeIterator::len(it));
    require(!has_users_iterator::<I>());
    quietly(copy(it).count())
}

represent!(iterator [T] Once<T> = List<T>);
represent!(iterator [T] Empty<T> = List<T>);
represent!(iterator [T: Clone] iter::Repeat<T> = (T,));
represent!(iterator [T: Clone] iter::RepeatN<T> = List<T>);

fn once<T>(item: T) -> Once<T> {
    real!(iter::once(item));
    make(one(item))
}

fn none<T>() -> Empty<T> {
    real!(iter::empty());
    make(empty())
}

fn repeat<T: Clone>(item: T) -> iter::Repeat<T> {
    real!(iter::repeat(item));
    make((item,))
}

fn repeat_n<T: Clone>(item: T, count: usize) -> iter::RepeatN<T> {
    real!(iter::repeat_n(item, count));
    require(is_copied::<T>());
    make(repeated(item, int(count)))
}

fn each_of_repeat<T: Clone>(it: &mut iter::Repeat<T>, emit: Emit<T>) {
    real!(each(it, emit));
    loop {
        emit.give(state(it).0.clone());
    }
}

// The iterator as it was at first, and as it is.
represent!(iterator [I: Iterator + Clone] iter::Cycle<I> = (I, I));

fn cycle<I: Iterator + Clone>(it: I) -> iter::Cycle<I> {
    real!(it.cycle());
    require(is_copied::<I>());
    require_no_effects(&it);
    make((copy(&it), it))
}

fn next_of_cycle<I: Iterator + Clone>(it: &mut iter::Cycle<I>) -> Option<I::Item> {
    real!(it.next());
    let (whole, rest) = state_mut(it);
    if let Some(item) = rest.next() {
        return Some(item);
    }
    *rest = copy(whole);
    rest.next()
}

fn each_of_cycle<I: Iterator + Clone>(it: &mut iter::Cycle<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    while let Some(item) = next_of_cycle(it) {
        emit.give(item);
    }
}

fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> iter::Zip<A::IntoIter, B::IntoIter> {
    real!(iter::zip(a, b));
    a.into_iter().zip(b)
}

represent!(iterator [T, F] iter::Successors<T, F> = (Option<T>, F) => T);

fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, next: F) -> iter::Successors<T, F> {
    real!(iter::successors(first, next));
    make((first, next))
}

/// It computes each item's successor before it gives the item.
fn each_of_successors<T, F: FnMut(&T) -> Option<T>>(
    it: &mut iter::Successors<T, F>,
    emit: Emit<T>,
) {
    real!(each(it, emit));
    let (coming, next) = state_mut(it);
    while let Some(item) = coming.take() {
        *coming = next(&item);
        emit.give(item);
    }
}

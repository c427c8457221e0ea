//! The iterators that are made from others.

use crate::intrinsics::*;
use crate::iterator::{each, each_back, require_no_effects};
use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, Flatten, Map, Once};
use std::iter::{MapWhile, Scan};
use std::iter::{Peekable, Rev, Skip, SkipWhile, Step, StepBy, Take, TakeWhile, Zip};
use std::ops::{Deref, RangeFrom};

represent!(iterator [I: Iterator, F: FnMut<(I::Item,)>] Map<I, F> = (I, F));
represent!(iterator [I: Iterator, F: FnMut(&I::Item) -> bool] Filter<I, F> = (I, F));
represent!(iterator [I: Iterator, F: FnMut<(I::Item,), Output: IntoIterator>] FilterMap<I, F> = (I, F) => <F::Output as IntoIterator>::Item);
represent!(iterator [I: Iterator<Item: Deref<Target: Sized>>] Cloned<I> = I => <I::Item as Deref>::Target);
represent!(iterator [I: Iterator<Item: Deref<Target: Sized>>] Copied<I> = I => <I::Item as Deref>::Target);
represent!(iterator [I: Iterator] Enumerate<I> = (I, Int));
represent!(iterator [I: DoubleEndedIterator] Rev<I> = (I,));
// In these three, the last number is `ENDED` once an iterator that may resume has given `None`.
represent!(iterator [I: Iterator] Take<I> = (I, Int));
represent!(iterator [I: Iterator] Skip<I> = (I, Int));
// The step, and how many items are to be passed before the next that counts.
represent!(iterator [I: Iterator] StepBy<I> = (I, Int, Int));
// The flag says that the test has failed.
represent!(iterator [I: Iterator, F: FnMut(&I::Item) -> bool] TakeWhile<I, F> = (I, F, bool));
represent!(iterator [I: Iterator, F: FnMut(&I::Item) -> bool] SkipWhile<I, F> = (I, F, bool));
represent!(iterator [A: Iterator, B: Iterator] Zip<A, B> = (A, B));
// The flag says that the first has ended.
represent!(iterator [A: Iterator, B: Iterator<Item = A::Item>] Chain<A, B> = (A, B, bool));
represent!(iterator [I: Iterator] Peekable<I> = (I, Option<Option<I::Item>>));
// The list has what is left of the latest inner iterator, and the flag says that the outer has ended.
represent!(iterator [I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, U, F> = (I, F, List<U::Item>, bool));
represent!(iterator [I: Iterator<Item: IntoIterator>] Flatten<I> = (I, List<<I::Item as IntoIterator>::Item>, bool));

const ENDED: Int = -1;

/// What such an adapter does next depends on the method that met the `None`.
fn stop_after_the_end<I: Iterator>(inner: &mut I, left: Int) {
    if may_resume::<I>() && left == ENDED {
        unspecified("an adapter that is used again after it has ended", inner)
    }
}

fn map<I: Iterator, B, F: FnMut(I::Item) -> B>(it: I, change: F) -> Map<I, F> {
    real!(it.map(change));
    make((it, change))
}

fn each_of_map<I: Iterator, F: FnMut<(I::Item,)>>(it: &mut Map<I, F>, emit: Emit<F::Output>) {
    real!(each(it, emit));
    let (inner, change) = state_mut(it);
    for item in inner {
        emit.give(change(item));
    }
}

fn each_back_of_map<I: DoubleEndedIterator, F: FnMut<(I::Item,)>>(
    it: &mut Map<I, F>,
    emit: Emit<F::Output>,
) {
    real!(each_back(it, emit));
    let (inner, change) = state_mut(it);
    for item in inner.rev() {
        emit.give(change(item));
    }
}

fn filter<I: Iterator, F: FnMut(&I::Item) -> bool>(it: I, test: F) -> Filter<I, F> {
    real!(it.filter(test));
    make((it, test))
}

fn each_of_filter<I: Iterator, F: FnMut(&I::Item) -> bool>(
    it: &mut Filter<I, F>,
    emit: Emit<I::Item>,
) {
    real!(each(it, emit));
    let (inner, test) = state_mut(it);
    for item in inner {
        if test(&item) {
            emit.give(item);
        }
    }
}

fn each_back_of_filter<I: DoubleEndedIterator, F: FnMut(&I::Item) -> bool>(
    it: &mut Filter<I, F>,
    emit: Emit<I::Item>,
) {
    real!(each_back(it, emit));
    let (inner, test) = state_mut(it);
    for item in inner.rev() {
        if test(&item) {
            emit.give(item);
        }
    }
}

fn filter_map<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(it: I, change: F) -> FilterMap<I, F> {
    real!(it.filter_map(change));
    cast((it, change))
}

fn each_of_filter_map<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(
    it: &mut FilterMap<I, F>,
    emit: Emit<B>,
) {
    real!(each(it, emit));
    let (inner, change): &mut (I, F) = cast(it);
    for item in inner {
        if let Some(changed) = change(item) {
            emit.give(changed);
        }
    }
}

fn cloned<'a, T: Clone + 'a, I: Iterator<Item = &'a T>>(it: I) -> Cloned<I> {
    real!(it.cloned());
    require(is_copied::<T>());
    cast(it)
}

fn copied<'a, T: Copy + 'a, I: Iterator<Item = &'a T>>(it: I) -> Copied<I> {
    real!(it.copied());
    cast(it)
}

fn each_of_cloned<'a, T: Clone + 'a, I: Iterator<Item = &'a T>>(it: &mut Cloned<I>, emit: Emit<T>) {
    real!(each(it, emit));
    each::<I>(cast(it), cast(emit))
}

fn each_of_copied<'a, T: Copy + 'a, I: Iterator<Item = &'a T>>(it: &mut Copied<I>, emit: Emit<T>) {
    real!(each(it, emit));
    each::<I>(cast(it), cast(emit))
}

fn enumerate<I: Iterator>(it: I) -> Enumerate<I> {
    real!(it.enumerate());
    make((it, 0))
}

fn each_of_enumerate<I: Iterator>(it: &mut Enumerate<I>, emit: Emit<(usize, I::Item)>) {
    real!(each(it, emit));
    let (inner, count) = state_mut(it);
    for item in inner {
        let index = *count;
        *count += 1;
        emit.give((narrow(index), item));
    }
}

fn each_back_of_enumerate<I: DoubleEndedIterator + ExactSizeIterator>(
    it: &mut Enumerate<I>,
    emit: Emit<(usize, I::Item)>,
) {
    real!(each_back(it, emit));
    let (inner, count) = state_mut(it);
    let mut index = *count + int(I::len(inner));
    for item in inner.rev() {
        index -= 1;
        emit.give((narrow(index), item));
    }
}

fn rev<I: DoubleEndedIterator>(it: I) -> Rev<I> {
    real!(it.rev());
    make((it,))
}

fn each_of_rev<I: DoubleEndedIterator>(it: &mut Rev<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    each_back(&mut state_mut(it).0, emit)
}

fn each_back_of_rev<I: DoubleEndedIterator>(it: &mut Rev<I>, emit: Emit<I::Item>) {
    real!(each_back(it, emit));
    each(&mut state_mut(it).0, emit)
}

fn take<I: Iterator>(it: I, count: usize) -> Take<I> {
    real!(it.take(count));
    make((it, int(count)))
}

fn each_of_take<I: Iterator>(it: &mut Take<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    let (inner, left) = state_mut(it);
    stop_after_the_end(inner, *left);
    if *left > 0 {
        for item in inner {
            *left -= 1;
            emit.give(item);
            if *left == 0 {
                break;
            }
        }
        if may_resume::<I>() && *left > 0 {
            *left = ENDED;
        }
    }
}

fn skip<I: Iterator>(it: I, count: usize) -> Skip<I> {
    real!(it.skip(count));
    require(!borrows_a_range::<I>());
    if !is_in_order::<I>() {
        require_no_effects(&it);
    }
    make((it, int(count)))
}

fn each_of_skip<I: Iterator>(it: &mut Skip<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    let (inner, left) = state_mut(it);
    stop_after_the_end(inner, *left);
    for item in inner {
        if *left > 0 {
            *left -= 1;
        } else {
            emit.give(item);
        }
    }
    if may_resume::<I>() && *left > 0 {
        *left = ENDED;
    }
}

fn step_by<I: Iterator>(it: I, step: usize) -> StepBy<I> {
    real!(it.step_by(step));
    require(!borrows_a_range::<I>());
    if !is_in_order::<I>() {
        require_no_effects(&it);
    }
    crate::range::require_that(step > 0);
    make((it, int(step), 0))
}

fn each_of_step_by<I: Iterator>(it: &mut StepBy<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    let (inner, step, left) = state_mut(it);
    stop_after_the_end(inner, *left);
    for item in inner {
        if *left > 0 {
            *left -= 1;
        } else {
            *left = *step - 1;
            emit.give(item);
        }
    }
    if may_resume::<I>() {
        *left = ENDED;
    }
}

fn take_while<I: Iterator, F: FnMut(&I::Item) -> bool>(it: I, test: F) -> TakeWhile<I, F> {
    real!(it.take_while(test));
    make((it, test, false))
}

fn each_of_take_while<I: Iterator, F: FnMut(&I::Item) -> bool>(
    it: &mut TakeWhile<I, F>,
    emit: Emit<I::Item>,
) {
    real!(each(it, emit));
    let (inner, test, has_failed) = state_mut(it);
    if !*has_failed {
        for item in inner {
            if !test(&item) {
                *has_failed = true;
                break;
            }
            emit.give(item);
        }
    }
}

fn skip_while<I: Iterator, F: FnMut(&I::Item) -> bool>(it: I, test: F) -> SkipWhile<I, F> {
    real!(it.skip_while(test));
    make((it, test, false))
}

fn each_of_skip_while<I: Iterator, F: FnMut(&I::Item) -> bool>(
    it: &mut SkipWhile<I, F>,
    emit: Emit<I::Item>,
) {
    real!(each(it, emit));
    let (inner, test, has_failed) = state_mut(it);
    for item in inner {
        if *has_failed || !test(&item) {
            *has_failed = true;
            emit.give(item);
        }
    }
}

/// Whether the first iterator is asked for an item once the second has ended depends on its type.
fn zip<A: Iterator, B: IntoIterator>(it: A, other: B) -> Zip<A, B::IntoIter> {
    real!(it.zip(other));
    if !is_in_order::<A>() || !is_asked_once_more::<A>() {
        require_no_effects(&it);
    }
    make((it, other.into_iter()))
}

fn zip_numbers<T: Step, B: IntoIterator>(
    it: RangeFrom<T>,
    other: B,
) -> Zip<RangeFrom<T>, B::IntoIter> {
    real!(it.zip(other));
    make((it, other.into_iter()))
}

/// Only the type's last value can tell whether the range is asked for one more.
fn each_of_numbered<T: Step + Copy, B: Iterator>(
    it: &mut Zip<RangeFrom<T>, B>,
    emit: Emit<(T, B::Item)>,
) {
    real!(each(it, emit));
    let (numbers, items) = state_mut(it);
    stop_at_the_last(numbers.start);
    for item in items {
        let number = numbers.start;
        numbers.start = narrow(int(number) + 1);
        emit.give((number, item));
        stop_at_the_last(numbers.start);
    }
}

fn stop_at_the_last<T: Copy>(number: T) {
    if int(number) == most::<T>() {
        unspecified("a `zip` with a range that reaches its type's end", number)
    }
}

fn each_of_zip<A: Iterator, B: Iterator>(it: &mut Zip<A, B>, emit: Emit<(A::Item, B::Item)>) {
    real!(each(it, emit));
    let (first, second) = state_mut(it);
    for item in first {
        let Some(other) = second.next() else { break };
        emit.give((item, other));
    }
}

fn chain<A: Iterator, B: IntoIterator<Item = A::Item>>(it: A, later: B) -> Chain<A, B::IntoIter> {
    real!(it.chain(later));
    make((it, later.into_iter(), false))
}

fn each_of_chain<A: Iterator, B: Iterator<Item = A::Item>>(
    it: &mut Chain<A, B>,
    emit: Emit<A::Item>,
) {
    real!(each(it, emit));
    let (first, second, has_ended) = state_mut(it);
    if !*has_ended {
        each(first, emit);
        *has_ended = true;
    }
    each(second, emit);
}

fn peekable<I: Iterator>(it: I) -> Peekable<I> {
    real!(it.peekable());
    make((it, None))
}

fn each_of_peekable<I: Iterator>(it: &mut Peekable<I>, emit: Emit<I::Item>) {
    real!(each(it, emit));
    let (inner, peeked) = state_mut(it);
    match peeked.take() {
        Some(Some(item)) => emit.give(item),
        Some(None) => return,
        None => {}
    }
    each(inner, emit);
}

fn next_of_peekable<I: Iterator>(it: &mut Peekable<I>) -> Option<I::Item> {
    real!(it.next());
    let (inner, peeked) = state_mut(it);
    peeked.take().unwrap_or_else(|| inner.next())
}

fn peek<I: Iterator>(it: &mut Peekable<I>) -> Option<&I::Item> {
    real!(it.peek());
    let item = it.next();
    state_mut(it).1 = Some(copy(&item));
    cast(item)
}

fn next_if<I: Iterator, F: FnOnce(&I::Item) -> bool>(
    it: &mut Peekable<I>,
    test: F,
) -> Option<I::Item> {
    real!(it.next_if(test));
    if it.peek().is_some_and(test) {
        it.next()
    } else {
        None
    }
}

fn flat_map<I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U>(
    it: I,
    change: F,
) -> FlatMap<I, U, F> {
    real!(it.flat_map(change));
    make((it, change, empty(), false))
}

fn each_of_flat_map<I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U>(
    it: &mut FlatMap<I, U, F>,
    emit: Emit<U::Item>,
) {
    real!(each(it, emit));
    let (inner, change, rest, has_ended) = state_mut(it);
    each_inside(inner.map(change), rest, has_ended, emit)
}

fn flatten<I: Iterator<Item: IntoIterator>>(it: I) -> Flatten<I> {
    real!(it.flatten());
    make((it, empty(), false))
}

fn each_of_flatten<I: Iterator<Item: IntoIterator>>(
    it: &mut Flatten<I>,
    emit: Emit<<I::Item as IntoIterator>::Item>,
) {
    real!(each(it, emit));
    let (inner, rest, has_ended) = state_mut(it);
    each_inside(inner, rest, has_ended, emit)
}

/// Each inner iterator runs ahead, which is the same only if it has no effects.
fn each_inside<I: Iterator<Item: IntoIterator<Item = T>>, T>(
    outer: I,
    rest: &mut List<T>,
    has_ended: &mut bool,
    emit: Emit<T>,
) {
    if may_resume::<I>() && *has_ended {
        return;
    }
    each::<Once<T>>(cast(&mut *rest), emit);
    for inner in outer {
        *rest = quietly(crate::consumer::listed(inner));
        each::<Once<T>>(cast(&mut *rest), emit);
    }
    if may_resume::<I>() {
        *has_ended = true;
    }
}

represent!(iterator [I: Iterator, F: FnMut<(I::Item,), Output: IntoIterator>] MapWhile<I, F> = (I, F) => <F::Output as IntoIterator>::Item);
represent!(iterator [I: Iterator, S: 'static, F: FnMut<(&'static mut S, I::Item), Output: IntoIterator>] Scan<I, S, F> = (I, S, F) => <F::Output as IntoIterator>::Item);

fn map_while<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(it: I, change: F) -> MapWhile<I, F> {
    real!(it.map_while(change));
    cast((it, change))
}

fn each_of_map_while<I: Iterator, B, F: FnMut(I::Item) -> Option<B>>(
    it: &mut MapWhile<I, F>,
    emit: Emit<B>,
) {
    real!(each(it, emit));
    let (inner, change): &mut (I, F) = cast(it);
    for item in inner {
        let Some(changed) = change(item) else { break };
        emit.give(changed);
    }
}

fn scan<I: Iterator, S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(
    it: I,
    start: S,
    step: F,
) -> Scan<I, S, F> {
    real!(it.scan(start, step));
    cast((it, start, step))
}

fn each_of_scan<I: Iterator, S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(
    it: &mut Scan<I, S, F>,
    emit: Emit<B>,
) {
    real!(each(it, emit));
    let (inner, total, step): &mut (I, S, F) = cast(it);
    for item in inner {
        let Some(changed) = step(total, item) else {
            break;
        };
        emit.give(changed);
    }
}

fn next_if_eq<I: Iterator<Item: PartialEq<T>>, T: ?Sized>(
    it: &mut Peekable<I>,
    wanted: &T,
) -> Option<I::Item> {
    real!(it.next_if_eq(wanted));
    it.next_if(|item| *item == *wanted)
}

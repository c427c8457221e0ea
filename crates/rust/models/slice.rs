//! Slices and arrays.

use crate::intrinsics::*;
use crate::iterator::{each, each_back};
use crate::range::{checked_ends, ends, require_that};
use std::ops::{Index, IndexMut};
use std::slice::{self, SliceIndex};

impl<T> Represented for [T] {
    type State = List<T>;
}

impl<T, const N: usize> Represented for [T; N] {
    type State = List<T>;
}

represent!(iterator ['a, T] slice::Iter<'a, T> = List<&'a T>);
represent!(iterator [T, const N: usize] std::array::IntoIter<T, N> = List<T>);
represent!(iterator ['a, T] slice::Windows<'a, T> = List<&'a [T]>);
represent!(iterator ['a, T] slice::Chunks<'a, T> = List<&'a [T]>);
represent!(iterator ['a, T, F: FnMut(&T) -> bool] slice::Split<'a, T, F> = List<&'a [T]>);
// The list, and the ends of the part that is left.
represent!(iterator ['a, T] slice::IterMut<'a, T> = (&'a mut List<T>, Int, Int));

fn len<T>(items: &[T]) -> usize {
    real!(items.len());
    narrow(state(items).len())
}

fn is_empty<T>(items: &[T]) -> bool {
    real!(items.is_empty());
    state(items).len() == 0
}

fn iter<T>(items: &[T]) -> slice::Iter<'_, T> {
    real!(items.iter());
    cast(items)
}

fn into_iter<T>(items: &[T]) -> slice::Iter<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter()
}

fn array_into_iter<T, const N: usize>(items: [T; N]) -> std::array::IntoIter<T, N> {
    real!(IntoIterator::into_iter(items));
    cast(items)
}

fn array_reference_into_iter<T, const N: usize>(items: &[T; N]) -> slice::Iter<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter()
}

fn iter_mut<T>(items: &mut [T]) -> slice::IterMut<'_, T> {
    real!(items.iter_mut());
    make((state_mut(items), 0, state(items).len()))
}

fn mutable_into_iter<T>(items: &mut [T]) -> slice::IterMut<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter_mut()
}

fn mutable_array_into_iter<T, const N: usize>(items: &mut [T; N]) -> slice::IterMut<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter_mut()
}

fn each_of_iter_mut<'a, T>(it: &mut slice::IterMut<'a, T>, emit: Emit<&'a mut T>) {
    real!(each(it, emit));
    let (items, start, end) = state_mut(it);
    for at in range(*start, *end) {
        *start = at + 1;
        emit.give(item_mut(items, at));
    }
}

fn each_back_of_iter_mut<'a, T>(it: &mut slice::IterMut<'a, T>, emit: Emit<&'a mut T>) {
    real!(each_back(it, emit));
    let (items, start, end) = state_mut(it);
    for at in range(*start, *end).reversed() {
        *end = at;
        emit.give(item_mut(items, at));
    }
}

fn index<T>(items: &[T], at: usize) -> &T {
    real!(Index::index(items, at));
    &items[at]
}

fn index_range<T, R: SliceIndex<[T], Output = [T]>>(items: &[T], part: R) -> &[T] {
    real!(Index::index(items, part));
    let (start, end) = checked_ends(part, state(items).len());
    cast(state(items).slice(start, end))
}

fn index_mut<T>(items: &mut [T], at: usize) -> &mut T {
    real!(IndexMut::index_mut(items, at));
    &mut items[at]
}

fn index_range_mut<T, R: SliceIndex<[T], Output = [T]>>(items: &mut [T], part: R) -> &mut [T] {
    real!(IndexMut::index_mut(items, part));
    let (start, end) = checked_ends(part, state(items).len());
    window_mut(state_mut(items), start, end)
}

fn array_index<T, R, O: ?Sized, const N: usize>(items: &[T; N], part: R) -> &O
where
    [T]: Index<R, Output = O>,
{
    real!(Index::index(items, part));
    <[T]>::index(items, part)
}

fn array_index_mut<T, R, O: ?Sized, const N: usize>(items: &mut [T; N], part: R) -> &mut O
where
    [T]: IndexMut<R, Output = O>,
{
    real!(IndexMut::index_mut(items, part));
    <[T]>::index_mut(items, part)
}

fn get<T>(items: &[T], at: usize) -> Option<&T> {
    real!(items.get(at));
    if at < items.len() {
        Some(refer(state(items).at(int(at))))
    } else {
        None
    }
}

fn get_range<T, R: SliceIndex<[T], Output = [T]>>(items: &[T], part: R) -> Option<&[T]> {
    real!(items.get(part));
    let items = state(items);
    let (start, end) = ends(part, items.len());
    if start <= end && end <= items.len() {
        Some(cast(items.slice(start, end)))
    } else {
        None
    }
}

fn get_mut<T>(items: &mut [T], at: usize) -> Option<&mut T> {
    real!(items.get_mut(at));
    if at < items.len() {
        Some(item_mut(state_mut(items), int(at)))
    } else {
        None
    }
}

fn first<T>(items: &[T]) -> Option<&T> {
    real!(items.first());
    items.get(0)
}

fn first_mut<T>(items: &mut [T]) -> Option<&mut T> {
    real!(items.first_mut());
    items.get_mut(0)
}

fn last<T>(items: &[T]) -> Option<&T> {
    real!(items.last());
    if let [.., last] = items {
        Some(last)
    } else {
        None
    }
}

fn last_mut<T>(items: &mut [T]) -> Option<&mut T> {
    real!(items.last_mut());
    let last = state(items).len() - 1;
    if last >= 0 {
        Some(item_mut(state_mut(items), last))
    } else {
        None
    }
}

fn split_first<T>(items: &[T]) -> Option<(&T, &[T])> {
    real!(items.split_first());
    if let [first, later @ ..] = items {
        Some((first, later))
    } else {
        None
    }
}

fn split_last<T>(items: &[T]) -> Option<(&T, &[T])> {
    real!(items.split_last());
    if let [earlier @ .., last] = items {
        Some((last, earlier))
    } else {
        None
    }
}

fn split_at<T>(items: &[T], at: usize) -> (&[T], &[T]) {
    real!(items.split_at(at));
    (&items[..at], &items[at..])
}

fn contains<T: PartialEq>(items: &[T], wanted: &T) -> bool {
    real!(items.contains(wanted));
    for item in items {
        if *item == *wanted {
            return true;
        }
    }
    false
}

pub fn begins<T>(items: List<T>, start: List<T>) -> bool {
    start.len() <= items.len() && equal(&items.slice(0, start.len()), &start)
}

pub fn finishes<T>(items: List<T>, end: List<T>) -> bool {
    end.len() <= items.len() && equal(&items.slice(items.len() - end.len(), items.len()), &end)
}

fn starts_with<T: PartialEq>(items: &[T], start: &[T]) -> bool {
    real!(items.starts_with(start));
    require(is_compared::<T>());
    begins(state(items), state(start))
}

fn ends_with<T: PartialEq>(items: &[T], end: &[T]) -> bool {
    real!(items.ends_with(end));
    require(is_compared::<T>());
    finishes(state(items), state(end))
}

fn to_vec<T: Clone>(items: &[T]) -> Vec<T> {
    real!(items.to_vec());
    if is_copied::<T>() {
        cast(items)
    } else {
        items.iter().map(T::clone).collect()
    }
}

fn array_as_slice<T, const N: usize>(items: &[T; N]) -> &[T] {
    real!(items.as_slice());
    items
}

fn array_map<T, U, F: FnMut(T) -> U, const N: usize>(items: [T; N], change: F) -> [U; N] {
    real!(items.map(change));
    make(crate::consumer::listed(items.into_iter().map(change)))
}

fn array_from_fn<T, F: FnMut(usize) -> T, const N: usize>(item: F) -> [T; N] {
    real!(std::array::from_fn(item));
    make(crate::consumer::listed((0..narrow(size::<N>())).map(item)))
}

fn swap<T>(items: &mut [T], a: usize, b: usize) {
    real!(items.swap(a, b));
    let (first, second) = (copy(&items[a]), copy(&items[b]));
    items[a] = second;
    items[b] = first;
}

fn reverse<T>(items: &mut [T]) {
    real!(items.reverse());
    *state_mut(items) = state(items).reversed();
}

fn fill<T: Clone>(items: &mut [T], value: T) {
    real!(items.fill(value));
    require(is_copied::<T>());
    *state_mut(items) = repeated(value, state(items).len());
}

fn copy_from_slice<T: Copy>(items: &mut [T], source: &[T]) {
    real!(items.copy_from_slice(source));
    require_that(items.len() == source.len());
    *state_mut(items) = state(source);
}

fn rotate_left<T>(items: &mut [T], count: usize) {
    real!(items.rotate_left(count));
    let (front, back) = items.split_at(count);
    *state_mut(items) = state(back).join(state(front));
}

fn rotate_right<T>(items: &mut [T], count: usize) {
    real!(items.rotate_right(count));
    require_that(count <= items.len());
    items.rotate_left(items.len() - count);
}

fn windows<T>(items: &[T], size: usize) -> slice::Windows<'_, T> {
    real!(items.windows(size));
    require_that(size > 0);
    let (items, size) = (state(items), int(size));
    let mut all = empty();
    for at in range(0, items.len() + 1 - size) {
        all = all.join(one(items.slice(at, at + size)));
    }
    cast(all)
}

fn chunks<T>(items: &[T], size: usize) -> slice::Chunks<'_, T> {
    real!(items.chunks(size));
    require_that(size > 0);
    let (items, size) = (state(items), int(size));
    let mut all = empty();
    for at in range(0, floor_divide(items.len() + size - 1, size)) {
        all = all.join(one(
            items.slice(at * size, smaller(at * size + size, items.len()))
        ));
    }
    cast(all)
}

fn split<T, F: FnMut(&T) -> bool>(items: &[T], mut test: F) -> slice::Split<'_, T, F> {
    real!(items.split(test));
    let (mut all, mut part) = (empty(), empty());
    for item in state(items) {
        if quietly(test(&item)) {
            all = all.join(one(part));
            part = empty();
        } else {
            part = part.join(one(item));
        }
    }
    cast(all.join(one(part)))
}

fn is_ascii(bytes: &[u8]) -> bool {
    real!(bytes.is_ascii());
    bytes.iter().all(u8::is_ascii)
}

fn concat<P, T: ?Sized, O>(parts: &[P]) -> O
where
    [P]: std::slice::Concat<T, Output = O>,
{
    real!(parts.concat());
    require(is_list::<P>() && is_copied::<P>());
    joined(parts, nothing())
}

fn join<P>(parts: &[P], separator: &str) -> String
where
    [P]: for<'s> std::slice::Join<&'s str, Output = String>,
{
    real!(parts.join(separator));
    require(is_list::<P>());
    joined(parts, cast(separator))
}

fn joined<P, O>(parts: &[P], separator: O) -> O {
    refuse()
}

fn joined_text<P>(parts: &[P], separator: String) -> String {
    real!(joined(parts, separator));
    make(with_separator(cast(parts), state(&separator)))
}

fn joined_items<P, T>(parts: &[P], separator: Vec<T>) -> Vec<T> {
    real!(joined(parts, separator));
    make(with_separator(cast(parts), state(&separator)))
}

pub fn with_separator<T>(parts: List<List<T>>, separator: List<T>) -> List<T> {
    let (mut all, mut is_first) = (empty(), true);
    for part in parts {
        all = if is_first {
            part
        } else {
            all.join(separator).join(part)
        };
        is_first = false;
    }
    all
}

represent!(iterator ['a, T] slice::ChunksExact<'a, T> = (List<&'a [T]>, &'a [T]));

fn chunks_exact<T>(items: &[T], size: usize) -> slice::ChunksExact<'_, T> {
    real!(items.chunks_exact(size));
    require_that(size > 0);
    let (whole, rest) = items.split_at(items.len() - items.len() % size);
    cast((whole.chunks(size), rest))
}

fn each_of_chunks_exact<'a, T>(it: &mut slice::ChunksExact<'a, T>, emit: Emit<&'a [T]>) {
    real!(each(it, emit));
    each::<slice::Chunks<'a, T>>(cast(&mut state_mut(it).0), emit)
}

fn remainder<'a, T>(it: &slice::ChunksExact<'a, T>) -> &'a [T] {
    real!(it.remainder());
    state(it).1
}

fn strip_prefix<'a, T: PartialEq, P: core::slice::SlicePattern<Item = T> + ?Sized>(
    items: &'a [T],
    start: &P,
) -> Option<&'a [T]> {
    real!(items.strip_prefix(start));
    let start: &[T] = cast(start);
    items.starts_with(start).then(|| &items[start.len()..])
}

fn strip_suffix<'a, T: PartialEq, P: core::slice::SlicePattern<Item = T> + ?Sized>(
    items: &'a [T],
    end: &P,
) -> Option<&'a [T]> {
    real!(items.strip_suffix(end));
    let end: &[T] = cast(end);
    items
        .ends_with(end)
        .then(|| &items[..items.len() - end.len()])
}

fn eq_ignore_ascii_case(a: &[u8], b: &[u8]) -> bool {
    real!(a.eq_ignore_ascii_case(b));
    a.to_ascii_lowercase() == b.to_ascii_lowercase()
}

fn to_ascii_lowercase(bytes: &[u8]) -> Vec<u8> {
    real!(bytes.to_ascii_lowercase());
    bytes.iter().map(u8::to_ascii_lowercase).collect()
}

fn to_ascii_uppercase(bytes: &[u8]) -> Vec<u8> {
    real!(bytes.to_ascii_uppercase());
    bytes.iter().map(u8::to_ascii_uppercase).collect()
}

//! `Vec` and `VecDeque`.

use crate::consumer::listed;
use crate::intrinsics::*;
use crate::range::{checked_ends, require_that};
use std::collections::{VecDeque, vec_deque};
use std::ops::{Index, IndexMut, RangeBounds};
use std::{slice, vec};

impl<T> Represented for Vec<T> {
    type State = List<T>;
}

impl<T> Represented for VecDeque<T> {
    type State = List<T>;
}

represent!(iterator [T] vec::IntoIter<T> = List<T>);
represent!(iterator ['a, T] vec::Drain<'a, T> = List<T>);
represent!(iterator [T] vec_deque::IntoIter<T> = List<T>);
represent!(iterator ['a, T] vec_deque::Iter<'a, T> = List<&'a T>);
represent!(iterator ['a, T] vec_deque::IterMut<'a, T> = (&'a mut List<T>, Int, Int));

/// Memory is not modelled. But a count that no machine has the memory for must not pass unseen.
pub fn allocate(count: Int) {
    if count > 1 << 44 {
        unspecified("an allocation that is too large", count)
    }
}

fn new<T>() -> Vec<T> {
    real!(Vec::new());
    make(empty())
}

fn with_capacity<T>(count: usize) -> Vec<T> {
    real!(Vec::with_capacity(count));
    allocate(int(count));
    Vec::new()
}

fn reserve<T>(items: &mut Vec<T>, count: usize) {
    real!(items.reserve(count));
    allocate(int(count));
}

fn filled<T: Clone>(item: T, count: usize) -> Vec<T> {
    real!(vec![item; count]);
    require(is_copied::<T>());
    allocate(int(count));
    make(repeated(item, int(count)))
}

fn len<T>(items: &Vec<T>) -> usize {
    real!(items.len());
    narrow(state(items).len())
}

fn is_empty<T>(items: &Vec<T>) -> bool {
    real!(items.is_empty());
    state(items).len() == 0
}

fn as_slice<T>(items: &Vec<T>) -> &[T] {
    real!(items.as_slice());
    items
}

fn as_mut_slice<T>(items: &mut Vec<T>) -> &mut [T] {
    real!(items.as_mut_slice());
    items
}

fn index<T, R: slice::SliceIndex<[T], Output = O>, O: ?Sized>(items: &Vec<T>, part: R) -> &O {
    real!(Index::index(items, part));
    <[T]>::index(items, part)
}

fn index_mut<T, R: slice::SliceIndex<[T], Output = O>, O: ?Sized>(
    items: &mut Vec<T>,
    part: R,
) -> &mut O {
    real!(IndexMut::index_mut(items, part));
    <[T]>::index_mut(items, part)
}

fn into_iter<T>(items: Vec<T>) -> vec::IntoIter<T> {
    real!(items.into_iter());
    cast(items)
}

fn reference_into_iter<T>(items: &Vec<T>) -> slice::Iter<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter()
}

fn mutable_into_iter<T>(items: &mut Vec<T>) -> slice::IterMut<'_, T> {
    real!(IntoIterator::into_iter(items));
    items.iter_mut()
}

fn push<T>(items: &mut Vec<T>, item: T) {
    real!(items.push(item));
    *items = make(state(items).join(one(item)));
}

fn pop<T>(items: &mut Vec<T>) -> Option<T> {
    real!(items.pop());
    let (last, earlier) = items.split_last()?;
    let last = copy(last);
    *items = cast(earlier);
    Some(last)
}

fn clear<T>(items: &mut Vec<T>) {
    real!(items.clear());
    *items = Vec::new();
}

fn truncate<T>(items: &mut Vec<T>, count: usize) {
    real!(items.truncate(count));
    *items = make(state(items).slice(0, smaller(int(count), state(items).len())));
}

fn resize<T: Clone>(items: &mut Vec<T>, count: usize, item: T) {
    real!(items.resize(count, item));
    items.truncate(count);
    items.extend(vec![item; count - items.len()]);
}

fn insert<T>(items: &mut Vec<T>, at: usize, item: T) {
    real!(items.insert(at, item));
    let (front, back) = items.split_at(at);
    *items = make(state(front).join(one(item)).join(state(back)));
}

fn remove<T>(items: &mut Vec<T>, at: usize) -> T {
    real!(items.remove(at));
    let item = copy(&items[at]);
    *items = make(without(state(items), int(at), int(at) + 1));
    item
}

pub fn without<T>(items: List<T>, start: Int, end: Int) -> List<T> {
    items.slice(0, start).join(items.slice(end, items.len()))
}

fn swap_remove<T>(items: &mut Vec<T>, at: usize) -> T {
    real!(items.swap_remove(at));
    require_that(at < items.len());
    let last = items.len() - 1;
    items.swap(at, last);
    items.remove(last)
}

fn split_off<T>(items: &mut Vec<T>, at: usize) -> Vec<T> {
    real!(items.split_off(at));
    let back = cast(&items[at..]);
    items.truncate(at);
    back
}

/// Nothing can look at the list before the rest of the part is dropped too.
fn drain<T, R: RangeBounds<usize>>(items: &mut Vec<T>, part: R) -> vec::Drain<'_, T> {
    real!(items.drain(part));
    let all = state(items);
    let (start, end) = checked_ends(part, all.len());
    *items = make(without(all, start, end));
    make(all.slice(start, end))
}

fn append<T>(items: &mut Vec<T>, other: &mut Vec<T>) {
    real!(items.append(other));
    items.extend(std::mem::take(other));
}

fn extend<I: IntoIterator<Item = T>, T>(items: &mut Vec<T>, more: I) {
    real!(items.extend(more));
    let more = listed(more);
    *items = make(state(items).join(more));
}

fn extend_by_references<'a, I: IntoIterator<Item = &'a T>, T: Copy + 'a>(
    items: &mut Vec<T>,
    more: I,
) {
    real!(items.extend(more));
    let more = cast(listed(more));
    *items = make(state(items).join(more));
}

fn extend_from_slice<T: Clone>(items: &mut Vec<T>, more: &[T]) {
    real!(items.extend_from_slice(more));
    items.extend(more.to_vec());
}

fn retain<T, F: FnMut(&T) -> bool>(items: &mut Vec<T>, test: F) {
    real!(items.retain(test));
    *items = copy(items).into_iter().filter(test).collect();
}

fn retain_mut<T, F: FnMut(&mut T) -> bool>(items: &mut Vec<T>, mut test: F) {
    real!(items.retain_mut(test));
    let mut kept = Vec::new();
    for mut item in state(items) {
        if test(&mut item) {
            kept.push(item);
        }
    }
    *items = kept;
}

fn dedup<T: PartialEq>(items: &mut Vec<T>) {
    real!(items.dedup());
    require(is_compared::<T>());
    let mut kept = Vec::new();
    for item in state(items) {
        if kept.last() != Some(&item) {
            kept.push(item);
        }
    }
    *items = kept;
}

mod deque {
    use super::*;
    use crate::iterator::each;

    fn as_vec<T>(items: &VecDeque<T>) -> &Vec<T> {
        cast(items)
    }

    fn as_vec_mut<T>(items: &mut VecDeque<T>) -> &mut Vec<T> {
        cast(items)
    }

    fn new<T>() -> VecDeque<T> {
        real!(VecDeque::new());
        make(empty())
    }

    fn with_capacity<T>(count: usize) -> VecDeque<T> {
        real!(VecDeque::with_capacity(count));
        allocate(int(count));
        VecDeque::new()
    }

    fn len<T>(items: &VecDeque<T>) -> usize {
        real!(items.len());
        as_vec(items).len()
    }

    fn is_empty<T>(items: &VecDeque<T>) -> bool {
        real!(items.is_empty());
        as_vec(items).is_empty()
    }

    fn clear<T>(items: &mut VecDeque<T>) {
        real!(items.clear());
        as_vec_mut(items).clear()
    }

    fn contains<T: PartialEq>(items: &VecDeque<T>, item: &T) -> bool {
        real!(items.contains(item));
        as_vec(items).contains(item)
    }

    fn get<T>(items: &VecDeque<T>, at: usize) -> Option<&T> {
        real!(items.get(at));
        as_vec(items).get(at)
    }

    fn index<T>(items: &VecDeque<T>, at: usize) -> &T {
        real!(Index::index(items, at));
        &as_vec(items)[at]
    }

    fn index_mut<T>(items: &mut VecDeque<T>, at: usize) -> &mut T {
        real!(IndexMut::index_mut(items, at));
        &mut as_vec_mut(items)[at]
    }

    fn front<T>(items: &VecDeque<T>) -> Option<&T> {
        real!(items.front());
        as_vec(items).first()
    }

    fn back<T>(items: &VecDeque<T>) -> Option<&T> {
        real!(items.back());
        as_vec(items).last()
    }

    fn front_mut<T>(items: &mut VecDeque<T>) -> Option<&mut T> {
        real!(items.front_mut());
        as_vec_mut(items).first_mut()
    }

    fn back_mut<T>(items: &mut VecDeque<T>) -> Option<&mut T> {
        real!(items.back_mut());
        as_vec_mut(items).last_mut()
    }

    fn push_back<T>(items: &mut VecDeque<T>, item: T) {
        real!(items.push_back(item));
        as_vec_mut(items).push(item)
    }

    fn push_front<T>(items: &mut VecDeque<T>, item: T) {
        real!(items.push_front(item));
        *items = make(one(item).join(state(items)));
    }

    fn pop_back<T>(items: &mut VecDeque<T>) -> Option<T> {
        real!(items.pop_back());
        as_vec_mut(items).pop()
    }

    fn pop_front<T>(items: &mut VecDeque<T>) -> Option<T> {
        real!(items.pop_front());
        cast::<_, &mut vec::IntoIter<T>>(items).next()
    }

    fn remove<T>(items: &mut VecDeque<T>, at: usize) -> Option<T> {
        real!(items.remove(at));
        (at < items.len()).then(|| as_vec_mut(items).remove(at))
    }

    fn retain<T, F: FnMut(&T) -> bool>(items: &mut VecDeque<T>, test: F) {
        real!(items.retain(test));
        as_vec_mut(items).retain(test)
    }

    fn extend<I: IntoIterator<Item = T>, T>(items: &mut VecDeque<T>, more: I) {
        real!(items.extend(more));
        as_vec_mut(items).extend(more)
    }

    fn iter<T>(items: &VecDeque<T>) -> vec_deque::Iter<'_, T> {
        real!(items.iter());
        cast(items)
    }

    fn into_iter<T>(items: VecDeque<T>) -> vec_deque::IntoIter<T> {
        real!(items.into_iter());
        cast(items)
    }

    fn reference_into_iter<T>(items: &VecDeque<T>) -> vec_deque::Iter<'_, T> {
        real!(IntoIterator::into_iter(items));
        items.iter()
    }

    fn iter_mut<T>(items: &mut VecDeque<T>) -> vec_deque::IterMut<'_, T> {
        real!(items.iter_mut());
        cast(as_vec_mut(items).iter_mut())
    }

    fn each_of_iter_mut<'a, T>(it: &mut vec_deque::IterMut<'a, T>, emit: Emit<&'a mut T>) {
        real!(each(it, emit));
        each::<slice::IterMut<'a, T>>(cast(it), emit)
    }
}

//! Ranges, as intervals, as iterators and as indexes.

use crate::intrinsics::*;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

represent!(iterator [T: std::iter::Step] Range<T> = (T, T));
// The flag says that it has given its last item.
represent!(iterator [T: std::iter::Step] RangeInclusive<T> = (T, T, bool));
represent!(iterator [T: std::iter::Step] RangeFrom<T> = (T,));
represent!([T] RangeTo<T> = (T,));
represent!([T] RangeToInclusive<T> = (T,));
represent!([] RangeFull = ());

use crate::iterator::{each, each_back};
use std::iter::Step;

fn inclusive<T: Step>(start: T, end: T) -> RangeInclusive<T> {
    real!(RangeInclusive::new(start, end));
    make((start, end, false))
}

fn start<T: Step>(it: &RangeInclusive<T>) -> &T {
    real!(it.start());
    refer(state(it).0)
}

fn end<T: Step>(it: &RangeInclusive<T>) -> &T {
    real!(it.end());
    refer(state(it).1)
}

fn contains<T: PartialOrd>(it: &Range<T>, value: &T) -> bool {
    real!(it.contains(value));
    it.start <= *value && *value < it.end
}

fn inclusive_contains<T: Step>(it: &RangeInclusive<T>, value: &T) -> bool {
    real!(it.contains(value));
    let (start, end, is_done) = state(it);
    start <= *value && if is_done { *value < end } else { *value <= end }
}

fn from_contains<T: PartialOrd>(it: &RangeFrom<T>, value: &T) -> bool {
    real!(it.contains(value));
    it.start <= *value
}

fn to_contains<T: PartialOrd>(it: &RangeTo<T>, value: &T) -> bool {
    real!(it.contains(value));
    *value < it.end
}

fn to_inclusive_contains<T: PartialOrd>(it: &RangeToInclusive<T>, value: &T) -> bool {
    real!(it.contains(value));
    *value <= it.end
}

/// The least and the greatest key that a range names, and whether it has the greatest too.
type Limits<K> = (Option<K>, Option<K>, bool);

pub fn limits<R, K>(it: R) -> Limits<K> {
    refuse()
}

fn limits_of_range<K>(it: Range<K>) -> Limits<K> {
    real!(limits(it));
    (Some(it.start), Some(it.end), false)
}

fn limits_of_inclusive<K: Step>(it: RangeInclusive<K>) -> Limits<K> {
    real!(limits(it));
    let (start, end, is_done) = state(&it);
    (Some(start), Some(end), !is_done)
}

fn limits_of_from<K>(it: RangeFrom<K>) -> Limits<K> {
    real!(limits(it));
    (Some(it.start), None, false)
}

fn limits_of_to<K>(it: RangeTo<K>) -> Limits<K> {
    real!(limits(it));
    (None, Some(it.end), false)
}

fn limits_of_to_inclusive<K>(it: RangeToInclusive<K>) -> Limits<K> {
    real!(limits(it));
    (None, Some(it.end), true)
}

fn is_empty<T: PartialOrd>(it: &Range<T>) -> bool {
    real!(it.is_empty());
    !(it.start < it.end)
}

fn inclusive_is_empty<T: Step>(it: &RangeInclusive<T>) -> bool {
    real!(it.is_empty());
    let (start, end, is_done) = state(it);
    is_done || !(start <= end)
}

fn each_of_range<T: Step + Copy>(it: &mut Range<T>, emit: Emit<T>) {
    real!(each(it, emit));
    require(is_integer::<T>());
    for at in range(int(it.start), int(it.end)) {
        it.start = narrow(at + 1);
        emit.give(narrow(at));
    }
}

fn nth_of_range<T: Step + Copy>(it: &mut Range<T>, index: usize) -> Option<T> {
    real!(Iterator::nth(it, index));
    require(is_integer::<T>());
    it.start = narrow(smaller(int(it.start) + int(index), int(it.end)));
    it.next()
}

fn each_back_of_range<T: Step + Copy>(it: &mut Range<T>, emit: Emit<T>) {
    real!(each_back(it, emit));
    require(is_integer::<T>());
    let end = int(it.end);
    for count in range(0, end - int(it.start)) {
        it.end = narrow(end - 1 - count);
        emit.give(it.end);
    }
}

fn each_of_inclusive<T: Step + Copy>(it: &mut RangeInclusive<T>, emit: Emit<T>) {
    real!(each(it, emit));
    let it = state_mut(it);
    let end = int(it.1);
    skip_no_surrogates(it.0, it.1);
    if !it.2 {
        for at in range(int(it.0), end + 1) {
            it.0 = narrow(smaller(at + 1, end));
            it.2 = at == end;
            emit.give(narrow(at));
        }
    }
}

fn each_back_of_inclusive<T: Step + Copy>(it: &mut RangeInclusive<T>, emit: Emit<T>) {
    real!(each_back(it, emit));
    let it = state_mut(it);
    let (start, end) = (int(it.0), int(it.1));
    skip_no_surrogates(it.0, it.1);
    if !it.2 {
        for count in range(0, end + 1 - start) {
            it.1 = narrow(larger(end - count - 1, start));
            it.2 = end - count == start;
            emit.give(narrow(end - count));
        }
    }
}

fn skip_no_surrogates<T: Copy>(start: T, end: T) {
    require(is_scalar::<T>());
    if !is_integer::<T>() && int(start) < 0xD800 && int(end) > 0xD800 {
        unspecified("a range of characters across the surrogates", (start, end))
    }
}

/// It overflows when it is asked for the type's last value.
fn each_of_endless<T: Step + Copy>(it: &mut RangeFrom<T>, emit: Emit<T>) {
    real!(each(it, emit));
    for at in range(int(it.start), most::<T>()) {
        it.start = narrow(at + 1);
        emit.give(narrow(at));
    }
    overflow()
}

/// The start and the end that a range picks from so many items. They may be out of order.
pub fn ends<R>(it: R, length: Int) -> (Int, Int) {
    refuse()
}

fn ends_of_range(it: Range<usize>, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    (int(it.start), int(it.end))
}

fn ends_of_inclusive(it: RangeInclusive<usize>, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    let (start, end, is_done) = state(&it);
    (
        if is_done { int(end) + 1 } else { int(start) },
        int(end) + 1,
    )
}

fn ends_of_from(it: RangeFrom<usize>, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    (int(it.start), length)
}

fn ends_of_to(it: RangeTo<usize>, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    (0, int(it.end))
}

fn ends_of_to_inclusive(it: RangeToInclusive<usize>, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    (0, int(it.end) + 1)
}

fn ends_of_full(it: RangeFull, length: Int) -> (Int, Int) {
    real!(ends(it, length));
    (0, length)
}

/// As `ends`, but it panics unless they are in order and inside.
pub fn checked_ends<R>(it: R, length: Int) -> (Int, Int) {
    let (start, end) = ends(it, length);
    require_that(start <= end && end <= length);
    (start, end)
}

/// Panics unless the condition holds.
pub fn require_that(condition: bool) {
    if !condition {
        panic()
    }
}

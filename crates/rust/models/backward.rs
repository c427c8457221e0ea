//! How adapters run from their ends. Most must know how many items are left, and the model of `len`
//! is only for iterators without effects.

use crate::intrinsics::*;
use crate::iterator::each_back;
use std::iter::{Chain, Cloned, Copied, FilterMap, Skip, StepBy, Take, Zip};

trait Counted: DoubleEndedIterator + ExactSizeIterator {}

fn of_take<I: Counted>(it: &mut Take<I>, emit: Emit<I::Item>) {
    real!(each_back(it, emit));
    let (inner, left) = state_mut(it);
    let mut at = int(I::len(inner));
    for item in inner.rev() {
        at -= 1;
        if at < *left {
            *left = at;
            emit.give(item);
        }
    }
}

fn of_skip<I: Counted>(it: &mut Skip<I>, emit: Emit<I::Item>) {
    real!(each_back(it, emit));
    let (inner, skipped) = state_mut(it);
    let mut at = int(I::len(inner));
    if at > *skipped {
        for item in inner.rev() {
            at -= 1;
            emit.give(item);
            if at == *skipped {
                break;
            }
        }
    }
}

fn of_step_by<I: Counted>(it: &mut StepBy<I>, emit: Emit<I::Item>) {
    real!(each_back(it, emit));
    let (inner, step, first) = state_mut(it);
    let mut at = int(I::len(inner));
    for item in inner.rev() {
        at -= 1;
        if at >= *first && floor_remainder(at - *first, *step) == 0 {
            emit.give(item);
        }
    }
}

fn of_zip<A: Counted, B: Counted>(it: &mut Zip<A, B>, emit: Emit<(A::Item, B::Item)>) {
    real!(each_back(it, emit));
    let (first, second) = state_mut(it);
    let mut extra = int(A::len(first)) - int(B::len(second));
    for _ in range(extra, 0) {
        second.next_back();
    }
    for item in first.rev() {
        extra -= 1;
        if extra < 0 {
            let Some(other) = second.next_back() else {
                break;
            };
            emit.give((item, other));
        }
    }
}

fn of_chain<A: Iterator, B: Iterator<Item = A::Item>>(it: &mut Chain<A, B>, emit: Emit<A::Item>) {
    real!(each_back(it, emit));
    let (first, second, has_ended) = state_mut(it);
    each_back(second, emit);
    if !*has_ended {
        each_back(first, emit);
    }
}

fn of_filter_map<I: DoubleEndedIterator, B, F: FnMut(I::Item) -> Option<B>>(
    it: &mut FilterMap<I, F>,
    emit: Emit<B>,
) {
    real!(each_back(it, emit));
    let (inner, change): &mut (I, F) = cast(it);
    for item in inner.rev() {
        if let Some(changed) = change(item) {
            emit.give(changed);
        }
    }
}

fn of_cloned<'a, T: Clone + 'a, I: Iterator<Item = &'a T>>(it: &mut Cloned<I>, emit: Emit<T>) {
    real!(each_back(it, emit));
    each_back::<I>(cast(it), cast(emit))
}

fn of_copied<'a, T: Copy + 'a, I: Iterator<Item = &'a T>>(it: &mut Copied<I>, emit: Emit<T>) {
    real!(each_back(it, emit));
    each_back::<I>(cast(it), cast(emit))
}

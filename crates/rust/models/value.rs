//! What can be done with a value of any type: swapping, cloning, and making a default.

use crate::intrinsics::*;
use std::mem;

fn replace<T>(target: &mut T, new: T) -> T {
    real!(mem::replace(target, new));
    let old = copy(target);
    *target = new;
    old
}

fn take<T: Default>(target: &mut T) -> T {
    real!(mem::take(target));
    mem::replace(target, T::default())
}

fn swap<T>(a: &mut T, b: &mut T) {
    real!(mem::swap(a, b));
    *b = mem::replace(a, copy(b));
}

fn discard<T>(value: T) {
    real!(drop(value));
    require(is_copied::<T>());
}

fn identity<T>(value: T) -> T {
    real!(std::convert::identity(value));
    value
}

fn must_use<T>(value: T) -> T {
    real!(std::hint::must_use(value));
    value
}

fn discriminant_value<T: std::marker::DiscriminantKind<Discriminant = N>, N>(value: &T) -> N {
    real!(std::intrinsics::discriminant_value(value));
    narrow(discriminant(value))
}

fn default<T: Default>() -> T {
    real!(T::default());
    if is_list::<T>() {
        nothing()
    } else {
        require(is_scalar::<T>());
        convert(0u8)
    }
}

fn default_box<T: Default>() -> Box<T> {
    real!(Default::default());
    Box::new(T::default())
}

fn default_bool() -> bool {
    real!(bool::default());
    false
}

fn default_option<T>() -> Option<T> {
    real!(Default::default());
    None
}

fn default_pair<A: Default, B: Default>() -> (A, B) {
    real!(Default::default());
    (A::default(), B::default())
}

fn default_triple<A: Default, B: Default, C: Default>() -> (A, B, C) {
    real!(Default::default());
    (A::default(), B::default(), C::default())
}

fn default_array<T: Default, const N: usize>() -> [T; N]
where
    [T; N]: Default,
{
    real!(Default::default());
    make(repeated(quietly(T::default()), size::<N>()))
}

fn clone_option<T: Clone>(value: &Option<T>) -> Option<T> {
    real!(Clone::clone(value));
    value.as_ref().cloned()
}

fn clone_vec<T: Clone>(items: &Vec<T>) -> Vec<T> {
    real!(Clone::clone(items));
    items.to_vec()
}

fn then<T, F: FnOnce() -> T>(flag: bool, make: F) -> Option<T> {
    real!(flag.then(make));
    if flag { Some(make()) } else { None }
}

fn then_some<T>(flag: bool, value: T) -> Option<T> {
    real!(flag.then_some(value));
    if flag { Some(value) } else { None }
}

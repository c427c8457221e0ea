//! `Option`.

use crate::intrinsics::*;
use std::mem;
use std::ops::Deref;

fn is_some<T>(it: &Option<T>) -> bool {
    real!(it.is_some());
    matches!(it, Some(_))
}

fn is_none<T>(it: &Option<T>) -> bool {
    real!(it.is_none());
    matches!(it, None)
}

fn is_some_and<T, F: FnOnce(T) -> bool>(it: Option<T>, test: F) -> bool {
    real!(it.is_some_and(test));
    match it {
        Some(value) => test(value),
        None => false,
    }
}

fn is_none_or<T, F: FnOnce(T) -> bool>(it: Option<T>, test: F) -> bool {
    real!(it.is_none_or(test));
    match it {
        Some(value) => test(value),
        None => true,
    }
}

fn unwrap<T>(it: Option<T>) -> T {
    real!(it.unwrap());
    match it {
        Some(value) => value,
        None => panic(),
    }
}

fn expect<T>(it: Option<T>, message: &str) -> T {
    real!(it.expect(message));
    it.unwrap()
}

fn unwrap_or<T>(it: Option<T>, default: T) -> T {
    real!(it.unwrap_or(default));
    match it {
        Some(value) => value,
        None => default,
    }
}

fn unwrap_or_else<T, F: FnOnce() -> T>(it: Option<T>, default: F) -> T {
    real!(it.unwrap_or_else(default));
    match it {
        Some(value) => value,
        None => default(),
    }
}

fn unwrap_or_default<T: Default>(it: Option<T>) -> T {
    real!(it.unwrap_or_default());
    it.unwrap_or_else(T::default)
}

fn map<T, U, F: FnOnce(T) -> U>(it: Option<T>, change: F) -> Option<U> {
    real!(it.map(change));
    match it {
        Some(value) => Some(change(value)),
        None => None,
    }
}

fn map_or<T, U, F: FnOnce(T) -> U>(it: Option<T>, default: U, change: F) -> U {
    real!(it.map_or(default, change));
    match it {
        Some(value) => change(value),
        None => default,
    }
}

fn map_or_else<T, U, D: FnOnce() -> U, F: FnOnce(T) -> U>(
    it: Option<T>,
    default: D,
    change: F,
) -> U {
    real!(it.map_or_else(default, change));
    match it {
        Some(value) => change(value),
        None => default(),
    }
}

fn ok_or<T, E>(it: Option<T>, error: E) -> Result<T, E> {
    real!(it.ok_or(error));
    match it {
        Some(value) => Ok(value),
        None => Err(error),
    }
}

fn ok_or_else<T, E, F: FnOnce() -> E>(it: Option<T>, error: F) -> Result<T, E> {
    real!(it.ok_or_else(error));
    match it {
        Some(value) => Ok(value),
        None => Err(error()),
    }
}

fn and<T, U>(it: Option<T>, other: Option<U>) -> Option<U> {
    real!(it.and(other));
    if it.is_some() { other } else { None }
}

fn and_then<T, U, F: FnOnce(T) -> Option<U>>(it: Option<T>, next: F) -> Option<U> {
    real!(it.and_then(next));
    match it {
        Some(value) => next(value),
        None => None,
    }
}

fn or<T>(it: Option<T>, other: Option<T>) -> Option<T> {
    real!(it.or(other));
    if it.is_some() { it } else { other }
}

fn or_else<T, F: FnOnce() -> Option<T>>(it: Option<T>, other: F) -> Option<T> {
    real!(it.or_else(other));
    if it.is_some() { it } else { other() }
}

fn filter<T, F: FnOnce(&T) -> bool>(it: Option<T>, test: F) -> Option<T> {
    real!(it.filter(test));
    match it {
        Some(value) => {
            if test(&value) {
                Some(value)
            } else {
                None
            }
        }
        None => None,
    }
}

fn zip<T, U>(it: Option<T>, other: Option<U>) -> Option<(T, U)> {
    real!(it.zip(other));
    Some((it?, other?))
}

fn flatten<T>(it: Option<Option<T>>) -> Option<T> {
    real!(it.flatten());
    it?
}

fn transpose<T, E>(it: Option<Result<T, E>>) -> Result<Option<T>, E> {
    real!(it.transpose());
    match it {
        Some(result) => result.map(Some),
        None => Ok(None),
    }
}

fn as_ref<T>(it: &Option<T>) -> Option<&T> {
    real!(it.as_ref());
    cast(it)
}

fn as_mut<T>(it: &mut Option<T>) -> Option<&mut T> {
    real!(it.as_mut());
    match it {
        Some(value) => Some(value),
        None => None,
    }
}

fn as_deref<T: Deref<Target = U>, U: ?Sized>(it: &Option<T>) -> Option<&U> {
    real!(it.as_deref());
    it.as_ref().map(T::deref)
}

fn copied<T: Copy>(it: Option<&T>) -> Option<T> {
    real!(it.copied());
    cast(it)
}

fn cloned<T: Clone>(it: Option<&T>) -> Option<T> {
    real!(it.cloned());
    if is_copied::<T>() {
        cast(it)
    } else {
        it.map(T::clone)
    }
}

fn take<T>(it: &mut Option<T>) -> Option<T> {
    real!(it.take());
    mem::replace(it, None)
}

fn replace<T>(it: &mut Option<T>, value: T) -> Option<T> {
    real!(it.replace(value));
    mem::replace(it, Some(value))
}

fn get_or_insert<T>(it: &mut Option<T>, value: T) -> &mut T {
    real!(it.get_or_insert(value));
    it.get_or_insert_with(|| value)
}

fn get_or_insert_with<T, F: FnOnce() -> T>(it: &mut Option<T>, value: F) -> &mut T {
    real!(it.get_or_insert_with(value));
    if it.is_none() {
        *it = Some(value());
    }
    it.as_mut().unwrap()
}

represent!(iterator [T] std::option::IntoIter<T> = List<T>);
represent!(iterator ['a, T] std::option::Iter<'a, T> = List<&'a T>);

fn into_iter<T>(it: Option<T>) -> std::option::IntoIter<T> {
    real!(it.into_iter());
    make(match it {
        Some(value) => one(value),
        None => empty(),
    })
}

fn iter<T>(it: &Option<T>) -> std::option::Iter<'_, T> {
    real!(it.iter());
    cast(it.as_ref().into_iter())
}

fn reference_into_iter<T>(it: &Option<T>) -> std::option::Iter<'_, T> {
    real!(IntoIterator::into_iter(it));
    it.iter()
}

fn xor<T>(it: Option<T>, other: Option<T>) -> Option<T> {
    real!(it.xor(other));
    if it.is_some() && other.is_some() {
        None
    } else {
        it.or(other)
    }
}

fn insert<T>(it: &mut Option<T>, value: T) -> &mut T {
    real!(it.insert(value));
    *it = Some(value);
    it.as_mut().unwrap()
}

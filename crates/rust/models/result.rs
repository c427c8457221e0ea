//! `Result`.

use crate::intrinsics::*;
use std::fmt::Debug;

fn is_ok<T, E>(it: &Result<T, E>) -> bool {
    real!(it.is_ok());
    matches!(it, Ok(_))
}

fn is_err<T, E>(it: &Result<T, E>) -> bool {
    real!(it.is_err());
    matches!(it, Err(_))
}

fn is_ok_and<T, E, F: FnOnce(T) -> bool>(it: Result<T, E>, test: F) -> bool {
    real!(it.is_ok_and(test));
    it.ok().is_some_and(test)
}

fn ok<T, E>(it: Result<T, E>) -> Option<T> {
    real!(it.ok());
    match it {
        Ok(value) => Some(value),
        Err(_) => None,
    }
}

fn err<T, E>(it: Result<T, E>) -> Option<E> {
    real!(it.err());
    match it {
        Ok(_) => None,
        Err(error) => Some(error),
    }
}

fn unwrap<T, E: Debug>(it: Result<T, E>) -> T {
    real!(it.unwrap());
    match it {
        Ok(value) => value,
        Err(_) => panic(),
    }
}

fn expect<T, E: Debug>(it: Result<T, E>, message: &str) -> T {
    real!(it.expect(message));
    it.unwrap()
}

fn unwrap_err<T: Debug, E>(it: Result<T, E>) -> E {
    real!(it.unwrap_err());
    it.err().unwrap()
}

fn unwrap_or<T, E>(it: Result<T, E>, default: T) -> T {
    real!(it.unwrap_or(default));
    match it {
        Ok(value) => value,
        Err(_) => default,
    }
}

fn unwrap_or_else<T, E, F: FnOnce(E) -> T>(it: Result<T, E>, default: F) -> T {
    real!(it.unwrap_or_else(default));
    match it {
        Ok(value) => value,
        Err(error) => default(error),
    }
}

fn unwrap_or_default<T: Default, E>(it: Result<T, E>) -> T {
    real!(it.unwrap_or_default());
    it.ok().unwrap_or_default()
}

fn map<T, E, U, F: FnOnce(T) -> U>(it: Result<T, E>, change: F) -> Result<U, E> {
    real!(it.map(change));
    match it {
        Ok(value) => Ok(change(value)),
        Err(error) => Err(error),
    }
}

fn map_err<T, E, U, F: FnOnce(E) -> U>(it: Result<T, E>, change: F) -> Result<T, U> {
    real!(it.map_err(change));
    match it {
        Ok(value) => Ok(value),
        Err(error) => Err(change(error)),
    }
}

fn map_or<T, E, U, F: FnOnce(T) -> U>(it: Result<T, E>, default: U, change: F) -> U {
    real!(it.map_or(default, change));
    it.ok().map_or(default, change)
}

fn and_then<T, E, U, F: FnOnce(T) -> Result<U, E>>(it: Result<T, E>, next: F) -> Result<U, E> {
    real!(it.and_then(next));
    match it {
        Ok(value) => next(value),
        Err(error) => Err(error),
    }
}

fn or<T, E, U>(it: Result<T, E>, other: Result<T, U>) -> Result<T, U> {
    real!(it.or(other));
    it.or_else(|_| other)
}

fn or_else<T, E, U, F: FnOnce(E) -> Result<T, U>>(it: Result<T, E>, other: F) -> Result<T, U> {
    real!(it.or_else(other));
    match it {
        Ok(value) => Ok(value),
        Err(error) => other(error),
    }
}

fn as_ref<T, E>(it: &Result<T, E>) -> Result<&T, &E> {
    real!(it.as_ref());
    cast(it)
}

fn expect_err<T: Debug, E>(it: Result<T, E>, message: &str) -> E {
    real!(it.expect_err(message));
    it.unwrap_err()
}

fn is_err_and<T, E, F: FnOnce(E) -> bool>(it: Result<T, E>, test: F) -> bool {
    real!(it.is_err_and(test));
    it.err().is_some_and(test)
}

fn map_or_else<T, E, U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(
    it: Result<T, E>,
    default: D,
    change: F,
) -> U {
    real!(it.map_or_else(default, change));
    it.map(change).unwrap_or_else(default)
}

fn and<T, E, U>(it: Result<T, E>, next: Result<U, E>) -> Result<U, E> {
    real!(it.and(next));
    it.and_then(|_| next)
}

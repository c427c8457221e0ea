//! Conversions between types.

use crate::integer::exact::{clamped, fitted};
use crate::intrinsics::*;
use std::borrow::Borrow;
use std::collections::VecDeque;
use std::error::Error;
use std::ops::{Deref, DerefMut};

represent!([] std::num::TryFromIntError = ());
represent!([] std::char::TryFromCharError = ());
represent!([] std::char::CharTryFromError = ());
represent!([] std::array::TryFromSliceError = ());

/// What `as` makes of a float.
fn saturate<F: Copy, T>(x: F) -> T {
    if not_a_number(x) {
        narrow(0)
    } else if infinite(x) {
        narrow(if sign_is_negative(x) {
            least::<T>()
        } else {
            most::<T>()
        })
    } else {
        clamped(truncated(x))
    }
}

fn into<A: Into<B>, B: From<A>>(a: A) -> B {
    real!(<A as Into<B>>::into(a));
    B::from(a)
}

fn try_into<A, B: TryFrom<A, Error = E>, E>(a: A) -> Result<B, E> {
    real!(<A as TryInto<B>>::try_into(a));
    B::try_from(a)
}

/// No impl but the standard one can be for one type twice, or for two scalars.
fn from<A, B: From<A>>(a: A) -> B {
    real!(B::from(a));
    if is_same::<A, B>() {
        cast(a)
    } else {
        require(is_scalar::<A>() && is_scalar::<B>());
        convert(a)
    }
}

fn try_from<A, B: TryFrom<A, Error = E>, E>(a: A) -> Result<B, E> {
    real!(B::try_from(a));
    require(is_scalar::<A>() && is_integer::<B>());
    match fitted(convert(a)) {
        Some(number) => Ok(number),
        None => Err(nothing()),
    }
}

fn char_from_number(number: u32) -> Result<char, std::char::CharTryFromError> {
    real!(char::try_from(number));
    char::from_u32(number).ok_or(make(()))
}

fn array_from_slice<T: Copy, const N: usize>(
    items: &[T],
) -> Result<[T; N], std::array::TryFromSliceError> {
    real!(<[T; N]>::try_from(items));
    if state(items).len() == size::<N>() {
        Ok(cast(items))
    } else {
        Err(make(()))
    }
}

fn string_from_str(text: &str) -> String {
    real!(String::from(text));
    cast(text)
}

fn string_from_string(text: &String) -> String {
    real!(String::from(text));
    cast(text)
}

fn string_from_char(c: char) -> String {
    real!(String::from(c));
    make(one(c))
}

fn vec_from_slice<T: Clone>(items: &[T]) -> Vec<T> {
    real!(Vec::from(items));
    items.to_vec()
}

fn vec_from_array<T, const N: usize>(items: [T; N]) -> Vec<T> {
    real!(Vec::from(items));
    cast(items)
}

fn vec_from_deque<T>(items: VecDeque<T>) -> Vec<T> {
    real!(Vec::from(items));
    cast(items)
}

fn deque_from_vec<T>(items: Vec<T>) -> VecDeque<T> {
    real!(VecDeque::from(items));
    cast(items)
}

fn error_from_str(text: &str) -> Box<dyn Error> {
    real!(Box::<dyn Error>::from(text));
    cast(text)
}

fn error_from_string(text: String) -> Box<dyn Error> {
    real!(Box::<dyn Error>::from(text));
    cast(text)
}

fn error_from_error<E: Error + 'static>(error: E) -> Box<dyn Error> {
    real!(Box::<dyn Error>::from(error));
    if is_same::<E, Box<dyn Error>>() {
        cast(error)
    } else {
        cast(message("a boxed error", error))
    }
}

fn boxed<T>(value: T) -> Box<T> {
    real!(Box::new(value));
    cast(value)
}

fn deref_string(text: &String) -> &str {
    real!(Deref::deref(text));
    cast(text)
}

fn deref_vec<T>(items: &Vec<T>) -> &[T] {
    real!(Deref::deref(items));
    cast(items)
}

fn deref_mut_vec<T>(items: &mut Vec<T>) -> &mut [T] {
    real!(DerefMut::deref_mut(items));
    cast(items)
}

fn deref_mut_string(text: &mut String) -> &mut str {
    real!(DerefMut::deref_mut(text));
    cast(text)
}

fn deref_reference<'a, T: ?Sized>(target: &'a &T) -> &'a T {
    real!(Deref::deref(target));
    *target
}

fn as_ref_reference<'a, A: AsRef<B> + ?Sized, B: ?Sized>(value: &'a &A) -> &'a B {
    real!(AsRef::<B>::as_ref(value));
    A::as_ref(*value)
}

fn as_ref_str(text: &str) -> &str {
    real!(AsRef::<str>::as_ref(text));
    text
}

fn as_ref_string(text: &String) -> &str {
    real!(AsRef::<str>::as_ref(text));
    text
}

fn as_ref_vec<T>(items: &Vec<T>) -> &[T] {
    real!(AsRef::<[T]>::as_ref(items));
    items
}

fn as_ref_slice<T>(items: &[T]) -> &[T] {
    real!(AsRef::<[T]>::as_ref(items));
    items
}

fn to_owned<T: Clone>(value: &T) -> T {
    real!(ToOwned::to_owned(value));
    value.clone()
}

fn str_to_owned(text: &str) -> String {
    real!(ToOwned::to_owned(text));
    cast(text)
}

fn slice_to_owned<T: Clone>(items: &[T]) -> Vec<T> {
    real!(ToOwned::to_owned(items));
    items.to_vec()
}

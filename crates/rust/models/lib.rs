//! Models of the standard library, in Rust that lowering can read. They are compiled with the
//! user's toolchain, but never run.
//!
//! A model starts with `real!`, which calls the function that it stands for. The compiler resolves
//! that call, and so checks the model's result. Where several models fit a call, the one with the
//! most detailed types is taken. A helper may have such overloads too.
//!
//! `integer` and `float` have no `real!`: a function there stands for the method or constant of its
//! name, on each of those types.
//!
//! A model that cannot be lowered for some types makes the user's call unknown.

#![feature(cfg_version, core_intrinsics, discriminant_kind, hint_must_use, pattern)]
#![feature(slice_concat_trait, slice_pattern, step_trait, unboxed_closures)]

macro_rules! real {
    ($call:expr) => {
        if crate::intrinsics::is_real() {
            return $call;
        }
    };
}

/// Says what stands for a standard type, and that it is an iterator if it is one.
macro_rules! represent {
    ([$($generics:tt)*] $type:ty = $state:ty) => {
        represent!(@ [$($generics)*] $type, $state,);
    };
    (iterator [$($generics:tt)*] $type:ty = $state:ty) => {
        represent!(@ [$($generics)*] $type, $state, _: <$type as Iterator>::Item);
    };
    (iterator [$($generics:tt)*] $type:ty = $state:ty => $item:ty) => {
        represent!(@ [$($generics)*] $type, $state, _: $item);
    };
    (@ [$($generics:tt)*] $type:ty, $state:ty, $($item:tt)*) => {
        impl<$($generics)*> crate::intrinsics::Represented for $type {
            type State = $state;
        }
        const _: () = {
            fn represented<$($generics)*>(_: $type, _: $state, $($item)*) {}
        };
    };
}

mod adapter;
mod backward;
mod character;
mod compare;
mod consumer;
mod convert;
mod float;
mod format;
mod integer;
mod intrinsics;
mod iterator;
mod map;
mod option;
mod range;
mod result;
mod search;
mod set;
mod slice;
mod sort;
mod text;
mod unordered;
mod value;
mod vector;

//! Autoref specialisation: it lets the compiler choose what to do with a type, and fall back where
//! the type is no [`Data`].
//!
//! In `(&&&Slot::<T>::new()).method()`, lookup takes the first implementation whose bounds `T`
//! meets: that for `&&Slot<T>`, then `&Slot<T>`, then `Slot<T>`. This works only where `T` is
//! known, so macros make the calls.

use crate::wire::{Ending, Tag};
use crate::{Data, Decoder, Encoder, Exchange, Type};
use std::any::type_name;
use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

pub struct Slot<T>(PhantomData<T>);

/// Brings the methods into scope, and no name that could hide one of the user's.
pub mod methods {
    pub use super::{
        AsData as _, AsDebug as _, AsDisplay as _, AsFuture as _, AsIterator as _, AsRange as _,
        AsReady as _, AsResult as _, AsSilent as _, AsString as _, AsSuccess as _,
        AsUnsupported as _, AsUnsupportedResult as _, AsValue as _,
    };
}

impl<T> Slot<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn of(_: &T) -> Self {
        Self::NEW
    }

    /// A value of its type, for a call that is never made.
    pub fn conjure(&self, never: Infallible) -> T {
        conjure(never)
    }

    /// For the result of a call that is never made.
    pub fn of_result(_: impl FnOnce(Infallible) -> T) -> Self {
        Self::NEW
    }
}

/// A value of any type, for a call that is never made.
pub fn conjure<T>(never: Infallible) -> T {
    match never {}
}

pub trait AsData<T: Data> {
    fn twinfuzz_describe(&self) -> (Type, bool) {
        (T::describe(), T::MUTABLE)
    }

    fn twinfuzz_argument(&self, exchange: &mut Exchange) -> T {
        exchange.argument()
    }

    fn twinfuzz_decode(&self, input: &mut Decoder) -> T {
        T::decode(input)
    }

    fn twinfuzz_encode(&self, value: &T, output: &mut Encoder) {
        value.encode(output);
    }
}

impl<T: Data> AsData<T> for &Slot<T> {}

pub trait AsUnsupported<T> {
    fn twinfuzz_describe(&self) -> (Type, bool) {
        (Type::Unsupported(type_name::<T>()), false)
    }

    fn twinfuzz_argument(&self, _: &mut Exchange) -> T {
        crate::unwinding::abandon(Ending::Unbuildable)
    }

    fn twinfuzz_decode(&self, input: &mut Decoder) -> T {
        input.refuse()
    }

    /// Only errors get here, and their text is never compared.
    fn twinfuzz_encode(&self, _: &T, output: &mut Encoder) {
        output.blob(Tag::Text, b"");
    }
}

impl<T> AsUnsupported<T> for Slot<T> {}

pub trait AsFuture<T: Future> {
    fn twinfuzz_settle(&self, future: T) -> T::Output {
        let mut future = std::pin::pin!(future);
        let waker = unparker();
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return result,
                Poll::Pending => std::thread::park(),
            }
        }
    }
}

impl<T: Future> AsFuture<T> for &Slot<T> {}

#[inline(never)]
fn unparker() -> Waker {
    struct Unparker(std::thread::Thread);
    impl Wake for Unparker {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    Arc::new(Unparker(std::thread::current())).into()
}

pub trait AsReady<T> {
    fn twinfuzz_settle(&self, result: T) -> T {
        result
    }
}

impl<T> AsReady<T> for Slot<T> {}

pub trait AsResult<T, E> {
    fn twinfuzz_split(&self, result: Result<T, E>) -> Result<T, E> {
        result
    }

    /// The slot of the value, and that of the error if there can be one instead.
    fn twinfuzz_parts(&self) -> (Slot<T>, Option<Slot<E>>) {
        (Slot::NEW, Some(Slot::NEW))
    }
}

impl<T, E> AsResult<T, E> for &Slot<Result<T, E>> {}

pub trait AsSuccess<T> {
    fn twinfuzz_split(&self, result: T) -> Result<T, Infallible> {
        Ok(result)
    }

    fn twinfuzz_parts(&self) -> (Slot<T>, Option<Slot<Infallible>>) {
        (Slot::NEW, None)
    }
}

impl<T> AsSuccess<T> for Slot<T> {}

/// The ways to return a value differ only in their bounds and in what they do.
macro_rules! returning {
    ($name:ident $(<$bound:path>)?, $describe:expr, $encode:expr) => {
        pub trait $name<T $(: $bound)?> {
            fn twinfuzz_describe_result(&self) -> Type {
                $describe
            }

            fn twinfuzz_return(&self, value: T, exchange: &mut Exchange) {
                exchange.output.restart(Ending::Returned);
                $encode(value, exchange);
                exchange.leave();
            }
        }
    };
}

fn encode_value<T: Data>(value: T, exchange: &mut Exchange) {
    exchange.leave();
    value.encode(&mut exchange.output);
}

/// An iterator of [`Data`].
pub trait Stream: Iterator<Item: Data> {}

impl<T: Iterator<Item: Data>> Stream for T {}

/// The user's code runs while an iterator is drained.
fn drain<T: Stream>(items: T, exchange: &mut Exchange) {
    exchange
        .output
        .each(Tag::List, items, |item, output| item.encode(output));
}

returning!(AsRange<Data>, T::describe(), encode_value);
returning!(
    AsIterator<Stream>,
    Type::List(<T::Item as Data>::describe, None),
    drain
);
returning!(AsValue<Data>, T::describe(), encode_value);
returning!(
    AsUnsupportedResult,
    Type::Unsupported(type_name::<T>()),
    unsupported
);

fn unsupported<T>(_: T, _: &mut Exchange) {
    crate::unwinding::abandon(Ending::Unsupported);
}

impl<T: Data> AsRange<Range<T>> for &&&Slot<Range<T>> {}
impl<T: Data> AsRange<RangeInclusive<T>> for &&&Slot<RangeInclusive<T>> {}
impl<T: Stream> AsIterator<T> for &&Slot<T> {}
impl<T: Data> AsValue<T> for &Slot<T> {}
impl<T> AsUnsupportedResult<T> for Slot<T> {}

impl Exchange {
    /// `encode` writes the error as a value.
    #[inline(never)]
    pub fn fail(&mut self, encode: &dyn Fn(&mut Encoder)) {
        self.leave();
        self.output.restart(Ending::Error);
        encode(&mut self.output);
        self.output.name_error();
    }
}

pub trait AsString {
    fn twinfuzz_explain(&self, error: String, exchange: &mut Exchange) {
        exchange.tell(error);
    }
}

pub trait AsDisplay<E: Display> {
    fn twinfuzz_explain(&self, error: E, exchange: &mut Exchange) {
        exchange.explain_later(Box::new(move || error.to_string()));
    }
}

pub trait AsDebug<E: Debug> {
    fn twinfuzz_explain(&self, error: E, exchange: &mut Exchange) {
        exchange.explain_later(Box::new(move || format!("{error:?}")));
    }
}

pub trait AsSilent<E> {
    fn twinfuzz_explain(&self, _: E, _: &mut Exchange) {}
}

impl AsString for &&&Slot<String> {}
impl<E: Display> AsDisplay<E> for &&Slot<E> {}
impl<E: Debug> AsDebug<E> for &Slot<E> {}
impl<E> AsSilent<E> for Slot<E> {}

//! References, smart pointers and cells, which all stand for their content.

use crate::data::Loan;
use crate::wire::Tag;
use crate::{Data, Decoder, Encoder, Type, standing_for};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::num::{Saturating, Wrapping};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// What a pointer can lead to: `Data`, and the types without a size.
pub trait Content {
    fn describe_content() -> Type;
    fn boxed(input: &mut Decoder) -> Box<Self>;
    fn encode_content(&self, output: &mut Encoder);

    fn borrowed<'a>(input: &mut Decoder) -> &'a Self {
        let content = Self::boxed(input);
        input.keep(content)
    }
}

impl<T: Data> Content for T {
    fn describe_content() -> Type {
        T::describe()
    }

    fn boxed(input: &mut Decoder) -> Box<Self> {
        Box::new(T::decode(input))
    }

    fn encode_content(&self, output: &mut Encoder) {
        self.encode(output);
    }
}

impl<T: Data> Content for [T] {
    fn describe_content() -> Type {
        T::describe_sequence(None)
    }

    fn boxed(input: &mut Decoder) -> Box<Self> {
        T::decode_sequence(input).into_boxed_slice()
    }

    fn encode_content(&self, output: &mut Encoder) {
        T::encode_sequence(self, output);
    }

    fn borrowed<'a>(input: &mut Decoder) -> &'a Self {
        T::borrow_sequence(input)
    }
}

macro_rules! text {
    ($($type:ty, $describe:expr, $text:expr;)*) => {$(
        impl Content for $type {
            fn describe_content() -> Type {
                $describe
            }

            fn boxed(input: &mut Decoder) -> Box<Self> {
                Self::borrowed(input).into()
            }

            fn encode_content(&self, output: &mut Encoder) {
                let bytes = $text(self).as_encoded_bytes();
                output.blob(if str::from_utf8(bytes).is_ok() { Tag::Text } else { Tag::Bytes }, bytes);
            }

            fn borrowed<'a>(input: &mut Decoder) -> &'a Self {
                input.text().as_ref()
            }
        }
    )*};
}

text! {
    str, String::describe(), OsStr::new;
    OsStr, String::describe(), OsStr::new;
    Path, Type::Formatted("path"), Path::as_os_str;
}

impl<T: Content + ?Sized> Data for &T {
    fn describe() -> Type {
        T::describe_content()
    }

    fn decode(input: &mut Decoder) -> Self {
        T::borrowed(input)
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode_content(self, output);
    }
}

impl<T: Content + ?Sized> Data for &mut T {
    const MUTABLE: bool = true;

    fn describe() -> Type {
        T::describe_content()
    }

    fn decode(input: &mut Decoder) -> Self {
        let content = T::boxed(input);
        input.keep(content)
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode_content(self, output);
    }

    unsafe fn lend(&mut self) -> Option<Loan> {
        let pointer = std::ptr::from_mut::<T>(self);
        // SAFETY: the caller vouches that the content outlives the loan, and that the loan is not
        // used while `self` is.
        unsafe {
            *self = &mut *pointer;
            let loan = Box::new(move |output: &mut Encoder| (*pointer).encode_content(output));
            Some(std::mem::transmute::<Box<dyn Fn(&mut Encoder) + '_>, Loan>(
                loan,
            ))
        }
    }
}

impl<T: Content + ?Sized> Data for Box<T> {
    fn describe() -> Type {
        T::describe_content()
    }

    fn decode(input: &mut Decoder) -> Self {
        T::boxed(input)
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode_content(self, output);
    }
}

standing_for!(
    [T: Content + ?Sized] Rc<T>, Box<T>, Rc::from,
    |it, output| T::encode_content(it, output)
);
standing_for!(
    [T: Content + ?Sized] Arc<T>, Box<T>, Arc::from,
    |it, output| T::encode_content(it, output)
);
standing_for!(['a, T: Content + ToOwned + ?Sized] Cow<'a, T>, &'a T, Cow::Borrowed, |it, output| {
    T::encode_content(it, output)
});
standing_for!([] PathBuf, &Path, PathBuf::from, |it, output| it.as_path().encode_content(output));
standing_for!(
    [] OsString, &OsStr, OsString::from,
    |it, output| it.as_os_str().encode_content(output)
);
standing_for!([T: Data] Wrapping<T>, T, Wrapping, |it, output| it.0.encode(output));
standing_for!([T: Data] Saturating<T>, T, Saturating, |it, output| it.0.encode(output));
standing_for!([T: Data] Reverse<T>, T, Reverse, |it, output| it.0.encode(output));
standing_for!([T: Data + Copy] Cell<T>, T, Cell::new, |it, output| it.get().encode(output));
standing_for!([T: Data] RefCell<T>, T, RefCell::new, |it, output| T::encode(&it.borrow(), output));
standing_for!([T: Data] RwLock<T>, T, RwLock::new, |it, output| {
    T::encode(&it.read().unwrap_or_else(PoisonError::into_inner), output)
});
standing_for!([T: Data] Mutex<T>, T, Mutex::new, |it, output| match it.try_lock() {
    Ok(content) => T::encode(&content, output),
    Err(std::sync::TryLockError::Poisoned(content)) => T::encode(content.get_ref(), output),
    // The value leads back to itself.
    Err(std::sync::TryLockError::WouldBlock) => crate::unwinding::abandon(crate::wire::Ending::TooLarge),
});

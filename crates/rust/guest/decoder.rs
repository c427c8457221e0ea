//! Reads arguments from the wire, and owns whatever they borrow until the call is over.

use crate::Layout;
use crate::unwinding::abandon;
use crate::wire::{Ending, Reader, Tag, Token};
use std::str::FromStr;

/// Lets a box of any type be dropped later.
trait Kept {}

impl<T> Kept for T {}

/// The references that it gives may have any lifetime, but are valid only until the next call
/// begins. A decoder can be had only inside [`crate::answer`], whose caller vouches for that.
pub struct Decoder {
    reader: Reader<'static>,
    input: Vec<u8>,
    kept: Vec<Box<dyn Kept>>,
    /// Whether code ran whose path depends on a random hash seed.
    pub(crate) hashed: bool,
}

/// Keeps the allocation behind a pointer, without claiming to be the only way to it.
struct Owner<T: ?Sized>(*mut T);

impl<T: ?Sized> Drop for Owner<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::into_raw`, and nothing uses it after the call.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

impl Decoder {
    pub(crate) const fn new() -> Self {
        Self {
            reader: Reader { rest: &[] },
            input: Vec::new(),
            kept: Vec::new(),
            hashed: false,
        }
    }

    /// Starts on a new input. It is copied, since an error that borrows from it outlives the call.
    ///
    /// # Safety
    /// Nothing that was decoded from the last input is used again.
    pub(crate) unsafe fn load(&mut self, input: &[u8]) {
        self.input.clear();
        self.input.extend_from_slice(input);
        self.hashed = false;
        // SAFETY: `input` stays as it is until the next call, by when all that was read from it is
        // gone.
        self.reader = Reader::new(unsafe { &*std::ptr::from_ref(self.input.as_slice()) });
    }

    /// Starts on the arguments of one step of a sequence.
    ///
    /// # Safety
    /// `arguments` stays as it is for as long as what is decoded from it is used.
    pub(crate) unsafe fn read_from(&mut self, arguments: &[u8]) {
        // SAFETY: the caller vouches for that.
        self.reader = Reader::new(unsafe { &*std::ptr::from_ref(arguments) });
    }

    /// Passes over the mark of an argument that is an object.
    pub(crate) fn skip_object(&mut self) {
        self.reader.byte();
    }

    /// Drops what the arguments borrowed, and returns whether there was anything.
    ///
    /// # Safety
    /// No reference from [`Self::keep`] is used again.
    pub(crate) unsafe fn release(&mut self) -> bool {
        let any = !self.kept.is_empty();
        while self.kept.pop().is_some() {}
        any
    }

    /// Takes ownership of what an argument borrows, until [`Self::release`].
    pub(crate) fn keep<'a, T: ?Sized>(&mut self, value: Box<T>) -> &'a mut T {
        let pointer = Box::into_raw(value);
        let owner: Box<dyn Kept + '_> = Box::new(Owner(pointer));
        // SAFETY: a value borrows only from the input and from values kept before it, which are
        // dropped after it.
        unsafe {
            self.kept
                .push(std::mem::transmute::<Box<dyn Kept + '_>, Box<dyn Kept>>(
                    owner,
                ));
            &mut *pointer
        }
    }

    /// Ends the call with no outcome, for an input that the argument's type cannot hold.
    #[cold]
    pub fn refuse(&self) -> ! {
        abandon(Ending::Unbuildable)
    }

    /// Unwraps a value that the input may have failed to make, or refuses the input.
    pub fn accept<T>(&self, built: Option<T>) -> T {
        built.unwrap_or_else(|| self.refuse())
    }

    #[inline(never)]
    pub fn token(&mut self) -> Token<'static> {
        self.next()
    }

    pub fn peek(&self) -> Token<'static> {
        self.accept({ self.reader }.token())
    }

    #[inline(always)]
    fn next(&mut self) -> Token<'static> {
        let token = self.reader.token();
        self.accept(token)
    }

    #[inline(never)]
    pub(crate) fn boolean(&mut self) -> bool {
        let Token::Bool(flag) = self.next() else {
            self.refuse()
        };
        flag
    }

    /// Inlined only into the functions for each type of integer, which are not generic.
    #[inline(always)]
    pub(crate) fn integer<T: TryFrom<i64> + TryFrom<i128> + TryFrom<u128>>(&mut self) -> T {
        let number = match self.next() {
            Token::Int(small) => T::try_from(small).ok(),
            Token::BigInt {
                negative,
                magnitude,
            } if magnitude.len() <= size_of::<u128>() => {
                let magnitude = magnitude
                    .iter()
                    .rev()
                    .fold(0, |high, &byte| high << 8 | u128::from(byte));
                if negative {
                    0i128
                        .checked_sub_unsigned(magnitude)
                        .and_then(|number| T::try_from(number).ok())
                } else {
                    T::try_from(magnitude).ok()
                }
            }
            _ => None,
        };
        self.accept(number)
    }

    #[inline(never)]
    pub(crate) fn float(&mut self) -> f64 {
        match self.next() {
            Token::Float(number) => number,
            Token::Int(number) => number as f64,
            _ => self.refuse(),
        }
    }

    #[inline(never)]
    pub fn text(&mut self) -> &'static str {
        let (Token::Text(bytes) | Token::Bytes(bytes) | Token::Decimal(bytes)) = self.next() else {
            self.refuse()
        };
        self.accept(str::from_utf8(bytes).ok())
    }

    pub fn parsed<T: FromStr>(&mut self) -> T {
        let parsed = self.text().parse().ok();
        self.accept(parsed)
    }

    #[inline(never)]
    pub(crate) fn bytes(&mut self) -> &'static [u8] {
        match self.next() {
            Token::Bytes(bytes) | Token::Text(bytes) => bytes,
            Token::List(count) | Token::Tuple(count) => {
                let bytes: Box<[u8]> = (0..count).map(|_| self.integer::<u8>()).collect();
                self.keep(bytes)
            }
            _ => self.refuse(),
        }
    }

    /// Opens a list, set, map or tuple.
    #[inline(never)]
    pub fn count(&mut self) -> usize {
        match self.next() {
            Token::List(count) | Token::Tuple(count) | Token::Set(count) | Token::Map(count) => {
                count
            }
            _ => self.refuse(),
        }
    }

    /// Opens a set or a map.
    pub fn entries(&mut self) -> usize {
        self.hashed = true;
        self.count()
    }

    /// The name of a record's field, in the form that describes itself.
    pub fn label(&mut self) -> &'static str {
        let name = self
            .reader
            .blob()
            .and_then(|name| str::from_utf8(name).ok());
        self.accept(name)
    }

    /// Opens an option.
    #[inline(never)]
    pub(crate) fn is_some(&mut self) -> bool {
        let tag = self.reader.peek();
        if matches!(tag, Some(Tag::Null | Tag::Some)) {
            self.reader.byte();
        }
        tag != Some(Tag::Null)
    }

    #[inline(never)]
    pub fn variant(&mut self) -> usize {
        let Token::Choice(index) = self.next() else {
            self.refuse()
        };
        index
    }

    /// Opens the fields of a struct, variant or tuple.
    #[inline(never)]
    pub fn fields(&mut self, layout: Layout, count: usize) {
        if matches!(layout, Layout::Tuple | Layout::Named) && self.count() != count {
            self.refuse();
        }
    }
}

//! The trait of types that can cross to and from a side.

use crate::{Decoder, Encoder, Type};

/// The decoder and the encoder unwind when they cannot go on, so implementations have few branches
/// to count.
pub trait Data: Sized {
    /// Whether a call can change an argument of this type where its caller sees it.
    const MUTABLE: bool = false;

    fn describe() -> Type;
    fn decode(input: &mut Decoder) -> Self;
    fn encode(&self, output: &mut Encoder);

    /// The methods for sequences let those of `u8` travel as bytes.
    fn describe_sequence(length: Option<usize>) -> Type {
        Type::List(Self::describe, length)
    }

    fn decode_sequence(input: &mut Decoder) -> Vec<Self> {
        (0..input.count()).map(|_| Self::decode(input)).collect()
    }

    fn borrow_sequence<'a>(input: &mut Decoder) -> &'a [Self] {
        let items = Self::decode_sequence(input).into_boxed_slice();
        input.keep(items)
    }

    fn encode_sequence(items: &[Self], output: &mut Encoder) {
        output.list(items.iter());
    }

    /// If `MUTABLE`, returns a way to encode what the argument points to once the call has ended.
    ///
    /// # Safety
    /// The loan is called only after the last use of `self`, and while its target is still alive.
    unsafe fn lend(&mut self) -> Option<Loan> {
        None
    }
}

/// Encodes an argument that the call may have changed.
pub type Loan = Box<dyn Fn(&mut Encoder)>;

//! One side of a pair, as far as making the domain needs to know it.

use twinfuzz_side::Language;
use twinfuzz_value::{Signature, Value};

/// What messages call the two sides.
pub const UPSTREAM: &str = "upstream";
pub const PORT: &str = "the port";

/// A side that has a signature.
#[derive(Clone, Copy)]
pub struct TypedSide<'a> {
    /// [`UPSTREAM`] or [`PORT`].
    pub role: &'static str,
    pub language: &'static Language,
    /// The file or module, as the user wrote it.
    pub file: &'a str,
    pub function: &'a str,
    pub signature: &'a Signature,
    /// The literals of its source.
    pub constants: &'a [Value],
}

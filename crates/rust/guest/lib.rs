//! The crate that every Rust side links. It depends only on the wire codec, and is compiled without coverage, so that
//! whatever is not generic here neither counts as the side's code nor has its comparisons logged.

pub use twinfuzz_wire as wire;
pub use twinfuzz_wire::{call, operands};

mod adapters;
mod collections;
mod constants;
mod data;
mod decoder;
mod description;
mod encoder;
mod exchange;
mod exports;
mod hooks;
mod macros;
mod pointers;
pub mod probes;
mod scalars;
pub mod slots;
mod standard;

pub use data::Data;
pub use decoder::Decoder;
pub use description::{Definition, Layout, Type, Variant, signature};
pub use encoder::Encoder;
pub use exchange::{Exchange, answer};
pub use exports::Region;
/// For code that is added to `no_std` crates.
pub extern crate std;

//! The crate `twinfuzz_support`, which every Rust side links. It runs in the worker, beside the
//! user's code.
//!
//! - `exports` has the symbols that the worker calls, and `exchange` runs one call.
//!   [`sequence`] runs calls on objects of a type.
//! - [`Data`] says how a type is described, decoded and encoded. `macros` implements it for the
//!   user's types, and [`slots`] copes with types that lack it.
//! - `hooks` receives edge coverage and compared operands from LLVM's instrumentation.
//! - [`probes`] and `constants` are what the mutant schemata call.
//!
//! It is compiled by the user's toolchain, which may be as old as Rust 1.88, and depends only on
//! the wire codec. It has no coverage itself. But whatever is generic or inlined is compiled into
//! the side, where its branches count as the user's and its comparisons are logged. That is the
//! reason for each `#[inline(never)]` here.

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
mod memory;
mod objects;
mod pointers;
pub mod probes;
mod scalars;
pub mod sequence;
pub mod slots;
mod standard;
mod unwinding;

pub use data::Data;
pub use decoder::Decoder;
pub use description::{Definition, Layout, Type, Variant, signature};
pub use encoder::Encoder;
pub use exchange::{Exchange, answer};
pub use memory::Region;
/// For code that is added to `no_std` crates.
pub extern crate std;

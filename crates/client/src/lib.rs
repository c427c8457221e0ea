//! Thin clients of the twinfuzz binary: the public library, which the `twinfuzz` crate re-exports, and the module that
//! `twinfuzz init` copies into a cargo-fuzz crate. Both start the binary and leave all judging to it.

mod connection;
mod library;
pub mod message;

#[cfg(any(feature = "proptest", feature = "quickcheck"))]
pub use library::Input;
pub use library::{Comparison, Error, Pair, Status};

/// The files of the module that cargo-fuzz targets use, by name.
pub const CARGO_FUZZ_MODULE: [(&str, &str); 4] = [
    ("mod.rs", include_str!("../guest/mod.rs")),
    ("connection.rs", include_str!("connection.rs")),
    ("message.rs", include_str!("message.rs")),
    ("options.rs", include_str!("../guest/options.rs")),
];

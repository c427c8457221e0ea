//! Compares a function with its port from inside `cargo test`.
//!
//! This is a thin client: the `twinfuzz` binary, found in the `TWINFUZZ` variable or on `PATH`,
//! builds and runs both sides and judges them as `twinfuzz fuzz` does. Depend on it with
//! `default-features = false`, and add the feature `proptest` or `quickcheck` for inputs from the
//! pair's domain.
//!
//! ```
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/client/doc-examples/setup.rs.in"));
//! let pair = twinfuzz::Pair::open("half")?;
//! for x in 0..100 {
//!     pair.assert_agrees(&x);
//! }
//! # Ok::<(), twinfuzz::Error>(())
//! ```
//!
//! In the examples, `half` is Python's `x // 2` against Rust's `x / 2` on an `i8`. They differ on
//! negative odd numbers.
#![warn(missing_docs)]

#[cfg(any(feature = "proptest", feature = "quickcheck"))]
pub use twinfuzz_client::Input;
pub use twinfuzz_client::{Comparison, Error, Pair, Status};

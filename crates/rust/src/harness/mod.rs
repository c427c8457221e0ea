//! Writes the harness: the code that lets a worker call the user's function.
//!
//! The user derives nothing, and private items work too. That is because the harness is a few macro
//! calls that are spliced into a copy of the user's own modules:
//!
//! ```text
//! struct Point { x: i32 }
//! fn norm(p: Point) -> i32 { … }
//!
//! ::twinfuzz_support::data! { … Point … }      // `derive`, for each type that `types` finds
//! ::twinfuzz_support::export! { … norm … }     // `export`
//! ```
//!
//! `additions` splices them in, and `guest/macros.rs` defines the macros. Once the library is
//! built, `signature` asks it what each function takes, since only the compiler knows the types.

pub mod additions;
mod class;
mod derive;
pub mod export;
pub mod signature;
pub mod target;
pub mod types;

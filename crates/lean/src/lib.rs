//! Lean as a side of a pair, the [`model`]s that twinfuzz writes in it, and the [`audit`] of Lean
//! proofs, which [`assist`] helps to write.
//!
//! A side is built in three steps, each cached by its content:
//!
//! 1. The guest modules in `guest/` are compiled, once for each toolchain.
//! 2. The user's file is compiled, with its imports (`project`, `compiler`).
//! 3. `Describe.lean` reads the functions' signatures, and derives a caller for each.
//!
//! Lean's interpreter then runs that caller under `Driver.lean`, which speaks the line protocol.

pub mod assist;
pub mod audit;
mod compiler;
mod frontend;
mod imports;
mod lake;
pub mod model;
mod module_names;
mod project;
mod runner;
mod syntax;
mod toolchain;
mod words;

use twinfuzz_side::driven::Driven;
use twinfuzz_side::{Language, Quirks};

pub static LEAN: Language = Language {
    name: "Lean",
    extensions: &[".lean"],
    frontend: &Driven(frontend::compile),
    quirks: Quirks::NONE,
    syntax: &syntax::SYNTAX,
};

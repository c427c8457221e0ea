//! Reads the user's code, without compiling it.
//!
//! `project` finds the crate that holds a file, and `tree` parses that crate's modules. The others
//! ask questions of those trees. Only `exports` resolves names: elsewhere things are known by their bare names,
//! and each module says to which side it errs.

pub mod cfg;
pub mod class;
pub mod declarations;
pub mod exports;
pub mod function;
pub mod members;
pub mod mining;
pub mod names;
pub mod outline;
pub mod project;
mod trait_methods;
pub mod tree;

//! The walk over the syntax tree, which decides what to plant where. Each module adds the methods
//! for one kind of syntax to `Walker`, and uses only the walker's public interface.
//!
//! The walk starts in `functions`, goes through the blocks of each function in `flow`, and through
//! their expressions in `expressions`, which hands on to the other modules.
//!
//! Three rules hold for all planted code:
//!
//! - With no mutant on, it behaves as the original does, and evaluates each operand once.
//! - It adds no line break, so the compiler's line numbers are the user's.
//! - An expression that is moved to the start of a block goes in parentheses. Otherwise one that
//!   begins with a block, as `if a { b } else { c } as u32` does, would be read as a statement that
//!   ends there.

mod blocks;
mod const_functions;
mod constants;
mod discriminants;
mod effects;
mod expressions;
mod flow;
mod functions;
mod initialisers;
mod lets;
mod macros;
mod names;
mod operators;
mod pattern_literals;
mod patterns;
mod unknown_macros;

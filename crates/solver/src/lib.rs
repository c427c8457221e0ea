//! All that concerns solvers. [`prover`] writes queries and runs them. The rest turns a file given
//! for replay into inputs: JSON, or what z3, z3py, cvc5 and Lean print.
//!
//! A solver's counterexample goes through four steps, each a module:
//!
//! 1. `scan` finds the answers among whatever else the solver printed.
//! 2. `syntax` parses the values of each answer, in any of three notations, into one kind of term.
//! 3. `eval` reduces a term to literals, constructors and arrays.
//! 4. `bind` matches the model's variables with the parameters, and builds an input of the domain.
//!
//! ```text
//! sat
//! ((define-fun xs () (Array Int Int) (store ((as const (Array Int Int)) 0) 1 (- 7)))
//!  (define-fun xs_len () Int 3))
//! ```
//!
//! reads as `{"xs": [0, -7, 0]}`. Every guess on the way is recorded in the [`Candidate`], and
//! `limits` bounds the work, so that no text can hang the reader or overflow its stack.

mod answer;
mod bind;
mod entry;
mod eval;
mod limits;
pub mod prover;
mod reader;
mod scan;
mod syntax;
mod term;
#[cfg(test)]
mod tests;

pub use entry::{Candidate, Entry, Reading};
pub use reader::Reader;

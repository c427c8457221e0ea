//! Asks an SMT solver about programs of the intermediate language.
//!
//! `symbolic` turns a program into `term`s, `smtlib` writes those as a query, and `process` has z3
//! or cvc5 answer it. Two kinds of question are built on that:
//!
//! | module | asks |
//! |---|---|
//! | `claim` | Does a predicate hold on a whole domain? If not, for which input? |
//! | `equivalence` | Does a mutant change nothing? `pieces` finds the code to compare, and `witnesses` most differences. |

mod claim;
mod equivalence;
mod pieces;
mod process;
mod smtlib;
mod symbolic;
mod term;
#[cfg(test)]
mod tests;
mod witnesses;

pub use claim::{Bounds, Claim, Decision};
pub use equivalence::{Callers, Comparer, Effort, Equivalence};
pub use process::{Solver, Work};

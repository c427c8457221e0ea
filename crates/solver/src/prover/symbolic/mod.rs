//! Symbolic execution: runs a program on all inputs at once, and gives its results as terms.
//!
//! Both ways of each branch are run, and their states are merged again. So the terms grow with the
//! program's unrolled size, and not with its number of paths.
//!
//! | module | job |
//! |---|---|
//! | `value`, `lists` | values whose leaves are terms |
//! | `arbitrary` | values about which nothing is known but their type, and their reading from a model |
//! | `flow` | the state, and the jumps that leave an expression |
//! | `executor` | scopes, branches and jumps |
//! | `expressions`, `operators`, `places`, `loops` | the meaning of each kind of expression |
//! | `abstraction` | unknown code as uninterpreted functions |
//! | `piece`, `comparison` | runs a mutant's piece beside the original's |

mod abstraction;
mod arbitrary;
mod comparison;
mod executor;
mod expressions;
mod flow;
mod lists;
mod loops;
mod operators;
mod piece;
mod places;
mod value;

pub use arbitrary::Input;
pub use executor::{Called, Executor, Loops, Unknowns};
pub use flow::{Doubt, Site, TooHard};
pub use operators::MOST_BITS;
pub use piece::{Piece, Pieces};
pub use value::Values;

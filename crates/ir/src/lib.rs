//! The intermediate language: a small, typed and imperative language to which sides are lowered.
//!
//! A [`Program`] is a model of one function and of all that it calls. It keeps the source's names
//! and structure. Whatever a language leaves implicit is written out: overflow checks, bounds
//! checks, conversions, and the library functions that the code calls. So every [`Op`] means the
//! same in the [`Interpreter`], in SMT-LIB and in Lean.
//!
//! All values are immutable and nothing is shared. A function changes its caller's data only
//! through an in-out parameter. There are no function values: a closure is inlined, or becomes a
//! function with more parameters.
//!
//! Lowering never guesses. Code that is not modelled exactly becomes an [`Unknown`].
//!
//! A guest in another language writes a program as JSON, in the form that serde derives.

mod build;
mod check;
mod datum;
mod interpreter;
mod messages;
mod operators;
mod print;
mod program;
mod renaming;
mod types;
mod walk;

pub use datum::Datum;
pub use interpreter::{Ending, Interpreter, Run, Stuck};
pub use operators::{NoValue, Op, Rounding};
pub use program::{
    Argument, Arm, DefaultValue, Effect, Expr, Failure, FailureClass, Function, Label, Literal,
    Local, LocalId, Location, Node, Parameter, Place, Program, Step, Unknown,
};
pub use types::{EnumType, Field, ListKind, Precision, RecordType, Type, Variant, Width};

//! Describes the signatures of functions and classes.
//!
//! Node tells which definition a target is (`crate::node`). `reader` reads the annotations there,
//! with `lookup` for the names in them, and `shapes` writes the JSON that the engine and the guest
//! both read.

mod classes;
mod constants;
mod functions;
mod hidden;
mod lookup;
mod makers;
mod operators;
mod reader;
mod shapes;
mod types;

pub use classes::{describe_class, private_names};
pub use functions::Describer;
pub use reader::constructor_of;

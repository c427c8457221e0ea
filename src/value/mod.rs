//! Values, the shapes that describe them, and their forms on the wire and in JSON.

mod codec;
mod data;
mod description;
mod json;
mod membership;
mod misfit;
mod outcome;
mod shape;
mod simplicity;

pub use data::{Name, Record, RecordType, Value, same_name};
pub use description::{Parameter, Signature};
pub use json::Json;
pub use membership::distinct;
pub use misfit::{Misfit, MisfitKind, excerpt};
pub use outcome::{Failure, FailureKind, Outcome};
pub use shape::{EnumShape, FloatRange, IntRange, Length, Link, Pattern, Shape, TextFormat, TextRule, VariantShape};
pub use simplicity::char_rank;

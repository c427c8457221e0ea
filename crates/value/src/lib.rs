//! Values, the shapes that describe them, and their forms on the wire and in JSON.

mod codec;
mod data;
mod description;
mod documents;
mod format;
mod json;
mod membership;
mod misfit;
mod outcome;
mod shape;
mod signature;
mod simplest;
mod simplicity;
mod ties;

pub use data::{Name, Record, RecordType, Value, same_name, same_words};
pub use documents::{Documents, decoded, has_json_extension};
pub use format::TextFormat;
pub use json::{Json, position_of};
pub use membership::distinct;
pub use misfit::{Misfit, MisfitKind, excerpt};
pub use outcome::{Facet, FacetRule, Failure, FailureCause, FailureKind, Outcome};
pub use shape::{
    BYTE, EnumShape, FloatRange, IntRange, Length, Pattern, Shape, TextRule, VariantShape,
    elements_of,
};
pub use signature::{ClassMember, Parameter, Signature, TypeDeclaration};
pub use simplicity::char_rank;
pub use ties::Ties;

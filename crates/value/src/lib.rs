//! The data that the supervisor's crates pass around. Workers know only its bytes.
//!
//! - A [`Value`] is an input or a result, in the same form for every language. An [`Outcome`] is
//!   all that one call gave.
//! - A [`Shape`] is a set of values: a type with its bounds. A [`Signature`] has one for each
//!   parameter of a function, and is read from the JSON that a language writes (`description`).
//!   `membership` tests whether a value is in a shape, and a [`Misfit`] says why one is not.
//! - A [`ClassSignature`] has a signature for each member of a class, whose inputs are a
//!   [`sequence`] of calls.
//! - A value has two external forms: JSON for people and stored files (`json`, `documents`), and
//!   bytes for the sides (`codec`).
//! - The members of a shape are ordered by simplicity, and shrinking moves down that order
//!   (`simplicity`, `simplest`).

mod class;
mod codec;
mod data;
mod description;
mod documents;
mod format;
mod json;
mod links;
mod membership;
mod misfit;
mod outcome;
pub mod sequence;
mod shape;
mod signature;
mod simplest;
mod simplicity;
#[cfg(test)]
mod tests;

pub use class::{ClassSignature, Member, MemberKind};
pub use data::{Name, Record, RecordType, Value, same_name, same_words};
pub use documents::{Documents, decoded, has_json_extension};
pub use format::TextFormat;
pub use json::{Json, position_of};
pub use links::LinkTable;
pub use membership::distinct;
pub use misfit::{Misfit, MisfitKind, excerpt};
pub use outcome::{CutOff, Facet, FacetRule, Failure, FailureCause, FailureKind, Outcome, Place};
pub use shape::{
    BYTE, EnumShape, FloatRange, IntRange, Length, Pattern, Shape, TextRule, VariantShape,
    elements_of,
};
pub use signature::{ClassMember, Maker, MakerKind, Parameter, Signature, TypeDeclaration, Unseen};
pub use simplicity::char_rank;

//! Source that is compiled into sides or runs beside them. It depends on nothing else in this crate.

pub mod call;
pub mod callee;
pub mod coverage;
pub mod executor;
pub mod native;
pub mod operands;
#[cfg(feature = "python-host")]
mod python;
pub mod wire;

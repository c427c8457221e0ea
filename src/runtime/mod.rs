//! Source that is compiled into sides or runs beside them. It depends on nothing else in this crate.

pub mod call;
pub mod callee;
pub mod coverage;
pub mod executor;
pub mod native;
#[cfg_attr(
    not(feature = "python-host"),
    expect(dead_code, reason = "the binary reads logs, and only sides write them")
)]
pub mod operands;
#[cfg(feature = "python-host")]
mod python;
#[cfg_attr(not(feature = "python-host"), expect(dead_code, reason = "only sides tell the causes of panics apart"))]
pub mod wire;

//! What every other crate of the supervisor needs: errors, progress and cancellation, hashing, the
//! build cache, and running tools such as compilers.

pub mod cache;
pub mod control;
pub mod digest;
pub mod error;
pub mod files;
pub mod linux;
pub mod parallel;
pub mod tool;

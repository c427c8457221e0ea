//! Scratch projects, the binary, and optional toolchains.

mod models;
mod project;
mod tools;

pub use project::{Project, Report, Run};
pub use tools::{python_with, repository, tool};

//! What every step of one build works with, and how its failures are worded for the user.

use super::mirror::Mirror;
use super::support::Support;
use crate::toolchain::Toolchain;
use cargo_metadata::diagnostic::Diagnostic;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use twinfuzz_base::error::Error;
use twinfuzz_side::BuildContext;

/// How many of the compiler's errors a message holds.
const SHOWN_ERRORS: usize = 3;

/// What one build works with.
pub struct Tools<'a> {
    pub context: &'a BuildContext,
    pub toolchain: &'a Toolchain,
    pub support: Support,
    pub mirror: Mirror,
    /// A folder for the compiler's artifacts.
    pub output: &'a Path,
    /// The side's file or crate, as messages name it.
    pub shown: &'a str,
    /// When the build began, before any source was read.
    pub started: SystemTime,
}

impl Tools<'_> {
    /// The user's path for one that a compiler names.
    pub fn user_path(&self, path: &str) -> PathBuf {
        self.mirror.user_path(path.as_ref())
    }

    /// Rewords a tool's failure, so that it names the user's files and not the mirror's.
    pub fn with_user_paths(&self, error: Error) -> Error {
        if !error.is_users() {
            return error;
        }
        Error::Build(
            self.mirror
                .with_user_paths(&error.to_string(), &self.context.root),
        )
    }

    pub fn does_not_compile(&self, errors: &[Diagnostic]) -> Error {
        let mut message = format!("{} does not compile:", self.shown);
        for error in errors.iter().take(SHOWN_ERRORS) {
            message += "\n\n";
            message += error.rendered.as_ref().unwrap_or(&error.message).trim_end();
        }
        if errors.len() > SHOWN_ERRORS {
            message += &format!("\n\nand {} more", errors.len() - SHOWN_ERRORS);
        }
        self.with_user_paths(Error::Build(message))
    }
}

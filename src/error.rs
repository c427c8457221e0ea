//! Why a run could not go on. The user's errors are kept apart from the tool's.

use std::fmt::Display;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Usage or set-up. The message says what to do.
    #[error("{0}")]
    User(String),
    #[error("interrupted")]
    Interrupted,
    #[error("a bug in twinfuzz: {0}")]
    Bug(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub trait Context<T> {
    /// Makes a failure the user's, as "`doing`: cause".
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| Error::User(format!("{}: {cause}", doing())))
    }
}

//! Why a run could not go on. The user's errors are kept apart from the tool's.

use std::any::Any;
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
    /// Makes a failure the user's, as "`doing`: cause". An interruption is no failure, and stays what it is.
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Display + Any> Context<T> for Result<T, E> {
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| match (&cause as &dyn Any).downcast_ref() {
            Some(Error::Interrupted) => Error::Interrupted,
            _ => Error::User(format!("{}: {cause}", doing())),
        })
    }
}

/// "; did you mean…" with the nearest of `known`, or the list of them if none is near.
pub fn suggestion<T: AsRef<str>>(word: &str, known: &[T]) -> String {
    let likeness = |known: &&str| strsim::normalized_damerau_levenshtein(&word.to_lowercase(), &known.to_lowercase());
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let contains =
        |known: &&&str| word.len() > 2 && (known.contains(word) || known.len() > 2 && word.contains(**known));
    match nearest.filter(|nearest| likeness(nearest) >= 0.5).or_else(|| known.iter().find(contains)) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if known.is_empty() => String::new(),
        None => {
            let more = if known.len() > 20 { ", …" } else { "" };
            format!("; choose from `{}`{more}", known[..known.len().min(20)].join("`, `"))
        }
    }
}

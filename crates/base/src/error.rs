//! Why a run could not go on.
//!
//! An error's variant says what went wrong, so code never has to read its message. Most are the
//! user's to fix, and their messages say what to do. The two that are not, an interruption and a
//! bug of ours, have exit codes of their own.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The command line, or what it names, cannot be used as it is.
    #[error("{0}")]
    Usage(String),
    /// A line of one of the user's files cannot be read.
    #[error("{file}:{line}: {problem}")]
    Malformed {
        file: String,
        line: usize,
        problem: String,
    },
    /// A function takes or gives something that cannot be made or compared.
    #[error("{0}")]
    Signature(String),
    /// A compiler, an interpreter or a feature of the system is missing or unfit.
    #[error("{0}")]
    Toolchain(String),
    #[error("{tool} did not finish in {} s", limit.as_secs_f64())]
    ToolTimeout { tool: String, limit: Duration },
    /// A compiler or build tool refused the user's code. The message has its diagnostics.
    #[error("{0}")]
    Build(String),
    /// A compiled library lacks a function that its source has.
    #[error("`{function}` is not in the build")]
    NotInBuild { function: String },
    /// The user's code failed outside a call: while it was loading, or in one of the manifest's
    /// expressions.
    #[error("{0}")]
    Load(String),
    /// Another process did not keep to the protocol that it shares with this one.
    #[error("{0}")]
    Protocol(String),
    /// A step failed, for a cause that is kept as it was.
    #[error("{doing}: {cause}")]
    Failed {
        doing: String,
        #[source]
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
    #[error("interrupted")]
    Interrupted,
    #[error("a bug in twinfuzz: {0}")]
    Bug(String),
}

impl Error {
    /// Whether the user can fix it. Only such an error may be explained further, or lead to another
    /// attempt.
    pub fn is_users(&self) -> bool {
        !matches!(self, Self::Interrupted | Self::Bug(_))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub trait Context<T> {
    /// Names the step that failed, as "`doing`: cause". An interruption and a bug stay what they
    /// are.
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> Context<T> for Result<T, E> {
    fn context<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.into();
            match cause.downcast_ref() {
                Some(Error::Interrupted) => Error::Interrupted,
                Some(Error::Bug(bug)) => Error::Bug(format!("{}: {bug}", doing())),
                _ => Error::Failed {
                    doing: doing().to_string(),
                    cause: cause.into(),
                },
            }
        })
    }
}

/// The end of a message about an unknown word: "; did you mean…" with the nearest of `known`, or
/// the list of them if none is near.
pub fn suggestion<T: AsRef<str>>(word: &str, known: &[T]) -> String {
    const MAX_LISTED: usize = 20;
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    if known.is_empty() {
        return String::new();
    }
    if let Some(nearest) = nearest(word, &known) {
        return format!("; did you mean `{nearest}`?");
    }
    let listed = known[..known.len().min(MAX_LISTED)].join("`, `");
    let more = if known.len() > MAX_LISTED {
        ", …"
    } else {
        ""
    };
    format!("; choose from `{listed}`{more}")
}

/// The name that is fewest edits away, if it is near enough. Failing that, the first name that
/// contains the word or that the word contains.
fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.5;
    /// A shorter text is a part of too many names to mean one of them.
    const MIN_PART: usize = 3;
    let similarity = |name: &str| {
        strsim::normalized_damerau_levenshtein(&word.to_lowercase(), &name.to_lowercase())
    };
    let best = known
        .iter()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))?;
    if similarity(best) >= MIN_SIMILARITY {
        return Some(best);
    }
    if word.len() < MIN_PART {
        return None;
    }
    let overlaps =
        |name: &&str| name.contains(word) || (name.len() >= MIN_PART && word.contains(name));
    known.iter().copied().find(overlaps)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::error::Error as _;
    use std::io;

    #[test]
    fn context_keeps_the_cause() {
        let error = Err::<(), _>(io::Error::other("disk full"))
            .context(|| "cannot save")
            .unwrap_err();
        assert_eq!(error.to_string(), "cannot save: disk full");
        assert!(error.is_users());
        assert_eq!(error.source().unwrap().to_string(), "disk full");
    }

    #[test]
    fn context_blames_the_user_for_neither_an_interruption_nor_a_bug() {
        for error in [Error::Interrupted, Error::Bug("lost".into())] {
            assert!(
                !Err::<(), _>(error)
                    .context(|| "cannot save")
                    .unwrap_err()
                    .is_users()
            );
        }
    }

    #[test]
    fn the_nearest_name_is_suggested_and_otherwise_all_are_listed() {
        assert_eq!(
            suggestion("slugfy", &["price", "slugify"]),
            "; did you mean `slugify`?"
        );
        assert_eq!(
            suggestion("x", &["price", "slugify"]),
            "; choose from `price`, `slugify`"
        );
    }
}

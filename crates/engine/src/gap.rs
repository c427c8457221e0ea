//! Gaps: the reasons, other than differences and survivors, not to trust a run.
//!
//! Any stage can find one. A stage that narrows the comparison returns a [`Partial`], so that its
//! caller cannot have the result without taking what was left out. `gate::verdict` alone decides
//! what a gap means for the verdict.
//!
//! # Adding a kind
//!
//! 1. Add it to [`GapKind`], and to the table in `docs/verdicts.md`.
//! 2. Make its gaps with [`Gap::omission`] if they count only in `check`, else with [`Gap::new`].
//! 3. If `mutate` does not look for it, add it to `NOT_OF_MUTATE` in `gate/stale.rs`. Otherwise that
//!    command would call its waivers stale.

use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// Upstream accepts or offers something that the port lacks.
    Missing,
    /// Upstream compares an input with a number that the port's type cannot hold.
    Narrowed,
    /// Upstream does or gives something that the run had nothing to compare with.
    Uncompared,
    /// Too few inputs gave values to compare.
    Vacuous,
    /// A difference did not repeat.
    Flaky,
    /// Upstream crashed, or ran out of time or memory, so there was nothing to compare with.
    Exhausted,
    /// Upstream's behaviour is undefined on some inputs, so there was nothing to compare with.
    Undefined,
    /// A stored or given input could not be read as an input of the pair.
    Unusable,
    /// Code of upstream never ran.
    Unreached,
    /// Code takes no probes or no mutants, so nobody can say what the run missed in it.
    Opaque,
    /// Nothing could be mutated.
    NoMutants,
    /// The run ended before its work did.
    Unfinished,
}

impl GapKind {
    /// The word for it in reports and ids.
    pub fn word(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Narrowed => "narrowed",
            Self::Uncompared => "uncompared",
            Self::Vacuous => "vacuous",
            Self::Flaky => "flaky",
            Self::Exhausted => "exhausted",
            Self::Undefined => "undefined",
            Self::Unusable => "unusable",
            Self::Unreached => "unreached",
            Self::Opaque => "opaque",
            Self::NoMutants => "no-mutants",
            Self::Unfinished => "unfinished",
        }
    }
}

impl fmt::Display for GapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl Serialize for GapKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

/// What a gap is about, which its id is made from.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// Something about one pair, such as a parameter. Empty for the pair as a whole.
    OfPair(String),
    /// A file of the port that has no mutants. A waiver of the bare kind holds for it too.
    File(String),
    /// A piece of code, with its whole id. It is the same for every function of a manifest that
    /// runs it.
    Code(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub kind: GapKind,
    pub subject: Subject,
    /// What is wrong, and what to do. A line that is indented is code.
    pub message: String,
    /// A file and a line in it.
    pub location: Option<(String, usize)>,
    /// The id of the group that it is waived with, if it is in a published library.
    pub group: Option<String>,
    /// The ids of the waivers for all the gaps of its kind in its function, class or module.
    pub wider_ids: Vec<String>,
    /// It tells what a run left out, which only `check` promises not to do. Other commands print it
    /// as a note.
    pub is_omission: bool,
}

impl Gap {
    pub fn new(kind: GapKind, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self::about(kind, Subject::OfPair(subject.into()), message.into())
    }

    /// A gap for something that the run left out. See [`Self::is_omission`].
    pub fn omission(kind: GapKind, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            is_omission: true,
            ..Self::new(kind, subject, message)
        }
    }

    pub fn about(kind: GapKind, subject: Subject, message: String) -> Self {
        Self {
            kind,
            subject,
            message,
            location: None,
            group: None,
            wider_ids: Vec::new(),
            is_omission: false,
        }
    }

    /// The same gap, as that of one method of a class.
    pub fn within(mut self, method: &str) -> Self {
        if let Subject::OfPair(subject) = &mut self.subject {
            *subject = format!("{method}.{subject}");
        }
        self.message = format!("In `{method}`: {}", self.message);
        self
    }

    pub fn at(self, file: &str, line: usize) -> Self {
        Self {
            location: Some((file.to_owned(), line)),
            ..self
        }
    }

    /// The id by which a waiver names it, such as `missing:price:tier.TRIAL`.
    ///
    /// `function` is the pair's, if its manifest lists functions, as those share one file of
    /// waivers.
    pub fn id(&self, function: Option<&str>) -> String {
        match &self.subject {
            Subject::Code(id) => id.clone(),
            Subject::OfPair(subject) | Subject::File(subject) => {
                let mut parts = vec![self.kind.word(), function.unwrap_or_default(), subject];
                parts.retain(|part| !part.is_empty());
                parts.join(":")
            }
        }
    }

    /// The ids that name it where there is only one function to mean.
    pub fn bare_ids(&self) -> Vec<String> {
        match self.subject {
            Subject::File(_) => vec![self.id(None), self.kind.word().to_owned()],
            _ => vec![self.id(None)],
        }
    }
}

/// A result that covers less than it was asked to, with the gaps that say what it leaves out.
#[must_use]
pub struct Partial<T> {
    value: T,
    gaps: Vec<Gap>,
}

impl<T> Partial<T> {
    pub fn new(value: T, gaps: Vec<Gap>) -> Self {
        Self { value, gaps }
    }

    /// Moves the gaps to `gaps`, and gives the result. There is no other way to it.
    pub fn take(mut self, gaps: &mut Vec<Gap>) -> T {
        gaps.append(&mut self.gaps);
        self.value
    }
}

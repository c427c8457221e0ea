//! How one call ended: with a value or a failure, and with what else its caller can see.
//!
//! The oracle compares two of these. `codec` has their form on the wire.

use crate::Value;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub result: Result<Value, Failure>,
    /// The watched arguments, as the call left them, each with its parameter's name.
    pub arguments: Vec<(String, Value)>,
    /// It is empty unless both sides are in a dynamic language.
    pub facets: Vec<Facet>,
    /// If the call is a step of a sequence, the outcomes of the steps before it.
    pub earlier: Vec<Outcome>,
}

/// Something that a caller in the same language sees of a result, and that its value does not show.
#[derive(Clone, Debug, PartialEq)]
pub struct Facet {
    /// What is seen, and where, as `type(returned[].tags)`. The elements of a set are at `{}`.
    pub label: String,
    pub rule: FacetRule,
    pub value: Value,
}

/// When a facet that only one side has is a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FacetRule {
    /// Always.
    Equal,
    /// If upstream has it: the port may show more.
    Kept,
    /// Never.
    Shared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The exception's class or the error's variant; `None` if it is opaque.
    pub name: Option<String>,
    /// The fields of a structured error.
    pub value: Option<Value>,
    pub message: String,
    pub cause: FailureCause,
    /// Where the behaviour is undefined, if that is the cause.
    pub place: Option<Arc<Place>>,
}

/// A line of a side's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// As reports show it.
    pub file: String,
    pub line: usize,
    /// The function that holds it.
    pub function: String,
    /// Its tokens, without comments.
    pub code: String,
}

/// One way in which a call comes to no answer. Each is a finding of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CutOff {
    pub kind: FailureKind,
    pub place: Option<Arc<Place>>,
}

impl From<FailureKind> for CutOff {
    fn from(kind: FailureKind) -> Self {
        Self { kind, place: None }
    }
}

/// What sets a failure apart from others of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureCause {
    #[default]
    Ordinary,
    /// An error that tells of broken code, such as `NameError`.
    Defect,
    /// A `TypeError` or `AttributeError` that no `raise` statement made.
    Accident,
    /// An error of a constructor or validator, raised while the arguments were built.
    Refusal,
    /// A panic that a build without overflow checks would not have.
    OverflowCheck,
    /// An outcome that is too large or too deep to compare. Its kind is `Memory`, but no limit on
    /// memory lifts it.
    SizeLimit,
    /// A sanitizer found that the behaviour is undefined. Its kind is `Crash`.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// An exception, or the `Err` of a result.
    Error,
    Panic,
    /// The process ended, with any status.
    Crash,
    Timeout,
    Memory,
}

impl FailureKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Panic => "panic",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Memory => "memory",
        }
    }

    /// Whether the call never came to an answer.
    pub fn is_exhaustion(self) -> bool {
        matches!(self, Self::Crash | Self::Timeout | Self::Memory)
    }
}

impl Failure {
    /// A failure without a name or fields.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            name: None,
            value: None,
            message: message.into(),
            cause: FailureCause::Ordinary,
            place: None,
        }
    }

    pub fn cut_off(&self) -> CutOff {
        CutOff {
            kind: self.kind,
            place: self.place.clone(),
        }
    }
}

impl Outcome {
    /// An outcome without arguments or facets.
    pub fn of(result: Result<Value, Failure>) -> Self {
        Self {
            result,
            arguments: Vec::new(),
            facets: Vec::new(),
            earlier: Vec::new(),
        }
    }

    /// The outcome of each step of its sequence, with itself last.
    pub fn steps(&self) -> impl Iterator<Item = &Self> {
        self.earlier.iter().chain([self])
    }

    /// The outcome of the step of this index, alone.
    pub fn of_step(&self, step: usize) -> Self {
        let step = self.earlier.get(step).unwrap_or(self);
        Self {
            result: step.result.clone(),
            arguments: step.arguments.clone(),
            facets: step.facets.clone(),
            earlier: Vec::new(),
        }
    }

    /// Makes it the outcome of the step of this index, and forgets the later ones.
    pub fn end_at(&mut self, step: usize) {
        if step < self.earlier.len() {
            let mut earlier = std::mem::take(&mut self.earlier);
            earlier.truncate(step + 1);
            *self = earlier.swap_remove(step);
            self.earlier = earlier;
        }
    }

    /// Whether it is of a step that did not run, as an object that it needs does not exist.
    pub fn is_skipped(&self) -> bool {
        matches!(self.result, Ok(Value::Absent))
    }

    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        Self::of(Err(Failure::new(kind, message)))
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.result.as_ref().err()
    }

    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.failure().map(|failure| failure.kind)
    }

    /// Whether it ran out of time or memory. Which comes first often depends on the machine.
    pub fn hung(&self) -> bool {
        matches!(
            self.failure_kind(),
            Some(FailureKind::Timeout | FailureKind::Memory)
        )
    }

    /// The key under which the report's `outcomes` counts this one.
    pub fn class(&self) -> &str {
        match &self.result {
            Ok(Value::Bool(true)) => "true",
            Ok(Value::Bool(false)) => "false",
            Ok(Value::Variant(name, _)) => name,
            Ok(_) => "returned",
            Err(failure) => failure.name.as_deref().unwrap_or(failure.kind.word()),
        }
    }
}

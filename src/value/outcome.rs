//! How one call ended.

use super::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub result: Result<Value, Failure>,
    /// The watched arguments, as the call left them, each with its parameter's name.
    pub arguments: Vec<(String, Value)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The exception's class or the error's variant; `None` if it is opaque.
    pub name: Option<String>,
    /// The fields of a structured error.
    pub value: Option<Value>,
    pub message: String,
    /// A fault in the code rather than a rejection, such as `NameError`: it agrees with nothing.
    pub defect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    Error,
    Panic,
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

impl Outcome {
    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        let failure = Failure { kind, name: None, value: None, message: message.into(), defect: false };
        Self { result: Err(failure), arguments: Vec::new() }
    }

    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.result.as_ref().err().map(|failure| failure.kind)
    }

    /// Whether it ran out of time or memory. Which comes first often depends on the machine.
    pub fn hung(&self) -> bool {
        matches!(self.failure_kind(), Some(FailureKind::Timeout | FailureKind::Memory))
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

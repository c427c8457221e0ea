//! The failures that stand for the exceptions of .NET's library.

use std::sync::Arc;
use twinfuzz_ir::{Failure, FailureClass};

pub fn failure(name: &str) -> Arc<Failure> {
    Arc::new(Failure {
        class: FailureClass::Error,
        name: Some(name.to_owned()),
        fields: Vec::new(),
    })
}

//! A program that speaks the line protocol, and which of its two forms it speaks.

use crate::worker::Program;
use std::sync::Arc;
use tempfile::TempDir;

/// A program that answers inputs.
#[derive(Clone, Debug)]
pub struct Server {
    pub program: Program,
    pub protocol: Protocol,
    /// The patched copy of the project that it runs in, which must last as long as it may be
    /// started.
    pub _mirror: Option<Arc<TempDir>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// A user's command. It speaks JSON, need not greet, and may hold its answers back.
    Json,
    /// One of twinfuzz's own drivers. It speaks in typed tokens, greets, and answers at once.
    Tokens,
    /// A driver that speaks in binary frames. Each of its inputs is a `Value::Bytes`, which holds
    /// what a hosted side would read.
    Frames,
}

impl Server {
    /// What messages call it.
    pub(super) fn name(&self) -> String {
        let mut line = self.program.path.to_string_lossy().into_owned();
        if self.protocol != Protocol::Json {
            return line;
        }
        for argument in &self.program.arguments {
            line.push(' ');
            line.push_str(&argument.to_string_lossy());
        }
        format!("the command `{line}`")
    }
}

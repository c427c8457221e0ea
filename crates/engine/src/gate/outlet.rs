//! The file in `--out` that gets each difference as soon as it is found, so that a killed run loses none.

use super::{Command, Request};
use crate::corpus;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::Result;
use twinfuzz_base::files::current_folder;
use twinfuzz_value::Value;

pub(super) struct Outlet {
    path: PathBuf,
    found: Vec<Value>,
}

impl Outlet {
    pub fn new(request: &Request, root: &Path, pair: &str) -> Self {
        let folder = request
            .out
            .clone()
            .unwrap_or_else(|| root.join("twinfuzz.out"));
        // A replay is often of the search's file, which must not lose the inputs that are fixed by now.
        let name = if request.command == Command::Replay {
            "replayed.jsonl"
        } else {
            "differences.jsonl"
        };
        Self {
            path: folder.join(pair).join(name),
            found: Vec::new(),
        }
    }

    pub fn add(&mut self, input: &Value) -> Result<()> {
        self.found.push(input.clone());
        corpus::write_inputs(&self.path, &self.found)
    }

    /// Writes the final list, and gives the file's path from the current folder.
    pub fn finish<'a>(&self, inputs: impl IntoIterator<Item = &'a Value>) -> Result<String> {
        corpus::write_inputs(&self.path, inputs)?;
        Ok(self
            .path
            .strip_prefix(current_folder()?)
            .unwrap_or(&self.path)
            .display()
            .to_string())
    }
}

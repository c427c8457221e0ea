//! The file in `--out` that gets each difference as soon as it is found, so that a killed run loses
//! none.

use super::{Command, Request};
use crate::corpus;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::Result;
use twinfuzz_base::files::current_folder;
use twinfuzz_value::Value;

pub(super) struct DifferenceFile {
    path: PathBuf,
    found: Vec<Value>,
}

impl DifferenceFile {
    pub fn new(request: &Request, root: &Path, pair: &str) -> Self {
        // A replay often reads the search's file. It writes another, so that the search's keeps the
        // inputs on which the port has since been fixed.
        let name = if request.command == Command::Replay {
            "replayed.jsonl"
        } else {
            "differences.jsonl"
        };
        Self {
            path: request.out_folder(root).join(pair).join(name),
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
        let shown = self
            .path
            .strip_prefix(current_folder()?)
            .unwrap_or(&self.path);
        Ok(shown.display().to_string())
    }
}

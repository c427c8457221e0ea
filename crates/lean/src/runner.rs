//! Runs `lean` and `lake`. An audit also gives them a deadline and a sandbox.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::linux::confine;
use twinfuzz_base::tool::{abridged, printed, run_tool};

pub const MISSING: &str = "Lean is not installed, or not on PATH. Install it with elan \
                           (https://lean-lang.org/install), or with \
                           `conda install -c conda-forge lean4`.";

/// Runs Lean's tools, within a time limit if there is one.
#[derive(Clone)]
pub struct Runner {
    pub control: Control,
    pub deadline: Option<Instant>,
    /// If set, the tools can write only in this folder.
    sandbox: Option<PathBuf>,
}

impl Runner {
    pub fn new(control: &Control, deadline: Option<Instant>) -> Self {
        Self {
            control: control.clone(),
            deadline,
            sandbox: None,
        }
    }

    /// A runner whose tools can write only in `folder`.
    pub fn confined_to(&self, folder: &Path) -> Self {
        Self {
            sandbox: Some(folder.to_owned()),
            ..self.clone()
        }
    }

    pub fn is_late(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn run(&self, mut command: Command) -> Result<Output> {
        if let Some(folder) = &self.sandbox {
            confine(&mut command, folder, &[])?;
        }
        let limit = self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()));
        run_tool(command, MISSING, limit, &self.control)
    }

    /// Runs `command` and gives its stdout. If it fails, the error is `failure` followed by all
    /// that it printed.
    pub fn ask(&self, command: Command, failure: &str) -> Result<String> {
        let output = self.run(command)?;
        if !output.status.success() {
            return Err(Error::Build(format!(
                "{failure}:\n{}",
                abridged(&printed(&output))
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

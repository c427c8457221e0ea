//! The text that a side is compiled from.

use crate::language::{BuildRequest, Location};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Context, Error, Result};

/// One of the user's files, as it is built.
#[derive(Clone)]
pub struct Source {
    /// The canonical path.
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    /// Reads the file, or takes the overlay's text for it.
    pub fn read(path: &Path, overlay: &BTreeMap<PathBuf, String>) -> Result<Self> {
        let reading = || format!("cannot read {}", path.display());
        let path = path.canonicalize().context(reading)?;
        let text = match overlay.get(&path) {
            Some(text) => text.clone(),
            None => fs::read_to_string(&path).context(reading)?,
        };
        Ok(Self { path, text })
    }

    /// The file of the request's target.
    pub fn of(request: &BuildRequest) -> Result<Self> {
        match &request.target.location {
            Location::File(path) => Self::read(path, &request.overlay),
            other => Err(Error::Bug(format!("{other:?} is no file"))),
        }
    }

    /// The text without a byte-order mark.
    pub fn code(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Its path as reports show it.
    pub fn shown(&self, root: &Path) -> String {
        self.path
            .strip_prefix(root)
            .unwrap_or(&self.path)
            .display()
            .to_string()
    }

    /// Its entry in a report's `sources`.
    pub fn digest(&self, root: &Path) -> (String, String) {
        (self.shown(root), sha256(self.text.as_bytes()))
    }
}

//! Where a side's code is.

use crate::Language;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// An absolute path.
    File(PathBuf),
    /// An importable Python name.
    Module(String),
    Command(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub language: &'static Language,
    pub location: Location,
    /// The manifest's folder, else the current one: commands run here, and modules and venvs are sought from here.
    pub folder: PathBuf,
    /// Crates or modules that the manifest names as the scope. An empty list means the user's own code alone.
    pub scope: Option<Vec<String>>,
    /// The file that Rust glue is a child module of.
    pub inside: Option<PathBuf>,
    /// The crate that an extension module is built from.
    pub extension_crate: Option<PathBuf>,
}

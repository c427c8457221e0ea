//! Names what is to be built.

use std::path::{Path, PathBuf};

/// What a build is of. Its paths are canonical.
pub enum Subject {
    /// A file with the request's functions.
    File(PathBuf),
    /// A file of glue, which becomes a child module of the file `inside`.
    Glue { glue: PathBuf, inside: PathBuf },
    /// A Python extension module, by its package's manifest.
    Extension(PathBuf),
}

impl Subject {
    /// The file by which the crate is found.
    pub fn start(&self) -> &Path {
        match self {
            Self::File(start) | Self::Glue { inside: start, .. } | Self::Extension(start) => start,
        }
    }

    /// The file that holds the request's functions.
    pub fn own_file(&self) -> Option<&Path> {
        match self {
            Self::File(file) | Self::Glue { glue: file, .. } => Some(file),
            Self::Extension(_) => None,
        }
    }

    pub fn is_extension(&self) -> bool {
        matches!(self, Self::Extension(_))
    }
}

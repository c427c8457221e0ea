//! [`Snapshot`]: a copy of the user's repository as it was at one revision.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The revision, as the user wrote it.
    pub revision: String,
    /// The top of the working tree, as a canonical path.
    pub working_tree: PathBuf,
    /// The folder that holds the revision's files, as a canonical path.
    pub copy: PathBuf,
}

impl Snapshot {
    /// Where a path of the working tree is in the copy. `None` if it is outside the repository.
    pub fn then(&self, path: &Path) -> Option<PathBuf> {
        Some(self.copy.join(path.strip_prefix(&self.working_tree).ok()?))
    }

    /// Where a path of the copy is in the working tree. Any other path stays as it is.
    pub fn now(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.copy) {
            Ok(inside) => self.working_tree.join(inside),
            Err(_) => path.to_owned(),
        }
    }

    /// What stands in the copy for the project's `root`. The paths in reports start there.
    pub fn root(&self, root: &Path) -> PathBuf {
        self.then(root).unwrap_or_else(|| self.copy.clone())
    }

    /// How reports show one of its files: as git does, `main:price.py`.
    pub fn shown(&self, path: &str) -> String {
        format!("{}:{path}", self.revision)
    }

    /// The path that was given to [`Self::shown`].
    pub fn unshown<'a>(&self, shown: &'a str) -> Option<&'a str> {
        shown.strip_prefix(&self.revision)?.strip_prefix(':')
    }
}

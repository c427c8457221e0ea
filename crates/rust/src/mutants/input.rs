//! What the rewriter is given. It stays the same through all the rounds of a build.

use twinfuzz_side::SourceFile;

/// A file that gets probes and mutants. Glue never does.
#[derive(Clone, Debug)]
pub struct FileInScope {
    pub file: SourceFile,
    /// What its functions' names start with: `semver::parse` in a library, `parse` in the side's
    /// own crate, and nothing in that crate's root or in a single file.
    pub module: String,
}

impl FileInScope {
    /// Whether it is in a library from a registry or a repository, and not the user's own.
    pub fn is_published(&self) -> bool {
        self.file.library.is_some()
    }
}

/// What is known of the code outside the files in scope.
#[derive(Default)]
pub struct Surroundings {
    /// The names of the procedural macros that the user's own crates define.
    pub procedural: Vec<String>,
    /// Texts in which every function that is called from outside is named. It is `None` if any
    /// function may be called, as from Python.
    pub callers: Option<Vec<String>>,
}

pub struct Input {
    pub sources: Vec<FileInScope>,
    /// The syntax tree of each source.
    pub parsed: Vec<syn::Result<syn::File>>,
    pub surroundings: Surroundings,
    /// Whether to plant mutants, and not only probes.
    pub with_mutants: bool,
}

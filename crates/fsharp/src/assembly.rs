//! What both ways of building give: the user's code as a .NET assembly in the cache.

use std::path::PathBuf;
use twinfuzz_side::driven::Source;

pub struct Assembly {
    /// A cache key that changes whenever the assembly may.
    pub key: String,
    pub path: PathBuf,
    /// A copy of the target's file, in which the driver looks for the names that it defines.
    pub source: PathBuf,
    /// What it was compiled from, the target's file first.
    pub sources: Vec<Source>,
    pub compilation: Compilation,
}

/// How the compiler was run.
#[derive(Debug)]
pub struct Compilation {
    /// Its arguments, one a line.
    pub arguments: String,
    /// Its working folder.
    pub folder: PathBuf,
    /// The target's file, as it was given.
    pub target: PathBuf,
    /// The folder of the copies that it was given in place of the user's files.
    pub copies: PathBuf,
    /// The user's folder that `copies` mirrors.
    pub originals: PathBuf,
    /// How many lines the target's copy has before the user's first.
    pub added_lines: usize,
}

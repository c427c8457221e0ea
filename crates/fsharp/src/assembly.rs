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
}

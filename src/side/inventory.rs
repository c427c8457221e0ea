//! What the probes of a side stand for, and which mutants it has. Only code in scope is listed.

use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    pub mutants: Vec<Mutant>,
    /// Set, to the reason, if the side's own logic is compiled code that could not be mutated.
    pub opaque: Option<String>,
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
}

/// Logic that a function uses and that has no mutants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlindSpot {
    pub function: usize,
    /// The macro that holds the logic, as `clamp!`.
    pub name: String,
    pub file: usize,
    pub line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// As reports show it: from the root for the user's files, else as `semver-1.0.28/src/parse.rs` or `shlex.py`.
    pub path: String,
    /// Before any rewriting.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// With its type, class and module, but no path or version: ids are made from it. Unique in the side.
    pub name: String,
    pub file: usize,
    /// Hit on entry.
    pub probe: u32,
}

/// Statements that run together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub function: usize,
    pub probe: u32,
    /// Counted from 1, both included.
    pub first_line: usize,
    pub last_line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    pub function: usize,
    /// What `Call::mutant` must be to switch it on; `None` if it does not compile.
    pub switch: Option<u32>,
    /// Hit, by the real code too, wherever the mutant would take effect.
    pub probe: u32,
    /// A short, stable word, such as `boundary` or `plus-one`.
    pub operator: String,
    /// The bytes of the file that it replaces.
    pub span: Range<usize>,
    pub replacement: String,
    /// The tokens of the expression or statement around the change, whatever their spacing: ids are made from them.
    pub context: String,
}

//! What the probes of a side stand for, and which mutants it has. Only code in scope is listed.
//!
//! A probe is a numbered counter at a known place in the source. The entries here refer to each
//! other by index: a `function` is an index into [`Inventory::functions`], and a `file` one into
//! [`Inventory::files`].

use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub files: Vec<SourceFile>,
    pub functions: Vec<ProbedFunction>,
    pub blocks: Vec<Block>,
    pub mutants: Vec<Mutant>,
    #[serde(default)]
    pub opaque: Vec<Opaque>,
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
}

impl Inventory {
    /// The inventory of a side of which nothing can be instrumented.
    pub fn of_opaque_side(reason: String) -> Self {
        Self {
            opaque: vec![Opaque { file: None, reason }],
            ..Self::default()
        }
    }
}

/// Code in scope that takes neither probes nor mutants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    /// The file that holds it, as reports show it. Only a patch of that file stands in for its
    /// mutants.
    pub file: Option<String>,
    /// A clause such as "rules.rs could not be parsed".
    pub reason: String,
}

/// Logic that a function uses and that has no mutants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlindSpot {
    pub function: usize,
    pub kind: Unmutated,
    /// What holds the logic, as `clamp!` or `CRC_TABLE`.
    pub name: String,
    pub file: usize,
    pub line: usize,
    /// The last line of a macro's logic. A patch of those lines can stand in for its mutants.
    pub last_line: Option<usize>,
}

impl BlindSpot {
    /// The name of a blind spot whose logic is in another file, which the source includes.
    pub const INCLUDED_CODE: &str = "include!";
}

/// Why the logic of a [`BlindSpot`] has no mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unmutated {
    /// The body of one of the user's macros, or code that `include!` brings in.
    Macro,
    PublishedMacro,
    MacroArguments,
    LargeTable,
    Constant,
    /// Data that is read from a file.
    File,
    ConstFunction,
    /// A Python table that is no longer what its assignment made it, or is too long to make again.
    ChangedTable,
    /// A Rust function that, in whole or in part, does not compile with probes.
    Unprobed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    /// As reports show it: from the root for the user's files, else as `semver-1.0.28/src/parse.rs`
    /// or `shlex.py`.
    pub path: String,
    /// The text as the user wrote it, before any rewriting.
    pub text: String,
    /// The published library that it belongs to, as `scope` names it. `None` for the user's own
    /// code.
    #[serde(default)]
    pub library: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbedFunction {
    /// A name that is unique in the side. Ids are made from it, so it has the function's type,
    /// class and module, but no path or version.
    pub name: String,
    /// The start of `name` that only repeats the name of its file, such as `shop.price.`.
    #[serde(default)]
    pub prefix: String,
    pub file: usize,
    /// The probe that is hit on entry.
    pub probe: u32,
    /// It stands for the initialiser of a constant.
    #[serde(default)]
    pub is_table: bool,
    #[serde(default)]
    pub is_public_method: bool,
}

impl ProbedFunction {
    /// What a reader of its file calls it.
    pub fn local_name(&self) -> &str {
        self.name.strip_prefix(&self.prefix).unwrap_or(&self.name)
    }
}

/// Statements that run together, or a part of an expression that can be skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub function: usize,
    pub probe: u32,
    /// Lines are counted from 1, and the last one is a part of the block.
    pub first_line: usize,
    pub last_line: usize,
    /// The bytes of the file, if it is an arm of a conditional expression or a later operand of
    /// `and` or `or`.
    #[serde(default)]
    pub operand: Option<Range<usize>>,
}

/// One small change to the code. All of a side's mutants are in one build, each behind a switch
/// (mutant schemata).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mutant {
    pub function: usize,
    /// What `Call::mutant` must be to switch it on; `None` if it does not compile.
    pub switch: Option<u32>,
    /// Why it does not compile, if that is known. It is kept with the build, for later runs' logs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler_error: Option<String>,
    /// The probe that is hit, by the real code too, wherever the mutant would take effect.
    pub probe: u32,
    /// A short, stable word, such as `boundary` or `plus-one`.
    pub operator: String,
    /// The bytes of the file that it replaces.
    pub span: Range<usize>,
    pub replacement: String,
    /// The bytes of the branch that can no longer be taken, if it forces a condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skips: Option<Range<usize>>,
    /// The tokens of the expression or statement around the change, whatever their spacing: ids are
    /// made from them.
    pub context: String,
}

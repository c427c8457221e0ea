//! What a source file defines, and what each definition mentions.
//!
//! A front end reads this from the text alone, and runs none of it. `--against` compares the
//! outlines of two revisions to find the functions that changed, and those that call them.

use serde::Deserialize;

/// The definitions of a file. An `Err` says why the file does not parse.
pub type Outline = Result<Vec<Definition>, String>;

/// One item at the top of a file. Several may have one name, such as a type and its `impl` blocks.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// Its name in a target, without the file. It is empty for code that runs when the file is
    /// loaded, on which all else in the file may depend. It is `*` for all that a public glob
    /// import offers.
    pub name: String,
    pub kind: DefinitionKind,
    pub is_public: bool,
    /// No other file can name it.
    pub is_local: bool,
    /// Its file seems only to test or build the code, so it counts only if other code imports that.
    pub is_support: bool,
    /// Its code, without comments and formatting.
    pub code: String,
    /// The names that it uses from its own file.
    pub local_names: Vec<String>,
    /// The names that it may take from any file, and the texts in it that may name a file.
    pub foreign_names: Vec<String>,
    /// The modules that it may import, each by the last part of its name.
    pub modules: Vec<String>,
    /// The variables that it changes, and the functions that it is handed to on loading, such as a
    /// decorator. What uses those may depend on it without naming it.
    pub fills: Vec<String>,
    /// The name by which it writes files, starts programs or uses the network, if it seems to.
    pub effect: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum DefinitionKind {
    Function,
    /// A class or type with public methods.
    Class,
    /// A name whose value is computed, and may turn out to be a function.
    Computed,
    /// It is public if its file offers it to callers.
    Import,
    /// A constant, or a type that only holds data.
    #[default]
    Other,
}

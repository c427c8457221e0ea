//! What a source file defines, and what each definition mentions.
//!
//! A front end reads this from the text alone, and runs none of it. `--against` compares the
//! outlines of two revisions to find the functions that changed, and those that call them.

use serde::Deserialize;

/// The definitions of a file. It is empty for a file that only tests or builds the code. An `Err`
/// says why the file does not parse.
pub type Outline = Result<Vec<Definition>, String>;

/// One item at the top of a file. Several may have one name, such as a type and its `impl` blocks.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Definition {
    /// Its name in a target, without the file. It is empty for code that runs when the file is
    /// loaded, on which all else in the file may depend.
    pub name: String,
    pub kind: DefinitionKind,
    pub is_public: bool,
    /// No other file can name it.
    #[serde(default)]
    pub is_local: bool,
    /// Its code, without comments and formatting.
    pub code: String,
    /// The names that it uses from its own file.
    pub local_names: Vec<String>,
    /// The names that it may take from any file, and the texts in it that may name a file.
    pub foreign_names: Vec<String>,
    /// The name by which it writes files, starts programs or uses the network, if it seems to.
    pub effect: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum DefinitionKind {
    Function,
    /// A class or type with public methods.
    Class,
    /// A constant, an import, or a type that only holds data.
    #[default]
    Other,
}

//! What a file offers to its callers, for pairs of two files.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Members {
    /// The names of its public top-level functions.
    pub functions: Vec<String>,
    pub classes: Vec<Class>,
    /// The variants of its enums, which a port may have in place of classes.
    #[serde(default)]
    pub variants: Vec<String>,
}

/// A public class, struct or enum.
#[derive(Clone, Debug, Deserialize)]
pub struct Class {
    pub name: String,
    pub is_error: bool,
    /// Whether the code of a public function names it, so that comparing the functions exercises
    /// it.
    pub is_used: bool,
    /// Its public methods and properties.
    pub methods: Vec<Method>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Method {
    pub name: String,
    pub is_used: bool,
}

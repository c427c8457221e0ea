//! What a file offers to its callers, for pairs of two files.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Members {
    /// The names of its public functions. One in a public module below it has that path in front.
    pub functions: Vec<String>,
    /// In a file whose only public code is methods, its functions. They can be the port of
    /// upstream's public ones, and no port need have them.
    #[serde(default)]
    pub private_functions: Vec<String>,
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
    /// Whether it has a usual constructor, with which a sequence of calls can start.
    pub can_construct: bool,
    pub behaviour: Behaviour,
    /// Its public methods and properties.
    pub methods: Vec<Method>,
}

/// The code that somebody wrote for the callers of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Behaviour {
    /// It is a plain record or enum.
    None,
    /// It only checks or converts the arguments of its constructor.
    Constructor,
    Methods,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Method {
    pub name: String,
    pub is_used: bool,
}

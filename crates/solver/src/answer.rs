//! What a solver said, before it is matched with any parameter. `scan` makes these, and `bind`
//! turns them into inputs.

use crate::term::Term;
use twinfuzz_value::Json;

/// One reply to one query. A file may hold many.
pub struct Answer {
    /// The line of the file on which it starts, from 1.
    pub line: usize,
    pub content: Content,
    /// Reasons to doubt it.
    pub notes: Vec<String>,
}

impl Answer {
    /// Stands for a whole file in which no answer can be read.
    pub fn unusable_file(reason: String) -> Self {
        Self {
            line: 1,
            content: Content::Unusable(reason),
            notes: Vec::new(),
        }
    }
}

pub enum Content {
    Model(Vec<Variable>),
    /// What `#eval` printed: the arguments as one structure or tuple, or the only argument.
    Value(Term),
    /// What `#eval toJson` printed.
    Json(Json),
    Unsat,
    /// No values can be had from it, for this reason.
    Unusable(String),
}

/// One assignment of a model. The value has not been evaluated.
pub struct Variable {
    pub name: String,
    pub value: Term,
}

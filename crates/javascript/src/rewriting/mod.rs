//! Rewrites each file of a project into JavaScript with probes, and with mutants where they are
//! wanted. The changes are edits of the text, so the inventory has the user's own lines.
//!
//! | the code | becomes |
//! |---|---|
//! | a function or block | `{ $tf.hit(7); … }` |
//! | an operand that can be skipped | `($tf.hit(8), b)` |
//! | `a < b` | `$tf["<"](site, a, b)`, which logs the operands |
//! | `text.includes(x)` | `$tf.subject(site, text).includes($tf.sought(site, "contains", x))` |
//! | a literal with a mutant | `($tf.on === 3 ? $tf.infect(9) : 10)` |
//! | a top-level statement | `$tf.statement(2); …` |
//!
//! `guest/runtime.mjs` defines `$tf`. Each top-level statement is listed as a table: a function that
//! is entered when other code reads what it made. Its mutants take effect as the file is loaded.
//!
//! To add a mutation operator, propose it in `mutants.rs`.

mod desugar;
mod edits;
mod expressions;
mod functions;
mod mutants;
mod rewriter;
mod statements;
mod strip;
#[cfg(test)]
mod tests;
mod visitor;

pub use edits::Edits;
pub use strip::strip;

use crate::project::Project;
use oxc_ast::ast::{Class, FormalParameters, FunctionBody, TSType, TSTypeParameterDeclaration};
use oxc_span::Span;
use rewriter::Rewriter;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use twinfuzz_base::error::Result;
use twinfuzz_side::{Instrumentation, Inventory};

/// Where a function or class starts: the index of its file, and its offset there.
pub type Place = (usize, u32);

/// A function, a method or an arrow function.
#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub span: Span,
    pub generics: Option<&'a TSTypeParameterDeclaration<'a>>,
    pub parameters: &'a FormalParameters<'a>,
    pub result: Option<&'a TSType<'a>>,
    pub body: &'a FunctionBody<'a>,
    /// Whether its body is an expression.
    pub is_concise: bool,
    pub is_generator: bool,
    /// The annotation of the variable that it is assigned to.
    pub declared: Option<&'a TSType<'a>>,
}

#[derive(Default)]
pub struct Rewritten<'a> {
    /// The new text of each file.
    pub codes: Vec<String>,
    pub inventory: Inventory,
    /// For the probe of a function, the top-level statements whose values it reads.
    pub reads: BTreeMap<u32, BTreeSet<u32>>,
    /// The first number that is no probe. Sites of compared operands are numbered apart.
    pub probe_count: u32,
    pub routines: BTreeMap<Place, Routine<'a>>,
    pub classes: BTreeMap<Place, &'a Class<'a>>,
    site_count: u32,
    /// How many of the inventory's functions have each name.
    names: BTreeMap<String, usize>,
}

pub fn rewrite<'a>(
    project: &Project<'a>,
    instrumentation: Instrumentation,
    root: &Path,
) -> Result<Rewritten<'a>> {
    let mut rewritten = Rewritten {
        probe_count: project.first_free_probe,
        ..Rewritten::default()
    };
    for (index, file) in project.files.iter().enumerate() {
        let stripped = strip(&file.parsed, &file.survey)?;
        let code =
            Rewriter::new(project, index, stripped, instrumentation, &mut rewritten).run(root);
        rewritten.codes.push(code);
    }
    Ok(rewritten)
}

/// A text as a literal of JavaScript.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

//! Says whether a model shows every call of a function.
//!
//! Code that is not modelled could call the function with arguments that the model never gives. A
//! proof that leans on the function's callers would then be wrong.

use rustc_hash::FxHashSet;
use twinfuzz_ir::{Effect, Node, Program};
use twinfuzz_side::SourceFile;

pub struct CallGraph<'a> {
    pub program: &'a Program,
    /// The side's source files.
    pub files: &'a [SourceFile],
    pub line_comment: &'a str,
}

impl CallGraph<'_> {
    fn mentions(&self, text: &str, name: &str) -> usize {
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with(self.line_comment));
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.filter(|&word| word == name).count()
    }

    /// `name` is the function's name in its file.
    pub fn has_all_calls_of(&self, name: &str) -> bool {
        let mut runs_unknown_code = false;
        let entry = self.program.entry_function();
        self.program.visit_through_calls(&entry.body, &mut |expr| {
            runs_unknown_code |=
                matches!(&expr.node, Node::Unknown(it) if it.effect == Effect::Any);
        });
        !runs_unknown_code || self.explains_each_mention(name, &mut FxHashSet::default())
    }

    /// Whether the source names a function only where it is defined and where the model calls it,
    /// and likewise its callers. A method can be called without its name, and its name is no word.
    fn explains_each_mention<'n>(&'n self, name: &'n str, seen: &mut FxHashSet<&'n str>) -> bool {
        if !seen.insert(name) {
            return true;
        }
        let mut calls = FxHashSet::default();
        let mut callers = Vec::new();
        let mut has_all_files = self.program.function(name).is_some();
        for function in &self.program.functions {
            let file = self
                .files
                .iter()
                .find(|it| Some(&it.path) == function.file.as_ref());
            has_all_files &= file.is_some() || function.file.is_none();
            function.body.visit(&mut |expr| {
                if matches!(&expr.node, Node::Call(callee, _) if callee == name) {
                    callers.push(function.name.as_str());
                    let text = file
                        .zip(expr.at)
                        .and_then(|(file, at)| file.text.get(at.start..at.end));
                    if text.is_some_and(|it| self.mentions(it, name) > 0) {
                        calls.insert((&function.file, expr.at.map(|it| it.start)));
                    }
                }
            });
        }
        let mentioned: usize = self
            .files
            .iter()
            .map(|it| self.mentions(&it.text, name))
            .sum();
        has_all_files
            && mentioned == calls.len() + 1
            && callers
                .into_iter()
                .all(|it| self.explains_each_mention(it, seen))
    }
}

//! Rewrites Rust source into mutant schemata: one text that holds every mutant, each behind a
//! switch that is set at run time, so that one build serves them all. The same pass plants the
//! probes that tell which functions and blocks ran.
//!
//! Somewhat simplified, `if n == 0 { a() }` becomes
//!
//! ```text
//! if force(7, (n == 0) != hot(9, 1)) { hit(10); a() }
//! ```
//!
//! Mutants 7 and 8 force the condition, mutant 9 negates the comparison, and probe 10 says that the
//! block ran. The functions are those of `guest/probes.rs`, and `snapshots/` shows real output.
//!
//! # Adding a mutation operator
//!
//! 1. Add a variant to [`operator::Operator`], which is the list of all operators, and name it.
//! 2. Find the method in [`visit`] that walks the syntax that you want to change, and make an
//!    [`operator::Mutation`] there: the operator, the bytes to replace and their replacement.
//! 3. Hand it to [`walker::Walker::copies`], which plants a changed copy of the expression beside
//!    the real one. `method_call` in `visit/expressions.rs` is a short example. Where copies will
//!    not do, as they double the code at each level of nesting, call [`walker::Walker::site`] and
//!    write the switch yourself, as `unary` in `visit/operators.rs` does. If the method calls
//!    either already, add your mutation to those that it passes.
//! 4. Add a case to `tests.rs`, and review its new snapshot. Those tests compile nothing, so add
//!    one to `every_operator_is_planted` in the root's `tests/cli/mutants_rust.rs` too.
//! 5. Add a row to the table of operators in `docs/mutants.md`. "Extending it" in
//!    `docs/architecture.md` says what a new operator means for ids and waivers.
//!
//! # Mutants that do not compile
//!
//! The rewriter knows no types, so some of what it plants is refused, such as `a - b` for a type
//! that has only `+`. An operator need not prevent that, though each refusal can cost a compile.
//! The build hands the errors to [`Rewriter::blame`], which withdraws what they point at, and
//! compiles again. If that finds no cause, it bisects over the [`Mark`]s. A withdrawn mutant is
//! reported as unviable, and the log has the compiler's reason.

mod blame;
mod facts;
mod hidden;
mod input;
mod known_macros;
mod literals;
mod marks;
mod operator;
mod site;
mod syntax;
#[cfg(test)]
mod tests;
mod token_scan;
mod unprobed;
mod visit;
mod walker;

use blame::{Step, Withdrawn};
use cargo_metadata::diagnostic::Diagnostic;
use facts::Facts;
use hidden::HiddenLogic;
use input::Input;
use marks::MarkedText;
use std::collections::BTreeMap;
use std::path::Path;
use tracing::debug;
use twinfuzz_side::{Instrumentation, Inventory, Mutant};
use walker::Walker;

pub use blame::{ErrorKey, planted_near};
pub use input::{FileInScope, Surroundings};
pub use marks::Mark;

/// Rewrites all the files of one side, of whatever crate, since they share one numbering.
pub struct Rewriter {
    input: Input,
    withdrawn: Withdrawn,
    /// The compiler's message for each thing that was withdrawn, by its description.
    causes: BTreeMap<String, String>,
}

impl Rewriter {
    pub fn new(
        sources: Vec<FileInScope>,
        surroundings: Surroundings,
        instrumentation: Instrumentation,
    ) -> Self {
        let parsed = sources
            .iter()
            .map(|source| syntax::parse(&source.file.text))
            .collect();
        let with_mutants = instrumentation == Instrumentation::Mutants;
        Self {
            input: Input {
                sources,
                parsed,
                surroundings,
                with_mutants,
            },
            withdrawn: Withdrawn::default(),
            causes: BTreeMap::new(),
        }
    }

    /// Plants everything except what has been withdrawn and, for this once, `withheld`.
    pub fn rewrite(&self, withheld: &[Mark]) -> Rewritten {
        let mut withdrawn = self.withdrawn.clone();
        withdrawn.marks.extend(withheld);
        let facts = Facts::of(&self.input);
        let hidden = HiddenLogic::find(&self.input, &facts);
        let mut walker = Walker::new(&self.input, &withdrawn, &facts, &hidden);
        let mut texts = Vec::new();
        for (file, tree) in self.input.parsed.iter().enumerate() {
            texts.push(match tree {
                Ok(tree) => walker.rewrite_file(file, |walker| walker.items_of_file(tree)),
                Err(cause) => walker.skip_file(file, &format!("could not be parsed ({cause})")),
            });
        }
        let inventory = walker.finish(self.input.surroundings.callers.as_deref());
        let mut rewritten = Rewritten { texts, inventory };
        for at in 0..rewritten.inventory.mutants.len() {
            let mutant = &rewritten.inventory.mutants[at];
            if mutant.switch.is_none() {
                let cause = self.causes.get(&rewritten.describe_mutant(mutant));
                rewritten.inventory.mutants[at].compiler_error = cause.cloned();
            }
        }
        rewritten
    }

    /// Withdraws what seems to have caused `errors` in the build of `rewritten`, and returns
    /// whether another build would differ. The files are read from `folder` as they were compiled.
    ///
    /// Where the cause is unclear, a library's function loses all its mutants, since libraries are
    /// slow to bisect. So does one of the user's if the build is `hurried`.
    pub fn blame(
        &mut self,
        errors: &[Diagnostic],
        folder: &Path,
        rewritten: &Rewritten,
        hurried: bool,
    ) -> bool {
        let is_published = |mark| {
            let mut functions = rewritten.inventory.functions.iter();
            functions.any(|it| {
                Mark::Function(it.probe) == mark && self.input.sources[it.file].is_published()
            })
        };
        let may_give_up = |function| hurried || is_published(function);
        let steps = self.withdrawn.blame(errors, folder, may_give_up);
        for step in &steps {
            match *step {
                Step::Withdrew(mark, error) => {
                    self.note_withdrawal(rewritten.describe(mark), &error.message, "blame")
                }
                Step::Restored(mark) => {
                    let what = rewritten.describe(mark);
                    debug!(?what, "restored, as the error stayed without it")
                }
                Step::KeptConst(function) => {
                    debug!(function, "kept `const`, as it runs at compile time")
                }
            }
        }
        !steps.is_empty()
    }

    /// Withdraws a mark of `rewritten` that bisection found to cause the compiler's message
    /// `cause`.
    pub fn withdraw(&mut self, mark: Mark, rewritten: &Rewritten, cause: &str) {
        self.note_withdrawal(rewritten.describe(mark), cause, "bisection");
        self.withdrawn.marks.insert(mark);
    }

    fn note_withdrawal(&mut self, what: Vec<String>, cause: &str, found_by: &str) {
        debug!(?what, cause, found_by, "withdrawn");
        self.causes
            .extend(what.into_iter().map(|it| (it, cause.to_owned())));
    }
}

/// The result of one pass.
pub struct Rewritten {
    /// The text of each file, with every line where it was. More code may be spliced in, as long as
    /// the comments are kept.
    pub texts: Vec<String>,
    pub inventory: Inventory,
}

impl Rewritten {
    /// Returns what is planted in the file with this index, the cheapest to withdraw first.
    pub fn planted_in(&self, file: usize) -> Vec<Mark> {
        let text = &self.texts[file];
        MarkedText::of(text.clone()).planted_in(&(0..text.len()))
    }

    /// Returns the mutants that are built at a site.
    pub fn mutants_at(&self, site: Mark) -> Vec<Mark> {
        let mutants = self.inventory.mutants.iter();
        mutants
            .filter(|mutant| site == Mark::Site(mutant.probe))
            .filter_map(|mutant| mutant.switch)
            .map(Mark::Mutant)
            .collect()
    }

    /// Says what a mark stands for in terms of the user's source, with one entry for each mutant.
    fn describe(&self, mark: Mark) -> Vec<String> {
        let Inventory {
            files,
            functions,
            blocks,
            mutants,
            ..
        } = &self.inventory;
        let mut described: Vec<_> = match mark {
            Mark::File(file) => vec![format!("everything in {}", files[file as usize].path)],
            Mark::Function(probe) => functions
                .iter()
                .filter(|function| function.probe == probe)
                .map(|it| format!("everything in {} of {}", it.name, files[it.file].path))
                .collect(),
            Mark::Block(probe) => blocks
                .iter()
                .filter(|block| block.probe == probe)
                .map(|block| {
                    let path = &files[functions[block.function].file].path;
                    format!("{path}:{} block probe", block.first_line)
                })
                .collect(),
            Mark::Site(probe) | Mark::Flow(probe) => mutants
                .iter()
                .filter(|mutant| mutant.probe == probe)
                .map(|mutant| self.describe_mutant(mutant))
                .collect(),
            Mark::Mutant(switch) => mutants
                .iter()
                .filter(|mutant| mutant.switch == Some(switch))
                .map(|mutant| self.describe_mutant(mutant))
                .collect(),
        };
        // Some sites hold no mutants, such as the read of a constant.
        if described.is_empty() {
            described.push(format!("{mark:?}"));
        }
        described
    }

    fn describe_mutant(&self, mutant: &Mutant) -> String {
        let function = &self.inventory.functions[mutant.function];
        let file = &self.inventory.files[function.file];
        let line = 1 + file.text[..mutant.span.start].matches('\n').count();
        let original = syntax::one_line(&file.text[mutant.span.clone()]);
        format!(
            "{}:{line} {}:{} `{original}` to `{}`",
            file.path, function.name, mutant.operator, mutant.replacement
        )
    }
}

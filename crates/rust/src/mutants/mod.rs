//! Rewrites Rust source so that one build holds every probe and every mutant, each switched on at run time.
//!
//! A build compiles [`Rewriter::rewrite`]'s files with `--cap-lints allow`. While that fails, it hands the errors
//! to [`Rewriter::blame`] and rewrites again. If that finds no cause, it tries the files without some of the marks.

mod blame;
mod blocks;
mod constants;
mod discriminants;
mod expressions;
mod facts;
mod flow;
mod functions;
mod generated;
mod initialisers;
mod lets;
mod literals;
mod macros;
mod marks;
mod names;
mod operators;
mod patterns;
mod syntax;
#[cfg(test)]
mod tests;
mod twins;
mod unknown_macros;
mod unprobed;
mod walker;

use cargo_metadata::diagnostic::Diagnostic;
use marks::Marked;
use std::path::Path;
use twinfuzz_side::{Instrumentation, Inventory, Opaque, SourceFile};

pub use blame::{Identity, planted_near};
pub use marks::Mark;

/// The path by which every source reaches the module `guest/probes.rs`.
const RUNTIME: &str = "::twinfuzz_support::probes";

/// A file in scope. Glue is none.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: SourceFile,
    /// What its functions' names start with: `semver::parse` in a library, `parse` in the side's own crate, and
    /// nothing in that crate's root or in a lone file.
    pub module: String,
}

impl Source {
    /// Whether it is in a library from a registry or a repository, and not the user's own.
    fn is_published(&self) -> bool {
        self.file.library.is_some()
    }
}

/// What is known of the code around the sources.
#[derive(Default)]
pub struct Surroundings {
    /// The names of the procedural macros that the user's own crates define.
    pub procedural: Vec<String>,
    /// Texts that name each function that is called from outside the sources. `None` if any may be, as from Python.
    pub callers: Option<Vec<String>>,
}

pub struct Rewritten {
    /// One for each source, with every line where it was. More text may be spliced in, if comments are kept.
    pub texts: Vec<String>,
    pub inventory: Inventory,
}

impl Rewritten {
    /// What is planted in the source with this index.
    pub fn planted_in(&self, file: usize) -> Vec<Mark> {
        let text = &self.texts[file];
        Marked::of(text.clone()).planted_in(&(0..text.len()))
    }

    /// The mutants that are built at a site.
    pub fn mutants_at(&self, site: Mark) -> Vec<Mark> {
        let here = self
            .inventory
            .mutants
            .iter()
            .filter(|mutant| site == Mark::Site(mutant.probe));
        here.filter_map(|mutant| mutant.switch)
            .map(Mark::Mutant)
            .collect()
    }
}

/// All the sources of one side, of whatever crate, since they share one numbering.
pub struct Rewriter {
    sources: Vec<Source>,
    parsed: Vec<syn::Result<syn::File>>,
    surroundings: Surroundings,
    with_mutants: bool,
    withdrawn: blame::Withdrawn,
}

impl Rewriter {
    pub fn new(
        sources: Vec<Source>,
        surroundings: Surroundings,
        instrumentation: Instrumentation,
    ) -> Self {
        let parsed = sources
            .iter()
            .map(|source| syntax::parse(&source.file.text))
            .collect();
        let with_mutants = instrumentation == Instrumentation::Mutants;
        Self {
            sources,
            parsed,
            surroundings,
            with_mutants,
            withdrawn: blame::Withdrawn::default(),
        }
    }

    /// Plants all but what has been withdrawn and, for this once, `withheld`.
    pub fn rewrite(&self, withheld: &[Mark]) -> Rewritten {
        let mut withdrawn = self.withdrawn.clone();
        withdrawn.marks.extend(withheld);
        let facts = facts::Facts::of(&self.sources, &self.parsed);
        let generated = generated::Generated::of(self, &facts);
        let mut walker = walker::Walker::new(self, &withdrawn, &facts, &generated);
        let mut texts = Vec::new();
        for (index, (Source { file, .. }, tree)) in
            self.sources.iter().zip(&self.parsed).enumerate()
        {
            texts.push(match tree {
                Ok(tree) => walker.rewrite(index, tree),
                Err(cause) => {
                    let reason = format!("{} could not be parsed ({cause})", file.path);
                    walker.inventory.opaque.push(Opaque {
                        file: Some(file.path.clone()),
                        reason,
                    });
                    file.text.clone()
                }
            });
        }
        walker.list_unprobed(self.surroundings.callers.as_deref());
        Rewritten {
            texts,
            inventory: walker.inventory,
        }
    }

    /// Withdraws what seems to have caused `errors` in the build of `rewritten`, whose files are read from `folder`
    /// (where rustc ran) as they were compiled. Withdrawn mutants are unviable. False if it found nothing.
    ///
    /// Where the cause is unclear, a library's function loses all its mutants, since libraries are slow to bisect.
    /// So does one of the user's if the build is `hurried`.
    pub fn blame(
        &mut self,
        errors: &[Diagnostic],
        folder: &Path,
        rewritten: &Rewritten,
        hurried: bool,
    ) -> bool {
        let is_published = |mark| {
            let mut functions = rewritten.inventory.functions.iter();
            functions
                .any(|it| Mark::Function(it.probe) == mark && self.sources[it.file].is_published())
        };
        self.withdrawn
            .blame(errors, folder, |function| hurried || is_published(function))
    }

    pub fn withdraw(&mut self, mark: Mark) {
        self.withdrawn.marks.insert(mark);
    }
}

//! Rewrites Rust source so that one build holds every probe and every mutant, each switched on at run time.
//!
//! A build compiles [`Rewriter::rewrite`]'s files with `--cap-lints allow`. While that fails, it hands the errors
//! to [`Rewriter::blame`] and rewrites again.

mod blame;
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
mod names;
mod operators;
mod patterns;
mod syntax;
mod twins;
mod unknown_macros;
mod walker;

use crate::side::{Instrumentation, Inventory, Opaque, SourceFile};
use cargo_metadata::diagnostic::Diagnostic;
use std::path::Path;

/// A file in scope. Glue is none.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: SourceFile,
    /// What its functions' names start with: `semver::parse` in a library, `parse` in the side's own crate, and
    /// nothing in that crate's root or in a lone file.
    pub module: String,
    /// It is in a library from a registry or a repository, and not the user's own.
    pub is_published: bool,
}

pub struct Rewritten {
    /// One for each source, with every line where it was. More text may be spliced in, if comments are kept.
    pub texts: Vec<String>,
    pub inventory: Inventory,
}

/// All the sources of one side, of whatever crate, since they share one numbering.
pub struct Rewriter {
    sources: Vec<Source>,
    with_mutants: bool,
    runtime: String,
    withdrawn: blame::Withdrawn,
}

impl Rewriter {
    /// `runtime` is the path by which every source reaches the module `runtime/rust/probes.rs`.
    pub fn new(sources: Vec<Source>, instrumentation: Instrumentation, runtime: &str) -> Self {
        let with_mutants = instrumentation == Instrumentation::Mutants;
        Self { sources, with_mutants, runtime: runtime.to_owned(), withdrawn: blame::Withdrawn::default() }
    }

    pub fn rewrite(&self) -> Rewritten {
        let parsed: Vec<_> = self.sources.iter().map(|source| syntax::parse(&source.file.text)).collect();
        let facts = facts::Facts::of(&self.sources, &parsed);
        let generated = generated::Generated::of(&self.sources, &parsed, &facts);
        let mut walker = walker::Walker::new(self, &facts, &generated);
        let (mut texts, mut opaque) = (Vec::new(), Vec::new());
        for (index, (Source { file, .. }, tree)) in self.sources.iter().zip(&parsed).enumerate() {
            texts.push(tree.as_ref().map_or_else(|_| file.text.clone(), |tree| walker.rewrite(index, tree)));
            opaque.extend(tree.as_ref().err().map(|cause| Opaque {
                file: Some(file.path.clone()),
                reason: format!("{} could not be parsed ({cause})", file.path),
            }));
        }
        let unprobed = |name| Opaque { file: None, reason: format!("`{name}` does not compile with probes") };
        opaque.extend(walker.unprobed.iter().map(unprobed));
        Rewritten { texts, inventory: Inventory { opaque, ..walker.inventory } }
    }

    /// Withdraws whatever caused `diagnostics`, whose files are read from `folder` (where rustc ran) as they were
    /// compiled. Withdrawn mutants are unviable. False if nothing is left to withdraw: another try would fail too.
    pub fn blame(&mut self, diagnostics: &[Diagnostic], folder: &Path) -> bool {
        self.withdrawn.blame(diagnostics, folder)
    }
}
